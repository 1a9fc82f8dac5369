// Package vector holds SQL values in columns.
//
// A [Vector] is a read-only view of one column's values, and a [Batch] is one
// vector for each column. Whoever produces a vector owns its memory, usually in
// a [Buffer] that it reuses for the next batch; whoever wants to keep the values
// copies them, into a [Builder] or with [Compact].
//
// Every type but the strings is stored as integers, so there are only four forms:
//
//   - narrow: Base plus an unsigned offset of 0, 1, 2, 4 or 8 bytes. Width 0 is a constant.
//   - wide: 128-bit integers, for the decimals that need them.
//   - coded: a narrow vector whose integers index a [Dictionary] of strings.
//   - flat: strings, as spans of one byte buffer.
//
// The form belongs to the vector, not to its type: a DECIMAL(38) column is
// narrow in each batch whose values allow it. Hashes and comparisons are on
// logical values, whatever the form.
package vector

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

// WideWidth is the Width of a vector of Int128.
const WideWidth = 16

// Bounds is a closed range of stored integers.
type Bounds struct{ Min, Max int64 }

// Union returns the smallest range that holds both.
func (b Bounds) Union(o Bounds) Bounds { return Bounds{min(b.Min, o.Min), max(b.Max, o.Max)} }

// Overlaps reports whether an integer lies in both.
func (b Bounds) Overlaps(o Bounds) bool { return max(b.Min, o.Min) <= min(b.Max, o.Max) }

// Contains reports whether all of o lies in b.
func (b Bounds) Contains(o Bounds) bool { return b.Min <= o.Min && o.Max <= b.Max }

// Span returns Max-Min, which may not fit in an int64.
func (b Bounds) Span() uint64 { return uint64(b.Max) - uint64(b.Min) }

// Width returns the fewest bytes in which an offset from Min reaches Max.
func (b Bounds) Width() int {
	switch span := b.Span(); {
	case span == 0:
		return 0
	case span < 1<<8:
		return 1
	case span < 1<<16:
		return 2
	case span < 1<<32:
		return 4
	}
	return 8
}

// Vector is a read-only view of Len values of one type.
//
// A NULL row holds an arbitrary value that obeys all that is said below, so
// kernels run over it without looking and the mask is applied afterwards.
type Vector struct {
	Type  Type
	Len   int
	Nulls Mask // nil if no row is NULL; not nil promises nothing

	// The narrow, coded and wide forms: Len lanes of Width bytes.
	Width int
	Data  []byte
	Base  int64 // added to each lane, wrapping around; unused when wide
	// Bounds hold every integer of a narrow or coded vector. They need not be
	// tight, but they are proven: arrays are sized and checks removed by them.
	// A constant's are exactly its value.
	Bounds
	Dict *Dictionary // not nil in the coded form

	// The flat form: row i is Bytes[Starts[i]:Ends[i]]. Spans may overlap and
	// come in any order, so that selecting rows copies no text.
	Starts, Ends []uint32
	Bytes        []byte
}

// IsWide reports whether v holds 128-bit integers.
func (v *Vector) IsWide() bool { return v.Width == WideWidth }

// IsFlat reports whether v holds strings without a dictionary.
func (v *Vector) IsFlat() bool { return v.Type.IsString() && v.Dict == nil }

// IsNarrow reports whether v's values, not its codes, are 64-bit integers within its bounds.
func (v *Vector) IsNarrow() bool { return !v.Type.IsString() && !v.IsWide() }

// IsConstant reports whether all rows that are not NULL are stored as one value.
func (v *Vector) IsConstant() bool { return v.Width == 0 && !v.IsFlat() }

// Lanes views v's data as offsets of its width.
func Lanes[T kernel.Lane](v *Vector) []T { return memory.Cast[T](v.Data) }

// Int returns the integer, or the code, in row i of a narrow or coded vector.
func (v *Vector) Int(i int) int64 {
	switch v.Width {
	case 0:
		return v.Base
	case 1:
		return v.Base + int64(v.Data[i])
	case 2:
		return v.Base + int64(Lanes[uint16](v)[i])
	case 4:
		return v.Base + int64(Lanes[uint32](v)[i])
	}
	return v.Base + int64(Lanes[uint64](v)[i])
}

// Int128 returns the integer in row i of a narrow or wide vector.
func (v *Vector) Int128(i int) Int128 {
	if v.IsWide() {
		return memory.Cast[Int128](v.Data)[i]
	}
	return Wide(v.Int(i))
}

