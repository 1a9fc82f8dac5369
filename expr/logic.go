package expr

import (
	"slices"

	"github.com/spillway/spillway/vector"
)

func init() {
	declare(
		function{
			name: OpAnd, arity: atLeast(1), bind: takes(boolType, Condition), seesNulls: true, guards: true,
			simplify: func(c *Call) Expr { return And(c.Args...) }, test: compileAnd,
		},
		function{
			name: OpOr, arity: atLeast(1), bind: takes(boolType, Condition), seesNulls: true, guards: true,
			simplify: func(c *Call) Expr { return Or(c.Args...) }, test: compileOr,
		},
		function{
			name: OpNot, arity: exactly(1), bind: takes(boolType, Condition),
			simplify: func(c *Call) Expr { return Not(c.Args[0]) }, test: compileNot,
		},
		function{name: OpIsNull, arity: exactly(1), bind: takes(boolType, asIs), seesNulls: true, test: compileIsNull},
	)
}

// And returns the conjunction of BOOLEAN expressions, which is TRUE for none.
func And(es ...Expr) Expr { return connect(OpAnd, flatten(OpAnd, es)) }

// Or returns the disjunction of BOOLEAN expressions, which is FALSE for none.
// Comparisons of one expression with several constants become an IN.
func Or(es ...Expr) Expr { return connect(OpOr, mergeEqualities(flatten(OpOr, es))) }

// Conjuncts returns the conditions that e is the AND of: none for TRUE.
func Conjuncts(e Expr) []Expr { return flatten(OpAnd, []Expr{e}) }

// flatten returns the operands of an AND or OR of es, less the constants that change nothing.
func flatten(op Op, es []Expr) []Expr {
	var operands []Expr
	hasNull := false
	for i, e := range es {
		parts := es[i : i+1]
		if c, ok := As(e, op); ok {
			parts = c.Args
		}
		for _, part := range parts {
			switch {
			case isBool(part, op == OpOr):
				return []Expr{part}
			case isNullLiteral(part) && !hasNull:
				operands, hasNull = append(operands, Null(boolType)), true
			case !isLiteral(part):
				operands = append(operands, part)
			}
		}
	}
	return operands
}

func connect(op Op, operands []Expr) Expr {
	switch len(operands) {
	case 0:
		return Bool(op == OpAnd)
	case 1:
		return operands[0]
	}
	return newCall(op, boolType, operands...)
}

// Not returns the negation of a BOOLEAN expression, pushed into comparisons, AND and OR.
func Not(e Expr) Expr {
	if isNullLiteral(e) {
		return Null(boolType)
	}
	if isLiteral(e) {
		return Bool(isBool(e, false))
	}
	if c, ok := e.(*Call); ok {
		switch c.Op {
		case OpNot:
			return c.Args[0]
		case OpEq:
			return newCall(OpNe, boolType, c.Args...)
		case OpNe:
			return newCall(OpEq, boolType, c.Args...)
		case OpLt:
			return newCall(OpLe, boolType, c.Args[1], c.Args[0])
		case OpLe:
			return newCall(OpLt, boolType, c.Args[1], c.Args[0])
		case OpAnd:
			return Or(negated(c.Args)...)
		case OpOr:
			return And(negated(c.Args)...)
		}
	}
	return newCall(OpNot, boolType, e)
}

func negated(es []Expr) []Expr {
	es = slices.Clone(es)
	for i, e := range es {
		es[i] = Not(e)
	}
	return es
}

func (c *compiler) termTest(t term, needUnknown bool) testFunc {
	if t.exact {
		return c.rangeTest(t.column, t.within)
	}
	return c.test(t.cond, needUnknown)
}

// doubts collects the rows where some operand of an AND or OR is NULL.
type doubts struct{ rows, room vector.Mask }

func (d *doubts) add(p *program, unknown vector.Mask) {
	if d.rows == nil {
		d.rows = p.copyMask(&d.room, unknown)
	} else {
		d.rows.Or(unknown)
	}
}

// take returns those of the collected rows that are open, and forgets them all.
func (d *doubts) take(open vector.Mask) (unknown vector.Mask) {
	if unknown, d.rows = d.rows, nil; unknown != nil {
		unknown.And(open)
	}
	return unknown
}

func compileAnd(c *compiler, call *Call, needUnknown bool) testFunc {
	var tests []testFunc
	for _, t := range mergeRanges(call.Args) {
		tests = append(tests, c.termTest(t, needUnknown))
	}
	p := c.program
	var room vector.Mask
	var doubt doubts
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		open := p.copyMask(&room, active) // the rows not known to be FALSE
		for _, test := range tests {
			truth, unknown := test(open)
			if needUnknown && unknown != nil {
				doubt.add(p, unknown)
				for i := range open {
					open[i] &= truth[i] | unknown[i]
				}
			} else {
				open.And(truth)
			}
			if !open.Any() {
				break
			}
		}
		unknown = doubt.take(open)
		open.AndNot(unknown)
		return open, unknown
	}
}

func compileOr(c *compiler, call *Call, needUnknown bool) testFunc {
	var tests []testFunc
	for _, arg := range call.Args {
		tests = append(tests, c.test(arg, needUnknown))
	}
	p := c.program
	var room vector.Mask
	var doubt doubts
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		open := p.copyMask(&room, active) // the rows not known to be TRUE
		for _, test := range tests {
			truth, unknown := test(open)
			if needUnknown && unknown != nil {
				doubt.add(p, unknown)
			}
			if open.AndNot(truth); !open.Any() {
				break
			}
		}
		unknown = doubt.take(open)
		open.Not(p.rows)
		return open, unknown
	}
}

func compileNot(c *compiler, call *Call, _ bool) testFunc {
	p, test := c.program, c.test(call.Args[0], true)
	var room vector.Mask
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		truth, unknown = test(active)
		truth = p.copyMask(&room, truth)
		truth.Not(p.rows)
		truth.AndNot(unknown)
		return truth, unknown
	}
}

func compileIsNull(c *compiler, call *Call, _ bool) testFunc {
	p, value := c.program, c.value(call.Args[0])
	var room vector.Mask
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		return p.copyMask(&room, value(active).Nulls), nil
	}
}
