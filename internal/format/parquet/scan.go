package parquet

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

const (
	maxChunkRows = 32 << 10
	chunkBytes   = 1 << 20 // about what the requested columns of a chunk may take
)

// scan has a morsel for each row group.
type scan struct {
	ctx     context.Context
	table   *table
	columns []int
	groups  []*rowGroup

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
	s := &scan{ctx: ctx, table: t, columns: slices.Clone(req.Columns)}
	for i := range t.groups {
		g := &t.groups[i]
		if !slices.ContainsFunc(req.Ranges, func(r source.Range) bool { return t.refusals[r.Field] == nil && g.excludes(r) }) {
			s.groups = append(s.groups, g)
		}
	}
	return s, nil
}

func (s *scan) Morsels() int { return len(s.groups) }

func (s *scan) NewReader(a *memory.Account) source.Reader {
	r := &reader{scan: s, vectors: make([]*vector.Vector, len(s.columns))}
	r.pages.account, r.flat.Account = a, a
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

	group     *rowGroup
	chunkRows int64
	from, to  int64            // the chunk's rows in the group
	vectors   []*vector.Vector // nil until requested
	err       error            // a cursor that has failed is nowhere in particular
}

func (r *reader) Seek(morsel int) error {
	g := r.scan.groups[morsel]
	if h := r.pages.handle; h == nil || h.file != g.file {
		err := r.closeFile()
		if err == nil {
			r.pages.handle, err = g.file.open()
		}
		if err != nil {
			return fileError(g.file.path, err)
		}
	}
	rowBytes := int64(1)
	for i, field := range r.scan.columns {
		chunk := g.chunk(field)
		r.columns[i].start(g.leaves[field], chunk)
		rowBytes += max(min(chunk.UncompressedSize/g.NumRows, chunkBytes), 4)
	}
	r.group, r.from, r.to, r.err = g, 0, 0, nil
	r.chunkRows = min(max(chunkBytes/rowBytes, 1), maxChunkRows)
	if r.chunkRows > source.ZoneRows {
		r.chunkRows -= r.chunkRows % source.ZoneRows
	}
	return nil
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
	r.from, r.to = r.to, min(r.to+r.chunkRows, r.group.NumRows)
	return 0, int(r.to - r.from), r.scan.ctx.Err()
}

func (r *reader) Column(i int) (*vector.Vector, error) {
	if r.vectors[i] == nil && r.err == nil {
		c := r.columns[i]
		if r.vectors[i], r.err = c.read(r.from, int(r.to-r.from)); r.err != nil {
			r.err = columnError(r.group.file.path, c.leaf.Name, r.err)
		}
	}
	return r.vectors[i], r.err
}

func (r *reader) Zones(int) []vector.Bounds { return nil }
