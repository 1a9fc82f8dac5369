package physical

import (
	"math"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

// A named algorithm beats the enable_* switches, which beat cost.

// prefersNestedLoop reports whether to run a join without keys, even if it has some.
func (p *planner) prefersNestedLoop(buildRows float64) bool {
	return p.JoinAlgorithm == session.JoinAuto && p.EnableNestedLoop &&
		(!p.EnableHashJoin && !p.EnableMergeJoin || p.EnableHashJoin && buildRows <= 1)
}

// chooseMethod decides how op runs, and puts below it what that needs of its inputs.
func (p *planner) chooseMethod(op *Join, inputs []*Node) {
	if len(op.Keys) > 0 {
		ordered := [2]bool{ascends(inputs[0], op, 0), ascends(inputs[1], op, 1)}
		op.Strategy = p.strategy(inputs[0], inputs[1])
		if op.Merge = p.merges(op, ordered[0] && ordered[1], inputs[1]); op.Merge {
			for side, input := range inputs {
				if !ordered[side] {
					inputs[side] = p.sorted(input, op.sortOf(side), false)
				}
			}
			inputs[1] = p.gather(inputs[1])
			return
		}
		op.ShareHotPartitions = p.SkewOption == session.SkewNormal || p.SkewOption == session.SkewLazy && isSkewed(inputs[0], op.Keys[0].Probe)
	} else if p.JoinAlgorithm == session.JoinGraceHash {
		op.Strategy = join.Grace
	}
	inputs[0] = p.parallel(inputs[0])
}

func (k JoinKey) side(i int) *expr.Column { return [2]*expr.Column{k.Probe, k.Build}[i] }

func (j *Join) sortOf(side int) *Sort {
	sort := &Sort{}
	for _, key := range j.Keys {
		sort.Keys = append(sort.Keys, plan.SortKey{Column: key.side(side), NullsFirst: true})
	}
	return sort
}

func (p *planner) merges(op *Join, ordered bool, build *Node) bool {
	// Inputs that ascend by the key are partitioned by its ranges already, and
	// merging joins each range where it lies.
	partitions := op.Strategy == join.Partitioned || p.exceedsLimit(build, indexBytes)
	colocated := ordered && partitions && !p.DisableColocateJoin
	switch p.JoinAlgorithm {
	case session.JoinMerge:
		return true
	case session.JoinPreferMerge:
		return ordered || p.EnableSort
	case session.JoinAuto:
		return colocated || ordered && p.EnableMergeJoin || !p.EnableHashJoin && (ordered || p.EnableSort)
	}
	return false
}

// ascends reports whether a side of a join comes in the order of its only key.
func ascends(n *Node, op *Join, side int) bool {
	return len(op.Keys) == 1 && isSortedBy(n, op.Keys[0].side(side))
}

// skewShare is the share of a sample, as its inverse, from which a value is hot.
const skewShare = 20

// isSkewed reports whether a table's sample shows a hot value in a column of n.
func isSkewed(n *Node, c *expr.Column) bool {
	n, c = origin(n, c, true)
	if n == nil {
		return false
	}
	scan := n.Op.(*Scan)
	sample := scan.Table.Stats().Sample
	if sample == nil {
		return false
	}
	counts := map[vector.Value]int{}
	for row := range sample.Len {
		value := sample.Cols[scan.Field(c)].Value(row)
		if counts[value]++; counts[value] > sample.Len/skewShare {
			return true
		}
	}
	return false
}

// What a hash join costs, in nanoseconds for each row.
const (
	cacheSize      = 24 << 20
	missCost       = 3.5 // for the index and for each column fetched, when none of it is in the cache
	scatterCost    = 3.0 // to partition a row
	scatterPerCost = 1.5 // and for each of its columns
	buildCost      = 10.0
	probeCost      = 5.0
	// How much dearer the preferred method may be. Broadcast is preferred by default,
	// which must not hide a real gain; shuffle only by someone who asks for it.
	broadcastMargin = 1.25
	shuffleMargin   = 3.0
)

func (p *planner) strategy(probe, build *Node) join.Strategy {
	switch p.JoinAlgorithm {
	case session.JoinHash:
		return join.Shared
	case session.JoinParallelHash:
		return join.Partitioned
	case session.JoinGraceHash:
		return join.Grace
	}
	switch {
	case !p.EnableShuffle || !p.RepartitionJoins || !p.EnableStreamOperator:
		return join.Shared
	case !p.EnableBroadcast:
		return join.Partitioned
	}

	// Partitioning copies both sides once more, to spare a large table's cache misses.
	columns := float64(len(build.Columns))
	missRate := math.Max(1-cacheSize/(build.Rows*(16+8*columns)+1), 0)
	base := buildCost*build.Rows + probeCost*probe.Rows
	shared := base + missRate*missCost*(build.Rows+probe.Rows*columns)
	partitioned := base + p.ExchangeWeight*(build.Rows*(scatterCost+scatterPerCost*columns)+probe.Rows*(scatterCost+scatterPerCost*float64(len(probe.Columns))))
	if p.PreferredDistribution == session.Shuffle {
		shared *= shuffleMargin
	} else {
		partitioned *= broadcastMargin
	}
	if partitioned < shared {
		return join.Partitioned
	}
	return join.Shared
}
