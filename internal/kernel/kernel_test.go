package kernel

import (
	"bytes"
	"slices"
	"testing"
)

func TestInRange(t *testing.T) {
	eachLane(t, tryInRange[uint8], tryInRange[uint16], tryInRange[uint32], tryInRange[uint64])
}

func tryInRange[T Lane](t *trial) {
	dst, src, lo, hi := t.dirtyMask(), random[T](t, t.n), draw[T](t), draw[T](t)
	InRange(dst, src, lo, hi)
	expect(t, "InRange", dst, t.maskOf(func(i int) bool {
		if lo <= hi {
			return lo <= src[i] && src[i] <= hi
		}
		return lo <= src[i] || src[i] <= hi
	}))
}

func TestLessAndEqual(t *testing.T) {
	eachTrial(t, func(t *trial) {
		dst, a, b := t.dirtyMask(), random[int64](t, t.n), random[int64](t, t.n)
		Less(dst, a, b)
		expect(t, "Less", dst, t.maskOf(func(i int) bool { return a[i] < b[i] }))
		Equal(dst, a, b)
		expect(t, "Equal", dst, t.maskOf(func(i int) bool { return a[i] == b[i] }))
	})
}

func TestTestBits(t *testing.T) {
	eachLane(t, tryTestBits[uint8], tryTestBits[uint16], tryTestBits[uint32], tryTestBits[uint64])
}

func tryTestBits[T Lane](t *trial) {
	bitmap := random[uint64](t, t.IntN([]int{6, 40, 600, 3000}[t.IntN(4)]))
	size := 64 * len(bitmap)
	add := []uint64{0, uint64(t.IntN(size + 1)), -uint64(t.IntN(300)), -uint64(draw[T](t)), draw[uint64](t)}[t.IntN(5)]

	// Positions wander by small steps or jump about, in the bitmap and just outside it.
	position := []int{0, size - 200, t.IntN(size + 1)}[t.IntN(3)]
	stride, strays := []int{2, 8, 30, size + 1}[t.IntN(4)], t.IntN(3) == 0
	src := fenced(t, t.n, func(int) T {
		if strays && t.IntN(30) == 0 {
			return draw[T](t)
		}
		position = (position + t.IntN(stride) - stride/4 + size + 200) % (size + 200)
		return T(uint64(position-100) - add)
	})
	dst := t.dirtyMask()
	TestBits(dst, src, add, bitmap)
	expect(t, "TestBits", dst, t.maskOf(func(i int) bool {
		j := uint64(src[i]) + add
		return j < uint64(size) && bitmap[j/64]>>(j%64)&1 == 1
	}))
}

func TestCountAndRows(t *testing.T) {
	eachTrial(t, func(t *trial) {
		mask, rows := t.randomMask()
		if got := Count(mask); got != len(rows) {
			t.Fatalf("Count of %d rows = %d, want %d", t.n, got, len(rows))
		}
		first := draw[uint32](t)
		want := tabulate(len(rows), func(i int) uint32 { return first + uint32(rows[i]) })
		for _, room := range []int{len(rows), len(rows) + t.IntN(80), t.n} {
			dst := random[uint32](t, room)
			expect(t, "Rows", dst[:Rows(dst, mask, first)], want)
		}
	})
}

func TestCompress(t *testing.T) {
	eachLane(t, tryCompress[uint8], tryCompress[uint16], tryCompress[uint32], tryCompress[uint64])
}

func tryCompress[T Lane](t *trial) {
	mask, rows := t.randomMask()
	src := random[T](t, t.n)
	want := tabulate(len(rows), func(i int) T { return src[rows[i]] })
	for _, dst := range [][]T{random[T](t, len(rows)), random[T](t, len(rows)+t.IntN(80)), src} {
		expect(t, "Compress", dst[:Compress(dst, src, mask)], want)
	}
}

func TestGather(t *testing.T) {
	eachLane(t, tryGather[uint8], tryGather[uint16], tryGather[uint32], tryGather[uint64])
}

func tryGather[T Lane](t *trial) {
	dst, src := random[T](t, t.n), random[T](t, 1+t.IntN(500))
	rows := fenced(t, t.n, func(int) uint32 { return t.Uint32N(uint32(len(src))) })
	Gather(dst, src, rows)
	expect(t, "Gather", dst, tabulate(t.n, func(i int) T { return src[rows[i]] }))
}

func TestConversions(t *testing.T) {
	eachLane(t, tryConversions[uint8], tryConversions[uint16], tryConversions[uint32], tryConversions[uint64])
}

func tryConversions[T Lane](t *trial) {
	src, base := random[T](t, t.n), draw[int64](t)
	wide, half, packed := random[int64](t, t.n), random[uint32](t, t.n), random[uint64](t, t.n)

	Narrow(src, wide, base)
	expect(t, "Narrow", src, tabulate(t.n, func(i int) T { return T(wide[i] - base) }))
	Widen(wide, src, base)
	expect(t, "Widen", wide, tabulate(t.n, func(i int) int64 { return int64(src[i]) + base }))
	Widen32(half, src, uint32(base))
	expect(t, "Widen32", half, tabulate(t.n, func(i int) uint32 { return uint32(src[i]) + uint32(base) }))

	shift := t.UintN(70)
	want := tabulate(t.n, func(i int) uint64 { return packed[i] | (uint64(src[i])+uint64(base))<<shift })
	Pack(packed, src, uint64(base), shift)
	expect(t, "Pack", packed, want)
}

