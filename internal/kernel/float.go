package kernel

import "math"

// encodedNaN is the one NaN, which is above +Inf.
const encodedNaN = 0x7FF8000000000000

// EncodeFloat returns an integer that orders as f does, with one zero and one NaN.
// The kernels for floats take and give such integers.
func EncodeFloat(f float64) int64 {
	if f != f {
		return encodedNaN
	}
	return flipNegative(int64(math.Float64bits(f)))
}

// DecodeFloat undoes EncodeFloat.
func DecodeFloat(x int64) float64 { return math.Float64frombits(uint64(flipNegative(x))) }

// flipNegative turns sign and magnitude into two's complement, and the reverse.
func flipNegative(x int64) int64 {
	sign := x >> 63
	return (x&math.MaxInt64 ^ sign) - sign
}

// EncodeFloats sets dst[i] = EncodeFloat(src[i]).
func EncodeFloats(dst []int64, src []float64) {
	dst = fit(dst, len(src))
	done := encodeFloatsSIMD(addr(dst), addr(src), len(src))
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = EncodeFloat(src[i])
	}
}

// DecodeFloats sets dst[i] = DecodeFloat(src[i]).
func DecodeFloats(dst []float64, src []int64) {
	dst = fit(dst, len(src))
	done := decodeFloatsSIMD(addr(dst), addr(src), len(src))
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = DecodeFloat(src[i])
	}
}

// IntsToFloats sets dst[i] to the float src[i] / unit.
func IntsToFloats(dst, src []int64, unit float64) {
	dst = fit(dst, len(src))
	done := intsToFloatsSIMD(addr(dst), addr(src), len(src), unit)
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = EncodeFloat(float64(src[i]) / unit)
	}
}

// AddFloats sets dst[i] = a[i] + b[i].
func AddFloats(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := addFloatsSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = EncodeFloat(DecodeFloat(a[i]) + DecodeFloat(b[i]))
	}
}

// SubFloats sets dst[i] = a[i] - b[i].
func SubFloats(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := subFloatsSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = EncodeFloat(DecodeFloat(a[i]) - DecodeFloat(b[i]))
	}
}

// MulFloats sets dst[i] = a[i] * b[i].
func MulFloats(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := mulFloatsSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = EncodeFloat(DecodeFloat(a[i]) * DecodeFloat(b[i]))
	}
}

// DivFloats sets dst[i] = a[i] / b[i].
func DivFloats(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := divFloatsSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = EncodeFloat(DecodeFloat(a[i]) / DecodeFloat(b[i]))
	}
}

// SumFloats adds up src, in an order that depends on the CPU.
func SumFloats(src []int64) float64 {
	done, bits := sumFloatsSIMD(addr(src), len(src))
	// With two sums in turn, an addition doesn't wait for the one before.
	sum, other := math.Float64frombits(bits), 0.0
	for _, x := range src[done:] {
		sum, other = other, sum+DecodeFloat(x)
	}
	return sum + other
}

// SumFloatsMasked adds up the marked rows, in an order that depends on the CPU.
func SumFloatsMasked(src []int64, mask []uint64) float64 {
	mask = fitMask(mask, len(src))
	done, bits := sumFloatsMaskedSIMD(addr(src), addr(mask), len(src))
	sum, other := math.Float64frombits(bits), 0.0
	for w := done / 64; w < len(mask); w++ {
		word := mask[w]
		for _, x := range block(src, w) {
			sum, other = other, sum+DecodeFloat(x&-int64(word&1))
			word >>= 1
		}
	}
	return sum + other
}
