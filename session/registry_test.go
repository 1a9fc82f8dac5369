package session

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDefaults(t *testing.T) {
	got := Defaults()
	if got.BatchSize != 4096 || got.PipelineDOP != 0 || got.QueryTimeout != 5*time.Minute || got.QueryMemLimit != 0 ||
		!got.EnableSpill || got.SpillMode != SpillAuto || got.SpillMemLimitThreshold != 0.8 || got.SpillCompression != SpillLZ4 {
		t.Errorf("got %+v", got)
	}
}

func TestDeclarations(t *testing.T) {
	entries := Defaults().List()
	if !slices.IsSortedFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the list is not in order of name")
	}
	for _, e := range entries {
		if e.Name != strings.ToLower(e.Name) || e.Text == "" {
			t.Errorf("%s needs a lower-case name and a text", e.Name)
		}
		if e.Value.Text != e.Default {
			t.Errorf("%s: the default %q reads back as %q", e.Name, e.Default, e.Value.Text)
		}
	}
}

// TestEveryFieldHasOneVariable catches an entry that was copied and still fills its neighbour's field.
func TestEveryFieldHasOneVariable(t *testing.T) {
	var settings Settings
	fillers := make(map[string][]string)
	fields := reflect.ValueOf(&settings).Elem()
	for _, v := range variables {
		for _, text := range []string{v.initial, "1", "0.5"} {
			v.values.store(&settings, text)
		}
		filled := 0
		for _, field := range reflect.VisibleFields(fields.Type()) {
			if !field.Anonymous && !fields.FieldByIndex(field.Index).IsZero() {
				fillers[field.Name] = append(fillers[field.Name], v.name)
				filled++
			}
		}
		if (filled == 1) != (v.tier == Acts) {
			t.Errorf("%s is in the tier %s and fills %d fields", v.name, v.tier, filled)
		}
		settings = Settings{}
	}
	for _, field := range reflect.VisibleFields(fields.Type()) {
		if field.IsExported() && !field.Anonymous && len(fillers[field.Name]) != 1 {
			t.Errorf("%s is filled by %v", field.Name, fillers[field.Name])
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		name  string
		texts []string
		want  Value
	}{
		{"enable_spill", []string{"true", "ON", "1", " True "}, Value{Type: Boolean, Text: "true"}},
		{"enable_spill", []string{"false", "off", "0"}, Value{Type: Boolean, Text: "false"}},
		{"batch_size", []string{"1000", "1000.00", "1e+03", "+1000"}, Value{Type: BigInt, Text: "1000"}},
		{"batch_size", []string{"65536"}, Value{Type: BigInt, Text: "65536"}},
		{"query_mem_limit", []string{"1536", "1536B", "1.5k", "1.5 KB", "1536.0"}, Value{Type: BigInt, Text: "1536"}},
		{"query_mem_limit", []string{"2G", "2gb", "2048M", "2 GB", "2097152K"}, Value{Type: BigInt, Text: "2147483648"}},
		{"query_mem_limit", []string{"1P", "1024TB"}, Value{Type: BigInt, Text: "1125899906842624"}},
		{"query_mem_limit", []string{"0.1"}, Value{Type: BigInt, Text: "1"}},
		{"query_mem_limit", []string{"9223372036854775807"}, Value{Type: BigInt, Text: "9223372036854775807"}},
		{"query_timeout", []string{"259200", "259201", "1e30"}, Value{Type: BigInt, Text: "259200"}},
		{"max_memory_usage_ratio", []string{"0.50", ".5"}, Value{Type: Double, Text: "0.5"}},
		{"max_memory_usage_ratio", []string{""}, Value{Type: Double, Null: true}},
		{"spill_compression", []string{"ZSTD"}, Value{Type: Varchar, Text: "zstd"}},
		{"character_set_results", []string{""}, Value{Type: Varchar, Null: true}},
		{"transaction_isolation", []string{"read-committed"}, Value{Type: Varchar, Text: "READ-COMMITTED"}},
	} {
		for _, text := range c.texts {
			s := newGlobals(t, Config{}).NewSession(false)
			mustSet(t, s, local(c.name, text))
			if got := read(t, s.Settings(), c.name); got != c.want {
				t.Errorf("%s = %q reads as %+v, want %+v", c.name, text, got, c.want)
			}
		}
	}
}

func TestBadValues(t *testing.T) {
	for _, c := range []struct {
		name, mention string
		texts         []string
	}{
		{"batch_size", "from 1 to 65536", []string{"0", "65537", "-1", "1.5", "", "many", "1K", "1e99", "0x1p4", "1_0"}},
		{"pipeline_dop", "from 0 to 1024", []string{"-1", "1025"}},
		{"query_timeout", "from 0 to 259200", []string{"-1", "0.5", "inf"}},
		{"enable_spill", "on or off", []string{"2", "yes", ""}},
		{"query_mem_limit", "KB", []string{"-1", "-0.5G", "G", "B", "", "1X", "1BB", "1MK", "8192P", "8192.0P", "9223372036854775808", "NaN"}},
		{"max_memory_usage_ratio", "from 0.01 to 0.99", []string{"0", "1", "NaN"}},
		{"spill_mode", "auto, force", []string{"always"}},
		{"character_set_results", "utf8mb4", []string{"latin1"}},
		{"enable_seqscan", "on or off", []string{"maybe"}},
	} {
		for _, text := range c.texts {
			_, err := newGlobals(t, Config{}).NewSession(false).Set(local(c.name, text))
			wantError(t, err, c.name, c.mention, `"`+text+`"`)
		}
	}
	_, err := newGlobals(t, Config{}).NewSession(false).Set(Assignment{Name: "batch_size", Value: Value{Null: true}})
	wantError(t, err, "not NULL")
}

func TestUnknownNames(t *testing.T) {
	for name, want := range map[string]struct{ nearest, message string }{
		"Batch_Sise":   {"batch_size", `unknown variable "Batch_Sise"; did you mean "batch_size"?`},
		"maxthreads":   {"max_threads", `unknown variable "maxthreads"; did you mean "max_threads"?`},
		"foreign_keys": {"", `unknown variable "foreign_keys"`},
	} {
		_, err := Defaults().Lookup(name)
		unknown, ok := errors.AsType[*UnknownError](err)
		if !ok || unknown.Nearest != want.nearest || err.Error() != want.message {
			t.Errorf("%s: got %#v (%v), want %+v", name, err, err, want)
		}
	}
}

func TestAliases(t *testing.T) {
	s := newGlobals(t, Config{}).NewSession(false)
	mustSet(t, s, local("Query.Parallelism", "7"))
	e, err := s.Settings().Lookup("MAX_THREADS")
	if err != nil || e.Name != "max_threads" || e.AliasOf != "pipeline_dop" || e.Value.Text != "7" {
		t.Errorf("got %+v, %v", e, err)
	}
	if !slices.Contains(s.Settings().List(), e) || s.Settings().PipelineDOP != 7 {
		t.Error("the list or the field differs from the alias")
	}
}
