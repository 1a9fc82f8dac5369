package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// graph is a region of a plan whose joins can be done in any order, taken apart
// into the relations that they join and the conditions between them.
type graph struct {
	*orderer
	relations  []*relation
	classes    []*class
	predicates []*predicate

	owner   map[*expr.Column]int // the relation that outputs a column
	classOf map[*expr.Column]*class
	// renamed holds the columns that projections inside the region copied.
	renamed definitions

	// filters holds, while a cost is worked out, the share of each class's values
	// that the runtime filters from above let through.
	filters []float64
	pairs   []keyPair // scratch
}

// relation is an input of a region.
type relation struct {
	node plan.Node
	// columns holds the relation's column in each class that it is part of.
	columns map[*class]*expr.Column

	// join, if not nil, is the Semi, Anti, Mark or Left join whose right side this
	// is. Such a join treats each left row by itself, so the relation can be
	// attached to any subplan that has the relations in needs.
	join   *plan.Join
	needs  bitset
	growth float64 // output rows for each left row
	hashed bool    // the join has a key
}

// class is a set of columns that the region's equalities make equal. Any two can
// be joined directly, and n of them take only n-1 tests.
type class struct {
	number  int
	columns []*expr.Column
	// members are the relations with a column here, and the attached ones that have a key equal to one.
	members bitset
}

// predicate is any other condition. It is tested as soon as the relations in needs are joined.
type predicate struct {
	conjunct
	number      int
	needs       bitset
	operands    [2]bitset // for an equality, the relations that each side reads
	selectivity float64
}

// inRegion reports whether n is a node that ordering takes apart.
func inRegion(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Join:
		return n.Kind != plan.Single && !padsLeft(n.Kind) && !isVolatileNode(n)
	case *plan.Filter:
		return inRegion(n.Input) && !isVolatileNode(n)
	case *plan.Project:
		return every(n.Exprs, isColumn) && inRegion(n.Input)
	}
	return false
}

func (o *orderer) newGraph(root plan.Node) *graph {
	g := &graph{orderer: o, owner: map[*expr.Column]int{}, classOf: map[*expr.Column]*class{}, renamed: definitions{}}
	g.takeApart(root)
	g.classes = slices.DeleteFunc(g.classes, func(c *class) bool { return len(c.columns) == 0 })
	for _, c := range g.classes {
		g.enrollMembers(c)
	}
	for i, r := range g.relations {
		if r.join != nil {
			g.describeAttached(i)
		}
	}
	g.filters = make([]float64, len(g.classes))
	for i, c := range g.classes {
		c.number, g.filters[i] = i, 1
	}
	for _, p := range g.predicates {
		p.selectivity = g.selectivity(p)
	}
	return g
}

// takeApart adds the contents of n and returns its relations.
func (g *graph) takeApart(n plan.Node) (scope bitset) {
	if !inRegion(n) {
		node := g.order(n)
		return g.addRelation(&relation{node: node}, node.Columns())
	}
	switch n := n.(type) {
	case *plan.Project:
		scope = g.takeApart(n.Input)
		for out, source := range definedBy(n) {
			g.renamed[out] = g.renamed.inline(source)
		}
	case *plan.Filter:
		scope = g.takeApart(n.Input)
		g.addConditions(n.Conditions, scope)
	case *plan.Join:
		scope = g.takeApart(n.Left)
		if n.Kind != plan.Inner {
			return scope.union(g.addAttached(n, scope))
		}
		scope = scope.union(g.takeApart(n.Right))
		g.addConditions(n.On, scope)
	}
	return scope
}

func (g *graph) addRelation(r *relation, outputs []*expr.Column) (set bitset) {
	for _, col := range outputs {
		g.owner[col] = len(g.relations)
	}
	set.add(len(g.relations))
	r.columns = map[*class]*expr.Column{}
	g.relations = append(g.relations, r)
	return set
}

func (g *graph) addAttached(j *plan.Join, scope bitset) bitset {
	j.Right = g.order(j.Right)
	r := &relation{node: j.Right, join: j}
	pinned := false
	for _, place := range plan.Expressions(j) {
		*place = g.renamed.inline(*place)
		pinned = pinned || expr.CanFail(*place)
	}
	if r.needs = scope; !pinned {
		r.needs = g.ownersOf(plan.Reads(j)) // the right side's columns have no owner yet
	}
	outputs := j.Right.Columns()
	if j.Kind == plan.Mark {
		outputs = append(slices.Clip(outputs), j.Mark)
	}
	return g.addRelation(r, outputs)
}

