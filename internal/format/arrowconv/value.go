package arrowconv

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spillway/spillway/vector"
)

// Value returns row i of an array that a [Converter] made. A string shares the array's memory.
func Value(a arrow.Array, i int) vector.Value {
	if a.IsNull(i) {
		return vector.NullValue(SQLType(a.DataType()))
	}
	kind, x := vector.Null, int64(0)
	switch a := a.(type) {
	case *array.String:
		return vector.StringValue(a.Value(i))
	case *array.Binary:
		return vector.Value{Type: vector.Varbinary.Type(), Str: a.ValueString(i)}
	case *array.Decimal128:
		n := a.Value(i)
		return vector.Value{Type: SQLType(a.DataType()), Num: vector.Int128{Lo: n.LowBits(), Hi: n.HighBits()}}
	case *array.Boolean:
		return vector.BoolValue(a.Value(i))
	case *array.Int8:
		kind, x = vector.TinyInt, int64(a.Value(i))
	case *array.Int16:
		kind, x = vector.SmallInt, int64(a.Value(i))
	case *array.Int32:
		kind, x = vector.Int, int64(a.Value(i))
	case *array.Int64:
		kind, x = vector.BigInt, a.Value(i)
	case *array.Float32:
		kind, x = vector.Float, vector.EncodeFloat(float64(a.Value(i)))
	case *array.Float64:
		kind, x = vector.Double, vector.EncodeFloat(a.Value(i))
	case *array.Date32:
		kind, x = vector.Date, int64(a.Value(i))
	case *array.Time64:
		kind, x = vector.Time, int64(a.Value(i))
	case *array.Timestamp:
		kind, x = vector.Datetime, int64(a.Value(i))
	default: // an array of the NULL type has no validity bits for IsNull to read
		return vector.NullValue(kind.Type())
	}
	return vector.IntValue(kind.Type(), x)
}
