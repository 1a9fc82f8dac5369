package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/sql/parser"
)

// sqlCommand is `spillway sql`.
type sqlCommand struct {
	engineFlags
	text, file, format string
	timer              bool

	cmd     *cobra.Command
	session *spillway.Session
	out     *bufio.Writer
}

func newSQLCommand() *cobra.Command {
	c := &sqlCommand{}
	c.cmd = &cobra.Command{
		Use:   "sql",
		Short: "Run SQL statements, or start a shell",
		Long: "Run statements that semicolons separate, from -c, -f or standard input, and stop at the first error.\n" +
			"On a terminal, with neither flag, start a shell. Only results go to standard output.",
		Example: `  spillway sql -c "SELECT count(*) FROM 'events.parquet'"
  spillway sql -f report.sql --format csv --set query_mem_limit=256MB`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return c.withEngine(c.cmd, c.run) },
	}
	flags := c.cmd.Flags()
	flags.StringVarP(&c.text, "command", "c", "", "run these `statements`")
	flags.StringVarP(&c.file, "file", "f", "", "run the statements in this `file`")
	flags.StringVar(&c.format, "format", "table", "print results as a table, csv or json")
	flags.StringVar(&c.dataDir, "data-dir", "", "keep tables in this `directory` (not supported yet)")
	flags.BoolVar(&c.timer, "timer", false, "print each statement's time to standard error")
	c.addSetFlag(c.cmd)
	c.cmd.MarkFlagsMutuallyExclusive("command", "file")
	return c.cmd
}

func (c *sqlCommand) run(engine *spillway.Engine) error {
	if formats[c.format] == nil {
		return fmt.Errorf("--format takes table, csv or json, not %q", c.format)
	}
	c.session, c.out = engine.NewSession(), bufio.NewWriterSize(c.cmd.OutOrStdout(), 64<<10)

	var script []byte
	var err error
	switch flags := c.cmd.Flags(); {
	case flags.Changed("command"):
		script = []byte(c.text)
	case flags.Changed("file"):
		script, err = os.ReadFile(c.file)
	case isTerminal(c.cmd.InOrStdin()):
		return c.shell()
	default:
		script, err = io.ReadAll(c.cmd.InOrStdin())
	}
	if err != nil {
		return err
	}
	return c.runScript(string(script))
}

// shell runs statements as they are typed, and goes on after errors.
func (c *sqlCommand) shell() error {
	c.cmd.PrintErrln("End each statement with a semicolon. Ctrl-C cancels a statement, and Ctrl-D leaves.")
	in, typed := bufio.NewReader(c.cmd.InOrStdin()), ""
	for {
		if typed == "" {
			c.cmd.PrintErr("spillway> ")
		} else {
			c.cmd.PrintErr("       -> ")
		}
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			c.cmd.PrintErrln()
			return c.runScript(typed + line)
		} else if err != nil {
			return err
		}
		typed += line
		switch word := strings.ToLower(strings.Trim(typed, " \t\r\n;")); {
		case word == "exit", word == "quit":
			return nil
		case word == "":
			typed = ""
		case parser.Complete(typed):
			if err := c.runScript(typed); err != nil {
				printError(c.cmd, err)
			}
			typed = ""
		}
	}
}

func (c *sqlCommand) runScript(script string) error {
	return interruptible(c.cmd.Context(), func(ctx context.Context) error {
		start := time.Now()
		for result, err := range c.session.Script(ctx, script) {
			if err == nil {
				err = c.print(result)
			}
			if err != nil {
				return err
			}
			printWarnings(c.cmd, result.Warnings())
			if c.timer {
				c.cmd.PrintErrf("Time: %s\n", milliseconds(time.Since(start)))
			}
			start = time.Now()
		}
		return nil
	})
}

func (c *sqlCommand) print(result *spillway.Result) error {
	if result.Schema().NumFields() == 0 {
		return nil
	}
	err := printResult(formats[c.format](c.out, columnNames(result)), result)
	return cmp.Or(err, c.out.Flush())
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
