package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// minUnmatched is the least share of rows that an anti join is taken to keep:
// nobody would ask for them if there were none.
const minUnmatched = 0.1

var markProfile = profile{distinct: 2, domain: 2}

// keyPair is the two sides of one equality of a join.
type keyPair struct{ left, right profile }

// domain estimates the number of values that both sides draw from.
func (k keyPair) domain() float64 {
	switch l, r := k.left, k.right; {
	case l.guessed && r.guessed:
		return min(l.domain, r.domain) // the smaller table is likely the one that the other refers to
	case l.guessed:
		return r.domain
	case r.guessed:
		return l.domain
	default:
		return max(l.domain, r.domain)
	}
}

// matched returns the profile of the key among the pairs that match.
func (k keyPair) matched() profile {
	l, r := k.left, k.right
	p := l
	if r.tableRows > l.tableRows {
		p = r // the larger table is the one that could be part of a composite key
	}
	p.distinct = max(min(l.distinct*r.distinct/k.domain(), l.distinct, r.distinct), 1)
	p.domain = max(min(l.domain, r.domain), p.distinct)
	p.guessed, p.filterable, p.nulls = l.guessed && r.guessed, l.filterable || r.filterable, 0
	return p
}

// keyDomain estimates the number of combinations that a join's keys draw from.
// Several keys between the same two tables are a composite key, which has no
// more values than the smaller of them has rows. It overwrites keys.
func keyDomain(keys []keyPair) float64 {
	total := 1.0
	if len(keys) > 1 {
		// Beside other keys, a group's extreme is there to pick out one row of that group.
		keys = slices.DeleteFunc(keys, func(k keyPair) bool {
			size := max(k.left.groupSize, k.right.groupSize)
			total = clampRows(total * max(size, 1))
			return size > 0
		})
	}
	for len(keys) > 0 {
		first := keys[0]
		product, widest := 1.0, 1.0
		for i := len(keys) - 1; i >= 0; i-- {
			if k := keys[i]; k.left.scan == first.left.scan && k.right.scan == first.right.scan {
				product, widest = clampRows(product*k.domain()), max(widest, k.domain())
				keys[i], keys = keys[len(keys)-1], keys[:len(keys)-1]
			}
		}
		if first.left.scan != nil && first.right.scan != nil {
			product = min(product, max(widest, min(first.left.tableRows, first.right.tableRows)))
		}
		total = clampRows(total * product)
	}
	return total
}

// matches estimates what one left row of a join finds on the right.
type matches struct {
	average float64 // number of right rows
	chance  float64 // that there is any
}

// conditionsAndTest returns everything that a pair must pass to match.
func conditionsAndTest(j *plan.Join) []expr.Expr {
	if j.Test == nil {
		return j.On
	}
	return slices.Concat(j.On, expr.Conjuncts(j.Test))
}

// matchesOf does not look at j.Left, whose columns profileOf describes as it does the right's.
func (e *Estimator) matchesOf(j *plan.Join, profileOf profiler) matches {
	var keys []keyPair
	var rightKeys []profile
	var rest []expr.Expr
	for _, cond := range conditionsAndTest(j) {
		if l, r, ok := joinKey(cond, e.outputs.of(j.Right)); ok {
			key := keyPair{profileOf.of(l), profileOf.of(r)}
			keys, rightKeys = append(keys, key), append(rightKeys, key.right)
		} else {
			rest = append(rest, cond)
		}
	}
	rows, domain, share := e.Rows(j.Right), keyDomain(keys), profileOf.selectivity(rest...)
	present := min(combinations(rightKeys), rows, domain)
	return matches{average: rows / domain * share, chance: present / domain * anyPasses(rows/present, share)}
}

// growth returns the rows that a join outputs for each left row, not counting unmatched right rows.
func (m matches) growth(kind plan.JoinKind) float64 {
	switch kind {
	case plan.Inner, plan.Right:
		return m.average
	case plan.Left, plan.Full:
		return m.average + 1 - m.chance
	case plan.Semi:
		return m.chance
	case plan.Anti:
		return max(1-m.chance, minUnmatched)
	}
	return 1
}

func (e *Estimator) joinRows(j *plan.Join) float64 {
	m := e.matchesOf(j, func(col *expr.Column) profile { return e.profile(e.inputWith(j, col), col) })
	rows := e.Rows(j.Left) * m.growth(j.Kind)
	if padsLeft(j.Kind) {
		rows += max(e.Rows(j.Right)-e.Rows(j.Left)*m.average, 0)
	}
	return rows
}

func (e *Estimator) joinProfile(j *plan.Join, col *expr.Column) profile {
	if col == j.Mark {
		return markProfile
	}
	input := e.inputWith(j, col)
	p := e.profile(input, col)
	if j.Kind == plan.Inner || j.Kind == plan.Semi {
		for _, cond := range j.On {
			a, b, ok := equatedColumns(cond)
			if b == col {
				a, b = b, a
			}
			if ok && a == col && e.inputWith(j, b) != input {
				p.distinct, p.nulls = keyPair{p, e.profile(e.inputWith(j, b), b)}.matched().distinct, 0
				return p
			}
		}
	}
	p.distinct = thin(p.distinct, e.Rows(input), e.Rows(j)/e.Rows(input))
	if input == j.Left && padsLeft(j.Kind) || input == j.Right && padsRight(j.Kind) {
		p.nulls = max(p.nulls, minUnmatched)
	}
	return p
}
