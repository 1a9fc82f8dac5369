package expr

import (
	"fmt"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	opAdd Op = "+"
	opSub Op = "-"
	opMul Op = "*"
	opNeg Op = "neg"
)

// ringOp is addition, subtraction or multiplication, in each form that it is computed in.
type ringOp struct {
	checked checkedOp
	kernel  func(dst, a, b []int64)
	floats  func(dst, a, b []int64)
}

var (
	addition = ringOp{
		checked: func(a, b vector.Int128) (vector.Int128, bool) {
			sum := a.Add(b)
			return sum, (sum.Hi^a.Hi)&(sum.Hi^b.Hi) >= 0
		},
		kernel: kernel.Add,
		floats: kernel.AddFloats,
	}
	subtraction = ringOp{
		checked: func(a, b vector.Int128) (vector.Int128, bool) { return addition.checked(a, b.Neg()) },
		kernel:  kernel.Sub,
		floats:  kernel.SubFloats,
	}
	multiplication = ringOp{
		checked: vector.Int128.Mul,
		kernel:  kernel.Mul,
		floats:  kernel.MulFloats,
	}
)

func init() {
	declare(
		function{name: opAdd, arity: exactly(2), bind: bindSum, reach: addition.reach, cost: costVector, value: strict(addition.compute)},
		function{name: opSub, arity: exactly(2), bind: bindSum, reach: subtraction.reach, cost: costVector, value: strict(subtraction.compute)},
		function{name: opMul, arity: exactly(2), bind: arithmetic(bindProduct), reach: multiplication.reach, cost: costVector, value: strict(multiplication.compute)},
		function{
			name: opNeg, arity: exactly(1), bind: bindWidened, cost: costVector, value: strict(negate),
			reach: exactReach(func(_ *Call, args []interval) interval { return interval{args[0].hi.Neg(), args[0].lo.Neg()} }),
		},
	)
}

// arithmetic binds an operator that gives DOUBLE if an argument is a float,
// BIGINT for integers, and otherwise what decimal binds.
func arithmetic(decimal binder) binder {
	return func(op Op, args []Expr) (Expr, error) {
		if err := coerce(args, asNumber); err != nil {
			return nil, err
		}
		a, b := args[0].Type(), args[1].Type()
		integers := a.IsInteger() && b.IsInteger()
		switch {
		case a.IsFloat() || b.IsFloat() || integers && op == opDivide:
			return takes(doubleType, asDouble)(op, args)
		case integers:
			return build(op, bigintType, args...), nil
		}
		return decimal(op, args)
	}
}

// digitsOf returns the digits of an exact number before and after the point.
func digitsOf(e Expr) (whole, scale int) {
	if v, ok := constantOf(e); ok && v.Type.IsInteger() {
		return len(v.Num.Abs().AppendDecimal(nil, 0)), 0
	}
	return wholeDigits(e.Type()), int(e.Type().Scale)
}

// align brings exact numbers to one scale, and returns that and their most whole digits.
func align(args []Expr) (whole, scale int) {
	scale = int(max(args[0].Type().Scale, args[1].Type().Scale))
	for i, arg := range args {
		w, s := digitsOf(arg)
		if whole = max(whole, w); s != scale {
			args[i] = convert(arg, decimalOf(w, scale))
		}
	}
	return whole, scale
}

func bindSum(op Op, args []Expr) (Expr, error) {
	switch a, b := args[0], args[1]; {
	case op == opSub && (hasDate(b.Type()) || hasDate(a.Type()) && isTextLiteral(b)):
		return bindDateDifference(args)
	case hasDate(a.Type()):
		return addDays(a, b, op == opSub)
	case hasDate(b.Type()):
		return addDays(b, a, false)
	}
	return arithmetic(func(op Op, args []Expr) (Expr, error) {
		whole, scale := align(args)
		return build(op, decimalOf(whole+1, scale), args...), nil
	})(op, args)
}

func bindProduct(op Op, args []Expr) (Expr, error) {
	aWhole, aScale := digitsOf(args[0])
	bWhole, bScale := digitsOf(args[1])
	if aScale+bScale > vector.MaxPrecision {
		return nil, fmt.Errorf("overflow: the product of %s and %s needs more than %d decimals: use CAST",
			args[0].Type(), args[1].Type(), vector.MaxPrecision)
	}
	return build(op, decimalOf(aWhole+bWhole, aScale+bScale), args...), nil
}

