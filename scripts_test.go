package spillway_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/compile"
	"github.com/spillway/spillway/internal/sqltest"
)

type configuration struct {
	name      string
	variables map[string]string
	faults    compile.Faults
}

// configurations force the rare paths. A record that one would make quadratic or slow opts out
// with "skipif NAME"; a whole script does with "onlyif NAME" and "halt".
var configurations = []configuration{
	{name: "default"},
	{name: "tiny_batches", variables: map[string]string{"batch_size": "3", "pipeline_dop": "7"}},
	{name: "one_driver", variables: map[string]string{"pipeline_dop": "1"}},
	{name: "spill_lz4", variables: map[string]string{"spill_mode": "force", "spill_compression": "lz4"}},
	{name: "spill_zstd", variables: map[string]string{"spill_mode": "force", "spill_compression": "zstd"}},
	{name: "spill_none", variables: map[string]string{"spill_mode": "force", "spill_compression": "none"}},
	{name: "low_memory", variables: map[string]string{"query_mem_limit": "4MB"}},
	{name: "least_memory", variables: map[string]string{"query_mem_limit": "1MB"}},
	{name: "no_filters", variables: map[string]string{"enable_runtime_filter": "off", "enable_indexscan": "off"}},
	{name: "shuffle", variables: map[string]string{"join_algorithm": "parallel_hash", "best_agg_plan": "2", "pipeline_dop": "3"}},
	{name: "grace", variables: map[string]string{"join_algorithm": "grace_hash", "streaming_preaggregation_mode": "force_streaming"}},
	{name: "sorting", variables: map[string]string{"join_algorithm": "partial_merge", "enable_hashagg": "off"}},
	{name: "nested_loop", variables: map[string]string{"enable_nestloop": "on", "enable_hashjoin": "off"}},
	{name: "plain", variables: map[string]string{"join_algorithm": "hash", "turbo_engine_version": "0", "cbo_enable_low_cardinality_optimize": "off"}},
	{name: "colliding_hashes", faults: compile.Faults{CollideHashes: true}},
}

// largeScripts lists the scripts of large tables, and the configurations that replay them under -short too.
var largeScripts = map[string][]string{
	"spill_shapes":    {"low_memory"},
	"dictionaries":    {"default", "least_memory", "spill_lz4", "plain"},
	"runtime_filters": {"default", "shuffle", "grace", "no_filters"},
}

// TestScripts replays every script under every configuration.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.slt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, config := range configurations {
		for _, path := range paths {
			name := strings.TrimSuffix(filepath.Base(path), ".slt")
			if kept, large := largeScripts[name]; large && testing.Short() && !slices.Contains(kept, config.name) {
				continue
			}
			t.Run(config.name+"/"+name, func(t *testing.T) {
				script, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				records, err := sqltest.Parse(string(script), "mysql", config.name)
				if err != nil {
					t.Fatalf("%s: %v", path, err)
				}
				var options []spillway.Option
				for name, value := range config.variables {
					options = append(options, spillway.Variable(name, value))
				}
				f, ctx := open(t, options...), compile.WithFaults(t.Context(), config.faults)
				for _, record := range records {
					if err := record.Check(f.rows(ctx, record.SQL)); err != nil {
						t.Errorf("%s:%d: %s\n%v", path, record.Line, record.SQL, err)
					}
				}
			})
		}
	}
}
