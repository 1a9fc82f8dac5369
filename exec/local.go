package exec

import (
	"sync/atomic"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// Local is what one driver gives one operator.
type Local struct {
	*Driver
	Profile *Profile
	// Account is closed when the reader or consumer is done, or the call that
	// was given the Local returns. State that lasts longer needs a sibling of it.
	Account *memory.Account

	share float64 // of the room
	parts int64   // that divide the share
}

func (d *Driver) newLocal(p *Profile, share float64) *Local {
	return &Local{Driver: d, Profile: p, Account: d.budget.NewAccount(&p.Memory), share: share, parts: 1}
}

// call runs one call of an operator, with a Local of its own.
func (d *Driver) call(p *Profile, share float64, f func(*Local) error) error {
	l := d.newLocal(p, share)
	defer l.Account.Close()
	defer d.switchTo(d.switchTo(p))
	return f(l)
}

// NewPageWriter returns a maker of pages, which count as the operator's.
func (l *Local) NewPageWriter() *spill.Writer { return l.Profile.owner(l.store).NewWriter(l.Account) }

// ForceSpill sends the operator's pages to disk from now on, if spilling is enabled.
func (l *Local) ForceSpill() { l.Profile.owner(l.store).Force() }

// Quota returns the bytes that this driver may plan to hold for a source or a
// sink. The two divide the room, as a pipeline runs one of each at a time.
func (l *Local) Quota() int64 {
	whole := max(int64(float64(l.Room())*l.share)/int64(l.drivers), minQuota)
	return min(max(whole/l.parts, minPartQuota), maxQuota)
}

// Share returns a Local like l for one of n parts of an operator, which divide its quota.
func (l *Local) Share(n int) *Local {
	part := *l
	part.parts *= int64(n)
	return &part
}

// Env returns what expressions need in order to run in this driver.
func (l *Local) Env() expr.Env {
	return expr.Env{Account: l.Account, Sleep: l.Sleep, Lengthened: l.noteText, BatchText: l.batchText}
}

// NewHasher returns a hasher of rows.
func (l *Local) NewHasher() *vector.Hasher {
	return &vector.Hasher{Account: l.Account, Collide: l.collideHashes}
}

// Parallel does tasks numbered from zero on as many drivers as the query has.
// Each driver calls newWorker once, and the result for each task that it takes.
func (l *Local) Parallel(tasks int, newWorker func(*Local) func(task int) error) error {
	if tasks == 0 {
		return nil
	}
	var next atomic.Int64
	drivers := l.children(min(tasks, l.drivers))
	return l.fork(drivers, func(i int) error {
		return drivers[i].call(l.Profile, l.share/float64(l.parts), func(l *Local) error {
			return l.takeTasks(&next, tasks, newWorker(l))
		})
	})
}

func (d *Driver) takeTasks(next *atomic.Int64, tasks int, do func(int) error) error {
	for {
		task := int(next.Add(1)) - 1
		if task >= tasks {
			return nil
		}
		if err := d.Check(); err != nil {
			return err
		}
		if err := do(task); err != nil {
			return err
		}
	}
}

// Scope returns a Local like l with an account of its own, which closes when done
// is called, or else with l's.
func (l *Local) Scope() (scoped *Local, done func()) {
	scoped = l.Share(1)
	scoped.Account = l.Account.Child()
	return scoped, scoped.Account.Close
}
