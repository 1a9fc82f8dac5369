// Package catalog gives names their meaning in FROM: tables, views, table functions and files.
package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/spillway/spillway/internal/storage"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/source"
)

// Entry is what a name stands for: a stored table, a table that the program supplies, or a view.
type Entry struct {
	Stored *storage.Table
	// Rows is the program's table. For a stored one, Lookup fills it with a snapshot.
	Rows source.Table
	View *View
}

// View is a named query. It is bound anew at each use.
type View struct {
	Query   string
	Columns []string // replace the query's own names, if any
}

// Kind tells tables from views, which share one set of names.
type Kind string

// The kinds of entry.
const (
	KindTable Kind = "table"
	KindView  Kind = "view"
)

func (e Entry) kind() Kind {
	if e.View != nil {
		return KindView
	}
	return KindTable
}

func (e Entry) release() {
	if e.Stored != nil {
		e.Stored.Drop()
	}
}

// ExistsError reports a name that is taken.
type ExistsError struct {
	Name string
	Kind Kind
}

func (e *ExistsError) Error() string { return fmt.Sprintf("%s %q already exists", e.Kind, e.Name) }

// UnknownError reports a name that is not in the catalog.
type UnknownError struct {
	Name string
	Kind Kind
	hint string
}

func (e *UnknownError) Error() string { return fmt.Sprintf("unknown %s %q%s", e.Kind, e.Name, e.hint) }

// Catalog holds tables and views by name, in which case matters. It is safe for concurrent use, and the
// zero Catalog is empty.
type Catalog struct {
	mu      sync.RWMutex
	entries map[string]Entry
}

// Lookup returns the entry of a name, if there is one.
func (c *Catalog) Lookup(name string) (Entry, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e, ok := c.entries[name]
	if e.Stored != nil {
		e.Rows = e.Stored.Snapshot() // under the lock, since dropping a table empties it
	}
	return e, ok
}

// Writable returns the stored table of that name.
func (c *Catalog) Writable(name string) (*storage.Table, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	switch e, ok := c.entries[name]; {
	case !ok:
		return nil, c.unknown(name, KindTable)
	case e.View != nil:
		return nil, fmt.Errorf("%q is a view, which can't be written to", name)
	case e.Stored == nil:
		return nil, fmt.Errorf("table %q was registered by the program, and can't be written to", name)
	default:
		return e.Stored, nil
	}
}

// Names returns all names, in order.
func (c *Catalog) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.names()
}

func (c *Catalog) names() []string { return slices.Sorted(maps.Keys(c.entries)) }

func (c *Catalog) unknown(name string, kind Kind) error {
	return &UnknownError{Name: name, Kind: kind, hint: suggest.Hint(name, c.names())}
}

// CheckCreate returns the error, an [*ExistsError], that Create would return now.
func (c *Catalog) CheckCreate(name string, kind Kind, replace bool) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.checkCreate(name, kind, replace)
}

func (c *Catalog) checkCreate(name string, kind Kind, replace bool) error {
	if old, ok := c.entries[name]; ok && (!replace || old.kind() != kind) {
		return &ExistsError{Name: name, Kind: old.kind()}
	}
	return nil
}

// Create adds an entry. With replace it takes the place of one of the same kind, which is dropped.
// The catalog owns e's stored table from then on, and drops it if the name is taken.
func (c *Catalog) Create(name string, e Entry, replace bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkCreate(name, e.kind(), replace); err != nil {
		e.release()
		return err
	}
	if c.entries == nil {
		c.entries = map[string]Entry{}
	}
	c.entries[name].release()
	c.entries[strings.Clone(name)] = e
	return nil
}

// Drop removes an entry of the given kind. If the name is not in use, the error is an [*UnknownError].
func (c *Catalog) Drop(name string, kind Kind) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[name]
	if !ok {
		return c.unknown(name, kind)
	}
	if e.kind() != kind {
		return fmt.Errorf("%q is a %s; use DROP %s", name, e.kind(), strings.ToUpper(string(e.kind())))
	}
	e.release()
	delete(c.entries, name)
	return nil
}

// Clear drops every entry.
func (c *Catalog) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		e.release()
	}
	c.entries = nil
}
