// Package compile takes a logical plan to its result: it has the plan optimized
// and made physical, builds operators and pipelines from that, and runs them.
package compile

import (
	"context"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/optimizer"
	"github.com/spillway/spillway/internal/physical"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// Program is a planned query. It runs once.
type Program struct {
	plan          *physical.Plan
	lengthensText bool
	spill         spill.Options
	run           *runSummary // nil until it has run
}

// Prepare plans root, to output the listed columns, which may repeat.
func Prepare(ctx context.Context, root plan.Node, output []*expr.Column, s *session.Settings) (*Program, error) {
	estimates := optimizer.NewEstimator()
	estimates.Exaggeration = faultsOf(ctx).Exaggeration
	root, err := optimizer.Optimize(ctx, root, output, optimizer.Options{KeepJoinOrder: !s.ReorderJoins, Estimator: estimates})
	if err != nil {
		return nil, err
	}
	planned, err := physical.New(root, output, estimates, s)
	if err != nil {
		return nil, err
	}
	return &Program{plan: planned, lengthensText: lengthensText(planned.Root), spill: spill.Options{
		Enabled: s.EnableSpill, Force: s.SpillMode == session.SpillForce,
		Codec: spill.Codec(s.SpillCompression), Dir: s.SpillDir, DiskLimit: s.SpillDiskLimit,
	}}, nil
}

// Drivers returns the most drivers that a pipeline will have.
func (p *Program) Drivers() int { return p.plan.Drivers }

// Run lends emit the result's batches in order, one call at a time, though not
// always from the same goroutine. emit may block, but must return once ctx ends.
// When Run returns, every driver has, and the query's files are gone.
func (p *Program) Run(ctx context.Context, budget *memory.Budget, emit func(*vector.Batch) error) (err error) {
	faults := faultsOf(ctx)
	p.spill.FS = faults.SpillFS
	query := exec.NewQuery(exec.Config{
		Budget: budget, Spill: p.spill, BatchSize: p.plan.BatchSize, Drivers: p.plan.Drivers,
		Columns: mostColumns(p.plan.Root), LengthensText: p.lengthensText, CollideHashes: faults.CollideHashes,
	})
	c := newCompiler(query, p.plan.Receivers)
	defer func() {
		if closeErr := query.Close(); err == nil {
			err = closeErr
		}
		p.run = &runSummary{c.profiles, query.BatchSize(), query.Drivers(), budget.Peak()}
	}()
	return query.Run(ctx, c.stream(p.plan.Root).Into(exchange.Callback(emit), new(exec.Profile)))
}

// smallRows is the most rows at any point of a small program.
const smallRows = 4096

// Small reports whether the program is sure to handle few rows and not to sleep.
func (p *Program) Small() bool {
	_, small := mostRows(p.plan.Root)
	return small && !p.lengthensText
}

// mostRows returns the most rows that n can output, if all of its work is small.
func mostRows(n *physical.Node) (rows int64, small bool) {
	var inputs []int64
	for _, input := range n.Inputs {
		most, small := mostRows(input)
		if !small {
			return 0, false
		}
		inputs, rows = append(inputs, most), rows+most
	}
	switch op := n.Op.(type) {
	case *physical.Scan:
		stats := op.Table.Stats()
		if !stats.Counted {
			return 0, false
		}
		rows = stats.Rows
	case *physical.Values:
		rows = int64(len(op.Rows))
	case *physical.AggregateSets:
		rows *= int64(len(op.Sets))
	case *physical.Join:
		rows += inputs[0] * inputs[1]
	case *physical.Aggregate:
		rows++
	}
	return rows, rows <= smallRows && !slices.ContainsFunc(n.Expressions(), expr.IsVolatile)
}

func lengthensText(root *physical.Node) (found bool) {
	root.Walk(func(n *physical.Node) { found = found || slices.ContainsFunc(n.Expressions(), expr.LengthensText) })
	return found
}

// mostColumns returns the most columns that one operator works on. Each of
// several aggregations over one pass has buffers of its own for its columns.
func mostColumns(root *physical.Node) (most int) {
	root.Walk(func(n *physical.Node) {
		columns := len(n.Columns)
		if op, ok := n.Op.(*physical.AggregateSets); ok {
			columns += 4 * len(op.Sets)
		}
		most = max(most, columns)
	})
	return most
}

// Faults makes rare things happen, for tests.
type Faults struct {
	CollideHashes bool
	SpillFS       spill.FS
	// Exaggeration multiplies the estimates of tables, so that small ones get the plans of large ones.
	Exaggeration float64
}

type faultsKey struct{}

func faultsOf(ctx context.Context) Faults {
	faults, _ := ctx.Value(faultsKey{}).(Faults)
	return faults
}

// WithFaults returns a context under which programs run with those faults.
func WithFaults(ctx context.Context, f Faults) context.Context {
	return context.WithValue(ctx, faultsKey{}, f)
}
