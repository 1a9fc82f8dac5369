// Package arrowconv copies vectors into Arrow records, and reads SQL values back out of those records.
package arrowconv

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spillway/spillway/vector"
)

var dataTypes = [...]arrow.DataType{
	vector.Null:      arrow.Null,
	vector.Boolean:   arrow.FixedWidthTypes.Boolean,
	vector.TinyInt:   arrow.PrimitiveTypes.Int8,
	vector.SmallInt:  arrow.PrimitiveTypes.Int16,
	vector.Int:       arrow.PrimitiveTypes.Int32,
	vector.BigInt:    arrow.PrimitiveTypes.Int64,
	vector.Float:     arrow.PrimitiveTypes.Float32,
	vector.Double:    arrow.PrimitiveTypes.Float64,
	vector.Date:      arrow.FixedWidthTypes.Date32,
	vector.Time:      arrow.FixedWidthTypes.Time64us,
	vector.Datetime:  &arrow.TimestampType{Unit: arrow.Microsecond},
	vector.Varchar:   arrow.BinaryTypes.String,
	vector.Varbinary: arrow.BinaryTypes.Binary,
}

// Schema returns the Arrow schema of columns, all of them nullable.
func Schema(fields []vector.Field) *arrow.Schema {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: dataTypes[f.Type.Kind], Nullable: true}
		if f.Type.Kind == vector.Decimal {
			out[i].Type = &arrow.Decimal128Type{Precision: int32(f.Type.Precision), Scale: int32(f.Type.Scale)}
		}
	}
	return arrow.NewSchema(out, nil)
}

// SQLType returns the type of a field that [Schema] made.
func SQLType(t arrow.DataType) vector.Type {
	if d, ok := t.(*arrow.Decimal128Type); ok {
		return vector.DecimalType(int(d.Precision), int(d.Scale))
	}
	return vector.Kind(slices.Index(dataTypes[:], t)).Type()
}
