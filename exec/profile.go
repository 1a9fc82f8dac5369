package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
)

// Profile counts the work of one operator, over all its drivers and roles.
// Read it after the query has run.
type Profile struct {
	Rows, Batches atomic.Int64 // emitted
	Nanos         atomic.Int64 // spent in the operator itself, not waiting
	Drivers       atomic.Int64 // the most that worked on it at once
	Memory        memory.Meter
	Spill         spill.Usage

	mu       sync.Mutex
	counters []Counter
	pages    *spill.Owner
}

// Counter is a figure that is particular to one kind of operator.
type Counter struct {
	Name  string
	Value int64
}

// Add adds n to a counter. It takes a lock, so call it at most once a morsel.
func (p *Profile) Add(name string, n int64) {
	p.update(name, func(old int64) int64 { return old + n })
}

// Max raises a counter to at least n.
func (p *Profile) Max(name string, n int64) {
	p.update(name, func(old int64) int64 { return max(old, n) })
}

func (p *Profile) update(name string, f func(int64) int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.counters, func(c Counter) bool { return c.Name == name })
	if i < 0 {
		i, p.counters = len(p.counters), append(p.counters, Counter{Name: name})
	}
	p.counters[i].Value = f(p.counters[i].Value)
}

// Counters returns the counters in order of first use.
func (p *Profile) Counters() []Counter { return p.counters }

func (p *Profile) noteDrivers(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Drivers.Store(max(p.Drivers.Load(), n))
}

func (p *Profile) owner(store *spill.Store) *spill.Owner {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pages == nil {
		p.pages = store.NewOwner(&p.Memory, &p.Spill)
	}
	return p.pages
}
