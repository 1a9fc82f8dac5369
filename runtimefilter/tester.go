package runtimefilter

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Applied is a channel and the places of its key's columns in some operator's input.
type Applied struct {
	Channel *Channel
	Columns []int
}

// Tester applies a channel's latest filter for one goroutine. It is an expr.Predicate.
type Tester struct {
	applied Applied
	hasher  *vector.Hasher
	inRange vector.Mask

	// A Bloom filter is tested on a dictionary's entries, once enough rows have used it.
	filter  *Filter
	dict    *vector.Dictionary
	rows    int
	entries vector.Mask // those that pass; empty until then
	some    vector.Buffer
}

// NewTester returns a tester whose room comes from the hasher's account.
func (a Applied) NewTester(hasher *vector.Hasher) *Tester { return &Tester{applied: a, hasher: hasher} }

// Name returns the filter's name.
func (t *Tester) Name() string { return t.applied.Channel.Name }

// Columns returns the places of the key's columns.
func (t *Tester) Columns() []int { return t.applied.Columns }

// Cheap reports whether Test needs no hashes.
func (t *Tester) Cheap() bool {
	f := t.applied.Channel.Current()
	return f == nil || f.kind != Bloom || len(t.entries) > 0
}

func (t *Tester) knowsEntries(f *Filter, v *vector.Vector) bool {
	if t.filter != f || t.dict != v.Dict {
		t.filter, t.dict, t.rows, t.entries = f, v.Dict, 0, t.entries[:0]
	}
	all := &v.Dict.Values
	if t.rows += v.Len; len(t.entries) == 0 && 2*t.rows >= all.Len {
		const step = 1024
		t.entries = memory.Resize(t.hasher.Account, t.entries, vector.MaskWords(all.Len))
		for at := 0; at < all.Len; at += step {
			some := t.some.Slice(all, at, min(at+step, all.Len))
			kernel.BloomTest(t.entries[at/64:], f.bloom.BitSet().Words(), t.hasher.Hash([]*vector.Vector{some}, some.Len))
		}
	}
	return len(t.entries) > 0
}

// Test sets dst to the rows of keys that pass.
func (t *Tester) Test(dst vector.Mask, keys []*vector.Vector, n int) {
	f := t.applied.Channel.Current()
	switch v := keys[0]; {
	case f == nil:
		dst.Fill(n)
		return
	case f.kind == Bloom && len(keys) == 1 && v.Dict != nil && t.knowsEntries(f, v):
		v.InSet(dst, t.entries, 0)
	case f.kind == Bloom:
		kernel.BloomTest(dst, f.bloom.BitSet().Words(), t.hasher.Hash(keys, n))
	case !v.IsNarrow():
		dst.Fill(n)
	case f.kind == Exact:
		v.InSet(dst, f.bitmap, f.bounds.Min)
	case f.kind == InList:
		clear(dst)
		t.inRange = memory.Resize(t.hasher.Account, t.inRange, len(dst))
		for _, r := range f.overlapping(v.Bounds) {
			v.InRange(t.inRange, r)
			dst.Or(t.inRange)
		}
	default:
		v.InRange(dst, f.bounds)
	}
	for _, v := range keys {
		if f.nulls {
			dst.Or(v.Nulls)
		} else {
			dst.AndNot(v.Nulls)
		}
	}
}
