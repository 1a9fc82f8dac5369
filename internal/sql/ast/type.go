package ast

// TypeKind is a SQL type under its main name.
type TypeKind string

// The SQL types.
const (
	Boolean   TypeKind = "BOOLEAN"
	TinyInt   TypeKind = "TINYINT"
	SmallInt  TypeKind = "SMALLINT"
	Int       TypeKind = "INT"
	BigInt    TypeKind = "BIGINT"
	Float     TypeKind = "FLOAT"
	Double    TypeKind = "DOUBLE"
	Decimal   TypeKind = "DECIMAL"
	Varchar   TypeKind = "VARCHAR"
	Varbinary TypeKind = "VARBINARY"
	Date      TypeKind = "DATE"
	Time      TypeKind = "TIME"
	DateTime  TypeKind = "DATETIME"
)

// Type is a written type with its spelling resolved: SIGNED is BIGINT, CHAR(3) is VARCHAR, and an
// unsigned type is the next wider one. Lengths and display widths are dropped.
type Type struct {
	Pos
	Kind TypeKind
	// Of a DECIMAL, with defaults filled in: 1 ≤ Precision ≤ 38 and 0 ≤ Scale ≤ Precision.
	Precision, Scale int
}
