package binder

import (
	"time"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// Environment is all that one statement can refer to. The binder adds the line
// and column to the errors that it returns, and wraps them.
type Environment interface {
	// Relation looks up a table or a view, and returns nil if there is none. The
	// schema is empty if none was written. Each use of a name must get the same snapshot.
	Relation(schema, name string) (*Relation, error)
	// RelationNames lists the tables and views, for suggestions.
	RelationNames() []string
	// OpenFunction opens a call in FROM, such as read_parquet('x'). The name is
	// in lower case. The error for an unknown one should suggest the nearest.
	OpenFunction(name string, args []vector.Value) (source.Table, error)
	// OpenFile opens FROM 'path'.
	OpenFile(path string) (source.Table, error)

	// Param returns the value of a ? placeholder, counting from 0.
	Param(index int) (vector.Value, error)
	// Variable returns the value of @name or @@name, which is in the case it was written in.
	Variable(scope ast.Scope, name string) (vector.Value, error)
	// SessionFunction returns the value of a function without arguments that describes
	// the session, such as version() or database(), if the lower-case name is one.
	SessionFunction(name string) (vector.Value, bool)
	// Now returns the time of the statement, the same at every call. Its wall
	// clock reading, in its own location, is what now() gives.
	Now() time.Time
}

// Relation is a table or a view.
type Relation struct {
	Table source.Table // nil for a view

	View    *ast.Query
	Columns []string // the names that the view's definition lists, if any
}
