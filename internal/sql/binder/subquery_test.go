package binder_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/bench/tpch"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/plan"
)

func TestPredicatesBecomeJoinConditions(t *testing.T) {
	checkShapes(t, [][2]string{
		{"SELECT 1 FROM t WHERE a < 5 AND EXISTS (SELECT * FROM u WHERE c = a AND d < 9 AND d <> b)", "semi on c = a, d <> b {Filter a < 5 {t} | Filter d < 9 {u}}"},
		{"SELECT 1 FROM t WHERE NOT EXISTS (SELECT DISTINCT d FROM u WHERE c = a LIMIT 1)", "anti on c = a {t | u}"},
		{"SELECT 1 FROM t WHERE EXISTS (SELECT * FROM u)", "semi {t | Limit 1 {u}}"},
		{"SELECT 1 FROM t WHERE (a, b) IN (SELECT * FROM u)", "semi on a = c, b = d {t | u}"},
		{"SELECT 1 FROM t WHERE a NOT IN (SELECT c FROM u WHERE d = b)", "anti on d = b test a = c {t | u}"},
		{"SELECT 1 FROM t WHERE a < ALL (SELECT c FROM u WHERE d = b)", "anti on d = b test c <= a {t | u}"},
		{"SELECT a IN (SELECT c + b FROM u) FROM t", "mark test a = c + b as mark {t | u}"},
		{"SELECT sum((SELECT d FROM u WHERE c < a)) FROM t", "Aggregate sum(d) {single on c < a {t | u}}"},
		{"SELECT (SELECT c FROM u) BETWEEN a AND b FROM t", "single {t | Limit 2 {u}}"},
		{"SELECT (SELECT max(c) FROM u) FROM t", "inner {t | Aggregate max(c) {u}}"},
		{"SELECT (SELECT a + 1) FROM t", "t"},
		{"SELECT (SELECT d FROM u WHERE c = a ORDER BY d DESC LIMIT 1) FROM t", "left on c = a {t | Limit 1 per c {Sort c, d DESC {u}}}"},
		{"SELECT 1 FROM t LEFT JOIN u ON c IN (SELECT e FROM v)", "left on mark {t | mark test c = e as mark {u | v}}"},
		{
			"SELECT 1 FROM t WHERE b < (SELECT count(*) FROM u WHERE c + 1 = a)",
			"Filter b < coalesce(count(*), 0) {left on c + 1 = a {t | Aggregate count(*) by c + 1 {u}}}",
		},
	})
}

func TestAverageRejectsUnmatchedRows(t *testing.T) {
	r := newCatalog().bind(t, "SELECT 1 FROM t WHERE b < (SELECT 0.2 * avg(d) FROM u WHERE c = a)")
	cond, inner := nodes[*plan.Filter](r.Root)[0].Conditions[0], nodes[*plan.Join](r.Root)[0].Right.Columns()
	if strings.Contains(cond.String(), "coalesce") || !expr.RejectsNulls(cond, func(c *expr.Column) bool { return slices.Contains(inner, c) }) {
		t.Errorf("%s does not show that the join can be an inner one", cond)
	}
}

func TestOrderedAnyComparesWithOneRow(t *testing.T) {
	r := newCatalog().bind(t, "SELECT 1 FROM t WHERE a < ANY (SELECT c FROM u)")
	if got, want := shape(nodes[*plan.Join](r.Root)[0].Right), "Aggregate max(c), count(*), count(c) {u}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDomains(t *testing.T) {
	checkShapes(t, [][2]string{
		{ // Only the table that has the column is copied.
			"SELECT (SELECT max(d) FROM u WHERE c < b) FROM t, v WHERE b < 9 AND e = b",
			"left on b <=> b {Filter b < 9, e = b {inner {t | v}} | Aggregate max(d) by b {Filter c < b {inner {u | Aggregate by b {Filter b < 9 {t}}}}}}",
		},
		{ // The NULLs of an outer join are values too.
			"SELECT (SELECT max(d) FROM u WHERE c < e) FROM t LEFT JOIN v ON e = b",
			"left on e <=> e {left on e = b {t | v} | Aggregate max(d) by e {Filter c < e {inner {u | Aggregate by e {left on e = b {t | v}}}}}}",
		},
		{ // A cast sees only the rows that are asked for.
			"SELECT CASE WHEN a < 1 THEN (SELECT max(CAST(body AS INT)) FROM notes WHERE id = b) END FROM t",
			"left on b <=> b {t | Aggregate max(CAST(body AS INT)) by b {Filter id = b {inner {notes | Aggregate by b {Filter a < 1 {t}}}}}}",
		},
		{ // Both copies of a limit must break ties alike.
			"SELECT (SELECT max(CAST(body AS INT)) FROM notes WHERE id = b) FROM (SELECT * FROM t ORDER BY a LIMIT 2) x",
			"left on b <=> b {Limit 2 {Sort a, b {t}} | Aggregate max(CAST(body AS INT)) by b {Filter id = b {inner {notes | Aggregate by b {Limit 2 {Sort a, b {t}}}}}}}",
		},
		{ // Two levels.
			"SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE NOT EXISTS (SELECT 1 FROM v WHERE e = c AND e = b))",
			"semi on b <=> b {t | anti on b <=> b, e = c {inner {u | Aggregate by b {t}} | Filter e = b {inner {v | Aggregate by b {t}}}}}",
		},
	})
}

