package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

const (
	// maxRestrictionSize bounds the nodes of a condition that is worth copying.
	maxRestrictionSize = 256
	// maxTransferSteps bounds the nodes and conditions that the search for
	// restrictions visits in one plan. Past it, runtime filters do the job.
	maxTransferSteps = 50_000
)

// transfers is the state of the rule that carries restrictions, which compare
// one column with constants, across the equalities of joins.
type transfers struct {
	// known holds the restrictions that are in the plan. One is never derived
	// twice, so the rule ends.
	known exprMap[struct{}]
	steps int
}

func newTransfers() transfers { return transfers{known: exprMap[struct{}]{}} }

// transfer applies what holds of each key on one side of j to the other side.
// Pushing it there visits the joins on the way, which carry it on, until it has
// reached all columns that are equal.
func (p *pusher) transfer(j *plan.Join) {
	var toLeft, toRight []conjunct
	right := p.est.outputs.of(j.Right)
	for _, cond := range j.On {
		l, r, ok := equatedColumns(cond)
		if !ok || right.has(l) == right.has(r) {
			continue
		}
		if right.has(l) {
			l, r = r, l
		}
		onLeft, onRight := p.restrictions(j.Left, l), p.restrictions(j.Right, r)
		if dropsUnmatchedLeft(j.Kind) {
			toLeft = append(toLeft, p.carry(onRight, l)...)
		}
		if dropsUnmatchedRight(j.Kind) {
			toRight = append(toRight, p.carry(onLeft, r)...)
		}
	}
	j.Left, j.Right = p.push(j.Left, demand{conds: toLeft}), p.push(j.Right, demand{conds: toRight})
}

// restrictions returns restrictions that the values of col in n's output pass.
// They may name a column of which col is a copy.
func (p *pusher) restrictions(n plan.Node, col *expr.Column) (found []expr.Expr) {
	for n != nil && p.steps < maxTransferSteps {
		p.steps++
		if f, ok := n.(*plan.Filter); ok {
			p.steps += len(f.Conditions)
			for _, cond := range f.Conditions {
				if restrictedColumn(cond) == col {
					p.known.at(cond)
					found = append(found, cond)
				}
			}
		}
		n, col = p.est.origin(n, col)
	}
	return found
}

// carry restates restrictions for another column, leaving out those that are known.
func (p *pusher) carry(restrictions []expr.Expr, to *expr.Column) (carried []conjunct) {
	for _, cond := range restrictions {
		cond, err := retarget(cond, to)
		if err != nil || isPinned(cond) {
			continue
		}
		if _, isNew := p.known.at(cond); isNew {
			carried = append(carried, conjunctsOf(cond)...)
		}
	}
	return carried
}

// retarget puts col in place of a restriction's column, whose type may differ.
func retarget(e expr.Expr, col *expr.Column) (_ expr.Expr, err error) {
	switch e := e.(type) {
	case *expr.Column:
		return col, nil
	case *expr.Call:
		args := make([]expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			if args[i], err = retarget(arg, col); err != nil {
				return nil, err
			}
		}
		return expr.Apply(e.Op, args...)
	}
	return e, nil
}

var restrictionOps = []expr.Op{expr.OpEq, expr.OpLt, expr.OpLe, expr.OpIn, expr.OpAnd, expr.OpOr}

// restrictedColumn returns the column of a restriction, or nil if cond is not one.
func restrictedColumn(cond expr.Expr) (col *expr.Column) {
	ok := isCall(cond) && !largerThan(cond, maxRestrictionSize)
	expr.Walk(cond, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column:
			ok, col = ok && (col == nil || col == e), e
		case *expr.Call:
			ok = ok && slices.Contains(restrictionOps, e.Op)
		}
		return ok
	})
	if !ok {
		return nil
	}
	return col
}
