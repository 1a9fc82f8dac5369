package source

import (
	"context"
	"errors"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Each reads all of t in order, on the caller's goroutine, and stops at the
// first error. Batches are never empty, and visit borrows each for the call.
// Buffers count against a, which may be nil, and are freed on return.
func Each(ctx context.Context, t Table, a *memory.Account, visit func(*vector.Batch) error) (err error) {
	columns := make([]int, len(t.Fields()))
	for i := range columns {
		columns[i] = i
	}
	scan, err := t.Scan(ctx, Request{Columns: columns})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scan.Close()) }()
	a = a.Sibling()
	defer a.Close()

	reader, slicer := scan.NewReader(a), vector.BatchBuffer{Account: a}
	chunk := vector.Batch{Cols: make([]*vector.Vector, len(columns))}
	for morsel := range scan.Morsels() {
		if err := reader.Seek(morsel); err != nil {
			return err
		}
		for {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			from, to, err := reader.Next()
			if err != nil {
				return err
			}
			if from == to {
				break
			}
			chunk.Len = to
			for i := range chunk.Cols {
				if chunk.Cols[i], err = reader.Column(i); err != nil {
					return err
				}
				chunk.Len = chunk.Cols[i].Len
			}
			if err := visit(slicer.Slice(&chunk, from, to)); err != nil {
				return err
			}
		}
	}
	return nil
}
