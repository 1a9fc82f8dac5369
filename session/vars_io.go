package session

import "math"

// IO holds the variables of reading and writing tables.
type IO struct {
	SplitSegments    bool  // enable_tablet_internal_parallel
	ReadsInFlight    int   // io_tasks_per_scan_operator
	AdaptiveWriters  bool  // enable_adaptive_sink_dop
	MaxInsertThreads int   // max_insert_threads; 0 is no cap
	SegmentRows      int   // min_insert_block_size_rows; 0 is no bound
	SegmentBytes     int64 // min_insert_block_size_bytes; 0 is no bound
}

var ioVariables = []*variable{
	{
		name: "enable_tablet_internal_parallel", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.SplitSegments }),
		text:   "lets drivers share one segment or row group",
	},
	{
		name: "io_tasks_per_scan_operator", initial: "4",
		values: integer(1, 1024).in(func(s *Settings) *int { return &s.ReadsInFlight }),
		text:   "most reads in flight for one scan of local files",
	},
	{
		name: "enable_adaptive_sink_dop", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.AdaptiveWriters }),
		text:   "gives an INSERT as many writers as its query has drivers; off gives it one",
	},
	{
		name: "max_insert_threads", initial: "0",
		values: integer(0, 1024).in(func(s *Settings) *int { return &s.MaxInsertThreads }),
		text:   "most writers of an INSERT; 0 is no cap",
	},
	{
		name: "min_insert_block_size_rows", initial: "131072",
		values: integer(0, math.MaxInt32).in(func(s *Settings) *int { return &s.SegmentRows }),
		text:   "rows at which a segment is sealed; 0, or more than 524288, acts as that many",
	},
	{
		name: "min_insert_block_size_bytes", initial: "16777216",
		values: size.in(func(s *Settings) *int64 { return &s.SegmentBytes }),
		text:   "bytes at which a segment is sealed; 0, or more than 16 MB, acts as that many",
	},
}
