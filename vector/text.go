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

func textSize(starts, ends []uint32) int { return (&kernel.Spans{Starts: starts, Ends: ends}).Size() }

// copySpans packs spans of text into dst, which they fill exactly, and writes
// where each ends, counting dst's start as at.
func copySpans(dst []byte, dstEnds []uint32, at uint32, starts, ends []uint32, text []byte) {
	kernel.PackSpans(dst, dstEnds, at, kernel.Spans{Starts: starts, Ends: ends, Text: text})
}
