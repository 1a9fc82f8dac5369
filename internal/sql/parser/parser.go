package parser

import (
	"strconv"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

// A parser holds the current token. Each method named for a piece of grammar starts at that piece's first
// token and stops at the one after its last, or panics with a [failure].
type parser struct {
	lex     lexer
	tok     token
	prevEnd int // the offset after the token before tok
	params  int

	nesting int // constructs now open
	height  int // of the tallest subtree finished since the innermost beginTree

	literals slab[ast.Literal]
	columns  slab[ast.Column]
}

// A failure carries an error from where it is found up to nextStatement.
type failure struct{ err error }

func (p *parser) fail(at ast.Node, format string, args ...any) {
	panic(failure{ast.Errorf(at, format, args...)})
}

// expected fails at the current token, with the most telling cause that it can find.
func (p *parser) expected(what string) {
	if p.tok.kind == invalid {
		p.fail(p.tok, "%s", p.tok.text)
	}
	if feature, ok := unsupported[p.tok.key]; ok {
		p.unsupported(feature)
	}
	p.fail(p.tok, "expected %s, found %s", what, p.tok.describe())
}

func (p *parser) unsupported(feature string) { p.fail(p.tok, "%w", ast.Unsupported(feature)) }

// refuse fails if the current token is the first word of one of the features.
func (p *parser) refuse(features ...string) {
	for _, feature := range features {
		if first, _, _ := strings.Cut(feature, " "); p.tok.is(first) {
			p.unsupported(feature)
		}
	}
}

// advance moves on by one token, and returns the position of the one passed.
func (p *parser) advance() ast.Pos {
	pos := p.tok.Pos
	p.prevEnd = p.lex.offset
	p.tok = p.lex.next()
	return pos
}

// peek returns the token after the current one.
func (p *parser) peek() token {
	lex := p.lex
	return lex.next()
}

// at reports whether the given symbols or words come next.
func (p *parser) at(first string, rest ...string) bool {
	if !p.tok.is(first) {
		return false
	}
	lex := p.lex
	for _, s := range rest {
		if tok := lex.next(); !tok.is(s) {
			return false
		}
	}
	return true
}

// accept passes the given symbols or words if they all come next.
func (p *parser) accept(first string, rest ...string) bool {
	if !p.at(first, rest...) {
		return false
	}
	for range 1 + len(rest) {
		p.advance()
	}
	return true
}

func (p *parser) expect(s string) {
	if p.accept(s) {
		return
	}
	if len(s) == 1 {
		s = strconv.Quote(s)
	}
	p.expected(s)
}

// textFrom returns the text from an offset to the end of the last token passed.
func (p *parser) textFrom(offset int) string { return p.lex.src[offset:p.prevEnd] }

// enter and leave surround every construct through which the parser can recurse.
func (p *parser) enter() {
	p.nesting++
	p.checkDepth(p.nesting)
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) open() {
	p.enter()
	p.expect("(")
}

func (p *parser) close() {
	p.expect(")")
	p.leave()
}

// beginTree starts measuring a subtree apart from its siblings. Its result goes to endTree.
// A chain such as a + b + c makes a tall tree with no nesting, so height is counted from the leaves up.
func (p *parser) beginTree() (siblings int) {
	siblings, p.height = p.height, 0
	return siblings
}

// grow records a node above all that was parsed since beginTree.
func (p *parser) grow() {
	p.height++
	p.checkDepth(p.height)
}

func (p *parser) endTree(siblings int) { p.height = max(p.height, siblings) }

func (p *parser) checkDepth(depth int) {
	if depth > maxDepth {
		p.fail(p.tok, "the statement is nested deeper than %d levels", maxDepth)
	}
}

// list parses one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	var buffer [8]T // spares a short list the reallocations of growing
	items := append(buffer[:0], item())
	for p.accept(",") {
		items = append(items, item())
	}
	return append([]T(nil), items...)
}

// parenthesizedList parses a list in parentheses.
func parenthesizedList[T any](p *parser, item func() T) []T {
	p.open()
	items := list(p, item)
	p.close()
	return items
}

// name parses a name that is bare or in backquotes.
func (p *parser) name() ast.Ident {
	if p.tok.kind == keyword {
		p.expected("a name (a keyword needs `backquotes` to be one)")
	}
	return p.anyName()
}

// anyName parses a name where even a keyword can be nothing else, as after a dot.
func (p *parser) anyName() ast.Ident {
	if !p.tok.isWord() && p.tok.kind != quotedName {
		p.expected("a name")
	}
	return p.takeName()
}

// aliasName parses a name that may be quoted in any way.
func (p *parser) aliasName() ast.Ident {
	if p.tok.kind == quotedString {
		return p.takeName()
	}
	return p.name()
}

func (p *parser) takeName() ast.Ident {
	name := p.tok.text
	if !p.tok.isWord() {
		if name = unquote(name); name == "" {
			p.fail(p.tok, "a name can't be empty")
		}
	}
	return ast.Ident{Name: name, Pos: p.advance()}
}

// optionalAlias parses [[AS] name].
func (p *parser) optionalAlias() ast.Ident {
	if p.accept("AS") || p.tok.kind == word || p.tok.kind == quotedName || p.tok.kind == quotedString {
		return p.aliasName()
	}
	return ast.Ident{}
}

// optionalColumnNames parses [(name, …)].
func (p *parser) optionalColumnNames() []ast.Ident {
	if !p.at("(") {
		return nil
	}
	return parenthesizedList(p, p.aliasName)
}

func (p *parser) tableName() ast.TableName {
	first := p.name()
	if p.accept(".") {
		return ast.TableName{Pos: first.Pos, Schema: first.Name, Name: p.anyName().Name}
	}
	return ast.TableName{Pos: first.Pos, Name: first.Name}
}

// A slab allocates the commonest nodes several at a time, in blocks that grow with the statement.
type slab[T any] struct{ block []T }

func (s *slab[T]) new(node T) *T {
	if len(s.block) == cap(s.block) {
		s.block = make([]T, 0, min(2*cap(s.block)+4, 256))
	}
	s.block = append(s.block, node)
	return &s.block[len(s.block)-1]
}
