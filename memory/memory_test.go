package memory

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const kb = 1 << 10

// newPool returns a pool that must be empty when the test ends.
func newPool(t *testing.T, limit int64) *Pool {
	p := NewPool(limit)
	t.Cleanup(func() {
		if p.Trim(); p.Used() != 0 || len(p.budgets) != 0 || len(p.free.plain.chunks)+len(p.free.huge.chunks) != 0 {
			t.Errorf("left %d bytes, %d budgets and %d mappings", p.Used(), len(p.budgets), len(p.free.plain.chunks)+len(p.free.huge.chunks))
		}
	})
	return p
}

func open(t *testing.T, p *Pool, limit int64) (*Budget, *Account) {
	b := p.NewBudget(Limit{Bytes: limit, Variable: "query_mem_limit"})
	t.Cleanup(b.Close)
	return b, b.NewAccount(nil)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func refusal(err error) LimitError {
	if e, ok := errors.AsType[*LimitError](err); ok {
		return *e
	}
	return LimitError{}
}

type evictorFunc func(n int64)

func (f evictorFunc) Evict(n int64) { f(n) }

// holdPages gives b n bytes that can be evicted, and returns their account.
func holdPages(t *testing.T, b *Budget, n int64) *Account {
	pages := b.NewAccount(nil)
	must(t, pages.Reserve(n))
	var mu sync.Mutex
	b.SetEvictor(evictorFunc(func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		pages.Unreserve(min(n, pages.Held()))
	}))
	return pages
}

func TestRefusalChangesNothing(t *testing.T) {
	requests := map[string]func(*Account, int) error{
		"Reserve":  func(a *Account, n int) error { return a.Reserve(int64(n)) },
		"Check":    func(a *Account, n int) error { return a.Check(int64(n)) },
		"TryAlloc": func(a *Account, n int) error { _, err := TryAlloc[byte](a, n); return err },
	}
	for name, request := range requests {
		for variable, limits := range map[string][2]int64{"query_mem_limit": {kb * kb, 1000}, "engine_mem_limit": {1000, 0}} {
			t.Run(name+"/"+variable, func(t *testing.T) {
				p := newPool(t, limits[0])
				b, a := open(t, p, limits[1])
				must(t, a.Reserve(600))
				expect(t, "the refusal", refusal(request(a, 408)), LimitError{variable, 1000, 1008})
				expect(t, "the use", [...]int64{a.Held(), b.Used(), b.Peak(), p.Used()}, [...]int64{600, 600, 600, 600})
				must(t, request(a, 400))
			})
		}
	}
}

func TestLimitErrorText(t *testing.T) {
	err := &LimitError{"query_mem_limit", 64 << 20, 3 << 29}
	expect(t, "the text", err.Error(), "out of memory: 1.5 GB needed, but query_mem_limit is 64.0 MB")
	err = &LimitError{"query_mem_limit", 1 << 20, 1<<20 + 100}
	expect(t, "a near miss", err.Error(), "out of memory: 1.0 MB and 100 B more needed, but query_mem_limit is 1.0 MB")
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1024: "1.0 KB", 1<<63 - 1: "8.0 EB"} {
		expect(t, "a size", FormatBytes(n), want)
	}
}

func TestAccountsAndMeters(t *testing.T) {
	b, _ := open(t, newPool(t, kb*kb), 0)
	var m Meter
	a := b.NewAccount(&m)
	sibling := a.Sibling()
	ints := Alloc[int64](a, 1000)
	Alloc[byte](sibling, 3)
	must(t, a.Reserve(100))
	expect(t, "the meter", m.Used(), 8*kb+8+100)
	Free(a, ints[:0])
	a.Unreserve(40)
	expect(t, "the account", a.Held(), 60)
	a.Close()
	a.Close()
	expect(t, "the use", [...]int64{m.Used(), b.Used()}, [...]int64{8, 8})
	expect(t, "the peak", [...]int64{m.Peak(), b.Peak()}, [...]int64{8*kb + 108, 8*kb + 108})

	defer func() { expect(t, "a panic at freeing another's block", recover() != nil, true) }()
	Free(sibling, Alloc[byte](nil, 8))
}

