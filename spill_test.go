package spillway_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/compile"
	"github.com/spillway/spillway/spill/spilltest"
)

// spiller is a query whose state grows with its input, and its answer by arithmetic.
type spiller struct{ name, sql, want string }

func triangle(n int) int { return n * (n + 1) / 2 }

// shuffled has i from 1 to n, and as k the numbers below n in another order. 7919 must not divide n.
func shuffled(n int) string {
	return fmt.Sprintf("(SELECT i, i * 7919 %% %d AS k FROM generate_series(1, %[1]d) g(i))", n)
}

func spillers(n int) []spiller {
	keyed := "(SELECT i, k, concat('key ', CAST(k AS VARCHAR)) AS s FROM " + shuffled(n) + " t)"
	return []spiller{
		{
			"aggregation", "SELECT count(*), sum(m), min(c), max(c) FROM (SELECT max(i) AS m, count(*) AS c FROM " + keyed + " t GROUP BY s) t",
			fmt.Sprintf("%d,%d,1,1", n, triangle(n)),
		},
		{
			"join", "SELECT count(*), sum(a.i), sum(b.i), sum(abs(a.k - b.k)) FROM " + keyed + " a JOIN " + keyed + " b ON a.s = b.s",
			fmt.Sprintf("%d,%d,%[2]d,0", n, triangle(n)),
		},
		{
			"sort", fmt.Sprintf("SELECT k, s FROM %s t ORDER BY k LIMIT 2 OFFSET %d", keyed, n-2),
			fmt.Sprintf("%d,key %[1]d;%d,key %[2]d", n-2, n-1),
		},
	}
}

func (f *fixture) checkSpiller(ctx context.Context, s spiller) {
	f.t.Helper()
	if rows, err := f.rows(ctx, s.sql); err != nil || spell(rows) != s.want {
		f.t.Errorf("%s: got %s and the error %v, want %s", s.name, spell(rows), err, s.want)
	}
}

// checkNothingLeft checks that the query that used fs has given back its memory and files.
func (f *fixture) checkNothingLeft(fs *spilltest.FS) {
	f.t.Helper()
	f.checkIdle()
	files, err := os.ReadDir(f.text(f.t.Context(), "SELECT @@spill_dir"))
	if err != nil || len(files) > 0 || fs.Open() != 0 {
		f.t.Errorf("%d files are open, and spill_dir has %v, %v", fs.Open(), files, err)
	}
}

func through(ctx context.Context, fs *spilltest.FS) context.Context {
	return compile.WithFaults(ctx, compile.Faults{SpillFS: fs})
}

func TestSpillFaults(t *testing.T) {
	for _, mode := range []struct {
		set  string
		rows int
	}{{"spill_mode = force, pipeline_dop = 3", 2000}, {"query_mem_limit = 1M, spill_mem_limit_threshold = 0.05", 4000}} {
		for _, s := range spillers(mode.rows) {
			t.Run(s.name+"/"+mode.set, func(t *testing.T) {
				f := open(t)
				f.exec("SET " + mode.set)
				for _, fault := range []spilltest.Fault{spilltest.Fail, spilltest.Short, spilltest.Corrupt} {
					failures := 0
					for call, fired := int64(1), true; fired; call++ {
						fs := &spilltest.FS{FailAt: call, Fault: fault}
						rows, err := f.rows(through(t.Context(), fs), s.sql)
						if fired = fs.Fired(); err != nil && fired {
							failures++
							wantError(t, fmt.Sprintf("fault %d at call %d", fault, call), err, "the spill file in")
						} else if err != nil || spell(rows) != s.want {
							t.Errorf("fault %d at call %d: got %s and the error %v, want %s", fault, call, spell(rows), err, s.want)
						}
						f.checkNothingLeft(fs)
					}
					if failures < 3 {
						t.Errorf("fault %d failed the query only %d times", fault, failures)
					}
				}
			})
		}
	}
}

