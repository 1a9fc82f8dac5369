package vector_test

import (
	"cmp"
	"math"
	"math/big"
	"testing"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/vector"
)

// random128 returns an integer of any length, often beside a power of 2 or of 10.
func random128(g *vectortest.Gen) (vector.Int128, *big.Int) {
	word := func() *big.Int { return new(big.Int).SetUint64(g.Uint64()) }
	x := word()
	x.Lsh(x, 64).Or(x, word()).Rsh(x, g.UintN(128))
	x = vectortest.Pick(g, x, x, power(2, g.IntN(128)), power(10, g.IntN(39)))
	x.Add(x, big.NewInt(g.Int64N(3)-1)).Mul(x, big.NewInt(vectortest.Pick[int64](g, -1, 1)))
	x = wrap(x)
	return vector.Int128{Lo: new(big.Int).Mod(x, power(2, 64)).Uint64(), Hi: new(big.Int).Rsh(x, 64).Int64()}, x
}

func power(base, n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(n)), nil)
}

// wrap reduces x to 128 bits of two's complement.
func wrap(x *big.Int) *big.Int {
	y := new(big.Int).Add(x, power(2, 127))
	return y.Mod(y, power(2, 128)).Sub(y, power(2, 127))
}

func TestInt128(t *testing.T) {
	g := vectortest.New(1)
	for range 10_000 {
		a, x := random128(g)
		b, y := random128(g)
		expect := func(what string, ok bool) {
			if !ok {
				t.Fatalf("%s is wrong for %v and %v", what, x, y)
			}
		}
		is := func(got vector.Int128, want *big.Int) bool { return got.Big().Cmp(wrap(want)) == 0 }
		expect("Big", is(a, x))
		expect("Add", is(a.Add(b), new(big.Int).Add(x, y)))
		expect("Sub", is(a.Sub(b), new(big.Int).Sub(x, y)))
		expect("Neg", is(a.Neg(), new(big.Int).Neg(x)))
		expect("Abs", is(a.Abs(), new(big.Int).Abs(x)))
		expect("Cmp", a.Cmp(b) == x.Cmp(y) && a.Cmp(a) == 0)
		want := new(big.Int).Mul(x, y)
		product, fits := a.Mul(b)
		expect("Mul", fits == (want.BitLen() <= 127) && (!fits || is(product, want)))
		narrow, fits := a.Int64()
		expect("Int64", fits == x.IsInt64() && (!fits || narrow == x.Int64() && vector.Wide(narrow) == a))
		digits := g.IntN(vector.MaxPrecision + 1)
		scale := power(10, digits)
		expect("Pow10", is(vector.Pow10(digits), scale))
		expect("HasAtMost", a.HasAtMost(digits) == (x.CmpAbs(scale) < 0))
		expect("AppendDecimal", string(a.AppendDecimal([]byte("="), digits)) == "="+new(big.Rat).SetFrac(x, scale).FloatString(digits))
	}
}

func TestFloatsEncodeInSQLOrder(t *testing.T) {
	g := vectortest.New(2)
	random := func() float64 {
		f := vectortest.Pick(g, 0, 1, math.SmallestNonzeroFloat64, math.MaxFloat64, math.Inf(1), math.NaN(),
			math.Float64frombits(0x7FF0<<48|g.Uint64()), math.Float64frombits(g.Uint64()), g.NormFloat64())
		return math.Copysign(f, g.NormFloat64())
	}
	for range 20_000 {
		a, b := random(), random()
		want := cmp.Compare(-b, -a) // cmp puts NaN first, so mirror it
		if got := cmp.Compare(vector.EncodeFloat(a), vector.EncodeFloat(b)); got != want {
			t.Fatalf("%v against %v is %d, want %d", a, b, got, want)
		}
		if back := vector.DecodeFloat(vector.EncodeFloat(a)); cmp.Compare(back, a) != 0 {
			t.Fatalf("%v came back as %v", a, back)
		}
	}
}

func TestValueText(t *testing.T) {
	of := func(k vector.Kind, x int64) vector.Value { return vector.IntValue(k.Type(), x) }
	for want, v := range map[string]vector.Value{
		"NULL":                       vector.NullValue(vector.Date.Type()),
		"1":                          vector.BoolValue(true),
		"-9223372036854775808":       of(vector.BigInt, math.MinInt64),
		"-0.05":                      vector.IntValue(vector.DecimalType(5, 2), -5),
		"12.300":                     vector.IntValue(vector.DecimalType(5, 3), 12300),
		"0":                          vector.FloatValue(math.Copysign(0, -1)),
		"0.1":                        of(vector.Float, vector.EncodeFloat(float64(float32(0.1)))),
		"0.10000000149011612":        vector.FloatValue(float64(float32(0.1))),
		"100000000000000":            vector.FloatValue(1e14),
		"1e+15":                      vector.FloatValue(1e15),
		"0.00001":                    vector.FloatValue(1e-5),
		"-2.5e-10":                   vector.FloatValue(-2.5e-10),
		"NaN":                        vector.FloatValue(math.NaN()),
		"1969-12-31":                 of(vector.Date, -1),
		"2000-02-29":                 of(vector.Date, 30*365+7+31+28),
		"0001-01-01":                 of(vector.Date, -719_162),
		"00:00:00":                   of(vector.Time, 0),
		"01:01:01.5":                 of(vector.Time, 3661_500_000),
		"1969-12-31 23:59:59.999999": of(vector.Datetime, -1),
		"1970-01-02 00:00:00":        of(vector.Datetime, vector.MicrosPerDay),
		"naïve\x00":                  vector.StringValue("naïve\x00"),
	} {
		if got := v.String(); got != want {
			t.Errorf("%s is spelled %q, want %q", v.Type, got, want)
		}
	}
}