func (g *graph) ownersOf(cols []*expr.Column) (set bitset) {
	for _, col := range cols {
		if i, ok := g.owner[col]; ok {
			set.add(i)
		}
	}
	return set
}

// addConditions adds conditions that were tested on the join of scope.
func (g *graph) addConditions(conds []expr.Expr, scope bitset) {
	for _, cond := range conds {
		cond = g.renamed.inline(cond)
		if a, b, ok := equatedColumns(cond); ok && g.canEquate(a, b) {
			g.merge(g.classFor(a), g.classFor(b))
			continue
		}
		for _, c := range conjunctsOf(cond) {
			p := &predicate{conjunct: c, number: len(g.predicates), needs: g.ownersOf(c.cols)}
			if c.pinned || p.needs.count() < 2 {
				p.needs = scope
			}
			if a, b, ok := equatedOperands(c.cond); ok {
				p.operands = [2]bitset{g.ownersOf(expr.Columns(a)), g.ownersOf(expr.Columns(b))}
			}
			g.predicates = append(g.predicates, p)
		}
	}
}

// canEquate reports whether a = b can join a class. The columns of an attached
// relation cannot, for it is joined by its own conditions alone.
func (g *graph) canEquate(a, b *expr.Column) bool {
	return g.relations[g.owner[a]].join == nil && g.relations[g.owner[b]].join == nil && family(a.Type()) == family(b.Type())
}

// family returns one type for all that compare with each other as they are.
func family(t vector.Type) vector.Type {
	if t.IsInteger() {
		return vector.BigInt.Type()
	}
	t.Precision = 0
	return t
}

func (g *graph) classFor(col *expr.Column) *class {
	return memoized(g.classOf, col, func() *class {
		c := &class{columns: []*expr.Column{col}}
		c.members.add(g.owner[col])
		g.classes = append(g.classes, c)
		return c
	})
}

// merge moves the columns of the smaller class to the larger.
func (g *graph) merge(a, b *class) {
	if a == b {
		return
	}
	if len(a.columns) < len(b.columns) {
		a, b = b, a
	}
	for _, col := range b.columns {
		g.classOf[col] = a
	}
	a.columns, a.members, b.columns = append(a.columns, b.columns...), a.members.union(b.members), nil
}

// enrollMembers tells each relation its column in c. One with several tests their equality itself.
func (g *graph) enrollMembers(c *class) {
	for _, col := range c.columns {
		r := g.relations[g.owner[col]]
		if first, ok := r.columns[c]; ok {
			r.node = filtered(r.node, conjunctsOf(equality(first, col)))
		} else {
			r.columns[c] = col
		}
	}
}

// describeAttached estimates an attached relation's join, and lets its keys
// follow the classes of the columns that they equal, as runtime filters will.
func (g *graph) describeAttached(i int) {
	r := g.relations[i]
	r.growth = g.est.matchesOf(r.join, g.profile).growth(r.join.Kind)
	right := g.est.outputs.of(r.node)
	r.hashed = slices.ContainsFunc(conditionsAndTest(r.join), func(cond expr.Expr) bool {
		_, _, ok := joinKey(cond, right)
		return ok
	})
	for _, cond := range r.join.On {
		outer, inner, ok := equatedColumns(cond)
		if !ok || right.has(outer) == right.has(inner) {
			continue
		}
		if right.has(outer) {
			outer, inner = inner, outer
		}
		owner := g.relations[g.owner[outer]]
		if owner.join != nil {
			continue
		}
		c := g.classFor(outer)
		c.members.add(i)
		r.columns[c] = inner
		if owner.columns[c] == nil {
			owner.columns[c] = outer
		}
	}
}

// selectivity estimates the share of pairs that pass p. What an OR implies for
// each relation has been applied to it already, and must not count twice.
func (g *graph) selectivity(p *predicate) float64 {
	formula := profiler(g.profile).selectivity
	share := formula(p.cond)
	if _, isOr := expr.As(p.cond, expr.OpOr); !isOr {
		return share
	}
	for i := range g.ownersOf(p.cols).all() {
		if r := g.relations[i]; r.join == nil && share > 0 {
			if implied := impliedOn(g.est.outputs.of(r.node), p.cond); implied != nil {
				share = min(share/formula(implied), 1)
			}
		}
	}
	return share
}

// profile describes a column before any of the region's joins.
func (g *graph) profile(col *expr.Column) profile {
	r := g.relations[g.owner[col]]
	if r.join != nil && col == r.join.Mark {
		return markProfile
	}
	return g.est.profile(r.node, col)
}

func equality(a, b *expr.Column) expr.Expr { return expr.Must(expr.Apply(expr.OpEq, a, b)) }
