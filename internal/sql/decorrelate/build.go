package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// NodeSize is what a node counts for in [Planner.Grow], where an operand or a column counts one.
const NodeSize = 16

// Repeat accounts for one more use of e. Shared operands cost no memory, but every later pass visits each use.
func (p *Planner) Repeat(e expr.Expr) {
	expr.Walk(e, func(expr.Expr) bool {
		p.Grow(1)
		return true
	})
}

func (p *Planner) clone(root plan.Node) (plan.Node, map[*expr.Column]*expr.Column) {
	plan.Walk(root, func(n plan.Node) bool {
		p.Grow(NodeSize)
		for _, e := range plan.Expressions(n) {
			p.Repeat(*e)
		}
		return true
	})
	root, copies := plan.Clone(root)
	p.Grow(len(copies))
	return root, copies
}

// substitution gives the expressions that replace some columns.
type substitution map[*expr.Column]expr.Expr

func renaming(copies map[*expr.Column]*expr.Column) substitution {
	s := make(substitution, len(copies))
	for col, other := range copies {
		s[col] = other
	}
	return s
}

func (p *Planner) substitute(e expr.Expr, s substitution) expr.Expr {
	return expr.Replace(e, func(e expr.Expr) expr.Expr {
		col, ok := e.(*expr.Column)
		if !ok || s[col] == nil {
			return nil
		}
		p.Repeat(s[col])
		return s[col]
	})
}

func (p *Planner) substituteAll(exprs []expr.Expr, s substitution) []expr.Expr {
	results := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		results[i] = p.substitute(e, s)
	}
	return results
}

var zero = &expr.Literal{Value: vector.IntValue(vector.BigInt.Type(), 0)}

// apply builds a well-typed call, which may still be too large.
func (p *Planner) apply(op expr.Op, args ...expr.Expr) expr.Expr {
	e, err := expr.Apply(op, args...)
	if err != nil {
		p.Refuse("an expression of this size with a subquery")
	}
	return e
}

func (p *Planner) orZero(count *expr.Column) expr.Expr { return p.apply("coalesce", count, zero) }

func (p *Planner) when(cond, then, otherwise expr.Expr) expr.Expr {
	if expr.Equal(cond, expr.Bool(true)) {
		return then
	}
	return p.apply(expr.OpCase, cond, then, otherwise)
}

// Same returns the conditions that a and b are equal, or both NULL, place by place.
func Same(a, b []*expr.Column) []expr.Expr {
	conds := make([]expr.Expr, len(a))
	for i := range a {
		conds[i] = expr.Must(expr.Apply(expr.OpSame, a[i], b[i]))
	}
	return conds
}

// Unique returns the first occurrence of each column.
func Unique(cols []*expr.Column) []*expr.Column { return expr.Columns(expr.Exprs(cols)...) }

// define returns a new column for the values of e.
func define(name string, e expr.Expr) *expr.Column {
	col := expr.NewColumn(name, e.Type())
	col.Bounds = expr.BoundsOf(e)
	return col
}

func copyColumns(cols []*expr.Column) []*expr.Column {
	copies := make([]*expr.Column, len(cols))
	for i, col := range cols {
		copies[i] = col.Copy()
	}
	return copies
}

func filter(input plan.Node, conds []expr.Expr) plan.Node {
	if len(conds) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conditions: conds}
}

// extend passes on all columns of input, and defines out[i] as exprs[i] where they differ.
func extend(input plan.Node, exprs []expr.Expr, out []*expr.Column) plan.Node {
	passed := input.Columns()
	project := &plan.Project{Input: input, Exprs: expr.Exprs(passed), Out: slices.Clone(passed)}
	for i, e := range exprs {
		if e != out[i] {
			project.Exprs, project.Out = append(project.Exprs, e), append(project.Out, out[i])
		}
	}
	if len(project.Out) == len(passed) {
		return input
	}
	return project
}

// mirror swaps the sides of an Inner or Right join.
func mirror(n *plan.Join) *plan.Join {
	swapped := &plan.Join{Kind: n.Kind, Left: n.Right, Right: n.Left, On: n.On}
	if n.Kind == plan.Right {
		swapped.Kind = plan.Left
	}
	return swapped
}
