package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// liftOrder returns a plan with the rows of n, and the keys that put them in n's order, if it has one.
func liftOrder(n plan.Node) (plan.Node, []plan.SortKey) {
	switch n := n.(type) {
	case *plan.Sort:
		return n.Input, n.Keys
	case *plan.Filter:
		if input, order := liftOrder(n.Input); order != nil {
			return filter(input, n.Conditions), order
		}
	case *plan.Project:
		if input, order := liftOrder(n.Input); order != nil {
			return extend(input, n.Exprs, n.Out), order
		}
	case *plan.Limit:
		if input, order := liftOrder(n.Input); order != nil {
			return limitPer(n, input, n.Per, order), order
		}
	}
	return n, nil
}

// limitPer applies the offset and count of n to each group of input, taken in the given order.
func limitPer(n *plan.Limit, input plan.Node, per []*expr.Column, order []plan.SortKey) plan.Node {
	return &plan.Limit{Input: Sort(input, slices.Concat(ascending(per), order)), Offset: n.Offset, Count: n.Count, Per: per}
}

// Sort orders input by the first key on each column.
func Sort(input plan.Node, keys []plan.SortKey) plan.Node {
	sort, seen := &plan.Sort{Input: input}, columnSet{}
	for _, key := range keys {
		if !seen[key.Column] {
			seen[key.Column] = true
			sort.Keys = append(sort.Keys, key)
		}
	}
	if len(sort.Keys) == 0 {
		return input
	}
	return sort
}

func ascending(cols []*expr.Column) []plan.SortKey {
	keys := make([]plan.SortKey, len(cols))
	for i, col := range cols {
		keys[i] = plan.SortKey{Column: col, NullsFirst: true}
	}
	return keys
}
