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
	return f == nil || f.kind != Bloom
}

// Test sets dst to the rows of keys that pass.
func (t *Tester) Test(dst vector.Mask, keys []*vector.Vector, n int) {
	f := t.applied.Channel.Current()
	switch v := keys[0]; {
	case f == nil:
		dst.Fill(n)
		return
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
