package memory

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Limit bounds one budget. The zero Limit leaves only the pool's.
type Limit struct {
	Bytes    int64
	Variable string  // names the limit in errors
	EvictAt  float64 // the share of Bytes at which eviction starts; zero means all of it
}

// Evictor frees memory on demand, by writing pages to disk.
type Evictor interface {
	// Evict frees about n bytes, or as many as it can. Any goroutine may call
	// it, those of other queries included, and it must not wait for memory.
	Evict(n int64)
}

// Budget is the memory of one query. It is safe for concurrent use.
type Budget struct {
	pool     *Pool
	limit    int64
	evictAt  int64
	variable string
	evictor  atomic.Pointer[Evictor]
	usage    Meter
	wanted   atomic.Int64 // by requests that wait for an eviction
	shrinks  atomic.Int64 // counts the times that memory came back

	// When it began, and last came, to find the pool overdrawn. Guarded by the pool's mutex.
	firstShort, lastShort time.Time

	mu       sync.Mutex
	accounts map[*Account]struct{}
}

// NewBudget opens a budget, which the caller must close.
func (p *Pool) NewBudget(limit Limit) *Budget {
	b := &Budget{pool: p, limit: math.MaxInt64, evictAt: math.MaxInt64, variable: limit.Variable, accounts: map[*Account]struct{}{}}
	if limit.Bytes > 0 {
		b.limit, b.evictAt = limit.Bytes, limit.Bytes
		if limit.EvictAt > 0 && limit.EvictAt < 1 {
			b.evictAt = int64(float64(limit.Bytes) * limit.EvictAt)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budgets = append(p.budgets, b)
	return b
}

// SetEvictor names who is asked for memory when this budget or its pool runs short.
func (b *Budget) SetEvictor(e Evictor) { b.evictor.Store(&e) }

// Used returns the bytes held now.
func (b *Budget) Used() int64 { return b.usage.Used() }

// Peak returns the most bytes held at once.
func (b *Budget) Peak() int64 { return b.usage.Peak() }

// Allowance is what the query should plan to stay within: its limit, or its
// fair share of the pool if that is less. It moves as other queries come and go.
func (b *Budget) Allowance() int64 { return min(b.limit, b.pool.fairShare()) }

// Settle answers for what Alloc has overdrawn. An error ends the query. If wait
// is true, other queries hold what this one needs: pause, and ask again.
//
// Someone has to run for an overdrawn pool to recover, so the largest holder that
// is running never waits. It goes on while the overdraft is small, and otherwise fails.
func (b *Budget) Settle() (wait bool, err error) {
	if b.Used() <= b.limit && b.pool.overdraft() <= 0 {
		return false, nil
	}
	if err := b.claimOwn(0); err != nil {
		return false, err
	}
	if err = b.pool.claim(0); err == nil {
		return false, nil
	}
	budgets := b.pool.largestFirst()
	switch {
	case b.awaits(budgets[:max(slices.Index(budgets, b), 0)]):
		return true, nil
	case len(budgets) > 1 && b.pool.overdraft() <= b.pool.Limit()/8:
		return false, nil
	}
	return false, err
}

// patience is how long a budget may go without settling and still count as
// running. One whose caller has stopped reading results never does.
const patience = 250 * time.Millisecond

// awaits notes that b has found the pool overdrawn, and reports whether any of others may be running.
func (b *Budget) awaits(others []*Budget) bool {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	now := time.Now()
	if now.Sub(b.lastShort) > patience {
		b.firstShort = now
	}
	b.lastShort = now
	return slices.ContainsFunc(others, func(o *Budget) bool {
		return now.Sub(b.firstShort) < patience || now.Sub(o.lastShort) < patience
	})
}

// Close frees what the budget's accounts still hold. Nothing may be using it.
func (b *Budget) Close() {
	b.mu.Lock()
	accounts := b.accounts
	b.accounts = nil
	b.mu.Unlock()
	for a := range accounts {
		a.Close()
	}
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budgets = slices.DeleteFunc(p.budgets, func(other *Budget) bool { return other == b })
}

// claim counts n more bytes if evicting can make room for them. Until then they
// are only wanted, so a request that is refused cannot make another one fail.
func (b *Budget) claim(n int64) error {
	if err := b.claimOwn(n); err != nil {
		return err
	}
	err := b.pool.claim(n)
	if err != nil {
		b.usage.used.Add(-n)
	}
	return err
}

// claimOwn is claim, but leaves the pool alone. Others may take the room that it
// makes, so it tries until there is nothing left to evict.
func (b *Budget) claimOwn(n int64) error {
	if addWithin(&b.usage.used, n, b.evictAt) {
		return nil
	}
	if n <= b.limit {
		b.wanted.Add(n)
		defer b.wanted.Add(-n)
		for again := true; again; {
			again = b.evict(b.Used() + b.wanted.Load() - b.evictAt)
			if addWithin(&b.usage.used, n, b.limit) {
				return nil
			}
		}
	}
	return &LimitError{Variable: b.variable, Limit: b.limit, Needed: b.Used() + n}
}

// addWithin adds n to used unless the sum would pass limit.
func addWithin(used *atomic.Int64, n, limit int64) bool {
	for old := used.Load(); old <= limit-n; old = used.Load() {
		if used.CompareAndSwap(old, old+n) {
			return true
		}
	}
	return false
}

// overdraw counts n more bytes, whether or not evicting makes room for them.
func (b *Budget) overdraw(n int64) {
	b.usage.used.Add(n)
	b.pool.used.Add(n)
	// Settle reports what is still missing.
	_ = b.claimOwn(0)
	_ = b.pool.claim(0)
}

func (b *Budget) shrink(n int64) {
	b.usage.used.Add(-n)
	b.pool.used.Add(-n)
	if n > 0 {
		b.shrinks.Add(1)
	}
}

// evict asks for n bytes. It reports false if some were needed and none came.
func (b *Budget) evict(n int64) bool {
	if n <= 0 {
		return true
	}
	e, before := b.evictor.Load(), b.shrinks.Load()
	if e == nil {
		return false
	}
	(*e).Evict(n)
	return b.shrinks.Load() != before
}

// block returns a block of a blockSize. So that resident memory respects the limits
// too, idle pages are kept only within them, and a sixteenth more, which saves
// faulting in again what was only just let go.
func (b *Budget) block(size int) block {
	limit := min(b.limit, b.pool.Limit())
	return b.pool.free.get(size, limit >= roomyLimit, limit-b.Used()+limit/16, b.pool.Limit()/16-b.pool.overdraft())
}

// Meter follows the use and peak of a group of accounts. The zero Meter is ready to use.
type Meter struct{ used, peak atomic.Int64 }

// Used returns the bytes held now.
func (m *Meter) Used() int64 { return m.used.Load() }

// Peak returns the most bytes held at once.
func (m *Meter) Peak() int64 { return m.peak.Load() }

// Add counts n bytes, which may be negative.
func (m *Meter) Add(n int64) {
	if m == nil {
		return
	}
	used := m.used.Add(n)
	for peak := m.peak.Load(); used > peak && !m.peak.CompareAndSwap(peak, used); {
		peak = m.peak.Load()
	}
}
