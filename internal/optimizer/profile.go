package optimizer

import (
	"math"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// unknownNulls is the share of NULLs in a column without statistics.
const unknownNulls = 0.05

// profile estimates the values of a column at one node.
type profile struct {
	distinct float64
	// domain is the number of values that the column's are drawn from. Removing
	// rows shrinks it only if the column itself was tested. That is what lets a
	// filtered dimension thin a fact table in proportion.
	domain float64
	// guessed says that the counts are only upper limits, for want of statistics.
	guessed bool
	nulls   float64        // as a share of the rows
	span    *vector.Bounds // nil if unknown

	// The table that the values come from unchanged, if there is one.
	scan      *plan.Scan
	tableRows float64
	// filterable says that a runtime filter on the column reaches a scan.
	filterable bool
	// aggregated says that the values are an aggregate's results.
	aggregated bool
	// groupSize, if not zero, says that each value is the least or greatest of a group of about so many.
	groupSize float64
}

// profiler returns the profile of a column at some node.
type profiler func(*expr.Column) profile

func (e *Estimator) profiler(n plan.Node) profiler {
	return func(col *expr.Column) profile { return e.profile(n, col) }
}

func unknownProfile(rows float64) profile {
	return profile{distinct: rows, domain: rows, guessed: true, nulls: unknownNulls}
}

// thin estimates how many of some distinct values are left when a random share of their rows is.
func thin(distinct, rows, share float64) float64 {
	return max(distinct*anyPasses(max(rows/distinct, 1), min(share, 1)), 1)
}

// anyPasses approximates 1-(1-share)^tries, the chance that one of several tries
// passes. It is exact for one try and at both ends, and far cheaper.
func anyPasses(tries, share float64) float64 { return share * tries / (1 + share*(tries-1)) }

func (e *Estimator) profile(n plan.Node, col *expr.Column) (p profile) {
	rows := e.Rows(n)
	switch n := n.(type) {
	case *plan.Scan:
		p = scanProfile(n, col, rows)
	case *plan.Filter:
		p = e.profile(n.Input, col)
		before, share := e.Rows(n.Input), 1.0
		if own, ok := e.narrowing(n)[col]; ok {
			share = own
			p.distinct, p.domain, p.nulls = max(p.distinct*own, 1), max(p.domain*own, 1), 0
		}
		before = clampRows(before * share)
		p.distinct = thin(p.distinct, before, rows/before)
	case *plan.Project:
		p = memoized(e.profiles, nodeColumn{n, col}, func() profile {
			return e.profiler(n.Input).of(n.Exprs[slices.Index(n.Out, col)])
		})
	case *plan.Join:
		p = e.joinProfile(n, col)
	case *plan.Aggregate:
		p = e.aggregateProfile(n, col)
	case *plan.Union:
		p = e.unionProfile(n, col)
	case *plan.Sort:
		p = e.profile(n.Input, col)
	case *plan.Limit:
		p = e.profile(n.Input, col)
		p.filterable = false
	default:
		p = unknownProfile(rows)
	}
	p.distinct = min(p.distinct, rows)
	return p
}

func scanProfile(n *plan.Scan, col *expr.Column, rows float64) profile {
	stats := columnStats(n, col)
	p := profile{distinct: rows, nulls: min(float64(stats.Nulls)/rows, 1), span: stats.Range, scan: n, tableRows: rows, filterable: true}
	if p.span == nil {
		p.span = stats.Bounds
	}
	switch {
	case stats.Unique:
	case stats.Distinct > 0:
		p.distinct = float64(stats.Distinct)
	default:
		p.guessed = true
	}
	p.distinct = min(p.distinct, rows, valuesIn(p.span))
	p.domain = p.distinct
	return p
}

// valuesIn returns how many integers lie in bounds, which may be unknown.
func valuesIn(b *vector.Bounds) float64 {
	if b == nil {
		return maxRows
	}
	return float64(b.Span()) + 1
}

func (e *Estimator) aggregateProfile(n *plan.Aggregate, col *expr.Column) profile {
	call := callOf(n, col)
	if call == nil {
		return e.profile(n.Input, col)
	}
	groups, rows := e.Rows(n), e.Rows(n.Input)
	var p profile
	switch call.Func {
	case plan.Count:
		p = unknownProfile(min(groups, math.Sqrt(2*rows))) // k different counts take 1+2+…+k rows
	case plan.Sum:
		p = unknownProfile(groups)
	default:
		p = memoized(e.profiles, nodeColumn{n, col}, func() profile { return e.profiler(n.Input).of(call.Arg) })
		p.scan, p.filterable = nil, false
		if call.Func != plan.AnyValue && len(n.Keys) > 0 {
			p.groupSize = max(rows/groups, 1)
		}
	}
	p.aggregated = call.Func != plan.AnyValue
	return p
}

// unionProfile takes the branches to draw their values from one domain.
func (e *Estimator) unionProfile(n *plan.Union, col *expr.Column) profile {
	i := slices.Index(n.Out, col)
	p := profile{domain: 1, filterable: true}
	constants := 0.0
	for _, branch := range n.Branches {
		b := e.profile(branch.Input, branch.From[i])
		if b.domain == 1 {
			constants++ // such as a label for the branch
		}
		p.distinct += b.distinct
		p.domain = max(p.domain, b.domain, constants)
		p.nulls += b.nulls * e.Rows(branch.Input) / e.Rows(n)
		p.guessed, p.filterable = p.guessed || b.guessed, p.filterable && b.filterable
	}
	p.distinct = min(max(p.distinct, 1), p.domain)
	return p
}

// of returns the profile of an expression.
func (profileOf profiler) of(e expr.Expr) profile {
	if col, ok := e.(*expr.Column); ok {
		return profileOf(col)
	}
	p := profile{distinct: 1, domain: 1, span: expr.BoundsOf(e)}
	limit := valuesIn(p.span)
	if e.Type().Kind == vector.Boolean {
		limit = 2
	}
	if call, ok := expr.As(e, expr.OpCase); ok {
		results := profileOf.of(call.Args[len(call.Args)-1]).domain
		for i := 1; i < len(call.Args); i += 2 {
			results += profileOf.of(call.Args[i]).domain
		}
		p.domain = min(results, limit)
		p.distinct = p.domain
		return p
	}
	for _, col := range expr.Columns(e) {
		arg := profileOf(col)
		p.distinct, p.domain = min(p.distinct*arg.distinct, limit), min(p.domain*arg.domain, limit)
		p.nulls = max(p.nulls, arg.nulls)
		p.guessed, p.aggregated = p.guessed || arg.guessed, p.aggregated || arg.aggregated
	}
	return p
}
