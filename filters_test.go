package spillway_test

import (
	"fmt"
	"testing"
)

// TestFiltersCrossJoins puts each maker of a runtime filter above each kind of join, on a key of either side.
func TestFiltersCrossJoins(t *testing.T) {
	f := open(t)
	table := func(name, key string, rows int) *relation {
		return f.create(name, fmt.Sprintf("CREATE TABLE %s AS SELECT %s AS c0, i %% 3 AS c1, 0 AS c2, i AS c3 FROM generate_series(1, %d) g(i)", name, key, rows))
	}
	large := table("large", "CASE WHEN i < 4999 THEN i END", 5000)
	small := table("small", "CASE WHEN i <> 7 THEN (i - 3) * 3 END", 1000)
	few := table("few", "CASE WHEN i > 1 THEN i * 2 END", 4)
	match := func(left, right *relation, nullSafe bool) matched {
		m := matched{left: left, right: right, on: &joinOn{}}
		m.on.equal(0, nullSafe)
		m.found, _ = m.on.matches(left, right, 1e6)
		return m
	}

	var below []*relation
	for _, m := range []matched{match(large, small, false), match(small, large, false), match(large, small, true)} {
		for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
			below = append(below, m.join(kind, "llrr"), m.join(kind, "rrll"))
		}
		below = append(below, m.exists().filter(false), m.in(1).column(), m.single().column(), m.left.inAll(0, m.right).column())
	}
	for _, in := range below {
		questions := []question{
			match(in, few, false).join("INNER", "lrll").ask(allColumns...),
			match(in, few, true).join("INNER", "lrll").ask(allColumns...),
			match(in, few, true).join("RIGHT", "lrll").ask(allColumns...),
			match(in, few, true).exists().filter(true).ask(allColumns...),
		}
		for _, key := range []sortKey{{0, false, true}, {0, true, false}} {
			questions = append(questions, in.askInOrder(ordering{keys: []sortKey{key, {column: payload, descending: true}}, count: 3}))
		}
		for _, q := range questions {
			f.check(q, configuration{variables: map[string]string{"batch_size": "256"}})
		}
	}
}

func TestIdleFiltersAreLeftOut(t *testing.T) {
	f := open(t)
	f.exec(`CREATE TABLE facts AS SELECT i * 7 % 10000 AS k, i AS v FROM generate_series(1, 100000) g(i);
		CREATE TABLE dims AS SELECT i - 1 AS k, i % 2 AS odd FROM generate_series(1, 10000) g(i)`)
	const join = "SELECT count(*), sum(v * odd) FROM facts JOIN dims USING (k)"
	if plan := f.analyze(t.Context(), join); plan.counter("filters left out") != 1 {
		t.Errorf("every row matches, but:\n%s", plan)
	}
	if plan := f.analyze(t.Context(), join+" WHERE odd = 1"); plan.counter("removed by rf1") != 50000 {
		t.Errorf("half of the rows match, but:\n%s", plan)
	}
}

// A scan rests a filter that removes little, so it drops only some of the rows with a useless key.
func TestRestingFilterRaisesNoError(t *testing.T) {
	f := open(t)
	f.exec(`CREATE TABLE facts AS SELECT CASE WHEN i % 5000 = 0 THEN 1000 + i DIV 5000 ELSE i % 50 END AS k,
			CASE WHEN i % 5000 = 0 THEN 500 ELSE i % 100 END AS z FROM generate_series(1, 400000) g(i);
		CREATE TABLE digits AS SELECT i - 1 AS k, CAST(i % 7 AS VARCHAR) AS s FROM generate_series(1, 200000) g(i);
		CREATE TABLE wanted AS SELECT CASE WHEN i <= 100 THEN i - 1 ELSE 799 + i END AS z FROM generate_series(1, 102) g(i);
		SET pipeline_dop = 4`)
	const query = `SELECT count(*) FROM wanted JOIN
		(SELECT z FROM facts LEFT JOIN digits USING (k) WHERE CAST(coalesce(s, 'no match') AS INT) >= 0) t USING (z)`
	if plan := f.explain(t.Context(), query); !plan.matches(`Transfer.*\n *Scan facts  ~`) {
		t.Errorf("want a transfer that reads all rows:\n%s", plan)
	}
	f.want("399920", query)
	f.exec("SET pipeline_dop = 1")
	f.want("100,100", `SELECT count(*), sum(v) FROM
		(SELECT z, CAST(CASE WHEN count(*) < 80 THEN 'part of a group' ELSE '1' END AS INT) AS v FROM facts GROUP BY z) t
		JOIN (SELECT z FROM wanted WHERE z <> 900 AND z <> 7777) w USING (z)`)
}
