// Package decorrelate replaces subqueries with joins.
//
// Within an expression, a subquery is a placeholder column. A [Planner] hands out
// placeholders and builds the nodes that read them, joining each subquery to the
// node's input. The columns of that input which the subquery reads are its
// correlation. Columns from further out count as constants, until the query around
// is joined in its turn.
//
// Correlation is removed in one of two ways. Where possible, the predicates that
// hold it are pulled up and become the join's condition. Otherwise the distinct
// outer values, the domain, are pushed down into the subquery, which then computes
// its result for all of them at once (Neumann and Kemper, "Unnesting Arbitrary Queries").
package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// Planner builds the nodes of one statement. It gives up through its two
// functions, which must then panic rather than return.
type Planner struct {
	// Grow is told how many nodes, columns or operands were copied, and may give up.
	Grow func(size int)
	// Refuse gives up on a construct that cannot be planned.
	Refuse func(what string)

	subqueries map[*expr.Column]*subquery // by placeholder
}

// subquery is what a placeholder stands for. With neither value nor test, that is EXISTS.
type subquery struct {
	root  plan.Node
	value *expr.Column // of a scalar subquery
	test  expr.Expr    // of ANY

	free   []*expr.Column // what root reads from outside
	reads  []*expr.Column // and what test does
	joined bool           // root's columns are taken, so another join needs a clone
}

// Scalar returns a placeholder for a column of the only row of root, or NULL if there is none.
func (p *Planner) Scalar(root plan.Node, value *expr.Column) expr.Expr {
	return p.placeholder("subquery", value.Type(), &subquery{root: root, value: value})
}

// Exists returns a placeholder for whether root has a row.
func (p *Planner) Exists(root plan.Node) expr.Expr {
	return p.placeholder("exists", vector.Boolean.Type(), &subquery{root: existence(root)})
}

// Any returns a placeholder for the three-valued OR of test over the rows of root.
func (p *Planner) Any(root plan.Node, test expr.Expr) expr.Expr {
	root, test = p.extremum(root, test)
	return p.placeholder("any", vector.Boolean.Type(), &subquery{root: root, test: test})
}

func (p *Planner) placeholder(name string, t vector.Type, s *subquery) expr.Expr {
	s.free = freeColumns(s.root)
	s.reads = s.free
	if s.test != nil {
		s.reads = slices.Concat(s.free, slices.DeleteFunc(p.Reads(s.test), setOf(s.root.Columns()).has))
	}
	if p.subqueries == nil {
		p.subqueries = map[*expr.Column]*subquery{}
	}
	col := expr.NewColumn(name, t)
	p.subqueries[col] = s
	return col
}

// Reads returns the columns that e reads, itself or through its subqueries. They may repeat.
func (p *Planner) Reads(e expr.Expr) []*expr.Column {
	var cols []*expr.Column
	for _, col := range expr.Columns(e) {
		if s := p.subqueries[col]; s != nil {
			cols = append(cols, s.reads...)
		} else {
			cols = append(cols, col)
		}
	}
	return cols
}

// placeholders returns those that exprs read.
func (p *Planner) placeholders(exprs ...expr.Expr) []*expr.Column {
	if len(p.subqueries) == 0 {
		return nil
	}
	return slices.DeleteFunc(expr.Columns(exprs...), func(col *expr.Column) bool { return p.subqueries[col] == nil })
}

// Filter keeps the rows of input that meet all conds. It may add columns.
func (p *Planner) Filter(input plan.Node, conds []expr.Expr) plan.Node {
	// What is safe to do early goes below all joins, where it shrinks their domains too.
	var early, late []expr.Expr
	for _, cond := range conds {
		if len(p.placeholders(cond)) == 0 && (len(late) == 0 || isSafe(cond)) {
			early = append(early, cond)
		} else {
			late = append(late, cond)
		}
	}
	if len(late) == 0 {
		return filter(input, early)
	}
	o := p.newOuter(filter(input, early))
	for _, cond := range late {
		o.restrict(cond)
	}
	return o.node
}

// Project outputs exprs, and returns the column of each. New columns are named by name.
func (p *Planner) Project(input plan.Node, exprs []expr.Expr, name func(i int) string) (*plan.Project, []*expr.Column) {
	if len(p.placeholders(exprs...)) > 0 {
		o := p.newOuter(input)
		exprs = slices.Clone(exprs)
		for i, e := range exprs {
			exprs[i] = o.resolve(e, nil)
		}
		input = o.node
	}
	project := &plan.Project{Input: input}
	available, passed := setOf(input.Columns()), columnSet{}
	cols := make([]*expr.Column, len(exprs))
	for i, e := range exprs {
		col, ok := e.(*expr.Column)
		if !ok || !available[col] {
			col = define(name(i), e)
		}
		if cols[i] = col; !passed[col] {
			passed[col] = true
			project.Exprs, project.Out = append(project.Exprs, e), append(project.Out, col)
		}
	}
	return project, cols
}

// Extend is like Project, but also passes on the columns of input.
func (p *Planner) Extend(input plan.Node, exprs []expr.Expr) (plan.Node, []*expr.Column) {
	passed := input.Columns()
	all := append(expr.Exprs(passed), exprs...)
	project, cols := p.Project(input, all, func(i int) string { return all[i].String() })
	if len(project.Out) == len(passed) {
		return input, cols[len(passed):]
	}
	return project, cols[len(passed):]
}

// Aggregate computes calls, which it takes over, for each group of input.
func (p *Planner) Aggregate(input plan.Node, keys []*expr.Column, calls []plan.AggregateCall) plan.Node {
	o := p.newOuter(input)
	for i, call := range calls {
		if call.Arg != nil {
			calls[i].Arg = o.resolve(call.Arg, nil)
		}
	}
	return &plan.Aggregate{Input: o.node, Keys: keys, Calls: calls}
}

// Join makes an inner or outer join. It may add columns.
func (p *Planner) Join(kind plan.JoinKind, left, right plan.Node, on []expr.Expr) plan.Node {
	placeholders := p.placeholders(on...)
	switch {
	case len(placeholders) == 0:
		return &plan.Join{Kind: kind, Left: left, Right: right, On: on}
	case kind == plan.Inner:
		return p.Filter(&plan.Join{Left: left, Right: right}, on)
	case kind == plan.Right:
		return p.Join(plan.Left, right, left, on)
	}

	l, r := p.newOuter(left), p.newOuter(right)
	var readsBoth, mayFail bool
	for _, col := range placeholders {
		s := p.subqueries[col]
		readsBoth = readsBoth || l.columns.hasAny(s.reads) && r.columns.hasAny(s.reads)
		mayFail = mayFail || canFail(s.root) || s.value != nil && rowsOf(s.root) == many
	}
	if kind == plan.Left && (readsBoth || mayFail) {
		// The subqueries must see pairs, so the matches of a left row become a subquery themselves.
		matches := p.Filter(right, on)
		f := l.unnester(freeColumns(matches), nil).unnest(matches)
		return &plan.Join{Kind: plan.Left, Left: left, Right: f.node, On: f.on}
	}
	if readsBoth {
		p.Refuse("a subquery that reads both sides of a FULL JOIN")
	}
	values := substitution{}
	for _, col := range placeholders {
		side := l
		if r.columns.hasAny(p.subqueries[col].reads) {
			side = r
		}
		values[col] = side.resolve(col, nil)
	}
	return &plan.Join{Kind: kind, Left: l.node, Right: r.node, On: p.substituteAll(on, values)}
}
