package vector_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// property runs round many times for each seed and type. It gives setUp an account,
// so that buffers are reused across rounds, and scrambled under the invariants tag.
func property(t *testing.T, setUp func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) (round func())) {
	for _, typ := range vectortest.Types {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(typ, "/seed=", seed), func(t *testing.T) {
				pool := memory.NewPool(1 << 30)
				budget := pool.NewBudget(memory.Limit{})
				defer pool.Trim()
				defer budget.Close()
				round := setUp(t, vectortest.New(seed), typ, budget.NewAccount(nil))
				for i := 0; i < 120 && !t.Failed(); i++ {
					round()
				}
			})
		}
	}
}

func checkMask(t *testing.T, what string, got vector.Mask, n int, has func(row int) bool) {
	t.Helper()
	want := make(vector.Mask, vector.MaskWords(n))
	for i := range n {
		if has(i) {
			want[i/64] |= 1 << (i % 64)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s of %d rows is %x, want %x", what, n, got, want)
	}
}

func span(g *vectortest.Gen, n int) (from, to int) {
	from = g.IntN(n + 1)
	return vectortest.Pick(g, from, from, 0), vectortest.Pick(g, from+g.IntN(n-from+1), n)
}

func randomRows(g *vectortest.Gen, of int) []uint32 {
	rows := make([]uint32, min(of, 1)*g.Len())
	for i := range rows {
		rows[i] = g.Uint32N(uint32(of))
	}
	return rows
}

func gather(values []vector.Value, rows []uint32) (out []vector.Value) {
	for _, row := range rows {
		out = append(out, values[row])
	}
	return out
}

func kept(values []vector.Value, keep vector.Mask) (out []vector.Value) {
	for i, x := range values {
		if keep.Has(i) {
			out = append(out, x)
		}
	}
	return out
}

func TestBuffer(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		b := &vector.Buffer{Account: a}
		return func() {
			v, want := g.Vector(typ, g.Len())
			vectortest.Check(t, v, want)
			from, to := span(g, v.Len)
			vectortest.Check(t, b.Slice(v, from, to), want[from:to])
			rows := randomRows(g, v.Len)
			vectortest.Check(t, b.Gather(v, rows), gather(want, rows))
			keep := g.Mask(v.Len)
			vectortest.Check(t, b.Compress(v, keep, keep.Count()), kept(want, keep))

			missing := g.Mask(len(rows))
			if v.Len == 0 {
				rows, missing = make([]uint32, 3), vector.Mask{0b111}
			}
			padded := make([]vector.Value, len(rows))
			for i, row := range rows {
				if missing.Has(i) {
					rows[i], padded[i] = 0, vector.NullValue(typ)
				} else {
					padded[i] = want[row]
				}
			}
			vectortest.Check(t, b.GatherOrNull(v, rows, missing), padded)

			for _, x := range g.Values(typ, 2) {
				vectortest.Check(t, b.Constant(x, v.Len), slices.Repeat([]vector.Value{x}, v.Len))
			}
			if typ.IsString() {
				flat := b.Flat(v)
				if vectortest.Check(t, flat, want); !flat.IsFlat() {
					t.Error("Flat kept the codes")
				}
				return
			}
			if !slices.EqualFunc(b.Int128s(v), want, func(x vector.Int128, w vector.Value) bool { return x == w.Num }) {
				t.Errorf("Int128s is wrong for width %d", v.Width)
			}
			if v.IsNarrow() && !slices.EqualFunc(b.Int64s(v), want, func(x int64, w vector.Value) bool { return x == w.Int() }) {
				t.Errorf("Int64s is wrong for width %d", v.Width)
			}
		}
	})
}

func TestBools(t *testing.T) {
	g, b := vectortest.New(1), new(vector.Buffer)
	for range 50 {
		want := make([]vector.Value, g.Len())
		truth, nulls := g.Mask(len(want)), g.Mask(len(want))
		for i := range want {
			want[i] = vector.BoolValue(truth.Has(i))
			want[i].Null = nulls.Has(i)
		}
		vectortest.Check(t, b.Bools(truth, nulls, len(want)), want)
	}
}

