package session

import "time"

var executionVariables = []*variable{
	{
		name: "batch_size", aliases: []string{"chunk_size"}, initial: "4096",
		values: integer(1, 65536).in(func(s *Settings) *int { return &s.BatchSize }),
		text:   "most rows in a batch, between operators and in results",
	},
	{
		name: "pipeline_dop", aliases: []string{"max_threads", "query.parallelism", "query_parallelism"}, initial: "0",
		values: integer(0, 1024).in(func(s *Settings) *int { return &s.PipelineDOP }),
		text:   "drivers that run each pipeline; 0 lets the engine choose",
	},
	{
		name: "query_timeout", aliases: []string{"max_execution_time"}, initial: "300",
		values: secondsCutTo(259200).in(func(s *Settings) *time.Duration { return &s.QueryTimeout }),
		text:   "seconds after which a statement fails; 0 is no limit",
	},
}
