// Package spillway is a vectorized SQL engine for Go programs to embed.
//
// An [Engine] holds tables and the memory that they and its queries share. A [Session] runs statements
// under its own variables, and a [Result] streams a query's rows as Arrow records. For database/sql,
// import the driver package instead.
//
// Variables tune how a query runs. They are set for an engine by [Variable] or SET GLOBAL, for a session
// by SET, for a statement by a SET_VAR hint and for a request by [WithVariables]; each beats those before
// it. SHOW FULL VARIABLES describes them all.
package spillway

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/spillway/spillway/internal/catalog"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/source"
)

// ErrClosed is wrapped by the error of using an engine, a session or a result after closing it, and of a
// statement that closing stopped.
var ErrClosed = errors.New("closed")

var (
	errEngineClosed  = fmt.Errorf("the engine is %w", ErrClosed)
	errSessionClosed = fmt.Errorf("the session is %w", ErrClosed)
	errResultClosed  = fmt.Errorf("the result is %w", ErrClosed)
)

// Option configures an engine.
type Option func(*config)

type config struct {
	variables   map[string]string
	dataDir     string
	memoryShare float64
}

// Variable gives a variable its global value, as in Variable("query_mem_limit", "256MB"). It can set
// read-only variables too.
func Variable(name, value string) Option {
	return func(c *config) { c.variables[strings.ToLower(name)] = value }
}

// DataDir names the directory that keeps the engine's tables. Only the empty name, which keeps them in
// memory, is supported.
func DataDir(dir string) Option { return func(c *config) { c.dataDir = dir } }

// MemoryShare gives the engine a pool of its own, which has this share of the cgroup's or machine's
// memory unless engine_mem_limit is set. Engines with neither share one pool of half that memory.
func MemoryShare(share float64) Option { return func(c *config) { c.memoryShare = share } }

// Engine is a database. It is safe for concurrent use.
type Engine struct {
	*database
	globals  *session.Globals
	warnings []string // about its options

	mu      sync.Mutex
	closed  bool
	running map[*statement]struct{}
}

// database is the part of an engine that must be given back even if the engine is never closed.
type database struct {
	catalog catalog.Catalog
	memory  *engineMemory
}

func (d *database) release() {
	d.catalog.Clear()
	d.memory.settleTables()
	d.memory.pool.Load().Trim()
}

// Open starts an engine with no tables.
func Open(options ...Option) (*Engine, error) {
	c := config{variables: map[string]string{}}
	for _, option := range options {
		option(&c)
	}
	if c.dataDir != "" {
		return nil, fmt.Errorf("%w; leave it out to keep tables in memory", ast.Unsupported(fmt.Sprintf("a data directory (%q)", c.dataDir)))
	}
	if !(c.memoryShare >= 0 && c.memoryShare <= 1) {
		return nil, fmt.Errorf("the share of memory must be from 0 to 1, not %v", c.memoryShare)
	}
	mem := newEngineMemory(c.memoryShare)
	globals, warnings, err := session.NewGlobals(session.Config{
		Values:          c.variables,
		DefaultMemLimit: mem.defaultLimit,
		OnChange:        func(s *session.Settings) error { mem.setLimit(s.EngineMemLimit); return nil },
	})
	if err != nil {
		return nil, err
	}
	mem.setLimit(globals.Settings().EngineMemLimit)
	e := &Engine{database: &database{memory: mem}, globals: globals, warnings: warnings, running: map[*statement]struct{}{}}
	runtime.AddCleanup(e, (*database).release, e.database)
	return e, nil
}

// Close stops every running statement, waits for them, and drops the tables. Closing twice is harmless.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.stop(errEngineClosed, func(*statement) bool { return true })
	e.release()
	return nil
}

// NewSession returns a session that starts with the global values of the variables, and with any
// warnings about the engine's options.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, variables: e.globals.NewSession(true), warnings: e.warnings}
}

// Register makes the program's own rows a read-only table, without copying them. DROP TABLE undoes it.
func (e *Engine) Register(name string, table source.Table) error {
	if name == "" || table == nil {
		return errors.New("registering takes a name and a table")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return errEngineClosed
	}
	return e.catalog.Create(name, catalog.Entry{Rows: table}, false)
}

// MemoryUse is the state of an engine's pool, in bytes.
type MemoryUse struct {
	Limit  int64 // engine_mem_limit
	Used   int64 // by the queries and tables of all engines that share the pool
	Tables int64 // by this engine's tables
}

// Memory returns the state of the engine's pool.
func (e *Engine) Memory() MemoryUse {
	pool := e.memory.pool.Load()
	return MemoryUse{Limit: pool.Limit(), Used: pool.Used(), Tables: e.memory.tables.Used()}
}

// admit records a statement as running, unless its session or the engine is closed.
func (e *Engine) admit(st *statement) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
		return errEngineClosed
	case st.session.closed.Load():
		return errSessionClosed
	}
	st.finished.Add(1)
	e.running[st] = struct{}{}
	return nil
}

// dismiss undoes admit.
func (e *Engine) dismiss(st *statement) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.running, st)
	st.finished.Done()
}

// stop cancels the running statements that match, and waits until they have given back what they hold.
func (e *Engine) stop(cause error, matches func(*statement) bool) {
	var stopped []*statement
	e.mu.Lock()
	for st := range e.running {
		if matches(st) {
			st.cancel(cause)
			stopped = append(stopped, st)
		}
	}
	e.mu.Unlock()
	for _, st := range stopped {
		st.finished.Wait()
	}
}
