// Package parser turns SQL text into syntax trees, by recursive descent with no backtracking, in time
// linear in the text.
//
// The dialect is MySQL's, with two points taken from the standard: || concatenates, binding less
// tightly than + and -, and -- starts a comment even with no space after it. Well-known syntax that
// Spillway lacks is refused by name.
//
// Every error is an [*ast.Error]. A tree's strings share memory with the text; clone those that are kept for long.
package parser

import (
	"iter"

	"github.com/spillway/spillway/internal/sql/ast"
)

const (
	maxStatementBytes = 64 << 20

	// maxDepth bounds both the nesting of the text, which the parser recurses over, and the height of
	// the tree, which later passes recurse over.
	maxDepth = 1000
)

// Parse parses text that holds exactly one statement, with or without a closing semicolon.
func Parse(text string) (*ast.Statement, error) {
	p := parser{lex: newLexer(text)}
	if len(text) > maxStatementBytes {
		return nil, errTooLong(p.lex.pos)
	}
	stmt, err := p.nextStatement()
	if err != nil {
		return nil, err
	}
	if stmt == nil {
		return nil, ast.Errorf(p.tok, "the statement is empty")
	}
	if p.skipSemicolons(); p.tok.kind != end {
		return nil, ast.Errorf(p.tok, "expected one statement, found more after its semicolon")
	}
	return stmt, nil
}

// Script yields the statements of text, which semicolons separate, and stops after the first error.
// Each is parsed only when asked for, so a fault in one doesn't keep those before it from running.
// Positions count from the start of text.
func Script(text string) iter.Seq2[*ast.Statement, error] {
	return func(yield func(*ast.Statement, error) bool) {
		p := parser{lex: newLexer(text)}
		for {
			stmt, err := p.nextStatement()
			if stmt == nil && err == nil || !yield(stmt, err) || err != nil {
				return
			}
		}
	}
}

// Complete reports whether text ends, but for spaces and comments, in a semicolon that closes a
// statement. A shell reads more lines until it does. The statements need not be valid.
func Complete(text string) bool {
	lex := newLexer(text)
	closed := false
	for tok := lex.next(); tok.kind != end; tok = lex.next() {
		closed = tok.key == ";"
	}
	return closed
}

// nextStatement parses up to the next semicolon and no further. It returns nil at the end of the text.
func (p *parser) nextStatement() (stmt *ast.Statement, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	if p.skipSemicolons(); p.tok.kind == end {
		return nil, nil
	}
	if p.tooLong() {
		return nil, errTooLong(p.tok.Pos)
	}
	p.params, p.height = 0, 0
	start := p.tok.offset
	body := p.statement()
	if !p.atStatementEnd() {
		p.expected("the end of the statement")
	}
	return &ast.Statement{Body: body, Text: p.textFrom(start), Params: p.params, Hints: p.hints()}, nil
}

// skipSemicolons moves from the end of one statement, or the start of the text, to the first token of the next.
func (p *parser) skipSemicolons() {
	for {
		p.lex.hints = nil
		if p.advance(); p.tok.key != ";" {
			return
		}
	}
}

func (p *parser) atStatementEnd() bool { return p.tok.kind == end || p.tok.key == ";" }

// tooLong reports whether the statement that starts here passes the size limit, without building any of it.
func (p *parser) tooLong() bool {
	limit := p.tok.offset + maxStatementBytes
	if len(p.lex.src) <= limit {
		return false
	}
	lex := p.lex
	for tok := p.tok; tok.kind != end && tok.key != ";"; tok = lex.next() {
		if lex.offset > limit {
			return true
		}
	}
	return false
}

func errTooLong(at ast.Pos) error {
	return ast.Errorf(at, "the statement is longer than %d MiB", maxStatementBytes>>20)
}
