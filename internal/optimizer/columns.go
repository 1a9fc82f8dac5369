package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// outputIndex remembers which columns each node outputs, since asking a deep
// join anew for every condition would take cubic time. Entries are good until
// the next pruning: other rules at most add columns that nothing reads.
type outputIndex struct {
	numbers map[*expr.Column]int
	sets    map[plan.Node]bitset
}

// columnSet is the output of one node.
type columnSet struct {
	numbers map[*expr.Column]int
	members bitset
}

func (x outputIndex) of(n plan.Node) columnSet {
	set, ok := x.sets[n]
	if ok {
		return columnSet{x.numbers, set}
	}
	var own []*expr.Column
	switch n := n.(type) {
	case *plan.Filter:
		set = x.of(n.Input).members
	case *plan.Join:
		var right bitset
		if n.Kind.OutputsRight() {
			right = x.of(n.Right).members
		} else if n.Kind == plan.Mark {
			own = []*expr.Column{n.Mark}
		}
		set = x.of(n.Left).members.union(right)
	default:
		own = n.Columns()
	}
	for _, col := range own {
		number, ok := x.numbers[col]
		if !ok {
			number = len(x.numbers)
			x.numbers[col] = number
		}
		set.add(number)
	}
	x.sets[n] = set
	return columnSet{x.numbers, set}
}

func (s columnSet) has(col *expr.Column) bool {
	number, ok := s.numbers[col]
	return ok && s.members.has(number)
}

func (s columnSet) hasAny(cols []*expr.Column) bool { return slices.ContainsFunc(cols, s.has) }

func (s columnSet) hasAll(cols []*expr.Column) bool { return every(cols, s.has) }

// pick returns those of cols that are in the set.
func (s columnSet) pick(cols []*expr.Column) []*expr.Column { return where(cols, s.has) }

// definitions maps columns to the expressions that they stand for.
type definitions map[*expr.Column]expr.Expr

// definedBy returns the columns that a projection does more with than pass on.
func definedBy(p *plan.Project) definitions {
	defs := definitions{}
	for i, out := range p.Out {
		if p.Exprs[i] != out {
			defs[out] = p.Exprs[i]
		}
	}
	return defs
}

// inline replaces the defined columns in e.
func (d definitions) inline(e expr.Expr) expr.Expr {
	if len(d) == 0 {
		return e
	}
	return expr.Replace(e, func(e expr.Expr) expr.Expr {
		if col, ok := e.(*expr.Column); ok {
			return d[col]
		}
		return nil
	})
}

// passOn returns a projection of input that outputs cols as they are.
func passOn(input plan.Node, cols []*expr.Column) *plan.Project {
	return &plan.Project{Input: input, Exprs: expr.Exprs(cols), Out: slices.Clone(cols)}
}

// define adds an output to p.
func define(p *plan.Project, out *expr.Column, e expr.Expr) {
	p.Exprs, p.Out = append(p.Exprs, e), append(p.Out, out)
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

func isLiteral(e expr.Expr) bool {
	_, ok := e.(*expr.Literal)
	return ok
}

func isCall(e expr.Expr) bool {
	_, ok := e.(*expr.Call)
	return ok
}

// isPinned reports whether it matters on which rows e is evaluated.
func isPinned(e expr.Expr) bool { return expr.CanFail(e) || expr.IsVolatile(e) }

// largerThan reports whether e has more than limit nodes, without counting the rest.
func largerThan(e expr.Expr, limit int) bool {
	expr.Walk(e, func(expr.Expr) bool {
		limit--
		return limit >= 0
	})
	return limit < 0
}

// equatedColumns returns the operands of a condition a = b between two columns.
func equatedColumns(cond expr.Expr) (a, b *expr.Column, ok bool) {
	call, ok := expr.As(cond, expr.OpEq)
	if !ok {
		return nil, nil, false
	}
	a, okA := call.Args[0].(*expr.Column)
	b, okB := call.Args[1].(*expr.Column)
	return a, b, okA && okB && a != b
}

// equatedOperands returns the operands of a condition that a hash table can test.
func equatedOperands(cond expr.Expr) (a, b expr.Expr, ok bool) {
	call, ok := cond.(*expr.Call)
	if !ok || call.Op != expr.OpEq && call.Op != expr.OpSame {
		return nil, nil, false
	}
	return call.Args[0], call.Args[1], true
}

// joinKey returns the operands of an equality if one reads only columns of a
// join's right side, and the other none of them.
func joinKey(cond expr.Expr, right columnSet) (l, r expr.Expr, ok bool) {
	if l, r, ok = equatedOperands(cond); !ok {
		return nil, nil, false
	}
	lCols, rCols := expr.Columns(l), expr.Columns(r)
	if right.hasAny(lCols) {
		l, r, lCols, rCols = r, l, rCols, lCols
	}
	return l, r, len(rCols) > 0 && right.hasAll(rCols) && !right.hasAny(lCols)
}

// exprMap is a map whose keys are expression trees.
type exprMap[V any] map[uint64][]exprEntry[V]

type exprEntry[V any] struct {
	key   expr.Expr
	value *V
}

// at returns the place of e's value, and whether it had to be made.
func (m exprMap[V]) at(e expr.Expr) (value *V, isNew bool) {
	hash := expr.Hash(e)
	for _, entry := range m[hash] {
		if expr.Equal(entry.key, e) {
			return entry.value, false
		}
	}
	value = new(V)
	m[hash] = append(m[hash], exprEntry[V]{e, value})
	return value, true
}

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// where returns, in a new slice, the items that pass a test.
func where[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}
