package sqltest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spillway/spillway/vector"
)

func TestConditions(t *testing.T) {
	const script = `hash-threshold 8

onlyif stop
halt

# A comment.
skipif slow # a reason
skipif slower
statement ok
A

onlyif slow
query I
B
`
	for names, want := range map[string][]string{"": {"A"}, "slow": {"B"}, "slower": nil, "slow stop": nil} {
		records, err := Parse(script, strings.Fields(names)...)
		var got []string
		for _, r := range records {
			got = append(got, r.SQL)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("under %q: got %q and %v, want %q", names, got, err, want)
		}
	}
}

func TestBadScripts(t *testing.T) {
	for _, record := range []string{"statment ok\nA", "statement ok", "statement error (\nA", "query X\nA", "query I sorted\nA"} {
		if _, err := Parse("\n" + record); err == nil || !strings.HasPrefix(err.Error(), "line 2:") {
			t.Errorf("%q: got %v", record, err)
		}
	}
}

func TestCheck(t *testing.T) {
	rows := [][]vector.Value{
		{vector.FloatValue(9.75), vector.StringValue("")},
		{vector.IntValue(vector.DecimalType(3, 1), -5), vector.NullValue(vector.Varchar.Type())},
	}
	failure := errors.New("Integer Overflow")
	for _, test := range []struct {
		record string
		err    error
		passes bool
	}{
		{"statement ok\nA", nil, true},
		{"statement ok\nA", failure, false},
		{"statement error integer (over|under)flow\nA", failure, true},
		{"statement error division\nA", failure, false},
		{"statement error\nA", nil, false},
		{"query IT\nA\n----\n9\t(empty)\n0\tNULL", nil, true},
		{"query IT\nA\n----\n0\tNULL\n9\t(empty)", nil, false},
		{"query RT rowsort label-1\nA\n----\n-0.500\nNULL\n9.750\n(empty)", nil, true},
		{"query TT valuesort\nA\n----\n(empty)\n-0.5\n9.75\nNULL", nil, true},
		{"query I\nA\n----\n9\n(empty)\n0\nNULL", nil, false},
		{"query IT\nA\n----", nil, false},
		{"query IT\nA\n----\n4 values hashing to 29431a84165f2ca5937c22280193e8bf", nil, true},
		{"query RT\nA\n----\n4 values hashing to 29431a84165f2ca5937c22280193e8bf", nil, false},
	} {
		records, err := Parse(test.record)
		if err != nil {
			t.Fatal(err)
		}
		if err := records[0].Check(rows, test.err); (err == nil) != test.passes {
			t.Errorf("%q: got %v", test.record, err)
		}
	}
}
