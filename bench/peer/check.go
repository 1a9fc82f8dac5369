package main

import (
	"context"
	"fmt"
	"slices"
)

// expectation is DuckDB's answer to a query, with the freedom that SQL leaves another engine.
type expectation struct {
	rows    []row
	kinds   []kind // of each column
	keys    []int  // the columns that order the rows
	settled struct{ from, to int }
}

// expect asks DuckDB for the right answer.
func expect(ctx context.Context, duck *engine, sql string) (*expectation, error) {
	order, err := parseOrdering(sql)
	if err != nil {
		return nil, err
	}
	sql, before := order.widened()
	reference, err := duck.query(ctx, sql)
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %w", err)
	}
	e := &expectation{kinds: kindsOf(reference)}
	if e.keys, err = order.keyColumns(reference.columns); err != nil {
		return nil, err
	}
	rows, err := e.convert(reference)
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %w", err)
	}

	// A row that ties with one just outside the LIMIT may give its place to another.
	first, end := min(before, len(rows)), len(rows)
	if order.limit > 0 {
		end = min(end, first+order.limit)
	}
	from, to := first, end
	for first > 0 && from < to && e.tie(rows[from], rows[first-1]) {
		from++
	}
	for end < len(rows) && from < to && e.tie(rows[to-1], rows[end]) {
		to--
	}
	e.rows, e.settled.from, e.settled.to = rows[first:end], from-first, to-first
	return e, nil
}

// check returns an error unless got is the same answer: the sort keys are equal
// row by row, and the rows are equal as multisets, but for ties at a LIMIT.
func (e *expectation) check(got answer) error {
	if len(got.columns) != len(e.kinds) {
		return fmt.Errorf("%d columns, want %d", len(got.columns), len(e.kinds))
	}
	if len(got.rows) != len(e.rows) {
		return fmt.Errorf("%d rows, want %d", len(got.rows), len(e.rows))
	}
	rows, err := e.convert(got)
	if err != nil {
		return err
	}
	for i, r := range rows {
		if !e.tie(r, e.rows[i]) {
			return fmt.Errorf("row %d differs in a sort key:\n   got %v\n  want %v", i+1, r, e.rows[i])
		}
	}
	rows, want := e.sortSettled(rows), e.sortSettled(e.rows)
	for i, r := range rows {
		if !slices.EqualFunc(r, want[i], value.equal) {
			return fmt.Errorf("a row differs:\n   got %v\n  want %v", r, want[i])
		}
	}
	return nil
}

func (e *expectation) tie(a, b row) bool {
	return !slices.ContainsFunc(e.keys, func(key int) bool { return !a[key].equal(b[key]) })
}

// sortSettled returns the rows that every right answer has, in an order that pairs
// equal ones. Floats come last in it, since a rounding error can swap two.
func (e *expectation) sortSettled(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows[e.settled.from:e.settled.to]), func(a, b row) int {
		if order := slices.CompareFunc(a, b, value.compareText); order != 0 {
			return order
		}
		return slices.CompareFunc(a, b, value.compareFloat)
	})
}

func (e *expectation) convert(a answer) ([]row, error) {
	rows := make([]row, len(a.rows))
	for i, scanned := range a.rows {
		for column, x := range scanned {
			v, ok := e.kinds[column].convert(x)
			if !ok {
				return nil, fmt.Errorf("row %d, column %s: %v (%T) is not %s", i+1, a.columns[column], x, x, e.kinds[column])
			}
			rows[i] = append(rows[i], v)
		}
	}
	return rows, nil
}
