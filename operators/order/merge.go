package order

import (
	"slices"
	"sort"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// merge is the plan for merging runs in steps that don't depend on each other.
//
// The pages of all runs are ordered by their fences, and every so many of those
// is a cut. Before a cut lie the pages up to that fence, and the rows below it
// in each run's next page. A step collects the rows between two cuts, which are
// bounded in number whatever the ties, and sorts them by radix: that is faster
// than a heap, and works on whole columns.
type merge struct {
	*Sort
	runs []*run
	cuts []cut
}

type cut struct {
	pages []int32     // for each run, those wholly before the cut
	fence *spill.Page // of one row; nil at either end
}

const (
	// A step reads a page of each run that the next step reads too. It aims for
	// pagesPerRun pages of each, so that those are few, and for minStepSize bytes.
	pagesPerRun = 6
	minStepSize = 2 << 20
)

// pagesPerStep returns how many of the runs' pages a driver can hold and sort.
func pagesPerStep(l *exec.Local, runs []*run) (pages, pageSize int) {
	var size int64
	for _, r := range runs {
		size, pages = size+r.size, pages+len(r.pages)
	}
	pageSize = max(int(size/int64(max(pages, 1))), 1)
	return workSize(l) / pageSize, pageSize
}

// maxFanIn returns the most runs that can be merged at once.
func maxFanIn(l *exec.Local, runs []*run) int {
	pages, _ := pagesPerStep(l, runs)
	return max(pages/2, 2)
}

func (s *Sort) newMerge(l *exec.Local, runs []*run) (*merge, error) {
	l, done := l.Scope()
	defer done()
	most, pageSize := pagesPerStep(l, runs)
	perStep := max(min(max(pagesPerRun*len(runs), minStepSize/pageSize), most-len(runs)), 1)

	// All fences together may not fit in memory, so they are merged as they are read.
	queue := fenceQueue{keys: slices.Clone(s.Keys)}
	for k := range queue.keys {
		queue.keys[k].Column = k
	}
	for i, r := range runs {
		if err := queue.advance(&fenceCursor{run: i, pages: r.fences.Take(), reader: spill.NewReader(l.Account)}); err != nil {
			return nil, err
		}
	}
	passed, pages, row := make([]int32, len(runs)), l.NewPageWriter(), &vector.BatchBuffer{Account: l.Account}
	m := &merge{Sort: s, runs: runs, cuts: []cut{{slices.Clone(passed), nil}}}
	for filled := 0; len(queue.cursors) > 0; {
		least := queue.pop()
		filled += max(runs[least.run].pages[passed[least.run]].Size(), pageSize) // a page of long rows counts for more
		if passed[least.run]++; filled >= perStep*pageSize {
			filled = 0
			fence, err := pages.NewPage(row.Slice(least.page, least.row, least.row+1))
			if err != nil {
				return nil, err
			}
			m.cuts = append(m.cuts, cut{slices.Clone(passed), fence})
		}
		if err := queue.advance(least); err != nil {
			return nil, err
		}
	}
	m.cuts = append(m.cuts, cut{passed, nil})
	return m, nil
}

// fenceCursor is at one of a run's fences.
type fenceCursor struct {
	run    int
	pages  []*spill.Page // from the current one on
	reader *spill.Reader
	page   *vector.Batch
	row    int
}

// fenceQueue holds cursors in descending order of their fences.
type fenceQueue struct {
	keys    []Key
	cursors []*fenceCursor
}

func (q *fenceQueue) pop() *fenceCursor {
	least := q.cursors[len(q.cursors)-1]
	q.cursors = q.cursors[:len(q.cursors)-1]
	return least
}

// advance moves c to its next fence, or its first, and queues it if there is one.
func (q *fenceQueue) advance(c *fenceCursor) (err error) {
	if c.row++; c.page != nil && c.row == c.page.Len {
		c.reader.Release()
		c.pages[0].Free()
		c.pages, c.page = c.pages[1:], nil
	}
	if len(c.pages) == 0 {
		return nil
	}
	if c.page == nil {
		if c.page, err = c.reader.Read(c.pages[0]); err != nil {
			return err
		}
		c.row = 0
	}
	at, _ := slices.BinarySearchFunc(q.cursors, c, func(queued, c *fenceCursor) int {
		return compareRows(q.keys, c.page, c.row, queued.page, queued.row)
	})
	q.cursors = slices.Insert(q.cursors, at, c)
	return nil
}

func (m *merge) steps() int { return len(m.cuts) - 1 }

// free frees the pages that steps have left.
func (m *merge) free() {
	for _, r := range m.runs {
		rows.Free(slices.DeleteFunc(r.pages, func(p *spill.Page) bool { return p == nil }))
	}
	for _, c := range m.cuts[1 : len(m.cuts)-1] {
		c.fence.Free()
	}
}

// rowsBefore returns how many rows of the page that a cut goes through lie before its fence.
func (m *merge) rowsBefore(fence, page *vector.Batch) int {
	if fence == nil {
		return 0
	}
	return sort.Search(page.Len, func(row int) bool { return compareRows(m.Keys, page, row, fence, 0) >= 0 })
}

// merger is one driver's part in a merge.
type merger struct {
	*merge
	reader *rows.Reader
	fences [2]*spill.Reader
	rows   *vector.BatchBuilder
	sorter *sorter
	output func(b *vector.Batch, order []uint32) error
}

func (m *merge) newMerger(l *exec.Local, output func(*vector.Batch, []uint32) error) *merger {
	fences := [2]*spill.Reader{spill.NewReader(l.Account), spill.NewReader(l.Account)}
	return &merger{m, rows.NewReader(l), fences, vector.NewBatchBuilder(m.Types, l.Account), newSorter(l.Account), output}
}

func (m *merger) mergeAll() error {
	for step := range m.steps() {
		if err := m.mergeStep(step); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) mergeStep(step int) (err error) {
	m.rows.Reset()
	start, end := m.cuts[step], m.cuts[step+1]
	var fences [2]*vector.Batch
	for i, c := range [...]cut{start, end} {
		if c.fence == nil {
			continue
		}
		if fences[i], err = m.fences[i].Read(c.fence); err != nil {
			return err
		}
		defer m.fences[i].Release()
	}
	contributors := 0
	for i, r := range m.runs {
		before := m.rows.Len()
		first, last := int(start.pages[i]), int(end.pages[i])
		for p := first; p <= last && p < len(r.pages); p++ {
			err := m.reader.Page(r.pages[p], func(b *vector.Batch) error {
				from, to := 0, b.Len
				if p == first {
					from = m.rowsBefore(fences[0], b)
				}
				if p == last {
					to = m.rowsBefore(fences[1], b)
				}
				m.rows.AppendRange(b, from, to)
				return nil
			})
			if err != nil {
				return err
			}
			if first < p && p < last { // no other step reads it
				r.pages[p].Free()
				r.pages[p] = nil
			}
		}
		if m.rows.Len() > before {
			contributors++
		}
	}
	if m.rows.Len() == 0 {
		return nil
	}
	keys := m.Keys
	if contributors == 1 {
		keys = nil
	}
	return m.output(m.rows.Batch(), m.sorter.sort(m.rows.Batch(), keys))
}
