package spillway_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/session"
)

const actingTables = `
	CREATE TABLE facts AS SELECT i AS id, i DIV 4 AS run, i * 7919 % 100000 AS k, i * 7919 % 100000 * 1000003 AS sparse, i % 50 AS few,
		CASE WHEN i % 2 = 0 THEN 0 ELSE i END AS hot, concat('tag ', CAST(i % 5 AS VARCHAR)) AS tag FROM generate_series(1, 100000) g(i);
	CREATE TABLE dims AS SELECT i AS id, i * 37 % 1000 AS k, i * 37 % 1000 * 1000003 AS sparse, i % 50 AS few,
		nullif(i % 2, 0) AS odd FROM generate_series(1, 1000) g(i)`

const (
	joinQuery       = "SELECT count(*), sum(f.id) FROM facts f JOIN dims d ON f.k = d.k"
	sparseJoinQuery = "SELECT count(*), sum(f.id) FROM facts f JOIN dims d ON f.sparse = d.sparse"
	sortedJoinQuery = "SELECT count(*), sum(f.k) FROM facts f JOIN dims d ON f.id = d.id"
	groupQuery      = "SELECT few, sum(k) FROM facts GROUP BY few ORDER BY few"
	distinctQuery   = "SELECT few, count(DISTINCT k) FROM facts GROUP BY few ORDER BY few"
	sortQuery       = "SELECT sparse, id FROM facts ORDER BY sparse LIMIT 3 OFFSET 99990"
	topQuery        = "SELECT k FROM facts ORDER BY k LIMIT 10"
	listQuery       = "SELECT sum(k) FROM facts WHERE id IN (5, 50000, 99999)"
)

// An effect says that a pattern is in the profile, or in the error, when a variable has one value and not when it has another.
type effect struct {
	variable, with, without string
	pattern, sql            string
	given                   string // other variables
}

