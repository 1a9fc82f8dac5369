package vector

import (
	"math"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
)

// Layout says how a column's rows lie, in their most compact form, in one run of
// bytes without pointers: the NULL mask, then lanes, or offsets and text. Those
// bytes can go to disk and come back at another address.
//
// Describe each part of the column with Include, get Size bytes, aligned to 8,
// copy the same parts with Put, and read them through View.
type Layout struct {
	Shape
	Dict *Dictionary // nil unless the column stays coded
}

// Shape is the part of a Layout that holds no pointer, and so can be stored with the bytes.
type Shape struct {
	Type   Type
	form   form
	nulls  bool
	guess  bool // text is an estimate
	Len    int
	bounds Bounds
	text   int // bytes of text, were the column flat
}

// form orders the forms so that a column takes the greatest of its parts'.
type form uint8

const (
	narrowForm form = iota // or coded, for a string type
	wideForm
	flatForm
)

// NewLayout returns the layout of a column with no rows yet.
func NewLayout(t Type) Layout { return Layout{Shape: Shape{Type: t}} }

// Include adds v's rows to the column.
func (l *Layout) Include(v *Vector) {
	if v.Len == 0 {
		return
	}
	other := Layout{Shape: Shape{Type: v.Type, Len: v.Len, bounds: v.Bounds, nulls: v.Nulls.Any()}}
	switch {
	case v.IsWide():
		other.form = wideForm
	case v.IsFlat():
		other.form, other.text = flatForm, v.textSize()
	case v.Dict != nil:
		other.Dict, other.text = v.Dict, v.decodedSize()
		if !v.Dict.Lasting {
			other.form, other.Dict = flatForm, nil
		}
	case v.Width == 8:
		// Bounds that were derived, not observed, are often loose.
		other.bounds = v.observedBounds()
	}
	l.Merge(&other)
}

// Describe returns the layout of v alone. It is quicker than Include, as it only
// estimates the text behind codes that stay codes.
func Describe(v *Vector) Layout {
	if d := v.Dict; d != nil && d.Lasting && v.Len > 0 {
		text := v.Len * (len(d.Values.Bytes)/d.Len() + 1)
		return Layout{Shape{Type: v.Type, Len: v.Len, bounds: v.Bounds, nulls: v.Nulls.Any(), guess: true, text: text}, d}
	}
	l := NewLayout(v.Type)
	l.Include(v)
	return l
}

// IsEstimate reports whether merging has made a column flat whose text Describe
// only estimated. Its parts must be included afresh before they can be put.
func (l *Shape) IsEstimate() bool { return l.guess && l.form == flatForm }

// Merge adds the rows that other describes to the column.
func (l *Layout) Merge(other *Layout) {
	switch {
	case other.Len == 0:
	case l.Len == 0:
		*l = *other
	default:
		l.form = max(l.form, other.form)
		if l.Dict != other.Dict {
			l.form, l.Dict = flatForm, nil
		}
		l.Len += other.Len
		l.bounds = l.bounds.Union(other.bounds)
		l.text += other.text
		l.nulls, l.guess = l.nulls || other.nulls, l.guess || other.guess
	}
}

// Size returns the column's bytes, a multiple of 8.
func (l *Shape) Size() int {
	size := l.Len * l.width()
	if l.form == flatForm {
		size = 4*(l.Len+1) + l.text
	}
	return l.maskSize() + (size+7)&^7
}

// NarrowBounds returns the column's bounds, if it is narrow.
func (l *Shape) NarrowBounds() (Bounds, bool) {
	return l.bounds, l.form == narrowForm && !l.Type.IsString()
}

func (l *Shape) width() int {
	if l.form == wideForm {
		return WideWidth
	}
	return l.bounds.Width()
}

func (l *Shape) maskSize() int {
	if !l.nulls {
		return 0
	}
	return 8 * MaskWords(l.Len)
}

