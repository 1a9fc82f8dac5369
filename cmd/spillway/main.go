// Command spillway runs SQL, and the TPC-H benchmark, on an engine in its own process.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/spillway/spillway"
)

// memoryShare is the default of engine_mem_limit here, where no other program shares the process.
const memoryShare = 0.8

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run carries out a command line, and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "spillway",
		Short:         "A vectorized SQL engine",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newSQLCommand(), newTPCHCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		printError(root, err)
		return 1
	}
	return 0
}

func printError(cmd *cobra.Command, err error) { cmd.PrintErrln("Error:", err) }

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("Warning:", warning)
	}
}

// engineFlags are the flags that configure the engine.
type engineFlags struct {
	variables []string
	dataDir   string
}

func (f *engineFlags) addSetFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.variables, "set", nil, "give a variable a value, as `name=value`; may be repeated")
}

// withEngine opens an engine for the time of work.
func (f *engineFlags) withEngine(cmd *cobra.Command, work func(*spillway.Engine) error) error {
	options := []spillway.Option{spillway.MemoryShare(memoryShare), spillway.DataDir(f.dataDir)}
	for _, variable := range f.variables {
		name, value, ok := strings.Cut(variable, "=")
		if !ok {
			return fmt.Errorf("--set takes name=value, not %q", variable)
		}
		options = append(options, spillway.Variable(strings.TrimSpace(name), strings.TrimSpace(value)))
	}
	engine, err := spillway.Open(options...)
	if err != nil {
		return err
	}
	printWarnings(cmd, engine.NewSession().Warnings())
	return errors.Join(work(engine), engine.Close())
}

// interruptible runs work under a context that Ctrl-C cancels. A second Ctrl-C ends the process.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)
	return work(ctx)
}

// isTerminal reports whether an input or output stream is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
