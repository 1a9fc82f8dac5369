package binder

import (
	"fmt"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// from binds an item of a FROM clause.
func (b *binder) from(item ast.TableExpr, s scope) (plan.Node, *namespace) {
	b.produce(decorrelate.NodeSize)
	var r *Result
	var alias ast.Alias
	name := ast.Ident{Pos: item.Position()}
	switch item := item.(type) {
	case *ast.Join:
		return b.join(item, s)
	case *ast.Table:
		r, alias, name.Name = b.namedTable(item, s), item.Alias, item.Name
	case *ast.Derived:
		r, alias = b.query(item.Query, s), item.Alias
	case *ast.File:
		table, err := b.env.OpenFile(item.Path)
		b.check(item, err)
		r, alias = scan(item.Path, table), item.Alias
	case *ast.TableFunc:
		r, alias = b.tableFunction(item), item.Alias
	default:
		panic(fmt.Sprintf("binder: unknown item of FROM %T", item))
	}
	if alias.Name != "" {
		name = alias.Ident
	}
	b.rename(name, r, identNames(alias.Columns))
	if _, ok := r.Root.(*plan.Scan); ok {
		for i, col := range r.Columns[:len(alias.Columns)] {
			col.Name = r.Names[i] // for EXPLAIN and errors
		}
	}
	b.produce(len(r.Columns))
	return r.Root, newNamespace(name, r.Names, r.Columns)
}

func (b *binder) namedTable(t *ast.Table, s scope) *Result {
	if t.Schema == "" {
		if r := b.commonTable(t.Name, s); r != nil {
			return r
		}
	}
	relation, err := b.env.Relation(t.Schema, t.Name)
	b.check(t, err)
	if relation == nil {
		b.fail(t, "unknown table %q%s", t.Name, suggest.Hint(t.Name, append(s.commonTableNames(), b.env.RelationNames()...)))
	}
	if relation.Table != nil {
		return scan(t.Name, relation.Table)
	}
	return b.view(t, relation)
}

func (b *binder) view(use *ast.Table, view *Relation) (r *Result) {
	name := ast.TableName{Schema: use.Schema, Name: use.Name}
	if slices.ContainsFunc(b.views, func(t *ast.Table) bool { return t.Schema == name.Schema && t.Name == name.Name }) {
		b.fail(use, "view %q is defined in terms of itself", use.Name)
	}
	b.views = append(b.views, use)
	b.expand(b.usedViews[name], func() { r = b.query(view.View, scope{}) })
	b.usedViews[name] = true
	b.rename(use, r, view.Columns)
	b.views = b.views[:len(b.views)-1]
	return r
}

func (b *binder) tableFunction(call *ast.TableFunc) *Result {
	args := make([]vector.Value, len(call.Args))
	for i, arg := range call.Args {
		args[i] = b.constant(arg, "an argument of "+call.Name)
	}
	table, err := b.env.OpenFunction(call.Name, args)
	b.check(call, err)
	return scan(call.Name, table)
}

func scan(name string, table source.Table) *Result {
	node, stats := &plan.Scan{Name: name, Table: table}, table.Stats()
	r := &Result{Root: node}
	for i, f := range table.Fields() {
		col := expr.NewColumn(f.Name, f.Type)
		if stats.Columns != nil {
			col.Bounds = stats.Columns[i].Bounds
		}
		node.Fields, node.Out = append(node.Fields, i), append(node.Out, col)
		r.Columns, r.Names = append(r.Columns, col), append(r.Names, f.Name)
	}
	return r
}

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.CrossJoin: plan.Inner, ast.InnerJoin: plan.Inner,
	ast.LeftJoin: plan.Left, ast.RightJoin: plan.Right, ast.FullJoin: plan.Full,
}

func (b *binder) join(j *ast.Join, s scope) (plan.Node, *namespace) {
	b.enter(j)
	defer b.leave()
	left, names := b.from(j.Left, s)
	right, rightNames := b.from(j.Right, s)
	shared := b.sharedColumns(j, names, rightNames)
	b.merge(names, rightNames)

	k := b.newBlock(s, names, "ON")
	var on []expr.Expr
	if j.On != nil {
		on = expr.Conjuncts(k.condition(j.On))
	}
	for _, c := range shared {
		on = append(on, expr.Conjuncts(k.apply(c.at, expr.OpEq, c.left, c.right))...)
	}
	node := b.planner.Join(joinKinds[j.Kind], left, right, on)
	if len(shared) > 0 {
		node, names.fields = k.mergeShared(j.Kind, node, shared)
	}
	return node, names
}

// sharedColumn is a name that USING or NATURAL joins on.
type sharedColumn struct {
	at          ast.Node
	name        string
	left, right *expr.Column
}

// sharedColumns returns them in the order of the left side.
func (b *binder) sharedColumns(j *ast.Join, left, right *namespace) []sharedColumn {
	if !j.Natural && len(j.Using) == 0 {
		return nil
	}
	listed := map[string]ast.Node{}
	for _, ident := range j.Using {
		for _, side := range []*namespace{left, right} {
			if side.byName[fold(ident.Name)] == nil {
				b.fail(ident, "column %q of USING is not on both sides of the join%s", ident.Name, suggest.Hint(ident.Name, side.names()))
			}
		}
		listed[fold(ident.Name)] = ident
	}
	var shared []sharedColumn
	for _, f := range left.list {
		key := fold(f.name)
		at := listed[key]
		if j.Natural && right.byName[key] != nil {
			at = j
		}
		if at == nil {
			continue
		}
		if len(left.byName[key]) > 1 || len(right.byName[key]) > 1 {
			b.fail(at, "column %q is ambiguous", f.name)
		}
		shared = append(shared, sharedColumn{at, f.name, f.col, right.byName[key][0]})
	}
	return shared
}

// mergeShared returns the fields of a join with each shared name once, ahead of the others.
func (k *block) mergeShared(kind ast.JoinKind, join plan.Node, shared []sharedColumn) (plan.Node, fields) {
	values := make([]expr.Expr, len(shared))
	for i, c := range shared {
		switch kind {
		case ast.FullJoin:
			values[i] = k.apply(c.at, "coalesce", c.left, c.right)
		case ast.RightJoin:
			values[i] = c.right
		default:
			values[i] = c.left
		}
	}
	join, cols := k.planner.Extend(join, values)
	var merged fields
	for i, c := range shared {
		merged.add(field{c.name, cols[i]})
	}
	merged.add(slices.DeleteFunc(k.names.list, func(f field) bool { return merged.byName[fold(f.name)] != nil })...)
	return join, merged
}
