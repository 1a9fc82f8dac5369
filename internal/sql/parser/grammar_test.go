package parser

import (
	"testing"

	"github.com/spillway/spillway/internal/sql/ast"
)

func mustParse(t *testing.T, sql string) *ast.Statement {
	t.Helper()
	stmt, err := Parse(sql)
	if err != nil {
		t.Fatalf("%.200s\n%v", sql, err)
	}
	return stmt
}

func selectOf(t *testing.T, sql string) *ast.Select {
	t.Helper()
	return mustParse(t, sql).Body.(*ast.Query).Body.(*ast.Select)
}

// checkTrees checks the dump of what parse makes of each case's SQL.
func checkTrees(t *testing.T, cases [][2]string, parse func(sql string) any) {
	t.Helper()
	for _, c := range cases {
		if got := dump(parse(c[0])); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

const (
	one = "Select([1])"
	two = "Select([2])"
)

var expressionCases = [][2]string{
	{`(1, 1.50, .5, 5., 1e-3, 2E5, -9223372036854775808, - 1.0, - -1)`, `Row([1 dec:1.50 dec:.5 dec:5. float:1e-3 float:2E5 -9223372036854775808 dec:-1.0 Unary(- -1)])`},
	{`(null, True, FALSE, x'4142', X'')`, `Row([NULL true false X'AB' X''])`},
	{`('it''s', "a ""b"" 'c'", 'a\'\\\n\%\q', '')`, "Row(['it's' 'a \"b\" 'c'' 'a'\\\n\\%q' ''])"},
	{`(date '2024-02-29', TIME'1:2', timestamp "x", datetime 'y', date)`, `Row([DATE'2024-02-29' TIME'1:2' TIMESTAMP'x' TIMESTAMP'y' date])`},
	{"(A, t.a, s.t.a, `a``b\\`, t.order, größe, offset, `current_date`)", "Row([A t.a s.t.a a`b\\ t.order größe offset current_date])"},
	{`(?, ?, @x, @'y z', @@a.b, @@SESSION.a, @@global.a.b)`, `Row([Param() Param(1) Variable(Scope=3 x) Variable(Scope=3 y z) Variable(a.b) Variable(Scope=1 a) Variable(Scope=2 a.b)])`},
	{`a - b - c * d`, `Binary(- Binary(- a b) Binary(* c d))`},
	{`a-1`, `Binary(- a 1)`},
	{`-a DIV b MOD c % d / e`, `Binary(/ Binary(% Binary(% Binary(DIV Unary(- a) b) c) d) e)`},
	{`a || b + 1 LIKE c || d ESCAPE '!'`, `Like(Binary(|| a Binary(+ b 1)) Binary(|| c d) '!')`},
	{`a OR b AND c AND NOT d = e OR f`, `Logical(OR [a Logical(AND [b c Unary(NOT Binary(= d e))]) f])`},
	{`(a OR b) AND c`, `Logical(AND [Logical(OR [a b]) c])`},
	{`a != b IS NOT TRUE`, `Is(Binary(<> a b) Not TRUE)`},
	{`NOT a + 1 IS NULL`, `Unary(NOT Is(Binary(+ a 1) NULL))`},
	{`(a <=> b, a IS NOT DISTINCT FROM b, a IS DISTINCT FROM b + 1)`, `Row([Binary(<=> a b) Binary(<=> a b) Binary(IS DISTINCT FROM a Binary(+ b 1))])`},
	{`a NOT BETWEEN b - 1 AND c AND d`, `Logical(AND [Between(a Binary(- b 1) c Not) d])`},
	{`a = b NOT IN (1)`, `Binary(= a InList(b [1] Not))`},
	{`(a, b) IN ((1, 2), (3, 4))`, `InList(Row([a b]) [Row([1 2]) Row([3 4])])`},
	{`a IN (SELECT 1)`, `InQuery(a Query(` + one + `))`},
	{`a IN ((SELECT 1))`, `InQuery(a Query(` + one + `))`},
	{`a IN ((SELECT 1), 2)`, `InList(a [Subquery(Query(` + one + `)) 2])`},
	{`((SELECT 1) + 2)`, `Binary(+ Subquery(Query(` + one + `)) 2)`},
	{`(((SELECT 1)) UNION (SELECT 2) LIMIT 1)`, `Subquery(Query(SetOp(UNION [` + one + ` ` + two + `]) Limit=1))`},
	{`NOT EXISTS (SELECT 1)`, `Unary(NOT Exists(Query(` + one + `)))`},
	{`(a > ALL (SELECT 1), a = SOME (SELECT 2), a = any)`, `Row([Quantified(> a All Query(` + one + `)) Quantified(= a Query(` + two + `)) Binary(= a any)])`},
	{`CASE a WHEN 1 THEN b WHEN 2 THEN c END`, `Case(a [When(1 b) When(2 c)])`},
	{`CASE WHEN a THEN b ELSE c END + 1`, `Binary(+ Case([When(a b)] c) 1)`},
	{`TRY_CAST (a AS date)`, `Cast(a Type(DATE) Try)`},
	{`a + INTERVAL '3' MONTH - interval -2 days`, `Binary(- Binary(+ a Interval(3 month)) Interval(-2 day))`},
	{`(INTERVAL '90' DAY (3), INTERVAL '1 year', INTERVAL n + 1 HOUR)`, `Row([Interval(90 day) Interval(1 year) Interval(Binary(+ n 1) hour)])`},
	{`EXTRACT(Year FROM a)`, `Extract(year a)`},
	{`(SUBSTRING(a FROM 1 FOR 2), substr(a FROM 1), substring(a, 1))`, `Row([Call(substring [a 1 2]) Call(substr [a 1]) Call(substring [a 1])])`},
	{`(TRIM(LEADING 'x' FROM a), trim(TRAILING FROM a), trim('x' FROM a), trim(a))`, `Row([Call(ltrim [a 'x']) Call(rtrim [a]) Call(trim [a 'x']) Call(trim [a])])`},
	{`POSITION(a || b IN c)`, `Call(locate [Binary(|| a b) c])`},
	{`(COUNT(*), sum(ALL a), now(), CURRENT_DATE, left(a, 1), mod(a, 2))`, `Row([Call(count Star) Call(sum [a]) Call(now) Call(current_date) Call(left [a 1]) Call(mod [a 2])])`},
	{`count(DISTINCT a, b) FILTER (WHERE c)`, `Call(count [a b] Distinct c)`},
	{"a /* ; */ + -- ;\n # ;\n b", `Binary(+ a b)`},
}

func TestExpressions(t *testing.T) {
	checkTrees(t, expressionCases, func(sql string) any { return selectOf(t, "SELECT "+sql).Items[0].Expr })
}

func TestTypes(t *testing.T) {
	checkTrees(t, [][2]string{
		{"bool", "Type(BOOLEAN)"},
		{"INT(11)", "Type(INT)"},
		{"SIGNED INTEGER", "Type(BIGINT)"},
		{"TINYINT UNSIGNED", "Type(SMALLINT)"},
		{"INT UNSIGNED", "Type(BIGINT)"},
		{"UNSIGNED", "Type(DECIMAL 20)"},
		{"FLOAT", "Type(FLOAT)"},
		{"FLOAT(53)", "Type(DOUBLE)"},
		{"DOUBLE PRECISION", "Type(DOUBLE)"},
		{"DECIMAL", "Type(DECIMAL 10)"},
		{"NUMERIC(5)", "Type(DECIMAL 5)"},
		{"DECIMAL(38, 38)", "Type(DECIMAL 38 38)"},
		{"CHAR(3)", "Type(VARCHAR)"},
		{"VARBINARY(8)", "Type(VARBINARY)"},
		{"TIMESTAMP(6) WITHOUT TIME ZONE", "Type(DATETIME)"},
	}, func(sql string) any { return selectOf(t, "SELECT CAST(a AS "+sql+")").Items[0].Expr.(*ast.Cast).Type })
}

var fromCases = [][2]string{
	{`s.T AS x (a, b)`, `Table(s.T Alias(x [a b]))`},
	{`'f.parquet' f`, `File(f.parquet Alias(f))`},
	{`Generate_Series(1, n) AS g(i)`, `TableFunc(generate_series [1 n] Alias(g [i]))`},
	{`a, b JOIN c ON x, d`, `Join(CROSS Join(CROSS Table(a) Join(INNER Table(b) Table(c) x)) Table(d))`},
	{`a FULL JOIN b USING (k, l) RIGHT OUTER JOIN c ON x`, `Join(RIGHT Join(FULL Table(a) Table(b) [k l]) Table(c) x)`},
	{`a NATURAL LEFT JOIN b NATURAL JOIN c`, `Join(INNER Join(LEFT Table(a) Table(b) Natural) Table(c) Natural)`},
	{`a JOIN b CROSS JOIN c ON x`, `Join(INNER Join(CROSS Table(a) Table(b)) Table(c) x)`},
	{`a LEFT JOIN ((b CROSS JOIN c)) ON x`, `Join(LEFT Table(a) Join(CROSS Table(b) Table(c)) x)`},
	{`((SELECT 1)) t`, `Derived(Query(` + one + `) Alias(t))`},
	{`((SELECT 1) t JOIN u ON x)`, `Join(INNER Derived(Query(` + one + `) Alias(t)) Table(u) x)`},
	{`((SELECT 1) EXCEPT (SELECT 2)) t`, `Derived(Query(SetOp(EXCEPT [` + one + ` ` + two + `])) Alias(t))`},
	{`(VALUES (1, 2), ROW(3, 4)) v(a, b)`, `Derived(Query(Values([[1 2] [3 4]])) Alias(v [a b]))`},
}

func TestFrom(t *testing.T) {
	checkTrees(t, fromCases, func(sql string) any { return selectOf(t, "SELECT * FROM "+sql).From })
}

func TestGroupBy(t *testing.T) {
	checkTrees(t, [][2]string{
		{`a, (b) + 1, (c, d), ()`, `[Grouping([[a]]) Grouping([[Binary(+ b 1)]]) Grouping([[c d]]) Grouping([[]])]`},
		{`ROLLUP (a, (b, c)), CUBE (d), cube`, `[Grouping(1 [[a] [b c]]) Grouping(2 [[d]]) Grouping([[cube]])]`},
		{`a, b WITH ROLLUP`, `[Grouping(1 [[a] [b]])]`},
		{`GROUPING SETS ((a, b), (), ROLLUP (c))`, `[Grouping(3 [Grouping([[a b]]) Grouping([[]]) Grouping(1 [[c]])])]`},
	}, func(sql string) any { return selectOf(t, "SELECT 1 GROUP BY "+sql).GroupBy })
}

var statementCases = [][2]string{
	{"select distinct *, t.*, a b, a AS `c`, a 'd', a AS \"e\", a AS offset", `Query(Select(Distinct [Star() Star(t) a:b a:c a:d a:e a:offset]))`},
	{`SELECT ALL a FROM t WHERE b HAVING c`, `Query(Select([a] Table(t) Where=b Having=c))`},
	{"\uFEFF;SELECT 1 FROM dual;;", `Query(` + one + `)`},
	{`SELECT 1 ORDER BY a ASC NULLS LAST, b DESC NULLS FIRST, c`, `Query(` + one + ` [OrderItem(a Nulls=2) OrderItem(b Desc Nulls=1) OrderItem(c)])`},
	{`SELECT 1 LIMIT 2 OFFSET 3`, `Query(` + one + ` Limit=2 Offset=3)`},
	{`SELECT 1 LIMIT ?, ?`, `Query(` + one + ` Limit=Param(1) Offset=Param())`},
	{`WITH a (x) AS (SELECT 1), b AS (SELECT 2) SELECT 1`, `Query([CTE(a [x] Query(` + one + `)) CTE(b Query(` + two + `))] ` + one + `)`},
	{`((SELECT 1 LIMIT 2))`, `Query(` + one + ` Limit=2)`},
	{`(SELECT 1 LIMIT 2) LIMIT 3`, `Query(Query(` + one + ` Limit=2) Limit=3)`},
	{`SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 1 UNION DISTINCT SELECT 2`, `Query(SetOp(UNION [SetOp(UNION All [` + one + ` ` + two + ` ` + one + `]) ` + two + `]))`},
	{`SELECT 1 EXCEPT SELECT 2 EXCEPT SELECT 1 INTERSECT ALL SELECT 2`, `Query(SetOp(EXCEPT [SetOp(EXCEPT [` + one + ` ` + two + `]) SetOp(INTERSECT All [` + one + ` ` + two + `])]))`},
	{`CREATE TABLE IF NOT EXISTS t (key INT NOT NULL, date DATE NULL)`, `CreateTable(t IfNotExists [ColumnDef(key Type(INT) NotNull) ColumnDef(date Type(DATE))])`},
	{`CREATE OR REPLACE TABLE t AS (SELECT 1)`, `CreateTable(t OrReplace Query(` + one + `))`},
	{`CREATE VIEW v (a) AS SELECT 1`, `CreateView(v [a] Query(` + one + `))`},
	{`INSERT INTO t (a) VALUES (1), (2)`, `Insert(t [a] Query(Values([[1] [2]])))`},
	{`INSERT INTO t (SELECT 1)`, `Insert(t Query(` + one + `))`},
	{`DROP TABLE t`, `Drop(t)`},
	{`DROP VIEW IF EXISTS v`, `Drop(v View IfExists)`},
	{`EXPLAIN ANALYZE SELECT 1`, `Explain(Analyze Query(` + one + `))`},
	{`SHOW WARNINGS`, `ShowWarnings()`},
	{`SHOW TABLES`, `ShowTables()`},
	{`SHOW FULL GLOBAL VARIABLES LIKE 'Spill%'`, `ShowVariables(Full Global Where=Like(Variable_name 'spill%'))`},
	{`SHOW SESSION VARIABLES WHERE Value = 1`, `ShowVariables(Where=Binary(= Value 1))`},
	{`SHOW VARIABLES query.parallelism`, `ShowVariables(query.parallelism)`},
	{`SET a.b = on, c = 1.5GB, d := 2 * 3, e = DEFAULT`, `Set([Assignment(Variable(a.b) 'on') Assignment(Variable(c) '1.5GB') Assignment(Variable(d) Binary(* 2 3)) Assignment(Variable(e))])`},
	{`SET GLOBAL a = true, b = NULL, SESSION c = f(1)`, `Set([Assignment(Variable(Scope=2 a) true) Assignment(Variable(Scope=2 b) NULL) Assignment(Variable(Scope=1 c) Call(f [1]))])`},
	{`SET @@global.a = @x, @@b = zstd, @y = z`, `Set([Assignment(Variable(Scope=2 a) Variable(Scope=3 x)) Assignment(Variable(b) 'zstd') Assignment(Variable(Scope=3 y) z)])`},
	{`SET NAMES utf8 COLLATE 'c'`, `Set([Assignment(Variable(character_set_client) 'utf8') Assignment(Variable(character_set_connection) 'utf8') Assignment(Variable(character_set_results) 'utf8') Assignment(Variable(collation_connection) 'c')])`},
}

func TestStatements(t *testing.T) {
	checkTrees(t, statementCases, func(sql string) any { return mustParse(t, sql).Body })
}

var hintCases = [][2]string{
	{"SELECT /*+ SET_VAR(a = 1,\n b.c = 'x') set_var(d = 64M, 'e' = off) */ 1", `[Hint(a 1) Hint(b.c 'x') Hint(d '64M') Hint(e 'off')]`},
	{`/*+ SET_VAR(a = 1) */ SELECT t /*+ SET_VAR(b = 2) */ .* FROM (SELECT /*+SET_VAR(c=3)*/ 1) t`, `[Hint(a 1) Hint(b 2) Hint(c 3)]`},
	{`SELECT /*+ NO_MERGE(t), SET_VAR(a = 1) don't */ /* SET_VAR(b = 2) */ '/*+ SET_VAR(c = 3) */'`, `[Hint(a 1)]`},
}

func TestHints(t *testing.T) {
	checkTrees(t, hintCases, func(sql string) any { return mustParse(t, sql).Hints })
}
