// Package spill is the page store in which blocking operators keep rows.
//
// A [Page] is an immutable, compact copy of a batch, in one block of memory
// without pointers. A query's [Store] is its budget's [memory.Evictor]: when the
// query or the pool runs short, whichever goroutine noticed writes pages to the
// query's one file and frees their blocks. Operators make pages through a
// [Writer] and read them through a [Reader], and never see where a page is.
package spill

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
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
	indexSize      atomic.Int64

	// mu also guards the pages' state. It is never held while compressing,
	// doing I/O or asking for memory.
	mu             sync.Mutex
	written        sync.Cond // signals the end of each write
	oldest, newest *Page     // the ends of the list of pages that are only in memory
	writing        int64     // bytes of blocks on their way to disk
	freed          int64     // bytes of blocks freed so far
	accounts       []*memory.Account
	closed         bool
	stored         int64           // pages that are only on disk
	index          *memory.Account // for what is left of those

	// dictionaries lists those that pages' codes name, after a nil. Tables own and count them.
	dictionaries []*vector.Dictionary
	numbers      map[*vector.Dictionary]int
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
	s.accounts, s.oldest, s.newest = nil, nil, nil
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

// Evict implements [memory.Evictor]. It takes the oldest pages, so that those
// which are read soon after they are made, as in an exchange, are never written.
//
// What others free meanwhile counts toward n. It waits for their writes only when
// it has no page to write itself, so that drivers compress side by side.
func (s *Store) Evict(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for start := s.freed; s.freed-start < n && !s.closed && s.Err() == nil; {
		switch pages := s.victims(); {
		case len(pages) > 0:
			s.evict(pages...)
		case s.writing > 0:
			s.written.Wait()
		default:
			return
		}
	}
}

// victims returns the oldest page that can be evicted and, if that is small, as
// many more small ones as fill a frame: one large write costs a third of what
// the same bytes do in small ones.
func (s *Store) victims() (pages []*Page) {
	room := min(frameSize, s.budget.Allowance()/32)
	for p := s.oldest; p != nil; p = p.resident.newer {
		if p.pins > 0 {
			continue
		}
		if room -= roundToGrain(int64(p.size)); room < 0 && len(pages) > 0 {
			break
		}
		if pages = append(pages, p); p.size > frameSize/3 {
			break
		}
	}
	return pages
}

// evict writes pages out, with s.mu released meanwhile. If that fails they stay in memory.
func (s *Store) evict(pages ...*Page) {
	size := int64(0)
	for _, p := range pages {
		s.unlist(p)
		p.pins++
		size += int64(cap(p.resident.block))
	}
	s.writing += size
	s.mu.Unlock()

	var frames []frame
	defer func() { // also on a panic, which must not leave others waiting
		s.mu.Lock()
		if len(frames) > len(pages) {
			pages[0].rest = new(frames[1:])
		}
		for i, p := range pages {
			if frames != nil {
				p.first = frames[i]
			}
			s.unpin(p)
		}
		s.writing -= size
		s.written.Broadcast()
	}()
	frames, err := s.write(pages)
	if err != nil {
		s.fail(err)
	}
}

func (s *Store) list(p *Page) {
	if p.resident.older = s.newest; s.newest != nil {
		s.newest.resident.newer = p
	} else {
		s.oldest = p
	}
	s.newest = p
}

// unlist takes p off the list, if it is on it.
func (s *Store) unlist(p *Page) {
	r := p.resident
	if r == nil {
		return
	}
	if r.older != nil {
		r.older.resident.newer = r.newer
	} else if s.oldest == p {
		s.oldest = r.newer
	}
	if r.newer != nil {
		r.newer.resident.older = r.older
	} else if s.newest == p {
		s.newest = r.older
	}
	r.older, r.newer = nil, nil
}

// unpin gives back what p no longer needs, once its last user has left.
func (s *Store) unpin(p *Page) {
	if p.pins--; p.pins > 0 || s.closed || p.size == 0 {
		return
	}
	if r := p.resident; r != nil && (p.dead || p.isStored()) {
		s.freed += int64(cap(r.block))
		memory.Free(p.owner.account, r.block)
		p.owner.account.Unreserve(residentHeapSize)
		p.resident = nil
		if p.isStored() {
			s.countStored(1)
		}
	}
	if p.dead && p.isStored() {
		s.file.release(p.frames(new([1]frame)))
		p.first, p.rest = frame{}, nil
		s.countStored(-1)
	}
}

// countStored charges the budget for what evicted pages leave on the heap, up to
// an eighth of its allowance. Past that a query would have to fail for its index
// alone, which is about a two-hundredth of what it has spilled.
func (s *Store) countStored(change int64) {
	if s.index == nil {
		s.index = s.budget.NewAccount(nil)
		s.accounts = append(s.accounts, s.index)
	}
	s.stored += change
	size := min(s.stored*pageHeapSize, s.budget.Allowance()/8)
	s.index.Overdraw(size - s.indexSize.Swap(size))
}

// IndexSize returns the bytes that the budget is charged for pages that are on disk.
func (s *Store) IndexSize() int64 { return s.indexSize.Load() }

// number returns d's place in the list of dictionaries.
func (s *Store) number(d *vector.Dictionary) int {
	if d == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.numbers == nil {
		s.numbers, s.dictionaries = map[*vector.Dictionary]int{}, []*vector.Dictionary{nil}
	}
	if s.numbers[d] == 0 {
		s.numbers[d], s.dictionaries = len(s.dictionaries), append(s.dictionaries, d)
	}
	return s.numbers[d]
}
