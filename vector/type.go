package vector

import (
	"fmt"

	"github.com/spillway/spillway/internal/kernel"
)

// Kind is a SQL type without its parameters.
type Kind uint8

// The kinds. The numeric ones are in order of width.
const (
	Null     Kind = iota // the type of a bare NULL
	Boolean              // 0 or 1
	TinyInt              // 8 bits
	SmallInt             // 16 bits
	Int                  // 32 bits
	BigInt               // 64 bits
	Decimal              // the value times 10^Scale
	Float                // a DOUBLE rounded to single precision; see EncodeFloat
	Double               // see EncodeFloat
	Date                 // days since 1970-01-01
	Time                 // microseconds since midnight
	Datetime             // microseconds since 1970-01-01 00:00:00
	Varchar              // UTF-8
	Varbinary
)

// MaxPrecision is the most digits that a DECIMAL has.
const MaxPrecision = 38

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL",
	"FLOAT", "DOUBLE", "DATE", "TIME", "DATETIME", "VARCHAR", "VARBINARY",
}

// Type returns the type of a kind that has no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// Type is a SQL type. Types are comparable.
type Type struct {
	Kind             Kind
	Precision, Scale uint8 // of a Decimal
}

// DecimalType returns DECIMAL(precision, scale).
func DecimalType(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return kindNames[t.Kind]
}

// IsInteger reports whether t is one of TINYINT to BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= TinyInt && t.Kind <= BigInt }

// IsFloat reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == Float || t.Kind == Double }

// IsNumeric reports whether t is an integer, decimal or float type.
func (t Type) IsNumeric() bool { return t.Kind >= TinyInt && t.Kind <= Double }

// IsString reports whether values of t are byte strings. All others are stored as integers.
func (t Type) IsString() bool { return t.Kind >= Varchar }

// MayBeWide reports whether a value of t can need more than 64 bits.
func (t Type) MayBeWide() bool { return t.Kind == Decimal && t.Precision > 18 }

// Field is a column's name and type.
type Field struct {
	Name string
	Type Type
}

// EncodeFloat returns the integer that stands for f in a vector. These integers
// order as SQL orders floats: both zeros are one value, and so are all NaNs,
// above every number. Comparisons, keys, sorts, filters and statistics therefore
// need no code for floats, and cannot disagree about them.
func EncodeFloat(f float64) int64 { return kernel.EncodeFloat(f) }

// DecodeFloat undoes EncodeFloat.
func DecodeFloat(x int64) float64 { return kernel.DecodeFloat(x) }
