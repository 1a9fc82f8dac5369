package vector

import (
	"encoding/binary"
	"math/bits"

	"golang.org/x/sync/errgroup"
)

const (
	keyBytes = 7 // of a string in a sortItem's key
	// Up to fewItems are sorted by insertion, and from manyItems on another goroutine may take them.
	fewItems, manyItems = 32, 8 << 10
)

// sortItem stands for a row while strings are sorted.
type sortItem struct {
	// key holds keyBytes of the string, then how many it has from there on, up to one more than that.
	key     uint64
	row     uint32
	repeats bool // the string equals the one before it
}

// stringSorter is a radix sort, from the most significant bits that differ.
// It reads text only once for each keyBytes that strings have in common.
type stringSorter struct {
	*Vector
	helpers errgroup.Group
}

// sortStrings returns the rows of a flat vector in order, using up to parallelism goroutines.
func sortStrings(v *Vector, parallelism int) []sortItem {
	items := make([]sortItem, v.Len)
	for i := range items {
		items[i].row = uint32(i)
	}
	if v.Len > 1 {
		s := &stringSorter{Vector: v}
		s.helpers.SetLimit(max(parallelism-1, 0))
		s.load(items, 0)
		s.sort(items, make([]sortItem, v.Len), 0)
		_ = s.helpers.Wait() // none fails
	}
	return items
}

// load sets the keys from the bytes at depth.
func (s *stringSorter) load(items []sortItem, depth int) {
	for i := range items {
		row := items[i].row
		text, n := s.Bytes[int(s.Starts[row])+depth:], min(int(s.Ends[row]-s.Starts[row])-depth, keyBytes+1)
		if len(text) < 8 {
			var padded [8]byte
			copy(padded[:], text)
			text = padded[:]
		}
		items[i].key = binary.BigEndian.Uint64(text)&^(^uint64(0)>>(8*min(n, keyBytes))) | uint64(n)
	}
}

// sort orders at least two items that agree on depth bytes. It goes on with the
// largest part itself and calls itself for the others, so the stack stays shallow.
func (s *stringSorter) sort(items, spare []sortItem, depth int) {
	for len(items) > 1 {
		var differing uint64
		for i := range items {
			differing |= items[i].key ^ items[0].key
		}
		switch {
		case differing == 0 && uint8(items[0].key) <= keyBytes:
			for i := range items[1:] {
				items[1+i].repeats = true
			}
			return
		case differing == 0:
			depth += keyBytes
			s.load(items, depth)
		case len(items) <= fewItems:
			insertByKey(items)
			items, spare = s.sortParts(items, spare, depth, 0)
		default:
			shift := uint(max(bits.Len64(differing)-8, 0))
			distribute(items, spare, shift)
			items, spare = s.sortParts(items, spare, depth, shift)
		}
	}
}

// sortParts sorts each run of items whose keys agree above shift, but for the largest, which it returns.
func (s *stringSorter) sortParts(items, spare []sortItem, depth int, shift uint) (largest, itsSpare []sortItem) {
	for len(items) > 0 {
		n := 1
		for n < len(items) && (items[n].key^items[0].key)>>(shift&63) == 0 {
			n++
		}
		part, room := items[:n], spare[:n]
		if items, spare = items[n:], spare[n:]; n > len(largest) {
			part, room, largest, itsSpare = largest, itsSpare, part, room
		}
		if len(part) > 1 && (len(part) < manyItems || !s.handOver(part, room, depth)) {
			s.sort(part, room, depth)
		}
	}
	return largest, itsSpare
}

func (s *stringSorter) handOver(items, spare []sortItem, depth int) bool {
	return s.helpers.TryGo(func() error {
		s.sort(items, spare, depth)
		return nil
	})
}

func insertByKey(items []sortItem) {
	for i, item := range items {
		for ; i > 0 && items[i-1].key > item.key; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}

// distribute orders items by the eight bits of their keys from shift up.
func distribute(items, spare []sortItem, shift uint) {
	var next [256]uint32
	for i := range items {
		next[uint8(items[i].key>>(shift&63))]++
	}
	var at uint32
	for digit, count := range &next {
		next[digit], at = at, at+count
	}
	for _, item := range items {
		digit := uint8(item.key >> (shift & 63))
		spare[next[digit]] = item
		next[digit]++
	}
	copy(items, spare)
}
