package main

import (
	"context"
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/bench"
	"github.com/spillway/spillway/bench/tpch"
	"github.com/spillway/spillway/memory"
)

// maxStreams keeps a slip of the finger from starting more sessions than fit in memory.
const maxStreams = 1024

// tpchCommand is `spillway tpch`.
type tpchCommand struct {
	engineFlags
	sf         float64
	streams    int
	parquetDir string

	cmd *cobra.Command
}

func newTPCHCommand() *cobra.Command {
	c := &tpchCommand{}
	c.cmd = &cobra.Command{
		Use:   "tpch",
		Short: "Generate the TPC-H data, run the 22 queries and print their times",
		Example: `  spillway tpch
  spillway tpch --sf 10 --streams 4 --set query_mem_limit=256MB
  spillway tpch --sf 0.1 --parquet data`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return interruptible(cmd.Context(), c.run) },
	}
	flags := c.cmd.Flags()
	flags.Float64Var(&c.sf, "sf", 1, "the scale factor; 1 is 6 million line items")
	flags.IntVar(&c.streams, "streams", 1, "run this many streams of the queries at once, each with its own parameters")
	flags.StringVar(&c.parquetDir, "parquet", "", "only write the tables to this `directory`, as Parquet files")
	c.addSetFlag(c.cmd)
	return c.cmd
}

func (c *tpchCommand) run(ctx context.Context) error {
	if err := tpch.CheckScale(c.sf); err != nil {
		return err
	}
	if c.streams < 1 || c.streams > maxStreams {
		return fmt.Errorf("--streams takes a number from 1 to %d, not %d", maxStreams, c.streams)
	}
	return c.withEngine(c.cmd, func(engine *spillway.Engine) error {
		if c.parquetDir != "" {
			return c.writeParquet(ctx)
		}
		if err := c.load(ctx, engine); err != nil {
			return err
		}
		return c.runQueries(ctx, engine)
	})
}

func (c *tpchCommand) writeParquet(ctx context.Context) error {
	elapsed, err := c.generate(func(p bench.Progress) error { return bench.WriteParquet(ctx, c.parquetDir, c.sf, p) })
	if err == nil {
		c.cmd.Printf("Wrote TPC-H at scale factor %g to %s in %.2f s\n", c.sf, c.parquetDir, elapsed.Seconds())
	}
	return err
}

func (c *tpchCommand) load(ctx context.Context, engine *spillway.Engine) error {
	elapsed, err := c.generate(func(p bench.Progress) error { return bench.Load(ctx, engine, c.sf, p) })
	if err == nil {
		c.cmd.Printf("Loaded TPC-H at scale factor %g in %.2f s; the tables take %s\n\n",
			c.sf, elapsed.Seconds(), memory.FormatBytes(engine.Memory().Tables))
	}
	return err
}

// generate times work, and shows its progress if there is a terminal to show it on.
func (c *tpchCommand) generate(work func(bench.Progress) error) (time.Duration, error) {
	var progress bench.Progress
	if screen := c.cmd.ErrOrStderr(); isTerminal(screen) {
		const steps = 1000
		bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(screen), progressbar.OptionSetDescription("Generating"))
		// A bar that can't be drawn is no reason to stop.
		progress = func(done float64) { _ = bar.Set(int(done * steps)) }
		defer func() { _ = bar.Clear() }()
	}
	start := time.Now()
	err := work(progress)
	return time.Since(start), err
}

func (c *tpchCommand) runQueries(ctx context.Context, engine *spillway.Engine) error {
	printLine := func(stream, query, rows, elapsed string) {
		if c.streams > 1 {
			c.cmd.Printf("%-8s", stream)
		}
		c.cmd.Printf("%-5s %10s %14s\n", query, rows, elapsed)
	}
	printLine("stream", "query", "rows", "time")
	var rows int64
	start := time.Now()
	err := bench.Run(ctx, engine, c.sf, c.streams, func(t bench.Timing) {
		rows += t.Rows
		printLine(fmt.Sprint(t.Stream+1), fmt.Sprint("Q", t.Query), fmt.Sprint(t.Rows), milliseconds(t.Elapsed))
	})
	if err == nil {
		printLine("all", "total", fmt.Sprint(rows), milliseconds(time.Since(start)))
	}
	return err
}
