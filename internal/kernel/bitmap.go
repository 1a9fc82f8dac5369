package kernel

import "unsafe"

// The assembly loads 16 words of a bitmap at once, and keeps positions in 32 bits.
const (
	minBitmapWords = 16
	maxBitmapWords = 1 << 26
)

// TestBits marks the rows where bitmap has a bit uint64(src[i])+add, and it is set.
func TestBits[T Lane](dst []uint64, src []T, add uint64, bitmap []uint64) {
	dst = fitMask(dst, len(src))
	if width[T]() == 1 {
		testBytes(dst, unsafe.Slice(addr(src), len(src)), add, bitmap)
		return
	}
	if len(bitmap) < minBitmapWords {
		var padded [minBitmapWords]uint64
		copy(padded[:], bitmap)
		bitmap = padded[:]
	}
	lo, span, ok := reach[T](add, 64*uint64(len(bitmap)))
	if !ok {
		clear(dst)
		return
	}
	done := 0
	if len(bitmap) <= maxBitmapWords {
		done = testBitsSIMD(width[T](), addr(dst), addr(src), len(src), lo, span, add, addr(bitmap), len(bitmap))
	}
	for w := done / 64; w < len(dst); w++ {
		dst[w] = testBlock(block(src, w), add, bitmap)
	}
}

// reach returns the values v of T for which v+add < size, as those where
// v-lo <= span. It reports false if there are none.
func reach[T Lane](add, size uint64) (lo, span uint64, ok bool) {
	greatest := uint64(^T(0))
	switch {
	case width[T]() == 8:
		return -add, size - 1, true
	case add < size:
		return 0, min(size-1-add, greatest), true
	}
	return -add, min(size-1, greatest+add), -add <= greatest
}

// testBlock is TestBits for up to 64 rows and a bitmap that is not empty.
//
//go:noinline
func testBlock[T Lane](src []T, add uint64, bitmap []uint64) (word uint64) {
	for i := len(src) - 1; i >= 0; i-- {
		j := uint64(src[i]) + add
		inside := bit(j/64 < uint64(len(bitmap)))
		word = 2*word + inside&(unchecked(bitmap, j/64&-inside)>>(j%64))
	}
	return word
}

// testBytes is TestBits for bytes, which can reach only 256 bits of the bitmap.
func testBytes(dst []uint64, src []uint8, add uint64, bitmap []uint64) {
	wordAt := func(j uint64) uint64 {
		if j/64 < uint64(len(bitmap)) {
			return bitmap[j/64]
		}
		return 0
	}
	var set [4]uint64
	for i := range set {
		j := add + 64*uint64(i)
		set[i] = wordAt(j)>>(j%64) | wordAt(j+64)<<(64-j%64)
	}
	done := testByteSIMD(addr(dst), addr(src), len(src), addr(set[:]))
	for w := done / 64; w < len(dst); w++ {
		var word uint64
		src := block(src, w)
		for i := len(src) - 1; i >= 0; i-- {
			word = 2*word + bit(set[src[i]/64]&(1<<(src[i]%64)) != 0)
		}
		dst[w] = word
	}
}
