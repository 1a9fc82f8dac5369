// Package rows keeps an operator's rows in pages: as a list, or partitioned by hash.
package rows

import (
	"slices"
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// List is a sequence of pages. Drivers may add to it at once; its other methods
// are for when they have stopped. The zero List is empty.
type List struct {
	mu      sync.Mutex
	pages   []*spill.Page
	rows    int
	layouts []vector.Layout // of the columns, were the pages one
}

// Write adds a page with the rows of b.
func (l *List) Write(w *spill.Writer, b *vector.Batch) error {
	page, err := w.NewPage(b)
	if err == nil {
		l.add([]*spill.Page{page}, b.Len, w.Layouts())
	}
	return err
}

// Absorb moves the pages of other to the end of l.
func (l *List) Absorb(other *List) {
	l.add(other.pages, other.rows, other.layouts)
	other.Take()
}

// Adopt adds a page, whose rows are b.
func (l *List) Adopt(page *spill.Page, b *vector.Batch) {
	layouts := make([]vector.Layout, len(b.Cols))
	for c, v := range b.Cols {
		layouts[c] = vector.Describe(v)
	}
	l.add([]*spill.Page{page}, b.Len, layouts)
}

func (l *List) add(pages []*spill.Page, rows int, layouts []vector.Layout) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pages, l.rows = append(l.pages, pages...), l.rows+rows
	if len(l.layouts) == 0 {
		l.layouts = slices.Clone(layouts)
		return
	}
	for c := range layouts {
		l.layouts[c].Merge(&layouts[c])
	}
}

// Take empties the list and returns its pages, which the caller then owns.
func (l *List) Take() []*spill.Page {
	pages := l.pages
	l.pages, l.rows, l.layouts = nil, 0, nil
	return pages
}

// Pages returns the pages, for reading only.
func (l *List) Pages() []*spill.Page { return slices.Clip(l.pages) }

// Rows returns the number of rows.
func (l *List) Rows() int { return l.rows }

// Layout describes a column of a list that has rows, were its pages one.
func (l *List) Layout(column int) *vector.Layout { return &l.layouts[column] }

// Size returns about the bytes that Concat takes.
func (l *List) Size() (size int64) {
	for c := range l.layouts {
		size += int64(l.layouts[c].Size())
	}
	return size
}

// Free frees the pages and empties the list.
func (l *List) Free() { Free(l.Take()) }

// Free frees pages.
func Free(pages []*spill.Page) {
	for _, p := range pages {
		p.Free()
	}
}

// Reader reads pages for one driver.
type Reader struct {
	local *exec.Local
	pages *spill.Reader
	parts vector.BatchBuffer
}

// NewReader returns a reader whose buffers come from l's account.
func NewReader(l *exec.Local) *Reader {
	return &Reader{local: l, pages: spill.NewReader(l.Account), parts: vector.BatchBuffer{Account: l.Account}}
}

// Page lends visit the whole of a page.
func (r *Reader) Page(p *spill.Page, visit exec.Emit) error {
	if err := r.local.Check(); err != nil {
		return err
	}
	b, err := r.pages.Read(p)
	if err != nil {
		return err
	}
	defer r.pages.Release()
	return visit(b)
}

// Scan lends visit the rows of pages in order, in batches of the query's size.
func (r *Reader) Scan(pages []*spill.Page, visit exec.Emit) error {
	cut := func(b *vector.Batch) error {
		for _, part := range r.parts.Parts(b, r.local.BatchSize()) {
			if err := visit(part); err != nil {
				return err
			}
		}
		return nil
	}
	for _, p := range pages {
		if err := r.Page(p, cut); err != nil {
			return err
		}
	}
	return nil
}

// Drain is Scan, but frees each page once it is read.
func (r *Reader) Drain(pages []*spill.Page, visit exec.Emit) error {
	for i, p := range pages {
		if err := r.Scan(pages[i:i+1], visit); err != nil {
			return err
		}
		p.Free()
	}
	return nil
}

// Concat moves a list's rows into one compact batch in a's memory.
func (r *Reader) Concat(list *List, types []vector.Type, a *memory.Account) (*vector.Batch, error) {
	layouts := make([]vector.Layout, len(types))
	copy(layouts, list.layouts)
	if slices.ContainsFunc(layouts, func(l vector.Layout) bool { return l.IsEstimate() }) {
		clear(layouts)
		err := r.Scan(list.pages, func(b *vector.Batch) error {
			for c, v := range b.Cols {
				layouts[c].Include(v)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for c, t := range types {
		layouts[c].Type = t
	}
	blocks := make([][]byte, len(types))
	for c := range blocks {
		var err error
		if blocks[c], err = memory.TryAlloc[byte](a, layouts[c].Size()); err != nil {
			return nil, err
		}
	}

	all := &vector.Batch{Cols: make([]*vector.Vector, len(types))}
	scratch := vector.Buffer{Account: a.Sibling()}
	defer scratch.Account.Close()
	for _, p := range list.Take() {
		err := r.Page(p, func(b *vector.Batch) error {
			for c, v := range b.Cols {
				layouts[c].Put(blocks[c], all.Len, v, &scratch)
			}
			all.Len += b.Len
			return nil
		})
		if err != nil {
			return nil, err
		}
		p.Free()
	}
	for c := range all.Cols {
		v := layouts[c].View(blocks[c])
		all.Cols[c] = &v
	}
	return all, nil
}

// Pick sets dst to the listed columns of b, and returns it.
func Pick(dst []*vector.Vector, b *vector.Batch, columns []int) []*vector.Vector {
	dst = dst[:0]
	for _, c := range columns {
		dst = append(dst, b.Cols[c])
	}
	return dst
}

// Sequence returns the numbers from 0 to n-1.
func Sequence(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}
