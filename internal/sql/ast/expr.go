package ast

// Expr is a scalar expression: a pointer to one of the node types in this file.
// An operator's position is that of its symbol or keyword.
type Expr interface {
	Node
	expr()
}

// LiteralKind tells how to read a [Literal]'s text.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral      LiteralKind = iota
	BoolLiteral                  // "true" or "false"
	IntegerLiteral               // digits, of any number
	DecimalLiteral               // digits with a point: "1.50", ".5", "5."
	FloatLiteral                 // a number with an exponent: "1e-3"
	StringLiteral                // the string, with escapes resolved
	BinaryLiteral                // the bytes of X'..', decoded
	DateLiteral                  // the string of DATE '..', unchecked
	TimeLiteral                  // the string of TIME '..', unchecked
	TimestampLiteral             // the string of TIMESTAMP '..' or DATETIME '..', unchecked
)

// Literal is a constant. A minus sign before a number is part of its Text, so that the least BIGINT
// can be written.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// Column is [[Schema.]Table.]Name.
type Column struct {
	Pos
	Schema, Table, Name string
}

// Star is * or Table.*. It appears only as the whole of a [SelectItem].
type Star struct {
	Pos
	Table string
}

// Param is a ? placeholder. Index counts from 0 within its statement.
type Param struct {
	Pos
	Index int
}

// Scope tells which value of a variable is meant.
type Scope uint8

// The scopes of a variable.
const (
	DefaultScope Scope = iota // a system variable with no scope written
	SessionScope
	GlobalScope
	UserScope // @name
)

// Variable is @name, @@name, @@session.name or @@global.name. Name may hold dots.
type Variable struct {
	Pos
	Scope Scope
	Name  string
}

// UnaryOp is a prefix operator.
type UnaryOp string

// The prefix operators.
const (
	Neg  UnaryOp = "-"
	Plus UnaryOp = "+"
	Not  UnaryOp = "NOT"
)

// Unary is Op X.
type Unary struct {
	Pos
	Op UnaryOp
	X  Expr
}

// BinaryOp is an infix operator, in its usual spelling.
type BinaryOp string

// The infix operators.
const (
	Add         BinaryOp = "+"
	Sub         BinaryOp = "-"
	Mul         BinaryOp = "*"
	Div         BinaryOp = "/"
	IntDiv      BinaryOp = "DIV"
	Mod         BinaryOp = "%" // also MOD
	Concat      BinaryOp = "||"
	Eq          BinaryOp = "="
	Ne          BinaryOp = "<>" // also !=
	Lt          BinaryOp = "<"
	Le          BinaryOp = "<="
	Gt          BinaryOp = ">"
	Ge          BinaryOp = ">="
	NotDistinct BinaryOp = "<=>" // also IS NOT DISTINCT FROM
	Distinct    BinaryOp = "IS DISTINCT FROM"
)

// Binary is Left Op Right.
type Binary struct {
	Pos
	Op          BinaryOp
	Left, Right Expr
}

// LogicalOp is AND or OR.
type LogicalOp string

// The logical connectives.
const (
	And LogicalOp = "AND"
	Or  LogicalOp = "OR"
)

// Logical is a flat chain of two or more operands under one connective, in the order written.
type Logical struct {
	Pos
	Op   LogicalOp
	Args []Expr
}

// Truth is what an [Is] tests for.
type Truth string

// The values that IS tests for.
const (
	Null  Truth = "NULL" // also UNKNOWN
	True  Truth = "TRUE"
	False Truth = "FALSE"
)

// Is is X IS [NOT] Value.
type Is struct {
	Pos
	X     Expr
	Not   bool
	Value Truth
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	X, Low, High Expr
	Not          bool
}

// Like is X [NOT] LIKE Pattern [ESCAPE Escape].
type Like struct {
	Pos
	X, Pattern Expr
	Escape     Expr // or nil
	Not        bool
}

// InList is X [NOT] IN (List), with at least one item. X and the items may be [Row] values.
type InList struct {
	Pos
	X    Expr
	List []Expr
	Not  bool
}

// InQuery is X [NOT] IN (Query). X may be a [Row].
type InQuery struct {
	Pos
	X     Expr
	Query *Query
	Not   bool
}

// Quantified is X Op ALL (Query), or else X Op ANY (Query), also spelled SOME. Op is Eq, Ne, Lt, Le, Gt or Ge.
type Quantified struct {
	Pos
	Op    BinaryOp
	X     Expr
	All   bool
	Query *Query
}

// Exists is EXISTS (Query). NOT EXISTS is a [Unary] around it.
type Exists struct {
	Pos
	Query *Query
}

// Subquery is a query used as a value.
type Subquery struct {
	Pos
	Query *Query
}

// Row is (a, b, …), with two or more items.
type Row struct {
	Pos
	Items []Expr
}

// Case is CASE [Operand] WHEN … THEN … [ELSE Else] END.
type Case struct {
	Pos
	Operand Expr // or nil
	Whens   []When
	Else    Expr // or nil
}

// When is one arm of a [Case].
type When struct {
	Cond, Result Expr
}

// Cast is CAST(X AS Type) or TRY_CAST(X AS Type).
type Cast struct {
	Pos
	X    Expr
	Type Type
	Try  bool
}

// Unit is a part of a date or a time, named like the function that extracts it.
type Unit string

// The units of intervals, and after them those that only EXTRACT takes.
const (
	Year        Unit = "year"
	Quarter     Unit = "quarter"
	Month       Unit = "month"
	Week        Unit = "week"
	Day         Unit = "day"
	Hour        Unit = "hour"
	Minute      Unit = "minute"
	Second      Unit = "second"
	Millisecond Unit = "millisecond"
	Microsecond Unit = "microsecond"

	DayOfWeek Unit = "dayofweek"
	DayOfYear Unit = "dayofyear"
)

// Interval is INTERVAL Count Unit. A quoted whole number, as in INTERVAL '3' MONTH, arrives as an [IntegerLiteral].
type Interval struct {
	Pos
	Count Expr
	Unit  Unit
}

// Extract is EXTRACT(Unit FROM X).
type Extract struct {
	Pos
	Unit Unit
	X    Expr
}

// Call is a call of a scalar or aggregate function. Forms with keywords arrive as plain calls:
//
//	SUBSTRING(x FROM a [FOR b])                   substring(x, a[, b])
//	TRIM([BOTH|LEADING|TRAILING] [chars] FROM x)  trim, ltrim or rtrim(x[, chars])
//	POSITION(a IN b)                              locate(a, b)
//	CURRENT_DATE, CURRENT_TIME, CURRENT_TIMESTAMP the same name, with no arguments
type Call struct {
	Pos
	Name     string // in lower case
	Args     []Expr
	Star     bool // the argument is *, and Args is empty
	Distinct bool
	Skewed   bool // DISTINCT [skew]
	Filter   Expr // of FILTER (WHERE …), or nil
}

func (*Literal) expr()    {}
func (*Column) expr()     {}
func (*Star) expr()       {}
func (*Param) expr()      {}
func (*Variable) expr()   {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Logical) expr()    {}
func (*Is) expr()         {}
func (*Between) expr()    {}
func (*Like) expr()       {}
func (*InList) expr()     {}
func (*InQuery) expr()    {}
func (*Quantified) expr() {}
func (*Exists) expr()     {}
func (*Subquery) expr()   {}
func (*Row) expr()        {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Interval) expr()   {}
func (*Extract) expr()    {}
func (*Call) expr()       {}
