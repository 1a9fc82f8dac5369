package expr

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

func init() {
	bind := func(op Op, args []Expr) (Expr, error) { return compare(op, args[0], args[1]) }
	mirror := func(op Op) binder {
		return func(_ Op, args []Expr) (Expr, error) { return compare(op, args[1], args[0]) }
	}
	for _, op := range []Op{OpEq, OpNe, OpLt, OpLe} {
		declare(function{name: op, arity: exactly(2), bind: bind, simplify: literalLast, cost: costVector, test: compileComparison})
	}
	declare(
		function{name: ">", arity: exactly(2), bind: mirror(OpLt)},
		function{name: ">=", arity: exactly(2), bind: mirror(OpLe)},
		function{name: OpSame, arity: exactly(2), bind: bind, simplify: simplifySame, seesNulls: true, cost: costVector, test: compileSame},
	)
}

// compare binds a comparison, so that both sides are stored alike and no digit is lost.
func compare(op Op, a, b Expr) (Expr, error) {
	a, err := readBeside(a, b.Type())
	if err != nil {
		return nil, err
	}
	if b, err = readBeside(b, a.Type()); err != nil {
		return nil, err
	}
	common, err := CommonType(a.Type(), b.Type())
	if err != nil {
		return nil, fmt.Errorf("cannot compare %s with %s: %w", brief(a), brief(b), err)
	}
	args := []Expr{a, b}
	for side, x := range args {
		if limit, ok := constantOf(args[1-side]); ok && !isLiteral(x) {
			if floor, exact, ok := place(limit, x.Type()); ok {
				return compareWithConstant(op, side, x, floor, exact), nil
			}
		}
	}
	for i, x := range args {
		switch t := x.Type(); {
		case t.IsString(), t.IsFloat():
		case isExact(t) && isExact(common):
			args[i] = rescale(x, int(common.Scale))
		default:
			args[i] = convert(x, common)
		}
	}
	return build(op, boolType, args...), nil
}

// place returns the greatest integer that, as a value of t, is not above v, and
// whether it equals v. It may lie outside the range of t.
func place(v vector.Value, t vector.Type) (floor vector.Int128, exact, ok bool) {
	if v.Type.IsFloat() && isExact(t) {
		written, err := Number(strconv.FormatFloat(v.Float(), 'f', -1, 64))
		if err != nil {
			return floor, false, false
		}
		v = written.Value
	}
	switch shift := int(t.Scale) - int(v.Type.Scale); {
	case t == dateType && v.Type == datetimeType:
		return vector.Wide(dayOf(v.Int())), timeOfDay(v.Int()) == 0, true
	case !isExact(t) || !isExact(v.Type):
		return floor, false, false
	case shift >= 0:
		return saturate(v.Num, shift), true, true
	default:
		floor, exact = floorDivide(v.Num, vector.Pow10(-shift))
		return floor, exact, true
	}
}

// compareWithConstant binds a comparison between x, on that side, and a constant that place has placed.
func compareWithConstant(op Op, side int, x Expr, floor vector.Int128, exact bool) Expr {
	limits := rangeOfType(x.Type())
	literal := func(n vector.Int128) Expr { return &Literal{vector.Value{Type: x.Type(), Num: n}} }
	settled := func(result bool) Expr { // but NULL where x is
		if result {
			return newCall(OpLe, boolType, literal(limits.lo), x)
		}
		return newCall(OpLt, boolType, x, literal(limits.lo))
	}
	switch ordering := op == OpLt || op == OpLe; {
	case exact && limits.has(floor):
	case op == OpSame:
		return Bool(false)
	case !ordering:
		return settled(op == OpNe)
	case !limits.has(floor):
		return settled(less(floor, limits.lo) == (side == 1))
	case side == 0:
		op = OpLe
	default:
		op = OpLt
	}
	if side == 0 {
		return build(op, boolType, x, literal(floor))
	}
	return build(op, boolType, literal(floor), x)
}

func literalLast(c *Call) Expr {
	if c.Op == OpLt || c.Op == OpLe || !isLiteral(c.Args[0]) || isLiteral(c.Args[1]) {
		return c
	}
	return build(c.Op, boolType, c.Args[1], c.Args[0])
}

