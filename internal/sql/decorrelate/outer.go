package decorrelate

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// outer is the input of a node, as subqueries are joined to it one by one.
type outer struct {
	*Planner
	input   plan.Node
	columns columnSet // of input
	rows    plan.Node // the last node that removed rows, or input
	node    plan.Node // the plan so far
	joins   int
	values  substitution // of the placeholders whose join serves every row
}

func (p *Planner) newOuter(input plan.Node) *outer {
	return &outer{Planner: p, input: input, columns: setOf(input.Columns()), rows: input, node: input, values: substitution{}}
}

// restrict keeps the rows for which cond is true.
func (o *outer) restrict(cond expr.Expr) {
	kind, operand := plan.Semi, cond
	if not, ok := expr.As(cond, expr.OpNot); ok {
		kind, operand = plan.Anti, not.Args[0]
	}
	if col, ok := operand.(*expr.Column); ok && o.subqueries[col] != nil && o.subqueries[col].value == nil {
		if verdict, _ := o.attach(o.subqueries[col], kind, nil); verdict != nil {
			o.keep(kind, verdict)
		}
	} else {
		o.keep(plan.Semi, o.resolve(cond, nil))
	}
	o.rows = o.node
}

// keep filters by a verdict, as a Semi or an Anti join would.
func (o *outer) keep(kind plan.JoinKind, verdict expr.Expr) {
	if kind == plan.Anti {
		verdict = expr.Not(verdict)
	}
	o.node = filter(o.node, expr.Conjuncts(verdict))
}

// resolve joins the subqueries of e, which is evaluated under g, and returns e without placeholders.
func (o *outer) resolve(e expr.Expr, g *guard) expr.Expr {
	if len(o.placeholders(e)) == 0 {
		return e
	}
	return expr.Replace(e, func(e expr.Expr) expr.Expr {
		switch e := e.(type) {
		case *expr.Column:
			return o.resolveColumn(e, g)
		case *expr.Call:
			if slices.Contains(lazyOps, e.Op) {
				return o.resolveLazy(e, g)
			}
		}
		return nil
	})
}

func (o *outer) resolveColumn(col *expr.Column, g *guard) expr.Expr {
	s := o.subqueries[col]
	if s == nil {
		return col
	}
	if value, ok := o.values[col]; ok {
		return value
	}
	value, guarded := o.attach(s, plan.Mark, g)
	if !guarded {
		o.values[col] = value
	}
	return value
}

func (o *outer) resolveLazy(call *expr.Call, g *guard) expr.Expr {
	args := slices.Clone(call.Args)
	for i := range args {
		args[i] = o.resolve(args[i], &guard{around: g, op: call.Op, before: args[:i]})
	}
	if slices.Equal(args, call.Args) {
		return call
	}
	return expr.Must(expr.Cast(o.apply(call.Op, args...), call.Type()))
}

// attach joins a subquery and returns its value, and whether that holds only under g.
// EXISTS and ANY are joined by the given kind; a Semi or Anti join leaves a nil value.
func (o *outer) attach(s *subquery, kind plan.JoinKind, g *guard) (value expr.Expr, guarded bool) {
	s = o.take(s)
	if s.test != nil {
		guarded = g != nil && len(o.placeholders(s.test)) > 0
		s.test = o.resolve(s.test, g)
	}
	u := o.unnester(s.free, g)
	var join *plan.Join
	if row, ok := u.soleRow(s.root); ok {
		join, value = u.joinSoleRow(s, row)
	} else if s.value != nil {
		join, value = u.joinScalar(s)
	} else {
		join, value = u.joinExists(s, kind)
	}
	if join == nil {
		return value, guarded
	}

	if ownCanFail(join) {
		conds := o.conditions(g)
		join.On, guarded = append(conds, join.On...), guarded || len(conds) > 0
	}
	if join.Kind == plan.Left && len(join.On) == 0 && rowsOf(join.Right) == one {
		join.Kind = plan.Inner
	}
	join.Left, o.node = o.node, join
	o.joins++
	o.Grow(4 * o.joins) // each join passes on the columns of those before it
	return value, guarded || u.guarded
}

// take returns a copy of s whose columns no other join has.
func (p *Planner) take(s *subquery) *subquery {
	taken := *s
	if s.joined {
		var copies map[*expr.Column]*expr.Column
		taken.root, copies = p.clone(s.root)
		taken.value = copies[s.value]
		if s.test != nil {
			taken.test = p.substitute(s.test, renaming(copies))
		}
	}
	s.joined = true
	return &taken
}

func (u *unnester) joinScalar(s *subquery) (*plan.Join, expr.Expr) {
	kind, root := plan.Left, s.root
	if rowsOf(root) == many {
		if kind = plan.Single; !u.correlated(root) {
			root = &plan.Limit{Input: root, Count: 2}
		}
	}
	f := u.unnest(root)
	join := &plan.Join{Kind: kind, Right: f.node, On: f.on}
	value := u.substitute(s.value, f.deferred)

	// A deferred value is computed for rows without a match too, where it must be NULL and must not fail.
	inner := setOf(f.node.Columns())
	if expr.NullIf(value, inner.has) && (!expr.CanFail(value) || inner.hasAll(expr.Columns(value))) {
		return join, value
	}
	matched := expr.NewColumn("matched", vector.Boolean.Type())
	join.Right = extend(f.node, []expr.Expr{expr.Bool(true)}, []*expr.Column{matched})
	return join, u.when(matched, value, expr.Null(value.Type()))
}

func (u *unnester) joinExists(s *subquery, kind plan.JoinKind) (*plan.Join, expr.Expr) {
	root := s.root
	if s.test == nil && !u.correlated(root) {
		root = &plan.Limit{Input: root, Count: 1}
	}
	f := u.unnest(root)
	join := &plan.Join{Kind: kind, Right: f.node, On: f.on}
	if s.test != nil {
		if test := u.substitute(s.test, f.deferred); kind == plan.Semi {
			join.On = slices.Concat(f.on, expr.Conjuncts(test))
		} else {
			join.Test = test
		}
	}
	if kind != plan.Mark {
		return join, nil
	}
	join.Mark = expr.NewColumn("mark", vector.Boolean.Type())
	return join, join.Mark
}
