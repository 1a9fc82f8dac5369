package parquet

import (
	"encoding/binary"
	"unsafe"
)

// Snappy is decoded here because a library takes only whole blocks, and a page
// is one block that may be larger than a query's memory.

const (
	snappyLiteral = 0 // the kind of an element, in the low two bits of its tag
	snappyFarCopy = 3
	// snappyMargin is room for the longest element that the fast loop takes, in whole moves.
	snappyMargin = 80
)

// snappyCopies gives for a copy's tag the length, and above that byte the part of the offset that the tag holds.
var snappyCopies = func() (table [256]uint32) {
	for tag := range uint32(256) {
		if table[tag] = 1 + tag>>2; tag&3 == 1 {
			table[tag] = 4 + tag>>2&7 | tag>>5<<16
		}
	}
	return table
}()

// snappyDecoder decodes a block's elements from input that comes in pieces.
type snappyDecoder struct {
	literal int // bytes still to come of a literal that was cut short
}

// decode extends the output in dst[:d] until dst or src has no room for the next
// element, and returns how far it got in each. It reports false at a copy from before dst.
func (z *snappyDecoder) decode(dst []byte, d int, src []byte) (_, s int, ok bool) {
	for {
		n := copy(dst[d:min(d+z.literal, len(dst))], src[s:])
		if d, s, z.literal = d+n, s+n, z.literal-n; z.literal > 0 {
			return d, s, true
		}
		if d, s = decodeUsualElements(dst, d, src, s); s == len(src) {
			return d, s, true
		}

		tag := src[s]
		kind, length, trailer := tag&3, 1+int(tag>>2), 1<<(tag&3)>>1
		if kind == snappyLiteral {
			trailer = max(length-60, 0)
		}
		if s+1+trailer > len(src) {
			return d, s, true
		}
		var word [4]byte
		copy(word[:], src[s+1:][:trailer])
		number := int(binary.LittleEndian.Uint32(word[:]))
		if kind == snappyLiteral {
			if s, z.literal = s+1+trailer, length; trailer > 0 {
				z.literal = 1 + number
			}
			continue
		}
		length, offset := int(uint8(snappyCopies[tag])), int(snappyCopies[tag]>>8)+number
		if offset == 0 || offset > d {
			return d, s, false
		}
		if d+length > len(dst) {
			return d, s, true
		}
		for from, end := d-offset, d+length; d < end; {
			d += copy(dst[d:end], dst[from:d])
		}
		s += 1 + trailer
	}
}

// decodeUsualElements takes short literals and near copies, and stops at any
// other. While both slices have snappyMargin left it can move 16 bytes at a time,
// with no check but that of the offset.
func decodeUsualElements(dst []byte, d int, src []byte, s int) (int, int) {
	type move = [16]byte
	out, in := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
	for dEnd, sEnd := len(dst)-snappyMargin, len(src)-snappyMargin; d < dEnd && s < sEnd; {
		word := binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(in, s))[:])
		var from unsafe.Pointer
		var length int
		if kind := word & 3; kind == snappyLiteral {
			if length = 1 + int(uint8(word)>>2); length > 60 {
				break
			}
			from, s = unsafe.Add(in, s+1), s+1+length
		} else {
			entry := snappyCopies[uint8(word)]
			offset := int(entry>>8 + word>>8&(1<<(8*kind)-1))
			if length = int(uint8(entry)); kind == snappyFarCopy || uint(offset-1) >= uint(d) {
				break
			}
			if from, s = unsafe.Add(out, d-offset), s+1+int(kind); offset < length {
				repeat(unsafe.Add(out, d), from, offset, length)
				d += length
				continue
			}
		}
		first := *(*move)(from)
		*(*move)(unsafe.Add(out, d)) = first
		for done := len(first); done < length; done += len(first) {
			next := *(*move)(unsafe.Add(from, done))
			*(*move)(unsafe.Add(out, d+done)) = next
		}
		d += length
	}
	return d, s
}

// repeat makes a copy that overlaps its own output. It may write 7 bytes too many.
func repeat(to, from unsafe.Pointer, offset, length int) {
	word := *(*[8]byte)(from)
	for done := 0; done < length; done += min(offset, len(word)) {
		if offset > len(word) {
			word = *(*[8]byte)(unsafe.Add(from, done))
		}
		*(*[8]byte)(unsafe.Add(to, done)) = word
	}
}
