package decorrelate

import (
	"maps"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// unnester removes the correlation of one subquery. It never changes the subquery's nodes.
type unnester struct {
	*outer
	guard       *guard
	correlation []*expr.Column
	isOuter     columnSet // the same, as a set
	known       map[plan.Node]bool

	// sparse is an ungrouped aggregate that need not have a row for an outer row without input.
	sparse *plan.Aggregate

	source  plan.Node // of the domain
	guarded bool      // the domain serves only the rows that reach the guard
}

// unnester prepares to join a subquery that reads the given columns from outside.
func (o *outer) unnester(free []*expr.Column, g *guard) *unnester {
	correlation := slices.DeleteFunc(slices.Clone(free), func(col *expr.Column) bool { return !o.columns[col] })
	return &unnester{outer: o, guard: g, correlation: correlation, isOuter: setOf(correlation), known: map[plan.Node]bool{}}
}

// correlated reports whether n or a node below it reads an outer column.
func (u *unnester) correlated(n plan.Node) bool {
	if len(u.correlation) == 0 {
		return false
	}
	is, ok := u.known[n]
	if !ok {
		is = u.isOuter.hasAny(plan.Reads(n)) ||
			slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return u.correlated(*input) })
		u.known[n] = is
	}
	return is
}

// flat is a subquery without correlation. For an outer row, the subquery's rows are those of
// node that meet on. Each of its columns is either one of node's or deferred.
type flat struct {
	node     plan.Node
	on       []expr.Expr
	deferred substitution
}

func (u *unnester) unnest(root plan.Node) flat {
	if f, ok := u.pull(root); ok {
		return f
	}
	u.chooseSource(canFail(root))
	d := u.push(root)
	return flat{node: d.node, on: Same(u.correlation, d.domain)}
}

// pull lifts what is correlated out of n, if it can. That leaves the nodes above a lifted
// predicate with more rows than before, so what can fail there must be lifted too.
func (u *unnester) pull(n plan.Node) (flat, bool) {
	if !u.correlated(n) {
		return flat{node: n, deferred: substitution{}}, true
	}
	switch n := n.(type) {
	case *plan.Filter:
		f, ok := u.pull(n.Input)
		if ok {
			f.node = filter(f.node, u.lift(&f, n.Conditions))
		}
		return f, ok
	case *plan.Project:
		return u.pullProject(n)
	case *plan.Join:
		return u.pullJoin(n)
	case *plan.Aggregate:
		return u.pullAggregate(n)
	case *plan.Sort:
		return u.pull(n.Input)
	case *plan.Limit:
		return u.pullLimit(n)
	}
	return flat{}, false
}

// stays reports whether e, over the columns of f.node, can be evaluated before f.on.
func (u *unnester) stays(f *flat, e expr.Expr) bool {
	return !u.isOuter.hasAny(expr.Columns(e)) && (len(f.on) == 0 || isSafe(e))
}

// lift moves to f.on the conditions that must go there, and returns the others.
func (u *unnester) lift(f *flat, conds []expr.Expr) (rest []expr.Expr) {
	for _, cond := range u.substituteAll(conds, f.deferred) {
		if u.stays(f, cond) {
			rest = append(rest, cond)
		} else {
			f.on = append(f.on, cond)
		}
	}
	return rest
}

// fits reports whether n can work on f.node as it is.
func (u *unnester) fits(f *flat, n plan.Node) bool {
	for _, col := range plan.Reads(n) {
		if u.isOuter[col] || f.deferred[col] != nil {
			return false
		}
	}
	return len(f.on) == 0 || !ownCanFail(n) && !ownVolatile(n)
}

func (u *unnester) pullProject(n *plan.Project) (flat, bool) {
	f, ok := u.pull(n.Input)
	if !ok || ownVolatile(n) {
		return f, false
	}
	var exprs []expr.Expr
	var out []*expr.Column
	for i, e := range u.substituteAll(n.Exprs, f.deferred) {
		if u.stays(&f, e) {
			exprs, out = append(exprs, e), append(out, n.Out[i])
		} else {
			f.deferred[n.Out[i]] = e
		}
	}
	f.node = extend(f.node, exprs, out)
	return f, true
}

func (u *unnester) pullJoin(n *plan.Join) (flat, bool) {
	if n.Kind == plan.Right {
		n = mirror(n)
	}
	if n.Kind == plan.Full || n.Kind != plan.Inner && u.correlated(n.Right) {
		return flat{}, false
	}
	f, ok := u.pull(n.Left)
	if !ok {
		return f, false
	}
	join := *n
	join.Left, f.node = f.node, &join
	if n.Kind != plan.Inner {
		return f, u.fits(&f, n)
	}
	right, ok := u.pull(n.Right)
	f.on = append(f.on, right.on...)
	maps.Copy(f.deferred, right.deferred)
	join.Right, join.On = right.node, u.lift(&f, n.On)
	return f, ok
}

func (u *unnester) pullAggregate(n *plan.Aggregate) (flat, bool) {
	if len(n.Keys) == 0 && n != u.sparse {
		return flat{}, false
	}
	f, ok := u.pull(n.Input)
	if !ok || !u.fits(&f, n) {
		return f, false
	}
	keys, ok := u.partition(&f, n.Keys)
	return flat{node: &plan.Aggregate{Input: f.node, Keys: keys, Calls: n.Calls}, on: f.on, deferred: substitution{}}, ok
}

func (u *unnester) pullLimit(n *plan.Limit) (flat, bool) {
	input, order := liftOrder(n.Input)
	f, ok := u.pull(input)
	if !ok || !u.fits(&f, &plan.Sort{Keys: order}) {
		return f, false
	}
	per, ok := u.partition(&f, n.Per)
	f.node = limitPer(n, f.node, per, order)
	return f, ok
}

// partition adds columns to keys, and to f.node if need be, so that an outer row matches whole
// groups by the result, and no two that agree in the given keys. It fails unless each
// condition reads only the given keys or equates the two sides.
func (u *unnester) partition(f *flat, keys []*expr.Column) ([]*expr.Column, bool) {
	inner, given := setOf(f.node.Columns()), setOf(keys)
	keys = slices.Clone(keys)
	var exprs []expr.Expr
	var out []*expr.Column
	for i, cond := range f.on {
		if expr.IsVolatile(cond) {
			return nil, false
		}
		if !slices.ContainsFunc(expr.Columns(cond), func(col *expr.Column) bool { return inner[col] && !given[col] }) {
			continue
		}
		op, innerSide, outerSide, ok := u.equality(cond, inner)
		if !ok {
			return nil, false
		}
		key, ok := innerSide.(*expr.Column)
		if !ok {
			key = define(innerSide.String(), innerSide)
			exprs, out = append(exprs, innerSide), append(out, key)
			f.on[i] = u.apply(op, key, outerSide)
		}
		keys = append(keys, key)
	}
	f.node = extend(f.node, exprs, out)
	return Unique(keys), true
}

// equality splits cond into a side that can be computed for all inner rows and one that reads none.
func (u *unnester) equality(cond expr.Expr, inner columnSet) (op expr.Op, innerSide, outerSide expr.Expr, ok bool) {
	if call, ok := cond.(*expr.Call); ok && (call.Op == expr.OpEq || call.Op == expr.OpSame) {
		for i, side := range call.Args {
			other := call.Args[1-i]
			if !u.isOuter.hasAny(expr.Columns(side)) && !expr.CanFail(side) && !inner.hasAny(expr.Columns(other)) {
				return call.Op, side, other, true
			}
		}
	}
	return "", nil, nil, false
}
