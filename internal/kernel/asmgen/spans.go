package main

import (
	"fmt"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The kernels here read strings with AVX-512's masked loads, which touch only the
// bytes asked for. Thus none branches on a length, unless it is a long one.

// prefetchRows is how far ahead of its use a string is prefetched.
const prefetchRows = 32

// The conditions of VPCMPUB.
const lessThan, notEqual = 1, 4

// spanParams declares the parameters that stand for a kernel.Spans.
func spanParams(name string) string {
	return fmt.Sprintf("%[1]sStarts, %[1]sEnds, %[1]sText *byte, %[1]sFar bool", name)
}

// spans reads the parameters that spanParams declares.
type spans struct {
	name         string
	starts, ends Register
	text         Mem
	lastAhead    Mem // rows below this one prefetch
}

func spansOf(name string) spans {
	s := spans{name, param(name + "Starts"), param(name + "Ends"), inFrame(name + "Text"), AllocLocal(8)}
	last := param("n")
	SUBQ(U8(prefetchRows), last)
	IMULQ(param(name+"Far"), last)
	MOVQ(last, s.lastAhead)
	return s
}

// inFrame addresses a parameter, which then takes no register.
func inFrame(name string) Mem {
	p, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return p.Addr
}

func offsetAt(offsets, row Register, ahead int) Mem {
	return Mem{Base: offsets, Index: row, Scale: 4, Disp: 4 * ahead}
}

// at returns the address and size of the string that is some rows ahead of row.
func (s spans) at(row Register, ahead int) (text, size GPVirtual) {
	text, size = loadUint32(offsetAt(s.starts, row, ahead)), loadUint32(offsetAt(s.ends, row, ahead))
	SUBQ(text, size)
	ADDQ(s.text, text)
	return text, size
}

// prefetch asks for some later strings, if they are far. A masked load waits for
// every line that its vector overlaps, even one of which it wants no byte.
func (s spans) prefetch(row Register, count int) {
	skip := s.name + "Near"
	CMPQ(addressOf(Mem{Base: row, Disp: count}), s.lastAhead)
	JG(LabelRef(skip))
	text := copyOf(s.text)
	for ahead := prefetchRows; ahead < prefetchRows+count; ahead++ {
		first := Mem{Base: text, Index: loadUint32(offsetAt(s.starts, row, ahead)), Scale: 1}
		PREFETCHT0(first)
		PREFETCHT0(first.Offset(63))
		PREFETCHT0(Mem{Base: text, Index: loadUint32(offsetAt(s.ends, row, ahead)), Scale: 1, Disp: -1})
	}
	Label(skip)
}

// eachRow runs body once for every step rows, a power of two. It leaves the last n%step undone.
func eachRow(step int, body func(row Register), inputs ...spans) {
	n, row := param("n"), copyOf(U32(0))
	ANDQ(I32(-step), n)
	Store(n, Return("done"))
	MOVQ(n, inFrame("n"))
	loopLabel("row")
	for _, s := range inputs {
		s.prefetch(row, step)
	}
	body(row)
	ADDQ(U8(step), row)
	CMPQ(row, inFrame("n"))
	JB(LabelRef("row"))
}

// markRows writes the mask dst, of the rows for which test leaves the carry flag set.
func markRows(test func(row Register), inputs ...spans) {
	word := copyOf(U32(0))
	eachRow(1, func(row Register) {
		test(row)
		RCRQ(U8(1), word)
		// The word is right after its last row, and storing it each time saves a branch.
		index := copyOf(row)
		SHRQ(U8(6), index)
		MOVQ(word, Mem{Base: param("dst"), Index: index, Scale: 8})
	}, inputs...)
	unused, last := param("n"), param("n")
	NEGQ(unused)
	SHRXQ(unused, word, word)
	DECQ(last)
	SHRQ(U8(6), last)
	MOVQ(word, Mem{Base: param("dst"), Index: last, Scale: 8})
}

// firstBytes marks size bytes of a vector, or all if size is from 64 to 255. It never marks more than size.
func firstBytes(g *gen, size Register) predicate {
	ones := copyOf(I32(-1))
	BZHIQ(size, ones, ones)
	return g.compare(unary(KMOVQ), ones)
}

// loadBytes loads the marked bytes, and zeros for the others.
func loadBytes(g *gen, m Mem, marked predicate) vec { return g.op(dyadic(VMOVDQU8_Z), m, marked) }

func bitsOf(p predicate) GPVirtual {
	r := GP64()
	KMOVQ(p, r)
	return r
}

// atMost lowers x to limit.
func atMost(x, limit Register) {
	CMPQ(x, limit)
	CMOVQHI(limit, x)
}

// excess returns how far x is above limit, or zero.
func excess(x Register, limit int) GPVirtual {
	zero, r := copyOf(U32(0)), copyOf(x)
	SUBQ(U8(limit), r)
	CMOVQCS(zero, r)
	return r
}

// advance moves pointers on by a vector, and takes that off size.
func advance(size Register, pointers ...Register) {
	for _, p := range pointers {
		ADDQ(U8(64), p)
	}
	SUBQ(U8(64), size)
}

// eachPiece covers size bytes at a and at b with vectors. The last two overlap,
// wholly if one would do. It overwrites its registers.
func eachPiece(g *gen, a, b, size Register, piece func(a, b Mem, marked predicate)) {
	JMP(LabelRef("measure"))
	Label("long")
	piece(Mem{Base: a}, Mem{Base: b}, g.compare(unary(KMOVQ), copyOf(I32(-1))))
	advance(size, a, b)
	Label("measure")
	CMPQ(size, U32(128))
	JA(LabelRef("long"))
	marked := firstBytes(g, size)
	piece(Mem{Base: a}, Mem{Base: b}, marked)
	last := excess(size, 64)
	piece(Mem{Base: a, Index: last, Scale: 1}, Mem{Base: b, Index: last, Scale: 1}, marked)
}

// pair returns a row of a and of b, the lesser size, and a's size less b's.
func pair(a, b spans, row Register) (x, y, common, longer GPVirtual) {
	x, common = a.at(row, 0)
	y, size := b.at(row, 0)
	longer = copyOf(common)
	SUBQ(size, longer)
	CMOVQHI(size, common)
	return x, y, common, longer
}

func equalSpans(g *gen) {
	g = g.as(1)
	a, b, zero := spansOf("a"), spansOf("b"), g.constant(0)
	markRows(func(row Register) {
		x, y, common, longer := pair(a, b, row)
		differences := g.load(zero)
		eachPiece(g, x, y, common, func(x, y Mem, marked predicate) {
			const orWithXor = 0xF6
			VPTERNLOGQ(U8(orWithXor), loadBytes(g, x, marked), loadBytes(g, y, marked), differences)
		})
		ORQ(bitsOf(g.compare(VPTESTMB, differences, differences)), longer)
		CMPQ(longer, U8(1))
	}, a, b)
}

func lessSpans(g *gen) {
	g = g.as(1)
	a, b := spansOf("a"), spansOf("b")
	markRows(func(row Register) {
		x, y, common, longer := pair(a, b, row)
		JMP(LabelRef("compare"))
		Label("tied")
		advance(common, x, y)
		Label("compare")
		size := copyOf(U32(64))
		atMost(size, common)
		marked := firstBytes(g, size)
		u, v := loadBytes(g, Mem{Base: x}, marked), loadBytes(g, Mem{Base: y}, marked)
		below, above := bitsOf(g.compare(VPCMPUB, U8(lessThan), v, u)), bitsOf(g.compare(VPCMPUB, U8(lessThan), u, v))
		// One branch asks whether all bytes were equal and more follow.
		CMPQ(common, U8(65))
		SBBQ(size, size)
		ORQ(below, size)
		ORQ(above, size)
		JZ(LabelRef("tied"))
		// The first difference decides. Without one both counts are 64, and the sign of longer does.
		TZCNTQ(below, below)
		TZCNTQ(above, above)
		ADDQ(longer, longer)
		SBBQ(above, below)
	}, a, b)
}

// copySpan copies a row of src to dst at an offset, which it moves past the copy.
func copySpan(g *gen, src spans, row, dst, offset Register) {
	from, size := src.at(row, 0)
	to := addressOf(Mem{Base: dst, Index: offset, Scale: 1})
	ADDQ(size, offset)
	eachPiece(g, from, to, size, func(from, to Mem, marked predicate) { VMOVDQU8(loadBytes(g, from, marked), marked, to) })
}

func packSpans(g *gen) {
	src, dst, ends, offset := spansOf("src"), param("dst"), param("ends"), param("first")
	SUBQ(offset, dst)
	eachRow(1, func(row Register) {
		copySpan(g, src, row, dst, offset)
		MOVL(offset.As32(), offsetAt(ends, row, 0))
	}, src)
}

func appendSpans(g *gen) {
	src, dst, ends := spansOf("src"), param("dst"), param("ends")
	eachRow(1, func(row Register) {
		offset := loadUint32(offsetAt(ends, row, 0))
		copySpan(g, src, row, dst, offset)
		MOVL(offset.As32(), offsetAt(ends, row, 0))
	}, src)
}

func addSizes(g *gen) {
	g = g.as(4)
	dst, starts, ends := column("dst", 4), column("starts", 4), column("ends", 4)
	g.eachVector(func(row int) {
		g.move(g.add(g.sub(g.load(ends.at(row)), starts.at(row)), dst.at(row)), dst.at(row))
	}, dst, starts, ends)
}

// digestSpans works on eight rows at once, so that adding up their lanes takes few
// shuffles. Its result is wrong for a row of more than 128 bytes.
func digestSpans(g *gen) {
	src, dst, keys := spansOf("src"), param("dst"), param("keys")
	var key [4]vec
	for i := range key {
		key[i] = g.load(Mem{Base: keys, Disp: 64 * i})
	}
	scramble := func(words vec, half int) vec {
		v := g.mul(words, key[half])
		return g.mul(g.xor(v, g.shr(v, 32)), key[2+half])
	}
	oneVector, sizeKey, longest := g.constant(64), g.splat(param("sizeKey")), g.constant(0)
	eachRow(g.lanes(), func(row Register) {
		sizes := g.sub(g.loadFrom(offsetAt(src.ends, row, 0), 4), g.loadFrom(offsetAt(src.starts, row, 0), 4))
		VPMAXUQ(sizes, longest, longest)
		digest := func(terms func(text, size Register) vec) {
			rows := make([]vec, g.lanes())
			for i := range rows {
				rows[i] = terms(src.at(row, i))
			}
			g.move(g.add(sumEach(g, rows), g.mul(sizes, sizeKey)), Mem{Base: dst, Index: row, Scale: 8})
		}
		long := g.less(oneVector, sizes)
		KORTESTB(long, long)
		JNZ(LabelRef("twoVectors"))
		firstHalf := func(text, size Register) vec { return scramble(loadBytes(g, Mem{Base: text}, firstBytes(g, size)), 0) }
		digest(firstHalf)
		JMP(LabelRef("digested"))
		Label("twoVectors")
		digest(func(text, size Register) vec {
			// The rest comes in the vector that ends with it, whose lines were prefetched.
			rest, before := excess(size, 64), copyOf(U32(64))
			SUBQ(rest, before)
			marked := g.compare(unary(KNOTQ), firstBytes(g, before))
			words := g.op(dyadic(VPCOMPRESSB_Z), loadBytes(g, Mem{Base: text, Index: rest, Scale: 1}, marked), marked)
			return g.add(firstHalf(text, size), scramble(words, 1))
		})
		Label("digested")
	}, src)
	Store(g.reduce(func(a, b Op) vec { return g.op(VPMAXUQ, a, b) }, longest), Return("longest"))
}

// sumEach returns, in lane i, the sum of the lanes of the ith of eight vectors.
func sumEach(g *gen, vs []vec) vec {
	pairs := func(a, b vec) vec { return g.add(g.op(VPUNPCKLQDQ, b, a), g.op(VPUNPCKHQDQ, b, a)) }
	merge := func(a, b vec) vec {
		return g.add(g.op(VSHUFI64X2, U8(0b10_00_10_00), b, a), g.op(VSHUFI64X2, U8(0b11_01_11_01), b, a))
	}
	return merge(merge(pairs(vs[0], vs[1]), pairs(vs[2], vs[3])), merge(pairs(vs[4], vs[5]), pairs(vs[6], vs[7])))
}

// matchAffix marks the rows that are up to slack bytes longer than an affix of up
// to 64, and have it back bytes before their anchor.
func matchAffix(g *gen) {
	g = g.as(1)
	src, anchors, size, text := spansOf("src"), param("anchors"), param("size"), param("srcText")
	SUBQ(inFrame("back"), text)
	present := firstBytes(g, size)
	affix, all := loadBytes(g, Mem{Base: param("affix")}, present), bitsOf(present)
	markRows(func(row Register) {
		misfit := loadUint32(offsetAt(src.ends, row, 0))
		SUBL(offsetAt(src.starts, row, 0), misfit.As32())
		SUBQ(size, misfit)
		CMPQ(inFrame("slack"), misfit)
		SBBQ(misfit, misfit)
		wanted := GP64()
		ANDNQ(all, misfit, wanted)
		found := loadBytes(g, Mem{Base: text, Index: loadUint32(offsetAt(anchors, row, 0)), Scale: 1}, g.compare(unary(KMOVQ), wanted))
		ORQ(bitsOf(g.compare(VPCMPUB, U8(notEqual), found, affix)), misfit)
		CMPQ(misfit, U8(1))
	}, src)
}

// cutThrough marks the rows that hold a needle of 1 to 64 bytes, and moves their
// starts past it. A place is a candidate if three of the needle's bytes match.
func cutThrough(g *gen) {
	g = g.as(1)
	src, needle, size := spansOf("src"), param("needle"), param("size")
	middle := copyOf(size)
	SHRQ(U8(1), middle)
	probes := func(base Register) []Mem {
		return []Mem{{Base: base}, {Base: base, Index: middle, Scale: 1}, {Base: base, Index: size, Scale: 1, Disp: -1}}
	}
	var wanted []vec
	for _, m := range probes(needle) {
		wanted = append(wanted, g.broadcast(m))
	}
	present := firstBytes(g, size)
	whole := loadBytes(g, Mem{Base: needle}, present)
	markRows(func(row Register) {
		text, places := src.at(row, 0)
		INCQ(places)
		zero := copyOf(U32(0))
		SUBQ(size, places)
		CMOVQCS(zero, places)
		at := GP64()
		JMP(LabelRef("search"))
		Label("further")
		MOVQ(U32(127), at)
		Label("mismatch")
		INCQ(at)
		ADDQ(at, text)
		SUBQ(at, places)

		// As in eachPiece, two vectors that overlap cover up to 128 places.
		Label("search")
		count := copyOf(U32(128))
		atMost(count, places)
		marked, last := firstBytes(g, count), excess(count, 64)
		candidates := func(text Register) GPVirtual {
			var same []Op
			for i, m := range probes(text) {
				same = append(same, g.compare(VPCMPEQB, m, wanted[i], marked))
			}
			return bitsOf(g.compare(dyadic(KANDQ), g.compare(dyadic(KANDQ), same[0], same[1]), same[2]))
		}
		late := candidates(addressOf(Mem{Base: text, Index: last, Scale: 1}))
		TZCNTQ(late, at)
		ADDQ(at, last)
		found := candidates(text)
		TZCNTQ(found, at)
		CMOVQCS(last, at)
		ORQ(late, found)
		NEGQ(found)
		SBBQ(found, found)

		// With no candidate no byte is compared, so only a false one takes the branch.
		ANDQ(found, at)
		compared := g.compare(dyadic(KANDQ), present, g.compare(unary(KMOVQ), found))
		differs := g.compare(VPCMPUB, U8(notEqual), Mem{Base: text, Index: at, Scale: 1}, whole, compared)
		KORTESTQ(differs, differs)
		JNZ(LabelRef("mismatch"))
		settled := GP64()
		CMPQ(places, U32(129))
		SBBQ(settled, settled)
		ORQ(found, settled)
		JZ(LabelRef("further"))

		ADDQ(text, at)
		ADDQ(size, at)
		SUBQ(src.text, at)
		TESTQ(found, found)
		CMOVLEQ(offsetAt(src.starts, row, 0), at.As32())
		MOVL(at.As32(), offsetAt(src.starts, row, 0))
		ADDQ(found, found)
	}, src)
}
