package aggregate

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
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

// collector is one driver's first phase.
type collector struct {
	*Hash
	local   *exec.Local
	groups  *groups
	scatter *rows.Scatter
	top     *top

	rows                 int // since the table was empty
	trialAt              int // groups
	rowsThen, groupsThen int // at the last trial
	toPass               int // rows that are yet to pass through
	passed               int64
}

func (c *collector) Push(in *vector.Batch) error {
	if c.top != nil {
		if err := c.top.prune(c.groups); err != nil {
			return err
		}
		if in = c.top.contenders(in, c.Calls[0].Arg); in.Len == 0 {
			return nil
		}
	}
	if len(c.Keys) > 0 && (c.FirstPhase == PassThrough || c.toPass > 0) {
		c.toPass -= in.Len
		c.passed += int64(in.Len)
		return c.partition(c.groups.ungrouped(in), max(c.Expected, manyGroups))
	}
	if err := c.groups.add(in); err != nil {
		return err
	}
	c.rows += in.Len
	full := c.groups.outgrows(c.local.Quota()) || c.outgrowsCache()
	if c.FirstPhase == Adaptive && c.hasStoppedReducing(full) {
		c.toPass, full = passRows*c.rows, true
	}
	if full {
		return c.flush(max(c.Expected, manyGroups))
	}
	return nil
}

// outgrowsCache reports whether to empty a hash table just because it is past the
// cache. Its misses are worth bearing only if each group will take several rows.
func (c *collector) outgrowsCache() bool {
	const rowsPerGroup = 4
	return c.FirstPhase == Adaptive && c.groups.table.kind > arrayIndex && c.groups.size() > cachedSize &&
		c.ExpectedRows/rowsPerGroup < c.Expected*c.local.Drivers()
}

// manyGroups sizes the partitions when the end of the input is not in sight.
const manyGroups = 128 * cachedGroups

// hasStoppedReducing judges a table that is full by all it has done, and one
// that can still grow by the rows since it was half its size: if nearly all of
// those started a group, there are too many for any cache.
func (c *collector) hasStoppedReducing(full bool) bool {
	groups := c.groups.len()
	if full {
		return 2*groups > c.rows
	}
	if groups < c.trialAt {
		return false
	}
	fresh, rows := groups-c.groupsThen, c.rows-c.rowsThen
	c.trialAt, c.groupsThen, c.rowsThen = 2*groups, groups, c.rows
	return c.groups.table.kind > arrayIndex && 100*fresh > 93*rows
}

func (c *collector) flush(expected int) error {
	c.noteIndex()
	err := c.partition(c.groups.batch(), expected)
	c.groups.reset(c.groups.len())
	c.rows, c.trialAt, c.rowsThen, c.groupsThen = 0, trialGroups, 0, 0
	return err
}

func (c *collector) partition(partial *vector.Batch, expected int) error {
	if c.scatter == nil {
		to := c.partitionsFor(c.local, expected)
		c.scatter = rows.NewScatter(c.local, c.outputTypes(), rows.Sequence(len(c.Keys)), to, rows.StageSize(c.local.Quota()))
	}
	return c.scatter.Append(partial)
}

func (c *collector) noteIndex() {
	if kind := c.groups.table.kind; kind != noIndex {
		c.local.Profile.Add(kind.String()+" tables", 1)
	}
}

func (c *collector) Close() error {
	if c.passed > 0 {
		c.local.Profile.Add("passed through", c.passed)
	}
	groups, drivers := c.groups.len(), c.local.Drivers()
	switch {
	case groups == 0:
	case c.scatter != nil || groups > cachedGroups/4 && drivers > 1 && !c.Disjoint && !c.Gathered:
		if err := c.flush(groups * drivers); err != nil {
			return err
		}
	default:
		c.noteIndex()
		c.mu.Lock()
		c.tables++
		c.mu.Unlock()
		w := rows.NewWriter(c.local, c.outputTypes(), rows.PageSize(c.local), &c.whole.List)
		if err := w.Append(c.groups.batch()); err != nil {
			return err
		}
		return w.Flush()
	}
	if c.scatter == nil {
		return nil
	}
	return c.scatter.Flush()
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

// merger is one driver's second phase.
type merger struct {
	local  *exec.Local
	reader *rows.Reader
	groups *groups
	emit   exec.Emit
	// fits is the rows at which a partition last outgrew the quota. Larger ones are split without trying.
	fits int
}

func (m *merger) mergeAll(parts *rows.Partitions, pass int64) error {
	for i := range parts.Lists {
		if err := m.merge(&parts.Lists[i], parts.Radix, pass); err != nil {
			return err
		}
	}
	return nil
}

// merge emits the groups of one of radix's partitions.
func (m *merger) merge(list *rows.List, radix rows.Radix, pass int64) error {
	total := list.Rows()
	if total == 0 && len(m.groups.spec.Keys) > 0 {
		return nil
	}
	m.local.Profile.Max("passes", pass)
	m.groups.reset(total)
	pages, read := list.Take(), 0
	if m.fits > 0 && total > m.fits+m.fits/4 {
		if next := radix.Next(int64(2*total/m.fits), rows.StageSize(m.local.Quota())); next.Bits > 0 {
			return m.split(pages, rows.NewPartitions(next), pass+1)
		}
	}
	for i, page := range pages {
		// Unlike the first phase, this has no stage beside its table until it splits.
		if quota := m.local.Quota(); m.groups.outgrows(quota + quota/4) {
			m.fits = read
			if next := radix.Next(int64(2*total/read), rows.StageSize(quota)); next.Bits > 0 {
				return m.split(pages[i:], rows.NewPartitions(next), pass+1)
			}
		}
		read += page.Len()
		if err := m.reader.Drain(pages[i:i+1], m.groups.add); err != nil {
			return err
		}
	}
	return m.emit(m.groups.batch())
}

// split partitions the groups so far and the pages not yet read, and merges each part.
func (m *merger) split(unread []*spill.Page, parts *rows.Partitions, pass int64) error {
	l, done := m.local.Scope()
	spec := m.groups.spec
	scatter := rows.NewScatter(l, spec.outputTypes(), spec.Keys, parts, rows.StageSize(l.Quota()))
	var err error
	if m.groups.len() > 0 {
		err = scatter.Append(m.groups.batch())
	}
	if err == nil {
		err = m.reader.Drain(unread, scatter.Append)
	}
	if err == nil {
		err = scatter.Flush()
	}
	done()
	if err != nil {
		return err
	}
	return m.mergeAll(parts, pass)
}
