package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

type (
	vec         = VecVirtual
	instruction = func(...Op)
	byWidth     = map[int]instruction
)

// op emits an instruction, operands in Go's order, and returns its result.
func (g *gen) op(emit instruction, operands ...Op) vec {
	v := g.vec()
	emit(append(operands, v)...)
	return v
}

// pick returns the instruction for the instruction set.
func (g *gen) pick(forAVX512, forAVX2 instruction) instruction {
	if g.isa == avx512 {
		return forAVX512
	}
	return forAVX2
}

// These give instructions that have a fixed number of operands the common type.
func unary(f func(a, dst Op)) instruction     { return func(o ...Op) { f(o[0], o[1]) } }
func dyadic(f func(a, b, dst Op)) instruction { return func(o ...Op) { f(o[0], o[1], o[2]) } }

func (g *gen) move(from, to Op) { g.pick(VMOVDQU64, unary(VMOVDQU))(from, to) }

// load reads a vector from memory, or copies one.
func (g *gen) load(from Op) vec {
	v := g.vec()
	g.move(from, v)
	return v
}

// splat fills a vector with the low bytes of r.
func (g *gen) splat(r Register) vec {
	x := XMM()
	VMOVQ(r, x)
	return g.broadcast(x)
}

func (g *gen) broadcast(lane Op) vec {
	return g.op(byWidth{1: VPBROADCASTB, 2: VPBROADCASTW, 4: VPBROADCASTD, 8: VPBROADCASTQ}[g.width], lane)
}

func (g *gen) constant(x uint64) vec { return g.splat(copyOf(U64(x))) }

func (g *gen) and(a, b Op) vec    { return g.op(g.pick(VPANDQ, dyadic(VPAND)), b, a) }
func (g *gen) andNot(a, b Op) vec { return g.op(g.pick(VPANDNQ, dyadic(VPANDN)), a, b) }
func (g *gen) or(a, b Op) vec     { return g.op(g.pick(VPORQ, dyadic(VPOR)), b, a) }
func (g *gen) xor(a, b Op) vec    { return g.op(g.pick(VPXORQ, dyadic(VPXOR)), b, a) }

var vpadd = byWidth{1: VPADDB, 2: VPADDW, 4: VPADDD, 8: VPADDQ}

func (g *gen) add(a, b Op) vec { return g.op(vpadd[g.width], b, a) }

func (g *gen) sub(a, b Op) vec {
	return g.op(byWidth{1: VPSUBB, 2: VPSUBW, 4: VPSUBD, 8: VPSUBQ}[g.width], b, a)
}

func (g *gen) shl(v Op, bits int) vec {
	return g.op(byWidth{2: VPSLLW, 4: VPSLLD, 8: VPSLLQ}[g.width], U8(bits), v)
}

func (g *gen) shr(v Op, bits int) vec {
	return g.op(byWidth{2: VPSRLW, 4: VPSRLD, 8: VPSRLQ}[g.width], U8(bits), v)
}

// mul multiplies 64-bit lanes; AVX2 builds the product from 32-bit halves.
func (g *gen) mul(a, b Op) vec {
	if g.isa == avx512 {
		return g.op(VPMULLQ, b, a)
	}
	cross := g.add(g.op(VPMULUDQ, g.shr(a, 32), b), g.op(VPMULUDQ, g.shr(b, 32), a))
	return g.add(g.op(VPMULUDQ, a, b), g.shl(cross, 32))
}

// loadFrom fills a vector from values of another width, extended or truncated.
func (g *gen) loadFrom(m Mem, width int) vec {
	switch {
	case width == g.width:
		return g.load(m)
	case width < g.width:
		return g.op(map[int]byWidth{
			1: {2: VPMOVZXBW, 4: VPMOVZXBD, 8: VPMOVZXBQ},
			2: {4: VPMOVZXWD, 8: VPMOVZXWQ},
			4: {8: VPMOVZXDQ},
		}[width][g.width], m)
	}
	wide := g.as(2 * g.width)
	return g.truncate(wide.loadFrom(m, width), wide.loadFrom(m.Offset(wide.lanes()*width), width))
}

// truncate fills a vector from two whose lanes are twice as wide.
func (g *gen) truncate(a, b vec) vec {
	lowHalves := table(fmt.Sprint("lowHalves", g.width), 64, func(i int) int {
		return i/g.width*2*g.width + i%g.width
	})
	if g.isa == avx512 {
		v := g.load(lowHalves)
		VPERMI2B(b, a, v)
		return v
	}
	// These instructions work within 128-bit halves, and VPERMQ restores the order.
	if g.width == 4 {
		return g.op(VPERMQ, U8(0b11_01_10_00), g.op(VSHUFPS, U8(0b10_00_10_00), b, a))
	}
	order := g.op(unary(VBROADCASTI128), lowHalves)
	return g.op(VPERMQ, U8(0b11_01_10_00), g.op(VPUNPCKLQDQ, g.op(VPSHUFB, order, b), g.op(VPSHUFB, order, a)))
}

// gather fills each lane with base[index(lane)]. Separate loads are as fast
// as a gather instruction on Zen 5, and read nothing beyond a narrow value.
func (g *gen) gather(base Register, index func(lane int) Register) vec {
	insert := map[int]func(lane, m, x, dst Op){1: VPINSRB, 2: VPINSRW, 4: VPINSRD, 8: VPINSRQ}[g.width]
	at := func(lane int) Mem { return Mem{Base: base, Index: index(lane), Scale: uint8(g.width)} }
	var fill func(start, size int) vec
	fill = func(start, size int) vec {
		if size > 16 {
			v, upper := fill(start, size/2), fill(start+size/2/g.width, size/2)
			if size == 32 {
				VINSERTI128(U8(1), upper.AsX(), v.AsY(), v.AsY())
			} else {
				VINSERTI64X4(U8(1), upper.AsY(), v, v)
			}
			return v
		}
		v := g.broadcast(at(start))
		for i := 1; i < size/g.width; i++ {
			insert(U8(i), at(start+i), v.AsX(), v.AsX())
		}
		return v
	}
	return fill(0, g.size)
}

func loadUint32(m Mem) GPVirtual {
	r := GP64()
	MOVL(m, r.As32())
	return r
}

// reduce combines all 64-bit lanes of the vectors into one value.
func (g *gen) reduce(combine func(a, b Op) vec, vs ...vec) Register {
	v := vs[0]
	for _, other := range vs[1:] {
		v = combine(v, other)
	}
	if g.isa == avx512 {
		v = combine(v, g.op(VSHUFI64X2, U8(0b01_00_11_10), v, v))
	}
	v = combine(v, g.op(VPERMQ, U8(0b01_00_11_10), v))
	v = combine(v, g.op(VPSHUFD, U8(0b01_00_11_10), v))
	r := GP64()
	VMOVQ(v.AsX(), r)
	return r
}
