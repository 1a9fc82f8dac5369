package vector

import (
	"bytes"
	"cmp"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

// Comparer compares two vectors of one type and length, row by row.
type Comparer struct{ left, right Buffer }

// NewComparer returns a Comparer whose room comes from a.
func NewComparer(a *memory.Account) *Comparer {
	return &Comparer{Buffer{Account: a}, Buffer{Account: a}}
}

// comparesAsInts reports whether the 64-bit integers of a and b order as their values do.
func comparesAsInts(a, b *Vector) bool {
	return a.IsNarrow() && b.IsNarrow() || a.Dict != nil && a.Dict == b.Dict
}

// Equal sets dst to the rows where a = b. It ignores NULLs.
func (c *Comparer) Equal(dst Mask, a, b *Vector) {
	if comparesAsInts(a, b) {
		kernel.Equal(dst, c.left.Int64s(a), c.right.Int64s(b))
		return
	}
	if a.Type.IsString() {
		kernel.EqualSpans(dst, c.left.Spans(a), c.right.Spans(b))
		return
	}
	clear(dst)
	right := c.right.Int128s(b)
	for i, x := range c.left.Int128s(a) {
		if x == right[i] {
			dst.Set(i)
		}
	}
}

// Less sets dst to the rows where a < b. It ignores NULLs.
func (c *Comparer) Less(dst Mask, a, b *Vector) {
	if comparesAsInts(a, b) {
		kernel.Less(dst, c.left.Int64s(a), c.right.Int64s(b))
		return
	}
	if a.Type.IsString() {
		kernel.LessSpans(dst, c.left.Spans(a), c.right.Spans(b))
		return
	}
	clear(dst)
	for i := range a.Len {
		if CompareRows(a, i, b, i) < 0 {
			dst.Set(i)
		}
	}
}

// Same sets dst to the rows where a = b or both are NULL.
func (c *Comparer) Same(dst Mask, a, b *Vector) {
	c.Equal(dst, a, b)
	dst.AndNot(a.Nulls)
	dst.AndNot(b.Nulls)
	if a.Nulls != nil && b.Nulls != nil {
		for i := range dst {
			dst[i] |= a.Nulls[i] & b.Nulls[i]
		}
	}
}

// CompareRows orders row i of a and row j of b, which are of one type. It ignores NULLs.
func CompareRows(a *Vector, i int, b *Vector, j int) int {
	switch {
	case comparesAsInts(a, b):
		return cmp.Compare(a.Int(i), b.Int(j))
	case a.Type.IsString():
		return bytes.Compare(a.Str(i), b.Str(j))
	}
	return a.Int128(i).Cmp(b.Int128(j))
}

// SameRows reports whether row i of a and row j of b are equal, or NULL in both, in every column.
func SameRows(a []*Vector, i int, b []*Vector, j int) bool {
	for c, v := range a {
		null := v.Nulls.Has(i)
		if null != b[c].Nulls.Has(j) || !null && CompareRows(v, i, b[c], j) != 0 {
			return false
		}
	}
	return true
}
