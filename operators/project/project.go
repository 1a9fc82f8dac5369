// Package project holds the transforms that work on each row alone.
package project

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// Project computes columns.
type Project struct {
	Input []*expr.Column
	Exprs []expr.Expr
}

// NewConsumer implements exec.Transform.
func (p *Project) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	projection := expr.NewProjection(p.Exprs, p.Input, l.Env())
	rest := vector.BatchBuffer{Account: l.Account}
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		for at := 0; at < in.Len; {
			out, err := projection.EvalFirst(rest.Slice(in, at, in.Len))
			if err != nil {
				return err
			}
			at += out.Len
			if err := emit(out); err != nil {
				return err
			}
		}
		return nil
	})
}

// Filter emits the Output columns of the rows that pass all conditions.
type Filter struct {
	Input      []*expr.Column
	Conditions []expr.Expr
	Filters    []runtimefilter.Applied
	Output     []int
}

// NewConsumer implements exec.Transform.
func (f *Filter) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	return &filterer{
		sieve: rows.NewSieve(l, f.Input, f.Conditions, f.Filters), output: f.Output, emit: emit,
		kept: vector.BatchBuffer{Account: l.Account},
	}
}

type filterer struct {
	sieve  *rows.Sieve
	output []int
	emit   exec.Emit
	picked vector.Batch
	kept   vector.BatchBuffer
}

func (f *filterer) Push(in *vector.Batch) error {
	passed, err := f.sieve.Select(in)
	if err != nil || !passed.Any() {
		return err
	}
	f.picked = vector.Batch{Len: in.Len, Cols: rows.Pick(f.picked.Cols, in, f.output)}
	return f.emit(f.kept.Select(&f.picked, passed))
}

func (f *filterer) EndMorsel() error {
	f.sieve.Report()
	return nil
}

// Pass emits its input as it is, so that a place where streams meet has counters.
type Pass struct{}

// NewConsumer implements exec.Transform.
func (Pass) NewConsumer(_ *exec.Local, emit exec.Emit) exec.Consumer { return exec.ConsumerFunc(emit) }
