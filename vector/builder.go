package vector

import (
	"errors"
	"math"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

// ErrTooMuchText is the panic of a vector that outgrows its 32-bit offsets.
var ErrTooMuchText = errors.New("more than 4 GB of text in one batch: lower batch_size")

// Builder collects copies of values into one growing vector. It holds 64-bit
// integers until a value needs 128 bits, and codes for as long as they all come
// from one lasting dictionary.
type Builder struct {
	account *memory.Account
	typ     Type
	tight   bool // lanes are as narrow as the values so far allow

	len     int
	flat    bool
	lanes   Vector // its Width, Data, Base, Bounds and Dict
	offsets []uint32
	text    []byte
	nulls   Mask // shorter than the rows, if the last ones are not NULL

	out     Vector
	decoded Buffer
}

// NewBuilder returns an empty builder whose memory comes from a.
func NewBuilder(t Type, a *memory.Account) *Builder {
	return &Builder{account: a, typ: t, decoded: Buffer{Account: a}}
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.len }

// Size returns the bytes that the rows take.
func (b *Builder) Size() int {
	return len(b.lanes.Data) + 4*len(b.offsets) + len(b.text) + 8*len(b.nulls)
}

// Reset empties the builder and keeps its memory.
func (b *Builder) Reset() {
	b.len, b.flat, b.lanes = 0, false, Vector{Data: b.lanes.Data[:0]}
	b.offsets, b.text, b.nulls = b.offsets[:0], b.text[:0], b.nulls[:0]
}

// Vector returns the rows so far. It is valid until the builder next changes.
func (b *Builder) Vector() *Vector {
	if b.flat {
		b.out = FlatVector(b.typ, b.offsets, b.text)
	} else {
		b.out = b.lanes
		b.out.Type, b.out.Len = b.typ, b.len
	}
	if len(b.nulls) > 0 {
		b.coverNulls(b.len)
		b.out.Nulls = b.nulls
	}
	return &b.out
}

// Append copies all rows of v.
func (b *Builder) Append(v *Vector) { b.AppendRange(v, 0, v.Len) }

// AppendRange copies rows from to to of v.
func (b *Builder) AppendRange(v *Vector, from, to int) {
	n := to - from
	if n == 0 {
		return
	}
	if keepsCodes := v.Dict != nil && v.Dict.Lasting && (b.len == 0 || v.Dict == b.lanes.Dict); b.typ.IsString() && !keepsCodes {
		b.flatten()
		b.appendText(v, from, to)
	} else {
		b.lanes.Dict = v.Dict
		b.admit(v, from, to)
		b.lanes.Data = memory.Extend(b.account, b.lanes.Data, n*b.lanes.Width)
		b.lanes.putLanes(b.len, v, from, to)
	}
	if v.Nulls != nil {
		b.coverNulls(b.len + n)
		b.nulls.orRange(b.len, v.Nulls, from, n)
	}
	b.len += n
}

// AppendInt adds a row to a builder of any type but the strings.
func (b *Builder) AppendInt(x int64) {
	if b.lanes.Width != 8 {
		b.Append(&Vector{Len: 1, Base: x, Bounds: Bounds{x, x}})
		return
	}
	b.lanes.Data = memory.Extend(b.account, b.lanes.Data, 8)
	memory.Cast[int64](b.lanes.Data)[b.len] = x
	b.lanes.Bounds = b.lanes.Union(Bounds{x, x})
	b.len++
}

// AppendInt128 adds a row to a builder of decimals.
func (b *Builder) AppendInt128(x Int128) {
	if narrow, ok := x.Int64(); ok && !b.lanes.IsWide() {
		b.AppendInt(narrow)
		return
	}
	b.recode(WideWidth, 0)
	b.lanes.Data = memory.Extend(b.account, b.lanes.Data, WideWidth)
	memory.Cast[Int128](b.lanes.Data)[b.len] = x
	b.len++
}

// AppendBytes adds a row to a builder of strings.
func (b *Builder) AppendBytes(s []byte) { copy(b.AppendRoom(len(s)), s) }

// AppendRoom adds a string of n bytes, for the caller to fill at once.
func (b *Builder) AppendRoom(n int) []byte {
	b.flatten()
	text := b.extendText(n)
	b.offsets = memory.Extend(b.account, b.offsets, 1)
	b.len++
	b.offsets[b.len] = uint32(len(b.text))
	return text
}

// AppendNull adds a NULL.
func (b *Builder) AppendNull() {
	if b.typ.IsString() {
		b.AppendRoom(0)
	} else {
		b.AppendInt(b.lanes.Min)
	}
	b.coverNulls(b.len)
	b.nulls.Set(b.len - 1)
}

// AppendValue adds a value of the builder's type.
func (b *Builder) AppendValue(x Value) {
	switch {
	case x.Null:
		b.AppendNull()
	case b.typ.IsString():
		copy(b.AppendRoom(len(x.Str)), x.Str)
	default:
		b.AppendInt128(x.Num)
	}
}

// admit makes the lanes able to hold rows from to to of v.
func (b *Builder) admit(v *Vector, from, to int) {
	if v.IsWide() || b.lanes.IsWide() {
		b.recode(WideWidth, 0)
		return
	}
	bounds := v.Bounds
	if b.tight && v.Width == 8 && v.Base == 0 && b.lanes.Width < 8 && (b.len == 0 || !b.lanes.Contains(bounds)) {
		bounds.Min, bounds.Max = kernel.MinMax(memory.Cast[int64](v.Data)[from:to])
	}
	if b.len > 0 {
		bounds = bounds.Union(b.lanes.Bounds)
	}
	switch {
	case !b.tight:
		b.recode(8, 0)
	case b.len > 0 && holds(b.lanes.Width, b.lanes.Base, bounds):
	case b.len == 0 && v.Width < 8 && holds(v.Width, v.Base, bounds):
		b.recode(v.Width, v.Base) // more of the same is then copied as it is
	default:
		b.recode(roomyLanes(bounds))
	}
	b.lanes.Bounds = bounds
}

// holds reports whether lanes of a width and base can hold all integers within bounds.
func holds(width int, base int64, bounds Bounds) bool {
	return width == 8 || base <= bounds.Min && Bounds{base, bounds.Max}.Width() <= width
}

// roomyLanes returns lanes that hold bounds with room to spare on both sides,
// so that values which drift outgrow them only a few times.
func roomyLanes(bounds Bounds) (width int, base int64) {
	span := bounds.Span()
	if span >= 1<<31 || bounds.Min < math.MinInt64+1<<32 {
		return 8, 0
	}
	width = Bounds{0, int64(span + span/2)}.Width()
	return width, bounds.Min - int64((1<<(8*width)-1-span)/2)
}

// recode moves the rows so far to other lanes.
func (b *Builder) recode(width int, base int64) {
	old := b.lanes
	b.lanes.Width, b.lanes.Base = width, base
	if b.len == 0 || width == old.Width && base == old.Base {
		return
	}
	b.lanes.Data = memory.Alloc[byte](b.account, max(b.len*width, cap(old.Data)))[:b.len*width]
	b.lanes.putLanes(0, &old, 0, b.len)
	memory.Free(b.account, old.Data)
}

func (b *Builder) coverNulls(rows int) {
	if have, need := len(b.nulls), MaskWords(rows); need > have {
		b.nulls = memory.Extend(b.account, b.nulls, need-have)
		clear(b.nulls[have:])
	}
}

func (b *Builder) flatten() {
	if b.flat {
		return
	}
	coded := *b.Vector()
	b.offsets = memory.Extend(b.account, b.offsets, 1)
	b.offsets[0] = 0
	b.appendText(&coded, 0, coded.Len)
	b.flat, b.lanes = true, Vector{Data: b.lanes.Data[:0]}
}

// decodeStep bounds the room that decoding takes.
const decodeStep = 1024

func (b *Builder) appendText(v *Vector, from, to int) {
	if v.Dict == nil {
		b.appendSpans(kernel.Spans{Starts: v.Starts[from:to], Ends: v.Ends[from:to], Text: v.Bytes})
		return
	}
	for codes := *v; from < to; from += decodeStep {
		codes.Len = min(to-from, decodeStep)
		codes.Data = v.Data[from*v.Width:][:codes.Len*v.Width]
		b.appendSpans(b.decoded.Spans(&codes))
	}
}

func (b *Builder) appendSpans(src kernel.Spans) {
	rows, at := len(b.offsets), uint32(len(b.text))
	b.offsets = memory.Extend(b.account, b.offsets, len(src.Starts))
	kernel.PackSpans(b.extendText(src.Size()), b.offsets[rows:], at, src)
}

func (b *Builder) extendText(n int) []byte {
	at := len(b.text)
	if at+n > math.MaxUint32 {
		panic(ErrTooMuchText)
	}
	b.text = memory.Extend(b.account, b.text, n)
	return b.text[at:]
}

// BatchBuilder is a Builder for each column of a batch. It keeps integers and
// codes in lanes as narrow as they allow.
type BatchBuilder struct {
	cols []*Builder
	out  Batch
}

// NewBatchBuilder returns an empty builder whose memory comes from a.
func NewBatchBuilder(types []Type, a *memory.Account) *BatchBuilder {
	b := &BatchBuilder{cols: make([]*Builder, len(types)), out: Batch{Cols: make([]*Vector, len(types))}}
	for i, t := range types {
		b.cols[i] = NewBuilder(t, a)
		b.cols[i].tight = true
	}
	return b
}

// Len returns the number of rows.
func (b *BatchBuilder) Len() int { return b.out.Len }

// Size returns the bytes that the rows take.
func (b *BatchBuilder) Size() (size int) {
	for _, col := range b.cols {
		size += col.Size()
	}
	return size
}

// Append copies all rows of in.
func (b *BatchBuilder) Append(in *Batch) { b.AppendRange(in, 0, in.Len) }

// AppendRange copies rows from to to of in.
func (b *BatchBuilder) AppendRange(in *Batch, from, to int) {
	for i, col := range b.cols {
		col.AppendRange(in.Cols[i], from, to)
	}
	b.out.Len += to - from
}

// Batch returns the rows so far. It is valid until the builder next changes.
func (b *BatchBuilder) Batch() *Batch {
	for i, col := range b.cols {
		b.out.Cols[i] = col.Vector()
	}
	return &b.out
}

// Reset empties the builder and keeps its memory.
func (b *BatchBuilder) Reset() {
	for _, col := range b.cols {
		col.Reset()
	}
	b.out.Len = 0
}
