package sqltest

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway/spillway/vector"
)

// shownRows is how much of a wrong result an error shows.
const shownRows = 20

// Check compares the outcome of the record's SQL with what it expects, and returns the difference.
func (r *Record) Check(rows [][]vector.Value, err error) error {
	switch {
	case r.failure == nil && err != nil:
		return err
	case r.failure != nil && err == nil:
		return fmt.Errorf("succeeded, but want an error that matches %s", r.failure)
	case r.failure != nil && !r.failure.MatchString(err.Error()):
		return fmt.Errorf("want an error that matches %s, not: %w", r.failure, err)
	case r.types == "":
		return nil
	}
	got, err := r.values(rows)
	if err != nil {
		return err
	}
	if len(r.want) == 1 && strings.Contains(r.want[0], " values hashing to ") {
		got = []string{fmt.Sprintf("%d values hashing to %x", len(got), md5.Sum([]byte(strings.Join(got, "\n")+"\n")))}
	}
	if !slices.Equal(got, r.want) {
		return errors.New("got\n" + r.show(got) + "want\n" + r.show(r.want))
	}
	return nil
}

// values spells and sorts a query's values as the record asks.
func (r *Record) values(rows [][]vector.Value) ([]string, error) {
	texts := make([][]string, len(rows))
	for i, row := range rows {
		if len(row) != len(r.types) {
			return nil, fmt.Errorf("got %d columns, want %d", len(row), len(r.types))
		}
		for j, v := range row {
			texts[i] = append(texts[i], spell(v, r.types[j]))
		}
	}
	if r.sort == "rowsort" {
		slices.SortFunc(texts, slices.Compare)
	}
	values := slices.Concat(texts...)
	if r.sort == "valuesort" {
		slices.Sort(values)
	}
	return values, nil
}

func spell(v vector.Value, letter byte) string {
	text := v.String()
	switch {
	case v.Null || !v.Type.IsNumeric() || letter == 'T':
		return cmp.Or(text, "(empty)")
	case letter == 'R':
		number, _ := strconv.ParseFloat(text, 64) // the text is a number's
		return strconv.FormatFloat(number, 'f', 3, 64)
	case v.Type.IsFloat():
		text = strconv.FormatFloat(math.Trunc(v.Float()), 'f', 0, 64)
	}
	if whole, _, _ := strings.Cut(text, "."); whole != "-0" {
		return whole
	}
	return "0"
}

func (r *Record) show(values []string) string {
	var b strings.Builder
	for row := range slices.Chunk(values[:min(len(values), shownRows*len(r.types))], len(r.types)) {
		b.WriteString("  " + strings.Join(row, "\t") + "\n")
	}
	if more := len(values)/len(r.types) - shownRows; more > 0 {
		fmt.Fprintf(&b, "  and %d more rows\n", more)
	}
	return b.String()
}
