package runtimefilter

import (
	"cmp"
	"slices"

	"github.com/spillway/spillway/vector"
)

// List returns a filter of the given integers, which it sorts. It keeps at most
// maxRanges ranges, closing the smallest gaps between them if it has to.
func List(values []int64, maxRanges int) *Filter {
	if len(values) == 0 {
		return Nothing()
	}
	slices.Sort(values)
	gap := func(i int) uint64 { return uint64(values[i] - values[i-1]) }
	var starts []int // of the ranges after the first
	for i := 1; i < len(values); i++ {
		if gap(i) > 1 {
			starts = append(starts, i)
		}
	}
	if keep := max(maxRanges, 1) - 1; len(starts) > keep {
		slices.SortStableFunc(starts, func(i, j int) int { return cmp.Compare(gap(j), gap(i)) })
		starts = starts[:keep]
		slices.Sort(starts)
	}

	f := &Filter{kind: InList, bounds: vector.Bounds{Min: values[0], Max: values[len(values)-1]}}
	from := 0
	for _, to := range append(starts, len(values)) {
		f.ranges, from = append(f.ranges, vector.Bounds{Min: values[from], Max: values[to-1]}), to
	}
	return f
}

// overlapping returns those of f's ranges that overlap zone.
func (f *Filter) overlapping(zone vector.Bounds) []vector.Bounds {
	from, _ := slices.BinarySearchFunc(f.ranges, zone.Min, func(r vector.Bounds, x int64) int { return cmp.Compare(r.Max, x) })
	n, touches := slices.BinarySearchFunc(f.ranges[from:], zone.Max, func(r vector.Bounds, x int64) int { return cmp.Compare(r.Min, x) })
	if touches {
		n++
	}
	return f.ranges[from : from+n]
}
