package parser

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
)

const (
	maxPrecision      = 38
	defaultPrecision  = 10 // of a DECIMAL written without one, as in MySQL
	uint64Precision   = 20
	floatMantissaBits = 24 // FLOAT(p) with more is a DOUBLE
)

var typeKinds = map[string]ast.TypeKind{
	"BOOLEAN": ast.Boolean, "BOOL": ast.Boolean,
	"TINYINT":  ast.TinyInt,
	"SMALLINT": ast.SmallInt,
	"INT":      ast.Int, "INTEGER": ast.Int, "MEDIUMINT": ast.Int,
	"BIGINT": ast.BigInt, "SIGNED": ast.BigInt, "UNSIGNED": ast.BigInt,
	"FLOAT":  ast.Float,
	"DOUBLE": ast.Double, "REAL": ast.Double,
	"DECIMAL": ast.Decimal, "DEC": ast.Decimal, "NUMERIC": ast.Decimal,
	"VARCHAR": ast.Varchar, "CHAR": ast.Varchar, "CHARACTER": ast.Varchar, "TEXT": ast.Varchar, "STRING": ast.Varchar,
	"VARBINARY": ast.Varbinary, "BINARY": ast.Varbinary, "BLOB": ast.Varbinary,
	"DATE":     ast.Date,
	"TIME":     ast.Time,
	"DATETIME": ast.DateTime, "TIMESTAMP": ast.DateTime,
}

// unsignedTypes gives the type that holds every value of an integer type's unsigned twin.
var unsignedTypes = map[ast.TypeKind]ast.Type{
	ast.TinyInt:  {Kind: ast.SmallInt},
	ast.SmallInt: {Kind: ast.Int},
	ast.Int:      {Kind: ast.BigInt},
	ast.BigInt:   {Kind: ast.Decimal, Precision: uint64Precision},
}

func (p *parser) dataType() ast.Type {
	if p.tok.kind != word {
		p.expected("a type")
	}
	name := strings.ToUpper(p.tok.text)
	kind, ok := typeKinds[name]
	if !ok {
		p.refuse("ARRAY", "MAP", "STRUCT", "JSON", "ENUM", "BIT", "YEAR", "LARGEINT", "HUGEINT", "UUID", "BITMAP", "HLL")
		p.fail(p.tok, "unknown type %s%s", p.tok.describe(), suggest.Hint(name, slices.Sorted(maps.Keys(typeKinds))))
	}
	t := ast.Type{Pos: p.advance(), Kind: kind}
	switch name { // these may take a second word that adds nothing
	case "SIGNED", "UNSIGNED":
		_ = p.accept("INTEGER") || p.accept("INT")
	case "DOUBLE":
		p.accept("PRECISION")
	case "CHAR", "CHARACTER":
		p.accept("VARYING")
	}

	if kind == ast.Decimal {
		return p.decimalType(t)
	}
	if args := p.typeArguments(1); kind == ast.Float && len(args) == 1 && args[0] > floatMantissaBits {
		t.Kind = ast.Double
	}
	if wider, isInteger := unsignedTypes[kind]; isInteger && !p.accept("SIGNED") {
		if name == "UNSIGNED" || p.accept("UNSIGNED") {
			t.Kind, t.Precision = wider.Kind, wider.Precision
		}
	}
	if kind == ast.Time || kind == ast.DateTime {
		p.refuse("WITH TIME ZONE")
		p.accept("WITHOUT", "TIME", "ZONE")
	}
	return t
}

func (p *parser) decimalType(t ast.Type) ast.Type {
	args := [...]int{defaultPrecision, 0}
	copy(args[:], p.typeArguments(len(args)))
	t.Precision, t.Scale = args[0], args[1]
	if t.Precision < 1 || t.Precision > maxPrecision {
		p.fail(t, "a DECIMAL's precision must be from 1 to %d, not %d", maxPrecision, t.Precision)
	}
	if t.Scale > t.Precision {
		p.fail(t, "a DECIMAL's scale must be from 0 to its precision %d, not %d", t.Precision, t.Scale)
	}
	return t
}

// typeArguments parses [(n, …)], with at most the given count of numbers.
func (p *parser) typeArguments(most int) []int {
	if !p.accept("(") {
		return nil
	}
	var args []int
	for more := true; more; more = len(args) < most && p.accept(",") {
		n, err := strconv.Atoi(p.tok.text)
		if err != nil {
			p.expected("a length or a precision")
		}
		p.advance()
		args = append(args, n)
	}
	p.expect(")")
	return args
}
