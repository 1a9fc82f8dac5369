package spillway_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
)

func TestRecordsOutliveEverything(t *testing.T) {
	f := open(t, spillway.Variable("batch_size", "1000"))
	result := f.start(t.Context(), "SELECT i * 3 AS n FROM generate_series(1, 200000) AS g(i)")
	var records []arrow.Record
	for result.Next() {
		result.Record().Retain()
		records = append(records, result.Record())
	}
	result.Release()
	if err := errors.Join(result.Err(), f.engine.Close()); err != nil {
		t.Fatal(err)
	}
	want := int64(3)
	for _, record := range records {
		if n := record.NumRows(); n < 1 || n > 1000 || record.ColumnName(0) != "n" {
			t.Fatalf("a record has %d rows of %v", n, record.Schema())
		}
		for _, got := range record.Column(0).(*array.Int64).Int64Values() {
			if got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
			want += 3
		}
		record.Release()
	}
	if want != 600003 {
		t.Errorf("the rows end before %d", want)
	}
}

func TestStoppingAQuery(t *testing.T) {
	type running struct {
		*fixture
		result *spillway.Result
		cancel context.CancelFunc
	}
	ways := map[string]struct {
		stop  func(running)
		waits bool
		want  error
	}{
		"cancel":        {func(r running) { r.cancel() }, false, context.Canceled},
		"close result":  {func(r running) { r.result.Close() }, true, spillway.ErrClosed},
		"release":       {func(r running) { r.result.Release() }, true, spillway.ErrClosed},
		"close session": {func(r running) { r.Close() }, true, spillway.ErrClosed},
		"close engine":  {func(r running) { _ = r.engine.Close() }, true, spillway.ErrClosed},
	}
	queries := map[string]string{
		"streaming":   endless,
		"aggregating": "SELECT i % 1000, count(*) FROM generate_series(1, 1000000000000000) AS g(i) GROUP BY i % 1000",
	}
	for name, way := range ways {
		for kind, sql := range queries {
			t.Run(name+"/"+kind, func(t *testing.T) {
				f := open(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				result := f.start(ctx, sql)
				eventually(t, "the query holds memory", func() bool { return !f.idle() })
				way.stop(running{f, result, cancel})
				if way.waits {
					f.checkIdle()
				}
				eventually(t, "the memory is back, with no row read", f.idle)
				if _, err := readAll(result); !errors.Is(err, way.want) {
					t.Errorf("got %v, want %v", err, way.want)
				}
			})
		}
	}
}

func TestCloseInterruptsNext(t *testing.T) {
	result := open(t).start(t.Context(), "SELECT sleep(1000)")
	time.AfterFunc(10*time.Millisecond, result.Close)
	if result.Next() || !errors.Is(result.Err(), spillway.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", result.Err())
	}
}

func TestRetainedResultStaysOpen(t *testing.T) {
	result := open(t).start(t.Context(), endless)
	defer result.Release()
	result.Retain()
	result.Release()
	if !result.Next() {
		t.Error(result.Err())
	}
}

func TestAbandonedResultIsClosed(t *testing.T) {
	f := open(t)
	if !f.start(context.Background(), endless).Next() {
		t.Fatal("no rows")
	}
	eventually(t, "the collector stops the query", func() bool {
		runtime.GC()
		return f.idle()
	})
}

// countingTable counts the rows that are read from it.
type countingTable struct {
	source.Table
	rows *atomic.Int64
}

type countingScan struct {
	source.Scan
	rows *atomic.Int64
}

type countingReader struct {
	source.Reader
	rows *atomic.Int64
}

func (c countingTable) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	scan, err := c.Table.Scan(ctx, req)
	return countingScan{scan, c.rows}, err
}

func (c countingScan) NewReader(a *memory.Account) source.Reader {
	return countingReader{c.Scan.NewReader(a), c.rows}
}

func (c countingReader) Next() (from, to int, err error) {
	from, to, err = c.Reader.Next()
	c.rows.Add(int64(to - from))
	return from, to, err
}

func TestQueryWaitsForItsReader(t *testing.T) {
	f := open(t, spillway.Variable("pipeline_dop", "2"))
	var read atomic.Int64
	if err := f.engine.Register("numbers", countingTable{source.Series(1, 1<<40, 1), &read}); err != nil {
		t.Fatal(err)
	}
	result := f.start(t.Context(), "SELECT * FROM numbers")
	defer result.Close()
	eventually(t, "the scan pauses", func() bool {
		before := read.Load()
		time.Sleep(20 * time.Millisecond)
		return before > 0 && read.Load() == before
	})
	if read.Load() > 10_000_000 {
		t.Errorf("%d rows were read ahead", read.Load())
	}
}

func TestStatementsBesideOpenResults(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE t AS SELECT i FROM generate_series(1, 500000) AS g(i)")
	// More paused queries than cores, which must not keep others from running.
	var results []*spillway.Result
	for range 2*runtime.GOMAXPROCS(0) + 1 {
		results = append(results, f.start(t.Context(), "SELECT i FROM t"))
	}
	f.exec("INSERT INTO t VALUES (0)")
	f.want("500001", "SELECT count(*) FROM t WHERE i % 2 < 2")
	f.exec("DROP TABLE t")
	for _, result := range results {
		var rows int64
		for result.Next() {
			rows += result.Record().NumRows()
		}
		if rows != 500000 || result.Err() != nil {
			t.Errorf("got %d rows and %v, want the 500000 of the snapshot", rows, result.Err())
		}
	}
}

func TestQueryTimeout(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE t (i BIGINT)")
	for _, sql := range []string{
		"SELECT /*+ SET_VAR(query_timeout = 1) */ sleep(1000)",
		"INSERT INTO t SELECT /*+ SET_VAR(query_timeout = 1) */ i FROM generate_series(1, 1000000000000000) AS g(i) WHERE i % 100000 = 0",
	} {
		if err := f.failure(sql, "query_timeout"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v is no DeadlineExceeded", err)
		}
	}
	f.want("0,300", "SELECT count(*), @@query_timeout FROM t")
}

func TestEndedContextRunsNothing(t *testing.T) {
	f := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Exec(ctx, "CREATE TABLE t (i INT)"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want Canceled", err)
	}
	f.want("", "SHOW TABLES")
}

func BenchmarkSelectOne(b *testing.B) {
	f := open(b)
	b.ReportAllocs()
	for b.Loop() {
		result, err := f.Query(context.Background(), "SELECT 1")
		if err != nil || !result.Next() {
			b.Fatal(err)
		}
		result.Close()
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		engine, err := spillway.Open()
		if err != nil {
			b.Fatal(err)
		}
		_, err = engine.NewSession().Exec(context.Background(), "SELECT 1")
		if err := errors.Join(err, engine.Close()); err != nil {
			b.Fatal(err)
		}
	}
}
