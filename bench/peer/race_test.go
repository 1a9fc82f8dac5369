package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"
)

// In this file a second DuckDB stands in for Spillway, so that it can be made to err.

func TestRaceCatchesWrongAnswersAndFailures(t *testing.T) {
	r := race{duck: emptyDuckDB(t), ours: emptyDuckDB(t), runs: 2}
	if err := errors.Join(
		r.duck.exec(t.Context(), "CREATE TABLE t AS SELECT 1 AS same, 2 AS other, 3 AS missing"),
		r.ours.exec(t.Context(), "CREATE TABLE t AS SELECT 1 AS same, 9 AS other"),
	); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	table := newReport(&out, &options{}, nil)
	for _, column := range []string{"same", "other", "missing"} {
		table.add(must(r.run(t.Context(), query{column, "SELECT " + column + " FROM t"}))(t))
	}
	if err := table.finish(); err == nil || !strings.HasSuffix(err.Error(), "queries: other, missing") {
		t.Errorf("finish returned %v after\n%s", err, &out)
	}
}

func TestDuckDBMayRunOutOfMemory(t *testing.T) {
	r := race{duck: emptyDuckDB(t), ours: emptyDuckDB(t), runs: 1, memory: 4 << 20}
	r.ours.setLimit = "SELECT %d"
	// A list cannot spill. The second race needs the first one's limit lifted.
	for range 2 {
		res := must(r.run(t.Context(), query{"list", "SELECT len(list(i)) FROM range(2000000) AS t(i)"}))(t)
		if res.duck.err == nil || !res.ours.ok() || !res.unlimited.ok() {
			t.Errorf("got %+v", res)
		}
	}
}

func TestReport(t *testing.T) {
	var out strings.Builder
	table := newReport(&out, &options{limits: []int64{1 << 20}, markdown: true}, nil)
	table.add(result{name: "a", duck: ms(20), ours: ms(10), unlimited: ms(10)})
	table.add(result{name: "b", duck: ms(320), ours: ms(40), unlimited: ms(5)})
	table.add(result{name: "c", duck: outOfMemory, ours: ms(20), unlimited: ms(20)})
	if err := table.finish(); err != nil {
		t.Error(err)
	}
	got := regexp.MustCompile(` +`).ReplaceAllString(out.String(), " ")
	for _, want := range []string{
		"| b | 320.0 | 40.0 | 8.00 | 5.0 | 8.00 |",
		"| c | failed | 20.0 | - | 20.0 | 1.00 |",
		"| geometric mean | 80.0 | 20.0 | 4.00 | 10.0 | 2.00 |",
		"DuckDB: out of memory",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"128M": 128 << 20, "2gb": 2 << 30, "64K": 64 << 10, "128": 0, "0M": 0, "-1M": 0, "1.5G": 0, "M": 0} {
		if got, err := parseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("parseSize(%q) = %d, %v", text, got, err)
		}
	}
}
