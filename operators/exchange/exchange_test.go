package exchange_test

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/vector"
)

const (
	drivers   = 5
	batchRows = 100
	endless   = 1 << 30
)

func run(t *testing.T, p *exec.Pipeline) error {
	budget := memory.NewPool(1 << 30).NewBudget(memory.Limit{})
	defer budget.Close()
	q := exec.NewQuery(exec.Config{Budget: budget, BatchSize: batchRows, Drivers: drivers})
	return errors.Join(q.Run(t.Context(), p), q.Close())
}

// counter is the source of the integers from zero, and of their remainders by keys. Every third morsel is empty.
type counter struct {
	morsels, batches int // of each
	emitted          atomic.Int64
}

const keys = 37

func (c *counter) stream() *exec.Stream { return exec.From(c, new(exec.Profile)) }

func (c *counter) all() []int64 {
	all := make([]int64, c.morsels*c.batches*batchRows)
	for i := range all {
		all[i] = int64(i)
	}
	return all
}

func (c *counter) Open(*exec.Local) (int, error) { return c.morsels / 2 * 3, nil }
func (c *counter) Close()                        {}

func (c *counter) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	buffers := vector.NewBuffers(l.Account, 2)
	return func(morsel int) error {
		for b := 0; b < c.batches && morsel%3 < 2; b++ {
			numbers, ints := buffers[0].NewInts(vector.BigInt.Type(), batchRows)
			remainders, rest := buffers[1].NewInts(vector.BigInt.Type(), batchRows)
			for i := range ints {
				ints[i] = int64(((morsel-morsel/3)*c.batches+b)*batchRows + i)
				rest[i] = ints[i] % keys
			}
			numbers.Bounds, remainders.Bounds = vector.Bounds{Min: ints[0], Max: ints[batchRows-1]}, vector.Bounds{Max: keys}
			l.Block(runtime.Gosched) // mixes the drivers up
			c.emitted.Add(1)
			if err := emit(&vector.Batch{Len: batchRows, Cols: []*vector.Vector{numbers, remainders}}); err != nil {
				return err
			}
		}
		return nil
	}
}

func appendNumbers(to []int64, b *vector.Batch) []int64 {
	for i := range b.Len {
		to = append(to, b.Cols[0].Int(i))
	}
	return to
}