func TestBatches(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		buffer := &vector.BatchBuffer{Account: a}
		return func() {
			types := slices.Repeat([]vector.Type{typ}, g.IntN(3))
			in, want := &vector.Batch{Len: g.Len()}, make([][]vector.Value, len(types))
			for c := range types {
				want[c] = g.Values(typ, in.Len)
				in.Cols = append(in.Cols, g.Encode(typ, want[c]))
			}
			check := func(got *vector.Batch, n int, pick func([]vector.Value) []vector.Value) {
				t.Helper()
				if got.Len != n || len(got.Cols) != len(types) {
					t.Fatalf("%d rows and %d columns, want %d and %d", got.Len, len(got.Cols), n, len(types))
				}
				for c, v := range got.Cols {
					vectortest.Check(t, v, pick(want[c]))
				}
			}
			from, to := span(g, in.Len)
			rows, keep := randomRows(g, in.Len), g.Mask(in.Len)
			check(buffer.Slice(in, from, to), to-from, func(w []vector.Value) []vector.Value { return w[from:to] })
			check(buffer.Gather(in, rows), len(rows), func(w []vector.Value) []vector.Value { return gather(w, rows) })
			check(buffer.Select(in, keep), keep.Count(), func(w []vector.Value) []vector.Value { return kept(w, keep) })

			builder := vector.NewBatchBuilder(types, a)
			builder.Append(in)
			builder.Reset()
			builder.AppendRange(in, from, to)
			builder.Append(in)
			check(builder.Batch(), to-from+in.Len, func(w []vector.Value) []vector.Value { return slices.Concat(w[from:to], w) })
		}
	})
}

func TestBuilder(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		b := vector.NewBuilder(typ, a)
		return func() {
			b.Reset()
			var want []vector.Value
			for range g.IntN(5) {
				if v, values := g.Vector(typ, g.Len()); g.IntN(4) > 0 {
					from, to := span(g, v.Len)
					b.AppendRange(v, from, to)
					want = append(want, values[from:to]...)
				} else {
					for _, x := range values {
						b.AppendValue(x)
					}
					want = append(want, values...)
				}
				if g.IntN(2) == 0 {
					vectortest.Check(t, b.Vector(), want)
				}
			}
			if vectortest.Check(t, b.Vector(), want); b.Vector().Dict != nil && !b.Vector().Dict.Lasting {
				t.Error("kept codes into a dictionary that does not last")
			}
		}
	})
}

func TestLayout(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		scratch := &vector.Buffer{Account: a}
		return func() {
			included, merged := vector.NewLayout(typ), vector.NewLayout(typ)
			var parts []*vector.Vector
			var want []vector.Value
			for range g.IntN(4) {
				v, values := g.Vector(typ, g.Len())
				vectortest.Check(t, vector.Compact(v), values)
				included.Include(v)
				own := vector.NewLayout(typ)
				own.Include(v)
				merged.Merge(&own)
				// Operators merge the layouts of pages, and put what they read from them.
				parts, want = append(parts, vectortest.Pick(g, v, vector.Compact(v))), append(want, values...)
			}
			if included != merged || merged.Size()%8 != 0 {
				t.Fatalf("Include gave %+v, and Merge %+v of %d bytes", included, merged, merged.Size())
			}
			block, at := slices.Repeat([]byte{0xEE}, merged.Size()+8), 0
			for _, v := range parts {
				merged.Put(block, at, v, scratch)
				at += v.Len
			}
			if past := block[merged.Size():]; slices.Min(past) != 0xEE || slices.Max(past) != 0xEE {
				t.Error("Put wrote past the column")
			}
			view := merged.View(slices.Clone(block[:merged.Size()]))
			if vectortest.Check(t, &view, want); view.Dict != nil && !view.Dict.Lasting {
				t.Error("kept codes into a dictionary that does not last")
			}
		}
	})
}

func TestCompactNarrows(t *testing.T) {
	for span, width := range map[int64]int{0: 0, 255: 1, 256: 2, 65535: 2, 65536: 4, 1<<32 - 1: 4, 1 << 32: 8} {
		v, ints := new(vector.Buffer).NewInts(vector.BigInt.Type(), 2)
		ints[0], ints[1], v.Bounds = -7, span-7, vector.Bounds{Min: math.MinInt64, Max: math.MaxInt64}
		if got := vector.Compact(v); got.Width != width || got.Size() != 2*width {
			t.Errorf("a span of %d takes width %d, want %d", span, got.Width, width)
		}
	}
}

