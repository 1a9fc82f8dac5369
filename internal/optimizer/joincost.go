package optimizer

import (
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// Costs for one row, in probes of a hash table.
const (
	buildCost  = 4.0
	storeCost  = 0.5  // more, for each unit of width that is built
	outputCost = 0.25 // for a joined row, and again for each unit of width fetched from the build side
	pairCost   = 0.5  // to try one pair in a join without keys
	filterCost = 0.1  // to test a runtime filter in a scan
	groupCost  = 2.0  // to aggregate or sort

	stringWidth = 3.0 // where a number has 1
)

const (
	// weakFilter is the share of rows above which a scan stops testing a runtime filter.
	weakFilter = 0.9
	// filterLeak is the share of unmatched rows that is taken to get past a runtime
	// filter. It makes the order that is best without filters win a tie.
	filterLeak = 0.001
	// maxFilterDepth is the number of joins through which a runtime filter is followed.
	maxFilterDepth = 10
)

func rowBuildCost(width float64) float64 { return buildCost + storeCost*width }

func canBuildLeft(j *plan.Join) bool { return j.Kind != plan.Single && j.Test == nil }

func (s step) sides() (build, probe *subplan) {
	if s.buildLeft {
		return s.left, s.right
	}
	return s.right, s.left
}

func (s *subplan) width() float64 { return s.payload + float64(len(s.keys)) }

// consider makes s the way to compute target, with either side built, if that is the cheapest so far.
func (g *graph) consider(target *subplan, s step) {
	for _, s.buildLeft = range [...]bool{false, true} {
		if r := s.right.attached(); s.buildLeft && r != nil && !canBuildLeft(r.join) {
			continue
		}
		first := target.left == nil
		if build, _ := s.sides(); !first && build.cost+build.rows*rowBuildCost(build.width()) >= target.cost {
			continue
		}
		if cost := g.stepCost(s, target.rows, maxFilterDepth); first || cost < target.cost {
			target.step, target.cost = s, cost
		}
	}
}

// stepCost plays a join through as the executor would: it builds one side, under
// the runtime filters from above, and then probes under those and its own. So a
// selective join makes everything below its probe side cheaper, other builds included.
func (g *graph) stepCost(s step, rows float64, depth int) float64 {
	build, probe := s.sides()
	buildShare, cost := g.filteredCost(build, depth)
	buildRows, width := max(build.rows*buildShare, 1), build.width()
	cost += buildRows*rowBuildCost(width) + rows*outputCost*(1+width)

	type saved struct {
		class int
		share float64
	}
	undo := make([]saved, 0, 4)
	if kind := s.kind(); s.buildLeft && dropsUnmatchedRight(kind) || !s.buildLeft && dropsUnmatchedLeft(kind) {
		for b, p := range sharedKeys(build, probe) {
			class := b.class.number
			before := g.filters[class]
			if share := filterShare(b, p, build.rows, buildShare, before); share < min(before, weakFilter) {
				undo = append(undo, saved{class, before})
				g.filters[class] = share
			}
		}
	}
	probeShare, probeCost := g.filteredCost(probe, depth)
	for _, u := range undo {
		g.filters[u.class] = u.share
	}

	perRow := 1.0
	if !s.hashed {
		perRow = pairCost * buildRows
	}
	return cost + probeCost + probe.rows*probeShare*perRow
}

// filterShare estimates the share of the probe key's values that a build key
// has. Filters from above have left buildShare of the build's rows, and classShare
// of this key's values.
func filterShare(build, probe *key, buildRows, buildShare, classShare float64) float64 {
	if !build.filterable {
		classShare = 1
	}
	distinct := thin(max(build.distinct*classShare, 1), buildRows*classShare, buildShare/classShare)
	share := min(distinct/keyPair{build.profile, probe.profile}.domain(), 1)
	return share + filterLeak*(1-share)
}

// filteredCost returns the share of a subplan's rows that the current runtime filters leave, and its cost under them.
func (g *graph) filteredCost(s *subplan, depth int) (share, cost float64) {
	share = 1
	for i := range s.keys {
		if k := &s.keys[i]; k.filterable {
			share *= g.filters[k.class.number]
		}
	}
	if share == 1 {
		return 1, s.cost
	}
	share = max(share, 1/maxRows)
	if s.relation != nil || depth == 0 {
		return share, s.cost*share + s.scanned*filterCost
	}
	return share, g.stepCost(s.step, s.rows*share, depth-1)
}

// work roughly estimates the rows that the scans under n yield, and the cost of what is done to them.
func (o *orderer) work(n plan.Node) (scanned, cost float64) {
	input := n
	if f, ok := n.(*plan.Filter); ok {
		input = f.Input
	}
	if _, ok := input.(*plan.Scan); ok {
		return o.est.Rows(n), 0
	}
	for _, input := range n.Inputs() {
		s, c := o.work(*input)
		scanned, cost = scanned+s, cost+c
	}
	switch n := n.(type) {
	case *plan.Join:
		left, right := o.est.Rows(n.Left), o.est.Rows(n.Right)
		cost += buildCost*min(left, right) + min(max(left, right), o.est.Rows(n))
	case *plan.Aggregate:
		cost += groupCost*o.est.Rows(n.Input) + buildCost*o.est.Rows(n)
	case *plan.Sort:
		cost += groupCost * o.est.Rows(n)
	}
	return scanned, cost
}

func columnWidth(col *expr.Column) float64 {
	if col.Type().IsString() {
		return stringWidth
	}
	return 1
}

func widthOf(cols []*expr.Column) (width float64) {
	for _, col := range cols {
		width += columnWidth(col)
	}
	return width
}

// chooseBuildSide has a join build the side that is smaller, given the width of each.
func (e *Estimator) chooseBuildSide(j *plan.Join, width func(plan.Node) float64) {
	cost := func(n plan.Node) float64 { return e.Rows(n) * rowBuildCost(width(n)) }
	j.BuildLeft = canBuildLeft(j) && cost(j.Left) < cost(j.Right)
}
