package parser

import (
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

// call parses the parentheses after a function's name, and what may follow them.
func (p *parser) call(name ast.Ident) ast.Expr {
	var x ast.Expr
	p.open()
	switch lower := strings.ToLower(name.Name); lower {
	case "cast", "try_cast":
		cast := &ast.Cast{Pos: name.Pos, X: p.expr(), Try: lower == "try_cast"}
		p.expect("AS")
		cast.Type = p.dataType()
		x = cast
	case "extract":
		unit := p.unit(extractUnits)
		p.expect("FROM")
		x = &ast.Extract{Pos: name.Pos, Unit: unit, X: p.expr()}
	default:
		call := &ast.Call{Pos: name.Pos, Name: lower}
		p.arguments(call)
		x = call
	}
	p.close()
	if call, ok := x.(*ast.Call); ok {
		p.callSuffix(call)
	}
	p.grow()
	return x
}

func (p *parser) arguments(call *ast.Call) {
	switch {
	case p.at(")"):
	case p.accept("*"), p.accept("ALL", "*"):
		call.Star = true
	case call.Name == "substring" || call.Name == "substr":
		p.substringArguments(call)
	case call.Name == "trim":
		p.trimArguments(call)
	case call.Name == "position":
		needle := p.exprAbove(precPredicate)
		p.expect("IN")
		call.Name, call.Args = "locate", []ast.Expr{needle, p.expr()}
	default:
		call.Distinct = p.distinctOrAll()
		call.Skewed = call.Distinct && p.accept("[", "SKEW", "]")
		call.Args = list(p, p.expr)
		p.refuse("ORDER BY in a call", "SEPARATOR", "IGNORE NULLS", "RESPECT NULLS")
	}
}

// distinctOrAll parses [DISTINCT | ALL], and reports whether it was DISTINCT.
func (p *parser) distinctOrAll() bool { return !p.accept("ALL") && p.accept("DISTINCT") }

func (p *parser) substringArguments(call *ast.Call) {
	call.Args = list(p, p.expr)
	if len(call.Args) == 1 && p.accept("FROM") {
		call.Args = append(call.Args, p.expr())
		if p.accept("FOR") {
			call.Args = append(call.Args, p.expr())
		}
	}
}

func (p *parser) trimArguments(call *ast.Call) {
	sided := true
	switch {
	case p.accept("LEADING"):
		call.Name = "ltrim"
	case p.accept("TRAILING"):
		call.Name = "rtrim"
	default:
		sided = p.accept("BOTH")
	}
	if !p.at("FROM") {
		call.Args = list(p, p.expr)
	}
	if len(call.Args) <= 1 && p.accept("FROM") {
		call.Args = append([]ast.Expr{p.expr()}, call.Args...)
	} else if sided {
		p.expected("FROM")
	}
}

func (p *parser) callSuffix(call *ast.Call) {
	if p.at("WITHIN", "GROUP") || p.at("IGNORE", "NULLS") || p.at("RESPECT", "NULLS") {
		p.refuse("WITHIN GROUP", "IGNORE NULLS", "RESPECT NULLS")
	}
	if p.at("FILTER", "(") {
		p.advance()
		p.open()
		p.expect("WHERE")
		call.Filter = p.expr()
		p.close()
	}
	if p.at("OVER") {
		p.unsupported(unsupported["OVER"])
	}
}
