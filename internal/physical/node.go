// Package physical chooses how a logical plan runs: which algorithm for each
// node, where rows are exchanged between drivers, and where runtime filters go.
//
// Its plans are plain data. The session's variables are resolved here, once, into
// a policy for each kind of operator, and nothing after this reads them.
package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/aggregate"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// Plan is a physical plan. Its root emits the result a batch at a time, in order.
type Plan struct {
	Root               *Node
	BatchSize, Drivers int
	// Receivers is the most drivers that take the partitions of a shuffle.
	Receivers int
}

// Node is an operator in its place.
type Node struct {
	Op      Operator
	Inputs  []*Node
	Columns []*expr.Column
	Rows    float64 // an estimate
	Spread  Spread
}

// Walk calls visit on n and all below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Walk(visit)
	}
}

// Expressions returns all that the node computes.
func (n *Node) Expressions() []expr.Expr {
	switch op := n.Op.(type) {
	case *Scan:
		return op.Conditions
	case *Values:
		return slices.Concat(op.Rows...)
	case *Filter:
		return op.Conditions
	case *Project:
		return op.Exprs
	case *Join:
		return op.tested()
	}
	return nil
}

// Spread is how a node's output is spread over drivers.
type Spread uint8

// The spreads, in the order in which they prevail when streams are joined end to end.
const (
	Serial   Spread = iota // one batch at a time, in order
	Morsels                // in parallel, and in order if morsels are taken by their numbers
	Streamed               // to receivers of an exchange, which run until it ends
)

// Operator is one of the types below.
type Operator interface {
	// String describes the operator in one line, for EXPLAIN.
	String() string
}

// Scan reads a table, and outputs some of the columns that it reads. Any other is its row numbers.
type Scan struct {
	*plan.Scan
	Conditions []expr.Expr
	Filters    []AppliedFilter
	// These are as in scan.Scan.
	SkipZones, Decode    bool
	MaxListed, MaxRanges int
	WholeSegments        bool
	ReadsInFlight        int
	// Unsplit, if not nil, is a sorted column whose equal values must share a morsel.
	Unsplit *expr.Column
}

// Fetch outputs columns of its input, and the Late ones of a scan below, which has output Numbers in their place.
type Fetch struct {
	Scan    *Scan
	Table   source.Resident
	Late    []*expr.Column
	Fields  []int // of each
	Numbers *expr.Column
}

// Values outputs rows of constants.
type Values struct {
	Rows [][]expr.Expr
	// MetadataOf names the table that knew them, if any.
	MetadataOf string
}

// Filter outputs some of the columns of the rows that pass.
type Filter struct {
	Conditions []expr.Expr
	Filters    []AppliedFilter
}

// Project computes the node's columns.
type Project struct{ Exprs []expr.Expr }

// Join has two inputs, the probe side and then the build side, and perhaps a Transfer that runs before both.
type Join struct {
	Kind      plan.JoinKind
	BuildLeft bool
	Keys      []JoinKey
	Residual  []expr.Expr
	// Test is as in plan.Join. NullAwareKey says that the only key is the test.
	Test         expr.Expr
	NullAwareKey bool

	// Merge joins inputs that ascend by the keys. The other fields are those of join.Hash.
	Merge              bool
	Strategy           join.Strategy
	ShareHotPartitions bool
	Plain              bool
	Filters            []*RuntimeFilter
	Limits             runtimefilter.Limits
	ProbeSample        *vector.Batch
}

// JoinKey is an equality between the sides.
type JoinKey struct {
	Probe, Build *expr.Column
	NullSafe     bool
}

// RuntimeFilter identifies a filter that one node makes and scans apply.
type RuntimeFilter struct {
	Name   string
	Keys   []int // places among a join's keys
	Moving bool  // it is made while the scans run
}

// AppliedFilter is a runtime filter on some of a scan's columns.
type AppliedFilter struct {
	*RuntimeFilter
	Columns []*expr.Column
}

// Transfer makes a runtime filter of its input, and outputs nothing.
type Transfer struct {
	Filter *RuntimeFilter
	Keys   runtimefilter.Keys
	Limits runtimefilter.Limits
}

// Aggregate outputs its keys, then its calls, whose arguments are columns.
type Aggregate struct {
	Keys  []*expr.Column
	Calls []plan.AggregateCall
	// Streaming needs the rows of a group next to each other, in one morsel.
	// The other fields are those of aggregate.Hash.
	Streaming                         bool
	FirstPhase                        aggregate.FirstPhase
	Disjoint, Gathered, Plain, Bitmap bool
	Top                               int
}

// AggregateSets outputs the rows of several hash aggregations of its input, each
// with NULL in the columns that it lacks. All of them have Keys among their own.
type AggregateSets struct {
	Keys []*expr.Column
	Sets []AggregateSet
}

// AggregateSet is an aggregation, and the node's columns that its own become.
type AggregateSet struct {
	*Aggregate
	Rows float64
	Out  []*expr.Column
}

// Sort orders its input, or with Keep at least its first so many rows.
type Sort struct {
	Keys      []plan.SortKey
	Keep      int64
	Threshold *RuntimeFilter
}

// Limit is as plan.Limit. Its input is Serial. Without Per it stops its
// pipeline, so a Buffer or the end of the plan must follow.
type Limit struct {
	Offset, Count int64
	Per           []*expr.Column
}

// Union outputs its inputs one after another. Their columns correspond by place.
type Union struct{}

// Gather makes its input Serial.
type Gather struct{}

// Buffer keeps a Serial input, and outputs it in morsels.
type Buffer struct{}

// Exchange routes rows to receivers that run beside its input.
type Exchange struct {
	Routing   exchange.Routing
	Keys      []*expr.Column
	Receivers int
}