func TestSpillLimits(t *testing.T) {
	for _, s := range spillers(200000) {
		for _, test := range []struct {
			set, want string
			disk      int64
		}{
			{set: "spill_disk_limit = 100K", want: "spill_disk_limit"},
			{set: "enable_spill = off", want: "query_mem_limit"},
			{set: "spill_disk_limit = 0", disk: 100 << 10, want: "nearly full"},
		} {
			f, fs := open(t), &spilltest.FS{DiskSize: test.disk}
			f.exec("SET query_mem_limit = 2M, " + test.set)
			_, err := f.rows(through(t.Context(), fs), s.sql)
			wantError(t, s.name, err, test.want)
			if fs.Size() > 100<<10 {
				t.Errorf("%s under %s wrote %d bytes", s.name, test.set, fs.Size())
			}
			f.checkNothingLeft(fs)
		}
	}
}

// TestSpillingIsGradual also checks that a query's peak stays near its limit.
func TestSpillingIsGradual(t *testing.T) {
	for _, s := range spillers(300000) {
		t.Run(s.name, func(t *testing.T) {
			f := open(t, spillway.Variable("pipeline_dop", "1"))
			var spilled []float64
			for _, limit := range []int{3 << 20, 6 << 20, 12 << 20, 24 << 20, 200 << 20} {
				f.exec(fmt.Sprint("SET query_mem_limit = ", limit))
				profile := f.analyze(t.Context(), s.sql)
				if peak := profile.peak(); peak > 1.25*float64(limit) || peak == 0 {
					t.Errorf("the limit is %d:\n%s", limit, profile)
				}
				spilled = append(spilled, profile.counter("spilled"))
			}
			least := spilled[0]
			for _, bytes := range spilled {
				if bytes > 0 {
					least = min(least, bytes)
				}
			}
			if spilled[len(spilled)-1] > 0 || least >= spilled[0]*3/4 {
				t.Errorf("under rising limits it spilled %.0f bytes", spilled)
			}
		})
	}
}

func TestAwkwardShapesUnderATightLimit(t *testing.T) {
	const n = 500000
	long := func(rows int) string {
		return "(SELECT i, concat(repeat('x', 300), CAST(k + 100000 AS VARCHAR)) AS s, k FROM " + shuffled(rows) + " t)"
	}
	wide := strings.Replace(long(6000), "300", "4000", 1)
	for _, s := range []spiller{
		{
			"one giant group", "SELECT g, count(DISTINCT k * 1000003), sum(DISTINCT i) FROM (SELECT i, k, i DIV 2000000 AS g FROM " + shuffled(n) + " t) t GROUP BY g",
			fmt.Sprintf("0,%d,%d", n, triangle(n)),
		},
		{
			"nested loop", "SELECT count(*), count(a.i), sum(length(a.s)), sum(length(b.s)) FROM " + long(3000) + " a FULL JOIN " + long(4000) + " b ON a.k < b.k AND a.k + 2 > b.k",
			"4000,3000,918000,1224000",
		},
		{"top-K with a large offset", fmt.Sprintf("SELECT k FROM %s t ORDER BY k DESC LIMIT 2 OFFSET %d", shuffled(n), n-10), "9;8"},
		{
			"rows of 4 KB", "SELECT count(DISTINCT a.s), min(b.k) FROM " + wide + " a JOIN (SELECT * FROM " + wide + " t ORDER BY s LIMIT 4000 OFFSET 1000) b ON a.s = b.s",
			"4000,1000",
		},
		{"sort by long strings", "SELECT k FROM " + long(20000) + " t ORDER BY s LIMIT 2 OFFSET 19000", "19000;19001"},
		{
			"least and greatest of long strings", "SELECT count(*), sum(CAST(substr(hi, 301) AS INT) - CAST(substr(lo, 301) AS INT)) FROM (SELECT min(s) AS lo, max(s) AS hi FROM " + long(20000) + " t GROUP BY k DIV 4) t",
			"5000,15000",
		},
	} {
		t.Run(s.name, func(t *testing.T) {
			f, fs := open(t, spillway.Variable("query_mem_limit", "2MB")), &spilltest.FS{}
			f.checkSpiller(through(t.Context(), fs), s)
			f.checkNothingLeft(fs)
			if fs.Size() == 0 {
				t.Error("nothing was spilled")
			}
		})
	}
}

// listed joins what format gives for each number from 1 to n.
func listed(n int, format, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, separator)
}

