package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// conjunct is a condition that is not an AND, with what rules ask about it.
type conjunct struct {
	cond   expr.Expr
	cols   []*expr.Column
	pinned bool
	// redundant marks a condition that follows from another. It is worth
	// testing on a table, but not on the pairs of a join.
	redundant bool
}

// conjunctsOf splits conditions, keeping their order. TRUE gives nothing, so a
// literal among the results rejects every row.
func conjunctsOf(conds ...expr.Expr) (split []conjunct) {
	for _, cond := range conds {
		for _, term := range expr.Conjuncts(cond) {
			for _, factor := range factorOr(term) {
				split = append(split, conjunct{cond: factor, cols: expr.Columns(factor), pinned: isPinned(factor)})
			}
		}
	}
	return split
}

// rewritten returns the conjuncts of cond, which takes the place of c.
func (c conjunct) rewritten(cond expr.Expr) []conjunct {
	split := conjunctsOf(cond)
	for i := range split {
		split[i].redundant = c.redundant
	}
	return split
}

// strictColumns returns columns that are not NULL in any row that passes c.
func (c conjunct) strictColumns() []*expr.Column {
	const maxColumns = 8 // each costs a walk over the condition
	if len(c.cols) > maxColumns {
		return nil
	}
	return where(c.cols, func(col *expr.Column) bool { return expr.RejectsNulls(c.cond, only(col)) })
}

func only(col *expr.Column) func(*expr.Column) bool {
	return func(other *expr.Column) bool { return other == col }
}

// conditionsOf returns the conditions in order, without repeats.
func conditionsOf(conjuncts []conjunct) (conds []expr.Expr) {
	seen := exprMap[struct{}]{}
	for _, c := range conjuncts {
		if _, isNew := seen.at(c.cond); isNew || expr.IsVolatile(c.cond) {
			conds = append(conds, c.cond)
		}
	}
	return conds
}

// filtered returns n under a Filter, if there is anything to test.
func filtered(n plan.Node, conjuncts []conjunct) plan.Node {
	if len(conjuncts) == 0 || isEmpty(n) {
		return n
	}
	if f, ok := n.(*plan.Filter); ok {
		n, conjuncts = f.Input, slices.Concat(conjunctsOf(f.Conditions...), conjuncts)
	}
	return &plan.Filter{Input: n, Conditions: conditionsOf(conjuncts)}
}
