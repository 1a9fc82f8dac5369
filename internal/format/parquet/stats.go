package parquet

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

const (
	// probeBytes is how much data may be decoded for estimates: a few milliseconds' worth.
	probeBytes = 4 << 20
	sampleRows = 2048
	// decodeNanos lies between the costs of an index and of a compressed plain number.
	decodeNanos = 2
	// A writer whose dictionary reached about this size may have stopped adding to it.
	fullDictionaryBytes = 900 << 10
)

var nan = vector.EncodeFloat(math.NaN())

// bounds returns what the file says of a field's stored integers, NaN aside.
func (g *rowGroup) bounds(field int) (b vector.Bounds, ok bool) {
	l, stats := g.leaves[field], &g.chunk(field).Stats
	least, greatest := stats.Min, stats.Max
	if least == nil && !l.unsigned && !l.isBinary() {
		least, greatest = stats.SignedMin, stats.SignedMax
	}
	// INT96 has no agreed order, and a value of variable length may be truncated.
	if l.Type.IsString() || l.physical == format.Int96 || l.width == 0 || len(least) != l.width || len(greatest) != l.width {
		return b, false
	}
	v, _, err := new(plainDecoder).decode(l, slices.Concat(least, greatest), 2)
	if err != nil || v.IsWide() {
		return b, false
	}
	b = vector.Bounds{Min: v.Int(0), Max: v.Int(1)}
	return b, b.Min <= b.Max && (!l.Type.IsFloat() || b.Max != nan)
}

// isExcluded reports whether the file says that each value of a field is NULL or within excluded bounds.
func (t *table) isExcluded(g *rowGroup, field int, excludes func(vector.Bounds) bool) bool {
	if t.refusals[field] != nil {
		return false
	}
	stats := &g.chunk(field).Stats
	if stats.Nulls.V == g.NumRows && g.leaves[field].optional {
		return true
	}
	// Writers leave NaN out of the greatest value, but for us it is above all others.
	if g.leaves[field].Type.IsFloat() && (!stats.NaNs.Valid || stats.NaNs.V != 0) && !excludes(vector.Bounds{Min: nan, Max: nan}) {
		return false
	}
	b, ok := g.bounds(field)
	return ok && excludes(b)
}

// estimator derives statistics from footers and a little data. Whatever fails
// here only leaves an estimate rougher: the scan will report it.
type estimator struct {
	*table
	account *memory.Account
	budget  int64 // what is left of probeBytes
}

func (t *table) estimate() *source.Stats {
	pool := memory.NewPool(8 * probeBytes)
	defer pool.Trim()
	budget := pool.NewBudget(memory.Limit{})
	defer budget.Close()
	e := estimator{t, budget.NewAccount(nil), probeBytes}

	stats := &source.Stats{Rows: t.rows, Counted: true, DecodeNanos: decodeNanos, Columns: make([]source.ColumnStats, len(t.fields))}
	if t.rows == 0 {
		return stats
	}
	var readable []int
	for field, refusal := range t.refusals {
		if refusal == nil {
			readable = append(readable, field)
			stats.Columns[field] = e.column(field)
		}
	}
	if e.isSmall(readable) {
		stats.Sample = e.sample(readable)
	}
	return stats
}

func (e *estimator) column(field int) source.ColumnStats {
	// A required column has no levels in which to store a NULL, so this much is a fact.
	stats := source.ColumnStats{NotNull: true}
	var all, last vector.Bounds
	bounded, clustered, seen := true, true, false // clustered: each group's values follow the last one's
	var lastStats *chunkStats
	for i := range e.groups {
		g := &e.groups[i]
		chunk := &g.chunk(field).Stats
		stats.NotNull = stats.NotNull && !g.leaves[field].optional
		nulls := min(max(chunk.Nulls.V, 0), g.NumRows)
		if stats.Nulls += nulls; nulls == g.NumRows {
			continue
		}
		b, ok := g.bounds(field)
		switch bounded = bounded && ok; {
		case !seen:
			all = b
		case bounded:
			all, clustered = all.Union(b), clustered && last.Max <= b.Min
		default:
			clustered = clustered && e.fields[field].Type.IsString() &&
				bytes.Compare(lastStats.Max, chunk.Min) <= 0 && bytes.Compare(lastStats.Min, chunk.Max) < 0
		}
		last, lastStats, seen = b, chunk, true
	}
	if !seen {
		return stats
	}
	values := e.rows - stats.Nulls
	stats.Distinct = max(int64(min(e.distinct(field, float64(values), clustered), float64(values), 1<<62)), 1)
	if bounded {
		stats.Range = &all
		stats.Distinct = int64(min(uint64(stats.Distinct-1), all.Span())) + 1
	}
	return stats
}

