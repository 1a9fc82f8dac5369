package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// fromMetadata answers COUNT, MIN and MAX of a whole table from what it knows of
// itself, or returns nil.
func (p *planner) fromMetadata(n *plan.Aggregate) *Node {
	scan, ok := n.Input.(*plan.Scan)
	if !ok || len(n.Keys) > 0 || !p.EnableIndexOnlyScan || !scan.Table.Stats().Counted {
		return nil
	}
	row := make([]expr.Expr, len(n.Calls))
	for i, call := range n.Calls {
		x, ok := knownResult(scan, call)
		if !ok {
			return nil
		}
		row[i] = &expr.Literal{Value: vector.IntValue(call.Out.Type(), x)}
	}
	return &Node{Op: &Values{Rows: [][]expr.Expr{row}, MetadataOf: scan.Name}, Columns: n.Columns()}
}

func knownResult(scan *plan.Scan, call plan.AggregateCall) (int64, bool) {
	stats := scan.Table.Stats()
	if call.Arg == nil {
		return stats.Rows, true
	}
	arg, ok := call.Arg.(*expr.Column)
	if !ok || stats.Columns == nil {
		return 0, false
	}
	column := stats.Columns[scan.Fields[slices.Index(scan.Out, arg)]]
	if call.Func == plan.Count && !call.Distinct {
		return stats.Rows - column.Nulls, column.NullsCounted
	}
	if column.Bounds == nil || !column.Attained || arg.Type().IsString() {
		return 0, false
	}
	switch call.Func {
	case plan.Min:
		return column.Bounds.Min, true
	case plan.Max:
		return column.Bounds.Max, true
	}
	return 0, false
}
