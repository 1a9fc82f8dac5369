// Package expr holds typed SQL expressions and evaluates them a batch at a time.
//
// An expression is an immutable tree of columns, literals and calls. Operators,
// casts, AND, CASE and IN are all calls, of functions that one table declares.
// Build calls with [Apply], which checks types and inserts casts, and evaluate
// them with a [Projection] or a [Filter].
//
// Evaluation carries a mask of active rows, which AND, OR, CASE and COALESCE
// narrow for their later arguments. Cheap steps run over every row regardless,
// but only an active row can raise an error, and what a step yields for the
// others is arbitrary.
package expr

import (
	"slices"
	"sync/atomic"

	"github.com/spillway/spillway/vector"
)

// Expr is a *Column, a *Literal or a *Call.
type Expr interface {
	Type() vector.Type
	// String spells the expression as SQL, for EXPLAIN and error messages.
	String() string
}

// Column is a column that some node of a plan produces. It is identified by its
// address, so moving an expression within a plan never renumbers anything.
type Column struct {
	Name string
	// Bounds, if not nil, are proven to hold the stored integer of every value.
	// They show which expressions over the column cannot overflow.
	Bounds *vector.Bounds

	typ vector.Type
	id  uint64
}

var lastColumnID atomic.Uint64

// NewColumn returns a column that differs from every other.
func NewColumn(name string, t vector.Type) *Column {
	return &Column{Name: name, typ: t, id: lastColumnID.Add(1)}
}

// Copy returns a new column with the name, type and bounds of c.
func (c *Column) Copy() *Column {
	other := NewColumn(c.Name, c.typ)
	other.Bounds = c.Bounds
	return other
}

// ID returns a number that no other column has, and that grows with each one made.
func (c *Column) ID() uint64 { return c.id }

// Type returns the type of the column's values.
func (c *Column) Type() vector.Type { return c.typ }

func (c *Column) String() string { return c.Name }

// Types returns the type of each expression.
func Types[E Expr](exprs []E) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// Exprs returns columns as expressions.
func Exprs(cols []*Column) []Expr {
	exprs := make([]Expr, len(cols))
	for i, c := range cols {
		exprs[i] = c
	}
	return exprs
}

// Literal is a constant.
type Literal struct{ Value vector.Value }

// Type returns the type of the constant.
func (l *Literal) Type() vector.Type { return l.Value.Type }

// Op names a function. Those that planners look for have constants; any other
// is its SQL name in lower case.
type Op string

// The operators. Apply turns a > b into b < a and a >= b into b <= a, so that
// trees hold only these comparisons.
const (
	OpAnd     Op = "and" // two or more arguments, none of them an AND
	OpOr      Op = "or"  // likewise
	OpNot     Op = "not"
	OpEq      Op = "="
	OpNe      Op = "<>"
	OpLt      Op = "<"
	OpLe      Op = "<="
	OpSame    Op = "<=>" // equal, or both NULL
	OpIsNull  Op = "isnull"
	OpIn      Op = "in"   // the value, then two or more literals, none NULL
	OpLike    Op = "like" // the value, the pattern, and perhaps an escape character
	OpCase    Op = "case" // pairs of condition and result, then the ELSE result
	OpCast    Op = "cast" // to the call's type
	OpTryCast Op = "try_cast"
)

// Call is a function applied to arguments. The arguments of a comparison are
// stored alike: equal values are equal integers, or equal bytes.
type Call struct {
	Op   Op
	Args []Expr

	typ      vector.Type
	fn       *function
	hash     uint64
	size     int // see maxSize
	volatile bool
	column   *Column // one of the columns that the tree reads
	several  bool    // it reads others too
}

// Type returns the type of the result.
func (c *Call) Type() vector.Type { return c.typ }

// As returns e as a call of op, if it is one.
func As(e Expr, op Op) (*Call, bool) {
	c, ok := e.(*Call)
	return c, ok && c.Op == op
}

// Walk calls visit on e and, wherever that returns true, on its arguments.
func Walk(e Expr, visit func(Expr) bool) {
	if !visit(e) {
		return
	}
	if c, ok := e.(*Call); ok {
		for _, arg := range c.Args {
			Walk(arg, visit)
		}
	}
}

// Columns returns the columns that exprs read, each once, in order of first use.
func Columns(exprs ...Expr) []*Column {
	var cols []*Column
	seen := map[*Column]bool{}
	for _, e := range exprs {
		Walk(e, func(e Expr) bool {
			if c, ok := e.(*Column); ok && !seen[c] {
				seen[c] = true
				cols = append(cols, c)
			}
			return true
		})
	}
	return cols
}

// Equal reports whether two expressions are the same tree.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.Value == b.Value
	case *Call:
		b, ok := As(b, a.Op)
		return ok && a.hash == b.hash && a.typ == b.typ && slices.EqualFunc(a.Args, b.Args, Equal)
	}
	return false
}
