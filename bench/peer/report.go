package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/spillway/spillway/memory"
)

// report prints a table of results, a row as soon as it is known.
type report struct {
	out       io.Writer
	markdown  bool
	limited   bool
	nameWidth int

	results []result
	notes   []string // printed after the table
	err     error    // the first from writing
}

const meanLabel = "geometric mean"

// newReport prints the heading.
func newReport(out io.Writer, o *options, queries []query) *report {
	r := &report{out: out, markdown: o.markdown, limited: o.memory > 0, nameWidth: len(meanLabel)}
	for _, q := range queries {
		r.nameWidth = max(r.nameWidth, len(q.name))
	}
	r.printf("%s\n\n", describe(o))
	r.row("query", "DuckDB ms", "Spillway ms", "speedup", "unlimited ms", "slowdown")
	if r.markdown {
		r.row("---", "---:", "---:", "---:", "---:", "---:")
	}
	return r
}

func describe(o *options) string {
	facts := []string{fmt.Sprintf("%s at scale %g", o.workload, o.scale), "tables loaded"}
	if o.parquet {
		facts[1] = "Parquet in place"
	}
	facts = append(facts, fmt.Sprint("threads: ", runtime.GOMAXPROCS(0)), fmt.Sprint("best of ", o.runs))
	if o.memory > 0 {
		facts = append(facts, "memory: "+memory.FormatBytes(o.memory))
	}
	if o.seed != 0 {
		facts = append(facts, fmt.Sprint("seed ", o.seed))
	}
	if len(o.variables) > 0 {
		facts = append(facts, o.variables.Encode())
	}
	return strings.Join(facts, ", ")
}

func (r *report) add(res result) {
	r.results = append(r.results, res)
	r.summarize(res.name, []result{res})
	if res.duck.err != nil {
		reason, _, _ := strings.Cut(res.duck.err.Error(), "\n")
		r.note(res.name, "DuckDB: "+reason)
	}
	if res.ours.err != nil {
		r.note(res.name, "Spillway: "+res.ours.err.Error())
	}
	if res.unlimited.err != nil {
		r.note(res.name, "Spillway without a limit: "+res.unlimited.err.Error())
	}
}

// note keeps a text about a query for after the table.
func (r *report) note(query, text string) {
	if r.markdown {
		text = "\n```\n" + text + "\n```"
	}
	r.notes = append(r.notes, fmt.Sprintf("query %s\n%s", query, text))
}

// finish prints the means and the notes. It returns an error if Spillway got a query wrong.
func (r *report) finish() error {
	r.summarize(meanLabel, r.results)
	var wrong, uncounted []string
	for _, res := range r.results {
		if res.ours.err != nil || res.unlimited.err != nil {
			wrong = append(wrong, res.name)
		}
		if !res.duck.ok() || !res.ours.ok() {
			uncounted = append(uncounted, res.name)
		}
	}
	if len(uncounted) > 0 {
		r.printf("\nThe mean speedup leaves out the queries that an engine failed: %s.\n", strings.Join(uncounted, ", "))
	}
	for _, note := range r.notes {
		r.printf("\n%s\n", note)
	}
	if len(wrong) > 0 {
		return fmt.Errorf("no right answer to %d of %d queries: %s", len(wrong), len(r.results), strings.Join(wrong, ", "))
	}
	return r.err
}

// summarize prints a row of geometric means. Each is over the results that have its figure.
func (r *report) summarize(name string, results []result) {
	var duck, ours, speedup, unlimited, slowdown geometricMean
	millisecond := outcome{best: time.Millisecond}
	for _, res := range results {
		duck.addRatio(res.duck, millisecond)
		ours.addRatio(res.ours, millisecond)
		speedup.addRatio(res.duck, res.ours)
		unlimited.addRatio(res.unlimited, millisecond)
		slowdown.addRatio(res.ours, res.unlimited)
	}
	r.row(name, duck.format("%.1f", "failed"), ours.format("%.1f", "FAILED"), speedup.format("%.2f", "-"),
		unlimited.format("%.1f", "FAILED"), slowdown.format("%.2f", "-"))
}

// row prints a name and five figures, of which the last two need a memory limit.
func (r *report) row(name string, figures ...string) {
	if !r.limited {
		figures = figures[:3]
	}
	cells := []string{fmt.Sprintf("%-*s", r.nameWidth, name)}
	for _, figure := range figures {
		cells = append(cells, fmt.Sprintf("%12s", figure))
	}
	if r.markdown {
		r.printf("| %s |\n", strings.Join(cells, " | "))
	} else {
		r.printf("%s\n", strings.Join(cells, " "))
	}
}

func (r *report) printf(format string, args ...any) {
	_, err := fmt.Fprintf(r.out, format, args...)
	r.err = cmp.Or(r.err, err)
}

type geometricMean struct{ logSum, count float64 }

// addRatio includes the ratio of two times, if both exist.
func (m *geometricMean) addRatio(a, b outcome) {
	if a.ok() && b.ok() {
		m.logSum += math.Log(float64(a.best) / float64(b.best))
		m.count++
	}
}

func (m *geometricMean) format(format, ifEmpty string) string {
	if m.count == 0 {
		return ifEmpty
	}
	return fmt.Sprintf(format, math.Exp(m.logSum/m.count))
}
