// Command peer races Spillway against DuckDB and checks every answer.
//
//	go run .                                 # TPC-H at scale factor 1
//	go run . -workload events -threads 1
//	go run . -workload spill -memory 128M
//	go run . -memory 16M,64M,256M -chart memory.svg
//	go run . -q 9,18 -explain -set batch_size=1024
//
// Both engines run in this process, through database/sql. DuckDB makes the data
// and reads it from a checkpointed, warm database file; Spillway loads it from
// Parquet. Both forms are kept in spillway-peer in the user's cache folder, which
// may be deleted at any time.
//
// A time is the best of several runs, with the engines taking turns, and includes
// planning and reading all rows. The exit status is 1 if Spillway fails a query
// or answers it wrongly.
//
// The TPC-H workloads derive from the Transaction Processing Performance Council's
// benchmark of that name. Their results are not comparable to published TPC-H results.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spillway/spillway/bench/tpch"
)

type options struct {
	workload   string
	scale      float64
	seed       uint64
	only       []string // names of queries
	cache      string
	threads    int
	variables  url.Values // Spillway's
	limits     []int64    // of memory, in bytes and ascending
	parquet    bool
	runs       int
	prepare    bool
	explain    bool
	markdown   bool
	chart      string
	cpuProfile string
}

func main() {
	o, err := parseFlags(os.Args[1:])
	if err == nil {
		// The first interrupt ends the run and removes its files; a second kills it.
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		context.AfterFunc(ctx, stop)
		err = run(ctx, o, os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peer:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (*options, error) {
	o := &options{variables: url.Values{}}
	names := strings.Join(slices.Sorted(maps.Keys(workloads)), ", ")
	flags := flag.NewFlagSet("peer", flag.ExitOnError)
	flags.StringVar(&o.workload, "workload", "tpch", "one of "+names)
	flags.Float64Var(&o.scale, "sf", 0, "scale factor (default 1, and 5 for spill)")
	flags.Uint64Var(&o.seed, "seed", 0, "draw TPC-H's substitution parameters with this seed, in place of DuckDB's text of the queries")
	flags.Func("q", "run only the queries of these `names`, such as 1,6,18", func(list string) error {
		o.only = append(o.only, strings.Split(list, ",")...)
		return nil
	})
	flags.IntVar(&o.threads, "threads", 0, "threads of each engine (default all cores)")
	flags.Func("set", "set one of Spillway's variables, as `name=value`; repeatable", func(setting string) error {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return errors.New("want name=value")
		}
		o.variables.Set(name, value)
		return nil
	})
	flags.Func("memory", "limit both engines to these `sizes`, such as 128M; several, as in 32M,1G, print a row each", func(list string) error {
		for size := range strings.SplitSeq(list, ",") {
			limit, err := parseSize(size)
			if err != nil {
				return err
			}
			o.limits = append(o.limits, limit)
		}
		slices.Sort(o.limits)
		o.limits = slices.Compact(o.limits)
		return nil
	})
	flags.BoolVar(&o.parquet, "parquet", false, "have both engines scan the Parquet files in place")
	flags.IntVar(&o.runs, "runs", 3, "runs of each query, of which the best counts")
	flags.StringVar(&o.cache, "cache", "", "keep the data in this `folder` (default spillway-peer in the user's cache folder)")
	flags.BoolVar(&o.prepare, "prepare", false, "only make the data")
	flags.BoolVar(&o.explain, "explain", false, "print Spillway's EXPLAIN ANALYZE of each query")
	flags.BoolVar(&o.markdown, "markdown", false, "print the table as Markdown")
	flags.StringVar(&o.chart, "chart", "", "draw the speedups, or the times at several memory limits, in this SVG `file`")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "after the race, run Spillway alone and write its profile to this `file`, tagged by query")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}

	w, known := workloads[o.workload]
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case !known:
		return nil, fmt.Errorf("no workload %q: there are %s", o.workload, names)
	case o.runs < 1:
		return nil, errors.New("-runs must be at least 1")
	case len(o.limits) > 1 && (o.explain || o.cpuProfile != ""):
		return nil, errors.New("-explain and -cpuprofile take at most one -memory limit")
	case o.threads < 0:
		return nil, errors.New("-threads must not be negative")
	}
	if o.scale == 0 {
		o.scale = w.defaultScale
	}
	if o.threads > 0 && !o.variables.Has("pipeline_dop") {
		o.variables.Set("pipeline_dop", fmt.Sprint(o.threads))
	}
	if o.cache == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w: name a folder with -cache", err)
		}
		o.cache = filepath.Join(dir, "spillway-peer")
	}
	return o, tpch.CheckScale(o.scale)
}

// parseSize reads sizes like 128M and 2GB, in powers of 1,024.
func parseSize(text string) (int64, error) {
	var count uint32
	var unit string
	if _, err := fmt.Sscanf(strings.ToUpper(text), "%d%s", &count, &unit); err == nil && count > 0 {
		if power := slices.Index([]string{"K", "M", "G"}, strings.TrimSuffix(unit, "B")); power >= 0 {
			return int64(count) << (10 * (power + 1)), nil
		}
	}
	return 0, errors.New("want a whole number of K, M or G")
}

// run writes the results to out, and what it is busy with to progress.
func run(ctx context.Context, o *options, out, progress io.Writer) (err error) {
	if o.threads > 0 {
		runtime.GOMAXPROCS(o.threads)
	}
	w := workloads[o.workload]
	data, err := w.recipe.dataset(ctx, o.cache, o.scale, progress)
	if err != nil || o.prepare {
		return err
	}

	duck, err := openDuckDB(ctx, data, o.parquet)
	if err != nil {
		return err
	}
	defer closeInto(&err, duck)
	queries, err := w.queries(ctx, duck, o.scale, o.seed)
	if err != nil {
		return err
	}
	if queries, err = selectQueries(queries, o.only); err != nil {
		return err
	}
	start := time.Now()
	ours, err := openSpillway(ctx, data, o.parquet, o.variables)
	if err != nil {
		return err
	}
	defer closeInto(&err, ours)
	if !o.parquet {
		_, _ = fmt.Fprintf(progress, "Spillway loaded the Parquet files in %.2f s; the tables take %s\n",
			time.Since(start).Seconds(), sizeLabel(ours.spillway.Memory().Tables))
	}

	r := race{duck: duck, ours: ours, runs: o.runs}
	if len(o.limits) == 1 {
		r.memory = o.limits[0]
	}
	if len(o.limits) <= 1 {
		return r.reportEach(ctx, o, queries, out)
	}
	steps, err := r.sweep(ctx, queries, o.limits, progress)
	if err != nil {
		return err
	}
	return errors.Join(reportSweep(out, o, steps), sweepChart(o, steps).save(o.chart))
}

// reportEach races the queries, and prints a row for each.
func (r *race) reportEach(ctx context.Context, o *options, queries []query, out io.Writer) error {
	table := newReport(out, o, queries)
	for _, q := range queries {
		result, err := r.run(ctx, q)
		if err != nil {
			return fmt.Errorf("query %s: %w", q.name, err)
		}
		table.add(result)
		if o.explain {
			table.note(q.name, r.explain(ctx, q))
		}
	}
	err := errors.Join(table.finish(), speedupChart(describe(o), table.results).save(o.chart))
	if err != nil || o.cpuProfile == "" {
		return err
	}
	return r.profile(ctx, queries, o.cpuProfile)
}

// closeInto closes c and adds any error to *err.
func closeInto(err *error, c io.Closer) { *err = errors.Join(*err, c.Close()) }
