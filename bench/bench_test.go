package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/bench/tpch"
)

var scale = flag.Float64("sf", 1, "the scale factor of the benchmarks")

// operators has a query for each operator, which does little else. Joins end in an aggregate, so
// that their time is not that of their output.
var operators = []struct{ name, sql string }{
	{"Scan", "SELECT sum(l_quantity), sum(l_extendedprice), sum(l_partkey) FROM lineitem"},
	{"Filter/Numbers", "SELECT count(*) FROM lineitem WHERE l_quantity < 10 AND l_shipdate >= '1995-01-01'"},
	{"Filter/Dictionary", "SELECT count(*) FROM lineitem WHERE l_shipmode IN ('AIR', 'RAIL')"},
	{"Filter/Like", "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%final%'"},
	{"Project", "SELECT sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) FROM lineitem"},
	{"Join/Inner", "SELECT sum(l_quantity * p_size) FROM lineitem JOIN part ON l_partkey = p_partkey"},
	{"Join/TwoKeys", "SELECT sum(ps_availqty) FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey"},
	{"Join/Left", "SELECT count(*), sum(p_size) FROM lineitem LEFT JOIN part ON l_partkey = p_partkey AND p_size < 25"},
	{"Join/Right", "SELECT count(*), sum(o_totalprice) FROM orders RIGHT JOIN customer ON o_custkey = c_custkey"},
	{"Join/Full", "SELECT count(o_orderkey), count(c_name) FROM orders FULL JOIN customer ON o_custkey = c_custkey AND c_acctbal > 0"},
	{"Join/Single", "SELECT sum((SELECT p_size FROM part WHERE p_partkey = l_partkey)) FROM lineitem"},
	{"Join/Semi", "SELECT count(*) FROM lineitem WHERE l_partkey IN (SELECT p_partkey FROM part WHERE p_size < 25)"},
	{"Join/Anti", "SELECT count(*) FROM lineitem WHERE NOT EXISTS (SELECT 1 FROM part WHERE p_partkey = l_partkey AND p_size < 25)"},
	{"Join/NullAwareAnti", "SELECT count(*) FROM lineitem WHERE nullif(l_partkey, 1) NOT IN (SELECT p_partkey FROM part WHERE p_size < 25)"},
	{"Join/Mark", "SELECT count(*) FROM lineitem WHERE l_quantity < 5 OR l_partkey IN (SELECT p_partkey FROM part WHERE p_size < 25)"},
	{"Join/NestedLoop", "SELECT count(*) FROM customer JOIN nation ON c_nationkey + c_custkey % 7 < n_nationkey"},
	{"Aggregate/FewGroups", "SELECT l_shipmode, l_returnflag, sum(l_quantity), count(*) FROM lineitem GROUP BY l_shipmode, l_returnflag"},
	{"Aggregate/ManyGroups", "SELECT l_partkey, l_suppkey, sum(l_quantity) FROM lineitem GROUP BY l_partkey, l_suppkey"},
	{"Aggregate/Strings", "SELECT o_comment, count(*) FROM orders GROUP BY o_comment"},
	{"Aggregate/Streaming", "SELECT l_orderkey, sum(l_quantity) FROM lineitem GROUP BY l_orderkey"},
	{"Aggregate/Distinct", "SELECT l_shipmode, count(DISTINCT l_partkey) FROM lineitem GROUP BY l_shipmode"},
	{"Sort/Numbers", "SELECT o_orderkey FROM orders ORDER BY o_totalprice DESC, o_orderdate"},
	{"Sort/Strings", "SELECT o_orderkey FROM orders ORDER BY o_comment"},
	{"TopK", "SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey LIMIT 100"},
	{"Limit", "SELECT l_orderkey FROM lineitem WHERE l_quantity < 25 LIMIT 1000000 OFFSET 1000"},
	{"Exchange/OrderedGather", "SELECT l_orderkey, l_extendedprice, l_shipmode FROM lineitem WHERE l_quantity < 25"},
	{"Exchange/Union", "SELECT l_orderkey FROM lineitem UNION ALL SELECT o_orderkey FROM orders"},
}

