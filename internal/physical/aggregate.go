package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/aggregate"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

// The values of best_agg_plan.
const (
	groupAndGather = iota + 1
	shuffleAndGroup
	groupShuffleMerge
)

func (p *planner) aggregate(n *plan.Aggregate) *Node {
	if known := p.fromMetadata(n); known != nil {
		return known
	}
	var cols extension
	for _, key := range n.Keys {
		cols.column(key)
	}
	var calls []plan.AggregateCall
	args := map[*expr.Column]expr.Expr{}
	for _, call := range n.Calls {
		if p.uses[call.Out] == 0 {
			continue
		}
		if call.Arg != nil {
			arg := cols.column(call.Arg)
			args[arg], call.Arg = call.Arg, arg
		}
		call.Distinct = call.Distinct && (call.Func == plan.Count || call.Func == plan.Sum)
		calls = append(calls, call)
	}
	input := cols.over(p.input(n.Input, expr.Columns(cols.exprs...)))
	if i := slices.IndexFunc(calls, func(c plan.AggregateCall) bool { return c.Distinct }); i >= 0 {
		bucketed := p.BucketDistinct || slices.ContainsFunc(calls, func(c plan.AggregateCall) bool { return c.Skewed })
		if input, calls = p.deduplicate(n, input, calls, args); bucketed && len(n.Keys) > 0 {
			return p.groupByBuckets(input, n.Keys, calls, calls[i].Arg, p.estimates.Rows(n))
		}
	}
	return p.group(input, n.Keys, calls, p.estimates.Rows(n))
}

// groupByBuckets finishes an aggregation of distinct values in two steps, first by
// the keys and a bucket of the values, so that one large group is many small ones.
func (p *planner) groupByBuckets(input *Node, keys []*expr.Column, calls []plan.AggregateCall, value expr.Expr, rows float64) *Node {
	var cols extension
	for _, c := range input.Columns {
		cols.column(c)
	}
	hash := expr.Must(expr.Apply("hash", value))
	count := &expr.Literal{Value: vector.IntValue(vector.BigInt.Type(), int64(p.DistinctBuckets))}
	bucket := cols.column(expr.Must(expr.Apply("%", hash, count)))
	partial := slices.Clone(calls)
	for i := range calls {
		partial[i], calls[i] = split(calls[i])
	}
	buckets := p.group(cols.over(input), append(slices.Clip(keys), bucket), partial, min(input.Rows, rows*float64(p.DistinctBuckets)))
	return p.group(buckets, keys, calls, rows)
}

// split returns a call that gives partial results, and one that merges those into what call gives.
func split(call plan.AggregateCall) (partial, final plan.AggregateCall) {
	partial = call
	partial.Out = call.Out.Copy()
	return partial, plan.AggregateCall{Func: plan.AggregateFunc(aggregate.MergeOf(aggregate.Func(call.Func))), Arg: partial.Out, Out: call.Out}
}

// deduplicate returns input grouped by the keys and the argument of each DISTINCT
// call in turn, and calls without DISTINCT that give the same results over that.
func (p *planner) deduplicate(n *plan.Aggregate, input *Node, calls []plan.AggregateCall, args map[*expr.Column]expr.Expr) (*Node, []plan.AggregateCall) {
	var partial []plan.AggregateCall
	var distinct []*expr.Column
	for i, call := range calls {
		arg, _ := call.Arg.(*expr.Column)
		if calls[i].Distinct = false; !call.Distinct {
			call, calls[i] = split(call)
			partial = append(partial, call)
		} else if !slices.Contains(distinct, arg) {
			distinct = append(distinct, arg)
		}
	}
	with := func(arg *expr.Column) (keys []*expr.Column, rows float64) {
		rows = p.estimates.Distinct(n.Input, slices.Concat(n.Keys, expr.Columns(args[arg])))
		if slices.Contains(n.Keys, arg) {
			return n.Keys, rows
		}
		return append(slices.Clip(n.Keys), arg), rows
	}
	if len(distinct) == 1 {
		keys, rows := with(distinct[0])
		return p.group(input, keys, partial, rows), calls
	}

	// Each argument has a column of its own, which is NULL in the other sets' rows.
	op := &AggregateSets{Keys: n.Keys}
	sets := above(p.parallel(input), op, slices.Clone(n.Keys)).spread(Morsels)
	sets.Rows = 0
	for _, arg := range distinct {
		_, rows := with(arg)
		value := arg.Copy()
		set := AggregateSet{p.hashAggregate(append(slices.Clip(n.Keys), arg), partial), rows, append(slices.Clip(n.Keys), value)}
		partial = nil // the first set has them
		for _, call := range set.Calls {
			set.Out = append(set.Out, call.Out)
		}
		for i, call := range calls {
			if call.Arg == expr.Expr(arg) {
				calls[i].Arg = value
			}
		}
		op.Sets, sets.Columns, sets.Rows = append(op.Sets, set), append(sets.Columns, set.Out[len(n.Keys):]...), sets.Rows+rows
	}
	return sets, calls
}

