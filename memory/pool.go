// Package memory counts and provides the bytes that an engine holds.
//
// A [Pool] is the limit for all queries and tables. Each query draws on it
// through a [Budget], which may have a limit of its own, and each of the
// query's operators and drivers allocates through an [Account], which frees
// whatever is left when it closes.
//
// There are two ways to ask. State that grows with the data is reserved first
// ([Account.Reserve], [TryAlloc]); a refusal changes nothing, and tells the
// operator to work in smaller pieces. Buffers whose size a batch bounds are
// simply taken ([Alloc]), and may overdraw the budget until the driver's next
// call of [Budget.Settle]. Either way a budget that runs short first evicts
// pages: its own, or those of the pool's largest holder.
//
// Allocations may live outside the Go heap. They must hold no pointers, and
// must not be used after their account closes.
package memory

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// LimitError reports a request that a limit does not allow.
type LimitError struct {
	Variable string // the variable that sets the limit
	Limit    int64
	Needed   int64 // what would have been in use had the request been granted
}

func (e *LimitError) Error() string {
	// Others may have freed memory since the refusal, but the request did not fit.
	needed, limit := FormatBytes(max(e.Needed, e.Limit)), FormatBytes(e.Limit)
	if needed == limit {
		needed = fmt.Sprintf("%s and %s more", limit, FormatBytes(max(e.Needed-e.Limit, 1)))
	}
	return fmt.Sprintf("out of memory: %s needed, but %s is %s", needed, e.Variable, limit)
}

// FormatBytes spells a size for people, in powers of 1,024.
func FormatBytes(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for size >= 1024 {
		size /= 1024
		unit++
	}
	return fmt.Sprintf("%.1f %cB", size, "KMGTPE"[unit])
}

// Pool is the memory of one or more engines. It is safe for concurrent use.
type Pool struct {
	limit  atomic.Int64
	used   atomic.Int64 // by budgets and tables
	wanted atomic.Int64 // by requests that wait for an eviction
	tables atomic.Int64
	free   freeList

	mu      sync.Mutex
	budgets []*Budget
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool {
	p := &Pool{}
	p.limit.Store(limit)
	return p
}

// Limit returns the pool's size.
func (p *Pool) Limit() int64 { return p.limit.Load() }

// SetLimit resizes the pool. Running queries see the change at their next request.
func (p *Pool) SetLimit(limit int64) { p.limit.Store(limit) }

// Used returns the bytes that queries and tables hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Charge counts n bytes of the Go heap that outlive a query, such as a table's
// segments, until they are given back with Credit. A refusal changes nothing.
func (p *Pool) Charge(n int64) error {
	if err := p.claim(n); err != nil {
		return err
	}
	p.tables.Add(n)
	return nil
}

// Credit undoes a Charge.
func (p *Pool) Credit(n int64) {
	p.tables.Add(-n)
	p.used.Add(-n)
}

// Trim returns the pool's idle blocks to the operating system.
func (p *Pool) Trim() { p.free.trim(0) }

// overdraft returns how far the pool is past its limit, or at most zero.
func (p *Pool) overdraft() int64 { return p.used.Load() - p.limit.Load() }

// claim counts n more bytes if evicting, the largest holder's pages first, can
// make room for them. It works as Budget.claimOwn does.
func (p *Pool) claim(n int64) error {
	if addWithin(&p.used, n, p.Limit()) {
		return nil
	}
	if n <= p.Limit() {
		p.wanted.Add(n)
		defer p.wanted.Add(-n)
		evict := func(b *Budget) bool { return b.evict(p.overdraft() + p.wanted.Load()) }
		for again := true; again; {
			again = slices.ContainsFunc(p.largestFirst(), evict)
			if addWithin(&p.used, n, p.Limit()) {
				return nil
			}
		}
	}
	return &LimitError{Variable: "engine_mem_limit", Limit: p.Limit(), Needed: p.Used() + n}
}

func (p *Pool) largestFirst() []*Budget {
	p.mu.Lock()
	budgets := slices.Clone(p.budgets)
	p.mu.Unlock()
	slices.SortStableFunc(budgets, func(a, b *Budget) int { return cmp.Compare(b.Used(), a.Used()) })
	return budgets
}

// fairShare is what each open budget gets if all want the most they can have.
func (p *Pool) fairShare() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.limit.Load()-p.tables.Load(), 0) / int64(max(len(p.budgets), 1))
}
