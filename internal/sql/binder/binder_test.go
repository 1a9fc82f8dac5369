package binder_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

func TestClauses(t *testing.T) {
	checkShapes(t, [][2]string{
		{"SELECT a FROM t WHERE b BETWEEN 1 AND 5 LIMIT ? OFFSET ?", "Limit 10 offset 20 {Filter b >= 1, b <= 5 {t}}"},
		{"SELECT a FROM t LIMIT 18446744073709551615 OFFSET 1", "Limit all offset 1 {t}"},
		{"SELECT 1 FROM t RIGHT JOIN u ON a = c AND b < d", "right on a = c, b < d {t | u}"},
		{"SELECT 1 FROM t NATURAL LEFT JOIN v", "left on a = a {t | v}"},
		{"SELECT 1 FROM t WHERE (a, b) IN ((1, 2), (3, 4))", "Filter a = 1 AND b = 2 OR a = 3 AND b = 4 {t}"},
		{"SELECT 1 FROM t WHERE (a, b) <= (1, 2)", "Filter a < 1 OR a = 1 AND b <= 2 {t}"},

		{"SELECT avg(a), sum(a), count(a), count(1), count(*) FROM t", "Aggregate sum(a), count(a), count(*) {t}"},
		{"SELECT count(*) FILTER (WHERE a < b), max(DISTINCT a) FROM t", "Aggregate count(CASE WHEN a < b THEN TRUE ELSE NULL END), max(a) {t}"},
		{"SELECT a + b AS s, (a + b) * 2 FROM t GROUP BY s, 1, a + b", "Aggregate by a + b {t}"},
		{"SELECT NOT a < b FROM t GROUP BY a < b", "Aggregate by a < b {t}"},
		{"SELECT sum(b) AS n FROM t GROUP BY a HAVING n IS NULL", "Filter sum(b) IS NULL {Aggregate sum(b) by a {t}}"},
		{"SELECT -a AS a FROM t GROUP BY a HAVING a < 3", "Filter a < 3 {Aggregate by a {t}}"},
		{"SELECT sum(b) AS b FROM t HAVING b < max(b)", "Filter sum(b) < max(b) {Aggregate sum(b), max(b) {t}}"},
		{"SELECT (SELECT sum(a)) FROM t", "Aggregate sum(a) {t}"},
		{"SELECT rand() AS r FROM t HAVING r IS NULL ORDER BY r", "Sort r {Filter r IS NULL {t}}"},

		{"SELECT a AS b, b AS a FROM t ORDER BY a DESC, 1 NULLS LAST, t.a", "Sort b DESC, a NULLS LAST {t}"},
		{"SELECT a FROM t GROUP BY a ORDER BY min(b)", "Sort min(b) {Aggregate min(b) by a {t}}"},
		{"SELECT DISTINCT a + b AS s FROM t ORDER BY -(a + b)", "Sort -s {Aggregate by s {t}}"},
		{"SELECT * FROM (SELECT a FROM t ORDER BY b) x WHERE a < 3", "Filter a < 3 {Sort b {t}}"},
		{"SELECT * FROM (SELECT a FROM t ORDER BY b) x, u", "inner {t | u}"},
		{"SELECT * FROM (SELECT a FROM t ORDER BY b LIMIT 2) x ORDER BY a", "Sort a {Limit 2 {Sort b {t}}}"},

		{"SELECT a FROM t UNION SELECT c FROM u ORDER BY a", "Sort a {Aggregate by a {Union a {t | u}}}"},
		{"SELECT a FROM t INTERSECT SELECT c FROM u", "Aggregate by a {semi on a <=> c {t | u}}"},
		{"SELECT a FROM t EXCEPT SELECT c FROM u", "Aggregate by a {anti on a <=> c {t | u}}"},
		{"WITH t AS (SELECT a FROM t WHERE b < 1) SELECT 1 FROM t, t AS o", "inner {Filter b < 1 {t} | Filter b < 1 {t}}"},
	})
}

