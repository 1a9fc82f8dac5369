package binder

import (
	"fmt"
	"strings"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/vector"
)

// expr binds a scalar expression. Its subqueries are left as placeholders of the planner.
func (k *block) expr(e ast.Expr) expr.Expr {
	k.enter(e)
	bound := k.asKey(k.translate(e))
	k.leave()
	return bound
}

func (k *block) exprs(list []ast.Expr) []expr.Expr {
	bound := make([]expr.Expr, len(list))
	for i, e := range list {
		bound[i] = k.expr(e)
	}
	return bound
}

func (k *block) condition(e ast.Expr) expr.Expr {
	cond, err := expr.Condition(k.expr(e))
	k.check(e, err)
	return cond
}

func (k *block) translate(e ast.Expr) expr.Expr {
	switch e := e.(type) {
	case *ast.Literal:
		return k.literal(e)
	case *ast.Column:
		return k.column(e)
	case *ast.Param:
		v, err := k.env.Param(e.Index)
		k.check(e, err)
		return &expr.Literal{Value: v}
	case *ast.Variable:
		v, err := k.env.Variable(e.Scope, e.Name)
		k.check(e, err)
		return &expr.Literal{Value: v}
	case *ast.Unary:
		return k.unary(e)
	case *ast.Binary:
		return k.binary(e)
	case *ast.Logical:
		return k.logical(e)
	case *ast.Is:
		return negateIf(e.Not, k.is(e))
	case *ast.Between:
		return negateIf(e.Not, k.between(e))
	case *ast.Like:
		return negateIf(e.Not, k.like(e))
	case *ast.InList:
		return negateIf(e.Not, k.inList(e))
	case *ast.InQuery:
		return negateIf(e.Not, k.quantified(&ast.Quantified{Pos: e.Pos, Op: ast.Eq, X: e.X, Query: e.Query}))
	case *ast.Quantified:
		return k.quantified(e)
	case *ast.Exists:
		return k.planner.Exists(k.subquery(e.Query).Root)
	case *ast.Subquery:
		return k.scalar(e)
	case *ast.Case:
		return k.caseExpr(e)
	case *ast.Cast:
		return k.castExpr(e)
	case *ast.Extract:
		return k.extract(e)
	case *ast.Call:
		return k.call(e)
	case *ast.Row:
		k.fail(e, "a row of values can only be compared with another, or be used with IN")
	case *ast.Interval:
		k.fail(e, "an interval can only be added to or subtracted from a date or a time")
	case *ast.Star:
		k.fail(e, "* cannot be used in %s", k.clause)
	}
	panic(fmt.Sprintf("binder: unknown expression %T", e))
}

func (b *binder) apply(at ast.Node, op expr.Op, args ...expr.Expr) expr.Expr {
	e, err := expr.Apply(op, args...)
	b.check(at, err)
	return e
}

func (b *binder) cast(at ast.Node, e expr.Expr, t vector.Type) expr.Expr {
	e, err := expr.Cast(e, t)
	b.check(at, err)
	return e
}

func negateIf(not bool, cond expr.Expr) expr.Expr {
	if not {
		return expr.Not(cond)
	}
	return cond
}

func isLiteral(e expr.Expr) bool {
	_, ok := e.(*expr.Literal)
	return ok
}

func text(s string) expr.Expr { return &expr.Literal{Value: vector.StringValue(s)} }

func bigInt(n int64) expr.Expr { return &expr.Literal{Value: vector.IntValue(vector.BigInt.Type(), n)} }

func null() expr.Expr { return expr.Null(vector.Null.Type()) }

var temporalKinds = map[ast.LiteralKind]vector.Kind{
	ast.DateLiteral: vector.Date, ast.TimeLiteral: vector.Time, ast.TimestampLiteral: vector.Datetime,
}

func (b *binder) literal(l *ast.Literal) expr.Expr {
	switch l.Kind {
	case ast.NullLiteral:
		return null()
	case ast.BoolLiteral:
		return expr.Bool(l.Text == "true")
	case ast.StringLiteral:
		return text(l.Text)
	case ast.BinaryLiteral:
		return &expr.Literal{Value: vector.Value{Type: vector.Varbinary.Type(), Str: l.Text}}
	case ast.DateLiteral, ast.TimeLiteral, ast.TimestampLiteral:
		v, err := expr.Evaluate(b.cast(l, text(l.Text), temporalKinds[l.Kind].Type()))
		b.check(l, err)
		return &expr.Literal{Value: v}
	}
	number, err := expr.Number(l.Text)
	b.check(l, err)
	return number
}

func (k *block) unary(e *ast.Unary) expr.Expr {
	switch e.Op {
	case ast.Not:
		return expr.Not(k.condition(e.X))
	case ast.Neg:
		return k.apply(e, "neg", k.expr(e.X))
	}
	return k.expr(e.X)
}

func (k *block) binary(e *ast.Binary) expr.Expr {
	switch e.Op {
	case ast.Eq, ast.Ne, ast.Lt, ast.Le, ast.Gt, ast.Ge, ast.NotDistinct, ast.Distinct:
		return k.compare(e, e.Op, k.row(e.Left), k.row(e.Right))
	case ast.Add, ast.Sub:
		if interval, ok := e.Right.(*ast.Interval); ok {
			return k.shift(e, e.Op, e.Left, interval)
		}
		if interval, ok := e.Left.(*ast.Interval); ok && e.Op == ast.Add {
			return k.shift(e, e.Op, e.Right, interval)
		}
	}
	return k.apply(e, expr.Op(strings.ToLower(string(e.Op))), k.expr(e.Left), k.expr(e.Right))
}

func (k *block) logical(e *ast.Logical) expr.Expr {
	args := make([]expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = k.condition(arg)
	}
	if e.Op == ast.And {
		return expr.And(args...)
	}
	return expr.Or(args...)
}

func (k *block) is(e *ast.Is) expr.Expr {
	if e.Value == ast.Null {
		return k.apply(e, expr.OpIsNull, k.expr(e.X))
	}
	return k.apply(e, expr.OpSame, k.condition(e.X), expr.Bool(e.Value == ast.True))
}

func (k *block) like(e *ast.Like) expr.Expr {
	args := []expr.Expr{k.expr(e.X), k.expr(e.Pattern)}
	if e.Escape != nil {
		args = append(args, k.expr(e.Escape))
	}
	return k.apply(e, expr.OpLike, args...)
}

func (k *block) caseExpr(e *ast.Case) expr.Expr {
	var operand []expr.Expr
	if e.Operand != nil {
		operand = k.row(e.Operand)
	}
	args := make([]expr.Expr, 0, 2*len(e.Whens)+1)
	for _, when := range e.Whens {
		if operand == nil {
			args = append(args, k.condition(when.Cond))
		} else {
			args = append(args, k.compare(when.Cond, ast.Eq, k.again(operand), k.row(when.Cond)))
		}
		args = append(args, k.expr(when.Result))
	}
	if e.Else == nil {
		return k.apply(e, expr.OpCase, append(args, null())...)
	}
	return k.apply(e, expr.OpCase, append(args, k.expr(e.Else))...)
}

func (k *block) castExpr(e *ast.Cast) expr.Expr {
	convert := expr.Cast
	if e.Try {
		convert = expr.TryCast
	}
	cast, err := convert(k.expr(e.X), Type(e.Type))
	k.check(e, err)
	return cast
}
