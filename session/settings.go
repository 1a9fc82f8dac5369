package session

import (
	"slices"
	"strings"
)

// Settings holds the value of every variable at one moment, with a typed field for each that acts.
// Those that this package hands out are shared, and must not be changed.
type Settings struct {
	Execution
	Joins
	Filters
	Aggregation
	IO

	EngineMemLimit         int64            // engine_mem_limit; 0 is the engine's default share of memory
	QueryMemLimit          int64            // query_mem_limit; 0 is none
	MaxMemoryUsageRatio    float64          // max_memory_usage_ratio; 0 is unset
	LoadMemLimit           int64            // load_mem_limit; 0 is the query's limit
	EnableSpill            bool             // enable_spill
	SpillMode              SpillMode        // spill_mode
	SpillMemLimitThreshold float64          // spill_mem_limit_threshold
	SpillCompression       SpillCompression // spill_compression
	SpillDiskLimit         int64            // spill_disk_limit; 0 is none
	SpillDir               string           // spill_dir; empty leaves the choice to the engine

	values          []Value // as SQL reads them, by variable.index
	defaultMemLimit int64
}

// Defaults returns new settings that hold every variable's default, for code that runs without an engine.
// The caller may change their fields, which [Settings.Lookup] and [Settings.List] then don't reflect.
func Defaults() *Settings { return defaults.clone() }

var defaults = func() *Settings {
	s := &Settings{values: make([]Value, len(variables))}
	for _, v := range variables {
		if _, err := v.assign(s, Value{Text: v.initial}); err != nil {
			panic(err)
		}
	}
	return s
}()

func (s *Settings) clone() *Settings {
	c := *s
	c.values = slices.Clone(s.values)
	return &c
}

// Entry is a variable with its value: a row of SHOW FULL VARIABLES, or of the manual.
type Entry struct {
	Name    string
	AliasOf string // the main name, if Name is another
	Value   Value  // the one in effect; a size is in bytes
	Default string
	Accepts string // such as "a whole number from 1 to 65536"
	Access  Access
	Tier    Tier
	Text    string // what it does
}

// Lookup returns the variable with the given name or alias, in any case, or an [*UnknownError].
func (s *Settings) Lookup(name string) (Entry, error) {
	v, err := find(name)
	if err != nil {
		return Entry{}, err
	}
	return s.entry(strings.ToLower(name), v), nil
}

// List returns an entry for every name and alias, in order of name.
func (s *Settings) List() []Entry {
	entries := make([]Entry, len(names))
	for i, name := range names {
		entries[i] = s.entry(name, byName[name])
	}
	return entries
}

func (s *Settings) entry(name string, v *variable) Entry {
	e := Entry{
		Name: name, Value: s.values[v.index], Default: v.initial, Accepts: v.values.describe(),
		Access: v.access, Tier: v.tier, Text: v.text,
	}
	if name != v.name {
		e.AliasOf = v.name
	}
	if v.effective != nil {
		e.Value.Text = v.effective(s)
	}
	return e
}
