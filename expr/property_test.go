package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/vector"
)

// datum is a value of the reference: nil, a *big.Rat, a string, a bool or a failure.
type (
	datum   any
	failure struct{}
)

// model is an expression and its meaning for one row.
type model struct {
	Expr
	eval func(row []datum) datum
}

type generator struct {
	*rand.Rand
	cols scope
	// eager says that every part of the expression is evaluated for every row.
	eager bool
}

const numberColumns = 7

var propertyColumns = []string{
	"t tinyint", "i int", "b bigint", "p decimal:9:2", "q decimal:18:6", "w decimal:38:0", "z decimal:38:20",
	"r varchar", "s varchar",
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func ratOf(v vector.Value) *big.Rat {
	return new(big.Rat).SetFrac(v.Num.Big(), vector.Pow10(int(v.Type.Scale)).Big())
}

func datumOf(v vector.Value) datum {
	switch {
	case v.Null:
		return nil
	case v.Type.IsString():
		return v.Str
	case v.Type == boolType:
		return v.Int() != 0
	}
	return ratOf(v)
}

func order(a, b datum) int {
	if s, ok := a.(string); ok {
		return strings.Compare(s, b.(string))
	}
	return a.(*big.Rat).Cmp(b.(*big.Rat))
}

// fitted rounds x to the scale of t, half away from zero, and checks its range.
func fitted(x *big.Rat, t vector.Type) datum {
	text := x.FloatString(int(t.Scale))
	stored, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if limit := rangeOfType(t); stored.Cmp(limit.lo.Big()) < 0 || stored.Cmp(limit.hi.Big()) > 0 {
		return failure{}
	}
	x, _ = new(big.Rat).SetString(text)
	return x
}

func truncated(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

// integer returns a value of t of up to that many bits, or an extreme one.
func (g *generator) integer(t vector.Type, bits int) vector.Int128 {
	limit := rangeOfType(t)
	if bits > 120 && g.IntN(8) == 0 {
		return oneOf(g, limit.lo, limit.hi)
	}
	for bits = g.IntN(bits + 1); ; bits-- {
		x := vector.Int128{Lo: g.Uint64() >> max(64-bits, 0), Hi: int64(g.Uint64() >> (128 - bits))}
		if x = withSign(x, g.Int64N(3)-1); limit.has(x) {
			return x
		}
	}
}

func (g *generator) word(letters ...string) (s string) {
	for range g.IntN(oneOf(g, 3, 3, 14)) {
		s += oneOf(g, letters...)
	}
	return s
}

func (g *generator) text() string { return g.word("a", "a", "a", "b", "b", "1", "é", "_") }

// column returns n random rows, in a random form.
func (g *generator) column(t vector.Type, n int) *vector.Vector {
	b, bits := vector.NewBuilder(t, nil), oneOf(g, 0, 2, 2, 7, 15, 31, 63, 127)
	for range n {
		if t.IsString() {
			b.AppendBytes([]byte(g.text()))
		} else {
			b.AppendInt128(g.integer(t, bits))
		}
	}
	v := b.Vector()
	switch form := g.IntN(6); {
	case t.IsString() && form < 3:
		v = encoded(v)
	case form == 3:
		rows := make([]uint32, n)
		for i := range rows {
			rows[i] = g.Uint32N(uint32(n))
		}
		v = new(vector.Buffer).Gather(v, rows)
	case form == 4:
		v = new(vector.Buffer).Constant(v.Value(0), n)
	case form == 5 && v.IsNarrow():
		v.Bounds = allInt64
	default:
		v = vector.Compact(v)
	}
	if g.IntN(2) == 0 {
		v.Nulls = make(vector.Mask, vector.MaskWords(n))
		for range g.IntN(n + 1) {
			v.Nulls.Set(g.IntN(n))
		}
	}
	return v
}

func constantModel(v vector.Value) model {
	d := datumOf(v)
	return model{&Literal{v}, func([]datum) datum { return d }}
}

func (g *generator) columnModel(i int) model {
	return model{g.cols[i], func(row []datum) datum { return row[i] }}
}

func (g *generator) apply(op Op, args ...model) (Expr, error) {
	exprs := make([]Expr, len(args))
	for i, arg := range args {
		exprs[i] = arg.Expr
	}
	return Apply(op, exprs...)
}

// strictModel gives e the meaning f, for arguments that are all values.
func (g *generator) strictModel(e Expr, f func(x []datum) datum, args ...model) model {
	g.eager = g.eager && !isLiteral(e)
	return model{e, func(row []datum) datum {
		x := make([]datum, len(args))
		for i, arg := range args {
			if x[i] = arg.eval(row); x[i] == (failure{}) {
				return x[i]
			}
		}
		if slices.Contains(x, nil) {
			return nil
		}
		return f(x)
	}}
}

func (g *generator) call(op Op, f func(x []datum) datum, args ...model) model {
	return g.strictModel(Must(g.apply(op, args...)), f, args...)
}

// as gives m the value that it has as type t.
func (g *generator) as(m model, t vector.Type) model {
	if t.IsString() {
		return m
	}
	return g.strictModel(m.Expr, func(x []datum) datum { return fitted(x[0].(*big.Rat), t) }, m)
}

func (g *generator) numberLiteral() model {
	t := g.cols[g.IntN(numberColumns)].typ
	return constantModel(vector.Value{Type: t, Num: g.integer(t, oneOf(g, 2, 8, 8, 40, 127))})
}

func (g *generator) number(depth int) model {
	if depth == 0 {
		if g.IntN(4) == 0 {
			return g.numberLiteral()
		}
		return g.columnModel(g.IntN(numberColumns))
	}
	a := g.number(g.IntN(depth))
	switch t := g.cols[g.IntN(numberColumns)].typ; g.IntN(12) {
	case 0:
		return g.choice(depth, g.number)
	case 1:
		return model{convert(a.Expr, t), g.as(a, t).eval}
	case 2:
		op := oneOf(g, OpCast, OpTryCast)
		return g.strictModel(Must(cast(op, convert(a.Expr, varcharType), t)), func(x []datum) datum {
			if d := fitted(x[0].(*big.Rat), t); d != (failure{}) || op == OpCast {
				return d
			}
			return nil
		}, a)
	case 3:
		return g.call("char_length", func(x []datum) datum { return big.NewRat(int64(len([]rune(x[0].(string)))), 1) }, g.string(depth-1))
	case 4:
		op := oneOf[Op](g, opNeg, "abs", "floor")
		m := g.call(op, func(x []datum) datum {
			r := x[0].(*big.Rat)
			return map[Op]*big.Rat{
				opNeg: new(big.Rat).Neg(r), "abs": new(big.Rat).Abs(r),
				"floor": new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())),
			}[op]
		}, a)
		return g.as(m, m.Type())
	}
	return g.arithmetic(a, g.number(g.IntN(depth)))
}

