package storage

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// generator defines a column by its value in each row.
type generator struct {
	name string
	at   func(row int) vector.Value
}

func ints(name string, f func(row int) int64) generator {
	return generator{name, func(row int) vector.Value { return vector.IntValue(vector.BigInt.Type(), f(row)) }}
}

func texts(name string, f func(row int) string) generator {
	return generator{name, func(row int) vector.Value { return vector.StringValue(f(row)) }}
}

func (g generator) nullIf(null func(row int) bool) generator {
	return generator{g.name + " or NULL", func(row int) vector.Value {
		if x := g.at(row); null(row) {
			return vector.NullValue(x.Type)
		}
		return g.at(row)
	}}
}

func scatter(row int) int64 { return int64(uint64(row) * 0x9E3779B97F4A7C15) }

var rowNumber = ints("row", func(row int) int64 { return int64(row) })

func batchOf(columns []generator, from, to int) *vector.Batch {
	b := &vector.Batch{Len: to - from}
	for _, g := range columns {
		builder := vector.NewBuilder(g.at(0).Type, nil)
		for row := from; row < to; row++ {
			builder.AppendValue(g.at(row))
		}
		b.Cols = append(b.Cols, builder.Vector())
	}
	return b
}

// coded returns the strings of v over a dictionary of their own.
func coded(v *vector.Vector) *vector.Vector {
	d, codes := vector.NewDictionary(v)
	return &vector.Vector{
		Type: v.Type, Len: v.Len, Nulls: v.Nulls, Dict: d,
		Width: 4, Data: memory.Cast[byte](codes), Bounds: vector.Bounds{Max: int64(d.Len() - 1)},
	}
}

// fixture is a table whose pool must balance when the test ends.
type fixture struct {
	*Table
	t       testing.TB
	columns []generator
	budget  *memory.Budget
	account *memory.Account
}

func newFixture(t testing.TB, poolBytes int64, columns ...generator) *fixture {
	var fields []vector.Field
	for _, g := range columns {
		fields = append(fields, vector.Field{Name: g.name, Type: g.at(0).Type})
	}
	pool := memory.NewPool(poolBytes)
	f := &fixture{Table: NewTable(fields, nil, pool), t: t, columns: columns, budget: pool.NewBudget(memory.Limit{})}
	f.account = f.budget.NewAccount(nil)
	t.Cleanup(func() {
		var recount ledger
		recount.add(f.segments()...)
		if pool.Used() != recount.bytes || f.Size() != recount.bytes {
			t.Errorf("the pool holds %d bytes and the table %d, but its segments take %d", pool.Used(), f.Size(), recount.bytes)
		}
		if f.Drop(); pool.Used() != 0 {
			t.Errorf("%d bytes are held after Drop", pool.Used())
		}
	})
	return f
}

func (f *fixture) segments() []*segment { return f.current.Load().segments }

// write appends rows from to to and commits them.
func (f *fixture) write(w *Writer, from, to int) error {
	for ; from < to; from += 4096 {
		if err := w.Append(batchOf(f.columns, from, min(from+4096, to))); err != nil {
			break
		}
	}
	return w.Commit()
}

func (f *fixture) load(from, to int) {
	f.t.Helper()
	if err := f.write(f.NewWriter(f.account, 2), from, to); err != nil {
		f.t.Fatal(err)
	}
}

// verify compares the table's rows, zones and statistics with its generators.
func (f *fixture) verify(rows int) {
	f.t.Helper()
	snapshot, row := f.Snapshot(), 0
	err := source.Each(f.t.Context(), snapshot, f.account, func(b *vector.Batch) error {
		for i, v := range b.Cols {
			for j := range b.Len {
				if got, want := v.Value(j), f.columns[i].at(row+j); got != want {
					return fmt.Errorf("%s, row %d: got %v, want %v", f.columns[i].name, row+j, got, want)
				}
			}
		}
		row += b.Len
		return nil
	})
	if stats := snapshot.Stats(); err != nil || row != rows || stats.Rows != int64(rows) {
		f.t.Fatalf("read %d rows of %d, where the statistics say %d: %v", row, rows, stats.Rows, err)
	}
	for i, g := range f.columns {
		f.verifyStats(g, rows, snapshot.Stats().Columns[i])
		for _, s := range f.segments() {
			f.verifyZones(g.name, s.columns[i])
		}
	}
}

