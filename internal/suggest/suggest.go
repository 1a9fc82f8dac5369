// Package suggest finds the name that a misspelled one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// maxLen is the longest name, in bytes, that is compared. It bounds the cost of one comparison.
const maxLen = 128

// Nearest returns the candidate that the fewest edits turn name into, ignoring case; of several, the
// first. It reports false if none resembles name: about one edit in three characters is allowed.
func Nearest(name string, candidates []string) (string, bool) {
	if len(name) > maxLen {
		return "", false
	}
	want := []rune(strings.ToLower(name))
	allowed := min(len(want)-1, (len(want)+2)/3)
	nearest, found := "", false
	for _, c := range candidates {
		if len(c) > maxLen {
			continue
		}
		have := []rune(strings.ToLower(c))
		if max(len(have)-len(want), len(want)-len(have)) > allowed {
			continue
		}
		if d := distance(want, have); d <= allowed {
			nearest, found, allowed = c, true, d-1
		}
	}
	return nearest, found
}

// Hint returns the end of an error message, `; did you mean "x"?`, or "" if no candidate resembles name.
func Hint(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	var rows [3][maxLen + 1]int
	older, prev, cur := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		prev[j] = j
	}
	for i := range a {
		cur[0] = i + 1
		for j := range b {
			d := prev[j]
			if a[i] != b[j] {
				d = 1 + min(d, prev[j+1], cur[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			cur[j+1] = d
		}
		older, prev, cur = prev, cur, older
	}
	return prev[len(b)]
}
