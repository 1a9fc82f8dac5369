package spillway_test

import (
	"fmt"
	"strings"
	"testing"
)

// under parses "a=1 b=2".
func under(assignments string) configuration {
	c := configuration{variables: map[string]string{}}
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		c.variables[name] = value
	}
	return c
}

// TestPathsOfLargeInputs checks the answers of the code that only size reaches, and that it was reached.
func TestPathsOfLargeInputs(t *testing.T) {
	f := open(t)
	table := func(name string, rows int, c0, c1, c2 string) *relation {
		return f.create(name, fmt.Sprintf("CREATE TABLE %s AS SELECT %s AS c0, %s AS c1, %s AS c2, i * 7919 %% 150001 AS c3 FROM generate_series(1, %d) g(i)", name, c0, c1, c2, rows))
	}
	const n = 140000
	large := table("large", n, "nullif(i * 31 % 135001, 7)", "i * 17 % 139001 * 1000003", "concat('a common prefix ', CAST(i * 13 % 137003 AS VARCHAR))")
	other := table("other", n+5000, "nullif(i * 37 % 170003, 9)", "i * 19 % 170003 * 1000003", "concat('a common prefix ', CAST(i * 23 % 170003 AS VARCHAR))")
	hot := table("hot", n/2, "CASE WHEN i % 4 > 0 THEN 5 ELSE i END", "i * i", "concat('a common prefix ', CAST(i % 4000 AS VARCHAR))")
	sparse := table("sparse", 2000, "CASE WHEN i < 3 THEN 5 ELSE i * 40 END", "i * 50 * 1000003", "concat('a common prefix ', CAST(i * 3 AS VARCHAR))")
	repeating := table("repeating", n, "nullif(i % 50 * 3, 6)", "i", "'one'")
	match := func(left, right *relation, c int) matched {
		m := matched{left: left, right: right, on: &joinOn{}}
		m.on.equal(c, false)
		m.found, _ = m.on.matches(left, right, 10*n)
		return m
	}
	full := func(left, right *relation, c int) question {
		return match(left, right, c).join("FULL", "lbbr").ask(0, 3)
	}
	some := func(in *relation) *relation {
		return in.where("c3 % 2 = 0 OR c0 = 5", func(r *tuple) bool { return r[payload].whole()%2 == 0 || r[0] == number(5) })
	}
	group := func(in *relation, key int) question {
		return in.groupBy([]int{key}, [...]call{{"sum", 3, false}, {"count", 0, false}, {"min", 3, false}, {"max", 2, false}}).ask(allColumns...)
	}
	best := func(function string, descending bool) question {
		groups := large.groupBy([]int{0}, [...]call{{}, {column: everyRow}, {column: everyRow}, {function, 3, false}})
		return groups.askInOrder(ordering{keys: []sortKey{{3, descending, false}, {column: 0}}, offset: 5, count: 20})
	}
	byText, byTextGroups, hotAnti := full(other, large, 2), group(large, 2), match(some(other), hot, 0).exists().filter(false).ask(0, 3)
	streamed := large.groupBy([]int{0}, [...]call{{}, {"min", 1, false}, {"min", 2, false}, {column: everyRow}})
	firstFew := question{
		sql:     "SELECT count(*) FROM (SELECT 1 FROM " + match(streamed, sparse, 0).join("LEFT", "lllr").sql + " t LIMIT 9000) t",
		columns: []int{0}, want: []tuple{{number(9000)}},
	}
	sorted := large.askInOrder(ordering{keys: []sortKey{{2, true, false}, {0, false, true}}, count: -1})

	for _, test := range []struct {
		name, variables, profile string
		question
	}{
		{"parallel build of an array", "pipeline_dop=3 join_algorithm=hash", "array tables=1", full(other, large, 0)},
		{"parallel build of packed keys", "pipeline_dop=3 join_algorithm=hash", "packed tables=1", full(other, large, 1)},
		{"parallel build of hashed keys", "pipeline_dop=3 join_algorithm=hash", "hashed tables=1", byText},
		{"some partitions resident", "pipeline_dop=2 join_algorithm=hash query_mem_limit=13M", "deferred partitions=[1-9].*hashed tables=1", byText},
		{"join partitioned again", "query_mem_limit=2M", "passes=[2-9]", byText},
		{"join by blocks", "query_mem_limit=2M", "blocks=[1-9]", full(other, hot, 0)},
		{"anti join by blocks", "query_mem_limit=2M enable_cost_based_join_reorder=off", "blocks=[1-9]", hotAnti},
		{"hot partition", "pipeline_dop=4 join_algorithm=parallel_hash", "hot partitions=1", full(hot, sparse, 0)},
		{"merge join over many pages", "pipeline_dop=3 join_algorithm=partial_merge batch_size=500", "MergeJoin", full(other, hot, 0)},
		{"one stream spread over a join", "pipeline_dop=3 enable_hashagg=off", `(?s)Exchange gather.*Exchange round robin`, full(streamed, sparse, 0)},
		{"limit above that", "pipeline_dop=3 enable_hashagg=off", `(?s)Limit.*Exchange round robin`, firstFew},
		{"predicate transfer", "", `Transfer`, match(repeating, some(large), 0).join("LEFT", "lllr").ask(0, 3)},
		{"Bloom filter", "", "bloom filters=1", match(large, sparse, 2).join("INNER", "lllr").ask(0, 3)},

		{"passing through", "pipeline_dop=1", "passed through=[1-9]", byTextGroups},
		{"groups partitioned again", "query_mem_limit=2M", "passes=[2-9]", byTextGroups},
		{"groups merged by one driver", "query_mem_limit=12M best_agg_plan=1", "partitions=[1-9]", byTextGroups},
		{"groups shuffled", "pipeline_dop=3 best_agg_plan=2", "Exchange shuffle", byTextGroups},
		{"keys that outgrow their fields", "pipeline_dop=2 enable_sort_aggregate=off batch_size=100", "packed tables", group(hot, 1)},
		{"least groups", "pipeline_dop=2", "keeping the best 25", best("min", false)},
		{"greatest groups", "query_mem_limit=2M", "keeping the best 25", best("max", true)},

		{"parallel merge of runs", "pipeline_dop=4", "runs=[1-9]", sorted},
		{"merge in several passes", "query_mem_limit=1M", "passes=[2-9]", sorted},
		{"merge of ties", "query_mem_limit=1M", "passes=[2-9]", hot.askInOrder(ordering{keys: []sortKey{{column: 0}}, count: -1})},
	} {
		t.Run(test.name, func(t *testing.T) {
			f, c := &fixture{f.Session, t, f.engine}, under(test.variables)
			f.check(test.question, c)
			if profile := f.analyze(c.context(t), test.sql); !profile.matches(test.profile) {
				t.Errorf("%s is not in\n%s", test.profile, profile)
			}
		})
	}
}
