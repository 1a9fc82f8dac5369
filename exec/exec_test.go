package exec_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const batchSize = 10

// run runs a pipeline, which must leave nothing in its pool.
func run(ctx context.Context, t *testing.T, drivers int, p *exec.Pipeline) error {
	pool := memory.NewPool(1 << 30)
	budget := pool.NewBudget(memory.Limit{})
	q := exec.NewQuery(exec.Config{Budget: budget, BatchSize: batchSize, Drivers: drivers})
	err := errors.Join(q.Run(ctx, p), q.Close())
	if budget.Close(); pool.Used() != 0 {
		t.Errorf("%d bytes are left", pool.Used())
	}
	return err
}

// journal lists the calls that operators get.
type journal struct {
	mu      sync.Mutex
	entries []string
}

func (j *journal) note(name, call string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, name+"."+call)
}

func (j *journal) count(entry string) int { return strings.Count(j.String()+" ", entry+" ") }

func (j *journal) String() string { return strings.Join(j.entries, " ") }

// source emits one batch of so many rows for each morsel.
type source struct {
	*journal
	name          string
	morsels, rows int
}

func (s source) stream() *exec.Stream { return exec.From(s, new(exec.Profile)) }

func (s source) Open(*exec.Local) (int, error) {
	s.note(s.name, "Open")
	return s.morsels, nil
}

func (s source) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	memory.Alloc[byte](l.Account, 100)
	return func(int) error { return emit(&vector.Batch{Len: s.rows}) }
}

func (s source) Close() { s.note(s.name, "Close") }

// transform notes its calls, and lets hook, if there is one, answer them.
type transform struct {
	*journal
	name string
	hook func(l *exec.Local, call string) error
}

func (o transform) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	memory.Alloc[byte](l.Account, 100)
	return consumer{o, l, emit}
}

func (o transform) called(l *exec.Local, call string) error {
	if o.journal != nil {
		o.note(o.name, call)
	}
	if o.hook == nil {
		return nil
	}
	return o.hook(l, call)
}

type consumer struct {
	transform
	local *exec.Local
	emit  exec.Emit
}

func (c consumer) Push(b *vector.Batch) error {
	if err := c.called(c.local, fmt.Sprint("Push", b.Len)); err != nil || c.emit == nil {
		return err
	}
	return c.emit(b)
}

func (c consumer) EndMorsel() error { return c.called(c.local, "EndMorsel") }
func (c consumer) Close() error     { return c.called(c.local, "Close") }

type sink transform

func (s sink) NewConsumer(l *exec.Local) exec.Consumer { return transform(s).NewConsumer(l, nil) }
func (s sink) Finish(l *exec.Local) error              { return transform(s).called(l, "Finish") }

func (s sink) of(stream *exec.Stream) *exec.Pipeline { return stream.Into(s, new(exec.Profile)) }

// on returns a hook that answers one call.
func on(call string, answer func(*exec.Local) error) func(*exec.Local, string) error {
	return func(l *exec.Local, got string) error {
		if got != call {
			return nil
		}
		return answer(l)
	}
}

const endless = 1 << 30

func TestOrderOfCalls(t *testing.T) {
	j, profile := &journal{}, new(exec.Profile)
	build := sink{j, "built", nil}.of(source{j, "build", 0, 0}.stream())
	stream := source{j, "probe", 1, 13}.stream().After(build).Through(transform{j, "join", nil}, profile).Concat(source{j, "tail", 1, 0}.stream())
	if err := run(t.Context(), t, 1, sink{j, "out", nil}.of(stream)); err != nil {
		t.Fatal(err)
	}
	want := strings.Fields(`build.Open build.Close built.Finish
		probe.Open join.Push10 out.Push10 join.Push3 out.Push3 join.EndMorsel out.EndMorsel probe.Close join.Close
		tail.Open out.EndMorsel tail.Close out.Close out.Finish`)
	if !slices.Equal(j.entries, want) {
		t.Errorf("got  %v\nwant %v", j.entries, want)
	}
	if rows, batches := profile.Rows.Load(), profile.Batches.Load(); rows != 13 || batches != 2 {
		t.Errorf("the profile has %d rows in %d batches", rows, batches)
	}
}

func TestEachMorselIsReadOnce(t *testing.T) {
	var reads [500]atomic.Int32
	j := &journal{}
	count := on("EndMorsel", func(l *exec.Local) error {
		current, _ := l.Morsel()
		reads[current].Add(1)
		return nil
	})
	if err := run(t.Context(), t, 7, sink{j, "out", count}.of(source{j, "a", 200, 1}.stream().Concat(source{j, "b", 300, 1}.stream()))); err != nil {
		t.Fatal(err)
	}
	for morsel := range reads {
		if n := reads[morsel].Load(); n != 1 {
			t.Errorf("morsel %d was read %d times", morsel, n)
		}
	}
	if last := j.entries[len(j.entries)-1]; last != "out.Finish" || j.count("out.Close") > 7 {
		t.Errorf("%d consumers closed, and the last call was %s", j.count("out.Close"), last)
	}
}

func TestEnoughEndsThePipelineWell(t *testing.T) {
	j := &journal{}
	enough := transform{hook: on("Push1", func(*exec.Local) error { return exec.ErrEnough })}
	stream := source{j, "first", endless, 1}.stream().Concat(source{j, "second", 1, 1}.stream()).Through(enough, new(exec.Profile))
	if err := run(t.Context(), t, 4, sink{j, "out", nil}.of(stream)); err != nil {
		t.Fatal(err)
	}
	if j.count("second.Open") != 0 || j.count("second.Close") != 1 || j.count("out.Close") == 0 || j.count("out.Finish") != 1 {
		t.Error(j)
	}
}