// View returns the column that lies in block.
func (l *Layout) View(block []byte) Vector {
	nulls, body := memory.Cast[uint64](block[:l.maskSize()]), block[l.maskSize():]
	v := Vector{Type: l.Type, Len: l.Len}
	if l.form == flatForm {
		if l.text > math.MaxUint32 {
			panic(ErrTooMuchText)
		}
		text := body[4*(l.Len+1):]
		v = FlatVector(l.Type, memory.Cast[uint32](body)[:l.Len+1], text[:l.text])
	} else {
		v.Width, v.Data, v.Bounds, v.Dict = l.width(), body[:l.Len*l.width()], l.bounds, l.Dict
		if v.Width < 8 {
			v.Base = v.Min
		}
	}
	v.Nulls = nulls
	return v
}

// Put copies v into block as the rows from at on. Parts must be put in order.
func (l *Layout) Put(block []byte, at int, v *Vector, scratch *Buffer) {
	dst := l.View(block)
	if at == 0 {
		clear(dst.Nulls)
	}
	if v.Len == 0 {
		return
	}
	if dst.Nulls != nil && v.Nulls != nil {
		dst.Nulls.orRange(at, v.Nulls, 0, v.Len)
	}
	if l.form == flatForm {
		if at == 0 {
			dst.Starts[0] = 0
		}
		src, start := scratch.Flat(v), dst.Starts[at]
		kernel.PackSpans(dst.Bytes[start:][:src.textSize()], dst.Ends[at:], start, src.Spans())
		return
	}
	dst.putLanes(at, v, 0, v.Len)
}

// putLanes overwrites the lanes of v from row at on with rows from to to of src, which they can hold.
func (v *Vector) putLanes(at int, src *Vector, from, to int) {
	lanes := v.Data[at*v.Width:][:(to-from)*v.Width]
	switch {
	case v.Width == 0:
	case v.IsWide():
		src.widenInto128(memory.Cast[Int128](lanes), from)
	case v.Width == src.Width && v.Base == src.Base:
		copy(lanes, src.Data[from*v.Width:])
	case v.Width == 8:
		src.WidenInto(memory.Cast[int64](lanes), from)
	case v.Width == 4:
		part := Vector{Len: to - from, Width: src.Width, Base: src.Base, Data: src.Data[from*src.Width : to*src.Width]}
		part.OffsetsInto(memory.Cast[uint32](lanes), v.Base)
	default:
		var room [256]int64
		for ; from < to; from += len(room) {
			ints := room[:min(len(room), to-from)]
			src.WidenInto(ints, from)
			if v.Width == 1 {
				kernel.Narrow(lanes, ints, v.Base)
			} else {
				kernel.Narrow(memory.Cast[uint16](lanes), ints, v.Base)
			}
			lanes = lanes[len(ints)*v.Width:]
		}
	}
}

// Compact returns a copy of v on the Go heap, in its most compact form.
func Compact(v *Vector) *Vector {
	layout := NewLayout(v.Type)
	layout.Include(v)
	block := memory.Alloc[byte](nil, layout.Size())
	layout.Put(block, 0, v, new(Buffer))
	out := layout.View(block)
	return &out
}

// observedBounds returns the tight bounds of a vector of 64-bit lanes.
func (v *Vector) observedBounds() Bounds {
	if v.Base != 0 {
		return v.Bounds
	}
	lo, hi := kernel.MinMax(memory.Cast[int64](v.Data))
	return Bounds{lo, hi}
}

// decodedSize returns the bytes of text that a coded vector stands for.
func (v *Vector) decodedSize() (size int) {
	starts, ends := v.Dict.Values.Starts, v.Dict.Values.Ends
	var codes [256]int64
	for from := 0; from < v.Len; from += len(codes) {
		part := codes[:min(len(codes), v.Len-from)]
		v.WidenInto(part, from)
		for _, code := range part {
			size += int(ends[code] - starts[code])
		}
	}
	return size
}
