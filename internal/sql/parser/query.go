package parser

import "github.com/spillway/spillway/internal/sql/ast"

func (p *parser) query() *ast.Query {
	siblings := p.beginTree()
	q := &ast.Query{Pos: p.tok.Pos}
	if p.accept("WITH") {
		if p.at("RECURSIVE") {
			p.unsupported("WITH RECURSIVE")
		}
		q.With = list(p, p.cte)
	}
	q = p.finishQuery(q, p.queryTerm())
	if p.nesting > 0 {
		p.grow()
	}
	p.endTree(siblings)
	return q
}

func (p *parser) parenthesizedQuery() *ast.Query {
	p.open()
	q := p.query()
	p.close()
	return q
}

// queryFrom parses the rest, if any, of a query that began with first in parentheses.
func (p *parser) queryFrom(first *ast.Query) *ast.Query {
	q := p.finishQuery(&ast.Query{Pos: first.Pos}, asBody(first))
	if _, wrapped := q.Body.(*ast.Query); wrapped && q != first {
		p.grow()
	}
	return q
}

// finishQuery parses all that follows a query's first term.
func (p *parser) finishQuery(q *ast.Query, first ast.QueryBody) *ast.Query {
	q.Body = p.unions(first)
	if p.accept("ORDER") {
		p.expect("BY")
		q.OrderBy = list(p, p.orderItem)
	}
	if q.Limit = p.optionalClause("LIMIT"); q.Limit != nil && p.accept(",") {
		q.Offset, q.Limit = q.Limit, p.expr()
	} else {
		q.Offset = p.optionalClause("OFFSET")
	}
	p.refuse("FOR UPDATE or FOR SHARE", "LOCK IN SHARE MODE")
	if inner, ok := asBody(q).(*ast.Query); ok {
		return inner
	}
	return q
}

// asBody drops a query's own node if it has no clauses to hold.
func asBody(q *ast.Query) ast.QueryBody {
	if q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		return q.Body
	}
	return q
}

func (p *parser) cte() ast.CTE {
	cte := ast.CTE{Name: p.name(), Columns: p.optionalColumnNames()}
	p.expect("AS")
	p.refuse("MATERIALIZED", "NOT MATERIALIZED")
	cte.Query = p.parenthesizedQuery()
	return cte
}

func (p *parser) orderItem() ast.OrderItem {
	item := ast.OrderItem{Expr: p.expr(), Desc: !p.accept("ASC") && p.accept("DESC")}
	switch {
	case !p.accept("NULLS"):
	case p.accept("FIRST"):
		item.Nulls = ast.NullsFirst
	case p.accept("LAST"):
		item.Nulls = ast.NullsLast
	default:
		p.expected("FIRST or LAST")
	}
	return item
}

// unions parses the set operations that follow a first term. UNION and EXCEPT bind alike, from the left.
func (p *parser) unions(first ast.QueryBody) ast.QueryBody {
	body := p.intersections(first)
	var last *ast.SetOp
	for p.at("UNION") || p.at("EXCEPT") {
		op := p.setOperator()
		siblings := p.beginTree()
		right := p.intersections(p.queryTerm())
		if last != nil && op.Op == ast.Union && last.Op == ast.Union && op.All == last.All {
			last.Inputs = append(last.Inputs, right)
			p.grow()
			p.endTree(siblings)
			continue
		}
		op.Inputs = []ast.QueryBody{body, right}
		body, last = op, op
		p.endTree(siblings)
		p.grow()
	}
	return body
}

func (p *parser) intersections(body ast.QueryBody) ast.QueryBody {
	for p.at("INTERSECT") {
		op := p.setOperator()
		op.Inputs = []ast.QueryBody{body, p.queryTerm()}
		body = op
		p.grow()
	}
	return body
}

