package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/memory"
)

var errBadDelta = damaged("a delta encoding is not valid")

// expander rewrites a page's values from the rarer encodings into PLAIN, so that
// types are converted, and rows skipped, in one place.
type expander struct {
	out                pageBuffer
	prefixes, suffixes pageBuffer // lengths, as int64
}

// expand returns at most limit values, valid until the next call.
func (e *expander) expand(a *memory.Account, l *leaf, encoding format.Encoding, data []byte, limit int) ([]byte, error) {
	switch {
	case encoding == format.Plain:
		return data, nil
	case len(data) == 0: // a page of NULLs
		return nil, nil
	case encoding == format.ByteStreamSplit && l.width > 0:
		return e.joinStreams(a, data, l.width)
	case encoding == format.DeltaBinaryPacked && (l.physical == format.Int32 || l.physical == format.Int64):
		ints, _, err := readDeltas(a, &e.out, data, limit)
		if l.width == 8 {
			return memory.Cast[byte](ints), err
		}
		narrow := memory.Cast[int32](ints)[:len(ints)]
		for i, x := range ints {
			narrow[i] = int32(x)
		}
		return memory.Cast[byte](narrow), err
	case (encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray) && l.isBinary():
		return e.joinStrings(a, l, encoding == format.DeltaByteArray, data, limit)
	case encoding == format.ALP && (l.physical == format.Float || l.physical == format.Double):
		return e.decodeALP(a, l, data, limit)
	}
	return nil, fmt.Errorf("encoding %d (%s) is not supported for %s", encoding, encoding, l.physical)
}

func (e *expander) joinStreams(a *memory.Account, data []byte, width int) ([]byte, error) {
	n := len(data) / width
	if n*width != len(data) {
		return nil, damaged("byte streams differ in length")
	}
	out, err := e.out.resize(a, len(data))
	if err != nil {
		return nil, err
	}
	for k := range width {
		for i, b := range data[k*n:][:n] {
			out[i*width+k] = b
		}
	}
	return out, nil
}

// joinStrings reads lengths and then text. If prefixed, each string also starts
// with part of the one before, and the lengths of those parts come first.
func (e *expander) joinStrings(a *memory.Account, l *leaf, prefixed bool, data []byte, limit int) (out []byte, err error) {
	var prefixes []int64
	if prefixed {
		if prefixes, data, err = readDeltas(a, &e.prefixes, data, limit); err != nil {
			return nil, err
		}
	}
	suffixes, data, err := readDeltas(a, &e.suffixes, data, limit)
	if err != nil {
		return nil, err
	}
	if prefixed && len(prefixes) != len(suffixes) {
		return nil, errBadDelta
	}
	lengths := func(i int) (prefix, suffix int) {
		if prefixed {
			prefix = int(uint32(prefixes[i]))
		}
		return prefix, int(uint32(suffixes[i]))
	}
	size, text, previous := 0, 0, 0
	for i := range suffixes {
		prefix, suffix := lengths(i)
		if text += suffix; prefix > previous || text > len(data) || l.width > 0 && prefix+suffix != l.width {
			return nil, errBadDelta
		}
		previous = prefix + suffix
		size += 4 + previous
	}
	if out, err = e.out.resize(a, size); err != nil {
		return nil, err
	}
	out, start := out[:0], 0
	for i := range suffixes {
		prefix, suffix := lengths(i)
		if l.width == 0 {
			out = binary.LittleEndian.AppendUint32(out, uint32(prefix+suffix))
		}
		start, out = len(out), append(out, out[start:start+prefix]...)
		out, data = append(out, data[:suffix]...), data[suffix:]
	}
	return out, nil
}

func (e *expander) decodeALP(a *memory.Account, l *leaf, data []byte, limit int) ([]byte, error) {
	const countAt = 3 // the library allocates by this count
	if len(data) < countAt+4 || int(binary.LittleEndian.Uint32(data[countAt:])) > limit {
		return nil, damaged("an ALP header is not valid")
	}
	out, err := e.out.resize(a, limit*l.width)
	if err != nil {
		return nil, err
	}
	if l.physical == format.Float {
		floats, err := new(alp.Encoding).DecodeFloat(memory.Cast[float32](out), data)
		return memory.Cast[byte](floats), err
	}
	doubles, err := new(alp.Encoding).DecodeDouble(memory.Cast[float64](out), data)
	return memory.Cast[byte](doubles), err
}

// readDeltas decodes DELTA_BINARY_PACKED into room, and also returns the bytes
// that follow. For 32-bit values only the low half of each result is right.
func readDeltas(a *memory.Account, room *pageBuffer, data []byte, limit int) (ints []int64, rest []byte, err error) {
	r := varints{data: data}
	blockSize, miniblocks, count, last := r.unsigned(), r.unsigned(), r.unsigned(), r.signed()
	if r.failed || count > uint64(limit) || miniblocks == 0 || blockSize == 0 || blockSize>>31 != 0 || blockSize%miniblocks != 0 || blockSize/miniblocks%8 != 0 {
		return nil, nil, errBadDelta
	}
	out, err := room.resize(a, 8*int(count))
	if err != nil || count == 0 {
		return nil, r.data, err
	}
	ints = memory.Cast[int64](out)
	ints[0] = last
	perMiniblock := int(blockSize / miniblocks)
	for todo := ints[1:]; len(todo) > 0; {
		least, widths := r.signed(), r.bytes(int(miniblocks))
		if r.failed {
			return nil, nil, errBadDelta
		}
		for ; len(widths) > 0 && len(todo) > 0; widths = widths[1:] {
			part, width := todo[:min(len(todo), perMiniblock)], int(widths[0])
			// The last miniblock should be padded, but need not be if nothing follows.
			packed := r.bytes(max(min(perMiniblock*width/8, len(r.data)), (len(part)*width+7)/8))
			if r.failed || width > 64 {
				return nil, nil, errBadDelta
			}
			if width == 0 {
				clear(part)
			} else {
				unpack(part, packed, width)
			}
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			todo = todo[len(part):]
		}
	}
	return ints, r.data, nil
}

// varints reads from the front of data, and remembers whether it ever ran out.
type varints struct {
	data   []byte
	failed bool
}

func (r *varints) unsigned() uint64 {
	x, n := binary.Uvarint(r.data)
	r.data, r.failed = r.data[max(n, 0):], r.failed || n <= 0
	return x
}

func (r *varints) signed() int64 {
	zigzag := r.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (r *varints) bytes(n int) []byte {
	if n > len(r.data) {
		r.failed = true
		return nil
	}
	front := r.data[:n]
	r.data = r.data[n:]
	return front
}
