package tpch

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

var _ source.Table = Table{}

// data is columns by name: their stored integers, or their strings.
type data struct {
	ints map[string][]int64
	strs map[string][]string
}

func newData() data { return data{map[string][]int64{}, map[string][]string{}} }

func named(sf float64, name string) Table {
	tables := Tables(sf)
	return tables[slices.IndexFunc(tables, func(t Table) bool { return t.Name == name })]
}

// startScan starts a scan of the named columns, or of all.
func startScan(tb testing.TB, table Table, names ...string) (source.Scan, []vector.Field) {
	var req source.Request
	var fields []vector.Field
	for i, f := range table.Fields() {
		if len(names) == 0 || slices.Contains(names, f.Name) {
			req.Columns, fields = append(req.Columns, i), append(fields, f)
		}
	}
	scan, err := table.Scan(tb.Context(), req)
	if err != nil {
		tb.Fatal(err)
	}
	return scan, fields
}

// visit calls f with each column of each chunk of a morsel.
func visit(tb testing.TB, r source.Reader, morsel, columns int, f func(column int, v *vector.Vector)) {
	err := r.Seek(morsel)
	for err == nil {
		var from, to int
		if from, to, err = r.Next(); from == to {
			break
		}
		for i := 0; i < columns && err == nil; i++ {
			var v *vector.Vector
			if v, err = r.Column(i); err == nil {
				f(i, v)
			}
		}
	}
	if err != nil {
		tb.Error(err)
	}
}

// add reads a morsel into d, and checks each vector's type and bounds.
func (d data) add(t *testing.T, r source.Reader, morsel int, fields []vector.Field) {
	visit(t, r, morsel, len(fields), func(column int, v *vector.Vector) {
		name := fields[column].Name
		if v.Type != fields[column].Type {
			t.Errorf("%s: a vector of type %v", name, v.Type)
		}
		ints, strs := d.ints[name], d.strs[name]
		for i := range v.Len {
			if !v.IsFlat() && (v.Int(i) < v.Min || v.Int(i) > v.Max) {
				t.Errorf("%s: %d is outside the vector's bounds %v", name, v.Int(i), v.Bounds)
				return
			}
			if v.Type.IsString() {
				strs = append(strs, string(v.Str(i)))
			} else {
				ints = append(ints, v.Int(i))
			}
		}
		d.ints[name], d.strs[name] = ints, strs
	})
}

func (d data) read(t *testing.T, table Table, names ...string) data {
	scan, fields := startScan(t, table, names...)
	r := scan.NewReader(nil)
	for morsel := range scan.Morsels() {
		d.add(t, r, morsel, fields)
	}
	return d
}

func readAll(t *testing.T, sf float64) data {
	d := newData()
	for _, table := range Tables(sf) {
		d.read(t, table)
	}
	return d
}

func TestCardinalities(t *testing.T) {
	for _, sf := range []float64{0.001, 0.0375, 1} {
		want := map[string]float64{
			"region": 5, "nation": 25, "supplier": 10_000 * sf, "customer": 150_000 * sf, "part": 200_000 * sf,
			"partsupp": 800_000 * sf, "orders": 1_500_000 * sf, "lineitem": 6_000_000 * sf,
		}
		tables := Tables(sf)
		if len(tables) != len(want) {
			t.Fatalf("%d tables", len(tables))
		}
		for _, table := range tables {
			scan, _ := startScan(t, table)
			r, rows := scan.NewReader(nil), 0
			for morsel := range scan.Morsels() {
				visit(t, r, morsel, 1, func(_ int, v *vector.Vector) { rows += v.Len })
			}
			slack := 0.5
			if table.Name == "lineitem" {
				slack = 4 * 2 * math.Sqrt(want["orders"]) // an order's lines have a standard deviation of 2
			}
			if math.Abs(float64(rows)-want[table.Name]) > slack {
				t.Errorf("SF %v: %s has %d rows, want %v", sf, table.Name, rows, want[table.Name])
			}
			if got := table.Stats().Rows; got != int64(math.Round(want[table.Name])) {
				t.Errorf("SF %v: %s claims %d rows, want %v", sf, table.Name, got, want[table.Name])
			}
			if table.Produced() != int64(rows) {
				t.Errorf("SF %v: %s reports %d rows produced of %d", sf, table.Name, table.Produced(), rows)
			}
		}
	}
}

