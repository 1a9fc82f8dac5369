package spillway_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// planText is the lines of an EXPLAIN.
type planText string

func (f *fixture) explain(ctx context.Context, sql string) planText {
	f.t.Helper()
	return planText(strings.ReplaceAll(f.text(ctx, "EXPLAIN "+sql), ";", "\n"))
}

func (f *fixture) analyze(ctx context.Context, sql string) planText {
	f.t.Helper()
	return f.explain(ctx, "ANALYZE "+sql)
}

func (p planText) matches(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(string(p))
}

// counter returns the sum of a counter over all operators. A size is in bytes.
func (p planText) counter(name string) float64 { return p.sum(`[,·] ` + name + `=`) }

// peak returns the most bytes that the whole query held.
func (p planText) peak() float64 { return p.sum(`rows, peak memory `) }

func (p planText) sum(after string) (sum float64) {
	for _, m := range regexp.MustCompile(after+`([\d.]+)(?: ([KMG])B)?`).FindAllStringSubmatch(string(p), -1) {
		n, _ := strconv.ParseFloat(m[1], 64)
		sum += n * map[string]float64{"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[m[2]]
	}
	return sum
}
