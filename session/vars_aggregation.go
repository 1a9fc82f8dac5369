package session

import "math"

// PreaggregationMode tells whether the first phase of an aggregation groups rows.
type PreaggregationMode string

// The values of streaming_preaggregation_mode.
const (
	PreaggregateAuto   PreaggregationMode = "auto"
	PreaggregateAlways PreaggregationMode = "force_preaggregation"
	PreaggregateNever  PreaggregationMode = "force_streaming"
)

// Aggregation holds the variables of aggregation and sorting.
type Aggregation struct {
	PreaggregationMode    PreaggregationMode // streaming_preaggregation_mode
	ForceStreaming        bool               // force_streaming_aggregate
	DisableStreaming      bool               // disable_streaming_preaggregations
	EnableSortAggregate   bool               // enable_sort_aggregate
	EnableHashAggregate   bool               // enable_hashagg
	AggregatePlan         int                // best_agg_plan
	CountDistinctByBitmap bool               // rewrite_count_distinct_to_bitmap_hll
	EnableTopK            bool               // enable_topk_optimization
	MaxTopKRows           int                // max_opt_sort_rows
	EnableSort            bool               // enable_sort
	KeepCodes             bool               // cbo_enable_low_cardinality_optimize
	EnableTopKAggregation bool               // datafusion.optimizer.enable_topk_aggregation
	PreferExistingSort    bool               // datafusion.optimizer.prefer_existing_sort
	BucketDistinct        bool               // enable_distinct_column_bucketization
	DistinctBuckets       int                // count_distinct_column_buckets
}

var aggregationVariables = []*variable{
	{
		name: "streaming_preaggregation_mode", initial: "auto",
		values: oneOf(PreaggregateAuto, PreaggregateAlways, PreaggregateNever).in(func(s *Settings) *PreaggregationMode { return &s.PreaggregationMode }),
		text:   "the first phase: auto passes rows through once it stops reducing them",
	},
	{
		name: "force_streaming_aggregate", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.ForceStreaming }),
		text:   "under auto, the first phase always passes rows through",
	},
	{
		name: "disable_streaming_preaggregations", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.DisableStreaming }),
		text:   "under auto, the first phase never passes rows through",
	},
	{
		name: "enable_sort_aggregate", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableSortAggregate }),
		text:   "aggregates input that is ordered by the keys as a stream, in constant memory",
	},
	{
		name: "enable_hashagg", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableHashAggregate }),
		text:   "off sorts, then aggregates as a stream",
	},
	{
		name: "best_agg_plan", initial: "0",
		values: integer(0, 3).in(func(s *Settings) *int { return &s.AggregatePlan }),
		text:   "1 groups and gathers, 2 shuffles and groups, 3 groups, shuffles and merges; 0 chooses by cost",
	},
	{
		name: "rewrite_count_distinct_to_bitmap_hll", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.CountDistinctByBitmap }),
		text:   "finds the distinct values of dense integers or codes by an exact bitmap; never an estimate",
	},
	{
		name: "enable_topk_optimization", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableTopK }),
		text:   "runs ORDER BY with LIMIT as a top-K",
	},
	{
		name: "max_opt_sort_rows", initial: "0",
		values: integer(0, math.MaxInt32).in(func(s *Settings) *int { return &s.MaxTopKRows }),
		text:   "most rows, limit plus offset, of a top-K; 0 is no cap",
	},
	{
		name: "enable_sort", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableSort }),
		text:   "off avoids plans that add a sort",
	},
	{
		name: "cbo_enable_low_cardinality_optimize", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.KeepCodes }),
		text:   "filters, groups and joins on dictionary codes; off decodes at the scan",
	},
	{
		name: "datafusion.optimizer.enable_topk_aggregation", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableTopKAggregation }),
		text:   "keeps only the best groups under ORDER BY a MIN or MAX with LIMIT",
	},
	{
		name: "datafusion.optimizer.prefer_existing_sort", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.PreferExistingSort }),
		text:   "keeps the order of an input that has it, rather than sort again",
	},
	{
		name: "enable_distinct_column_bucketization", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.BucketDistinct }),
		text:   "splits a grouped COUNT(DISTINCT) by buckets of the value, as count(DISTINCT [skew] x) does",
	},
	{
		name: "count_distinct_column_buckets", initial: "1024",
		values: integer(1, 65536).in(func(s *Settings) *int { return &s.DistinctBuckets }),
		text:   "the number of those buckets",
	},
}
