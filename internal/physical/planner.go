package physical

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/optimizer"
	"github.com/spillway/spillway/operators/exchange"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/session"
)

// New plans root, to output exactly the listed columns.
func New(root plan.Node, output []*expr.Column, estimates *optimizer.Estimator, s *session.Settings) (*Plan, error) {
	p := &planner{
		Settings: s, estimates: estimates, drivers: driversFor(s),
		uses: map[*expr.Column]int{}, scanned: map[*Scan]plan.Node{}, columns: map[plan.Node][]*expr.Column{},
	}
	top := p.input(root, output)
	if _, ok := top.Op.(*Buffer); ok {
		top = top.Inputs[0] // the result can take rows as they come
	}
	result := &Plan{Root: p.gather(arrange(top, output)), BatchSize: s.BatchSize, Drivers: p.drivers, Receivers: max(s.ExchangeInstances, 0)}
	if s.TurboVersion == 3 {
		p.fetchLate(result.Root)
	}
	if !s.EnableVectorEngine {
		result.BatchSize = 1
	}
	if n := result.pipelines(); s.MaxPipelines > 0 && n > s.MaxPipelines {
		return nil, fmt.Errorf("the plan has %d pipelines, but max_plan_segment_num is %d", n, s.MaxPipelines)
	}
	return result, nil
}

func driversFor(s *session.Settings) int {
	switch {
	case !s.EnableStreamOperator:
		return 1
	case !s.EnablePipelineEngine, s.PipelineDOP == 0 && s.FragmentInstances > 1:
		return s.FragmentInstances
	}
	return cmp.Or(s.PipelineDOP, runtime.GOMAXPROCS(0))
}

func (p *Plan) pipelines() int {
	count := 1
	p.Root.Walk(func(n *Node) {
		switch op := n.Op.(type) {
		case *Join, *Transfer, *AggregateSets, *Sort, *Buffer, *Exchange:
			count++
		case *Aggregate:
			if !op.Streaming {
				count++
			}
		}
	})
	return count
}

type planner struct {
	*session.Settings
	estimates *optimizer.Estimator
	drivers   int
	// uses counts, for each column, the nodes above the current one that read it.
	uses    map[*expr.Column]int
	scanned map[*Scan]plan.Node
	columns map[plan.Node][]*expr.Column
	filters int
}

// input plans n for a parent that reads the listed columns. The result has those,
// all of n's that the parent's own ancestors read, and perhaps more.
func (p *planner) input(n plan.Node, reads []*expr.Column) *Node {
	for _, c := range reads {
		p.uses[c]++
	}
	defer func() {
		for _, c := range reads {
			p.uses[c]--
		}
	}()
	planned := p.node(n)
	planned.Rows = p.estimates.Rows(n)
	return planned
}

// trimmed is input for a parent that stores rows, and so wants no spare columns.
func (p *planner) trimmed(n plan.Node, reads []*expr.Column) *Node {
	planned := p.input(n, reads)
	read := setOf(reads)
	return arrange(planned, slices.DeleteFunc(slices.Clone(planned.Columns), func(c *expr.Column) bool {
		return p.uses[c] == 0 && !read[c]
	}))
}

// used returns those of cols that are read above the current node.
func (p *planner) used(cols []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(cols), func(c *expr.Column) bool { return p.uses[c] == 0 })
}

// columnsOf is n.Columns, but does not redo the work of the joins below each join.
func (p *planner) columnsOf(n plan.Node) []*expr.Column {
	j, ok := n.(*plan.Join)
	if !ok {
		return n.Columns()
	}
	if p.columns[n] == nil {
		flat := *j
		flat.Left, flat.Right = &plan.Values{Out: p.columnsOf(j.Left)}, &plan.Values{Out: p.columnsOf(j.Right)}
		p.columns[n] = flat.Columns()
	}
	return p.columns[n]
}

func setOf(cols []*expr.Column) map[*expr.Column]bool {
	set := make(map[*expr.Column]bool, len(cols))
	for _, c := range cols {
		set[c] = true
	}
	return set
}

func (p *planner) node(n plan.Node) *Node {
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n, n, nil)
	case *plan.Values:
		return &Node{Op: &Values{Rows: n.Rows}, Columns: n.Out}
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok {
			return p.scan(n, scan, n.Conditions)
		}
		input := p.input(n.Input, plan.Reads(n))
		return above(input, &Filter{Conditions: n.Conditions}, p.used(input.Columns))
	case *plan.Project:
		return p.project(n)
	case *plan.Join:
		return p.join(n)
	case *plan.Aggregate:
		return p.aggregate(n)
	case *plan.Sort:
		return p.sort(n, 0, false)
	case *plan.Limit:
		return p.limit(n)
	case *plan.Union:
		return p.union(n)
	}
	panic(fmt.Sprintf("physical: cannot plan %T", n))
}

