package vector

import (
	"cmp"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a two's complement integer, laid out as Arrow's decimal128 is.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Wide returns x in 128 bits.
func Wide(x int64) Int128 { return Int128{uint64(x), x >> 63} }

var powersOf10 = func() (p [MaxPrecision + 1]Int128) {
	p[0] = Wide(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Wide(10))
	}
	return p
}()

// Pow10 returns 10^n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOf10[n] }

// Int64 returns the low 64 bits of a, and whether they are all of it.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Add returns a+b, wrapping around.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi + b.Hi + int64(carry)}
}

// Sub returns a-b, wrapping around.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi - b.Hi - int64(borrow)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Mul returns a*b, and whether its magnitude fits in 127 bits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if x.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, cross := bits.Mul64(x.Lo, uint64(y.Hi))
	hi, carry := bits.Add64(hi, cross, 0)
	product := Int128{lo, int64(hi)}
	ok := x.Hi == 0 && over|carry == 0 && product.Hi >= 0
	if a.Hi^b.Hi < 0 {
		product = product.Neg()
	}
	return product, ok
}

// Cmp returns -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// HasAtMost reports whether a has at most that many decimal digits.
func (a Int128) HasAtMost(digits int) bool {
	m := a.Abs()
	return m.Hi >= 0 && m.Cmp(powersOf10[digits]) < 0
}

// Big returns a as a big.Int.
func (a Int128) Big() *big.Int {
	b := big.NewInt(a.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(a.Lo))
}

// AppendDecimal appends a/10^scale, with scale digits after the point.
func (a Int128) AppendDecimal(dst []byte, scale int) []byte {
	var buf [40]byte
	var digits []byte
	if x, ok := a.Int64(); ok {
		digits = strconv.AppendInt(buf[:0], x, 10)
	} else {
		digits = a.Big().Append(nil, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
