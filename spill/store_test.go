package spill_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/spill/spilltest"
	"github.com/spillway/spillway/vector"
)

const (
	kb = 1 << 10
	mb = 1 << 20
	// headerSize is what a page adds to each column.
	headerSize = 48
)

var codecs = []spill.Codec{spill.LZ4, spill.Zstd, spill.None}

// query is a store with one owner. Its test ends by checking that all was given back.
type query struct {
	t       testing.TB
	budget  *memory.Budget
	account *memory.Account
	fs      *spilltest.FS
	store   *spill.Store
	owner   *spill.Owner
	meter   memory.Meter
	usage   spill.Usage
}

func newQuery(t testing.TB, limit int64, opts spill.Options) *query {
	return newQueryIn(t, memory.NewPool(1<<40), limit, opts)
}

func newQueryIn(t testing.TB, pool *memory.Pool, limit int64, opts spill.Options) *query {
	if opts.FS == nil {
		opts.FS = new(spilltest.FS)
	}
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	q := &query{t: t, budget: pool.NewBudget(memory.Limit{Bytes: limit, Variable: "query_mem_limit"}), fs: opts.FS.(*spilltest.FS)}
	q.account, q.store = q.budget.NewAccount(nil), spill.NewStore(q.budget, opts)
	q.owner = q.store.NewOwner(&q.meter, &q.usage)
	t.Cleanup(func() {
		q.account.Close()
		if err := q.store.Close(); err != nil {
			t.Error(err)
		}
		if q.budget.Used() != 0 || q.meter.Used() != 0 || q.fs.Open() != 0 {
			t.Errorf("left %d bytes in the budget, %d in the meter and %d files", q.budget.Used(), q.meter.Used(), q.fs.Open())
		}
		q.budget.Close()
		pool.Trim()
	})
	return q
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (q *query) page(in *vector.Batch) *spill.Page {
	q.t.Helper()
	p, err := q.owner.NewWriter(nil).NewPage(in)
	must(q.t, err)
	return p
}

// pages makes n pages of 64 KB that do not compress.
func (q *query) pages(n int) (pages []*spill.Page) {
	q.t.Helper()
	for i := range n {
		pages = append(pages, q.page(batchOf(noise(i, 64*kb-headerSize))))
	}
	return pages
}

// onDisk reports whether reading p takes I/O.
func (q *query) onDisk(p *spill.Page) bool {
	q.t.Helper()
	r, before := spill.NewReader(nil), q.fs.Calls()
	defer r.Release()
	_, err := r.Read(p)
	must(q.t, err)
	return q.fs.Calls() > before
}

func batchOf(cols ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Len: cols[0].Len, Cols: cols}
}

// column returns size bytes of integers that cannot be narrowed.
func column(size int, value func(row int) int64) *vector.Vector {
	v, ints := new(vector.Buffer).NewInts(vector.BigInt.Type(), size/8)
	for i := range ints {
		ints[i] = value(i)
	}
	v.Min, v.Max = slices.Min(ints), slices.Max(ints)
	return v
}

func noise(seed, size int) *vector.Vector {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	return column(size, func(int) int64 { return int64(r.Uint64()) })
}

func pattern(size int) *vector.Vector {
	return column(size, func(row int) int64 { return int64(row%5) << 40 })
}

func sameLanes(a, b *vector.Batch) bool {
	return slices.EqualFunc(a.Cols, b.Cols, func(a, b *vector.Vector) bool { return string(a.Data) == string(b.Data) })
}

