// Package storage holds tables in memory, as immutable segments of compact columns.
//
// A [Writer] copies batches into a stage, encodes each full stage as a segment,
// and at Commit publishes a new snapshot: the old list of segments with the new
// ones after it. Readers never wait, and scan a segment's own vectors.
//
// Segments live on the Go heap and are charged to the pool while they belong to
// a table or a writer. A snapshot keeps its segments readable for as long as it
// is reachable, even after they have been merged or dropped.
package storage

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// ErrDropped is the error of a commit to a table that was dropped meanwhile.
var ErrDropped = errors.New("the table has been dropped")

// Table is rows that can be appended to. It is safe for concurrent use.
type Table struct {
	fields  []vector.Field
	notNull []bool
	pool    *memory.Pool
	current atomic.Pointer[snapshot]

	mu       sync.Mutex // held while committing
	dropped  bool
	ledger   ledger
	sketches []sketch // of each column's values
}

// NewTable returns an empty table. Fields marked in notNull, which may be nil, refuse NULLs.
func NewTable(fields []vector.Field, notNull []bool, pool *memory.Pool) *Table {
	t := &Table{fields: slices.Clone(fields), notNull: make([]bool, len(fields)), pool: pool, sketches: make([]sketch, len(fields))}
	copy(t.notNull, notNull)
	t.current.Store(emptySnapshot(t.fields))
	return t
}

// Snapshot returns the rows committed so far.
func (t *Table) Snapshot() source.Table { return t.current.Load() }

// Size returns the bytes for which the table is charged.
func (t *Table) Size() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ledger.bytes
}

// Drop empties the table for good and credits the pool. Dropping twice is harmless.
func (t *Table) Drop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pool.Credit(t.ledger.bytes)
	t.dropped, t.ledger, t.sketches = true, ledger{}, nil
	t.current.Store(emptySnapshot(t.fields))
}
