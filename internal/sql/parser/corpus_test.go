package parser

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestCorpus parses the sqllogictest files. A statement may fail only on a feature that is refused by name.
func TestCorpus(t *testing.T) {
	const shared = "../../../../shared"
	var files []string
	for _, pattern := range []string{"cases/*.slt", "sqllogictest/*.test"} {
		matches, err := filepath.Glob(filepath.Join(shared, pattern))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, matches...)
	}
	if len(files) == 0 {
		t.Skipf("no sqllogictest files in %s", shared)
	}
	refused := regexp.MustCompile(`: (OVER \(a window function\)|PRIMARY KEY|CREATE INDEX) is not supported`)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			statements := recordedSQL(string(text))
			if len(statements) == 0 {
				t.Fatal("found no statements")
			}
			for _, sql := range statements {
				if _, err := Parse(sql); err != nil && !refused.MatchString(err.Error()) {
					t.Fatalf("%s\n%v", sql, err)
				}
			}
		})
	}
}

// recordedSQL returns the SQL of each record in a sqllogictest file.
func recordedSQL(file string) []string {
	var statements []string
	for record := range strings.SplitSeq(strings.ReplaceAll(file, "\r", ""), "\n\n") {
		for record != "" {
			var line string
			line, record, _ = strings.Cut(record, "\n")
			if strings.HasPrefix(line, "statement") || strings.HasPrefix(line, "query") {
				sql, _, _ := strings.Cut(record, "\n----")
				statements = append(statements, sql)
				break
			}
		}
	}
	return statements
}
