package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// dependency says that rows which agree in from also agree in to. NULL agrees with NULL.
type dependency struct{ from, to []*expr.Column }

// dependencies are proven functional dependencies among the columns of a plan.
//
// They also speak of imaginary columns that number the rows of a scan or an
// aggregate. A unique column determines that number, and the number determines
// every column; unlike uniqueness, that stays true when a join repeats rows.
type dependencies struct {
	est  *Estimator
	list []dependency
	// waiting lists the dependencies that have a column in their from.
	waiting map[*expr.Column][]int
	// row holds the numbers that together tell the plan's rows apart.
	row []*expr.Column
}

func (e *Estimator) dependenciesOf(n plan.Node) *dependencies {
	d := &dependencies{est: e, waiting: map[*expr.Column][]int{}}
	d.row = d.collect(n, false)
	return d
}

// unique reports whether no two rows of n agree in cols.
func (e *Estimator) unique(n plan.Node, cols []*expr.Column) bool {
	d := e.dependenciesOf(n)
	return every(d.row, d.closure(cols).has)
}

// matchesAtMostOnce reports whether no left row of j can have two matches.
func (e *Estimator) matchesAtMostOnce(j *plan.Join) bool {
	var keys []*expr.Column
	for _, cond := range j.On {
		if _, r, ok := joinKey(cond, e.outputs.of(j.Right)); ok && isColumn(r) && !expr.IsVolatile(cond) {
			keys = append(keys, r.(*expr.Column))
		}
	}
	return e.unique(j.Right, keys)
}

func (d *dependencies) add(from []*expr.Column, to ...*expr.Column) {
	for _, col := range from {
		d.waiting[col] = append(d.waiting[col], len(d.list))
	}
	d.list = append(d.list, dependency{from, to})
}

// collect adds the dependencies of n and returns the numbers of its rows. If an
// outer join above has padded n with a row of NULLs, it adds only those that
// such a row cannot break.
func (d *dependencies) collect(n plan.Node, padded bool) (row []*expr.Column) {
	switch n := n.(type) {
	case *plan.Sort:
		return d.collect(n.Input, padded)
	case *plan.Limit:
		row = d.collect(n.Input, padded)
		if n.Count == 1 && !padded {
			d.add(n.Per, row...)
		}
		return row
	case *plan.Filter:
		d.addEqualities(n.Conditions, padded)
		return d.collect(n.Input, padded)
	case *plan.Project:
		row = d.collect(n.Input, padded)
		for i, out := range n.Out {
			if e := n.Exprs[i]; e != out {
				d.add(row, out)
				d.addEquality(out, e, padded)
				d.addEquality(e, out, padded)
			}
		}
		return row
	case *plan.Join:
		return d.collectJoin(n, padded)
	}

	number := expr.NewColumn("row", vector.BigInt.Type())
	row = []*expr.Column{number}
	d.add(row, n.Columns()...)
	switch n := n.(type) {
	case *plan.Scan:
		stats := n.Table.Stats().Columns
		for i, field := range n.Fields {
			if stats != nil && stats[field].Unique {
				d.add(n.Out[i:i+1], number)
			}
		}
	case *plan.Values:
		if len(n.Rows) <= 1 && !padded {
			d.add(nil, number)
		}
	case *plan.Aggregate:
		// A group behaves like any one of its rows, so what held of them still holds.
		if len(n.Keys) > 0 {
			d.collect(n.Input, padded)
		}
		if !padded {
			d.add(n.Keys, number)
		}
	}
	return row
}

func (d *dependencies) collectJoin(j *plan.Join, padded bool) (row []*expr.Column) {
	left := d.collect(j.Left, padded || padsLeft(j.Kind))
	if !j.Kind.OutputsRight() {
		if j.Kind == plan.Mark {
			d.add(left, j.Mark)
		}
		return left
	}
	right := d.collect(j.Right, padded || padsRight(j.Kind))
	switch {
	case j.Kind == plan.Inner:
		d.addEqualities(j.On, padded)
	case padded || isVolatileNode(j):
	case j.Kind == plan.Single || j.Kind == plan.Left && d.est.matchesAtMostOnce(j):
		d.add(d.est.outputs.of(j.Left).pick(expr.Columns(j.On...)), right...)
	}
	return slices.Concat(left, right)
}

func (d *dependencies) addEqualities(conds []expr.Expr, padded bool) {
	for _, cond := range conds {
		if a, b, ok := equatedOperands(cond); ok {
			d.addEquality(a, b, padded)
			d.addEquality(b, a, padded)
		}
	}
}

// addEquality records that target, if it is a column, always equals value.
func (d *dependencies) addEquality(target, value expr.Expr, padded bool) {
	if col, ok := target.(*expr.Column); ok && (isColumn(value) || !padded && !expr.IsVolatile(value)) {
		d.add(expr.Columns(value), col)
	}
}

// closure is a set of columns together with all that they determine.
type closure struct {
	*dependencies
	known map[*expr.Column]bool
	met   []int // for each dependency, how many columns of its from are known
}

func (d *dependencies) closure(cols []*expr.Column) closure {
	c := closure{d, map[*expr.Column]bool{}, make([]int, len(d.list))}
	for _, dep := range d.list {
		if len(dep.from) == 0 {
			c.include(dep.to...)
		}
	}
	c.include(cols...)
	return c
}

func (c closure) has(col *expr.Column) bool { return c.known[col] }

func (c closure) include(cols ...*expr.Column) {
	for _, col := range cols {
		if c.known[col] {
			continue
		}
		c.known[col] = true
		for _, i := range c.waiting[col] {
			if c.met[i]++; c.met[i] == len(c.list[i].from) {
				c.include(c.list[i].to...)
			}
		}
	}
}