func TestFailuresStopEveryDriver(t *testing.T) {
	errBroken := errors.New("broken")
	isPanic := func(err error) bool {
		p, ok := errors.AsType[*exec.PanicError](err)
		return ok && p.Value == "broken" && strings.Contains(string(p.Stack), "exec_test.go")
	}
	isBroken := func(err error) bool { return errors.Is(err, errBroken) }
	for _, failure := range []struct {
		name string
		fail func(*exec.Local, context.CancelCauseFunc) error
		is   func(error) bool
	}{
		{"error", func(*exec.Local, context.CancelCauseFunc) error { return errBroken }, isBroken},
		{"panic", func(*exec.Local, context.CancelCauseFunc) error { panic("broken") }, isPanic},
		{"panic while blocked", func(l *exec.Local, _ context.CancelCauseFunc) error { l.Block(func() { panic("broken") }); return nil }, isPanic},
		{"panic in a task", func(l *exec.Local, _ context.CancelCauseFunc) error {
			return l.Parallel(9, func(*exec.Local) func(int) error { return func(int) error { panic("broken") } })
		}, isPanic},
		{"cancellation of Wait", func(l *exec.Local, cancel context.CancelCauseFunc) error {
			go cancel(errBroken)
			_, err := exec.Wait(l.Driver, make(chan int))
			return err
		}, isBroken},
		{"cancellation of Send", func(l *exec.Local, cancel context.CancelCauseFunc) error {
			go cancel(errBroken)
			return exec.Send(l.Driver, make(chan int), 1)
		}, isBroken},
	} {
		for call, morsels := range map[string]int{"Push1": endless, "EndMorsel": endless, "Close": 20, "Finish": 20} {
			t.Run(failure.name+"/"+call, func(t *testing.T) {
				ctx, cancel := context.WithCancelCause(t.Context())
				defer cancel(nil)
				var failed atomic.Bool
				once := on(call, func(l *exec.Local) error {
					if failed.Swap(true) {
						return nil
					}
					return failure.fail(l, cancel)
				})
				j := &journal{}
				before := sink{hook: once}.of(source{j, "in", morsels, 1}.stream())
				if err := run(ctx, t, 4, sink{j, "out", nil}.of(source{j, "later", 1, 1}.stream().After(before))); !failure.is(err) {
					t.Errorf("got the error %v", err)
				}
				if got := j.String(); got != "in.Open in.Close later.Close" {
					t.Error(got)
				}
				checkSlotsAreFree(t)
			})
		}
	}
}

// checkSlotsAreFree hangs unless a driver can run on every core at once.
func checkSlotsAreFree(t *testing.T) {
	cores := runtime.GOMAXPROCS(0)
	var all sync.WaitGroup
	all.Add(cores)
	meet := on("Push1", func(*exec.Local) error {
		all.Done()
		all.Wait()
		return nil
	})
	if err := run(t.Context(), t, cores, sink{hook: meet}.of(source{&journal{}, "in", cores, 1}.stream())); err != nil {
		t.Error(err)
	}
}

func TestABareContextErrorBecomesItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("the cause")
	failing := sink{hook: func(l *exec.Local, _ string) error {
		cancel(cause)
		return l.Context().Err()
	}}
	err := run(ctx, t, 1, failing.of(source{new(journal), "source", 1, 1}.stream()))
	if !errors.Is(err, cause) {
		t.Errorf("got the error %v", err)
	}
}

func TestNoMoreDriversRunThanThereAreCores(t *testing.T) {
	var running atomic.Int64
	work := on("Push1", func(l *exec.Local) error {
		if n := running.Add(1); n > int64(runtime.GOMAXPROCS(0)) {
			return fmt.Errorf("%d drivers are running", n)
		}
		runtime.Gosched()
		running.Add(-1)
		l.Block(runtime.Gosched)
		return nil
	})
	var queries sync.WaitGroup
	for range 8 {
		queries.Go(func() {
			if err := run(t.Context(), t, 8, sink{hook: work}.of(source{&journal{}, "in", 300, 1}.stream())); err != nil {
				t.Error(err)
			}
		})
	}
	queries.Wait()
	checkSlotsAreFree(t)
}

func TestAShortQueryPassesAnEndlessOne(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	var long sync.WaitGroup
	long.Go(func() {
		busy := sink{hook: func(*exec.Local, string) error { start(); return nil }}
		if err := run(ctx, t, 4*runtime.GOMAXPROCS(0), busy.of(source{&journal{}, "in", endless, 1}.stream())); !errors.Is(err, context.Canceled) {
			t.Errorf("the endless query ended with %v", err)
		}
	})
	<-started
	if err := run(t.Context(), t, 2, sink{}.of(source{&journal{}, "in", 10, 1}.stream())); err != nil {
		t.Error(err)
	}
	cancel()
	long.Wait()
	checkSlotsAreFree(t)
}

func TestATightBudgetLowersDriversAndBatchSize(t *testing.T) {
	shape := func(limit int64) (drivers, rows int) {
		budget := memory.NewPool(1 << 40).NewBudget(memory.Limit{Bytes: limit})
		defer budget.Close()
		q := exec.NewQuery(exec.Config{Budget: budget, BatchSize: 4096, Drivers: 8})
		if err := q.Close(); err != nil {
			t.Error(err)
		}
		return q.Drivers(), q.BatchSize()
	}
	if drivers, rows := shape(0); drivers != 8 || rows != 4096 {
		t.Errorf("without a limit: %d drivers, batches of %d", drivers, rows)
	}
	if drivers, rows := shape(1 << 20); drivers != 1 || rows < 1 || rows >= 1024 {
		t.Errorf("at 1 MB: %d drivers, batches of %d", drivers, rows)
	}
}
