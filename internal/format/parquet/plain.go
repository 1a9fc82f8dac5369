package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

var errShortPage = damaged("a page has too few values")

// plainDecoder turns values in the PLAIN encoding into a vector, which is valid
// until the next call and may alias the input.
type plainDecoder struct {
	out, spans vector.Buffer
	text       []byte
}

func (d *plainDecoder) setAccount(a *memory.Account) { d.out.Account, d.spans.Account = a, a }

// decode returns the first n values of data, at least one, and the bytes after them.
func (d *plainDecoder) decode(l *leaf, data []byte, n int) (v *vector.Vector, rest []byte, err error) {
	if max(l.width, 1)*n > len(data) {
		return nil, nil, errShortPage
	}
	if !l.isBinary() || l.Type.IsFloat() {
		v, err = d.numbers(l, data[:n*l.width], n)
		return v, data[n*l.width:], err
	}
	v = d.spans.NewSpans(l.Type, n, data)
	if l.width > 0 {
		for i := range v.Starts {
			v.Starts[i], v.Ends[i] = uint32(i*l.width), uint32((i+1)*l.width)
		}
	} else if !findSpans(v.Starts, v.Ends, data) {
		return nil, nil, errShortPage
	}
	rest = data[v.Ends[n-1]:]
	switch {
	case l.Type.Kind == vector.Decimal:
		v, err = d.decimals(l, v)
	case l.uuid:
		v = d.uuids(v)
	case l.Type.Kind == vector.Varchar && !isUTF8(v):
		err = damaged("a string is not valid UTF-8")
	}
	return v, rest, err
}

// skipPlain returns what follows the first n values of data.
func skipPlain(l *leaf, data []byte, n int) ([]byte, error) {
	size := n * l.width
	for ; l.width == 0 && n > 0; n-- {
		if size+4 > len(data) {
			return nil, errShortPage
		}
		size += 4 + int(binary.LittleEndian.Uint32(data[size:]))
	}
	if size > len(data) {
		return nil, errShortPage
	}
	return data[size:], nil
}

// findSpans locates strings that each follow their length, and reports whether data holds them all.
func findSpans(starts, ends []uint32, data []byte) bool {
	at, ends := 0, ends[:len(starts)]
	for i := range starts {
		start := at + 4
		if start > len(data) {
			return false
		}
		at = start + int(binary.LittleEndian.Uint32(data[at:start]))
		starts[i], ends[i] = uint32(start), uint32(at)
	}
	return at <= len(data)
}

// isUTF8 checks strings that lie in order, with or without lengths between them.
func isUTF8(v *vector.Vector) bool {
	if isASCII(v.Bytes[v.Starts[0]:v.Ends[v.Len-1]]) {
		return true
	}
	for i, start := range v.Starts {
		if !utf8.Valid(v.Bytes[start:v.Ends[i]]) {
			return false
		}
	}
	return true
}