var effects = []effect{
	{"batch_size", "100", "4096", `batches=1\d\d\d,`, groupQuery, ""},
	{"enable_vector_engine", "off", "on", `rows=1000, batches=1000,`, "SELECT sum(k) FROM dims", ""},
	{"pipeline_dop", "3", "2", `drivers=3`, groupQuery, ""},
	{"enable_pipeline_engine", "on", "off", `Exchange shuffle`, groupQuery, "best_agg_plan=2 parallel_fragment_exec_instance_num=2"},
	{"parallel_fragment_exec_instance_num", "3", "2", `drivers=3`, groupQuery, "enable_pipeline_engine=off"},
	{"parallel_exchange_instance_num", "2", "-1", `shuffle to 2`, groupQuery, "best_agg_plan=2"},
	{"parallel_exchange_instance_num", "-1", "2", `drivers=[3-9].*partitions=`, "SELECT count(*) FROM (SELECT k FROM dims LIMIT 900) a JOIN (SELECT k FROM dims LIMIT 800) b USING (k)", "join_algorithm=parallel_hash"},
	{"enable_stream_operator", "on", "off", `Exchange|drivers=[^1]`, groupQuery, ""},
	{"datafusion.optimizer.repartition_joins", "on", "off", `partitions=`, joinQuery, "enable_broadcast=off"},
	{"datafusion.optimizer.repartition_aggregations", "off", "on", `merged by one driver`, groupQuery, ""},
	{"datafusion.optimizer.repartition_sorts", "on", "off", `Exchange gather`, sortQuery, ""},
	{"datafusion.optimizer.enable_round_robin_repartition", "on", "off", `Exchange round robin`, "SELECT max(s) FROM (SELECT sum(id) AS s FROM facts GROUP BY k) t", "enable_hashagg=off"},
	{"turbo_engine_version", "1", "0", `array tables`, groupQuery, ""},
	{"turbo_engine_version", "2", "1", `array tables`, joinQuery, ""},
	{"turbo_engine_version", "3", "2", `exact filters`, joinQuery, ""},
	{"max_plan_segment_num", "2", "3", `max_plan_segment_num is 2`, joinQuery, ""},
	{"query_timeout", "1", "0", `query_timeout is 1`, "SELECT sleep(1.1)", ""},

	{"engine_mem_limit", "1M", "1G", `engine_mem_limit is`, sortQuery, "enable_spill=off"},
	{"query_mem_limit", "2M", "0", `spilled=`, sortQuery, "enable_topk_optimization=off spill_mem_limit_threshold=0.5"},
	{"max_memory_usage_ratio", "0.01", "0.9", `max_memory_usage_ratio is`, "SELECT count(*) FROM (SELECT DISTINCT i * i FROM generate_series(1, 1000000) g(i)) t", "enable_spill=off"},
	{"load_mem_limit", "100", "0", `load_mem_limit is`, "INSERT INTO sink SELECT k FROM facts", ""},
	{"enable_spill", "on", "off", `spilled=`, sortQuery, "spill_mode=force"},
	{"spill_mode", "force", "auto", `spilled=`, groupQuery, ""},
	{"spill_mem_limit_threshold", "0.01", "0.8", `spilled=`, sortQuery, "query_mem_limit=32M"},
	{"spill_compression", "zstd", "lz4", `codec=zstd`, sortQuery, "spill_mode=force"},
	{"spill_disk_limit", "1K", "0", `spill_disk_limit is`, sortQuery, "spill_mode=force"},
	{"spill_dir", "acting_test.go/not-a-folder", "", `not-a-folder`, sortQuery, "spill_mode=force"},

	{"join_algorithm", "parallel_hash", "hash", `partitions=`, joinQuery, ""},
	{"join_algorithm", "grace_hash", "parallel_hash", `spilled=`, joinQuery, ""},
	{"join_algorithm", "partial_merge", "prefer_partial_merge", `MergeJoin`, joinQuery, "enable_sort=off"},
	{"join_algorithm", "prefer_partial_merge", "auto", `MergeJoin`, joinQuery, ""},
	{"enable_hashjoin", "on", "off", `HashJoin`, joinQuery, ""},
	{"enable_mergejoin", "on", "off", `MergeJoin`, sortedJoinQuery, ""},
	{"enable_nestloop", "on", "off", `NestedLoopJoin`, "SELECT count(*) FROM dims a JOIN dims b ON a.k = b.id", "enable_hashjoin=off"},
	{"prefer_join_method", "shuffle", "broadcast", `partitions=`, joinQuery, ""},
	{"enable_broadcast", "on", "off", `broadcast`, joinQuery, ""},
	{"enable_redistribute", "on", "off", `partitions=`, joinQuery, "prefer_join_method=shuffle stream_multiple=0"},
	{"stream_multiple", "0", "100", `partitions=`, joinQuery, "prefer_join_method=shuffle"},
	{"disable_colocate_join", "on", "off", `partitions=`, sortedJoinQuery, "enable_broadcast=off"},
	{"skew_option", "normal", "off", `hot partitions=`, "SELECT count(d.id) FROM facts f LEFT JOIN dims d ON f.hot = d.k", "enable_broadcast=off"},
	{"skew_option", "lazy", "off", `hot partitions=`, "SELECT count(d.id) FROM facts f LEFT JOIN dims d ON f.hot = d.k", "enable_broadcast=off"},
	{"skew_option", "normal", "lazy", `hot partitions=`, "SELECT count(d.id) FROM facts f LEFT JOIN dims d ON f.hot + 1 = d.k", "enable_broadcast=off"},
	{"enable_cost_based_join_reorder", "off", "on", `NestedLoopJoin`, "SELECT count(*) FROM dims a, dims b, facts f WHERE a.k = f.k AND b.id = f.id", ""},

	{"enable_runtime_filter", "on", "off", `removed by rf1=[1-9]`, joinQuery, ""},
	{"enable_runtime_filter", "on", "off", `applies\(rf1`, topQuery, ""},
	{"hash_join_push_down_right_table", "on", "off", `removed by rf1=[1-9]`, joinQuery, ""},
	{"runtime_join_filter_push_down_limit", "1000", "999", `bloom filters`, sparseJoinQuery, ""},
	{"enable_global_runtime_filter", "on", "off", `removed by rf1=[1-9]`, joinQuery, "enable_broadcast=off"},
	{"enable_multicolumn_global_runtime_filter", "on", "off", `removed by rf\d=[1-9]`, joinQuery + " AND f.few = d.few", "enable_broadcast=off"},
	{"runtime_filter_on_exchange_node", "on", "off", `Filter applies`, joinQuery, "enable_broadcast=off"},
	{"enable_predicate_transfer", "on", "off", `(?s)removed by rf1=[1-9].*Transfer`, "SELECT count(*), sum(g.id) FROM facts f LEFT JOIN (SELECT * FROM facts WHERE few < 25) g ON f.few = g.k", ""},
	{"enable_indexscan", "on", "off", `zones skipped=[1-9]`, listQuery, ""},
	{"max_pushdown_conditions_per_column", "3", "2", `zones skipped=[1-9]`, listQuery, ""},
	{"max_scan_key_num", "2", "1", `zones skipped=[1-9]`, listQuery, ""},
	{"enable_indexonlyscan", "off", "on", `rows read=`, "SELECT count(*), min(k), max(id) FROM facts", ""},
	{"enable_indexonlyscan", "off", "on", `rows read=`, "SELECT count(odd) FROM dims", ""},

	{"streaming_preaggregation_mode", "force_streaming", "auto", `passed through=`, groupQuery, ""},
	{"streaming_preaggregation_mode", "auto", "force_preaggregation", `passed through=`, "SELECT count(*) FROM (SELECT DISTINCT sparse FROM facts) t", "pipeline_dop=1"},
	{"force_streaming_aggregate", "on", "off", `passed through=`, groupQuery, ""},
	{"disable_streaming_preaggregations", "off", "on", `passed through=`, "SELECT count(*) FROM (SELECT DISTINCT sparse FROM facts) t", "pipeline_dop=1"},
	{"enable_sort_aggregate", "on", "off", `StreamAggregate`, "SELECT max(s) FROM (SELECT sum(k) AS s FROM facts GROUP BY run) t", ""},
	{"enable_hashagg", "off", "on", `StreamAggregate`, groupQuery, ""},
	{"best_agg_plan", "1", "3", `merged by one driver`, groupQuery, ""},
	{"best_agg_plan", "2", "0", `Exchange shuffle`, groupQuery, ""},
	{"rewrite_count_distinct_to_bitmap_hll", "on", "off", `bitmap tables`, "SELECT count(DISTINCT k) FROM facts", ""},
	{"enable_distinct_column_bucketization", "on", "off", `hash\(k\) % 1024`, distinctQuery, ""},
	{"count_distinct_column_buckets", "16", "2", `rows=800,`, distinctQuery, "enable_distinct_column_bucketization=on"},
	{"enable_topk_optimization", "on", "off", `TopK`, topQuery, ""},
	{"max_opt_sort_rows", "10", "9", `TopK`, topQuery, ""},
	{"enable_sort", "on", "off", `MergeJoin`, joinQuery, "enable_hashjoin=off"},
	{"cbo_enable_low_cardinality_optimize", "on", "off", `array tables`, "SELECT tag, count(*) FROM facts GROUP BY tag ORDER BY tag", ""},
	{"datafusion.optimizer.enable_topk_aggregation", "on", "off", `keeping the best 3`, "SELECT max(id) AS m FROM facts GROUP BY k ORDER BY m DESC LIMIT 3", ""},
	{"datafusion.optimizer.prefer_existing_sort", "off", "on", `Sort by`, "SELECT k FROM dims ORDER BY id", ""},
}

