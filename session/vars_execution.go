package session

import (
	"math"
	"time"
)

// Execution holds the variables of batches, parallelism and time.
type Execution struct {
	BatchSize               int           // batch_size
	EnableVectorEngine      bool          // enable_vector_engine
	PipelineDOP             int           // pipeline_dop
	EnablePipelineEngine    bool          // enable_pipeline_engine
	FragmentInstances       int           // parallel_fragment_exec_instance_num
	ExchangeInstances       int           // parallel_exchange_instance_num
	EnableStreamOperator    bool          // enable_stream_operator
	RepartitionJoins        bool          // df.repartition_joins
	RepartitionAggregations bool          // df.repartition_aggregations
	RepartitionSorts        bool          // df.repartition_sorts
	EnableRoundRobin        bool          // df.enable_round_robin_repartition
	TurboVersion            int           // turbo_engine_version
	MaxPipelines            int           // max_plan_segment_num
	QueryTimeout            time.Duration // query_timeout
}

var executionVariables = []*variable{
	{
		name: "batch_size", aliases: []string{"chunk_size"}, initial: "4096",
		values: integer(1, 65536).in(func(s *Settings) *int { return &s.BatchSize }),
		text:   "most rows in a batch, between operators and in results",
	},
	{
		name: "enable_vector_engine", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableVectorEngine }),
		text:   "off runs batches of one row",
	},
	{
		name: "pipeline_dop", aliases: []string{"max_threads", "query.parallelism", "query_parallelism"}, initial: "0",
		values: integer(0, 1024).in(func(s *Settings) *int { return &s.PipelineDOP }),
		text:   "drivers that run each pipeline; 0 lets the engine choose",
	},
	{
		name: "enable_pipeline_engine", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnablePipelineEngine }),
		text:   "off runs pipelines one at a time, each with parallel_fragment_exec_instance_num drivers",
	},
	{
		name: "parallel_fragment_exec_instance_num", initial: "1",
		values: integer(1, 1024).in(func(s *Settings) *int { return &s.FragmentInstances }),
		text:   "drivers of a pipeline when enable_pipeline_engine is off or, above 1, when pipeline_dop is 0",
	},
	{
		name: "parallel_exchange_instance_num", initial: "-1",
		values: integer(-1, 1024).in(func(s *Settings) *int { return &s.ExchangeInstances }),
		text:   "above 0, most receivers of an exchange",
	},
	{
		name: "enable_stream_operator", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableStreamOperator }),
		text:   "off runs a query on one driver, with no exchange",
	},
	{
		name: "datafusion.optimizer.repartition_joins", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.RepartitionJoins }),
		text:   "off never partitions a join across drivers",
	},
	{
		name: "datafusion.optimizer.repartition_aggregations", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.RepartitionAggregations }),
		text:   "off merges an aggregation in one driver",
	},
	{
		name: "datafusion.optimizer.repartition_sorts", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.RepartitionSorts }),
		text:   "off merges a sort in one driver",
	},
	{
		name: "datafusion.optimizer.enable_round_robin_repartition", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableRoundRobin }),
		text:   "spreads a single stream over the drivers of a join or aggregation",
	},
	{
		name: "turbo_engine_version", initial: "3",
		values: integer(0, 3).in(func(s *Settings) *int { return &s.TurboVersion }),
		text:   "arrays, bitmaps and packed keys: 0 nowhere, 1 in aggregation, 2 in joins too, 3 in runtime filters too, with row numbers for columns that are needed late",
	},
	{
		name: "max_plan_segment_num", initial: "0",
		values: integer(0, math.MaxInt32).in(func(s *Settings) *int { return &s.MaxPipelines }),
		text:   "refuses a plan with more pipelines; 0 is no cap",
	},
	{
		name: "query_timeout", aliases: []string{"max_execution_time"}, initial: "300",
		values: secondsCutTo(259200).in(func(s *Settings) *time.Duration { return &s.QueryTimeout }),
		text:   "seconds after which a statement fails; 0 is no limit",
	},
}
