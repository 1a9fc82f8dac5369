package session

// JoinAlgorithm names a way to run joins that have keys.
type JoinAlgorithm string

// The values of join_algorithm.
const (
	JoinAuto         JoinAlgorithm = "auto"
	JoinHash         JoinAlgorithm = "hash"
	JoinParallelHash JoinAlgorithm = "parallel_hash"
	JoinGraceHash    JoinAlgorithm = "grace_hash"
	JoinMerge        JoinAlgorithm = "partial_merge"
	JoinPreferMerge  JoinAlgorithm = "prefer_partial_merge"
)

// JoinDistribution tells how a hash join is spread over drivers.
type JoinDistribution string

// The values of prefer_join_method.
const (
	Broadcast JoinDistribution = "broadcast" // all drivers probe one table
	Shuffle   JoinDistribution = "shuffle"   // each joins partitions of its own
)

// SkewOption tells when drivers share an oversized partition.
type SkewOption string

// The values of skew_option.
const (
	SkewNormal SkewOption = "normal"
	SkewLazy   SkewOption = "lazy"
	SkewOff    SkewOption = "off"
)

// Joins holds the variables of join methods and order.
type Joins struct {
	JoinAlgorithm         JoinAlgorithm    // join_algorithm
	EnableHashJoin        bool             // enable_hashjoin
	EnableMergeJoin       bool             // enable_mergejoin
	EnableNestedLoop      bool             // enable_nestloop
	PreferredDistribution JoinDistribution // prefer_join_method
	EnableBroadcast       bool             // enable_broadcast
	EnableShuffle         bool             // enable_redistribute
	ExchangeWeight        float64          // stream_multiple
	DisableColocateJoin   bool             // disable_colocate_join
	SkewOption            SkewOption       // skew_option
	ReorderJoins          bool             // enable_cost_based_join_reorder
}

var joinVariables = []*variable{
	{
		name: "join_algorithm", initial: "auto",
		values: oneOf(JoinAuto, JoinHash, JoinParallelHash, JoinGraceHash, JoinMerge, JoinPreferMerge).in(func(s *Settings) *JoinAlgorithm { return &s.JoinAlgorithm }),
		text:   "hash is one shared table, parallel_hash partitioned, grace_hash partitioned through disk, partial_merge sort-merge, prefer_partial_merge sort-merge where that applies",
	},
	{
		name: "enable_hashjoin", aliases: []string{"datafusion.optimizer.prefer_hash_join"}, initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableHashJoin }),
		text:   "off uses a hash join only where no other method can run the join",
	},
	{
		name: "enable_mergejoin", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableMergeJoin }),
		text:   "merges inputs that are already in the order of their key",
	},
	{
		name: "enable_nestloop", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableNestedLoop }),
		text:   "uses a nested loop for a build side of one row, and wherever the other methods are off",
	},
	{
		name: "prefer_join_method", initial: "broadcast",
		values: oneOf(Broadcast, Shuffle).in(func(s *Settings) *JoinDistribution { return &s.PreferredDistribution }),
		text:   "the hash join to use when the costs of both are close",
	},
	{
		name: "enable_broadcast", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableBroadcast }),
		text:   "off avoids the hash join with one shared table",
	},
	{
		name: "enable_redistribute", initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.EnableShuffle }),
		text:   "off avoids the partitioned hash join",
	},
	{
		name: "stream_multiple", initial: "1",
		values: number(0, 10000).in(func(s *Settings) *float64 { return &s.ExchangeWeight }),
		text:   "the weight of exchanges in the cost of a join",
	},
	{
		name: "disable_colocate_join", initial: "false",
		values: boolean.in(func(s *Settings) *bool { return &s.DisableColocateJoin }),
		text:   "shuffles inputs even if they are already partitioned by ranges of the key",
	},
	{
		name: "skew_option", initial: "normal",
		values: oneOf(SkewNormal, SkewLazy, SkewOff).in(func(s *Settings) *SkewOption { return &s.SkewOption }),
		text:   "drivers share an oversized partition: normal whenever one is seen, lazy only where statistics foretell it",
	},
	{
		name: "enable_cost_based_join_reorder", aliases: []string{"datafusion.optimizer.join_reordering"}, initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.ReorderJoins }),
		text:   "off joins in the order written",
	},
}
