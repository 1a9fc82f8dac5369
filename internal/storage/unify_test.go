package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

func drawn(row, n int) int { return int(uint64(scatter(row)) >> 20 % uint64(n)) }

// dictionaryOf returns the dictionary that all segments have for a field, or nil.
func (f *fixture) dictionaryOf(field int) *vector.Dictionary {
	d := f.segments()[0].columns[field].Dict
	for _, s := range f.segments() {
		if s.columns[field].Dict != d {
			return nil
		}
	}
	return d
}

func TestRepetitiveStringsShareOneDictionary(t *testing.T) {
	const rows = 100_000
	key := func(n int) string { return fmt.Sprint("https://example.org/", n) }
	scattered := texts("scattered", func(row int) string { return key(row * 7919 % 20_000) })
	f := newFixture(t, 1<<30,
		scattered,
		texts("short or long", func(row int) string {
			if row%5 != 0 {
				return ""
			}
			return strings.Repeat("x", 40) + key(drawn(row, 30_000))
		}),
		texts("coded, then flat", func(row int) string { return key(drawn(row, 100+row/50_000*17_000)) }).
			nullIf(func(row int) bool { return row < 20_000 || row%11 == 0 }),
		texts("seldom repeated", func(row int) string { return key(row % 50_000) }))
	w := f.NewWriter(f.account, 4)
	w.SealAt(16_000, 0)
	if err := f.write(w, 0, rows); err != nil {
		t.Fatal(err)
	}
	f.verify(rows)
	for i, g := range f.columns {
		if d := f.dictionaryOf(i); (d != nil && d.Lasting) != (i < 3) {
			t.Errorf("%s: shared dictionary %v", g.name, d != nil)
		}
	}

	d := f.dictionaryOf(0)
	f.load(rows, rows+30_000)
	f.load(rows+30_000, rows+30_001)
	if f.verify(rows + 30_001); f.dictionaryOf(0) != d {
		t.Error("later commits do not use the dictionary")
	}
}

func TestTableDictionaryIsOptional(t *testing.T) {
	const rows = 100_000
	f := newFixture(t, 1<<30, texts("key", func(row int) string { return fmt.Sprint("key ", drawn(row, 20_000)) }))
	budget := f.pool.NewBudget(memory.Limit{Bytes: 1 << 20})
	defer budget.Close()
	w := f.NewWriter(budget.NewAccount(nil), 2)
	w.LimitSegmentBytes(128 << 10)
	if err := f.write(w, 0, rows); err != nil || f.dictionaryOf(0) != nil {
		t.Fatalf("built a dictionary without the memory, or failed: %v", err)
	}
	flat := f.Size()
	f.load(rows, 2*rows)
	if f.verify(2 * rows); f.dictionaryOf(0) == nil || f.Size() > flat {
		t.Errorf("doubling the table took it from %d bytes to %d", flat, f.Size())
	}
}

func BenchmarkUnify(b *testing.B) {
	const rows = 4_000_000
	for _, distinct := range []int{20_000, 300_000, 900_000} {
		b.Run(fmt.Sprint(distinct, " values"), func(b *testing.B) {
			f := newFixture(b, 1<<30, texts("key", func(row int) string { return fmt.Sprintf("u-%016x", uint64(scatter(drawn(row, distinct)))) }))
			w := f.NewWriter(f.account, 1)
			defer w.Abort()
			for from := 0; from < rows; from += 4000 {
				if err := w.Append(batchOf(f.columns, from, from+4000)); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				if columns, err := newUnifier(w, w.segments, 0, distinct).run(); columns == nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