// hashAggregate returns a hash aggregation whose drivers may all get any key.
func (p *planner) hashAggregate(keys []*expr.Column, calls []plan.AggregateCall) *Aggregate {
	return &Aggregate{
		Keys: keys, Calls: calls, FirstPhase: p.firstPhase(), Plain: p.TurboVersion < 1, Bitmap: p.CountDistinctByBitmap,
		Gathered: p.AggregatePlan == groupAndGather || p.AggregatePlan == 0 && !p.RepartitionAggregations,
	}
}

// group chooses how to aggregate input into about that many rows.
func (p *planner) group(input *Node, keys []*expr.Column, calls []plan.AggregateCall, rows float64) *Node {
	op := p.hashAggregate(keys, calls)
	switch {
	case len(keys) == 0:
		input = p.parallel(input)
	case p.EnableSortAggregate && p.AggregatePlan == 0 && p.keepTogether(input, keys, rows):
		op.Streaming = true
	case !p.EnableHashAggregate && p.EnableSort && p.AggregatePlan == 0:
		sort := &Sort{}
		for _, key := range keys {
			sort.Keys = append(sort.Keys, plan.SortKey{Column: key})
		}
		input, op.Streaming = p.sorted(input, sort, true), true
	case p.AggregatePlan == shuffleAndGroup && p.receivers() > 1:
		input, op.FirstPhase, op.Disjoint = p.exchange(input, exchange.Shuffle, keys), aggregate.Group, true
	default:
		input = p.parallel(input)
	}

	n := above(input, op, slices.Clone(keys))
	n.Rows = rows
	for _, call := range calls {
		n.Columns = append(n.Columns, call.Out)
	}
	switch {
	case len(keys) == 0:
		n.Spread = Serial
	case !op.Streaming:
		n.Spread = Morsels
	}
	return n
}

func (p *planner) firstPhase() aggregate.FirstPhase {
	auto := p.PreaggregationMode == session.PreaggregateAuto
	switch {
	case p.PreaggregationMode == session.PreaggregateNever, auto && p.ForceStreaming:
		return aggregate.PassThrough
	case !auto, p.DisableStreaming, p.AggregatePlan == groupAndGather, p.AggregatePlan == groupShuffleMerge:
		return aggregate.Group
	}
	return aggregate.Adaptive
}

// groupsPerDriver is the fewest groups that keep drivers busy when none may be split.
const groupsPerDriver = 8

// keepTogether reports whether n outputs the rows of each group next to each
// other and in one morsel, and if so holds it to that.
func (p *planner) keepTogether(n *Node, keys []*expr.Column, groups float64) bool {
	switch op := n.Op.(type) {
	case *Scan:
		if len(keys) > 1 || !isSortedBy(n, keys[0]) {
			return false
		}
		if groups < float64(groupsPerDriver*p.drivers) && op.Table.Stats().Rows > minSpreadRows || op.Unsplit != nil && op.Unsplit != keys[0] {
			return false
		}
		op.Unsplit = keys[0]
		return true
	case *Filter:
		return p.keepTogether(n.Inputs[0], keys, groups)
	case *Project:
		below := make([]*expr.Column, len(keys))
		for i, key := range keys {
			below[i] = op.source(slices.Index(n.Columns, key))
		}
		return !slices.Contains(below, nil) && p.keepTogether(n.Inputs[0], below, groups)
	case *Aggregate:
		return op.Streaming && len(keys) <= len(op.Keys) && slices.Equal(keys, op.Keys[:len(keys)]) && p.keepTogether(n.Inputs[0], keys, groups)
	case *Sort:
		return n.Spread == Serial && len(keys) <= len(op.Keys) &&
			!slices.ContainsFunc(op.Keys[:len(keys)], func(k plan.SortKey) bool { return !slices.Contains(keys, k.Column) })
	}
	return false
}
