package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// rangeTest returns a function that gives the mask of the current block's rows
// where src-lo <= span, unsigned, for the parameters of those names.
func rangeTest(g *gen, src stream) func() GPVirtual {
	// AVX2 only compares signed lanes, so both sides get their top bit flipped.
	sign := g.constant(1 << (8*g.width - 1))
	lo, span := g.xor(g.splat(param("lo")), sign), g.xor(g.splat(param("span")), sign)
	return func() GPVirtual {
		word := g.maskWord(func(row int) predicate { return g.less(span, g.sub(g.load(src.at(row)), lo)) })
		NOTQ(word)
		return word
	}
}

func inRange(g *gen) {
	dst, src := bitColumn("dst"), column("src", g.width)
	test := rangeTest(g, src)
	loop(blockRows, func() { MOVQ(test(), dst.at(0)) }, dst, src)
}

func comparison(test func(g *gen, a, b Op) predicate) func(*gen) {
	return func(g *gen) {
		dst, a, b := bitColumn("dst"), column("a", 8), column("b", 8)
		loop(blockRows, func() {
			word := g.maskWord(func(row int) predicate { return test(g, g.load(a.at(row)), g.load(b.at(row))) })
			MOVQ(word, dst.at(0))
		}, dst, a, b)
	}
}

func bloomTest(g *gen) {
	dst, hashes := bitColumn("dst"), column("hashes", 8)
	words, last := param("words"), param("last")
	zero, one, low6 := g.constant(0), g.constant(1), g.constant(63)
	bit := func(position vec) vec {
		if g.isa == avx512 {
			return g.op(VPROLVQ, position, one)
		}
		return g.op(VPSLLVQ, g.and(position, low6), one)
	}
	loop(blockRows, func() {
		MOVQ(g.maskWord(func(row int) predicate {
			found := g.gather(words, func(lane int) Register {
				word := loadUint32(hashes.at(row + lane).Offset(4))
				ANDQ(last, word)
				return word
			})
			h := g.load(hashes.at(row))
			wanted := bit(h)
			for shift := 6; shift < 24; shift += 6 {
				wanted = g.or(wanted, bit(g.shr(h, shift)))
			}
			return g.equal(g.andNot(wanted, found), zero)
		}), dst.at(0))
	}, dst, hashes)
}
