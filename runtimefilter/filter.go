// Package runtimefilter lets an operator tell the scans below it which keys it
// can use, so that they drop the other rows before anything else touches them.
//
// A filter may pass rows that turn out to be of no use, but never drops one that
// is, so applying it is always optional.
package runtimefilter

import (
	"math"
	"sync/atomic"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/spillway/spillway/vector"
)

// Kind says how a filter tests a key.
type Kind uint8

// The kinds. Each knows the range of an integer key, by which scans skip zones.
const (
	MinMax Kind = iota // by the range alone
	Exact              // by a bitmap of the range
	InList             // by a few ranges
	Bloom              // by one word of a Bloom filter
)

func (k Kind) String() string { return [...]string{"minmax", "exact", "list", "bloom"}[k] }

// Everything is the range that excludes no integer.
var Everything = vector.Bounds{Min: math.MinInt64, Max: math.MaxInt64}

// Filter is an immutable set of keys, or a superset of it.
type Filter struct {
	kind   Kind
	bounds vector.Bounds   // of a key of one narrow column; else Everything
	nulls  bool            // rows with a NULL in the key pass
	bitmap vector.Mask     // bit i stands for bounds.Min+i
	ranges []vector.Bounds // ascending and apart; a Bloom filter of few keys has them too
	bloom  *bloom.BloomFilter
}

// Range returns the filter that passes the integers within bounds, and NULL if nulls is set.
func Range(bounds vector.Bounds, nulls bool) *Filter { return &Filter{bounds: bounds, nulls: nulls} }

// Nothing returns the filter that passes no row.
func Nothing() *Filter { return Range(vector.Bounds{Min: 1, Max: 0}, false) }

// Kind returns how f tests keys.
func (f *Filter) Kind() Kind { return f.kind }

// IsEmpty reports whether no row passes.
func (f *Filter) IsEmpty() bool { return f.bounds.Min > f.bounds.Max && !f.nulls }

// Bounds returns a range that holds the key of every row that passes, if there is one.
func (f *Filter) Bounds() (vector.Bounds, bool) { return f.bounds, !f.nulls && f.bounds != Everything }

// maxWordsPerZone bounds the part of a bitmap that is searched to skip a zone.
const maxWordsPerZone = 256

// Excludes reports whether no row passes whose key is NULL or within zone.
func (f *Filter) Excludes(zone vector.Bounds) bool {
	if f.nulls {
		return false
	}
	if !f.bounds.Overlaps(zone) {
		return true
	}
	if f.kind != Exact {
		return f.ranges != nil && len(f.overlapping(zone)) == 0
	}
	first, last := (max(zone.Min, f.bounds.Min)-f.bounds.Min)/64, (min(zone.Max, f.bounds.Max)-f.bounds.Min)/64
	return last-first < maxWordsPerZone && !f.bitmap[first:last+1].Any()
}

// Channel carries a filter from the operator that makes it to the scans that
// apply it. A later filter must pass no row that an earlier one drops.
// The zero Channel has none yet.
type Channel struct {
	// Name identifies the filter in profiles.
	Name string
	// Moving tells that filters may come while a scan runs. Otherwise one that has not come by its start never will.
	Moving bool

	current atomic.Pointer[Filter]
}

// Publish replaces the filter. Its memory must last until the scans are done.
func (c *Channel) Publish(f *Filter) { c.current.Store(f) }

// Current returns the latest filter, or nil.
func (c *Channel) Current() *Filter { return c.current.Load() }
