package optimizer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// topologies say, for each table but the first, which earlier column its id equals.
var topologies = map[string]func(earlier []*plan.Scan) *expr.Column{
	"chain":  func(earlier []*plan.Scan) *expr.Column { return earlier[len(earlier)-1].Out[1] },
	"star":   func(earlier []*plan.Scan) *expr.Column { return earlier[0].Out[len(earlier)] },
	"clique": func(earlier []*plan.Scan) *expr.Column { return earlier[len(earlier)-1].Out[0] },
}

func wideTable(rows int64, columns int) *table {
	fields := make([]field, columns)
	for i := range fields {
		fields[i] = upTo(fmt.Sprint("c", i), 100)
	}
	return newTable(rows, fields...)
}

// manyJoins returns a comma join of n tables in a random order, under the equalities that link them.
func manyJoins(topology string, n int) plan.Node {
	random := rand.New(rand.NewPCG(1, 2))
	scans := []*plan.Scan{wideTable(1e6, n).scan("t0")}
	filter := &plan.Filter{}
	for i := 1; i < n; i++ {
		scan := wideTable(100+random.Int64N(1000), 1).scan(fmt.Sprint("t", i))
		filter.Conditions = append(filter.Conditions, equality(scan.Out[0], topologies[topology](scans)))
		scans = append(scans, scan)
	}
	filter.Conditions = append(filter.Conditions, apply("<", scans[n-1].Out[0], number(50)))
	order := random.Perm(n)
	filter.Input = scans[order[0]]
	for _, i := range order[1:] {
		filter.Input = &plan.Join{Left: filter.Input, Right: scans[i]}
	}
	return filter
}

// large holds plans that are large in one way each.
var large = map[string]func() plan.Node{
	"or": func() plan.Node {
		a, b := wideTable(1e6, 1).scan("a"), wideTable(1e3, 1).scan("b")
		branches := make([]expr.Expr, 10_000)
		for i := range branches {
			branches[i] = expr.And(equality(a.Out[1], b.Out[0]), apply("<", a.Out[0], number(i)), apply("=", b.Out[1], number(i)))
		}
		return &plan.Filter{Input: &plan.Join{Left: a, Right: b}, Conditions: []expr.Expr{expr.Or(branches...)}}
	},
	"union": func() plan.Node {
		t := wideTable(1e3, 1)
		u := &plan.Union{Out: t.scan("u").Out}
		for range 1000 {
			scan := t.scan("t")
			u.Branches = append(u.Branches, plan.Branch{Input: scan, From: scan.Out})
		}
		other := t.scan("other")
		return &plan.Join{Left: u, Right: other, On: []expr.Expr{equality(u.Out[0], other.Out[0]), apply("<", other.Out[0], number(9))}}
	},
	"columns": func() plan.Node {
		a, b := wideTable(1e6, 2000).scan("a"), wideTable(1e3, 2000).scan("b")
		j := &plan.Join{Left: a, Right: b}
		for i := range a.Out {
			j.On = append(j.On, equality(a.Out[i], b.Out[i]), apply("<", a.Out[i], number(99)))
		}
		return &plan.Aggregate{Input: j, Keys: j.Columns()}
	},
	"left joins": func() plan.Node {
		t := wideTable(1e3, 1)
		previous := t.scan("t")
		var root plan.Node = previous
		for range 300 {
			next := t.scan("t")
			root, previous = &plan.Join{Kind: plan.Left, Left: root, Right: next, On: []expr.Expr{equality(previous.Out[1], next.Out[0])}}, next
		}
		return &plan.Aggregate{Input: root, Keys: root.Columns()}
	},
	// Inlining either column into a condition would double it at each level.
	"doubling": func() plan.Node {
		scan := wideTable(1e3, 1).scan("t")
		var root plan.Node = scan
		cols := scan.Out
		for range 200 {
			p := &plan.Project{Input: root}
			define(p, cols[0].Copy(), apply("least", cols[0], cols[1]))
			define(p, cols[1].Copy(), apply("greatest", cols[0], cols[1]))
			root, cols = p, p.Out
		}
		other := scan.Table.(*table).scan("other")
		return &plan.Join{Left: root, Right: other, On: []expr.Expr{equality(cols[0], other.Out[0]), apply("<", cols[1], number(9))}}
	},
}

func TestManyJoinsNeedNoCrossProduct(t *testing.T) {
	for topology := range topologies {
		for _, n := range []int{12, 13, 65, 300} {
			root, err := Optimize(t.Context(), manyJoins(topology, n), nil, Options{})
			if err != nil {
				t.Fatal(err)
			}
			checkWellFormed(t, root, nil)
			joins := find[*plan.Join](root)
			if len(joins) != n-1 || !every(joins, func(j *plan.Join) bool { return len(j.On) == 1 }) {
				t.Errorf("%s of %d:\n%s", topology, n, plan.Format(root))
			}
		}
	}
}

func TestLargePlans(t *testing.T) {
	for name, build := range large {
		t.Run(name, func(t *testing.T) {
			root := build()
			keep := root.Columns()
			root, err := Optimize(t.Context(), root, keep, Options{})
			if err != nil {
				t.Fatal(err)
			}
			checkWellFormed(t, root, keep)
		})
	}
}

// fuse is a context that is cancelled once it has been asked some number of times.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPoint(t *testing.T) {
	for checks := 0; ; checks++ {
		ctx := &fuse{t.Context(), checks}
		count := plan.AggregateCall{Func: plan.Count, Out: expr.NewColumn("n", bigint)}
		root := &plan.Aggregate{Input: manyJoins("chain", 14), Calls: []plan.AggregateCall{count}}
		_, err := Optimize(ctx, root, root.Columns(), Options{})
		if cancelled := ctx.left < 0; cancelled != errors.Is(err, context.Canceled) {
			t.Fatalf("after %d checks: %v", checks, err)
		} else if !cancelled {
			return
		}
	}
}

func benchmark(b *testing.B, name string, build func() plan.Node) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			root := build()
			keep := root.Columns()
			b.StartTimer()
			if _, err := Optimize(b.Context(), root, keep, Options{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkJoins(b *testing.B) {
	for topology := range topologies {
		for _, n := range []int{6, 12, 64, 1000} {
			benchmark(b, fmt.Sprint(topology, n), func() plan.Node { return manyJoins(topology, n) })
		}
	}
}

func BenchmarkLargePlans(b *testing.B) {
	for name, build := range large {
		benchmark(b, name, build)
	}
}
