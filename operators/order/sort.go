// Package order sorts rows: all of them, or only the first K.
package order

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// Sort is a sink, and then the source of its rows in order.
//
// Each driver sorts what it collects into runs of pages. The runs are merged in
// parallel, a range of keys to a morsel, after as many earlier passes as the
// quota calls for.
type Sort struct {
	Types []vector.Type
	Keys  []Key
	// Keep, if not zero, makes this a top-K: rows after the first Keep may be dropped.
	Keep int64
	// Threshold, if not nil, is told which values of the first key can still be among those.
	Threshold *runtimefilter.Channel
	// Serial emits all rows as one morsel.
	Serial bool

	mu        sync.Mutex
	runs      []*run
	published *vector.Value
	merge     *merge
}

// maxRunSize keeps a run, whose rows are gathered at random, near the cache.
const maxRunSize = 48 << 20

// workSize returns the bytes of rows, and of room to sort them, that a driver
// holds at once. Growing buffers can take twice that.
func workSize(l *exec.Local) int { return int(l.Quota() / 2) }

// pageSize returns the size of a run's pages. Smaller ones let more runs merge at once.
func pageSize(l *exec.Local) int {
	work := workSize(l)
	return min(max(work/512, min(work/16, 16<<10)), 128<<10)
}

// A run is pages of rows in order.
type run struct {
	pages []*spill.Page
	// fences holds the keys of each page's last row.
	fences rows.List
	size   int64 // with the room to sort its rows
}

// runWriter cuts rows that are in order into a run.
type runWriter struct {
	local   *exec.Local
	columns []int // the keys'
	run     *run
	fences  *rows.Writer

	key    vector.Batch
	page   vector.BatchBuffer
	pages  *spill.Writer
	fenced rows.List
}

func (s *Sort) newRunWriter(l *exec.Local) *runWriter {
	w := &runWriter{local: l, run: &run{}, page: vector.BatchBuffer{Account: l.Account}, pages: l.NewPageWriter()}
	for _, key := range s.Keys {
		w.columns = append(w.columns, key.Column)
	}
	w.fences = rows.NewWriter(l, s.keyTypes(), pageSize(l)/2, &w.fenced)
	return w
}

func (s *Sort) keyTypes() (types []vector.Type) {
	for _, key := range s.Keys {
		types = append(types, s.Types[key.Column])
	}
	return types
}

// write adds the listed rows of b to the run.
func (w *runWriter) write(b *vector.Batch, order []uint32) error {
	rowSize := b.Size()/b.Len + sorterBytesPerRow
	w.run.size += int64(rowSize * len(order))
	for perPage := max(pageSize(w.local)/rowSize, 1); len(order) > 0; {
		n := min(perPage, len(order))
		some := w.page.Gather(b, order[:n])
		// Sorting may bring the long strings together.
		for n > 1 && some.Size() > 2*perPage*rowSize {
			n /= 2
			some = w.page.Gather(b, order[:n])
		}
		page, err := w.pages.NewPage(some)
		if err != nil {
			return err
		}
		w.run.pages, order = append(w.run.pages, page), order[n:]
		w.key = vector.Batch{Len: n, Cols: rows.Pick(w.key.Cols, some, w.columns)}
		if err := w.fences.AppendRow(&w.key, n-1); err != nil {
			return err
		}
		if err := w.local.Check(); err != nil {
			return err
		}
	}
	return nil
}

// finish returns the run, and starts another.
func (w *runWriter) finish() (*run, error) {
	err := w.fences.Flush()
	done := w.run
	done.fences.Absorb(&w.fenced)
	w.run = &run{}
	return done, err
}

// NewConsumer implements exec.Sink.
func (s *Sort) NewConsumer(l *exec.Local) exec.Consumer {
	c := &collector{Sort: s, local: l, rows: vector.NewBatchBuilder(s.Types, l.Account), sorter: newSorter(l.Account), writer: s.newRunWriter(l)}
	if s.Keep > 0 {
		c.top = newTop(l, s)
	}
	return c
}

