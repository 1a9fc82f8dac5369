package spillway_test

import (
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spillway/spillway"
)

func TestErrorsSayWhereAndWhat(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE orders (total INT)")
	for _, test := range []struct {
		sql          string
		line, column int
		want         string
	}{
		{"SELECT 1 +\n  FROM orders", 2, 3, "FROM"},
		{"SELECT total\nFROM order_s", 2, 6, `"orders"`},
		{"SELECT totl FROM orders", 1, 8, `"total"`},
		{"SELECT lenght('a')", 1, 8, `"length"`},
		{"SELECT * FROM generate_serie(1, 2)", 1, 15, `"generate_series"`},
		{"INSERT INTO ordrs VALUES (1)", 1, 13, `"orders"`},
		{"DROP TABLE Orders", 1, 12, `"orders"`},
		{"SELECT @@batch_sise", 1, 8, `"batch_size"`},
		{"SELECT 1; SELECT 2", 1, 11, "one statement"},
	} {
		e, ok := errors.AsType[*spillway.SQLError](f.failure(test.sql, test.want))
		if !ok || e.Line != test.line || e.Column != test.column {
			t.Errorf("%s: got %v, want line %d, column %d", test.sql, e, test.line, test.column)
		}
	}
	f.want("0", "SELECT count(*) FROM orders")
}

