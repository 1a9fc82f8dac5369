package expr

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/spillway/spillway/vector"
)

func sales() (scope, *vector.Batch) {
	r := rand.New(rand.NewPCG(1, 0))
	s := newScope("price decimal:15:2", "rate decimal:15:2", "sent date", "due date", "x double", "note varchar", "mode varchar")
	uniform := func(c int, lo, hi int64) *vector.Vector {
		return intsOf(s[c].typ, zoneRows, func(int) int64 { return lo + r.Int64N(hi-lo+1) })
	}
	words := strings.Fields("amber brook cedar delta ember fjord grove heath inlet jetty knoll lagoon marsh north oasis prairie quarry ridge")
	word := func(int) string { return words[r.IntN(len(words))] }
	return s, batchOf(
		uniform(0, 100, 10_000_000), uniform(1, 0, 10), uniform(2, 8000, 10500), uniform(3, 8000, 10500),
		intsOf(doubleType, zoneRows, func(int) int64 { return vector.EncodeFloat(r.NormFloat64()) }),
		textsOf(zoneRows, func(i int) string {
			return strings.Join([]string{word(i), word(i), word(i), word(i), word(i), word(i)}, " ")
		}),
		encoded(textsOf(zoneRows, word)),
	)
}

// workloads are filters if they are BOOLEAN, and otherwise projections.
var workloads = [][2]string{
	{"ranges", "(and (>= sent '1994-01-01') (< sent '1995-01-01') (>= rate 0.05) (<= rate 0.07) (< price 50000))"},
	{"columns", "(< sent due)"},
	{"in", "(in rate 0.01 0.05 0.09)"},
	{"codedIn", "(in mode 'amber' 'marsh')"},
	{"flatEqual", "(= note 'amber brook cedar delta ember fjord')"},
	{"prefixIn", "(in (substring note 1 2) 'am' 'he' 'oa' 'ri')"},
	{"likePrefix", "(like note 'marsh%')"},
	{"likePieces", "(like note '%lagoon%prairie%')"},
	{"alternatives", "(or (and (= mode 'amber') (< rate 0.03) (> price 10)) (and (= mode 'ridge') (> rate 0.07) (> price 20)))"},
	{"decimal", "(* (* price (- 1 rate)) (+ 1 rate))"},
	{"quotient", "(/ price rate)"},
	{"modulo", "(% price 7)"},
	{"float", "(+ (* x x) 1)"},
	{"case", "(if (like mode 'm%') (* price rate) 0)"},
	{"year", "(year sent)"},
	{"addMonth", "(date_add sent 1 'month')"},
	{"toText", "(cast price varchar)"},
	{"concat", "(concat mode '-' note)"},
	{"upper", "(upper note)"},
	{"substring", "(substring note 9 12)"},
	{"likeAnchored", "(like note 'm%sh%a%')"},
	{"likeCommon", "(like note '%er%a%')"},
	{"likeAfterOthers", "(and (< rate 0.02) (not (like note '%lagoon%')))"},
	{"flatLess", "(< note mode)"},
	{"truncate", "(date_trunc 'week' sent)"},
	{"wide", "(* (* price price) price)"},
}

func runner(tb testing.TB, text string) func() {
	s, in := sales()
	es, env := s.must(tb, text), Env{Account: newAccount(tb, 1<<30)}
	filter, projection := NewFilter(nil, s, env), NewProjection(es, s, env)
	if es[0].Type() == boolType {
		filter, projection = NewFilter(es, s, env), NewProjection(nil, s, env)
	}
	return func() {
		if _, err := filter.Select(in); err != nil {
			tb.Fatal(err)
		}
		if _, err := projection.Eval(in); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestBatchesAllocateNothing(t *testing.T) {
	for _, w := range workloads {
		run := runner(t, w[1])
		for range 10 {
			run()
		}
		if allocs := testing.AllocsPerRun(10, run); allocs > 0 {
			t.Errorf("%s: %v allocations a batch", w[0], allocs)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, w := range workloads {
		b.Run(w[0], func(b *testing.B) {
			run := runner(b, w[1])
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/zoneRows, "ns/row")
		})
	}
}
