package storage

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	// In a sharedSet's text each string follows its number and its length.
	recordHeader = 8
	// probeRows is how many rows' cache misses are started before any is waited for.
	probeRows = 256
)

// sharedSet numbers strings for many goroutines at once, in room that is fixed
// beforehand. Two that add a new string together may get different numbers for it.
type sharedSet struct {
	slots        []atomic.Uint64 // half of a hash, then where the string starts; zero if free
	starts, ends []uint32        // by number
	text         []byte

	_    [64]byte      // keeps what is written off the cache line of what is only read
	used atomic.Uint64 // strings, then bytes of text, in 32 bits each
}

func newSharedSet(a *memory.Account, strings, text int) (*sharedSet, error) {
	slots := 2 * strings
	block, err := memory.TryAlloc[byte](a, 8*slots+(8+recordHeader)*strings+text)
	if err != nil {
		return nil, err
	}
	clear(block[:8*slots])
	spans := memory.Cast[uint32](block[8*slots:])
	return &sharedSet{
		slots:  memory.Cast[atomic.Uint64](block)[:slots],
		starts: spans[:strings], ends: spans[strings : 2*strings],
		text: block[8*slots+8*strings:],
	}, nil
}

// values returns the strings by number, if no addAll has failed.
func (s *sharedSet) values(t vector.Type) *vector.Vector {
	n := int(s.used.Load() >> 32)
	return &vector.Vector{Type: t, Len: n, Starts: s.starts[:n], Ends: s.ends[:n], Bytes: s.text}
}

// addAll sets dst to the number of each row of a flat vector, and zero for a
// NULL. It reports false if the set is full, which is then of no more use.
func (s *sharedSet) addAll(dst []uint32, v *vector.Vector) bool {
	var hashes [probeRows]uint64
	var rows [probeRows]int
	clear(dst)
	for row := 0; row < v.Len; {
		n := 0
		for ; row < v.Len && n < probeRows; row++ {
			if !v.Nulls.Has(row) {
				hashes[n], rows[n] = xxh3.Hash(v.Bytes[v.Starts[row]:v.Ends[row]]), row
				n++
			}
		}
		s.warm(hashes[:n])
		for i, row := range rows[:n] {
			if dst[row] = s.add(v.Bytes[v.Starts[row]:v.Ends[row]], hashes[i]); dst[row] == noNumber {
				return false
			}
		}
	}
	return true
}

func (s *sharedSet) home(hash uint64) int {
	i, _ := bits.Mul64(hash, uint64(len(s.slots)))
	return int(i)
}

// warm reads what adding these hashes will, in loops so short that the misses
// overlap. Its result only keeps the compiler from dropping the reads.
//
//go:noinline
func (s *sharedSet) warm(hashes []uint64) (sum byte) {
	var starts [probeRows]uint32
	for i, hash := range hashes {
		starts[i] = uint32(s.slots[s.home(hash)].Load())
	}
	for _, start := range starts[:len(hashes)] {
		if start != 0 {
			sum += s.text[start-recordHeader]
		}
	}
	return sum
}

func (s *sharedSet) add(str []byte, hash uint64) uint32 {
	for i := s.home(hash); ; i++ {
		if i == len(s.slots) {
			i = 0
		}
		slot := s.slots[i].Load()
		if slot == 0 {
			number := s.record(str)
			if number != noNumber {
				// If another string wins the slot, this one is recorded again when it next comes.
				s.slots[i].CompareAndSwap(0, hash<<32|uint64(s.starts[number]))
			}
			return number
		}
		if uint32(slot>>32) == uint32(hash) {
			record := s.text[uint32(slot)-recordHeader:]
			if header := binary.LittleEndian.Uint64(record); string(record[recordHeader:][:header>>32]) == string(str) {
				return uint32(header)
			}
		}
	}
}

// record copies a string under a new number, if there is room.
func (s *sharedSet) record(str []byte) uint32 {
	for {
		used := s.used.Load()
		number, start := int(used>>32), int(uint32(used))+recordHeader
		end := start + len(str)
		if number == len(s.starts) || end > len(s.text) {
			return noNumber
		}
		if s.used.CompareAndSwap(used, uint64(number+1)<<32|uint64(end)) {
			binary.LittleEndian.PutUint64(s.text[start-recordHeader:], uint64(len(str))<<32|uint64(number))
			copy(s.text[start:], str)
			s.starts[number], s.ends[number] = uint32(start), uint32(end)
			return uint32(number)
		}
	}
}
