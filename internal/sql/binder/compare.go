package binder

import (
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
)

// row binds an operand of a comparison, which is a row of values or a single one.
func (k *block) row(e ast.Expr) []expr.Expr {
	if row, ok := e.(*ast.Row); ok {
		return k.exprs(row.Items)
	}
	return []expr.Expr{k.expr(e)}
}

// again accounts for one more use of a row. Nested, such uses would grow a plan exponentially.
func (b *binder) again(row []expr.Expr) []expr.Expr {
	for _, e := range row {
		if _, ok := e.(*expr.Call); ok {
			b.planner.Repeat(e)
		}
	}
	return row
}

func (b *binder) compare(at ast.Node, op ast.BinaryOp, left, right []expr.Expr) expr.Expr {
	switch {
	case len(left) != len(right):
		b.fail(at, "cannot compare %s with %s", count(len(left), "value"), count(len(right), "value"))
	case op == ast.Distinct:
		return expr.Not(b.compare(at, ast.NotDistinct, left, right))
	case len(left) == 1:
		return b.apply(at, expr.Op(op), left[0], right[0])
	case op == ast.Ne:
		return expr.Not(b.compare(at, ast.Eq, left, right))
	case op != ast.Eq && op != ast.NotDistinct:
		return b.compareInOrder(at, op, left, right)
	}
	pairs := make([]expr.Expr, len(left))
	for i := range left {
		pairs[i] = b.apply(at, expr.Op(op), left[i], right[i])
	}
	return expr.And(pairs...)
}

// compareInOrder compares rows by their first difference. Halving keeps the result shallow.
func (b *binder) compareInOrder(at ast.Node, op ast.BinaryOp, left, right []expr.Expr) expr.Expr {
	strict, half := op[:1], len(left)/2
	decided := b.compare(at, strict, left[:half], right[:half])
	tied := b.compare(at, ast.Eq, b.again(left[:half]), b.again(right[:half]))
	return expr.Or(decided, expr.And(tied, b.compare(at, op, left[half:], right[half:])))
}

func (k *block) between(e *ast.Between) expr.Expr {
	x := k.row(e.X)
	return expr.And(k.compare(e, ast.Ge, x, k.row(e.Low)), k.compare(e, ast.Le, k.again(x), k.row(e.High)))
}

func (k *block) inList(e *ast.InList) expr.Expr {
	x := k.row(e.X)
	if len(x) == 1 {
		return k.apply(e, expr.OpIn, append(x, k.exprs(e.List)...)...)
	}
	matches := make([]expr.Expr, len(e.List))
	for i, item := range e.List {
		matches[i] = k.compare(item, ast.Eq, k.again(x), k.row(item))
	}
	return expr.Or(matches...)
}

func (k *block) subquery(q *ast.Query) *Result {
	if k.noSubqueries {
		k.refuse(q, "a subquery in "+k.clause)
	}
	return k.query(q, k.inner())
}

func (k *block) scalar(e *ast.Subquery) expr.Expr {
	r := k.subquery(e.Query)
	if len(r.Columns) != 1 {
		k.fail(e, "a subquery used as a value must have 1 column, not %d", len(r.Columns))
	}
	return k.planner.Scalar(r.Root, r.Columns[0])
}

// quantified binds ANY, and ALL as the absence of any row that fails the comparison.
func (k *block) quantified(e *ast.Quantified) expr.Expr {
	x, r := k.row(e.X), k.subquery(e.Query)
	test := k.compare(e, e.Op, x, expr.Exprs(r.Columns))
	return negateIf(e.All, k.planner.Any(r.Root, negateIf(e.All, test)))
}