// collect returns what a stream emits, which must be one batch at a time.
func collect(t *testing.T, s *exec.Stream) (got []int64) {
	var inside atomic.Bool
	err := run(t, s.Into(exchange.Callback(func(b *vector.Batch) error {
		if inside.Swap(true) {
			return errors.New("two batches came at once")
		}
		defer inside.Store(false)
		runtime.Gosched()
		got = appendNumbers(got, b)
		return nil
	}), new(exec.Profile)))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func gathered(s *exec.Stream) *exec.Stream { return s.Through(&exchange.Gather{}, new(exec.Profile)) }

func queued(s *exec.Stream, routing exchange.Routing, receivers int) *exec.Stream {
	q, profile := exchange.NewQueue(routing, []int{1}, receivers), new(exec.Profile)
	return exec.FromExchange(q, profile, s.Into(q, profile))
}

func TestGatherKeepsTheOrderOfSourcesAndMorsels(t *testing.T) {
	a, b := &counter{morsels: 60, batches: 3}, &counter{morsels: 20, batches: 7}
	got := collect(t, gathered(a.stream().Concat((&counter{}).stream()).Concat(b.stream())))
	if !slices.Equal(got, slices.Concat(a.all(), b.all())) {
		t.Errorf("the %d rows are not those of the sources in order", len(got))
	}
}

func TestBufferKeepsOrder(t *testing.T) {
	c, buffer, profile := &counter{morsels: 100, batches: 8}, &exchange.Buffer{}, new(exec.Profile)
	got := collect(t, gathered(exec.From(buffer, profile).After(gathered(c.stream()).Into(buffer, profile))))
	if !slices.Equal(got, c.all()) {
		t.Errorf("the %d rows are not those of the source in order", len(got))
	}
}

func TestFunnelEmitsOneAtATime(t *testing.T) {
	c := &counter{morsels: 40, batches: 5}
	got := collect(t, queued(c.stream(), exchange.RoundRobin, 4).Through(exchange.NewFunnel(), new(exec.Profile)))
	if slices.Sort(got); !slices.Equal(got, c.all()) {
		t.Errorf("the %d rows are not those of the source", len(got))
	}
}

// inboxes is the sink that keeps each morsel's rows apart.
type inboxes struct {
	mu   sync.Mutex
	rows [][]int64
}

func (in *inboxes) Finish(*exec.Local) error { return nil }

func (in *inboxes) NewConsumer(l *exec.Local) exec.Consumer {
	return exec.ConsumerFunc(func(b *vector.Batch) error {
		in.mu.Lock()
		defer in.mu.Unlock()
		receiver, _ := l.Morsel()
		in.rows[receiver] = appendNumbers(in.rows[receiver], b)
		return nil
	})
}

func TestRoutings(t *testing.T) {
	const receivers = 4
	for _, routing := range []exchange.Routing{exchange.RoundRobin, exchange.Shuffle, exchange.Broadcast} {
		t.Run(routing.String(), func(t *testing.T) {
			c, got := &counter{morsels: 20, batches: 6}, &inboxes{rows: make([][]int64, receivers)}
			if err := run(t, queued(c.stream(), routing, receivers).Into(got, new(exec.Profile))); err != nil {
				t.Fatal(err)
			}
			all, receiverOf := c.all(), map[int64]int{}
			for receiver, rows := range got.rows {
				slices.Sort(rows)
				if len(rows) == 0 || routing == exchange.RoundRobin && len(rows) != len(all)/receivers || routing == exchange.Broadcast && !slices.Equal(rows, all) {
					t.Errorf("receiver %d got %d of %d rows", receiver, len(rows), len(all))
				}
				for _, x := range rows {
					if other, seen := receiverOf[x%keys]; routing == exchange.Shuffle && seen && other != receiver {
						t.Fatalf("key %d went to receivers %d and %d", x%keys, other, receiver)
					}
					receiverOf[x%keys] = receiver
				}
			}
			if routing != exchange.Broadcast && !slices.Equal(slices.Sorted(slices.Values(slices.Concat(got.rows...))), all) {
				t.Error("together, the receivers didn't get each row once")
			}
		})
	}
}

// TestAStalledReaderStopsTheSource also checks that the drivers that wait are woken when the reader gives up.
func TestAStalledReaderStopsTheSource(t *testing.T) {
	errGone := errors.New("gone")
	funnelled := func(routing exchange.Routing) func(*exec.Stream) *exec.Stream {
		return func(s *exec.Stream) *exec.Stream {
			return queued(s, routing, 3).Through(exchange.NewFunnel(), new(exec.Profile))
		}
	}
	for _, test := range []struct {
		name        string
		exchange    func(*exec.Stream) *exec.Stream
		mostBatches int64
	}{
		{"gather", gathered, drivers * 8 << 10}, // a batch counts as at least 1 KB of a driver's 8 MB
		{"round robin", funnelled(exchange.RoundRobin), 40},
		{"shuffle", funnelled(exchange.Shuffle), 40},
		{"broadcast", funnelled(exchange.Broadcast), 40},
	} {
		for _, reason := range []error{errGone, exec.ErrEnough} {
			synctest.Test(t, func(t *testing.T) {
				c := &counter{morsels: endless, batches: 4}
				err := run(t, test.exchange(c.stream()).Into(exchange.Callback(func(*vector.Batch) error {
					synctest.Wait()
					return reason
				}), new(exec.Profile)))
				if reason == errGone && !errors.Is(err, errGone) || reason != errGone && err != nil {
					t.Errorf("%s, stopped by %q: got the error %v", test.name, reason, err)
				}
				if n := c.emitted.Load(); n > test.mostBatches {
					t.Errorf("%s took %d batches for a reader that took one", test.name, n)
				}
			})
		}
	}
}
