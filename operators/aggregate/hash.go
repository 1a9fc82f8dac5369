package aggregate

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// FirstPhase says whether drivers group their rows before they partition them.
type FirstPhase uint8

// The choices.
const (
	Adaptive    FirstPhase = iota // until that stops reducing them
	Group                         // always
	PassThrough                   // never
)

func (p FirstPhase) String() string { return [...]string{"adaptive", "group", "pass through"}[p] }

const (
	// cachedGroups is about how many groups stay in a core's cache.
	cachedGroups = 1 << 15
	// cachedSize is about a core's share of the last-level cache.
	cachedSize = 6 << 20
	// trialGroups is the table's size at which the first phase is first judged.
	trialGroups = 1 << 16
	// passRows is how many rows pass through for each one of a failed trial.
	passRows = 32
)

// Hash aggregates input in any order. It is a sink, and then a source.
//
// In the first phase each driver groups rows in a table of its own, and moves
// the partial results to partitions whenever that outgrows its quota. In the
// second each partition is a morsel: its partial results are merged in one table
// or, if that outgrows the quota too, partitioned again by further bits.
type Hash struct {
	Spec
	// Expected and ExpectedRows estimate the number of groups, and of input rows.
	Expected, ExpectedRows int
	FirstPhase             FirstPhase
	// Disjoint promises that no two drivers get the same key.
	Disjoint bool
	// Gathered merges in one driver, and partitions only for lack of memory.
	Gathered bool
	// Plain rules out arrays and packed keys.
	Plain bool
	// Bitmap lets an aggregation without calls find its distinct keys by a bitmap.
	Bitmap bool
	// Top, if not zero, allows dropping the groups that are not among the Top best
	// by the only call, a MIN or MAX of a narrow type. NULL is the worst.
	Top int

	mu         sync.Mutex
	whole      rows.Source // the tables of drivers that never partitioned
	tables     int         // in whole
	partitions *rows.Partitions
}

// NewConsumer implements exec.Sink.
func (h *Hash) NewConsumer(l *exec.Local) exec.Consumer { return h.newCollector(l) }

func (h *Hash) newCollector(l *exec.Local) *collector {
	c := &collector{Hash: h, local: l, groups: newGroups(l, &h.Spec, h.bestIndex()), trialAt: trialGroups}
	if h.Top > 0 {
		c.top = newTop(l, &h.Spec, h.Top)
		c.groups.reset(min(h.Expected, minTopGroups))
	} else {
		c.groups.reset(h.Expected)
	}
	return c
}

func (h *Hash) bestIndex() indexKind {
	switch {
	case h.Plain:
		return hashedIndex
	case h.Bitmap && len(h.Calls) == 0:
		return bitmapIndex
	}
	return arrayIndex
}

// partitionsFor returns the partitions, which the first caller sizes for that many groups.
func (h *Hash) partitionsFor(l *exec.Local, groups int) *rows.Partitions {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.partitions == nil {
		parts := max(groups/cachedGroups, 2*l.Drivers())
		h.partitions = rows.NewPartitions(rows.Radix{}.Next(int64(parts), rows.StageSize(l.Quota())))
		l.Profile.Add("partitions", int64(len(h.partitions.Lists)))
	}
	return h.partitions
}

// Finish implements exec.Sink.
func (h *Hash) Finish(l *exec.Local) error {
	if h.partitions == nil {
		return nil
	}
	return rows.RepartitionAll(l, h.whole.List.Take(), h.outputTypes(), rows.Sequence(len(h.Keys)), h.partitions, rows.StageSize(l.Quota()))
}

// isMerged reports whether the first phase has left each group in one row.
func (h *Hash) isMerged() bool {
	return h.partitions == nil && (h.tables == 1 || h.Disjoint) && len(h.Keys) > 0
}

// Open implements exec.Source.
func (h *Hash) Open(l *exec.Local) (int, error) {
	switch {
	case h.isMerged():
		return h.whole.Open(l)
	case h.partitions == nil || h.Gathered:
		return 1, nil
	}
	return len(h.partitions.Lists), nil
}

// NewReader implements exec.Source.
func (h *Hash) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	final := func(b *vector.Batch) error { return h.emitFinal(b, emit) }
	if h.isMerged() {
		return h.whole.NewReader(l, final)
	}
	m := &merger{local: l, reader: rows.NewReader(l), groups: newGroups(l, h.merging(), h.bestIndex()), emit: final}
	return func(morsel int) error {
		switch {
		case h.partitions == nil:
			return m.merge(&h.whole.List, rows.Radix{}, 1)
		case h.Gathered:
			return m.mergeAll(h.partitions, 1)
		}
		return m.merge(&h.partitions.Lists[morsel], h.partitions.Radix, 1)
	}
}

// IsLight implements exec.Light.
func (h *Hash) IsLight() bool { return h.Expected <= cachedGroups/4 }

// Close implements exec.Source.
func (h *Hash) Close() {}
