package session

import "math"

// Filters holds the variables of runtime filters and skipping.
type Filters struct {
	EnableRuntimeFilter           bool // enable_runtime_filter
	JoinsFilterProbeSide          bool // hash_join_push_down_right_table
	MaxBloomRows                  int  // runtime_join_filter_push_down_limit
	EnableGlobalFilter            bool // enable_global_runtime_filter
	EnableIndexScan               bool // enable_indexscan
	EnableMultiColumnGlobalFilter bool // enable_multicolumn_global_runtime_filter
	FilterAtExchange              bool // runtime_filter_on_exchange_node
	EnablePredicateTransfer       bool // enable_predicate_transfer
	MaxPushedValues               int  // max_pushdown_conditions_per_column
	MaxScanRanges                 int  // max_scan_key_num
	EnableIndexOnlyScan           bool // enable_indexonlyscan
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
	{
		name: "enable_multicolumn_global_runtime_filter", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableMultiColumnGlobalFilter }),
		text:   "global filters for shuffle joins on several keys",
	},
	{
		name: "runtime_filter_on_exchange_node", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.FilterAtExchange }),
		text:   "also applies a global filter where the probe side is shuffled",
	},
	{
		name: "enable_predicate_transfer", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnablePredicateTransfer }),
		text:   "reads a probe side's keys ahead of its join, to filter a large build side",
	},
	{
		name: "max_pushdown_conditions_per_column", initial: "-1",
		values: integer(-1, math.MaxInt32).in(func(s *Settings) *int { return &s.MaxPushedValues }),
		text:   "most values of an IN list by which a scan skips zones; -1 is 1024",
	},
	{
		name: "max_scan_key_num", initial: "-1",
		values: integer(-1, math.MaxInt32).in(func(s *Settings) *int { return &s.MaxScanRanges }),
		text:   "most ranges that such a list becomes; -1 is 1024",
	},
	{
		name: "enable_indexonlyscan", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableIndexOnlyScan }),
		text:   "answers COUNT, MIN and MAX of a whole table from exact metadata",
	},
}
