package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// bitOfByte returns a function that tests bit position%8 of each byte.
func bitOfByte(g *gen) func(bytes, position vec) predicate {
	bits, low3 := g.as(8).constant(0x8040201008040201), g.constant(7)
	return func(bytes, position vec) predicate {
		bit := g.op(VPSHUFB, g.and(position, low3), bits)
		return g.equal(g.and(bytes, bit), bit)
	}
}

// testByte looks bytes up in a set of 256 bits, which stays in registers.
func testByte(g *gen) {
	g = g.as(1)
	dst, src, set := bitColumn("dst"), column("src", 1), Mem{Base: param("set")}
	repeat := g.pick(VBROADCASTI32X4, unary(VBROADCASTI128))
	lower, upper := g.op(repeat, set), g.op(repeat, set.Offset(16))
	test, low4 := bitOfByte(g), g.constant(15)
	loop(blockRows, func() {
		MOVQ(g.maskWord(func(row int) predicate {
			v := g.load(src.at(row))
			index := g.and(g.as(2).shr(v, 3), low4)
			bytes := g.op(VPSHUFB, index, lower)
			if g.isa == avx512 {
				VPSHUFB(index, upper, g.compare(unary(VPMOVB2M), v), bytes)
			} else {
				VPBLENDVB(v, g.op(VPSHUFB, index, upper), bytes, bytes)
			}
			return test(bytes, v)
		}), dst.at(0))
	}, dst, src)
}

// maxSweepWords is the size of bitmap up to which a sweep beats a gather.
const maxSweepWords = 256

// A prober finds the bits of a bitmap at the 64 positions of one block.
type prober struct {
	*gen      // for 32-bit lanes
	bitmap    Register
	words     Register
	positions Mem // 64 uint32s, all within the bitmap
	indexes   Mem // scratch space of the same size
	low5      vec
}

// testBits needs a bitmap of 16 to 1<<26 words, and lo and span such that
// src+add lies within it just where src-lo <= span. The range test answers for
// the other rows, so their positions can be truncated and clamped.
func testBits(g *gen) {
	dst, src := bitColumn("dst"), column("src", g.width)
	p := prober{gen: g.as(4), bitmap: param("bitmap"), words: param("words"), positions: scratch(8 * blockRows)}
	p.indexes, p.low5 = p.positions.Offset(4*blockRows), p.constant(31)
	inBitmap, add := rangeTest(g, src), p.splat(param("add"))
	last := p.sub(p.shl(p.splat(p.words), 6), p.constant(1))
	var sweep func() Register
	if g.isa == avx512 {
		sweep = p.sweeper()
	}

	loop(blockRows, func() {
		word := inBitmap()
		for row := 0; row < blockRows; row += p.lanes() {
			p.move(p.op(VPMINUD, last, p.add(p.loadFrom(src.at(row), g.width), add)), p.position(row))
		}
		ANDQ(p.window("scattered"), word)
		JMP(LabelRef("store"))

		Label("scattered")
		if sweep != nil {
			CMPQ(p.words, U32(maxSweepWords))
			JA(LabelRef("gather"))
			ANDQ(sweep(), word)
			JMP(LabelRef("store"))
			Label("gather")
		}
		ANDQ(p.gatherBits(), word)

		Label("store")
		MOVQ(word, dst.at(0))
	}, dst, src)
}

func (p prober) position(row int) Mem { return p.positions.Offset(4 * row) }

// bitOf tests bit position%32 of each lane.
func (p prober) bitOf(lanes vec, position Op) predicate {
	signs := p.op(VPSLLVD, p.andNot(p.low5, p.load(position)), lanes)
	if p.isa == avx512 {
		return p.compare(unary(VPMOVD2M), signs)
	}
	return signs
}

