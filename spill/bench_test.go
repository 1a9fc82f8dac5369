package spill_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spillway/spillway/internal/vectortest"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// BenchmarkThroughput writes and reads 64 MB of pages: keys, prices, flags and text.
func BenchmarkThroughput(b *testing.B) {
	const rows = 2048
	g, words := vectortest.New(4), strings.Fields("a river runs over the weir and down to the quiet sea below its old stone bridge")
	comments := vector.NewBuilder(vector.Varchar.Type(), nil)
	for range rows {
		comments.AppendBytes([]byte(fmt.Sprintln(vectortest.Pick(g, words...), vectortest.Pick(g, words...), vectortest.Pick(g, words...), g.IntN(100))))
	}
	random := func(n int64) *vector.Vector { return column(8*rows, func(int) int64 { return g.Int64N(n) }) }
	in := batchOf(random(1<<24), random(1<<20), random(1<<23), random(2500), random(50), random(3), comments.Vector())
	for _, codec := range codecs {
		b.Run(string(codec), func(b *testing.B) {
			q := newQuery(b, 0, spill.Options{Enabled: true, Force: true, Codec: codec})
			size, w := q.page(in).Size(), q.owner.NewWriter(nil)
			pages := make([]*spill.Page, 64*mb/size)
			b.Run("write", func(b *testing.B) {
				b.SetBytes(int64(size * len(pages)))
				for b.Loop() {
					for i, old := range pages {
						if old != nil {
							old.Free()
						}
						p, err := w.NewPage(in)
						must(b, err)
						pages[i] = p
					}
				}
				b.ReportMetric(float64(q.usage.StoredBytes.Load())/float64(q.usage.RawBytes.Load()), "stored/raw")
			})
			b.Run("read", func(b *testing.B) {
				for i := range pages {
					if pages[i] == nil {
						pages[i] = q.page(in)
					}
				}
				r := spill.NewReader(q.account)
				b.SetBytes(int64(size * len(pages)))
				for b.Loop() {
					for _, p := range pages {
						_, err := r.Read(p)
						must(b, err)
					}
				}
			})
		})
	}
}