func isASCII(text []byte) bool {
	var seen uint64
	for words := memory.Cast[uint64](text); len(words) >= 4; words = words[4:] {
		seen |= words[0] | words[1] | words[2] | words[3]
	}
	for _, b := range text[len(text)&^31:] {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

func (d *plainDecoder) uuids(raw *vector.Vector) *vector.Vector {
	const size = 36
	d.text = memory.Resize(d.out.Account, d.text, size*raw.Len)
	v, text := d.out.NewSpans(raw.Type, raw.Len, d.text), d.text[:0]
	for i := range raw.Len {
		id := raw.Str(i)
		for _, n := range [...]int{4, 2, 2, 2} {
			text, id = append(hex.AppendEncode(text, id[:n]), '-'), id[n:]
		}
		text = hex.AppendEncode(text, id)
		v.Starts[i], v.Ends[i] = uint32(size*i), uint32(size*(i+1))
	}
	return v
}

func (d *plainDecoder) decimals(l *leaf, raw *vector.Vector) (*vector.Vector, error) {
	v, wide := d.out.NewWide(l.Type, raw.Len)
	for i, start := range raw.Starts {
		x, ok := bigEndian(raw.Bytes[start:raw.Ends[i]])
		if wide[i] = x; !ok {
			return nil, outOfRange(l)
		}
	}
	return finishWide(l, v)
}

// bigEndian reads a two's complement integer of any length, and reports whether it fits.
func bigEndian(b []byte) (x vector.Int128, ok bool) {
	if len(b) == 16 {
		return vector.Int128{Hi: int64(binary.BigEndian.Uint64(b)), Lo: binary.BigEndian.Uint64(b[8:])}, true
	}
	if len(b) == 0 {
		return x, true
	}
	x = vector.Wide(int64(int8(b[0])))
	for _, digit := range b[1:] {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = vector.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(digit)}
	}
	return x, true
}

// finishWide checks a wide vector against its type, and narrows it in place if all its values fit.
func finishWide(l *leaf, v *vector.Vector) (*vector.Vector, error) {
	wide, fits := memory.Cast[vector.Int128](v.Data), true
	for _, x := range wide {
		if _, ok := x.Int64(); !ok {
			if fits = false; !x.HasAtMost(int(l.Type.Precision)) {
				return nil, outOfRange(l)
			}
		}
	}
	if !fits {
		return v, nil
	}
	ints := memory.Cast[int64](wide)[:v.Len]
	for i := range wide {
		ints[i] = int64(wide[i].Lo)
	}
	v.Width, v.Data = 8, memory.Cast[byte](ints)
	v.Min, v.Max = kernel.MinMax(ints)
	return finishNarrow(l, v)
}

func (d *plainDecoder) numbers(l *leaf, data []byte, n int) (*vector.Vector, error) {
	if l.unsigned && l.Type.Kind == vector.Decimal && l.width == 8 {
		v, wide := d.out.NewWide(l.Type, n)
		for i := range wide {
			wide[i] = vector.Int128{Lo: binary.LittleEndian.Uint64(data[8*i:])}
		}
		return finishWide(l, v)
	}
	v, ints := d.out.NewInts(l.Type, n)
	switch l.physical {
	case format.Boolean:
		kernel.Widen(ints, data, 0)
	case format.Int32:
		kernel.Widen(ints, memory.Cast[uint32](data), 0)
	case format.Int64:
		copy(v.Data, data)
	case format.Float:
		for i, f := range memory.Cast[float32](data) {
			ints[i] = vector.EncodeFloat(float64(f))
		}
	case format.Double:
		for i, f := range memory.Cast[float64](data) {
			ints[i] = vector.EncodeFloat(f)
		}
	case format.Int96:
		for i := range ints {
			ints[i] = int96Micros(data[12*i:])
		}
	default:
		for i, half := range memory.Cast[uint16](data) {
			ints[i] = vector.EncodeFloat(halfFloat(half))
		}
	}
	v.Min, v.Max = kernel.MinMax(ints)
	if l.physical == format.Int32 && !l.unsigned && v.Max > math.MaxInt32 {
		for i, x := range ints {
			ints[i] = int64(int32(x))
		}
		v.Min, v.Max = kernel.MinMax(ints)
	}
	return finishNarrow(l, v)
}

// finishNarrow brings times to microseconds, and checks the values against their type.
func finishNarrow(l *leaf, v *vector.Vector) (*vector.Vector, error) {
	switch ints := memory.Cast[int64](v.Data); l.unit {
	case time.Millisecond:
		if v.Min < math.MinInt64/1000 || v.Max > math.MaxInt64/1000 {
			return nil, outOfRange(l)
		}
		kernel.Affine(ints, ints, 1000, 0)
		v.Min, v.Max = v.Min*1000, v.Max*1000
	case time.Nanosecond:
		for i, x := range ints {
			ints[i] = floorMicros(x)
		}
		v.Min, v.Max = floorMicros(v.Min), floorMicros(v.Max)
	}
	if !domain(l.Type).Contains(v.Bounds) {
		return nil, outOfRange(l)
	}
	return v, nil
}

func outOfRange(l *leaf) error { return fmt.Errorf("a value overflows %s", l.Type) }

// domain returns the stored integers of a type that fit in 64 bits.
func domain(t vector.Type) vector.Bounds {
	switch {
	case t.Kind == vector.Boolean:
		return vector.Bounds{Max: 1}
	case t.Kind == vector.Time:
		return vector.Bounds{Max: vector.MicrosPerDay}
	case t.IsInteger():
		top := int64(math.MaxInt64) >> (64 - 8<<(t.Kind-vector.TinyInt))
		return vector.Bounds{Min: -top - 1, Max: top}
	case t.Kind == vector.Decimal && !t.MayBeWide():
		top := int64(vector.Pow10(int(t.Precision)).Lo) - 1
		return vector.Bounds{Min: -top, Max: top}
	}
	return vector.Bounds{Min: math.MinInt64, Max: math.MaxInt64}
}

func floorMicros(nanos int64) int64 { return nanos/1000 + nanos%1000>>63 }

// int96Micros reads the nanoseconds of a day and then its Julian number.
func int96Micros(b []byte) int64 {
	const julianEpoch = 2_440_588
	days := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - julianEpoch
	return days*vector.MicrosPerDay + floorMicros(int64(binary.LittleEndian.Uint64(b)))
}

func halfFloat(half uint16) float64 {
	exponent, fraction := int(half>>10&31), float64(half&1023)
	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < 31:
		f = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		f = math.NaN()
	}
	if half>>15 != 0 {
		return -f
	}
	return f
}
