package binder

import (
	"strconv"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/plan"
)

// block is what expressions are bound in: a SELECT, or something that gives fewer names.
type block struct {
	*binder
	scope
	names *namespace

	// These describe the clause being bound.
	clause       string
	aliases      aliasUse
	aggregates   bool // may it have any
	noSubqueries bool
	inAggregate  int

	items  []item
	byName map[string][]int // of items
	// Volatile items that HAVING or ORDER BY names are computed once, ahead of both.
	early    []expr.Expr
	earlyOut []*expr.Column
	grouping
}

// aliasUse tells whether and how a clause sees the names of the select list.
type aliasUse uint8

const (
	noAliases aliasUse = iota
	inGroupBy
	inHaving
	inOrderBy
)

// item is one column of a select list.
type item struct {
	name   string
	syntax ast.Expr  // for a column of *, that star
	value  expr.Expr // nil until bound
}

func (b *binder) newBlock(s scope, names *namespace, clause string) *block {
	return &block{binder: b, scope: s, names: names, clause: clause, grouping: grouping{roles: map[*expr.Column]role{}}}
}

// inner returns the scope of the block's subqueries.
func (k *block) inner() scope { return scope{outer: k, with: k.with, shown: k.shown} }

func oneRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{nil}} }

func (b *binder) selectBlock(sel *ast.Select, order []ast.OrderItem, s scope) *Result {
	if sel.From == nil {
		return b.selectFrom(oneRow(), &namespace{}, sel, order, s)
	}
	node, names := b.from(sel.From, s)
	return b.selectFrom(node, names, sel, order, s)
}

// selectFrom binds the clauses that follow FROM.
func (b *binder) selectFrom(node plan.Node, names *namespace, sel *ast.Select, order []ast.OrderItem, s scope) *Result {
	k := b.newBlock(s, names, "WHERE")
	if sel.Where != nil {
		node = b.planner.Filter(node, expr.Conjuncts(k.condition(sel.Where)))
	}
	k.listItems(sel.Items)
	node = k.groupBy(node, sel.GroupBy)

	k.clause, k.aliases, k.aggregates = "the select list", noAliases, true
	for i := range k.items {
		if it := &k.items[i]; it.value == nil {
			it.value = k.expr(it.syntax)
		}
	}
	var having expr.Expr = expr.Bool(true)
	if sel.Having != nil {
		k.clause, k.aliases = "HAVING", inHaving
		having = k.condition(sel.Having)
	}
	k.clause, k.aliases = "ORDER BY", inOrderBy
	keys := make([]expr.Expr, len(order))
	for i, o := range order {
		keys[i] = k.orderKey(o.Expr)
	}

	// Only now is it known whether any clause, or a subquery in one, has an aggregate.
	if k.grouped() {
		for _, it := range k.items {
			k.checkGrouped(it.syntax, it.value)
		}
		k.checkGrouped(sel.Having, having)
		for i, o := range order {
			k.checkGrouped(o.Expr, keys[i])
		}
		node = b.planner.Aggregate(node, k.keys, k.calls)
	}
	node = b.planner.Filter(k.computeEarly(node), expr.Conjuncts(having))
	return k.output(node, sel.Distinct, order, keys)
}

// listItems names the select list's columns and expands its stars, but binds no expression.
func (k *block) listItems(list []ast.SelectItem) {
	k.clause = "the select list"
	for _, written := range list {
		star, ok := written.Expr.(*ast.Star)
		if !ok {
			k.items = append(k.items, item{name: itemName(written), syntax: written.Expr})
			continue
		}
		fields := k.starFields(star)
		k.produce(len(fields))
		for _, f := range fields {
			k.items = append(k.items, item{name: f.name, syntax: star, value: k.own(f.col)})
		}
	}
	k.byName = make(map[string][]int, len(k.items))
	for i, it := range k.items {
		k.byName[fold(it.name)] = append(k.byName[fold(it.name)], i)
	}
}

func (k *block) starFields(star *ast.Star) []field {
	fields := k.names.list
	if star.Table != "" {
		if k.names.tables[star.Table] == nil {
			k.unknownTable(star, star.Table)
		}
		fields = k.names.tables[star.Table].list
	}
	if len(fields) == 0 {
		k.fail(star, "* needs a FROM clause with columns")
	}
	if len(k.items) >= len(k.names.list) { // stars upon stars multiply the columns at each level
		k.grow(len(fields))
	}
	return fields
}

func itemName(it ast.SelectItem) string {
	if it.Alias.Name != "" {
		return it.Alias.Name
	}
	switch e := it.Expr.(type) {
	case *ast.Column:
		return e.Name
	case *ast.Literal:
		if e.Kind == ast.StringLiteral {
			return e.Text
		}
	}
	return it.Text
}

func (k *block) itemNames() []string {
	names := make([]string, len(k.items))
	for i, it := range k.items {
		names[i] = it.name
	}
	return names
}

