package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spillway/spillway/memory"
)

const plotTop = 62

// speedupChart draws a bar for each query, and a line at their geometric mean.
func speedupChart(subtitle string, results []result) *svg {
	const pitch, thickness, labelRoom = 16, 11, 100
	s := newSVG("Spillway's speed, as a multiple of DuckDB's", subtitle)
	left, longest := 0.0, 1.0
	for _, res := range results {
		left = max(left, charWidth*float64(len(res.name))+10)
		if res.bothFinished() {
			longest = max(longest, res.speedup())
		}
	}
	x := func(speedup float64) float64 { return left + speedup/longest*(chartWidth-left-labelRoom) }
	bottom := float64(plotTop + pitch*len(results))

	for i, res := range results {
		y := float64(plotTop + pitch*i + pitch/2)
		s.text(left-6, y, inkColor, rightAligned, res.name)
		switch {
		case !res.ours.ok():
			s.text(chartWidth, y, failureColor, rightAligned, "Spillway failed")
		case !res.duck.ok():
			s.text(chartWidth, y, failureColor, rightAligned, "DuckDB failed")
		default:
			s.bar(left, y-thickness/2.0, x(res.speedup())-left, thickness, spillwayColor)
			s.text(chartWidth, y, inkColor, rightAligned, fmt.Sprintf("%.1f×", res.speedup()))
		}
	}
	s.line(x(1), plotTop, x(1), bottom+4, duckColor, thick)
	s.text(x(1), bottom+14, duckColor, centered+bold, "DuckDB")
	if mean := meansOf(results).speedup; mean.count > 0 {
		at := x(mean.value())
		s.line(at, plotTop-4, at, bottom, inkColor, thick+dashed)
		s.text(max(at, 80), plotTop-12, inkColor, centered+bold, fmt.Sprintf("%s %.2f×", meanLabel, mean.value()))
	}
	return s
}

// logScale places values from low to high at coordinates from start to end.
type logScale struct{ low, high, start, end float64 }

func (s logScale) at(value float64) float64 {
	return s.start + (s.end-s.start)*math.Log(value/s.low)/math.Log(s.high/s.low)
}

// roundValues returns the numbers of the series 1, 2, 5, 10… that span low to high.
func roundValues(low, high float64) (values []float64) {
	for decade := math.Floor(math.Log10(low)); ; decade++ {
		for _, digit := range []float64{1, 2, 5} {
			value := digit * math.Pow(10, decade)
			if value <= low {
				values = values[:0]
			}
			if values = append(values, value); value > high {
				return values
			}
		}
	}
}

// sweepChart draws each engine's mean time against the memory limit. The queries in a mean can differ
// from limit to limit, so dashed lines show the same ones without a limit, lest a change in that set
// pass for a change in speed.
func sweepChart(o *options, steps []step) *svg {
	const left, right, bottom, inset = 64, chartWidth - 80, 320, 36
	s := newSVG("Time under a memory limit", describe(o))
	x := logScale{float64(steps[0].limit), float64(steps[len(steps)-1].limit), left + inset, right - inset}

	var duck, ours, duckUnlimited, oursUnlimited curve
	fastest, slowest := math.Inf(1), 0.0
	for _, st := range steps {
		at, m := x.at(float64(st.limit)), st.commonMeans()
		s.text(at, bottom+14, inkColor, centered+bold, sizeLabel(st.limit))
		for i, finished := range st.finished() {
			color, weight := inkColor, ""
			if finished < len(st.results) {
				color, weight = failureColor, bold
			}
			s.text(at, float64(bottom+36+lineHeight*i), color, centered+weight, fmt.Sprint(finished, " of ", len(st.results)))
		}
		for c, mean := range map[*curve]geometricMean{&duck: m.duck, &ours: m.ours, &duckUnlimited: m.duckUnlimited, &oursUnlimited: m.unlimited} {
			if mean.count > 0 {
				*c = append(*c, point{at, mean.value()})
				fastest, slowest = min(fastest, mean.value()), max(slowest, mean.value())
			}
		}
	}
	s.text(0, bottom+14, inkColor, bold, "limit")
	s.text(0, bottom+36, duckColor, "", "DuckDB")
	s.text(0, bottom+36+lineHeight, spillwayColor, "", "Spillway")
	s.text(right, bottom+36+lineHeight/2, inkColor, "", "finished")
	s.height += lineHeight / 2
	s.footnote(inkColor, meansCaveat)
	s.footnote(inkColor, "Dashed: the same queries without a limit. Both axes are logarithmic.")
	if !o.parquet {
		s.footnote(inkColor, tablesCaveat)
	}
	if len(ours) == 0 {
		return s
	}

	ticks := roundValues(fastest, slowest)
	y := logScale{ticks[0], ticks[len(ticks)-1], bottom, plotTop}
	for _, tick := range ticks {
		s.line(left, y.at(tick), right, y.at(tick), inkColor, faint)
		s.text(left-6, y.at(tick), inkColor, rightAligned, fmt.Sprintf("%.6g ms", tick))
	}
	duckUnlimited.trace(s, y, duckColor, dashed)
	oursUnlimited.trace(s, y, spillwayColor, dashed)
	duck.draw(s, y, duckColor)
	ours.draw(s, y, spillwayColor)

	ourEnd := y.at(ours[len(ours)-1].time)
	s.text(right+6, ourEnd, spillwayColor, bold, "Spillway")
	if len(duck) > 0 {
		gap := y.at(duck[len(duck)-1].time) - ourEnd
		s.text(right+6, ourEnd+math.Copysign(max(math.Abs(gap), lineHeight), gap), duckColor, bold, "DuckDB")
	}
	return s
}

// sizeLabel leaves out a fraction of zero.
func sizeLabel(bytes int64) string { return strings.Replace(memory.FormatBytes(bytes), ".0 ", " ", 1) }

type point struct{ x, time float64 }

type curve []point

func (c curve) trace(s *svg, y logScale, color, attributes string) {
	for i := 1; i < len(c); i++ {
		s.line(c[i-1].x, y.at(c[i-1].time), c[i].x, y.at(c[i].time), color, attributes)
	}
}

func (c curve) draw(s *svg, y logScale, color string) {
	c.trace(s, y, color, thick)
	for _, p := range c {
		s.dot(p.x, y.at(p.time), color)
	}
}
