package expr

import (
	"strings"

	"github.com/spillway/spillway/vector"
)

func (l *Literal) String() string {
	switch v := l.Value; {
	case v.Null:
		return "NULL"
	case v.Type == boolType && v.Int() != 0:
		return "TRUE"
	case v.Type == boolType:
		return "FALSE"
	case v.Type.IsString():
		return "'" + strings.ReplaceAll(v.Str, "'", "''") + "'"
	case v.Type.Kind >= vector.Date:
		return v.Type.String() + " '" + v.String() + "'"
	}
	return l.Value.String()
}

func (c *Call) String() string {
	var s speller
	s.spell(c, 0)
	return s.String()
}

// precedence says how tightly each operator binds. Functions have none.
var precedence = map[Op]int{
	OpOr: 1, OpAnd: 2, OpNot: 3,
	OpEq: 4, OpNe: 4, OpLt: 4, OpLe: 4, OpSame: 4, OpIsNull: 4, OpIn: 4, OpLike: 4,
	"||": 5, opAdd: 6, opSub: 6, opMul: 7, opDivide: 7, opDiv: 7, opMod: 7, opNeg: 8,
}

type speller struct{ strings.Builder }

// spell writes e, in parentheses if it binds less tightly than outer.
func (s *speller) spell(e Expr, outer int) {
	c, ok := e.(*Call)
	if !ok {
		s.WriteString(e.String())
		return
	}
	level := precedence[c.Op]
	if level != 0 && level < outer {
		s.WriteByte('(')
		defer s.WriteByte(')')
	}
	name, args := strings.ToUpper(string(c.Op)), c.Args
	switch {
	case c.Op == OpNot:
		s.list("NOT ", args, "", precedence[opNeg], "")
	case c.Op == opNeg:
		s.list("-", args, "", level+1, "")
	case c.Op == OpIsNull:
		s.list("", args, "", level+1, " IS NULL")
	case c.Op == OpIn:
		s.spell(args[0], level+1)
		s.list(" IN (", args[1:], ", ", 0, ")")
	case c.Op == OpLike && len(args) == 3:
		s.list("", args[:2], " LIKE ", level+1, " ESCAPE "+args[2].String())
	case c.Op == OpCast, c.Op == OpTryCast, c.Op == opRescale:
		s.list(name+"(", args, "", 0, " AS "+c.typ.String()+")")
	case c.Op == OpCase:
		s.WriteString(name)
		for ; len(args) > 1; args = args[2:] {
			s.list(" WHEN ", args[:2], " THEN ", 0, "")
		}
		s.list(" ELSE ", args, "", 0, " END")
	case (c.Op == OpLt || c.Op == OpLe) && isLiteral(args[0]):
		s.list("", []Expr{args[1], args[0]}, " >"+name[1:]+" ", level+1, "")
	case level > precedence[OpEq]:
		s.spell(args[0], level)
		s.list(" "+name+" ", args[1:], "", level+1, "")
	case level != 0:
		s.list("", args, " "+name+" ", level+1, "")
	default:
		s.list(string(c.Op)+"(", args, ", ", 0, ")")
	}
}

func (s *speller) list(before string, exprs []Expr, separator string, outer int, after string) {
	s.WriteString(before)
	for i, e := range exprs {
		if i > 0 {
			s.WriteString(separator)
		}
		s.spell(e, outer)
	}
	s.WriteString(after)
}

// brief spells e for an error message.
func brief(e Expr) string { return shorten(e.String()) }

func shorten(s string) string {
	const limit = 120
	if len(s) > limit {
		s = s[:limit] + "..."
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
