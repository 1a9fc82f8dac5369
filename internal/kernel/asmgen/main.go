// Command asmgen writes package kernel's amd64 assembly, and the Go functions
// that choose among its variants, into the parent directory.
package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
)

// A kernel becomes one assembly function for each instruction set and lane
// width, and a Go function nameSIMD that calls the right one.
//
// Every kernel has a parameter n, its number of rows, and a first result done,
// the number that it dealt with. It is not called for fewer than step rows.
type kernel struct {
	name    string
	params  string
	results string // those after done
	widths  []int  // of a lane, in bytes; nil if the kernel is not generic
	only    *isa   // set if the Go twin is as fast as the other instruction set
	step    int    // 0 means blockRows
	emit    func(*gen)
}

var anyWidth = []int{1, 2, 4, 8}

var kernels = []kernel{
	{name: "inRange", params: "dst, src *byte, n int, lo, span uint64", widths: anyWidth, emit: inRange},
	{name: "less", params: "dst, a, b *byte, n int", emit: comparison((*gen).less)},
	{name: "equal", params: "dst, a, b *byte, n int", emit: comparison((*gen).equal)},
	{name: "testByte", params: "dst, src *byte, n int, set *byte", emit: testByte},
	{name: "testBits", params: "dst, src *byte, n int, lo, span, add uint64, bitmap *byte, words int", widths: anyWidth[1:], emit: testBits},

	{name: "count", params: "mask *byte, n int", results: "count int", only: avx512, step: 8, emit: count},
	{name: "rows", params: "dst *byte, room int, mask *byte, n int, first uint64, dense bool", results: "count int", emit: rows},
	{name: "compress", params: "dst *byte, room int, src, mask *byte, n int", results: "count int", widths: anyWidth, emit: compress},
	{name: "gather", params: "dst, src, rows *byte, n int", widths: anyWidth, emit: gather},
	{name: "blend", params: "dst, src, mask *byte, n int", emit: blend},

	{name: "widen", params: "dst, src *byte, n int, add uint64", widths: anyWidth, emit: func(g *gen) { convert(g, g.width, 8) }},
	{name: "widen32", params: "dst, src *byte, n int, add uint64", widths: anyWidth, emit: func(g *gen) { convert(g, g.width, 4) }},
	{name: "narrow", params: "dst, src *byte, n int, add uint64", widths: anyWidth, emit: func(g *gen) { convert(g, 8, g.width) }},
	{name: "pack", params: "dst, src *byte, n int, add, shift uint64", widths: anyWidth, emit: pack},

	{name: "add", params: "dst, a, b *byte, n int", emit: arithmetic((*gen).add)},
	{name: "sub", params: "dst, a, b *byte, n int", emit: arithmetic((*gen).sub)},
	{name: "mul", params: "dst, a, b *byte, n int", emit: arithmetic((*gen).mul)},
	{name: "affine", params: "dst, src *byte, n int, mul, add int64", emit: affine},
	{name: "minMax", params: "src *byte, n int", results: "lo, hi int64", emit: minMax},
	{name: "sum", params: "src *byte, n int", results: "sum uint64", widths: anyWidth, emit: sum},
	{name: "sumMasked", params: "src, mask *byte, n int", results: "sum int64", emit: sumMasked},

	{name: "hash", params: "dst, src *byte, n int, mul1, mul2 uint64", emit: hash},
	{name: "combine", params: "dst, src *byte, n int, mul uint64", emit: combine},
	{name: "bloomTest", params: "dst, hashes *byte, n int, words *byte, last uint64", emit: bloomTest},

	{name: "index", params: "haystack *byte, n int, needle *byte, size int", results: "at int", emit: index},
	{name: "flipCase", params: "text *byte, n int, fromFirst, pastLast uint64", results: "seen uint64", emit: flipCase},

	{name: "equalSpans", params: "dst *byte, n int, " + spanParams("a") + ", " + spanParams("b"), only: avx512, step: 1, emit: equalSpans},
	{name: "lessSpans", params: "dst *byte, n int, " + spanParams("a") + ", " + spanParams("b"), only: avx512, step: 1, emit: lessSpans},
	{name: "packSpans", params: "dst, ends *byte, first uint64, n int, " + spanParams("src"), only: avx512, step: 1, emit: packSpans},
	{name: "appendSpans", params: "dst, ends *byte, n int, " + spanParams("src"), only: avx512, step: 1, emit: appendSpans},
	{name: "addSizes", params: "dst, starts, ends *byte, n int", emit: addSizes},
	{name: "digestSpans", params: "dst, keys *byte, sizeKey uint64, n int, " + spanParams("src"), results: "longest int", only: avx512, step: 8, emit: digestSpans},
	{name: "matchAffix", params: "dst, affix, anchors *byte, size, back, slack, n int, " + spanParams("src"), only: avx512, step: 1, emit: matchAffix},
	{name: "cutThrough", params: "dst, needle *byte, size, n int, " + spanParams("src"), only: avx512, step: 1, emit: cutThrough},

	{name: "decodeFloats", params: "dst, src *byte, n int", emit: recodeFloats(floatCodec.decode)},
	{name: "encodeFloats", params: "dst, src *byte, n int", emit: recodeFloats(floatCodec.encode)},
	{name: "intsToFloats", params: "dst, src *byte, n int, unit float64", only: avx512, emit: intsToFloats},
	{name: "addFloats", params: "dst, a, b *byte, n int", emit: floatArithmetic(build.VADDPD)},
	{name: "subFloats", params: "dst, a, b *byte, n int", emit: floatArithmetic(build.VSUBPD)},
	{name: "mulFloats", params: "dst, a, b *byte, n int", emit: floatArithmetic(build.VMULPD)},
	{name: "divFloats", params: "dst, a, b *byte, n int", emit: floatArithmetic(build.VDIVPD)},
	{name: "sumFloats", params: "src *byte, n int", results: "bits uint64", emit: sumFloats},
	{name: "sumFloatsMasked", params: "src, mask *byte, n int", results: "bits uint64", emit: sumFloatsMasked},
}

// A variant is one assembly function.
type variant struct {
	name string
	gen
}

func (k kernel) variants() []variant {
	var all []variant
	for _, set := range []*isa{avx512, avx2} {
		if k.only != nil && k.only != set {
			continue
		}
		name := k.name + strings.ToUpper(set.name)
		if k.widths == nil {
			all = append(all, variant{name, gen{set, 8}})
		}
		for _, width := range k.widths {
			all = append(all, variant{fmt.Sprintf("%sUint%d", name, 8*width), gen{set, width}})
		}
	}
	return all
}

func (k kernel) signature() string {
	return fmt.Sprintf("(%s) (%s)", k.params, strings.TrimSuffix("done int, "+k.results, ", "))
}

const withAssembly = "amd64 && !purego"

func main() {
	build.ConstraintExpr("!purego")
	for _, k := range kernels {
		for _, v := range k.variants() {
			build.TEXT(v.name, attr.NOSPLIT, "func"+k.signature())
			build.Pragma("noescape")
			k.emit(&v.gen)
			build.VZEROUPPER()
			build.RET()
		}
	}
	build.Generate()

	if err := writeGo("../dispatch_amd64.go", withAssembly, kernel.dispatcher); err != nil {
		log.Fatal(err)
	}
	if err := writeGo("../dispatch_other.go", "!("+withAssembly+")", kernel.refuser); err != nil {
		log.Fatal(err)
	}
}
