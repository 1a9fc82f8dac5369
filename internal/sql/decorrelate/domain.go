package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// maxExactNodes bounds the part of the outer plan that is copied for an exact domain.
// That part holds the subqueries joined before, so each copy may double the plan.
const maxExactNodes = 256

// newDomain returns the distinct values of the correlation, in new columns.
func (u *unnester) newDomain() pushed {
	source, copies := u.clone(u.source)
	keys := make([]*expr.Column, len(u.correlation))
	for i, col := range u.correlation {
		keys[i] = copies[col]
	}
	return pushed{&plan.Aggregate{Input: source, Keys: keys}, keys}
}

// chooseSource picks the plan whose rows give the domain. Values that no outer
// row asks for are harmless, unless the subquery might fail on them.
func (u *unnester) chooseSource(exact bool) {
	var conds []expr.Expr
	if exact {
		conds = u.conditions(u.guard)
		u.guarded = len(conds) > 0
		u.source = filter(u.rows, conds)
		if !u.columns.hasAll(expr.Columns(conds...)) {
			u.source = filter(u.node, conds)
		}
	}
	if !exact || countNodes(u.source) > maxExactNodes || anyNode(u.source, ownVolatile) {
		u.source = superset(filter(u.input, safeOver(u.columns, conds)), u.correlation)
	}
	if anyNode(u.source, ownVolatile) {
		u.Refuse("this kind of correlation with the result of a function such as rand()")
	}
	if floatSums(u.source).hasAny(u.correlation) {
		u.Refuse("this kind of correlation with a sum or average of FLOAT or DOUBLE values")
	}
	settle(u.source)
}

// superset returns a small plan, which shares nodes with n, that has at least n's combinations of values in cols.
func superset(n plan.Node, cols []*expr.Column) plan.Node {
	var inputs []plan.Node // those whose values n passes on, and never pads with NULLs
	switch n := n.(type) {
	case *plan.Filter:
		input := superset(n.Input, cols)
		if input == n.Input && !ownVolatile(n) {
			return n
		}
		return filter(input, safeOver(setOf(input.Columns()), n.Conditions))
	case *plan.Join:
		if n.Kind != plan.Right && n.Kind != plan.Full {
			inputs = append(inputs, n.Left)
		}
		if n.Kind == plan.Inner || n.Kind == plan.Right {
			inputs = append(inputs, n.Right)
		}
	case *plan.Project, *plan.Aggregate, *plan.Sort, *plan.Limit:
		inputs = append(inputs, *n.Inputs()[0])
	}
	for _, input := range inputs {
		if setOf(input.Columns()).hasAll(cols) {
			return superset(input, cols)
		}
	}
	return n
}

// safeOver returns the conditions that can be applied to any rows with the given columns.
func safeOver(cols columnSet, conds []expr.Expr) []expr.Expr {
	return slices.DeleteFunc(slices.Clone(conds), func(cond expr.Expr) bool {
		return !isSafe(cond) || !cols.hasAll(expr.Columns(cond))
	})
}

// settle decides, in place, what n leaves to chance, so that n and its copies give the same rows.
func settle(n plan.Node) {
	for _, input := range n.Inputs() {
		settle(*input)
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		for i, call := range n.Calls {
			if call.Func == plan.AnyValue {
				n.Calls[i].Func = plan.Min
			}
		}
	case *plan.Limit:
		if anyNode(n, mayReorder) {
			ties := ascending(n.Columns())
			input, order := liftOrder(n.Input)
			n.Input = Sort(input, slices.Concat(order, ties))
		}
	}
}

// mayReorder reports whether the order of a node's rows can differ from run to run.
func mayReorder(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.Values, *plan.Filter, *plan.Project, *plan.Limit:
		return false
	}
	return true
}

// floatSums returns the columns that derive from a sum of floats, whose
// rounding depends on the order of the rows and so differs between copies.
func floatSums(root plan.Node) columnSet {
	derived := columnSet{}
	var visit func(n plan.Node)
	visit = func(n plan.Node) {
		for _, input := range n.Inputs() {
			visit(*input)
		}
		switch n := n.(type) {
		case *plan.Project:
			for i, e := range n.Exprs {
				derived[n.Out[i]] = derived.hasAny(expr.Columns(e))
			}
		case *plan.Aggregate:
			for _, call := range n.Calls {
				derived[call.Out] = call.Func == plan.Sum && call.Out.Type().Kind == vector.Double ||
					call.Func != plan.Count && derived.hasAny(expr.Columns(call.Arg))
			}
		case *plan.Union:
			for _, branch := range n.Branches {
				for i, col := range branch.From {
					derived[n.Out[i]] = derived[n.Out[i]] || derived[col]
				}
			}
		}
	}
	visit(root)
	return derived
}
