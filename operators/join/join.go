// Package join pairs the rows of two inputs.
//
// One input, the build side, is collected in pages and indexed; the other, the
// probe side, streams past the index. Where the build side doesn't fit, both are
// partitioned by their keys' hashes. The partitions that fit together are indexed
// and probed at once, and the others are joined afterwards, one to a driver. One
// that is still too large is partitioned again or, where that would not shrink
// it, joined a block of its build side at a time.
//
// A join without keys is a nested loop: all build rows are candidates for every
// probe row. It needs no code of its own, and spills by blocks like any other.
package join

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// Alone says which rows of one side a join emits on their own, not as part of a pair.
type Alone uint8

// The choices. The other side's columns are NULL in such rows.
const (
	None      Alone = iota
	Matched         // once each
	Unmatched       // for a NULL-aware join, those whose verdict is false
	Marked          // all, with a last column that holds their verdict
)

// KeepsUnmatched reports whether the side's rows reach the output without a match.
func (a Alone) KeepsUnmatched() bool { return a == Unmatched || a == Marked }

// Side is one input of a join. Keys and Output are places in Columns.
type Side struct {
	Columns      []*expr.Column
	Keys, Output []int
	Alone        Alone
}

func (s *Side) types() []vector.Type { return expr.Types(s.Columns) }

// Filter is a runtime filter to make of some of the build side's keys.
type Filter struct {
	Channel *runtimefilter.Channel
	Keys    []int // places among the keys
}

// Strategy says when a join partitions its inputs.
type Strategy uint8

// The strategies.
const (
	Shared      Strategy = iota // only for lack of memory: all drivers probe one table
	Partitioned                 // always: each partition is joined by one driver
	Grace                       // always, and through disk
)

// Spec is what a join computes. It emits the probe side's output columns, then
// the build side's, then any mark.
type Spec struct {
	Probe, Build Side
	// NullSafe tells, for each key, whether NULL matches NULL.
	NullSafe []bool
	// Residual conditions, over the columns of both sides, must hold for a pair too.
	Residual []expr.Expr
	// Pairs emits the pairs. With Single, a probe row in two of them is an error.
	Pairs, Single bool

	// A probe row's verdict is unknown, not false, if Test is NULL for one of its
	// pairs and true for none. NullAwareKey says the same of the join's only key.
	Test         expr.Expr
	NullAwareKey bool
}

// Hash is a hash join. Put it in pipelines with Attach.
type Hash struct {
	Spec
	Strategy Strategy
	// ExpectedRows estimates the build side.
	ExpectedRows int64
	Filters      []Filter
	// ProbeSample, if not nil, is the keys of some rows of the only table that the filters apply to.
	ProbeSample *vector.Batch
	// FilterLimits bounds the filters, but for their bytes, which the room does.
	FilterLimits runtimefilter.Limits
	// Plain rules out arrays and packed keys.
	Plain bool
	// Receivers, if not zero, is the most drivers that join partitions.
	Receivers int
	// ShareHotPartitions lets all drivers probe a partition that has far more rows than the others.
	ShareHotPartitions bool

	mu      sync.Mutex
	whole   rows.List // the build side, until it is partitioned
	built   *rows.Partitions
	seen    buildSummary
	account *memory.Account // of the resident table and the filters
	unclaim func()          // gives back the room that they take

	resident   *table
	isResident []bool // for each partition
	probed     *rows.Partitions
	stageSize  int
}

// Attach returns the join of two streams.
func (h *Hash) Attach(probe, build *exec.Stream, p *exec.Profile) *exec.Stream {
	return probe.After(build.Into(buildSink{h}, p)).
		Through(probeTransform{h}, p).
		Concat(exec.From(residentTail{h}, p)).
		Concat(exec.From(hotTail{h, new(rows.Source)}, p)).
		Concat(exec.From(residentTail{h}, p)).
		Concat(exec.From(deferredTail{h}, p).AtMost(h.Receivers))
}