func TestParameters(t *testing.T) {
	type label string
	seven := 7
	f := open(t)
	for _, test := range []struct {
		arg  any
		want string
	}{
		{nil, "NULL NULL"},
		{true, "BOOLEAN 1"},
		{int8(-8), "BIGINT -8"},
		{uint32(math.MaxUint32), "BIGINT 4294967295"},
		{int64(math.MinInt64), "BIGINT -9223372036854775808"},
		{uint64(math.MaxUint64), "DECIMAL(20,0) 18446744073709551615"},
		{float32(0.5), "DOUBLE 0.5"},
		{"'; DROP TABLE t; -- ?\\", "VARCHAR '; DROP TABLE t; -- ?\\"},
		{label("é"), "VARCHAR é"},
		{[]byte{0, 255}, "VARBINARY \x00\xff"},
		{[]byte(nil), "VARBINARY NULL"},
		{time.Date(2024, 3, 1, 1, 2, 3, 4000, time.FixedZone("", 2*3600)), "DATETIME 2024-02-29 23:02:03.000004"},
		{&seven, "BIGINT 7"},
		{(*int)(nil), "NULL NULL"},
		{sql.NullString{String: "x", Valid: true}, "VARCHAR x"},
	} {
		rows, err := f.rows(t.Context(), "SELECT ?", test.arg)
		if err != nil {
			t.Errorf("%#v: %v", test.arg, err)
		} else if got := rows[0][0].Type.String() + " " + rows[0][0].String(); got != test.want {
			t.Errorf("%#v: got %q, want %q", test.arg, got, test.want)
		}
	}
	f.want("3;4", "SELECT * FROM generate_series(?, 9) LIMIT ?", 3, 2)

	for want, args := range map[string][]any{
		"arguments, 0":     nil,
		"arguments, 2":     {1, 2},
		"unsupported type": {struct{}{}},
		"UTF-8":            {"\xff"},
		"out of range":     {time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		_, err := f.Query(t.Context(), "SELECT ?", args...)
		wantError(t, "Query", err, want)
		_, err = f.Exec(t.Context(), "SELECT ?", args...)
		wantError(t, "Exec", err, want)
	}
}

func TestExecRunsScripts(t *testing.T) {
	f := open(t)
	if n := f.exec("CREATE TABLE t AS SELECT ? AS n; SELECT * FROM t; INSERT INTO t VALUES (?), (?);", 1, 2, 3); n != 3 {
		t.Errorf("%d rows were affected, want 3", n)
	}
	_, err := f.Exec(t.Context(), "INSERT INTO t VALUES (?); INSERT INTO t VALUES (?)", 4)
	wantError(t, "too few arguments", err, "placeholders")
	n, err := f.Exec(t.Context(), "INSERT INTO t VALUES (5);\nINSERT INTO;\nINSERT INTO t VALUES (6)")
	if wantError(t, "a bad second statement", err, "line 2"); n != 1 {
		t.Errorf("%d rows were affected, want 1", n)
	}
	f.want("1;2;3;5", "SELECT n FROM t")
}

func TestScriptYieldsEachResult(t *testing.T) {
	f := open(t)
	var got []string
	for result, err := range f.Script(t.Context(), `
		SET @n = 2; SELECT @n; SELECT 3;
		SELECT CAST(concat('x', CAST(i AS VARCHAR)) AS INT) FROM generate_series(1, 1000000) AS g(i); SELECT 4`) {
		if err != nil {
			t.Fatal(err)
		}
		rows, err := readAll(result)
		if got = append(got, spell(rows)); err != nil {
			got = append(got, "failed")
		}
	}
	if want := []string{"", "2", "3", "", "failed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	unread := 0
	for _, err := range f.Script(t.Context(), endless+";"+endless) {
		if err != nil {
			t.Fatal(err)
		}
		unread++
	}
	if unread != 2 {
		t.Errorf("got %d results, want 2", unread)
	}
}

func TestPanicInScriptLoopIsTheCallers(t *testing.T) {
	f := open(t)
	defer func() {
		if r := recover(); r != "mine" {
			t.Errorf("recovered %v", r)
		}
	}()
	for _, err := range f.Script(t.Context(), endless) {
		if err != nil {
			t.Fatal(err)
		}
		panic("mine")
	}
}

func TestRequestVariables(t *testing.T) {
	f := open(t)
	ctx := spillway.WithVariables(t.Context(), map[string]string{"batch_size": "5", "max_threads": "2"})
	ctx = spillway.WithVariables(ctx, map[string]string{"pipeline_dop": "3"})
	if _, err := f.Exec(ctx, "SET batch_size = 6; CREATE TABLE t AS SELECT /*+ SET_VAR(batch_size = 7) */ @@batch_size a, @@pipeline_dop b"); err != nil {
		t.Fatal(err)
	}
	f.want("5,3,6,0", "SELECT *, @@batch_size, @@pipeline_dop FROM t")
	_, err := f.Query(spillway.WithVariables(ctx, map[string]string{"batch_size": "many"}), "SELECT 1")
	wantError(t, "a bad value", err, "batch_size")
}

func TestSetGlobalReachesNewSessions(t *testing.T) {
	f := open(t, spillway.Variable("Batch_Size", "10"))
	f.exec("SET GLOBAL batch_size = 20")
	f.want("10,20", "SELECT @@batch_size, @@global.batch_size")
	f.another().want("20", "SELECT @@batch_size")
	open(t, spillway.Variable("batch_size", "30")).want("30", "SELECT @@global.batch_size")
}

func TestWarnings(t *testing.T) {
	f := open(t, spillway.Variable("enable_seqscan", "off"))
	warns := func(part string) {
		t.Helper()
		if w := f.Warnings(); len(w) != 1 || !strings.Contains(w[0], part) {
			t.Fatalf("got the warnings %q, want one with %q", w, part)
		}
	}
	warns("enable_seqscan")
	f.exec("SET query_timeout = 999999")
	warns("259200")
	for range 2 {
		f.want("Warning,1105,"+f.Warnings()[0], "SHOW WARNINGS")
	}
	f.exec("DROP TABLE IF EXISTS missing")
	warns("missing")
	f.fails("SELEC", "SELEC")
	f.want("", "SHOW WARNINGS")
}

func TestShowFullVariables(t *testing.T) {
	got := open(t).text(t.Context(), "SHOW FULL VARIABLES WHERE Alias_of = 'query_mem_limit'")
	if !strings.HasPrefix(got, "exec_mem_limit,0,0,") || !strings.Contains(got, ",acts,query_mem_limit,") {
		t.Errorf("got %s", got)
	}
}

func TestExplain(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE parts AS SELECT i FROM generate_series(1, 777) AS g(i)")
	for _, test := range []struct {
		sql  string
		runs bool
	}{
		{"EXPLAIN SELECT i + 1 FROM parts", false},
		{"EXPLAIN INSERT INTO parts SELECT * FROM parts", false},
		{"EXPLAIN CREATE TABLE planned AS SELECT * FROM parts", false},
		{"EXPLAIN ANALYZE SELECT i + 1 FROM parts", true},
		{"EXPLAIN ANALYZE CREATE TABLE made AS SELECT * FROM parts", true},
	} {
		plan := f.text(t.Context(), test.sql)
		if !strings.Contains(plan, "parts") || strings.Contains(plan, "rows=777") != test.runs {
			t.Errorf("%s: got %s", test.sql, plan)
		}
	}
	f.want("made;parts", "SHOW TABLES")
	f.want("777", "SELECT count(*) FROM parts")
}
