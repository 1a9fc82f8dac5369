package session

import (
	"cmp"
	"strconv"
)

// SpillMode tells when blocking operators spill.
type SpillMode string

// The values of spill_mode.
const (
	SpillAuto  SpillMode = "auto"  // when memory runs short
	SpillForce SpillMode = "force" // always
)

// SpillCompression is the codec of spill files.
type SpillCompression string

// The values of spill_compression.
const (
	SpillLZ4          SpillCompression = "lz4"
	SpillZstd         SpillCompression = "zstd"
	SpillUncompressed SpillCompression = "none"
)

var memoryVariables = []*variable{
	{
		name: "engine_mem_limit", access: GlobalOnly, initial: "0",
		values:    size.in(func(s *Settings) *int64 { return &s.EngineMemLimit }),
		text:      "the pool for all queries, tables in memory and caches; 0 is a share of the machine's memory",
		effective: func(s *Settings) string { return strconv.FormatInt(cmp.Or(s.EngineMemLimit, s.defaultMemLimit), 10) },
	},
	{
		name: "query_mem_limit", aliases: []string{"exec_mem_limit"}, initial: "0",
		values: size.in(func(s *Settings) *int64 { return &s.QueryMemLimit }),
		text:   "most memory for one query; 0 leaves only the pool's limit",
	},
	{
		name:   "max_memory_usage_ratio",
		values: orUnset(number(0.01, 0.99)).in(func(s *Settings) *float64 { return &s.MaxMemoryUsageRatio }),
		text:   "most memory for one query as a share of the pool; the lower of this and query_mem_limit holds",
	},
	{
		name: "load_mem_limit", initial: "0",
		values: size.in(func(s *Settings) *int64 { return &s.LoadMemLimit }),
		text:   "most memory for the writing half of an INSERT; 0 takes the query's limit",
	},
	{
		name: "enable_spill", aliases: []string{"enable_spilling"}, initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableSpill }),
		text:   "lets a query go on to disk at its memory limit, rather than fail",
	},
	{
		name: "spill_mode", initial: "auto",
		values: oneOf(SpillAuto, SpillForce).in(func(s *Settings) *SpillMode { return &s.SpillMode }),
		text:   "auto spills when memory runs short, force in every blocking operator; needs enable_spill",
	},
	{
		name: "spill_mem_limit_threshold", initial: "0.8",
		values: number(0, 1).in(func(s *Settings) *float64 { return &s.SpillMemLimitThreshold }),
		text:   "share of the memory limit at which spill_mode auto starts to spill",
	},
	{
		name: "spill_compression", initial: "lz4",
		values: oneOf(SpillLZ4, SpillZstd, SpillUncompressed).in(func(s *Settings) *SpillCompression { return &s.SpillCompression }),
		text:   "codec of spill files",
	},
	{
		name: "spill_disk_limit", initial: "0",
		values: size.in(func(s *Settings) *int64 { return &s.SpillDiskLimit }),
		text:   "most bytes that one query keeps on disk; 0 only stops short of filling the disk",
	},
	{
		name: "spill_dir", access: ReadOnly,
		values: anyText.in(func(s *Settings) *string { return &s.SpillDir }),
		text:   "folder of spill files; if empty, one in the data directory or a temporary one",
	},
}
