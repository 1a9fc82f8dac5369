package binder

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/decorrelate"
	"github.com/spillway/spillway/plan"
)

// role is what a column is to a block.
type role uint8

const (
	foreignRole  role = iota // it belongs to another block, or has not been named
	inputRole                // it has a value for each row
	keyRole                  // and one for each group
	computedRole             // it exists only once rows are grouped
)

// grouping is the aggregation of a block.
type grouping struct {
	roles      map[*expr.Column]role
	hasGroupBy bool
	keys       []*expr.Column

	// The keys that are more than a column: keyCols[i] holds keyExprs.list[i].
	keyExprs exprList
	keyCols  []*expr.Column
	keyExpr  map[*expr.Column]expr.Expr

	calls   []plan.AggregateCall
	args    exprList
	results map[callKey]*expr.Column
}

func (g *grouping) grouped() bool { return g.hasGroupBy || len(g.calls) > 0 }

// own notes that col is a column of the block's FROM clause.
func (g *grouping) own(col *expr.Column) *expr.Column {
	if g.roles[col] == foreignRole {
		g.roles[col] = inputRole
	}
	return col
}

func (g *grouping) keysAmong(cols []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(cols), func(col *expr.Column) bool { return g.roles[col] != keyRole })
}

var groupingNames = map[ast.GroupingKind]string{ast.GroupRollup: "ROLLUP", ast.GroupCube: "CUBE", ast.GroupSets: "GROUPING SETS"}

// groupBy binds the keys, and returns node with a column for each.
func (k *block) groupBy(node plan.Node, groupings []ast.Grouping) plan.Node {
	if len(groupings) == 0 {
		return node
	}
	k.clause, k.aliases = "GROUP BY", inGroupBy
	var exprs exprList
	itemPlaces := map[int]int{}
	for _, g := range groupings {
		if g.Kind != ast.GroupPlain {
			k.refuse(g, groupingNames[g.Kind])
		}
		for _, e := range g.Lists[0] {
			if i, ok := k.groupedItem(e); !ok {
				exprs.add(k.expr(e))
			} else if _, done := itemPlaces[i]; !done {
				itemPlaces[i] = exprs.add(k.itemValue(i))
			}
		}
	}

	node, cols := k.planner.Extend(node, exprs.list)
	k.hasGroupBy, k.keys, k.keyExpr = true, decorrelate.Unique(cols), map[*expr.Column]expr.Expr{}
	for i, e := range exprs.list {
		k.roles[cols[i]] = keyRole
		if _, ok := e.(*expr.Call); ok {
			k.keyExprs.add(e)
			k.keyCols, k.keyExpr[cols[i]] = append(k.keyCols, cols[i]), e
		}
	}
	// An item that is volatile or has a subquery would not be recognized if it were bound again.
	for i, place := range itemPlaces {
		if !isLiteral(exprs.list[place]) {
			k.items[i].value = cols[place]
		}
	}
	return node
}

// groupedItem returns the place of the item that a key of GROUP BY names, if it names one.
func (k *block) groupedItem(e ast.Expr) (int, bool) {
	if ref, ok := e.(*ast.Column); ok && ref.Table == "" && len(k.names.find(ref)) == 0 {
		if places := k.byName[fold(ref.Name)]; len(places) == 1 {
			return places[0], true
		}
	}
	return k.ordinal(e)
}

// asKey returns the key of GROUP BY that holds e, or else e. It is applied from the leaves
// up, since building a call may reshape its arguments past recognition.
func (g *grouping) asKey(e expr.Expr) expr.Expr {
	if _, ok := e.(*expr.Call); !ok || len(g.keyCols) == 0 {
		return e
	}
	spelledOut := expr.Replace(e, func(e expr.Expr) expr.Expr {
		col, _ := e.(*expr.Column)
		return g.keyExpr[col]
	})
	if place, ok := g.keyExprs.find(spelledOut); ok {
		return g.keyCols[place]
	}
	return e
}

// checkGrouped fails unless e has one value for each group.
func (k *block) checkGrouped(at ast.Node, e expr.Expr) {
	for _, col := range k.planner.Reads(e) {
		if k.roles[col] == inputRole {
			k.fail(at, "column %q must be in GROUP BY or inside an aggregate function", col.Name)
		}
	}
}
