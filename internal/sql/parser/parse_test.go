package parser

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/internal/sql/ast"
)

// scriptTexts returns the text of each statement up to the first error.
func scriptTexts(script string) (texts []string, err error) {
	for stmt, err := range Script(script) {
		if err != nil {
			return texts, err
		}
		texts = append(texts, stmt.Text)
	}
	return texts, nil
}

func TestScriptYieldsStatementsBeforeAnError(t *testing.T) {
	texts, err := scriptTexts("SELECT ';' ; -- a;\n;SHOW TABLES;'never closed")
	if want := []string{"SELECT ';'", "SHOW TABLES"}; !slices.Equal(texts, want) {
		t.Errorf("got %q, want %q", texts, want)
	}
	if err == nil || !strings.HasPrefix(err.Error(), "line 2, column 14: ") {
		t.Errorf("got %v", err)
	}
}

func TestParamsAndHintsStayWithTheirStatement(t *testing.T) {
	var params []int
	var hints []string
	for stmt, err := range Script("SELECT /*+ SET_VAR(a = 1) */ ?, ?; SELECT '?'; /*+ SET_VAR(b = 2) */ SELECT ?") {
		if err != nil {
			t.Fatal(err)
		}
		params, hints = append(params, stmt.Params), append(hints, dump(stmt.Hints))
	}
	if !slices.Equal(params, []int{2, 0, 1}) || !slices.Equal(hints, []string{"[Hint(a 1)]", "[]", "[Hint(b 2)]"}) {
		t.Errorf("got %v and %v", params, hints)
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"SELECT 1;":            true,
		"nonsense é ¿; -- x\n": true,
		"SELECT 1; /* x */":    true,
		"":                     false,
		"SELECT 1":             false,
		"SELECT 1; SELECT":     false,
		"SELECT ';":            false,
		"SELECT `a;":           false,
		"SELECT 1 -- ;":        false,
		"SELECT 1; /* ;":       false,
	} {
		if Complete(text) != want {
			t.Errorf("Complete(%q) = %v", text, !want)
		}
	}
}

func TestSourceText(t *testing.T) {
	view := mustParse(t, "CREATE VIEW v AS /* a */ SELECT Sum( a )+1 AS b, (c) /* d */, t . * FROM t -- e\n;").Body.(*ast.CreateView)
	got := []string{view.Text}
	for _, item := range view.Query.Body.(*ast.Select).Items {
		got = append(got, item.Text)
	}
	if want := []string{"SELECT Sum( a )+1 AS b, (c) /* d */, t . * FROM t", "Sum( a )+1", "(c)", "t . *"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPositions(t *testing.T) {
	s := selectOf(t, "SELECT 'é', t.a +\n  f(-1)\nFROM t")
	sum := s.Items[1].Expr.(*ast.Binary)
	var got [][2]int32
	for _, node := range []ast.Node{s, sum.Left, sum, sum.Right, sum.Right.(*ast.Call).Args[0], s.From} {
		got = append(got, [2]int32{node.Position().Line, node.Position().Column})
	}
	if want := [][2]int32{{1, 1}, {1, 13}, {1, 17}, {2, 3}, {2, 5}, {3, 6}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzScript checks that any text gives statements whose own text parses to the same tree, or an error
// that points into it.
func FuzzScript(f *testing.F) {
	for prefix, cases := range map[string][][2]string{
		"SELECT ":        expressionCases,
		"SELECT * FROM ": fromCases,
		"":               slices.Concat(statementCases, hintCases, errorCases, refusedCases),
	} {
		for _, c := range cases {
			f.Add(prefix + c[0])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for stmt, err := range Script(text) {
			if err != nil {
				e, ok := errors.AsType[*ast.Error](err)
				if !ok || e.Line < 1 || e.Line > 1+strings.Count(text, "\n") || e.Column < 1 || e.Column > 1+len(text) {
					t.Fatalf("the error is not in the text: %v", err)
				}
				continue
			}
			if got, want := dump(mustParse(t, stmt.Text).Body), dump(stmt.Body); got != want {
				t.Fatalf("alone it is %s, in the script %s", got, want)
			}
			if !Complete(stmt.Text + ";") {
				t.Fatalf("%q is not complete with a semicolon", stmt.Text)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, c := range [][2]string{
		{"query", `SELECT c.region, sum(o.price * (1 - o.discount)) AS revenue, count(DISTINCT o.id)
			FROM orders o JOIN customers c ON o.customer = c.id
			WHERE o.placed >= DATE '2024-01-01' AND c.tier IN ('gold', 'silver')
				AND NOT EXISTS (SELECT 1 FROM refunds r WHERE r.order_id = o.id)
			GROUP BY c.region ORDER BY revenue DESC LIMIT 10`},
		{"insert", "INSERT INTO t VALUES (0, '', 0)" + strings.Repeat(", (12345, 'some text', 19.99)", 10000)},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[1])))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(c[1]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
