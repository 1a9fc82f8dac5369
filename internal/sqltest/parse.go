// Package sqltest runs scripts in the sqllogictest format.
//
// A script is records with blank lines between them; a line that starts with # is a comment.
//
//	statement ok                 the SQL on the next lines must succeed
//	statement error PATTERN      it must fail, with a message that the regular expression matches in any case
//	query TYPES [SORT [LABEL]]   it must return the values that follow a line of ----
//	halt                         the rest of the script is left out
//
// TYPES has a letter for each column: I prints numbers as integers, R with three decimals, and T as they
// are. SORT is nosort, rowsort or valuesort, and sorts as text. Expected values are separated by tabs or
// lines, with NULL and (empty) for those two, or are summed up as "N values hashing to MD5".
//
// Lines of "skipif NAME" or "onlyif NAME" before a record make it depend on the names that the script is
// run under, such as a configuration's. Before a halt at the top, they do so for the whole script.
package sqltest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Record is a statement or a query, with its expected outcome.
type Record struct {
	Line int // of its first line that is not a comment or a condition
	SQL  string

	failure *regexp.Regexp // of a statement that must fail
	types   string         // of a query
	sort    string
	want    []string
}

// Parse returns the records of a script that apply under the given names.
func Parse(script string, names ...string) ([]Record, error) {
	var records []Record
	lines := strings.Split(strings.ReplaceAll(script, "\r\n", "\n"), "\n")
	applies := true
	for i := 0; i < len(lines); i++ {
		words := strings.Fields(lines[i])
		switch {
		case len(words) == 0, words[0][0] == '#', words[0] == "hash-threshold":
		case len(words) > 1 && (words[0] == "skipif" || words[0] == "onlyif"):
			applies = applies && slices.Contains(names, words[1]) == (words[0] == "onlyif")
		case words[0] == "halt" && applies:
			return records, nil
		case words[0] == "halt":
			applies = true
		default:
			body := lines[i+1:]
			if end := slices.Index(body, ""); end >= 0 {
				body = body[:end]
			}
			record, err := parseRecord(words, body)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			if record.Line = i + 1; applies {
				records = append(records, record)
			}
			i, applies = i+len(body), true
		}
	}
	return records, nil
}

func parseRecord(header, body []string) (r Record, err error) {
	switch {
	case len(header) == 2 && header[0] == "statement" && header[1] == "ok":
	case len(header) >= 2 && header[0] == "statement" && header[1] == "error":
		r.failure, err = regexp.Compile("(?i)" + strings.Join(header[2:], " "))
	case len(header) >= 2 && header[0] == "query":
		r.types, r.sort = header[1], "nosort"
		if len(header) > 2 {
			r.sort = header[2]
		}
		if strings.Trim(r.types, "IRT") != "" || !slices.Contains([]string{"nosort", "rowsort", "valuesort"}, r.sort) {
			return r, errors.New("a query takes the types I, R and T, and then nosort, rowsort or valuesort")
		}
		if divider := slices.Index(body, "----"); divider >= 0 {
			for _, line := range body[divider+1:] {
				r.want = append(r.want, strings.Split(line, "\t")...)
			}
			body = body[:divider]
		}
	default:
		return r, fmt.Errorf("unknown record %q", strings.Join(header, " "))
	}
	if r.SQL = strings.Join(body, "\n"); r.SQL == "" {
		return r, errors.New("the record has no SQL")
	}
	return r, err
}
