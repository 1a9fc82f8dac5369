package plan

import (
	"fmt"
	"slices"

	"github.com/spillway/spillway/expr"
)

// Walk calls visit on n and, wherever that returns true, on its inputs.
func Walk(n Node, visit func(Node) bool) {
	if !visit(n) {
		return
	}
	for _, input := range n.Inputs() {
		Walk(*input, visit)
	}
}

// Expressions returns the places that hold the node's expressions, so that a
// rewrite can replace them. None holds nil. Keys are columns, and are not among them.
func Expressions(n Node) []*expr.Expr {
	var places []*expr.Expr
	add := func(exprs []expr.Expr) {
		for i := range exprs {
			places = append(places, &exprs[i])
		}
	}
	switch n := n.(type) {
	case *Values:
		for _, row := range n.Rows {
			add(row)
		}
	case *Filter:
		add(n.Conditions)
	case *Project:
		add(n.Exprs)
	case *Join:
		add(n.On)
		if n.Test != nil {
			places = append(places, &n.Test)
		}
	case *Aggregate:
		for i := range n.Calls {
			if call := &n.Calls[i]; call.Arg != nil {
				places = append(places, &call.Arg)
			}
		}
	}
	return places
}

// Reads returns the columns that the node itself uses, in expressions or as keys, each once.
func Reads(n Node) []*expr.Column {
	var used []expr.Expr
	switch n := n.(type) {
	case *Values: // it may have millions of cells
		return nil
	case *Aggregate:
		used = expr.Exprs(n.Keys)
	case *Sort:
		for _, key := range n.Keys {
			used = append(used, key.Column)
		}
	case *Limit:
		used = expr.Exprs(n.Per)
	case *Union:
		for _, branch := range n.Branches {
			used = append(used, expr.Exprs(branch.From)...)
		}
	}
	for _, place := range Expressions(n) {
		used = append(used, *place)
	}
	return expr.Columns(used...)
}

// Clone returns a deep copy of n that defines new columns, so that both can be
// part of one plan, and the copy of each column that n or a node below it defines.
func Clone(n Node) (Node, map[*expr.Column]*expr.Column) {
	copies := cloner{}
	return copies.node(n), copies
}

// cloner maps each column that has been defined so far to its copy.
type cloner map[*expr.Column]*expr.Column

// node relies on the order of evaluation: inputs come before what reads them.
func (c cloner) node(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return &Scan{Name: n.Name, Table: n.Table, Fields: slices.Clone(n.Fields), Out: each(n.Out, c.define)}
	case *Values:
		return &Values{Rows: each(n.Rows, c.exprs), Out: each(n.Out, c.define)}
	case *Filter:
		return &Filter{Input: c.node(n.Input), Conditions: c.exprs(n.Conditions)}
	case *Project:
		p := &Project{Input: c.node(n.Input), Exprs: c.exprs(n.Exprs), Out: make([]*expr.Column, len(n.Out))}
		for i, out := range n.Out {
			if n.Exprs[i] != out {
				c.define(out)
			}
			p.Out[i] = c.column(out)
		}
		return p
	case *Join:
		j := &Join{Kind: n.Kind, Left: c.node(n.Left), Right: c.node(n.Right), On: c.exprs(n.On), Test: c.expr(n.Test), BuildLeft: n.BuildLeft}
		if n.Mark != nil {
			j.Mark = c.define(n.Mark)
		}
		return j
	case *Aggregate:
		return &Aggregate{Input: c.node(n.Input), Keys: each(n.Keys, c.column), Calls: each(n.Calls, func(call AggregateCall) AggregateCall {
			call.Arg, call.Out = c.expr(call.Arg), c.define(call.Out)
			return call
		})}
	case *Sort:
		return &Sort{Input: c.node(n.Input), Keys: each(n.Keys, func(key SortKey) SortKey {
			key.Column = c.column(key.Column)
			return key
		})}
	case *Limit:
		return &Limit{Input: c.node(n.Input), Offset: n.Offset, Count: n.Count, Per: each(n.Per, c.column)}
	case *Union:
		return &Union{Out: each(n.Out, c.define), Branches: each(n.Branches, func(b Branch) Branch {
			return Branch{Input: c.node(b.Input), From: each(b.From, c.column)}
		})}
	}
	panic(fmt.Sprintf("plan: cannot clone %T", n))
}

func (c cloner) define(col *expr.Column) *expr.Column {
	c[col] = col.Copy()
	return c[col]
}

func (c cloner) column(col *expr.Column) *expr.Column {
	if other, ok := c[col]; ok {
		return other
	}
	return col
}

func (c cloner) exprs(exprs []expr.Expr) []expr.Expr { return each(exprs, c.expr) }

func (c cloner) expr(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return expr.Replace(e, func(e expr.Expr) expr.Expr {
		if col, ok := e.(*expr.Column); ok {
			return c.column(col)
		}
		return nil
	})
}

// each returns f of each item, or nil for none.
func each[T, U any](items []T, f func(T) U) []U {
	results := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}
