package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxProduct = 200_000

// scope is what an expression may refer to.
type scope struct {
	columns []column
	nesting int // how many more levels of queries it may hold
}

// forms are the expressions of each family. In them {i}, {d}, {f}, {s}, {t}, {b} and {m} stand for an
// integer, a decimal, a float, a string, a date, a boolean and a moment; {n} for a small count; {=} for
// the form's own family; {x} and {k} for an expression and a literal of one family; {c} for a comparison.
var forms = [families][]string{
	integers: {
		"({i} + {i})", "({i} - {i})", "({i} * {i})", "(- {i})", "abs({i})", "sign({i})", "({i} % nullif({i}, 0))",
		"({i} DIV nullif({i}, 0))", "({i} % 3)", "char_length({s})", "instr({s}, {s})", "year({t})", "month({t})", "day({t})",
		"quarter({t})", "hour({m})", "CAST({b} AS INT)", "CAST({d} AS BIGINT)", "CAST(CAST({i} AS VARCHAR) AS BIGINT)",
	},
	decimals: {
		"({d} + {d})", "({d} - {i})", "({d} * {i})", "({d} * 1.5)", "(- {d})", "abs({d})", "round({d})", "round({d}, 1)",
		"floor({d})", "ceil({d})", "CAST({i} AS DECIMAL(20,2))", "TRY_CAST({d} AS DECIMAL(3,1))", "coalesce({d}, {i})",
	},
	floats: {"(CAST({f} AS DOUBLE) + {f})", "({f} * 2)", "(- {f})", "abs({f})", "floor({f})", "CAST({i} % 100 AS DOUBLE)"},
	texts: {
		"({s} || {s})", "upper({s})", "lower({s})", "trim({s})", "ltrim({s})", "reverse({s})", "substring({s}, 1 + {n}, {n})",
		"left({s}, {n})", "right({s}, {n})", "replace({s}, 'a', {s})", "repeat({s}, {n})", "lpad({s}, {n}, 'xy')",
		"CAST({i} AS VARCHAR)", "CAST({t} AS VARCHAR)",
	},
	dates: {
		"({t} + {n})", "({t} - {n})", "CAST({t} + INTERVAL {n} MONTH AS DATE)", "CAST({t} - INTERVAL {n} YEAR AS DATE)",
		"CAST({m} AS DATE)", "CAST(date_trunc('month', {t}) AS DATE)",
	},
	booleans: {
		"({x} {c} {x})", "({x} {c} {k})", "({x} {c} {k})", "({i} {c} {d})", "({t} {c} {m})", "({x} IS NULL)", "({x} IS NOT NULL)",
		"({x} BETWEEN {k} AND {k})", "({x} NOT BETWEEN {x} AND {k})", "({x} IN ({k}, {k}, {k}))", "({x} NOT IN ({k}, {x}))",
		"({x} IS DISTINCT FROM {x})", "({b} AND {b})", "({b} OR {b})", "({b} OR {b})", "(NOT {b})", "({b} IS NOT TRUE)",
		"({s} LIKE 'a%')", "({s} LIKE '%b%')", "({s} NOT LIKE '%a_')", "({s} LIKE '%a%b%')", "({s} LIKE {s})",
	},
	datetimes: {"({m} + INTERVAL {n} HOUR)", "({m} - INTERVAL {n} MONTH)", "CAST({t} AS DATETIME)", "date_trunc('day', {m})"},
}

var (
	formsOfAll = []string{
		"CASE WHEN {b} THEN {=} ELSE {=} END", "CASE {x} WHEN {k} THEN {=} WHEN {x} THEN {=} END", "coalesce({=}, {=})", "nullif({=}, {=})",
	}
	hole         = regexp.MustCompile(`\{.\}`)
	holeFamilies = map[byte]family{'i': integers, 'd': decimals, 'f': floats, 's': texts, 't': dates, 'b': booleans, 'm': datetimes}
)

func (g *generator) comparison() string { return pick(g, "=", "=", "<>", "<", "<=", ">", ">=") }

func (g *generator) expr(s scope, f family, depth int) string {
	if depth <= 0 {
		return g.leaf(s.columns, f)
	}
	if s.nesting > 0 && g.chance(12) {
		return g.subquery(s, f)
	}
	choices := forms[f]
	if choices == nil || g.chance(15) {
		choices = formsOfAll
	}
	free := pick(g, s.columns...).family
	return hole.ReplaceAllStringFunc(pick(g, choices...), func(h string) string {
		of := holeFamilies[h[1]]
		switch h[1] {
		case 'n':
			return fmt.Sprint(g.IntN(4))
		case 'c':
			return g.comparison()
		case 'k':
			return g.literal(free)
		case 'x':
			of = free
		case '=':
			of = f
		}
		if of == booleans {
			return g.expr(s, of, max(depth-1, g.IntN(2)))
		}
		return g.expr(s, of, g.IntN(depth))
	})
}

