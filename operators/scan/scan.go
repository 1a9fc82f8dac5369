// Package scan reads tables, and applies filters before rows are assembled.
package scan

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/source"
)

// Scan is the source that reads a table.
//
// It works a zone at a time. It skips a zone whose bounds no row could pass,
// tests the others on the table's own compact vectors, and only then reads the
// remaining columns, for the rows that are left.
type Scan struct {
	Table source.Table
	// Columns[i] is the table's field Fields[i]. The lists below give places in it.
	Fields  []int
	Columns []*expr.Column
	Output  []int

	Conditions []expr.Expr
	Filters    []Filter
	// SkipZones allows skipping by bounds.
	SkipZones bool
	// Unsplit is passed on in the source.Request.
	Unsplit *int

	scan   source.Scan
	bounds []columnBounds // that the conditions imply
}

// Filter is a runtime filter and the columns of its key.
type Filter struct {
	Channel *runtimefilter.Channel
	Columns []int
}

type columnBounds struct {
	column int
	filter *runtimefilter.Filter
}

// Open implements exec.Source.
func (s *Scan) Open(l *exec.Local) (int, error) {
	req := source.Request{Columns: s.Fields, Unsplit: s.Unsplit}
	restrict := func(column int, f *runtimefilter.Filter) {
		if bounds, ok := f.Bounds(); ok && s.SkipZones {
			req.Ranges = append(req.Ranges, source.Range{Field: s.Fields[column], Bounds: bounds})
		}
	}
	for _, f := range s.Filters {
		if current := f.Channel.Current(); current != nil {
			if current.IsEmpty() {
				return 0, nil
			}
			restrict(f.Columns[0], current)
		}
	}
	for _, cond := range s.Conditions {
		if col, bounds, _, ok := expr.RangeOf(cond); ok {
			b := columnBounds{slices.Index(s.Columns, col), runtimefilter.Range(bounds, false)}
			s.bounds = append(s.bounds, b)
			restrict(b.column, b.filter)
		}
	}
	scan, err := s.Table.Scan(l.Context(), req)
	if err != nil {
		return 0, err
	}
	s.scan = scan
	return scan.Morsels(), nil
}

// NewReader implements exec.Source.
func (s *Scan) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	return newReader(s, l, emit).read
}

// Close implements exec.Source.
func (s *Scan) Close() {
	if s.scan != nil {
		_ = s.scan.Close() // it only read, and all that it read was checked
	}
}