func TestOnlyRowsThatAskCanHaveTooManyMatches(t *testing.T) {
	checkShapes(t, [][2]string{
		{"SELECT CASE WHEN b < 1 THEN (SELECT d FROM u WHERE c = a) END FROM t", "single on b < 1, c = a {t | u}"},
		{"SELECT CASE WHEN b < 1 THEN 0 ELSE (SELECT d FROM u WHERE c = a) END FROM t", "single on NOT ((b < 1) <=> TRUE), c = a {t | u}"},
		{"SELECT coalesce(b, (SELECT d FROM u WHERE c = a)) FROM t", "single on b IS NULL, c = a {t | u}"},
		{"SELECT coalesce(b, (SELECT max(d) FROM u WHERE c = a)) FROM t", "left on c = a {t | Aggregate max(d) by c {u}}"},
	})
}

func TestManySubqueriesGrowLinearly(t *testing.T) {
	const n = 60
	for _, sql := range []string{
		"SELECT " + repeat(n, "(SELECT count(*) FROM u WHERE c < a + $i)", ",") + " FROM t",
		"SELECT " + repeat(n, "(SELECT max(CAST(body AS INT)) FROM notes WHERE id < a + $i)", ",") + " FROM t",
		"SELECT 1 FROM t WHERE " + repeat(n, "b < (SELECT max(CAST(body AS INT)) FROM notes WHERE id < a + $i)", " AND "),
	} {
		if size := len(nodes[plan.Node](newCatalog().bind(t, sql).Root)); size > 20*n {
			t.Errorf("%.80s has %d nodes", sql, size)
		}
	}
}

func TestUnplannableCorrelationIsRefused(t *testing.T) {
	const correlated = "SELECT (SELECT count(*) FROM u WHERE c < x) FROM "
	for sql, want := range map[string]string{
		correlated + "(SELECT rand() AS x FROM t) r":                              "rand()",
		correlated + "(SELECT avg(score) AS x FROM notes GROUP BY id) r":          "DOUBLE",
		"SELECT 1 FROM t FULL JOIN u ON EXISTS (SELECT 1 FROM v WHERE e = b + c)": "FULL JOIN",
	} {
		if _, err := binder.Query(newCatalog(), parse[*ast.Query](t, sql)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

// No TPC-H query needs a domain, or a join other than those listed.
func TestTPCH(t *testing.T) {
	c := catalog{}
	for _, table := range tpch.Tables(1) {
		c[table.Name] = &binder.Relation{Table: table}
	}
	want := map[int]string{2: "left", 4: "semi", 13: "left", 16: "anti", 17: "left", 18: "semi", 20: "semi left semi", 21: "anti semi", 22: "anti"}
	for n := 1; n <= tpch.Queries; n++ {
		sql, err := tpch.Query(n, 1, tpch.Validation)
		if err != nil {
			t.Fatal(err)
		}
		root := c.bind(t, sql).Root
		var kinds []string
		for _, join := range nodes[*plan.Join](root) {
			if join.Kind != plan.Inner {
				kinds = append(kinds, join.Kind.String())
			}
		}
		if text := plan.Format(root); strings.Join(kinds, " ") != want[n] || strings.Contains(text, "<=>") {
			t.Errorf("query %d should have the joins %q and no domain:\n%s", n, want[n], text)
		}
	}
}
