package expr

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/vector"
)

// opRescale adds decimals to one side of a comparison. Where a cast would
// overflow, it gives a number just past every DECIMAL, which compares the same.
const opRescale Op = "rescale"

func init() {
	compile := func(c *compiler, call *Call) valueFunc {
		return strict(conversion(call.Args[0].Type(), call.typ))(c, call)
	}
	declare(
		function{name: OpCast, reach: reachOfCast, cost: costLoop, value: compile},
		function{
			name: OpTryCast, cost: costLoop, value: compile,
			reach: func(c *Call, args []interval) (interval, bool) {
				r, _ := reachOfCast(c, args)
				return r, false
			},
		},
		function{name: opRescale, cost: costVector, value: strict(castExact)},
	)
}

// Cast converts e to type t. A value that does not convert is an error when it is evaluated.
func Cast(e Expr, t vector.Type) (Expr, error) { return cast(OpCast, e, t) }

// TryCast converts e to type t, giving NULL for a value that does not convert.
func TryCast(e Expr, t vector.Type) (Expr, error) { return cast(OpTryCast, e, t) }

func cast(op Op, e Expr, t vector.Type) (Expr, error) {
	switch from := e.Type(); {
	case from == t:
		return e, nil
	case from.Kind == vector.Null:
		return Null(t), nil
	case conversion(from, t) == nil:
		return nil, fmt.Errorf("cannot cast %s from %s to %s", brief(e), from, t)
	}
	if v, ok := constantOf(e); ok && isExact(v.Type) && isExact(t) && t != boolType {
		// Long lists of VALUES come this way, which is far shorter than folding.
		if x, ok := shiftDigits(v.Num, int(t.Scale)-int(v.Type.Scale)); ok && rangeOfType(t).has(x) {
			return &Literal{vector.Value{Type: t, Num: x}}, nil
		}
	}
	return build(op, t, e), nil
}

// convert is Cast between types that are known to have one.
func convert(e Expr, t vector.Type) Expr { return Must(Cast(e, t)) }

// rescale gives an exact number at least as many decimals as it has, for comparing it.
func rescale(e Expr, scale int) Expr {
	if int(e.Type().Scale) == scale {
		return e
	}
	whole := wholeDigits(e.Type())
	if whole+scale <= vector.MaxPrecision {
		return convert(e, decimalOf(whole, scale))
	}
	return build(opRescale, decimalOf(whole, scale), e)
}

// conversion returns the body of a cast, or nil if there is none.
func conversion(from, to vector.Type) body {
	switch {
	case to.Kind == vector.Null:
		return nil
	case from.IsString() && to.Kind == vector.Varbinary, from.IsFloat() && to == doubleType:
		return func(n *node) *vector.Vector { return n.args[0] }
	case from.IsString() && to.IsString():
		return checkUTF8
	case to.IsString():
		return castToText
	case from.IsString():
		return castFromText
	case isNumber(from) && to == boolType:
		return castToBool
	case isExact(from) && isExact(to):
		return castExact
	case isExact(from) && to == doubleType:
		return castToDouble
	case isNumber(from) && isNumber(to):
		return castFloat
	case from == dateType && to == datetimeType:
		return castToMidnight
	case from == datetimeType && to == dateType:
		return func(n *node) *vector.Vector { return n.mapInts(dayOf) }
	case from == datetimeType && to.Kind == vector.Time:
		return func(n *node) *vector.Vector { return n.mapInts(timeOfDay) }
	}
	return nil
}

func reachOfCast(c *Call, args []interval) (interval, bool) {
	from, to, limit := c.Args[0].Type(), c.typ, rangeOfType(c.typ)
	switch {
	case from.IsString():
		return limit, to.Kind != vector.Varbinary
	case to == boolType:
		return limit, false
	case from.IsFloat():
		return limit, to != doubleType && !to.IsString()
	case isExact(to):
		return shifted(args[0], int(to.Scale)-int(from.Scale)).checkedAgainst(to)
	}
	return limit, false
}