func (g *generator) arithmetic(a, b model) model {
	op := oneOf(g, opAdd, opSub, opMul, opDivide, opDiv, opMod)
	e, err := g.apply(op, a, b)
	if err != nil || e.Type().IsFloat() {
		return a
	}
	if op != opMul && op != opDivide {
		aligned := vector.DecimalType(38, int(max(a.Type().Scale, b.Type().Scale)))
		a, b = g.as(a, aligned), g.as(b, aligned)
	}
	return g.strictModel(e, func(args []datum) datum {
		x, y, z := args[0].(*big.Rat), args[1].(*big.Rat), new(big.Rat)
		switch {
		case op == opAdd:
			z.Add(x, y)
		case op == opSub:
			z.Sub(x, y)
		case op == opMul:
			z.Mul(x, y)
		case y.Sign() == 0:
			return nil
		case op == opDivide:
			z.Quo(x, y)
		case op == opDiv:
			z = truncated(z.Quo(x, y))
		default:
			z.Sub(x, z.Mul(y, truncated(z.Quo(x, y))))
		}
		return fitted(z, e.Type())
	}, a, b)
}

func (g *generator) choice(depth int, value func(depth int) model) model {
	g.eager = false
	cond, a, b := g.condition(depth-1), value(g.IntN(depth)), value(g.IntN(depth))
	switch g.IntN(4) {
	case 0:
		e := Must(g.apply(opCoalesce, a, b))
		a, b = g.as(a, e.Type()), g.as(b, e.Type())
		return model{e, func(row []datum) datum {
			if x := a.eval(row); x != nil {
				return x
			}
			return b.eval(row)
		}}
	case 1:
		equal := g.call(OpEq, func(x []datum) datum { return order(x[0], x[1]) == 0 }, a, b)
		return model{Must(g.apply(opNullIf, a, b)), func(row []datum) datum {
			switch equal.eval(row) {
			case true:
				return nil
			case failure{}:
				return failure{}
			}
			return a.eval(row)
		}}
	case 2:
		b = constantModel(vector.NullValue(a.Type()))
	}
	e := Must(g.apply(OpCase, cond, a, b))
	a, b = g.as(a, e.Type()), g.as(b, e.Type())
	return model{e, func(row []datum) datum {
		switch cond.eval(row) {
		case true:
			return a.eval(row)
		case failure{}:
			return failure{}
		}
		return b.eval(row)
	}}
}

