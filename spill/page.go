package spill

import (
	"cmp"
	"sync/atomic"
	"unsafe"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Usage counts what has been written to disk.
type Usage struct {
	Pages       atomic.Int64
	RawBytes    atomic.Int64 // before compression
	StoredBytes atomic.Int64 // after it
}

// Owner is one operator's handle on a store. It is safe for concurrent use.
type Owner struct {
	store   *Store
	account *memory.Account
	usage   *Usage
	history history
	forced  atomic.Bool
}

// Force sends the owner's pages to disk as they are made, as Options.Force does for all.
func (o *Owner) Force() { o.forced.Store(true) }

// NewOwner returns a handle whose memory meter follows, and whose writes usage
// counts. Either may be nil.
func (s *Store) NewOwner(meter *memory.Meter, usage *Usage) *Owner {
	if usage == nil {
		usage = new(Usage)
	}
	o := &Owner{store: s, account: s.budget.NewAccount(meter), usage: usage}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts = append(s.accounts, o.account)
	return o
}

// Page is an immutable copy of a batch, in memory or on disk. Its block is a
// header for each column, then the columns back to back. Once that is on disk
// only this struct is left, so it is kept small: a query may have millions.
type Page struct {
	owner         *Owner
	size          int // of the block
	rows, columns int32

	// Guarded by the store's mutex. A pin keeps the block and frames from being freed.
	pins     int32 // readers, and the writer
	dead     bool
	resident *resident // nil once evicted
	first    frame     // empty until evicted
	rest     *[]frame  // nil unless there are more
}

// resident is what a page has while it is in memory.
type resident struct {
	block        []byte
	older, newer *Page
}

// What a page takes of the Go heap: always, with its place in a list, and while
// it is resident, with the account's entry for its block.
const (
	pageHeapSize     = int64(unsafe.Sizeof(Page{})) + 8
	residentHeapSize = pageHeapSize + int64(unsafe.Sizeof(resident{})) + 64
)

// header is a column's layout in a block.
type header struct {
	vector.Shape
	dictionary int // a place in the store's list
}

func (p *Page) split(block []byte) (headers []header, columns []byte) {
	size := int(p.columns) * int(unsafe.Sizeof(header{}))
	return memory.Cast[header](block[:size]), block[size:]
}

func (p *Page) isStored() bool { return p.first.size > 0 }

// frames returns where the block is on disk, using room if that suffices.
func (p *Page) frames(room *[1]frame) []frame {
	if p.rest != nil {
		return append([]frame{p.first}, *p.rest...)
	}
	room[0] = p.first
	return room[:]
}

// Writer makes pages for one goroutine.
type Writer struct {
	owner   *Owner
	layouts []vector.Layout
	scratch vector.Buffer
}

// NewWriter returns a writer whose buffers come from a.
func (o *Owner) NewWriter(a *memory.Account) *Writer {
	return &Writer{owner: o, scratch: vector.Buffer{Account: a}}
}

// Layouts describes the columns of the last page made.
func (w *Writer) Layouts() []vector.Layout { return w.layouts }

// NewPage copies in, which may have no columns. If there is no room for the page
// it goes straight to disk, or, with spilling off, the error is a
// [*memory.LimitError]. Any other error is the store's.
func (w *Writer) NewPage(in *vector.Batch) (*Page, error) {
	o, s := w.owner, w.owner.store
	if err := s.Err(); err != nil {
		return nil, err
	}
	p := &Page{owner: o, rows: int32(in.Len), columns: int32(len(in.Cols)), size: len(in.Cols) * int(unsafe.Sizeof(header{}))}
	w.layouts = w.layouts[:0]
	for i, v := range in.Cols {
		w.layouts = append(w.layouts, vector.Describe(v))
		p.size += w.layouts[i].Size()
	}

	block, refusal := memory.TryAlloc[byte](o.account, p.size)
	if refusal != nil {
		if !s.enabled || s.Err() != nil {
			return nil, cmp.Or(s.Err(), refusal)
		}
		block = memory.Alloc[byte](o.account, p.size)
	}
	p.resident = &resident{block: block}
	headers, columns := p.split(block)
	for i, v := range in.Cols {
		headers[i] = header{w.layouts[i].Shape, s.number(w.layouts[i].Dict)}
		w.layouts[i].Put(columns, 0, v, &w.scratch)
		columns = columns[w.layouts[i].Size():]
	}
	if p.size == 0 {
		return p, nil // there is nothing to evict or to count
	}
	o.account.Overdraw(residentHeapSize)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.enabled: // it stays as it is
	case s.force || o.forced.Load() || refusal != nil:
		s.evict(p)
	default:
		s.list(p)
	}
	if err := s.Err(); err != nil {
		p.free()
		return nil, err
	}
	return p, nil
}

// Len returns the number of rows.
func (p *Page) Len() int { return int(p.rows) }

// Size returns the bytes that the rows take in memory.
func (p *Page) Size() int { return p.size }

// Free gives up the page's memory and disk space, as soon as no reader holds it.
func (p *Page) Free() {
	s := p.owner.store
	s.mu.Lock()
	defer s.mu.Unlock()
	p.free()
}

func (p *Page) free() {
	if s := p.owner.store; !p.dead {
		s.unlist(p)
		p.dead = true
		p.pins++
		s.unpin(p)
	}
}