func (p *parser) setOperator() *ast.SetOp {
	op := &ast.SetOp{Op: ast.SetOpKind(p.tok.key)}
	op.Pos = p.advance()
	op.All = !p.accept("DISTINCT") && p.accept("ALL")
	if p.at("BY", "NAME") {
		p.unsupported(string(op.Op) + " BY NAME")
	}
	return op
}

func (p *parser) queryTerm() ast.QueryBody {
	switch p.tok.key {
	case "SELECT":
		return p.selectBlock()
	case "VALUES":
		return p.values()
	case "(":
		return asBody(p.parenthesizedQuery())
	}
	p.expected("SELECT")
	return nil
}

func (p *parser) values() *ast.Values {
	values := &ast.Values{Pos: p.advance()}
	width := 0
	values.Rows = list(p, func() []ast.Expr {
		p.accept("ROW")
		pos := p.tok.Pos
		row := parenthesizedList(p, p.expr)
		if width > 0 && len(row) != width {
			p.fail(pos, "every row of VALUES needs as many values as the first: %d, not %d", width, len(row))
		}
		width = len(row)
		return row
	})
	return values
}

func (p *parser) selectBlock() *ast.Select {
	s := &ast.Select{Pos: p.advance(), Distinct: p.distinctOrAll()}
	if s.Distinct && p.at("ON") {
		p.unsupported("DISTINCT ON")
	}
	s.Items = list(p, p.selectItem)
	if p.accept("FROM") && !p.accept("DUAL") {
		s.From = p.from()
	}
	s.Where = p.optionalClause("WHERE")
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = p.groupBy()
	}
	s.Having = p.optionalClause("HAVING")
	return s
}

func (p *parser) selectItem() ast.SelectItem {
	start := p.tok.offset
	if star := p.optionalStar(); star != nil {
		return ast.SelectItem{Expr: star, Text: p.textFrom(start)}
	}
	return ast.SelectItem{Expr: p.expr(), Text: p.textFrom(start), Alias: p.optionalAlias()}
}

// optionalStar parses [* | name.*].
func (p *parser) optionalStar() *ast.Star {
	if p.at("*") {
		return &ast.Star{Pos: p.advance()}
	}
	if lex := p.lex; !p.tok.isName() || lex.next().key != "." || lex.next().key != "*" {
		return nil
	}
	table := p.takeName()
	p.accept(".", "*")
	return &ast.Star{Pos: table.Pos, Table: table.Name}
}

func (p *parser) groupBy() []ast.Grouping {
	if p.at("ALL") {
		p.unsupported("GROUP BY ALL")
	}
	elements := list(p, p.grouping)
	if !p.accept("WITH", "ROLLUP") {
		return elements
	}
	rollup := ast.Grouping{Pos: elements[0].Pos, Kind: ast.GroupRollup}
	for _, e := range elements {
		if e.Kind != ast.GroupPlain {
			p.fail(e, "WITH ROLLUP can't follow ROLLUP, CUBE or GROUPING SETS")
		}
		rollup.Lists = append(rollup.Lists, e.Lists[0])
	}
	return []ast.Grouping{rollup}
}

func (p *parser) grouping() ast.Grouping {
	g := ast.Grouping{Pos: p.tok.Pos}
	switch {
	case p.at("ROLLUP", "("):
		p.advance()
		g.Kind, g.Lists = ast.GroupRollup, parenthesizedList(p, p.groupKeys)
	case p.at("CUBE", "("):
		p.advance()
		g.Kind, g.Lists = ast.GroupCube, parenthesizedList(p, p.groupKeys)
	case p.accept("GROUPING", "SETS"):
		g.Kind, g.Sets = ast.GroupSets, parenthesizedList(p, p.grouping)
	default:
		g.Lists = [][]ast.Expr{p.groupKeys()}
	}
	return g
}

// groupKeys parses one key, or any number of them in parentheses.
func (p *parser) groupKeys() []ast.Expr {
	if p.accept("(", ")") {
		return nil
	}
	key := p.expr()
	if row, ok := key.(*ast.Row); ok {
		return row.Items
	}
	return []ast.Expr{key}
}