// leaf returns a column if it can, or now and then a literal.
func (g *generator) leaf(columns []column, f family) string {
	fitting := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.family != f })
	if len(fitting) == 0 || g.chance(5) {
		return g.literal(f)
	}
	return pick(g, fitting...).name
}

func (g *generator) condition(s scope) string {
	if s.nesting > 0 && g.chance(25) {
		return g.subquery(s, booleans)
	}
	return g.expr(s, booleans, 1+g.IntN(2))
}

// link compares a column of one side with the other side.
func (g *generator) link(left, right []column) string {
	c := pick(g, right...)
	if !slices.ContainsFunc(left, func(l column) bool { return l.family == c.family }) {
		c = right[0]
	}
	operator := pick(g, "=", "=", "=", "=", "IS NOT DISTINCT FROM", g.comparison())
	return fmt.Sprintf("(%s %s %s)", g.expr(scope{columns: left}, c.family, g.IntN(5)/4), operator, c.name)
}

func (g *generator) subquery(s scope, f family) string {
	inner := scope{nesting: s.nesting - 1}
	if g.chance(70) {
		inner.columns = s.columns
	}
	switch {
	case f == booleans && g.chance(40):
		return fmt.Sprintf("(%sEXISTS (%s))", pick(g, "", "NOT "), g.query(inner, []family{g.family()}))
	case f == booleans:
		c := pick(g, s.columns...)
		operator := pick(g, "IN", "IN", "NOT IN", "NOT IN", g.comparison()+" ANY", g.comparison()+" ALL")
		return fmt.Sprintf("(%s %s (%s))", c.name, operator, g.query(inner, []family{c.family}))
	case g.chance(25):
		return fmt.Sprintf("(%s ORDER BY r0%s LIMIT 1)", g.block(inner, []family{f}), g.direction())
	}
	from, own := g.filtered(inner)
	return fmt.Sprintf("(SELECT %s %s)", g.aggregate(own, f), from)
}

func (g *generator) aggregate(own []column, f family) string {
	s := scope{columns: own}
	name, of := pick(g, "min", "max"), f
	switch {
	case f == integers && g.chance(20):
		return "count(*)"
	case f == integers && g.chance(40):
		name, of = "count", pick(g, own...).family
	case f <= floats && g.chance(60):
		name = "sum"
	}
	call := fmt.Sprintf("%s(%s%s)", name, pick(g, "", "", "DISTINCT "), g.expr(s, of, g.IntN(3)/2))
	if g.chance(10) {
		call += fmt.Sprintf(" FILTER (WHERE %s)", g.condition(s))
	}
	return call
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) shape() []family {
	shape := []family{integers}
	for range g.IntN(4) {
		shape = append(shape, g.family())
	}
	return shape
}

// derive returns a query's text, and its result as a relation.
func (g *generator) derive(nesting int, shape []family) (string, relation) {
	before := g.product
	sql := g.query(scope{nesting: nesting}, shape)
	r := relation{rows: g.product / before}
	g.product = before
	for i, f := range shape {
		r.columns = append(r.columns, column{fmt.Sprint("r", i), f})
	}
	return sql, r
}

func (g *generator) table(nesting int) (sql string, columns []column) {
	r := pick(g, slices.Concat(g.tables, g.tables[2:], g.common, g.common, g.common)...)
	if nesting > 0 && g.chance(25) {
		sql, r = g.derive(nesting-1, g.shape())
		r.name = "(" + sql + ")"
	}
	if g.product*r.rows > maxProduct {
		r = g.tables[0]
	}
	g.product *= max(r.rows, 1)
	alias := g.name("a")
	for _, c := range r.columns {
		columns = append(columns, column{alias + "." + c.name, c.family})
	}
	return r.name + " " + alias, columns
}