// window serves sorted and clustered keys. It loads two vectors of the bitmap
// around the first position, or jumps to miss if another lies outside them.
func (p prober) window(miss LabelRef) Register {
	size := 2 * p.lanes() // in uint32s, as is start
	start, lastStart := loadUint32(p.position(0)), addressOf(Mem{Base: p.words, Index: p.words, Scale: 1, Disp: -size})
	zero := copyOf(U32(0))
	SHRQ(U8(5), start)
	SUBQ(U8(size/4), start)
	CMOVQLT(zero, start)
	CMPQ(start, lastStart)
	CMOVQGT(lastStart, start)

	origin := p.shl(p.splat(start), 5)
	offset := func(row int) vec { return p.sub(p.load(p.position(row)), origin) }
	spread := offset(0)
	for row := p.lanes(); row < blockRows; row += p.lanes() {
		spread = p.or(spread, offset(row))
	}
	if p.isa == avx512 {
		outside := p.shr(spread, 10)
		k := p.compare(VPTESTMD, outside, outside)
		KORTESTW(k, k)
	} else {
		outside := p.shr(spread, 9)
		VPTEST(outside, outside)
	}
	JNZ(miss)

	window := Mem{Base: p.bitmap, Index: start, Scale: 4}
	lower, upper := p.load(window), p.load(window.Offset(p.size))
	return p.maskWord(func(row int) predicate {
		v := p.shr(offset(row), 5)
		if p.isa == avx512 {
			VPERMI2D(upper, lower, v)
		} else {
			VBLENDVPS(p.shl(v, 28), p.op(VPERMD, upper, v), p.op(VPERMD, lower, v), v)
		}
		return p.bitOf(v, p.position(row))
	})
}

// sweeper serves small bitmaps. The function that it returns passes the whole
// bitmap by all 64 rows, a page of 128 bytes at a time, and each row picks its
// byte from its page.
func (p prober) sweeper() func() Register {
	b, w := p.as(1), p.as(2)
	test, one := bitOfByte(b), b.constant(1)

	// The last page may be partial, so it is loaded once, under a mask.
	lastPage, present := addressOf(Mem{Base: p.words, Disp: -1}), copyOf(I32(-1))
	ANDQ(I8(-16), lastPage)
	rest := copyOf(p.words)
	SUBQ(lastPage, rest)
	BZHIQ(rest, present, present)
	end := addressOf(Mem{Base: p.bitmap, Index: lastPage, Scale: 8})
	k := p.compare(unary(KMOVQ), present)
	lastLower := p.op(dyadic(VMOVDQU64_Z), Mem{Base: end}, k)
	lastUpper := p.op(dyadic(VMOVDQU64_Z), Mem{Base: end, Disp: 64}, p.compare(dyadic(KSHIFTRQ), U8(8), k))

	return func() Register {
		front, back := w.loadFrom(p.position(0), 4), w.loadFrom(p.position(32), 4)
		index, page := b.truncate(w.shr(front, 3), w.shr(back, 3)), b.truncate(w.shr(front, 10), w.shr(back, 10))
		bytes, current := b.load(index), b.xor(one, one)
		VPERMI2B(lastUpper, lastLower, bytes)

		next := copyOf(p.bitmap)
		Label("sweep")
		picked := b.load(Mem{Base: next})
		VPERMT2B(Mem{Base: next, Disp: 64}, index, picked)
		VMOVDQU8(picked, b.equal(page, current), bytes)
		VPADDB(one, current, current)
		SUBQ(I8(-128), next)
		CMPQ(next, end)
		JB(LabelRef("sweep"))
		return b.maskWord(func(int) predicate { return test(bytes, b.truncate(front, back)) })
	}
}

// gatherBits serves any positions, with a load for each.
func (p prober) gatherBits() Register {
	for row := 0; row < blockRows; row += p.lanes() {
		p.move(p.shr(p.load(p.position(row)), 5), p.indexes.Offset(4*row))
	}
	return p.maskWord(func(row int) predicate {
		found := p.gather(p.bitmap, func(lane int) Register { return loadUint32(p.indexes.Offset(4 * (row + lane))) })
		return p.bitOf(found, p.position(row))
	})
}
