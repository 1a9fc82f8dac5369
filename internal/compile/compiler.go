package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/physical"
	"github.com/spillway/spillway/operators/aggregate"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/operators/limit"
	"github.com/spillway/spillway/operators/order"
	"github.com/spillway/spillway/operators/project"
	"github.com/spillway/spillway/operators/scan"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/runtimefilter"
)

// compiler builds the operators of one run, turning columns into places.
type compiler struct {
	query     *exec.Query
	receivers int
	profiles  map[*physical.Node]*exec.Profile
	channels  map[*physical.RuntimeFilter]*runtimefilter.Channel
}

func newCompiler(q *exec.Query, receivers int) *compiler {
	return &compiler{q, receivers, map[*physical.Node]*exec.Profile{}, map[*physical.RuntimeFilter]*runtimefilter.Channel{}}
}

// blocking is an operator that takes all of its input before it gives any output.
type blocking interface {
	exec.Sink
	exec.Source
}

func (c *compiler) stream(n *physical.Node) *exec.Stream {
	profile := new(exec.Profile)
	c.profiles[n] = profile
	var input []*expr.Column
	if len(n.Inputs) > 0 {
		input = n.Inputs[0].Columns
	}
	through := func(t exec.Transform) *exec.Stream { return c.stream(n.Inputs[0]).Through(t, profile) }
	after := func(b blocking) *exec.Stream {
		return exec.From(b, profile).After(c.stream(n.Inputs[0]).Into(b, profile))
	}

	switch op := n.Op.(type) {
	case *physical.Scan:
		return exec.From(c.scan(n, op), profile)
	case *physical.Fetch:
		return through(fetch(n, op))
	case *physical.Values:
		return exec.From(&scan.Values{Rows: op.Rows, Types: expr.Types(n.Columns)}, profile)
	case *physical.Filter:
		return through(&project.Filter{Input: input, Conditions: op.Conditions, Filters: c.applied(op.Filters, input), Output: places(input, n.Columns)})
	case *physical.Project:
		return through(&project.Project{Input: input, Exprs: op.Exprs})
	case *physical.Join:
		probe, build := c.stream(n.Inputs[0]), c.stream(n.Inputs[1])
		for _, ahead := range n.Inputs[2:] {
			build.After(c.transfer(ahead))
		}
		if op.Merge {
			return (&join.Merge{Spec: joinSpec(n, op)}).Attach(probe, build, profile)
		}
		return c.hashJoin(n, op).Attach(probe, build, profile)
	case *physical.Aggregate:
		if op.Streaming {
			return through(&aggregate.Stream{Spec: aggregateSpec(op, input)})
		}
		return after(hashAggregate(op, n.Inputs[0], n.Rows)).AtMost(c.receivers)
	case *physical.AggregateSets:
		sets := &aggregate.Sets{Types: expr.Types(n.Columns)}
		for _, set := range op.Sets {
			sets.Sets = append(sets.Sets, aggregate.Set{Hash: hashAggregate(set.Aggregate, n.Inputs[0], set.Rows), Places: places(n.Columns, set.Out)})
		}
		return after(sets).AtMost(c.receivers)
	case *physical.Sort:
		return after(&order.Sort{
			Types: expr.Types(input), Keys: sortKeys(op.Keys, input), Keep: op.Keep,
			Threshold: c.channel(op.Threshold), Serial: n.Spread == physical.Serial,
		})
	case *physical.Limit:
		rows := limit.NewRange(op.Offset, op.Count)
		if len(op.Per) > 0 {
			return through(&limit.PerRun{Range: rows, Keys: places(input, op.Per), KeyTypes: expr.Types(op.Per)})
		}
		return through(&limit.Limit{Range: rows})
	case *physical.Union:
		all := c.stream(n.Inputs[0])
		for _, branch := range n.Inputs[1:] {
			all.Concat(c.stream(branch))
		}
		return all.Through(project.Pass{}, profile)
	case *physical.Gather:
		if n.Inputs[0].Spread == physical.Streamed {
			return through(exchange.NewFunnel())
		}
		return through(&exchange.Gather{})
	case *physical.Buffer:
		return after(&exchange.Buffer{})
	case *physical.Exchange:
		queue := exchange.NewQueue(op.Routing, places(input, op.Keys), min(op.Receivers, c.query.Drivers()))
		return exec.FromExchange(queue, profile, c.stream(n.Inputs[0]).Into(queue, profile))
	}
	panic(fmt.Sprintf("compile: unknown operator %T", n.Op))
}

// places returns the place of each of cols among all, or -1.
func places(all, cols []*expr.Column) []int {
	found := make([]int, len(cols))
	at := 0
	for i, c := range cols {
		// Columns mostly come in the same order, so a search that goes on from the last is short.
		if next := slices.Index(all[at:], c); next >= 0 {
			found[i] = at + next
		} else {
			found[i] = slices.Index(all, c)
		}
		at = max(found[i], 0)
	}
	return found
}

func estimate(rows float64) int { return int(min(rows, math.MaxInt32)) }

