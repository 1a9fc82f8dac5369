// Package source is the interface through which queries read rows. Stored
// tables, files and generators implement it, and so can a program's own data.
package source

import (
	"context"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// ZoneRows is the number of rows that one entry of Reader.Zones covers.
const ZoneRows = 4096

// Table is rows that do not change: a snapshot, if they come from something
// that does. It is safe for concurrent use.
type Table interface {
	// Fields describes the columns.
	Fields() []vector.Field
	// Stats describes the rows. It must be cheap: planning calls it freely.
	Stats() *Stats
	// Scan starts a pass over the rows.
	Scan(ctx context.Context, req Request) (Scan, error)
}

// Resident is a Table that is wholly in memory, so that a query can carry a row's
// number instead of its values. Its readers are ResidentReaders.
type Resident interface {
	Table
	// Chunks returns a field of each chunk that a reader can give, in order.
	Chunks(field int) []*vector.Vector
}

// ResidentReader is a Reader that can tell where it is.
type ResidentReader interface {
	// Chunk returns the place of the current chunk in Resident.Chunks.
	Chunk() int
}

// Stats is what the planner knows of a table.
type Stats struct {
	// Rows is an estimate, unless Counted says that it is a fact.
	Rows    int64
	Counted bool
	// DecodeNanos is about how long one value takes to read, beyond what it takes in a stored table.
	DecodeNanos float64
	// Columns has an entry for each field, or is nil.
	Columns []ColumnStats
	// Sample holds rows drawn evenly from the table, with all columns, or is nil.
	Sample *vector.Batch
}

// ColumnStats describes one column. The zero value claims nothing.
type ColumnStats struct {
	// Estimates only guide choices, so a file's own statistics may fill them.
	Distinct int64 // not counting NULL; zero if unknown
	Nulls    int64
	Range    *vector.Bounds // of the stored integers

	// Facts decide answers. State one only if it was computed from these very rows.
	Bounds       *vector.Bounds // hold the stored integer of every row that is not NULL
	Attained     bool           // both ends of Bounds are values of rows
	NotNull      bool
	NullsCounted bool // Nulls is exact
	Unique       bool // no value repeats, and none is NULL
	Sorted       bool // values never descend, and none is NULL
}

// Request says what a scan is for.
type Request struct {
	// Columns lists the fields that will be read. Readers number them by their place here.
	Columns []int
	// Ranges are conditions that the caller applies anyway. A source may use
	// them to leave out rows that fail one.
	Ranges []Range
	// Unsplit, if not nil, is a field whose statistics say Sorted. Rows that are
	// equal in it must be in one morsel.
	Unsplit *int
	// WholeSegments asks for one morsel for each unit of storage, such as a segment or a row group.
	WholeSegments bool

	// Readers is the most readers that will run at once, Memory the bytes that they
	// should try to stay within together, and ReadsInFlight the most reads of
	// files to have under way. Zero leaves each to the source.
	Readers       int
	Memory        int64
	ReadsInFlight int
}

// Range is the condition that a field is not NULL and its stored integer is within bounds.
type Range struct {
	Field int
	vector.Bounds
}

// Scan is one pass over a table, cut into morsels that are read in parallel.
// Taken in the order of their numbers, the morsels give the table's rows in order.
type Scan interface {
	// Morsels returns the number of morsels.
	Morsels() int
	// NewReader returns a reader for one goroutine. Its buffers come from a,
	// which is closed after the reader's last use.
	NewReader(a *memory.Account) Reader
	// Close is called once, when no reader is in use.
	Close() error
}

// Buffered is a Scan whose readers hold much memory. The caller sets that much
// aside, and runs no more of them at once than fit.
type Buffered interface {
	// ReaderBytes returns about the most that one reader holds.
	ReaderBytes() int64
}

// Skipping is a Scan whose morsels have bounds. It serves conditions that are
// finer than a Range, or that tighten while the scan runs.
type Skipping interface {
	// Skips reports whether a morsel need not be read, because each value of a field
	// there is NULL or within bounds that the caller excludes. It is safe for concurrent use.
	Skips(morsel, field int, excludes func(vector.Bounds) bool) bool
}

// Profiled is a Scan with figures of its own for EXPLAIN ANALYZE.
type Profiled interface {
	// Report is called once, just before Close.
	Report(add func(name string, n int64))
}

// Reader reads morsels, a chunk at a time. A chunk is a set of vectors of one
// length, of which a range of rows belongs to the morsel. That lets a stored
// table hand out its segments as they are.
type Reader interface {
	// Seek moves to just before a morsel's first chunk. A reader is given
	// morsels in ascending order, and each morsel goes to one reader.
	Seek(morsel int) error
	// Next moves to the next chunk and returns its range of rows, which is empty
	// only at the end of the morsel.
	Next() (from, to int, err error)
	// Column returns a requested column of the chunk, valid until Next or Seek.
	// Columns are asked for only when needed, perhaps more than once, so a
	// reader should decode on first request.
	Column(i int) (*vector.Vector, error)
	// Zones returns, for each ZoneRows rows of a narrow or coded column of the
	// chunk, bounds as certain as the vector's own. It may return nil.
	Zones(i int) []vector.Bounds
}
