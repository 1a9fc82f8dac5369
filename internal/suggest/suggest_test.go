package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	candidates := []string{"l_partkey", "l_suppkey", "Orders", "sum", "t1", "t2", "größe", "x", strings.Repeat("a", 1<<20)}
	for name, want := range map[string]string{
		"l_supkey":  "l_suppkey", // beats an earlier, farther one
		"L_PARTKEY": "l_partkey",
		"orders":    "Orders",
		"order":     "Orders",
		"smu":       "sum", // a swap is one edit
		"t3":        "t1",  // a tie goes to the first
		"GRÖSE":     "größe",
		"X":         "x",
		"y":         "",
		"":          "",
		"customer":  "",

		strings.Repeat("a", maxLen):  "",
		strings.Repeat("a", 1<<20-1): "",
	} {
		if got, ok := Nearest(name, candidates); got != want || ok != (want != "") {
			t.Errorf("Nearest(%.20q) = %.20q, %v; want %q", name, got, ok, want)
		}
	}
}

func TestHint(t *testing.T) {
	if got := Hint("cuont", []string{"count"}); got != `; did you mean "count"?` {
		t.Errorf("got %q", got)
	}
	if got := Hint("cuont", nil); got != "" {
		t.Errorf("got %q with no candidates", got)
	}
}

func TestDistance(t *testing.T) {
	longest := strings.Repeat("a", maxLen)
	for _, c := range []struct {
		a, b string
		want int
	}{{"kitten", "sitting", 3}, {"abcd", "badc", 2}, {"", "abc", 3}, {"same", "same", 0}, {longest, "b", maxLen}} {
		a, b := []rune(c.a), []rune(c.b)
		if there, back := distance(a, b), distance(b, a); there != c.want || back != c.want {
			t.Errorf("%q and %q: got %d and %d, want %d", c.a, c.b, there, back, c.want)
		}
	}
}