// bindWidened binds a function of a number that keeps its type, but widens integers.
func bindWidened(op Op, args []Expr) (Expr, error) {
	if err := coerce(args, asNumber); err != nil {
		return nil, err
	}
	t := args[0].Type()
	if t.IsInteger() {
		t = bigintType
	}
	return build(op, t, args...), nil
}

// exactReach is the reach of a function that fails only where an exact result outgrows its type.
func exactReach(derive func(*Call, []interval) interval) func(*Call, []interval) (interval, bool) {
	return func(c *Call, args []interval) (interval, bool) {
		if c.typ.IsFloat() {
			return rangeOfType(c.typ), false
		}
		return derive(c, args).checkedAgainst(c.typ)
	}
}

func (op *ringOp) reach(c *Call, args []interval) (interval, bool) {
	return exactReach(func(*Call, []interval) interval { return op.checked.over(args[0], args[1]) })(c, args)
}

func (op *ringOp) compute(n *node) *vector.Vector {
	a, b := n.args[0], n.args[1]
	if n.call.typ.IsFloat() {
		out, dst := n.newInts(allInt64)
		op.floats(dst, n.ints(0), n.ints(1))
		return out
	}
	bounds, ok := n.unchecked(func(args [2]interval) interval { return op.checked.over(args[0], args[1]) })
	if !ok {
		x, y := n.scratch[0].Int128s(a), n.scratch[1].Int128s(b)
		return n.numbers(func(i int) (vector.Int128, error) { return orOverflow(op.checked(x[i], y[i])) })
	}
	if a.IsConstant() || b.IsConstant() {
		// With one operand fixed the result is linear in the other, so two points give it.
		v, at := a, func(x int64) int64 { return op.wrapping(x, b.Base) }
		if a.IsConstant() {
			v, at = b, func(x int64) int64 { return op.wrapping(a.Base, x) }
		}
		return n.linear(v, at(1)-at(0), at(0), bounds)
	}
	out, dst := n.newInts(bounds)
	x := dst
	if a.Width == 8 && a.Base == 0 {
		x = memory.Cast[int64](a.Data)
	} else {
		a.WidenInto(dst, 0)
	}
	op.kernel(dst, x, n.ints(1))
	return out
}

func (op *ringOp) wrapping(a, b int64) int64 {
	x, _ := op.checked(vector.Wide(a), vector.Wide(b))
	return int64(x.Lo)
}

// unchecked reports whether the result for every row, live or not, fits both its
// type and 64 bits, and returns its bounds. It goes by the bounds of the first
// two arguments or, should those be too loose, by their values.
func (n *node) unchecked(derive func(args [2]interval) interval) (vector.Bounds, bool) {
	var ranges [2]interval
	args := n.args[:min(len(n.args), len(ranges))]
	for i, v := range args {
		if v.IsWide() {
			return vector.Bounds{}, false
		}
		ranges[i] = intervalOf(v.Bounds)
	}
	limit := rangeOfType(n.call.typ).intersect(intervalOf(allInt64))
	r := derive(ranges)
	if !limit.contains(r) {
		for i := range args {
			ranges[i] = intervalOf(observe(n.ints(i)))
		}
		r = derive(ranges)
	}
	bounds, _ := r.narrow()
	return bounds, limit.contains(r)
}

// linear returns v*mul + add, which lies within bounds.
func (n *node) linear(v *vector.Vector, mul, add int64, bounds vector.Bounds) *vector.Vector {
	if bounds.Min == bounds.Max {
		return n.out.Constant(vector.IntValue(n.call.typ, bounds.Min), n.rows)
	}
	if mul == 1 {
		n.view = *v
		n.view.Base, n.view.Bounds = v.Base+add, bounds
		return &n.view
	}
	out, dst := n.newInts(bounds)
	if v.Width == 8 {
		kernel.Affine(dst, memory.Cast[int64](v.Data), mul, v.Base*mul+add)
	} else {
		v.WidenInto(dst, 0)
		kernel.Affine(dst, dst, mul, add)
	}
	return out
}

func negate(n *node) *vector.Vector {
	v := n.args[0]
	if n.call.typ.IsFloat() {
		return n.mapInts(func(x int64) int64 { return vector.EncodeFloat(-vector.DecodeFloat(x)) })
	}
	if bounds, ok := n.unchecked(func(args [2]interval) interval { return interval{args[0].hi.Neg(), args[0].lo.Neg()} }); ok {
		return n.linear(v, -1, 0, bounds)
	}
	return n.numbers(func(i int) (vector.Int128, error) { return v.Int128(i).Neg(), nil })
}