// distinct extends what the largest row group shows to all values of a field.
func (e *estimator) distinct(field int, values float64, clustered bool) float64 {
	g := &e.groups[0]
	for i := range e.groups {
		if e.groups[i].NumRows > g.NumRows {
			g = &e.groups[i]
		}
	}
	chunk := g.chunk(field)
	inGroup := values * float64(g.NumRows) / float64(e.rows)
	distinct := float64(chunk.Stats.Distinct)
	switch {
	case e.fields[field].Type.Kind == vector.Boolean:
		return 2
	case distinct <= 0:
		distinct = inGroup
		e.probe(g, field, func(r *reader) {
			var first page
			if r.pages.header(&first, chunk.firstPage()) == nil && first.Type == format.DictionaryPage && first.Size < fullDictionaryBytes {
				distinct = float64(first.Dictionary.NumValues)
			} else if clustered && e.fields[field].Type.IsInteger() && e.spend(min(chunk.UncompressedSize, 1<<20)) {
				distinct *= shareOfChanges(r)
			}
		})
	}
	if clustered || distinct >= inGroup {
		return values * distinct / inGroup
	}
	// Take the values for even draws from a domain, of the size that explains the group's count.
	drawn := func(domain, draws float64) float64 { return -domain * math.Expm1(-draws/domain) }
	low, high := max(distinct, 1), 1e18
	for range 50 {
		if middle := math.Sqrt(low * high); drawn(middle, inGroup) < distinct {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Round(max(drawn(low, values), distinct))
}

func (e *estimator) spend(size int64) bool {
	e.budget -= size
	return e.budget >= 0
}

// probe calls look with a reader at the start of one field of a row group.
func (e *estimator) probe(g *rowGroup, field int, look func(*reader)) {
	s, a := e.newScan(context.Background(), source.Request{Columns: []int{field}}, []*rowGroup{g}), e.account.Sibling()
	defer a.Close()
	if r := s.NewReader(a).(*reader); r.Seek(0) == nil {
		look(r)
	}
	_ = s.Close() // nothing was written
}

// shareOfChanges returns the share of leading rows that differ from the one before, which bounds that of distinct values.
func shareOfChanges(r *reader) float64 {
	v, err := r.columns[0].read(0, int(min(r.morsel.to, source.ZoneRows)))
	if err != nil {
		return 1
	}
	changes := 1
	for i := 1; i < v.Len; i++ {
		if v.Int(i) != v.Int(i-1) {
			changes++
		}
	}
	return float64(changes) / float64(v.Len)
}

// isSmall reports whether all of the table can be decoded for a sample, which must be drawn evenly.
func (e *estimator) isSmall(fields []int) bool {
	const chunkOverhead = 4 << 10 // opening a chunk takes as long as decoding this
	e.budget = probeBytes
	for i := range e.groups {
		for _, field := range fields {
			if g := &e.groups[i]; !e.spend(max(g.chunk(field).UncompressedSize, g.NumRows, chunkOverhead)) {
				return false
			}
		}
	}
	return len(fields) > 0
}

// sample takes a row at a scattered place in each of equal stretches. Fields that cannot be read are NULL in it.
func (e *estimator) sample(fields []int) *vector.Batch {
	n := min(e.rows, sampleRows)
	picks := make([]int64, n)
	for i := range n {
		from, to := i*e.rows/n, (i+1)*e.rows/n
		picks[i] = from + int64(kernel.Mix(uint64(i))%uint64(to-from))
	}
	sample := &vector.Batch{Len: int(n), Cols: make([]*vector.Vector, len(e.fields))}
	for field, f := range e.fields {
		if _, readable := slices.BinarySearch(fields, field); !readable {
			sample.Cols[field] = new(vector.Buffer).Constant(vector.NullValue(f.Type), sample.Len)
		} else if sample.Cols[field] = e.pick(field, picks); sample.Cols[field] == nil {
			return nil
		}
	}
	return sample
}

// pick returns the given rows of a field, which ascend, or nil.
func (e *estimator) pick(field int, rows []int64) *vector.Vector {
	out, want, first := vector.NewBuilder(e.fields[field].Type, nil), len(rows), int64(0)
	for i := range e.groups {
		e.probe(&e.groups[i], field, func(r *reader) {
			for _, n, _ := r.Next(); n > 0; _, n, _ = r.Next() {
				v, err := r.Column(0)
				if err != nil {
					return
				}
				for ; len(rows) > 0 && rows[0] < first+int64(n) && out.Size() < probeBytes; rows = rows[1:] {
					out.AppendRange(v, int(rows[0]-first), int(rows[0]-first)+1)
				}
				first += int64(n)
			}
		})
	}
	if out.Len() < want || first < e.rows {
		return nil
	}
	return vector.Compact(out.Vector())
}
