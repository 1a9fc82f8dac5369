package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

const (
	// minShrink is how many times smaller an early aggregate must make a side of a join.
	minShrink = 5
	// minJoinedShare is the share of that side that the join must keep. Otherwise
	// its runtime filter does more good.
	minJoinedShare = 0.5
	// maxSafePrecision is the most digits that values can have if no sum of them is to overflow.
	maxSafePrecision = 24
)

// aggregateEagerly splits an aggregate over a join into a partial one below the
// join and a final one above, or returns nil. Rows of one side that agree in all
// that the join and the keys read meet the same partners and end in the same
// groups, so they can be combined first.
func (o *optimizer) aggregateEagerly(a *plan.Aggregate) plan.Node {
	input, defs := a.Input, definitions(nil)
	if p, ok := input.(*plan.Project); ok && !isVolatileNode(p) {
		input, defs = p.Input, definedBy(p)
	}
	j, ok := input.(*plan.Join)
	if !ok || j.Kind != plan.Inner && j.Kind != plan.Left || isVolatileNode(j) || o.cancelled() {
		return nil
	}
	calls := slices.Clone(a.Calls)
	var args []expr.Expr
	for i := range calls {
		if call := &calls[i]; call.Arg != nil {
			call.Arg = defs.inline(call.Arg)
			args = append(args, call.Arg)
		}
	}
	if !every(calls, canRunEarly) {
		return nil
	}
	keys := &plan.Project{}
	for _, key := range a.Keys {
		define(keys, key, defs.inline(key))
	}

	join := *j
	sides := join.Inputs()
	if o.est.Rows(j.Left) < o.est.Rows(j.Right) {
		slices.Reverse(sides)
	}
	for _, side := range sides {
		columns := o.est.outputs.of(*side)
		padded := j.Kind == plan.Left && *side == j.Right
		// A padded row has no partial result, so it must be one that the calls skip.
		if !columns.hasAll(expr.Columns(args...)) || padded && !every(args, func(arg expr.Expr) bool { return expr.NullIf(arg, columns.has) }) {
			continue
		}
		partial := &plan.Aggregate{Input: *side, Keys: columns.pick(expr.Columns(slices.Concat(j.On, keys.Exprs)...))}
		rows := o.est.Rows(*side)
		if len(partial.Keys) == 0 || rows < minShrink*o.est.Rows(partial) || o.est.Rows(j) < minJoinedShare*rows {
			continue
		}
		results := addPartialCalls(partial, calls, padded)
		*side = o.rewriteAggregate(partial)
		o.est.chooseBuildSide(&join, func(n plan.Node) float64 { return widthOf(n.Columns()) })
		keys.Input = &join
		return o.combinePartials(a, keys, results)
	}
	return nil
}

// canRunEarly reports whether a call can be split, and can safely see rows that a join would remove.
func canRunEarly(call plan.AggregateCall) bool {
	if call.Arg == nil {
		return true
	}
	mayOverflow := call.Func == plan.Sum && call.Arg.Type().Precision > maxSafePrecision && expr.BoundsOf(call.Arg) == nil
	return !call.Distinct && !mayOverflow && !isPinned(call.Arg)
}

// addPartialCalls has partial compute calls, and returns what each contributes to a joined row.
func addPartialCalls(partial *plan.Aggregate, calls []plan.AggregateCall, padded bool) (results []expr.Expr) {
	for _, call := range calls {
		call.Out = expr.NewColumn(call.Out.Name, call.Out.Type())
		partial.Calls = append(partial.Calls, call)
		switch {
		case !padded || call.Func != plan.Count:
			results = append(results, call.Out)
		case call.Arg == nil:
			results = append(results, orElse(call.Out, 1)) // the padded row is still a row
		default:
			results = append(results, orElse(call.Out, 0))
		}
	}
	return results
}

// combinePartials computes the outputs of a from a projection of its keys and each call's partial results.
func (o *optimizer) combinePartials(a *plan.Aggregate, keys *plan.Project, results []expr.Expr) plan.Node {
	if len(a.Keys) > 0 && o.est.unique(keys, a.Keys) {
		whole := &plan.Project{Input: keys.Input, Exprs: keys.Exprs, Out: keys.Out}
		for i, call := range a.Calls {
			define(whole, call.Out, results[i])
		}
		return whole
	}
	partials := &plan.Project{Input: keys.Input, Exprs: keys.Exprs, Out: keys.Out}
	final := &plan.Aggregate{Input: partials, Keys: a.Keys}
	restored := passOn(nil, a.Keys)
	for i, call := range a.Calls {
		out, result := call.Out, expr.Expr(call.Out)
		arg, ok := results[i].(*expr.Column)
		if !ok {
			arg = expr.NewColumn(out.Name, out.Type())
		}
		define(partials, arg, results[i])
		if call.Arg = arg; call.Func == plan.Count {
			call.Func, call.Out = plan.Sum, expr.NewColumn(out.Name, vector.DecimalType(vector.MaxPrecision, 0))
			if result = expr.Must(expr.Cast(call.Out, out.Type())); len(a.Keys) == 0 {
				result = orElse(result, 0)
			}
		}
		final.Calls = append(final.Calls, call)
		define(restored, out, result)
	}
	restored.Input = o.dropDependentKeys(final)
	return restored
}

// orElse replaces a NULL count.
func orElse(count expr.Expr, value int64) expr.Expr {
	return expr.Must(expr.Apply("coalesce", count, &expr.Literal{Value: vector.IntValue(count.Type(), value)}))
}
