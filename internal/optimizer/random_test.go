package optimizer

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// TestRandomPlans checks that no rule changes an answer or makes a query fail,
// over tables whose facts are true and whose estimates are lies.
func TestRandomPlans(t *testing.T) {
	for seed := range uint64(3000) {
		g := &generator{Gen: vectortest.New(seed), fallible: seed%3 == 0}
		root := g.node(2 + g.IntN(6))
		if seed%50 == 0 {
			root = g.manyJoins()
		}
		keep := g.some(root.Columns(), 4)
		before := plan.Format(root)
		want, err := answer(root, keep)
		if err != nil {
			continue
		}
		est := NewEstimator()
		root, err = Optimize(t.Context(), root, keep, Options{KeepJoinOrder: seed%8 == 7, Estimator: est})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkWellFormed(t, root, keep)
			if got, err := answer(root, keep); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s\nbecame\n%s\n%v: got %v, %v; want %v", before, plan.Format(root), keep, got, err, want)
			}
			checkEstimates(t, est, root)
		})
	}
}

// checkEstimates checks that estimates are sane at every node, and facts true at the root.
func checkEstimates(t *testing.T, est *Estimator, root plan.Node) {
	plan.Walk(root, func(n plan.Node) bool {
		if rows, distinct := est.Rows(n), est.Distinct(n, n.Columns()); !(1 <= distinct && distinct <= rows) || math.IsInf(rows, 0) {
			t.Errorf("%v distinct of %v rows in\n%s", distinct, rows, plan.Format(n))
		}
		return true
	})
	rows := run(root)
	for _, col := range root.Columns() {
		if est.NotNull(root, col) && slices.ContainsFunc(rows, func(r row) bool { return r[col].Null }) {
			t.Errorf("%s is said not to be NULL in\n%s", col, plan.Format(root))
		}
	}
}

// generator makes plans over a few small integers and NULL, so that most conditions go both ways.
type generator struct {
	*vectortest.Gen
	fallible bool
	names    int
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) newColumn(t vector.Type) *expr.Column {
	g.names++
	return expr.NewColumn(fmt.Sprint("c", g.names), t)
}

// some returns from one to limit of cols.
func (g *generator) some(cols []*expr.Column, limit int) []*expr.Column {
	cols = slices.Clone(cols)
	g.Shuffle(len(cols), func(i, j int) { cols[i], cols[j] = cols[j], cols[i] })
	return cols[:1+g.IntN(min(limit, len(cols)))]
}

func (g *generator) scan() plan.Node {
	rows := vectortest.Pick[int64](g.Gen, 1, 10, 1000, 1e6, 1e6)
	t := &table{
		fields: []vector.Field{{Name: "id", Type: vector.Int.Type()}, {Name: "a", Type: vector.Int.Type()}, {Name: "b", Type: vector.SmallInt.Type()}},
		stats: source.Stats{Rows: rows, Columns: []source.ColumnStats{
			{Unique: true}, {Distinct: 1 + g.Int64N(20), NotNull: true}, {Distinct: g.Int64N(20)},
		}},
	}
	for id := range vectortest.Pick(g.Gen, 1, 3, 4, 4, 5) {
		values := []vector.Value{
			vector.IntValue(t.fields[0].Type, int64(id)), vector.IntValue(t.fields[1].Type, g.Int64N(3)), vector.IntValue(t.fields[2].Type, g.Int64N(3)),
		}
		if g.chance(30) {
			values[2] = vector.NullValue(t.fields[2].Type)
		}
		t.rows = append(t.rows, values)
	}
	g.names++
	return t.scan(fmt.Sprint("t", g.names))
}

func apply(op expr.Op, args ...expr.Expr) expr.Expr { return expr.Must(expr.Apply(op, args...)) }

func number(i int) expr.Expr { return expr.Must(expr.Number(fmt.Sprint(i))) }

// column returns one of cols as a number.
func (g *generator) column(cols []*expr.Column) expr.Expr {
	col := vectortest.Pick(g.Gen, cols...)
	if col.Type().Kind == vector.Boolean {
		return expr.Must(expr.Cast(col, vector.Int.Type()))
	}
	return col
}

func (g *generator) value(cols []*expr.Column) expr.Expr {
	switch col := g.column(cols); {
	case g.chance(70):
		return col
	case g.chance(40):
		return apply("coalesce", col, number(g.IntN(3)))
	case g.chance(20):
		return number(g.IntN(3))
	default:
		return apply("+", col, number(1))
	}
}

// guarded returns guards, and a condition that fails without them but reads fewer columns.
func (g *generator) guarded(cols []*expr.Column) []expr.Expr {
	a, b, between := g.column(cols), g.column(cols), g.column(cols)
	fails := expr.Must(expr.Cast(apply("*", apply("-", a, b), number(200)), vector.TinyInt.Type()))
	return []expr.Expr{apply(expr.OpEq, a, between), apply(expr.OpEq, between, b), apply(expr.OpLe, fails, a)}
}

func (g *generator) condition(cols []*expr.Column, depth int) expr.Expr {
	if col := cols[len(cols)-1]; col.Type().Kind == vector.Boolean && g.chance(60) {
		return vectortest.Pick[expr.Expr](g.Gen, col, expr.Not(col))
	}
	switch n := g.IntN(20); {
	case n < 3 && depth > 0:
		part := func() expr.Expr { return g.condition(cols, depth-1) }
		shared := vectortest.Pick[expr.Expr](g.Gen, expr.Bool(true), part())
		return expr.Or(expr.And(shared, part(), part()), expr.And(part(), shared))
	case n < 5:
		isNull := apply(expr.OpIsNull, g.value(cols))
		return vectortest.Pick(g.Gen, isNull, expr.Not(isNull))
	case n < 11:
		return apply(vectortest.Pick[expr.Op](g.Gen, "=", "<=", "<=", ">=", "<>"), g.value(cols), number(g.IntN(3)))
	case n < 15 && g.fallible:
		return expr.And(g.guarded(cols)...)
	}
	return g.comparison(cols, cols)
}

