// Package binder turns syntax trees into logical plans: it resolves names, checks
// types and replaces subqueries with joins. Its errors are of type [*ast.Error].
package binder

import (
	"errors"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// Result is a bound query.
type Result struct {
	Root plan.Node
	// Columns is the query's result, in order. They are among Root's columns, and may repeat.
	Columns []*expr.Column
	Names   []string
}

// Query binds a query.
func Query(env Environment, q *ast.Query) (*Result, error) { return nil, errors.ErrUnsupported }

// Insert binds the rows that a statement adds to a table with the given fields. The
// result has a column for each field, of its type, and NULL where the statement names none.
func Insert(env Environment, stmt *ast.Insert, fields []vector.Field) (*Result, error) {
	return nil, errors.ErrUnsupported
}

// Constant evaluates an expression that has no columns or subqueries.
func Constant(env Environment, e ast.Expr) (vector.Value, error) {
	return vector.Value{}, errors.ErrUnsupported
}

// Condition binds a BOOLEAN expression, without subqueries, over columns that it knows by their names.
func Condition(env Environment, e ast.Expr, cols []*expr.Column) (expr.Expr, error) {
	return nil, errors.ErrUnsupported
}

var kinds = map[ast.TypeKind]vector.Kind{
	ast.Boolean: vector.Boolean, ast.TinyInt: vector.TinyInt, ast.SmallInt: vector.SmallInt,
	ast.Int: vector.Int, ast.BigInt: vector.BigInt, ast.Float: vector.Float, ast.Double: vector.Double,
	ast.Varchar: vector.Varchar, ast.Varbinary: vector.Varbinary,
	ast.Date: vector.Date, ast.Time: vector.Time, ast.DateTime: vector.Datetime,
}

// Type returns the type that t names.
func Type(t ast.Type) vector.Type {
	if t.Kind == ast.Decimal {
		return vector.DecimalType(t.Precision, t.Scale)
	}
	return kinds[t.Kind].Type()
}
