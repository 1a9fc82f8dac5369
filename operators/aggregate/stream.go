package aggregate

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// Stream aggregates, in constant memory, input in which the rows of a group are
// next to each other and within one morsel. It keeps their order.
type Stream struct{ Spec }

// NewConsumer implements exec.Transform.
func (s *Stream) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	a := l.Account
	return &streamer{
		Spec: &s.Spec, account: a, emit: emit, runs: keys.NewRuns(s.KeyTypes, a),
		keys: vector.NewBatchBuilder(s.KeyTypes, a), states: newStates(s.Calls, a), grouping: grouping{account: a},
		part: vector.BatchBuffer{Account: a}, firsts: vector.BatchBuffer{Account: a},
	}
}

// Between batches a streamer holds one group, whose run may go on.
type streamer struct {
	*Spec
	account      *memory.Account
	emit         exec.Emit
	runs         *keys.Runs
	keys         *vector.BatchBuilder
	states       *states
	grouping     grouping
	starts       []uint32
	key, out     vector.Batch
	part, firsts vector.BatchBuffer
}

func (s *streamer) Push(in *vector.Batch) error {
	s.key = vector.Batch{Len: in.Len, Cols: rows.Pick(s.key.Cols, in, s.Keys)}
	starts, last := s.runs.Starts(&s.key), 0
	if len(starts) > 0 {
		// All groups but the last to start are complete.
		last, starts = int(starts[len(starts)-1]), starts[:len(starts)-1]
		if err := s.add(s.part.Slice(in, 0, last), starts); err != nil {
			return err
		}
		if err := s.flush(); err != nil {
			return err
		}
		s.keys.AppendRange(&s.key, last, last+1)
	}
	s.grouping.setRuns(oneRun, 0, in.Len-last)
	return s.states.update(&s.grouping, s.part.Slice(in, last, in.Len))
}

// add adds rows in which new groups begin at starts.
func (s *streamer) add(in *vector.Batch, starts []uint32) error {
	if in.Len == 0 {
		return nil
	}
	first := s.keys.Len()
	s.keys.Append(s.firsts.Gather(&s.key, starts))
	if len(starts) == 0 || starts[0] > 0 {
		// The leading rows go on with the open group.
		s.starts = memory.Resize(s.account, s.starts, len(starts)+1)
		s.starts[0] = 0
		copy(s.starts[1:], starts)
		starts, first = s.starts, 0
	}
	s.grouping.setRuns(starts, first, in.Len)
	return s.states.update(&s.grouping, in)
}

func (s *streamer) flush() error {
	if s.keys.Len() == 0 {
		return nil
	}
	s.out.Len = s.keys.Len()
	s.out.Cols = s.states.results(append(s.out.Cols[:0], s.keys.Batch().Cols...))
	err := s.emitFinal(&s.out, s.emit)
	s.keys.Reset()
	s.states.reset()
	return err
}

func (s *streamer) EndMorsel() error {
	s.runs.Reset()
	return s.flush()
}
