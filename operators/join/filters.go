package join

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// buildRows is the whole build side, wherever it is.
type buildRows struct {
	// bounds returns those of a column, if it is narrow.
	bounds func(column int) (vector.Bounds, bool)
	each   func(l *exec.Local, visit exec.Emit) error
}

func rowsOfTable(t *table) buildRows {
	return buildRows{
		bounds: func(c int) (vector.Bounds, bool) { return t.rows.Cols[c].Bounds, t.rows.Cols[c].IsNarrow() },
		each: func(l *exec.Local, visit exec.Emit) error {
			buffer := &vector.BatchBuffer{Account: l.Account}
			for _, part := range buffer.Parts(t.rows, max(l.BatchSize(), 64)) {
				if err := visit(part); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func rowsOfPartitions(p *rows.Partitions) buildRows {
	return buildRows{
		bounds: func(c int) (vector.Bounds, bool) {
			var layout vector.Layout
			for i := range p.Lists {
				if list := &p.Lists[i]; list.Rows() > 0 {
					layout.Merge(list.Layout(c))
				}
			}
			return layout.NarrowBounds()
		},
		each: func(l *exec.Local, visit exec.Emit) error {
			reader := rows.NewReader(l)
			for i := range p.Lists {
				if err := reader.Scan(p.Lists[i].Pages(), visit); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// matchesSample reports whether nearly all of the probe side's sample has a match
// in the resident table, so that filters would only cost.
func (h *Hash) matchesSample(l *exec.Local) bool {
	const minRows = 4096 // a filter of fewer is made in microseconds
	if h.ProbeSample == nil || h.resident.rows.Len < minRows {
		return false
	}
	matched, _ := newSeeker(l).seek(h.resident, h.ProbeSample)
	return 100*len(matched) >= 99*h.ProbeSample.Len
}

// publishFilters makes the filters, in one pass over the build side for each driver that takes part.
func (h *Hash) publishFilters(l *exec.Local, build buildRows) error {
	if h.seen.rows == 0 {
		for _, f := range h.Filters {
			f.Channel.Publish(runtimefilter.Nothing())
		}
		return nil
	}
	limits, passes := h.FilterLimits, min(len(h.Filters), l.Drivers(), 1+h.seen.rows/cachedRows)
	limits.Bytes = capacity(l) / 4 / int64(max(len(h.Filters), 1))
	return l.Parallel(passes, func(l *exec.Local) func(int) error {
		return func(pass int) error {
			return h.publish(l, h.Filters[pass*len(h.Filters)/passes:(pass+1)*len(h.Filters)/passes], limits, build)
		}
	})
}

func (h *Hash) publish(l *exec.Local, filters []Filter, limits runtimefilter.Limits, build buildRows) error {
	builders, columns := make([]*runtimefilter.Builder, len(filters)), make([][]int, len(filters))
	needsKeys, hasher := false, l.NewHasher()
	for i, f := range filters {
		keys := runtimefilter.Keys{Rows: h.seen.rows, Bounds: runtimefilter.Everything}
		for _, k := range f.Keys {
			columns[i] = append(columns[i], h.Build.Keys[k])
			keys.Nulls = keys.Nulls || h.NullSafe[k] && h.seen.nullKeys
		}
		if bounds, ok := build.bounds(columns[i][0]); ok && len(f.Keys) == 1 {
			keys.Bounds = bounds
		}
		builders[i] = runtimefilter.NewBuilder(keys, limits, h.account, hasher)
		needsKeys = needsKeys || builders[i].NeedsKeys()
	}
	if needsKeys {
		var cols []*vector.Vector
		err := build.each(l, func(in *vector.Batch) error {
			for i, b := range builders {
				cols = rows.Pick(cols, in, columns[i])
				b.Add(cols, in.Len)
			}
			return l.Check()
		})
		if err != nil {
			return err
		}
	}
	for i, b := range builders {
		filter := b.Filter()
		filters[i].Channel.Publish(filter)
		l.Profile.Add(filter.Kind().String()+" filters", 1)
	}
	return nil
}
