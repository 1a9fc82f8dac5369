package storage

import "github.com/spillway/spillway/vector"

// order is what is known of a run of values. Any but the first excludes NULLs.
type order uint8

const (
	unordered order = iota
	ascending
	strictlyAscending
)

// summary holds the facts about a run of one column's rows from which those of a longer run follow.
type summary struct {
	rows, nulls int64
	narrow      bool          // every value is a 64-bit integer
	bounds      vector.Bounds // of a narrow run that has values
	order       order
}

var emptySummary = summary{narrow: true, order: strictlyAscending}

func (s summary) hasValues() bool { return s.nulls < s.rows }

// then returns the summary of s's rows followed by next's.
func (s summary) then(next summary) summary {
	both := summary{
		rows: s.rows + next.rows, nulls: s.nulls + next.nulls,
		narrow: s.narrow && next.narrow, bounds: s.bounds, order: min(s.order, next.order),
	}
	switch {
	case !s.hasValues():
		both.bounds = next.bounds
	case next.hasValues():
		both.bounds = s.bounds.Union(next.bounds)
		if s.bounds.Max > next.bounds.Min {
			both.order = unordered
		} else if s.bounds.Max == next.bounds.Min {
			both.order = min(both.order, ascending)
		}
	}
	return both
}

// excludes reports whether no row can hold an integer within b.
func (s summary) excludes(b vector.Bounds) bool {
	return !s.hasValues() || s.narrow && !s.bounds.Overlaps(b)
}

func summarize(segments []*segment, field int) summary {
	s := emptySummary
	for _, seg := range segments {
		s = s.then(seg.columns[field].summary)
	}
	return s
}

func orderOf(values []int64) order {
	result, previous := strictlyAscending, values[0]
	for _, x := range values[1:] {
		if x < previous {
			return unordered
		}
		if x == previous {
			result = ascending
		}
		previous = x
	}
	return result
}
