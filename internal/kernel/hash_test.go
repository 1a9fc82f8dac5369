package kernel

import (
	"slices"
	"testing"

	"github.com/bits-and-blooms/bloom/v3"
)

func combined(a, b uint64) uint64 {
	dst := []uint64{a}
	Combine(dst, []uint64{b})
	return dst[0]
}

func TestHashesIgnorePlaceInBatch(t *testing.T) {
	eachTrial(t, func(t *trial) {
		dst, src, other := random[uint64](t, t.n), random[int64](t, t.n), random[uint64](t, t.n)
		Hash(dst, src)
		expect(t, "Hash", dst, tabulate(t.n, func(i int) uint64 { return Mix(uint64(src[i])) }))
		want := tabulate(t.n, func(i int) uint64 { return combined(dst[i], other[i]) })
		Combine(dst, other)
		expect(t, "Combine", dst, want)
	})
}

// Regular keys must fill 256 buckets evenly, whichever byte of the hash picks one.
func TestHashesSpread(t *testing.T) {
	const keys, buckets = 1 << 14, 256
	hashes := map[string]func(i uint64, shift int) uint64{
		"one key":    func(i uint64, shift int) uint64 { return Mix(i << shift) },
		"grid":       func(i uint64, shift int) uint64 { return combined(Mix(i/128<<shift), Mix(i%128<<shift)) },
		"equal keys": func(i uint64, shift int) uint64 { return combined(Mix(i<<shift), Mix(i<<shift)) },
	}
	for name, hash := range hashes {
		for shift := 0; shift <= 50; shift += 5 {
			all := tabulate(keys, func(i int) uint64 { return hash(uint64(i), shift) })
			for low := 0; low < 64; low += 8 {
				var counts [buckets]int
				for _, h := range all {
					counts[uint8(h>>low)]++
				}
				// A count has mean 64 and deviation 8, so these limits are 6 deviations away.
				if least, most := slices.Min(counts[:]), slices.Max(counts[:]); least < 16 || most > 112 {
					t.Errorf("%s << %d, bits from %d: buckets hold %d to %d", name, shift, low, least, most)
				}
			}
			slices.Sort(all)
			if distinct := len(slices.Compact(all)); distinct != keys {
				t.Errorf("%s << %d: %d distinct hashes of %d keys", name, shift, distinct, keys)
			}
		}
	}
}

func TestBloom(t *testing.T) {
	eachTrial(t, func(t *trial) {
		words := fenced(t, 1<<t.IntN(10), func(int) uint64 { return 0 })
		dst, hashes := t.dirtyMask(), random[uint64](t, t.n)
		added := hashes[:min(t.n/2, 8*len(words))]
		reference := bloom.New(uint(64*len(words)), 4)
		for _, h := range added {
			for _, location := range BloomLocations(h, len(words)) {
				reference.BitSet().Set(uint(location))
			}
		}
		BloomAdd(words, added)
		expect(t, "BloomAdd", words, reference.BitSet().Words())
		BloomTest(dst, words, hashes)
		expect(t, "BloomTest", dst, t.maskOf(func(i int) bool {
			locations := BloomLocations(hashes[i], len(words))
			return reference.TestLocations(locations[:])
		}))
	})
}

func TestBloomRefusesOtherSizes(t *testing.T) {
	for _, size := range []int{0, 3} {
		if !panics(func() { BloomTest(make([]uint64, 1), make([]uint64, size), make([]uint64, 64)) }) {
			t.Errorf("BloomTest accepted a filter of %d words", size)
		}
	}
}
