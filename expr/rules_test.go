package expr

import (
	"strings"
	"testing"
)

var nines = strings.Repeat("9", 38)

// A rule gives an expression's type and value, or after "!" a part of its error.
var rules = [][2]string{
	{"2147483647", "INT 2147483647"},
	{"2147483648", "BIGINT 2147483648"},
	{"9223372036854775808", "DECIMAL(19,0) 9223372036854775808"},
	{"00.050", "DECIMAL(3,3) 0.050"},
	{"1e3", "DOUBLE 1000"},
	{"1e999", "!overflow"},
	{"1.2.3", "!'1.2.3' is not a number"},

	{"(+ 2147483647 1)", "BIGINT 2147483648"},
	{"(+ 9223372036854775807 1)", "!overflow: 9223372036854775807 + 1 is out of range for BIGINT"},
	{"(* 4294967296 4294967296)", "!overflow"},
	{"(neg -9223372036854775808)", "!overflow"},
	{"(abs -9223372036854775808)", "!overflow"},
	{"(div -9223372036854775808 -1)", "!overflow"},
	{"(% -9223372036854775808 -1)", "BIGINT 0"},
	{"(+ true true)", "BIGINT 2"},
	{"(+ '1.5' 1)", "DECIMAL(3,1) 2.5"},
	{"(+ null 1)", "BIGINT NULL"},
	{"(- 1 0.25)", "DECIMAL(4,2) 0.75"},
	{"(* 1.5 0.25)", "DECIMAL(4,3) 0.375"},
	{"(+ " + nines + " 1)", "!overflow"},
	{"(+ " + nines + " " + nines + ")", "!overflow"},
	{"(* 0." + nines + " 0.1)", "!overflow"},
	{"(/ 7 2)", "DOUBLE 3.5"},
	{"(/ 2.00 3)", "DECIMAL(9,8) 0.66666667"},
	{"(/ -1.0000000 3)", "DECIMAL(13,12) -0.333333333333"},
	{"(/ 0.00000000000001 -2)", "DECIMAL(14,14) -0.00000000000001"},
	{"(/ " + nines + " " + nines + ")", "DECIMAL(38,6) 1.000000"},
	{"(/ 1 0)", "DOUBLE NULL"},
	{"(/ 1.0 0)", "DECIMAL(8,7) NULL"},
	{"(div 1 0)", "BIGINT NULL"},
	{"(mod 1e0 0)", "DOUBLE NULL"},
	{"(div -7 2)", "BIGINT -3"},
	{"(div 7.5 0.2)", "BIGINT 37"},
	{"(div 7.5e0 2)", "BIGINT 3"},
	{"(% -7 2)", "BIGINT -1"},
	{"(% 7.5 2)", "DECIMAL(2,1) 1.5"},
	{"(% 7.5e0 2)", "DOUBLE 1.5"},
	{"(- (* 1.5e0 2) (+ 1e0 0.5))", "DOUBLE 1.5"},
	{"(neg (cast 'nan' double))", "DOUBLE NaN"},

	{"(abs -1.5e0)", "DOUBLE 1.5"},
	{"(sign -0.1)", "INT -1"},
	{"(sign " + nines + ")", "INT 1"},
	{"(round 2.5)", "DECIMAL(2,0) 3"},
	{"(round -9.995 2)", "DECIMAL(4,2) -10.00"},
	{"(round 1250 -2)", "BIGINT 1300"},
	{"(round 1249.9 -2)", "DECIMAL(5,0) 1200"},
	{"(round 5 -99)", "BIGINT 0"},
	{"(round 9223372036854775807 -1)", "!overflow"},
	{"(round 1.256e0 2)", "DOUBLE 1.26"},
	{"(round 1e300 400)", "DOUBLE 1e+300"},
	{"(round -250e0 -2)", "DOUBLE -300"},
	{"(floor -1.2)", "DECIMAL(2,0) -2"},
	{"(ceil -1.2)", "DECIMAL(2,0) -1"},
	{"(ceiling 1.2e0)", "DOUBLE 2"},
	{"(sqrt 2.25)", "DOUBLE 1.5"},
	{"(sqrt -1)", "DOUBLE NULL"},
	{"(ln 0)", "DOUBLE NULL"},
	{"(log10 1000)", "DOUBLE 3"},
	{"(exp 0)", "DOUBLE 1"},
	{"(pow 2 10)", "DOUBLE 1024"},
	{"(< (rand) 1)", "BOOLEAN 1"},
	{"(sleep 0)", "BOOLEAN 1"},

	{"(= (cast 'nan' double) (cast 'NaN' double))", "BOOLEAN 1"},
	{"(> (cast 'nan' double) (cast 'inf' double))", "BOOLEAN 1"},
	{"(= (cast '-0.0' double) 0)", "BOOLEAN 1"},
	{"(> " + nines + " 0." + nines + ")", "BOOLEAN 1"},
	{"(= 10 '10.0')", "BOOLEAN 1"},
	{"(= 10 'ten')", "!'ten' is not a number"},
	{"(< 'B' 'a')", "BOOLEAN 1"},
	{"(= null null)", "BOOLEAN NULL"},
	{"(<=> null null)", "BOOLEAN 1"},
	{"(<=> null 1)", "BOOLEAN 0"},
	{"(in 1 2 null)", "BOOLEAN NULL"},
	{"(in 1 null 1.0)", "BOOLEAN 1"},
	{"(and null 0)", "BOOLEAN 0"},
	{"(or null 0)", "BOOLEAN NULL"},
	{"(not 0.5)", "BOOLEAN 0"},
	{"(and 'yes' true)", "!not a condition"},
	{"(case false (cast 'x' int) 1.5)", "DECIMAL(11,1) 1.5"},
	{"(if null 1 2)", "INT 2"},
	{"(if true 1 (cast '2020-01-01' date))", "!do not match"},
	{"(coalesce null 1 (cast 'x' int))", "INT 1"},
	{"(ifnull null null)", "NULL NULL"},
	{"(nullif 1 1.0)", "INT NULL"},
	{"(nullif 'a' 'b')", "VARCHAR a"},
	{"(greatest 1 2.5 2)", "DECIMAL(11,1) 2.5"},
	{"(least 'b' 'a')", "VARCHAR a"},
	{"(least 1 null)", "INT NULL"},

	{"(cast 2.5 int)", "INT 3"},
	{"(cast -2.5e0 int)", "INT -3"},
	{"(cast 128 tinyint)", "!overflow: 128 is out of range for TINYINT"},
	{"(try_cast 128 tinyint)", "TINYINT NULL"},
	{"(cast 99.95 decimal:3:1)", "!overflow"},
	{"(cast 2.675e0 decimal:5:2)", "DECIMAL(5,2) 2.68"},
	{"(cast 1e19 bigint)", "!overflow"},
	{"(cast (cast 'nan' double) int)", "!cannot cast NaN to INT"},
	{"(cast 0.30000000000000004 double)", "DOUBLE 0.30000000000000004"},
	{"(cast 0.1 float)", "FLOAT 0.1"},
	{"(cast 1e39 float)", "!overflow"},
	{"(cast 0.1 boolean)", "BOOLEAN 1"},
	{"(cast 'True' boolean)", "BOOLEAN 1"},
	{"(cast 'maybe' boolean)", "!'maybe'"},
	{"(cast ' -12.5 ' int)", "INT -13"},
	{"(cast '1.25e-1' decimal:4:2)", "DECIMAL(4,2) 0.13"},
	{"(cast '5e-3' decimal:4:1)", "DECIMAL(4,1) 0.0"},
	{"(cast '1e999999' bigint)", "!overflow"},
	{"(cast '1" + nines + "' decimal:38:0)", "!overflow"},
	{"(cast '' int)", "!cannot cast '' to INT"},
	{"(cast '12abc' double)", "!'12abc'"},
	{"(try_cast 'n/a' int)", "INT NULL"},
	{"(cast -0.50 varchar)", "VARCHAR -0.50"},
	{"(cast (cast '\xff' varbinary) varchar)", "!cannot cast"},
	{"(cast (cast 'é' varbinary) varchar)", "VARCHAR é"},
	{"(cast 1 date)", "!cannot cast 1 from INT to DATE"},
	{"(cast '2024-2-29' date)", "DATE 2024-02-29"},
	{"(cast '20240229' date)", "DATE 2024-02-29"},
	{"(cast '2023-02-29' date)", "!'2023-02-29'"},
	{"(cast '0000-01-01' date)", "!'0000-01-01'"},
	{"(cast '2024-01-01T00:30:00.25+01:00' datetime)", "DATETIME 2023-12-31 23:30:00.25"},
	{"(cast '24:00:00' time)", "!'24:00:00'"},
	{"(cast (cast '1969-12-31 23:59:59' datetime) date)", "DATE 1969-12-31"},
	{"(cast (cast '1969-12-31 23:59:59' datetime) time)", "TIME 23:59:59"},

	{"(+ (date '2024-02-27') 5)", "DATE 2024-03-03"},
	{"(- (date '2024-03-01') '2024-02-01')", "BIGINT 29"},
	{"(+ (date '9999-12-31') 1)", "!overflow"},
	{"(date_sub '0001-01-31' 1 'month')", "!overflow"},
	{"(date_add '2024-01-01' 9223372036854775807 'year')", "!overflow"},
	{"(date_add '2024-01-31' '1' 'month')", "DATE 2024-02-29"},
	{"(date_sub '1968-02-29 10:00:00' 1 'year')", "DATETIME 1967-02-28 10:00:00"},
	{"(date_add '2024-01-01' 36 'hour')", "DATETIME 2024-01-02 12:00:00"},
	{"(date_add '10:00:00' 1.5 'second')", "TIME 10:00:01.5"},
	{"(date_add '2024-01-01' 1 'moon')", "!not a unit"},
	{"(datediff '2024-01-02 00:00:01' '2024-01-01 23:59:59')", "BIGINT 1"},
	{"(extract 'quarter' '2024-12-31')", "INT 4"},
	{"(week '2021-01-03')", "INT 53"},
	{"(dayofweek '2024-01-07')", "INT 1"},
	{"(minute '1969-12-31 23:58:57')", "INT 58"},
	{"(hour (date '2024-01-01'))", "INT 0"},
	{"(year 2024)", "!not a date"},
	{"(date_trunc 'week' '2024-01-07')", "DATE 2024-01-01"},
	{"(date_trunc 'quarter' '1969-08-15 10:00:00')", "DATETIME 1969-07-01 00:00:00"},
	{"(date_trunc 'hour' '1969-08-15 10:59:00')", "DATETIME 1969-08-15 10:00:00"},

	{"(length 'héé')", "BIGINT 5"},
	{"(char_length 'héé and some more')", "BIGINT 17"},
	{"(upper 'aé1')", "VARCHAR AÉ1"},
	{"(lower 'AZ[')", "VARCHAR az["},
	{"(|| 'a' 1.50)", "VARCHAR a1.50"},
	{"(concat 'a' null)", "VARCHAR NULL"},
	{"(substring 'héllo' 2 3)", "VARCHAR éll"},
	{"(substr 'héllo' -4)", "VARCHAR éllo"},
	{"(substr 'héllo' -6)", "VARCHAR "},
	{"(substr 'héllo' 0)", "VARCHAR "},
	{"(substr 'hello' 9223372036854775807 9223372036854775807)", "VARCHAR "},
	{"(left 'héllo' 2)", "VARCHAR hé"},
	{"(right 'héllo' 9)", "VARCHAR héllo"},
	{"(trim '  a b ')", "VARCHAR a b"},
	{"(ltrim 'xyxyxa' 'xy')", "VARCHAR xa"},
	{"(rtrim 'aa' '')", "VARCHAR aa"},
	{"(replace 'banana' 'an' 'x')", "VARCHAR bxxa"},
	{"(reverse 'héllo')", "VARCHAR olléh"},
	{"(repeat 'ab' 3)", "VARCHAR ababab"},
	{"(repeat 'ab' 9223372036854775807)", "!longer than the limit of 64.0 MB"},
	{"(lpad 'x' 4 'éa')", "VARCHAR éaéx"},
	{"(rpad 'héllo' 2 'x')", "VARCHAR hé"},
	{"(rpad 'a' 3 'x')", "VARCHAR axx"},
	{"(lpad 'a' -1 'x')", "VARCHAR NULL"},
	{"(lpad 'a' 100000000 'x')", "!longer than the limit"},
	{"(position 'l' 'héllo')", "BIGINT 3"},
	{"(locate 'l' 'héllo' 4)", "BIGINT 4"},
	{"(instr 'héllo' 'z')", "BIGINT 0"},
	{"(starts_with 'héllo' 'hé')", "BOOLEAN 1"},
	{"(ends_with 'héllo' 'hé')", "BOOLEAN 0"},
	{`(like '10%' '10\%')`, "BOOLEAN 1"},
	{`(like '100' '10!%' '!')`, "BOOLEAN 0"},
	{`(like 'a\' 'a\')`, "BOOLEAN 1"},
	{"(like 'a' 'a' 'ab')", "!ESCAPE"},
	{"(like (repeat 'a' 2000) (concat (repeat '%a' 500) '%b%'))", "BOOLEAN 0"},

	{"(uper 'a')", `!unknown function "uper"; did you mean "upper"?`},
	{"(upper)", "!upper takes 1 argument, not 0"},
}