// above returns a node that streams over input.
func above(input *Node, op Operator, cols []*expr.Column) *Node {
	return &Node{Op: op, Inputs: []*Node{input}, Columns: cols, Rows: input.Rows, Spread: input.Spread}
}

func (n *Node) spread(s Spread) *Node {
	n.Spread = s
	return n
}

// The engine's own choice of max_pushdown_conditions_per_column and max_scan_key_num.
const defaultListed = 1024

// scan plans logical, which is n under conditions.
func (p *planner) scan(logical plan.Node, n *plan.Scan, conditions []expr.Expr) *Node {
	orDefault := func(limit int) int {
		if limit < 0 {
			return defaultListed
		}
		return limit
	}
	op := &Scan{
		Scan: n, Conditions: conditions, SkipZones: p.EnableIndexScan, Decode: !p.KeepCodes,
		MaxListed: orDefault(p.MaxPushedValues), MaxRanges: orDefault(p.MaxScanRanges),
		WholeSegments: !p.SplitSegments, ReadsInFlight: p.ReadsInFlight,
	}
	p.scanned[op] = logical
	return &Node{Op: op, Columns: p.used(n.Out), Spread: Morsels}
}

func (p *planner) project(n *plan.Project) *Node {
	var exprs []expr.Expr
	var cols []*expr.Column
	for i, c := range n.Out {
		if p.uses[c] > 0 {
			exprs, cols = append(exprs, n.Exprs[i]), append(cols, c)
		}
	}
	return compute(p.input(n.Input, expr.Columns(exprs...)), exprs, cols)
}

// compute returns a node that outputs exprs as cols.
func compute(input *Node, exprs []expr.Expr, cols []*expr.Column) *Node {
	if slices.Equal(cols, input.Columns) {
		return input
	}
	return above(input, &Project{exprs}, cols)
}

// arrange returns a node that outputs exactly cols, which input has.
func arrange(input *Node, cols []*expr.Column) *Node { return compute(input, expr.Exprs(cols), cols) }

// extension gives expressions columns of their own, beside those of an input.
type extension struct {
	exprs []expr.Expr
	cols  []*expr.Column
	known map[uint64][]int
}

// column returns a column that holds e, the same for equal expressions.
func (x *extension) column(e expr.Expr) *expr.Column {
	hash := expr.Hash(e)
	for _, i := range x.known[hash] {
		if expr.Equal(x.exprs[i], e) && !expr.IsVolatile(e) {
			return x.cols[i]
		}
	}
	c, ok := e.(*expr.Column)
	if !ok {
		c = expr.NewColumn(abbreviate(e.String()), e.Type())
	}
	if x.known == nil {
		x.known = map[uint64][]int{}
	}
	x.known[hash] = append(x.known[hash], len(x.cols))
	x.exprs, x.cols = append(x.exprs, e), append(x.cols, c)
	return c
}

// over returns a node with just the extension's columns, in any order.
func (x *extension) over(input *Node) *Node {
	if len(x.cols) == len(input.Columns) && slices.Equal(x.exprs, expr.Exprs(x.cols)) {
		return input
	}
	return compute(input, x.exprs, x.cols)
}

func (p *planner) union(n *plan.Union) *Node {
	union := &Node{Op: &Union{}, Columns: p.used(n.Out), Spread: Morsels}
	for _, branch := range n.Branches {
		var from []*expr.Column
		for i, c := range n.Out {
			if p.uses[c] > 0 {
				from = append(from, branch.From[i])
			}
		}
		input := arrange(p.input(branch.Input, from), from)
		union.Inputs, union.Spread = append(union.Inputs, input), max(union.Spread, input.Spread)
	}
	return union
}

func (p *planner) gather(input *Node) *Node {
	if input.Spread == Serial || p.drivers == 1 {
		return input
	}
	return above(input, &Gather{}, input.Columns).spread(Serial)
}

// receivers returns how many an exchange would have: one if there can be none.
func (p *planner) receivers() int {
	switch {
	case !p.EnablePipelineEngine:
		return 1
	case p.ExchangeInstances > 0:
		return min(p.ExchangeInstances, p.drivers)
	}
	return p.drivers
}

func (p *planner) exchange(input *Node, routing exchange.Routing, keys []*expr.Column) *Node {
	return above(input, &Exchange{routing, keys, p.receivers()}, input.Columns).spread(Streamed)
}

// minSpreadRows is the fewest rows that repay an exchange.
const minSpreadRows = 1 << 14

// parallel spreads a large single stream over the drivers, in no order.
func (p *planner) parallel(input *Node) *Node {
	if input.Spread != Serial || !p.EnableRoundRobin || p.receivers() == 1 || input.Rows < minSpreadRows {
		return input
	}
	return p.exchange(input, exchange.RoundRobin, nil)
}
