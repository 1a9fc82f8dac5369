package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
)

// NotNull reports whether col is proven never to be NULL in the output of n.
func (e *Estimator) NotNull(n plan.Node, col *expr.Column) bool {
	rejectsNull := func(cond expr.Expr) bool { return expr.RejectsNulls(cond, only(col)) }
	neverNullOver := func(input plan.Node, value expr.Expr) bool {
		return neverNull(value, func(arg *expr.Column) bool { return e.NotNull(input, arg) })
	}
	switch n := n.(type) {
	case *plan.Scan:
		stats := columnStats(n, col)
		return stats.NotNull || stats.Unique || stats.Sorted
	case *plan.Values:
		i := slices.Index(n.Out, col)
		return i >= 0 && every(n.Rows, func(row []expr.Expr) bool { return neverNullOver(nil, row[i]) })
	case *plan.Union:
		i := slices.Index(n.Out, col)
		return i >= 0 && every(n.Branches, func(b plan.Branch) bool { return e.NotNull(b.Input, b.From[i]) })
	case *plan.Project:
		i := slices.Index(n.Out, col)
		return i >= 0 && memoized(e.notNull, nodeColumn{n, col}, func() bool { return neverNullOver(n.Input, n.Exprs[i]) })
	case *plan.Filter:
		if slices.ContainsFunc(n.Conditions, rejectsNull) {
			return true
		}
	case *plan.Aggregate:
		if call := callOf(n, col); call != nil {
			return call.Func == plan.Count ||
				len(n.Keys) > 0 && memoized(e.notNull, nodeColumn{n, col}, func() bool { return neverNullOver(n.Input, call.Arg) })
		}
	case *plan.Join:
		if col == n.Mark {
			return n.Test == nil
		}
		if (n.Kind == plan.Inner || n.Kind == plan.Semi) && slices.ContainsFunc(n.On, rejectsNull) {
			return true
		}
	}
	input, col := e.origin(n, col)
	return input != nil && e.NotNull(input, col)
}

// totalOps are NULL only if an argument is.
var totalOps = []expr.Op{
	expr.OpAnd, expr.OpOr, expr.OpNot, expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpIn, expr.OpLike, expr.OpCast,
	"+", "-", "*", "neg",
}

// neverNull reports whether e is proven not to be NULL, given which columns are.
func neverNull(e expr.Expr, notNull func(*expr.Column) bool) bool {
	argNeverNull := func(arg expr.Expr) bool { return neverNull(arg, notNull) }
	switch e := e.(type) {
	case *expr.Column:
		return notNull(e)
	case *expr.Literal:
		return !e.Value.Null
	case *expr.Call:
		switch e.Op {
		case expr.OpIsNull, expr.OpSame:
			return true
		case "coalesce":
			return slices.ContainsFunc(e.Args, argNeverNull)
		}
		return slices.Contains(totalOps, e.Op) && every(e.Args, argNeverNull)
	}
	return false
}

// origin returns the input of n, and the column in it, that supplies every value
// of col, NULLs included. The node is nil if there is none.
func (e *Estimator) origin(n plan.Node, col *expr.Column) (plan.Node, *expr.Column) {
	switch n := n.(type) {
	case *plan.Filter, *plan.Sort, *plan.Limit:
		return *n.Inputs()[0], col
	case *plan.Project:
		if i := slices.Index(n.Out, col); i >= 0 && isColumn(n.Exprs[i]) {
			return n.Input, n.Exprs[i].(*expr.Column)
		}
	case *plan.Aggregate:
		if slices.Contains(n.Keys, col) {
			return n.Input, col
		}
	case *plan.Join:
		input := e.inputWith(n, col)
		if col != n.Mark && (input == n.Left && !padsLeft(n.Kind) || input == n.Right && !padsRight(n.Kind)) {
			return input, col
		}
	}
	return nil, nil
}

// inputWith returns the input of j that outputs col.
func (e *Estimator) inputWith(j *plan.Join, col *expr.Column) plan.Node {
	if e.outputs.of(j.Right).has(col) {
		return j.Right
	}
	return j.Left
}

// hasOneRow reports whether n is proven to output exactly one row.
func hasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Project:
		return hasOneRow(n.Input)
	}
	return false
}

// callOf returns the call that defines col, or nil.
func callOf(a *plan.Aggregate, col *expr.Column) *plan.AggregateCall {
	if i := slices.IndexFunc(a.Calls, func(call plan.AggregateCall) bool { return call.Out == col }); i >= 0 {
		return &a.Calls[i]
	}
	return nil
}

func columnStats(scan *plan.Scan, col *expr.Column) source.ColumnStats {
	all, i := scan.Table.Stats().Columns, slices.Index(scan.Out, col)
	if all == nil || i < 0 {
		return source.ColumnStats{}
	}
	return all[scan.Fields[i]]
}
