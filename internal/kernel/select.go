package kernel

import (
	"math/bits"
	"unsafe"
)

// Count returns the number of set bits.
func Count(mask []uint64) int {
	done, count := countSIMD(addr(mask), len(mask))
	for _, word := range mask[done:] {
		count += bits.OnesCount64(word)
	}
	return count
}

// Rows writes first+i for each set bit i and returns their count.
// dst must have room for that many, and the rest of it may be overwritten.
func Rows(dst []uint32, mask []uint64, first uint32) int {
	sample := mask[:min(len(mask), 8)]
	dense := Count(sample) > 12*len(sample)
	done, count := rowsSIMD(addr(dst), len(dst), addr(mask), 64*len(mask), uint64(first), dense)
	first += uint32(done)
	for _, word := range mask[done/64:] {
		out := fit(dst[count:], bits.OnesCount64(word))
		for i := range out {
			out[i] = first + uint32(bits.TrailingZeros64(word))
			word &= word - 1
		}
		count += len(out)
		first += 64
	}
	return count
}

// Compress copies the marked rows to the front of dst and returns their count.
// dst must have room for that many, and the rest of it may be overwritten.
func Compress[T Lane](dst, src []T, mask []uint64) int {
	mask = fitMask(mask, len(src))
	done, count := 0, 0
	// With very few rows marked, it is faster to visit them than to read all of src.
	if width[T]() < 4 || Count(mask) >= len(mask)*width[T]()/16 {
		done, count = compressSIMD(width[T](), addr(dst), len(dst), addr(src), addr(mask), len(src))
	}
	for w := done / 64; w < len(mask); w++ {
		for word := mask[w]; word != 0; word &= word - 1 {
			dst[count] = src[w*64+bits.TrailingZeros64(word)]
			count++
		}
	}
	return count
}

// Gather sets dst[i] = src[rows[i]]. The rows are trusted to be in range.
func Gather[T Lane](dst, src []T, rows []uint32) {
	dst = fit(dst, len(rows))
	done := gatherSIMD(width[T](), addr(dst), addr(src), addr(rows), len(rows))
	for i := uint(done); i < uint(len(rows)); i++ {
		dst[i] = unchecked(src, uint64(rows[i]))
	}
}

// unchecked returns s[i] without a bounds check.
func unchecked[T Lane](s []T, i uint64) T {
	return *(*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(s[0])))
}

// Blend sets dst[i] = src[i] in the marked rows.
func Blend(dst, src []int64, mask []uint64) {
	dst, mask = fit(dst, len(src)), fitMask(mask, len(src))
	done := blendSIMD(addr(dst), addr(src), addr(mask), len(src))
	for w := done / 64; w < len(mask); w++ {
		word, src := mask[w], block(src, w)
		dst := fit(dst[w*64:], len(src))
		for i, v := range src {
			dst[i] ^= (dst[i] ^ v) & -int64(word&1)
			word >>= 1
		}
	}
}
