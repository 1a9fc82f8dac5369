package kernel

import (
	"bytes"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
)

// repetitiveText mostly repeats itself every eight bytes, so that its spans have long parts in common.
func (t *trial) repetitiveText() []byte {
	size := 8 * (1 + t.IntN(100))
	if t.n > 1000 && t.IntN(2) == 0 {
		size += cachedText
	}
	return fenced(t, size, func(i int) byte {
		if t.IntN(100) == 0 {
			return byte(t.Uint32())
		}
		return "a\x00a\xffbaab"[i%8]
	})
}

// spansIn returns rows of sizes up to 300, many of which touch an end of text.
func (t *trial) spansIn(text []byte) Spans {
	starts := fenced(t, t.n, func(int) uint32 { return uint32(8 * min(max(t.IntN(len(text)/4)-len(text)/16, 0), len(text)/8)) })
	ends := fenced(t, t.n, func(i int) uint32 {
		size := []int{t.IntN(4), t.IntN(70), 64*t.IntN(5) + t.IntN(2), t.IntN(300)}[t.IntN(4)]
		if starts[i] == uint32(len(text)) {
			starts[i] -= uint32(min(size, len(text)))
		}
		return min(starts[i]+uint32(size), uint32(len(text)))
	})
	return Spans{starts, ends, text}
}

// eachSpansTrial leaves out the longest trials, which take long and show no more.
func eachSpansTrial(t *testing.T, f func(*trial, Spans)) {
	eachTrial(t, func(t *trial) {
		if t.n < 5000 {
			f(t, t.spansIn(t.repetitiveText()))
		}
	})
}

func TestCompareSpans(t *testing.T) {
	eachSpansTrial(t, func(t *trial, a Spans) {
		b, dst := t.spansIn(a.Text), t.dirtyMask()
		for i := range t.n {
			if end := b.Starts[i] + a.Ends[i] - a.Starts[i]; int(end) <= len(b.Text) && t.IntN(2) == 0 {
				b.Ends[i] = end
			}
		}
		EqualSpans(dst, a, b)
		expect(t, "EqualSpans", dst, t.maskOf(func(i int) bool { return bytes.Equal(a.at(i), b.at(i)) }))
		LessSpans(dst, a, b)
		expect(t, "LessSpans", dst, t.maskOf(func(i int) bool { return bytes.Compare(a.at(i), b.at(i)) < 0 }))
	})
}

func TestCopySpans(t *testing.T) {
	eachSpansTrial(t, func(t *trial, src Spans) {
		var want []byte
		offsets := []uint32{0}
		for i := range t.n {
			want = append(want, src.at(i)...)
			offsets = append(offsets, uint32(len(want)))
		}
		dst, ends, first := fenced(t, src.Size(), func(int) byte { return 1 }), random[uint32](t, t.n), t.Uint32N(1000)
		for _, src := range []Spans{src, {offsets[:t.n], offsets[1:], want}} {
			PackSpans(dst, ends, first, src)
			expect(t, "PackSpans", dst, want)
			expect(t, "PackSpans", ends, tabulate(t.n, func(i int) uint32 { return first + offsets[i+1] }))
			clear(dst)
		}
		copy(ends, offsets)
		AddSizes(ends, src)
		expect(t, "AddSizes", ends, offsets[1:])

		// In reverse order, a byte too many would overwrite the row before.
		slices.Reverse(src.Starts)
		slices.Reverse(src.Ends)
		copy(ends, offsets)
		slices.Reverse(ends)
		AppendSpans(dst, ends, src)
		slices.Reverse(ends)
		expect(t, "AppendSpans", dst, want)
		expect(t, "AppendSpans", ends, offsets[1:])
	})
}

func TestMatchSpans(t *testing.T) {
	eachSpansTrial(t, func(t *trial, src Spans) {
		size := min([]int{t.IntN(4), t.IntN(12), 60 + t.IntN(8)}[t.IntN(3)], len(src.Text))
		from := t.IntN(len(src.Text)-size+1) &^ (7 * t.IntN(2))
		dst, needle := t.dirtyMask(), fenced(t, size, func(i int) byte { return src.Text[from+i] })
		for at, has := range []func(s, affix []byte) bool{WholeRow: bytes.Equal, RowStart: bytes.HasPrefix, RowEnd: bytes.HasSuffix} {
			MatchAffix(dst, src, needle, Anchor(at))
			expect(t, fmt.Sprint("MatchAffix ", at), dst, t.maskOf(func(i int) bool { return has(src.at(i), needle) }))
		}
		starts := slices.Clone(src.Starts)
		want := t.maskOf(func(i int) bool {
			_, rest, found := bytes.Cut(src.at(i), needle)
			if found {
				starts[i] = src.Ends[i] - uint32(len(rest))
			}
			return found
		})
		CutThrough(dst, src, needle)
		expect(t, "CutThrough", dst, want)
		expect(t, "CutThrough", src.Starts, starts)
	})
}

