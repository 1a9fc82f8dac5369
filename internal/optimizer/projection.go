package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// simplifyProject merges a projection with one below it, and removes it if it only passes columns on.
// One row of constants becomes Values.
func simplifyProject(p *plan.Project) plan.Node {
	if below, ok := p.Input.(*plan.Project); ok {
		if merged, ok := inlineOnce(p.Exprs, definedBy(below)); ok {
			p.Input, p.Exprs = below.Input, merged
		}
	}
	if below, ok := p.Input.(*plan.Values); ok && len(below.Rows) == 1 && every(p.Exprs, isLiteral) {
		return &plan.Values{Rows: [][]expr.Expr{p.Exprs}, Out: p.Out}
	}
	if slices.EqualFunc(p.Exprs, p.Out, func(e expr.Expr, out *expr.Column) bool { return e == out }) {
		return p.Input
	}
	return p
}

// inlineOnce inlines definitions into exprs, unless that would evaluate a call
// twice, evaluate a volatile one for other rows, or make an expression too large.
func inlineOnce(exprs []expr.Expr, defs definitions) (inlined []expr.Expr, ok bool) {
	ok = true
	used := map[*expr.Column]bool{}
	for _, e := range exprs {
		grows := false
		expr.Walk(e, func(part expr.Expr) bool {
			if col, isColumn := part.(*expr.Column); isColumn && isCall(defs[col]) {
				nested := part != e
				ok = ok && !used[col] && (!nested || !expr.IsVolatile(defs[col]))
				used[col], grows = true, nested
			}
			return ok
		})
		if !ok {
			return nil, false
		}
		if e = defs.inline(e); grows && largerThan(e, maxInlinedSize) {
			return nil, false
		}
		inlined = append(inlined, e)
	}
	return inlined, true
}

// sinkLimit moves a limit below projections, which then see fewer rows, and onto any Sort beneath them.
func sinkLimit(l *plan.Limit) plan.Node {
	p, ok := l.Input.(*plan.Project)
	if !ok || len(l.Per) > 0 {
		return l
	}
	// The nodes are new because the estimator remembers the rows of the old.
	below := sinkLimit(&plan.Limit{Input: p.Input, Offset: l.Offset, Count: l.Count})
	return &plan.Project{Input: below, Exprs: p.Exprs, Out: p.Out}
}
