package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
)

// Alone returns which rows of the probe side and of the build side the join outputs on their own.
func (j *Join) Alone() (probe, build join.Alone) {
	var left, right join.Alone
	switch j.Kind {
	case plan.Left, plan.Single, plan.Anti:
		left = join.Unmatched
	case plan.Right:
		right = join.Unmatched
	case plan.Full:
		left, right = join.Unmatched, join.Unmatched
	case plan.Semi:
		left = join.Matched
	case plan.Mark:
		left = join.Marked
	}
	if j.BuildLeft {
		return right, left
	}
	return left, right
}

// tested returns what is computed for each pair of rows.
func (j *Join) tested() []expr.Expr {
	if j.Test == nil {
		return j.Residual
	}
	return append(slices.Clip(j.Residual), j.Test)
}

// equality is a condition between an expression of each side.
type equality struct {
	probe, build expr.Expr
	nullSafe     bool
}

// asEquality returns cond as an equality between the probe side's columns and the others.
func asEquality(cond expr.Expr, probeSide map[*expr.Column]bool) (equality, bool) {
	call, ok := cond.(*expr.Call)
	if !ok || call.Op != expr.OpEq && call.Op != expr.OpSame || expr.IsVolatile(cond) {
		return equality{}, false
	}
	readsOnly := func(e expr.Expr, probe bool) bool {
		cols := expr.Columns(e)
		return len(cols) > 0 && !slices.ContainsFunc(cols, func(c *expr.Column) bool { return probeSide[c] != probe })
	}
	for i, arg := range call.Args {
		if other := call.Args[1-i]; readsOnly(arg, true) && readsOnly(other, false) {
			return equality{arg, other, call.Op == expr.OpSame}, true
		}
	}
	return equality{}, false
}

// splitConditions makes keys of the conditions that can be, and leaves the rest in op.
func splitConditions(n *plan.Join, op *Join, probeSide map[*expr.Column]bool) (keys []equality) {
	for i, cond := range n.On {
		// A key is computed for every row, so one that can fail must have no guard.
		if key, ok := asEquality(cond, probeSide); ok && (i == 0 || !expr.CanFail(cond)) {
			keys = append(keys, key)
		} else {
			op.Residual = append(op.Residual, cond)
		}
	}
	if key, ok := asEquality(n.Test, probeSide); ok && len(n.On) == 0 && !key.nullSafe {
		op.NullAwareKey = true
		return []equality{key}
	}
	op.Test = n.Test
	return keys
}

// manyPerKey is the rows with one key from which visiting all pairs costs more than building the larger side.
const manyPerKey = 32

// wantsFirstMatch reports whether a join should probe with its left side, whatever
// its size. Only then can a row stop at its first match, rather than meet all the
// rows with its key.
func (p *planner) wantsFirstMatch(n *plan.Join) bool {
	if n.Kind.OutputsRight() {
		return false
	}
	var op Join
	var cols []*expr.Column
	for _, key := range splitConditions(n, &op, setOf(p.columnsOf(n.Left))) {
		cols = append(cols, expr.Columns(key.probe)...)
	}
	return len(op.Residual) > 0 && p.estimates.Rows(n.Left) > manyPerKey*p.estimates.Distinct(n.Left, cols)
}

func (p *planner) join(n *plan.Join) *Node {
	op := &Join{Kind: n.Kind, BuildLeft: n.BuildLeft && !p.wantsFirstMatch(n), Plain: p.TurboVersion < 2}
	probeSide, buildSide := n.Left, n.Right
	if op.BuildLeft {
		probeSide, buildSide = buildSide, probeSide
	}
	var keys []equality
	if p.prefersNestedLoop(p.estimates.Rows(buildSide)) {
		op.Residual, op.Test = n.On, n.Test
	} else {
		keys = splitConditions(n, op, setOf(p.columnsOf(probeSide)))
	}

	isTested := setOf(expr.Columns(op.tested()...))
	var probeCols, buildCols extension
	for _, key := range keys {
		op.Keys = append(op.Keys, JoinKey{probeCols.column(key.probe), buildCols.column(key.build), key.nullSafe})
	}
	joined := &Node{Op: op}
	for i, side := range []plan.Node{probeSide, buildSide} {
		cols := []*extension{&probeCols, &buildCols}[i]
		isOutput := n.Kind.OutputsRight() || side == n.Left
		for _, c := range p.columnsOf(side) {
			if used := isOutput && p.uses[c] > 0; used || isTested[c] {
				cols.column(c)
				if used {
					joined.Columns = append(joined.Columns, c)
				}
			}
		}
		joined.Inputs = append(joined.Inputs, cols.over(p.input(side, expr.Columns(cols.exprs...))))
	}
	if n.Kind == plan.Mark {
		joined.Columns = append(joined.Columns, n.Mark)
	}

	p.chooseMethod(op, joined.Inputs)
	joined.Spread = max(joined.Inputs[0].Spread, Morsels)
	if !op.Merge {
		p.addJoinFilters(joined, op, [2]plan.Node{probeSide, buildSide})
	}
	return joined
}
