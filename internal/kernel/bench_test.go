package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

const benchRows = 4096

type benchmark struct {
	name string
	call func()
}

// BenchmarkKernels times each kernel on a batch of 4096 rows (for Index, bytes).
func BenchmarkKernels(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	mask := make([]uint64, benchRows/64)
	x, y, z := below[int64](r, benchRows, 1<<40), below[int64](r, benchRows, 1<<40), make([]int64, benchRows)
	hashes, words, rows := below[uint64](r, benchRows, 1<<64-1), make([]uint64, benchRows), make([]uint32, benchRows)
	filter, half := below[uint64](r, 1<<14, 1<<64-1), masks(r, 50)
	text, needle := below[byte](r, benchRows, 20), []byte{1, 2, 3, 4, 5, 6, 7}
	floats := tabulate(benchRows, func(int) int64 { return EncodeFloat(r.NormFloat64()) })
	hits := slices.Clone(text)
	for at := 0; at < benchRows-len(needle); at += 100 + r.IntN(400) {
		copy(hits[at:], needle)
	}
	table := []benchmark{
		{"Less", func() { Less(mask, x, y) }},
		{"Count", func() { Count(mask) }},
		{"MinMax", func() { MinMax(x) }},
		{"Add", func() { Add(z, x, y) }},
		{"AddOneRow", func() { Add(z, x[:1], y) }},
		{"Add64Rows", func() { Add(z, x[:64], y) }},
		{"Mul", func() { Mul(z, x, y) }},
		{"Affine", func() { Affine(z, x, 100, 1) }},
		{"Blend", func() { Blend(z, x, half()) }},
		{"SumMasked", func() { SumMasked(x, half()) }},
		{"MulFloats", func() { MulFloats(z, floats, floats) }},
		{"SumFloats", func() { SumFloats(floats) }},
		{"SumFloatsMasked", func() { SumFloatsMasked(floats, half()) }},
		{"Hash", func() { Hash(words, x) }},
		{"Combine", func() { Combine(words, hashes) }},
		{"BloomAdd", func() { BloomAdd(filter, hashes) }},
		{"BloomTest", func() { BloomTest(mask, filter, hashes) }},
		{"Index/absent", func() { Index(text, needle) }},
		{"Index/frequent", func() {
			for rest, at := hits, 0; at >= 0; rest = rest[at+1:] {
				at = Index(rest, needle)
			}
		}},
	}
	for _, percent := range []float64{0.1, 2, 15, 50, 98} {
		next := masks(r, percent)
		table = append(table, benchmark{fmt.Sprintf("Rows/%v%%", percent), func() { Rows(rows, next(), 0) }})
	}
	table = slices.Concat(table, byLane[uint8](r), byLane[uint16](r), byLane[uint32](r), byLane[uint64](r))
	for _, entry := range table {
		b.Run(entry.name, func(b *testing.B) {
			eachLevel(b, func(b *testing.B) {
				for b.Loop() {
					entry.call()
				}
			})
		})
	}
}

func byLane[T Lane](r *rand.Rand) []benchmark {
	src, dst, rows := below[T](r, benchRows, 1<<64-1), make([]T, benchRows), below[uint32](r, benchRows, benchRows)
	mask, ints, words, halves := make([]uint64, benchRows/64), make([]int64, benchRows), make([]uint64, benchRows), make([]uint32, benchRows)
	table := []benchmark{
		{"InRange", func() { InRange(mask, src, 10, 100) }},
		{"Gather", func() { Gather(dst, src, rows) }},
		{"Widen", func() { Widen(ints, src, 1) }},
		{"Widen32", func() { Widen32(halves, src, 1) }},
		{"Narrow", func() { Narrow(dst, ints, 1) }},
		{"Sum", func() { Sum(src) }},
		{"Pack", func() { Pack(words, src, 1, 8) }},
	}
	for _, percent := range []float64{0.1, 2, 50} {
		next := masks(r, percent)
		table = append(table, benchmark{fmt.Sprintf("Compress/%v%%", percent), func() { Compress(dst, src, next()) }})
	}
	for _, size := range []uint64{32, 1 << 10, 2 << 10, 4 << 10, 8 << 10, 256 << 10, 8 << 20} {
		if 8*size-1 > uint64(^T(0)) {
			break
		}
		bitmap, keys := below[uint64](r, int(size/8), 1<<64-1), batches(below[T](r, 64*benchRows, 8*size), benchRows)
		table = append(table, benchmark{fmt.Sprintf("TestBits/%dB", size), func() { TestBits(mask, keys(), 0, bitmap) }})
	}
	bitmap, sorted := below[uint64](r, 1<<10, 1<<64-1), tabulate(benchRows, func(i int) T { return T(i) })
	table = append(table, benchmark{"TestBits/sorted", func() { TestBits(mask, sorted, 0, bitmap) }})
	for i := range table {
		table[i].name += fmt.Sprintf("/%T", T(0))
	}
	return table
}

func below[T integer](r *rand.Rand, n int, limit uint64) []T {
	return tabulate(n, func(int) T { return T(r.Uint64N(limit)) })
}

// batches returns a function that gives the batches of all in turn, so that
// branch predictors and caches cannot learn a single one.
func batches[T any](all []T, size int) func() []T {
	at := 0
	return func() []T {
		if at += size; at == len(all) {
			at = 0
		}
		return all[at : at+size]
	}
}

func masks(r *rand.Rand, percent float64) func() []uint64 {
	return batches(tabulate(8*benchRows, func(int) (word uint64) {
		for range 64 {
			word = 2*word + bit(100*r.Float64() < percent)
		}
		return word
	}), benchRows/64)
}
