package parser

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spillway/spillway/internal/sql/ast"
)

// A lexer cuts text into tokens. A copy reads ahead without disturbing the original.
// Faults are tokens of kind invalid, after which it carries on.
type lexer struct {
	src    string
	offset int       // of the next unread byte
	pos    ast.Pos   // of the byte at located
	hints  []comment // the /*+ … */ comments passed so far

	located int
}

// A comment is the text between a comment's delimiters.
type comment struct {
	pos  ast.Pos
	text string
}

func newLexer(src string) lexer {
	const byteOrderMark = "\uFEFF"
	return lexer{src: strings.TrimPrefix(src, byteOrderMark), pos: ast.Pos{Line: 1, Column: 1}}
}

func (l *lexer) next() token {
	l.skipBlanks()
	t := token{Pos: l.locate(l.offset), offset: l.offset}
	var fault string
	t.kind, fault = l.scan()
	t.text = l.src[t.offset:l.offset]
	switch t.kind {
	case invalid:
		t.text = fault
	case symbol:
		t.key = t.text
	case word:
		entry := classify(t.text)
		t.kind, t.key = entry.kind, entry.key
	}
	return t
}

// locate returns the position of a byte. Offsets must not decrease from one call to the next.
func (l *lexer) locate(offset int) ast.Pos {
	pos := l.pos
	for _, c := range []byte(l.src[l.located:offset]) {
		if c == '\n' {
			pos.Line++
			pos.Column = 1
		} else if utf8.RuneStart(c) {
			pos.Column++
		}
	}
	l.pos, l.located = pos, offset
	return pos
}

// peek returns the byte n places ahead, or 0 past the end.
func (l *lexer) peek(n int) byte {
	if i := l.offset + n; i < len(l.src) {
		return l.src[i]
	}
	return 0
}

// skipBlanks skips spaces and comments. It stops before a comment that is never closed.
func (l *lexer) skipBlanks() {
	for {
		switch c := l.peek(0); {
		case c == ' ' || '\t' <= c && c <= '\r':
			l.offset++
		case c == '#' || c == '-' && l.peek(1) == '-':
			line, _, _ := strings.Cut(l.src[l.offset:], "\n")
			l.offset += len(line)
		case c == '/' && l.peek(1) == '*':
			text, _, closed := strings.Cut(l.src[l.offset+len("/*"):], "*/")
			if !closed {
				return
			}
			if hint, ok := strings.CutPrefix(text, "+"); ok {
				l.hints = append(l.hints, comment{l.locate(l.offset + len("/*+")), hint})
			}
			l.offset += len("/*") + len(text) + len("*/")
		default:
			return
		}
	}
}

// scan passes one token and returns its kind, and for an invalid one the cause.
func (l *lexer) scan() (tokenKind, string) {
	start := l.offset
	switch c := l.peek(0); {
	case start == len(l.src):
		return end, ""
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		return l.scanNumber(), ""
	case c == '\'' || c == '"':
		return l.scanQuoted(quotedString)
	case c == '`':
		return l.scanQuoted(quotedName)
	case c == '@':
		return l.scanVariable()
	case c == '/' && l.peek(1) == '*':
		l.offset = len(l.src)
		return invalid, "the comment is never closed"
	case l.skipWord():
		if l.peek(0) == '\'' {
			return l.scanPrefixedString(l.src[start:l.offset])
		}
		return word, ""
	}
	return l.scanSymbol()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) skipDigits() {
	for isDigit(l.peek(0)) {
		l.offset++
	}
}

// skipWord skips the characters of a name, and reports whether there were any.
func (l *lexer) skipWord() bool {
	rest := l.src[l.offset:]
	n := len(rest)
	for i, r := range rest {
		ascii := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '$'
		if !ascii && (r < utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)) {
			n = i
			break
		}
	}
	l.offset += n
	return n > 0
}

func (l *lexer) scanNumber() tokenKind {
	kind := integer
	l.skipDigits()
	if l.peek(0) == '.' {
		kind = decimal
		l.offset++
		l.skipDigits()
	}
	if c := l.peek(0); c == 'e' || c == 'E' {
		n := 1
		if sign := l.peek(1); sign == '+' || sign == '-' {
			n++
		}
		if isDigit(l.peek(n)) {
			kind = float
			l.offset += n
			l.skipDigits()
		}
	}
	if l.skipWord() {
		return size
	}
	return kind
}

// scanQuoted passes a quote and all up to its match. A doubled quote doesn't close it, nor one after a
// backslash in a string.
func (l *lexer) scanQuoted(kind tokenKind) (tokenKind, string) {
	start, quote := l.offset, l.peek(0)
	for l.offset++; l.offset < len(l.src); l.offset++ {
		switch c := l.src[l.offset]; {
		case c == '\\' && quote != '`', c == quote && l.peek(1) == quote:
			l.offset++
		case c == quote:
			l.offset++
			if !utf8.ValidString(l.src[start:l.offset]) {
				return invalid, "the quoted text is not valid UTF-8"
			}
			return kind, ""
		}
	}
	l.offset = len(l.src)
	return invalid, fmt.Sprintf("the quote %c is never closed", quote)
}

// scanPrefixedString decides what a word that touches a quote is. Those that other dialects use as a
// string's prefix must not be read as a column and its alias.
func (l *lexer) scanPrefixedString(prefix string) (tokenKind, string) {
	switch strings.ToUpper(prefix) {
	case "X":
		return l.scanQuoted(hexString)
	case "B", "E", "N", "_BINARY", "_LATIN1", "_UTF8", "_UTF8MB4":
		return invalid, fmt.Sprintf("the string prefix %s is not supported", prefix)
	}
	return word, ""
}

func (l *lexer) scanVariable() (tokenKind, string) {
	l.offset++
	switch l.peek(0) {
	case '\'', '"', '`':
		return l.scanQuoted(variable)
	case '@':
		l.offset++
	}
	for l.skipWord() {
		if l.peek(0) != '.' {
			return variable, ""
		}
		l.offset++
	}
	return invalid, "the variable's name is incomplete"
}

// longSymbols holds the symbols of several characters, each before any that is its prefix.
var longSymbols = [...]string{"<=>", "<=", "<>", "<<", ">=", ">>", "!=", "||", "&&", "::", ":=", "->"}

func (l *lexer) scanSymbol() (tokenKind, string) {
	rest := l.src[l.offset:]
	switch rest[0] {
	case '<', '>', '!', '|', '&', ':', '-':
		for _, s := range longSymbols {
			if strings.HasPrefix(rest, s) {
				l.offset += len(s)
				return symbol, ""
			}
		}
	}
	r, n := utf8.DecodeRuneInString(rest)
	l.offset += n
	switch {
	case ' ' < r && r <= '~':
		return symbol, ""
	case r == utf8.RuneError && n == 1:
		return invalid, "the text is not valid UTF-8"
	}
	return invalid, fmt.Sprintf("unexpected character %#U", r)
}

// escapes gives what a backslash and a letter stand for. LIKE's wildcards keep their backslash.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// unquote returns the content of a quoted string or name that the lexer has passed.
func unquote(text string) string {
	quote, body := text[0], text[1:len(text)-1]
	if strings.IndexByte(body, quote) < 0 && strings.IndexByte(body, '\\') < 0 {
		return body
	}
	var b strings.Builder
	b.Grow(len(body))
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == quote:
			i++
		case c == '\\' && quote != '`':
			i++
			if s, ok := escapes[body[i]]; ok {
				b.WriteString(s)
				continue
			}
		}
		b.WriteByte(body[i])
	}
	return b.String()
}
