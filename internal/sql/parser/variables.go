package parser

import (
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

func (p *parser) set() ast.Stmt {
	set := &ast.Set{Pos: p.advance()}
	scope := ast.DefaultScope // as in MySQL, SESSION or GLOBAL holds until the next one
	for more := true; more; more = p.accept(",") {
		scope = p.optionalScope(scope)
		if p.at("TRANSACTION") {
			p.unsupported("SET TRANSACTION")
		}
		if pos := p.tok.Pos; p.accept("NAMES") || p.accept("CHARSET") || p.accept("CHARACTER", "SET") {
			set.Assignments = append(set.Assignments, p.characterSet(pos)...)
		} else {
			set.Assignments = append(set.Assignments, p.assignment(scope))
		}
	}
	return set
}

// optionalScope parses [SESSION | GLOBAL].
func (p *parser) optionalScope(otherwise ast.Scope) ast.Scope {
	scope, ok := scopes[strings.ToUpper(p.tok.text)]
	if !ok {
		return otherwise
	}
	p.advance()
	return scope
}

// characterSet parses what follows SET NAMES, as the assignments that it stands for.
func (p *parser) characterSet(pos ast.Pos) []ast.Assignment {
	var assignments []ast.Assignment
	assign := func(names ...string) {
		var value ast.Expr
		if !p.accept("DEFAULT") {
			name := p.aliasName()
			value = &ast.Literal{Pos: name.Pos, Kind: ast.StringLiteral, Text: name.Name}
		}
		for _, name := range names {
			assignments = append(assignments, ast.Assignment{Variable: ast.Variable{Pos: pos, Name: name}, Value: value})
		}
	}
	assign("character_set_client", "character_set_connection", "character_set_results")
	if p.accept("COLLATE") {
		assign("collation_connection")
	}
	return assignments
}

func (p *parser) assignment(scope ast.Scope) ast.Assignment {
	var a ast.Assignment
	if p.tok.kind == variable {
		a.Variable = p.variable()
	} else {
		name := p.dottedName()
		a.Variable = ast.Variable{Pos: name.Pos, Scope: scope, Name: name.Name}
	}
	if !p.accept(":=") && !p.accept("TO") {
		p.expect("=")
	}
	if a.Scope == ast.UserScope {
		a.Value = p.expr()
	} else {
		a.Value = p.settingValue()
	}
	return a
}

func (p *parser) dottedName() ast.Ident {
	first := p.anyName()
	parts := []string{first.Name}
	for p.accept(".") {
		parts = append(parts, p.anyName().Name)
	}
	return ast.Ident{Pos: first.Pos, Name: strings.Join(parts, ".")}
}

// settingValue parses a system variable's value. It returns nil for DEFAULT.
func (p *parser) settingValue() ast.Expr {
	switch {
	case p.accept("DEFAULT"):
		return nil
	case p.tok.kind == size:
		return p.literal(ast.StringLiteral, p.tok.text)
	case p.tok.kind == quotedName:
		return p.literal(ast.StringLiteral, unquote(p.tok.text))
	case p.tok.isWord() && !p.at("NULL") && !p.at("TRUE") && !p.at("FALSE"):
		if next := p.peek(); next.kind == end || next.is(";") || next.is(",") || next.is(")") {
			return p.literal(ast.StringLiteral, p.tok.text)
		}
	}
	return p.expr()
}

// hints parses the SET_VAR hints in the statement just passed. Other hints are only advice, and are skipped.
func (p *parser) hints() []ast.Hint {
	var hints []ast.Hint
	for _, c := range p.lex.hints {
		h := &parser{lex: lexer{src: c.text, pos: c.pos}}
		for h.advance(); h.tok.kind != end; {
			if h.accept("SET_VAR") {
				hints = append(hints, parenthesizedList(h, h.hint)...)
			} else {
				h.advance()
			}
		}
	}
	return hints
}

func (p *parser) hint() ast.Hint {
	var name ast.Ident
	if p.tok.kind == quotedString {
		name = p.takeName()
	} else {
		name = p.dottedName()
	}
	p.expect("=")
	value := p.settingValue()
	if p.params > 0 {
		p.fail(value, "a hint can't hold ? parameters")
	}
	return ast.Hint{Pos: name.Pos, Name: name.Name, Value: value}
}

func (p *parser) show() ast.Stmt {
	pos := p.advance()
	switch {
	case p.accept("WARNINGS"):
		return &ast.ShowWarnings{Pos: pos}
	case p.accept("TABLES"):
		p.refuse("FROM in SHOW TABLES", "LIKE in SHOW TABLES", "WHERE in SHOW TABLES")
		return &ast.ShowTables{Pos: pos}
	}
	start := p.prevEnd - len("SHOW")
	show := &ast.ShowVariables{Pos: pos, Full: p.accept("FULL"), Global: p.optionalScope(ast.SessionScope) == ast.GlobalScope}
	if !p.accept("VARIABLES") {
		p.refuseVariant(strings.ToUpper(p.textFrom(start)), "TABLES, VARIABLES or WARNINGS")
	}
	switch at := p.tok.Pos; {
	case p.accept("LIKE"):
		var pattern ast.Expr
		switch {
		case p.tok.kind == quotedString:
			pattern = p.literal(ast.StringLiteral, strings.ToLower(unquote(p.tok.text)))
		case p.at("?"):
			pattern = &ast.Call{Pos: p.tok.Pos, Name: "lower", Args: []ast.Expr{p.expr()}}
		default:
			p.expected("a pattern in quotes")
		}
		show.Where = &ast.Like{Pos: at, X: &ast.Column{Pos: at, Name: "Variable_name"}, Pattern: pattern}
	case p.accept("WHERE"):
		show.Where = p.expr()
	case !p.atStatementEnd():
		show.Name = p.dottedName()
	}
	return show
}
