package parquet

import (
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/vector"
)

// leaf is a top-level column of one file.
type leaf struct {
	vector.Field
	refusal error // why it cannot be read; if set, only the Field means anything

	index    int // among a row group's chunks
	physical format.Type
	width    int // of a plain value, or zero if each has its own length
	optional bool
	unsigned bool
	uuid     bool
	unit     time.Duration // of a stored time or timestamp
}

var errNested = errors.New("nested columns (lists, maps and structs) are not supported")

// readSchema returns the top-level columns of a schema, which lists its tree
// depth first, and the number of chunks that a row group must have.
func readSchema(elements []format.SchemaElement) (leaves []*leaf, columns int, err error) {
	if len(elements) < 2 {
		return nil, 0, errors.New("it has no columns")
	}
	descendants := 0 // of the latest top-level column, still to come
	for i := 1; i < len(elements); i++ {
		e := &elements[i]
		if descendants == 0 {
			leaves = append(leaves, newLeaf(e, columns))
		} else {
			descendants--
		}
		if e.NumChildren.V > 0 {
			descendants += int(e.NumChildren.V)
		} else if e.Type.Valid {
			columns++
		}
	}
	if descendants != 0 || len(leaves) != int(elements[0].NumChildren.V) {
		return nil, 0, damaged("the schema is not a tree")
	}
	return leaves, columns, nil
}

// physicalTypes gives what each stands for without an annotation, and its plain width.
var physicalTypes = map[format.Type]struct {
	kind  vector.Kind
	width int
}{
	format.Boolean:           {vector.Boolean, 1},
	format.Int32:             {vector.Int, 4},
	format.Int64:             {vector.BigInt, 8},
	format.Int96:             {vector.Datetime, 12},
	format.Float:             {vector.Float, 4},
	format.Double:            {vector.Double, 8},
	format.ByteArray:         {vector.Varbinary, 0},
	format.FixedLenByteArray: {vector.Varbinary, 0},
}

func newLeaf(e *format.SchemaElement, index int) *leaf {
	plain, known := physicalTypes[e.Type.V]
	l := &leaf{
		Field: vector.Field{Name: e.Name, Type: plain.kind.Type()},
		index: index, physical: e.Type.V, width: plain.width, optional: e.RepetitionType.V != format.Required,
	}
	if l.physical == format.FixedLenByteArray {
		l.width = int(e.TypeLength.V)
	}
	switch {
	case e.NumChildren.V > 0 || !e.Type.Valid || e.RepetitionType.V == format.Repeated:
		l.refusal = errNested
	case !known || l.physical == format.FixedLenByteArray && l.width <= 0:
		l.refusal = damaged("its physical type is not valid")
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		l.refusal = errors.New("type INTERVAL is not supported")
	default:
		if logical := logicalType(e); !l.annotate(logical) {
			l.refusal = fmt.Errorf("type %s, stored as %s, is not supported", logical, l.physical)
		}
	}
	if l.refusal != nil {
		l.Type = vector.Varchar.Type()
	}
	return l
}

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}

	convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8:            &format.StringType{},
		deprecated.Enum:            &format.EnumType{},
		deprecated.Json:            &format.JsonType{},
		deprecated.Date:            &format.DateType{},
		deprecated.TimeMillis:      &format.TimeType{Unit: millis},
		deprecated.TimeMicros:      &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{Unit: millis},
		deprecated.TimestampMicros: &format.TimestampType{Unit: micros},
		deprecated.Uint8:           &format.IntType{BitWidth: 8},
		deprecated.Uint16:          &format.IntType{BitWidth: 16},
		deprecated.Uint32:          &format.IntType{BitWidth: 32},
		deprecated.Uint64:          &format.IntType{BitWidth: 64},
		deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
		deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
		deprecated.Int32:           &format.IntType{BitWidth: 32, IsSigned: true},
		deprecated.Int64:           &format.IntType{BitWidth: 64, IsSigned: true},
	}

	integerKinds = map[int8]vector.Kind{8: vector.TinyInt, 16: vector.SmallInt, 32: vector.Int, 64: vector.BigInt}
)

// logicalType returns an element's annotation, in the current form even if the file has the old one, or nil.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

// annotate applies a logical type, and reports whether it is supported and suits
// the physical one. Those that it does not know leave the physical type as it is.
func (l *leaf) annotate(logical format.LogicalTypeValue) bool {
	isInteger := l.physical == format.Int32 || l.physical == format.Int64
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		l.Type.Kind = vector.Varchar
		return l.isBinary()
	case *format.UUIDType:
		l.Type.Kind, l.uuid = vector.Varchar, true
		return l.isBinary() && l.width == 16
	case *format.Float16Type:
		l.Type.Kind = vector.Float
		return l.isBinary() && l.width == 2
	case *format.DateType:
		l.Type.Kind = vector.Date
		return l.physical == format.Int32
	case *format.TimeType:
		return isInteger && l.annotateTime(vector.Time, t.Unit)
	case *format.TimestampType:
		return l.physical == format.Int96 || l.physical == format.Int64 && l.annotateTime(vector.Datetime, t.Unit)
	case *format.DecimalType:
		l.Type = vector.DecimalType(int(t.Precision), int(t.Scale))
		return (isInteger || l.isBinary()) && t.Scale >= 0 && max(t.Scale, 1) <= t.Precision && t.Precision <= vector.MaxPrecision
	case *format.IntType:
		kind, known := integerKinds[t.BitWidth]
		l.Type.Kind, l.unsigned = kind, !t.IsSigned
		if l.unsigned && kind == vector.BigInt {
			l.Type = vector.DecimalType(20, 0)
		} else if l.unsigned {
			l.Type.Kind++
		}
		return isInteger && known
	}
	return true
}

func (l *leaf) annotateTime(kind vector.Kind, unit format.TimeUnit) bool {
	if unit.Value != nil {
		l.Type.Kind, l.unit = kind, unit.Value.Duration()
	}
	return unit.Value != nil
}

func (l *leaf) isBinary() bool {
	return l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
}
