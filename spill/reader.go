package spill

import (
	"errors"
	"slices"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

var errGone = errors.New("spill: reading a page that has been freed")

// Reader reads pages, one at a time. It is for one goroutine, but any number of
// readers may read one page, at once or again.
type Reader struct {
	account *memory.Account
	pinned  *Page
	buffer  []byte
	vectors []vector.Vector
	batch   vector.Batch
}

// NewReader returns a reader whose buffer, the size of one page, comes from a.
func NewReader(a *memory.Account) *Reader { return &Reader{account: a} }

// Read returns p's rows, which are valid until the next Read or Release.
// A page in memory is kept there meanwhile; one on disk is copied, and stays there.
func (r *Reader) Read(p *Page) (*vector.Batch, error) {
	r.Release()
	s := p.owner.store
	s.mu.Lock()
	if p.dead || s.closed {
		s.mu.Unlock()
		return nil, errGone
	}
	p.pins++
	var block []byte
	if p.resident != nil {
		block = p.resident.block
	}
	var room [1]frame
	frames, dictionaries := p.frames(&room), s.dictionaries
	s.mu.Unlock()
	r.pinned = p

	if block == nil && p.size > 0 {
		r.buffer = memory.Resize(r.account, r.buffer, p.size)
		block = r.buffer
		if err := s.read(block, frames); err != nil {
			r.Release()
			return nil, err
		}
	}
	headers, columns := p.split(block)
	r.vectors = slices.Grow(r.vectors[:0], len(headers))[:len(headers)]
	r.batch = vector.Batch{Len: p.Len(), Cols: r.batch.Cols[:0]}
	for i, h := range headers {
		layout := vector.Layout{Shape: h.Shape}
		if h.dictionary > 0 {
			layout.Dict = dictionaries[h.dictionary]
		}
		r.vectors[i] = layout.View(columns)
		r.batch.Cols = append(r.batch.Cols, &r.vectors[i])
		columns = columns[layout.Size():]
	}
	return &r.batch, nil
}

// Release lets go of the last page read. The reader may be used again.
func (r *Reader) Release() {
	if r.pinned == nil {
		return
	}
	s := r.pinned.owner.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unpin(r.pinned)
	r.pinned = nil
}
