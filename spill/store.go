// Package spill is the page store in which blocking operators keep rows.
//
// A [Page] is an immutable, compact copy of a batch, in one block of memory
// without pointers. A query's [Store] is its budget's [memory.Evictor]: when the
// query or the pool runs short, whichever goroutine noticed writes pages to the
// query's one file and frees their blocks. Operators make pages through an
// [Owner] and read them through a [Reader], and never see where a page is.
//
// A page's layouts stay in memory, and stay counted: about 200 bytes and 48 for
// each column. Pages should therefore be as large as the limit allows.
package spill

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
)

// Options say whether, how and where a store spills.
type Options struct {
	Enabled   bool   // if false, nothing is evicted
	Force     bool   // if Enabled, every page goes to disk as it is made
	Codec     Codec  // LZ4 if empty
	Dir       string // made if missing; if empty, a temporary folder that is not in RAM
	DiskLimit int64  // the most bytes in the file; zero leaves only the disk's size
	FS        FS     // OS if nil
}

// Store holds the pages of one query. It is safe for concurrent use.
type Store struct {
	budget         *memory.Budget
	enabled, force bool
	file           file
	coders         coderPool
	err            atomic.Pointer[error]

	// mu also guards the pages' state. It is never held while compressing,
	// doing I/O or asking for memory.
	mu       sync.Mutex
	written  sync.Cond // signals the end of each write
	newest   *Page     // heads the list of pages that are only in memory
	writing  int64     // bytes of blocks on their way to disk
	freed    int64     // bytes of blocks freed so far
	accounts []*memory.Account
	closed   bool
}

// NewStore returns a store whose pages count against b, and makes it b's evictor.
// It touches no file until a page is evicted.
func NewStore(b *memory.Budget, opts Options) *Store {
	s := &Store{budget: b, enabled: opts.Enabled, force: opts.Enabled && opts.Force}
	s.written.L = &s.mu
	s.file.fs, s.file.dir, s.file.limit = cmp.Or(opts.FS, OS), opts.Dir, opts.DiskLimit
	if err := s.coders.init(b, cmp.Or(opts.Codec, LZ4)); err != nil {
		s.fail(err)
	}
	if s.enabled {
		b.SetEvictor(s)
	}
	return s
}

// Err returns the first failure of an eviction, which should end the store's
// query, whoever ran into it. A failed store evicts no more, so this error is
// the cause of any [memory.LimitError] that follows.
func (s *Store) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *Store) fail(err error) { s.err.CompareAndSwap(nil, &err) }

// Close waits for the evictions under way, then frees every page and the file.
// Call it after the query's last NewPage and Read, and before its budget closes.
// Evict, Free, Release and Close do nothing afterwards.
func (s *Store) Close() error {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	for s.writing > 0 {
		s.written.Wait()
	}
	accounts := s.accounts
	s.accounts, s.newest = nil, nil
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	for _, a := range accounts {
		a.Close()
	}
	s.coders.close()
	return s.file.close()
}

// Evict implements [memory.Evictor]. It takes the newest pages, so that the
// same old ones stay in memory however often all are read in order.
//
// What others are writing is part of the shortage that the caller saw. It counts
// toward n, and Evict waits for it.
func (s *Store) Evict(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for start := s.freed; s.freed-start < n && !s.closed && s.Err() == nil; {
		p := s.newest
		for p != nil && p.pins > 0 {
			p = p.older
		}
		switch {
		case p != nil && s.freed-start+s.writing < n:
			s.evict(p)
		case s.writing > 0:
			s.written.Wait()
		default:
			return
		}
	}
}

// evict writes p out, with s.mu released meanwhile. If that fails p stays in memory.
func (s *Store) evict(p *Page) {
	block, size := p.block, int64(cap(p.block))
	s.unlist(p)
	p.pins++
	s.writing += size
	s.mu.Unlock()

	var frames []frame
	defer func() { // also on a panic, which must not leave others waiting
		s.mu.Lock()
		p.frames = frames
		s.unpin(p)
		s.writing -= size
		s.written.Broadcast()
	}()
	frames, err := s.write(p, block)
	if err != nil {
		s.fail(err)
	}
}

func (s *Store) list(p *Page) {
	if p.older = s.newest; p.older != nil {
		p.older.newer = p
	}
	s.newest = p
}

// unlist takes p off the list, if it is on it.
func (s *Store) unlist(p *Page) {
	if p.older != nil {
		p.older.newer = p.newer
	}
	if p.newer != nil {
		p.newer.older = p.older
	} else if s.newest == p {
		s.newest = p.older
	}
	p.older, p.newer = nil, nil
}

// unpin gives back what p no longer needs, once its last user has left.
func (s *Store) unpin(p *Page) {
	if p.pins--; p.pins > 0 || s.closed {
		return
	}
	if p.dead || p.frames != nil {
		s.freed += int64(cap(p.block))
		memory.Free(p.owner.account, p.block)
		p.block = nil
	}
	if p.dead {
		s.file.release(p.frames)
		p.owner.account.Unreserve(p.heapSize())
		p.frames, p.layouts = nil, nil
	}
}

// overdraw counts n bytes of the Go heap without evicting and without refusing.
// The budget's next request makes room for them.
func overdraw(a *memory.Account, n int64) { a.Unreserve(-n) }
