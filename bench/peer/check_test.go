package main

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](x T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

// opened closes the engine at the end of the test.
func opened(t *testing.T, e *engine) *engine {
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

func emptyDuckDB(t *testing.T) *engine {
	return opened(t, must(openDuckDB(t.Context(), dataset(t.TempDir()), true))(t))
}

func TestValues(t *testing.T) {
	duck := emptyDuckDB(t)
	day := time.Date(1995, 6, 17, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		sql          string
		right, wrong []any
	}{
		{"1200::INT", []any{int64(1200), "1200", []byte("1200.00")}, []any{int64(12), "12.00", 1200.0, nil, "1.2e3"}},
		{"-12.50::DECIMAL(15,2)", []any{"-12.50", "-12.5000"}, []any{"12.50", "-12.51", "-12.500000000001", -12.5}},
		{"0.00::DECIMAL(15,2)", []any{"0.00", int64(0)}, []any{nil, "", "0.01"}},
		{"100000000000000000001::HUGEINT", []any{"100000000000000000001"}, []any{"100000000000000000000", 1e20}},
		{"2.00 / 3", []any{"0.666667", "0.66666667", 2.0 / 3}, []any{"0.666666", "0.66666700", "0.67", "1", int64(1)}},
		{"1e12::DOUBLE", []any{1e12 + 900}, []any{1e12 + 1100, -1e12, math.Inf(1), math.NaN(), nil}},
		{"0::DOUBLE", []any{math.Copysign(0, -1)}, []any{1e-300, nil}},
		{"'nan'::DOUBLE", []any{math.NaN()}, []any{0.0, math.Inf(1), nil}},
		{"'inf'::DOUBLE", []any{math.Inf(1)}, []any{math.Inf(-1), math.MaxFloat64, math.NaN()}},
		{"'1.0'", []any{"1.0", []byte("1.0")}, []any{"1", "1.0 ", int64(1)}},
		{"'NULL'", []any{"NULL"}, []any{nil, "null"}},
		{"NULL::INT", []any{nil}, []any{int64(0), "", "NULL"}},
		{"true", []any{true}, []any{false, "true"}},
		{"DATE '1995-06-17'", []any{day}, []any{day.Add(time.Microsecond), "1995-06-17"}},
	} {
		want := must(expect(t.Context(), duck, "SELECT "+c.sql))(t)
		for i, x := range slices.Concat(c.right, c.wrong) {
			if err := want.check(answer{[]string{"x"}, [][]any{{x}}}); (err == nil) != (i < len(c.right)) {
				t.Errorf("%#v as %s: check returned %v", x, c.sql, err)
			}
		}
	}
}

func TestRows(t *testing.T) {
	duck := emptyDuckDB(t)
	const from = "SELECT k, v FROM (VALUES (1, 'a'), (2, 'b'), (2, 'c'), (2, 'c'), (3, 'd'), (NULL, 'n')) AS t(k, v) "
	// An answer is written as its rows, and a row as its k and v.
	for _, c := range []struct {
		tail         string
		right, wrong []string
	}{
		{"WHERE k < 3", []string{"1a 2b 2c 2c", "2c 2b 1a 2c"}, []string{"", "1a 2b 2c", "1a 2b 2b 2c", "1b 2a 2c 2c", "1a 2b 2c 2c 2c"}},
		{"WHERE k > 5", []string{""}, []string{"1a"}},
		{"ORDER BY k", []string{"-n 1a 2c 2b 2c 3d"}, []string{"1a 2b 2c 2c 3d -n", "-n 2b 1a 2c 2c 3d", "-n 1a 2b 2b 2c 3d"}},
		{"ORDER BY k DESC, v", []string{"3d 2b 2c 2c 1a -n"}, []string{"3d 2c 2b 2c 1a -n"}},
		{"ORDER BY k LIMIT 3", []string{"-n 1a 2b", "-n 1a 2c"}, []string{"-n 1a 3d", "-n 1b 2b", "-n 1a"}},
		{"ORDER BY k LIMIT 2", []string{"-n 1a"}, []string{"-n 1b"}},
		{"ORDER BY k LIMIT 5", []string{"-n 1a 2c 2c 2b"}, []string{"-n 1a 2b 2b 2c"}},
		{"ORDER BY k LIMIT 2 OFFSET 4", []string{"2b 3d", "2c 3d"}, []string{"1a 3d", "2b 3c"}},
		{"ORDER BY k LIMIT 1 OFFSET 1", []string{"1a"}, []string{"1b", "-n"}},
		{"ORDER BY k LIMIT 1 OFFSET 9", []string{""}, []string{"3d"}},
	} {
		want := must(expect(t.Context(), duck, from+c.tail))(t)
		for i, rows := range slices.Concat(c.right, c.wrong) {
			got := answer{columns: []string{"k", "v"}}
			for r := range strings.FieldsSeq(rows) {
				var k any
				if r[0] != '-' {
					k = int64(r[0] - '0')
				}
				got.rows = append(got.rows, []any{k, r[1:]})
			}
			if err := want.check(got); (err == nil) != (i < len(c.right)) {
				t.Errorf("%q for %s: check returned %v", rows, c.tail, err)
			}
		}
		if want.check(answer{columns: []string{"k"}}) == nil {
			t.Errorf("%s: a missing column went unnoticed", c.tail)
		}
	}
}

func TestRoundingMaySwapRows(t *testing.T) {
	const sql = "SELECT * FROM (VALUES (1::DOUBLE, 'a'), (1.000000000001::DOUBLE, 'b')) AS t(f, v) ORDER BY f"
	want := must(expect(t.Context(), emptyDuckDB(t), sql))(t)
	if err := want.check(answer{[]string{"f", "v"}, [][]any{{1.0, "b"}, {1.000000000001, "a"}}}); err != nil {
		t.Error(err)
	}
}

func TestOnlyTheOutermostOrderCounts(t *testing.T) {
	o := must(parseOrdering("SELECT a FROM (SELECT a FROM t ORDER BY f(a) LIMIT 3) AS s"))(t)
	if o.keys != nil || o.limit != 0 {
		t.Errorf("got %+v", o)
	}
}

func TestAnOrderThatCannotBeCheckedIsRefused(t *testing.T) {
	duck := emptyDuckDB(t)
	for _, key := range []string{"abs(i)", "j"} {
		_, err := expect(t.Context(), duck, "SELECT i FROM (SELECT 1 AS i, 2 AS j) ORDER BY "+key)
		if err == nil || !strings.Contains(err.Error(), "cannot check the order") {
			t.Errorf("ORDER BY %s: got %v", key, err)
		}
	}
}
