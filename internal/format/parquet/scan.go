package parquet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// A row group is split among readers only into parts of at least this many rows.
const minMorselRows = 16 << 10

// morsel is a range of a group's rows.
type morsel struct {
	*rowGroup
	from, to int64
}

type scan struct {
	ctx     context.Context
	table   *table
	columns []int
	morsels []morsel
	skipped atomic.Int64 // row groups
	gate    *readGate

	chunkBytes int64
	pieceBytes int

	mu      sync.Mutex
	readers []*reader
}

func (t *table) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	for _, field := range req.Columns {
		if err := t.refusals[field]; err != nil {
			return nil, err
		}
	}
	for _, f := range t.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := f.verify(); err != nil {
			return nil, fileError(f.path, err)
		}
	}
	var groups []*rowGroup
	for i := range t.groups {
		g := &t.groups[i]
		if !slices.ContainsFunc(req.Ranges, func(r source.Range) bool {
			return t.isExcluded(g, r.Field, func(b vector.Bounds) bool { return !b.Overlaps(r.Bounds) })
		}) {
			groups = append(groups, g)
		}
	}
	return t.newScan(ctx, req, groups), nil
}

// newScan makes a morsel of each group, or several if there are more readers than
// groups. That has a cost: a page can be decompressed only from its start.
func (t *table) newScan(ctx context.Context, req source.Request, groups []*rowGroup) *scan {
	s := &scan{ctx: ctx, table: t, columns: slices.Clone(req.Columns)}
	s.skipped.Store(int64(len(t.groups) - len(groups)))
	s.fitMemory(req)
	if req.ReadsInFlight > 0 {
		s.gate = &readGate{places: make(chan struct{}, req.ReadsInFlight)}
	}
	for _, g := range groups {
		parts := int64(1)
		if !req.WholeSegments {
			parts = max(min(int64((req.Readers+len(groups)-1)/len(groups)), g.NumRows/minMorselRows), 1)
		}
		for i := range parts {
			s.morsels = append(s.morsels, morsel{g, g.NumRows * i / parts, g.NumRows * (i + 1) / parts})
		}
	}
	return s
}

func (s *scan) Morsels() int { return len(s.morsels) }

// Skips implements source.Skipping.
func (s *scan) Skips(number, field int, excludes func(vector.Bounds) bool) bool {
	m := s.morsels[number]
	skips := s.table.isExcluded(m.rowGroup, field, excludes)
	if skips && m.from == 0 {
		s.skipped.Add(1)
	}
	return skips
}

// Report implements source.Profiled.
func (s *scan) Report(add func(name string, n int64)) {
	add("row groups", int64(len(s.table.groups)))
	add("row groups skipped", s.skipped.Load())
	if s.gate != nil {
		add("reads", s.gate.reads.Load())
		add("reads allowed in flight", int64(cap(s.gate.places)))
	}
}

func (s *scan) NewReader(a *memory.Account) source.Reader {
	r := &reader{scan: s, vectors: make([]*vector.Vector, len(s.columns))}
	r.pages, r.flat.Account = pageReader{account: a, pieceBytes: s.pieceBytes, gate: s.gate}, a
	for _, field := range s.columns {
		r.columns = append(r.columns, newColumn(s.table.fields[field].Type, &r.scratch))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, r)
	return r
}

func (s *scan) Close() (err error) {
	for _, r := range s.readers {
		err = errors.Join(err, r.closeFile())
	}
	return err
}

type reader struct {
	scratch
	scan    *scan
	columns []*column

	morsel    morsel
	chunkRows int64
	from, to  int64            // the chunk's rows in the group
	vectors   []*vector.Vector // nil until requested
	err       error            // a cursor that has failed is nowhere in particular
}

func (r *reader) Seek(number int) error {
	m := r.scan.morsels[number]
	if err := r.openFile(m.file); err != nil {
		return fileError(m.file.path, err)
	}
	if m.rowGroup != r.morsel.rowGroup || r.err != nil {
		for i, field := range r.scan.columns {
			r.columns[i].start(m.leaves[field], m.chunk(field))
		}
	}
	r.morsel, r.chunkRows, r.from, r.to, r.err = m, r.scan.chunkRows(m.rowGroup), m.from, m.from, nil
	return nil
}

func (r *reader) openFile(f *file) error {
	if h := r.pages.handle; h != nil && h.file == f {
		return nil
	}
	err := r.closeFile()
	if err == nil {
		r.pages.handle, err = f.open()
	}
	return err
}

func (r *reader) closeFile() error {
	h := r.pages.handle
	if r.pages.handle = nil; h == nil {
		return nil
	}
	return h.os.Close()
}

func (r *reader) Next() (from, to int, err error) {
	clear(r.vectors)
	r.from, r.to = r.to, min(r.to+r.chunkRows, r.morsel.to)
	return 0, int(r.to - r.from), r.scan.ctx.Err()
}

func (r *reader) Column(i int) (*vector.Vector, error) {
	if r.vectors[i] == nil && r.err == nil {
		c := r.columns[i]
		if r.vectors[i], r.err = c.read(r.from, int(r.to-r.from)); r.err != nil {
			r.err = columnError(r.morsel.file.path, c.leaf.Name, r.err)
		}
	}
	return r.vectors[i], r.err
}

func (r *reader) Zones(int) []vector.Bounds { return nil }
