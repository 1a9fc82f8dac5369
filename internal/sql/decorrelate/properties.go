package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

type columnSet map[*expr.Column]bool

func setOf(cols []*expr.Column) columnSet {
	s := make(columnSet, len(cols))
	for _, col := range cols {
		s[col] = true
	}
	return s
}

func (s columnSet) has(col *expr.Column) bool       { return s[col] }
func (s columnSet) hasAny(cols []*expr.Column) bool { return slices.ContainsFunc(cols, s.has) }

func (s columnSet) hasAll(cols []*expr.Column) bool {
	return !slices.ContainsFunc(cols, func(col *expr.Column) bool { return !s[col] })
}

// freeColumns returns the columns that a plan reads but does not define.
func freeColumns(root plan.Node) []*expr.Column {
	var read []*expr.Column
	defined := columnSet{}
	plan.Walk(root, func(n plan.Node) bool {
		read = append(read, plan.Reads(n)...)
		switch n := n.(type) {
		case *plan.Filter, *plan.Sort, *plan.Limit:
		case *plan.Join:
			defined[n.Mark] = true
		default: // what it only passes on is defined below it
			for _, col := range n.Columns() {
				defined[col] = true
			}
		}
		return true
	})
	return Unique(slices.DeleteFunc(read, defined.has))
}

// rowCount is what is certain about a number of rows. Greater values say less.
type rowCount uint8

const (
	one rowCount = iota
	atMostOne
	many
)

func rowsOf(n plan.Node) rowCount {
	switch n := n.(type) {
	case *plan.Values:
		if len(n.Rows) == 1 {
			return one
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return one
		}
	case *plan.Project:
		return rowsOf(n.Input)
	case *plan.Sort:
		return rowsOf(n.Input)
	case *plan.Filter:
		return max(atMostOne, rowsOf(n.Input))
	case *plan.Limit:
		if len(n.Per) == 0 && (n.Count == 0 || n.Count == 1) {
			return atMostOne
		}
		return max(atMostOne, rowsOf(n.Input))
	case *plan.Join:
		switch n.Kind {
		case plan.Single, plan.Mark:
			return rowsOf(n.Left)
		case plan.Semi, plan.Anti:
			return max(atMostOne, rowsOf(n.Left))
		case plan.Inner, plan.Left:
			return max(atMostOne, rowsOf(n.Left), rowsOf(n.Right))
		}
	}
	return many
}

func keepsFirstRow(n *plan.Limit) bool { return n.Offset == 0 && n.Count != 0 }

// isSafe reports whether e may be evaluated for more rows than the query says.
func isSafe(e expr.Expr) bool { return !expr.CanFail(e) && !expr.IsVolatile(e) }

func canFail(root plan.Node) bool { return anyNode(root, ownCanFail) }

// ownCanFail reports whether the node itself, apart from its inputs, can fail.
func ownCanFail(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	return ok && join.Kind == plan.Single || anyExpr(n, expr.CanFail)
}

func ownVolatile(n plan.Node) bool { return anyExpr(n, expr.IsVolatile) }

func anyExpr(n plan.Node, test func(expr.Expr) bool) bool {
	return slices.ContainsFunc(plan.Expressions(n), func(e *expr.Expr) bool { return test(*e) })
}

func anyNode(root plan.Node, test func(plan.Node) bool) (found bool) {
	plan.Walk(root, func(n plan.Node) bool {
		found = found || test(n)
		return !found
	})
	return found
}

func countNodes(root plan.Node) (count int) {
	plan.Walk(root, func(plan.Node) bool {
		count++
		return true
	})
	return count
}
