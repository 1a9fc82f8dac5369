package spillway_test

import (
	"fmt"
	"testing"
)

// TestLateFetch reads each form of column by row number, from segments that differ in form, for rows that may be missing.
func TestLateFetch(t *testing.T) {
	f := open(t)
	const insert = "INSERT INTO wide SELECT i, %s, %s, %s FROM generate_series(%d, %d) g(i);"
	wide := f.create("wide", "CREATE TABLE wide (c0 BIGINT, c1 VARCHAR, c2 DECIMAL(38, 2), c3 BIGINT);"+
		fmt.Sprintf(insert, "NULL", "NULL", "NULL", 1, 5000)+
		fmt.Sprintf(insert, "concat('a text that repeats ', CAST(i % 7 AS VARCHAR))", "i", "7", 5001, 10000)+
		fmt.Sprintf(insert, "CASE WHEN i % 9 > 0 THEN concat('a text of its own ', CAST(i AS VARCHAR)) END", "i * 100000000000000000000", "-i * i", 10001, 20000))
	few := f.create("few", "CREATE TABLE few AS SELECT i * 7919 % 25000 AS c0, 0 AS c1, 0 AS c2, i AS c3 FROM generate_series(1, 300) g(i)")
	m := matched{left: few, right: wide, on: &joinOn{}}
	m.on.equal(0, false)
	m.found, _ = m.on.matches(few, wide, 1e6)

	q := m.join("LEFT", "lrrr").askInOrder(ordering{keys: []sortKey{{column: 0}}, count: -1})
	q.sql += " LIMIT 300"
	c := under("enable_broadcast=off")
	c.faults.Exaggeration = 100
	f.check(q, c)
	if plan := f.explain(c.context(t), q.sql); !plan.matches(`Fetch from wide \(c1, c2, c3\)`) {
		t.Errorf("the columns are not fetched late:\n%s", plan)
	}

	c.variables["cbo_enable_low_cardinality_optimize"] = "off"
	f.check(q, c)
	if plan := f.explain(c.context(t), q.sql); plan.matches(`Fetch from wide \(c1`) {
		t.Errorf("text is not decoded at the scan:\n%s", plan)
	}
}

func TestTextHasNoThreshold(t *testing.T) {
	f := open(t)
	f.exec("CREATE TABLE t AS SELECT CAST(i AS VARCHAR) AS s FROM generate_series(1, 100) g(i)")
	if plan := f.explain(t.Context(), "SELECT s FROM t ORDER BY s LIMIT 3"); plan.matches(`rf1`) {
		t.Errorf("the plan shows a filter that is never made:\n%s", plan)
	}
}
