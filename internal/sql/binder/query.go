package binder

import (
	"fmt"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// maxRows is more rows than any query has.
const maxRows = 1 << 62

// scope is what a query sees of those around it.
type scope struct {
	outer *block
	with  *withClause
	shown int // how many of with's definitions precede the query
}

// withClause is the common table expressions of one WITH.
type withClause struct {
	around scope
	ctes   []ast.CTE
	index  map[string]int
	used   []bool
}

func (b *binder) query(q *ast.Query, s scope) *Result {
	b.enter(q)
	b.produce(decorrelate.NodeSize)
	around := b.at
	b.at = q
	if len(q.With) > 0 {
		s = b.declare(q.With, s)
	}
	var r *Result
	if sel, ok := q.Body.(*ast.Select); ok {
		r = b.selectBlock(sel, q.OrderBy, s)
	} else if r = b.body(q.Body, s); len(q.OrderBy) > 0 {
		all := &ast.Select{Pos: q.Pos, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: q.Pos}}}}
		r = b.selectFrom(r.Root, newNamespace(ast.Ident{}, r.Names, r.Columns), all, q.OrderBy, s)
	}
	if q.Limit != nil || q.Offset != nil {
		limit := &plan.Limit{Input: r.Root, Offset: b.rowCount(q.Offset, "OFFSET"), Count: b.rowCount(q.Limit, "LIMIT")}
		if q.Limit == nil || limit.Count == maxRows {
			limit.Count = plan.NoLimit
		}
		r.Root = limit
	}
	b.at = around
	b.leave()
	return r
}

func (b *binder) body(body ast.QueryBody, s scope) *Result {
	switch body := body.(type) {
	case *ast.Query:
		return b.query(body, s)
	case *ast.Select:
		return b.selectBlock(body, nil, s)
	case *ast.SetOp:
		return b.setOp(body, s)
	case *ast.Values:
		return b.values(body, s)
	}
	panic(fmt.Sprintf("binder: unknown query body %T", body))
}

// declare returns the scope of a query that has a WITH clause.
func (b *binder) declare(ctes []ast.CTE, around scope) scope {
	w := &withClause{around: around, ctes: ctes, index: map[string]int{}, used: make([]bool, len(ctes))}
	b.produce(len(ctes))
	for i, cte := range ctes {
		if _, ok := w.index[cte.Name.Name]; ok {
			b.fail(cte.Name, "WITH defines %q twice", cte.Name.Name)
		}
		w.index[cte.Name.Name] = i
	}
	return scope{outer: around.outer, with: w, shown: len(ctes)}
}

// commonTable binds the common table expression of a name afresh, or returns nil if there is none.
func (b *binder) commonTable(name string, s scope) (r *Result) {
	for ; s.with != nil; s = s.with.around {
		w := s.with
		if i, ok := w.index[name]; ok && i < s.shown {
			b.expand(w.used[i], func() { r = b.query(w.ctes[i].Query, scope{outer: w.around.outer, with: w, shown: i}) })
			w.used[i] = true
			b.rename(w.ctes[i].Name, r, identNames(w.ctes[i].Columns))
			return r
		}
	}
	return nil
}

func (s scope) commonTableNames() []string {
	var names []string
	for ; s.with != nil; s = s.with.around {
		for _, cte := range s.with.ctes[:s.shown] {
			names = append(names, cte.Name.Name)
		}
	}
	return names
}

// rename gives new names to the first columns of r.
func (b *binder) rename(at ast.Node, r *Result, names []string) {
	if len(names) > len(r.Names) {
		b.fail(at, "%d column names are given for %s", len(names), count(len(r.Names), "column"))
	}
	copy(r.Names, names)
}

func identNames(idents []ast.Ident) []string {
	names := make([]string, len(idents))
	for i, ident := range idents {
		names[i] = ident.Name
	}
	return names
}

// count spells a number of things.
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// rowCount evaluates the operand of LIMIT or OFFSET, which is 0 if absent, and at most maxRows.
func (b *binder) rowCount(e ast.Expr, clause string) int64 {
	if e == nil {
		return 0
	}
	written := b.constant(e, clause)
	v := written
	if v.Type.IsString() { // some clients send every parameter as text
		if number, err := expr.Number(v.Str); err == nil && !v.Null {
			v = number.Value
		}
	}
	whole := v.Type.IsInteger() || v.Type.Kind == vector.Decimal && v.Type.Scale == 0
	if v.Null || !whole || v.Num.Hi < 0 {
		b.fail(e, "%s needs a whole number that is not negative, not %.40s", clause, written)
	}
	if n, ok := v.Num.Int64(); ok {
		return min(n, maxRows)
	}
	return maxRows
}

func (b *binder) constant(e ast.Expr, clause string) vector.Value {
	k := b.newBlock(scope{}, &namespace{}, clause)
	k.noSubqueries = true
	bound := k.expr(e)
	expr.Walk(bound, func(part expr.Expr) bool {
		if _, sleeps := expr.As(part, "sleep"); sleeps { // nothing could cancel it here
			b.refuse(e, "sleep in "+clause)
		}
		return true
	})
	v, err := expr.Evaluate(bound)
	b.check(e, err)
	return v
}
