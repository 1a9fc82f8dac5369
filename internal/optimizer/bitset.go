package optimizer

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/spillway/spillway/vector"
)

// bitset is a set of small integers. Sets of different lengths mix freely.
type bitset []uint64

func (s bitset) has(i int) bool { return i/64 < len(s) && vector.Mask(s).Has(i) }

func (s *bitset) add(i int) {
	if missing := i/64 + 1 - len(*s); missing > 0 {
		*s = append(*s, make(bitset, missing)...)
	}
	vector.Mask(*s).Set(i)
}

func (s bitset) all() iter.Seq[int] { return vector.Mask(s).All() }

func (s bitset) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// union returns a new set.
func (s bitset) union(t bitset) bitset {
	if len(s) < len(t) {
		s, t = t, s
	}
	both := slices.Clone(s)
	vector.Mask(both).Or(vector.Mask(t))
	return both
}

// within reports whether each member of s is in one of sets.
func (s bitset) within(sets ...bitset) bool {
	for i, word := range s {
		for _, t := range sets {
			if i < len(t) {
				word &^= t[i]
			}
		}
		if word != 0 {
			return false
		}
	}
	return true
}
