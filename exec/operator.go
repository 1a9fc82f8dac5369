// Package exec runs pipelines of operators on parallel drivers.
//
// A [Pipeline] pushes batches from sources, through transforms, into a sink.
// Each role is a small interface whose value holds the state that drivers share,
// and which makes a [Reader] or [Consumer] for the state that one driver keeps
// to itself. The driver does what all operators need: it hands out morsels,
// counts rows and time, notices cancellation, shares the cores with other
// queries and turns a panic into the query's error.
//
// A batch is borrowed: it belongs to whoever pushed it, and is valid only until
// the call returns. It has at least one row and at most Query.BatchSize.
package exec

import (
	"errors"

	"github.com/spillway/spillway/vector"
)

// ErrEnough is what a consumer returns when the pipeline needs no more input.
// Every driver stops in mid-morsel, the sink finishes, and the query goes on.
var ErrEnough = errors.New("exec: no more input is needed")

// Emit pushes a batch to the next operator. It takes a batch of any length, and
// drops or cuts it as needed. An error must be returned as it is.
type Emit func(*vector.Batch) error

// Source produces rows, in morsels that drivers read in parallel. Its rows are
// in the order of the morsels' numbers.
type Source interface {
	// Open is called once, after all that the source depends on has run. It
	// returns the number of morsels.
	Open(l *Local) (morsels int, err error)
	// NewReader is called for each driver that gets a morsel.
	NewReader(l *Local, emit Emit) Reader
	// Close frees what the source holds, after the last read. It follows every
	// Open, failed ones too, and may also come without one.
	Close()
}

// Reader emits all rows of a morsel. A driver's morsels come in ascending order.
type Reader func(morsel int) error

// Transform turns batches into other batches.
type Transform interface {
	// NewConsumer is called for each driver that has input for the transform.
	NewConsumer(l *Local, emit Emit) Consumer
}

// Sink ends a pipeline.
type Sink interface {
	// NewConsumer is called for each driver that has input for the sink.
	NewConsumer(l *Local) Consumer
	// Finish is called once, after every consumer has closed, unless the query failed.
	Finish(l *Local) error
}

// Light is a source or sink that can tell that it has little use for its quota,
// which leaves more to the other end of its pipeline.
type Light interface {
	IsLight() bool
}

// Consumer is one driver's part of a transform or sink. It may also be a
// MorselEnder or a Closer. Its calls never overlap.
type Consumer interface {
	Push(*vector.Batch) error
}

// ConsumerFunc is a Consumer with no other method.
type ConsumerFunc func(*vector.Batch) error

// Push calls f.
func (f ConsumerFunc) Push(b *vector.Batch) error { return f(b) }

// MorselEnder is a consumer that holds rows back, or cares where morsels end.
// It is told of every morsel that its driver reads, empty ones too.
type MorselEnder interface {
	// EndMorsel may emit. Upstream consumers are told first.
	EndMorsel() error
}

// Closer is a consumer with state to hand over to its operator.
type Closer interface {
	// Close is called when the operator will get no more input, unless the query
	// failed. It must not emit. The consumers of one operator close in parallel.
	Close() error
}
