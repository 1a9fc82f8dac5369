package optimizer

import (
	"cmp"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// maxRecheckedKeys bounds the keys that are each tested against all the others.
const maxRecheckedKeys = 16

// dropDependentKeys turns the keys that other keys determine into AnyValue
// calls, which are neither hashed nor compared.
func (o *optimizer) dropDependentKeys(a *plan.Aggregate) plan.Node {
	if len(a.Keys) < 2 {
		return a
	}
	needed := o.est.dependenciesOf(a.Input).determinants(a.Keys)
	if len(needed) == len(a.Keys) {
		return a
	}
	// The calls are to define the dropped columns, so the input must define others.
	clone, copies := plan.Clone(a)
	o.est.inherit(clone, a)
	cloned := clone.(*plan.Aggregate)
	reduced := &plan.Aggregate{Input: cloned.Input, Calls: cloned.Calls}
	restored := &plan.Project{Input: reduced}
	for i, call := range a.Calls {
		reduced.Calls[i].Out = call.Out
		define(restored, call.Out, call.Out)
	}
	for _, key := range a.Keys {
		if slices.Contains(needed, key) {
			reduced.Keys = append(reduced.Keys, copies[key])
			define(restored, key, copies[key])
		} else {
			reduced.Calls = append(reduced.Calls, plan.AggregateCall{Func: plan.AnyValue, Arg: copies[key], Determined: true, Out: key})
			define(restored, key, key)
		}
	}
	return restored
}

// determinants returns a few of cols that determine the rest, narrow ones by
// preference. There is at least one: without keys, no input would yield a row.
func (d *dependencies) determinants(cols []*expr.Column) (needed []*expr.Column) {
	cols = slices.Clone(cols)
	slices.SortStableFunc(cols, func(a, b *expr.Column) int { return cmp.Compare(columnWidth(a), columnWidth(b)) })
	known := d.closure(nil)
	for _, col := range cols {
		if !known.has(col) {
			known.include(col)
			needed = append(needed, col)
		}
	}
	if len(needed) == 0 {
		return cols[:1]
	}
	// A later column may have made an earlier one superfluous.
	for i := min(len(needed)-1, maxRecheckedKeys) - 1; i >= 0; i-- {
		if others := slices.Concat(needed[:i], needed[i+1:]); d.closure(others).has(needed[i]) {
			needed = others
		}
	}
	return needed
}
