package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/spillway/spillway/bench/tpch"
)

// workload is data and queries on it.
type workload struct {
	recipe       recipe
	defaultScale float64
	queries      queryList
}

var workloads = map[string]workload{
	"tpch":     {"tpch", 1, tpchQueries},
	"shuffled": {"shuffled", 1, tpchQueries},
	"events":   {"events", 1, queriesIn("events_queries.sql")},
	"spill":    {"tpch", 5, queriesIn("spill_queries.sql")},
}

// query is a statement that both engines accept.
type query struct{ name, sql string }

// queryList returns a workload's queries. Seed 0 gives the usual ones.
type queryList func(ctx context.Context, duck *engine, scale float64, seed uint64) ([]query, error)

func tpchQueries(ctx context.Context, duck *engine, scale float64, seed uint64) ([]query, error) {
	if seed != 0 {
		return ownTPCHQueries(scale, seed)
	}
	list, err := duck.query(ctx, "SELECT query_nr, query FROM tpch_queries() ORDER BY query_nr")
	if err != nil {
		return nil, err
	}
	var queries []query
	for _, row := range list.rows {
		queries = append(queries, query{fmt.Sprint(row[0]), trimStatement(fmt.Sprint(row[1]))})
	}
	return queries, nil
}

func ownTPCHQueries(scale float64, seed uint64) (queries []query, err error) {
	for n := 1; n <= tpch.Queries; n++ {
		text, err := tpch.Query(n, scale, seed)
		if err != nil {
			return nil, err
		}
		queries = append(queries, query{strconv.Itoa(n), text})
	}
	return queries, nil
}

// queriesIn lists the queries of a script, in which a line "-- query: NAME" starts each.
func queriesIn(file string) queryList {
	return func(_ context.Context, _ *engine, scale float64, seed uint64) (queries []query, err error) {
		if seed != 0 {
			return nil, errors.New("this workload has no parameters for -seed to draw")
		}
		text, err := script(file, scale)
		if err != nil {
			return nil, err
		}
		for _, section := range strings.Split(text, "\n-- query: ")[1:] {
			name, sql, _ := strings.Cut(section, "\n")
			queries = append(queries, query{strings.TrimSpace(name), trimStatement(sql)})
		}
		return queries, nil
	}
}

func trimStatement(sql string) string { return strings.Trim(sql, "; \t\r\n") }

// selectQueries returns the queries of the given names, or all if there are none.
func selectQueries(queries []query, names []string) (selected []query, err error) {
	if len(names) == 0 {
		return queries, nil
	}
	var known []string
	for _, q := range queries {
		known = append(known, q.name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no query %q: there are %s", name, strings.Join(known, ", "))
		}
		selected = append(selected, queries[i])
	}
	return selected, nil
}

//go:embed sql/*.sql
var scripts embed.FS

// script returns a file of the sql folder, in which {{scale}} stands for the
// scale factor and {{scaled N}} for N times that, rounded up.
func script(file string, scale float64) (string, error) {
	t, err := template.New(file).Funcs(template.FuncMap{
		"scale":  func() float64 { return scale },
		"scaled": func(n float64) int64 { return int64(math.Ceil(n * scale)) },
	}).ParseFS(scripts, "sql/"+file)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, nil)
	return text.String(), err
}