func TestFlipCase(t *testing.T) {
	eachTrial(t, func(t *trial) {
		s := fenced(t, t.n, func(int) byte { return byte(t.IntN(128)) })
		for first, change := range map[byte]func([]byte) []byte{'a': bytes.ToUpper, 'A': bytes.ToLower} {
			want := change(s)
			if !FlipCase(s, first) {
				t.Fatalf("FlipCase refused %q", s)
			}
			expect(t, "FlipCase", s, want)
		}
		if t.n > 0 {
			if s[t.IntN(t.n)] |= 0x80; FlipCase(s, 'a') {
				t.Fatalf("FlipCase took %d bytes for ASCII", t.n)
			}
		}
	})
}

func hashOf(s []byte) uint64 {
	dst := []uint64{0}
	HashSpans(dst, Spans{[]uint32{0}, []uint32{uint32(len(s))}, s})
	return dst[0]
}

func TestHashSpansIgnoresPlace(t *testing.T) {
	eachSpansTrial(t, func(t *trial, src Spans) {
		dst := random[uint64](t, t.n)
		HashSpans(dst, src)
		expect(t, "HashSpans", dst, tabulate(t.n, func(i int) uint64 { return hashOf(src.at(i)) }))
	})
}

// Strings that are much alike must collide in neither all bits nor, more often than by chance, either half.
func TestHashSpansTellsNeighboursApart(t *testing.T) {
	var hashes []uint64
	for size := range 200 {
		hashes = append(hashes, hashOf(make([]byte, size)))
	}
	for _, filler := range []string{"\x00", "x"} {
		s := bytes.Repeat([]byte(filler), maxDigested)
		flip := func(bit int) { s[bit/8] ^= 1 << (bit % 8) }
		for i := range 8 * len(s) {
			flip(i)
			hashes = append(hashes, hashOf(s))
			for j := range i {
				flip(j)
				hashes = append(hashes, hashOf(s))
				flip(j)
			}
			flip(i)
		}
	}
	// Among 2^20 hashes, 128 pairs are expected to share 32 bits, with a deviation of 11.
	for mask, limit := range map[uint64]int{1<<64 - 1: 0, 1<<32 - 1: 200, 1<<64 - 1<<32: 200} {
		parts := tabulate(len(hashes), func(i int) uint64 { return hashes[i] & mask })
		slices.Sort(parts)
		if collisions := len(hashes) - len(slices.Compact(parts)); collisions > limit {
			t.Errorf("%d collisions in bits %#x", collisions, mask)
		}
	}
}

// Flipping any bit of a string must flip each bit of its hash about half the time.
func TestHashSpansAvalanches(t *testing.T) {
	const samples = 256 // so a count has mean 128 and deviation 8
	r := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{3, 18, maxDigested} {
		for i := range 8 * size {
			var flips [64]int
			for range samples {
				s := below[byte](r, size, 256)
				before := hashOf(s)
				s[i/8] ^= 1 << (i % 8)
				for diff := before ^ hashOf(s); diff != 0; diff &= diff - 1 {
					flips[bits.TrailingZeros64(diff)]++
				}
			}
			if least, most := slices.Min(flips[:]), slices.Max(flips[:]); least < 80 || most > 176 {
				t.Errorf("bit %d of %d bytes flips bits of the hash %d to %d times in %d", i, size, least, most, samples)
			}
		}
	}
}

// BenchmarkSpans times batches of rows that are drawn from a small or a large buffer.
func BenchmarkSpans(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	all := bytes.Repeat([]byte("x"), 64<<20+1)
	mask, hashes, ends, packed := make([]uint64, benchRows/64), make([]uint64, benchRows), make([]uint32, benchRows), make([]byte, 128*benchRows)
	for _, shape := range []struct{ text, least, most int }{{128 << 10, 18, 18}, {128 << 10, 10, 43}, {128 << 10, 45, 80}, {64 << 20, 18, 18}, {64 << 20, 45, 80}} {
		starts := below[uint32](r, 256*benchRows, uint64(shape.text-shape.most))
		nextStarts := batches(starts, benchRows)
		nextEnds := batches(tabulate(len(starts), func(i int) uint32 {
			return starts[i] + uint32(shape.least+r.IntN(shape.most-shape.least+1))
		}), benchRows)
		next := func() Spans { return Spans{nextStarts(), nextEnds(), all[:shape.text]} }
		for _, entry := range []benchmark{
			{"Equal", func() { s := next(); EqualSpans(mask, s, Spans{s.Starts, s.Ends, all[1:][:shape.text]}) }},
			{"Less", func() { s := next(); LessSpans(mask, s, Spans{s.Starts, s.Ends, all[1:][:shape.text]}) }},
			{"Pack", func() { s := next(); PackSpans(packed[:s.Size()], ends, 0, s) }},
			{"Affix", func() { MatchAffix(mask, next(), []byte("xxy"), RowStart) }},
			{"CutThrough", func() { CutThrough(mask, next(), []byte("needle")) }},
			{"Hash", func() { HashSpans(hashes, next()) }},
			{"XXH3", func() {
				s := next()
				for i := range hashes {
					hashes[i] = xxh3.Hash(s.at(i))
				}
			}},
		} {
			b.Run(fmt.Sprintf("%s/%d-%dB/in%dKB", entry.name, shape.least, shape.most, shape.text>>10), func(b *testing.B) {
				eachLevel(b, func(b *testing.B) {
					for b.Loop() {
						entry.call()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchRows, "ns/row")
				})
			})
		}
	}
}
