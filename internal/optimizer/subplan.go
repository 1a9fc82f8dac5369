package optimizer

import (
	"cmp"
	"iter"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// subplan is one way to join some relations of a graph.
type subplan struct {
	// What is joined. These do not depend on the order.
	members bitset
	rows    float64
	payload float64      // the width of the columns that are needed after the region
	keys    []key        // the classes that reach outside members, by number
	pending []*predicate // the predicates that do

	// How: a relation alone, or a join.
	relation *relation
	step
	cost float64 // when no runtime filter comes from above

	scanned float64 // for a relation, the rows that a runtime filter would test
	oneRow  bool    // a relation that is proven to have at most one row
}

// step is a join of two subplans. An attached relation is on the right.
type step struct {
	left, right *subplan
	hashed      bool
	buildLeft   bool
}

// key is a class as it appears in a subplan's output.
type key struct {
	class *class
	profile
}

// attached returns the relation if s is one that cannot be joined freely, or nil.
func (s *subplan) attached() *relation {
	if s.relation != nil && s.relation.join != nil {
		return s.relation
	}
	return nil
}

func (s step) kind() plan.JoinKind {
	if r := s.right.attached(); r != nil {
		return r.join.Kind
	}
	return plan.Inner
}

func (s *subplan) key(c *class) *key {
	low, high := 0, len(s.keys) // slices.BinarySearchFunc would copy each key that it looks at
	for low < high {
		switch mid := (low + high) / 2; {
		case s.keys[mid].class == c:
			return &s.keys[mid]
		case s.keys[mid].class.number < c.number:
			low = mid + 1
		default:
			high = mid
		}
	}
	return nil
}

func sortKeys(keys []key) {
	slices.SortFunc(keys, func(a, b key) int { return cmp.Compare(a.class.number, b.class.number) })
}

// sharedKeys yields the classes that a and b both have, as each has them.
func sharedKeys(a, b *subplan) iter.Seq2[*key, *key] {
	return func(yield func(*key, *key) bool) {
		few, many := a, b
		if len(b.keys) < len(a.keys) {
			few, many = b, a
		}
		for i := range few.keys {
			inA, inB := &few.keys[i], many.key(few.keys[i].class)
			if inB == nil {
				continue
			}
			if few != a {
				inA, inB = inB, inA
			}
			if !yield(inA, inB) {
				return
			}
		}
	}
}

// duePredicates yields the predicates that can be tested on the join of a and b, but on neither alone.
func duePredicates(a, b *subplan) iter.Seq[*predicate] {
	return func(yield func(*predicate) bool) {
		pending := a.pending
		if len(b.pending) < len(pending) {
			pending = b.pending
		}
		for _, p := range pending {
			if p.needs.within(a.members, b.members) && !yield(p) {
				return
			}
		}
	}
}

// leaves returns a subplan for each relation.
func (g *graph) leaves() []*subplan {
	leaves := make([]*subplan, len(g.relations))
	for i, r := range g.relations {
		s := &subplan{relation: r, rows: g.est.Rows(r.node), payload: g.payload(r.node)}
		s.members.add(i)
		s.scanned, s.cost = g.work(r.node)
		for c, col := range r.columns {
			if !c.members.within(s.members) {
				s.keys = append(s.keys, key{c, g.profile(col)})
			}
		}
		sortKeys(s.keys)
		s.oneRow = s.rows == 1 && len(s.keys) == 0 && g.est.unique(r.node, nil)
		leaves[i] = s
	}
	for _, p := range g.predicates {
		for i := range p.needs.all() {
			leaves[i].pending = append(leaves[i].pending, p)
		}
	}
	return leaves
}

// newStep returns the join of a and b. It is linked if it is more than a cross
// product. A join with an attached relation is possible only if it is linked.
func newStep(a, b *subplan) (s step, linked bool) {
	if a.attached() != nil {
		a, b = b, a
	}
	s = step{left: a, right: b}
	if r := b.attached(); r != nil {
		s.hashed = r.hashed
		return s, a.attached() == nil && r.needs.within(a.members)
	}
	for range sharedKeys(a, b) {
		s.hashed = true
		return s, true
	}
	for p := range duePredicates(a, b) {
		linked = true
		if x, y := p.operands[0], p.operands[1]; x != nil && y != nil {
			s.hashed = s.hashed || x.within(a.members) && y.within(b.members) || x.within(b.members) && y.within(a.members)
		}
	}
	return s, linked || a.oneRow || b.oneRow
}

func (g *graph) rowsOf(s step) float64 {
	rows := s.left.rows
	if r := s.right.attached(); r != nil {
		rows *= r.growth
	} else {
		g.pairs = g.pairs[:0]
		for l, r := range sharedKeys(s.left, s.right) {
			g.pairs = append(g.pairs, keyPair{l.profile, r.profile})
		}
		rows *= s.right.rows / keyDomain(g.pairs)
	}
	for p := range duePredicates(s.left, s.right) {
		rows *= p.selectivity
	}
	return clampRows(rows)
}

// join returns the subplan that a step makes.
func (g *graph) join(s step) *subplan {
	left, right, kind := s.left, s.right, s.kind()
	joined := &subplan{members: left.members.union(right.members), rows: g.rowsOf(s), payload: left.payload}
	if kind.OutputsRight() {
		joined.payload += right.payload
	}

	joined.keys = make([]key, 0, len(left.keys)+len(right.keys))
	addKey := func(k key, from, other *subplan) {
		if k.class.members.within(joined.members) {
			return
		}
		if twin := other.key(k.class); twin != nil && dropsUnmatchedLeft(kind) {
			k.profile = keyPair{k.profile, twin.profile}.matched()
		} else {
			k.distinct = thin(k.distinct, from.rows, joined.rows/from.rows)
		}
		k.distinct = min(k.distinct, joined.rows)
		joined.keys = append(joined.keys, k)
	}
	for _, k := range left.keys {
		addKey(k, left, right)
	}
	for _, k := range right.keys {
		if left.key(k.class) == nil {
			addKey(k, right, left)
		}
	}
	sortKeys(joined.keys)

	joined.pending = slices.DeleteFunc(slices.Concat(left.pending, right.pending), func(p *predicate) bool {
		return p.needs.within(joined.members)
	})
	slices.SortFunc(joined.pending, func(a, b *predicate) int { return cmp.Compare(a.number, b.number) })
	joined.pending = slices.Compact(joined.pending)

	g.consider(joined, s)
	return joined
}

// assemble turns a subplan into plan nodes. Inner joins build their right side.
func (g *graph) assemble(s *subplan) plan.Node {
	if s.relation != nil {
		return s.relation.node
	}
	// Predicates come in the order written, which keeps those that can fail behind their guards.
	var due []expr.Expr
	for p := range duePredicates(s.left, s.right) {
		due = append(due, p.cond)
	}
	var n plan.Node
	if r := s.right.attached(); r != nil {
		j := *r.join
		j.Left, j.BuildLeft = g.assemble(s.left), s.buildLeft
		n = &j
		if len(due) > 0 {
			g.est.rows[n] = clampRows(s.left.rows * r.growth)
			n = &plan.Filter{Input: n, Conditions: due}
		}
	} else {
		build, probe := s.sides()
		var on []expr.Expr
		for k := range sharedKeys(probe, build) {
			on = append(on, equality(probe.column(k.class), build.column(k.class)))
		}
		n = &plan.Join{Kind: plan.Inner, Left: g.assemble(probe), Right: g.assemble(build), On: append(on, due...)}
	}
	g.est.rows[n] = s.rows
	return n
}

// column returns a column of s in a class. It prefers one from a probe side,
// which a join passes on without storing it.
func (s *subplan) column(c *class) *expr.Column {
	for s.relation == nil {
		build, probe := s.sides()
		switch {
		case s.right.attached() != nil:
			s = s.left
		case probe.key(c) != nil:
			s = probe
		default:
			s = build
		}
	}
	return s.relation.columns[c]
}
