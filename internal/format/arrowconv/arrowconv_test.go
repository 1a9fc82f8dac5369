package arrowconv

import (
	"math"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/vector"
)

func convert(t *testing.T, v *vector.Vector) arrow.Array {
	t.Helper()
	c := Converter{Schema: Schema([]vector.Field{{Name: "v", Type: v.Type}})}
	record, err := c.Record(&vector.Batch{Len: v.Len, Cols: []*vector.Vector{v}})
	if err != nil {
		t.Fatal(err)
	}
	if got := SQLType(record.Column(0).DataType()); got != v.Type {
		t.Errorf("%v came back as %v", v.Type, got)
	}
	return record.Column(0)
}

func TestEveryFormRoundTrips(t *testing.T) {
	for seed := range uint64(600) {
		g := vectortest.New(seed)
		v, _ := g.Vector(vectortest.Pick(g, vectortest.Types...), max(g.Len(), 1))
		a := convert(t, v)
		for i := range v.Len {
			if got, want := Value(a, i), v.Value(i); got != want {
				t.Fatalf("seed %d, row %d: got %v, want %v", seed, i, got, want)
			}
		}
	}
}

// TestEveryType reads arrays as Arrow itself prints them.
func TestEveryType(t *testing.T) {
	for _, test := range []struct {
		kind   vector.Kind
		stored [2]int64
		want   string
	}{
		{vector.Boolean, [2]int64{1, 0}, "bool true false"},
		{vector.TinyInt, [2]int64{-128, 127}, "int8 -128 127"},
		{vector.SmallInt, [2]int64{-300, -299}, "int16 -300 -299"},
		{vector.Int, [2]int64{math.MinInt32, math.MaxInt32}, "int32 -2147483648 2147483647"},
		{vector.Float, [2]int64{vector.EncodeFloat(-1.5), vector.EncodeFloat(0)}, "float32 -1.5 0"},
		{vector.Double, [2]int64{vector.EncodeFloat(math.NaN()), vector.EncodeFloat(-1e300)}, "float64 NaN -1e+300"},
		{vector.Date, [2]int64{-1, 31}, "date32 1969-12-31 1970-02-01"},
		{vector.Time, [2]int64{1, 3_600_000_000}, "time64[us] 00:00:00.000001 01:00:00.000000"},
		{vector.Datetime, [2]int64{-1_000_000, 1}, "timestamp[us] 1969-12-31 23:59:59Z 1970-01-01 00:00:00.000001Z"},
	} {
		b := vector.NewBuilder(test.kind.Type(), nil)
		b.AppendInt(test.stored[0])
		b.AppendNull()
		b.AppendInt(test.stored[1])
		v := vector.Compact(b.Vector())
		a := convert(t, v)
		if got := a.DataType().String() + " " + a.ValueStr(0) + " " + a.ValueStr(2); got != test.want || !a.IsNull(1) || a.NullN() != 1 {
			t.Errorf("got %s in %v, want %s around a NULL", got, a, test.want)
		}
		for i := range v.Len {
			if got := Value(a, i); got != v.Value(i) {
				t.Errorf("got %v, want %v", got, v.Value(i))
			}
		}
	}
	var buffer vector.Buffer
	if a := convert(t, buffer.Constant(vector.NullValue(vector.Null.Type()), 2)); !Value(a, 1).Null {
		t.Errorf("got %v, want NULLs", a)
	}
}

func TestTooMuchText(t *testing.T) {
	var buffer vector.Buffer
	v := buffer.Constant(vector.StringValue(string(make([]byte, 1<<20))), 2048)
	c := Converter{Schema: Schema([]vector.Field{{Type: v.Type}})}
	if _, err := c.Record(&vector.Batch{Len: v.Len, Cols: []*vector.Vector{v}}); err != errTooMuchText {
		t.Errorf("got %v", err)
	}
}
