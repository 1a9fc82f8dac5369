package source

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/spillway/spillway/vector"
)

// count lists a series with arithmetic that cannot overflow.
func count(first, last, step int64) (values []int64) {
	for x := big.NewInt(first); x.Cmp(big.NewInt(last)) != big.NewInt(step).Sign(); x.Add(x, big.NewInt(step)) {
		values = append(values, x.Int64())
	}
	return values
}

func appendInts(t *testing.T, values []int64, v *vector.Vector) []int64 {
	t.Helper()
	for i := range v.Len {
		if x := v.Int(i); x < v.Min || x > v.Max {
			t.Fatalf("%d is outside %v", x, v.Bounds)
		}
		values = append(values, v.Int(i))
	}
	return values
}

func TestSeries(t *testing.T) {
	const lo, hi = math.MinInt64, math.MaxInt64
	for _, c := range [][3]int64{
		{1, 1, 1}, {1, 1, -1}, {2, 1, 1}, {1, 2, -1}, {1, 100_000, 1}, {1, 32_769, 1}, {50, -300_000, -7},
		{lo, hi, hi}, {hi, lo, lo}, {lo, hi, 1 << 48}, {hi - 5, hi, 2}, {lo + 5, lo, -1},
	} {
		table, want := Series(c[0], c[1], c[2]), count(c[0], c[1], c[2])
		var got []int64
		err := Each(t.Context(), table, nil, func(b *vector.Batch) error {
			got = appendInts(t, got, b.Cols[0])
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v: got %d rows, want %d; error %v", c, len(got), len(want), err)
		}
		stats := table.Stats()
		if stats.Rows != int64(len(want)) || stats.Columns[0].Sorted != slices.IsSorted(want) {
			t.Errorf("%v: statistics %+v", c, stats)
		}
		if len(want) == 0 {
			continue
		}
		if bounds := *stats.Columns[0].Bounds; bounds != (vector.Bounds{Min: slices.Min(want), Max: slices.Max(want)}) {
			t.Errorf("%v: bounds %v", c, bounds)
		}
		if sample := appendInts(t, nil, stats.Sample.Cols[0]); len(want) <= seriesSampleRows && !slices.Equal(sample, want) {
			t.Errorf("%v: sample %v", c, sample)
		}
	}
}

func TestSeriesRanges(t *testing.T) {
	for _, c := range []struct {
		table  Table
		bounds vector.Bounds
		want   []int64
	}{
		{Series(math.MinInt64, math.MaxInt64, 1), vector.Bounds{Min: -1, Max: 1}, []int64{-1, 0, 1}},
		{Series(100, 0, -10), vector.Bounds{Min: 15, Max: 45}, []int64{40, 30, 20}},
		{Series(0, 100, 10), vector.Bounds{Min: 90, Max: 900}, []int64{90, 100}},
		{Series(0, 100, 10), vector.Bounds{Min: 11, Max: 19}, nil},
		{Series(0, 100, 10), vector.Bounds{Min: 101, Max: 200}, nil},
	} {
		scan, err := c.table.Scan(t.Context(), Request{Columns: []int{0}, Ranges: []Range{{Bounds: c.bounds}}})
		if err != nil {
			t.Fatal(err)
		}
		var got []int64
		for morsel := range scan.Morsels() {
			got = appendInts(t, got, firstChunk(t, scan, morsel))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.bounds, got, c.want)
		}
	}
}

func firstChunk(t *testing.T, scan Scan, morsel int) *vector.Vector {
	t.Helper()
	r := scan.NewReader(nil)
	seekErr := r.Seek(morsel)
	_, _, nextErr := r.Next()
	v, err := r.Column(0)
	if err := errors.Join(seekErr, nextErr, err); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSeriesOfAllIntegers(t *testing.T) {
	table := Series(math.MinInt64, math.MaxInt64, 1)
	scan, err := table.Scan(t.Context(), Request{Columns: []int{0}})
	if err != nil {
		t.Fatal(err)
	}
	if scan.Morsels() != seriesMorsels || table.Stats().Rows != math.MaxInt64 {
		t.Fatalf("%d morsels, %d rows", scan.Morsels(), table.Stats().Rows)
	}
	if middle := firstChunk(t, scan, seriesMorsels/2).Int(0); middle != 0 {
		t.Errorf("the second half starts at %d", middle)
	}
}

func TestSeriesRefusesStepZero(t *testing.T) {
	if _, err := Series(1, 2, 0).Scan(t.Context(), Request{}); err == nil {
		t.Error("no error")
	}
}
