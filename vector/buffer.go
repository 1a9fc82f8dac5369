package vector

import (
	"iter"
	"unsafe"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

// Buffer is reusable room for one vector. What a method returns is valid until
// the next call on the same Buffer, and for as long as the vector that it was
// made from, which must not be the Buffer's own. A method may return its
// argument, if that is already what was asked for.
//
// The zero Buffer uses the Go heap. A Buffer must not be copied once used.
type Buffer struct {
	Account *memory.Account

	out   Vector
	data  []byte // lanes, or starts and ends
	rows  []uint32
	nulls Mask
}

// NewBuffers returns n buffers on one account.
func NewBuffers(a *memory.Account, n int) []Buffer {
	buffers := make([]Buffer, n)
	for i := range buffers {
		buffers[i].Account = a
	}
	return buffers
}

func room[T any](b *Buffer, n int) []T {
	b.data = memory.Resize(b.Account, b.data, n*int(unsafe.Sizeof(*new(T))))
	return memory.Cast[T](b.data)
}

// NewInts returns a narrow vector of n 64-bit integers, with no NULLs. The caller
// fills the integers and sets the bounds.
func (b *Buffer) NewInts(t Type, n int) (*Vector, []int64) {
	ints := room[int64](b, n)
	b.out = Vector{Type: t, Len: n, Width: 8, Data: b.data}
	return &b.out, ints
}

// NewLanes returns a narrow vector of n lanes in b, with no NULLs. The caller
// fills the lanes and sets the base and bounds.
func NewLanes[T kernel.Lane](b *Buffer, t Type, n int) (*Vector, []T) {
	lanes := room[T](b, n)
	b.out = Vector{Type: t, Len: n, Width: int(unsafe.Sizeof(T(0))), Data: b.data}
	return &b.out, lanes
}

// NewWide returns a wide vector of n integers, with no NULLs, for the caller to fill.
func (b *Buffer) NewWide(t Type, n int) (*Vector, []Int128) {
	ints := room[Int128](b, n)
	b.out = Vector{Type: t, Len: n, Width: WideWidth, Data: b.data}
	return &b.out, ints
}

// NewSpans returns a flat vector of n spans of text, with no NULLs. The caller fills Starts and Ends.
func (b *Buffer) NewSpans(t Type, n int, text []byte) *Vector {
	spans := room[uint32](b, 2*n)
	b.out = Vector{Type: t, Len: n, Starts: spans[:n:n], Ends: spans[n:], Bytes: text}
	return &b.out
}

// NewMask returns an empty mask for n rows. Unlike the other methods it leaves
// the buffer's vector valid, so that the mask can become that vector's Nulls.
func (b *Buffer) NewMask(n int) Mask {
	b.nulls = memory.Resize(b.Account, b.nulls, MaskWords(n))
	clear(b.nulls)
	return b.nulls
}

// Bools returns a BOOLEAN vector of n rows that is true in truth. It shares nulls.
func (b *Buffer) Bools(truth, nulls Mask, n int) *Vector {
	lanes := room[uint8](b, n)
	for i := range lanes {
		lanes[i] = uint8(truth[i>>6] >> (uint(i) & 63) & 1)
	}
	b.out = Vector{Type: Boolean.Type(), Len: n, Nulls: nulls, Width: 1, Data: lanes, Bounds: Bounds{0, 1}}
	return &b.out
}

// Constant returns n copies of x.
func (b *Buffer) Constant(x Value, n int) *Vector {
	switch narrow, ok := x.Num.Int64(); {
	case x.Type.IsString():
		dict := b.out.Dict
		if dict == nil || dict.Len() != 1 || string(dict.Values.Str(0)) != x.Str {
			dict = dictionaryOf(x.Type, x.Str)
		}
		b.out = Vector{Type: x.Type, Len: n, Dict: dict}
	case ok:
		b.out = Vector{Type: x.Type, Len: n, Base: narrow, Bounds: Bounds{narrow, narrow}}
	default:
		_, ints := b.NewWide(x.Type, n)
		Fill(ints, x.Num)
	}
	if x.Null {
		b.out.Nulls = b.NewMask(n)
		b.out.Nulls.Fill(n)
	}
	return &b.out
}

// Int64s returns the integers, or codes, of a narrow or coded vector, for reading only.
func (b *Buffer) Int64s(v *Vector) []int64 {
	if v.Width == 8 && v.Base == 0 {
		return memory.Cast[int64](v.Data)
	}
	ints := room[int64](b, v.Len)
	v.WidenInto(ints, 0)
	return ints
}

// Int128s returns the integers of a narrow or wide vector, for reading only.
func (b *Buffer) Int128s(v *Vector) []Int128 {
	if v.IsWide() {
		return memory.Cast[Int128](v.Data)
	}
	wide := room[Int128](b, v.Len)
	v.widenInto128(wide, 0)
	return wide
}

func (v *Vector) widenInto128(dst []Int128, from int) {
	if v.IsWide() {
		copy(dst, memory.Cast[Int128](v.Data)[from:])
		return
	}
	// The 64-bit values wait in the upper half, which is overwritten last.
	narrow := memory.Cast[int64](dst)[len(dst):]
	v.WidenInto(narrow, from)
	for i, x := range narrow {
		dst[i] = Wide(x)
	}
}

// Flat returns a string vector in the flat form. It copies no text.
func (b *Buffer) Flat(v *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	b.rows = memory.Resize(b.Account, b.rows, v.Len)
	v.OffsetsInto(b.rows, 0)
	out := b.Gather(&v.Dict.Values, b.rows)
	out.Type, out.Nulls = v.Type, v.Nulls
	return out
}

// Slice returns rows from to to of v. The caller may tighten the result's bounds.
func (b *Buffer) Slice(v *Vector, from, to int) *Vector {
	b.out = *v
	out := &b.out
	out.Len = to - from
	if v.IsFlat() {
		out.Starts, out.Ends = v.Starts[from:to], v.Ends[from:to]
	} else {
		out.Data = v.Data[from*v.Width : to*v.Width]
	}
	if v.Nulls != nil {
		out.Nulls = b.NewMask(out.Len)
		out.Nulls.orRange(0, v.Nulls, from, out.Len)
	}
	return out
}

// like returns a vector of n rows in v's form, for the caller to fill.
func (b *Buffer) like(v *Vector, n int) *Vector {
	if v.IsFlat() {
		return b.NewSpans(v.Type, n, v.Bytes)
	}
	data := room[byte](b, n*v.Width)
	b.out = Vector{Type: v.Type, Len: n, Width: v.Width, Data: data, Base: v.Base, Bounds: v.Bounds, Dict: v.Dict}
	return &b.out
}

// Gather returns the given rows of v, in v's form. The rows must be in range.
func (b *Buffer) Gather(v *Vector, rows []uint32) *Vector {
	out := b.like(v, len(rows))
	switch v.Width {
	case 0:
		if v.IsFlat() {
			kernel.Gather(out.Starts, v.Starts, rows)
			kernel.Gather(out.Ends, v.Ends, rows)
		}
	case 1:
		kernel.Gather(out.Data, v.Data, rows)
	case 2:
		kernel.Gather(Lanes[uint16](out), Lanes[uint16](v), rows)
	case 4:
		kernel.Gather(Lanes[uint32](out), Lanes[uint32](v), rows)
	case 8:
		kernel.Gather(Lanes[uint64](out), Lanes[uint64](v), rows)
	default:
		dst, src := memory.Cast[Int128](out.Data), memory.Cast[Int128](v.Data)
		for i, row := range rows {
			dst[i] = src[row]
		}
	}
	if v.Nulls != nil {
		out.Nulls = b.NewMask(len(rows))
		GatherMask(out.Nulls, v.Nulls, rows)
	}
	return out
}

// GatherMask sets bit i of dst to bit rows[i] of src.
func GatherMask(dst, src Mask, rows []uint32) { kernel.TestBits(dst, rows, 0, src) }

// GatherOrNull is Gather, but gives NULL for the rows in missing, whose row
// numbers must be zero. If all rows are missing, v may be empty.
func (b *Buffer) GatherOrNull(v *Vector, rows []uint32, missing Mask) *Vector {
	if v.Len == 0 {
		return b.Constant(NullValue(v.Type), len(rows))
	}
	out := b.Gather(v, rows)
	if missing != nil && out.Nulls == nil {
		out.Nulls = b.NewMask(len(rows))
	}
	out.Nulls.Or(missing)
	return out
}

// Compress returns the n rows of v that are in keep, in v's form. It beats
// Gather unless few rows are kept.
func (b *Buffer) Compress(v *Vector, keep Mask, n int) *Vector {
	if v.Nulls != nil || v.IsWide() {
		b.rows = memory.Resize(b.Account, b.rows, n)
		kernel.Rows(b.rows, keep, 0)
		return b.Gather(v, b.rows)
	}
	out := b.like(v, n)
	switch v.Width {
	case 0:
		if v.IsFlat() {
			kernel.Compress(out.Starts, v.Starts, keep)
			kernel.Compress(out.Ends, v.Ends, keep)
		}
	case 1:
		kernel.Compress(out.Data, v.Data, keep)
	case 2:
		kernel.Compress(Lanes[uint16](out), Lanes[uint16](v), keep)
	case 4:
		kernel.Compress(Lanes[uint32](out), Lanes[uint32](v), keep)
	default:
		kernel.Compress(Lanes[uint64](out), Lanes[uint64](v), keep)
	}
	return out
}

// BatchBuffer is a Buffer for each column of a batch, under the same contract.
type BatchBuffer struct {
	Account *memory.Account

	out  Batch
	cols []Buffer
	rows []uint32
}

func (b *BatchBuffer) start(columns, n int) *Batch {
	if len(b.cols) < columns {
		b.cols, b.out.Cols = NewBuffers(b.Account, columns), make([]*Vector, columns)
	}
	b.out = Batch{Len: n, Cols: b.out.Cols[:columns]}
	return &b.out
}

// Slice returns rows from to to of in.
func (b *BatchBuffer) Slice(in *Batch, from, to int) *Batch {
	if to-from == in.Len {
		return in
	}
	out := b.start(len(in.Cols), to-from)
	for i, v := range in.Cols {
		out.Cols[i] = b.cols[i].Slice(v, from, to)
	}
	return out
}

// Parts yields in as slices of at most n rows, each with the row that it starts at.
func (b *BatchBuffer) Parts(in *Batch, n int) iter.Seq2[int, *Batch] {
	return func(yield func(int, *Batch) bool) {
		for at := 0; at < in.Len; at += n {
			if !yield(at, b.Slice(in, at, min(at+n, in.Len))) {
				return
			}
		}
	}
}

// Gather returns the given rows of in.
func (b *BatchBuffer) Gather(in *Batch, rows []uint32) *Batch {
	out := b.start(len(in.Cols), len(rows))
	for i, v := range in.Cols {
		out.Cols[i] = b.cols[i].Gather(v, rows)
	}
	return out
}

// sparseShare is the share of rows, as its inverse, below which a list of rows beats a mask.
const sparseShare = 16

// Select returns the rows of in that are in keep.
func (b *BatchBuffer) Select(in *Batch, keep Mask) *Batch {
	n := keep.Count()
	if n == in.Len {
		return in
	}
	if n < in.Len/sparseShare {
		b.rows = memory.Resize(b.Account, b.rows, n)
		kernel.Rows(b.rows, keep, 0)
		return b.Gather(in, b.rows)
	}
	out := b.start(len(in.Cols), n)
	for i, v := range in.Cols {
		out.Cols[i] = b.cols[i].Compress(v, keep, n)
	}
	return out
}
