package parser

import (
	"strings"
	"testing"
)

var errorCases = [][2]string{
	{" -- nothing", "line 1, column 12: the statement is empty"},
	{"SELECT 1; SELECT 2", "line 1, column 11: expected one statement, found more after its semicolon"},
	{"SELEC 1", `line 1, column 1: unknown statement "SELEC"; did you mean "SELECT"?`},
	{"SELECT 'é\nü',\r\n\t'ß' + FROM t", `line 3, column 8: expected an expression, found "FROM"`},
	{"SELECT (1", `line 1, column 10: expected ")", found the end of the text`},
	{"SELECT 1 a b", `line 1, column 12: expected the end of the statement, found "b"`},
	{"SELECT 1 AS order", "line 1, column 13: expected a name (a keyword needs `backquotes` to be one), found \"order\""},
	{`SELECT 'a\'`, "line 1, column 8: the quote ' is never closed"},
	{"SELECT 1 /* a", "line 1, column 10: the comment is never closed"},
	{"SELECT '\xff'", "line 1, column 8: the quoted text is not valid UTF-8"},
	{"SELECT 1\x00", "line 1, column 9: unexpected character U+0000"},
	{"SELECT ``", "line 1, column 8: a name can't be empty"},
	{"SELECT @@a.", "line 1, column 8: the variable's name is incomplete"},
	{"SELECT 64M", `line 1, column 8: "64M" is not a number`},
	{"SELECT X'1'", "line 1, column 8: X'..' must hold pairs of hexadecimal digits"},
	{"SELECT a IN ()", `line 1, column 14: expected an expression, found ")"`},
	{"SELECT CAST(1 AS varchr)", `line 1, column 18: unknown type "varchr"; did you mean "VARCHAR"?`},
	{"SELECT CAST(1 AS DECIMAL(39))", "line 1, column 18: a DECIMAL's precision must be from 1 to 38, not 39"},
	{"SELECT CAST(1 AS DECIMAL(2,3))", "line 1, column 18: a DECIMAL's scale must be from 0 to its precision 2, not 3"},
	{"SELECT INTERVAL 1 mnth", `line 1, column 19: unknown unit "mnth"; did you mean "MONTH"?`},
	{"SELECT INTERVAL '1.5' DAY", `line 1, column 17: an interval needs a whole number of one unit, found "'1.5'"`},
	{"SELECT 1 FROM a LEFT JOIN b", "line 1, column 28: expected ON or USING, found the end of the text"},
	{"VALUES (1, 2), (3)", "line 1, column 16: every row of VALUES needs as many values as the first: 2, not 1"},
	{"CREATE VIEW v AS SELECT ?", "line 1, column 18: a view can't hold ? parameters"},
	{"EXPLAIN CREATE TABLE t (a INT)", "line 1, column 9: this statement runs no query, so it has no plan to explain"},
	{"SELECT /*+ SET_VAR(a = 1,\n b 2) */ 1", `line 2, column 4: expected "=", found "2"`},
	{"SELECT /*+ SET_VAR(a = ?) */ 1", "line 1, column 24: a hint can't hold ? parameters"},
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases {
		if _, err := Parse(c[0]); err == nil || err.Error() != c[1] {
			t.Errorf("%q\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

var refusedCases = [][2]string{
	{"SELECT sum(a) OVER (ORDER BY b)", "OVER"},
	{"SELECT rank() over w", "OVER"},
	{"SELECT a FROM t WINDOW w AS ()", "WINDOW"},
	{"SELECT a FROM t QUALIFY b", "QUALIFY"},
	{"SELECT f(a ORDER BY b)", "ORDER BY"},
	{"SELECT f(a) WITHIN GROUP (ORDER BY b)", "WITHIN GROUP"},
	{"SELECT DISTINCT ON (a) b", "DISTINCT ON"},
	{"SELECT a XOR b", "XOR"},
	{"SELECT a NOT REGEXP 'b'", "REGEXP"},
	{"SELECT a ILIKE 'b'", "ILIKE"},
	{"SELECT a NOTNULL", "NOTNULL"},
	{"SELECT a::INT", "::"},
	{"SELECT a & 1", "&"},
	{"SELECT 0x1F", "hexadecimal"},
	{"SELECT b'01'", "prefix b"},
	{"SELECT CAST(a AS JSON)", "JSON"},
	{"SELECT CAST(a AS TIMESTAMP WITH TIME ZONE)", "WITH TIME ZONE"},
	{"SELECT 1 FROM a ANTI JOIN b ON c", "ANTI JOIN"},
	{"SELECT 1 FROM a x SEMI JOIN b ON c", "SEMI JOIN"},
	{"SELECT 1 FROM a LEFT SEMI JOIN b ON c", "SEMI JOIN"},
	{"SELECT 1 FROM a ASOF LEFT JOIN b ON c", "ASOF JOIN"},
	{"SELECT 1 FROM a, LATERAL (SELECT 1) b", "LATERAL"},
	{"SELECT 1 FROM a USE INDEX (i)", "USE INDEX"},
	{"SELECT 1 FROM (a, b) c", "alias"},
	{"SELECT 1 FROM a GROUP BY ALL", "GROUP BY ALL"},
	{"SELECT 1 FROM a FETCH FIRST 1 ROW ONLY", "FETCH"},
	{"SELECT 1 FROM a FOR UPDATE", "FOR UPDATE"},
	{"WITH RECURSIVE a AS (SELECT 1) SELECT 1", "WITH RECURSIVE"},
	{"UPDATE t SET a = 1", "UPDATE"},
	{"delete FROM t", "DELETE"},
	{"BEGIN", "transaction"},
	{"SET SESSION TRANSACTION READ ONLY", "SET TRANSACTION"},
	{"SHOW FULL PROCESSLIST", "SHOW FULL PROCESSLIST"},
	{"CREATE INDEX i ON t (a)", "CREATE INDEX"},
	{"CREATE TABLE t (a INT NOT NULL PRIMARY KEY)", "PRIMARY KEY"},
	{"CREATE TABLE t (a INT, PRIMARY KEY (a))", "PRIMARY KEY"},
	{"CREATE TABLE t (a INT DEFAULT 1)", "DEFAULT"},
	{"CREATE TABLE t (a INT) DISTRIBUTED BY HASH(a)", "DISTRIBUTED BY"},
	{"INSERT INTO t VALUES (DEFAULT)", "DEFAULT"},
	{"INSERT IGNORE INTO t VALUES (1)", "INSERT IGNORE"},
	{"INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1", "ON DUPLICATE KEY"},
}

func TestUnsupportedIsRefusedByName(t *testing.T) {
	for _, c := range refusedCases {
		_, err := Parse(c[0])
		if err == nil {
			t.Errorf("%s: accepted", c[0])
		} else if feature, _, ok := strings.Cut(err.Error(), " is not supported"); !ok || !strings.Contains(feature, c[1]) {
			t.Errorf("%s: got %v, want %s refused", c[0], err, c[1])
		}
	}
}

func TestDepthLimit(t *testing.T) {
	for _, c := range []struct{ start, before, middle, after string }{
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "(", "1", " + 1)"},
		{"SELECT ", "1 + (", "1", ")"},
		{"SELECT ", "", "1", " + 1"},
		{"SELECT ", "", "a", " IS NULL"},
		{"SELECT ", "NOT ", "a", ""},
		{"SELECT ", "- ", "a", ""},
		{"SELECT ", "f(", "1", ")"},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"SELECT ", "INTERVAL ", "1", " DAY"},
		{"SELECT ", "(SELECT ", "1", ")"},
		{"SELECT * FROM ", "(SELECT * FROM ", "t", ")"},
		{"SELECT * FROM ", "(", "t", ")"},
		{"SELECT * FROM ", "", "t", ", t"},
		{"SELECT * FROM ", "", "t", " JOIN t ON a"},
		{"SELECT 1 GROUP BY ", "GROUPING SETS (", "a", ")"},
		{"", "(", "SELECT 1", ")"},
		{"", "WITH a AS (", "SELECT 1", ") SELECT 1"},
		{"", "", "SELECT 1", " EXCEPT SELECT 1"},
		{"", "", "SELECT 1", " INTERSECT SELECT 1"},
	} {
		nest := func(n int) string {
			return c.start + strings.Repeat(c.before, n) + c.middle + strings.Repeat(c.after, n)
		}
		mustParse(t, nest(maxDepth))
		wantTooDeep(t, nest(maxDepth+1))
		wantTooDeep(t, nest(100*maxDepth))
	}
}

func TestDepthAddsUpAlongAPath(t *testing.T) {
	chain := strings.Repeat(" + 1", maxDepth*2/3)
	mustParse(t, "SELECT f(1"+chain+", 1"+chain+"), 1"+chain)
	wantTooDeep(t, "SELECT (1"+chain+")"+chain)
	wantTooDeep(t, "SELECT 1 + (1"+chain+")"+chain)
	wantTooDeep(t, "SELECT 1"+strings.Repeat(" UNION ALL SELECT 1 UNION SELECT 1", maxDepth))
}

func wantTooDeep(t *testing.T, sql string) {
	t.Helper()
	if _, err := Parse(sql); err == nil || !strings.Contains(err.Error(), "nested deeper than 1000") {
		t.Errorf("%.60s: got %v, want it refused as too deep", sql, err)
	}
}

func TestFlatListsAreNotNesting(t *testing.T) {
	for _, c := range [][3]string{
		{"SELECT a = 0", " OR a = 1 AND (b + 1 > 2)", ""},
		{"SELECT a", " AND NOT b", ""},
		{"SELECT a IN (0", ", (1 + 1)", ")"},
		{"SELECT CASE", " WHEN a = 1 THEN f(1)", " END"},
		{"SELECT 0", ", (SELECT a FROM t, u)", ""},
		{"SELECT 0", " UNION ALL (SELECT a + 1 FROM t, u)", ""},
		{"SELECT 0", " UNION SELECT 1 INTERSECT SELECT 2", ""},
		{"INSERT INTO t VALUES (0)", ", (-f(1))", ""},
	} {
		mustParse(t, c[0]+strings.Repeat(c[1], 5*maxDepth)+c[2])
	}
}

func TestSizeLimit(t *testing.T) {
	const want = "longer than 64 MiB"
	largest := "SELECT /*" + strings.Repeat("x", maxStatementBytes-len("SELECT /**/1")) + "*/1"
	if _, err := Parse(largest + "1"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Parse: got %v", err)
	}
	texts, err := scriptTexts("SELECT 1;" + largest + ";" + largest + "1")
	if len(texts) != 2 || err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Script: got %d statements and %v", len(texts), err)
	}
}