func (f *fixture) verifyStats(g generator, rows int, got source.ColumnStats) {
	f.t.Helper()
	distinct, numbers, nulls := map[vector.Value]bool{}, []int64{}, 0
	for row := range rows {
		x := g.at(row)
		if x.Null {
			nulls++
			continue
		}
		distinct[x] = true
		if n, ok := x.Num.Int64(); ok && !x.Type.IsString() {
			numbers = append(numbers, n)
		}
	}
	hasBounds := len(numbers) > 0 && len(numbers) == rows-nulls
	switch {
	case got.Nulls != int64(nulls) || got.NotNull != (nulls == 0):
	case math.Abs(float64(got.Distinct)-float64(len(distinct))) > 0.06*float64(len(distinct)):
	case got.Unique && len(distinct) != rows:
	case rows > 0 && got.Sorted != (len(numbers) == rows && slices.IsSorted(numbers)):
	case hasBounds != (got.Bounds != nil):
	case hasBounds && *got.Bounds != vector.Bounds{Min: slices.Min(numbers), Max: slices.Max(numbers)}:
	default:
		return
	}
	f.t.Errorf("%s has %d rows, %d NULLs and %d values, but its statistics are %+v", g.name, rows, nulls, len(distinct), got)
}

func (f *fixture) verifyZones(name string, c *column) {
	f.t.Helper()
	if c.IsFlat() || c.IsWide() {
		return
	}
	for from := 0; from < c.Len; from += source.ZoneRows {
		zone := c.zones[from/source.ZoneRows]
		var values []int64
		for row := from; row < min(from+source.ZoneRows, c.Len); row++ {
			if x := c.Int(row); x < zone.Min || x > zone.Max || !c.Contains(zone) {
				f.t.Fatalf("%s: %d is not in %v within %v", name, x, zone, c.Bounds)
			} else if !c.Nulls.Has(row) {
				values = append(values, x)
			}
		}
		if len(values) > 0 && zone != (vector.Bounds{Min: slices.Min(values), Max: slices.Max(values)}) {
			f.t.Fatalf("%s: zone %v is not tight", name, zone)
		}
	}
}

func everyForm() []generator {
	words := texts("words", func(row int) string { return fmt.Sprint("w", row%7+row/3000) })
	sentences := texts("sentences", func(row int) string { return fmt.Sprint(scatter(row)) })
	wide := generator{"wide", func(row int) vector.Value {
		x := vector.Value{Type: vector.DecimalType(38, 2), Num: vector.Wide(int64(row % 100))}
		if row%9000 == 5000 {
			x.Num.Hi = -7
		}
		return x
	}}
	sometimes := func(row int) bool { return row%3 == 0 || row < 5000 }
	return []generator{
		rowNumber, words, sentences, wide,
		ints("scattered", scatter),
		ints("constant", func(int) int64 { return 42 }),
		ints("runs", func(row int) int64 { return int64(row / 10) }),
		ints("far", func(row int) int64 { return 1e15 + int64(row%300) }).nullIf(sometimes),
		{"float", func(row int) vector.Value { return vector.FloatValue(float64(row%50) - 0.5) }},
		words.nullIf(sometimes), sentences.nullIf(sometimes), wide.nullIf(func(row int) bool { return row%2 == 1 }),
		texts("nothing", func(int) string { return "" }).nullIf(func(int) bool { return true }),
	}
}

func TestRandomLoads(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			f, rows := newFixture(t, 1<<30, everyForm()...), 0
			f.verify(0)
			for rows < 12_000 {
				w := f.NewWriter(f.account, 1+rng.IntN(3))
				w.LimitSegmentBytes(16 << 10 << rng.IntN(10))
				for range rng.IntN(6) {
					b := batchOf(f.columns, rows, rows+rng.IntN(1<<rng.IntN(13)))
					for i, v := range b.Cols {
						if v.IsFlat() && rng.IntN(2) == 0 {
							b.Cols[i] = coded(v)
						}
					}
					if err := w.Append(b); err != nil {
						t.Fatal(err)
					}
					rows += b.Len
				}
				if err := w.Commit(); err != nil {
					t.Fatal(err)
				}
			}
			f.verify(rows)
		})
	}
}

