package storage

import (
	"slices"

	"github.com/spillway/spillway/vector"
)

// publish appends the writer's segments to the table.
//
// Work on rows that the table already has (merging them, recoding them, proving
// them unique) is done only when the new rows are about as many, so that a row
// takes part a logarithmic number of times. All of it is optional, and is left
// out if there is no memory for it.
func (w *Writer) publish() error {
	t := w.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped {
		return ErrDropped
	}
	if len(w.segments) == 0 {
		return nil
	}
	old := t.current.Load()
	next := &snapshot{
		fields:   t.fields,
		rows:     old.rows + countRows(w.segments),
		segments: slices.Concat(old.segments, w.segments),
		columns:  make([]columnFacts, len(t.fields)),
	}
	doubles := next.rows >= 2*old.rows
	for i := range next.columns {
		t.sketches[i].merge(&w.columns[i].sketch)
		added := summarize(w.segments, i)
		next.columns[i] = columnFacts{summary: old.columns[i].then(added), distinct: t.sketches[i].estimate()}
		next.columns[i].unique = w.provesUnique(old, next, added, i, doubles)
	}

	kept := len(old.segments) // leading segments that stay as they are
	if len(w.segments) == 1 {
		next.segments = w.mergeTail(next.segments)
		kept = len(next.segments) - 1
	}
	if doubles {
		kept = 0
	}
	w.shareDictionaries(next.segments[:kept], next.segments[kept:])
	if doubles {
		if err := w.unifyDictionaries(next.segments, next.columns); err != nil {
			return err
		}
	}

	// The writer has paid for every new segment, so the table takes over its charge.
	before := t.ledger.bytes
	t.ledger.add(next.segments[kept:]...)
	t.ledger.remove(old.segments[kept:]...)
	w.ledger.bytes -= t.ledger.bytes - before
	t.current.Store(next)
	return nil
}

func countRows(segments []*segment) (rows int64) {
	for _, s := range segments {
		rows += int64(s.rows)
	}
	return rows
}

// mergeTail joins the last segment with those before it that are not much
// larger. What is left halves in size from each segment to the next.
func (w *Writer) mergeTail(segments []*segment) []*segment {
	from := len(segments) - 1
	rows, bytes := segments[from].rows, segments[from].size()
	for ; from > 0; from-- {
		s := segments[from-1]
		if s.rows >= 2*rows || rows+s.rows > w.maxRows() || bytes+s.size() > w.segmentBytes() {
			break
		}
		rows, bytes = rows+s.rows, bytes+s.size()
	}
	tail := segments[from:]
	if len(tail) == 1 {
		return segments
	}
	merged := &segment{rows: rows, columns: make([]*column, len(w.columns))}
	parts := make([]*vector.Vector, len(tail))
	for i, f := range w.table.fields {
		for j, s := range tail {
			parts[j] = &s.columns[i].Vector
		}
		merged.columns[i] = w.encoders[0].encode(f.Type, parts, w.columns[i].inherited)
	}
	if w.hold(merged) != nil {
		return segments
	}
	return slices.Replace(segments, from, len(segments), merged)
}

// shareDictionaries replaces segments in fresh by copies in which each field has
// one dictionary, where that stays small. Joins and groups then work on codes.
func (w *Writer) shareDictionaries(kept, fresh []*segment) {
	e, rows := w.encoders[0], countRows(fresh)
	for i, f := range w.table.fields {
		if !f.Type.IsString() {
			continue
		}
		dicts, _ := dictionariesOf(fresh, i)
		var common *vector.Dictionary
		// A dictionary that extends the table's largest will serve later commits too.
		if d := largestDictionary(kept, i); d != nil && len(dicts) > 0 && int64(d.Len()) <= rows && !slices.Contains(dicts, d) {
			common = e.commonDictionary(append([]*vector.Dictionary{d}, dicts...))
		}
		if common == nil {
			common = e.commonDictionary(dicts)
		}
		if common != nil {
			w.recode(fresh, i, common)
		}
	}
}

func (w *Writer) recode(segments []*segment, field int, d *vector.Dictionary) {
	for j, s := range segments {
		old := s.columns[field]
		if old.Dict == d || old.Dict == nil {
			continue
		}
		c := w.encoders[0].encode(old.Type, []*vector.Vector{&old.Vector}, d)
		// The other columns are shared, so only this one is charged for.
		if w.hold(&segment{columns: []*column{c}}) != nil {
			return
		}
		segments[j] = s.with(field, c)
	}
}
