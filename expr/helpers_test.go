package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// scope reads expressions in prefix form, such as (+ a (cast '1.5' decimal:4:2)), over its columns.
type scope []*Column

var token = regexp.MustCompile(`'[^']*'|[()]|[^\s()]+`)

// newScope takes columns as "name type".
func newScope(columns ...string) (s scope) {
	for _, c := range columns {
		name, t, _ := strings.Cut(c, " ")
		s = append(s, NewColumn(name, typeNamed(t)))
	}
	return s
}

func typeNamed(name string) vector.Type {
	var precision, scale int
	if _, err := fmt.Sscanf(name, "decimal:%d:%d", &precision, &scale); err == nil {
		return vector.DecimalType(precision, scale)
	}
	for k := vector.Null; k <= vector.Varbinary; k++ {
		if strings.EqualFold(k.Type().String(), name) {
			return k.Type()
		}
	}
	panic("no type " + name)
}

func (s scope) read(text string) (Expr, error) {
	tokens := token.FindAllString(text, -1)
	next := func() (t string) {
		t, tokens = tokens[0], tokens[1:]
		return t
	}
	var read func() (Expr, error)
	read = func() (Expr, error) {
		if t := next(); t != "(" {
			return s.atom(t)
		}
		op := Op(next())
		var args []Expr
		for tokens[0] != ")" {
			arg, err := read()
			if err != nil {
				return nil, err
			}
			if args = append(args, arg); op == OpCast || op == OpTryCast {
				defer next()
				return cast(op, arg, typeNamed(next()))
			}
		}
		next()
		return Apply(op, args...)
	}
	return read()
}

func (s scope) atom(t string) (Expr, error) {
	for _, c := range s {
		if c.Name == t {
			return c, nil
		}
	}
	switch {
	case t == "null":
		return Null(vector.Null.Type()), nil
	case t == "true" || t == "false":
		return Bool(t == "true"), nil
	case t[0] == '\'':
		return &Literal{vector.StringValue(t[1 : len(t)-1])}, nil
	}
	return Number(t)
}

func (s scope) must(tb testing.TB, texts ...string) (exprs []Expr) {
	tb.Helper()
	for _, text := range texts {
		e, err := s.read(text)
		if err != nil {
			tb.Fatalf("%s: %v", text, err)
		}
		exprs = append(exprs, e)
	}
	return exprs
}

// intsOf returns n rows in their most compact form.
func intsOf(t vector.Type, n int, at func(row int) int64) *vector.Vector {
	b := vector.NewBuilder(t, nil)
	for i := range n {
		b.AppendInt(at(i))
	}
	return vector.Compact(b.Vector())
}

func textsOf(n int, at func(row int) string) *vector.Vector {
	b := vector.NewBuilder(varcharType, nil)
	for i := range n {
		b.AppendBytes([]byte(at(i)))
	}
	return b.Vector()
}

// encoded returns a flat vector in the coded form.
func encoded(v *vector.Vector) *vector.Vector {
	dict, codes := vector.NewDictionary(v)
	coded := intsOf(intType, v.Len, func(i int) int64 { return int64(codes[i]) })
	coded.Type, coded.Dict, coded.Nulls = v.Type, dict, v.Nulls
	return coded
}

func batchOf(cols ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Len: cols[0].Len, Cols: cols}
}

func rowNumber(row int) int64 { return int64(row) }

func rowText(row int) string { return strconv.Itoa(row) }

func newAccount(tb testing.TB, limit int64) *memory.Account {
	pool := memory.NewPool(limit)
	budget := pool.NewBudget(memory.Limit{})
	tb.Cleanup(func() {
		budget.Close()
		pool.Trim()
	})
	return budget.NewAccount(nil)
}
