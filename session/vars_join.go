package session

// JoinAlgorithm names a way to run joins that have keys.
type JoinAlgorithm string

// The values of join_algorithm.
const (
	JoinAuto         JoinAlgorithm = "auto"
	JoinHash         JoinAlgorithm = "hash"
	JoinParallelHash JoinAlgorithm = "parallel_hash"
	JoinGraceHash    JoinAlgorithm = "grace_hash"
)

// Joins holds the variables of join methods and order.
type Joins struct {
	JoinAlgorithm JoinAlgorithm // join_algorithm
	ReorderJoins  bool          // enable_cost_based_join_reorder
}

var joinVariables = []*variable{
	{
		name: "join_algorithm", initial: "auto",
		values: oneOf(JoinAuto, JoinHash, JoinParallelHash, JoinGraceHash).in(func(s *Settings) *JoinAlgorithm { return &s.JoinAlgorithm }),
		text:   "hash is one shared table, parallel_hash partitioned, grace_hash partitioned through disk",
	},
	{
		name: "enable_cost_based_join_reorder", aliases: []string{"datafusion.optimizer.join_reordering"}, initial: "true",
		values: boolean.in(func(s *Settings) *bool { return &s.ReorderJoins }),
		text:   "off joins in the order written",
	},
}
