package vector

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestDictionaryOrdersLikeComparisons(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, rows := range []int{1, 2, 33, 1000, 60_000} {
		texts, offsets := make([]string, rows), []uint32{0}
		for i := range texts {
			// Common prefixes of all lengths, and ends that differ only by zero bytes.
			texts[i] = strings.Repeat("p", rng.IntN(4)*rng.IntN(8))
			for range rng.IntN(10) {
				texts[i] += []string{"\x00", "a", "p", "\xff"}[rng.IntN(4)]
			}
			offsets = append(offsets, offsets[i]+uint32(len(texts[i])))
		}
		v := FlatVector(Varchar.Type(), offsets, []byte(strings.Join(texts, "")))
		d, codes := NewDictionaryInParallel(&v, 3)
		want := slices.Compact(slices.Sorted(slices.Values(texts)))
		if d.Len() != len(want) {
			t.Fatalf("%d entries for %d strings", d.Len(), len(want))
		}
		for i, code := range codes {
			if got := string(d.Values.Str(int(code))); got != texts[i] || got != want[code] {
				t.Fatalf("%q has the code of %q, where %q belongs", texts[i], got, want[code])
			}
		}
	}
}