func TestLayoutForgetsDecodedDictionaries(t *testing.T) {
	var layouts [2]vector.Layout
	for i := range layouts {
		layouts[i].Include(new(vector.Buffer).Constant(vector.StringValue("same"), 3))
	}
	if layouts[0] != layouts[1] {
		t.Errorf("%+v and %+v differ", layouts[0], layouts[1])
	}
}

func TestInRangeAndInSet(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, _ *memory.Account) func() {
		return func() {
			v, _ := g.Vector(typ, max(g.Len(), 1))
			if v.IsFlat() || v.IsWide() {
				return
			}
			point := func() int64 {
				near := vectortest.Pick(g, v.Int(g.IntN(v.Len)), v.Int(g.IntN(v.Len)), v.Min, v.Max, v.Base, math.MinInt64, int64(g.Uint64()))
				return near + g.Int64N(3) - 1
			}
			for range 30 {
				r, got := vector.Bounds{Min: point(), Max: point()}, g.Mask(v.Len)
				v.InRange(got, r)
				what := fmt.Sprintf("InRange(%v) of width %d, base %d and bounds %v", r, v.Width, v.Base, v.Bounds)
				checkMask(t, what, got, v.Len, func(i int) bool { return r.Min <= v.Int(i) && v.Int(i) <= r.Max })

				size := g.Len()
				set, origin := g.Mask(size), min(point()-g.Int64N(100), math.MaxInt64-int64(size))
				v.InSet(got, set, origin)
				checkMask(t, "InSet", got, v.Len, func(i int) bool {
					x := v.Int(i)
					return x >= origin && x < origin+int64(size) && set.Has(int(x-origin))
				})
			}
		}
	})
}

// twins returns two columns that agree in about half of their rows.
func twins(g *vectortest.Gen, typ vector.Type, n int) (left, right []vector.Value) {
	left, right = g.Values(typ, n), g.Values(typ, n)
	for i := range g.Mask(n).All() {
		right[i].Num, right[i].Str = left[i].Num, left[i].Str
	}
	return left, right
}

func order(a, b vector.Value) int {
	return slices.Compare([]byte(a.Str), []byte(b.Str)) + a.Num.Big().Cmp(b.Num.Big())
}

func same(a, b vector.Value) bool { return a.Null == b.Null && (a.Null || a == b) }

func TestComparer(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		c := vector.NewComparer(a)
		return func() {
			n := g.Len()
			x, y := twins(g, typ, n)
			left, right, got := g.Encode(typ, x), g.Encode(typ, y), g.Mask(n)
			c.Equal(got, left, right)
			checkMask(t, "Equal", got, n, func(i int) bool { return order(x[i], y[i]) == 0 })
			c.Less(got, left, right)
			checkMask(t, "Less", got, n, func(i int) bool { return order(x[i], y[i]) < 0 })
			c.Same(got, left, right)
			checkMask(t, "Same", got, n, func(i int) bool { return same(x[i], y[i]) })
			for i := range n {
				j := vectortest.Pick(g, i, g.IntN(n))
				if want := order(x[i], y[j]); vector.CompareRows(left, i, right, j) != want || x[i].Compare(y[j]) != want {
					t.Fatalf("%q against %q is not %d", x[i], y[j], want)
				}
				if want := same(x[i], y[j]); vector.SameRows([]*vector.Vector{left, left}, i, []*vector.Vector{right, right}, j) != want {
					t.Fatalf("SameRows of %q and %q is not %t", x[i], y[j], want)
				}
			}
		}
	})
}

func TestHashesFollowValues(t *testing.T) {
	property(t, func(t *testing.T, g *vectortest.Gen, typ vector.Type, a *memory.Account) func() {
		h := &vector.Hasher{Account: a}
		return func() {
			n := g.Len()
			var left, right []*vector.Vector
			differs := make([]bool, n)
			for range g.IntN(3) {
				x, y := twins(g, typ, n)
				left, right = append(left, g.Encode(typ, x)), append(right, g.Encode(typ, y))
				for i := range n {
					differs[i] = differs[i] || !same(x[i], y[i])
				}
			}
			hashes := slices.Clone(h.Hash(left, n))
			for i, hash := range h.Hash(right, n) {
				if (hash != hashes[i]) != differs[i] {
					t.Fatalf("row %d differs: %t, but hashes to %x and %x", i, differs[i], hashes[i], hash)
				}
			}
			if collided := (&vector.Hasher{Collide: true}).Hash(left, n); len(slices.Compact(collided)) != min(n, 1) {
				t.Error("Collide left hashes that differ")
			}
		}
	})
}

