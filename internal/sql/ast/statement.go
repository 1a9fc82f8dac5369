package ast

// Statement is one parsed statement, with what belongs to it as a whole.
type Statement struct {
	Body   Stmt
	Text   string // as written, without the closing semicolon
	Params int    // how many ? it has
	Hints  []Hint // from every SET_VAR in it, in order
}

// Hint is one assignment of /*+ SET_VAR(Name = Value) */. Value is as in an [Assignment].
type Hint struct {
	Pos
	Name  string
	Value Expr
}

// Stmt is a *[Query], or a pointer to one of the node types below.
type Stmt interface {
	Node
	stmt()
}

// CreateTable is CREATE [OR REPLACE] TABLE [IF NOT EXISTS], with either Columns or a Query.
type CreateTable struct {
	Pos
	Name                   TableName
	OrReplace, IfNotExists bool
	Columns                []ColumnDef
	Query                  *Query
}

// ColumnDef is a column of a new table.
type ColumnDef struct {
	Ident
	Type    Type
	NotNull bool
}

// CreateView is CREATE [OR REPLACE] VIEW [IF NOT EXISTS] Name [(Columns)] AS Query. The query has no parameters.
type CreateView struct {
	Pos
	Name                   TableName
	OrReplace, IfNotExists bool
	Columns                []Ident
	Query                  *Query
	Text                   string // Query as it was written
}

// Insert is INSERT INTO Table [(Columns)] Query. Literal rows are a query whose body is [Values].
type Insert struct {
	Pos
	Table   TableName
	Columns []Ident
	Query   *Query
}

// Drop is DROP TABLE or DROP VIEW [IF EXISTS] Name.
type Drop struct {
	Pos
	Name           TableName
	View, IfExists bool
}

// Explain is EXPLAIN [ANALYZE] of a *[Query], an *[Insert] or a *[CreateTable] with a query.
type Explain struct {
	Pos
	Analyze bool
	Stmt    Stmt
}

// Set is SET with one or more assignments.
type Set struct {
	Pos
	Assignments []Assignment
}

// Assignment gives a variable a value. Value is nil for DEFAULT. For a system variable, a bare word
// (ON, zstd) or an unquoted size (64M) arrives as a [StringLiteral].
//
// SET NAMES x [COLLATE y] arrives as assignments to character_set_client, character_set_connection,
// character_set_results [and collation_connection].
type Assignment struct {
	Variable
	Value Expr
}

// ShowVariables is SHOW [FULL] [GLOBAL | SESSION] VARIABLES, with at most one of Name and Where.
// LIKE 'x' arrives as the condition Variable_name LIKE 'x', with x in lower case.
type ShowVariables struct {
	Pos
	Full, Global bool
	Name         Ident
	Where        Expr
}

// ShowWarnings is SHOW WARNINGS.
type ShowWarnings struct{ Pos }

// ShowTables is SHOW TABLES.
type ShowTables struct{ Pos }

func (*Query) stmt()         {}
func (*CreateTable) stmt()   {}
func (*CreateView) stmt()    {}
func (*Insert) stmt()        {}
func (*Drop) stmt()          {}
func (*Explain) stmt()       {}
func (*Set) stmt()           {}
func (*ShowVariables) stmt() {}
func (*ShowWarnings) stmt()  {}
func (*ShowTables) stmt()    {}