func TestExtendKeepsAndResizeReuses(t *testing.T) {
	_, counted := open(t, newPool(t, kb*kb), 0)
	for _, a := range []*Account{counted, nil} {
		var got, want []int32
		for i := range int32(5000) {
			got, want = Extend(a, got, 1), append(want, i)
			got[i] = i
		}
		expect(t, "Extend kept the values", slices.Equal(got, want), true)
		expect(t, "the start of a shorter slice", &Resize(a, got, 10)[0], &got[0])
		got = Resize(a, got, 50_000)
		expect(t, "the length", len(got), 50_000)
		Free(a, got)
		expect(t, "what is left", a.Held(), 0)
	}
}

func TestEvictionStartsAtTheThreshold(t *testing.T) {
	b := newPool(t, kb*kb).NewBudget(Limit{Bytes: 1000, EvictAt: 0.8})
	defer b.Close()
	pages, a := holdPages(t, b, 700), b.NewAccount(nil)
	for _, step := range []struct{ reserve, left int64 }{{100, 700}, {50, 650}, {850, 0}} {
		must(t, a.Reserve(step.reserve))
		expect(t, "what is not evicted", pages.Held(), step.left)
	}
}

func TestHopelessRequestEvictsNothing(t *testing.T) {
	for _, limits := range [][2]int64{{kb * kb, 1000}, {1000, 0}} {
		b, a := open(t, newPool(t, limits[0]), limits[1])
		pages := holdPages(t, b, 700)
		expect(t, "the limit", refusal(a.Reserve(1001)).Limit, 1000)
		expect(t, "what is not evicted", pages.Held(), 700)
	}
}

func TestPoolEvictsTheLargestHolderFirst(t *testing.T) {
	p := newPool(t, 1000)
	small, a := open(t, p, 0)
	large, fixed := open(t, p, 0)
	must(t, fixed.Reserve(300))
	smallPages, largePages := holdPages(t, small, 200), holdPages(t, large, 400)
	left := func() [2]int64 { return [2]int64{smallPages.Held(), largePages.Held()} }
	must(t, p.Charge(200))
	defer p.Credit(200)
	expect(t, "what is left", left(), [2]int64{200, 300})
	must(t, a.Reserve(350))
	expect(t, "what is left", left(), [2]int64{150, 0})
	expect(t, "a table's refusal", refusal(p.Charge(151)).Variable, "engine_mem_limit")
}

func TestAllowance(t *testing.T) {
	p := newPool(t, 1000)
	limited, _ := open(t, p, 450)
	free, _ := open(t, p, 0)
	expect(t, "the allowances", [...]int64{limited.Allowance(), free.Allowance()}, [...]int64{450, 500})
	must(t, p.Charge(200))
	defer p.Credit(200)
	expect(t, "the allowance beside a table", limited.Allowance(), 400)
	p.SetLimit(100)
	expect(t, "the allowance in a full pool", free.Allowance(), 0)
}

func TestSettle(t *testing.T) {
	type outcome struct {
		wait     bool
		variable string
	}
	settle := func(b *Budget) outcome {
		wait, err := b.Settle()
		return outcome{wait, refusal(err).Variable}
	}
	t.Run("idle holder", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t, 1000)
			_, idle := open(t, p, 0)
			b, a := open(t, p, 0)
			idle.Overdraw(900)
			a.Overdraw(150)
			for range 3 {
				expect(t, "at first", settle(b), outcome{wait: true})
				time.Sleep(patience * 2 / 5)
			}
			expect(t, "once the other has shown no sign of life", settle(b), outcome{})
		})
	})
	t.Run("budget", func(t *testing.T) {
		b, a := open(t, newPool(t, kb*kb), 1000)
		pages := holdPages(t, b, 500)
		a.Unreserve(-600)
		expect(t, "the use after an overdraft that does not evict", [...]int64{b.Used(), b.Peak()}, [...]int64{1100, 1100})
		expect(t, "the outcome with pages to evict", settle(b), outcome{})
		expect(t, "what is not evicted", pages.Held(), 400)
		block := Alloc[byte](a, 800)
		expect(t, "the outcome with none", settle(b), outcome{variable: "query_mem_limit"})
		Free(a, block)
		expect(t, "the outcome once it is paid back", settle(b), outcome{})
	})
	t.Run("pool", func(t *testing.T) {
		p := newPool(t, 800)
		small, a := open(t, p, 0)
		large, b := open(t, p, 0)
		Alloc[byte](a, 200)
		Alloc[byte](b, 696)
		expect(t, "a small overdraft", [...]outcome{settle(small), settle(large)}, [...]outcome{{wait: true}, {}})
		Alloc[byte](b, 112)
		expect(t, "a large one", [...]outcome{settle(small), settle(large)}, [...]outcome{{wait: true}, {variable: "engine_mem_limit"}})
		small.Close()
		expect(t, "a small one, alone", settle(large), outcome{variable: "engine_mem_limit"})
	})
}

