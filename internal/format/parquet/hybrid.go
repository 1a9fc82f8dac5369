package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// hybrid reads the RLE encoding, in which each run either repeats a value or
// packs groups of eight. Its data needs pagePadding bytes of spare capacity.
type hybrid struct {
	data  []byte // the runs after this one
	width int    // in bits, at most 32

	left   int    // values in this run
	value  uint32 // if it repeats one
	packed []byte // or else its bits, from the group that holds the next value
	used   int    // values of that group already read
}

// packedBits reads data as one run of single bits with no header.
func packedBits(data []byte) hybrid {
	return hybrid{width: 1, packed: data, left: 8 * len(data)}
}

// fill starts the next run if this one is spent, and reports whether there are values left.
func (h *hybrid) fill() bool {
	for h.left == 0 {
		header, n := binary.Uvarint(h.data)
		if n <= 0 || header>>32 != 0 {
			return false
		}
		count, data := int(header>>1), h.data[n:]
		*h = hybrid{width: h.width, left: count}
		size := (h.width + 7) / 8
		switch {
		case header&1 != 0 && h.width == 0:
			h.left = 8 * count
		case header&1 != 0:
			// Some writers do not pad the last group.
			size, h.left = count*h.width, 8*count
			if size > len(data) {
				size, h.left = len(data), 8*len(data)/h.width
			}
			h.packed = data[:size]
		case size > len(data):
			h.left = 0
			return false
		default:
			h.value = binary.LittleEndian.Uint32(data[:4]) & (1<<(8*size) - 1)
			if h.value>>h.width != 0 {
				h.left = 0
				return false
			}
		}
		h.data = data[size:]
	}
	return true
}

// advance passes n values of this run.
func (h *hybrid) advance(n int) {
	if h.left -= n; h.packed != nil {
		h.used += n
		h.packed, h.used = h.packed[h.used/8*h.width:], h.used%8
	}
}

// skipRepeats passes the next n values if they are one run of value, and reports whether it did.
func (h *hybrid) skipRepeats(value uint32, n int) bool {
	ok := h.fill() && h.packed == nil && h.value == value && h.left >= n
	if ok {
		h.advance(n)
	}
	return ok
}

func (h *hybrid) skip(n int) error {
	for n > 0 {
		if !h.fill() {
			return errShortPage
		}
		step := min(n, h.left)
		h.advance(step)
		n -= step
	}
	return nil
}

func (h *hybrid) read(dst []uint32) error {
	for len(dst) > 0 {
		if !h.fill() {
			return errShortPage
		}
		part := dst[:min(len(dst), h.left)]
		switch {
		case h.packed == nil:
			fill(part, h.value)
		case h.used == 0:
			unpack(part, h.packed, h.width)
		default:
			var group [8]uint32
			unpack(group[:], h.packed, h.width)
			part = part[:copy(part, group[h.used:])]
		}
		h.advance(len(part))
		dst = dst[len(part):]
	}
	return nil
}

func fill(dst []uint32, value uint32) {
	for i := range dst {
		dst[i] = value
	}
}

// unpack needs pagePadding bytes of spare capacity in packed. The library's
// portable code reads whole words, and only within the slice's length.
func unpack[T bitpack.Int](dst []T, packed []byte, width int) {
	bitpack.Unpack(dst, packed[:cap(packed)], uint(width))
}
