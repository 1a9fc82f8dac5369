package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

const (
	// maxInlinedSize bounds the nodes of an expression that has had calls inlined
	// into it. A stack of projections could otherwise double it at each level.
	maxInlinedSize = 200
	// maxCopiedSize bounds the nodes of a condition's copies over all branches of a union.
	maxCopiedSize = 100_000
)

// demand is what the nodes above ask of a node's rows.
type demand struct {
	// conds must be applied, at the node or below. A pinned one must come after all before it.
	conds []conjunct
	// strict are columns whose NULLs are rejected above anyway.
	strict []*expr.Column
}

// pusher is the state of the pushdown pass.
type pusher struct {
	*optimizer
	// settled holds the nodes that have been through the pass. Only new
	// conditions are a reason to enter one again.
	settled map[plan.Node]bool
	// mined holds the ORs whose implied conditions have been derived.
	mined map[expr.Expr]bool
	transfers
}

func (o *optimizer) pushDown(root plan.Node) plan.Node {
	p := &pusher{optimizer: o, settled: map[plan.Node]bool{}, mined: map[expr.Expr]bool{}, transfers: newTransfers()}
	return p.push(root, demand{})
}

// push returns a plan for the rows of n that meet d.
func (p *pusher) push(n plan.Node, d demand) plan.Node {
	if len(d.conds) == 0 && p.settled[n] || p.cancelled() {
		return n
	}
	if slices.ContainsFunc(d.conds, func(c conjunct) bool { return isLiteral(c.cond) }) {
		return emptied(n)
	}
	var stay []conjunct
	switch node := n.(type) {
	case *plan.Filter:
		d.conds = append(conjunctsOf(node.Conditions...), d.conds...)
		n = p.push(node.Input, d)
	case *plan.Project:
		stay = p.throughProject(node, d)
	case *plan.Join:
		n, stay = p.throughJoin(node, d)
	case *plan.Aggregate:
		stay = p.throughGroups(&node.Input, node.Keys, d)
	case *plan.Limit:
		stay = p.throughGroups(&node.Input, node.Per, d)
	case *plan.Sort:
		node.Input = p.push(node.Input, d)
	case *plan.Union:
		stay = p.throughUnion(node, d)
	default:
		rewriteInputs(n, func(input plan.Node) plan.Node { return p.push(input, demand{}) })
		stay = d.conds
	}
	n = foldEmpty(n)
	p.settled[n] = true
	n = filtered(n, stay)
	p.settled[n] = true
	return n
}

// throughProject, like the other methods of its kind, returns the conditions that stay above the node.
func (p *pusher) throughProject(n *plan.Project, d demand) (stay []conjunct) {
	var below demand
	defs := definedBy(n)
	for _, c := range d.conds {
		if inlined, ok := inlineConjunct(c, defs); ok && (!c.pinned || len(stay) == 0) {
			below.conds = append(below.conds, inlined...)
		} else {
			stay = append(stay, c)
			d.strict = append(d.strict, c.strictColumns()...)
		}
	}
	for _, col := range d.strict {
		if def, ok := defs[col]; ok {
			below.strict = append(below.strict, where(expr.Columns(def), func(arg *expr.Column) bool {
				return expr.NullIf(def, only(arg))
			})...)
		} else {
			below.strict = append(below.strict, col)
		}
	}
	below.strict = expr.Columns(expr.Exprs(below.strict)...) // each once
	n.Input = p.push(n.Input, below)
	return stay
}

// inlineConjunct restates c in terms of a projection's input, unless that would
// repeat pinned work or make it too large.
func inlineConjunct(c conjunct, defs definitions) (inlined []conjunct, ok bool) {
	changes, grows := false, false
	for _, col := range c.cols {
		if def, ok := defs[col]; ok {
			if isPinned(def) {
				return nil, false
			}
			changes, grows = true, grows || isCall(def)
		}
	}
	if !changes {
		return []conjunct{c}, true
	}
	cond := defs.inline(c.cond)
	if grows && largerThan(cond, maxInlinedSize) {
		return nil, false
	}
	return c.rewritten(cond), true
}

// throughGroups passes a node that works on each group of rows with equal keys.
// A condition on the keys removes whole groups, so it may do so first.
func (p *pusher) throughGroups(input *plan.Node, keys []*expr.Column, d demand) (stay []conjunct) {
	isKey := func(col *expr.Column) bool { return slices.Contains(keys, col) }
	var below demand
	for _, c := range d.conds {
		if !c.pinned && every(c.cols, isKey) {
			below.conds = append(below.conds, c)
		} else {
			stay = append(stay, c)
		}
	}
	below.strict = where(d.strict, isKey)
	*input = p.push(*input, below)
	return stay
}

func (p *pusher) throughUnion(n *plan.Union, d demand) (stay []conjunct) {
	var copied []conjunct
	for _, c := range d.conds {
		if c.pinned && len(stay) > 0 || largerThan(c.cond, maxCopiedSize/max(len(n.Branches), 1)) {
			stay = append(stay, c)
		} else {
			copied = append(copied, c)
		}
	}
	defs := definitions{}
	for i := range n.Branches {
		branch := &n.Branches[i]
		var below demand
		if len(copied) > 0 {
			for j, out := range n.Out {
				defs[out] = branch.From[j]
			}
		}
		for _, c := range copied {
			below.conds = append(below.conds, c.rewritten(defs.inline(c.cond))...)
		}
		branch.Input = p.push(branch.Input, below)
	}
	return stay
}
