package exec

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// timeSlice is how long a driver runs before it offers its slot to others.
const timeSlice = time.Millisecond

// cores is shared by all engines of the process, as the cores themselves are.
var cores slots

// slots lets GOMAXPROCS drivers run at once. A free slot goes to the waiting
// driver whose query has run least, so a short query passes long ones.
type slots struct {
	contended atomic.Bool

	mu      sync.Mutex
	taken   int
	waiting []*waiter // in the order they will be served
}

type waiter struct {
	rank    time.Duration
	granted chan struct{}
}

// maxHandicap caps how far a query's running time sets it back in the queue, so
// that a stream of short queries cannot starve a long one.
const maxHandicap = 100 * time.Millisecond

// acquire takes a slot, even if ctx ends first: the driver is then about to stop.
func (s *slots) acquire(ctx context.Context, ranFor time.Duration) {
	s.mu.Lock()
	if s.taken < runtime.GOMAXPROCS(0) {
		s.taken++
		s.mu.Unlock()
		return
	}
	w := &waiter{rank: now() + min(ranFor, maxHandicap), granted: make(chan struct{})}
	at, _ := slices.BinarySearchFunc(s.waiting, w.rank, func(w *waiter, rank time.Duration) int { return cmp.Compare(w.rank, rank) })
	s.waiting = slices.Insert(s.waiting, at, w)
	s.contended.Store(true)
	s.mu.Unlock()

	select {
	case <-w.granted:
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if at := slices.Index(s.waiting, w); at >= 0 {
			s.remove(at)
			s.taken++
		}
	}
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 || s.taken > runtime.GOMAXPROCS(0) {
		s.taken--
		return
	}
	close(s.waiting[0].granted)
	s.remove(0)
}

// wantedBy reports whether a driver is waiting that would be served before one
// whose query has run for ranFor.
func (s *slots) wantedBy(ranFor time.Duration) bool {
	if !s.contended.Load() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting) > 0 && s.waiting[0].rank <= now()+min(ranFor, maxHandicap)
}

func (s *slots) remove(at int) {
	s.waiting = slices.Delete(s.waiting, at, at+1)
	s.contended.Store(len(s.waiting) > 0)
}

var epoch = time.Now()

// now reads the monotonic clock alone, which is cheaper than time.Now.
func now() time.Duration { return time.Since(epoch) }
