package binder

import (
	"maps"
	"slices"
	"strings"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
)

// fold returns the form in which column names are compared.
func fold(name string) string { return strings.ToLower(name) }

// field is a column under one of its names.
type field struct {
	name string
	col  *expr.Column
}

// fields are columns in the order of *, and by name.
type fields struct {
	list   []field
	byName map[string][]*expr.Column
}

func (f *fields) add(more ...field) {
	if f.byName == nil {
		f.byName = make(map[string][]*expr.Column, len(more))
	}
	f.list = append(f.list, more...)
	for _, m := range more {
		key := fold(m.name)
		f.byName[key] = append(f.byName[key], m.col)
	}
}

func (f *fields) names() []string {
	names := make([]string, len(f.list))
	for i, field := range f.list {
		names[i] = field.name
	}
	return names
}

// namespace is the names that a FROM clause gives.
type namespace struct {
	fields // what needs no table name
	tables map[string]*table
}

type table struct {
	fields
	name ast.Ident
}

// newNamespace returns the names of one table, which may itself have none.
func newNamespace(name ast.Ident, names []string, cols []*expr.Column) *namespace {
	list := make([]field, len(cols))
	for i, col := range cols {
		list[i] = field{names[i], col}
	}
	ns := &namespace{tables: map[string]*table{}}
	ns.add(list...)
	if name.Name != "" {
		t := &table{name: name}
		t.add(list...)
		ns.tables[name.Name] = t
	}
	return ns
}

// merge adds the names of right to left.
func (b *binder) merge(left, right *namespace) {
	for _, name := range slices.Sorted(maps.Keys(right.tables)) {
		if left.tables[name] != nil {
			b.fail(right.tables[name].name, "the table name %q is used twice; give one an alias", name)
		}
	}
	maps.Copy(left.tables, right.tables)
	left.add(right.list...)
}

// find returns the columns that ref may mean.
func (ns *namespace) find(ref *ast.Column) []*expr.Column {
	if ref.Table == "" {
		return ns.byName[fold(ref.Name)]
	}
	if t := ns.tables[ref.Table]; t != nil {
		return t.byName[fold(ref.Name)]
	}
	return nil
}

// column resolves a name in the innermost block that has it.
func (k *block) column(ref *ast.Column) expr.Expr {
	for owner := k; owner != nil; owner = owner.outer {
		cols := owner.names.find(ref)
		if ref.Table == "" && owner.aliases != noAliases {
			if keys := owner.keysAmong(cols); len(keys) == 1 {
				cols = keys
			} else if !owner.prefersInput(cols) {
				if e := owner.alias(ref); e != nil {
					return e
				}
			}
		}
		if len(cols) > 1 {
			k.fail(ref, "column %q is ambiguous", ref.Name)
		}
		if len(cols) == 1 {
			return owner.own(cols[0])
		}
	}
	k.unknownColumn(ref)
	return nil
}

// prefersInput reports whether a name means the FROM clause's columns even if it is an alias too.
func (k *block) prefersInput(cols []*expr.Column) bool {
	return len(cols) == 1 && (k.inAggregate > 0 || k.aliases == inGroupBy || k.aliases == inOrderBy && !k.grouped())
}

func (k *block) unknownColumn(ref *ast.Column) {
	var names []string
	for owner := k; owner != nil; owner = owner.outer {
		if ref.Table == "" {
			names = append(names, owner.names.names()...)
			if owner.aliases != noAliases {
				names = append(names, owner.itemNames()...)
			}
		} else if t := owner.names.tables[ref.Table]; t != nil {
			k.fail(ref, "unknown column %q in %q%s", ref.Name, ref.Table, suggest.Hint(ref.Name, t.names()))
		}
	}
	if ref.Table != "" {
		k.unknownTable(ref, ref.Table)
	}
	k.fail(ref, "unknown column %q%s", ref.Name, suggest.Hint(ref.Name, names))
}

func (k *block) unknownTable(at ast.Node, name string) {
	var names []string
	for owner := k; owner != nil; owner = owner.outer {
		names = append(names, slices.Sorted(maps.Keys(owner.names.tables))...)
	}
	k.fail(at, "unknown table %q in %s%s", name, k.clause, suggest.Hint(name, names))
}
