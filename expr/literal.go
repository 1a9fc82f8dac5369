package expr

import (
	"fmt"
	"math"
	"strings"

	"github.com/spillway/spillway/vector"
)

// Bool returns TRUE or FALSE.
func Bool(b bool) *Literal { return &Literal{vector.BoolValue(b)} }

// Null returns the NULL of type t.
func Null(t vector.Type) *Literal { return &Literal{vector.NullValue(t)} }

// Number returns a numeric literal as SQL types it: INT or BIGINT if it fits,
// else DECIMAL, or DOUBLE if it has an exponent or more digits than that holds.
func Number(text string) (*Literal, error) {
	text = strings.TrimSpace(text)
	if _, err := parseDecimal([]byte(text), 0); err == errInvalid {
		return nil, fmt.Errorf("%s is not a number", brief(&Literal{vector.StringValue(text)}))
	}
	whole, fraction, hasPoint := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	digits := max(len(whole)+len(fraction), 1)
	if digits > vector.MaxPrecision || strings.ContainsAny(text, "eE") {
		f, err := parseFloat([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("overflow: %s is out of range for DOUBLE", shorten(text))
		}
		return &Literal{vector.FloatValue(f)}, nil
	}
	num, err := parseDecimal([]byte(text), len(fraction))
	t := vector.DecimalType(digits, len(fraction))
	if x, ok := num.Int64(); ok && !hasPoint {
		t = bigintType
		if x >= math.MinInt32 && x <= math.MaxInt32 {
			t = intType
		}
	}
	return &Literal{vector.Value{Type: t, Num: num}}, err
}

func integerLiteral(x int64) *Literal { return &Literal{vector.IntValue(bigintType, x)} }

func isLiteral(e Expr) bool {
	_, ok := e.(*Literal)
	return ok
}

func isNullLiteral(e Expr) bool {
	l, ok := e.(*Literal)
	return ok && l.Value.Null
}

// constantOf returns the value of a literal that is not NULL.
func constantOf(e Expr) (vector.Value, bool) {
	if l, ok := e.(*Literal); ok && !l.Value.Null {
		return l.Value, true
	}
	return vector.Value{}, false
}

func isTextLiteral(e Expr) bool { return isLiteral(e) && e.Type().IsString() }

func isBool(e Expr, want bool) bool {
	v, ok := constantOf(e)
	return ok && v == vector.BoolValue(want)
}
