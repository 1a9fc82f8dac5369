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
	for _, call := range n.Calls {
		if p.uses[call.Out] == 0 {
			continue
		}
		if call.Arg != nil {
			call.Arg = cols.column(call.Arg)
		}
		call.Distinct = call.Distinct && (call.Func == plan.Count || call.Func == plan.Sum)
		calls = append(calls, call)
	}
	input := cols.over(p.input(n.Input, expr.Columns(cols.exprs...)))
	if slices.ContainsFunc(calls, func(c plan.AggregateCall) bool { return c.Distinct }) {
		input, calls = p.deduplicate(n, input, calls)
	}
	return p.group(input, n.Keys, calls, p.estimates.Rows(n))
}

// deduplicate returns input grouped by the keys and the arguments of DISTINCT
// calls, and calls without DISTINCT that give the same results over that.
func (p *planner) deduplicate(n *plan.Aggregate, input *Node, calls []plan.AggregateCall) (*Node, []plan.AggregateCall) {
	var args []*expr.Column
	for _, call := range calls {
		if arg, _ := call.Arg.(*expr.Column); call.Distinct && !slices.Contains(args, arg) {
			args = append(args, arg)
		}
	}
	rows := 0.0
	for _, call := range n.Calls {
		if call.Distinct {
			rows += p.estimates.Distinct(n.Input, slices.Concat(n.Keys, expr.Columns(call.Arg)))
		}
	}
	if len(args) > 1 {
		input, args = expand(input, n.Keys, args, calls)
	}

	var partial []plan.AggregateCall
	for i, call := range calls {
		if calls[i].Distinct = false; !call.Distinct {
			call.Out = call.Out.Copy()
			partial = append(partial, call)
			calls[i].Func, calls[i].Arg = plan.AggregateFunc(aggregate.MergeOf(aggregate.Func(call.Func))), call.Out
		}
	}
	keys := slices.Concat(n.Keys, slices.DeleteFunc(args, func(c *expr.Column) bool { return slices.Contains(n.Keys, c) }))
	return p.group(input, keys, partial, rows), calls
}

// expand repeats each row once for each of args, with the others NULL, so that
// one grouping finds the distinct values of all. Calls without DISTINCT get their
// values in the first copy only. It points calls at the new columns, and returns those for args.
func expand(input *Node, keys, args []*expr.Column, calls []plan.AggregateCall) (*Node, []*expr.Column) {
	op := &Project{Lists: make([][]expr.Expr, len(args))}
	for i := range op.Lists {
		op.Lists[i] = expr.Exprs(keys)
	}
	cols := slices.Clone(keys)
	onlyIn := func(list int, e expr.Expr) *expr.Column {
		for i := range op.Lists {
			op.Lists[i] = append(op.Lists[i], expr.Null(e.Type()))
		}
		op.Lists[list][len(cols)] = e
		cols = append(cols, expr.NewColumn(e.String(), e.Type()))
		return cols[len(cols)-1]
	}
	copies := make([]*expr.Column, len(args))
	for i, arg := range args {
		copies[i] = onlyIn(i, arg)
	}
	for i, call := range calls {
		switch {
		case call.Distinct:
			calls[i].Arg = copies[slices.Index(args, call.Arg.(*expr.Column))]
		case call.Arg == nil:
			calls[i].Arg = onlyIn(0, &expr.Literal{Value: vector.BoolValue(true)})
		default:
			calls[i].Arg = onlyIn(0, call.Arg)
		}
	}
	expanded := above(input, op, cols)
	expanded.Rows *= float64(len(args))
	return expanded, copies
}

// group chooses how to aggregate input into about that many rows.
func (p *planner) group(input *Node, keys []*expr.Column, calls []plan.AggregateCall, rows float64) *Node {
	op := &Aggregate{Keys: keys, Calls: calls, Plain: p.TurboVersion < 1, Bitmap: p.CountDistinctByBitmap}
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
		input, op.FirstPhase = p.parallel(input), p.firstPhase()
		op.Gathered = p.AggregatePlan == groupAndGather || p.AggregatePlan == 0 && !p.RepartitionAggregations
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
		return len(op.Lists) == 1 && !slices.Contains(below, nil) && p.keepTogether(n.Inputs[0], below, groups)
	case *Aggregate:
		return op.Streaming && len(keys) <= len(op.Keys) && slices.Equal(keys, op.Keys[:len(keys)]) && p.keepTogether(n.Inputs[0], keys, groups)
	case *Sort:
		return n.Spread == Serial && len(keys) <= len(op.Keys) &&
			!slices.ContainsFunc(op.Keys[:len(keys)], func(k plan.SortKey) bool { return !slices.Contains(keys, k.Column) })
	}
	return false
}
