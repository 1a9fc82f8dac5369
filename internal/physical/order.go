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
	if keep > 0 && p.EnableRuntimeFilter {
		op.Threshold = p.newFilter(nil, input, probe{columns: []*expr.Column{op.Keys[0].Column}, moving: true, passesNulls: true})
	}
	return p.sorted(input, op, serial)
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
