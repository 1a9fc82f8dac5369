package physical

import (
	"math"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// addJoinFilters plans the filters that pass between the sides of a hash join.
// sides are the logical inputs, the probe side first.
func (p *planner) addJoinFilters(n *Node, op *Join, sides [2]plan.Node) {
	if !p.EnableRuntimeFilter {
		return
	}
	op.Limits = runtimefilter.Limits{BloomRows: p.MaxBloomRows, NoBitmap: p.TurboVersion < 3}
	probeAlone, buildAlone := op.Alone()
	if p.EnablePredicateTransfer && !buildAlone.KeepsUnmatched() && !op.NullAwareKey {
		p.transfer(n, op, sides[1])
	}

	// A shuffle join's filters are global: they hold the keys of all its partitions.
	global := op.Strategy != join.Shared
	if probeAlone.KeepsUnmatched() || !p.JoinsFilterProbeSide ||
		global && (!p.EnableGlobalFilter || len(op.Keys) > 1 && !p.EnableMultiColumnGlobalFilter) {
		return
	}
	if global {
		op.Limits.BloomRows = math.MaxInt
	}
	var atExchange []AppliedFilter
	for _, keys := range p.filterKeys(op, sides) {
		var on probe
		for _, k := range keys {
			on.columns, on.passesNulls = append(on.columns, op.Keys[k].Probe), on.passesNulls || op.Keys[k].NullSafe
		}
		if f := p.newFilter(keys, on.targets(n.Inputs[0])); f != nil {
			op.Filters, atExchange = append(op.Filters, f), append(atExchange, AppliedFilter{f, on.columns})
		}
	}
	op.ProbeSample = sampleKeys(op, n.Inputs[0])
	if global && p.FilterAtExchange && len(atExchange) > 0 {
		n.Inputs[0] = above(n.Inputs[0], &Filter{Filters: atExchange}, n.Inputs[0].Columns)
	}
}

// sampleKeys returns a sample of a join's probe keys, if they all lead to one scan and no other.
func sampleKeys(op *Join, input *Node) *vector.Batch {
	var scan *Scan
	var keys vector.Batch
	for _, key := range op.Keys {
		targets := probe{columns: []*expr.Column{key.Probe}, passesNulls: key.NullSafe}.targets(input)
		if len(targets) != 1 || scan != nil && targets[0].scan.Op != scan {
			return nil
		}
		scan = targets[0].scan.Op.(*Scan)
		sample := scan.Table.Stats().Sample
		if sample == nil {
			return nil
		}
		keys.Len, keys.Cols = sample.Len, append(keys.Cols, sample.Cols[scan.Field(targets[0].columns[0])])
	}
	if scan == nil {
		return nil
	}
	return &keys
}

// filterKeys returns the sets of keys to filter by: each alone, and all together
// if the build side lacks most of the probe side's combinations.
func (p *planner) filterKeys(op *Join, sides [2]plan.Node) (sets [][]int) {
	var all []int
	var cols [2][]*expr.Column
	for k, key := range op.Keys {
		sets, all = append(sets, []int{k}), append(all, k)
		cols[0], cols[1] = append(cols[0], key.Probe), append(cols[1], key.Build)
	}
	if len(all) > 1 && p.hasAll(sides[0], cols[0]) && p.hasAll(sides[1], cols[1]) &&
		2*p.estimates.Distinct(sides[1], cols[1]) < p.estimates.Distinct(sides[0], cols[0]) {
		sets = append(sets, all)
	}
	return sets
}

func (p *planner) hasAll(n plan.Node, cols []*expr.Column) bool {
	has := p.columnsOf(n)
	return !slices.ContainsFunc(cols, func(c *expr.Column) bool { return !slices.Contains(has, c) })
}

// What a transfer costs and saves, in nanoseconds for each row.
const (
	rescanCost  = 0.3 // to read or test a key in a table
	addKeyCost  = 1.5 // to put it in the filter
	builtCost   = 10  // of a row on its way into a join's table
	minTransfer = 200_000
	// minDropped leaves a margin for the filters from above, which may shrink the build side for free.
	minDropped = 0.75
)

// transfer reads the probe side's keys ahead of the join, and filters the build
// side by them, if the probe side asks for few of its keys.
func (p *planner) transfer(n *Node, op *Join, build plan.Node) {
	for _, key := range op.Keys {
		source, column := origin(n.Inputs[0], key.Probe, true)
		if source == nil || key.NullSafe || !p.hasAll(build, []*expr.Column{key.Build}) {
			continue
		}
		scan := source.Op.(*Scan)
		if slices.ContainsFunc(scan.Conditions, func(e expr.Expr) bool { return expr.CanFail(e) || expr.IsVolatile(e) }) {
			continue
		}
		targets := probe{columns: []*expr.Column{key.Build}}.targets(n.Inputs[1])
		asked := p.estimates.Distinct(p.scanned[scan], []*expr.Column{column})
		dropped := 1 - min(asked/p.estimates.Distinct(build, []*expr.Column{key.Build}), 1)
		stats := scan.Table.Stats()
		gain := -(rescanCost+stats.DecodeNanos)*float64(stats.Rows) - addKeyCost*source.Rows
		for _, t := range targets {
			gain += dropped*builtCost*t.scan.Rows - rescanCost*t.scan.Rows
		}
		if gain < minTransfer || dropped < minDropped {
			continue
		}

		keys := runtimefilter.Keys{Rows: int(asked) + 1, Bounds: runtimefilter.Everything}
		if t := column.Type(); column.Bounds != nil && !t.IsString() && !t.MayBeWide() {
			keys.Bounds = *column.Bounds
		}
		if keys.Rows > op.Limits.BloomRows && !op.Limits.AllowBitmap(keys) {
			continue // a range alone would not repay the scan
		}
		// The second scan shares the first's operator, and so the filters from above.
		again := &Node{Op: scan, Columns: []*expr.Column{column}, Rows: source.Rows, Spread: Morsels}
		n.Inputs = append(n.Inputs, above(again, &Transfer{p.newFilter(nil, targets), keys, op.Limits}, nil))
		return
	}
}
