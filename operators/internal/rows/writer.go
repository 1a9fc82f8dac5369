package rows

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/vector"
)

// stage collects batches, and passes them on once they are worth the trouble.
type stage struct {
	rows  *vector.BatchBuilder
	limit int // in bytes
	full  exec.Emit
	parts vector.BatchBuffer
}

// rowWeight is added to each row's bytes, for the lists of rows that are made of
// a stage. It also bounds a page whose rows take no room, being constant.
const rowWeight = 5

// Append copies b.
func (s *stage) Append(b *vector.Batch) error {
	size := b.Size() + rowWeight*b.Len
	if size >= s.limit && s.rows.Len() == 0 {
		// Large enough as it is, which saves a copy.
		for _, part := range s.parts.Parts(b, max(b.Len/(size/s.limit), 1)) {
			if err := s.full(part); err != nil {
				return err
			}
		}
		return nil
	}
	step := max(b.Len/(1+4*size/s.limit), 1)
	for at := 0; at < b.Len; at += step {
		if err := s.appendRange(b, at, min(at+step, b.Len)); err != nil {
			return err
		}
	}
	return nil
}

// AppendRow copies one row of b.
func (s *stage) AppendRow(b *vector.Batch, row int) error { return s.appendRange(b, row, row+1) }

func (s *stage) appendRange(b *vector.Batch, from, to int) error {
	s.rows.AppendRange(b, from, to)
	if s.rows.Size()+rowWeight*s.rows.Len() >= s.limit {
		return s.Flush()
	}
	return nil
}

// Flush writes out the rows that are held back.
func (s *stage) Flush() error {
	if s.rows.Len() == 0 {
		return nil
	}
	defer s.rows.Reset()
	return s.full(s.rows.Batch())
}

// Writer turns one driver's batches into pages, in order.
type Writer struct{ stage }

// PageSize returns a good size for the pages of a driver that writes one list.
func PageSize(l *exec.Local) int { return int(min(l.Quota()/16, 128<<10)) }

// NewWriter returns a writer that adds pages of about pageSize bytes to a list.
func NewWriter(l *exec.Local, types []vector.Type, pageSize int, to *List) *Writer {
	pages := l.NewPageWriter()
	return &Writer{newStage(l, types, pageSize, func(b *vector.Batch) error { return to.Write(pages, b) })}
}

func newStage(l *exec.Local, types []vector.Type, limit int, full exec.Emit) stage {
	return stage{
		rows: vector.NewBatchBuilder(types, l.Account), limit: limit, full: full,
		parts: vector.BatchBuffer{Account: l.Account},
	}
}
