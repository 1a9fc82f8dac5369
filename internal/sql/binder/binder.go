// Package binder turns syntax trees into logical plans: it resolves names, checks
// types and replaces subqueries with joins. Its errors are of type [*ast.Error].
package binder

import (
	"fmt"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

const (
	// maxDepth bounds nesting through views and common table expressions. The parser bounds the rest.
	maxDepth = 1000
	// maxGrowth bounds how much larger than its text a plan may be, in operands and columns.
	maxGrowth = 2_000_000
)

// Result is a bound query.
type Result struct {
	Root plan.Node
	// Columns is the query's result, in order. They are among Root's columns, and may repeat.
	Columns []*expr.Column
	Names   []string
}

// Query binds a query.
func Query(env Environment, q *ast.Query) (*Result, error) {
	return run(env, q, func(b *binder) *Result { return finish(b.query(q, scope{})) })
}

// Constant evaluates an expression that has no columns or subqueries.
func Constant(env Environment, e ast.Expr) (vector.Value, error) {
	return run(env, e, func(b *binder) vector.Value { return b.constant(e, "a constant") })
}

// Condition binds a BOOLEAN expression, without subqueries, over columns that it knows by their names.
func Condition(env Environment, e ast.Expr, cols []*expr.Column) (expr.Expr, error) {
	return run(env, e, func(b *binder) expr.Expr {
		names := make([]string, len(cols))
		for i, col := range cols {
			names[i] = col.Name
		}
		k := b.newBlock(scope{}, newNamespace(ast.Ident{}, names, cols), "this condition")
		k.noSubqueries = true
		return k.condition(e)
	})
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

// binder is the state of one statement. Its methods give up by a panic that run recovers.
type binder struct {
	env     Environment
	planner decorrelate.Planner

	at         ast.Node // the query being bound, for the errors that have no better place
	depth      int
	growth     int
	expansions int          // how many views, common table expressions and aliases are being bound
	repeats    int          // how many of those were bound before
	views      []*ast.Table // the uses of the views being bound, outermost first
	usedViews  map[ast.TableName]bool
}

type failure struct{ err error }

func run[T any](env Environment, at ast.Node, bind func(*binder) T) (result T, err error) {
	b := &binder{env: env, at: at, usedViews: map[ast.TableName]bool{}}
	b.planner.Grow = b.grow
	b.planner.Refuse = func(what string) { b.refuse(b.at, what) }
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	return bind(b), nil
}

func (b *binder) fail(at ast.Node, format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if len(b.views) > 0 { // the place is in a text that the statement does not show
		at, err = b.views[0], fmt.Errorf("in view %q: %w", b.views[len(b.views)-1].Name, err)
	}
	panic(failure{ast.Errorf(at, "%w", err)})
}

func (b *binder) refuse(at ast.Node, what string) { b.fail(at, "%w", ast.Unsupported(what)) }

func (b *binder) check(at ast.Node, err error) {
	if err != nil {
		b.fail(at, "%w", err)
	}
}

// enter goes down to a node of the syntax tree. It is paired with leave.
func (b *binder) enter(at ast.Node) {
	if b.depth++; b.depth > maxDepth && b.expansions > 0 {
		b.fail(at, "with its views and common table expressions, the statement is nested deeper than %d levels", maxDepth)
	}
	b.produce(1)
}

func (b *binder) leave() { b.depth-- }

// expand binds the definition of a name, which may have been bound before.
func (b *binder) expand(again bool, bind func()) {
	expansions, repeats := b.expansions, b.repeats
	if b.expansions++; again {
		b.repeats++
	}
	bind()
	b.expansions, b.repeats = expansions, repeats
}

// produce accounts for a part of the plan, which is growth if its text is being bound again.
func (b *binder) produce(size int) {
	if b.repeats > 0 {
		b.grow(size)
	}
}

func (b *binder) grow(size int) {
	if b.growth += size; b.growth > maxGrowth {
		b.fail(b.at, "the statement is too complex: it repeats views, common table expressions, subqueries or operands too often")
	}
}

func finish(r *Result) *Result {
	dropUnseenOrder(&r.Root, true)
	return r
}

// dropUnseenOrder removes the sorts whose order reaches neither the result nor a limit.
func dropUnseenOrder(place *plan.Node, seen bool) {
	switch n := (*place).(type) {
	case *plan.Sort:
		dropUnseenOrder(&n.Input, false)
		if !seen {
			*place = n.Input
		}
		return
	case *plan.Limit:
		seen = true
	case *plan.Filter, *plan.Project:
	default:
		seen = false
	}
	for _, input := range (*place).Inputs() {
		dropUnseenOrder(input, seen)
	}
}