func TestRules(t *testing.T) {
	for _, rule := range rules {
		var got string
		e, err := scope{}.read(rule[0])
		if err == nil {
			value, evalErr := Evaluate(e)
			got, err = value.Type.String()+" "+value.String(), evalErr
		}
		if part, fails := strings.CutPrefix(rule[1], "!"); fails && (err == nil || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s gives %s, %v; want an error with %q", rule[0], got, err, part)
		} else if !fails && (err != nil || got != rule[1]) {
			t.Errorf("%s gives %s, %v; want %s", rule[0], got, err, rule[1])
		}
	}
}

func TestBoundForms(t *testing.T) {
	s := newScope("i int", "b bigint", "p decimal:15:2", "w decimal:38:0", "f float", "x double", "d date", "s varchar")
	for _, form := range [][2]string{
		{"(= i b)", "i = b"},
		{"(< i w)", "i < w"},
		{"(= f x)", "f = x"},
		{"(= i p)", "CAST(i AS DECIMAL(12,2)) = p"},
		{"(= w p)", "RESCALE(w AS DECIMAL(38,2)) = p"},
		{"(> p 5)", "p > 5.00"},
		{"(= 5 i)", "i = 5"},
		{"(< i 2.5)", "i <= 2"},
		{"(>= i -2.5)", "i > -3"},
		{"(< i 1e3)", "i < 1000"},
		{"(= i 2.5)", "i < -2147483648"},
		{"(< i 9999999999)", "i >= -2147483648"},
		{"(< d '2020-01-01 10:00:00')", "d <= DATE '2020-01-01'"},
		{"(= x '1.5')", "x = 1.5"},
		{"(in i 1 2.5 '3' b null)", "i IN (1, 3) OR i = b OR NULL"},
		{"(or (= i 1) (= s 'a') (in i 2 3))", "i IN (1, 2, 3) OR s = 'a'"},
		{"(not (and (< i b) (or (= i 1) (isnull s))))", "b <= i OR i <> 1 AND NOT (s IS NULL)"},
		{"(and true (and i (< 1 2)))", "i <> 0"},
		{"(<=> null s)", "s IS NULL"},
		{"(* p (- 1 (- p p)))", "p * (1.00 - (p - p))"},
		{"(case (= i 1) 'a' true s 'c')", "CASE WHEN i = 1 THEN 'a' ELSE s END"},
		{"(= s 1)", `in "=": cannot compare s with 1: types VARCHAR and INT do not match: use CAST`},
		{"(+ s 1)", `in "+": s is VARCHAR, not a number: use CAST`},
	} {
		var got string
		if e, err := s.read(form[0]); err != nil {
			got = err.Error()
		} else {
			got = e.String()
		}
		if got != form[1] {
			t.Errorf("%s is bound as %s, want %s", form[0], got, form[1])
		}
	}
}

func TestRepeatedOperandsAreLimited(t *testing.T) {
	s := newScope("a boolean", "b boolean")
	_, err := s.read(strings.Repeat("(in ", 100) + "a" + strings.Repeat(" a b)", 100))
	if err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v, want a refusal", err)
	}
}
