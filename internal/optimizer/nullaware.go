package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

const (
	// A join with a Test visits all pairs that its other conditions give. Past
	// these it is cheaper to read its right side three times.
	manyPairsPerRow = 32
	manyPairs       = 1 << 20
	// maxRepeatedNodes bounds what is copied, and so how fast nested copies can grow.
	maxRepeatedNodes = 32
)

// splitNullAware rewrites the correlated IN and NOT IN joins below n that would
// visit many pairs, so that each question is a look-up.
func (o *optimizer) splitNullAware(n plan.Node) plan.Node {
	rewriteInputs(n, o.splitNullAware)
	j, ok := n.(*plan.Join)
	if !ok || j.Test == nil || len(j.On) == 0 || slices.ContainsFunc(conditionsAndTest(j), isPinned) || !isRepeatable(j.Right) {
		return n
	}
	value, item, ok := joinKey(j.Test, o.est.outputs.of(j.Right))
	if _, isEquality := expr.As(j.Test, expr.OpEq); !ok || !isEquality {
		return n
	}
	pairs := o.est.Rows(&plan.Join{Kind: plan.Inner, Left: j.Left, Right: j.Right, On: j.On})
	if pairs < max(manyPairs, manyPairsPerRow*(o.est.Rows(j.Left)+o.est.Rows(j.Right))) {
		return n
	}

	// exists marks the left rows that have a pair among the right rows that pass only.
	left := j.Left
	exists := func(on []expr.Expr, only ...expr.Expr) *expr.Column {
		right, copies := plan.Clone(j.Right)
		o.est.inherit(right, j.Right)
		if len(only) > 0 {
			right = &plan.Filter{Input: right, Conditions: renamed(only, copies)}
		}
		mark := expr.NewColumn("exists", vector.Boolean.Type())
		left = &plan.Join{Kind: plan.Mark, Left: left, Right: right, On: renamed(on, copies), Mark: mark}
		return mark
	}
	isNull := func(e expr.Expr) expr.Expr { return expr.Must(expr.Apply(expr.OpIsNull, e)) }
	found := exists(conditionsAndTest(j))
	unknown := expr.Or(exists(j.On, isNull(item)), expr.And(isNull(value), exists(j.On)))
	verdict := expr.Or(found, expr.And(unknown, expr.Null(vector.Boolean.Type())))

	if j.Kind == plan.Anti {
		return passOn(&plan.Filter{Input: left, Conditions: []expr.Expr{expr.Not(verdict)}}, j.Left.Columns())
	}
	project := passOn(left, j.Left.Columns())
	define(project, j.Mark, verdict)
	return project
}

func renamed(exprs []expr.Expr, copies map[*expr.Column]*expr.Column) []expr.Expr {
	out := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		out[i] = expr.Replace(e, func(e expr.Expr) expr.Expr {
			if c, ok := e.(*expr.Column); ok && copies[c] != nil {
				return copies[c]
			}
			return nil
		})
	}
	return out
}

// isRepeatable reports whether a plan is small, and sure to give the same rows each time it runs.
func isRepeatable(root plan.Node) bool {
	nodes, same := 0, true
	plan.Walk(root, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Limit:
			same = false
		case *plan.Aggregate:
			same = same && !slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool {
				return c.Func == plan.AnyValue || c.Func == plan.Sum && c.Out.Type().IsFloat()
			})
		}
		nodes++
		same = same && nodes <= maxRepeatedNodes && !isVolatileNode(n)
		return same
	})
	return same
}
