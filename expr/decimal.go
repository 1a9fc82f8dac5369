package expr

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/spillway/spillway/vector"
)

// uint256 holds the dividend of a decimal division, least significant word first.
type uint256 [4]uint64

func magnitudeOf(x vector.Int128) uint256 {
	x = x.Abs()
	return uint256{x.Lo, uint64(x.Hi)}
}

// mul multiplies u by m, and reports whether the product fits.
func (u *uint256) mul(m uint64) bool {
	var carry uint64
	for i, word := range u {
		hi, lo := bits.Mul64(word, m)
		u[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	return carry == 0
}

// divide returns u/d and the remainder for a positive d, and whether the quotient fits in 127 bits.
func (u *uint256) divide(d vector.Int128) (quo, rem vector.Int128, ok bool) {
	var q uint256
	if d.Hi == 0 {
		for i := 3; i >= 0; i-- {
			if u[i]|rem.Lo != 0 {
				q[i], rem.Lo = bits.Div64(rem.Lo, u[i], d.Lo)
			}
		}
	} else {
		// Long division. With the divisor's top bit set, a digit guessed from the
		// leading words is at most two too high.
		shift := uint(bits.LeadingZeros64(uint64(d.Hi)))
		shifted := func(hi, lo uint64) uint64 { return hi<<shift | lo>>(64-shift) }
		d1, d0 := shifted(uint64(d.Hi), d.Lo), shifted(d.Lo, 0)
		next := [3]uint64{shifted(u[0], 0), shifted(u[1], u[0]), shifted(u[2], u[1])}
		r1, r0 := shifted(0, u[3]), shifted(u[3], u[2])
		for i := 2; i >= 0; i-- {
			q[i] = math.MaxUint64
			if r1 < d1 {
				q[i], _ = bits.Div64(r1, r0, d1)
			}
			product := uint256{d0, d1}
			product.mul(q[i])
			x0, borrow := bits.Sub64(next[i], product[0], 0)
			x1, borrow := bits.Sub64(r0, product[1], borrow)
			for x2 := r1 - product[2] - borrow; x2 != 0; q[i]-- {
				var carry uint64
				x0, carry = bits.Add64(x0, d0, 0)
				x1, carry = bits.Add64(x1, d1, carry)
				x2 += carry
			}
			r1, r0 = x1, x0
		}
		rem = vector.Int128{Lo: r0>>shift | r1<<(64-shift), Hi: int64(r1 >> shift)}
	}
	quo = vector.Int128{Lo: q[0], Hi: int64(q[1])}
	return quo, rem, q[3]|q[2] == 0 && quo.Hi >= 0
}

// withSign returns x, negated if sign is negative.
func withSign(x vector.Int128, sign int64) vector.Int128 {
	if sign < 0 {
		return x.Neg()
	}
	return x
}

func isZero(x vector.Int128) bool { return x == vector.Int128{} }

// truncDivide returns a/b rounded toward zero, and the remainder. The divisor is not zero.
func truncDivide(a, b vector.Int128) (quo, rem vector.Int128) {
	u := magnitudeOf(a)
	quo, rem, _ = u.divide(b.Abs())
	return withSign(quo, a.Hi^b.Hi), withSign(rem, a.Hi)
}

// floorDivide returns a/b rounded down for a positive b, and whether nothing remains.
func floorDivide(a, b vector.Int128) (quo vector.Int128, exact bool) {
	quo, rem := truncDivide(a, b)
	if rem.Hi < 0 {
		quo = quo.Sub(one)
	}
	return quo, isZero(rem)
}

// maxShift64 is the greatest power of ten in an int64.
const maxShift64 = 18

// roundDivide returns a*10^shift/b rounded half away from zero, and whether that
// fits in 128 bits. The divisor is not zero.
func roundDivide(a vector.Int128, shift int, b vector.Int128) (vector.Int128, bool) {
	u, d := magnitudeOf(a), b.Abs()
	for ; shift > 0; shift -= maxShift64 {
		if !u.mul(vector.Pow10(min(shift, maxShift64)).Lo) {
			return vector.Int128{}, false
		}
	}
	quo, rem, ok := u.divide(d)
	if !less(rem, d.Sub(rem)) {
		quo = quo.Add(one)
	}
	return withSign(quo, a.Hi^b.Hi), ok && quo.Hi >= 0
}

// roundDivide64 is roundDivide without a shift, for a dividend above math.MinInt64.
func roundDivide64(a, b int64) int64 {
	quo, rem := a/b, uint64(max(a%b, -(a%b)))
	if rem >= uint64(max(b, -b))-rem {
		quo += (a^b)>>63 | 1
	}
	return quo
}

// shiftDigits returns x*10^shift rounded half away from zero, and whether that fits in 128 bits.
func shiftDigits(x vector.Int128, shift int) (vector.Int128, bool) {
	switch {
	case shift > vector.MaxPrecision:
		return x, isZero(x)
	case shift >= 0:
		return x.Mul(vector.Pow10(shift))
	case shift < -vector.MaxPrecision:
		return vector.Int128{}, true
	}
	return roundDivide(x, 0, vector.Pow10(-shift))
}

// saturate returns x*10^shift, or if that is too large a number just past every DECIMAL.
func saturate(x vector.Int128, shift int) vector.Int128 {
	if y, ok := shiftDigits(x, shift); ok && y.HasAtMost(vector.MaxPrecision) {
		return y
	}
	return withSign(vector.Pow10(vector.MaxPrecision), x.Hi)
}

// Integers and powers of ten up to these are exact as floats, so that their quotient is correctly rounded.
const maxFloatInt, maxFloatScale = 1 << 53, 22

// decimalToFloat returns the float nearest to x/10^scale.
func decimalToFloat(x vector.Int128, scale int) float64 {
	if small, ok := x.Int64(); ok && -maxFloatInt <= small && small <= maxFloatInt && scale <= maxFloatScale {
		return float64(small) / math.Pow10(scale)
	}
	bitLen := func(x vector.Int128) int {
		if x.Hi != 0 {
			return 64 + bits.Len64(uint64(x.Hi))
		}
		return bits.Len64(x.Lo)
	}
	// Take a quotient of 126 bits or so, and let its upper word's last bit stand for all below.
	u, d := magnitudeOf(x), vector.Pow10(scale)
	shift := 126 + bitLen(d) - bitLen(x.Abs())
	for left := shift; left > 0; left -= 63 {
		u.mul(1 << min(left, 63))
	}
	quo, rem, _ := u.divide(d)
	if quo.Lo != 0 || !isZero(rem) {
		quo.Hi |= 1
	}
	return math.Copysign(math.Ldexp(float64(quo.Hi), 64-shift), float64(x.Hi))
}

// floatToDecimal rounds f, as it is written, to that many decimals.
func floatToDecimal(f float64, scale int) (vector.Int128, error) {
	scaled := f * math.Pow10(scale)
	rounded := math.Round(scaled)
	small := math.Abs(scaled) < 1<<40 && math.Abs(scaled-rounded) < 0.499
	if small || scale == 0 && -1<<63 <= f && f < 1<<63 {
		return vector.Wide(int64(rounded)), nil
	}
	var text [32]byte
	return parseDecimal(strconv.AppendFloat(text[:0], f, 'e', -1, 64), scale)
}

// orOverflow words the outcome of a checkedOp for node.numbers.
func orOverflow(x vector.Int128, ok bool) (vector.Int128, error) {
	if !ok {
		return x, errOverflow
	}
	return x, nil
}
