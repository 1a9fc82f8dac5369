package vector

import (
	"iter"
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
)

// Mask is a set of rows: bit i%64 of word i/64 stands for row i. A mask for n
// rows has MaskWords(n) words, and its bits past n are zero. A nil Mask is
// empty, and may be passed to any method that only reads it.
type Mask []uint64

// MaskWords returns the length of a mask for n rows.
func MaskWords(n int) int { return (n + 63) / 64 }

// Has reports whether row i is in the set.
func (m Mask) Has(i int) bool { return m != nil && m[i>>6]>>(uint(i)&63)&1 != 0 }

// Set adds row i.
func (m Mask) Set(i int) { m[i>>6] |= 1 << (uint(i) & 63) }

// Unset removes row i.
func (m Mask) Unset(i int) { m[i>>6] &^= 1 << (uint(i) & 63) }

// Count returns the number of rows in the set.
func (m Mask) Count() int { return kernel.Count(m) }

// Any reports whether the set has a row.
func (m Mask) Any() bool {
	for _, w := range m {
		if w != 0 {
			return true
		}
	}
	return false
}

// Fill makes m the set of all n rows.
func (m Mask) Fill(n int) {
	for i := range m {
		m[i] = ^uint64(0)
	}
	m.trim(n)
}

// Not replaces m by its complement among n rows.
func (m Mask) Not(n int) {
	for i := range m {
		m[i] = ^m[i]
	}
	m.trim(n)
}

// And keeps the rows that are also in other.
func (m Mask) And(other Mask) {
	for i, w := range other {
		m[i] &= w
	}
	clear(m[len(other):])
}

// AndNot removes the rows of other.
func (m Mask) AndNot(other Mask) {
	for i, w := range other {
		m[i] &^= w
	}
}

// Or adds the rows of other.
func (m Mask) Or(other Mask) {
	for i, w := range other {
		m[i] |= w
	}
}

// All yields the rows of the set in order.
func (m Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range m {
			for ; w != 0; w &= w - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

func (m Mask) trim(n int) {
	if n&63 != 0 {
		m[n>>6] &= 1<<(uint(n)&63) - 1
	}
}

// word returns the 64 bits that start at row i.
func (m Mask) word(i int) uint64 {
	w := m[i>>6] >> (uint(i) & 63)
	if next := i>>6 + 1; i&63 != 0 && next < len(m) {
		w |= m[next] << (64 - uint(i)&63)
	}
	return w
}

// orRange adds to m, from row at, the n rows of src that start at from.
func (m Mask) orRange(at int, src Mask, from, n int) {
	for i := 0; i < n; i += 64 {
		w := src.word(from + i)
		if n-i < 64 {
			w &= 1<<uint(n-i) - 1
		}
		word, shift := (at+i)>>6, uint(at+i)&63
		m[word] |= w << shift
		if carry := w >> (64 - shift); carry != 0 {
			m[word+1] |= carry
		}
	}
}