func TestColumnsAreCompact(t *testing.T) {
	const rows = 2*usualSegmentRows + 1000
	f := newFixture(t, 1<<30,
		ints("far", func(row int) int64 { return 1e15 + int64(row%200) }).nullIf(func(row int) bool { return row%5 == 0 }),
		texts("drifting", func(row int) string { return fmt.Sprint(row%900 + row/1000) }),
		texts("unrepeated", func(row int) string { return fmt.Sprint(row) }))
	f.load(0, rows)
	f.verify(rows)
	dict := f.segments()[0].columns[1].Dict
	for _, s := range f.segments() {
		if c := s.columns; c[0].Width != 1 || c[1].Dict != dict || !dict.Lasting || !c[2].IsFlat() || !c[2].IsContiguous() {
			t.Errorf("width %d, dictionary %p beside %p, flat %v", c[0].Width, c[1].Dict, dict, c[2].IsFlat())
		}
	}
	stats := f.Snapshot().Stats()
	if len(f.segments()) != 3 || stats.Columns[1].Distinct != int64(dict.Len()) || stats.Sample.Cols[1].Dict != dict {
		t.Errorf("%d segments, %d distinct of %d entries", len(f.segments()), stats.Columns[1].Distinct, dict.Len())
	}
	f.load(0, 10)
	if last := f.segments()[len(f.segments())-1]; last.columns[1].Dict != dict {
		t.Error("a later commit does not reuse the dictionary")
	}
}

func TestWideValuesThatFitAreNarrowed(t *testing.T) {
	typ := vector.DecimalType(38, 0)
	f := newFixture(t, 1<<20, generator{"d", func(int) vector.Value { return vector.Value{Type: typ} }})
	v, values := new(vector.Buffer).NewWide(typ, 3)
	copy(values, []vector.Int128{vector.Wide(-5), {Hi: 99}, vector.Wide(5)})
	v.Nulls = vector.Mask{0b010}
	w := f.NewWriter(f.account, 1)
	if err := errors.Join(w.Append(&vector.Batch{Len: 3, Cols: []*vector.Vector{v}}), w.Commit()); err != nil {
		t.Fatal(err)
	}
	if c := f.segments()[0].columns[0]; c.Width != 1 || c.Bounds != (vector.Bounds{Min: -5, Max: 5}) {
		t.Errorf("width %d, bounds %v", c.Width, c.Bounds)
	}
}

func TestLongConstantStaysCoded(t *testing.T) {
	f := newFixture(t, 16<<20, texts("s", func(row int) string { return fmt.Sprint(row) }))
	long := new(vector.Buffer).Constant(vector.StringValue(strings.Repeat("x", 1<<20)), 10_000)
	w := f.NewWriter(f.account, 1)
	err := errors.Join(w.Append(&vector.Batch{Len: long.Len, Cols: []*vector.Vector{long}}), f.write(w, 0, 20_000))
	if err != nil || f.Size() > 2<<20 {
		t.Errorf("%d bytes; error %v", f.Size(), err)
	}
}

func TestUnique(t *testing.T) {
	dense := func(row int) int64 { return int64(row * 7 % 10_000) }
	repeatLast := func(f func(int) int64, of int) func(int) int64 {
		return func(row int) int64 {
			if row == 9999 {
				row = of
			}
			return f(row)
		}
	}
	for _, c := range []struct {
		column  generator
		commits []int
		want    bool
	}{
		{rowNumber, []int{5000, 5001, 10_000}, true},
		{ints("dense", dense), []int{10_000}, true},
		{ints("sparse", scatter), []int{3000, 10_000}, true},
		{ints("dense with a repeat", repeatLast(dense, 17)), []int{10_000}, false},
		{ints("sparse with a repeat", repeatLast(scatter, 17)), []int{3000, 10_000}, false},
		{ints("sparse with its least twice", repeatLast(func(row int) int64 { return int64(row) << 30 }, 0)), []int{10_000}, false},
		{ints("disjoint", func(row int) int64 { return -int64(row) }), []int{9000, 9500, 9501}, true},
		{ints("overlapping, so not checked", scatter), []int{9000, 9500}, false},
		{texts("names", func(row int) string { return fmt.Sprint(row) }), []int{25}, true},
	} {
		f, from := newFixture(t, 1<<30, c.column), 0
		for _, to := range c.commits {
			f.load(from, to)
			from = to
		}
		if got := f.Snapshot().Stats().Columns[0].Unique; got != c.want {
			t.Errorf("%s: Unique is %v", c.column.name, got)
		}
	}
}

