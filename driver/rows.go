package driver

import (
	"cmp"
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/format/arrowconv"
	"github.com/spillway/spillway/vector"
)

type rows struct {
	result *spillway.Result

	// The current record.
	columns  []column
	row, len int
}

type column struct {
	array    arrow.Array
	hasNulls bool
}

// newRows waits for the first record, so that a query that fails before it has any fails in Query.
func newRows(result *spillway.Result) (driver.Rows, error) {
	r := &rows{result: result, columns: make([]column, result.Schema().NumFields())}
	if err := r.nextRecord(); err != nil && err != io.EOF {
		result.Close()
		return nil, err
	}
	return r, nil
}

func (r *rows) nextRecord() error {
	if !r.result.Next() {
		return cmp.Or(r.result.Err(), io.EOF)
	}
	record := r.result.Record()
	for i, a := range record.Columns() {
		r.columns[i] = column{array: a, hasNulls: a.NullN() > 0}
	}
	r.row, r.len = 0, int(record.NumRows())
	return nil
}

func (r *rows) Next(dest []driver.Value) error {
	if r.row == r.len {
		if err := r.nextRecord(); err != nil {
			return err
		}
	}
	for i, c := range r.columns {
		if c.hasNulls && c.array.IsNull(r.row) {
			dest[i] = nil
		} else {
			dest[i] = cell(c.array, r.row)
		}
	}
	r.row++
	return nil
}

// cell returns a value that is not NULL. Strings are copied, lest one that is kept pin its whole record.
func cell(a arrow.Array, i int) driver.Value {
	switch a := a.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Int64:
		return a.Value(i)
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case *array.String:
		return strings.Clone(a.Value(i))
	case *array.Binary:
		return append([]byte{}, a.Value(i)...)
	case *array.Date32:
		return time.UnixMicro(int64(a.Value(i)) * vector.MicrosPerDay).UTC() // ToTime is several times slower
	case *array.Timestamp:
		return time.UnixMicro(int64(a.Value(i))).UTC()
	case *array.Decimal128, *array.Time64:
		var room [vector.MaxPrecision + len("-0.")]byte
		return string(arrowconv.Value(a, i).AppendText(room[:0]))
	}
	return nil
}

func (r *rows) Close() error {
	r.result.Close()
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i := range names {
		names[i] = r.result.Schema().Field(i).Name
	}
	return names
}

func (r *rows) sqlType(i int) vector.Type { return arrowconv.SQLType(r.result.Schema().Field(i).Type) }

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name, _, _ := strings.Cut(r.sqlType(i).String(), "(")
	return name
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.sqlType(i)
	return int64(t.Precision), int64(t.Scale), t.Kind == vector.Decimal
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if r.sqlType(i).IsString() {
		return math.MaxInt64, true
	}
	return 0, false
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.sqlType(i); {
	case t.Kind == vector.Null:
		return reflect.TypeFor[any]()
	case t.Kind == vector.Boolean:
		return reflect.TypeFor[bool]()
	case t.IsInteger():
		return reflect.TypeFor[int64]()
	case t.IsFloat():
		return reflect.TypeFor[float64]()
	case t.Kind == vector.Date, t.Kind == vector.Datetime:
		return reflect.TypeFor[time.Time]()
	case t.Kind == vector.Varbinary:
		return reflect.TypeFor[[]byte]()
	}
	return reflect.TypeFor[string]()
}
