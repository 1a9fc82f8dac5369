package spillway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/format/arrowconv"
	"github.com/spillway/spillway/vector"
)

// endless is a query with more rows than any test waits for.
const endless = "SELECT * FROM generate_series(1, 1000000000000000)"

// unlessShort returns how much a test does: in full, or under -short.
func unlessShort(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// fixture is an engine with a pool of its own, and a session on it.
type fixture struct {
	*spillway.Session
	t      testing.TB
	engine *spillway.Engine
}

// open returns a fixture that, when the test ends, must have left no byte and no goroutine behind.
func open(t testing.TB, options ...spillway.Option) *fixture {
	t.Helper()
	before := goleak.IgnoreCurrent()
	engine, err := spillway.Open(append([]spillway.Option{spillway.MemoryShare(0.5), spillway.Variable("spill_dir", t.TempDir())}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Session: engine.NewSession(), t: t, engine: engine}
	t.Cleanup(func() {
		f.checkIdle()
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
		if use := engine.Memory(); use.Used != 0 || use.Tables != 0 {
			t.Errorf("after Close, the pool is at %+v", use)
		}
		goleak.VerifyNone(t, before)
	})
	return f
}

// another returns a second session on the same engine.
func (f *fixture) another() *fixture {
	return &fixture{Session: f.engine.NewSession(), t: f.t, engine: f.engine}
}

func (f *fixture) idle() bool {
	use := f.engine.Memory()
	return use.Used == use.Tables
}

func (f *fixture) checkIdle() {
	f.t.Helper()
	if !f.idle() {
		f.t.Errorf("more than the tables is in the pool: %+v", f.engine.Memory())
	}
}

func (f *fixture) exec(sql string, args ...any) int64 {
	f.t.Helper()
	n, err := f.Exec(context.Background(), sql, args...)
	if err != nil {
		f.t.Fatalf("%s: %v", sql, err)
	}
	return n
}

// start returns the open result of a query.
func (f *fixture) start(ctx context.Context, sql string) *spillway.Result {
	f.t.Helper()
	result, err := f.Query(ctx, sql)
	if err != nil {
		f.t.Fatalf("%s: %v", sql, err)
	}
	return result
}

func (f *fixture) rows(ctx context.Context, sql string, args ...any) ([][]vector.Value, error) {
	result, err := f.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	return readAll(result)
}

func readAll(result *spillway.Result) (rows [][]vector.Value, err error) {
	for result.Next() {
		for i := range int(result.Record().NumRows()) {
			var row []vector.Value
			for _, column := range result.Record().Columns() {
				row = append(row, arrowconv.Value(column, i))
			}
			rows = append(rows, row)
		}
	}
	return rows, result.Err()
}

// spell puts commas between cells and semicolons between rows.
func spell(rows [][]vector.Value) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = cell.String()
		}
		lines[i] = strings.Join(cells, ",")
	}
	return strings.Join(lines, ";")
}

func (f *fixture) text(ctx context.Context, sql string, args ...any) string {
	f.t.Helper()
	rows, err := f.rows(ctx, sql, args...)
	if err != nil {
		f.t.Fatalf("%s: %v", sql, err)
	}
	return spell(rows)
}

// want checks the rows of a query, as spell has them.
func (f *fixture) want(want, sql string, args ...any) {
	f.t.Helper()
	if got := f.text(context.Background(), sql, args...); got != want {
		f.t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

// fails checks that a statement's error holds all the given parts.
func (f *fixture) fails(sql string, parts ...string) {
	f.t.Helper()
	_ = f.failure(sql, parts...)
}

// failure is fails, and returns the error.
func (f *fixture) failure(sql string, parts ...string) error {
	f.t.Helper()
	_, err := f.rows(context.Background(), sql)
	wantError(f.t, sql, err, parts...)
	return err
}

func wantError(t testing.TB, what string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got the error %v, want one with %q", what, err, part)
		}
	}
}

// eventually waits for what must come to hold without a call to wait on.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
