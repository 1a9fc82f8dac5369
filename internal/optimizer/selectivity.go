package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// Guesses at the share of rows that pass a condition which statistics say nothing about.
const (
	guessEqual   = 0.02
	guessHaving  = 0.05 // an aggregate against a constant: such queries look for outliers
	guessLike    = 0.1
	guessCompare = 1.0 / 3
	guessOther   = 0.5
)

// minSampleHits is the fewest sample rows from which a share can be told.
const minSampleHits = 5

// filterSelectivity estimates the share of its input that a filter keeps.
func (e *Estimator) filterSelectivity(f *plan.Filter) float64 {
	formula := e.profiler(f.Input).selectivity
	scan, ok := f.Input.(*plan.Scan)
	if !ok {
		return formula(f.Conditions...)
	}
	// Planning must not fail, sleep or do unbounded work on a query's behalf.
	pinned, safe := where(f.Conditions, isPinned), slices.DeleteFunc(slices.Clone(f.Conditions), isPinned)
	hits, size := sampleHits(scan, safe)
	var share float64
	switch {
	case size == 0:
		share = formula(safe...)
	case hits >= minSampleHits || size >= e.Rows(scan):
		share = hits / size
	default:
		share = min(max(formula(safe...), hits/2/size), (hits+1)/size)
	}
	return share * formula(pinned...)
}

// sampleHits counts the rows of a table's sample that pass conds. The size is zero if it cannot.
func sampleHits(scan *plan.Scan, conds []expr.Expr) (hits, size float64) {
	sample := scan.Table.Stats().Sample
	if sample == nil || sample.Len == 0 || len(conds) == 0 {
		return 0, 0
	}
	batch := &vector.Batch{Len: sample.Len, Cols: make([]*vector.Vector, len(scan.Fields))}
	for i, field := range scan.Fields {
		batch.Cols[i] = sample.Cols[field]
	}
	passed, err := expr.NewFilter(conds, scan.Out, expr.Env{}).Select(batch)
	if err != nil {
		return 0, 0
	}
	return float64(passed.Count()), float64(sample.Len)
}

// narrowing returns, for each column that a filter compares with constants, the share of its values that pass.
func (e *Estimator) narrowing(f *plan.Filter) map[*expr.Column]float64 {
	return memoized(e.narrowed, f, func() map[*expr.Column]float64 {
		restrictions := map[*expr.Column][]expr.Expr{}
		for _, cond := range f.Conditions {
			if col := restrictedColumn(cond); col != nil {
				restrictions[col] = append(restrictions[col], cond)
			}
		}
		shares := make(map[*expr.Column]float64, len(restrictions))
		for col, conds := range restrictions {
			shares[col] = e.profiler(f.Input).selectivity(conds...)
		}
		return shares
	})
}

// selectivity estimates by formulas the share of rows that pass all of conds.
// It takes them to be independent, except for the two ends of a range.
func (profileOf profiler) selectivity(conds ...expr.Expr) float64 {
	share := 1.0
	var ranged []*expr.Column
	ranges := map[*expr.Column]vector.Bounds{}
	for _, cond := range conds {
		col, r, exact, ok := expr.RangeOf(cond)
		if !ok || !exact {
			share *= profileOf.selectivityOf(cond)
			continue
		}
		if other, ok := ranges[col]; ok {
			r = intersection(r, other)
		} else {
			ranged = append(ranged, col)
		}
		ranges[col] = r
	}
	for _, col := range ranged {
		share *= profileOf(col).shareIn(ranges[col], col.Type())
	}
	return share
}

func (profileOf profiler) selectivityOf(cond expr.Expr) float64 {
	call, ok := cond.(*expr.Call)
	if !ok {
		return guessOther
	}
	switch args := call.Args; call.Op {
	case expr.OpAnd:
		return profileOf.selectivity(args...)
	case expr.OpOr:
		// Branches mostly exclude each other, as the values of an IN list do.
		share := 0.0
		for _, branch := range args {
			share += profileOf.selectivity(branch)
		}
		return min(share, 1)
	case expr.OpNot:
		return max(1-profileOf.selectivity(args[0]), guessEqual)
	case expr.OpEq, expr.OpSame:
		return profileOf.shareEqual(args[0], args[1])
	case expr.OpNe:
		return max(1-profileOf.shareEqual(args[0], args[1]), guessEqual)
	case expr.OpIn:
		return min(profileOf.of(args[0]).shareOfOneValue()*float64(len(args)-1), 1)
	case expr.OpIsNull:
		return profileOf.of(args[0]).nulls
	case expr.OpLike:
		return guessLike
	case expr.OpLt, expr.OpLe:
		if isLiteral(args[0]) && profileOf.of(args[1]).aggregated || isLiteral(args[1]) && profileOf.of(args[0]).aggregated {
			return guessHaving
		}
		return guessCompare
	}
	return guessOther
}

func (profileOf profiler) shareEqual(a, b expr.Expr) float64 {
	if isLiteral(a) {
		a, b = b, a
	}
	if isLiteral(b) {
		return profileOf.of(a).shareOfOneValue()
	}
	return 1 / keyPair{profileOf.of(a), profileOf.of(b)}.domain()
}

func (p profile) shareOfOneValue() float64 {
	switch {
	case p.aggregated:
		return guessHaving
	case p.guessed && p.span == nil:
		return max(1/p.domain, guessEqual)
	}
	return (1 - p.nulls) / p.domain
}

// shareIn estimates the share of rows within r, taking values to be spread evenly.
func (p profile) shareIn(r vector.Bounds, t vector.Type) float64 {
	switch {
	case r.Min > r.Max || p.span != nil && !r.Overlaps(*p.span):
		return 0
	case r.Min == r.Max || p.aggregated:
		return p.shareOfOneValue()
	case p.span == nil:
		return guessCompare
	}
	r = intersection(r, *p.span)
	share := valuesIn(&r) / valuesIn(p.span)
	if t.IsFloat() {
		length := func(b vector.Bounds) float64 { return vector.DecodeFloat(b.Max) - vector.DecodeFloat(b.Min) }
		if whole := length(*p.span); whole > 0 && whole < maxRows { // so neither infinite nor NaN
			share = length(r) / whole
		}
	}
	return max(share, 1/p.domain) * (1 - p.nulls)
}

func intersection(a, b vector.Bounds) vector.Bounds {
	return vector.Bounds{Min: max(a.Min, b.Min), Max: min(a.Max, b.Max)}
}