type collector struct {
	*Sort
	local  *exec.Local
	rows   *vector.BatchBuilder
	sorter *sorter
	writer *runWriter
	top    *top
}

func (c *collector) Push(in *vector.Batch) error {
	if c.top != nil {
		in = c.top.contenders(in)
	}
	c.rows.Append(in)
	if c.top != nil && c.top.isDue(c.rows.Len()) {
		c.rows = c.top.cut(c.rows, c.sorted())
	}
	if c.rows.Size()+c.rows.Len()*sorterBytesPerRow >= min(workSize(c.local), maxRunSize) {
		return c.writeRun()
	}
	return nil
}

// sorted returns the collected rows in order, as far as they are wanted.
func (c *collector) sorted() []uint32 {
	order := c.sorter.sort(c.rows.Batch(), c.Keys)
	if c.Keep > 0 && int64(len(order)) > c.Keep {
		return order[:c.Keep]
	}
	return order
}

func (c *collector) writeRun() error {
	if c.rows.Len() == 0 {
		return nil
	}
	if err := c.writer.write(c.rows.Batch(), c.sorted()); err != nil {
		return err
	}
	c.rows.Reset()
	r, err := c.writer.finish()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs = append(c.runs, r)
	return err
}

func (c *collector) Close() error { return c.writeRun() }

// Finish implements exec.Sink.
func (s *Sort) Finish(l *exec.Local) error {
	l.Profile.Add("runs", int64(len(s.runs)))
	return nil
}

// IsLight implements exec.Light.
func (s *Sort) IsLight() bool { return s.Keep > 0 && s.Keep <= 1024 }

// reduceRuns merges runs until the rest can be merged at once.
func (s *Sort) reduceRuns(l *exec.Local) error {
	for pass := int64(1); ; pass++ {
		l.Profile.Max("passes", pass)
		fanIn := maxFanIn(l, s.runs)
		if len(s.runs) <= fanIn {
			return nil
		}
		// Merging a group of n leaves n-1 fewer. No more are merged than need be.
		excess := len(s.runs) - fanIn
		groups := min(max((excess+fanIn-2)/(fanIn-1), min(excess, l.Drivers())), len(s.runs)/2)
		taken := min(excess+groups, groups*fanIn, len(s.runs))
		merged := make([]*run, groups)
		err := l.Parallel(groups, func(l *exec.Local) func(int) error {
			return func(g int) (err error) {
				merged[g], err = s.mergeToRun(l, s.runs[g*taken/groups:(g+1)*taken/groups])
				return err
			}
		})
		if err != nil {
			return err
		}
		s.runs = append(s.runs[taken:], merged...)
	}
}

func (s *Sort) mergeToRun(l *exec.Local, runs []*run) (*run, error) {
	l, done := l.Scope()
	defer done()
	m, err := s.newMerge(l, runs)
	if err != nil {
		return nil, err
	}
	defer m.free()
	w := s.newRunWriter(l)
	if err := m.newMerger(l, w.write).mergeAll(); err != nil {
		return nil, err
	}
	return w.finish()
}

// Open implements exec.Source.
func (s *Sort) Open(l *exec.Local) (morsels int, err error) {
	if len(s.runs) == 0 {
		return 0, nil
	}
	if err := s.reduceRuns(l); err != nil {
		return 0, err
	}
	if s.merge, err = s.newMerge(l, s.runs); err != nil || s.Serial {
		return 1, err
	}
	return s.merge.steps(), nil
}

// NewReader implements exec.Source.
func (s *Sort) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	out := &vector.BatchBuffer{Account: l.Account}
	m := s.merge.newMerger(l, func(b *vector.Batch, order []uint32) error {
		for len(order) > 0 {
			n := min(len(order), l.BatchSize())
			if err := emit(out.Gather(b, order[:n])); err != nil {
				return err
			}
			order = order[n:]
		}
		return nil
	})
	if s.Serial {
		return func(int) error { return m.mergeAll() }
	}
	return m.mergeStep
}

// Close implements exec.Source.
func (s *Sort) Close() {
	if s.merge != nil {
		s.merge.free()
	}
}
