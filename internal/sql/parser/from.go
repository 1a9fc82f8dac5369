package parser

import (
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

// from parses the items of FROM. A comma binds less tightly than JOIN.
func (p *parser) from() ast.TableExpr {
	siblings := p.beginTree()
	left := p.joins()
	for p.at(",") {
		left = &ast.Join{Pos: p.advance(), Kind: ast.CrossJoin, Left: left, Right: p.joins()}
		p.grow()
	}
	p.endTree(siblings)
	return left
}

func (p *parser) joins() ast.TableExpr {
	siblings := p.beginTree()
	left := p.table()
	for join := p.optionalJoinOperator(); join != nil; join = p.optionalJoinOperator() {
		join.Left, join.Right = left, p.table()
		if !join.Natural {
			p.joinCondition(join)
		}
		left = join
		p.grow()
	}
	p.endTree(siblings)
	return left
}

var unsupportedJoins = []string{"SEMI JOIN", "ANTI JOIN", "ASOF JOIN", "POSITIONAL JOIN"}

// optionalJoinOperator parses the words of a join up to and with JOIN. It gives CROSS JOIN as an inner
// join, since in MySQL only the presence of a condition tells them apart.
func (p *parser) optionalJoinOperator() *ast.Join {
	pos, kind := p.tok.Pos, ast.InnerJoin
	natural := p.accept("NATURAL")
	switch key := p.tok.key; {
	case key == "LEFT" || key == "RIGHT" || key == "FULL":
		kind = ast.JoinKind(key)
		p.advance()
		p.accept("OUTER")
		p.refuse(unsupportedJoins...)
	case key == "INNER" || key == "CROSS" && !natural:
		p.advance()
	case key != "JOIN" && !natural:
		p.refuse(unsupportedJoins...)
		return nil
	}
	p.expect("JOIN")
	return &ast.Join{Pos: pos, Kind: kind, Natural: natural}
}

func (p *parser) joinCondition(join *ast.Join) {
	switch {
	case p.accept("ON"):
		join.On = p.expr()
	case p.accept("USING"):
		join.Using = parenthesizedList(p, p.name)
	case join.Kind == ast.InnerJoin:
		join.Kind = ast.CrossJoin
	default:
		p.expected("ON or USING")
	}
}

func (p *parser) table() ast.TableExpr {
	switch {
	case p.at("("):
		return p.parenthesizedTable()
	case p.tok.kind == quotedString:
		path := unquote(p.tok.text)
		return &ast.File{Pos: p.advance(), Path: path, Alias: p.tableAlias()}
	case !p.tok.isName():
		p.expected("a table")
	}
	name := p.tableName()
	if name.Schema != "" || !p.at("(") {
		return &ast.Table{TableName: name, Alias: p.tableAlias()}
	}
	call := &ast.TableFunc{Pos: name.Pos, Name: strings.ToLower(name.Name)}
	if !p.accept("(", ")") {
		call.Args = parenthesizedList(p, p.expr)
	}
	call.Alias = p.tableAlias()
	return call
}

// parenthesizedTable parses a derived table, or joins in parentheses. It tells them apart as listOrQuery does.
func (p *parser) parenthesizedTable() ast.TableExpr {
	derived := &ast.Derived{Pos: p.tok.Pos}
	var inner ast.TableExpr
	p.open()
	siblings := p.beginTree()
	if p.tok.startsQuery() {
		derived.Query = p.query()
	} else {
		inner = p.from()
		if first, ok := inner.(*ast.Derived); ok && first.Alias.Name == "" {
			derived.Query = p.queryFrom(first.Query)
		}
	}
	p.endTree(siblings)
	p.close()
	if derived.Alias = p.tableAlias(); derived.Query != nil {
		return derived
	}
	if derived.Alias.Name != "" {
		p.fail(derived.Alias, "%w", ast.Unsupported("an alias for tables in parentheses"))
	}
	return inner
}

func (p *parser) tableAlias() ast.Alias {
	if p.tok.kind == word { // it may only look like an alias
		switch next := p.peek(); {
		case next.is("JOIN") || next.is("LEFT") && p.at("ASOF"):
			p.refuse(unsupportedJoins...)
		case next.is("INDEX"):
			p.refuse("USE INDEX", "FORCE INDEX", "IGNORE INDEX")
		}
	}
	alias := ast.Alias{Ident: p.optionalAlias()}
	if alias.Name != "" {
		alias.Columns = p.optionalColumnNames()
	}
	return alias
}
