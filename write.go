package spillway

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/internal/storage"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

// segmentsPerAllowance sizes segments to a writer's memory. Its buffers take about four.
const segmentsPerAllowance = 6

// write is a planned INSERT or CREATE TABLE AS.
type write struct {
	rows    *query
	table   *storage.Table
	title   string       // starts its line in EXPLAIN
	publish func() error // gives a new table its name, or is nil
}

// writers returns how many goroutines may encode the rows.
func (w *write) writers(s *session.Settings) int {
	if !s.AdaptiveWriters {
		return 1
	}
	return min(w.rows.Drivers(), cmp.Or(s.MaxInsertThreads, math.MaxInt))
}

func (st *statement) insert(stmt *ast.Insert) (output, error) {
	w, err := st.planInsert(stmt)
	if err != nil {
		return output{}, err
	}
	return st.write(w)
}

func (st *statement) planInsert(stmt *ast.Insert) (*write, error) {
	if err := checkSchema(stmt.Table.Schema); err != nil {
		return nil, at(stmt.Table, err)
	}
	table, err := st.engine.catalog.Writable(stmt.Table.Name)
	if err != nil {
		return nil, at(stmt.Table, err)
	}
	bound, err := binder.Insert(st, stmt, table.Snapshot().Fields())
	if err != nil {
		return nil, err
	}
	rows, err := st.plan(bound)
	if err != nil {
		return nil, err
	}
	return &write{rows: rows, table: table, title: "Insert into " + stmt.Table.Name}, nil
}

// write runs a query into its table, which gets all of the rows or none.
func (st *statement) write(w *write) (output, error) {
	mem := st.engine.memory
	defer mem.settleTables()
	budget := w.rows.pool.NewBudget(loadLimit(st.settings, w.rows.pool))
	defer budget.Close()
	writer := w.table.NewWriter(budget.NewAccount(nil), w.writers(st.settings))
	defer writer.Abort()
	writer.SealAt(st.settings.SegmentRows, st.settings.SegmentBytes)

	var written int64
	err := w.rows.run(st.ctx, func(b *vector.Batch) error {
		writer.LimitSegmentBytes(budget.Allowance() / segmentsPerAllowance) // it shrinks as the pool fills
		written += int64(b.Len)
		if err := writer.Append(b); err != nil {
			return err
		}
		// If others have overdrawn the pool, the query's drivers do the waiting.
		if _, err := budget.Settle(); err != nil {
			return err
		}
		return mem.chargeTables()
	})
	if err == nil {
		err = context.Cause(st.ctx)
	}
	if err == nil {
		err = writer.Commit()
	}
	if err == nil && w.publish != nil {
		err = w.publish()
	}
	if err != nil {
		return output{}, st.excuse(err)
	}
	return output{rowsAffected: written}, nil
}

// excused is an error that IF EXISTS or IF NOT EXISTS makes a warning.
type excused struct{ error }

// excuse returns err, unless it is one to warn about instead.
func (st *statement) excuse(err error) error {
	if _, ok := errors.AsType[excused](err); ok {
		st.warnings = append(st.warnings, err.Error())
		return nil
	}
	return err
}
