package spillway

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spillway/spillway/internal/format/arrowconv"
	"github.com/spillway/spillway/vector"
)

// recordsAhead is how far a query may run ahead of its reader.
const recordsAhead = 4

var noColumns = arrow.NewSchema(nil, nil)

var _ array.RecordReader = (*Result)(nil)

// Result is the rows of a statement, as a stream of Arrow records. The query runs only a few records
// ahead of the reader, so a result of any size takes little memory.
//
// The query stops, and gives back all that it holds, when its rows have been read, its context ends,
// or the result, the session or the engine is closed. A result that is simply dropped is closed by the
// garbage collector, in its own time.
//
// One goroutine at a time may read a result; any may close it.
type Result struct {
	schema       *arrow.Schema
	rowsAffected int64
	warnings     []string

	ready  []arrow.Record // of a query so small that it has already finished
	stream *stream        // of any other

	record  arrow.Record
	ended   bool
	err     error
	closed  atomic.Bool
	retains atomic.Int64
}

// stream is the goroutine of a query. It doesn't refer to its Result, which can thus be collected.
type stream struct {
	statement *statement
	records   chan arrow.Record
	err       error // set before records is closed
}

func newResult(st *statement, out output) (*Result, error) {
	r := &Result{schema: noColumns, rowsAffected: out.rowsAffected, warnings: st.warnings}
	if out.rows != nil {
		r.schema = arrowconv.Schema(out.rows.fields)
	}
	converter := &arrowconv.Converter{Schema: r.schema}
	if out.rows != nil && !out.rows.Small() {
		r.stream = &stream{statement: st, records: make(chan arrow.Record, recordsAhead)}
		go r.stream.run(out, converter)
		runtime.AddCleanup(r, func(st *statement) { st.cancel(errResultClosed) }, st)
		return r, nil
	}
	err := st.finish(out, func(b *vector.Batch) error {
		record, err := converter.Record(b)
		r.ready = append(r.ready, record)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (s *stream) run(out output, converter *arrowconv.Converter) {
	defer close(s.records)
	ctx := s.statement.ctx
	s.err = s.statement.finish(out, func(b *vector.Batch) error {
		record, err := converter.Record(b)
		if err != nil {
			return err
		}
		select {
		case s.records <- record:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// Schema describes the columns. A statement that is not a query has none.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// RowsAffected returns the number of rows that the statement wrote.
func (r *Result) RowsAffected() int64 { return r.rowsAffected }

// Warnings returns the warnings of the statement.
func (r *Result) Warnings() []string { return slices.Clone(r.warnings) }

// Next waits for the next record, and reports whether there is one. If not, see Err.
func (r *Result) Next() bool {
	if r.ended {
		return false
	}
	r.record = nil
	switch {
	case r.stream != nil:
		if r.record = <-r.stream.records; r.record == nil {
			r.err = r.stream.err
		}
	case len(r.ready) > 0:
		r.record, r.ready = r.ready[0], r.ready[1:]
	}
	if r.closed.Load() {
		r.record, r.err = nil, errResultClosed
	}
	r.ended = r.record == nil
	return !r.ended
}

// Record returns the record that Next moved to, which has from 1 to batch_size rows. It is on the Go
// heap, and stays valid for as long as the caller keeps it.
func (r *Result) Record() arrow.Record { return r.record }

// Err returns the error that ended the rows, or nil if Next has met none.
func (r *Result) Err() error { return r.err }

// Close stops the query, and waits until it has given back its memory and files. Closing twice is harmless.
func (r *Result) Close() {
	r.closed.Store(true)
	if r.stream != nil {
		r.stream.statement.cancel(errResultClosed)
		for range r.stream.records {
		}
	}
}

// Retain adds a reference to the result, which starts with one.
func (r *Result) Retain() { r.retains.Add(1) }

// Release drops a reference, and closes the result if that was the last.
func (r *Result) Release() {
	if r.retains.Add(-1) < 0 {
		r.Close()
	}
}
