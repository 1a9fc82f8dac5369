package session

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func newGlobals(t *testing.T, config Config) *Globals {
	t.Helper()
	g, _, err := NewGlobals(config)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func local(name, text string) Assignment { return Assignment{Name: name, Value: Value{Text: text}} }

func global(name, text string) Assignment {
	return Assignment{Scope: GlobalScope, Name: name, Value: Value{Text: text}}
}

func mustSet(t *testing.T, s *Session, assignments ...Assignment) []string {
	t.Helper()
	warnings, err := s.Set(assignments...)
	if err != nil {
		t.Error(err)
	}
	return warnings
}

func read(t *testing.T, s *Settings, name string) Value {
	t.Helper()
	e, err := s.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return e.Value
}

func wantError(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, m := range mentions {
		if err == nil || !strings.Contains(err.Error(), m) {
			t.Errorf("got %v, want an error with %q", err, m)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestPrecedence(t *testing.T) {
	g := newGlobals(t, Config{Values: map[string]string{"batch_size": "1", "pipeline_dop": "1", "query_timeout": "1", "load_mem_limit": "1"}})
	s := g.NewSession(false)
	mustSet(t, s, local("batch_size", "2"), local("pipeline_dop", "2"), local("query_timeout", "2"))
	before := s.Settings()
	got, _, err := s.Snapshot(
		[]Assignment{local("batch_size", "3"), local("pipeline_dop", "3")},
		Assignments(map[string]string{"chunk_size": "4"}))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "request's hint", got.BatchSize, 4)
	equal(t, "request's hint as text", read(t, got, "batch_size").Text, "4")
	equal(t, "statement's hint", got.PipelineDOP, 3)
	equal(t, "session's value", got.QueryTimeout, 2*time.Second)
	equal(t, "global value", got.LoadMemLimit, 1)

	_, _, err = s.Snapshot([]Assignment{local("batch_size", "5"), local("pipeline_dop", "-1")}, nil)
	wantError(t, err, "pipeline_dop")
	equal(t, "session after hints", s.Settings(), before)
	equal(t, "session's value after hints", before.BatchSize, 2)
	equal(t, "session's text after hints", read(t, before, "batch_size").Text, "2")
}

func TestSnapshotIsFreeAndImmutable(t *testing.T) {
	s := newGlobals(t, Config{}).NewSession(true)
	before := s.Settings()
	mustSet(t, s, local("batch_size", "2"), global("engine_mem_limit", "1G"))
	equal(t, "allocations", testing.AllocsPerRun(10, func() { _, _, _ = s.Snapshot(nil, nil) }), 0)
	equal(t, "earlier batch_size", before.BatchSize, 4096)
	equal(t, "earlier engine_mem_limit", before.EngineMemLimit, 0)
}

func TestSetGlobal(t *testing.T) {
	g := newGlobals(t, Config{})
	s, other := g.NewSession(true), g.NewSession(false)
	mustSet(t, s, global("batch_size", "100"))
	equal(t, "own session", s.Settings().BatchSize, 4096)
	equal(t, "open session", other.Settings().BatchSize, 4096)
	equal(t, "new session", g.NewSession(false).Settings().BatchSize, 100)

	mustSet(t, s, Assignment{Name: "batch_size", Default: true})
	equal(t, "session's DEFAULT", s.Settings().BatchSize, 100)
	mustSet(t, s, Assignment{Scope: GlobalScope, Name: "batch_size", Default: true})
	equal(t, "global DEFAULT", g.Settings().BatchSize, 4096)

	_, err := other.Set(global("batch_size", "1"))
	wantError(t, err, "administrator")
}

func TestGlobalOnlyAppliesAtOnce(t *testing.T) {
	var observed []int64
	g := newGlobals(t, Config{DefaultMemLimit: 777, OnChange: func(s *Settings) error {
		observed = append(observed, s.EngineMemLimit)
		return nil
	}})
	s, other := g.NewSession(true), g.NewSession(false)
	mustSet(t, other, local("batch_size", "9"))
	equal(t, "default as shown", read(t, other.Settings(), "engine_mem_limit").Text, "777")

	mustSet(t, s, global("engine_mem_limit", "1K"))
	mustSet(t, other, local("pipeline_dop", "2"))
	equal(t, "other session's field", other.Settings().EngineMemLimit, 1024)
	equal(t, "other session's text", read(t, other.Settings(), "engine_mem_limit").Text, "1024")
	equal(t, "other session's own value", other.Settings().BatchSize, 9)

	mustSet(t, s, Assignment{Scope: GlobalScope, Name: "engine_mem_limit", Default: true})
	equal(t, "default again", read(t, other.Settings(), "engine_mem_limit").Text, "777")
	if !slices.Equal(observed, []int64{1024, 0}) {
		t.Errorf("the engine observed %v", observed)
	}
}

func TestAccess(t *testing.T) {
	s := newGlobals(t, Config{Values: map[string]string{"spill_dir": "scratch"}}).NewSession(true)
	equal(t, "spill_dir", s.Settings().SpillDir, "scratch")
	for a, mention := range map[Assignment]string{
		local("spill_dir", "x"):         "read-only",
		global("spill_dir", "x"):        "read-only",
		global("version", "x"):          "read-only",
		local("engine_mem_limit", "1G"): "SET GLOBAL",
	} {
		_, err := s.Set(a)
		wantError(t, err, a.Name, mention)
		_, _, err = s.Snapshot(nil, []Assignment{a})
		wantError(t, err, a.Name, mention)
	}
	_, _, err := NewGlobals(Config{Values: map[string]string{"batch_size": "0"}})
	wantError(t, err, "batch_size")
}

func TestSetIsAtomic(t *testing.T) {
	g := newGlobals(t, Config{OnChange: func(s *Settings) error {
		if s.EngineMemLimit == 1 {
			return errors.New("the pool holds more")
		}
		return nil
	}})
	s := g.NewSession(true)
	for last, mention := range map[Assignment]string{
		local("batch_size", "0"):        "batch_size",
		global("nonesuch", "0"):         "unknown",
		global("engine_mem_limit", "1"): "the pool holds more",
	} {
		_, err := s.Set(local("batch_size", "1"), global("pipeline_dop", "1"), Assignment{Scope: UserScope, Name: "x"}, last)
		wantError(t, err, mention)
		equal(t, "session's value", s.Settings().BatchSize, 4096)
		equal(t, "global value", g.Settings().PipelineDOP, 0)
		equal(t, "user variable is NULL", s.User("x").Null, true)
	}
}

func TestWarnings(t *testing.T) {
	s := newGlobals(t, Config{}).NewSession(false)
	assignments := []Assignment{
		local("batch_size", "1"), local("net_write_timeout", "600"), local("enable_seqscan", "off"), local("query_timeout", "999999"),
	}
	want := []string{
		"enable_seqscan has no effect: Spillway has no B-tree or bitmap indexes",
		"query_timeout was cut to 259200, the most that it can be",
	}
	if _, got, err := s.Snapshot(assignments, nil); err != nil || !slices.Equal(got, want) {
		t.Errorf("hints: got %q, %v", got, err)
	}
	if got := mustSet(t, s, assignments...); !slices.Equal(got, want) {
		t.Errorf("SET: got %q", got)
	}
	equal(t, "inert value", read(t, s.Settings(), "enable_seqscan").Text, "false")
	equal(t, "client's value", read(t, s.Settings(), "net_write_timeout").Text, "600")
	equal(t, "timeout", s.Settings().QueryTimeout, 72*time.Hour)
}

func TestUserVariables(t *testing.T) {
	g := newGlobals(t, Config{})
	s := g.NewSession(false)
	price := Value{Type: "DECIMAL(4,2)", Text: "19.90"}
	mustSet(t, s, Assignment{Scope: UserScope, Name: "Price", Value: price})
	equal(t, "own session", s.User("PRICE"), price)
	equal(t, "NULL in another", g.NewSession(false).User("price").Null, true)
}

func TestConcurrentSessions(t *testing.T) {
	g := newGlobals(t, Config{})
	shared := g.NewSession(true)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			own := g.NewSession(true)
			for i := 1; i <= 200; i++ {
				n := strconv.Itoa(i)
				mustSet(t, own, global("engine_mem_limit", n), global("load_mem_limit", n))
				mustSet(t, shared, local("query_mem_limit", n), local("spill_disk_limit", n))
				a, b := g.Settings(), shared.Settings()
				equal(t, "global pair", a.EngineMemLimit, a.LoadMemLimit)
				equal(t, "session's pair", b.QueryMemLimit, b.SpillDiskLimit)
			}
		})
	}
	wg.Wait()
}
