package exchange

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// Buffer is a sink that keeps its input, and then a source that spreads it over
// drivers in the same order. Its input must come one batch at a time.
type Buffer struct {
	rows.Source
}

// NewConsumer implements exec.Sink.
func (b *Buffer) NewConsumer(l *exec.Local) exec.Consumer {
	pages := l.NewPageWriter()
	return exec.ConsumerFunc(func(in *vector.Batch) error { return b.List.Write(pages, in) })
}

// Finish implements exec.Sink.
func (b *Buffer) Finish(*exec.Local) error { return nil }

// Callback is the sink that hands batches to the query's caller, who may take
// its time. Its input must come one batch at a time.
type Callback func(*vector.Batch) error

// NewConsumer implements exec.Sink.
func (c Callback) NewConsumer(l *exec.Local) exec.Consumer {
	return exec.ConsumerFunc(func(b *vector.Batch) (err error) {
		l.Block(func() { err = c(b) })
		return err
	})
}

// Finish implements exec.Sink.
func (c Callback) Finish(*exec.Local) error { return nil }

// IsLight implements exec.Light.
func (c Callback) IsLight() bool { return true }
