package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
)

var (
	intervalUnits = []ast.Unit{
		ast.Year, ast.Quarter, ast.Month, ast.Week, ast.Day,
		ast.Hour, ast.Minute, ast.Second, ast.Millisecond, ast.Microsecond,
	}
	extractUnits = slices.Concat(intervalUnits, []ast.Unit{ast.DayOfWeek, ast.DayOfYear})
)

// interval parses INTERVAL 3 MONTH, INTERVAL '3' MONTH or INTERVAL '3 months'.
func (p *parser) interval() ast.Expr {
	interval := &ast.Interval{Pos: p.advance()}
	if p.tok.kind == quotedString {
		count, unit, hasUnit := strings.Cut(strings.TrimSpace(unquote(p.tok.text)), " ")
		n, err := strconv.ParseInt(count, 10, 64)
		if err != nil {
			p.fail(p.tok, "an interval needs a whole number of one unit, found %s", p.tok.describe())
		}
		interval.Count = p.literal(ast.IntegerLiteral, strconv.FormatInt(n, 10))
		if hasUnit {
			interval.Unit = p.findUnit(interval.Count, strings.TrimSpace(unit), intervalUnits)
			return interval
		}
	} else {
		p.enter()
		interval.Count = p.exprAbove(precConcat)
		p.leave()
	}
	interval.Unit = p.unit(intervalUnits)
	if p.at("TO") {
		p.unsupported("an interval of several units")
	}
	p.typeArguments(1) // the standard's precision, as in DAY (3), changes nothing
	p.grow()
	return interval
}

func (p *parser) unit(allowed []ast.Unit) ast.Unit {
	if p.tok.kind != word {
		p.expected("a unit such as DAY")
	}
	name := p.takeName()
	return p.findUnit(name, name.Name, allowed)
}

// findUnit returns the unit with the given name, singular or plural.
func (p *parser) findUnit(at ast.Node, name string, allowed []ast.Unit) ast.Unit {
	unit := ast.Unit(strings.TrimSuffix(strings.ToLower(name), "s"))
	if !slices.Contains(allowed, unit) {
		var names []string
		for _, u := range allowed {
			names = append(names, strings.ToUpper(string(u)))
		}
		p.fail(at, "unknown unit %.40q%s", name, suggest.Hint(name, names))
	}
	return unit
}