func TestSample(t *testing.T) {
	f := newFixture(t, 1<<30, rowNumber)
	f.load(0, 1000)
	f.load(1000, 1010)
	if all := f.Snapshot().Stats().Sample; all.Len != 1010 || all.Cols[0].Int(1009) != 1009 {
		t.Errorf("the sample of a small table has %d rows", all.Len)
	}
	const stretch = 100
	f.load(1010, stretch*sampleRows)
	sample, odd := f.Snapshot().Stats().Sample.Cols[0], int64(0)
	for i := range sampleRows {
		if sample.Int(i)/stretch != int64(i) {
			t.Fatalf("row %d of the sample is row %d of the table", i, sample.Int(i))
		}
		odd += sample.Int(i) % 2
	}
	if odd < 900 || odd > 1150 {
		t.Errorf("%d of %d rows are odd", odd, sampleRows)
	}
}

func TestSingleRowCommitsEndCompact(t *testing.T) {
	const rows = 20_000
	f := newFixture(t, 1<<30, rowNumber, texts("word", func(row int) string { return fmt.Sprint(row % 5) }))
	var early source.Table
	for row := range rows {
		if f.load(row, row+1); row == 9 {
			early = f.Snapshot()
		}
	}
	f.verify(rows)
	if len(f.segments()) > 15 || f.Size() > 4*rows {
		t.Errorf("%d segments of %d bytes in all", len(f.segments()), f.Size())
	}
	if got := morselsOf(t, early, source.Request{}); len(got) != 1 || len(got[0]) != 10 {
		t.Errorf("an early snapshot now holds %v", got)
	}
}

