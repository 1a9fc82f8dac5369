package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// index finds a needle of up to 64 bytes among n starting places, or gives -1.
// A place is a candidate if the needle's first, middle and last bytes match.
func index(g *gen) {
	g = g.as(1)
	haystack, needle, size, n := param("haystack"), param("needle"), param("size"), param("n")
	Store(n, Return("done"))
	last := addressOf(Mem{Base: size, Disp: -1})
	middle := copyOf(size)
	SHRQ(U8(1), middle)
	probe := func(base Register, i int) Mem {
		return []Mem{{Base: base}, {Base: base, Index: middle, Scale: 1}, {Base: base, Index: last, Scale: 1}}[i]
	}
	wanted := []vec{g.broadcast(probe(needle, 0)), g.broadcast(probe(needle, 1)), g.broadcast(probe(needle, 2))}
	zero := g.xor(wanted[0], wanted[0])
	verify := verifier(g, needle, size)
	block, lastBlock := copyOf(haystack), addressOf(Mem{Base: haystack, Index: n, Scale: 1, Disp: -blockRows})

	Label("block")
	candidates := g.maskWord(func(row int) predicate {
		differs := func(i int) vec { return g.xor(wanted[i], probe(block, i).Offset(row)) }
		return g.equal(g.or(g.or(differs(0), differs(1)), differs(2)), zero)
	})
	TESTQ(candidates, candidates)
	JNZ(LabelRef("candidate"))
	Label("next")
	ADDQ(U8(blockRows), block)
	CMPQ(block, lastBlock)
	JBE(LabelRef("block"))
	// The last block overlaps the one before, unless that was the last.
	SUBQ(U8(blockRows), block)
	CMPQ(block, lastBlock)
	MOVQ(lastBlock, block)
	JNE(LabelRef("block"))
	at := copyOf(I32(-1))
	JMP(LabelRef("return"))

	Label("mismatch")
	BLSRQ(candidates, candidates)
	JZ(LabelRef("next"))
	Label("candidate")
	TZCNTQ(candidates, at)
	ADDQ(block, at)
	verify(at, "mismatch")
	SUBQ(haystack, at)
	Label("return")
	Store(at, Return("at"))
}

// verifier returns a function that jumps to mismatch unless the needle is at text.
func verifier(g *gen, needle, size Register) func(text Register, mismatch LabelRef) {
	if g.isa == avx2 {
		return func(text Register, mismatch LabelRef) {
			i, b := copyOf(size), GP32()
			Label("verify")
			MOVBLZX(Mem{Base: needle, Index: i, Scale: 1, Disp: -1}, b)
			CMPB(Mem{Base: text, Index: i, Scale: 1, Disp: -1}, b.As8())
			JNE(mismatch)
			DECQ(i)
			JNZ(LabelRef("verify"))
		}
	}
	present := firstBytes(g, size)
	load := func(text Register) vec { return loadBytes(g, Mem{Base: text}, present) }
	whole := load(needle)
	return func(text Register, mismatch LabelRef) {
		same := g.equal(load(text), whole)
		KORTESTQ(same, same)
		JCC(mismatch)
	}
}
