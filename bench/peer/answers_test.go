package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func makeData(t *testing.T, r recipe, scale float64) dataset {
	return must(r.dataset(t.Context(), t.TempDir(), scale, io.Discard))(t)
}

func loadSpillway(t *testing.T, data dataset, inPlace bool) *engine {
	return opened(t, must(openSpillway(t.Context(), data, inPlace, nil))(t))
}

func checkAnswers(t *testing.T, r race, queries []query) {
	r.runs = 1
	for _, q := range queries {
		t.Run(q.name, func(t *testing.T) {
			if res := must(r.run(t.Context(), q))(t); !res.ours.ok() {
				t.Error(res.ours.err)
			}
		})
	}
}

func TestTPCHUnderEachSetting(t *testing.T) {
	const scale = 0.01
	data := makeData(t, "tpch", scale)
	r := race{duck: opened(t, must(openDuckDB(t.Context(), data, false))(t)), ours: loadSpillway(t, data, false)}
	queries := must(tpchQueries(t.Context(), r.duck, scale, 0))(t)
	for _, batchSize := range []string{"DEFAULT", "1000", "1"} {
		for _, dop := range []int{1, 2, 7} {
			t.Run(fmt.Sprintf("batch_size=%s,pipeline_dop=%d", batchSize, dop), func(t *testing.T) {
				if err := r.ours.exec(t.Context(), "SET batch_size = "+batchSize, fmt.Sprint("SET pipeline_dop = ", dop)); err != nil {
					t.Fatal(err)
				}
				checkAnswers(t, r, queries)
			})
		}
	}
}

func TestCommand(t *testing.T) {
	cache := t.TempDir()
	for _, args := range []string{
		"-sf 0.01 -parquet",
		"-sf 0.01 -seed 1",
		"-sf 0.01 -workload shuffled",
		"-sf 0.01 -workload spill -memory 16M",
		"-sf 0.01 -q 3,18 -memory 64M,2M",
		"-sf 0.005 -workload events",
	} {
		t.Run(args, func(t *testing.T) {
			o := must(parseFlags(append(strings.Fields(args), "-runs", "1", "-cache", cache)))(t)
			var out strings.Builder
			if err := run(t.Context(), o, &out, io.Discard); err != nil {
				t.Errorf("%v\n%s", err, &out)
			}
		})
	}
}

// An answer without rows would check little.
func TestOwnWorkloadsHaveAnswers(t *testing.T) {
	const scale = 0.005
	for _, name := range []string{"events", "spill"} {
		w := workloads[name]
		duck := opened(t, must(openDuckDB(t.Context(), makeData(t, w.recipe, scale), false))(t))
		for _, q := range must(w.queries(t.Context(), duck, scale, 0))(t) {
			if rows := must(duck.query(t.Context(), q.sql))(t).rows; len(rows) == 0 || rows[0][0] == int64(0) {
				t.Errorf("%s: %s finds nothing", name, q.name)
			}
		}
	}
}

func TestValidationQueriesMeanWhatDuckDBsDo(t *testing.T) {
	duck := opened(t, must(openDuckDB(t.Context(), makeData(t, "tpch", 0.02), false))(t))
	own := must(ownTPCHQueries(1, 0))(t) // DuckDB's text is for scale factor 1
	for i, q := range must(tpchQueries(t.Context(), duck, 1, 0))(t) {
		if err := must(expect(t.Context(), duck, q.sql))(t).check(must(duck.query(t.Context(), own[i].sql))(t)); err != nil {
			t.Errorf("query %s: %v", q.name, err)
		}
	}
}

func TestShufflingKeepsJoinsButNotOrderOrDensity(t *testing.T) {
	const joined = `
		SELECT count(*), count(DISTINCT o_orderkey), sum(l_quantity * ps_supplycost * c_acctbal), sum(hash(r_name, p_name, s_name))
		FROM lineitem, orders, customer, partsupp, part, supplier, nation, region
		WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND l_partkey = ps_partkey AND l_suppkey = ps_suppkey
		  AND ps_partkey = p_partkey AND ps_suppkey = s_suppkey AND c_nationkey = n_nationkey AND n_regionkey = r_regionkey`
	plain := opened(t, must(openDuckDB(t.Context(), makeData(t, "tpch", 0.01), false))(t))
	shuffled := opened(t, must(openDuckDB(t.Context(), makeData(t, "shuffled", 0.01), true))(t))
	if err := must(expect(t.Context(), plain, joined))(t).check(must(shuffled.query(t.Context(), joined))(t)); err != nil {
		t.Error(err)
	}
	scattered := must(shuffled.query(t.Context(), `
		SELECT max(k) - min(k) > 1::BIGINT << 40 AND avg((k > before)::INT) BETWEEN 0.48 AND 0.52 AND avg((k = before)::INT) < 0.01
		FROM (SELECT l_orderkey AS k, lag(l_orderkey) OVER () AS before FROM lineitem)`))(t)
	if scattered.rows[0][0] != true {
		t.Error("lineitem's order keys are dense, ordered or clustered")
	}
}