func TestResultColumns(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT A, t.b, a  +  1, 'hi', b AS `x y` FROM t":            "A INT, b INT, a  +  1 BIGINT, hi VARCHAR, x y INT",
		"SELECT avg(id), sum(id), sum(score), count(*) FROM notes":   "avg(id) DOUBLE, sum(id) DECIMAL(38,0), sum(score) DOUBLE, count(*) BIGINT",
		"SELECT * FROM (SELECT b, a FROM t) x FULL JOIN v USING (a)": "a INT, b INT, e INT",
		"SELECT v.*, t.* FROM t JOIN v USING (a)":                    "a INT, e INT, a INT, b INT",
		"SELECT id AS n FROM notes UNION ALL SELECT 1.5":             "n DECIMAL(11,1)",
		"VALUES (NULL, 'x'), (1, (SELECT max(body) FROM notes))":     "column_0 INT, column_1 VARCHAR",
		"SELECT g.i FROM generate_series(1, 2 + ?) AS g(i)":          "i BIGINT",
	} {
		r := newCatalog().bind(t, sql)
		var got []string
		for i, col := range r.Columns {
			got = append(got, r.Names[i]+" "+col.Type().String())
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestBounds(t *testing.T) {
	r := newCatalog().bind(t, "SELECT a, max(b + 1), count(*) FROM t GROUP BY a UNION ALL SELECT -5, 7, 0")
	for i, want := range []vector.Bounds{{Min: -5, Max: 100}, {Min: 1, Max: 101}, {Max: 1 << 62}} {
		if got := r.Columns[i].Bounds; got == nil || *got != want {
			t.Errorf("column %d has bounds %v, want %v", i, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	c := newCatalog()
	c["loop"] = &binder.Relation{View: parse[*ast.Query](t, "SELECT * FROM loop")}
	c["stale"] = &binder.Relation{View: parse[*ast.Query](t, "SELECT gone FROM t")}
	// In each query, ^ marks the place that the error must point at.
	for marked, want := range map[string]string{
		"SELECT 1 FROM ^ntoes":                                           `unknown table "ntoes"; did you mean "notes"?`,
		"SELECT ^bdoy FROM notes":                                        `unknown column "bdoy"; did you mean "body"?`,
		"SELECT ^note.id FROM notes":                                     `unknown table "note" in the select list; did you mean "notes"?`,
		"SELECT ^cout(a) FROM t":                                         `unknown function "cout"; did you mean "count"?`,
		"SELECT ^lenght(body) FROM notes":                                `did you mean "length"?`,
		"SELECT ^a FROM t, v":                                            `column "a" is ambiguous`,
		"SELECT a AS x, b AS x FROM t ORDER BY ^x":                       `column "x" is ambiguous`,
		"SELECT a AS x FROM t WHERE ^x = 1":                              `unknown column "x"`,
		"SELECT 1 FROM t, (SELECT ^b) x":                                 `unknown column "b"`,
		"SELECT 1 FROM t, ^t":                                            `"t" is used twice`,
		"SELECT 1 FROM t JOIN u USING (^a)":                              "not on both sides",
		"SELECT ^b FROM t GROUP BY a":                                    `column "b" must be in GROUP BY`,
		"SELECT ^a FROM t ORDER BY sum(b)":                               `column "a" must be in GROUP BY`,
		"SELECT ^EXISTS (SELECT 1 FROM u WHERE c = b) FROM t GROUP BY a": `column "b" must be in GROUP BY`,
		"SELECT 1 FROM t WHERE ^sum(a) > 1":                              "cannot be used in WHERE",
		"SELECT ^sum(a) FROM t GROUP BY 1":                               "cannot be used in GROUP BY",
		"SELECT ^max(sum(a)) FROM t":                                     "another aggregate",
		"SELECT ^sum(body) FROM notes":                                   "sum needs a number, not VARCHAR",
		"SELECT a FROM t ORDER BY ^2":                                    "the select list has 1 column",
		"SELECT DISTINCT a FROM t ORDER BY ^b":                           "not in the list of SELECT DISTINCT",
		"SELECT a FROM t LIMIT ^-1":                                      "not negative",
		"SELECT a FROM t UNION ^SELECT c, d FROM u":                      "1 column in its first query but 2",
		"SELECT a FROM t WHERE a ^IN (SELECT * FROM u)":                  "cannot compare 1 value with 2 values",
		"SELECT ^DATE '2023-02-29'":                                      "2023-02-29",
		"SELECT 1 FROM t AS ^x(p, q, r)":                                 "3 column names are given for 2 columns",
		"SELECT a FROM t GROUP BY ^ROLLUP (a)":                           "ROLLUP is not supported",
		"SELECT ^stddev(a) FROM t":                                       "stddev is not supported",
		"SELECT 1 FROM ^loop":                                            "defined in terms of itself",
		"SELECT 1 FROM t, ^stale":                                        `in view "stale": unknown column "gone"`,
	} {
		_, err := binder.Query(c, parse[*ast.Query](t, strings.Replace(marked, "^", "", 1)))
		place := fmt.Sprintf("line 1, column %d: ", strings.Index(marked, "^")+1)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, place) || !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s%s", marked, got, place, want)
		}
	}
	if _, err := binder.Query(c, parse[*ast.Query](t, "SELECT 1 FROM 'x.csv'")); !errors.Is(err, errNoFile) {
		t.Errorf("got %v, want it to wrap the environment's error", err)
	}
}

func TestConstant(t *testing.T) {
	for sql, want := range map[string]string{
		"now()":                            "2024-02-29 23:30:05.123456",
		"current_time(2)":                  "23:30:05.12",
		"current_date + INTERVAL 1 YEAR":   "2025-02-28",
		"INTERVAL ? DAY + current_date":    "2024-03-10",
		"date_sub(curdate(), 29)":          "2024-01-31",
		"extract(millisecond FROM now())":  "123",
		"version() || ' ' || @@x":          "1.2 value of x",
		"NULL IS NOT TRUE":                 "1",
		"(1, NULL) <> (2, 1)":              "1",
		"(1, NULL) < (1, 1)":               "NULL",
		"CASE 7 DIV 2 WHEN 3 THEN 'y' END": "y",
	} {
		got, err := binder.Constant(newCatalog(), firstItem(t, sql))
		if err != nil || got.String() != want {
			t.Errorf("%s = %v, %v; want %s", sql, got, err, want)
		}
	}
	if _, err := binder.Constant(newCatalog(), firstItem(t, "(SELECT a FROM t)")); !strings.Contains(fmt.Sprint(err), "subquery") {
		t.Errorf("got %v, want a subquery to be refused", err)
	}
}

func firstItem(t *testing.T, sql string) ast.Expr {
	return parse[*ast.Query](t, "SELECT "+sql).Body.(*ast.Select).Items[0].Expr
}

func TestCondition(t *testing.T) {
	cols := []*expr.Column{expr.NewColumn("Value", vector.Varchar.Type())}
	cond, err := binder.Condition(newCatalog(), firstItem(t, "value = 'ON'"), cols)
	if err != nil || !slices.Equal(expr.Columns(cond), cols) {
		t.Errorf("got %v, %v", cond, err)
	}
}

func TestInsert(t *testing.T) {
	c := newCatalog()
	fields := c["notes"].Table.Fields()
	r, err := binder.Insert(c, parse[*ast.Insert](t, "INSERT INTO notes (body, ID) VALUES (1, '2'), (DATE '2020-01-02', 2.5)"), fields)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(nodes[*plan.Values](r.Root)[0].Rows), "[['1' 2] ['2020-01-02' 3]]"; got != want {
		t.Errorf("got rows %s, want %s", got, want)
	}
	for i, f := range fields {
		if r.Columns[i].Type() != f.Type {
			t.Errorf("%s is %s, want %s", f.Name, r.Columns[i].Type(), f.Type)
		}
	}
	for sql, want := range map[string]string{
		"INSERT INTO notes VALUES (1)":              "1 value for 3 columns",
		"INSERT INTO notes (id) SELECT * FROM t":    "2 values for 1 column",
		"INSERT INTO notes (id, id) VALUES (1, 2)":  "listed twice",
		"INSERT INTO notes (scor) VALUES (1)":       `did you mean "score"?`,
		"INSERT INTO notes (id) VALUES (1),\n('x')": `line 2, column 2: column "id"`,
	} {
		if _, err := binder.Insert(c, parse[*ast.Insert](t, sql), fields); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

func TestLongStatementsBind(t *testing.T) {
	c := newCatalog()
	columns := repeat(2000, "c$i", ",")
	c["wide"] = &binder.Relation{Table: table{fields: ints(strings.Split(columns, ",")...)}}
	c.bind(t, fmt.Sprintf("SELECT %s FROM wide NATURAL JOIN wide w GROUP BY %[1]s ORDER BY %[1]s", columns))
	c.bind(t, "WITH x AS (SELECT a FROM t) "+repeat(5000, "SELECT a + $i FROM x", " UNION ALL "))
	c.bind(t, "SELECT 1 FROM t WHERE "+repeat(20_000, "a + b = $i", " OR "))
	c.bind(t, "VALUES "+repeat(20_000, "($i, 'x')", ","))
}

func TestRunawayStatementsAreRefused(t *testing.T) {
	for name, c := range map[string][2]string{
		"chain":    {"WITH x0 AS (SELECT 1), " + repeat(1100, "x$i AS (SELECT * FROM x$prev)", ",") + " SELECT * FROM x1100", "nested deeper than 1000"},
		"doubling": {"WITH x0 AS (SELECT 1), " + repeat(40, "x$i AS (SELECT 1 FROM x$prev, x$prev y)", ",") + " SELECT 1 FROM x40", "too complex"},
		"stars":    {strings.Repeat("SELECT *, * FROM (", 40) + "SELECT 1" + strings.Repeat(") x", 40), "too complex"},
		"operands": {"SELECT " + strings.Repeat("(", 40) + "a" + strings.Repeat(" BETWEEN a AND b)", 40) + " FROM t", "too large"},
		"inlining": {"SELECT (" + strings.Repeat("SELECT coalesce(z, z) z FROM (", 40) + "SELECT a z" + strings.Repeat(") x", 40) + ") FROM t", "too complex"},
		"many":     {"SELECT 1 FROM t WHERE " + repeat(2000, "a IN (SELECT c FROM u)", " OR "), "too complex"},
	} {
		if _, err := binder.Query(newCatalog(), parse[*ast.Query](t, c[0])); !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	c := newCatalog()
	stmt := parse[*ast.Insert](b, "INSERT INTO notes VALUES "+repeat(100_000, "($i, 'text', $i.5)", ","))
	for b.Loop() {
		if _, err := binder.Insert(c, stmt, c["notes"].Table.Fields()); err != nil {
			b.Fatal(err)
		}
	}
}
