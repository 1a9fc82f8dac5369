package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"
)

// race runs queries on both engines.
type race struct {
	duck, ours *engine
	runs       int
	memory     int64 // the limit of both, in bytes; 0 is none
}

// outcome is how one engine did on one query, at one memory limit.
type outcome struct {
	best time.Duration // zero if it did not run
	err  error         // a failure or a wrong answer, in any run
}

func (o outcome) ok() bool { return o.err == nil && o.best > 0 }

// result is how the engines did on one query.
type result struct {
	name       string
	duck, ours outcome
	unlimited  outcome // Spillway's, if the other two had a limit

	duckUnlimited outcome // in a sweep
}

func (r result) bothFinished() bool { return r.duck.ok() && r.ours.ok() }

func (r result) speedup() float64 { return float64(r.duck.best) / float64(r.ours.best) }

// lane is one of the contestants in a query's race.
type lane struct {
	*outcome
	engine  *engine
	memory  int64
	answers []answer
}

// run races one query. An error means that there is no result, because DuckDB
// cannot give the right answer even without a limit.
func (r *race) run(ctx context.Context, q query) (result, error) {
	want, err := expect(ctx, r.duck, q.sql) // which also warms DuckDB's cache
	if err != nil {
		return result{}, err
	}
	res := result{name: q.name}
	duck := &lane{outcome: &res.duck, engine: r.duck, memory: r.memory}
	ours := []*lane{{outcome: &res.ours, engine: r.ours, memory: r.memory}}
	if r.memory > 0 {
		ours = append(ours, &lane{outcome: &res.unlimited, engine: r.ours})
	}
	r.heat(ctx, q, want, duck, ours...)
	return res, ctx.Err()
}

// heat has the lanes take turns at a query, and checks Spillway's answers.
func (r *race) heat(ctx context.Context, q query, want *expectation, duck *lane, ours ...*lane) {
	runtime.GC() // so that neither engine pays for the checker's garbage
	for range r.runs {
		duck.run(ctx, q)
		for _, l := range ours {
			l.run(ctx, q)
		}
	}
	// During a long turn of the others, the memory that an unlimited run needs goes back to
	// the system. One more run straight after keeps that from flattering the slowdown.
	if last := ours[len(ours)-1]; len(ours) > 1 && last.memory == 0 {
		last.run(ctx, q)
	}
	for _, l := range ours {
		for _, got := range l.answers {
			if err := want.check(got); err != nil {
				l.err = fmt.Errorf("wrong answer: %w", err)
			}
		}
	}
}

// run times the query once, unless it has failed before.
func (l *lane) run(ctx context.Context, q query) {
	if l.err != nil {
		return
	}
	l.err = l.engine.within(ctx, l.memory, func() error {
		start := time.Now()
		got, err := l.engine.query(ctx, q.sql)
		if err != nil {
			return err
		}
		if took := max(time.Since(start), 1); l.best == 0 || took < l.best {
			l.best = took
		}
		l.answers = append(l.answers, got)
		return nil
	})
}

// explain returns Spillway's EXPLAIN ANALYZE of a query, or the error in its place.
func (r *race) explain(ctx context.Context, q query) string {
	var lines []string
	err := r.ours.within(ctx, r.memory, func() error {
		plan, err := r.ours.query(ctx, "EXPLAIN ANALYZE "+q.sql)
		for _, row := range plan.rows {
			lines = append(lines, fmt.Sprintf("%s", row[len(row)-1]))
		}
		return err
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(lines, "\n")
}

// profile runs the queries on Spillway alone, because a profile cannot be paused
// for DuckDB's turns. Samples carry the tag "query".
func (r *race) profile(ctx context.Context, queries []query, path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer closeInto(&err, file)
	runtime.GC()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for _, q := range queries {
		l := lane{outcome: new(outcome), engine: r.ours, memory: r.memory}
		pprof.Do(ctx, pprof.Labels("query", q.name), func(ctx context.Context) {
			for range r.runs {
				l.run(ctx, q)
			}
		})
		if l.err != nil {
			return fmt.Errorf("query %s: %w", q.name, l.err)
		}
	}
	return nil
}
