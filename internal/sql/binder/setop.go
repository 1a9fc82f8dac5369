package binder

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

func (b *binder) setOp(op *ast.SetOp, s scope) *Result {
	b.enter(op)
	defer b.leave()
	inputs := make([]*Result, len(op.Inputs))
	for i, input := range op.Inputs {
		b.produce(decorrelate.NodeSize)
		inputs[i] = b.body(input, s)
	}
	branches, names := b.align(op, inputs), inputs[0].Names
	switch {
	case op.Op == ast.Union:
		all := union(branches, names)
		r := &Result{Root: all, Columns: slices.Clone(all.Out), Names: names}
		if !op.All {
			r.Root = distinctRows(all, all.Out)
		}
		return r
	case op.All:
		return b.countedSetOp(op, branches, names)
	}
	left, right := branches[0], branches[1]
	join := &plan.Join{Kind: plan.Semi, Left: left.Input, Right: right.Input, On: decorrelate.Same(left.From, right.From)}
	if op.Op == ast.Except {
		join.Kind = plan.Anti
	}
	return &Result{Root: distinctRows(join, left.From), Columns: left.From, Names: names}
}

// align casts the inputs of a set operation to common types.
func (b *binder) align(op *ast.SetOp, inputs []*Result) []plan.Branch {
	types := expr.Types(inputs[0].Columns)
	for i, input := range inputs {
		if len(input.Columns) != len(types) {
			b.fail(op.Inputs[i], "%s has %s in its first query but %d in this one", op.Op, count(len(types), "column"), len(input.Columns))
		}
		for c, col := range input.Columns {
			var err error
			if types[c], err = expr.CommonType(types[c], col.Type()); err != nil {
				b.fail(op.Inputs[i], "column %d of %s: %w", c+1, op.Op, err)
			}
		}
	}
	branches := make([]plan.Branch, len(inputs))
	for i, input := range inputs {
		exprs := make([]expr.Expr, len(types))
		for c, col := range input.Columns {
			exprs[c] = b.cast(op.Inputs[i], col, types[c])
		}
		branches[i].Input, branches[i].From = b.planner.Extend(input.Root, exprs)
	}
	return branches
}

func union(branches []plan.Branch, names []string) *plan.Union {
	u := &plan.Union{Branches: branches}
	for c, first := range branches[0].From {
		out := first.Copy()
		out.Name = names[c]
		for _, branch := range branches[1:] {
			if bounds := branch.From[c].Bounds; bounds != nil && out.Bounds != nil {
				out.Bounds = new(out.Bounds.Union(*bounds))
			} else {
				out.Bounds = nil
			}
		}
		u.Out = append(u.Out, out)
	}
	return u
}

// countedSetOp plans INTERSECT ALL and EXCEPT ALL: it counts each row on both sides, and repeats it as often as is due.
func (b *binder) countedSetOp(op *ast.SetOp, branches []plan.Branch, names []string) *Result {
	for i := range branches {
		tags := []expr.Expr{expr.Null(vector.Boolean.Type()), expr.Null(vector.Boolean.Type())}
		tags[i] = expr.Bool(true)
		input, cols := b.planner.Extend(branches[i].Input, tags)
		branches[i] = plan.Branch{Input: input, From: slices.Concat(branches[i].From, cols)}
	}
	all := union(branches, slices.Concat(names, []string{"left", "right"}))
	keys, tags := slices.Clip(all.Out[:len(names)]), all.Out[len(names):]
	g := grouping{roles: map[*expr.Column]role{}}
	left, right := g.addCall(plan.Count, tags[0], false), g.addCall(plan.Count, tags[1], false)
	copies := b.apply(op, "-", left, right)
	if op.Op == ast.Intersect {
		copies = b.apply(op, "least", left, right)
	}
	groups := &plan.Aggregate{Input: all, Keys: keys, Calls: g.calls}
	return &Result{Root: b.repeatRows(op, groups, keys, copies), Columns: slices.Clone(keys), Names: names}
}

// repeatRows outputs cols of each row of node as many times as copies says, up to 2^40.
// Each step cuts a row's copies into at most 16 runs, a row for each, until runs are one long.
func (b *binder) repeatRows(at ast.Node, node plan.Node, cols []*expr.Column, copies expr.Expr) plan.Node {
	const fanOut = 16
	for length := int64(1) << 36; length > 0; length /= fanOut {
		start := expr.NewColumn("start", vector.BigInt.Type())
		start.Bounds = &vector.Bounds{Max: length * fanOut}
		starts := &plan.Values{Out: []*expr.Column{start}}
		for i := range int64(fanOut) {
			starts.Rows = append(starts.Rows, []expr.Expr{bigInt(i * length)})
		}
		runs, out := b.planner.Project(node, append(expr.Exprs(cols), copies), func(int) string { return "copies" })
		total := out[len(cols)]
		node = &plan.Join{Left: runs, Right: starts, On: []expr.Expr{b.apply(at, expr.OpLt, start, total)}}
		copies = b.apply(at, "least", b.apply(at, "-", total, start), bigInt(length))
		b.grow(3*decorrelate.NodeSize + len(cols))
	}
	return node
}