func shifted(r interval, shift int) interval {
	lo, loFits := shiftDigits(r.lo, shift)
	hi, hiFits := shiftDigits(r.hi, shift)
	if !loFits || !hiFits {
		return unbounded
	}
	return interval{lo, hi}
}

func castExact(n *node) *vector.Vector {
	v := n.args[0]
	shift := int(n.call.typ.Scale) - int(v.Type.Scale)
	bounds, ok := n.unchecked(func(args [2]interval) interval { return shifted(args[0], shift) })
	switch {
	case ok && shift >= 0:
		return n.linear(v, int64(vector.Pow10(shift).Lo), 0, bounds)
	case ok && shift >= -maxShift64:
		unit := int64(vector.Pow10(-shift).Lo)
		return n.mapInts(func(x int64) int64 { return roundDivide64(x, unit) })
	case n.call.Op == opRescale:
		out, dst := n.out.NewWide(n.call.typ, n.rows)
		for i := range dst {
			dst[i] = saturate(v.Int128(i), shift)
		}
		return out
	}
	return n.numbers(func(i int) (vector.Int128, error) { return orOverflow(shiftDigits(v.Int128(i), shift)) })
}

func castToBool(n *node) *vector.Vector {
	truth := n.mask(&n.liveRoom)
	markRange(truth, n.args[0], interval{})
	truth.Not(n.rows)
	return n.out.Bools(truth, nil, n.rows)
}

func castToDouble(n *node) *vector.Vector {
	v, scale := n.args[0], int(n.args[0].Type.Scale)
	out, dst := n.newInts(allInt64)
	if !v.IsWide() && (scale == 0 || v.Min >= -maxFloatInt && v.Max <= maxFloatInt && scale <= maxFloatScale) {
		kernel.IntsToFloats(dst, n.ints(0), math.Pow10(scale))
		return out
	}
	for i := range dst {
		dst[i] = vector.EncodeFloat(decimalToFloat(v.Int128(i), scale))
	}
	return out
}

// castFloat converts from a float to an exact number, or from any number to FLOAT.
func castFloat(n *node) *vector.Vector {
	v, to := n.args[0], n.call.typ
	return n.numbers(func(i int) (vector.Int128, error) {
		switch {
		case isExact(to):
			return floatToDecimal(floatAt(v, i), int(to.Scale))
		case v.Type.IsFloat():
			return singleResult(floatAt(v, i))
		}
		return singleResult(decimalToFloat(v.Int128(i), int(v.Type.Scale)))
	})
}

// singleResult rounds f to single precision.
func singleResult(f float64) (vector.Int128, error) {
	single := float64(float32(f))
	if math.IsInf(single, 0) && !math.IsInf(f, 0) {
		return vector.Int128{}, errOverflow
	}
	return floatResult(single)
}

func castToMidnight(n *node) *vector.Vector {
	v := n.args[0]
	if v.Min < firstDay || v.Max > lastDay {
		return n.mapInts(func(day int64) int64 { return clampDay(day) * vector.MicrosPerDay })
	}
	return n.linear(v, vector.MicrosPerDay, 0, vector.Bounds{Min: v.Min * vector.MicrosPerDay, Max: v.Max * vector.MicrosPerDay})
}

func castToText(n *node) *vector.Vector {
	v := n.args[0]
	var text [64]byte
	return n.texts(func(i int) error { return n.emit(vector.Value{Type: v.Type, Num: v.Int128(i)}.AppendText(text[:0])) })
}

func checkUTF8(n *node) *vector.Vector {
	return n.texts(func(i int) error {
		if s := n.args[0].Str(i); utf8.Valid(s) {
			return n.emit(s)
		}
		return errInvalid
	})
}

func castFromText(n *node) *vector.Vector {
	v := n.scratch[0].Flat(n.args[0])
	return n.numbers(func(i int) (vector.Int128, error) { return parse(v.Bytes[v.Starts[i]:v.Ends[i]], n.call.typ) })
}
