package parser

import (
	"fmt"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

type tokenKind uint8

const (
	end          tokenKind = iota // of the text
	invalid                       // its text is the cause
	symbol                        // an operator or punctuation
	word                          // a name, or a word that means something only in some places
	softKeyword                   // a name, but an alias only after AS
	keyword                       // never a name unless quoted
	quotedName                    // `a`
	quotedString                  // 'a' or "a"
	hexString                     // X'61'
	integer                       // 1
	decimal                       // 1.5
	float                         // 1e5
	size                          // a number with letters after it: 64M
	variable                      // @a or @@a
)

type token struct {
	ast.Pos
	kind   tokenKind
	offset int    // of its first byte
	text   string // as written
	key    string // of a symbol, its text; of either kind of keyword, the text in upper case
}

// is reports whether t is the given symbol, or the given upper-case word in any case.
func (t *token) is(s string) bool {
	if t.kind == word {
		return len(t.text) == len(s) && strings.EqualFold(t.text, s)
	}
	return t.key == s
}

func (t *token) isWord() bool { return t.kind == word || t.kind == softKeyword || t.kind == keyword }

func (t *token) isName() bool { return t.kind == word || t.kind == softKeyword || t.kind == quotedName }

func (t *token) startsQuery() bool { return t.key == "SELECT" || t.key == "WITH" || t.key == "VALUES" }

// describe names t in an error message.
func (t *token) describe() string {
	const most = 40
	switch {
	case t.kind == end:
		return "the end of the text"
	case len(t.text) > most:
		return fmt.Sprintf("%q...", strings.ToValidUTF8(t.text[:most], ""))
	}
	return fmt.Sprintf("%q", t.text)
}

type keywordEntry struct {
	key  string
	kind tokenKind
}

// keywords holds the words that can't be a bare alias, because they may follow an expression or a table,
// or begin one.
var keywords = func() map[string]keywordEntry {
	m := make(map[string]keywordEntry)
	for kind, words := range map[tokenKind]string{
		keyword: `ALL AND AS ASC BETWEEN BY CASE COLLATE CREATE CROSS DEFAULT DESC DISTINCT DIV ELSE EXCEPT EXISTS
			FALSE FOR FROM GROUP HAVING IN INNER INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT MOD NATURAL
			NOT NULL ON OR ORDER OUTER RIGHT SELECT STRAIGHT_JOIN THEN TRUE UNION USING VALUES WHEN WHERE WITH XOR`,
		softKeyword: `END FETCH FULL ILIKE ISNULL NOTNULL OFFSET OVER PARTITION PIVOT QUALIFY REGEXP RLIKE SIMILAR
			TABLESAMPLE UNPIVOT WINDOW`,
	} {
		for w := range strings.FieldsSeq(words) {
			m[w] = keywordEntry{w, kind}
		}
	}
	return m
}()

// classify tells whether a word is a keyword, and which.
func classify(text string) keywordEntry {
	var upper [len("STRAIGHT_JOIN")]byte
	if len(text) <= len(upper) {
		for i := range len(text) {
			c := text[i]
			if 'a' <= c && c <= 'z' {
				c -= 'a' - 'A'
			}
			upper[i] = c
		}
		if entry, ok := keywords[string(upper[:len(text)])]; ok {
			return entry
		}
	}
	return keywordEntry{kind: word}
}

// unsupported names the feature that a keyword or symbol stands for wherever the grammar has no place for it.
var unsupported = map[string]string{
	"COLLATE":       "COLLATE",
	"DEFAULT":       "DEFAULT",
	"FETCH":         "FETCH",
	"ILIKE":         "ILIKE",
	"INTO":          "SELECT INTO",
	"ISNULL":        "ISNULL (write IS NULL)",
	"NOTNULL":       "NOTNULL (write IS NOT NULL)",
	"LATERAL":       "LATERAL",
	"OVER":          "OVER (a window function)",
	"PARTITION":     "PARTITION",
	"PIVOT":         "PIVOT",
	"QUALIFY":       "QUALIFY",
	"REGEXP":        "REGEXP",
	"RLIKE":         "RLIKE",
	"SIMILAR":       "SIMILAR TO",
	"STRAIGHT_JOIN": "STRAIGHT_JOIN",
	"TABLESAMPLE":   "TABLESAMPLE",
	"UNPIVOT":       "UNPIVOT",
	"WINDOW":        "WINDOW",
	"XOR":           "XOR",
	"!":             "the operator ! (write NOT)",
	"&&":            "the operator && (write AND)",
	"::":            "the operator :: (write CAST)",
	":=":            "the operator := outside SET",
	"&":             "the operator &",
	"|":             "the operator |",
	"^":             "the operator ^",
	"~":             "the operator ~",
	"<<":            "the operator <<",
	">>":            "the operator >>",
	"->":            "the operator ->",
	"[":             "an array, a subscript or a hint in brackets",
}