func TestPendingRequestFailsNobodyElse(t *testing.T) {
	for _, limits := range [][2]int64{{kb * kb, 1000}, {1000, 0}} {
		b, a := open(t, newPool(t, limits[0]), limits[1])
		must(t, a.Reserve(600))
		b.SetEvictor(evictorFunc(func(int64) { // stands for another driver, running meanwhile
			b.SetEvictor(evictorFunc(func(int64) {}))
			_, err := b.Settle()
			must(t, errors.Join(err, a.Reserve(100)))
		}))
		expect(t, "the refusal's need", refusal(a.Reserve(900)).Needed, 1600)
	}
}

func TestRequestOutlastsThoseWhoTakeItsRoom(t *testing.T) {
	for _, limits := range [][2]int64{{kb * kb, 1000}, {1000, 0}} {
		b, a := open(t, newPool(t, limits[0]), limits[1])
		pages, thefts := holdPages(t, b, 1000), 3
		b.SetEvictor(evictorFunc(func(n int64) {
			if pages.Unreserve(n); thefts > 0 {
				thefts--
				must(t, a.Reserve(n))
			}
		}))
		must(t, a.Reserve(100))
		expect(t, "what is not evicted", pages.Held(), 600)
	}
}

func TestConcurrentUseKeepsTheLimits(t *testing.T) {
	p := newPool(t, 96*kb)
	var wg sync.WaitGroup
	for range 2 {
		b, a := open(t, p, 64*kb)
		for id := range byte(4) {
			wg.Go(func() {
				for i := range 500 {
					block, _ := TryAlloc[byte](a, 1+i*67) // a refusal gives an empty block
					for j := range block {
						block[j] = id
					}
					if b.Used() > 64*kb || p.Used() > 96*kb || slices.ContainsFunc(block, func(x byte) bool { return x != id }) {
						t.Error("a limit was passed, or a block shared")
					}
					Free(a, block)
				}
			})
		}
	}
	wg.Wait()
	expect(t, "the use", p.Used(), 0)
}

func TestBlockSize(t *testing.T) {
	for n := 1; n < 1<<34; n += 1 + n/37 {
		size := blockSize(n)
		if size < n || size%8 != 0 || size-n >= pageSize || blockSize(size) != size {
			t.Fatalf("%d bytes take a block of %d", n, size)
		}
	}
}

func needFreeList(t *testing.T) {
	if !canMap {
		t.Skip("this build leaves reuse to the garbage collector")
	}
}

func TestFreeListReusesWithinTheLimit(t *testing.T) {
	needFreeList(t)
	p := newPool(t, kb*kb)
	_, a := open(t, p, 256*kb)
	first := Alloc[byte](a, 128*kb)
	Free(a, first)
	again := Alloc[byte](a, 127*kb)
	expect(t, "the next block", &again[0], &first[0])
	Free(a, again)
	Alloc[byte](a, 64*kb)
	expect(t, "what is idle while there is room", p.free.idle(), 64*kb)
	Alloc[byte](a, 160*kb)
	expect(t, "what is idle once the room is 32 KB and a sixteenth", p.free.idle(), 48*kb)
}

func TestIdleBlocksExpire(t *testing.T) {
	needFreeList(t)
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, kb*kb)
		_, a := open(t, p, 0)
		idleAfter := func(d time.Duration) int64 {
			time.Sleep(d)
			synctest.Wait()
			p.free.mu.Lock()
			defer p.free.mu.Unlock()
			return p.free.idle()
		}
		for range 5 {
			Free(a, Alloc[byte](a, 64*kb))
			expect(t, "what is idle while in use", idleAfter(idleTime*9/10), 64*kb)
		}
		expect(t, "what is idle later", idleAfter(2*idleTime), 0)
	})
}
