package runtimefilter

import (
	"math"
	"slices"
	"testing"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

var (
	bigInt   = vector.BigInt.Type()
	generous = Limits{Bytes: 1 << 20, BloomRows: math.MaxInt}
)

func build(keys Keys, limits Limits, cols ...*vector.Vector) *Filter {
	b := NewBuilder(keys, limits, nil, &vector.Hasher{})
	if b.NeedsKeys() {
		b.Add(cols, cols[0].Len)
	}
	return b.Filter()
}

func passing(f *Filter, cols ...*vector.Vector) vector.Mask {
	channel := &Channel{}
	channel.Publish(f)
	n := cols[0].Len
	passed := make(vector.Mask, vector.MaskWords(n))
	Applied{Channel: channel}.NewTester(&vector.Hasher{}).Test(passed, cols, n)
	return passed
}

func column(values ...int64) *vector.Vector {
	v, ints := new(vector.Buffer).NewInts(bigInt, len(values))
	copy(ints, values)
	v.Bounds = vector.Bounds{Min: slices.Min(values), Max: slices.Max(values)}
	return v
}

func multiples(n int, of, plus int64) *vector.Vector {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)*of + plus
	}
	return column(values...)
}

func TestNoFalseNegatives(t *testing.T) {
	kinds := map[Kind]int{}
	for seed := range uint64(3000) {
		g := vectortest.New(seed)
		built, probed := 1+g.IntN(vectortest.Pick(g, 5, 300)), 1+g.IntN(200)
		keys := Keys{Rows: built, Bounds: Everything, Nulls: g.IntN(2) == 0}
		var buildCols, probeCols []*vector.Vector
		rows := make([][2]vector.Value, built+probed)
		for c := range vectortest.Pick(g, 1, 1, 1, 2) {
			typ := vectortest.Pick(g, append(vectortest.Types, bigInt, bigInt)...)
			values := g.Values(typ, built+probed)
			for i := built; i < len(values); i += 2 {
				values[i] = values[g.IntN(built)]
			}
			buildCols, probeCols = append(buildCols, g.Encode(typ, values[:built])), append(probeCols, g.Encode(typ, values[built:]))
			for i, v := range values {
				if rows[i][c] = v; v.Null {
					rows[i][c] = vector.NullValue(typ)
				}
			}
		}
		if len(buildCols) == 1 && buildCols[0].IsNarrow() {
			keys.Bounds = buildCols[0].Bounds
		}
		f := build(keys, vectortest.Pick(g, generous, generous, Limits{}, Limits{Bytes: 1 << 20, BloomRows: 1000, NoBitmap: true}), buildCols...)
		kinds[f.Kind()]++

		passed := passing(f, probeCols...)
		for i, row := range rows[built:] {
			isNull := row[0].Null || row[1].Null
			matches := slices.Contains(rows[:built], row) && (keys.Nulls || !isNull)
			if matches && !passed.Has(i) {
				t.Fatalf("seed %d: the %s filter drops %v", seed, f.Kind(), row)
			}
			if f.Kind() == Exact && probeCols[0].IsNarrow() && !isNull && !matches && passed.Has(i) {
				t.Fatalf("seed %d: the exact filter passes %v", seed, row)
			}
			if x, fits := row[0].Num.Int64(); matches && fits && f.Excludes(vector.Bounds{Min: x, Max: x}) {
				t.Fatalf("seed %d: the %s filter excludes the zone of %v", seed, f.Kind(), row)
			}
		}
	}
	if len(kinds) != 4 {
		t.Errorf("only these kinds were made: %v", kinds)
	}
}