func TestRoundTrip(t *testing.T) {
	modes := map[string]spill.Options{"resident": {}, "pressed": {Enabled: true}, "forced": {Enabled: true, Force: true}}
	for mode, opts := range modes {
		for _, opts.Codec = range codecs {
			t.Run(fmt.Sprint(mode, "/", opts.Codec), func(t *testing.T) {
				var limit int64
				if mode == "pressed" {
					limit = 512 * kb
				}
				q, g := newQuery(t, limit, opts), vectortest.New(1)
				pages, want := make([]*spill.Page, 120), make([][][]vector.Value, 120)
				for i := range pages {
					in := &vector.Batch{Len: g.Len()}
					if i%30 == 0 {
						in.Len = 20_000 // many frames, and more than the limit
					}
					for range g.IntN(6) {
						v, values := g.Vector(vectortest.Pick(g, vectortest.Types...), in.Len)
						in.Cols, want[i] = append(in.Cols, v), append(want[i], values)
					}
					if pages[i] = q.page(in); pages[i].Len() != in.Len {
						t.Fatalf("page %d has %d rows", i, pages[i].Len())
					}
				}
				r := spill.NewReader(q.account)
				for _, i := range append(g.Perm(len(pages)), g.Perm(len(pages))...) {
					got, err := r.Read(pages[i])
					must(t, err)
					if got.Len != pages[i].Len() || len(got.Cols) != len(want[i]) {
						t.Fatalf("page %d came back with %d rows and %d columns", i, got.Len, len(got.Cols))
					}
					for c, v := range got.Cols {
						vectortest.Check(t, v, want[i][c])
					}
				}
				r.Release()
				var size int64
				for _, p := range pages {
					size += int64(p.Size())
					p.Free()
				}
				if q.meter.Used() != 0 {
					t.Errorf("freed pages hold %d bytes", q.meter.Used())
				}
				raw, stored := q.usage.RawBytes.Load(), q.usage.StoredBytes.Load()
				if (raw > 0) != opts.Enabled || opts.Force && raw != size || (stored < raw) != (opts.Enabled && opts.Codec != spill.None) {
					t.Errorf("of %d bytes, %d were written as %d", size, raw, stored)
				}
			})
		}
	}
}

func TestWithoutSpillingTheLimitRefuses(t *testing.T) {
	q := newQuery(t, 200*kb, spill.Options{Force: true})
	q.pages(3)
	before := q.budget.Used()
	_, err := q.owner.NewWriter(nil).NewPage(batchOf(noise(0, 64*kb)))
	if _, ok := errors.AsType[*memory.LimitError](err); !ok || q.budget.Used() != before || q.fs.Calls() != 0 {
		t.Errorf("got %v, with %d more bytes held and %d I/O calls", err, q.budget.Used()-before, q.fs.Calls())
	}
}

func TestPageWithoutRoomGoesStraightToDisk(t *testing.T) {
	q := newQuery(t, mb, spill.Options{Enabled: true, Codec: spill.None})
	q.pages(1)
	q.store.Evict(1) // so that the buffer for writing is counted
	must(t, q.account.Reserve(mb-8*kb-q.budget.Used()))
	if p := q.pages(1)[0]; !q.onDisk(p) || q.budget.Used() > mb {
		t.Errorf("%d bytes are in use", q.budget.Used())
	}
}

func TestEvictsTheOldestUnpinnedPagesAndNoMore(t *testing.T) {
	q := newQuery(t, 0, spill.Options{Enabled: true})
	pages, r := q.pages(6), spill.NewReader(q.account)
	_, err := r.Read(pages[1])
	must(t, err)
	if q.fs.Calls() != 0 {
		t.Error("I/O came before the first eviction")
	}
	q.store.Evict(64*kb + 1)
	for i, p := range pages {
		if want := i == 0 || i == 2; q.onDisk(p) != want {
			t.Errorf("page %d on disk: %t, want %t", i, !want, want)
		}
	}
	r.Release()
	q.store.Evict(1)
	if !q.onDisk(pages[1]) || q.usage.Pages.Load() != 3 {
		t.Errorf("after its release the oldest page was not the one to go; %d went", q.usage.Pages.Load())
	}
}

