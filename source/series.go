package source

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	seriesChunkRows  = 8 * ZoneRows
	seriesMorsels    = 1 << 20 // at most; a longer series gets longer morsels
	seriesSampleRows = 2048
)

// Series returns the integers from first to last, inclusive, that lie a multiple
// of step from first, as one BIGINT column named generate_series. There are none
// if step leads away from last. If step is zero, Scan fails.
func Series(first, last, step int64) Table {
	p := progression{first: first, step: step}
	if p.empty = step == 0 || step > 0 && first > last || step < 0 && first < last; !p.empty {
		p.lastRow = distance(first, last) / distance(0, step)
	}
	return &series{p, sync.OnceValue(p.stats)}
}

// progression numbers its rows up to lastRow, since a count of 2^64 would not fit.
type progression struct {
	first, step int64
	lastRow     uint64
	empty       bool
}

func distance(a, b int64) uint64 { return between(a, b).Span() }

func between(a, b int64) vector.Bounds { return vector.Bounds{Min: min(a, b), Max: max(a, b)} }

// at returns a row's value. The product may wrap around, but then the sum wraps back.
func (p progression) at(row uint64) int64 { return p.first + int64(row)*p.step }

func (p progression) bounds() vector.Bounds { return between(p.first, p.at(p.lastRow)) }

// within returns the rows of p that lie in b.
func (p progression) within(b vector.Bounds) progression {
	if p.empty || !b.Overlaps(p.bounds()) {
		return progression{empty: true}
	}
	near, far := max(b.Min, p.bounds().Min), min(b.Max, p.bounds().Max)
	if p.step < 0 {
		near, far = far, near
	}
	stride := distance(0, p.step)
	from, to := distance(p.first, near)/stride, distance(p.first, far)/stride
	if p.at(from) != near {
		from++
	}
	return progression{first: p.at(from), step: p.step, lastRow: to - from, empty: from > to}
}

func (p progression) stats() *Stats {
	column := ColumnStats{NotNull: true, Unique: true, Sorted: p.step > 0 || p.lastRow == 0}
	if p.empty {
		return &Stats{Counted: true, Columns: []ColumnStats{column}}
	}
	rows, bounds := int64(min(p.lastRow, math.MaxInt64-1))+1, p.bounds()
	column.Distinct, column.Range, column.Bounds, column.Attained = rows, &bounds, &bounds, true

	// One row from each stretch, at a scattered place, so that i % n is sampled fairly.
	n := uint64(min(rows, seriesSampleRows))
	sample, values := new(vector.Buffer).NewInts(vector.BigInt.Type(), int(n))
	sample.Bounds = bounds
	for i := range n {
		from, to := sampleStretch(p.lastRow, i, n), sampleStretch(p.lastRow, i+1, n)
		values[i] = p.at(from + kernel.Mix(i)%(to-from))
	}
	return &Stats{Rows: rows, Counted: p.lastRow < math.MaxInt64, Columns: []ColumnStats{column}, Sample: &vector.Batch{Len: int(n), Cols: []*vector.Vector{sample}}}
}

// sampleStretch returns i*(lastRow+1)/n without overflow, but for a result of 2^64, which wraps.
func sampleStretch(lastRow, i, n uint64) uint64 { return lastRow/n*i + (lastRow%n+1)*i/n }

type series struct {
	rows  progression
	stats func() *Stats
}

func (s *series) Fields() []vector.Field {
	return []vector.Field{{Name: "generate_series", Type: vector.BigInt.Type()}}
}

func (s *series) Stats() *Stats { return s.stats() }

func (s *series) Scan(_ context.Context, req Request) (Scan, error) {
	if s.rows.step == 0 {
		return nil, errors.New("generate_series: the step is zero")
	}
	rows := s.rows
	for _, r := range req.Ranges {
		rows = rows.within(r.Bounds)
	}
	steps, ints := new(vector.Buffer).NewInts(vector.BigInt.Type(), int(min(rows.lastRow, seriesChunkRows-1))+1)
	for i := range ints {
		ints[i] = int64(i) * rows.step
	}
	chunks := rows.lastRow/seriesChunkRows + 1
	return &seriesScan{rows, vector.Compact(steps), chunks, (chunks-1)/seriesMorsels + 1}, nil
}

type seriesScan struct {
	progression
	steps                *vector.Vector // a chunk's values less its first: chunks differ only in Base
	chunks, morselChunks uint64
}

func (s *seriesScan) Morsels() int {
	if s.empty {
		return 0
	}
	return int((s.chunks-1)/s.morselChunks + 1)
}

func (s *seriesScan) NewReader(*memory.Account) Reader { return &seriesReader{scan: s} }

func (s *seriesScan) Close() error { return nil }

type seriesReader struct {
	scan      *seriesScan
	next, end uint64 // chunks
	chunk     vector.Vector
}

func (r *seriesReader) Seek(morsel int) error {
	r.next = uint64(morsel) * r.scan.morselChunks
	r.end = min(r.next+r.scan.morselChunks, r.scan.chunks)
	return nil
}

func (r *seriesReader) Next() (from, to int, err error) {
	if r.next >= r.end {
		return 0, 0, nil
	}
	s, v := r.scan, &r.chunk
	firstRow := r.next * seriesChunkRows
	lastRow := min(firstRow+(seriesChunkRows-1), s.lastRow)
	r.next++

	*v = *s.steps
	v.Len = int(lastRow-firstRow) + 1
	v.Data = v.Data[:v.Len*v.Width]
	v.Base += s.at(firstRow)
	v.Bounds = between(s.at(firstRow), s.at(lastRow))
	return 0, v.Len, nil
}

func (r *seriesReader) Column(int) (*vector.Vector, error) { return &r.chunk, nil }

func (r *seriesReader) Zones(int) []vector.Bounds { return nil }
