package parser

import "github.com/spillway/spillway/internal/sql/ast"

// A precedence tells how tightly an operator binds.
type precedence uint8

const (
	notAnOperator precedence = iota
	precOr
	precAnd
	precNot
	precCompare   // = < IS
	precPredicate // BETWEEN IN LIKE
	precConcat
	precAdd
	precMultiply
	precSign
)

// infix returns the precedence of the operator with the given key, and its name if it makes an [ast.Binary].
func infix(key string) (precedence, ast.BinaryOp) {
	switch key {
	case "OR":
		return precOr, ""
	case "AND":
		return precAnd, ""
	case "IS":
		return precCompare, ""
	case "=", "<>", "<", "<=", ">", ">=", "<=>":
		return precCompare, ast.BinaryOp(key)
	case "!=":
		return precCompare, ast.Ne
	case "NOT", "BETWEEN", "IN", "LIKE":
		return precPredicate, ""
	case "||":
		return precConcat, ast.Concat
	case "+", "-":
		return precAdd, ast.BinaryOp(key)
	case "*", "/", "%", "DIV":
		return precMultiply, ast.BinaryOp(key)
	case "MOD":
		return precMultiply, ast.Mod
	}
	return notAnOperator, ""
}

func (p *parser) expr() ast.Expr { return p.exprAbove(notAnOperator) }

// exprAbove parses an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) ast.Expr {
	siblings := p.beginTree()
	x := p.operand()
	for {
		prec, op := infix(p.tok.key)
		switch {
		case prec <= floor:
			p.endTree(siblings)
			return x
		case prec == precOr || prec == precAnd:
			x = p.logical(x, prec)
		case prec == precPredicate:
			x = p.predicate(x)
		case p.tok.key == "IS":
			x = p.isTest(x)
		default:
			x = p.binary(x, op, prec)
		}
		p.grow()
	}
}

// logical parses the rest of a chain of AND or of OR.
func (p *parser) logical(first ast.Expr, prec precedence) ast.Expr {
	op := p.tok.key
	chain := &ast.Logical{Pos: p.tok.Pos, Op: ast.LogicalOp(op), Args: append(make([]ast.Expr, 0, 4), first)}
	for p.accept(op) {
		chain.Args = append(chain.Args, p.exprAbove(prec))
	}
	return chain
}

func (p *parser) binary(left ast.Expr, op ast.BinaryOp, prec precedence) ast.Expr {
	pos := p.advance()
	if prec == precCompare && op != ast.NotDistinct {
		if all := p.at("ALL"); all || p.at("ANY", "(") || p.at("SOME", "(") {
			p.advance()
			return &ast.Quantified{Pos: pos, Op: op, X: left, All: all, Query: p.parenthesizedQuery()}
		}
	}
	return &ast.Binary{Pos: pos, Op: op, Left: left, Right: p.exprAbove(prec)}
}

func (p *parser) isTest(x ast.Expr) ast.Expr {
	pos := p.advance()
	not := p.accept("NOT")
	if p.accept("DISTINCT") {
		p.expect("FROM")
		op := ast.Distinct
		if not {
			op = ast.NotDistinct
		}
		return &ast.Binary{Pos: pos, Op: op, Left: x, Right: p.exprAbove(precCompare)}
	}
	test := &ast.Is{Pos: pos, X: x, Not: not}
	switch {
	case p.accept("NULL"), p.accept("UNKNOWN"):
		test.Value = ast.Null
	case p.accept("TRUE"):
		test.Value = ast.True
	case p.accept("FALSE"):
		test.Value = ast.False
	default:
		p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	return test
}

// predicate parses [NOT] BETWEEN, IN or LIKE and what follows.
func (p *parser) predicate(x ast.Expr) ast.Expr {
	pos := p.tok.Pos
	not := p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		low := p.exprAbove(precPredicate)
		p.expect("AND")
		return &ast.Between{Pos: pos, X: x, Not: not, Low: low, High: p.exprAbove(precPredicate)}
	case p.accept("LIKE"):
		like := &ast.Like{Pos: pos, X: x, Not: not, Pattern: p.exprAbove(precPredicate)}
		if p.accept("ESCAPE") {
			like.Escape = p.exprAbove(precPredicate)
		}
		return like
	case !p.accept("IN"):
		p.expected("BETWEEN, IN or LIKE")
	}
	items, query := p.listOrQuery()
	if query != nil {
		return &ast.InQuery{Pos: pos, X: x, Not: not, Query: query}
	}
	return &ast.InList{Pos: pos, X: x, Not: not, List: items}
}

// listOrQuery parses parentheses that hold either expressions or a query.
//
// After "((SELECT 1)" it may still be either. Rather than backtrack, which takes exponential time, it
// reads a scalar subquery, and makes that the start of a query if what follows calls for one.
func (p *parser) listOrQuery() (items []ast.Expr, query *ast.Query) {
	p.open()
	siblings := p.beginTree()
	if p.tok.startsQuery() {
		query = p.query()
	} else {
		items = list(p, p.expr)
		if first, ok := items[0].(*ast.Subquery); ok && len(items) == 1 {
			items, query = nil, p.queryFrom(first.Query)
		}
	}
	p.endTree(siblings)
	p.close()
	return items, query
}
