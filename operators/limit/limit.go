// Package limit keeps a range of rows, of a whole stream or of each run of equal keys.
package limit

import (
	"math"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// Range is the rows from place From up to, but not including, To.
type Range struct{ From, To int64 }

// NewRange returns the count rows after the first offset, or all of them if count is negative.
func NewRange(offset, count int64) Range {
	if count < 0 || count > math.MaxInt64-offset {
		return Range{offset, math.MaxInt64}
	}
	return Range{offset, offset + count}
}

// within returns the part of r among n rows that follow seen others.
func (r Range) within(seen int64, n int) (from, to int) {
	clamp := func(place int64) int { return int(min(max(place-seen, 0), int64(n))) }
	return clamp(r.From), clamp(r.To)
}

// Limit emits a range of its input, and then stops its pipeline. Its input must
// come one batch at a time, and nothing after it may hold rows until a morsel ends.
type Limit struct {
	Range
	seen int64
}

// NewConsumer implements exec.Transform.
func (t *Limit) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	kept := &vector.BatchBuffer{Account: l.Account}
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		from, to := t.within(t.seen, in.Len)
		t.seen += int64(in.Len)
		if err := emit(kept.Slice(in, from, to)); err != nil {
			return err
		}
		if t.seen >= t.To {
			return exec.ErrEnough
		}
		return nil
	})
}

// PerRun emits a range of each run of rows with equal keys. A run must lie within one morsel.
type PerRun struct {
	Range
	Keys     []int
	KeyTypes []vector.Type
}

// NewConsumer implements exec.Transform.
func (t *PerRun) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	var (
		runs   = keys.NewRuns(t.KeyTypes, l.Account)
		kept   = &vector.BatchBuffer{Account: l.Account}
		key    vector.Batch
		keep   vector.Mask
		seen   int64 // of the open run
		offset int   // the first row not yet judged
	)
	judge := func(end int) {
		from, to := t.within(seen, end-offset)
		for row := from; row < to; row++ {
			keep.Set(offset + row)
		}
		seen += int64(end - offset)
		offset = end
	}
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		key = vector.Batch{Len: in.Len, Cols: rows.Pick(key.Cols, in, t.Keys)}
		keep = memory.Resize(l.Account, keep, vector.MaskWords(in.Len))
		clear(keep)
		offset = 0
		for _, start := range runs.Starts(&key) {
			judge(int(start))
			seen = 0
		}
		judge(in.Len)
		return emit(kept.Select(in, keep))
	})
}
