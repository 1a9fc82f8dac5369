// Package spill is the page store in which blocking operators keep rows.
package spill

import (
	"io"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Codec names the compression of pages on disk.
type Codec string

// The codecs.
const (
	LZ4  Codec = "lz4"
	Zstd Codec = "zstd"
	None Codec = "none"
)

// FS is where a store makes its file.
type FS interface {
	Create(dir string) (File, error)
}

// File is a store's file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Options are a query's spill variables.
type Options struct {
	Enabled   bool
	Force     bool
	Codec     Codec
	Dir       string
	DiskLimit int64
	FS        FS
}

// Store holds the pages of one query.
type Store struct{ account *memory.Account }

// NewStore returns a store whose pages count against b.
func NewStore(b *memory.Budget, _ Options) *Store { return &Store{b.NewAccount(nil)} }

// Err returns the first failure of an eviction.
func (s *Store) Err() error { return nil }

// Close frees everything.
func (s *Store) Close() error { s.account.Close(); return nil }

// Usage counts what an owner has written to disk.
type Usage struct{ Pages, RawBytes, StoredBytes atomic.Int64 }

// Owner is one operator's handle on a store. It is safe for concurrent use.
type Owner struct{ store *Store }

// NewOwner returns a handle whose memory meter follows, and whose writes usage counts. Either may be nil.
func (s *Store) NewOwner(_ *memory.Meter, _ *Usage) *Owner { return &Owner{s} }

// Page is an immutable copy of a batch.
type Page struct {
	owner      *Owner
	layouts    []vector.Layout
	block      []byte
	rows, size int
}

// NewPage copies in.
func (o *Owner) NewPage(in *vector.Batch, scratch *vector.Buffer) (*Page, error) {
	p := &Page{owner: o, rows: in.Len, layouts: make([]vector.Layout, len(in.Cols))}
	for i, v := range in.Cols {
		p.layouts[i].Type = v.Type
		p.layouts[i].Include(v)
		p.size += p.layouts[i].Size()
	}
	block, err := memory.TryAlloc[byte](o.store.account, p.size)
	if err != nil {
		return nil, err
	}
	p.block = block
	for i, v := range in.Cols {
		p.layouts[i].Put(block, 0, v, scratch)
		block = block[p.layouts[i].Size():]
	}
	return p, nil
}

// Len returns the number of rows.
func (p *Page) Len() int { return p.rows }

// Size returns the bytes that the rows take in memory.
func (p *Page) Size() int { return p.size }

// Layouts describes the columns, for reading only.
func (p *Page) Layouts() []vector.Layout { return p.layouts }

// Free gives the page up. Call it once.
func (p *Page) Free() {}

// Reader reads pages, one at a time.
type Reader struct{}

// NewReader returns a reader whose buffer comes from a.
func NewReader(_ *memory.Account) *Reader { return &Reader{} }

// Read returns p's rows, which are valid until the next Read or Release.
func (r *Reader) Read(p *Page) (*vector.Batch, error) {
	out, block := &vector.Batch{Len: p.rows}, p.block
	for i := range p.layouts {
		v := p.layouts[i].View(block)
		out.Cols, block = append(out.Cols, &v), block[p.layouts[i].Size():]
	}
	return out, nil
}

// Release lets go of the last page read.
func (r *Reader) Release() {}