// Str returns the string in row i of a flat or coded vector, without copying it.
func (v *Vector) Str(i int) []byte {
	if v.Dict != nil {
		v, i = &v.Dict.Values, int(v.Int(i))
	}
	return v.Bytes[v.Starts[i]:v.Ends[i]]
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	switch {
	case v.Nulls.Has(i):
		return NullValue(v.Type)
	case v.Type.IsString():
		return Value{Type: v.Type, Str: string(v.Str(i))}
	}
	return Value{Type: v.Type, Num: v.Int128(i)}
}

// Size returns the bytes that a copy of v's rows takes in the same form, less any dictionary.
func (v *Vector) Size() int {
	size := 8*len(v.Nulls) + len(v.Data)
	if v.IsFlat() {
		size += 4*(v.Len+1) + v.textSize()
	}
	return size
}

// WidenInto writes the integers of rows from to from+len(dst) of a narrow or coded vector.
func (v *Vector) WidenInto(dst []int64, from int) {
	to := from + len(dst)
	switch v.Width {
	case 0:
		Fill(dst, v.Base)
	case 1:
		kernel.Widen(dst, v.Data[from:to], v.Base)
	case 2:
		kernel.Widen(dst, Lanes[uint16](v)[from:to], v.Base)
	case 4:
		kernel.Widen(dst, Lanes[uint32](v)[from:to], v.Base)
	default:
		kernel.Widen(dst, Lanes[uint64](v)[from:to], v.Base)
	}
}

// OffsetsInto writes each integer of a narrow or coded vector, less origin, in 32 bits.
func (v *Vector) OffsetsInto(dst []uint32, origin int64) {
	base := uint32(v.Base - origin)
	switch v.Width {
	case 0:
		Fill(dst[:v.Len], base)
	case 1:
		kernel.Widen32(dst, v.Data, base)
	case 2:
		kernel.Widen32(dst, Lanes[uint16](v), base)
	case 4:
		kernel.Widen32(dst, Lanes[uint32](v), base)
	default:
		kernel.Widen32(dst, Lanes[uint64](v), base)
	}
}

// InRange sets dst to the rows of a narrow or coded vector whose integer lies in r. It ignores NULLs.
func (v *Vector) InRange(dst Mask, r Bounds) {
	if !r.Overlaps(v.Bounds) {
		clear(dst)
		return
	}
	if r.Contains(v.Bounds) {
		dst.Fill(v.Len)
		return
	}
	lo, hi := uint64(max(r.Min, v.Min)-v.Base), uint64(min(r.Max, v.Max)-v.Base)
	if v.Width < 8 {
		// Loose bounds may reach past what a lane can hold, on either side.
		// A range that starts below Base has wrapped around, so that lo > hi.
		top := uint64(1)<<(8*v.Width) - 1
		if lo > top {
			if lo <= hi {
				clear(dst)
				return
			}
			lo = 0
		}
		hi = min(hi, top)
	}
	switch v.Width {
	case 1:
		kernel.InRange(dst, v.Data, uint8(lo), uint8(hi))
	case 2:
		kernel.InRange(dst, Lanes[uint16](v), uint16(lo), uint16(hi))
	case 4:
		kernel.InRange(dst, Lanes[uint32](v), uint32(lo), uint32(hi))
	default:
		kernel.InRange(dst, Lanes[uint64](v), lo, hi)
	}
}

// InSet sets dst to the rows of a narrow or coded vector whose integer, less
// origin, is in set. It ignores NULLs.
func (v *Vector) InSet(dst Mask, set Mask, origin int64) {
	add := uint64(v.Base - origin)
	switch v.Width {
	case 0:
		clear(dst)
		if add < 64*uint64(len(set)) && set.Has(int(add)) {
			dst.Fill(v.Len)
		}
	case 1:
		kernel.TestBits(dst, v.Data, add, set)
	case 2:
		kernel.TestBits(dst, Lanes[uint16](v), add, set)
	case 4:
		kernel.TestBits(dst, Lanes[uint32](v), add, set)
	default:
		kernel.TestBits(dst, Lanes[uint64](v), add, set)
	}
}

// Batch is Len rows, as one vector of that length for each column. It may have no columns.
type Batch struct {
	Len  int
	Cols []*Vector
}

// Size returns the sum of the columns' sizes.
func (b *Batch) Size() (size int) {
	for _, v := range b.Cols {
		size += v.Size()
	}
	return size
}

// Fill sets every element of s to x.
func Fill[T any](s []T, x T) {
	if len(s) == 0 {
		return
	}
	s[0] = x
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