func simplifySame(c *Call) Expr {
	if isNullLiteral(c.Args[1]) {
		return build(OpIsNull, boolType, c.Args[0])
	}
	return literalLast(c)
}

// satisfying returns the integers that pass a comparison with limit, when they stand on that side.
func satisfying(op Op, side int, limit vector.Int128) interval {
	switch {
	case op == OpEq:
		return interval{limit, limit}
	case op == OpLt && side == 0:
		limit = limit.Sub(one)
	case op == OpLt:
		limit = limit.Add(one)
	}
	if side == 0 {
		return interval{unbounded.lo, limit}
	}
	return interval{limit, unbounded.hi}
}

// rangeTest compiles the test that e, which is not a string, lies in r.
func (c *compiler) rangeTest(e Expr, r interval) testFunc {
	return c.newNode(nil, e).strictTest(func(n *node, dst vector.Mask) { markRange(dst, n.args[0], r) })
}

func markRange(dst vector.Mask, v *vector.Vector, r interval) {
	if !v.IsWide() {
		v.InRange(dst, r.clamp())
		return
	}
	values := memory.Cast[vector.Int128](v.Data)
	markAll(dst, len(values), func(i int) bool { return r.has(values[i]) })
}

// markAll sets dst to those of n rows that pass. It is small enough to be inlined along with passes.
func markAll(dst vector.Mask, n int, passes func(row int) bool) {
	for w := range dst {
		var word uint64
		for i := min(64*w+64, n) - 1; i >= 64*w; i-- {
			word <<= 1
			if passes(i) {
				word |= 1
			}
		}
		dst[w] = word
	}
}

// markLive sets dst to the live rows that pass.
func (n *node) markLive(dst vector.Mask, passes func(row int) bool) {
	clear(dst)
	for i := range n.live().All() {
		if passes(i) {
			dst.Set(i)
		}
	}
}

// confirm cuts dst down to the active rows of a flat vector that pass.
func (n *node) confirm(dst vector.Mask, v *vector.Vector, passes func(s []byte) bool) {
	text := slices.Clip(v.Bytes)
	dst.And(n.active)
	for i := range dst.All() {
		if !passes(text[v.Starts[i]:v.Ends[i]]) {
			dst.Unset(i)
		}
	}
}

func compileComparison(c *compiler, call *Call, _ bool) testFunc {
	return c.newNode(call, call.Args...).strictTest(func(n *node, dst vector.Mask) {
		if call.Op == OpNe {
			n.markComparison(dst, OpEq)
			dst.Not(n.rows)
		} else {
			n.markComparison(dst, call.Op)
		}
	})
}

func (n *node) markComparison(dst vector.Mask, op Op) {
	a, b := n.args[0], n.args[1]
	switch {
	case b.IsConstant() && a.IsFlat() && op == OpEq:
		kernel.MatchAffix(dst, a.Spans(), b.Str(0), kernel.WholeRow)
	case b.IsConstant() && !a.IsFlat():
		n.markAgainstConstant(dst, op, 0)
	case a.IsConstant() && !b.IsFlat():
		n.markAgainstConstant(dst, op, 1)
	case op == OpEq:
		n.comparer.Equal(dst, a, b)
	case op == OpLt:
		n.comparer.Less(dst, a, b)
	default:
		n.comparer.Less(dst, b, a)
		dst.Not(n.rows)
	}
}

// markAgainstConstant compares the argument on that side, which is not flat, with the other, a constant.
func (n *node) markAgainstConstant(dst vector.Mask, op Op, side int) {
	v, constant := n.args[side], n.args[1-side]
	if !v.Type.IsString() {
		markRange(dst, v, satisfying(op, side, vector.Wide(constant.Base)))
		return
	}
	switch code, found := v.Dict.Search(constant.Str(0)); {
	case found:
		markRange(dst, v, satisfying(op, side, vector.Wide(int64(code))))
	case op == OpEq:
		clear(dst)
	default: // the constant lies just below that code
		markRange(dst, v, satisfying([]Op{OpLt, OpLe}[side], side, vector.Wide(int64(code))))
	}
}

func compileSame(c *compiler, call *Call, _ bool) testFunc {
	n := c.newNode(call, call.Args...)
	var room vector.Mask
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		n.load(active)
		truth = n.mask(&room)
		n.comparer.Same(truth, n.args[0], n.args[1])
		return truth, nil
	}
}
