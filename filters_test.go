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
