package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"
)

// report prints a table of results, a row as soon as it is known.
type report struct {
	out       io.Writer
	markdown  bool
	figures   int // in a row
	nameWidth int

	results []result
	wrong   []string // the queries without a right answer
	notes   []string // printed after the table
	err     error    // the first from writing
}

const meanLabel = "geometric mean"

// newReport prints the heading.
func newReport(out io.Writer, o *options, queries []query) *report {
	r := &report{out: out, markdown: o.markdown, figures: 3, nameWidth: len(meanLabel)}
	if len(o.limits) > 0 {
		r.figures = 5
	}
	for _, q := range queries {
		r.nameWidth = max(r.nameWidth, len(q.name))
	}
	r.heading(o, "query", "DuckDB ms", "Spillway ms", "speedup", "unlimited ms", "slowdown")
	return r
}

func (r *report) heading(o *options, name string, figures ...string) {
	r.printf("%s\n\n", describe(o))
	r.row(name, figures...)
	if r.markdown {
		r.row("---", slices.Repeat([]string{"---:"}, len(figures))...)
	}
}

func describe(o *options) string {
	facts := []string{fmt.Sprintf("%s at scale %g", o.workload, o.scale), "tables loaded"}
	if o.parquet {
		facts[1] = "Parquet in place"
	}
	facts = append(facts, fmt.Sprint("threads: ", runtime.GOMAXPROCS(0)), fmt.Sprint("best of ", o.runs))
	if len(o.limits) == 1 {
		facts = append(facts, "memory: "+sizeLabel(o.limits[0]))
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
		r.fail(res.name, "Spillway: ", res.ours.err)
	}
	if res.unlimited.err != nil {
		r.fail(res.name, "Spillway without a limit: ", res.unlimited.err)
	}
}

// fail notes that Spillway gave no right answer.
func (r *report) fail(query, prefix string, err error) {
	r.wrong = append(r.wrong, query)
	r.note(query, prefix+err.Error())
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
	var uncounted []string
	for _, res := range r.results {
		if !res.bothFinished() {
			uncounted = append(uncounted, res.name)
		}
	}
	if len(uncounted) > 0 {
		r.printf("\nThe mean speedup leaves out the queries that an engine failed: %s.\n", strings.Join(uncounted, ", "))
	}
	return r.close()
}

func (r *report) close() error {
	for _, note := range r.notes {
		r.printf("\n%s\n", note)
	}
	if len(r.wrong) > 0 {
		return fmt.Errorf("no right answer to these queries: %s", strings.Join(slices.Compact(r.wrong), ", "))
	}
	return r.err
}

func (r *report) summarize(name string, results []result) {
	m := meansOf(results)
	r.row(name, m.duck.format("%.1f", "failed"), m.ours.format("%.1f", "FAILED"), m.speedup.format("%.2f", "-"),
		m.unlimited.format("%.1f", "FAILED"), m.slowdown.format("%.2f", "-"))
}

// row prints a name and as many of the figures as the table has.
func (r *report) row(name string, figures ...string) {
	cells := []string{fmt.Sprintf("%-*s", r.nameWidth, name)}
	for _, figure := range figures[:r.figures] {
		cells = append(cells, fmt.Sprintf("%13s", figure))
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

// means are of times in milliseconds, and of their ratios. Each is over the results that have its figure.
type means struct{ duck, ours, speedup, unlimited, slowdown, duckUnlimited geometricMean }

func meansOf(results []result) (m means) {
	millisecond := outcome{best: time.Millisecond}
	for _, res := range results {
		m.duck.addRatio(res.duck, millisecond)
		m.ours.addRatio(res.ours, millisecond)
		m.speedup.addRatio(res.duck, res.ours)
		m.unlimited.addRatio(res.unlimited, millisecond)
		m.slowdown.addRatio(res.ours, res.unlimited)
		m.duckUnlimited.addRatio(res.duckUnlimited, millisecond)
	}
	return m
}

type geometricMean struct{ logSum, count float64 }

// addRatio includes the ratio of two times, if both exist.
func (m *geometricMean) addRatio(a, b outcome) {
	if a.ok() && b.ok() {
		m.logSum += math.Log(float64(a.best) / float64(b.best))
		m.count++
	}
}

func (m *geometricMean) value() float64 { return math.Exp(m.logSum / m.count) }

func (m *geometricMean) format(format, ifEmpty string) string {
	if m.count == 0 {
		return ifEmpty
	}
	return fmt.Sprintf(format, m.value())
}