func (g *generator) comparison(left, right []*expr.Column) expr.Expr {
	return apply(vectortest.Pick[expr.Op](g.Gen, "=", "=", "=", "=", "=", "<=>", "<=", "<>"), g.value(left), g.value(right))
}

// node returns a plan with at most size scans.
func (g *generator) node(size int) plan.Node {
	switch n := g.IntN(100); {
	case n < 18:
		f := &plan.Filter{Input: g.node(size)}
		for range 1 + g.IntN(2) {
			f.Conditions = append(f.Conditions, g.condition(f.Columns(), 1))
		}
		return f
	case n < 27:
		return g.project(g.node(size))
	case n < 38:
		return g.aggregate(g.node(size))
	case n < 41:
		return g.limit(g.node(size))
	case size == 1:
		return g.scan()
	case n < 45:
		return g.union(g.node(size/2), g.node(size-size/2))
	}
	right := vectortest.Pick(g.Gen, 1, 1, size/2)
	return g.join(g.node(size-right), g.node(right))
}

// manyJoins returns more joins than the exhaustive search takes, of kinds that keep some rows but add few.
func (g *generator) manyJoins() plan.Node {
	root := g.scan()
	for range maxExhaustiveRelations + 2 {
		right := g.scan()
		j := &plan.Join{Kind: vectortest.Pick(g.Gen, plan.Inner, plan.Inner, plan.Left, plan.Semi, plan.Mark), Left: root, Right: right}
		if j.Kind.OutputsRight() || g.chance(80) {
			j.On = []expr.Expr{apply(expr.OpEq, g.value(root.Columns()), right.Columns()[0])}
		}
		if j.Kind == plan.Mark {
			j.Mark = g.newColumn(vector.Boolean.Type())
		}
		root = j
	}
	return root
}

func (g *generator) project(input plan.Node) plan.Node {
	p := passOn(input, g.some(input.Columns(), 6))
	for range g.IntN(3) {
		e := g.value(input.Columns())
		define(p, g.newColumn(e.Type()), e)
	}
	return p
}

func (g *generator) aggregate(input plan.Node) plan.Node {
	a := &plan.Aggregate{Input: input, Keys: g.some(input.Columns(), 3)}
	calls := g.IntN(3)
	if g.chance(20) {
		a.Keys, calls = nil, calls+1
	}
	for range calls {
		call := plan.AggregateCall{
			Func: vectortest.Pick(g.Gen, plan.Count, plan.Count, plan.Sum, plan.Min, plan.Max), Arg: g.value(input.Columns()), Distinct: g.chance(10),
		}
		t := call.Arg.Type()
		switch call.Func {
		case plan.Count:
			if t = bigint; !call.Distinct && g.chance(50) {
				call.Arg = nil
			}
		case plan.Sum:
			t = vector.DecimalType(vector.MaxPrecision, 0)
		}
		call.Out = g.newColumn(t)
		a.Calls = append(a.Calls, call)
	}
	return a
}

// limit sorts by every column, so that the answer does not depend on the order of the input.
func (g *generator) limit(input plan.Node) plan.Node {
	sort := &plan.Sort{Input: input}
	for _, col := range input.Columns() {
		sort.Keys = append(sort.Keys, plan.SortKey{Column: col})
	}
	l := &plan.Limit{Input: sort, Offset: g.Int64N(2), Count: vectortest.Pick[int64](g.Gen, 1, 1, 3, plan.NoLimit)}
	if g.chance(40) {
		l.Per = input.Columns()[:1]
	} else if g.chance(50) {
		l.Input = g.project(sort)
	}
	return l
}

func (g *generator) union(inputs ...plan.Node) plan.Node {
	u := &plan.Union{Out: []*expr.Column{g.newColumn(bigint), g.newColumn(bigint)}}
	for _, input := range inputs {
		p := &plan.Project{Input: input}
		for range u.Out {
			define(p, g.newColumn(bigint), expr.Must(expr.Cast(g.value(input.Columns()), bigint)))
		}
		u.Branches = append(u.Branches, plan.Branch{Input: p, From: p.Out})
	}
	return u
}

func (g *generator) join(left, right plan.Node) plan.Node {
	j := &plan.Join{Left: left, Right: right}
	if g.chance(55) {
		j.Kind = vectortest.Pick(g.Gen, plan.Left, plan.Left, plan.Left, plan.Right, plan.Full, plan.Single, plan.Semi, plan.Anti, plan.Mark, plan.Mark)
	}
	if g.chance(90) {
		j.On = append(j.On, g.comparison(left.Columns(), right.Columns()))
	}
	if g.chance(30) {
		j.On = append(j.On, g.condition(slices.Concat(left.Columns(), right.Columns()), 1))
	}
	if (j.Kind == plan.Anti || j.Kind == plan.Mark) && g.chance(50) {
		j.Test = g.comparison(left.Columns(), right.Columns())
	}
	if j.Kind == plan.Mark {
		j.Mark = g.newColumn(vector.Boolean.Type())
	}
	return j
}
