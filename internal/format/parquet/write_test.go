package parquet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/spillway/spillway/internal/storage"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// everyType returns a stored table with columns of each type, and their values.
func everyType(t testing.TB, rows int) (source.Table, [][]vector.Value) {
	number := func(typ vector.Type, f func(row int64) int64) func(int64) vector.Value {
		return func(row int64) vector.Value { return vector.IntValue(typ, f(row)) }
	}
	small := func(row int64) int64 { return row%199 - 99 }
	scattered := func(row int64) int64 { return row * 0x1E3779B97F4A7C15 }
	generators := []func(int64) vector.Value{
		func(row int64) vector.Value { return vector.BoolValue(row%3 == 0) },
		number(vector.TinyInt.Type(), small), number(vector.SmallInt.Type(), small), number(vector.Date.Type(), small),
		number(vector.Int.Type(), func(row int64) int64 { return scattered(row) >> 32 }),
		number(vector.BigInt.Type(), scattered), number(vector.BigInt.Type(), func(int64) int64 { return math.MaxInt64 }),
		number(vector.DecimalType(9, 2), small), number(vector.DecimalType(18, 0), small), number(vector.DecimalType(30, 4), scattered),
		func(row int64) vector.Value {
			return vector.Value{Type: vector.DecimalType(38, 1), Num: vector.Int128{Hi: small(row), Lo: uint64(row)}}
		},
		number(vector.Float.Type(), func(row int64) int64 { return vector.EncodeFloat(float64(small(row)) / 4) }),
		func(row int64) vector.Value { return vector.FloatValue(math.Sqrt(float64(row - 3))) },
		number(vector.Time.Type(), func(row int64) int64 { return row * 1001 }),
		number(vector.Datetime.Type(), func(row int64) int64 { return scattered(row) >> 12 }),
		func(row int64) vector.Value { return vector.StringValue(fmt.Sprint("ü", row%5)) },
		func(row int64) vector.Value { return vector.StringValue(fmt.Sprint(row)) },
		func(row int64) vector.Value {
			return vector.Value{Type: vector.Varbinary.Type(), Str: strings.Repeat("\xff", int(row%3))}
		},
		func(int64) vector.Value { return vector.NullValue(vector.Varchar.Type()) },
	}
	batch, values, fields := &vector.Batch{Len: rows}, make([][]vector.Value, len(generators)), []vector.Field{}
	for i, at := range generators {
		builder := vector.NewBuilder(at(0).Type, nil)
		for row := range int64(rows) {
			x := at(row)
			if row%9 == 4 && row < 40_000 || row/40_000 == 1 && i%2 == 0 {
				x = vector.NullValue(x.Type)
			}
			builder.AppendValue(x)
			values[i] = append(values[i], x)
		}
		batch.Cols, fields = append(batch.Cols, builder.Vector()), append(fields, vector.Field{Name: fmt.Sprint("c", i), Type: at(0).Type})
	}
	table := storage.NewTable(fields, nil, memory.NewPool(1<<30))
	w := table.NewWriter(nil, 1)
	if err := errors.Join(w.Append(batch), w.Commit()); err != nil {
		t.Fatal(err)
	}
	return table.Snapshot(), values
}

func TestRoundTrip(t *testing.T) {
	for _, rows := range []int{0, 1, 1000, writtenGroupRows + 77} {
		stored, want := everyType(t, rows)
		path := filepath.Join(t.TempDir(), "out.parquet")
		if err := Write(t.Context(), path, stored); err != nil {
			t.Fatal(err)
		}
		table := open(t, path)
		if !slices.Equal(table.Fields(), stored.Fields()) {
			t.Fatalf("got fields %v, want %v", table.Fields(), stored.Fields())
		}
		for i, f := range table.Fields() {
			if got, err := readColumn(table, f.Name); err != nil || !slices.Equal(got, want[i]) {
				t.Errorf("%d rows: %v differs; error %v", rows, f, err)
			}
		}
	}
}

func TestAnotherLibraryReadsWhatIsWritten(t *testing.T) {
	type row struct {
		Small *int32  `parquet:"c3,date"`
		Big   *int64  `parquet:"c5"`
		Word  *string `parquet:"c15"`
	}
	stored, want := everyType(t, 1000)
	path := filepath.Join(t.TempDir(), "out.parquet")
	if err := Write(t.Context(), path, stored); err != nil {
		t.Fatal(err)
	}
	rows := must(parquetgo.ReadFile[row](path))
	for i, x := range want[3] {
		if r := rows[i]; x.Null != (r.Small == nil) || !x.Null && int64(*r.Small) != x.Int() || text(r.Big) != want[5][i].String() || text(r.Word) != want[15][i].String() {
			t.Fatalf("row %d is %s, %s, %s", i, text(r.Small), text(r.Big), text(r.Word))
		}
	}
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	path := writeFile(t, []byte("old"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Write(ctx, path, source.Series(1, 10, 1))
	if left := must(os.ReadDir(filepath.Dir(path))); !errors.Is(err, context.Canceled) || len(left) != 1 || string(must(os.ReadFile(path))) != "old" {
		t.Errorf("error %v, files %v", err, left)
	}
}

func BenchmarkRead(b *testing.B) {
	stored, _ := everyType(b, 4*writtenGroupRows)
	path := filepath.Join(b.TempDir(), "out.parquet")
	if err := Write(b.Context(), path, stored); err != nil {
		b.Fatal(err)
	}
	budget := memory.NewPool(1 << 30).NewBudget(memory.Limit{})
	defer budget.Close()
	for b.Loop() {
		if err := source.Each(b.Context(), open(b, path), budget.NewAccount(nil), func(*vector.Batch) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
