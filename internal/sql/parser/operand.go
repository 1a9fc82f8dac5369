package parser

import (
	"encoding/hex"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

// operand parses an expression up to its first infix operator.
func (p *parser) operand() ast.Expr {
	switch p.tok.kind {
	case integer, decimal, float:
		return p.literal(numberKinds[p.tok.kind], p.tok.text)
	case quotedString:
		return p.literal(ast.StringLiteral, unquote(p.tok.text))
	case hexString:
		bytes, err := hex.DecodeString(p.tok.text[len("X'") : len(p.tok.text)-1])
		if err != nil {
			p.fail(p.tok, "X'..' must hold pairs of hexadecimal digits")
		}
		return p.literal(ast.BinaryLiteral, string(bytes))
	case size:
		if strings.HasPrefix(p.tok.text, "0x") {
			p.unsupported("a hexadecimal number")
		}
		p.fail(p.tok, "%s is not a number", p.tok.describe())
	case variable:
		return new(p.variable())
	case word, softKeyword, quotedName:
		return p.named()
	}
	switch p.tok.key {
	case "NULL":
		return p.literal(ast.NullLiteral, "")
	case "TRUE":
		return p.literal(ast.BoolLiteral, "true")
	case "FALSE":
		return p.literal(ast.BoolLiteral, "false")
	case "?":
		p.params++
		return &ast.Param{Index: p.params - 1, Pos: p.advance()}
	case "(":
		return p.parenthesized()
	case "-", "+":
		return p.unary(precSign)
	case "NOT":
		return p.unary(precNot)
	case "CASE":
		return p.caseExpr()
	case "INTERVAL":
		return p.interval()
	case "EXISTS":
		return &ast.Exists{Pos: p.advance(), Query: p.parenthesizedQuery()}
	case "LEFT", "RIGHT", "MOD":
		if p.at(p.tok.key, "(") {
			return p.call(p.anyName())
		}
	}
	p.expected("an expression")
	return nil
}

var numberKinds = [...]ast.LiteralKind{integer: ast.IntegerLiteral, decimal: ast.DecimalLiteral, float: ast.FloatLiteral}

// literal passes the current token, and returns a literal in its place.
func (p *parser) literal(kind ast.LiteralKind, text string) *ast.Literal {
	return p.literals.new(ast.Literal{Pos: p.advance(), Kind: kind, Text: text})
}

func (p *parser) unary(prec precedence) ast.Expr {
	op := ast.UnaryOp(p.tok.key)
	pos := p.advance()
	if kind := p.tok.kind; op == ast.Neg && (kind == integer || kind == decimal || kind == float) {
		negative := p.literal(numberKinds[kind], "-"+p.tok.text)
		negative.Pos = pos
		return negative
	}
	p.enter()
	x := p.exprAbove(prec)
	p.leave()
	p.grow()
	return &ast.Unary{Pos: pos, Op: op, X: x}
}

func (p *parser) parenthesized() ast.Expr {
	pos := p.tok.Pos
	items, query := p.listOrQuery()
	switch {
	case query != nil:
		return &ast.Subquery{Pos: pos, Query: query}
	case len(items) == 1:
		return items[0]
	}
	p.grow()
	return &ast.Row{Pos: pos, Items: items}
}

var typedLiterals = map[string]ast.LiteralKind{
	"DATE":      ast.DateLiteral,
	"TIME":      ast.TimeLiteral,
	"TIMESTAMP": ast.TimestampLiteral,
	"DATETIME":  ast.TimestampLiteral,
}

// named parses what starts with a name: a column, a call, or a literal such as DATE '2024-01-31'.
func (p *parser) named() ast.Expr {
	first := p.tok
	name := p.takeName()
	switch {
	case p.tok.key == "(":
		return p.call(name)
	case first.is("CURRENT_DATE") || first.is("CURRENT_TIME") || first.is("CURRENT_TIMESTAMP"):
		return &ast.Call{Pos: name.Pos, Name: strings.ToLower(name.Name)}
	case p.tok.kind == quotedString:
		if kind, ok := typedLiterals[strings.ToUpper(first.text)]; ok {
			literal := p.literal(kind, unquote(p.tok.text))
			literal.Pos = name.Pos
			return literal
		}
	}
	column := p.columns.new(ast.Column{Pos: name.Pos, Name: name.Name})
	for column.Schema == "" && p.accept(".") {
		column.Schema, column.Table = column.Table, column.Name
		column.Name = p.anyName().Name
	}
	return column
}

var scopes = map[string]ast.Scope{"SESSION": ast.SessionScope, "LOCAL": ast.SessionScope, "GLOBAL": ast.GlobalScope}

func (p *parser) variable() ast.Variable {
	v := ast.Variable{Pos: p.tok.Pos, Scope: ast.UserScope, Name: p.tok.text[1:]}
	switch v.Name[0] {
	case '@':
		v.Scope, v.Name = ast.DefaultScope, v.Name[1:]
		if prefix, rest, dotted := strings.Cut(v.Name, "."); dotted {
			if scope, ok := scopes[strings.ToUpper(prefix)]; ok {
				v.Scope, v.Name = scope, rest
			}
		}
	case '\'', '"', '`':
		if v.Name = unquote(v.Name); v.Name == "" {
			p.fail(v, "a name can't be empty")
		}
	}
	p.advance()
	return v
}

func (p *parser) caseExpr() ast.Expr {
	p.enter()
	c := &ast.Case{Pos: p.advance()}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		cond := p.expr()
		p.expect("THEN")
		c.Whens = append(c.Whens, ast.When{Cond: cond, Result: p.expr()})
	}
	c.Else = p.optionalClause("ELSE")
	p.expect("END")
	p.leave()
	p.grow()
	return c
}

// optionalClause parses [keyword expression].
func (p *parser) optionalClause(keyword string) ast.Expr {
	if p.accept(keyword) {
		return p.expr()
	}
	return nil
}
