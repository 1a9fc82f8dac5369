package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
)

// guard is the place of an argument of a call that does not evaluate all of them for every row.
// A subquery there must not fail for the rows that do not reach it.
type guard struct {
	around *guard // of the call
	op     expr.Op
	before []expr.Expr // the earlier arguments
}

var lazyOps = []expr.Op{expr.OpAnd, expr.OpOr, expr.OpCase, "coalesce"}

// reaching returns the conditions under which the call of g goes on to that argument.
func (p *Planner) reaching(g *guard) []expr.Expr {
	var conds []expr.Expr
	for i, arg := range g.before {
		switch {
		case g.op == "coalesce":
			conds = append(conds, p.apply(expr.OpIsNull, arg))
		case g.op == expr.OpCase && i%2 == 1: // another branch's result
		case g.op == expr.OpCase && i == len(g.before)-1:
			conds = append(conds, expr.Conjuncts(arg)...)
		default:
			conds = append(conds, expr.Not(p.apply(expr.OpSame, arg, expr.Bool(g.op != expr.OpAnd))))
		}
	}
	return conds
}

// conditions returns conditions, in order, that every row reaching g meets. They
// stop short of a volatile one, which might not give the same answer twice.
func (p *Planner) conditions(g *guard) []expr.Expr {
	var conds []expr.Expr
	for ; g != nil; g = g.around {
		conds = append(p.reaching(g), conds...)
	}
	if i := slices.IndexFunc(conds, expr.IsVolatile); i >= 0 {
		conds = conds[:i]
	}
	for _, cond := range conds {
		p.Repeat(cond)
	}
	return conds
}
