package order

import (
	"encoding/binary"
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/vector"
)

// Key is one column of an order.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// compareRows orders row i of a, whose key columns are in place, and row j of b, which has only those.
func compareRows(by []Key, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for k, key := range by {
		x, y := a.Cols[key.Column], b.Cols[k]
		order := 0
		switch xNull, yNull := x.Nulls.Has(i), y.Nulls.Has(j); {
		case xNull && yNull:
		case xNull || yNull:
			if order = 1; xNull == key.NullsFirst {
				order = -1
			}
		case key.Descending:
			order = vector.CompareRows(y, j, x, i)
		default:
			order = vector.CompareRows(x, i, y, j)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// sorter sorts batches in memory.
//
// It rewrites the keys as levels of unsigned words that order as the rows do,
// with as many integer columns to a word as fit. Then it sorts by the first
// level's word, by radix, and each run of ties by the next. A string is a level
// that gives a word for every few bytes.
type sorter struct {
	account *memory.Account
	levels  []level
	words   [][]uint64 // room for the levels
	widened vector.Buffer

	entries, spare []entry
	counts         []uint32
	unsorted       [][]entry
}

// sorterBytesPerRow is the room that a sorter takes with one level.
const sorterBytesPerRow = 2*16 + 8

type level struct {
	words []uint64
	width int // the bits of words in use

	strings    *vector.Vector // instead of words
	descending bool
}

type entry struct {
	word uint64
	row  uint32
}

func newSorter(a *memory.Account) *sorter {
	return &sorter{account: a, widened: vector.Buffer{Account: a}}
}

// sort returns b's rows in order. The list is valid until the next call.
func (s *sorter) sort(b *vector.Batch, by []Key) []uint32 {
	s.levels = s.levels[:0]
	for _, key := range by {
		s.addKey(b.Cols[key.Column], key)
	}
	s.entries, s.spare = memory.Resize(s.account, s.entries, b.Len), memory.Resize(s.account, s.spare, b.Len)
	for i := range s.entries {
		s.entries[i].row = uint32(i)
	}
	s.sortFrom(s.entries, 0, 0)
	rows := memory.Cast[uint32](s.spare)[:b.Len]
	for i, e := range s.entries {
		rows[i] = e.row
	}
	return rows
}

func (s *sorter) addKey(v *vector.Vector, key Key) {
	if v.Nulls.Any() {
		words := s.field(v.Len, 1)
		for i := range words {
			if v.Nulls.Has(i) != key.NullsFirst {
				words[i] |= 1
			}
		}
	}
	var flip uint64
	if key.Descending {
		flip = ^flip
	}
	switch {
	case v.IsFlat():
		s.levels = append(s.levels, level{strings: v, descending: key.Descending, width: 64})
	case v.IsWide():
		high, low := s.field(v.Len, 64), s.field(v.Len, 64)
		for i, x := range memory.Cast[vector.Int128](v.Data) {
			if !v.Nulls.Has(i) {
				high[i], low[i] = uint64(x.Hi)^1<<63^flip, x.Lo^flip
			}
		}
	default:
		width := keys.Field{Bounds: v.Bounds}.Bits()
		if width == 0 {
			return
		}
		words, ints := s.field(v.Len, width), s.widened.Int64s(v)
		origin, sign := v.Min, int64(1)
		if key.Descending {
			origin, sign = v.Max, -1
		}
		for i, x := range ints {
			if !v.Nulls.Has(i) {
				words[i] |= uint64((x - origin) * sign)
			}
		}
	}
}

// field returns words whose lowest width bits are zero, and next in significance.
func (s *sorter) field(n, width int) []uint64 {
	if last := len(s.levels) - 1; last >= 0 && s.levels[last].width+width <= 64 {
		l := &s.levels[last]
		l.width += width
		ints := memory.Cast[int64](l.words)
		kernel.Affine(ints, ints, 1<<width, 0)
		return l.words
	}
	at := len(s.levels)
	for len(s.words) <= at {
		s.words = append(s.words, nil)
	}
	s.words[at] = memory.Resize(s.account, s.words[at], n)
	clear(s.words[at])
	s.levels = append(s.levels, level{words: s.words[at], width: width})
	return s.words[at]
}

// wordBytes is how much of a string one word holds. Its last byte tells how many
// of those the string has, and is one more if the string goes on.
const wordBytes = 7

// sortFrom sorts entries that tie before a level, and before depth bytes of it.
func (s *sorter) sortFrom(entries []entry, at, depth int) {
	for at < len(s.levels) {
		l := &s.levels[at]
		l.load(entries, depth)
		s.sortWords(entries)
		if entries[0].word == entries[len(entries)-1].word {
			if at, depth = s.after(entries[0].word, at, depth); depth > 0 {
				depth += l.commonPrefix(entries, depth)
			}
			continue
		}
		if l.strings == nil && at == len(s.levels)-1 {
			return
		}
		for start, i := 0, 1; start < len(entries); i++ {
			if word := entries[start].word; i == len(entries) || entries[i].word != word {
				if i-start > 1 {
					next, nextDepth := s.after(word, at, depth)
					s.sortFrom(entries[start:i], next, nextDepth)
				}
				start = i
			}
		}
		return
	}
}

// after returns where to go on with rows that tie in word.
func (s *sorter) after(word uint64, at, depth int) (next, nextDepth int) {
	l := &s.levels[at]
	if l.descending {
		word = ^word
	}
	if l.strings != nil && uint8(word) > wordBytes {
		return at, depth + wordBytes
	}
	return at + 1, 0
}

func (l *level) load(entries []entry, depth int) {
	v := l.strings
	if v == nil {
		for i := range entries {
			entries[i].word = l.words[entries[i].row]
		}
		return
	}
	var flip uint64
	if l.descending {
		flip = ^flip
	}
	for i := range entries {
		var word uint64
		if row := entries[i].row; !v.Nulls.Has(int(row)) {
			word = stringWord(v.Bytes, int(v.Starts[row])+depth, int(v.Ends[row]))
		}
		entries[i].word = word ^ flip
	}
}

func stringWord(text []byte, from, to int) uint64 {
	var word uint64
	if from+8 <= len(text) {
		word = binary.BigEndian.Uint64(text[from:])
	} else {
		var padded [8]byte
		copy(padded[:], text[from:])
		word = binary.BigEndian.Uint64(padded[:])
	}
	n := to - from
	return word&^(^uint64(0)>>(8*uint(min(n, wordBytes)))) | uint64(min(n, wordBytes+1))
}

// commonPrefix returns how many bytes from depth on all the strings share.
func (l *level) commonPrefix(entries []entry, depth int) int {
	shared := l.strings.Str(int(entries[0].row))[depth:]
	for _, e := range entries[1:] {
		s := l.strings.Str(int(e.row))[depth:]
		n := min(len(s), len(shared))
		if string(s[:n]) != string(shared[:n]) {
			for n = 0; s[n] == shared[n]; {
				n++
			}
		}
		if shared = shared[:n]; n == 0 {
			break
		}
	}
	return len(shared)
}

const (
	maxRadixBits = 11
	// smallBucket is the most entries that are left to insertion.
	smallBucket = 24
)

// sortWords sorts entries by word. It distributes them by their leading bits
// until all buckets are small, and finishes those in one pass of insertion.
func (s *sorter) sortWords(entries []entry) {
	if len(entries) > smallBucket {
		s.unsorted = append(s.unsorted, entries)
	}
	for len(s.unsorted) > 0 {
		last := len(s.unsorted) - 1
		bucket := s.unsorted[last]
		s.unsorted = s.unsorted[:last]
		s.distribute(bucket)
	}
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && entries[at-1].word > e.word; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}

func (s *sorter) distribute(entries []entry) {
	lo, hi := entries[0].word, entries[0].word
	for _, e := range entries {
		lo, hi = min(lo, e.word), max(hi, e.word)
	}
	if lo == hi {
		return
	}
	shift := uint(max(bits.Len64(hi-lo)-min(bits.Len(uint(len(entries))), maxRadixBits), 0)) & 63
	s.counts = memory.Resize(s.account, s.counts, int((hi-lo)>>shift)+1)
	counts := s.counts
	clear(counts)
	for _, e := range entries {
		counts[(e.word-lo)>>shift]++
	}
	start := uint32(0)
	for b, count := range counts {
		if count > smallBucket && shift > 0 {
			s.unsorted = append(s.unsorted, entries[start:start+count])
		}
		counts[b], start = start, start+count
	}
	spare := s.spare[:len(entries)]
	for _, e := range entries {
		at := &counts[(e.word-lo)>>shift]
		spare[*at] = e
		*at++
	}
	copy(entries, spare)
}
