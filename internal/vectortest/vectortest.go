// Package vectortest makes random vectors of every form, for property tests.
package vectortest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spillway/spillway/vector"
)

// Types has a type for each way of storing values.
var Types = []vector.Type{vector.BigInt.Type(), vector.DecimalType(38, 2), vector.Varchar.Type()}

// Gen is a seeded source of values and vectors.
type Gen struct {
	*rand.Rand
	words   []string           // distinct and ascending
	lasting *vector.Dictionary // of all the words
}

// New returns the generator for a seed.
func New(seed uint64) *Gen {
	g := &Gen{Rand: rand.New(rand.NewPCG(seed, 0)), words: []string{""}}
	for range 300 {
		word := make([]byte, g.IntN(Pick(g, 4, 20, 140)))
		for i := range word {
			word[i] = Pick[byte](g, 0, 'a', 'b', 0xFF)
		}
		g.words = append(g.words, string(word))
	}
	g.lasting = dictionary(g.words)
	g.lasting.Lasting = true
	g.words = slices.Compact(slices.Sorted(slices.Values(g.words)))
	return g
}

// Pick returns one of its choices.
func Pick[T any](g *Gen, choices ...T) T { return choices[g.IntN(len(choices))] }

// Len returns a number of rows, often one at the edge of a mask's word.
func (g *Gen) Len() int { return Pick(g, 0, 1, 63, 64, 65, 128, g.IntN(10), g.IntN(300), g.IntN(1500)) }

// Mask returns a set of n rows, of any density.
func (g *Gen) Mask(n int) vector.Mask {
	m, share := make(vector.Mask, vector.MaskWords(n)), Pick(g, 0, 0.02, 0.5, 0.98, 1)
	for i := range n {
		if g.Float64() < share {
			m.Set(i)
		}
	}
	return m
}

// Vector returns n random rows in a random form, and the values that they stand for.
func (g *Gen) Vector(t vector.Type, n int) (*vector.Vector, []vector.Value) {
	values := g.Values(t, n)
	return g.Encode(t, values), values
}

// Values returns n values within a random range, with or without NULLs. A NULL
// keeps the payload that a vector will hold in its place.
func (g *Gen) Values(t vector.Type, n int) []vector.Value {
	span := Pick[uint64](g, 0, 1, 255, 256, 65535, 65536, math.MaxUint32, math.MaxUint32+1, math.MaxInt64, math.MaxUint64)
	low := min(Pick(g, math.MinInt64, -1, 0, 1000, int64(g.Uint64()), math.MaxInt64), int64(math.MaxInt64-span))
	wide, nulls := t.MayBeWide() && g.IntN(2) == 0, g.Mask(n)
	if g.IntN(2) == 0 {
		nulls = nil
	}
	values := make([]vector.Value, n)
	for i := range values {
		x := low + int64(Pick(g, 0, span, g.Uint64()&span, g.Uint64N(max(span, 1))))
		values[i] = vector.Value{Type: t, Null: nulls.Has(i)}
		switch {
		case t.IsString():
			values[i].Str = g.words[uint64(x)%uint64(len(g.words))]
		case wide && g.IntN(2) == 0:
			values[i].Num = vector.Int128{Lo: uint64(x), Hi: Pick(g, -1, 0, 1, int64(g.Int32())-1<<30)}
		default:
			values[i].Num = vector.Wide(x)
		}
	}
	return values
}

// Encode returns values that came from g, in a random one of the forms that can hold them.
func (g *Gen) Encode(t vector.Type, values []vector.Value) *vector.Vector {
	var v *vector.Vector
	if t.IsString() {
		v = g.strings(values)
	} else {
		v = g.numbers(values, t.MayBeWide() && g.IntN(3) == 0)
	}
	v.Type, v.Len, v.Nulls = t, len(values), make(vector.Mask, vector.MaskWords(len(values)))
	for i, x := range values {
		if x.Null {
			v.Nulls.Set(i)
		}
	}
	if !v.Nulls.Any() && g.IntN(4) > 0 {
		v.Nulls = nil
	}
	return v
}

func (g *Gen) numbers(values []vector.Value, wide bool) *vector.Vector {
	ints, data := make([]int64, len(values)), []byte(nil)
	for i, x := range values {
		narrow, ok := x.Num.Int64()
		ints[i], wide = narrow, wide || !ok
		data = binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(data, x.Num.Lo), uint64(x.Num.Hi))
	}
	if wide {
		return &vector.Vector{Width: vector.WideWidth, Data: data}
	}
	return g.narrow(ints, vector.Bounds{Min: math.MinInt64, Max: math.MaxInt64})
}

