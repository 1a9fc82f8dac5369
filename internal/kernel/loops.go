package kernel

import (
	"bytes"
	"math/bits"
)

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// InRange marks the rows where src[i]-lo <= hi-lo, wrapping and unsigned.
func InRange[T Lane](dst []uint64, src []T, lo, hi T) {
	clear(dst[:(len(src)+63)/64])
	for i, v := range src {
		dst[i/64] |= bit(v-lo <= hi-lo) << (i % 64)
	}
}

// Less marks the rows where a[i] < b[i].
func Less(dst []uint64, a, b []int64) {
	clear(dst[:(len(a)+63)/64])
	for i, v := range a {
		dst[i/64] |= bit(v < b[i]) << (i % 64)
	}
}

// Equal marks the rows where a[i] == b[i].
func Equal(dst []uint64, a, b []int64) {
	clear(dst[:(len(a)+63)/64])
	for i, v := range a {
		dst[i/64] |= bit(v == b[i]) << (i % 64)
	}
}

// TestBits marks the rows where bitmap has bit uint64(src[i])+add, and it is set.
func TestBits[T Lane](dst []uint64, src []T, add uint64, bitmap []uint64) {
	clear(dst[:(len(src)+63)/64])
	for i, v := range src {
		if j := uint64(v) + add; j/64 < uint64(len(bitmap)) {
			dst[i/64] |= (bitmap[j/64] >> (j % 64) & 1) << (i % 64)
		}
	}
}

// Count returns the number of set bits.
func Count(mask []uint64) (n int) {
	for _, w := range mask {
		n += bits.OnesCount64(w)
	}
	return n
}

// Rows writes first+i for each set bit i and returns their count. The rest of dst may be overwritten.
func Rows(dst []uint32, mask []uint64, first uint32) (n int) {
	for i, w := range mask {
		for ; w != 0; w &= w - 1 {
			dst[n] = first + uint32(i*64+bits.TrailingZeros64(w))
			n++
		}
	}
	return n
}

// Compress copies the marked rows to the front of dst and returns their count. The rest of dst may be overwritten.
func Compress[T Lane](dst, src []T, mask []uint64) (n int) {
	for i, w := range mask[:(len(src)+63)/64] {
		for ; w != 0; w &= w - 1 {
			dst[n] = src[i*64+bits.TrailingZeros64(w)]
			n++
		}
	}
	return n
}

// Gather sets dst[i] = src[rows[i]]. The rows are trusted to be in range.
func Gather[T Lane](dst, src []T, rows []uint32) {
	for i, r := range rows {
		dst[i] = src[r]
	}
}

// Widen sets dst[i] = int64(src[i]) + base.
func Widen[T Lane](dst []int64, src []T, base int64) {
	for i, v := range src {
		dst[i] = int64(v) + base
	}
}

// Widen32 sets dst[i] = uint32(src[i]) + base.
func Widen32[T Lane](dst []uint32, src []T, base uint32) {
	for i, v := range src {
		dst[i] = uint32(v) + base
	}
}

// Narrow sets dst[i] = T(src[i] - base).
func Narrow[T Lane](dst []T, src []int64, base int64) {
	for i, v := range src {
		dst[i] = T(v - base)
	}
}

// MinMax returns the least and greatest of src, which must not be empty.
func MinMax(src []int64) (lo, hi int64) {
	lo, hi = src[0], src[0]
	for _, v := range src {
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}

// Add sets dst[i] = a[i] + b[i].
func Add(dst, a, b []int64) {
	for i, v := range a {
		dst[i] = v + b[i]
	}
}

// Sub sets dst[i] = a[i] - b[i].
func Sub(dst, a, b []int64) {
	for i, v := range a {
		dst[i] = v - b[i]
	}
}

// Mul sets dst[i] = a[i] * b[i].
func Mul(dst, a, b []int64) {
	for i, v := range a {
		dst[i] = v * b[i]
	}
}

// Affine sets dst[i] = src[i]*mul + add.
func Affine(dst, src []int64, mul, add int64) {
	for i, v := range src {
		dst[i] = v*mul + add
	}
}

// Blend sets dst[i] = src[i] in the marked rows.
func Blend(dst, src []int64, mask []uint64) {
	for i, v := range src {
		if mask[i/64]>>(i%64)&1 != 0 {
			dst[i] = v
		}
	}
}

// Sum adds up src.
func Sum[T Lane](src []T) (sum uint64) {
	for _, v := range src {
		sum += uint64(v)
	}
	return sum
}

// SumMasked adds up the marked rows.
func SumMasked(src []int64, mask []uint64) (sum int64) {
	for i, v := range src {
		sum += v & -int64(mask[i/64]>>(i%64)&1)
	}
	return sum
}

// Pack sets dst[i] |= (uint64(src[i]) + add) << shift.
func Pack[T Lane](dst []uint64, src []T, add uint64, shift uint) {
	for i, v := range src {
		dst[i] |= (uint64(v) + add) << shift
	}
}

// Mix hashes x. It is a bijection, and every bit of the result is usable.
func Mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x ^= x >> 32
	x *= 0xd6e8feb86659fd93
	return x ^ x>>32
}

// Hash sets dst[i] = Mix(uint64(src[i])).
func Hash(dst []uint64, src []int64) {
	for i, v := range src {
		dst[i] = Mix(uint64(v))
	}
}

// Combine folds the hashes in src into those in dst. The order of calls matters.
func Combine(dst, src []uint64) {
	for i, v := range src {
		dst[i] = bits.RotateLeft64(dst[i], 27)*0x9e3779b97f4a7c15 + v
	}
}
func bloomBits(h uint64) uint64 { return 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63) }

// BloomAdd adds hashes to a Bloom filter whose length is a power of two.
func BloomAdd(words, hashes []uint64) {
	for _, h := range hashes {
		words[h>>32&uint64(len(words)-1)] |= bloomBits(h)
	}
}

// BloomTest marks the hashes that the filter may hold.
func BloomTest(dst, words, hashes []uint64) {
	clear(dst[:(len(hashes)+63)/64])
	for i, h := range hashes {
		dst[i/64] |= bit(bloomBits(h)&^words[h>>32&uint64(len(words)-1)] == 0) << (i % 64)
	}
}

// BloomLocations returns the positions of the bits that stand for hash in a filter of that many words.
func BloomLocations(hash uint64, words int) [4]uint64 {
	f := (hash >> 32 & uint64(words-1)) * 64
	return [4]uint64{f + hash&63, f + hash>>6&63, f + hash>>12&63, f + hash>>18&63}
}

// Index is bytes.Index.
func Index(haystack, needle []byte) int { return bytes.Index(haystack, needle) }
