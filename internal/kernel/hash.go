package kernel

import "math/bits"

// The multipliers are odd, so multiplying by them loses no bits.
const (
	mul1 = 0x9e3779b97f4a7c15
	mul2 = 0xd6e8feb86659fd93
)

// Mix hashes x. It is a bijection, and every bit of the result is usable.
func Mix(x uint64) uint64 {
	x = (x ^ x>>32) * mul1
	x = (x ^ x>>32) * mul2
	return x ^ x>>32
}

// Hash sets dst[i] = Mix(uint64(src[i])).
func Hash(dst []uint64, src []int64) {
	dst = fit(dst, len(src))
	done := hashSIMD(addr(dst), addr(src), len(src), mul1, mul2)
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = Mix(uint64(src[i]))
	}
}

// Combine folds the hashes in src into those in dst. Both must be well mixed
// already; the result is too, and depends on which was which.
func Combine(dst, src []uint64) {
	dst = fit(dst, len(src))
	done := combineSIMD(addr(dst), addr(src), len(src), mul1)
	for i := uint(done); i < uint(len(src)); i++ {
		dst[i] = bits.RotateLeft64(dst[i], 32)*mul1 + src[i]
	}
}
