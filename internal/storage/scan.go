package storage

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

const morselRows = 8 * source.ZoneRows

// position is a row of a scan's segments. The end is the first row of a segment past the last.
type position struct{ segment, row int }

func (p position) before(q position) bool {
	return p.segment < q.segment || p.segment == q.segment && p.row < q.row
}

type scan struct {
	segments []*segment // those that the request's ranges allow
	places   []int      // of each among all
	columns  []int
	cuts     []position // morsel i runs from cuts[i] to cuts[i+1]
}

func (s *snapshot) Scan(_ context.Context, req source.Request) (source.Scan, error) {
	if req.Unsplit != nil && s.columns[*req.Unsplit].order < ascending {
		return nil, fmt.Errorf("storage: column %q is not sorted", s.fields[*req.Unsplit].Name)
	}
	sc := &scan{columns: slices.Clone(req.Columns), cuts: []position{{}}}
	for i, seg := range s.segments {
		if !slices.ContainsFunc(req.Ranges, func(r source.Range) bool { return seg.columns[r.Field].summary.excludes(r.Bounds) }) {
			sc.segments, sc.places = append(sc.segments, seg), append(sc.places, i)
		}
	}
	uncut := 0 // rows since the last cut; short segments share a morsel
	for i, seg := range sc.segments {
		if req.WholeSegments {
			sc.cut(position{segment: i}, req.Unsplit)
			continue
		}
		for row := 0; row < seg.rows; row += morselRows {
			if uncut >= morselRows/2 {
				sc.cut(position{i, row}, req.Unsplit)
				uncut = 0
			}
			uncut += min(morselRows, seg.rows-row)
		}
	}
	sc.cut(position{segment: len(sc.segments)}, nil)
	return sc, nil
}

// cut ends a morsel at p, or where the unsplit field next changes, unless an earlier cut moved past p.
func (s *scan) cut(p position, unsplit *int) {
	if !s.cuts[len(s.cuts)-1].before(p) {
		return
	}
	if unsplit != nil {
		p = s.nextChange(p, *unsplit)
	}
	s.cuts = append(s.cuts, p)
}

// nextChange returns the first row from p on whose value in a sorted field is above that of the row before p.
func (s *scan) nextChange(p position, field int) position {
	var last int64
	if p.row > 0 {
		last = s.segments[p.segment].columns[field].Int(p.row - 1)
	} else {
		last = s.segments[p.segment-1].columns[field].Max
	}
	for i := p.segment; i < len(s.segments); i++ {
		if c := s.segments[i].columns[field]; c.Max > last {
			return position{i, sort.Search(c.Len, func(row int) bool { return c.Int(row) > last })}
		}
	}
	return position{segment: len(s.segments)}
}

func (s *scan) Morsels() int { return len(s.cuts) - 1 }

func (s *scan) NewReader(*memory.Account) source.Reader { return &reader{scan: s} }

func (s *scan) Close() error { return nil }

type reader struct {
	scan      *scan
	next, end position
	chunk     *segment
	place     int
}

func (r *reader) Seek(morsel int) error {
	r.next, r.end = r.scan.cuts[morsel], r.scan.cuts[morsel+1]
	return nil
}

func (r *reader) Next() (from, to int, err error) {
	if !r.next.before(r.end) {
		return 0, 0, nil
	}
	r.chunk, r.place = r.scan.segments[r.next.segment], r.scan.places[r.next.segment]
	from, to = r.next.row, r.chunk.rows
	if r.next.segment == r.end.segment {
		to = r.end.row
	}
	r.next = position{segment: r.next.segment + 1}
	return from, to, nil
}

func (r *reader) Chunk() int { return r.place }

func (r *reader) Column(i int) (*vector.Vector, error) {
	return &r.chunk.columns[r.scan.columns[i]].Vector, nil
}

func (r *reader) Zones(i int) []vector.Bounds { return r.chunk.columns[r.scan.columns[i]].zones }