// morselsOf returns the first column's values in each morsel.
func morselsOf(t *testing.T, table source.Table, req source.Request) (morsels [][]int64) {
	t.Helper()
	req.Columns = []int{0}
	scan, err := table.Scan(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	r := scan.NewReader(nil)
	for morsel := range scan.Morsels() {
		var values []int64
		if err := r.Seek(morsel); err != nil {
			t.Fatal(err)
		}
		for from, to, _ := r.Next(); from < to; from, to, _ = r.Next() {
			v, _ := r.Column(0)
			for row := from; row < to; row++ {
				values = append(values, v.Int(row))
			}
		}
		morsels = append(morsels, values)
	}
	return morsels
}

func TestRangesLeaveOutSegments(t *testing.T) {
	f := newFixture(t, 1<<30, rowNumber)
	f.load(0, 3*usualSegmentRows)
	within := func(lo, hi int64) source.Request {
		return source.Request{Ranges: []source.Range{{Bounds: vector.Bounds{Min: lo, Max: hi}}}}
	}
	if got := morselsOf(t, f.Snapshot(), within(200_000, 200_001)); len(got) != 4 || got[0][0] != usualSegmentRows || len(got[3]) != morselRows {
		t.Errorf("%d morsels", len(got))
	}
	if got := morselsOf(t, f.Snapshot(), within(-9, -1)); len(got) != 0 {
		t.Errorf("%d morsels where no row can match", len(got))
	}
}

func TestUnsplit(t *testing.T) {
	const rows = 3*usualSegmentRows + 5
	for _, run := range []int{1, 7, morselRows, 50_000, 300_000, rows} {
		f := newFixture(t, 1<<30, ints("key", func(row int) int64 { return int64(row / run) }))
		f.load(0, rows)
		morsels, row := morselsOf(t, f.Snapshot(), source.Request{Unsplit: new(0)}), 0
		for _, values := range morsels {
			if row%run != 0 || len(values) == 0 || values[0] != int64(row/run) || len(values) > morselRows+run {
				t.Fatalf("runs of %d: a morsel of %d rows starts at row %d", run, len(values), row)
			}
			row += len(values)
		}
		if row != rows {
			t.Errorf("runs of %d: read %d rows", run, row)
		}
	}
}

func TestLoadPastThePoolChangesNothing(t *testing.T) {
	f := newFixture(t, 4<<20, ints("scattered", scatter))
	f.load(0, 1000)
	w := f.NewWriter(f.account, 2)
	w.LimitSegmentBytes(256 << 10)
	if _, ok := errors.AsType[*memory.LimitError](f.write(w, 1000, 1<<20)); !ok {
		t.Error("8 MB fit in a pool of 4 MB")
	}
	f.verify(1000)
}

func TestBuffersFollowTheSegmentLimit(t *testing.T) {
	const limit = 512 << 10
	f := newFixture(t, 1<<30, everyForm()...)
	w := f.NewWriter(f.account, 8)
	w.LimitSegmentBytes(limit)
	if err := f.write(w, 0, 50_000); err != nil || f.budget.Peak() > 4*limit {
		t.Errorf("peak of %d bytes; error %v", f.budget.Peak(), err)
	}
}

func TestConcurrentWritersAllLand(t *testing.T) {
	const writers, each = 8, 3000
	f := newFixture(t, 1<<30, rowNumber, texts("writer", func(row int) string { return fmt.Sprint(row / each) }))
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := f.write(f.NewWriter(f.account, 2), i*each, (i+1)*each); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	got := slices.Concat(morselsOf(t, f.Snapshot(), source.Request{})...)
	for i, x := range got {
		if x != got[i/each*each]+int64(i%each) {
			t.Fatalf("row %d is %d: commits are interleaved", i, x)
		}
	}
	if distinct := f.Snapshot().Stats().Columns[1].Distinct; len(got) != writers*each || distinct != writers {
		t.Errorf("%d rows of %d writers", len(got), distinct)
	}
}

func TestAbortAndDrop(t *testing.T) {
	f := newFixture(t, 1<<30, rowNumber)
	f.load(0, 10)
	w := f.NewWriter(f.account, 4)
	if err := w.Append(batchOf(f.columns, 0, 2*usualSegmentRows)); err != nil {
		t.Fatal(err)
	}
	if w.Abort(); w.Commit() == nil {
		t.Error("an aborted writer commits")
	}
	f.verify(10)

	before, w := f.Snapshot(), f.NewWriter(f.account, 1)
	f.Drop()
	if err := f.write(w, 0, 10); !errors.Is(err, ErrDropped) {
		t.Errorf("a commit after Drop gives %v", err)
	}
	if got := morselsOf(t, before, source.Request{}); len(got[0]) != 10 {
		t.Errorf("a snapshot from before Drop holds %v", got)
	}
}

func TestRefusedBatches(t *testing.T) {
	for want, columns := range map[string][]generator{
		`"id" is NOT NULL`:                           {rowNumber.nullIf(func(row int) bool { return row == 2 })},
		`"id" is BIGINT, but its values are VARCHAR`: {texts("", func(int) string { return "" })},
		"has 1 columns":                              {rowNumber, rowNumber},
	} {
		table := NewTable([]vector.Field{{Name: "id", Type: vector.BigInt.Type()}}, []bool{true}, memory.NewPool(1<<20))
		w := table.NewWriter(nil, 1)
		if err := w.Append(batchOf(columns, 0, 3)); err == nil || !strings.Contains(err.Error(), want) || w.Commit() != err {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// salesColumns is 16 columns of the kinds that a fact table has.
func salesColumns() []generator {
	below := func(n int64) generator {
		return ints("n", func(row int) int64 { return int64(uint64(scatter(row))>>20) % n })
	}
	oneOf := func(words ...string) generator {
		return texts("word", func(row int) string { return words[below(int64(len(words))).at(row).Int()] })
	}
	return []generator{
		ints("order", func(row int) int64 { return int64(row / 4) }), below(200_000), below(10_000), below(7), below(5000),
		below(10_000_000), below(11), below(9), oneOf("A", "B", "C"), oneOf("Y", "N"), below(2500), below(2500), below(2500),
		oneOf("leave at the door", "ring twice", "none", "call ahead"), oneOf("van", "bike", "plane", "boat", "by hand"),
		texts("note", func(row int) string { return fmt.Sprintf("a note on %020d", scatter(row))[:15+row%12] }),
	}
}

func BenchmarkLoadSixMillionRows(b *testing.B) {
	columns := salesColumns()
	var batches []*vector.Batch
	for i := range 32 {
		batches = append(batches, batchOf(columns, i*4096, (i+1)*4096))
	}
	for _, parallelism := range []int{1, 2} {
		b.Run(fmt.Sprint("parallelism ", parallelism), func(b *testing.B) {
			for b.Loop() {
				f := newFixture(b, 1<<30, columns...)
				w := f.NewWriter(f.account, parallelism)
				for i := range 6_000_000 / 4096 {
					if err := w.Append(batches[i%len(batches)]); err != nil {
						b.Fatal(err)
					}
				}
				if err := w.Commit(); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(f.Size()>>20), "MB")
				f.Drop()
			}
		})
	}
}

func BenchmarkSingleRowCommit(b *testing.B) {
	f := newFixture(b, 1<<30, salesColumns()...)
	all, row := batchOf(f.columns, 0, 100_000), 0
	var slicer vector.BatchBuffer
	for b.Loop() {
		w := f.NewWriter(f.account, 1)
		if err := errors.Join(w.Append(slicer.Slice(all, row, row+1)), w.Commit()); err != nil {
			b.Fatal(err)
		}
		row = (row + 1) % all.Len
	}
}
