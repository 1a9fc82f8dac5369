package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spillway/spillway"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of TestRandomQueries")
	seeds     = flag.Uint64("seeds", 6, "how many databases TestRandomQueries makes")
)

const queriesPerSeed = 50

// TestRandomQueries compares the engines on random tables and queries, with Spillway under random
// variables. For a longer run, which keeps a script that repeats each failure:
//
//	go test -run RandomQueries -seeds 500 -artifacts
//
// About one query in ten thousand meets a fault of DuckDB's, as one of seed 2069 does.
func TestRandomQueries(t *testing.T) {
	for i := range *seeds {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { compareRandomQueries(t, seed) })
	}
}

func compareRandomQueries(t *testing.T, seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	duck, ours := emptyDuckDB(t), loadSpillway(t, dataset(t.TempDir()), false)
	setup, segments := g.database(), fmt.Sprintf("SET min_insert_block_size_rows = %d;\n", pick(g, 7, 1000, 100_000))
	if err := ours.exec(t.Context(), segments); err != nil {
		t.Fatal(err)
	}
	for _, e := range []*engine{duck, ours} {
		if err := e.exec(t.Context(), setup); err != nil {
			t.Fatal(err)
		}
	}
	knobs := knobsOf(t, ours)

	compared, withRows := 0, 0
	for i := range queriesPerSeed {
		sql, variables := g.statement(), g.variables(knobs)
		duckSQL := strings.ReplaceAll(sql, " DIV ", " // ")
		want, err := expect(t.Context(), duck, duckSQL)
		if err != nil {
			t.Logf("query %d is left out: %.200s", i, err)
			continue
		}
		compared, withRows = compared+1, withRows+min(len(want.rows), 1)
		got, err := ours.query(spillway.WithVariables(t.Context(), variables), sql)
		if err == nil {
			if err = want.check(got); err != nil && rightUnoptimized(t, duck, duckSQL, got) {
				continue
			}
		}
		if err != nil && !excusable.MatchString(err.Error()) {
			repeat := ""
			for name, value := range variables {
				repeat += fmt.Sprintf("SET %s = %s;\n", name, value)
			}
			repeat += sql + ";\n"
			t.Errorf("query %d: %v\n%s", i, err, repeat)
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprint(i, ".sql")), []byte(segments+setup+repeat), 0o644); err != nil {
				t.Error(err)
			}
		}
	}
	if compared < queriesPerSeed/2 || withRows < queriesPerSeed/10 {
		t.Errorf("of %d queries DuckDB answered only %d, and only %d with rows", queriesPerSeed, compared, withRows)
	}
}

// excusable matches an overflow, since the engines widen numbers differently, and the one correlation
// that Spillway refuses.
var excusable = regexp.MustCompile(`overflow|correlation with a sum or average of FLOAT`)

// rightUnoptimized asks DuckDB again, without its optimizer, which has faults too.
func rightUnoptimized(t *testing.T, duck *engine, sql string, got answer) bool {
	must(duck.query(t.Context(), "PRAGMA disable_optimizer"))(t)
	want, err := expect(t.Context(), duck, sql)
	must(duck.query(t.Context(), "PRAGMA enable_optimizer"))(t)
	return err == nil && want.check(got) == nil
}

// knob is a variable with values to try.
type knob struct {
	name   string
	values []string
}

// knobsOf returns every switch and choice that acts, and the numbers that lead to rare paths.
func knobsOf(t *testing.T, ours *engine) []knob {
	knobs := []knob{
		{"batch_size", []string{"1", "3", "64", "1000"}},
		{"pipeline_dop", []string{"1", "3", "7"}},
		{"query_mem_limit", []string{"4MB", "16MB"}},
		{"best_agg_plan", []string{"1", "2", "3"}},
		{"turbo_engine_version", []string{"0", "1", "2"}},
		{"count_distinct_column_buckets", []string{"1", "3"}},
		{"max_opt_sort_rows", []string{"1", "5"}},
		{"max_pushdown_conditions_per_column", []string{"0", "2"}},
		{"max_scan_key_num", []string{"0", "2"}},
		{"parallel_exchange_instance_num", []string{"1", "3"}},
		{"runtime_join_filter_push_down_limit", []string{"0", "3"}},
	}
	list := must(ours.query(t.Context(), `SHOW FULL VARIABLES WHERE Tier = 'acts' AND Scope = 'session' AND Alias_of = '' AND Variable_name <> 'enable_spill'`))(t)
	for _, row := range list.rows {
		name, accepts := fmt.Sprint(row[0]), fmt.Sprint(row[3])
		if choices, ok := strings.CutPrefix(accepts, "one of "); ok {
			knobs = append(knobs, knob{name, strings.Split(choices, ", ")})
		} else if strings.HasPrefix(accepts, "true or false") {
			knobs = append(knobs, knob{name, []string{"true", "false"}})
		}
	}
	return knobs
}

func (g *generator) variables(knobs []knob) map[string]string {
	values, percent := map[string]string{}, pick(g, 0, 10, 30, 60)
	for _, k := range knobs {
		if g.chance(percent) {
			values[k.name] = pick(g, k.values...)
		}
	}
	return values
}
