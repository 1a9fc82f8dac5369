package tpch

import (
	"regexp"
	"strings"
	"testing"
)

func mustQuery(t *testing.T, n int, sf float64, seed uint64) string {
	t.Helper()
	text, err := Query(n, sf, seed)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestValidationParameters(t *testing.T) {
	for n, want := range map[int]string{
		1:  "INTERVAL '90' DAY",
		4:  "o_orderdate >= DATE '1993-07-01'",
		6:  "BETWEEN 0.06 - 0.01 AND 0.06 + 0.01",
		8:  "r_name = 'AMERICA'",
		11: "* 0.0000100000\n",
		16: "IN (49, 14, 23, 45, 19, 3, 36, 9)",
		18: "> 300)",
		22: "IN ('13', '31', '23', '29', '30', '18', '17')",
	} {
		if text := mustQuery(t, n, 10, Validation); !strings.Contains(text, want) {
			t.Errorf("query %d lacks %q:\n%s", n, want, text)
		}
	}
}

func TestSeedsVaryEveryQuery(t *testing.T) {
	for n := 1; n <= Queries; n++ {
		texts := map[string]bool{}
		for seed := uint64(1); seed <= 20; seed++ {
			texts[mustQuery(t, n, 1, seed)] = true
		}
		if len(texts) < 3 {
			t.Errorf("query %d has %d texts for 20 seeds", n, len(texts))
		}
		if !texts[mustQuery(t, n, 1, 7)] {
			t.Errorf("query %d has two texts for one seed", n)
		}
	}
}

func TestParameterRanges(t *testing.T) {
	for _, c := range []struct {
		n        int
		pattern  string
		distinct int
	}{
		{1, `INTERVAL '([6-9]\d|1[01]\d|120)' DAY`, 61},
		{6, `BETWEEN (0\.0[2-9]) `, 8},
		{10, `>= DATE '(1993-(?:0[2-9]|1[0-2])|1994-(?:0[1-9]|1[0-2])|1995-01)-01'`, 24},
		{12, `IN \(('[A-Z ]+', '[A-Z ]+')\)`, 7 * 6},
		{18, `> (31[2-5])\)`, 4},
	} {
		var values []string
		re := regexp.MustCompile(c.pattern)
		for seed := uint64(1); seed <= 600; seed++ {
			match := re.FindStringSubmatch(mustQuery(t, c.n, 1, seed))
			if match == nil {
				t.Fatalf("query %d with seed %d does not match %s", c.n, seed, c.pattern)
			}
			values = append(values, match[1])
		}
		checkEven(t, c.pattern, values, c.distinct)
	}
}

func TestQueryRefusesBadArguments(t *testing.T) {
	for n, sf := range map[int]float64{0: 1, 23: 1, 11: 0} {
		if _, err := Query(n, sf, Validation); err == nil {
			t.Errorf("query %d at SF %v was accepted", n, sf)
		}
	}
}
