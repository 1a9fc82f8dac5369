// Package project holds the transforms that work on each row alone.
package project

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// Project computes columns. Given several lists it emits each row once for each.
type Project struct {
	Input []*expr.Column
	Lists [][]expr.Expr
}

// NewConsumer implements exec.Transform.
func (p *Project) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	projections := make([]*expr.Projection, len(p.Lists))
	for i, exprs := range p.Lists {
		projections[i] = expr.NewProjection(exprs, p.Input, l.Env())
	}
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		for _, projection := range projections {
			out, err := projection.Eval(in)
			if err != nil {
				return err
			}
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
	Output     []int
}

// NewConsumer implements exec.Transform.
func (f *Filter) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	filter := expr.NewFilter(f.Conditions, f.Input, l.Env())
	kept := &vector.BatchBuffer{Account: l.Account}
	var picked vector.Batch
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		passed, err := filter.Select(in)
		if err != nil || !passed.Any() {
			return err
		}
		picked = vector.Batch{Len: in.Len, Cols: rows.Pick(picked.Cols, in, f.Output)}
		return emit(kept.Select(&picked, passed))
	})
}

// Pass emits its input as it is, so that a place where streams meet has counters.
type Pass struct{}

// NewConsumer implements exec.Transform.
func (Pass) NewConsumer(_ *exec.Local, emit exec.Emit) exec.Consumer { return exec.ConsumerFunc(emit) }
