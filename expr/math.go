package expr

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spillway/spillway/vector"
)

func init() {
	declare(
		function{
			name: "abs", arity: exactly(1), bind: bindWidened, cost: costLoop, value: strict(abs),
			reach: exactReach(func(_ *Call, args []interval) interval { return interval{hi: args[0].magnitude()} }),
		},
		function{name: "sign", arity: exactly(1), bind: takes(intType, asNumber), reach: yields(-1, 1), cost: costRow, value: strict(sign)},
		function{name: "round", arity: arity{1, 2}, bind: bindRound, reach: reachOfRound, cost: costRow, value: strict(round)},
		function{name: "floor", arity: exactly(1), bind: bindWhole, cost: costRow, value: strict(toWhole(1))},
		function{name: "ceil", aliases: []Op{"ceiling"}, arity: exactly(1), bind: bindWhole, cost: costRow, value: strict(toWhole(-1))},
		realFunction("exp", math.Exp, math.Inf(-1)),
		realFunction("sqrt", math.Sqrt, 0),
		realFunction("ln", math.Log, math.SmallestNonzeroFloat64),
		realFunction("log10", log10, math.SmallestNonzeroFloat64),
		function{name: "power", aliases: []Op{"pow"}, arity: exactly(2), bind: takes(doubleType, asDouble), cost: costRow, value: strict(power)},
		function{name: "rand", aliases: []Op{"random"}, bind: takes(doubleType), volatile: true, cost: costRow, value: strict(random)},
		function{name: "sleep", arity: exactly(1), bind: takes(boolType, asDouble), volatile: true, cost: costRow, value: strict(sleep)},
	)
}

func floatAt(v *vector.Vector, row int) float64 { return vector.DecodeFloat(v.Int(row)) }

func floatResult(f float64) (vector.Int128, error) { return vector.Wide(vector.EncodeFloat(f)), nil }

// realFunction declares a function of a DOUBLE that is NULL below lowest.
func realFunction(name Op, f func(float64) float64, lowest float64) function {
	return function{
		name: name, arity: exactly(1), bind: takes(doubleType, asDouble), cost: costRow,
		value: strict(func(n *node) *vector.Vector {
			outside := n.mask(&n.liveRoom)
			n.args[0].InRange(outside, vector.Bounds{Min: math.MinInt64, Max: vector.EncodeFloat(lowest) - 1})
			if outside.Any() {
				n.writableNulls().Or(outside)
			}
			return n.mapInts(func(x int64) int64 { return vector.EncodeFloat(f(vector.DecodeFloat(x))) })
		}),
	}
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func power(n *node) *vector.Vector {
	return n.numbers(func(i int) (vector.Int128, error) {
		return floatResult(math.Pow(floatAt(n.args[0], i), floatAt(n.args[1], i)))
	})
}

// abs and sign need no code for floats, whose encoding is symmetric about zero.
func abs(n *node) *vector.Vector {
	v := n.args[0]
	if v.IsWide() || v.Min == math.MinInt64 && observe(n.ints(0)).Min == math.MinInt64 {
		return n.numbers(func(i int) (vector.Int128, error) { return v.Int128(i).Abs(), nil })
	}
	return n.mapInts(func(x int64) int64 { return max(x, -x) })
}

func sign(n *node) *vector.Vector {
	if v := n.args[0]; v.IsWide() {
		return n.numbers(func(i int) (vector.Int128, error) { return vector.Wide(int64(v.Int128(i).Cmp(vector.Int128{}))), nil })
	}
	return n.mapInts(func(x int64) int64 { return int64(cmp.Compare(x, 0)) })
}

func bindRound(op Op, args []Expr) (Expr, error) {
	if len(args) == 1 {
		args = append(args, integerLiteral(0))
	}
	if err := coerce(args, asNumber, asInteger); err != nil {
		return nil, err
	}
	x, t := args[0], args[0].Type()
	digits, constant := constantOf(args[1])
	switch {
	case t.IsFloat():
		t = doubleType
	case constant && digits.Int() >= int64(t.Scale):
		return x, nil
	case t.IsInteger():
		t = bigintType
	case constant && digits.Int() >= 0:
		return convert(x, decimalOf(wholeDigits(t)+1, int(digits.Int()))), nil
	case constant:
		t = decimalOf(wholeDigits(t)+1, 0)
	default:
		t = decimalOf(wholeDigits(t)+1, int(t.Scale))
	}
	return build(op, t, args...), nil
}

func reachOfRound(c *Call, args []interval) (interval, bool) {
	limit := rangeOfType(c.typ)
	if c.typ.IsFloat() {
		return limit, false
	}
	// Rounding at most doubles a number.
	doubled, ok := args[0].magnitude().Mul(vector.Wide(2))
	return limit, !ok || !limit.has(doubled)
}

func round(n *node) *vector.Vector {
	v, scale := n.args[0], int(n.args[0].Type.Scale)
	return n.numbers(func(i int) (vector.Int128, error) {
		digits := int(min(max(n.args[1].Int(i), -400), 400))
		if v.Type.IsFloat() {
			return floatResult(roundFloat(floatAt(v, i), digits))
		}
		digits = min(digits, scale)
		rounded, _ := shiftDigits(v.Int128(i), digits-scale)
		return orOverflow(shiftDigits(rounded, int(n.call.typ.Scale)-digits))
	})
}

func roundFloat(f float64, digits int) float64 {
	unit := math.Pow10(max(digits, -digits))
	switch {
	case math.IsInf(f, 0) || digits >= 0 && !(math.Abs(f*unit) < maxFloatInt):
		return f
	case digits >= 0:
		return math.Round(f*unit) / unit
	case math.IsInf(unit, 0):
		return 0 * f
	}
	return math.Round(f/unit) * unit
}

func bindWhole(op Op, args []Expr) (Expr, error) {
	x, err := asNumber(args[0])
	switch {
	case err != nil:
		return nil, err
	case x.Type().IsFloat():
		return build(op, doubleType, x), nil
	case x.Type().Scale == 0:
		return x, nil
	}
	return build(op, decimalOf(wholeDigits(x.Type())+1, 0), x), nil
}

// toWhole computes floor for the sign 1, and for -1 its mirror image, ceil.
func toWhole(sign int64) body {
	return func(n *node) *vector.Vector {
		v, flip := n.args[0], float64(sign)
		if v.Type.IsFloat() {
			return n.mapInts(func(x int64) int64 { return vector.EncodeFloat(flip * math.Floor(flip*vector.DecodeFloat(x))) })
		}
		return n.numbers(func(i int) (vector.Int128, error) {
			floor, _ := floorDivide(withSign(v.Int128(i), sign), vector.Pow10(int(v.Type.Scale)))
			return withSign(floor, sign), nil
		})
	}
}

func random(n *node) *vector.Vector {
	out, dst := n.newInts(vector.Bounds{Max: vector.EncodeFloat(1)})
	for i := range dst {
		dst[i] = vector.EncodeFloat(rand.Float64())
	}
	return out
}

func sleep(n *node) *vector.Vector {
	const longest = 1e9 // seconds; well within a time.Duration
	return n.numbers(func(i int) (vector.Int128, error) {
		seconds := floatAt(n.args[0], i)
		if !(seconds > 0) {
			seconds = 0
		}
		wait := time.Duration(min(seconds, longest) * float64(time.Second))
		if n.Sleep != nil {
			return one, n.Sleep(wait)
		}
		time.Sleep(wait)
		return one, nil
	})
}
