package spillway_test

import (
	"context"
	"flag"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/compile"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random queries")
	effort    = flag.Int("effort", 1, "multiplies the number of seeds")
)

const (
	smallTable = 400
	largeTable = 20000
)

// tuples returns the rows of a query that selects those columns.
func (f *fixture) tuples(ctx context.Context, sql string, columns []int) ([]tuple, error) {
	values, err := f.rows(ctx, sql)
	rows := make([]tuple, len(values))
	for i, row := range values {
		for at, c := range columns {
			rows[i][c] = cellOf(row[at])
		}
	}
	return rows, err
}

var allColumns = []int{0, 1, 2, 3}

// create runs a script that makes a table, and returns what a plain scan finds in it.
func (f *fixture) create(name, script string) *relation {
	f.t.Helper()
	f.exec(script)
	f.t.Log(script)
	rows, err := f.tuples(f.t.Context(), "SELECT * FROM "+name, allColumns)
	if err != nil {
		f.t.Fatal(err)
	}
	return &relation{name, rows}
}

// question is a query and its answer.
type question struct {
	sql     string
	columns []int
	want    []tuple
	order   ordering // rows that tie in it may come in any order
}

func (in *relation) ask(columns ...int) question {
	q := question{sql: fmt.Sprintf("SELECT %s FROM %s t", columnList(columns), in.sql), columns: columns}
	for i := range in.rows {
		q.want = append(q.want, in.rows[i].only(columns))
	}
	return q
}

// askInOrder selects all columns, but under a LIMIT only the keys, since it may cut through ties.
func (in *relation) askInOrder(o ordering) question {
	columns := allColumns
	if o.count >= 0 {
		columns = nil
		for _, key := range o.keys {
			columns = append(columns, key.column)
		}
	}
	q := in.ask(columns...)
	q.sql, q.want, q.order = q.sql+o.String(), o.apply(q.want), o
	return q
}

var digestSeed = maphash.MakeSeed()

// digest stands for rows in any order.
func digest(rows []tuple) (sum uint64) {
	for _, r := range rows {
		sum += maphash.Comparable(digestSeed, r)
	}
	return sum
}

// fault returns what is wrong with an answer, if anything is.
func (q question) fault(got []tuple) error {
	if len(got) != len(q.want) || digest(got) != digest(q.want) {
		surplus := map[tuple]int{}
		for _, r := range got {
			surplus[r]++
		}
		for _, r := range q.want {
			surplus[r]--
		}
		for _, r := range slices.Concat(q.want, got) {
			if surplus[r] != 0 {
				return fmt.Errorf("got %d rows, want %d; the count of %v is off by %d", len(got), len(q.want), r, surplus[r])
			}
		}
	}
	for i := range got {
		if q.order.compare(&got[i], &q.want[i]) != 0 {
			return fmt.Errorf("row %d is %v, want %v", i, got[i], q.want[i])
		}
	}
	return nil
}

func (c configuration) context(t testing.TB) context.Context {
	return compile.WithFaults(spillway.WithVariables(t.Context(), c.variables), c.faults)
}

func (f *fixture) check(q question, c configuration) {
	f.t.Helper()
	ctx := c.context(f.t)
	got, err := f.tuples(ctx, q.sql, q.columns)
	if err == nil {
		err = q.fault(got)
	}
	if err != nil {
		f.t.Fatalf("%s\nunder %v %+v\n%v\n%s", q.sql, c.variables, c.faults, err, f.explain(ctx, q.sql))
	}
	f.checkIdle()
}

// checkRandom asks random questions of random tables. A subtest's name has its seed.
func checkRandom(t *testing.T, next func(*generator) question) {
	for _, scale := range []struct{ size, seeds, questions int }{{smallTable, unlessShort(20, 4), 15}, {largeTable, 1, unlessShort(8, 3)}} {
		for i := range scale.seeds * *effort {
			seed := *firstSeed + uint64(i)
			t.Run(fmt.Sprintf("rows=%d/seed=%d", scale.size, seed), func(t *testing.T) {
				g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(len(t.Name())))), f: open(t), size: scale.size}
				g.loadTables()
				for range scale.questions {
					g.focus, g.nullSafe = g.IntN(keyColumns), g.oneIn(3)
					q := next(g)
					for _, c := range []configuration{{}, g.configuration(), g.configuration(), g.configuration()} {
						g.f.check(q, c)
					}
				}
			})
		}
	}
}

func (g *generator) askSome(in *relation) question {
	return in.ask(g.columns(pick(g, 1, 2, 3, 4, 4), len(tuple{}))...)
}

func TestRandomJoins(t *testing.T) {
	checkRandom(t, func(g *generator) question { return g.askSome(g.join(pick(g, 1, 2, 2, 3))) })
}

func TestRandomAggregations(t *testing.T) {
	checkRandom(t, func(g *generator) question { return g.askSome(g.group(g.relation(pick(g, 0, 0, 1, 2)), true)) })
}

func TestRandomSorts(t *testing.T) {
	checkRandom(t, func(g *generator) question {
		in, o := g.relation(pick(g, 0, 0, 1, 1, 2)), g.ordering(pick(g, 1, 1, 2, 3, 4))
		if !g.oneIn(3) {
			o = g.limited(o, len(in.rows))
		}
		return in.askInOrder(o)
	})
}
