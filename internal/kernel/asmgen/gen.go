package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// blockRows is the number of rows that one mask word covers.
const blockRows = 64

type isa struct {
	name string
	size int // of a vector, in bytes
	vec  func() VecVirtual
}

var (
	avx2   = &isa{"avx2", 32, YMM}
	avx512 = &isa{"avx512", 64, ZMM}
)

// A gen emits code for an instruction set. Its vector operations work on lanes
// of its width and leave their operands unchanged.
type gen struct {
	*isa
	width int // in bytes
}

// as returns a gen for lanes of another width.
func (g *gen) as(width int) *gen { return &gen{g.isa, width} }

func (g *gen) lanes() int { return g.size / g.width }

// A stream is a pointer that a loop moves along a slice.
type stream struct {
	ptr  Register
	bits int // for each row
}

// column streams the parameter that points to values of the given width.
func column(name string, width int) stream { return stream{param(name), 8 * width} }

// bitColumn streams the parameter that points to a mask.
func bitColumn(name string) stream { return stream{param(name), 1} }

// at addresses a row, counted from the loop's current one.
func (s stream) at(row int) Mem { return Mem{Base: s.ptr, Disp: row * s.bits / 8} }

func (s stream) advance(rows int) { ADDQ(U32(rows*s.bits/8), s.ptr) }

// loop runs body once for every step rows, a power of two, moving the streams
// along. It leaves the last n%step rows undone.
func loop(step int, body func(), streams ...stream) {
	left := param("n")
	ANDQ(I32(-step), left)
	Store(left, Return("done"))
	loopLabel("loop")
	body()
	for _, s := range streams {
		s.advance(step)
	}
	SUBQ(U32(step), left)
	JNZ(LabelRef("loop"))
}

// eachVector is a loop whose body handles one vector, starting at row.
func (g *gen) eachVector(body func(row int), streams ...stream) {
	step := min(blockRows, 4*g.lanes())
	loop(step, func() {
		for row := 0; row < step; row += g.lanes() {
			body(row)
		}
	}, streams...)
}

// loopLabel is a label that starts a cache line.
func loopLabel(name string) {
	Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []Op{U8(64)}})
	Label(name)
}

func param(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

// copyOf returns a new register that holds x.
func copyOf(x Op) GPVirtual {
	r := GP64()
	MOVQ(x, r)
	return r
}

func addressOf(m Mem) GPVirtual {
	r := GP64()
	LEAQ(m, r)
	return r
}

// scratch returns stack space that starts a cache line.
func scratch(size int) Mem {
	r := addressOf(AllocLocal(size + 64).Offset(63))
	ANDQ(I8(-64), r)
	return Mem{Base: r}
}

var tables = map[string]Mem{}

// table returns read-only data of size bytes, which all kernels share by name.
func table(name string, size int, byteAt func(i int) int) Mem {
	if m, ok := tables[name]; ok {
		return m
	}
	tables[name] = GLOBL(name, RODATA|NOPTR)
	for offset := 0; offset < size; offset += 8 {
		var word [8]byte
		for i := range word {
			word[i] = byte(byteAt(offset + i))
		}
		DATA(offset, U64(binary.LittleEndian.Uint64(word[:])))
	}
	return tables[name]
}
