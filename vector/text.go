package vector

import (
	"unsafe"

	"github.com/spillway/spillway/internal/kernel"
)

func textSize(starts, ends []uint32) (size int) {
	if len(starts) > 0 && isContiguous(starts, ends) {
		return int(ends[len(ends)-1] - starts[0])
	}
	for i, start := range starts {
		size += int(ends[i] - start)
	}
	return size
}

// copySpans packs spans of text into dst, which they fill exactly, and writes
// where each ends, counting dst's start as at.
func copySpans(dst []byte, dstEnds []uint32, at uint32, starts, ends []uint32, text []byte) {
	if len(starts) == 0 {
		return
	}
	ends, dstEnds = ends[:len(starts)], dstEnds[:len(starts)]
	if isContiguous(starts, ends) {
		copy(dst, text[starts[0]:])
		kernel.Widen32(dstEnds, ends, at-starts[0])
		return
	}
	// Moving a fixed 64 bytes, of which the next string overwrites the excess,
	// avoids a call and a branch on the length that the CPU cannot predict.
	const block = 64
	pos := 0
	for i, start := range starts {
		n := int(ends[i] - start)
		if n <= block && pos+block <= len(dst) && int(start)+block <= len(text) {
			moved := *(*[block]byte)(unsafe.Pointer(&text[start]))
			*(*[block]byte)(unsafe.Pointer(&dst[pos])) = moved
		} else {
			copy(dst[pos:], text[start:ends[i]])
		}
		pos += n
		dstEnds[i] = at + uint32(pos)
	}
}