// alias returns the value of the select list's column of that name, or nil if it has none.
func (k *block) alias(ref *ast.Column) (value expr.Expr) {
	for _, i := range k.byName[fold(ref.Name)] {
		other := k.itemValue(i)
		if value != nil && !expr.Equal(value, other) {
			k.fail(ref, "column %q is ambiguous", ref.Name)
		}
		value = other
	}
	return value
}

// itemValue returns the value of a column of the select list, for use in another clause.
func (k *block) itemValue(i int) (value expr.Expr) {
	it := &k.items[i]
	if it.value == nil { // GROUP BY comes first
		k.aliases = noAliases
		k.expand(true, func() { value = k.expr(it.syntax) })
		k.aliases = inGroupBy
		return value
	}
	if expr.IsVolatile(it.value) {
		col := expr.NewColumn(it.name, it.value.Type())
		k.roles[col] = computedRole
		k.early, k.earlyOut = append(k.early, it.value), append(k.earlyOut, col)
		it.value = col
	}
	k.planner.Repeat(it.value)
	return it.value
}

func (k *block) computeEarly(node plan.Node) plan.Node {
	if len(k.early) == 0 {
		return node
	}
	if k.grouped() {
		for _, e := range k.early {
			k.checkGrouped(k.at, e)
		}
	}
	passed := node.Columns()
	all := append(expr.Exprs(passed), k.early...)
	project, _ := k.planner.Project(node, all, func(int) string { return "" })
	copy(project.Out[len(passed):], k.earlyOut)
	return project
}

// ordinal returns the place in the select list that e stands for, if e is a whole number.
func (k *block) ordinal(e ast.Expr) (int, bool) {
	literal, ok := e.(*ast.Literal)
	if !ok || literal.Kind != ast.IntegerLiteral {
		return 0, false
	}
	n, err := strconv.Atoi(literal.Text)
	if err != nil || n < 1 || n > len(k.items) {
		k.fail(e, "%s %.40s is out of range: the select list has %s", k.clause, literal.Text, count(len(k.items), "column"))
	}
	return n - 1, true
}

func (k *block) orderKey(e ast.Expr) expr.Expr {
	if i, ok := k.ordinal(e); ok {
		return k.itemValue(i)
	}
	if ref, ok := e.(*ast.Column); ok && ref.Table == "" {
		if value := k.alias(ref); value != nil {
			return value
		}
	}
	return k.expr(e)
}

// output computes the select list over node, and applies DISTINCT and ORDER BY.
func (k *block) output(node plan.Node, distinct bool, order []ast.OrderItem, keys []expr.Expr) *Result {
	var exprs exprList
	places := make([]int, len(k.items))
	var names []string
	for i, it := range k.items {
		if places[i] = exprs.add(it.value); places[i] == len(names) {
			names = append(names, it.name)
		}
	}
	keyPlaces := make([]int, len(keys))
	if !distinct {
		for i, key := range keys {
			keyPlaces[i] = exprs.add(key)
		}
	}
	project, cols := k.planner.Project(node, exprs.list, func(i int) string {
		if i < len(names) {
			return names[i]
		}
		return exprs.list[i].String()
	})

	r := &Result{Root: project, Columns: pick(cols, places), Names: k.itemNames()}
	var keyCols []*expr.Column
	if distinct {
		r.Root, keyCols = k.planner.Extend(distinctRows(project, cols), k.overDistinct(order, keys, &exprs, cols))
	} else {
		keyCols = pick(cols, keyPlaces)
	}
	sortKeys := make([]plan.SortKey, len(order))
	for i, o := range order {
		nullsFirst := o.Nulls == ast.NullsFirst || o.Nulls == ast.NullsDefault && !o.Desc
		sortKeys[i] = plan.SortKey{Column: keyCols[i], Descending: o.Desc, NullsFirst: nullsFirst}
	}
	r.Root = decorrelate.Sort(r.Root, sortKeys)
	return r
}

// overDistinct restates sort keys over cols, which hold the selected expressions and are all that DISTINCT leaves.
func (k *block) overDistinct(order []ast.OrderItem, keys []expr.Expr, selected *exprList, cols []*expr.Column) []expr.Expr {
	kept := map[*expr.Column]bool{}
	for _, col := range cols {
		kept[col] = true
	}
	restated := make([]expr.Expr, len(keys))
	for i, key := range keys {
		restated[i] = expr.Replace(key, func(e expr.Expr) expr.Expr {
			if place, ok := selected.find(e); ok && !isLiteral(e) {
				return cols[place]
			}
			return nil
		})
		for _, col := range k.planner.Reads(restated[i]) {
			if k.roles[col] != foreignRole && !kept[col] {
				k.fail(order[i].Expr, "ORDER BY reads %q, which is not in the list of SELECT DISTINCT", col.Name)
			}
		}
	}
	return restated
}

func distinctRows(input plan.Node, cols []*expr.Column) plan.Node {
	return &plan.Aggregate{Input: input, Keys: decorrelate.Unique(cols)}
}

func pick(cols []*expr.Column, places []int) []*expr.Column {
	picked := make([]*expr.Column, len(places))
	for i, place := range places {
		picked[i] = cols[place]
	}
	return picked
}
