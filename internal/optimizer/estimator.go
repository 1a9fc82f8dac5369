package optimizer

import (
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// maxRows caps estimates, so that products of them stay finite.
const maxRows = 1e30

// Estimator describes the output of plan nodes. It remembers what it has worked
// out, so a node that it has seen must go on yielding the same rows. It is not
// safe for concurrent use.
type Estimator struct {
	// Exaggeration is how many times too many rows tables are taken to have, for tests.
	Exaggeration float64

	outputs  outputIndex
	rows     map[plan.Node]float64
	narrowed map[*plan.Filter]map[*expr.Column]float64
	// These two are kept for computed columns, where searches for their arguments would multiply.
	profiles map[nodeColumn]profile
	notNull  map[nodeColumn]bool
}

type nodeColumn struct {
	node plan.Node
	col  *expr.Column
}

// NewEstimator returns an Estimator that has seen no plan.
func NewEstimator() *Estimator {
	return &Estimator{
		outputs:  outputIndex{map[*expr.Column]int{}, map[plan.Node]bitset{}},
		rows:     map[plan.Node]float64{},
		narrowed: map[*plan.Filter]map[*expr.Column]float64{},
		profiles: map[nodeColumn]profile{},
		notNull:  map[nodeColumn]bool{},
	}
}

func memoized[K comparable, V any](memo map[K]V, key K, compute func() V) V {
	value, ok := memo[key]
	if !ok {
		value = compute()
		memo[key] = value
	}
	return value
}

func clampRows(rows float64) float64 { return min(max(rows, 1), maxRows) }

// Rows estimates how many rows n outputs, before any runtime filter. It is at least 1.
func (e *Estimator) Rows(n plan.Node) float64 {
	return memoized(e.rows, n, func() float64 { return clampRows(e.estimateRows(n)) })
}

func (e *Estimator) estimateRows(n plan.Node) (rows float64) {
	switch n := n.(type) {
	case *plan.Scan:
		return float64(n.Table.Stats().Rows) * max(e.Exaggeration, 1)
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Filter:
		return e.Rows(n.Input) * e.filterSelectivity(n)
	case *plan.Join:
		return e.joinRows(n)
	case *plan.Aggregate:
		return e.Distinct(n.Input, n.Keys)
	case *plan.Limit:
		runs := e.Distinct(n.Input, n.Per)
		rows = e.Rows(n.Input) - runs*float64(n.Offset)
		if n.Count != plan.NoLimit {
			rows = min(rows, runs*float64(n.Count))
		}
		return rows
	}
	for _, input := range n.Inputs() {
		rows += e.Rows(*input)
	}
	return rows
}

// Distinct estimates how many combinations of cols n outputs. It is at least 1.
func (e *Estimator) Distinct(n plan.Node, cols []*expr.Column) float64 {
	if len(cols) == 0 {
		return 1
	}
	profiles := make([]profile, len(cols))
	for i, col := range cols {
		profiles[i] = e.profile(n, col)
	}
	return min(combinations(profiles), e.Rows(n))
}

// combinations estimates how many combinations some columns take. Those of one
// table have no more than it has rows left.
func combinations(profiles []profile) float64 {
	type table struct{ product, widest, limit float64 }
	var tables []table
	places := map[*plan.Scan]int{}
	for _, p := range profiles {
		t := memoized(places, p.scan, func() int {
			tables = append(tables, table{1, 1, maxRows})
			return len(tables) - 1
		})
		tables[t].product = clampRows(tables[t].product * p.distinct)
		tables[t].widest = max(tables[t].widest, p.distinct)
		if p.scan != nil {
			tables[t].limit = min(tables[t].limit, p.tableRows*p.distinct/p.domain)
		}
	}
	total := 1.0
	for _, t := range tables {
		total = clampRows(total * min(t.product, max(t.limit, t.widest)))
	}
	return total
}

// inherit lets the nodes of a clone take over the row counts of the original.
func (e *Estimator) inherit(clone, original plan.Node) {
	if rows, ok := e.rows[original]; ok {
		e.rows[clone] = rows
	}
	inputs := original.Inputs()
	for i, input := range clone.Inputs() {
		e.inherit(*input, *inputs[i])
	}
}