func (g *generator) textLiteral() model { return constantModel(vector.StringValue(g.text())) }

func (g *generator) string(depth int) model {
	if depth == 0 {
		return oneOf(g, g.textLiteral(), g.columnModel(numberColumns), g.columnModel(numberColumns), g.columnModel(numberColumns+1))
	}
	a := g.string(g.IntN(depth))
	switch g.IntN(5) {
	case 0:
		return g.call("upper", func(x []datum) datum { return strings.ToUpper(x[0].(string)) }, a)
	case 1:
		return g.call("concat", func(x []datum) datum { return x[0].(string) + x[1].(string) }, a, g.string(0))
	case 2:
		return g.choice(depth, g.string)
	case 3:
		return g.choice(depth, func(int) model { return g.textLiteral() })
	}
	count := func() model {
		if g.IntN(4) == 0 {
			return g.columnModel(0)
		}
		return constantModel(vector.IntValue(intType, g.Int64N(12)-2))
	}
	return g.call("substring", func(x []datum) datum {
		s := []rune(x[0].(string))
		from, count := int(x[1].(*big.Rat).Num().Int64())-1, int(x[2].(*big.Rat).Num().Int64())
		if from < 0 {
			from += len(s) + 1
		}
		if from < 0 || from > len(s) || count < 0 {
			return ""
		}
		return string(s[from:min(from+count, len(s))])
	}, a, count(), count())
}

var (
	likeToRegexp = strings.NewReplacer(`\_`, "_", "%", ".*", "_", ".")
	likeRegexps  = map[string]*regexp.Regexp{}
)

func like(x []datum) datum {
	pattern := x[1].(string)
	if likeRegexps[pattern] == nil {
		likeRegexps[pattern] = regexp.MustCompile("^" + likeToRegexp.Replace(pattern) + "$")
	}
	return likeRegexps[pattern].MatchString(x[0].(string))
}

func (g *generator) condition(depth int) model {
	value, literal := g.number, g.numberLiteral
	if g.IntN(3) == 0 {
		value, literal = g.string, g.textLiteral
	}
	a := value(g.IntN(depth + 1))
	switch kind := g.IntN(10); {
	case kind < 3 && depth > 0:
		return g.connective(oneOf(g, OpAnd, OpOr), g.condition(depth-1), g.condition(g.IntN(depth)))
	case kind == 3 && depth > 0:
		return g.call(OpNot, func(x []datum) datum { return !x[0].(bool) }, g.condition(depth-1))
	case kind == 4:
		return model{Must(g.apply(OpIsNull, a)), func(row []datum) datum {
			if x := a.eval(row); x != (failure{}) {
				return x == nil
			}
			return failure{}
		}}
	case kind == 5:
		args := []model{a, literal(), literal(), literal(), literal()}
		return g.call(OpIn, func(x []datum) datum {
			return slices.ContainsFunc(x[1:], func(item datum) bool { return order(x[0], item) == 0 })
		}, args...)
	case kind == 6:
		pattern := oneOf(g, "", "%", "%") + g.word("a", "a", "b", "é", "%", "_", `\_`) + oneOf(g, "", "%", "%")
		return g.call(OpLike, like, g.string(g.IntN(depth+1)), oneOf(g, constantModel(vector.StringValue(pattern)), constantModel(vector.StringValue(pattern)), g.string(0)))
	}
	op := oneOf(g, OpEq, OpNe, OpLt, OpLe, ">", ">=")
	return g.call(op, func(x []datum) datum {
		return strings.Contains(strings.Replace(string(op), "<>", "><", 1), string("<=>"[order(x[0], x[1])+1]))
	}, a, oneOf(g, literal(), value(0)))
}