func TestFreeWaitsForReaders(t *testing.T) {
	q := newQuery(t, 0, spill.Options{Enabled: true})
	p, r := q.pages(1)[0], spill.NewReader(q.account)
	got, err := r.Read(p)
	must(t, err)
	p.Free()
	q.page(batchOf(pattern(64 * kb))).Free() // would reuse the block
	if !sameLanes(got, batchOf(noise(0, 64*kb-headerSize))) || q.meter.Used() < 64*kb {
		t.Error("a pinned page was freed")
	}
	if _, err := r.Read(p); err == nil || q.meter.Used() != 0 {
		t.Errorf("reading a freed page gave %v, with %d bytes held", err, q.meter.Used())
	}
}

func TestCleaningUpAfterCloseIsHarmless(t *testing.T) {
	q := newQuery(t, 0, spill.Options{Enabled: true})
	pages, r := q.pages(2), spill.NewReader(q.account)
	q.store.Evict(1)
	_, err := r.Read(pages[1])
	must(t, err)
	must(t, q.store.Close())
	q.account.Close()
	r.Release()
	q.store.Evict(mb)
	pages[0].Free()
	pages[1].Free()
	if q.usage.Pages.Load() != 1 || q.budget.Used() != 0 {
		t.Errorf("%d pages were written, and %d bytes are held", q.usage.Pages.Load(), q.budget.Used())
	}
}

// TestDuringAWrite holds up the eviction of a query's only page, and meanwhile does something else.
func TestDuringAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		do    func(*query, *spill.Page) error
		waits bool
	}{
		"reserve": {func(q *query, _ *spill.Page) error { return q.account.Reserve(64 * kb) }, true},
		"close":   {func(q *query, _ *spill.Page) error { return q.store.Close() }, true},
		"free":    {func(_ *query, p *spill.Page) error { p.Free(); return nil }, false},
		"read": {func(_ *query, p *spill.Page) error {
			r := spill.NewReader(nil)
			defer r.Release()
			_, err := r.Read(p)
			return err
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				gate := make(chan struct{})
				q := newQuery(t, 100*kb, spill.Options{Enabled: true, Codec: spill.None, FS: gatedFS(gate)})
				p, done := q.pages(1)[0], make(chan error, 1)
				go q.store.Evict(1)
				synctest.Wait()
				go func() { done <- c.do(q, p) }()
				synctest.Wait()
				if waited := len(done) == 0; waited != c.waits {
					t.Errorf("waited: %t", waited)
				}
				close(gate)
				must(t, <-done)
				synctest.Wait()
				if q.meter.Used() > kb {
					t.Errorf("the page still holds %d bytes", q.meter.Used())
				}
			})
		})
	}
}

func gatedFS(gate <-chan struct{}) *spilltest.FS {
	return &spilltest.FS{Before: func(op spilltest.Op) {
		if op == spilltest.Write {
			<-gate
		}
	}}
}

func TestSmallPagesShareAWrite(t *testing.T) {
	for _, codec := range codecs {
		q := newQuery(t, 0, spill.Options{Enabled: true, Codec: codec})
		var batches []*vector.Batch
		var pages []*spill.Page
		for i := range 12 {
			batches = append(batches, batchOf(noise(i, 4*kb+8*i), pattern(4*kb+8*i)))
			pages = append(pages, q.page(batches[i]))
		}
		q.store.Evict(1)
		if n, calls := q.usage.Pages.Load(), q.fs.Calls(); n != 12 || calls != 3 { // create, space, write
			t.Errorf("%s: %d pages took %d calls", codec, n, calls)
		}
		r := spill.NewReader(q.account)
		for i, p := range pages {
			got, err := r.Read(p)
			if must(t, err); !sameLanes(got, batches[i]) {
				t.Errorf("%s: page %d came back changed", codec, i)
			}
		}
		r.Release()
	}
}

func TestEvictionsRunInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		q := newQuery(t, 0, spill.Options{Enabled: true, Codec: spill.None, FS: gatedFS(gate)})
		q.pages(4)
		for range 2 { // the second does not wait for the first, though that would do for both
			go q.store.Evict(1)
			synctest.Wait()
		}
		for range 2 {
			select {
			case gate <- struct{}{}:
			default:
				t.Error("a write had not begun")
			}
		}
		close(gate)
		synctest.Wait()
		if n := q.usage.Pages.Load(); n != 2 {
			t.Errorf("%d pages were written, want 2", n)
		}
	})
}

func TestQueriesEvictEachOther(t *testing.T) {
	for _, codec := range codecs {
		t.Run(string(codec), func(t *testing.T) {
			pool := memory.NewPool(4 * mb)
			t.Cleanup(func() {
				if pool.Used() != 0 {
					t.Errorf("left %d bytes in the pool", pool.Used())
				}
			})
			batches := make([]*vector.Batch, 16)
			for i := range batches {
				batches[i] = batchOf(noise(i, (i+1)*2*kb), pattern((i+1)*2*kb))
			}
			var queries []*query
			var drivers sync.WaitGroup
			for i, limit := range []int64{0, 3 * mb} {
				q := newQueryIn(t, pool, limit, spill.Options{Enabled: true, Codec: codec})
				queries = append(queries, q)
				shared := q.page(batches[15])
				for d := range 3 {
					drivers.Go(func() {
						if err := churn(q, rand.New(rand.NewPCG(uint64(i), uint64(d))), batches, shared); err != nil {
							t.Error(err)
						}
					})
				}
			}
			drivers.Wait()
			for _, q := range queries {
				if q.usage.Pages.Load() == 0 {
					t.Error("a query did not spill")
				}
			}
		})
	}
}

// churn makes, reads and frees pages. Nearly all memory is evictable, so nothing may be refused.
func churn(q *query, random *rand.Rand, batches []*vector.Batch, shared *spill.Page) error {
	type held struct {
		page *spill.Page
		want *vector.Batch
	}
	pages, r := []held{{shared, batches[len(batches)-1]}}, spill.NewReader(q.account)
	defer r.Release()
	for range 300 {
		in := batches[random.IntN(len(batches))]
		p, err := q.owner.NewWriter(nil).NewPage(in)
		if err != nil {
			return err
		}
		pages = append(pages, held{p, in})
		i := random.IntN(len(pages))
		got, err := r.Read(pages[i].page)
		if err != nil {
			return err
		}
		want := pages[i].want
		if i > 0 && random.IntN(3) == 0 {
			pages[i].page.Free()
			pages = slices.Delete(pages, i, i+1)
		}
		if err := q.account.Reserve(64 * kb); err != nil {
			return err
		}
		q.account.Unreserve(64 * kb)
		if _, err := q.budget.Settle(); err != nil {
			return err
		}
		if !sameLanes(got, want) {
			return errors.New("a page came back changed")
		}
	}
	return nil
}

func TestHeapIsCounted(t *testing.T) {
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	text := batchOf(new(vector.Buffer).Constant(vector.StringValue(fmt.Sprint(vectortest.New(3).Perm(60_000))), 1))
	for _, codec := range codecs {
		for in, n := range map[*vector.Batch]int{text: 2, batchOf(pattern(64), pattern(64), pattern(64), pattern(64)): 10_000} {
			q := newQuery(t, 0, spill.Options{Enabled: true, Force: true, Codec: codec})
			q.onDisk(newQuery(t, 0, spill.Options{Enabled: true, Force: true, Codec: codec}).page(in)) // makes the codec's shared tables
			pages, before := make([]*spill.Page, n), liveHeap()
			for i := range pages {
				pages[i] = q.page(in)
			}
			q.onDisk(pages[0])
			// Where blocks come from the heap, the free list holds some of it.
			if grown := liveHeap() - before - int64(pages[0].Size())*5/4; grown > q.budget.Used()+16*kb {
				t.Errorf("%s, %d pages: the heap grew by %d bytes, but %d are counted", codec, n, grown, q.budget.Used())
			}
			runtime.KeepAlive(pages)
		}
	}
}
