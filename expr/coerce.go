package expr

import (
	"fmt"
	"strings"

	"github.com/spillway/spillway/vector"
)

var (
	boolType     = vector.Boolean.Type()
	intType      = vector.Int.Type()
	bigintType   = vector.BigInt.Type()
	doubleType   = vector.Double.Type()
	dateType     = vector.Date.Type()
	datetimeType = vector.Datetime.Type()
	varcharType  = vector.Varchar.Type()
)

// isExact reports whether a value of t is its stored integer over 10^Scale.
func isExact(t vector.Type) bool { return t.Kind >= vector.Boolean && t.Kind <= vector.Decimal }

func isNumber(t vector.Type) bool { return isExact(t) || t.IsFloat() }

func hasDate(t vector.Type) bool { return t.Kind == vector.Date || t.Kind == vector.Datetime }

var integerDigits = [...]int{vector.Boolean: 1, vector.TinyInt: 3, vector.SmallInt: 5, vector.Int: 10, vector.BigInt: 19}

// wholeDigits returns how many digits an exact type has before the point.
func wholeDigits(t vector.Type) int {
	if t.Kind == vector.Decimal {
		return int(t.Precision - t.Scale)
	}
	return integerDigits[t.Kind]
}

// decimalOf returns the DECIMAL with that scale and, as far as they fit, that many whole digits.
func decimalOf(whole, scale int) vector.Type {
	return vector.DecimalType(min(max(whole+scale, 1), vector.MaxPrecision), scale)
}

// CommonType returns the type to which values of both a and b convert.
func CommonType(a, b vector.Type) (vector.Type, error) {
	low, high := a, b
	if low.Kind > high.Kind {
		low, high = high, low
	}
	switch {
	case low == high, low.Kind == vector.Null, low.IsString(), hasDate(low) && hasDate(high), high.IsInteger():
		return high, nil
	case high.Kind == vector.Decimal:
		return decimalOf(max(wholeDigits(a), wholeDigits(b)), int(max(a.Scale, b.Scale))), nil
	case high.IsFloat():
		return doubleType, nil
	}
	return vector.Type{}, fmt.Errorf("types %s and %s do not match: use CAST", a, b)
}

// Unify casts all expressions to their common type. String literals are read as
// values of the others' type, if that is not a string.
func Unify(exprs []Expr) ([]Expr, error) {
	var common vector.Type
	var err error
	for _, e := range exprs {
		if !isTextLiteral(e) {
			if common, err = CommonType(common, e.Type()); err != nil {
				return nil, err
			}
		}
	}
	unified := make([]Expr, len(exprs))
	for i, e := range exprs {
		if unified[i], err = readBeside(e, common); err != nil {
			return nil, err
		}
		if common, err = CommonType(common, unified[i].Type()); err != nil {
			return nil, err
		}
	}
	for i, e := range unified {
		unified[i] = convert(e, common)
	}
	return unified, nil
}

// readBeside reads a string literal as the kind of value that suits a neighbour
// of type t, losing none of its digits. It returns anything else as it is.
func readBeside(e Expr, t vector.Type) (Expr, error) {
	if !isTextLiteral(e) || t.IsString() || t.Kind == vector.Null {
		return e, nil
	}
	text, ok := constantOf(e)
	switch {
	case !ok:
		return Null(t), nil
	case isExact(t) && t != boolType:
		return Number(text.Str)
	case t.IsFloat():
		t = doubleType
	case hasDate(t) && strings.Contains(text.Str, ":"):
		t = datetimeType
	}
	value, err := Evaluate(convert(e, t))
	return &Literal{value}, err
}

// Condition makes e BOOLEAN. A number is true unless it is zero.
func Condition(e Expr) (Expr, error) {
	switch t := e.Type(); {
	case t.IsNumeric():
		return compare(OpNe, e, integerLiteral(0))
	case t == boolType || t.Kind == vector.Null:
		return convert(e, boolType), nil
	}
	return nil, mismatch(e, "a condition")
}

func mismatch(e Expr, want string) error {
	return fmt.Errorf("%s is %s, not %s: use CAST", brief(e), e.Type(), want)
}

// A parameter converts an argument to what a function takes.
type parameter func(Expr) (Expr, error)

// takes binds a function with one result type. The last parameter stands for any further ones.
func takes(result vector.Type, params ...parameter) binder {
	return func(op Op, args []Expr) (Expr, error) {
		if err := coerce(args, params...); err != nil {
			return nil, err
		}
		return build(op, result, args...), nil
	}
}

func coerce(args []Expr, params ...parameter) (err error) {
	for i, arg := range args {
		if args[i], err = params[min(i, len(params)-1)](arg); err != nil {
			return err
		}
	}
	return nil
}

func asIs(e Expr) (Expr, error) { return e, nil }

func asText(e Expr) (Expr, error) { return convert(e, varcharType), nil }

func asBytes(e Expr) (Expr, error) {
	if e.Type().IsString() {
		return e, nil
	}
	return asText(e)
}

func asNumber(e Expr) (Expr, error) {
	switch t := e.Type(); {
	case t.IsNumeric():
		return e, nil
	case t == boolType || t.Kind == vector.Null:
		return convert(e, vector.TinyInt.Type()), nil
	case isTextLiteral(e):
		return readBeside(e, intType)
	}
	return nil, mismatch(e, "a number")
}

func asInteger(e Expr) (Expr, error) {
	e, err := asNumber(e)
	if err != nil || e.Type().IsInteger() {
		return e, err
	}
	return convert(e, bigintType), nil
}

func asDouble(e Expr) (Expr, error) {
	e, err := asNumber(e)
	if err != nil {
		return nil, err
	}
	return convert(e, doubleType), nil
}

// asDate takes a DATE or a DATETIME.
func asDate(e Expr) (Expr, error) {
	switch t := e.Type(); {
	case hasDate(t):
		return e, nil
	case t.Kind == vector.Null:
		return Null(dateType), nil
	case isTextLiteral(e):
		return readBeside(e, dateType)
	}
	return nil, mismatch(e, "a date")
}

// asClock takes a TIME or a DATETIME.
func asClock(e Expr) (Expr, error) {
	if text, _ := constantOf(e); isTextLiteral(e) && !strings.Contains(text.Str, "-") {
		return readBeside(e, vector.Time.Type())
	}
	if e.Type().Kind == vector.Time {
		return e, nil
	}
	e, err := asDate(e)
	if err != nil {
		return nil, err
	}
	return convert(e, datetimeType), nil
}