func (g *generator) connective(op Op, a, b model) model {
	g.eager = false
	return model{Must(g.apply(op, a, b)), func(row []datum) datum {
		decisive := op == OpOr
		x := a.eval(row)
		if x == decisive || x == (failure{}) {
			return x
		}
		if y := b.eval(row); y != !decisive {
			return y
		}
		return x
	}}
}

// checkForm verifies what package vector promises of every vector, in the NULL rows too.
func checkForm(t *testing.T, v *vector.Vector, e Expr, rows int) {
	t.Helper()
	if v.Type != e.Type() || v.Len != rows || v.IsWide() && !v.Type.MayBeWide() {
		t.Fatalf("%s gives %d rows of %s in %d bytes", e, v.Len, v.Type, v.Width)
	}
	for i := range rows {
		if v.Type.IsString() {
			v.Str(i)
		}
		if !v.IsFlat() && !v.IsWide() && (v.Int(i) < v.Min || v.Int(i) > v.Max || v.Width == 0 && v.Min != v.Max) {
			t.Fatalf("%s gives %d in row %d, with bounds %v", e, v.Int(i), i, v.Bounds)
		}
	}
}

func TestAgainstReference(t *testing.T) {
	for seed := range uint64(2500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkSeed(t, seed) })
	}
}

func checkSeed(t *testing.T, seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), cols: newScope(propertyColumns...), eager: true}
	m := oneOf(g, g.number, g.number, g.string, g.condition, g.condition)(1 + g.IntN(3))
	env := Env{Account: newAccount(t, 1<<30)}
	projection := NewProjection([]Expr{m.Expr, m.Expr}[:1+g.IntN(2)], g.cols, env)
	var filter *Filter
	if m.Type() == boolType {
		filter = NewFilter([]Expr{m.Expr}, g.cols, env)
	}
	for range 3 {
		in := &vector.Batch{Len: oneOf(g, 1, 3, 64, 130)}
		for _, c := range g.cols {
			in.Cols = append(in.Cols, g.column(c.typ, in.Len))
		}
		want := make([]datum, in.Len)
		for i := range want {
			row := make([]datum, len(in.Cols))
			for c, v := range in.Cols {
				row[c] = datumOf(v.Value(i))
			}
			want[i] = m.eval(row)
		}
		fails := slices.Contains(want, datum(failure{}))
		out, err := projection.Eval(in)
		if err != nil && (!fails || !CanFail(m.Expr)) || err == nil && fails && g.eager && m.Type() != boolType {
			t.Fatalf("%s: error %v, but the reference fails: %v, and CanFail: %v", m.Expr, err, fails, CanFail(m.Expr))
		}
		if err == nil {
			checkValues(t, out.Cols[len(out.Cols)-1], m.Expr, want)
		}
		if filter == nil || fails {
			continue
		}
		keep, err := filter.Select(in)
		if err != nil {
			t.Fatalf("WHERE %s: %v", m.Expr, err)
		}
		for i := range 64 * len(keep) {
			if keep.Has(i) != (i < in.Len && want[i] == true) {
				t.Fatalf("WHERE %s: row %d is kept: %v", m.Expr, i, keep.Has(i))
			}
		}
	}
}

func checkValues(t *testing.T, v *vector.Vector, e Expr, want []datum) {
	t.Helper()
	checkForm(t, v, e, len(want))
	bounds := BoundsOf(e)
	for i, w := range want {
		if w == (failure{}) {
			continue
		}
		value := v.Value(i)
		if got := datumOf(value); fmt.Sprint(got) != fmt.Sprint(w) {
			t.Fatalf("%s: row %d is %v, want %v", e, i, got, w)
		}
		if bounds != nil && !value.Null && !intervalOf(*bounds).has(value.Num) {
			t.Fatalf("%s: %s is outside the proven bounds %v", e, value, bounds)
		}
	}
}

func TestDecimalToFloatRoundsCorrectly(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 0))}
	for range 20000 {
		typ := vector.DecimalType(38, g.IntN(39))
		v := vector.Value{Type: typ, Num: g.integer(typ, 127)}
		if want, _ := ratOf(v).Float64(); decimalToFloat(v.Num, int(typ.Scale)) != want {
			t.Fatalf("%s gives %v, want %v", v, decimalToFloat(v.Num, int(typ.Scale)), want)
		}
	}
}