func (c *compiler) channel(f *physical.RuntimeFilter) *runtimefilter.Channel {
	if f != nil && c.channels[f] == nil {
		c.channels[f] = &runtimefilter.Channel{Name: f.Name, Moving: f.Moving}
	}
	return c.channels[f]
}

func (c *compiler) applied(filters []physical.AppliedFilter, input []*expr.Column) (applied []runtimefilter.Applied) {
	for _, f := range filters {
		applied = append(applied, runtimefilter.Applied{Channel: c.channel(f.RuntimeFilter), Columns: places(input, f.Columns)})
	}
	return applied
}

func (c *compiler) transfer(n *physical.Node) *exec.Pipeline {
	op := n.Op.(*physical.Transfer)
	c.profiles[n] = new(exec.Profile)
	return c.stream(n.Inputs[0]).Into(&join.Transfer{Channel: c.channel(op.Filter), Keys: op.Keys, Limits: op.Limits}, c.profiles[n])
}

func (c *compiler) scan(n *physical.Node, op *physical.Scan) *scan.Scan {
	s := &scan.Scan{
		Table: op.Table, Fields: op.Fields, Columns: op.Out, Output: places(op.Out, n.Columns),
		Conditions: op.Conditions, Filters: c.applied(op.Filters, op.Out),
		SkipZones: op.SkipZones, MaxListed: op.MaxListed, MaxRanges: op.MaxRanges, Decode: op.Decode,
		WholeSegments: op.WholeSegments, ReadsInFlight: op.ReadsInFlight,
	}
	if op.Unsplit != nil {
		s.Unsplit = new(op.Field(op.Unsplit))
	}
	return s
}

func fetch(n *physical.Node, op *physical.Fetch) *scan.Fetch {
	input := n.Inputs[0].Columns
	f := &scan.Fetch{Table: op.Table, Numbers: slices.Index(input, op.Numbers)}
	for i, at := range places(input, n.Columns) {
		out := scan.Fetched{Field: -1, Column: at, Type: n.Columns[i].Type()}
		if at < 0 {
			out.Field = op.Fields[slices.Index(op.Late, n.Columns[i])]
		}
		f.Output = append(f.Output, out)
	}
	return f
}

func (c *compiler) hashJoin(n *physical.Node, op *physical.Join) *join.Hash {
	h := &join.Hash{
		Spec: joinSpec(n, op), Strategy: op.Strategy, Receivers: c.receivers, ExpectedRows: int64(estimate(n.Inputs[1].Rows)),
		FilterLimits: op.Limits, ProbeSample: op.ProbeSample, Plain: op.Plain, ShareHotPartitions: op.ShareHotPartitions,
	}
	for _, f := range op.Filters {
		h.Filters = append(h.Filters, join.Filter{Channel: c.channel(f), Keys: f.Keys})
	}
	return h
}

func joinSpec(n *physical.Node, op *physical.Join) join.Spec {
	spec := join.Spec{
		Probe: join.Side{Columns: n.Inputs[0].Columns}, Build: join.Side{Columns: n.Inputs[1].Columns},
		Residual: op.Residual, Test: op.Test, NullAwareKey: op.NullAwareKey,
		Pairs: op.Kind.OutputsRight(), Single: op.Kind == plan.Single,
	}
	spec.Probe.Alone, spec.Build.Alone = op.Alone()
	for _, key := range op.Keys {
		spec.Probe.Keys = append(spec.Probe.Keys, slices.Index(spec.Probe.Columns, key.Probe))
		spec.Build.Keys = append(spec.Build.Keys, slices.Index(spec.Build.Columns, key.Build))
		spec.NullSafe = append(spec.NullSafe, key.NullSafe)
	}
	for _, col := range n.Columns {
		for _, side := range []*join.Side{&spec.Probe, &spec.Build} {
			if at := slices.Index(side.Columns, col); at >= 0 {
				side.Output = append(side.Output, at)
			}
		}
	}
	return spec
}

func hashAggregate(op *physical.Aggregate, input *physical.Node, rows float64) *aggregate.Hash {
	return &aggregate.Hash{
		Spec: aggregateSpec(op, input.Columns), Expected: estimate(rows), ExpectedRows: estimate(input.Rows),
		FirstPhase: op.FirstPhase,
		Disjoint:   op.Disjoint, Gathered: op.Gathered, Plain: op.Plain, Bitmap: op.Bitmap, Top: op.Top,
	}
}

func aggregateSpec(op *physical.Aggregate, input []*expr.Column) aggregate.Spec {
	spec := aggregate.Spec{Keys: places(input, op.Keys), KeyTypes: expr.Types(op.Keys)}
	for _, call := range op.Calls {
		arg := aggregate.NoArg
		if call.Arg != nil {
			arg = slices.Index(input, call.Arg.(*expr.Column))
		}
		spec.Calls = append(spec.Calls, aggregate.Call{Func: aggregate.Func(call.Func), Arg: arg, Type: call.Out.Type()})
	}
	return spec
}

func sortKeys(keys []plan.SortKey, input []*expr.Column) []order.Key {
	by := make([]order.Key, len(keys))
	for i, key := range keys {
		by[i] = order.Key{Column: slices.Index(input, key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return by
}
