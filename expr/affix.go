package expr

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/spillway/spillway/vector"
)

// anchor is where in a row some text is looked for.
type anchor int

const (
	wholeRow anchor = iota
	rowStart
	rowEnd
)

// markAffix sets dst to the rows of a flat vector that may have affix there, going
// by their length and one word. It reports whether they are sure to.
func markAffix(dst vector.Mask, v *vector.Vector, affix []byte, at anchor) (sure bool) {
	size := min(len(affix), 8)
	want, significant := wordAt(affix, 0), ^uint64(0)>>(64-8*uint(size))
	offsets, back, slack := v.Starts, uint32(0), uint32(math.MaxUint32-len(affix))
	switch at {
	case wholeRow:
		slack = 0
	case rowEnd:
		offsets, back, want = v.Ends, uint32(size), wordAt(affix, len(affix)-size)
	}
	text, starts, ends, shortest := v.Bytes, v.Starts[:len(offsets)], v.Ends[:len(offsets)], uint32(len(affix))
	for w := range dst {
		var marks uint64
		for i := min(64*w+64, len(offsets)) - 1; i >= 64*w; i-- {
			// One comparison covers both tests, as a branch on either would be mispredicted.
			wrongLength := (uint64(slack) - uint64(ends[i]-starts[i]-shortest)) >> 63
			var mark uint64
			if (wordAt(text, int(offsets[i]-back))^want)&significant|wrongLength == 0 {
				mark = 1
			}
			marks = marks<<1 | mark
		}
		dst[w] = marks
	}
	return len(affix) == size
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

// confirm cuts dst down to the active rows of a flat vector that pass.
func (n *node) confirm(dst vector.Mask, v *vector.Vector, passes func(s []byte) bool) {
	text := slices.Clip(v.Bytes)
	dst.And(n.active)
	for i := range dst.All() {
		if !passes(text[v.Starts[i]:v.Ends[i]]) {
			dst.Unset(i)
		}
	}
}
