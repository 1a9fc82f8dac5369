package kernel

// Widen sets dst[i] = int64(src[i]) + base.
func Widen[T Lane](dst []int64, src []T, base int64) {
	dst = fit(dst, len(src))
	done := widenSIMD(width[T](), addr(dst), addr(src), len(src), uint64(base))
	convert(dst[done:], src[done:], base)
}

// Widen32 sets dst[i] = uint32(src[i]) + base, truncating 64-bit values.
func Widen32[T Lane](dst []uint32, src []T, base uint32) {
	dst = fit(dst, len(src))
	done := widen32SIMD(width[T](), addr(dst), addr(src), len(src), uint64(base))
	convert(dst[done:], src[done:], base)
}

// Narrow sets dst[i] = T(src[i] - base).
func Narrow[T Lane](dst []T, src []int64, base int64) {
	dst = fit(dst, len(src))
	done := narrowSIMD(width[T](), addr(dst), addr(src), len(src), uint64(-base))
	convert(dst[done:], src[done:], T(-base))
}

func convert[To, From Lane | int64](dst []To, src []From, add To) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v) + add
	}
}

// Pack sets dst[i] |= (uint64(src[i]) + add) << shift.
func Pack[T Lane](dst []uint64, src []T, add uint64, shift uint) {
	dst = fit(dst, len(src))
	done := packSIMD(width[T](), addr(dst), addr(src), len(src), add, uint64(shift))
	scale := uint64(1) << shift // keeps the test for shifts past 63 out of the loop
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] |= (uint64(src[i]) + add) * scale
	}
}
