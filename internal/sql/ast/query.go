package ast

// Query is [WITH …] Body [ORDER BY …] [LIMIT …] [OFFSET …].
type Query struct {
	Pos
	With          []CTE
	Body          QueryBody
	OrderBy       []OrderItem
	Limit, Offset Expr // or nil
}

// CTE is Name [(Columns)] AS (Query), in a WITH clause.
type CTE struct {
	Name    Ident
	Columns []Ident
	Query   *Query
}

// NullOrder tells where a sort key puts NULLs.
type NullOrder uint8

// The places of NULLs in an order.
const (
	NullsDefault NullOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one key of ORDER BY.
type OrderItem struct {
	Expr  Expr
	Desc  bool
	Nulls NullOrder
}

// QueryBody is a *[Select], *[SetOp] or *[Values], or a *[Query] where one in parentheses has
// clauses of its own.
type QueryBody interface {
	Node
	queryBody()
}

// Select is one SELECT block.
type Select struct {
	Pos
	Distinct bool
	Items    []SelectItem
	From     TableExpr // or nil; a comma is a cross join
	Where    Expr      // or nil
	GroupBy  []Grouping
	Having   Expr // or nil
}

// SelectItem is one entry of a select list.
type SelectItem struct {
	Expr  Expr // may be a *Star
	Alias Ident
	Text  string // Expr as it was written
}

// GroupingKind tells how a [Grouping] expands into grouping sets.
type GroupingKind uint8

// The elements of GROUP BY.
const (
	GroupPlain  GroupingKind = iota // Lists[0] alone: a, (a, b) or ()
	GroupRollup                     // every prefix of Lists; also GROUP BY … WITH ROLLUP
	GroupCube                       // every subset of Lists
	GroupSets                       // the sets of every element of Sets
)

// Grouping is one element of GROUP BY. The clause's grouping sets are the cross product of its elements' sets.
type Grouping struct {
	Pos
	Kind  GroupingKind
	Lists [][]Expr   // each a key, or keys in parentheses that come and go together
	Sets  []Grouping // only for GroupSets
}

// SetOpKind is a set operator.
type SetOpKind string

// The set operators.
const (
	Union     SetOpKind = "UNION"
	Intersect SetOpKind = "INTERSECT"
	Except    SetOpKind = "EXCEPT"
)

// SetOp combines queries. A chain of UNION ALL, or of UNION, is one node with all its inputs;
// INTERSECT and EXCEPT have exactly two.
type SetOp struct {
	Pos
	Op     SetOpKind
	All    bool
	Inputs []QueryBody
}

// Values is VALUES (…), (…). It has at least one row, and all have the same number of items, at least one.
type Values struct {
	Pos
	Rows [][]Expr
}

func (*Query) queryBody()  {}
func (*Select) queryBody() {}
func (*SetOp) queryBody()  {}
func (*Values) queryBody() {}

// TableExpr is an item of FROM: a *[Table], *[File], *[TableFunc], *[Derived] or *[Join].
type TableExpr interface {
	Node
	tableExpr()
}

// Alias is [AS] Name [(Columns)]. Name is empty where there is none.
type Alias struct {
	Ident
	Columns []Ident
}

// Table names a table, a view or a common table expression.
type Table struct {
	TableName
	Alias Alias
}

// File is FROM 'path'.
type File struct {
	Pos
	Path  string
	Alias Alias
}

// TableFunc is a call in FROM, such as read_parquet('x').
type TableFunc struct {
	Pos
	Name  string // in lower case
	Args  []Expr
	Alias Alias
}

// Derived is a query in FROM. Its alias is optional.
type Derived struct {
	Pos
	Query *Query
	Alias Alias
}

// JoinKind tells which rows a join keeps.
type JoinKind string

// The kinds of join.
const (
	CrossJoin JoinKind = "CROSS" // also a comma, and an inner join with no condition
	InnerJoin JoinKind = "INNER"
	LeftJoin  JoinKind = "LEFT"
	RightJoin JoinKind = "RIGHT"
	FullJoin  JoinKind = "FULL"
)

// Join joins two items of FROM. A cross join has none of Natural, On and Using; any other has exactly one.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right TableExpr
	Natural     bool
	On          Expr
	Using       []Ident
}

func (*Table) tableExpr()     {}
func (*File) tableExpr()      {}
func (*TableFunc) tableExpr() {}
func (*Derived) tableExpr()   {}
func (*Join) tableExpr()      {}
