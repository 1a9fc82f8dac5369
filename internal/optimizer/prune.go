package optimizer

import (
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// pruner is the state of the pruning pass.
type pruner struct {
	*optimizer
	// needed holds the columns that the nodes seen so far read. One set serves
	// the whole plan, since whatever reads a column is above the node that defines it.
	needed map[*expr.Column]bool
}

func (o *optimizer) prune(root plan.Node) plan.Node {
	p := pruner{o, map[*expr.Column]bool{}}
	p.need(o.keep)
	clear(o.est.outputs.sets)
	return p.visit(root)
}

func (p pruner) need(cols []*expr.Column) {
	for _, col := range cols {
		p.needed[col] = true
	}
}

func (p pruner) visit(n plan.Node) plan.Node {
	if p.cancelled() {
		return n
	}
	switch n := n.(type) {
	case *plan.Scan:
		n.Fields, n.Out = retain(n.Fields, n.Out, p.needed), retain(n.Out, n.Out, p.needed)
	case *plan.Project:
		n.Exprs, n.Out = retain(n.Exprs, n.Out, p.needed), retain(n.Out, n.Out, p.needed)
	case *plan.Values:
		if len(retain(n.Out, n.Out, p.needed)) == len(n.Out) {
			break
		}
		rows := make([][]expr.Expr, len(n.Rows))
		for i, row := range n.Rows {
			rows[i] = retain(row, n.Out, p.needed)
		}
		n.Rows, n.Out = rows, retain(n.Out, n.Out, p.needed)
	case *plan.Union:
		for i := range n.Branches {
			n.Branches[i].From = retain(n.Branches[i].From, n.Out, p.needed)
		}
		n.Out = retain(n.Out, n.Out, p.needed)
	case *plan.Aggregate:
		n.Calls = where(n.Calls, func(call plan.AggregateCall) bool { return p.needed[call.Out] })
		if len(n.Calls) == 0 && len(n.Keys) == 0 {
			return &plan.Values{Rows: [][]expr.Expr{nil}}
		}
	case *plan.Join:
		if n.Kind == plan.Mark && !p.needed[n.Mark] {
			return p.visit(n.Left)
		}
	}
	p.need(plan.Reads(n))
	rewriteInputs(n, p.visit)
	switch n := n.(type) {
	case *plan.Project:
		return simplifyProject(n)
	case *plan.Limit:
		return sinkLimit(n)
	}
	return n
}

// retain returns the items whose columns, at the same places in out, are needed.
func retain[T any](items []T, out []*expr.Column, needed map[*expr.Column]bool) []T {
	isNeeded := func(col *expr.Column) bool { return needed[col] }
	if every(out, isNeeded) {
		return items
	}
	var kept []T
	for i, item := range items {
		if needed[out[i]] {
			kept = append(kept, item)
		}
	}
	return kept
}
