package storage

import (
	"sync"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

const (
	sampleRows     = 2048
	maxSampleBytes = 4 << 20 // long rows get a smaller sample
)

// snapshot is a table as one commit left it.
type snapshot struct {
	fields   []vector.Field
	rows     int64
	segments []*segment
	columns  []columnFacts

	statsOnce sync.Once
	stats     source.Stats
}

type columnFacts struct {
	summary
	distinct int64 // an estimate
	unique   bool
}

func emptySnapshot(fields []vector.Field) *snapshot {
	s := &snapshot{fields: fields, columns: make([]columnFacts, len(fields))}
	for i, f := range fields {
		if !f.Type.IsString() {
			s.columns[i] = columnFacts{summary: emptySummary, unique: true}
		}
	}
	return s
}

func (s *snapshot) Fields() []vector.Field { return s.fields }

func (s *snapshot) Chunks(field int) []*vector.Vector {
	chunks := make([]*vector.Vector, len(s.segments))
	for i, seg := range s.segments {
		chunks[i] = &seg.columns[field].Vector
	}
	return chunks
}

// Stats does its work on first use, since most snapshots in a stream of commits are never queried.
func (s *snapshot) Stats() *source.Stats {
	s.statsOnce.Do(func() {
		e := newEncoder(nil)
		s.stats = source.Stats{Rows: s.rows, Counted: true, Columns: make([]source.ColumnStats, len(s.fields)), Sample: s.sample(e)}
		for i := range s.fields {
			s.stats.Columns[i] = s.columnStats(i, e)
		}
	})
	return &s.stats
}

func (s *snapshot) columnStats(field int, e *encoder) source.ColumnStats {
	facts := &s.columns[field]
	stats := source.ColumnStats{
		Distinct:     min(facts.distinct, facts.rows-facts.nulls),
		Nulls:        facts.nulls,
		NullsCounted: true,
		NotNull:      facts.nulls == 0,
		Unique:       facts.unique,
		Sorted:       facts.order >= ascending,
	}
	switch {
	case !facts.hasValues():
	case facts.narrow:
		stats.Range, stats.Bounds, stats.Attained = &facts.bounds, &facts.bounds, true
		stats.Distinct = int64(min(uint64(stats.Distinct-1), facts.bounds.Span())) + 1
	case s.fields[field].Type.IsString():
		// Every entry of a table's dictionaries is in some row.
		dicts, allCoded := dictionariesOf(s.segments, field)
		if allCoded && len(dicts) == 1 {
			stats.Distinct = int64(dicts[0].Len())
		} else if allCoded && e.union(dicts) {
			stats.Distinct = int64(e.strings.len())
		} else {
			break
		}
		stats.Unique = stats.Distinct == s.rows
	}
	if stats.Unique {
		stats.Distinct = s.rows
	}
	return stats
}

// sample cuts the table into equal stretches and takes one row from each, at a
// scattered place, so that no period in the data can mislead it.
func (s *snapshot) sample(e *encoder) *vector.Batch {
	if s.rows == 0 {
		return nil
	}
	n := s.sampleSize()
	picks := make([][]uint32, len(s.segments))
	seg, first := 0, int64(0)
	for i := range n {
		from, to := i*s.rows/n, (i+1)*s.rows/n
		row := from + int64(kernel.Mix(uint64(i))%uint64(to-from))
		for ; row-first >= int64(s.segments[seg].rows); seg++ {
			first += int64(s.segments[seg].rows)
		}
		picks[seg] = append(picks[seg], uint32(row-first))
	}

	sample := &vector.Batch{Len: int(n), Cols: make([]*vector.Vector, len(s.fields))}
	buffers := vector.NewBuffers(nil, min(len(s.segments), int(n)))
	var parts []*vector.Vector
	for i, f := range s.fields {
		if len(s.segments) == 1 && n == s.rows {
			sample.Cols[i] = &s.segments[0].columns[i].Vector
			continue
		}
		parts = parts[:0]
		for j, rows := range picks {
			if len(rows) > 0 {
				parts = append(parts, buffers[len(parts)].Gather(&s.segments[j].columns[i].Vector, rows))
			}
		}
		sample.Cols[i] = &e.encode(f.Type, parts, largestDictionary(s.segments, i)).Vector
	}
	return sample
}

func (s *snapshot) sampleSize() int64 {
	var bytes int64
	for _, seg := range s.segments {
		bytes += int64(seg.size())
	}
	return min(s.rows, sampleRows, maxSampleBytes/(bytes/s.rows+1)+1)
}