func TestArithmetic(t *testing.T) {
	eachTrial(t, func(t *trial) {
		a, b, separate := random[int64](t, t.n), random[int64](t, t.n), random[int64](t, t.n)
		dst, mul, add := [][]int64{a, b, separate}[t.IntN(3)], draw[int64](t), draw[int64](t)
		for _, op := range []struct {
			name   string
			kernel func(dst, a, b []int64)
			value  func(i int) int64
		}{
			{"Mul", Mul, func(i int) int64 { return a[i] * b[i] }},
			{"Add", Add, func(i int) int64 { return a[i] + b[i] }},
			{"Sub", Sub, func(i int) int64 { return a[i] - b[i] }},
			{"Affine", func(dst, a, _ []int64) { Affine(dst, a, mul, add) }, func(i int) int64 { return a[i]*mul + add }},
		} {
			want := tabulate(t.n, op.value)
			op.kernel(dst, a, b)
			expect(t, op.name, dst, want)
		}
	})
}

func TestMinMax(t *testing.T) {
	eachTrial(t, func(t *trial) {
		centre := draw[int64](t)
		src := fenced(t, t.n+1, func(int) int64 { return centre + int64(int32(t.Uint32())) })
		lo, hi := MinMax(src)
		expect(t, "MinMax", []int64{lo, hi}, []int64{slices.Min(src), slices.Max(src)})
	})
}

func TestSum(t *testing.T) {
	eachLane(t, trySum[uint8], trySum[uint16], trySum[uint32], trySum[uint64])
}

func trySum[T Lane](t *trial) {
	src := random[T](t, t.n)
	var want uint64
	for _, v := range src {
		want += uint64(v)
	}
	expect(t, "Sum", []uint64{Sum(src)}, []uint64{want})
}

func TestBlendAndSumMasked(t *testing.T) {
	eachTrial(t, func(t *trial) {
		mask, rows := t.randomMask()
		dst, src := random[int64](t, t.n), random[int64](t, t.n)
		blended, sum := slices.Clone(dst), int64(0)
		for _, i := range rows {
			blended[i] = src[i]
			sum += src[i]
		}
		Blend(dst, src, mask)
		expect(t, "Blend", dst, blended)
		expect(t, "SumMasked", []int64{SumMasked(src, mask)}, []int64{sum})
	})
}

func TestIndex(t *testing.T) {
	eachTrial(t, func(t *trial) {
		letters := 2 + t.IntN(6)
		letter := func(int) byte { return byte(t.IntN(letters) * 41) }
		haystack, needle := fenced(t, t.n, letter), fenced(t, t.IntN([]int{5, 12, 70}[t.IntN(3)]), letter)
		try := func() {
			if got, want := Index(haystack, needle), bytes.Index(haystack, needle); got != want {
				t.Fatalf("Index of %d bytes in %d = %d, want %d", len(needle), t.n, got, want)
			}
		}
		try()
		if last := t.n - len(needle); last >= 0 && len(needle) > 0 {
			for _, at := range []int{last, t.IntN(last + 1), 0} {
				copy(haystack[at:], needle)
				try()
				haystack[at+t.IntN(len(needle))]++ // a near miss
				try()
			}
		}
	})
}

// calls returns a call of each kernel that writes, on 128 rows. Each dst is
// short of that many elements, though its capacity is not.
func calls(short int) map[string]func() {
	const n = 128
	ints, words, rows, full := make([]int64, n), make([]uint64, n), make([]uint32, n), []uint64{1<<64 - 1, 1<<64 - 1}
	mask, dstInts := make([]uint64, n/64)[:n/64-short], make([]int64, n)[:n-short]
	dstWords, dstRows := make([]uint64, n)[:n-short], make([]uint32, n)[:n-short]
	return map[string]func(){
		"InRange":   func() { InRange(mask, rows, 0, 1) },
		"Less":      func() { Less(mask, ints, ints) },
		"Equal":     func() { Equal(mask, ints, ints) },
		"TestBits":  func() { TestBits(mask, rows, 0, []uint64{1}) },
		"TestBits8": func() { TestBits(mask, make([]uint8, n), 0, []uint64{1}) },
		"Rows":      func() { Rows(dstRows, full, 0) },
		"Compress":  func() { Compress(dstRows, rows, full) },
		"Gather":    func() { Gather(dstWords, []uint64{1}, rows) },
		"Widen":     func() { Widen(dstInts, rows, 0) },
		"Widen32":   func() { Widen32(dstRows, rows, 0) },
		"Narrow":    func() { Narrow(dstRows, ints, 0) },
		"Pack":      func() { Pack(dstWords, rows, 0, 0) },
		"Add":       func() { Add(dstInts, ints, ints) },
		"Sub":       func() { Sub(dstInts, ints, ints) },
		"Mul":       func() { Mul(dstInts, ints, ints) },
		"Affine":    func() { Affine(dstInts, make([]int64, n), 1, 0) },
		"Blend":     func() { Blend(dstInts, ints, full) },
		"Hash":      func() { Hash(dstWords, ints) },
		"Combine":   func() { Combine(dstWords, words) },
		"BloomTest": func() { BloomTest(mask, []uint64{1}, words) },
	}
}

func TestShortDestinationPanics(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for name, call := range calls(1) {
			if !panics(call) {
				t.Errorf("%s accepted a short dst", name)
			}
		}
	})
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

func TestNothingAllocatesOrEscapes(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for name, call := range calls(0) {
			if n := testing.AllocsPerRun(5, call); n != 0 {
				t.Errorf("%s allocates %v times", name, n)
			}
		}
	})
}
