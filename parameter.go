package spillway

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/spillway/spillway/vector"
)

// parameter converts a Go value for a ? placeholder.
func parameter(arg any) (vector.Value, error) {
	// Package driver would wrap these around, or refuse them.
	if v := reflect.Indirect(reflect.ValueOf(arg)); v.CanUint() && v.Uint() > math.MaxInt64 {
		if _, custom := arg.(driver.Valuer); !custom {
			return vector.Value{Type: vector.DecimalType(20, 0), Num: vector.Int128{Lo: v.Uint()}}, nil
		}
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil {
		return vector.Value{}, err
	}
	switch value := value.(type) {
	case nil:
		return vector.NullValue(vector.Null.Type()), nil
	case bool:
		return vector.BoolValue(value), nil
	case int64:
		return vector.IntValue(vector.BigInt.Type(), value), nil
	case float64:
		return vector.FloatValue(value), nil
	case string:
		if !utf8.ValidString(value) {
			return vector.Value{}, errors.New("the string is not valid UTF-8; pass other bytes as a []byte")
		}
		return vector.StringValue(value), nil
	case []byte:
		return vector.Value{Type: vector.Varbinary.Type(), Null: value == nil, Str: string(value)}, nil
	case time.Time:
		if year := value.UTC().Year(); year < 0 || year > 9999 {
			return vector.Value{}, fmt.Errorf("%v is out of range for DATETIME, whose years are 0 to 9999", value)
		}
		return vector.IntValue(vector.Datetime.Type(), value.UnixMicro()), nil
	}
	return vector.Value{}, fmt.Errorf("unsupported type %T", value)
}
