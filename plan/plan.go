// Package plan is the logical plan: what a query computes, but not how.
//
// A plan is a tree of nodes. Each node outputs columns, and expressions name the
// columns of a node's inputs by identity (see [expr.Column]). A column is defined
// by exactly one node, and the nodes above may pass it on.
package plan

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/source"
)

// Node is one step of a plan.
type Node interface {
	// Columns returns the output columns, each once. The caller must not change the slice.
	Columns() []*expr.Column
	// Inputs returns the places that hold the node's inputs, so that a rewrite can replace them.
	Inputs() []*Node
}

// Scan reads a table. Out[i] is the table's field Fields[i].
type Scan struct {
	Name   string
	Table  source.Table
	Fields []int
	Out    []*expr.Column
}

// Values is rows of expressions that read no columns. With no rows it is the
// empty relation; with one row and no columns, the input of a SELECT without FROM.
type Values struct {
	Rows [][]expr.Expr
	Out  []*expr.Column
}

// Filter keeps the rows for which every condition is true. A condition that can
// fail sees only the rows that passed those before it.
type Filter struct {
	Input      Node
	Conditions []expr.Expr
}

// Project outputs Exprs[i] as Out[i]. Where the two are the same column, it is passed on.
type Project struct {
	Input Node
	Exprs []expr.Expr
	Out   []*expr.Column
}

// JoinKind says which rows a join outputs.
type JoinKind uint8

// The kinds of join. The first five output the columns of both sides, the others only the left's.
const (
	Inner  JoinKind = iota
	Left            // and left rows without a match
	Right           // and right rows without a match
	Full            // and both
	Single          // as Left, but a second match for a left row is an error
	Semi            // left rows that have a match
	Anti            // left rows that have none
	Mark            // every left row, and in Join.Mark whether it has a match
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "single", "semi", "anti", "mark"}[k]
}

// OutputsRight reports whether the join outputs the right side's columns.
func (k JoinKind) OutputsRight() bool { return k <= Single }

// Join pairs the rows for which every condition in On is true, under Filter's rule on order.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []expr.Expr
	// Test, if not nil, makes an Anti or Mark join aware of NULLs, as IN and ANY
	// are. A left row's verdict is then the three-valued OR of Test over its
	// pairs. Mark outputs the verdict, and Anti keeps the rows where it is false.
	Test expr.Expr
	Mark *expr.Column
	// BuildLeft holds the left side in memory and streams the right past it,
	// rather than the reverse. It never changes the result. A Single join, and
	// one with a Test, may not set it.
	BuildLeft bool
}

// AggregateFunc is a function of a group's rows. Others, such as AVG, are
// expressions over these.
type AggregateFunc string

// The aggregate functions. All skip NULLs, and all but Count are NULL for no values.
const (
	Count    AggregateFunc = "count" // BIGINT; with no argument, of rows
	Sum      AggregateFunc = "sum"   // DOUBLE for floats, else DECIMAL(38) at the argument's scale
	Min      AggregateFunc = "min"
	Max      AggregateFunc = "max"
	AnyValue AggregateFunc = "any_value"
)

// AggregateCall is one aggregate and the column that it defines.
type AggregateCall struct {
	Func       AggregateFunc
	Arg        expr.Expr // nil for count(*)
	Distinct   bool
	Determined bool // the keys determine the argument of an AnyValue
	Skewed     bool // a hint that some groups have far more distinct values than others
	Out        *expr.Column
}

// Aggregate outputs a row for each distinct combination of Keys, which are
// columns of the input: the keys, then the calls. With no keys it outputs
// exactly one row.
type Aggregate struct {
	Input Node
	Keys  []*expr.Column
	Calls []AggregateCall
}

// SortKey is one column of an order.
type SortKey struct {
	Column     *expr.Column
	Descending bool
	NullsFirst bool
}

// Sort orders its input. Filter, Project and Limit keep an order; other nodes need not.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
	// Per, if not empty, applies the limit to each run of rows that are equal in
	// these columns. The input must be a Sort whose leading keys they are.
	Per []*expr.Column
}

// Union outputs the rows of all branches, duplicates included. Out[i] comes from
// each branch's From[i], which has the same type.
type Union struct {
	Branches []Branch
	Out      []*expr.Column
}

// Branch is one input of a Union.
type Branch struct {
	Input Node
	From  []*expr.Column
}

func (n *Scan) Columns() []*expr.Column    { return n.Out }
func (n *Values) Columns() []*expr.Column  { return n.Out }
func (n *Filter) Columns() []*expr.Column  { return n.Input.Columns() }
func (n *Project) Columns() []*expr.Column { return n.Out }
func (n *Sort) Columns() []*expr.Column    { return n.Input.Columns() }
func (n *Limit) Columns() []*expr.Column   { return n.Input.Columns() }
func (n *Union) Columns() []*expr.Column   { return n.Out }

func (n *Join) Columns() []*expr.Column {
	switch {
	case n.Kind.OutputsRight():
		return slices.Concat(n.Left.Columns(), n.Right.Columns())
	case n.Kind == Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	}
	return n.Left.Columns()
}

func (n *Aggregate) Columns() []*expr.Column {
	cols := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		cols = append(cols, call.Out)
	}
	return cols
}

func (n *Scan) Inputs() []*Node      { return nil }
func (n *Values) Inputs() []*Node    { return nil }
func (n *Filter) Inputs() []*Node    { return []*Node{&n.Input} }
func (n *Project) Inputs() []*Node   { return []*Node{&n.Input} }
func (n *Join) Inputs() []*Node      { return []*Node{&n.Left, &n.Right} }
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Sort) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Limit) Inputs() []*Node     { return []*Node{&n.Input} }

func (n *Union) Inputs() []*Node {
	inputs := make([]*Node, len(n.Branches))
	for i := range n.Branches {
		inputs[i] = &n.Branches[i].Input
	}
	return inputs
}
