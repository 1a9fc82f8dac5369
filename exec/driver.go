package exec

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spillway/spillway/vector"
)

// PanicError is a panic in a driver.
type PanicError struct {
	Value string
	Stack []byte
}

func (e *PanicError) Error() string { return "internal error: " + e.Value + "\n" + string(e.Stack) }

// Driver is one thread of a query's work. While it runs it holds a slot, so it
// must not block except through Wait.
type Driver struct {
	*Query
	ctx context.Context

	firstMorsel, morsel int64
	rowText             int      // the bytes of the widest rows lately
	running             *Profile // whose time is passing
	since, sliceStart   time.Duration
}

// Context ends when the driver's work is no longer wanted.
func (d *Driver) Context() context.Context { return d.ctx }

// Morsel returns the place of the current morsel among all that the pipeline
// reads, and the place of its source's first. Sources are read one after another.
func (d *Driver) Morsel() (current, first int64) { return d.morsel, d.firstMorsel }

// Check returns the reason to stop, if there is one, and lets other queries run.
// Emit calls it. An operator that works for long without emitting must too.
func (d *Driver) Check() error {
	for {
		if d.ctx.Err() != nil {
			return context.Cause(d.ctx)
		}
		if err := d.store.Err(); err != nil {
			return err
		}
		wait, err := d.budget.Settle()
		if err != nil {
			return err
		}
		if !wait {
			break
		}
		if err := d.Sleep(timeSlice); err != nil {
			return err
		}
	}
	if t := now(); t-d.sliceStart >= timeSlice {
		ranFor := d.endSlice(t)
		if cores.wantedBy(ranFor) {
			d.Block(func() {})
		}
	}
	return nil
}

// Block frees the driver's slot while wait runs.
func (d *Driver) Block(wait func()) {
	d.leave()
	defer d.enter()
	wait()
}

// Wait blocks until it receives from ready, or the driver's context ends.
func Wait[T any](d *Driver, ready <-chan T) (value T, err error) {
	select {
	case value = <-ready:
		return value, nil
	default:
	}
	d.Block(func() {
		select {
		case value = <-ready:
		case <-d.ctx.Done():
			err = context.Cause(d.ctx)
		}
	})
	return value, err
}

// Send blocks until it has sent value, or the driver's context ends.
func Send[T any](d *Driver, to chan<- T, value T) (err error) {
	select {
	case to <- value:
		return nil
	default:
	}
	d.Block(func() {
		select {
		case to <- value:
		case <-d.ctx.Done():
			err = context.Cause(d.ctx)
		}
	})
	return err
}

// Sleep blocks for a while, or until the driver's context ends.
func (d *Driver) Sleep(duration time.Duration) error {
	_, err := Wait(d, time.After(duration))
	return err
}

func (d *Driver) enter() {
	cores.acquire(d.ctx, time.Duration(d.busy.Load()))
	d.since = now()
	d.sliceStart = d.since
}

func (d *Driver) leave() {
	d.switchTo(d.running)
	d.endSlice(d.since)
	cores.release()
}

func (d *Driver) endSlice(t time.Duration) (ranFor time.Duration) {
	ranFor = time.Duration(d.busy.Add(int64(t - d.sliceStart)))
	d.sliceStart = t
	return ranFor
}

// switchTo charges the time so far to the operator that was running, which it returns.
func (d *Driver) switchTo(p *Profile) *Profile {
	previous, t := d.running, now()
	if previous != nil {
		previous.Nanos.Add(int64(t - d.since))
	}
	d.running, d.since = p, t
	return previous
}

// run does work in a slot.
func (d *Driver) run(work func() error) error {
	d.enter()
	defer d.leave()
	return guard(work)
}

// guard turns a panic, or a fault on unmapped memory, into an error.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover(); r {
		case nil:
		case vector.ErrTooMuchText:
			err = vector.ErrTooMuchText
		default:
			err = &PanicError{Value: fmt.Sprint(r), Stack: debug.Stack()}
		}
	}()
	return work()
}

// fork runs work for each of the drivers at once and returns the first error,
// which also stops the others. The first driver borrows d's goroutine and slot.
func (d *Driver) fork(drivers []*Driver, work func(i int) error) error {
	ctx, cancel := d.ctx, context.CancelCauseFunc(func(error) {})
	if len(drivers) > 1 {
		ctx, cancel = context.WithCancelCause(ctx)
	}
	defer cancel(nil)

	var (
		group   sync.WaitGroup
		active  atomic.Int64
		failure atomic.Pointer[error]
	)
	finish := func(err error) {
		if err != nil {
			failure.CompareAndSwap(nil, &err)
			cancel(err)
		}
		active.Add(-1)
	}
	active.Store(int64(len(drivers)))
	for i, child := range drivers {
		child.ctx, child.running = ctx, nil
		if i > 0 {
			group.Go(func() { finish(child.run(func() error { return work(i) })) })
		}
	}
	if len(drivers) > 1 {
		// A new goroutine waits behind this one, and an idle core is slow to
		// take it from there. Stepping aside wakes that core at once.
		runtime.Gosched()
	}

	d.switchTo(d.running)
	first := drivers[0]
	first.since, first.sliceStart = d.since, d.sliceStart
	finish(guard(func() error { return work(0) }))
	first.switchTo(nil)
	d.since, d.sliceStart = first.since, first.sliceStart

	if active.Load() > 0 {
		d.Block(group.Wait)
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (d *Driver) children(n int) []*Driver {
	drivers := make([]*Driver, n)
	for i := range drivers {
		drivers[i] = d.newDriver()
	}
	return drivers
}