func TestKindsAndTheZonesTheyExclude(t *testing.T) {
	const far = 1 << 40
	for _, test := range []struct {
		kind           Kind
		keys           *vector.Vector
		limits         Limits
		kept, excluded []vector.Bounds
	}{
		{MinMax, column(10, 5000), Limits{}, zones(0, 10, 20, 30, 5000, far), zones(-far, 9, 5001, far)},
		{Exact, column(-10, 5000), generous, zones(-far, -10, 4000, 5000, -far, far), zones(-far, -11, 200, 4000, 5001, far)},
		{InList, column(-far, 7, 8, far), generous, zones(-far, -far, 0, 7, 8, 9, 9, far), zones(1-far, 6, 9, far-1)},
		{Bloom, multiples(100, far, 0), generous, zones(far, far, 1, far), zones(1, far-1, 100*far, math.MaxInt64)},
		{Bloom, multiples(5000, far, 0), generous, zones(far, far, -far, 0), zones(math.MinInt64, -1)},
		{MinMax, multiples(5000, far, 0), Limits{Bytes: 1 << 20, BloomRows: 4999}, zones(1, 2), zones(-2, -1)},
	} {
		keys := Keys{Rows: test.keys.Len, Bounds: test.keys.Bounds}
		f := build(keys, test.limits, test.keys)
		keys.Nulls = true
		withNulls := build(keys, test.limits, test.keys)
		if f.Kind() != test.kind {
			t.Errorf("got a %s filter, want %s", f.Kind(), test.kind)
		}
		for _, zone := range slices.Concat(test.kept, test.excluded) {
			if got := f.Excludes(zone); got != slices.Contains(test.excluded, zone) || withNulls.Excludes(zone) {
				t.Errorf("the %s filter excludes %v: %t, and with NULLs: %t", f.Kind(), zone, got, withNulls.Excludes(zone))
			}
		}
	}
}

// zones takes the ends of each in turn.
func zones(ends ...int64) (all []vector.Bounds) {
	for pair := range slices.Chunk(ends, 2) {
		all = append(all, vector.Bounds{Min: pair[0], Max: pair[1]})
	}
	return all
}

func TestListClosesTheSmallestGaps(t *testing.T) {
	values := []int64{100, 1, 2, 2, 10, math.MinInt64, 13, math.MaxInt64}
	for maxRanges, want := range map[int][]vector.Bounds{
		0: {Everything},
		4: zones(math.MinInt64, math.MinInt64, 1, 13, 100, 100, math.MaxInt64, math.MaxInt64),
		9: zones(math.MinInt64, math.MinInt64, 1, 2, 10, 10, 13, 13, 100, 100, math.MaxInt64, math.MaxInt64),
	} {
		if got := List(slices.Clone(values), maxRanges).ranges; !slices.Equal(got, want) {
			t.Errorf("in %d ranges: got %v, want %v", maxRanges, got, want)
		}
	}
}

func TestNothingAndNoFilter(t *testing.T) {
	v := column(0, 1, math.MinInt64)
	if f := List(nil, 1); !f.IsEmpty() || passing(f, v).Any() {
		t.Error("an empty list passes rows")
	}
	if passing(nil, v).Count() != v.Len {
		t.Error("a channel without a filter drops rows")
	}
}

func TestAFilterThatIsRefusedMemoryTestsTheRange(t *testing.T) {
	budget := memory.NewPool(1 << 10).NewBudget(memory.Limit{})
	defer budget.Close()
	b := NewBuilder(Keys{Rows: 1000, Bounds: vector.Bounds{Max: 1 << 20}}, generous, budget.NewAccount(nil), &vector.Hasher{})
	if got := passing(b.Filter(), column(-1, 0, 1<<20, 1<<21)); b.NeedsKeys() || got[0] != 0b0110 {
		t.Errorf("the %s filter passes the rows %b", b.Filter().Kind(), got)
	}
}

func TestBloomBitsAreTheLibrarys(t *testing.T) {
	const n = 8000
	members, strangers := multiples(n, 1<<40, 0), multiples(n, 1<<40, 1)
	f := build(Keys{Rows: n, Bounds: Everything}, generous, members)
	for _, v := range []*vector.Vector{members, strangers} {
		passed := passing(f, v)
		for i, hash := range new(vector.Hasher).Hash([]*vector.Vector{v}, n) {
			locations := kernel.BloomLocations(hash, len(f.bloom.BitSet().Words()))
			if want := f.bloom.TestLocations(locations[:]); passed.Has(i) != want {
				t.Fatalf("%d passes: %t, but the library says %t", v.Int(i), passed.Has(i), want)
			}
		}
		if count := passed.Count(); v == members && count != n || v == strangers && count > n/100 {
			t.Errorf("%d of %d keys pass", count, n)
		}
	}
}
