package main

import (
	"encoding/xml"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func ms(n time.Duration) outcome { return outcome{best: n * time.Millisecond} }

var outOfMemory = outcome{err: errors.New("out of memory")}

// picture is what tests read back from an SVG.
type picture struct {
	Texts []string `xml:"text"`
	Bars  []struct {
		Width float64 `xml:"width,attr"`
	} `xml:"rect"`
	Dots []struct {
		X float64 `xml:"cx,attr"`
		Y float64 `xml:"cy,attr"`
	} `xml:"circle"`
}

func readPicture(t *testing.T, s *svg, texts ...string) (p picture) {
	t.Helper()
	if err := xml.Unmarshal([]byte(s.String()), &p); err != nil || regexp.MustCompile(`NaN|Inf|%!`).MatchString(s.String()) {
		t.Fatalf("%v in\n%s", err, s)
	}
	for _, text := range texts {
		if !slices.Contains(p.Texts, text) {
			t.Errorf("no %q in %q", text, p.Texts)
		}
	}
	return p
}

func near(a, b float64) bool { return math.Abs(a/b-1) < 0.01 }

func TestSpeedupChart(t *testing.T) {
	p := readPicture(t, speedupChart("a=1&b=2", []result{
		{name: "a", duck: ms(20), ours: ms(10)},
		{name: "<b>", duck: ms(80), ours: ms(10)},
		{name: "c", duck: outOfMemory, ours: ms(10)},
	}), "a=1&b=2", "<b>", "8.0×", "geometric mean 4.00×", "DuckDB failed")
	if len(p.Bars) != 2 || !near(p.Bars[1].Width, 4*p.Bars[0].Width) {
		t.Errorf("bars: %v", p.Bars)
	}
}

func TestSweepComparesOnlyWhatBothFinish(t *testing.T) {
	at := func(limit int64, quick, slow outcome) step {
		return step{limit << 20, []result{
			{name: "quick", duck: quick, ours: ms(10), unlimited: ms(5), duckUnlimited: ms(20)},
			{name: "slow", duck: slow, ours: ms(1000), unlimited: ms(500), duckUnlimited: ms(2000)},
		}}
	}
	steps := []step{at(1, outOfMemory, outOfMemory), at(4, ms(100), outOfMemory), at(16, ms(100), ms(10000))}

	var out strings.Builder
	if err := reportSweep(&out, &options{}, steps); err != nil {
		t.Error(err)
	}
	const want = "1 MB - 100.0 - 0 of 2 2 of 2 " +
		"4 MB 100.0 10.0 10.00 1 of 2 2 of 2 " +
		"16 MB 1000.0 100.0 10.00 2 of 2 2 of 2 " +
		"no limit 200.0 50.0 4.00 2 of 2 2 of 2"
	if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("got\n%s", &out)
	}

	// DuckDB's dots come first. Each factor of ten is the same distance.
	d := readPicture(t, sweepChart(&options{}, steps), "0 of 2", "1 of 2", "16 MB").Dots
	if len(d) != 5 || d[0].Y != d[2].Y || d[0].Y != d[4].Y || !near(d[3].Y-d[0].Y, d[0].Y-d[1].Y) {
		t.Errorf("dots: %v", d)
	}
	steps[1] = at(4, outOfMemory, outOfMemory)
	readPicture(t, sweepChart(&options{}, steps[:2]), "0 of 2")

	steps[0].results[0].ours = outOfMemory
	if err := reportSweep(&out, &options{}, steps); err == nil || !strings.Contains(err.Error(), "quick at 1 MB") {
		t.Errorf("got %v", err)
	}
}
