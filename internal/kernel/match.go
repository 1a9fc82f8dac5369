package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Anchor is where in a row some text is looked for.
type Anchor int

// The anchors.
const (
	WholeRow Anchor = iota
	RowStart
	RowEnd
)

// MatchAffix marks the rows that have affix at that anchor.
func MatchAffix(dst []uint64, src Spans, affix []byte, at Anchor) {
	n, size := src.len(), len(affix)
	src.fit(n)
	dst = fitMask(dst, n)
	// A row may be slack bytes longer than the affix, which starts back bytes before its anchor.
	anchors, back, slack := src.Starts, 0, math.MaxUint32
	switch at {
	case WholeRow:
		slack = 0
	case RowEnd:
		anchors, back = src.Ends, size
	}
	done := 0
	if size <= maxNeedle {
		done = matchAffixSIMD(addr(dst), addr(affix), addr(anchors), size, back, slack, n,
			addr(src.Starts), addr(src.Ends), addr(src.Text), src.isFar())
	}
	for w := (done + 63) / 64; w < len(dst); w++ {
		word := matchWord(block(src.Starts, w), block(src.Ends, w), block(anchors, w), src.Text, affix, uint32(back), uint64(slack))
		for left := word; size > 8 && left != 0; left &= left - 1 {
			i := bits.TrailingZeros64(left)
			word ^= bit(string(src.Text[int(anchors[64*w+i])-back:][:size]) != string(affix)) << i
		}
		dst[w] = word
	}
}

// matchWord is MatchAffix for a block, but goes by sizes and the first eight bytes of the affix.
func matchWord(starts, ends, anchors []uint32, text, affix []byte, back uint32, slack uint64) (word uint64) {
	head, significant := wordAt(affix, 0), ^uint64(0)>>(64-8*uint(min(len(affix), 8)))
	ends, anchors = ends[:len(starts)], anchors[:len(starts)]
	for i := len(starts) - 1; i >= 0; i-- {
		// One comparison covers both tests, as a branch on either would be mispredicted.
		spare := uint64(ends[i]-starts[i]) - uint64(len(affix))
		misfit := (spare | (slack - spare)) >> 63
		word = 2*word + bit((wordAt(text, int(anchors[i]-back))^head)&significant|misfit == 0)
	}
	return word
}

// wordAt returns eight bytes of text, with zeros for those past its end.
func wordAt(text []byte, at int) (word uint64) {
	if at+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[at:])
	}
	for i := len(text) - 1; i >= at; i-- {
		word = word<<8 | uint64(text[i])
	}
	return word
}

// CutThrough marks the rows that hold needle, and moves their starts past its
// first occurrence. The starts must not share memory with the ends.
func CutThrough(dst []uint64, src Spans, needle []byte) {
	n, done := src.len(), 0
	src.fit(n)
	dst = fitMask(dst, n)
	if len(needle) > 0 && len(needle) <= maxNeedle {
		done = cutThroughSIMD(addr(dst), addr(needle), len(needle), n, addr(src.Starts), addr(src.Ends), addr(src.Text), src.isFar())
	}
	for from := done; from < n; from += 64 {
		var word uint64
		for i, _ := src.blockFrom(from); i > from; i-- {
			word *= 2
			if at := Index(src.at(i-1), needle); at >= 0 {
				src.Starts[i-1] += uint32(at + len(needle))
				word++
			}
		}
		dst[from/64] = word
	}
}
