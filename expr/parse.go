package expr

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/spillway/spillway/vector"
)

// parse reads text as the stored integer of a value of t, which is not a string type.
func parse(text []byte, t vector.Type) (vector.Int128, error) {
	text = bytes.TrimSpace(text)
	switch {
	case t == boolType:
		return parseBool(text)
	case isExact(t):
		return parseDecimal(text, int(t.Scale))
	case t.IsFloat():
		f, err := parseFloat(text)
		if err != nil {
			return vector.Int128{}, err
		}
		if t != doubleType {
			return singleResult(f)
		}
		return floatResult(f)
	}
	s := scanner{rest: text}
	var x int64
	switch {
	case t.Kind != vector.Time:
		if x = s.datetime(); t == dateType {
			x = dayOf(x)
		}
	case bytes.IndexByte(text, '-') > 0:
		x = timeOfDay(s.datetime())
	default:
		x = s.clock()
	}
	if !s.done() {
		return vector.Int128{}, errInvalid
	}
	return vector.Wide(x), nil
}

func parseBool(text []byte) (vector.Int128, error) {
	for i, word := range []string{"false", "true", "f", "t", "0", "1"} {
		if bytes.EqualFold(text, []byte(word)) {
			return vector.Wide(int64(i % 2)), nil
		}
	}
	return vector.Int128{}, errInvalid
}

func parseFloat(text []byte) (float64, error) {
	f, err := strconv.ParseFloat(string(text), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errOverflow
	case err != nil || bytes.ContainsAny(text, "xX_"):
		return 0, errInvalid
	}
	return f, nil
}

// parseDecimal reads a number, perhaps with a point and an exponent, rounded half
// away from zero to that many decimals.
func parseDecimal(text []byte, scale int) (vector.Int128, error) {
	s := scanner{rest: text}
	sign := s.sign()
	whole, fraction := s.digits(), []byte(nil)
	if s.accept('.') {
		fraction = s.digits()
	}
	wanted := len(whole) + scale // digits to keep, from the first
	if s.accept('e') || s.accept('E') {
		wanted += int(s.sign() * s.number(1, 9, 1e9))
	}
	if !s.done() || len(whole)+len(fraction) == 0 {
		return vector.Int128{}, errInvalid
	}
	var x vector.Int128
	for _, part := range [][]byte{whole, fraction} {
		for _, c := range part {
			digit := uint64(c - '0')
			switch {
			case wanted <= 0:
				if wanted == 0 && digit >= 5 {
					x = x.Add(one)
				}
				return withSign(x, sign), nil
			case x.Hi == 0 && x.Lo < 1e18:
				x.Lo = 10*x.Lo + digit
			case !x.HasAtMost(vector.MaxPrecision - 1):
				return x, errOverflow
			default:
				x, _ = x.Mul(vector.Wide(10))
				x = x.Add(vector.Int128{Lo: digit})
			}
			wanted--
		}
	}
	if wanted == 0 {
		return withSign(x, sign), nil
	}
	return orOverflow(shiftDigits(withSign(x, sign), wanted))
}

// scanner reads numbers, dates and times. After a fault it goes on, and done reports it.
type scanner struct {
	rest   []byte
	faulty bool
}

func (s *scanner) done() bool { return !s.faulty && len(s.rest) == 0 }

func (s *scanner) require(ok bool) { s.faulty = s.faulty || !ok }

func (s *scanner) accept(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) sign() int64 {
	if s.accept('-') {
		return -1
	}
	s.accept('+')
	return 1
}

func (s *scanner) digits() (digits []byte) {
	n := 0
	for n < len(s.rest) && s.rest[n]-'0' <= 9 {
		n++
	}
	digits, s.rest = s.rest[:n], s.rest[n:]
	return digits
}

// number reads from fewest to most digits, for a value below limit.
func (s *scanner) number(fewest, most int, limit int64) (x int64) {
	n := 0
	for ; n < min(most, len(s.rest)) && s.rest[n]-'0' <= 9; n++ {
		x = 10*x + int64(s.rest[n]-'0')
	}
	s.rest = s.rest[n:]
	s.require(n >= fewest && x < limit)
	return x
}

// datetime reads YYYY-MM-DD or YYYYMMDD, and perhaps a time and its offset from UTC.
func (s *scanner) datetime() (micros int64) {
	year := s.number(4, 4, 10000)
	dashed, fewest := s.accept('-'), 2
	if dashed {
		fewest = 1
	}
	month := s.number(fewest, 2, 13)
	s.require(s.accept('-') == dashed)
	day := s.number(fewest, 2, 32)
	midnight := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	s.require(year > 0 && month > 0 && midnight.Day() == int(day))
	micros = midnight.UnixMicro()
	if !s.accept(' ') && !s.accept('T') {
		return micros
	}
	micros += s.clock()
	if !s.accept('Z') && len(s.rest) > 0 {
		s.require(s.rest[0] == '+' || s.rest[0] == '-')
		sign, minutes := s.sign(), 60*s.number(2, 2, 24)
		if s.accept(':') || len(s.rest) > 0 {
			minutes += s.number(2, 2, 60)
		}
		micros -= sign * minutes * microsPerMinute
	}
	return micros
}

// clock reads HH:MM, perhaps with seconds and their fraction, which is cut at microseconds.
func (s *scanner) clock() (micros int64) {
	micros = s.number(1, 2, 24) * microsPerHour
	s.require(s.accept(':'))
	micros += s.number(1, 2, 60) * microsPerMinute
	if !s.accept(':') {
		return micros
	}
	micros += s.number(1, 2, 60) * microsPerSecond
	if s.accept('.') {
		unit := int64(microsPerSecond)
		for _, c := range s.digits() {
			unit /= 10
			micros += int64(c-'0') * unit
		}
	}
	return micros
}
