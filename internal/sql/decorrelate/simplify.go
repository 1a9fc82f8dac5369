package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// existence strips the nodes that do not change whether n has a row.
func existence(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return existence(n.Input)
	case *plan.Sort:
		return existence(n.Input)
	case *plan.Limit:
		if keepsFirstRow(n) {
			return existence(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return &plan.Values{Rows: [][]expr.Expr{nil}}
		}
		return existence(n.Input)
	}
	return n
}

// extremum reduces the rows of an uncorrelated x < ANY (…) to the one that decides it,
// so that the join does not compare all pairs. It leaves other tests as they are.
func (p *Planner) extremum(root plan.Node, test expr.Expr) (plan.Node, expr.Expr) {
	cmp, ok := test.(*expr.Call)
	if !ok || cmp.Op != expr.OpLt && cmp.Op != expr.OpLe || len(freeColumns(root)) > 0 {
		return root, test
	}
	inner := setOf(root.Columns())
	for side, extreme := range []plan.AggregateFunc{plan.Min, plan.Max} {
		arg := cmp.Args[side]
		if !inner.hasAll(expr.Columns(arg)) || inner.hasAny(expr.Columns(cmp.Args[1-side])) {
			continue
		}
		best := plan.AggregateCall{Func: extreme, Arg: arg, Out: define(string(extreme), arg)}
		rows := plan.AggregateCall{Func: plan.Count, Out: expr.NewColumn("rows", vector.BigInt.Type())}
		values := plan.AggregateCall{Func: plan.Count, Arg: arg, Out: expr.NewColumn("values", vector.BigInt.Type())}
		args := slices.Clone(cmp.Args)
		args[side] = best.Out
		unknown := expr.And(p.apply(expr.OpLt, values.Out, rows.Out), expr.Null(vector.Boolean.Type()))
		return &plan.Aggregate{Input: root, Calls: []plan.AggregateCall{best, rows, values}},
			expr.And(p.apply(expr.OpLt, zero, rows.Out), expr.Or(p.apply(cmp.Op, args...), unknown))
	}
	return root, test
}

// row is a subquery that only computes on a single row: that of an ungrouped
// aggregate, or of no table. The computing can be left to the outer query.
type row struct {
	aggregate *plan.Aggregate // or nil
	conds     []expr.Expr     // whether the row is kept
	values    substitution
}

// soleRow returns n as a row, if it is one and is better joined as one.
func (u *unnester) soleRow(n plan.Node) (row, bool) {
	r, ok := u.peel(n)
	return r, ok && (r.aggregate == nil || u.correlated(n))
}

func (u *unnester) peel(n plan.Node) (r row, ok bool) {
	switch n := n.(type) {
	case *plan.Values:
		return row{values: substitution{}}, len(n.Rows) == 1 && len(n.Out) == 0
	case *plan.Aggregate:
		return row{aggregate: n, values: substitution{}}, len(n.Keys) == 0
	case *plan.Sort:
		return u.peel(n.Input)
	case *plan.Limit:
		if keepsFirstRow(n) {
			return u.peel(n.Input)
		}
	case *plan.Filter:
		if r, ok = u.peel(n.Input); ok && !ownVolatile(n) {
			r.conds = append(r.conds, u.substituteAll(n.Conditions, r.values)...)
			return r, true
		}
	case *plan.Project:
		if r, ok = u.peel(n.Input); ok && !ownVolatile(n) {
			for i, e := range u.substituteAll(n.Exprs, r.values) {
				r.values[n.Out[i]] = e
			}
			return r, true
		}
	}
	return row{}, false
}

// joinSoleRow returns the value of a subquery that is r, and the join that it needs, if any.
func (u *unnester) joinSoleRow(s *subquery, r row) (*plan.Join, expr.Expr) {
	var value, otherwise expr.Expr = expr.Bool(true), expr.Bool(false)
	switch {
	case s.value != nil:
		value, otherwise = s.value, expr.Null(s.value.Type())
	case s.test != nil:
		value = s.test
	}
	value = u.when(expr.And(r.conds...), u.substitute(value, r.values), otherwise)
	if r.aggregate == nil {
		return nil, value
	}

	// An outer row without a match sees NULL in every call. That is wrong only for a
	// count, and does not matter where another call makes the value NULL anyway.
	counts, nulls := substitution{}, columnSet{}
	for _, call := range r.aggregate.Calls {
		if call.Func == plan.Count {
			counts[call.Out] = u.orZero(call.Out)
		} else {
			nulls[call.Out] = true
		}
	}
	if !expr.NullIf(value, nulls.has) {
		value = u.substitute(value, counts)
	}
	u.sparse = r.aggregate
	f := u.unnest(r.aggregate)
	return &plan.Join{Kind: plan.Left, Right: f.node, On: f.on}, value
}
