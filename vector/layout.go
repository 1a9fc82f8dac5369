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
	// The small fields come first and share a word, as every page keeps its layouts.
	Type   Type
	form   form
	nulls  bool
	Len    int
	bounds Bounds
	dict   *Dictionary // nil unless the column stays coded
	text   int         // bytes of text, were the column flat
}

// Include adds v's rows to the column.
func (l *Layout) Include(v *Vector) {
	if v.Len == 0 {
		return
	}
	other := Layout{Type: v.Type, Len: v.Len, bounds: v.Bounds, nulls: v.Nulls.Any()}
	switch {
	case v.IsWide():
		other.form = wideForm
	case v.IsFlat():
		other.form, other.text = flatForm, textSize(v.Starts, v.Ends)
	case v.Dict != nil:
		other.dict, other.text = v.Dict, v.decodedSize()
		if !v.Dict.Lasting {
			other.form, other.dict = flatForm, nil
		}
	case v.Width == 8:
		// Bounds that were derived, not observed, are often loose.
		other.bounds = v.observedBounds()
	}
	l.Merge(&other)
}

// Merge adds the rows that other describes to the column.
func (l *Layout) Merge(other *Layout) {
	switch {
	case other.Len == 0:
	case l.Len == 0:
		*l = *other
	default:
		l.form = max(l.form, other.form)
		if l.dict != other.dict {
			l.form, l.dict = flatForm, nil
		}
		l.Len += other.Len
		l.bounds = l.bounds.Union(other.bounds)
		l.text += other.text
		l.nulls = l.nulls || other.nulls
	}
}

// Size returns the column's bytes, a multiple of 8.
func (l *Layout) Size() int {
	size := l.Len * l.width()
	if l.form == flatForm {
		size = 4*(l.Len+1) + l.text
	}
	return l.maskSize() + (size+7)&^7
}

func (l *Layout) width() int {
	if l.form == wideForm {
		return WideWidth
	}
	return l.bounds.Width()
}

func (l *Layout) maskSize() int {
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
		v.Width, v.Data, v.Bounds, v.Dict = l.width(), body[:l.Len*l.width()], l.bounds, l.dict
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
		text := dst.Bytes[start:][:textSize(src.Starts, src.Ends)]
		copySpans(text, dst.Ends[at:], start, src.Starts, src.Ends, src.Bytes)
		return
	}
	lanes := dst.Data[at*dst.Width:][:v.Len*dst.Width]
	switch {
	case dst.Width == 0:
	case dst.IsWide():
		v.widenInto128(memory.Cast[Int128](lanes), 0)
	case dst.Width == v.Width && dst.Base == v.Base:
		copy(lanes, v.Data)
	case dst.Width == 1:
		kernel.Narrow(lanes, scratch.Int64s(v), dst.Base)
	case dst.Width == 2:
		kernel.Narrow(memory.Cast[uint16](lanes), scratch.Int64s(v), dst.Base)
	case dst.Width == 4:
		v.OffsetsInto(memory.Cast[uint32](lanes), dst.Base)
	default:
		v.WidenInto(memory.Cast[int64](lanes), 0)
	}
}

// Compact returns a copy of v on the Go heap, in its most compact form.
func Compact(v *Vector) *Vector {
	layout := Layout{Type: v.Type}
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
