package expr

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/vector"
)

func init() {
	declare(function{name: OpLike, arity: arity{2, 3}, bind: bindLike, cost: costText, test: compileLike})
}

func bindLike(op Op, args []Expr) (Expr, error) {
	if len(args) == 3 && !isNullLiteral(args[2]) {
		if escape, _ := constantOf(args[2]); !isTextLiteral(args[2]) || countChars([]byte(escape.Str)) > 1 {
			return nil, fmt.Errorf("ESCAPE takes one constant character, not %s", brief(args[2]))
		}
	}
	return takes(boolType, asBytes)(op, args)
}

func compileLike(c *compiler, call *Call, _ bool) testFunc {
	p := &pattern{escape: []byte(`\`)}
	if len(call.Args) == 3 {
		p.escape = []byte(call.Args[2].(*Literal).Value.Str)
	}
	return c.newNode(call, call.Args[:2]...).strictTest(func(n *node, dst vector.Mask) {
		v, patterns := n.scratch[0].Flat(n.args[0]), n.args[1]
		if !patterns.IsConstant() {
			n.markLive(dst, func(i int) bool {
				p.set(patterns.Str(i))
				return p.matches(v.Str(i))
			})
			return
		}
		p.set(patterns.Str(0))
		live := n.live()
		if p.screen(dst, v, live) && p.isPlain() {
			return
		}
		if dst.And(live); p.hasUnderscore() {
			n.confirm(dst, v, p.matches)
		} else {
			p.sift(dst, newSieve(n.workspace, dst, v))
		}
	})
}

// pattern is a LIKE pattern, as the segments between its % signs. A segment
// matches a fixed number of characters, so taking the leftmost match of each in
// turn never needs undoing.
type pattern struct {
	escape, source []byte
	segments       []segment
	// Every match has the affix at that anchor or, if there is none, all needles somewhere.
	affix   []byte
	anchor  kernel.Anchor
	needles []needle

	pieces   []piece
	literals []byte
}

type segment struct {
	pieces []piece
	chars  int64
}

// piece is text after some underscores.
type piece struct {
	skip int64
	text []byte
}

type needle struct {
	text       []byte
	rows, hits int
}

func (n *needle) hitRate() float64 { return float64(n.hits) / float64(n.rows+1) }

// set makes p the pattern that source spells, reusing its memory.
func (p *pattern) set(source []byte) {
	if len(p.segments) > 0 && bytes.Equal(source, p.source) {
		return
	}
	p.source = append(p.source[:0], source...)
	p.segments, p.pieces, p.needles = p.segments[:0], p.pieces[:0], p.needles[:0]
	p.literals = slices.Grow(p.literals[:0], len(source))
	var skip int64
	firstPiece, firstByte := 0, 0
	endPiece := func() {
		if text := p.literals[firstByte:]; skip > 0 || len(text) > 0 {
			p.pieces = append(p.pieces, piece{skip, text})
		}
		skip, firstByte = 0, len(p.literals)
	}
	endSegment := func() {
		endPiece()
		s := segment{pieces: p.pieces[firstPiece:]}
		for _, piece := range s.pieces {
			s.chars += piece.skip + countChars(piece.text)
		}
		p.segments, firstPiece = append(p.segments, s), len(p.pieces)
	}
	for ; len(source) > 0; source = source[1:] {
		switch {
		case len(p.escape) > 0 && len(source) > len(p.escape) && bytes.HasPrefix(source, p.escape):
			source = source[len(p.escape):]
			p.literals = append(p.literals, source[0])
		case source[0] == '%':
			endSegment()
		case source[0] == '_':
			if len(p.literals) > firstByte {
				endPiece()
			}
			skip++
		default:
			p.literals = append(p.literals, source[0])
		}
	}
	endSegment()
	p.classify()
}

// isPlain reports whether the pattern is one text and perhaps % signs around it.
func (p *pattern) isPlain() bool { return len(p.pieces) == 1 && p.pieces[0].skip == 0 }

func (p *pattern) hasUnderscore() bool {
	return slices.ContainsFunc(p.pieces, func(piece piece) bool { return piece.skip > 0 })
}

// classify picks the text that rules out rows soonest.
func (p *pattern) classify() {
	switch first, last := p.segments[0].pieces, p.segments[len(p.segments)-1].pieces; {
	case p.isPlain() && len(p.segments) == 1:
		p.affix, p.anchor = first[0].text, kernel.WholeRow
	case len(first) > 0 && first[0].skip == 0:
		p.affix, p.anchor = first[0].text, kernel.RowStart
	case len(last) > 0 && len(last[len(last)-1].text) > 0:
		p.affix, p.anchor = last[len(last)-1].text, kernel.RowEnd
	default:
		const most = 4
		p.affix = nil
		for _, piece := range p.pieces {
			if len(piece.text) > 0 {
				p.needles = append(p.needles, needle{text: piece.text})
			}
		}
		slices.SortStableFunc(p.needles, func(a, b needle) int { return len(b.text) - len(a.text) })
		p.needles = p.needles[:min(len(p.needles), most)]
	}
}

// screen sets dst to the rows of a flat vector that have the affix or the rarest needle.
// If too few rows are live for that to pay, it sets all and reports false.
func (p *pattern) screen(dst vector.Mask, v *vector.Vector, live vector.Mask) bool {
	// A search spends about this many times more on a hit than a sieve does on a row.
	const hitCost = 4
	share := float64(live.Count()) / float64(v.Len)
	switch {
	case share < 0.25:
	case len(p.affix) > 0:
		kernel.MatchAffix(dst, v.Spans(), p.affix, p.anchor)
		return true
	case len(p.needles) > 0 && v.IsContiguous():
		rarest := &p.needles[0]
		for i := range p.needles {
			if p.needles[i].hitRate() < rarest.hitRate() {
				rarest = &p.needles[i]
			}
		}
		if hitCost*rarest.hitRate() < share {
			rarest.search(dst, v)
			return true
		}
	}
	dst.Fill(v.Len)
	return false
}

// search marks the rows that hold the needle, in a vector whose rows lie back to
// back, by scanning all their text at once.
func (n *needle) search(dst vector.Mask, v *vector.Vector) {
	n.rows += v.Len
	clear(dst)
	starts, ends := v.Starts, v.Ends
	text := slices.Clip(v.Bytes[:ends[len(ends)-1]])
	for row := 0; row < len(ends); row++ {
		at := kernel.Index(text[starts[row]:], n.text)
		if at < 0 {
			return
		}
		n.hits++
		at += int(starts[row])
		for row+8 < len(ends) && int(ends[row+8]) <= at {
			row += 8
		}
		for int(ends[row]) <= at {
			row++
		}
		if at+len(n.text) <= int(ends[row]) {
			dst.Set(row)
		}
	}
}

// sift is matches for all rows of s at once, and a pattern without underscores. It sets dst to those that match.
func (p *pattern) sift(dst vector.Mask, s sieve) {
	if last := len(p.segments) - 1; last == 0 {
		s.cutAffix(p.segments[0].text(), kernel.WholeRow)
	} else {
		s.cutAffix(p.segments[0].text(), kernel.RowStart)
		s.cutAffix(p.segments[last].text(), kernel.RowEnd)
		for i := 1; i < last && len(s.rows) > 0; i++ {
			s.cutThrough(p.segments[i].text())
		}
	}
	clear(dst)
	for _, row := range s.rows {
		dst.Set(int(row))
	}
}

// text returns all of a segment that has no underscores.
func (g *segment) text() []byte {
	if len(g.pieces) == 0 {
		return nil
	}
	return g.pieces[0].text
}

func (p *pattern) matches(s []byte) bool {
	s, ok := p.segments[0].cutPrefix(s)
	if !ok || len(p.segments) == 1 {
		return ok && len(s) == 0
	}
	if s, ok = p.segments[len(p.segments)-1].cutSuffix(s); !ok {
		return false
	}
	for i := 1; ok && i < len(p.segments)-1; i++ {
		s, ok = p.segments[i].cutThrough(s)
	}
	return ok
}

// cutPrefix returns what follows the segment, if s starts with it.
func (g *segment) cutPrefix(s []byte) (rest []byte, ok bool) {
	for _, p := range g.pieces {
		if p.skip > 0 {
			if s = s[skipChars(s, p.skip-1):]; len(s) == 0 {
				return nil, false
			}
			s = s[skipChars(s, 1):]
		}
		if len(s) < len(p.text) || len(p.text) > 0 && s[0] != p.text[0] || !bytes.HasPrefix(s, p.text) {
			return nil, false
		}
		s = s[len(p.text):]
	}
	return s, true
}

// cutSuffix returns what precedes the segment, if s ends with it.
func (g *segment) cutSuffix(s []byte) (rest []byte, ok bool) {
	switch {
	case len(g.pieces) == 0:
		return s, true
	case len(g.pieces) == 1 && g.pieces[0].skip == 0:
		return bytes.CutSuffix(s, g.pieces[0].text)
	}
	at, _ := lastChars(s, g.chars)
	tail, ok := g.cutPrefix(s[at:])
	return s[:at], ok && len(tail) == 0
}

// cutThrough returns what follows the segment's first occurrence in s.
func (g *segment) cutThrough(s []byte) (rest []byte, ok bool) {
	if len(g.pieces) == 0 {
		return s, true
	}
	for first := g.pieces[0]; len(s) > 0; s = s[skipChars(s, 1):] {
		if first.skip == 0 {
			at := bytes.Index(s, first.text)
			if at < 0 {
				break
			}
			if s = s[at:]; len(g.pieces) == 1 {
				return s[len(first.text):], true
			}
		}
		if rest, ok := g.cutPrefix(s); ok {
			return rest, true
		}
	}
	return nil, false
}
