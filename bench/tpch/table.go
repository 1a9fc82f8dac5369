// Package tpch generates the data and the 22 queries of the TPC-H benchmark.
//
// It follows clauses 2.4 and 4.2 of the TPC Benchmark H Standard Specification,
// revision 3.0.1, which is the work of the Transaction Processing Performance
// Council (TPC), as are the schema, the word lists and the queries. TPC-H is the
// TPC's trademark. The data has the specification's distributions but not the
// rows of the TPC's dbgen, and nothing here is audited, so results are not
// comparable to published TPC-H results.
//
// Every value is a function of its column and row. Any column of any morsel can
// therefore be made alone, and the data is the same however many readers share
// the work.
package tpch

import (
	"context"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// Table is one of the eight tables, as a [source.Table] that makes rows as they are read.
type Table struct {
	Name string

	columns  []column
	families families
	stats    *source.Stats
	produced *atomic.Int64
	err      error
}

// Tables returns the eight tables at scale factor sf, smallest first. Scale factor 1
// is about a gigabyte of text. If [CheckScale] refuses sf, so does every scan.
func Tables(sf float64) []Table {
	err := CheckScale(sf)
	if err != nil {
		sf = 0
	}
	db := newDatabase(sf)
	tables := []Table{db.region(), db.nation(), db.supplier(), db.customer(), db.part(), db.partsupp(), db.orders(), db.lineitem()}
	for i := range tables {
		tables[i].err = err
	}
	return tables
}

func newTable(name string, f families, columns ...column) Table {
	stats := &source.Stats{Rows: f.count * f.meanSize}
	for _, c := range columns {
		c.stats.NotNull = true
		c.stats.Distinct = min(c.stats.Distinct, stats.Rows)
		stats.Columns = append(stats.Columns, c.stats)
	}
	return Table{Name: name, columns: columns, families: f, stats: stats, produced: new(atomic.Int64)}
}

// Fields implements [source.Table].
func (t Table) Fields() []vector.Field {
	fields := make([]vector.Field, len(t.columns))
	for i, c := range t.columns {
		fields[i] = c.Field
	}
	return fields
}

// Stats implements [source.Table]. Its row count is exact for every table but
// lineitem, whose orders have a random number of lines.
func (t Table) Stats() *source.Stats { return t.stats }

// Produced returns the number of rows that all scans of the table have made so
// far. It may be called while they run, to show progress towards Stats().Rows.
func (t Table) Produced() int64 { return t.produced.Load() }

// Scan implements [source.Table].
func (t Table) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	if t.err != nil {
		return nil, t.err
	}
	return &scan{ctx: ctx, table: t, columns: req.Columns}, nil
}

// families says which rows a table has. A family is the rows that share a
// parent, such as the lines of an order, and is never split between chunks.
type families struct {
	count             int64
	meanSize, maxSize int64
	// appendRows appends the numbers of the rows in families from to to. A row's
	// number is all that its columns need to know of it.
	appendRows func(rows []int64, from, to int64) []int64
}

// evenFamilies returns count families of one size, whose rows are numbered from zero.
func evenFamilies(count, size int64) families {
	return families{count, size, size, func(rows []int64, from, to int64) []int64 {
		for row := from * size; row < to*size; row++ {
			rows = append(rows, row)
		}
		return rows
	}}
}

// The mean sizes of a chunk and a morsel.
const (
	chunkRows  = 4096
	morselRows = 30 * chunkRows
)

type scan struct {
	ctx     context.Context
	table   Table
	columns []int
}

func (s *scan) familiesPerMorsel() int64 { return morselRows / s.table.families.meanSize }

func (s *scan) Morsels() int {
	return int((s.table.families.count-1)/s.familiesPerMorsel() + 1)
}

func (s *scan) NewReader(a *memory.Account) source.Reader {
	f := s.table.families
	r := &reader{
		scan:    s,
		rows:    memory.Alloc[int64](a, int(min(chunkRows/f.meanSize, f.count)*f.maxSize)),
		buffers: make([]buffer, len(s.columns)),
		made:    make([]*vector.Vector, len(s.columns)),
	}
	for i := range r.buffers {
		r.buffers[i].Account = a
	}
	return r
}

func (s *scan) Close() error { return nil }

type reader struct {
	*scan
	next, end int64 // the morsel's remaining families

	rows    []int64
	buffers []buffer
	made    []*vector.Vector // nil until asked for
}

func (r *reader) Seek(morsel int) error {
	r.next = int64(morsel) * r.familiesPerMorsel()
	r.end = min(r.next+r.familiesPerMorsel(), r.table.families.count)
	return nil
}

func (r *reader) Next() (from, to int, err error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	f := &r.table.families
	stop := min(r.next+chunkRows/f.meanSize, r.end)
	r.rows, r.next = f.appendRows(r.rows[:0], r.next, stop), stop
	clear(r.made)
	r.table.produced.Add(int64(len(r.rows)))
	return 0, len(r.rows), nil
}

func (r *reader) Column(i int) (*vector.Vector, error) {
	if r.made[i] == nil {
		r.made[i] = r.table.columns[r.columns[i]].generate(&r.buffers[i], r.rows)
	}
	return r.made[i], nil
}

func (r *reader) Zones(int) []vector.Bounds { return nil }