func TestUnevenRowsUnderATightLimit(t *testing.T) {
	const n = 20000
	// Every row has a short string, but for those that have size bytes more.
	uneven := func(condition string, size int) string {
		return fmt.Sprintf("(SELECT k, CASE WHEN %s THEN concat(repeat('x', %d), CAST(i + 100000 AS VARCHAR)) ELSE CAST(i + 100000 AS VARCHAR) END AS s FROM %s t)",
			condition, size, shuffled(n))
	}
	lengths := "SELECT count(*), sum(length(s)) FROM "
	wide := "(SELECT " + listed(200, "k * 1000003 + %d AS c%[1]d", ", ") + " FROM " + shuffled(2000) + " t)"
	wideSum := fmt.Sprint(200*1000003*triangle(1999) + 2000*triangle(200))
	for _, s := range []spiller{
		{"long strings that come late", lengths + "(SELECT DISTINCT s FROM " + uneven("i > 19500", 10000) + " t) t", fmt.Sprintf("%d,%d", n, 6*n+500*10000)},
		{"long strings that sort together", lengths + "(SELECT s FROM " + uneven("i % 100 = 0", 30000) + " t ORDER BY s OFFSET 1) t", fmt.Sprintf("%d,%d", n-1, 6*(n-1)+200*30000)},
		{
			"long strings in a condition", "SELECT count(*), sum(i) FROM " + shuffled(n) + " t WHERE i % 2 = 0 AND repeat('ab', CASE WHEN i > 19000 AND i <= 19600 THEN 10000 ELSE 1 END) LIKE '%ba%'",
			fmt.Sprintf("300,%d", 2*(triangle(9800)-triangle(9500))),
		},
		{"sort of many columns", "SELECT sum(" + listed(200, "c%d", " + ") + ") FROM (SELECT * FROM " + wide + " t ORDER BY c1 LIMIT 5000) t", wideSum},
		{"groups of many columns", "SELECT sum(" + listed(200, "c%d", " + ") + ") FROM (SELECT DISTINCT * FROM " + wide + " t) t", wideSum},
		{"many DISTINCT arguments", "SELECT " + listed(30, "count(DISTINCT k * 1000003 + %d)", " + ") + " FROM " + shuffled(5000) + " t GROUP BY i DIV 9000", "150000"},
	} {
		t.Run(s.name, func(t *testing.T) {
			open(t, spillway.Variable("query_mem_limit", "2MB")).checkSpiller(t.Context(), s)
		})
	}

	t.Run("function of a large dictionary", func(t *testing.T) {
		f := open(t)
		f.exec("CREATE TABLE coded AS SELECT concat(repeat('y', 100), CAST(i % 12000 + 100000 AS VARCHAR)) AS s FROM generate_series(1, 120000) g(i)")
		f.exec("SET query_mem_limit = 1M")
		f.want("12000,1272000", lengths+"(SELECT DISTINCT upper(s) AS s FROM coded) t")
	})
}

func TestSixteenSpillingQueriesShareAPool(t *testing.T) {
	f, fs, queries := open(t, spillway.Variable("engine_mem_limit", "32MB")), &spilltest.FS{}, spillers(150000)
	var running sync.WaitGroup
	for i := range 16 {
		running.Go(func() { f.another().checkSpiller(through(t.Context(), fs), queries[i%len(queries)]) })
	}
	running.Wait()
	if fs.Size() == 0 {
		t.Error("nothing was spilled")
	}
	f.checkNothingLeft(fs)
}

func TestCancellationWhileSpilling(t *testing.T) {
	f := open(t, spillway.Variable("spill_mode", "force"), spillway.Variable("pipeline_dop", "4"))
	for _, s := range spillers(100000) {
		for _, during := range []spilltest.Op{spilltest.Create, spilltest.Write, spilltest.Read} {
			ctx, cancel := context.WithCancel(t.Context())
			fs := &spilltest.FS{Before: func(op spilltest.Op) {
				if op == during {
					cancel()
				}
			}}
			if _, err := f.rows(through(ctx, fs), s.sql); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled in call %d: got the error %v", s.name, during, err)
			}
			cancel()
			f.checkNothingLeft(fs)
		}
	}
}
