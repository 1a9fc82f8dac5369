package aggregate

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/vector"
)

// Sets runs several aggregations over one pass of their input, and emits the
// rows of each in turn. It is a sink, and then a source.
type Sets struct {
	Sets  []Set
	Types []vector.Type // of the output

	firstMorsels []int
}

// Set is one aggregation, whose column i is the output's Places[i]. The others are NULL.
type Set struct {
	*Hash
	Places []int
}

// NewConsumer implements exec.Sink.
func (s *Sets) NewConsumer(l *exec.Local) exec.Consumer {
	all := make(collectors, len(s.Sets))
	for i, set := range s.Sets {
		all[i] = set.newCollector(l.Share(len(s.Sets)))
	}
	return all
}

type collectors []*collector

func (all collectors) Push(in *vector.Batch) error {
	for _, c := range all {
		if err := c.Push(in); err != nil {
			return err
		}
	}
	return nil
}

func (all collectors) Close() error {
	for _, c := range all {
		if err := c.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Finish implements exec.Sink.
func (s *Sets) Finish(l *exec.Local) error {
	for _, set := range s.Sets {
		if err := set.Finish(l); err != nil {
			return err
		}
	}
	return nil
}

// Open implements exec.Source.
func (s *Sets) Open(l *exec.Local) (total int, err error) {
	for _, set := range s.Sets {
		morsels, err := set.Open(l)
		if err != nil {
			return 0, err
		}
		s.firstMorsels, total = append(s.firstMorsels, total), total+morsels
	}
	return total, nil
}

// NewReader implements exec.Source.
func (s *Sets) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	nulls := vector.NewBuffers(l.Account, len(s.Types))
	out := &vector.Batch{Cols: make([]*vector.Vector, len(s.Types))}
	current := -1
	pad := func(in *vector.Batch) error {
		out.Len = in.Len
		for c, t := range s.Types {
			out.Cols[c] = nulls[c].Constant(vector.NullValue(t), in.Len)
		}
		for i, c := range s.Sets[current].Places {
			out.Cols[c] = in.Cols[i]
		}
		return emit(out)
	}

	// A driver's morsels ascend, so it needs the tables of only one set at a time.
	var read exec.Reader
	done := func() {}
	return func(morsel int) error {
		for current+1 < len(s.Sets) && morsel >= s.firstMorsels[current+1] {
			current, read = current+1, nil
		}
		if read == nil {
			done()
			var scope *exec.Local
			scope, done = l.Scope()
			read = s.Sets[current].NewReader(scope, pad)
		}
		return read(morsel - s.firstMorsels[current])
	}
}

// Close implements exec.Source.
func (s *Sets) Close() {}
