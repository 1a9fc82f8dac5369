package vector

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

const nullHash = 0x9E3779B97F4A7C15

// Hasher hashes rows by their logical values: equal rows hash alike, whatever
// their vectors' forms, and so do NULLs. All 64 bits are well mixed.
// The zero Hasher uses the Go heap.
type Hasher struct {
	Account *memory.Account
	// Collide makes every hash the same, to test what follows a collision.
	Collide bool

	hashes, column []uint64
	codes          []uint32
}

// Hash returns a hash for each of n rows of cols. It is valid until the next call.
func (h *Hasher) Hash(cols []*Vector, n int) []uint64 {
	h.hashes = memory.Resize(h.Account, h.hashes, n)
	if len(cols) == 0 || h.Collide {
		Fill(h.hashes, nullHash)
		return h.hashes
	}
	h.hashColumn(h.hashes, cols[0])
	for _, v := range cols[1:] {
		h.column = memory.Resize(h.Account, h.column, n)
		h.hashColumn(h.column, v)
		kernel.Combine(h.hashes, h.column)
	}
	return h.hashes
}

func (h *Hasher) hashColumn(dst []uint64, v *Vector) {
	switch {
	case v.Dict != nil:
		h.codes = memory.Resize(h.Account, h.codes, v.Len)
		v.OffsetsInto(h.codes, 0)
		kernel.Gather(dst, v.Dict.entryHashes(), h.codes)
	case v.IsFlat():
		hashStrings(dst, v)
	case v.IsWide():
		for i, x := range memory.Cast[Int128](v.Data) {
			// The second term is zero for a value that a narrow vector could hold.
			dst[i] = kernel.Mix(x.Lo + uint64(x.Hi^int64(x.Lo)>>63)*nullHash)
		}
	default:
		ints := memory.Cast[int64](dst)
		v.WidenInto(ints, 0)
		kernel.Hash(dst, ints)
	}
	for i := range v.Nulls.All() {
		dst[i] = nullHash
	}
}

func hashStrings(dst []uint64, v *Vector) { kernel.HashSpans(dst, v.Spans()) }
