package aggregate

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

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
