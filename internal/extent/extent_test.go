package extent

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRunsNeverOverlapAndMergeBack(t *testing.T) {
	const total = 1 << 20
	random := rand.New(rand.NewPCG(1, 1))
	var s Set
	s.Give(0, total)
	var taken [][2]int64
	held := int64(0)
	for range 5000 {
		if len(taken) > 0 && random.IntN(200) < len(taken) {
			i := random.IntN(len(taken))
			s.Give(taken[i][0], taken[i][1])
			held -= taken[i][1]
			taken = slices.Delete(taken, i, i+1)
			continue
		}
		n := 1 + random.Int64N(2048>>random.IntN(12))
		start, ok := s.Take(n)
		if !ok {
			t.Fatalf("no run of %d among %d free", n, s.Size())
		}
		if random.IntN(4) == 0 {
			s.Give(start, n)
			start, n = s.TakeShortest(n)
		}
		for _, other := range taken {
			if start < other[0]+other[1] && other[0] < start+n {
				t.Fatalf("%d units at %d overlap %v", n, start, other)
			}
		}
		if taken, held = append(taken, [2]int64{start, n}), held+n; s.Size() != total-held {
			t.Fatalf("%d are free with %d taken", s.Size(), held)
		}
	}
	for _, r := range taken {
		s.Give(r[0], r[1])
	}
	if start := s.TakeTail(total); start != 0 || s.Size() != 0 {
		t.Errorf("the last run starts at %d, and %d units are in others", start, s.Size())
	}
}
