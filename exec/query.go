package exec

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
)

// Config is what a query may use.
type Config struct {
	Budget *memory.Budget
	Spill  spill.Options
	// BatchSize is the most rows in a batch, and Drivers the most drivers of a
	// pipeline, zero meaning one for each core. A tight budget lowers both.
	BatchSize, Drivers int
	// Columns is the most columns that one operator works on. Under a tight budget, more of them mean fewer rows at once.
	Columns int
	// LengthensText tells that expressions may make strings far longer than those they read.
	LengthensText bool
	// CollideHashes makes all hashes equal, so that tests reach the code for collisions.
	CollideHashes bool
}

// How a budget's allowance is divided. Operators plan within workShare of it.
// The rest is for buffers of a batch each, which a tight budget keeps small.
const (
	workShare      = 0.7
	bytesPerDriver = 6 << 20
	bytesPerRow    = 4 << 10 // over all the buffers of one driver
	bytesPerValue  = 192     // the same for each column, where that comes to more
	codecSize      = 1 << 20 // the most that evicting takes under a tight budget
	minBatchSize   = 16
	minQuota       = 64 << 10
	minPartQuota   = 4 << 10 // of one of an operator's parts
	// maxQuota keeps any column that an operator builds within 32-bit offsets.
	maxQuota = 2 << 30
)

// Query is one execution: what its pipelines share.
type Query struct {
	batchSize, drivers      int
	batchText, firstRowText int
	collideHashes           bool
	forceSpill              bool
	budget                  *memory.Budget
	store                   *spill.Store
	claimed                 atomic.Int64
	busy                    atomic.Int64 // nanoseconds for which its drivers have held slots
}

// NewQuery prepares an execution, which the caller must close before the budget.
func NewQuery(c Config) *Query {
	if c.Drivers == 0 {
		c.Drivers = runtime.GOMAXPROCS(0)
	}
	allowance := c.Budget.Allowance()
	drivers := min(int64(c.Drivers), max(allowance/bytesPerDriver, 1))
	rowSize := max(bytesPerRow, bytesPerValue*int64(c.Columns))
	batchSize := min(int64(c.BatchSize), max(allowance/drivers/rowSize, minBatchSize))
	q := &Query{
		batchText:     int(min(max(allowance/drivers/batchesPerDriver, minBatchText), maxBatchText)),
		batchSize:     int(batchSize),
		drivers:       int(drivers),
		collideHashes: c.CollideHashes,
		forceSpill:    c.Spill.Enabled && c.Spill.Force,
		budget:        c.Budget,
		store:         spill.NewStore(c.Budget, c.Spill),
	}
	if c.LengthensText && q.batchText < maxBatchText {
		q.firstRowText = q.batchText / firstRows
	}
	return q
}

// BatchSize returns the most rows in a batch.
func (q *Query) BatchSize() int { return q.batchSize }

// Drivers returns the most drivers of a pipeline.
func (q *Query) Drivers() int { return q.drivers }

// ForcesSpill reports whether operators must take the paths that they would under pressure.
func (q *Query) ForcesSpill() bool { return q.forceSpill }

// Room returns the bytes that operators may yet plan to hold in memory, over all
// drivers. Pages don't count, since they can be evicted. It changes as claims
// and other queries come and go.
func (q *Query) Room() int64 {
	allowance := q.budget.Allowance()
	room := int64(workShare*float64(allowance-min(allowance/3, codecSize))) - q.claimed.Load() - q.store.IndexSize()
	return min(max(room, minQuota), 2*maxQuota)
}

// Claim takes n bytes out of Room, for state that outlives a pipeline. A negative n gives them back.
func (q *Query) Claim(n int64) { q.claimed.Add(n) }

// Run runs a pipeline and all that it depends on. The calling goroutine is one
// of the drivers, so a small query starts no other. When Run returns, every
// driver has. If ctx ends, the error is its cause.
func (q *Query) Run(ctx context.Context, p *Pipeline) error {
	d := q.newDriver()
	d.ctx = ctx
	err := d.run(func() error { return p.run(d) })
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) {
		return context.Cause(ctx) // a table's reader may give only the bare error
	}
	return err
}

// Close frees the query's pages and files.
func (q *Query) Close() error { return q.store.Close() }
