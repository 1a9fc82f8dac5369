package vector

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// MicrosPerDay converts a Date to a Datetime.
const MicrosPerDay = 24 * 60 * 60 * 1_000_000

// Value is one SQL value, for literals and other work that is not done per row.
// Values are comparable.
type Value struct {
	Type Type
	Null bool
	Num  Int128 // unless the type is a string; see Kind for what it counts
	Str  string
}

// NullValue returns the NULL of type t.
func NullValue(t Type) Value { return Value{Type: t, Null: true} }

// IntValue returns the value of type t that is stored as x.
func IntValue(t Type, x int64) Value { return Value{Type: t, Num: Wide(x)} }

// BoolValue returns a BOOLEAN.
func BoolValue(b bool) Value {
	if b {
		return IntValue(Boolean.Type(), 1)
	}
	return IntValue(Boolean.Type(), 0)
}

// FloatValue returns a DOUBLE.
func FloatValue(f float64) Value { return IntValue(Double.Type(), EncodeFloat(f)) }

// StringValue returns a VARCHAR.
func StringValue(s string) Value { return Value{Type: Varchar.Type(), Str: s} }

// Int returns the stored integer of a value that is neither a string nor wide.
func (v Value) Int() int64 { return int64(v.Num.Lo) }

// Float returns the number of a FLOAT or DOUBLE.
func (v Value) Float() float64 { return DecodeFloat(v.Int()) }

// Time returns a DATE or DATETIME in UTC, or a TIME on 1970-01-01.
func (v Value) Time() time.Time {
	if v.Type.Kind == Date {
		return time.Unix(v.Int()*(MicrosPerDay/1_000_000), 0).UTC()
	}
	return time.UnixMicro(v.Int()).UTC()
}

// Compare orders two values of one type that are not NULL.
func (v Value) Compare(w Value) int {
	if v.Type.IsString() {
		return strings.Compare(v.Str, w.Str)
	}
	return v.Num.Cmp(w.Num)
}

// String returns the value as CAST(v AS VARCHAR) spells it, or "NULL".
func (v Value) String() string { return string(v.AppendText(nil)) }

// AppendText appends what String returns.
func (v Value) AppendText(dst []byte) []byte {
	if v.Null {
		return append(dst, "NULL"...)
	}
	switch v.Type.Kind {
	case Varchar, Varbinary:
		return append(dst, v.Str...)
	case Float:
		return appendFloat(dst, v.Float(), 32)
	case Double:
		return appendFloat(dst, v.Float(), 64)
	case Date:
		return v.Time().AppendFormat(dst, time.DateOnly)
	case Time:
		return v.Time().AppendFormat(dst, "15:04:05.999999")
	case Datetime:
		return v.Time().AppendFormat(dst, "2006-01-02 15:04:05.999999")
	}
	return v.Num.AppendDecimal(dst, int(v.Type.Scale))
}

func appendFloat(dst []byte, f float64, bitSize int) []byte {
	format := byte('f')
	if abs := math.Abs(f); abs >= 1e15 || abs < 1e-5 && abs != 0 {
		format = 'g'
	}
	return strconv.AppendFloat(dst, f, format, -1, bitSize)
}
