// Package scan reads tables, and applies filters before rows are assembled.
package scan

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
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
	Filters    []runtimefilter.Applied
	// SkipZones allows skipping by bounds.
	SkipZones bool
	// An IN list of up to MaxListed values skips zones by up to MaxRanges ranges, not just by its ends.
	MaxListed, MaxRanges int
	// Decode turns coded strings flat as they are read.
	Decode bool
	// These are passed on in the source.Request.
	Unsplit       *int
	WholeSegments bool
	ReadsInFlight int

	scan    source.Scan
	bounds  []columnBounds // that the conditions imply
	query   *exec.Query
	profile *exec.Profile
	claimed int64
	rowBits uint

	// Each of the operator's morsels is a run of the source's.
	morsels, sourceMorsels int
}

// readersShare is the part of a query's room, as its inverse, that a scan's readers may take.
const readersShare = 3

type columnBounds struct {
	column int
	filter *runtimefilter.Filter
}

// Open implements exec.Source.
func (s *Scan) Open(l *exec.Local) (int, error) {
	s.Filters = slices.DeleteFunc(s.Filters, func(f runtimefilter.Applied) bool { return !f.Channel.Moving && f.Channel.Current() == nil })
	req := source.Request{
		Columns: s.Fields, Unsplit: s.Unsplit, WholeSegments: s.WholeSegments,
		Readers: l.Drivers(), Memory: l.Room() / readersShare, ReadsInFlight: s.ReadsInFlight,
	}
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
			b := columnBounds{slices.Index(s.Columns, col), s.skipper(cond, bounds)}
			s.bounds = append(s.bounds, b)
			restrict(b.column, b.filter)
		}
	}
	scan, err := s.Table.Scan(l.Context(), req)
	if err != nil {
		return 0, err
	}
	if slices.Contains(s.Output, RowNumber) {
		s.rowBits = rowBits(s.Table.(source.Resident))
	}
	s.scan, s.query, s.profile = scan, l.Query, l.Profile
	s.morsels, s.sourceMorsels = scan.Morsels(), scan.Morsels()
	if buffered, ok := scan.(source.Buffered); ok {
		s.fitReaders(max(buffered.ReaderBytes(), 1), req)
	}
	l.Profile.Add("morsels", int64(s.morsels))
	return s.morsels, nil
}

// fitReaders claims room for the readers. If not all fit, it offers only as many
// morsels as do, which leaves the other drivers idle with none waiting on another.
func (s *Scan) fitReaders(each int64, req source.Request) {
	readers := min(req.Readers, s.morsels)
	if fit := max(req.Memory/each, 1); fit < int64(readers) {
		readers, s.morsels = int(fit), int(fit)
	}
	s.claimed = int64(readers) * each
	s.query.Claim(s.claimed)
}

// skipper returns a filter that passes all that cond does, which is within bounds.
func (s *Scan) skipper(cond expr.Expr, bounds vector.Bounds) *runtimefilter.Filter {
	in, ok := expr.As(cond, expr.OpIn)
	if !ok || len(in.Args)-1 > s.MaxListed {
		return runtimefilter.Range(bounds, false)
	}
	var values []int64
	for _, item := range in.Args[1:] {
		literal, ok := item.(*expr.Literal)
		if !ok {
			return runtimefilter.Range(bounds, false)
		}
		if x, fits := literal.Value.Num.Int64(); fits && !literal.Value.Null {
			values = append(values, x)
		}
	}
	return runtimefilter.List(values, s.MaxRanges)
}

// NewReader implements exec.Source.
func (s *Scan) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	r := newReader(s, l, emit)
	if s.morsels == s.sourceMorsels {
		return r.read
	}
	return func(morsel int) error {
		for m := morsel * s.sourceMorsels / s.morsels; m < (morsel+1)*s.sourceMorsels/s.morsels; m++ {
			if err := r.read(m); err != nil {
				return err
			}
		}
		return nil
	}
}

// IsLight implements exec.Light.
func (s *Scan) IsLight() bool { return true }

// Close implements exec.Source.
func (s *Scan) Close() {
	if s.scan == nil {
		return
	}
	if profiled, ok := s.scan.(source.Profiled); ok {
		profiled.Report(s.profile.Add)
	}
	_ = s.scan.Close() // it only read, and all that it read was checked
	s.query.Claim(-s.claimed)
}
