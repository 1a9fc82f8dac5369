package physical

import (
	"math"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// sort plans a sort of which only the first keep rows are wanted, or all if that is zero.
func (p *planner) sort(n *plan.Sort, keep int64, serial bool) *Node {
	op := &Sort{Keys: slices.Clone(n.Keys), Keep: keep}
	for i, key := range op.Keys {
		if p.estimates.NotNull(n.Input, key.Column) {
			op.Keys[i].NullsFirst = false // so that a threshold can skip zones
		}
	}
	input := p.trimmed(n.Input, plan.Reads(n))
	first := op.Keys[0]
	if (p.PreferExistingSort || !p.EnableSort) && !serial && len(op.Keys) == 1 && !first.Descending && isSortedBy(input, first.Column) {
		return input
	}
	if keep > 0 && p.EnableRuntimeFilter && !first.Column.Type().IsString() { // a threshold is a range of integers
		op.Threshold = p.newFilter(nil, probe{columns: []*expr.Column{first.Column}, moving: true, passesNulls: true}.targets(input))
		if op.Threshold != nil {
			op.Threshold.Moving = true
		}
	}
	if keep > 0 && keep <= maxTopGroups && p.EnableTopKAggregation {
		keepTopGroups(input, first, int(keep))
	}
	return p.sorted(input, op, serial)
}

const maxTopGroups = 1 << 16

// keepTopGroups tells the aggregation that n comes from, if its only call is the
// first sort key and can only improve, that no more than its best groups are wanted.
func keepTopGroups(n *Node, key plan.SortKey, keep int) {
	switch op := n.Op.(type) {
	case *Project:
		if key.Column = op.source(slices.Index(n.Columns, key.Column)); key.Column != nil {
			keepTopGroups(n.Inputs[0], key, keep)
		}
	case *Aggregate:
		if len(op.Calls) != 1 || op.Calls[0].Out != key.Column || len(op.Keys) == 0 || op.Streaming || key.NullsFirst {
			return
		}
		call, t := op.Calls[0], key.Column.Type()
		if improves := call.Func == plan.Max && key.Descending || call.Func == plan.Min && !key.Descending; improves && !t.IsString() && !t.MayBeWide() {
			op.Top = keep
		}
	}
}

func (p *planner) sorted(input *Node, op *Sort, serial bool) *Node {
	n := above(input, op, input.Columns).spread(Morsels)
	if serial || !p.RepartitionSorts {
		n.Spread = Serial
	}
	return n
}

func (p *planner) limit(n *plan.Limit) *Node {
	op := &Limit{n.Offset, n.Count, n.Per}
	sort, isSorted := n.Input.(*plan.Sort)
	var input *Node
	switch {
	case n.Count == 0:
		return &Node{Op: &Values{}, Columns: p.used(n.Columns())}
	case isSorted:
		input = p.sort(sort, p.topK(n), len(n.Per) > 0)
		input.Rows = p.estimates.Rows(sort)
	default:
		input = p.trimmed(n.Input, n.Per)
	}
	limit := above(p.gather(input), op, input.Columns).spread(Serial)
	limit.Rows = p.estimates.Rows(n)
	if len(n.Per) > 0 {
		return limit
	}
	return above(limit, &Buffer{}, limit.Columns).spread(Morsels)
}

// topK returns how many rows a sort under n need keep, or zero for all.
func (p *planner) topK(n *plan.Limit) int64 {
	if !p.EnableTopK || len(n.Per) > 0 || n.Count == plan.NoLimit || n.Count > math.MaxInt64-n.Offset {
		return 0
	}
	if keep := n.Offset + n.Count; p.MaxTopKRows == 0 || keep <= int64(p.MaxTopKRows) {
		return keep
	}
	return 0
}
