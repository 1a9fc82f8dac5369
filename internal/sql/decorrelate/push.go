package decorrelate

import (
	"fmt"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// pushed is a subquery's rows for all values of the domain.
type pushed struct {
	node   plan.Node
	domain []*expr.Column // the value that a row belongs to: a column for each of the correlation
}

// push computes n for every value of the domain.
func (u *unnester) push(n plan.Node) pushed {
	if !u.correlated(n) {
		d := u.newDomain()
		return pushed{&plan.Join{Left: n, Right: d.node}, d.domain}
	}
	switch n := n.(type) {
	case *plan.Filter:
		d := u.push(n.Input)
		return pushed{filter(d.node, u.substituteAll(n.Conditions, u.standIns(d))), d.domain}
	case *plan.Project:
		d := u.push(n.Input)
		return pushed{extend(d.node, u.substituteAll(n.Exprs, u.standIns(d)), n.Out), d.domain}
	case *plan.Join:
		return u.pushJoin(n)
	case *plan.Aggregate:
		return u.pushAggregate(n)
	case *plan.Sort:
		return u.push(n.Input)
	case *plan.Limit:
		input, order := liftOrder(n.Input)
		d := u.push(input)
		return pushed{limitPer(n, d.node, slices.Concat(d.domain, n.Per), order), d.domain}
	case *plan.Union:
		domain := copyColumns(u.correlation)
		union := &plan.Union{Out: slices.Concat(n.Out, domain)}
		for _, branch := range n.Branches {
			d := u.push(branch.Input)
			union.Branches = append(union.Branches, plan.Branch{Input: d.node, From: slices.Concat(branch.From, d.domain)})
		}
		return pushed{union, domain}
	}
	panic(fmt.Sprintf("decorrelate: %T reads columns", n))
}

// standIns maps the outer columns to those of d that hold their values.
func (u *unnester) standIns(d pushed) substitution {
	s := substitution{}
	for i, col := range u.correlation {
		s[col] = d.domain[i]
	}
	return s
}

func (u *unnester) pushJoin(n *plan.Join) pushed {
	if n.Kind == plan.Right || n.Kind == plan.Inner && !u.correlated(n.Left) && u.correlated(n.Right) {
		n = mirror(n)
	}
	left := u.push(n.Left)
	join, standIns := *n, u.standIns(left)
	join.Left, join.On = left.node, u.substituteAll(n.On, standIns)
	if n.Test != nil {
		join.Test = u.substitute(n.Test, standIns)
	}
	if n.Kind != plan.Full && !u.correlated(n.Right) {
		return pushed{&join, left.domain}
	}
	right := u.push(n.Right)
	join.Right, join.On = right.node, append(Same(left.domain, right.domain), join.On...)
	if n.Kind != plan.Full {
		return pushed{&join, left.domain}
	}
	either := make([]expr.Expr, len(left.domain))
	for i := range either {
		either[i] = u.apply("coalesce", left.domain[i], right.domain[i])
	}
	domain := copyColumns(u.correlation)
	return pushed{extend(&join, either, domain), domain}
}

func (u *unnester) pushAggregate(n *plan.Aggregate) pushed {
	d := u.push(n.Input)
	groups := &plan.Aggregate{Input: d.node, Keys: slices.Concat(n.Keys, d.domain), Calls: slices.Clone(n.Calls)}
	standIns := u.standIns(d)
	for _, arg := range plan.Expressions(groups) {
		*arg = u.substitute(*arg, standIns)
	}
	if len(n.Keys) > 0 || n == u.sparse {
		return pushed{groups, d.domain}
	}

	// An ungrouped aggregate has a row for the values without input too, and counts zero there.
	var counts []expr.Expr
	var out []*expr.Column
	for i, call := range n.Calls {
		if call.Func == plan.Count {
			groups.Calls[i].Out = call.Out.Copy()
			counts, out = append(counts, u.orZero(groups.Calls[i].Out)), append(out, call.Out)
		}
	}
	all := u.newDomain()
	join := &plan.Join{Kind: plan.Left, Left: all.node, Right: groups, On: Same(all.domain, d.domain)}
	return pushed{extend(join, counts, out), all.domain}
}
