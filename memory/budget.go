package memory

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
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
// Someone has to run for an overdrawn pool to recover, so its largest holder
// never waits. It goes on while the overdraft is small, and otherwise fails.
func (b *Budget) Settle() (wait bool, err error) {
	if b.Used() <= b.limit && b.pool.overdraft() <= 0 {
		return false, nil
	}
	if err := b.makeRoom(); err != nil {
		return false, err
	}
	if err = b.pool.makeRoom(); err == nil {
		return false, nil
	}
	budgets := b.pool.largestFirst()
	switch {
	case budgets[0] != b:
		return true, nil
	case len(budgets) > 1 && b.pool.overdraft() <= b.pool.Limit()/8:
		return false, nil
	}
	return false, err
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

// grow counts n more bytes and evicts to make room for them. They stay counted
// even if it reports that there is no room.
func (b *Budget) grow(n int64) error {
	b.usage.used.Add(n)
	b.pool.used.Add(n)
	if err := b.makeRoom(); err != nil {
		return err
	}
	return b.pool.makeRoom()
}

func (b *Budget) shrink(n int64) {
	b.usage.used.Add(-n)
	b.pool.used.Add(-n)
}

func (b *Budget) makeRoom() error {
	b.evict(b.Used() - b.evictAt)
	if used := b.Used(); used > b.limit {
		return &LimitError{Variable: b.variable, Limit: b.limit, Needed: used}
	}
	return nil
}

func (b *Budget) evict(n int64) {
	if e := b.evictor.Load(); e != nil && n > 0 {
		(*e).Evict(n)
	}
}

// headroom is how many idle bytes the free list may keep while this budget
// maps new ones, so that resident memory respects the limits too.
func (b *Budget) headroom() int64 { return min(b.limit-b.Used(), -b.pool.overdraft()) }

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