func TestStatedFactsHold(t *testing.T) {
	for _, sf := range []float64{1e-9, 0.003} {
		for _, table := range Tables(sf) {
			d := newData().read(t, table)
			for i, f := range table.Fields() {
				stats, ints, strs := table.Stats().Columns[i], d.ints[f.Name], d.strs[f.Name]
				if stats.Bounds != nil && !stats.Bounds.Contains(between(slices.Min(ints), slices.Max(ints))) {
					t.Errorf("SF %v: %s leaves its bounds", sf, f.Name)
				}
				if stats.Sorted && !slices.IsSorted(ints) {
					t.Errorf("SF %v: %s is not sorted", sf, f.Name)
				}
				if stats.Unique && len(histogram(ints))+len(histogram(strs)) != len(ints)+len(strs) {
					t.Errorf("SF %v: %s is not unique", sf, f.Name)
				}
			}
		}
	}
}

func TestDataDoesNotDependOnReaders(t *testing.T) {
	const sf = 0.045
	names := []string{"l_orderkey", "l_suppkey", "l_returnflag", "l_comment"}
	want := newData().read(t, named(sf, "lineitem"), names...)

	scan, fields := startScan(t, named(sf, "lineitem"), names...)
	parts := make([]data, scan.Morsels())
	if len(parts) < 3 {
		t.Fatalf("only %d morsels", len(parts))
	}
	var wg sync.WaitGroup
	for morsel := range parts {
		parts[morsel] = newData()
		wg.Go(func() { parts[morsel].add(t, scan.NewReader(nil), morsel, fields) })
	}
	wg.Wait()
	got := newData()
	for morsel, part := range parts {
		if keys := got.ints["l_orderkey"]; morsel > 0 && keys[len(keys)-1] == part.ints["l_orderkey"][0] {
			t.Errorf("morsel %d starts within an order", morsel)
		}
		for _, name := range names {
			got.ints[name] = append(got.ints[name], part.ints[name]...)
			got.strs[name] = append(got.strs[name], part.strs[name]...)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Error("a reader for each morsel makes other rows than one for all")
	}
	alone := newData().read(t, named(sf, "lineitem"), "l_suppkey")
	if !slices.Equal(alone.ints["l_suppkey"], want.ints["l_suppkey"]) {
		t.Error("a column depends on which others are read")
	}
}

func TestReadersReuseTheirBuffers(t *testing.T) {
	for _, table := range Tables(0.005) {
		scan, fields := startScan(t, table)
		r := scan.NewReader(nil)
		if n := testing.AllocsPerRun(1, func() { visit(t, r, 0, len(fields), func(int, *vector.Vector) {}) }); n > 0 {
			t.Errorf("%s: %v allocations in a second pass", table.Name, n)
		}
	}
}

func TestBadScaleFailsTheScan(t *testing.T) {
	for _, sf := range []float64{0, -1, math.NaN(), math.Inf(1), 1e6} {
		if _, err := Tables(sf)[0].Scan(t.Context(), source.Request{}); err == nil {
			t.Errorf("SF %v was accepted", sf)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	scan, err := named(1, "orders").Scan(ctx, source.Request{})
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	if _, _, err := scan.NewReader(nil).Next(); !errors.Is(err, context.Canceled) {
		t.Errorf("Next returned %v", err)
	}
}

// BenchmarkGenerate makes all of scale factor 1 on one core.
func BenchmarkGenerate(b *testing.B) {
	for b.Loop() {
		for _, table := range Tables(1) {
			scan, fields := startScan(b, table)
			r := scan.NewReader(nil)
			for morsel := range scan.Morsels() {
				visit(b, r, morsel, len(fields), func(int, *vector.Vector) {})
			}
		}
	}
}
