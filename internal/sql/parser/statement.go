package parser

import (
	"fmt"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
)

var (
	statementWords = []string{"SELECT", "WITH", "VALUES", "CREATE", "INSERT", "DROP", "EXPLAIN", "SET", "SHOW"}

	unsupportedStatements = []string{
		"UPDATE", "DELETE", "MERGE", "REPLACE", "TRUNCATE", "ALTER", "RENAME", "COPY", "LOAD", "ANALYZE", "USE",
		"DESCRIBE", "DESC", "GRANT", "REVOKE", "PREPARE", "EXECUTE", "DEALLOCATE", "CALL", "KILL", "LOCK", "PRAGMA",
		"BEGIN (a transaction)", "START TRANSACTION", "COMMIT (a transaction)", "ROLLBACK (a transaction)",
		"SAVEPOINT (a transaction)",
	}
	unsupportedConstraints = []string{
		"PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "KEY", "INDEX", "CHECK", "CONSTRAINT", "REFERENCES",
	}
	unsupportedColumnOptions = []string{"AUTO_INCREMENT", "GENERATED", "COMMENT", "CHARACTER SET", "ZEROFILL"}
	unsupportedTableOptions  = []string{
		"ENGINE", "PRIMARY KEY", "UNIQUE KEY", "DUPLICATE KEY", "AGGREGATE KEY", "DISTRIBUTED BY", "PROPERTIES",
		"COMMENT", "LIKE in CREATE TABLE", "ORDER BY in CREATE TABLE",
	}
)

func (p *parser) statement() ast.Stmt {
	switch {
	case p.tok.startsQuery() || p.at("("):
		return p.query()
	case p.at("CREATE"):
		return p.create()
	case p.at("INSERT"):
		return p.insert()
	case p.at("DROP"):
		return p.drop()
	case p.at("EXPLAIN"):
		return p.explain()
	case p.at("SET"):
		return p.set()
	case p.at("SHOW"):
		return p.show()
	}
	p.refuse(unsupportedStatements...)
	if p.tok.kind == word {
		p.fail(p.tok, "unknown statement %s%s", p.tok.describe(), suggest.Hint(p.tok.text, statementWords))
	}
	p.expected("a statement")
	return nil
}

// refuseVariant fails on a word that follows verb in no statement of ours, such as INDEX after CREATE.
func (p *parser) refuseVariant(verb, supported string) {
	if !p.tok.isWord() {
		p.expected(supported)
	}
	p.fail(p.tok, "%w; expected %s", ast.Unsupported(fmt.Sprintf("%s %.40s", verb, strings.ToUpper(p.tok.text))), supported)
}

// tableOrView parses TABLE or VIEW, and reports whether it was VIEW.
func (p *parser) tableOrView(verb string) bool {
	view := p.accept("VIEW")
	if !view && !p.accept("TABLE") {
		p.refuseVariant(verb, "TABLE or VIEW")
	}
	return view
}

func (p *parser) create() ast.Stmt {
	pos := p.advance()
	orReplace := p.accept("OR", "REPLACE")
	view := p.tableOrView("CREATE")
	ifNotExists := p.accept("IF", "NOT", "EXISTS")
	if orReplace && ifNotExists {
		p.fail(pos, "OR REPLACE and IF NOT EXISTS exclude each other")
	}
	name := p.tableName()
	if view {
		return p.viewDefinition(&ast.CreateView{Pos: pos, Name: name, OrReplace: orReplace, IfNotExists: ifNotExists})
	}
	return p.tableDefinition(&ast.CreateTable{Pos: pos, Name: name, OrReplace: orReplace, IfNotExists: ifNotExists})
}

func (p *parser) viewDefinition(view *ast.CreateView) *ast.CreateView {
	view.Columns = p.optionalColumnNames()
	p.expect("AS")
	start := p.tok.offset
	view.Query = p.query()
	view.Text = p.textFrom(start)
	if p.params > 0 {
		p.fail(view.Query, "a view can't hold ? parameters")
	}
	return view
}

func (p *parser) tableDefinition(table *ast.CreateTable) *ast.CreateTable {
	if p.atColumnList() {
		table.Columns = parenthesizedList(p, p.columnDef)
		p.refuse("AS after a list of columns")
	}
	p.refuse(unsupportedTableOptions...)
	if table.Columns == nil {
		if !p.accept("AS") && !p.tok.startsQuery() && !p.at("(") {
			p.expected("a list of columns or AS")
		}
		table.Query = p.query()
	}
	return table
}

// atColumnList reports whether a parenthesis comes next that doesn't begin a query.
func (p *parser) atColumnList() bool {
	if !p.at("(") {
		return false
	}
	next := p.peek()
	return !next.startsQuery() && !next.is("(")
}

func (p *parser) columnDef() ast.ColumnDef {
	if _, typed := typeKinds[strings.ToUpper(p.peek().text)]; !typed { // a column may be named key
		p.refuse(unsupportedConstraints...)
	}
	def := ast.ColumnDef{Ident: p.name(), Type: p.dataType(), NotNull: !p.accept("NULL") && p.accept("NOT", "NULL")}
	p.refuse(unsupportedConstraints...)
	p.refuse(unsupportedColumnOptions...)
	return def
}

func (p *parser) insert() ast.Stmt {
	insert := &ast.Insert{Pos: p.advance()}
	if p.at("IGNORE") || p.at("OVERWRITE") || p.at("OR") {
		p.refuseVariant("INSERT", "INTO")
	}
	p.accept("INTO")
	insert.Table = p.tableName()
	if p.atColumnList() {
		insert.Columns = parenthesizedList(p, p.name)
	}
	p.refuse("SET in INSERT")
	insert.Query = p.query()
	p.refuse("ON DUPLICATE KEY or ON CONFLICT", "RETURNING")
	return insert
}

func (p *parser) drop() ast.Stmt {
	drop := &ast.Drop{Pos: p.advance(), View: p.tableOrView("DROP"), IfExists: p.accept("IF", "EXISTS"), Name: p.tableName()}
	if p.at(",") {
		p.unsupported("DROP of several names")
	}
	p.refuse("CASCADE")
	return drop
}

func (p *parser) explain() ast.Stmt {
	explain := &ast.Explain{Pos: p.advance(), Analyze: p.accept("ANALYZE")}
	if !p.tok.startsQuery() && !p.at("(") && !p.at("INSERT") && !p.at("CREATE") {
		p.refuseVariant("EXPLAIN", "a query, INSERT or CREATE TABLE AS")
	}
	explain.Stmt = p.statement()
	table, isTable := explain.Stmt.(*ast.CreateTable)
	if _, isView := explain.Stmt.(*ast.CreateView); isView || isTable && table.Query == nil {
		p.fail(explain.Stmt, "this statement runs no query, so it has no plan to explain")
	}
	return explain
}
