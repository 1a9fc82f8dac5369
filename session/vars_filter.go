package session

import "math"

// Filters holds the variables of runtime filters and skipping.
type Filters struct {
	EnableRuntimeFilter  bool // enable_runtime_filter
	JoinsFilterProbeSide bool // hash_join_push_down_right_table
	MaxBloomRows         int  // runtime_join_filter_push_down_limit
	EnableGlobalFilter   bool // enable_global_runtime_filter
	EnableIndexScan      bool // enable_indexscan
}

var filterVariables = []*variable{
	{
		name: "enable_runtime_filter", aliases: []string{"datafusion.optimizer.enable_dynamic_filter_pushdown"}, initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableRuntimeFilter }),
		text:   "filters from joins, and top-K's moving threshold, to the scans below them",
	},
	{
		name: "hash_join_push_down_right_table", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.JoinsFilterProbeSide }),
		text:   "off stops joins from filtering their probe sides",
	},
	{
		name: "runtime_join_filter_push_down_limit", initial: "1024000",
		values: integer(0, math.MaxInt32).in(func(s *Settings) *int { return &s.MaxBloomRows }),
		text:   "no local Bloom filter for a build side with more rows",
	},
	{
		name: "enable_global_runtime_filter", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableGlobalFilter }),
		text:   "filters over all partitions of a shuffle join",
	},
	{
		name: "enable_indexscan", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableIndexScan }),
		text:   "skips zones and row groups by their least and greatest values",
	},
}
