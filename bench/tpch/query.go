package tpch

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
)

// Queries is the number of queries. They are numbered from 1.
const Queries = 22

// Validation is the seed that selects the specification's validation parameters.
const Validation = 0

//go:embed queries/*.sql
var queryFiles embed.FS

// Query returns the text of query n for data at scale factor sf, as one statement
// that both Spillway and DuckDB accept. Any seed but [Validation] draws the
// substitution parameters at random, by the rules of clause 2.4.
func Query(n int, sf float64, seed uint64) (string, error) {
	if n < 1 || n > Queries {
		return "", fmt.Errorf("TPC-H has queries 1 to %d, not %d", Queries, n)
	}
	if err := CheckScale(sf); err != nil {
		return "", err
	}
	file := fmt.Sprintf("q%02d.sql", n)
	t, err := template.New(file).Funcs(template.FuncMap{"join": strings.Join}).ParseFS(queryFiles, "queries/"+file)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	p := &parameters{sf: sf, validation: seed == Validation, stream: stream(newStream(file).at(int64(seed)))}
	if err := t.Execute(&text, p); err != nil {
		return "", err
	}
	return strings.TrimSpace(text.String()), nil
}

// parameters draws substitution parameters. The templates call its methods,
// with the validation values last, and each call is a new draw.
type parameters struct {
	sf         float64
	validation bool
	stream     stream
	draws      int64
}

// parameterLists names the lists from which templates draw.
var parameterLists = map[string][]string{
	"region": regions, "nation": nations, "brand": brands, "type": partTypes, "finish": finishes, "metal": metals,
	"container": containers, "segment": segments, "mode": shipModes, "color": colors,
	"adjective":    list("special, pending, unusual, express"),
	"noun":         list("packages, requests, accounts, deposits"),
	"size":         numbers(1, maxSize),
	"country code": numbers(firstCountryCode, len(nations)),
}

func numbers(first, count int) []string {
	out := make([]string, count)
	for i := range out {
		out[i] = strconv.Itoa(first + i)
	}
	return out
}

// choose returns count different numbers below n.
func (p *parameters) choose(count, n int) []int {
	p.draws++
	chosen := make([]int, count)
	chooseDistinct(chosen, n, stream(p.stream.at(p.draws)))
	return chosen
}

// Int returns an integer from lo to hi.
func (p *parameters) Int(lo, hi, validation int) int {
	if p.validation {
		return validation
	}
	return lo + p.choose(1, hi-lo+1)[0]
}

// Several returns different entries of a list, as many as there are validation values.
func (p *parameters) Several(list string, validation ...string) []string {
	if p.validation {
		return validation
	}
	entries := parameterLists[list]
	var out []string
	for _, i := range p.choose(len(validation), len(entries)) {
		out = append(out, entries[i])
	}
	return out
}

// One returns an entry of a list.
func (p *parameters) One(list, validation string) string { return p.Several(list, validation)[0] }

// Month returns the first day of a month from first to last. All three are written as 2006-01.
func (p *parameters) Month(first, last, validation string) (string, error) {
	var months [3]int
	for i, text := range [...]string{first, last, validation} {
		t, err := time.Parse("2006-01", text)
		if err != nil {
			return "", err
		}
		months[i] = 12*t.Year() + int(t.Month()-time.January)
	}
	month := p.Int(months[0], months[1], months[2])
	return fmt.Sprintf("%d-%02d-01", month/12, month%12+1), nil
}

// RegionOf returns the region in which a nation lies.
func (p *parameters) RegionOf(nation string) string {
	return regions[regionOfNation[slices.Index(nations, nation)]]
}

// OverScale returns x divided by the scale factor, as a decimal.
func (p *parameters) OverScale(x float64) string { return strconv.FormatFloat(x/p.sf, 'f', 10, 64) }
