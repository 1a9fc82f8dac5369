package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/driver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("spillway", dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func wantInt(t *testing.T, row *sql.Row, want int) {
	t.Helper()
	var got int
	if must(t, row.Scan(&got)); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func Example() {
	db, err := sql.Open("spillway", "?query_mem_limit=256MB")
	if err != nil {
		log.Fatal(err)
	}
	var total string
	if err := db.QueryRow("SELECT sum(i * 0.01) FROM generate_series(1, ?) AS g(i)", 1000).Scan(&total); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total, db.Close())
	// Output: 5005.00 <nil>
}

func TestTypes(t *testing.T) {
	for _, test := range []struct {
		name, literal string
		want          any
	}{
		{"BOOLEAN", "TRUE", true},
		{"TINYINT", "-128", int64(-128)},
		{"SMALLINT", "-300", int64(-300)},
		{"INT", "-70000", int64(-70000)},
		{"BIGINT", "9223372036854775807", int64(math.MaxInt64)},
		{"FLOAT", "-1.5", -1.5},
		{"DOUBLE", "1e300", 1e300},
		{"DECIMAL(38,3)", "-12345678901234567890123456789012345.1", "-12345678901234567890123456789012345.100"},
		{"VARCHAR", "'héllo'", "héllo"},
		{"VARBINARY", "X'00ff'", []byte{0, 255}},
		{"VARBINARY", "X''", []byte{}},
		{"DATE", "'1969-12-31'", time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{"TIME", "'23:59:58.5'", "23:59:58.5"},
		{"DATETIME", "'9999-12-31 01:02:03.000004'", time.Date(9999, 12, 31, 1, 2, 3, 4000, time.UTC)},
	} {
		t.Run(test.name, func(t *testing.T) {
			db := open(t, "")
			_, err := db.Exec(fmt.Sprintf("CREATE TABLE t (v %s); INSERT INTO t VALUES (%s), (NULL)", test.name, test.literal))
			must(t, err)
			rows, err := db.Query("SELECT v FROM t")
			must(t, err)
			types, err := rows.ColumnTypes()
			must(t, err)
			name := types[0].DatabaseTypeName()
			if precision, scale, ok := types[0].DecimalSize(); ok {
				name += fmt.Sprintf("(%d,%d)", precision, scale)
			}
			if name != test.name || types[0].Name() != "v" || types[0].ScanType() != reflect.TypeOf(test.want) {
				t.Errorf("the column is %s %s, scanned as %v", types[0].Name(), name, types[0].ScanType())
			}
			var got []any
			for rows.Next() {
				var v any
				must(t, rows.Scan(&v))
				got = append(got, v)
			}
			if must(t, rows.Err()); !reflect.DeepEqual(got, []any{test.want, nil}) {
				t.Errorf("got %#v, want %#v and nil", got, test.want)
			}
		})
	}
}

func TestDataSourceName(t *testing.T) {
	wantInt(t, open(t, "?batch_size=7&query_mem_limit=1%20MB").QueryRow("SELECT @@batch_size + @@query_mem_limit"), 7+1<<20)
	for dsn, want := range map[string]string{
		"tables?batch_size=7": "data directory",
		"?batch_sise=7":       `"batch_size"`,
		"?batch_size=%":       "DIR?name=value",
	} {
		_, err := sql.Open("spillway", dsn)
		wantError(t, err, want)
	}
}

func TestConnectionsShareTablesButNotVariables(t *testing.T) {
	db, ctx := open(t, "?batch_size=7"), t.Context()
	conn, err := db.Conn(ctx)
	must(t, err)
	_, err = conn.ExecContext(ctx, "SET batch_size = 8; CREATE TABLE t AS SELECT 100 AS n")
	must(t, err)
	const query = "SELECT n + @@batch_size FROM t"
	wantInt(t, conn.QueryRowContext(ctx, query), 108)
	wantInt(t, db.QueryRow(query), 107)
	wantInt(t, db.QueryRowContext(spillway.WithVariables(ctx, map[string]string{"batch_size": "9"}), query), 109)
	wantError(t, open(t, "").QueryRow(query).Err(), `"t"`)
	must(t, errors.Join(conn.PingContext(ctx), conn.Close()))
}

func TestPreparedStatements(t *testing.T) {
	db := open(t, "")
	_, err := db.Exec("CREATE TABLE t (n DECIMAL(20), note VARCHAR)")
	must(t, err)
	insert, err := db.Prepare("INSERT INTO t VALUES (?, '?'), (0, ?)")
	must(t, err)
	for _, n := range []any{1, uint64(math.MaxUint64)} {
		result, err := insert.Exec(n, sql.NullString{})
		must(t, err)
		if affected, err := result.RowsAffected(); affected != 2 || err != nil {
			t.Errorf("got %d rows affected and %v, want 2", affected, err)
		}
	}
	wantInt(t, db.QueryRow("SELECT count(note) FROM t WHERE n > ?", math.MaxInt64), 1)

	_, err = insert.Exec(1)
	wantError(t, err, "expected 2 arguments")
	_, err = db.Prepare("SELECT FROM")
	wantError(t, err, "line 1, column 8")
	_, err = db.Exec("SELECT ?", sql.Named("n", 1))
	wantError(t, err, "named parameters")
}

func TestTransactionsAreRefused(t *testing.T) {
	_, err := open(t, "").Begin()
	wantError(t, err, "a transaction is not supported")
}

func TestErrorAfterSomeRows(t *testing.T) {
	rows, err := open(t, "?pipeline_dop=1").Query("SELECT i * 92233720368547 FROM generate_series(1, 200000) AS g(i)")
	must(t, err)
	for rows.Next() {
	}
	wantError(t, rows.Err(), "overflow")
}

func TestCancellation(t *testing.T) {
	engine, err := spillway.Open(spillway.MemoryShare(0.5))
	must(t, err)
	db := sql.OpenDB(driver.NewConnector(engine))

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := db.QueryContext(ctx, "SELECT * FROM generate_series(1, 1000000000000000)")
	must(t, err)
	for cancel(); rows.Next(); {
	}
	if !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("got %v, want Canceled", rows.Err())
	}

	ctx, cancel = context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := db.ExecContext(ctx, "SELECT sleep(1000)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want DeadlineExceeded", err)
	}
	wantInt(t, db.QueryRow("SELECT * FROM generate_series(5, 1000000000000000)"), 5)
	if must(t, db.Close()); engine.Memory().Used != 0 {
		t.Errorf("the pool is at %+v", engine.Memory())
	}
	_, err = engine.NewSession().Exec(t.Context(), "SELECT 1")
	must(t, errors.Join(err, engine.Close()))
}

func TestClosingTheDBStopsItsQueries(t *testing.T) {
	db := open(t, "")
	rows, err := db.Query("SELECT * FROM generate_series(1, 1000000000000000)")
	must(t, errors.Join(err, db.Close()))
	for rows.Next() {
	}
	if !errors.Is(rows.Err(), spillway.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", rows.Err())
	}
}

func BenchmarkScan(b *testing.B) {
	const count = 1_000_000
	db := open(b, "")
	_, err := db.Exec(`CREATE TABLE t AS
		SELECT i, i / 7 AS f, concat('name ', CAST(i % 100 AS VARCHAR)) AS s, DATE '2020-01-01' + i % 1000 AS d
		FROM generate_series(1, ?) AS g(i)`, count)
	must(b, err)
	var row struct {
		i int64
		f float64
		s string
		d time.Time
	}
	for b.Loop() {
		rows, err := db.Query("SELECT * FROM t")
		must(b, err)
		for err == nil && rows.Next() {
			err = rows.Scan(&row.i, &row.f, &row.s, &row.d)
		}
		must(b, errors.Join(err, rows.Err()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/count, "ns/row")
}
