package expr

import (
	"math"
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/vector"
)

const (
	opDivide Op = "/"
	opDiv    Op = "div"
	opMod    Op = "%"
)

func init() {
	declare(
		function{name: opDivide, arity: exactly(2), bind: arithmetic(bindDivide), reach: exactReach(reachOfDivide), cost: costLoop, value: strict(divide)},
		function{name: opDiv, arity: exactly(2), bind: bindDiv, reach: exactReach(reachOfDiv), cost: costLoop, value: strict(divMod)},
		function{
			name: opMod, aliases: []Op{"mod"}, arity: exactly(2), bind: arithmetic(bindMod),
			reach: exactReach(reachOfMod), cost: costLoop, value: strict(divMod),
		},
	)
}

func bindDivide(op Op, args []Expr) (Expr, error) {
	whole, scale := digitsOf(args[0])
	scale = max(min(scale+6, 12), scale)
	return build(op, decimalOf(whole+int(args[1].Type().Scale), scale), args...), nil
}

func bindDiv(op Op, args []Expr) (Expr, error) {
	if err := coerce(args, asNumber); err != nil {
		return nil, err
	}
	if args[0].Type().IsFloat() || args[1].Type().IsFloat() {
		return takes(bigintType, asDouble)(op, args)
	}
	align(args)
	return build(op, bigintType, args...), nil
}

func bindMod(op Op, args []Expr) (Expr, error) {
	return build(op, decimalOf(align(args)), args...), nil
}

// dividendShift returns the power of ten that gives a decimal quotient its scale.
func dividendShift(c *Call) int {
	return int(c.typ.Scale) - int(c.Args[0].Type().Scale) + int(c.Args[1].Type().Scale)
}

func reachOfDivide(c *Call, args []interval) interval {
	top, ok := shiftDigits(args[0].magnitude(), dividendShift(c))
	if !ok {
		return unbounded
	}
	return interval{top.Neg(), top}
}

func reachOfDiv(c *Call, args []interval) interval {
	a, b := args[0], args[1]
	switch {
	case c.Args[0].Type().IsFloat():
		return unbounded
	case b.has(vector.Int128{}):
		return interval{a.magnitude().Neg(), a.magnitude()}
	}
	return checkedOp(func(a, b vector.Int128) (vector.Int128, bool) {
		quo, _ := truncDivide(a, b)
		return quo, true
	}).over(a, b)
}

func reachOfMod(_ *Call, args []interval) interval {
	top := greatest(args[1].magnitude(), one).Sub(one)
	return args[0].union(interval{}).intersect(interval{top.Neg(), top})
}

// divisors returns the narrow second argument, with 1 for each 0, and makes those rows NULL.
func (n *node) divisors() []int64 {
	v := n.args[1]
	zeros := n.mask(&n.liveRoom)
	if v.InRange(zeros, vector.Bounds{}); !zeros.Any() {
		return n.ints(1)
	}
	n.writableNulls().Or(zeros)
	_, ints := n.scratch[1].NewInts(v.Type, n.rows)
	v.WidenInto(ints, 0)
	for i := range zeros.All() {
		ints[i] = 1
	}
	return ints
}

// divideRows computes a division a row at a time, which is NULL for a divisor of zero.
func (n *node) divideRows(f func(a, b vector.Int128) (vector.Int128, error)) *vector.Vector {
	a, b := n.scratch[0].Int128s(n.args[0]), n.scratch[1].Int128s(n.args[1])
	return n.numbers(func(i int) (vector.Int128, error) {
		if isZero(b[i]) {
			return b[i], errNull
		}
		return f(a[i], b[i])
	})
}

func divide(n *node) *vector.Vector {
	if n.call.typ.IsFloat() {
		out, dst := n.newInts(allInt64)
		kernel.DivFloats(dst, n.ints(0), n.divisors())
		return out
	}
	shift := dividendShift(n.call)
	bounds, ok := n.unchecked(func(args [2]interval) interval { return reachOfDivide(n.call, args[:]) })
	if !ok || shift > maxShift64 {
		return n.divideRows(func(a, b vector.Int128) (vector.Int128, error) { return orOverflow(roundDivide(a, shift, b)) })
	}
	out, dst := n.newInts(bounds)
	a, b, factor := n.ints(0)[:len(dst)], n.divisors()[:len(dst)], int64(vector.Pow10(shift).Lo)
	for i := range dst {
		dst[i] = roundDivide64(a[i]*factor, b[i])
	}
	out.Bounds = observe(dst)
	return out
}

// divMod computes DIV or %.
func divMod(n *node) *vector.Vector {
	a, b, isMod := n.args[0], n.args[1], n.call.Op == opMod
	if a.Type.IsFloat() {
		return n.divideRows(func(a, b vector.Int128) (vector.Int128, error) {
			x, y := vector.DecodeFloat(int64(a.Lo)), vector.DecodeFloat(int64(b.Lo))
			if isMod {
				return floatResult(math.Mod(x, y))
			}
			quo, err := floatToDecimal(math.Trunc(x/y), 0)
			return orOverflow(quo, err == nil)
		})
	}
	if a.IsWide() || b.IsWide() || a.Min == math.MinInt64 && observe(n.ints(0)).Min == math.MinInt64 {
		return n.divideRows(func(a, b vector.Int128) (vector.Int128, error) {
			quo, rem := truncDivide(a, b)
			if isMod {
				return rem, nil
			}
			return quo, nil
		})
	}
	out, dst := n.newInts(allInt64)
	x := n.ints(0)[:len(dst)]
	switch {
	case b.IsConstant() && b.Base > 1 && a.Min >= 0 && bits.Len64(uint64(a.Max))+bits.Len64(uint64(b.Base)) <= 64:
		// Multiplying by the rounded-up reciprocal is exact while dividend times divisor fits a word.
		d := b.Base
		reciprocal := math.MaxUint64/uint64(d) + 1
		for i := range dst {
			quo, _ := bits.Mul64(uint64(x[i]), reciprocal)
			if dst[i] = int64(quo); isMod {
				dst[i] = x[i] - int64(quo)*d
			}
		}
	case isMod:
		for i, d := range n.divisors()[:len(dst)] {
			dst[i] = x[i] % d
		}
	default:
		for i, d := range n.divisors()[:len(dst)] {
			dst[i] = x[i] / d
		}
	}
	out.Bounds = observe(dst)
	return out
}
