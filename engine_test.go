package spillway_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/source"
)

// scattered is 1,000,000 distinct rows that take 8 bytes each, however they are held.
const scattered = "SELECT (i * 7919) % 1000003 * 1000000007 AS k FROM generate_series(1, 1000000) AS g(i)"

func TestOpenRefusals(t *testing.T) {
	for want, option := range map[string]spillway.Option{
		"data directory":            spillway.DataDir("tables"),
		`did you mean "batch_size"`: spillway.Variable("batchsize", "1"),
		"65536":                     spillway.Variable("batch_size", "0"),
		"from 0 to 1":               spillway.MemoryShare(2),
	} {
		_, err := spillway.Open(option)
		wantError(t, "Open", err, want)
	}
}

func TestUseAfterClose(t *testing.T) {
	f := open(t)
	other := f.another()
	f.Close()
	f.Close()
	f.fails("SELECT 1", "session is closed")
	other.want("1", "SELECT 1")
	if err := f.engine.Close(); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{other.failure("SELECT 1", "engine is closed"), f.engine.Register("t", source.Series(1, 2, 1))} {
		if !errors.Is(err, spillway.ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	}
}

func TestCloseStopsAWrite(t *testing.T) {
	f := open(t)
	var writer sync.WaitGroup
	writer.Go(func() { f.fails("CREATE TABLE t AS "+endless, "engine is closed") })
	eventually(t, "rows are stored", func() bool { return f.engine.Memory().Tables > 0 })
	if err := f.engine.Close(); err != nil || f.engine.Memory().Used != 0 {
		t.Errorf("got %v and %+v, want an empty pool", err, f.engine.Memory())
	}
	writer.Wait()
}

func TestRegister(t *testing.T) {
	f := open(t)
	if err := f.engine.Register("odd", source.Series(1, 7, 2)); err != nil {
		t.Fatal(err)
	}
	f.want("16", "SELECT sum(generate_series) FROM odd")
	f.fails("INSERT INTO odd VALUES (9)", "can't be written")
	wantError(t, "Register", f.engine.Register("odd", source.Series(1, 1, 1)), "already exists")
	f.exec("DROP TABLE odd")
	f.fails("SELECT * FROM odd", "odd")
}

type faultyTable struct{ source.Table }

func (faultyTable) Stats() *source.Stats { panic("no statistics") }

func TestPanicInPlanningIsAnError(t *testing.T) {
	f := open(t)
	if err := f.engine.Register("faulty", faultyTable{source.Series(1, 9, 1)}); err != nil {
		t.Fatal(err)
	}
	if _, ok := errors.AsType[*exec.PanicError](f.failure("SELECT * FROM faulty", "no statistics")); !ok {
		t.Error("want a PanicError")
	}
	f.want("1", "SELECT 1")
}

// openShared returns a session on an engine in the shared pool.
func openShared(t *testing.T) *fixture {
	engine, err := spillway.Open()
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{Session: engine.NewSession(), t: t, engine: engine}
}

func TestEnginesShareAPoolUntilOneSetsALimit(t *testing.T) {
	a, b := openShared(t), openShared(t)
	shared := b.engine.Memory()
	a.exec("CREATE TABLE t AS " + scattered)
	size := a.engine.Memory().Tables
	if got := b.engine.Memory(); size < 4e6 || got.Used != shared.Used+size || got.Tables != 0 {
		t.Fatalf("a table of %d bytes left the other engine at %+v", size, got)
	}

	a.exec("SET GLOBAL engine_mem_limit = '14MB'")
	if got, want := a.engine.Memory(), (spillway.MemoryUse{Limit: 14 << 20, Used: size, Tables: size}); got != want || b.engine.Memory() != shared {
		t.Errorf("got %+v and %+v, want %+v and %+v", got, b.engine.Memory(), want, shared)
	}
	b.want(fmt.Sprint(shared.Limit), "SELECT @@engine_mem_limit")
	a.fails("INSERT INTO t SELECT k FROM t UNION ALL SELECT k FROM t", "engine_mem_limit")

	a.exec("SET GLOBAL engine_mem_limit = DEFAULT")
	a.want("1000000", "SELECT count(*) FROM t")
	if got := b.engine.Memory(); got.Used != shared.Used+size {
		t.Errorf("back in the shared pool: %+v", got)
	}
	if err := errors.Join(a.engine.Close(), b.engine.Close()); err != nil || b.engine.Memory() != shared {
		t.Errorf("after Close: %v, %+v", err, b.engine.Memory())
	}
}

func TestAbandonedEngineLeavesTheSharedPool(t *testing.T) {
	witness := openShared(t).engine
	before := witness.Memory().Used
	openShared(t).exec("CREATE TABLE t AS " + scattered)
	eventually(t, "the collector drops the table", func() bool {
		runtime.GC()
		return witness.Memory().Used == before
	})
}

func TestLimitsNameTheirVariable(t *testing.T) {
	const sort = "SELECT k FROM (" + scattered + ") s ORDER BY k"
	for _, test := range []struct{ set, sql, want string }{
		{"query_mem_limit = 2M", sort, "query_mem_limit"},
		{"query_mem_limit = 2M, max_memory_usage_ratio = 0.5", sort, "query_mem_limit"},
		{"query_mem_limit = 1G, max_memory_usage_ratio = 0.01", sort, "max_memory_usage_ratio"},
		{"GLOBAL engine_mem_limit = 2M", sort, "engine_mem_limit"},
		{"GLOBAL engine_mem_limit = 6M", "CREATE TABLE t AS " + scattered, "engine_mem_limit"},
		{"load_mem_limit = 100", "CREATE TABLE t AS " + scattered, "load_mem_limit"},
	} {
		t.Run(test.set, func(t *testing.T) {
			f := open(t, spillway.Variable("engine_mem_limit", "200MB"), spillway.Variable("enable_spill", "off"))
			f.exec("SET " + test.set)
			f.fails(test.sql, test.want)
			f.want("", "SHOW TABLES")
		})
	}
}

func TestWriterFitsItsLimit(t *testing.T) {
	for _, variable := range []string{"load_mem_limit", "query_mem_limit"} {
		f := open(t, spillway.Variable(variable, "2MB"))
		if n := f.exec("CREATE TABLE t AS " + scattered); n != 1000000 {
			t.Errorf("under %s, %d rows were written", variable, n)
		}
	}
}

func TestShowWorksWhenMemoryIsFull(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE t AS SELECT * FROM generate_series(1, 1000); SET query_mem_limit = 1, GLOBAL engine_mem_limit = 1")
	f.want("t", "SHOW TABLES")
	f.want("engine_mem_limit,1", "SHOW VARIABLES LIKE 'engine_mem%'")
}

func TestConcurrentSessions(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE log (n INT)")
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() {
			s := f.another()
			for range 25 {
				_, err := s.Exec(t.Context(), `
					INSERT INTO log VALUES (1), (-1);
					CREATE TABLE IF NOT EXISTS once AS SELECT 1 AS n;
					CREATE OR REPLACE TABLE copy AS SELECT * FROM log`)
				if err != nil {
					t.Error(err)
					return
				}
				s.want("0", "SELECT sum(n) FROM copy")
			}
		})
	}
	sessions.Wait()
	f.want("200,1", "SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM once)")
}
