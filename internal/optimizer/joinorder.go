package optimizer

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// The exhaustive search gives way to the greedy one past either of these.
const (
	maxExhaustiveRelations = 12
	maxExhaustiveSteps     = 12_000 // enough for a star of 12 or a clique of 9
)

// orderer is the state of the join ordering pass.
type orderer struct {
	*optimizer
	// carried holds the columns that are needed for more than a scan's filter or a join's key.
	carried  map[*expr.Column]bool
	payloads map[plan.Node]float64
}

func (o *optimizer) orderJoins(root plan.Node) plan.Node {
	ord := &orderer{o, map[*expr.Column]bool{}, map[plan.Node]float64{}}
	carry := func(cols []*expr.Column) {
		for _, col := range cols {
			ord.carried[col] = true
		}
	}
	carry(o.keep)
	plan.Walk(root, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Filter:
			if _, ok := n.Input.(*plan.Scan); ok {
				return false
			}
		case *plan.Join:
			carry(expr.Columns(where(conditionsAndTest(n), func(cond expr.Expr) bool {
				_, _, isKey := equatedColumns(cond)
				return !isKey
			})...))
			return true
		}
		carry(plan.Reads(n))
		return true
	})
	return ord.order(root)
}

// payload returns the width of the columns of n that a join would have to carry.
func (o *orderer) payload(n plan.Node) float64 {
	return memoized(o.payloads, n, func() float64 {
		if j, ok := n.(*plan.Join); ok && j.Kind.OutputsRight() {
			return o.payload(j.Left) + o.payload(j.Right)
		}
		return widthOf(where(n.Columns(), func(col *expr.Column) bool { return o.carried[col] }))
	})
}

// order orders the joins of every region in n.
func (o *orderer) order(n plan.Node) plan.Node {
	if o.cancelled() {
		return n
	}
	if o.keepJoinOrder || !inRegion(n) {
		rewriteInputs(n, o.order)
		if j, ok := n.(*plan.Join); ok {
			o.est.chooseBuildSide(j, o.payload)
		}
		return n
	}
	g := o.newGraph(n)
	best := g.searchGreedily(g.searchExhaustively(g.leaves()))
	if best == nil {
		return n
	}
	ordered := g.assemble(best)
	if len(g.renamed) == 0 {
		return ordered
	}
	project := &plan.Project{Input: ordered}
	for _, col := range n.Columns() {
		define(project, col, g.renamed.inline(col))
	}
	return project
}

// searchExhaustively finds the cheapest bushy plan for each connected set of
// relations, from those of its subsets. It returns one plan for each part of the
// graph that is not linked to the rest, or leaves if there are too many ways.
func (g *graph) searchExhaustively(leaves []*subplan) []*subplan {
	if len(leaves) > maxExhaustiveRelations {
		return leaves
	}
	best := make([]*subplan, 1<<len(leaves))
	for i, leaf := range leaves {
		best[1<<i] = leaf
	}
	steps := 0
	for set := 1; set < len(best); set++ {
		for part := (set - 1) & set; part > set^part; part = (part - 1) & set {
			a, b := best[set^part], best[part]
			if a == nil || b == nil {
				continue
			}
			s, linked := newStep(a, b)
			if !linked {
				continue
			}
			if steps++; steps > maxExhaustiveSteps {
				return leaves
			}
			if best[set] == nil {
				best[set] = g.join(s)
			} else {
				g.consider(best[set], s)
			}
		}
	}

	var parts []*subplan
	for rest := len(best) - 1; rest != 0; {
		largest := 0
		for set := rest; set != 0; set = (set - 1) & rest {
			if best[set] != nil && bits.OnesCount(uint(set)) > bits.OnesCount(uint(largest)) {
				largest = set
			}
		}
		parts, rest = append(parts, best[largest]), rest&^largest
	}
	return parts
}

// link is two relations whose subplans may be worth joining. It remembers the last estimate of that join.
type link struct {
	from, to int
	a, b     *subplan
	step     step
	linked   bool
	rows     float64
}

// searchGreedily joins parts until one is left, always the two with the smallest
// result. It returns nil if the search is cancelled.
func (g *graph) searchGreedily(parts []*subplan) *subplan {
	if len(parts) == 1 {
		return parts[0]
	}
	partOf := make([]*subplan, len(g.relations))
	adopt := func(s *subplan) {
		for i := range s.members.all() {
			partOf[i] = s
		}
	}
	for _, s := range parts {
		adopt(s)
	}
	links := g.links()
	for len(parts) > 1 {
		if g.cancelled() {
			return nil
		}
		links = slices.DeleteFunc(links, func(l *link) bool { return partOf[l.from] == partOf[l.to] })
		var best *link
		for _, l := range links {
			if a, b := partOf[l.from], partOf[l.to]; l.a != a || l.b != b {
				l.a, l.b = a, b
				if l.step, l.linked = newStep(a, b); l.linked {
					l.rows = g.rowsOf(l.step)
				}
			}
			if l.linked && (best == nil || l.rows < best.rows) {
				best = l
			}
		}
		var s step
		if best != nil {
			s = best.step
		} else {
			s = smallestProduct(parts)
		}
		joined := g.join(s)
		adopt(joined)
		parts = append(slices.DeleteFunc(parts, func(p *subplan) bool { return p == s.left || p == s.right }), joined)
	}
	return parts[0]
}

// links returns enough links to connect whatever is connected. A class gets a
// star around its smallest relation rather than all its pairs.
func (g *graph) links() (links []*link) {
	star := func(center int, others bitset) {
		for i := range others.all() {
			if i != center {
				links = append(links, &link{from: center, to: i})
			}
		}
	}
	for _, c := range g.classes {
		smallest := slices.MinFunc(c.columns, func(a, b *expr.Column) int {
			return cmp.Compare(g.est.Rows(g.relations[g.owner[a]].node), g.est.Rows(g.relations[g.owner[b]].node))
		})
		star(g.owner[smallest], c.members)
	}
	for _, p := range g.predicates {
		if len(p.cols) > 0 {
			star(g.owner[p.cols[0]], g.ownersOf(p.cols))
		}
	}
	for i, r := range g.relations {
		if r.join != nil && r.needs == nil {
			links = append(links, &link{from: 0, to: i}) // the first relation is never an attached one
		}
		star(i, r.needs)
	}
	return links
}

// smallestProduct returns the join of the two smallest parts that can be joined freely.
func smallestProduct(parts []*subplan) step {
	free := where(parts, func(s *subplan) bool { return s.attached() == nil })
	slices.SortStableFunc(free, func(a, b *subplan) int { return cmp.Compare(a.rows, b.rows) })
	s, _ := newStep(free[1], free[0])
	return s
}