// testedWithStorage lists the acting variables whose effect is on tables and files.
var testedWithStorage = []string{
	"enable_tablet_internal_parallel", "io_tasks_per_scan_operator", "enable_adaptive_sink_dop", "max_insert_threads",
	"min_insert_block_size_rows", "min_insert_block_size_bytes",
}

func TestEveryActingVariableHasAnEffect(t *testing.T) {
	for _, v := range session.Defaults().List() {
		if v.Tier == session.Acts && v.AliasOf == "" && !slices.Contains(testedWithStorage, v.Name) &&
			!slices.ContainsFunc(effects, func(e effect) bool { return e.variable == v.Name }) {
			t.Errorf("%s is declared as acting, but no test shows that it does", v.Name)
		}
	}
}

func TestVariablesAct(t *testing.T) {
	load := func(t *testing.T, options ...spillway.Option) *fixture {
		f := open(t, append([]spillway.Option{spillway.Variable("pipeline_dop", "4"), spillway.Variable("engine_mem_limit", "400M")}, options...)...)
		f.exec(actingTables + "; CREATE TABLE sink (k BIGINT)")
		return f
	}
	shared := load(t)
	for _, e := range effects {
		t.Run(e.variable+"="+e.with, func(t *testing.T) {
			declared, err := session.Defaults().Lookup(e.variable)
			if err != nil {
				t.Fatal(err)
			}
			var answers []string
			mayCompare := true
			for _, value := range []string{e.with, e.without} {
				f, c := &fixture{shared.Session, t, shared.engine}, under(e.given)
				switch declared.Access {
				case session.PerSession:
					c.variables[e.variable] = value
				case session.GlobalOnly:
					f = load(t)
					f.exec("SET GLOBAL " + e.variable + " = " + value)
				default:
					f = load(t, spillway.Variable(e.variable, value))
				}
				rows, err := f.rows(c.context(t), "EXPLAIN ANALYZE "+e.sql)
				seen := planText(strings.ReplaceAll(spell(rows), ";", "\n"))
				if err != nil {
					seen = planText(err.Error())
				}
				if shows := value == e.with; seen.matches(e.pattern) != shows || err != nil && !shows {
					t.Errorf("at %s, %s should show: %t\n%s", value, e.pattern, shows, seen)
				}
				if err != nil {
					mayCompare = false
				} else if mayCompare {
					answers = append(answers, f.text(c.context(t), e.sql))
				}
			}
			if mayCompare && answers[0] != answers[1] {
				t.Errorf("the rows changed from %s to %s", answers[1], answers[0])
			}
		})
	}
}
