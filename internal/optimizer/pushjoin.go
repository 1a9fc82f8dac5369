package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// side is one input of a join, and what is asked of it so far.
type side struct {
	columns columnSet
	demand
}

// dropsUnmatchedLeft reports whether a left row without a match has no effect on a join's result.
func dropsUnmatchedLeft(k plan.JoinKind) bool {
	return k == plan.Inner || k == plan.Semi || k == plan.Right
}

// dropsUnmatchedRight reports the same of a right row.
func dropsUnmatchedRight(k plan.JoinKind) bool { return k != plan.Right && k != plan.Full }

// padsLeft reports whether a join may output NULLs in place of a left row.
func padsLeft(k plan.JoinKind) bool { return k == plan.Right || k == plan.Full }

// padsRight reports the same of a right row.
func padsRight(k plan.JoinKind) bool { return k == plan.Left || k == plan.Single || k == plan.Full }

func (p *pusher) throughJoin(j *plan.Join, d demand) (n plan.Node, stay []conjunct) {
	if n, rest, ok := markToSemi(j, d.conds); ok {
		return p.push(n, demand{rest, d.strict}), nil
	}
	p.simplifyOuter(j, d)
	left, right := &side{columns: p.est.outputs.of(j.Left)}, &side{columns: p.est.outputs.of(j.Right)}

	// The sides that the join's own conditions may move to, and those open to conditions from above.
	var forOwn, forAbove []*side
	if dropsUnmatchedLeft(j.Kind) {
		forOwn = append(forOwn, left)
	}
	if dropsUnmatchedRight(j.Kind) {
		forOwn = append(forOwn, right)
	}
	if !padsLeft(j.Kind) {
		forAbove = append(forAbove, left)
	}
	if j.Kind == plan.Inner {
		forAbove = append(forAbove, right)
	}

	on := p.distribute(conjunctsOf(j.On...), forOwn)
	if j.Kind == plan.Inner && len(j.On) == 0 {
		sent := leadingCommaJoinConditions(j, d.conds, left.columns)
		left.conds, d.conds = append(left.conds, d.conds[:sent]...), d.conds[sent:]
	}
	stay = p.distribute(d.conds, forAbove)
	if j.Kind == plan.Inner {
		on, stay = append(on, stay...), nil
	}
	for _, s := range forAbove {
		s.strict = append(s.strict, s.columns.pick(d.strict)...)
	}
	j.On = conditionsOf(on)
	j.Left, j.Right = p.push(j.Left, left.demand), p.push(j.Right, right.demand)

	if !j.Kind.OutputsRight() {
		p.dropNullAwareness(j)
		j.Right = withDuplicates(j.Right)
	}
	p.transfer(j)
	return j, stay
}

// distribute hands each condition to the first of sides that can test it, and
// returns the others. Of those, the sides still get what follows for them.
func (p *pusher) distribute(conds []conjunct, sides []*side) (rest []conjunct) {
	for _, c := range conds {
		if i := slices.IndexFunc(sides, func(s *side) bool { return s.columns.hasAll(c.cols) }); i >= 0 && !c.pinned {
			sides[i].conds = append(sides[i].conds, c)
			continue
		}
		if !c.redundant {
			rest = append(rest, c)
		}
		strict := c.strictColumns()
		for _, s := range sides {
			s.strict = append(s.strict, s.columns.pick(strict)...)
		}
		if _, isOr := expr.As(c.cond, expr.OpOr); !isOr || p.mined[c.cond] {
			continue
		}
		p.mined[c.cond] = true
		for _, s := range sides {
			if implied := impliedOn(s.columns, c.cond); implied != nil {
				s.conds = append(s.conds, conjunct{redundant: true}.rewritten(implied)...)
			}
		}
	}
	return rest
}

// leadingCommaJoinConditions returns how many of conds can go, in order, past a
// cross product to the inner join on its left. That includes equalities that can
// fail: the product removes no row, and above it they could not serve as the keys
// of the joins that they were written for.
func leadingCommaJoinConditions(cross *plan.Join, conds []conjunct, left columnSet) int {
	if below, ok := cross.Left.(*plan.Join); !ok || below.Kind != plan.Inner {
		return 0
	}
	for i, c := range conds {
		if !left.hasAll(c.cols) || c.pinned && !canBeKey(c.cond) {
			return i
		}
	}
	return len(conds)
}

func canBeKey(cond expr.Expr) bool {
	a, b, ok := equatedOperands(cond)
	return ok && !isLiteral(a) && !isLiteral(b) && !expr.IsVolatile(cond)
}