// Tables and partitions take their bits from all over a hash.
func TestHashesSpreadRegularKeys(t *testing.T) {
	const n = 1 << 14
	ints := func(value func(i int64) int64) *vector.Vector {
		b := vector.NewBuilder(vector.BigInt.Type(), nil)
		for i := range int64(n) {
			b.AppendInt(value(i))
		}
		return b.Vector()
	}
	dense := ints(func(i int64) int64 { return i })
	for name, cols := range map[string][]*vector.Vector{
		"dense":     {dense},
		"high bits": {ints(func(i int64) int64 { return i << 48 })},
		"twice":     {dense, dense},
		"grid":      {ints(func(i int64) int64 { return i / 128 }), ints(func(i int64) int64 { return i % 128 })},
	} {
		hashes := new(vector.Hasher).Hash(cols, n)
		for shift := 0; shift < 64; shift += 4 {
			var counts [16]int
			for _, hash := range hashes {
				counts[hash>>shift&15]++
			}
			// A count is 1,024 with a standard deviation of 31.
			if slices.Min(counts[:]) < 1024-6*31 || slices.Max(counts[:]) > 1024+6*31 {
				t.Errorf("%s: the four bits from %d fall as %v", name, shift, counts)
			}
		}
		if slices.Sort(hashes); len(slices.Compact(hashes)) != n {
			t.Errorf("%s: hashes collide", name)
		}
	}
}

func TestMask(t *testing.T) {
	g := vectortest.New(1)
	for range 300 {
		n := g.Len()
		a, b := g.Mask(n), vectortest.Pick(g, g.Mask(n), g.Mask(n), nil)
		check := func(what string, op func(m vector.Mask), has func(i int) bool) {
			m := slices.Clone(a)
			op(m)
			checkMask(t, what, m, n, has)
		}
		check("And", func(m vector.Mask) { m.And(b) }, func(i int) bool { return a.Has(i) && b.Has(i) })
		check("AndNot", func(m vector.Mask) { m.AndNot(b) }, func(i int) bool { return a.Has(i) && !b.Has(i) })
		check("Or", func(m vector.Mask) { m.Or(b) }, func(i int) bool { return a.Has(i) || b.Has(i) })
		check("Not", func(m vector.Mask) { m.Not(n) }, func(i int) bool { return !a.Has(i) })
		check("Fill", func(m vector.Mask) { m.Fill(n) }, func(int) bool { return true })
		if n > 0 {
			row := g.IntN(n)
			check("Set", func(m vector.Mask) { m.Set(row) }, func(i int) bool { return a.Has(i) || i == row })
			check("Unset", func(m vector.Mask) { m.Unset(row) }, func(i int) bool { return a.Has(i) && i != row })
		}
		var rows []int
		for i := range n {
			if b.Has(i) {
				rows = append(rows, i)
			}
		}
		if !slices.Equal(slices.Collect(b.All()), rows) || b.Count() != len(rows) || b.Any() != (len(rows) > 0) {
			t.Errorf("%x does not list as %v", b, rows)
		}
	}
}

func TestDictionary(t *testing.T) {
	v := vector.FlatVector(vector.Varchar.Type(), []uint32{0, 1, 1, 3, 4}, []byte("bddb"))
	d, codes := vector.NewDictionary(&v)
	vectortest.Check(t, &d.Values, []vector.Value{vector.StringValue(""), vector.StringValue("b"), vector.StringValue("dd")})
	if !slices.Equal(codes, []uint32{1, 0, 2, 1}) {
		t.Errorf("the codes are %v", codes)
	}
	for s, want := range map[string]string{"": "0 true", "a": "1 false", "b": "1 true", "d": "2 false", "dd": "2 true", "e": "3 false"} {
		if got := fmt.Sprint(d.Search([]byte(s))); got != want {
			t.Errorf("Search(%q) = %s, want %s", s, got, want)
		}
	}
}
