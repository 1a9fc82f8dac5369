package main

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// kind is a column's type in DuckDB's answer, as far as comparing needs it.
type kind string

const (
	nullKind    kind = "NULL"
	booleanKind kind = "a boolean"
	exactKind   kind = "an exact number"
	floatKind   kind = "a float or a quotient"
	timeKind    kind = "a date or a time"
	stringKind  kind = "a string"
	otherKind   kind = "of a type that can be compared"
)

func kindOf(x any) kind {
	switch x.(type) {
	case nil:
		return nullKind
	case bool:
		return booleanKind
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, *big.Int, duckdb.Decimal:
		return exactKind
	case float32, float64:
		return floatKind
	case time.Time:
		return timeKind
	case string, []byte:
		return stringKind
	}
	return otherKind
}

func kindsOf(a answer) []kind {
	kinds := make([]kind, len(a.columns))
	for column := range kinds {
		kinds[column] = nullKind
		for i := 0; i < len(a.rows) && kinds[column] == nullKind; i++ {
			kinds[column] = kindOf(a.rows[i][column])
		}
	}
	return kinds
}

// value is a scanned value in a form that does not depend on the driver.
type value struct {
	text string // one spelling for each exact value; empty for a float

	float    float64
	rounding float64 // how far a quotient's scale lets it be from the true one
}

type row []value

const (
	relativeError = 1e-9
	// quotientScale is the least scale of a quotient of decimals in Spillway. DuckDB gives a DOUBLE.
	quotientScale = 6
)

var decimalText = regexp.MustCompile(`^-?\d+(?:\.(\d+))?$`)

// convert returns x as a value of a column of kind k, if it can be one.
func (k kind) convert(x any) (v value, ok bool) {
	switch own := kindOf(x); {
	case own == nullKind:
		return value{text: "NULL"}, true
	case k == nullKind: // a row that ties at a LIMIT may have a value where DuckDB's have none
		return own.convert(x)
	case own == stringKind && (k == exactKind || k == floatKind):
		return k.convertDecimal(fmt.Sprintf("%s", x))
	case own != k || own == otherKind:
		return value{}, false
	}
	switch x := x.(type) {
	case float32:
		return value{float: float64(x)}, true
	case float64:
		return value{float: x}, true
	case time.Time:
		return value{text: x.UTC().Format(time.RFC3339Nano)}, true
	case string, []byte:
		return value{text: fmt.Sprintf("%q", x)}, true
	}
	return value{text: fmt.Sprint(x)}, true
}

// convertDecimal converts a DECIMAL of Spillway's, which scans as text.
func (k kind) convertDecimal(text string) (v value, ok bool) {
	m := decimalText.FindStringSubmatch(text)
	if m == nil {
		return value{}, false
	}
	scale := len(m[1])
	if k == floatKind {
		f, err := strconv.ParseFloat(text, 64)
		return value{float: f, rounding: 0.5 * math.Pow10(-scale)}, err == nil && scale >= quotientScale
	}
	if scale > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return value{text: text}, true
}

func (v value) equal(w value) bool {
	if v.text != w.text {
		return false
	}
	gap := math.Abs(v.float - w.float)
	allowed := v.rounding + w.rounding + relativeError*min(math.Abs(v.float), math.Abs(w.float))
	return v.compareFloat(w) == 0 || gap <= allowed && !math.IsInf(gap, 0)
}

func (v value) compareText(w value) int { return strings.Compare(v.text, w.text) }

// compareFloat takes NaN as equal to NaN.
func (v value) compareFloat(w value) int { return cmp.Compare(v.float, w.float) }

func (v value) String() string { return cmp.Or(v.text, fmt.Sprint(v.float)) }
