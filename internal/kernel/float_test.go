package kernel

import (
	"math"
	"testing"
)

func (t *trial) float() float64 {
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), -math.MaxFloat64, math.SmallestNonzeroFloat64}
	return []float64{special[t.IntN(len(special))], t.NormFloat64(), math.Float64frombits(t.Uint64())}[t.IntN(3)]
}

func TestFloatArithmetic(t *testing.T) {
	eachTrial(t, func(t *trial) {
		floats := tabulate(t.n, func(int) float64 { return t.float() })
		dst, a := random[int64](t, t.n), fenced(t, t.n, func(i int) int64 { return EncodeFloat(floats[i]) })
		b := fenced(t, t.n, func(int) int64 { return EncodeFloat(t.float()) })
		check := func(name string, want func(i int) float64) {
			expect(t, name, dst, tabulate(t.n, func(i int) int64 { return EncodeFloat(want(i)) }))
		}
		EncodeFloats(dst, floats)
		expect(t, "EncodeFloats", dst, a)
		DecodeFloats(floats, b)
		expect(t, "DecodeFloats", tabulate(t.n, func(i int) int64 { return EncodeFloat(floats[i]) }), b)
		AddFloats(dst, a, b)
		check("AddFloats", func(i int) float64 { return DecodeFloat(a[i]) + floats[i] })
		SubFloats(dst, a, b)
		check("SubFloats", func(i int) float64 { return DecodeFloat(a[i]) - floats[i] })
		MulFloats(dst, a, b)
		check("MulFloats", func(i int) float64 { return DecodeFloat(a[i]) * floats[i] })
		DivFloats(dst, a, b)
		check("DivFloats", func(i int) float64 { return DecodeFloat(a[i]) / floats[i] })
		IntsToFloats(dst, a, 100)
		check("IntsToFloats", func(i int) float64 { return float64(a[i]) / 100 })
	})
}

// Small whole numbers add up exactly, in whatever order.
func TestSumFloats(t *testing.T) {
	eachTrial(t, func(t *trial) {
		var all, marked float64
		mask, rows := t.randomMask()
		src := fenced(t, t.n, func(int) int64 {
			x := float64(t.IntN(2001) - 1000)
			all += x
			return EncodeFloat(x)
		})
		if got := SumFloats(src); got != all {
			t.Fatalf("SumFloats of %d rows is %v, want %v", t.n, got, all)
		}
		for i := range src {
			if len(rows) > 0 && rows[0] == i {
				marked, rows = marked+DecodeFloat(src[i]), rows[1:]
			} else {
				src[i] = EncodeFloat(math.NaN())
			}
		}
		if got := SumFloatsMasked(src, mask); got != marked {
			t.Fatalf("SumFloatsMasked of %d rows is %v, want %v", t.n, got, marked)
		}
	})
}
