package kernel

import (
	"bytes"
	"unsafe"
)

// Spans are strings: row i is Text[Starts[i]:Ends[i]]. Kernels trust them to lie within Text.
type Spans struct {
	Starts, Ends []uint32
	Text         []byte
}

func (s *Spans) len() int { return len(s.Starts) }

// IsContiguous reports whether each span starts where the one before it ends,
// which is known only when Starts and Ends view one array of offsets.
func (s *Spans) IsContiguous() bool { return s.len() < 2 || &s.Starts[1] == &s.Ends[0] }

// Size returns the bytes in all rows together.
func (s *Spans) Size() int {
	if s.len() > 0 && s.IsContiguous() {
		return int(s.Ends[s.len()-1] - s.Starts[0])
	}
	return int(Sum(s.Ends[:s.len()]) - Sum(s.Starts))
}

func (s *Spans) at(i int) []byte { return s.Text[s.Starts[i]:s.Ends[i]] }

// cachedText is the most text that is taken to be in a near cache.
const cachedText = 512 << 10

// isFar reports whether reading a row is likely to wait for memory.
func (s *Spans) isFar() bool { return len(s.Text) > cachedText && !s.IsContiguous() }

// fit checks that s has n rows.
func (s *Spans) fit(n int) { s.Starts, s.Ends = fit(s.Starts, n), fit(s.Ends, n) }

// blockFrom returns the end of the block of rows that starts at from. If they are
// far it reads them first, in a loop with no branch to keep the misses from
// overlapping: a twin's way to prefetch. The byte is a result so that the reads stay.
//
//go:noinline
func (s *Spans) blockFrom(from int) (to int, seen byte) {
	to = min(from+64, s.len())
	if s.isFar() {
		last := uint64(len(s.Text) - 1)
		for i := from; i < to; i++ {
			seen |= unchecked(s.Text, min(uint64(s.Starts[i]), last)) | unchecked(s.Text, min(uint64(s.Ends[i]), last))
		}
	}
	return to, seen
}

// EqualSpans marks the rows where a = b.
func EqualSpans(dst []uint64, a, b Spans) {
	n := a.len()
	a.fit(n)
	b.fit(n)
	dst = fitMask(dst, n)
	done := equalSpansSIMD(addr(dst), n,
		addr(a.Starts), addr(a.Ends), addr(a.Text), a.isFar(), addr(b.Starts), addr(b.Ends), addr(b.Text), b.isFar())
	for from := done; from < n; from += 64 {
		a.blockFrom(from)
		var word uint64
		for i, _ := b.blockFrom(from); i > from; i-- {
			word = 2*word + bit(string(a.at(i-1)) == string(b.at(i-1)))
		}
		dst[from/64] = word
	}
}

// LessSpans marks the rows where a < b, by bytes.
func LessSpans(dst []uint64, a, b Spans) {
	n := a.len()
	a.fit(n)
	b.fit(n)
	dst = fitMask(dst, n)
	done := lessSpansSIMD(addr(dst), n,
		addr(a.Starts), addr(a.Ends), addr(a.Text), a.isFar(), addr(b.Starts), addr(b.Ends), addr(b.Text), b.isFar())
	for from := done; from < n; from += 64 {
		a.blockFrom(from)
		var word uint64
		for i, _ := b.blockFrom(from); i > from; i-- {
			word = 2*word + bit(bytes.Compare(a.at(i-1), b.at(i-1)) < 0)
		}
		dst[from/64] = word
	}
}

// PackSpans copies the rows of src to dst, which they are trusted to fill exactly,
// and writes where each ends, counting dst's start as first.
func PackSpans(dst []byte, ends []uint32, first uint32, src Spans) {
	n := src.len()
	src.fit(n)
	ends = fit(ends, n)
	if n > 0 && src.IsContiguous() {
		copy(dst, src.Text[src.Starts[0]:])
		Widen32(ends, src.Ends, first-src.Starts[0])
		return
	}
	done := packSpansSIMD(addr(dst), addr(ends), uint64(first), n, addr(src.Starts), addr(src.Ends), addr(src.Text), src.isFar())
	// Moving a fixed 64 bytes, of which the next string overwrites the excess,
	// avoids a call and a branch on the length that the CPU cannot predict.
	const block = 64
	for i, at := done, 0; i < n; {
		for to, _ := src.blockFrom(i); i < to; i++ {
			start, size := int(src.Starts[i]), int(src.Ends[i]-src.Starts[i])
			if size <= block && at+block <= len(dst) && start+block <= len(src.Text) {
				moved := *(*[block]byte)(unsafe.Pointer(&src.Text[start]))
				*(*[block]byte)(unsafe.Pointer(&dst[at])) = moved
			} else {
				copy(dst[at:], src.at(i))
			}
			at += size
			ends[i] = first + uint32(at)
		}
	}
}

// AppendSpans copies row i of src to dst[ends[i]:], where it is trusted to fit, and moves ends[i] past it.
func AppendSpans(dst []byte, ends []uint32, src Spans) {
	n := src.len()
	src.fit(n)
	ends = fit(ends, n)
	for i := appendSpansSIMD(addr(dst), addr(ends), n, addr(src.Starts), addr(src.Ends), addr(src.Text), src.isFar()); i < n; {
		for to, _ := src.blockFrom(i); i < to; i++ {
			ends[i] += uint32(copy(dst[ends[i]:], src.at(i)))
		}
	}
}

// AddSizes adds the size of row i of src to dst[i].
func AddSizes(dst []uint32, src Spans) {
	starts := src.Starts
	dst, ends := fit(dst, len(starts)), fit(src.Ends, len(starts))
	done := addSizesSIMD(addr(dst), addr(starts), addr(ends), len(starts))
	for i := uint(done); i < uint(len(starts)); i++ {
		dst[i] += ends[i] - starts[i]
	}
}
