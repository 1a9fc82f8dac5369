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
}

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

// Page is an immutable copy of a batch, in memory or on disk.
type Page struct {
	owner      *Owner
	layouts    []vector.Layout
	rows, size int

	// Guarded by the store's mutex. A pin keeps block and frames from being freed.
	block        []byte  // the columns, back to back; nil once evicted
	frames       []frame // nil until evicted
	older, newer *Page
	pins         int32 // readers, and the writer
	dead         bool
}

// NewPage copies in, which may have no columns, using scratch for conversions.
// If there is no room for the page it goes straight to disk, or, with spilling
// off, the error is a [*memory.LimitError]. Any other error is the store's.
func (o *Owner) NewPage(in *vector.Batch, scratch *vector.Buffer) (*Page, error) {
	s := o.store
	if err := s.Err(); err != nil {
		return nil, err
	}
	p := &Page{owner: o, rows: in.Len, layouts: make([]vector.Layout, len(in.Cols))}
	for i, v := range in.Cols {
		p.layouts[i].Type = v.Type
		p.layouts[i].Include(v)
		p.size += p.layouts[i].Size()
	}

	overdraw(o.account, p.heapSize())
	block, refusal := memory.TryAlloc[byte](o.account, p.size)
	if refusal != nil {
		if !s.enabled || s.Err() != nil {
			o.account.Unreserve(p.heapSize())
			return nil, cmp.Or(s.Err(), refusal)
		}
		block = memory.Alloc[byte](o.account, p.size)
	}
	p.block = block
	for i, v := range in.Cols {
		p.layouts[i].Put(block, 0, v, scratch)
		block = block[p.layouts[i].Size():]
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.enabled || p.size == 0: // it stays as it is
	case s.force || refusal != nil:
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
func (p *Page) Len() int { return p.rows }

// Size returns the bytes that the rows take in memory.
func (p *Page) Size() int { return p.size }

// Layouts describes the columns, for reading only, until the page is freed.
func (p *Page) Layouts() []vector.Layout { return p.layouts }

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

// heapSize estimates what the page takes of the Go heap, wherever its rows are.
func (p *Page) heapSize() int64 {
	const indexEntry = 64 // the account's for the block, or the file's for a hole beside it
	return int64(unsafe.Sizeof(*p)) + indexEntry +
		int64(len(p.layouts))*int64(unsafe.Sizeof(vector.Layout{})) +
		int64(frameCount(p.size))*int64(unsafe.Sizeof(frame{}))
}
