package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A floatCodec converts between floats and the integers of kernel.EncodeFloat.
type floatCodec struct {
	*gen
	zero, signBit, nan vec
}

func (g *gen) floatCodec() floatCodec {
	return floatCodec{g, g.constant(0), g.constant(1 << 63), g.constant(0x7FF8 << 48)}
}

// decode turns two's complement into sign and magnitude, and the reverse.
func (c floatCodec) decode(v vec) vec {
	var negative predicate = v
	if c.isa == avx512 {
		negative = c.less(v, c.zero)
	}
	return c.choose(negative, c.sub(c.signBit, v), v)
}

func (c floatCodec) encode(v vec) vec {
	const unordered = 3
	return c.choose(c.compare(VCMPPD, U8(unordered), v, v), c.nan, c.decode(v))
}

func (c floatCodec) read(m Mem) vec { return c.decode(c.load(m)) }

func recodeFloats(recode func(floatCodec, vec) vec) func(*gen) {
	return func(g *gen) {
		dst, src, c := column("dst", 8), column("src", 8), g.floatCodec()
		g.eachVector(func(row int) { g.move(recode(c, g.load(src.at(row))), dst.at(row)) }, dst, src)
	}
}

func floatArithmetic(op instruction) func(*gen) {
	return func(g *gen) {
		dst, a, b, c := column("dst", 8), column("a", 8), column("b", 8), g.floatCodec()
		g.eachVector(func(row int) {
			g.move(c.encode(g.op(op, c.read(b.at(row)), c.read(a.at(row)))), dst.at(row))
		}, dst, a, b)
	}
}

func intsToFloats(g *gen) {
	dst, src, unit, c := column("dst", 8), column("src", 8), g.broadcast(inFrame("unit")), g.floatCodec()
	g.eachVector(func(row int) {
		g.move(c.encode(g.op(VDIVPD, unit, g.op(VCVTQQ2PD, src.at(row)))), dst.at(row))
	}, dst, src)
}

func (g *gen) addFloats(a, b Op) vec { return g.op(VADDPD, b, a) }

func sumFloats(g *gen) {
	src, c := column("src", 8), g.floatCodec()
	totals := g.accumulators(c.zero)
	g.eachVector(func(row int) { VADDPD(c.read(src.at(row)), totals.of(g, row), totals.of(g, row)) }, src)
	Store(g.reduce(g.addFloats, totals...), Return("bits"))
}

func sumFloatsMasked(g *gen) {
	src, mask, c := column("src", 8), bitColumn("mask"), g.floatCodec()
	totals := g.accumulators(c.zero)
	loop(blockRows, func() {
		g.eachMarked(mask, func(row int, marked predicate) {
			VADDPD(g.choose(marked, c.read(src.at(row)), c.zero), totals.of(g, row), totals.of(g, row))
		})
	}, src, mask)
	Store(g.reduce(g.addFloats, totals...), Return("bits"))
}
