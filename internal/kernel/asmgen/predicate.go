package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A predicate is a truth value for each lane: a mask register with AVX-512, and
// the sign bits of a vector with AVX2.
type predicate Op

// compare emits an instruction that gives a predicate.
func (g *gen) compare(emit instruction, operands ...Op) predicate {
	if g.isa == avx2 {
		return g.op(emit, operands...)
	}
	k := K()
	emit(append(operands, k)...)
	return k
}

func (g *gen) equal(a, b Op) predicate {
	return g.compare(byWidth{1: VPCMPEQB, 2: VPCMPEQW, 4: VPCMPEQD, 8: VPCMPEQQ}[g.width], b, a)
}

// less compares signed lanes.
func (g *gen) less(a, b Op) predicate {
	return g.compare(byWidth{1: VPCMPGTB, 2: VPCMPGTW, 4: VPCMPGTD, 8: VPCMPGTQ}[g.width], a, b)
}

// choose takes the 64-bit lanes of yes where p holds, and of no elsewhere.
func (g *gen) choose(p predicate, yes, no Op) vec {
	if g.isa == avx512 {
		return g.op(VPBLENDMQ, yes, no, p)
	}
	v := g.vec()
	VBLENDVPD(p, yes, no, v)
	return v
}

// maskWord returns a block's mask, given the predicate of the vector at each row.
func (g *gen) maskWord(test func(row int) predicate) GPVirtual {
	var word GPVirtual
	for row, step := 0, g.lanes(); row < blockRows; row += step {
		p, bits := test(row), GP64()
		switch {
		case g.isa == avx512:
			KMOVQ(p, bits)
		case g.width == 2: // no instruction collects the signs of 16-bit lanes
			step = 2 * g.lanes()
			packed := g.op(VPACKSSWB, test(row+g.lanes()), p)
			VPMOVMSKB(g.op(VPERMQ, U8(0b11_01_10_00), packed), bits.As32())
		default:
			map[int]func(v, r Op){1: VPMOVMSKB, 4: VMOVMSKPS, 8: VMOVMSKPD}[g.width](p, bits.As32())
		}
		if row == 0 {
			word = bits
		} else {
			SHLQ(U8(row), bits)
			ORQ(bits, word)
		}
	}
	return word
}

// eachMarked is the reverse of maskWord: it hands body the predicate of each
// vector of 64-bit lanes in the current block.
func (g *gen) eachMarked(mask stream, body func(row int, marked predicate)) {
	if g.isa == avx512 {
		for row := 0; row < blockRows; row += g.lanes() {
			body(row, g.compare(unary(KMOVB), mask.at(row)))
		}
		return
	}
	toSign := table("bitToSign", 32, func(i int) int {
		if i%8 == 0 {
			return 3 - i/8
		}
		return 0
	})
	word := g.op(VPSLLVQ, toSign, g.broadcast(mask.at(0)))
	for row := 0; row < blockRows; row += g.lanes() {
		body(row, g.shl(word, 60-row))
	}
}
