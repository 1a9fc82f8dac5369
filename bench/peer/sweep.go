package main

import (
	"context"
	"fmt"
	"io"
	"slices"
)

const (
	meansCaveat  = "Geometric means over the queries that both engines finished at a limit; if there are none, over Spillway's."
	tablesCaveat = "DuckDB's limit includes its cache of the tables; Spillway's leaves out the loaded tables."
)

// step is the results of all queries at one memory limit.
type step struct {
	limit   int64
	results []result
}

// commonMeans are over the queries that both engines finished, or over Spillway's if there are none.
func (s step) commonMeans() means {
	counts := result.bothFinished
	if !slices.ContainsFunc(s.results, counts) {
		counts = func(r result) bool { return r.ours.ok() }
	}
	return meansOf(slices.DeleteFunc(slices.Clone(s.results), func(r result) bool { return !counts(r) }))
}

// finished counts the queries that DuckDB and Spillway answered.
func (s step) finished() (counts [2]int) {
	for _, res := range s.results {
		for i, o := range []outcome{res.duck, res.ours} {
			if o.ok() {
				counts[i]++
			}
		}
	}
	return counts
}

// sweep races each query without a limit, and then at each of the limits.
func (r *race) sweep(ctx context.Context, queries []query, limits []int64, progress io.Writer) ([]step, error) {
	steps := make([]step, len(limits))
	for _, q := range queries {
		_, _ = fmt.Fprintln(progress, "query", q.name)
		want, err := expect(ctx, r.duck, q.sql)
		if err != nil {
			return nil, fmt.Errorf("query %s: %w", q.name, err)
		}
		base := result{name: q.name}
		r.heat(ctx, q, want, &lane{outcome: &base.duckUnlimited, engine: r.duck}, &lane{outcome: &base.unlimited, engine: r.ours})
		for i, limit := range limits {
			res := base
			r.heat(ctx, q, want, &lane{outcome: &res.duck, engine: r.duck, memory: limit}, &lane{outcome: &res.ours, engine: r.ours, memory: limit})
			steps[i].limit, steps[i].results = limit, append(steps[i].results, res)
		}
	}
	return steps, ctx.Err()
}

// reportSweep prints a row for each limit. It returns an error if Spillway got a query wrong.
func reportSweep(out io.Writer, o *options, steps []step) error {
	r := &report{out: out, markdown: o.markdown, figures: 5, nameWidth: len("no limit")}
	r.heading(o, "memory", "DuckDB ms", "Spillway ms", "speedup", "DuckDB done", "Spillway done")
	summarize := func(name string, s step) {
		m, finished := s.commonMeans(), s.finished()
		r.row(name, m.duck.format("%.1f", "-"), m.ours.format("%.1f", "-"), m.speedup.format("%.2f", "-"),
			fmt.Sprint(finished[0], " of ", len(s.results)), fmt.Sprint(finished[1], " of ", len(s.results)))
		for _, res := range s.results {
			if res.ours.err != nil {
				r.fail(res.name+" at "+name, "Spillway: ", res.ours.err)
			}
		}
	}
	for _, s := range steps {
		summarize(sizeLabel(s.limit), s)
	}
	var unlimited step
	for _, res := range steps[0].results {
		unlimited.results = append(unlimited.results, result{name: res.name, duck: res.duckUnlimited, ours: res.unlimited})
	}
	summarize("no limit", unlimited)
	r.printf("\n%s\n", meansCaveat)
	if !o.parquet {
		r.printf("%s\n", tablesCaveat)
	}
	return r.close()
}
