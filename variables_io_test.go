package spillway_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
)

// wantProfile checks that the EXPLAIN ANALYZE of a statement has each of parts.
func (f *fixture) wantProfile(sql string, parts ...string) {
	f.t.Helper()
	profile := f.text(f.t.Context(), "EXPLAIN ANALYZE "+sql)
	for _, part := range parts {
		if !strings.Contains(profile, part) {
			f.t.Errorf("%s\nhas no %q in\n%s", sql, part, strings.ReplaceAll(profile, ";", "\n"))
		}
	}
}

// numbersFile writes the numbers from 1 to rows as column i, and returns the path in quotes.
func numbersFile(t *testing.T, rows int, options ...parquetgo.WriterOption) string {
	t.Helper()
	type row struct {
		I int64 `parquet:"i,plain"`
	}
	all, path := make([]row, rows), filepath.Join(t.TempDir(), "numbers.parquet")
	for i := range all {
		all[i].I = int64(i + 1)
	}
	if err := parquetgo.WriteFile(path, all, options...); err != nil {
		t.Fatal(err)
	}
	return "'" + filepath.ToSlash(path) + "'"
}

func TestDriversShareASegmentOrRowGroup(t *testing.T) {
	f := open(t)
	f.exec("SET pipeline_dop = 4")
	f.exec("CREATE TABLE t AS SELECT i FROM generate_series(1, 131072) AS g(i)")
	for _, from := range []string{"t", numbersFile(t, 131072)} {
		for setting, morsels := range map[string]string{"on": "morsels=4,", "off": "morsels=1,"} {
			f.exec("SET enable_tablet_internal_parallel = " + setting)
			f.wantProfile("SELECT sum(i) FROM "+from, morsels)
			f.want("8590000128", "SELECT sum(i) FROM "+from)
		}
	}
}

func TestParquetScanProfile(t *testing.T) {
	f := open(t)
	query := "SELECT sum(i) FROM " + numbersFile(t, 1000, parquetgo.MaxRowsPerRowGroup(100)) + " WHERE i <= 250"
	for _, tasks := range []int{1, 7} {
		f.exec(fmt.Sprint("SET io_tasks_per_scan_operator = ", tasks))
		f.wantProfile(query, "row groups skipped=7", fmt.Sprint("reads allowed in flight=", tasks))
		f.want("31375", query)
	}
}

func TestListsAndThresholdsSkipRowGroups(t *testing.T) {
	f := open(t)
	file := numbersFile(t, 50_000, parquetgo.MaxRowsPerRowGroup(5000))
	f.exec("CREATE TABLE ends AS SELECT 3 AS i UNION ALL SELECT 49000")
	f.exec("SET pipeline_dop = 1")
	for _, c := range []struct{ sql, rows, skipped string }{
		{"SELECT sum(i) FROM %s WHERE i IN (3, 49000)", "49003", "8"},
		{"SELECT sum(n.i) FROM %s n JOIN ends e ON n.i = e.i", "49003", "8"},
		{"SELECT i FROM %s ORDER BY i LIMIT 2", "1;2", "9"},
	} {
		query := fmt.Sprintf(c.sql, file)
		for setting, skipped := range map[string]string{"on": c.skipped, "off": "0"} {
			f.exec("SET enable_indexscan = " + setting)
			f.wantProfile(query, "row groups skipped="+skipped)
			f.want(c.rows, query)
		}
	}
}

func TestFewerReadersUnderATightLimit(t *testing.T) {
	f := open(t)
	// Zstandard pages are held whole, and these take 4 MB each.
	query := "SELECT sum(i) FROM " + numbersFile(t, 1_500_000,
		parquetgo.MaxRowsPerRowGroup(500_000), parquetgo.PageBufferSize(8<<20), parquetgo.Compression(&parquetgo.Zstd))
	f.exec("SET pipeline_dop = 2")
	f.wantProfile(query, "morsels=3,")
	f.exec("SET query_mem_limit = '14M'")
	f.wantProfile(query, "morsels=1,")
	f.want("1125000750000", query)
}

func TestSegmentSizeVariables(t *testing.T) {
	for settings, segments := range map[string]int{
		"min_insert_block_size_rows = DEFAULT": 2,
		"min_insert_block_size_rows = 0":       1,
		"min_insert_block_size_rows = 50000":   4,
		"min_insert_block_size_bytes = '1M'":   3, // a row takes 12 bytes, and a little for its batch
	} {
		f := open(t)
		f.exec("SET enable_tablet_internal_parallel = off, " + settings)
		f.exec("CREATE TABLE t AS SELECT i, i % 2 * 9000000000000 AS a, i % 2 * 60000 AS b FROM generate_series(1, 200000) AS g(i)")
		f.wantProfile("SELECT sum(i) FROM t", fmt.Sprintf("morsels=%d,", segments))
		f.want("20000100000", "SELECT sum(i) FROM t")
	}
}

func TestInsertWriters(t *testing.T) {
	for settings, writers := range map[string]int{
		"max_insert_threads = 0":         4,
		"max_insert_threads = 3":         3,
		"max_insert_threads = 9":         4,
		"enable_adaptive_sink_dop = off": 1,
	} {
		f := open(t)
		f.exec("SET pipeline_dop = 4, " + settings)
		f.exec("CREATE TABLE t (i BIGINT, j BIGINT)")
		f.wantProfile("INSERT INTO t SELECT i, -i FROM generate_series(1, 200000) AS g(i)", fmt.Sprintf("writers(%d)", writers))
		f.want("20000100000,-20000100000", "SELECT sum(i), sum(j) FROM t")
		f.wantProfile("CREATE TABLE u AS SELECT * FROM t", fmt.Sprintf("Create table u writers(%d)", writers))
	}
}
