package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/spillway/spillway/vector"
)

func init() {
	declare(function{name: OpIn, arity: atLeast(2), bind: bindIn, cost: 2 * costVector, test: compileIn})
}

// bindIn binds the OR of equalities, which Or gathers into a list as far as they are with constants.
func bindIn(_ Op, args []Expr) (Expr, error) {
	var equalities []Expr
	var never Expr // stands for the items that no value of the type equals
	for _, item := range args[1:] {
		e, err := compare(OpEq, args[0], item)
		if err != nil {
			return nil, err
		}
		if _, ok := As(e, OpLt); ok {
			never = e
		} else {
			equalities = append(equalities, e)
		}
	}
	if len(equalities) == 0 {
		return never, nil
	}
	return Or(equalities...), nil
}

// mergeEqualities gathers the operands of an OR that compare one expression with
// constants into one IN, in the place of the first.
func mergeEqualities(operands []Expr) []Expr {
	type list struct {
		at     int
		args   []Expr
		merged bool
	}
	lists := map[uint64]*list{}
	kept := operands[:0]
	for _, e := range operands {
		if c, ok := e.(*Call); ok && (c.Op == OpIn || c.Op == OpEq && isLiteral(c.Args[1])) {
			x := c.Args[0]
			l := lists[Hash(x)]
			if l == nil {
				lists[Hash(x)] = &list{at: len(kept), args: slices.Clip(c.Args)}
			} else if x == l.args[0] || !IsVolatile(x) && Equal(x, l.args[0]) {
				l.args, l.merged = append(l.args, c.Args[1:]...), true
				continue
			}
		}
		kept = append(kept, e)
	}
	for _, l := range lists {
		if l.merged {
			kept[l.at] = newCall(OpIn, boolType, l.args...)
		}
	}
	return kept
}

func rangeOfList(items []Expr) interval {
	r := interval{unbounded.hi, unbounded.lo}
	for _, item := range items {
		x := item.(*Literal).Value.Num
		r = r.union(interval{x, x})
	}
	return r
}

func compileIn(c *compiler, call *Call, _ bool) testFunc {
	n, items := c.newNode(call, call.Args[0]), call.Args[1:]
	if call.Args[0].Type().IsString() {
		return n.strictTest(newTextList(items).mark)
	}
	return n.strictTest(newNumberList(items).mark)
}

// A list is kept as a bitmap if that takes no more than this.
const (
	smallBitmap = 1 << 16 // bits in all
	bitsPerItem = 256
)

// numberList is the constants of an IN that are stored as integers.
type numberList struct {
	bounds vector.Bounds // of those that fit 64 bits
	bitmap vector.Mask   // from bounds.Min; if nil, set has them
	set    wordSet
	wide   map[vector.Int128]bool
}

func newNumberList(items []Expr) *numberList {
	l := &numberList{wide: map[vector.Int128]bool{}}
	var narrow []int64
	for _, item := range items {
		num := item.(*Literal).Value.Num
		if x, ok := num.Int64(); ok {
			narrow = append(narrow, x)
		} else {
			l.wide[num] = true
		}
	}
	if len(narrow) > 0 {
		l.bounds = observe(narrow)
	}
	if span := l.bounds.Span(); span < uint64(max(smallBitmap, bitsPerItem*len(narrow))) {
		l.bitmap = make(vector.Mask, vector.MaskWords(int(span)+1))
		for _, x := range narrow {
			l.bitmap.Set(int(x - l.bounds.Min))
		}
		return l
	}
	l.set = newWordSet(len(narrow))
	for _, x := range narrow {
		l.set.add(uint64(x))
	}
	return l
}

func (l *numberList) mark(n *node, dst vector.Mask) {
	switch v := n.args[0]; {
	case v.IsWide():
		n.markLive(dst, func(i int) bool { return l.has(v.Int128(i)) })
	case !v.Overlaps(l.bounds):
		clear(dst)
	case l.bitmap != nil:
		v.InSet(dst, l.bitmap, l.bounds.Min)
	default:
		ints := n.ints(0)
		markAll(dst, len(ints), func(i int) bool { return l.set.has(uint64(ints[i])) })
	}
}

func (l *numberList) has(num vector.Int128) bool {
	switch x, narrow := num.Int64(); {
	case !narrow:
		return l.wide[num]
	case l.bitmap == nil:
		return l.set.has(uint64(x))
	default:
		return l.bounds.Min <= x && x <= l.bounds.Max && l.bitmap.Has(int(x-l.bounds.Min))
	}
}

// textList is the constants of an IN that are strings.
type textList struct {
	keys wordSet
	long map[string]bool // those that a key does not settle
}

func newTextList(items []Expr) *textList {
	l := &textList{keys: newWordSet(len(items)), long: map[string]bool{}}
	for _, item := range items {
		s := item.(*Literal).Value.Str
		l.keys.add(textKey([]byte(s)))
		if len(s) > keyBytes {
			l.long[s] = true
		}
	}
	return l
}

func (l *textList) mark(n *node, dst vector.Mask) {
	v := n.scratch[0].Flat(n.args[0])
	text, starts, ends := slices.Clip(v.Bytes), v.Starts, v.Ends
	markAll(dst, len(starts), func(i int) bool { return l.keys.has(textKey(text[starts[i]:ends[i]])) })
	if len(l.long) > 0 {
		n.confirm(dst, v, func(s []byte) bool { return len(s) <= keyBytes || l.long[string(s)] })
	}
}

// keyBytes is how much of a string its key holds.
const keyBytes = 7

// textKey packs the length and first bytes of s into a word, which identifies it
// if it has no more than keyBytes. It reads into the spare capacity of s.
func textKey(s []byte) uint64 {
	if cap(s) < 8 {
		s = append(make([]byte, 0, 8), s...)
	}
	head := binary.LittleEndian.Uint64(s[:8]) & (1<<(8*uint(min(len(s), keyBytes))&63) - 1)
	return head | uint64(min(len(s), 255))<<56
}

// wordSet is a hash set with open addressing, kept sparse so that most misses take one probe.
type wordSet struct {
	slots   []uint64 // zero if free
	shift   uint
	hasZero bool
}

func newWordSet(capacity int) wordSet {
	width := bits.Len(uint(max(2*capacity, min(32*capacity, 4095))))
	return wordSet{slots: make([]uint64, 1<<width), shift: uint(64 - width)}
}

// find returns the slot that holds x, or the free one where it belongs.
func (s *wordSet) find(x uint64) *uint64 {
	i := int((x ^ x>>32) * 0x9E3779B97F4A7C15 >> (s.shift & 63))
	for s.slots[i] != 0 && s.slots[i] != x {
		i = (i + 1) & (len(s.slots) - 1)
	}
	return &s.slots[i]
}

func (s *wordSet) add(x uint64) { *s.find(x), s.hasZero = x, s.hasZero || x == 0 }

func (s *wordSet) has(x uint64) bool { return *s.find(x) != 0 || x == 0 && s.hasZero }