// narrow stores ints at any width that fits, with bounds that may be as loose as widest.
func (g *Gen) narrow(ints []int64, widest vector.Bounds) *vector.Vector {
	v := &vector.Vector{}
	if len(ints) > 0 {
		v.Bounds = vector.Bounds{Min: slices.Min(ints), Max: slices.Max(ints)}
	}
	v.Base, v.Width = v.Min, max(v.Bounds.Width(), Pick(g, 0, 0, 0, 1, 2, 4, 8))
	switch {
	case v.Width == 0:
		return v
	case v.Width == 8:
		v.Base = Pick(g, 0, 0, v.Min, int64(g.Uint64()))
	case g.IntN(3) == 0:
		v.Base -= int64(g.Uint64N(1<<(8*v.Width) - v.Span()))
	}
	if g.IntN(2) == 0 {
		v.Min -= int64(min(uint64(v.Min-widest.Min), Pick(g, g.Uint64()>>g.IntN(64), math.MaxUint64)))
		v.Max += int64(min(uint64(widest.Max-v.Max), Pick(g, g.Uint64()>>g.IntN(64), math.MaxUint64)))
	}
	v.Data = make([]byte, 0, len(ints)*v.Width+8)
	for _, x := range ints {
		v.Data = binary.LittleEndian.AppendUint64(v.Data, uint64(x-v.Base))[:len(v.Data)+v.Width]
	}
	return v
}

func (g *Gen) strings(values []vector.Value) *vector.Vector {
	words, dict := make([]string, len(values)), g.lasting
	for i, x := range values {
		words[i] = x.Str
	}
	switch g.IntN(5) {
	case 0:
		return flat(words)
	case 1: // spans that overlap, in no order
		v := &vector.Vector{Bytes: dict.Values.Bytes}
		for _, word := range words {
			code, _ := dict.Search([]byte(word))
			v.Starts, v.Ends = append(v.Starts, dict.Values.Starts[code]), append(v.Ends, dict.Values.Ends[code])
		}
		return v
	case 2:
		dict = dictionary(words)
		dict.Lasting = g.IntN(2) == 0
	}
	codes := make([]int64, len(words))
	for i, word := range words {
		code, _ := dict.Search([]byte(word))
		codes[i] = int64(code)
	}
	v := g.narrow(codes, vector.Bounds{Max: int64(dict.Len() - 1)})
	v.Dict = dict
	return v
}

// flat lays words back to back, after a byte that belongs to none.
func flat(words []string) *vector.Vector {
	offsets, text := []uint32{1}, []byte("?")
	for _, word := range words {
		text = append(text, word...)
		offsets = append(offsets, uint32(len(text)))
	}
	v := vector.FlatVector(vector.Varchar.Type(), offsets, text)
	return &v
}

func dictionary(words []string) *vector.Dictionary {
	d, _ := vector.NewDictionary(flat(words))
	return d
}

// Check fails the test unless v holds want, and obeys the contract of a Vector.
// Any goroutine may call it.
func Check(t testing.TB, v *vector.Vector, want []vector.Value) bool {
	t.Helper()
	fail := func(format string, args ...any) bool {
		t.Helper()
		t.Errorf(format, args...)
		return false
	}
	switch {
	case v.Len != len(want):
		return fail("%d rows, want %d", v.Len, len(want))
	case len(v.Data) != v.Len*v.Width || v.IsFlat() && (len(v.Starts) != v.Len || len(v.Ends) != v.Len):
		return fail("%d rows of width %d have %d bytes, %d starts and %d ends", v.Len, v.Width, len(v.Data), len(v.Starts), len(v.Ends))
	case v.Nulls != nil && (len(v.Nulls) != vector.MaskWords(v.Len) || v.Len%64 != 0 && v.Nulls[v.Len/64]>>(v.Len%64) != 0):
		return fail("the mask of %d rows is %x", v.Len, v.Nulls)
	case v.IsConstant() && v.Bounds != vector.Bounds{Min: v.Base, Max: v.Base}:
		return fail("the constant %d has bounds %v", v.Base, v.Bounds)
	}
	for i, x := range want {
		if !v.IsFlat() && !v.IsWide() && (v.Int(i) < v.Min || v.Int(i) > v.Max) {
			return fail("row %d is stored as %d, outside %v", i, v.Int(i), v.Bounds)
		}
		if x.Null {
			x = vector.NullValue(x.Type)
		}
		if got := v.Value(i); got != x {
			return fail("row %d of %d is %s %q, want %s %q", i, v.Len, got.Type, got, x.Type, x)
		}
	}
	return true
}
