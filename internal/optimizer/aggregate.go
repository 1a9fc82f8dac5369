package optimizer

import (
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// rewriteAggregates applies the rules on aggregates, from the bottom up. It
// follows join ordering, since only then is it known what an aggregate could pass.
func (o *optimizer) rewriteAggregates(n plan.Node) plan.Node {
	if o.cancelled() {
		return n
	}
	rewriteInputs(n, o.rewriteAggregates)
	if a, ok := n.(*plan.Aggregate); ok {
		return o.rewriteAggregate(a)
	}
	return n
}

func (o *optimizer) rewriteAggregate(a *plan.Aggregate) plan.Node {
	restored := passOn(nil, a.Keys)
	a = o.simplifyCalls(a, restored)
	if restored.Input = o.aggregateEagerly(a); restored.Input == nil {
		restored.Input = o.dropDependentKeys(a)
	}
	return simplifyProject(restored)
}

// simplifyCalls returns an aggregate with the cheapest form of each call, once.
// It adds the outputs of the old calls to restored.
func (o *optimizer) simplifyCalls(a *plan.Aggregate, restored *plan.Project) *plan.Aggregate {
	type function struct {
		name     plan.AggregateFunc
		distinct bool
	}
	simpler := &plan.Aggregate{Input: a.Input, Keys: a.Keys}
	notNull := func(col *expr.Column) bool { return o.est.NotNull(a.Input, col) }
	computed := exprMap[map[function]*expr.Column]{}
	for _, call := range a.Calls {
		call.Distinct = call.Distinct && (call.Func == plan.Count || call.Func == plan.Sum)
		arg := call.Arg
		if call.Func == plan.Count && !call.Distinct && (arg == nil || !isPinned(arg) && neverNull(arg, notNull)) {
			call.Arg, arg = nil, expr.Bool(true)
		}
		outputs, isNew := computed.at(arg)
		if isNew || expr.IsVolatile(arg) {
			*outputs = map[function]*expr.Column{}
		}
		define(restored, call.Out, memoized(*outputs, function{call.Func, call.Distinct}, func() *expr.Column {
			simpler.Calls = append(simpler.Calls, call)
			return call.Out
		}))
	}
	return simpler
}
