package runtimefilter

import (
	"math/bits"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Keys describes the keys that a filter is to hold.
type Keys struct {
	Rows   int           // an estimate will do
	Bounds vector.Bounds // Everything, unless the key is one narrow column
	Nulls  bool          // a NULL key can match
}

// Limits bounds a filter's cost. Past them it tests only the range.
type Limits struct {
	Bytes     int64
	BloomRows int
	NoBitmap  bool
}

const (
	// A bitmap is exact and needs no hash, so it may be some times larger than
	// a Bloom filter. One of smallBitmap bits is cleared in microseconds.
	smallBitmap      = 1 << 23
	bitmapBitsPerKey = 256
	maxBitmap        = 1 << 31

	// Up to maxListed sparse keys are listed, to skip zones by. Rows are tested
	// against the list itself if it has no more than maxCompared.
	maxListed   = 1024
	maxCompared = 6

	bloomBitsPerKey = 16 // at least; under 1% of other keys pass
	bloomHashes     = 4  // as kernel.BloomAdd sets
)

// AllowBitmap reports whether keys are dense enough for an exact filter, given the bytes.
func (l Limits) AllowBitmap(keys Keys) bool {
	return !l.NoBitmap && keys.Bounds.Span() < min(max(smallBitmap, bitmapBitsPerKey*uint64(keys.Rows)), maxBitmap)
}

// Builder makes a filter from one goroutine.
type Builder struct {
	filter  *Filter
	hasher  *vector.Hasher
	offsets []uint32
	listing bool
	listed  []int64
}

// NewBuilder picks the best kind of filter that the limits and a's budget allow.
// The filter lives in a, and the builder's own room in the hasher's account.
func NewBuilder(keys Keys, limits Limits, a *memory.Account, hasher *vector.Hasher) *Builder {
	f := Range(keys.Bounds, keys.Nulls)
	zeroed := func(words int) []uint64 {
		if 8*int64(words) > limits.Bytes {
			return nil
		}
		s, _ := memory.TryAlloc[uint64](a, words) // a filter is optional
		clear(s)
		return s
	}
	if limits.AllowBitmap(keys) {
		if f.bitmap = zeroed(vector.MaskWords(int(keys.Bounds.Span()) + 1)); f.bitmap != nil {
			f.kind = Exact
		}
	}
	if f.kind == MinMax && keys.Rows <= limits.BloomRows {
		if words := zeroed(max(1<<bits.Len(uint(keys.Rows*bloomBitsPerKey/64)), 256)); words != nil {
			f.kind, f.bloom = Bloom, bloom.From(words, bloomHashes)
		}
	}
	return &Builder{filter: f, hasher: hasher, listing: f.kind == Bloom && keys.Rows <= maxListed && keys.Bounds != Everything}
}

// NeedsKeys reports whether Add has any effect.
func (b *Builder) NeedsKeys() bool { return b.filter.kind != MinMax }

// Add puts n keys in the filter.
func (b *Builder) Add(keys []*vector.Vector, n int) {
	switch f := b.filter; f.kind {
	case Exact:
		b.offsets = memory.Resize(b.hasher.Account, b.offsets, n)
		keys[0].OffsetsInto(b.offsets, f.bounds.Min)
		setBits(f.bitmap, b.offsets, keys[0].Nulls)
	case Bloom:
		kernel.BloomAdd(f.bloom.BitSet().Words(), b.hasher.Hash(keys, n))
	}
	if b.listing = b.listing && len(b.listed)+n <= maxListed; b.listing {
		for row := range n {
			b.listed = append(b.listed, keys[0].Int(row))
		}
	}
}

func setBits(bitmap vector.Mask, offsets []uint32, skip vector.Mask) {
	for i, offset := range offsets {
		if !skip.Has(i) {
			bitmap.Set(int(offset))
		}
	}
}

// Filter returns the filter, once all keys are added.
func (b *Builder) Filter() *Filter {
	if f := b.filter; b.listing && len(b.listed) > 0 {
		if f.ranges = List(b.listed, maxListed).ranges; len(f.ranges) <= maxCompared {
			f.kind = InList
		}
	}
	return b.filter
}
