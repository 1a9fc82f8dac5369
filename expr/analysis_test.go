package expr

import (
	"fmt"
	"testing"

	"github.com/spillway/spillway/vector"
)

func analysisScope() scope {
	s := newScope("i int", "b bigint", "k bigint", "d date", "w decimal:38:0", "s varchar")
	s[2].Bounds = &vector.Bounds{Min: 1, Max: 100}
	s[3].Bounds = &vector.Bounds{Min: 0, Max: 800}
	return s
}

func TestFailureAndBounds(t *testing.T) {
	s := analysisScope()
	for text, want := range map[string]string{
		"(* i i)":                           "false &{-4611686016279904256 4611686018427387904}",
		"(+ b 1)":                           "true &{-9223372036854775807 9223372036854775807}",
		"(* (- 10 k) 2)":                    "false &{-180 18}",
		"(% k 7)":                           "false &{0 6}",
		"(/ b i)":                           "false <nil>",
		"(cast k tinyint)":                  "false &{1 100}",
		"(cast s int)":                      "true <nil>",
		"(repeat s i)":                      "true <nil>",
		"(round b -1)":                      "true <nil>",
		"(round k -1)":                      "false <nil>",
		"(try_cast s int)":                  "false <nil>",
		"(year d)":                          "false &{1970 1972}",
		"(date_add d 1 'month')":            "false &{28 831}",
		"(+ d i)":                           "true <nil>",
		"(case (= s 'a') k (= i 1) 0 null)": "false &{0 100}",
		"(< w 0.5)":                         "false <nil>",
	} {
		e := s.must(t, text)[0]
		if got := fmt.Sprint(CanFail(e), BoundsOf(e)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNullAnalysis(t *testing.T) {
	s := analysisScope()
	isI := func(c *Column) bool { return c == s[0] }
	for text, want := range map[string][2]bool{ // NULL, and not TRUE
		"(< (+ i 1) b)":              {true, true},
		"(and (= i 1) (= b 1))":      {false, true},
		"(or (= i 1) (= b 1))":       {false, false},
		"(or (= i 1) (< i b))":       {true, true},
		"(isnull i)":                 {false, false},
		"(not (isnull i))":           {false, true},
		"(= (coalesce i 0) 0)":       {false, false},
		"(= (nullif b i) 0)":         {false, false},
		"(<=> i 1)":                  {false, true},
		"(<=> i b)":                  {false, false},
		"(if (= b 1) (= i 1) false)": {false, true},
	} {
		e := s.must(t, text)[0]
		if got := [2]bool{NullIf(e, isI), RejectsNulls(e, isI)}; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestRangeOf(t *testing.T) {
	s := analysisScope()
	for text, want := range map[string]string{
		"(> i 5)":                            "i {6 9223372036854775807} true",
		"(and (>= i 5) (< i 9))":             "i {5 8} true",
		"(and (= s 'a') (= i 5))":            "i {5 5} false",
		"(and (= i 5) (= b 6))":              "i {5 5} false",
		"(in i 9 3)":                         "i {3 9} false",
		"(or (= i 1) (and (> i 4) (< i 7)))": "i {1 6} false",
		"(and (> w 1) (< w 4))":              "w {2 3} true",
		"(> w 1)":                            "",
		"(<> i 1)":                           "",
		"(= s 'a')":                          "",
	} {
		got := ""
		if col, r, exact, ok := RangeOf(s.must(t, text)[0]); ok {
			got = fmt.Sprint(col, r, exact)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestReplaceSimplifies(t *testing.T) {
	s := analysisScope()
	es := s.must(t, "(and (< (+ i 1) 5) (= i b))", "(= b 3)")
	got := Replace(es[0], func(e Expr) Expr {
		if e == s[0] {
			return &Literal{vector.IntValue(intType, 3)}
		}
		return nil
	})
	if got.String() != es[1].String() {
		t.Errorf("got %s, want %s", got, es[1])
	}
	if again := s.must(t, "(= b 3)")[0]; !Equal(again, es[1]) || Hash(again) != Hash(es[1]) {
		t.Error("the same text gave different trees")
	}
}
