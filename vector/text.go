package vector

import "github.com/spillway/spillway/internal/kernel"

// Spans returns the strings of a flat vector, as kernels take them.
func (v *Vector) Spans() kernel.Spans {
	return kernel.Spans{Starts: v.Starts, Ends: v.Ends, Text: v.Bytes}
}

// Spans returns the strings of a flat or coded vector. It copies no text.
func (b *Buffer) Spans(v *Vector) kernel.Spans {
	if !v.IsConstant() || v.Len == 0 {
		return b.Flat(v).Spans()
	}
	s := v.Str(0)
	out := b.NewSpans(v.Type, v.Len, s)
	clear(out.Starts)
	Fill(out.Ends, uint32(len(s)))
	return out.Spans()
}

// IsContiguous reports whether the rows of a flat vector are known to lie back to back, in order.
func (v *Vector) IsContiguous() bool { return new(v.Spans()).IsContiguous() }

func (v *Vector) textSize() int { return new(v.Spans()).Size() }

// MeanLength returns about the bytes in a row of a string vector.
func (v *Vector) MeanLength() int {
	if v.Dict != nil {
		v = &v.Dict.Values
	}
	return v.textSize() / max(v.Len, 1)
}

// MeanText returns about the bytes of text in a row. It passes over nil columns.
func (b *Batch) MeanText() (size int) {
	for _, v := range b.Cols {
		if v != nil && v.Type.IsString() {
			size += v.MeanLength()
		}
	}
	return size
}
