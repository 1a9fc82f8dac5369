package session

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Type is the name of a SQL type. A system variable has one of the four below; a user variable may have any.
type Type string

// The types of system variables.
const (
	Boolean Type = "BOOLEAN" // its text is "true" or "false"
	BigInt  Type = "BIGINT"
	Double  Type = "DOUBLE"
	Varchar Type = "VARCHAR"
)

// Value is a variable's value: Text cast to Type, or NULL.
type Value struct {
	Type Type
	Text string
	Null bool
}

// A valueSet is the values that a variable takes.
type valueSet interface {
	// describe completes "the variable must be …".
	describe() string
	// store reads text and, unless it is rejected, fills the variable's field in s, if it has one.
	store(s *Settings, text string) (Value, outcome)
}

type outcome uint8

const (
	rejected outcome = iota
	accepted
	cut // accepted, but lowered to the largest value
)

func acceptIf(ok bool) outcome {
	if ok {
		return accepted
	}
	return rejected
}

// A domain is a valueSet whose values are of type T in Go.
type domain[T any] struct {
	accepts string
	parse   func(text string) (T, outcome)
	format  func(T) Value // parse must accept its text
	field   func(*Settings) *T
}

// in names the field of Settings that the variable fills.
func (d domain[T]) in(field func(*Settings) *T) domain[T] {
	d.field = field
	return d
}

// orUnset also accepts NULL or empty text, which gives T's zero and reads back as NULL.
func orUnset[T comparable](d domain[T]) domain[T] {
	var zero T
	return domain[T]{
		accepts: d.accepts + ", or NULL",
		parse: func(text string) (T, outcome) {
			if text == "" {
				return zero, accepted
			}
			return d.parse(text)
		},
		format: func(x T) Value {
			if x == zero {
				return Value{Type: d.format(x).Type, Null: true}
			}
			return d.format(x)
		},
	}
}

func (d domain[T]) describe() string { return d.accepts }

func (d domain[T]) store(s *Settings, text string) (Value, outcome) {
	x, result := d.parse(text)
	if result == rejected {
		return Value{}, rejected
	}
	if d.field != nil {
		*d.field(s) = x
	}
	return d.format(x), result
}

var anyText = domain[string]{
	accepts: "text",
	parse:   func(text string) (string, outcome) { return strings.Clone(text), accepted },
	format:  formatText[string],
}

var boolean = domain[bool]{
	accepts: "true or false, on or off, 1 or 0",
	parse: func(text string) (bool, outcome) {
		i := indexFold([]string{"false", "true", "off", "on", "0", "1"}, text)
		return i%2 == 1, acceptIf(i >= 0)
	},
	format: func(b bool) Value { return Value{Type: Boolean, Text: strconv.FormatBool(b)} },
}

// oneOf accepts the given words, in any case.
func oneOf[T ~string](words ...T) domain[T] {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = string(w)
	}
	return domain[T]{
		accepts: "one of " + strings.Join(texts, ", "),
		parse: func(text string) (T, outcome) {
			if i := indexFold(texts, text); i >= 0 {
				return words[i], accepted
			}
			return "", rejected
		},
		format: formatText[T],
	}
}

func integer(least, most int) domain[int] {
	return domain[int]{
		accepts: fmt.Sprintf("a whole number from %d to %d", least, most),
		parse: func(text string) (int, outcome) {
			n, ok := parseWhole(text)
			return int(n), acceptIf(ok && float64(least) <= n && n <= float64(most))
		},
		format: formatInteger[int],
	}
}

func number(least, most float64) domain[float64] {
	return domain[float64]{
		accepts: fmt.Sprintf("a number from %v to %v", least, most),
		parse: func(text string) (float64, outcome) {
			x, ok := parseNumber(text)
			return x, acceptIf(ok && least <= x && x <= most)
		},
		format: func(x float64) Value { return Value{Type: Double, Text: strconv.FormatFloat(x, 'g', -1, 64)} },
	}
}

// secondsCutTo accepts any whole number of seconds, and lowers it to most.
func secondsCutTo(most float64) domain[time.Duration] {
	return domain[time.Duration]{
		accepts: fmt.Sprintf("a whole number of seconds from 0 to %v", most),
		parse: func(text string) (time.Duration, outcome) {
			n, ok := parseWhole(text)
			if ok && n > most {
				return time.Duration(most) * time.Second, cut
			}
			return time.Duration(n) * time.Second, acceptIf(ok && n >= 0)
		},
		format: func(d time.Duration) Value { return formatInteger(d / time.Second) },
	}
}

var size = domain[int64]{
	accepts: "a size from 0 to below 8192 PB, in bytes or with a unit of B, KB, MB, GB, TB or PB",
	parse:   parseSize,
	format:  formatInteger[int64],
}

// parseSize reads a number with an optional unit. A fraction of a byte is rounded up, as 0 means no limit.
func parseSize(text string) (int64, outcome) {
	text = strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "B")
	shift := 0
	for i, unit := range []string{"K", "M", "G", "T", "P"} {
		if count, ok := strings.CutSuffix(text, unit); ok {
			text, shift = count, 10*(i+1)
			break
		}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil { // exact where a float is not
		return n << shift, acceptIf(0 <= n && n <= math.MaxInt64>>shift)
	}
	x, ok := parseNumber(text)
	bytes := math.Ldexp(x, shift)
	return int64(math.Ceil(bytes)), acceptIf(ok && 0 <= bytes && bytes < 1<<63)
}

// parseNumber reads a finite number in decimal notation.
func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && strings.Trim(text, "0123456789.eE+-") == ""
}

// parseWhole reads a whole number in any form that an expression can give it, such as 1536.0 or 1e+06.
func parseWhole(text string) (float64, bool) {
	x, ok := parseNumber(text)
	return x, ok && x == math.Trunc(x)
}

func indexFold(words []string, text string) int {
	text = strings.TrimSpace(text)
	return slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, text) })
}

func formatText[T ~string](s T) Value { return Value{Type: Varchar, Text: string(s)} }

func formatInteger[T ~int | ~int64](n T) Value {
	return Value{Type: BigInt, Text: strconv.FormatInt(int64(n), 10)}
}
