package kernel

// Add sets dst[i] = a[i] + b[i].
func Add(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := addSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst[i] = a[i] - b[i].
func Sub(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := subSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst[i] = a[i] * b[i].
func Mul(dst, a, b []int64) {
	dst, b = fit(dst, len(a)), fit(b, len(a))
	done := mulSIMD(addr(dst), addr(a), addr(b), len(a))
	for i := uint(done); i < uint(len(a)); i++ {
		dst[i] = a[i] * b[i]
	}
}

// Affine sets dst[i] = src[i]*mul + add.
func Affine(dst, src []int64, mul, add int64) {
	dst = fit(dst, len(src))
	done := affineSIMD(addr(dst), addr(src), len(src), mul, add)
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = src[i]*mul + add
	}
}

// MinMax returns the least and greatest of src, which must not be empty.
func MinMax(src []int64) (lo, hi int64) {
	done, lo, hi := minMaxSIMD(addr(src), len(src))
	if done == 0 {
		lo, hi = src[0], src[0]
	}
	for _, v := range src[done:] {
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}

// Sum adds up src.
func Sum[T Lane](src []T) uint64 {
	done, sum := sumSIMD(width[T](), addr(src), len(src))
	for _, v := range src[done:] {
		sum += uint64(v)
	}
	return sum
}

// SumMasked adds up the marked rows.
func SumMasked(src []int64, mask []uint64) int64 {
	mask = fitMask(mask, len(src))
	done, sum := sumMaskedSIMD(addr(src), addr(mask), len(src))
	for w := done / 64; w < len(mask); w++ {
		word := mask[w]
		for _, v := range block(src, w) {
			sum += v & -int64(word&1)
			word >>= 1
		}
	}
	return sum
}
