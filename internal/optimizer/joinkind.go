package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// simplifyOuter gives a join the simplest kind that yields the same rows under d, and never Right.
func (p *pusher) simplifyOuter(j *plan.Join, d demand) {
	if j.Kind == plan.Single && p.est.matchesAtMostOnce(j) {
		j.Kind = plan.Left
	}
	if j.Kind != plan.Left && j.Kind != plan.Right && j.Kind != plan.Full {
		return
	}
	rejectsPadding := func(input plan.Node) bool {
		columns := p.est.outputs.of(input)
		return columns.hasAny(d.strict) || slices.ContainsFunc(d.conds, func(c conjunct) bool {
			return columns.hasAny(c.cols) && expr.RejectsNulls(c.cond, columns.has)
		})
	}
	alwaysMatches := len(j.On) == 0 && hasOneRow(j.Right)
	keepsLeft := padsRight(j.Kind) && !alwaysMatches && !rejectsPadding(j.Right)
	keepsRight := padsLeft(j.Kind) && !rejectsPadding(j.Left)
	switch {
	case keepsLeft && keepsRight:
	case keepsLeft:
		j.Kind = plan.Left
	case keepsRight:
		j.Kind, j.Left, j.Right = plan.Left, j.Right, j.Left
	default:
		j.Kind = plan.Inner
	}
}

// markToSemi turns a Mark join whose mark, or its negation, is one of conds into
// a Semi or Anti join under a projection of the now constant mark. It also
// returns the other conditions.
func markToSemi(j *plan.Join, conds []conjunct) (n plan.Node, rest []conjunct, ok bool) {
	if j.Kind != plan.Mark {
		return nil, nil, false
	}
	for i, c := range conds {
		join := &plan.Join{Kind: plan.Anti, Left: j.Left, Right: j.Right, On: j.On, Test: j.Test}
		if c.cond == j.Mark {
			join.Kind = plan.Semi
			mergeTest(join)
		} else if not, ok := expr.As(c.cond, expr.OpNot); !ok || not.Args[0] != j.Mark {
			continue
		}
		project := passOn(join, j.Left.Columns())
		define(project, j.Mark, expr.Bool(join.Kind == plan.Semi))
		return project, slices.Concat(conds[:i], conds[i+1:]), true
	}
	return nil, nil, false
}

// dropNullAwareness makes a plain join of one whose Test is never NULL.
func (p *pusher) dropNullAwareness(j *plan.Join) {
	if j.Test != nil && neverNull(j.Test, func(col *expr.Column) bool { return p.est.NotNull(p.est.inputWith(j, col), col) }) {
		mergeTest(j)
	}
}

// mergeTest makes the Test a condition like the others.
func mergeTest(j *plan.Join) {
	if j.Test != nil {
		j.On, j.Test = slices.Concat(j.On, expr.Conjuncts(j.Test)), nil
	}
}

// withDuplicates removes a DISTINCT from the top of a plan whose rows are only tested for existence.
func withDuplicates(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Aggregate:
		if len(n.Calls) == 0 && len(n.Keys) > 0 {
			return withDuplicates(n.Input)
		}
	case *plan.Project, *plan.Filter, *plan.Union:
		if !isVolatileNode(n) {
			rewriteInputs(n, withDuplicates)
		}
	}
	return n
}

// isVolatileNode reports whether one of the node's own expressions is volatile.
func isVolatileNode(n plan.Node) bool {
	return slices.ContainsFunc(plan.Expressions(n), func(e *expr.Expr) bool { return expr.IsVolatile(*e) })
}
