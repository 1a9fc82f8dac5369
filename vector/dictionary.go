package vector

import (
	"bytes"
	"sort"
	"sync"
	"unsafe"
)

// Dictionary is the strings behind a coded vector. It is immutable and on the
// Go heap, so its address identifies it and work on its entries can be remembered.
type Dictionary struct {
	// Values are flat, distinct, ascending and at least one, with no NULLs.
	// Within one dictionary codes therefore compare as their strings do.
	Values Vector
	// Lasting marks a dictionary that a table holds and counts. Operators keep
	// codes into it; those into any other they decode before they store them.
	Lasting bool

	hashOnce sync.Once
	hashes   []uint64
}

// NewDictionary copies the distinct strings of a flat vector, whose NULL mask it
// ignores. It also returns the code of each row.
func NewDictionary(v *Vector) (d *Dictionary, codes []uint32) { return NewDictionaryInParallel(v, 1) }

// SortBytesPerRow is what making a dictionary takes from the Go heap for a while.
const SortBytesPerRow = 2 * int(unsafe.Sizeof(sortItem{}))

// NewDictionaryInParallel is NewDictionary on up to parallelism goroutines, the caller's included.
func NewDictionaryInParallel(v *Vector, parallelism int) (d *Dictionary, codes []uint32) {
	order, entries := sortStrings(v, parallelism), uint32(0)
	codes = make([]uint32, v.Len)
	for _, item := range order {
		if !item.repeats {
			order[entries].row = item.row
			entries++
		}
		codes[item.row] = entries - 1
	}
	// Short loops, whose cache misses overlap.
	order = order[:entries]
	offsets := make([]uint32, entries+1)
	for i, item := range order {
		order[i].key = uint64(v.Starts[item.row])
		offsets[i+1] = offsets[i] + v.Ends[item.row] - v.Starts[item.row]
	}
	text := make([]byte, offsets[entries])
	for i, item := range order {
		copy(text[offsets[i]:offsets[i+1]], v.Bytes[item.key:])
	}
	if v.Len == 0 {
		offsets = append(offsets, 0)
	}
	return &Dictionary{Values: FlatVector(v.Type, offsets, text)}, codes
}

// FlatVector returns the strings text[offsets[i]:offsets[i+1]], without copying them.
func FlatVector(t Type, offsets []uint32, text []byte) Vector {
	n := len(offsets) - 1
	return Vector{Type: t, Len: n, Starts: offsets[:n], Ends: offsets[1:], Bytes: text}
}

// Len returns the number of entries.
func (d *Dictionary) Len() int { return d.Values.Len }

// Search returns the code of the first entry that is not below s, and whether it equals s.
func (d *Dictionary) Search(s []byte) (code int, found bool) {
	return sort.Find(d.Len(), func(i int) int { return bytes.Compare(s, d.Values.Str(i)) })
}

func (d *Dictionary) entryHashes() []uint64 {
	d.hashOnce.Do(func() {
		d.hashes = make([]uint64, d.Len())
		hashStrings(d.hashes, &d.Values)
	})
	return d.hashes
}

// dictionaryOf returns the dictionary of a constant string.
func dictionaryOf(t Type, s string) *Dictionary {
	return &Dictionary{Values: FlatVector(t, []uint32{0, uint32(len(s))}, []byte(s))}
}
