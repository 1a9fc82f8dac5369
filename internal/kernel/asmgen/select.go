package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// count takes n in words.
func count(g *gen) {
	mask, total := column("mask", 8), g.constant(0)
	loop(g.lanes(), func() { VPADDQ(g.op(VPOPCNTQ, mask.at(0)), total, total) }, mask)
	Store(g.reduce(g.add, total), Return("count"))
}

// An output is where a selection appends values, a whole vector at a time.
type output struct {
	base, count Register
	width       int
}

func (o output) end() Mem { return Mem{Base: o.base, Index: o.count, Scale: uint8(o.width)} }

// keep moves the end past one value for each set bit of marks.
func (o output) keep(marks Register) {
	POPCNTQ(marks, marks)
	ADDQ(marks, o.count)
}

// selection runs body on block after block while dst has room for a whole one.
func selection(width int, body func(output), streams ...stream) {
	out := output{param("dst"), copyOf(U32(0)), width}
	done, n, room := copyOf(U32(0)), param("n"), param("room")
	ANDQ(I8(-blockRows), n)
	SUBQ(U8(blockRows), room)
	loopLabel("loop")
	CMPQ(out.count, room)
	JGT(LabelRef("full"))
	body(out)
	for _, s := range streams {
		s.advance(blockRows)
	}
	ADDQ(U8(blockRows), done)
	CMPQ(done, n)
	JB(LabelRef("loop"))
	Label("full")
	Store(done, Return("done"))
	Store(out.count, Return("count"))
}

// marks returns the mask's bits for n rows from row on.
func marks(mask stream, row, n int) GPVirtual {
	r := GP64()
	map[int]func(m, r Op){4: MOVBQZX, 8: MOVBQZX, 16: MOVWQZX, 32: MOVLQZX, 64: MOVQ}[n](mask.at(row), r)
	if n == 4 {
		if row%8 != 0 {
			SHRQ(U8(4), r)
		} else {
			ANDQ(U8(15), r)
		}
	}
	return r
}

// shuffles returns a function that addresses, for eight marks, the bytes that
// list the parts of the marked lanes, where a lane has that many parts.
func shuffles(parts int) func(marks Register) Mem {
	size := 8 * parts
	base := addressOf(table(fmt.Sprint("shuffles", parts), 256*size, func(i int) int {
		marks := uint8(i / size)
		for range i % size / parts {
			marks &= marks - 1
		}
		return bits.TrailingZeros8(marks)*parts + i%parts
	}))
	return func(marks Register) Mem {
		if parts == 2 {
			marks = addressOf(Mem{Base: marks, Index: marks, Scale: 1})
		}
		return Mem{Base: base, Index: marks, Scale: 8}
	}
}

func compress(g *gen) {
	src, mask := column("src", g.width), bitColumn("mask")
	step := g.lanes()
	var shuffle func(Register) Mem
	if g.isa == avx2 {
		step, shuffle = min(step, 8), shuffles(map[int]int{1: 1, 2: 2, 4: 1, 8: 2}[g.width])
	}
	selection(g.width, func(out output) {
		for row := 0; row < blockRows; row += step {
			m := marks(mask, row, step)
			switch {
			case g.isa == avx512: // compressing straight to memory is far slower
				v := g.load(src.at(row))
				byWidth{1: VPCOMPRESSB, 2: VPCOMPRESSW, 4: VPCOMPRESSD, 8: VPCOMPRESSQ}[g.width](v, g.compare(unary(KMOVQ), m), v)
				if g.width < 8 {
					g.move(v, out.end())
					break
				}
				// For the widest lanes, a masked store is over twice as fast at half density.
				kept := GP64()
				PEXTQ(m, m, kept)
				VMOVDQU64(v, g.compare(unary(KMOVQ), kept), out.end())
			case g.width >= 4:
				g.move(g.op(VPERMD, src.at(row), g.op(VPMOVZXBD, shuffle(m))), out.end())
			default:
				move, v, order := map[int]func(from, to Op){1: VMOVQ, 2: VMOVDQU}[g.width], XMM(), XMM()
				move(src.at(row), v)
				move(shuffle(m), order)
				VPSHUFB(order, v, v)
				move(v, out.end())
			}
			out.keep(m)
		}
	}, src, mask)
}

// rows takes a short cut for words with few set bits, unless the mask is so
// dense that the branch would be hard to predict.
func rows(g *gen) {
	g = g.as(4)
	mask, few, dense := bitColumn("mask"), GP64(), GP32()
	Load(Param("dense"), dense)
	MOVQ(I32(map[*isa]int{avx512: 16, avx2: 4}[g.isa]), few)
	TESTL(dense, dense)
	CMOVQNE(copyOf(U32(0)), few)
	if g.isa == avx512 {
		rowsByCompress(g, mask, few)
	} else {
		rowsByTable(g, mask, few)
	}
}

func rowsByCompress(g *gen, mask stream, few Register) {
	first, step := g.splat(param("first")), g.constant(blockRows)
	ascending := g.load(table("ascending", 64, func(i int) int { return i }))
	selection(4, func(out output) {
		word := copyOf(mask.at(0))
		list := g.load(ascending)
		VPCOMPRESSB(ascending, g.compare(unary(KMOVQ), word), list)
		write := func(quarter int, bytes Op) {
			g.move(g.add(g.op(VPMOVZXBD, bytes), first), out.end().Offset(64*quarter))
		}
		write(0, list.AsX())
		POPCNTQ(word, word)
		CMPQ(word, few)
		JBE(LabelRef("written"))
		for quarter := 1; quarter < 4; quarter++ {
			bytes := XMM()
			VEXTRACTI32X4(U8(quarter), list, bytes)
			write(quarter, bytes)
		}
		Label("written")
		ADDQ(word, out.count)
		VPADDD(step, first, first)
	}, mask)
}

func rowsByTable(g *gen, mask stream, few Register) {
	first, step, shuffle := param("first"), g.constant(8), shuffles(1)
	selection(4, func(out output) {
		word, set := copyOf(mask.at(0)), GP64()
		POPCNTQ(word, set)
		CMPQ(set, few)
		JA(LabelRef("many"))
		for i := range 4 {
			row := GP64()
			TZCNTQ(word, row)
			BLSRQ(word, word)
			ADDQ(first, row)
			MOVL(row.As32(), out.end().Offset(4*i))
		}
		ADDQ(set, out.count)
		JMP(LabelRef("written"))

		Label("many")
		base := g.splat(first)
		for row := 0; row < blockRows; row += 8 {
			m := marks(mask, row, 8)
			g.move(g.add(g.op(VPMOVZXBD, shuffle(m)), base), out.end())
			out.keep(m)
			base = g.add(base, step)
		}
		Label("written")
		ADDQ(U8(blockRows), first)
	}, mask)
}

func gather(g *gen) {
	dst, src, rows := column("dst", g.width), param("src"), column("rows", 4)
	step := max(g.lanes(), 16)
	loop(step, func() {
		for row := 0; row < step; row += g.lanes() {
			g.move(g.gather(src, func(lane int) Register { return loadUint32(rows.at(row + lane)) }), dst.at(row))
		}
	}, dst, rows)
}

func blend(g *gen) {
	dst, src, mask := column("dst", 8), column("src", 8), bitColumn("mask")
	loop(blockRows, func() {
		g.eachMarked(mask, func(row int, marked predicate) {
			g.move(g.choose(marked, src.at(row), g.load(dst.at(row))), dst.at(row))
		})
	}, dst, src, mask)
}
