package physical

import (
	"fmt"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
)

// probe is a runtime filter on its way down a plan. Whatever node it is at, that
// node's rows are of no use to the filter's maker unless its columns pass.
type probe struct {
	found   *[]target
	columns []*expr.Column
	// passesNulls: a row whose columns are NULL may be of use.
	passesNulls bool
	// guarded: an expression that can fail is computed on the way up.
	guarded bool
	// moving: the filter is made while its own pipeline runs, too late for earlier ones.
	moving bool
}

// target is a scan, and the columns of it to which a filter applies.
type target struct {
	scan    *Node
	columns []*expr.Column
}

// targets returns the scans below n that can apply the filter.
func (f probe) targets(n *Node) (found []target) {
	f.found = &found
	f.push(n)
	return found
}

// newFilter returns a filter that the targets apply, or nil if there are none.
func (p *planner) newFilter(keys []int, targets []target) *RuntimeFilter {
	if len(targets) == 0 {
		return nil
	}
	p.filters++
	f := &RuntimeFilter{Name: fmt.Sprintf("rf%d", p.filters), Keys: keys}
	for _, t := range targets {
		scan := t.scan.Op.(*Scan)
		scan.Filters = append(scan.Filters, AppliedFilter{f, t.columns})
	}
	return f
}

// push finds the scans below n where applying the filter is sound, and reports whether there are any.
func (f probe) push(n *Node) bool {
	switch op := n.Op.(type) {
	case *Scan:
		*f.found = append(*f.found, target{n, f.columns})
		return true
	case *Filter:
		f.guarded = f.guarded || slices.ContainsFunc(op.Conditions, expr.CanFail)
		return f.push(n.Inputs[0])
	case *Project:
		f.guarded = f.guarded || slices.ContainsFunc(op.Exprs, expr.CanFail)
		return f.pushAs(n.Inputs[0], func(c *expr.Column) *expr.Column { return op.source(slices.Index(n.Columns, c)) })
	case *Aggregate:
		// A scan may drop only some of a useless group's rows, and nothing may fail on what the rest add up to.
		return (!f.guarded || len(op.Calls) == 0) && (op.Streaming || !f.moving) && f.pushAs(n.Inputs[0], among(op.Keys))
	case *AggregateSets:
		return !f.guarded && !f.moving && f.pushAs(n.Inputs[0], among(op.Keys))
	case *Sort:
		return op.Keep == 0 && !f.moving && f.push(n.Inputs[0])
	case *Limit:
		return !f.guarded && f.pushAs(n.Inputs[0], among(op.Per))
	case *Gather, *Exchange:
		return f.push(n.Inputs[0])
	case *Union:
		applied := false
		for _, input := range n.Inputs {
			applied = f.pushAs(input, func(c *expr.Column) *expr.Column { return input.Columns[slices.Index(n.Columns, c)] }) || applied
		}
		return applied
	case *Join:
		return f.pushThroughJoin(n, op)
	}
	return false
}

// pushAs pushes the filter into n, if rename gives one of n's columns for each of its own.
func (f probe) pushAs(n *Node, rename func(*expr.Column) *expr.Column) bool {
	f.columns = slices.Clone(f.columns)
	for i, c := range f.columns {
		if f.columns[i] = rename(c); f.columns[i] == nil {
			return false
		}
	}
	return f.push(n)
}

func among(cols []*expr.Column) func(*expr.Column) *expr.Column {
	return func(c *expr.Column) *expr.Column {
		if slices.Contains(cols, c) {
			return c
		}
		return nil
	}
}

// source returns the input column that is output in place i, or nil if that is computed.
func (op *Project) source(i int) *expr.Column {
	c, _ := op.Exprs[i].(*expr.Column)
	return c
}

// pushThroughJoin pushes the filter into a side that has its columns, or keys equal to them.
//
// Removing a side's rows takes matches from the other side's. In an inner or semi
// join those then vanish too. In any other they come out changed, as unmatched,
// which is harmless only if the filter's maker drops them and nothing fails on them first.
//
// A side's unmatched rows have NULL for the other's keys, whatever their own. If
// the maker wants those, the keys are not equal for its purpose.
//
// A transfer's scan may apply the filter to a row that the probe side's own lets
// through. That row then finds its matches gone, and comes out changed too.
func (f probe) pushThroughJoin(n *Node, op *Join) bool {
	probeAlone, buildAlone := op.Alone()
	below := f
	below.guarded = f.guarded || op.Kind == plan.Single || slices.ContainsFunc(op.tested(), expr.CanFail)
	into := func(side int, ownAlone, otherAlone join.Alone) bool {
		input := n.Inputs[side]
		if otherAlone.KeepsUnmatched() && (f.passesNulls || f.guarded || op.NullAwareKey) {
			return false
		}
		return below.pushAs(input, func(c *expr.Column) *expr.Column {
			if slices.Contains(input.Columns, c) {
				return c
			}
			for _, key := range op.Keys {
				if key.side(1-side) == c && (!f.passesNulls || !ownAlone.KeepsUnmatched()) {
					return key.side(side)
				}
			}
			return nil
		})
	}
	built := !f.moving && into(1, buildAlone, probeAlone)
	if built && op.Kind == plan.Inner && len(op.Keys) == 1 && len(op.Filters) == 1 && f.isOn(op.Keys[0]) {
		return true // the join's own filter passes it on
	}
	if transfers := len(n.Inputs) > 2; transfers && probeAlone.KeepsUnmatched() && f.guarded && !f.moving {
		return built
	}
	return into(0, probeAlone, buildAlone) || built
}

func (f probe) isOn(key JoinKey) bool {
	return len(f.columns) == 1 && (f.columns[0] == key.Probe || f.columns[0] == key.Build)
}
