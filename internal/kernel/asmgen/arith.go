package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// convert changes the width of values and adds a constant to them.
func convert(g *gen, from, to int) {
	g = g.as(to)
	dst, src, add := column("dst", to), column("src", from), g.splat(param("add"))
	g.eachVector(func(row int) { g.move(g.add(g.loadFrom(src.at(row), from), add), dst.at(row)) }, dst, src)
}

func pack(g *gen) {
	width, g := g.width, g.as(8)
	dst, src := column("dst", 8), column("src", width)
	add, shift := g.splat(param("add")), g.splat(param("shift"))
	g.eachVector(func(row int) {
		field := g.op(VPSLLVQ, shift, g.add(g.loadFrom(src.at(row), width), add))
		g.move(g.or(field, dst.at(row)), dst.at(row))
	}, dst, src)
}

func arithmetic(op func(g *gen, a, b Op) vec) func(*gen) {
	return func(g *gen) {
		dst, a, b := column("dst", 8), column("a", 8), column("b", 8)
		g.eachVector(func(row int) { g.move(op(g, g.load(a.at(row)), g.load(b.at(row))), dst.at(row)) }, dst, a, b)
	}
}

func affine(g *gen) {
	dst, src := column("dst", 8), column("src", 8)
	mul, add := g.splat(param("mul")), g.splat(param("add"))
	g.eachVector(func(row int) { g.move(g.add(g.mul(g.load(src.at(row)), mul), add), dst.at(row)) }, dst, src)
}

func hash(g *gen) {
	dst, src := column("dst", 8), column("src", 8)
	mul1, mul2 := g.splat(param("mul1")), g.splat(param("mul2"))
	fold := func(v vec) vec { return g.xor(v, g.shr(v, 32)) }
	g.eachVector(func(row int) {
		g.move(fold(g.mul(fold(g.mul(fold(g.load(src.at(row))), mul1)), mul2)), dst.at(row))
	}, dst, src)
}

func combine(g *gen) {
	dst, src, mul := column("dst", 8), column("src", 8), g.splat(param("mul"))
	g.eachVector(func(row int) {
		swapped := g.op(VPSHUFD, U8(0b10_11_00_01), dst.at(row))
		g.move(g.add(g.mul(swapped, mul), src.at(row)), dst.at(row))
	}, dst, src)
}

// accumulators are independent running results, which hide an operation's latency.
type accumulators []vec

func (g *gen) accumulators(start vec) accumulators {
	return accumulators{g.load(start), g.load(start), g.load(start), g.load(start)}
}

// of returns the accumulator of the vector at row.
func (a accumulators) of(g *gen, row int) vec { return a[row/g.lanes()%len(a)] }

func minMax(g *gen) {
	src := column("src", 8)
	least := func(a, b Op) vec { return g.op(VPMINSQ, a, b) }
	greatest := func(a, b Op) vec { return g.op(VPMAXSQ, a, b) }
	if g.isa == avx2 {
		least = func(a, b Op) vec { return g.choose(g.less(a, b), a, b) }
		greatest = func(a, b Op) vec { return g.choose(g.less(a, b), b, a) }
	}
	first := g.load(src.at(0))
	lo, hi := g.accumulators(first), g.accumulators(first)
	g.eachVector(func(row int) {
		v := g.load(src.at(row))
		g.move(least(lo.of(g, row), v), lo.of(g, row))
		g.move(greatest(hi.of(g, row), v), hi.of(g, row))
	}, src)
	Store(g.reduce(least, lo...), Return("lo"))
	Store(g.reduce(greatest, hi...), Return("hi"))
}

func sum(g *gen) {
	src, wide := column("src", g.width), g.as(8)
	zero, low16, low32 := wide.constant(0), g.as(4).constant(1<<16-1), wide.constant(1<<32-1)
	totals := g.accumulators(zero)
	g.eachVector(func(row int) {
		// Neighbours are added until the lanes are 64 bits wide.
		v := g.load(src.at(row))
		switch g.width {
		case 1:
			VPSADBW(zero, v, v)
		case 2:
			v = wide.add(g.and(v, low16), g.as(4).shr(v, 16))
			fallthrough
		case 4:
			v = wide.add(g.and(v, low32), wide.shr(v, 32))
		}
		VPADDQ(v, totals.of(g, row), totals.of(g, row))
	}, src)
	Store(wide.reduce(wide.add, totals...), Return("sum"))
}

func sumMasked(g *gen) {
	src, mask, zero := column("src", 8), bitColumn("mask"), g.constant(0)
	totals := g.accumulators(zero)
	loop(blockRows, func() {
		g.eachMarked(mask, func(row int, marked predicate) {
			if total := totals.of(g, row); g.isa == avx512 {
				VPADDQ(src.at(row), total, marked, total)
			} else {
				VPADDQ(g.choose(marked, src.at(row), zero), total, total)
			}
		})
	}, src, mask)
	Store(g.reduce(g.add, totals...), Return("sum"))
}

func flipCase(g *gen) {
	text, fromFirst, pastLast := column("text", 1), g.splat(param("fromFirst")), g.splat(param("pastLast"))
	highBits, seen := g.constant(0x8080808080808080), g.constant(0)
	g.as(1).eachVector(func(row int) {
		v := g.load(text.at(row))
		g.move(g.or(seen, v), seen)
		letters := g.and(g.andNot(g.add(v, fromFirst), g.add(v, pastLast)), highBits)
		g.move(g.xor(v, g.shr(letters, 2)), text.at(row))
	}, text)
	Store(g.reduce(g.or, seen), Return("seen"))
}