// loaded is the benchmarks' engine, which is loaded only if one of them runs.
var loaded = sync.OnceValues(func() (*spillway.Engine, error) {
	engine, err := spillway.Open()
	if err != nil {
		return nil, err
	}
	return engine, Load(context.Background(), engine, *scale, nil)
})

// measure times a query from its text to its last batch, which it doesn't convert to Arrow.
func measure(b *testing.B, sql string) {
	engine, err := loaded()
	if err != nil {
		b.Fatal(err)
	}
	session := engine.NewSession()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := session.Exec(b.Context(), sql); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	for n := 1; n <= tpch.Queries; n++ {
		sql, err := tpch.Query(n, *scale, tpch.Validation)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprintf("Q%02d", n), func(b *testing.B) { measure(b, sql) })
	}
}

func BenchmarkOperator(b *testing.B) {
	for _, operator := range operators {
		b.Run(operator.name, func(b *testing.B) { measure(b, operator.sql) })
	}
}

// BenchmarkIdleFilters runs joins in which every probe row has a match, with
// runtime filters on and off by turns, and reports the ratio of the best times.
func BenchmarkIdleFilters(b *testing.B) {
	engine, err := loaded()
	if err != nil {
		b.Fatal(err)
	}
	session := engine.NewSession()
	for _, join := range []struct{ name, sql string }{
		{"SmallBuild", "SELECT sum(s_nationkey * c_nationkey) FROM orders JOIN customer ON o_custkey = c_custkey JOIN supplier ON c_nationkey + 1 = s_suppkey"},
		{"OneKey", "SELECT sum(l_quantity * p_size) FROM lineitem JOIN part ON l_partkey = p_partkey"},
		{"LargeBuild", "SELECT sum(l_quantity * o_totalprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey"},
		{"TwoKeys", "SELECT sum(l_quantity * ps_availqty) FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey"},
		{"Chain", "SELECT sum(l_quantity * n_regionkey) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey"},
	} {
		b.Run(join.name, func(b *testing.B) {
			best := map[string]time.Duration{"on": time.Hour, "off": time.Hour}
			for b.Loop() {
				for setting := range best {
					ctx, start := spillway.WithVariables(b.Context(), map[string]string{"enable_runtime_filter": setting}), time.Now()
					if _, err := session.Exec(ctx, join.sql); err != nil {
						b.Fatal(err)
					}
					best[setting] = min(best[setting], time.Since(start))
				}
			}
			b.ReportMetric(float64(best["on"])/float64(best["off"]), "on/off")
		})
	}
}

func TestLoadAndRun(t *testing.T) {
	const sf = 0.01
	engine, err := spillway.Open()
	if err != nil {
		t.Fatal(err)
	}
	shares := []float64{0}
	if err := Load(t.Context(), engine, sf, func(done float64) { shares = append(shares, done) }); err != nil {
		t.Fatal(err)
	}
	if len(shares) == 1 || !slices.IsSorted(append(shares, 1)) {
		t.Errorf("the progress was %v", shares[1:])
	}

	session := engine.NewSession()
	for sql, want := range map[string]int64{"SHOW TABLES": 8, "SELECT * FROM orders": 15000, "SELECT * FROM partsupp": 8000} {
		if got, err := countRows(t.Context(), session, sql); got != want {
			t.Errorf("%s: got %d rows and %v, want %d", sql, got, err, want)
		}
	}
	for _, operator := range operators {
		if rows, err := countRows(t.Context(), session, operator.sql); rows == 0 || err != nil {
			t.Errorf("%s: got %d rows and %v", operator.name, rows, err)
		}
	}

	ran := map[[2]int]bool{}
	err = Run(t.Context(), engine, sf, 3, func(timing Timing) { ran[[2]int{timing.Stream, timing.Query}] = true })
	if err := errors.Join(err, engine.Close()); err != nil || len(ran) != 3*tpch.Queries {
		t.Errorf("%d queries ran: %v", len(ran), err)
	}
}
