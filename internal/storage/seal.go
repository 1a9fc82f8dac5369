package storage

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// helperBytes is the part of a writer's limit that pays for one more encoder's room.
const helperBytes = 2 << 20

// sealing turns a stage into a segment, a column at a time, on any number of
// goroutines. A writer has one under way at most, so whoever takes a column may
// use the writer's state for that field.
type sealing struct {
	stage   *stage
	segment *segment
	next    atomic.Int64 // the first column not yet taken
	helpers sync.WaitGroup
	failure firstError
}

// seal starts to encode the filling stage, once the one before it is done.
func (w *Writer) seal() error {
	if err := w.finishSealing(); err != nil || w.filling.rows == 0 {
		return err
	}
	s := &sealing{stage: w.filling, segment: &segment{rows: w.filling.rows, columns: make([]*column, len(w.columns))}}
	w.sealing = s
	helpers := min(w.workers()-1, len(w.columns))
	if helpers <= 0 || s.stage.rows < smallBatchRows {
		return w.finishSealing()
	}
	if w.spare == nil {
		w.spare = newStage(len(w.columns), w.account)
	}
	w.filling, w.spare = w.spare, w.filling
	for _, e := range w.encodersFor(1 + helpers)[1:] {
		s.helpers.Go(func() {
			defer s.failure.catch()
			w.encodeColumns(s, e)
		})
	}
	return nil
}

// workers returns how many goroutines the writer may use and has the memory for.
func (w *Writer) workers() int { return max(min(w.parallelism, 1+w.maxBytes/helperBytes), 1) }

func (w *Writer) encodersFor(workers int) []*encoder {
	for len(w.encoders) < workers {
		w.encoders = append(w.encoders, newEncoder(w.account))
	}
	return w.encoders[:workers]
}

// flush encodes all that is staged.
func (w *Writer) flush() error {
	if err := w.seal(); err != nil {
		return err
	}
	return w.finishSealing()
}

// finishSealing helps with the segment under way, if any, and adds it to the writer's.
func (w *Writer) finishSealing() error {
	s := w.sealing
	if s == nil {
		return nil
	}
	w.encodeColumns(s, w.encoders[0])
	s.helpers.Wait()
	w.sealing = nil
	s.stage.reset()
	if err := s.failure.get(); err != nil {
		return err
	}
	if err := w.hold(s.segment); err != nil {
		return err
	}
	w.segments = append(w.segments, s.segment)
	return nil
}

func (w *Writer) encodeColumns(s *sealing, e *encoder) {
	for {
		// Last first, since long text tends to come last and takes longest.
		i := len(w.columns) - int(s.next.Add(1))
		if i < 0 {
			return
		}
		state := &w.columns[i]
		c := e.encode(w.table.fields[i].Type, s.stage.parts[i], state.inherited, state.latest)
		s.segment.columns[i] = c
		if c.Dict != nil && c.summary.hasValues() {
			if c.Dict == state.inherited || c.Dict == state.latest {
				continue // a sketch has its entries already
			}
			state.latest = c.Dict
		}
		e.observe(&state.sketch, c)
	}
}

// firstError keeps the first error of several goroutines.
type firstError struct{ err atomic.Pointer[error] }

func (f *firstError) set(err error) {
	if err != nil {
		f.err.CompareAndSwap(nil, &err)
	}
}

func (f *firstError) get() error {
	if err := f.err.Load(); err != nil {
		return *err
	}
	return nil
}

// catch turns a helper's panic into an error, since no caller could recover it.
func (f *firstError) catch() {
	if r := recover(); r != nil {
		f.set(fmt.Errorf("internal error while encoding a segment: %v\n%s", r, debug.Stack()))
	}
}

// cancel stops the helpers after their current columns, and waits for them.
func (s *sealing) cancel() {
	s.next.Add(int64(len(s.segment.columns)))
	s.helpers.Wait()
}
