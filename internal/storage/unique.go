package storage

import (
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// provesUnique reports whether no value of a field repeats in next, which is old
// with the writer's rows after it. False means only that it is not known.
func (w *Writer) provesUnique(old, next *snapshot, added summary, field int, doubles bool) bool {
	before, all := old.columns[field], next.columns[field]
	switch {
	case all.order == strictlyAscending:
		return true
	case !all.narrow || all.nulls > 0 || next.fields[field].Type.IsFloat():
		return false
	case all.order == ascending || all.bounds.Span() < uint64(all.rows-1) || all.distinct < all.rows-all.rows/16:
		return false
	case before.unique && before.excludes(added.bounds):
		return added.order == strictlyAscending || allDistinct(w.segments, field, added, w.account)
	}
	return doubles && allDistinct(next.segments, field, all.summary, w.account)
}

// allDistinct looks for a repeat among narrow values without NULLs, using a
// bitmap or a hash set, whichever is smaller. Without room for it, it reports false.
func allDistinct(segments []*segment, field int, s summary, a *memory.Account) bool {
	words, insert := uint64(s.rows+s.rows/2+1), insertHashed
	if s.bounds.Span()/64 < words {
		words, insert = s.bounds.Span()/64+1, insertBits
	}
	set, err := memory.TryAlloc[uint64](a, int(words))
	if err != nil {
		return false
	}
	defer memory.Free(a, set)
	clear(set)

	block := memory.Alloc[int64](a, int(min(s.rows, source.ZoneRows)))
	defer memory.Free(a, block)
	for _, seg := range segments {
		for from := 0; from < seg.rows; from += len(block) {
			values := block[:min(len(block), seg.rows-from)]
			seg.columns[field].WidenInto(values, from)
			if !insert(set, values, s.bounds) {
				return false
			}
		}
	}
	return true
}

func insertBits(set []uint64, values []int64, b vector.Bounds) bool {
	for _, x := range values {
		offset := uint64(x - b.Min)
		if set[offset/64]>>(offset%64)&1 != 0 {
			return false
		}
		set[offset/64] |= 1 << (offset % 64)
	}
	return true
}

// insertHashed uses open addressing on offsets from b.Min, so zero marks a free
// slot, and the set's first word is kept to record b.Min itself.
func insertHashed(set []uint64, values []int64, b vector.Bounds) bool {
	slots := set[1:]
	for _, x := range values {
		offset := uint64(x - b.Min)
		if offset == 0 {
			if set[0]++; set[0] > 1 {
				return false
			}
			continue
		}
		i, _ := bits.Mul64(kernel.Mix(offset), uint64(len(slots)))
		for slots[i] != 0 {
			if slots[i] == offset {
				return false
			}
			if i++; i == uint64(len(slots)) {
				i = 0
			}
		}
		slots[i] = offset
	}
	return true
}