// filtered returns FROM and WHERE, which refers to the outer columns if there are any.
func (g *generator) filtered(outer scope) (sql string, own []column) {
	sql, own = g.table(outer.nesting)
	var where []string
	for range pick(g, 0, 0, 1, 1, 2, outer.nesting+1) {
		table, columns := g.table(outer.nesting)
		on := g.link(own, columns)
		own = slices.Concat(own, columns)
		if g.chance(35) {
			on += pick(g, " AND ", " AND ", " OR ") + pick(g, g.link(own, columns), g.condition(scope{columns: own}))
		}
		if g.chance(15) {
			sql, where = sql+" CROSS JOIN "+table, append(where, "("+on+")")
		} else {
			sql += fmt.Sprintf(" %sJOIN %s ON %s", pick(g, "", "", "LEFT ", "LEFT ", "RIGHT ", "FULL "), table, on)
		}
	}
	if outer.columns != nil && g.chance(85) {
		where = append(where, g.link(outer.columns, own))
	}
	for range pick(g, 0, 0, 1, 1, 2) {
		where = append(where, g.condition(scope{slices.Concat(own, own, outer.columns), outer.nesting}))
	}
	if len(where) > 0 {
		sql += " WHERE " + strings.Join(where, " AND ")
	}
	return "FROM " + sql, own
}

// block returns one SELECT, whose columns are named r0, r1 and so on.
func (g *generator) block(outer scope, shape []family) string {
	rest, own := g.filtered(outer)
	s := scope{own, outer.nesting}
	if g.chance(40) {
		s = scope{}
		for range pick(g, 0, 1, 1, 2, 3) {
			s.columns = append(s.columns, pick(g, own...))
		}
		if len(s.columns) > 0 {
			rest += " GROUP BY " + list(len(s.columns), func(i int) string { return s.columns[i].name })
		}
		for _, f := range shape {
			s.columns = append(s.columns, column{g.aggregate(own, f), f})
		}
		if g.chance(30) { // without an aggregate, MySQL's HAVING is a WHERE
			rest += " HAVING count(*) >= 0 AND " + g.condition(s)
		}
	}
	items := list(len(shape), func(i int) string { return fmt.Sprintf("%s AS r%d", g.expr(s, shape[i], pick(g, 0, 0, 1, 2)), i) })
	return fmt.Sprintf("SELECT %s%s %s", pick(g, "", "", "", "", "DISTINCT "), items, rest)
}

// query orders by every column before a LIMIT, so that there is one right answer.
func (g *generator) query(outer scope, shape []family) string {
	sql := g.block(outer, shape)
	// DuckDB drops digits to find a common type for wide decimals.
	if g.chance(20) && !slices.Contains(shape, decimals) {
		sql = fmt.Sprintf("%s %s%s %s", sql, pick(g, "UNION", "UNION", "INTERSECT", "EXCEPT"), pick(g, "", " ALL"), g.block(outer, shape))
	}
	if g.chance(10) {
		sql += " ORDER BY " + list(len(shape), func(i int) string { return fmt.Sprint("r", i, g.direction()) }) + g.limit()
	}
	return sql
}

func (g *generator) direction() string {
	return pick(g, "", " DESC") + pick(g, "", "", " NULLS FIRST", " NULLS LAST")
}

func (g *generator) limit() string {
	return fmt.Sprint(" LIMIT ", pick(g, 1, 3, 10, 100), pick(g, "", "", " OFFSET 2"))
}

// statement keeps quotients to its outermost level, where their rounding decides nothing.
func (g *generator) statement() string {
	g.common, g.names, g.product = nil, 0, 1
	with := ""
	if g.chance(15) {
		sql, r := g.derive(g.IntN(2), g.shape())
		r.name = g.name("w")
		g.common, with = []relation{r}, fmt.Sprintf("WITH %s AS (%s) ", r.name, sql)
	}
	shape := g.shape()
	inner, result := g.derive(pick(g, 0, 1, 1, 2), shape)
	if last := result.columns[len(shape)-1]; last.family <= floats && g.chance(15) {
		return fmt.Sprintf("%sSELECT r0, avg(%s), sum(%[2]s) / nullif(r0, 0) FROM (%s) q GROUP BY r0", with, last.name, inner)
	}
	items := list(len(shape), func(i int) string {
		if shape[i] == times { // the drivers scan a TIME differently
			return fmt.Sprintf("CAST(r%d AS VARCHAR) AS r%[1]d", i)
		}
		return result.columns[i].name
	})
	sql := fmt.Sprintf("%sSELECT %s FROM (%s) q", with, items, inner)
	if g.chance(20) {
		sql += " WHERE " + g.condition(scope{columns: result.columns})
	}
	if g.chance(40) {
		keys := g.Perm(len(shape))[g.IntN(len(shape)):]
		sql += " ORDER BY " + list(len(keys), func(i int) string { return fmt.Sprint("r", keys[i], g.direction()) }) + pick(g, "", g.limit())
	}
	return sql
}
