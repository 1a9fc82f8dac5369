package join

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

const (
	// indexBytesPerRow is the most that an index takes: a link, and slots at their emptiest.
	indexBytesPerRow = 4 + 27
	// maxTableSize keeps a table's rows and text within 32-bit numbers.
	maxTableSize = 3 << 30
	// cachedRows is about how many rows of a partition stay in a core's cache.
	cachedRows = 1 << 15
)

// footprint returns the memory that a table of those rows takes.
func footprint(size int64, rows int) int64 { return size + int64(rows)*indexBytesPerRow }

// capacity returns the memory that the resident table may take. The other half
// of the room is left to the operators that run while it is held.
func capacity(l *exec.Local) int64 { return min(l.Room()/2, maxTableSize) }

// probeStageSize returns the stage through which a driver can set probe rows aside.
func probeStageSize(l *exec.Local) int { return rows.StageSize(capacity(l) / int64(2*l.Drivers())) }

// stagesFootprint returns what all drivers' stages take: each twice its size, and the room to sort it out.
func (h *Hash) stagesFootprint(l *exec.Local) int64 { return int64(3 * h.stageSize * l.Drivers()) }

// buildSummary describes all build rows, wherever they are.
type buildSummary struct {
	rows     int
	size     int64
	nullKeys bool
}

func (s *buildSummary) add(in *vector.Batch, keys []int) {
	s.rows += in.Len
	s.size += int64(in.Size())
	s.nullKeys = s.nullKeys || slices.ContainsFunc(keys, func(c int) bool { return in.Cols[c].Nulls.Any() })
}

type buildSink struct{ *Hash }

func (h buildSink) NewConsumer(l *exec.Local) exec.Consumer {
	if h.Strategy == Grace {
		l.ForceSpill()
	}
	return &builder{Hash: h.Hash, local: l, writer: rows.NewWriter(l, h.Build.types(), rows.PageSize(l), &h.whole)}
}

type builder struct {
	*Hash
	local   *exec.Local
	writer  *rows.Writer
	scatter *rows.Scatter
}

func (b *builder) Push(in *vector.Batch) error {
	if to := b.note(in); to != nil && b.scatter == nil {
		b.scatter = rows.NewScatter(b.local, b.Build.types(), b.Build.Keys, to, rows.StageSize(b.local.Quota()))
	}
	if b.scatter != nil {
		return b.scatter.Append(in)
	}
	return b.writer.Append(in)
}

// note counts a batch, and returns the partitions once they are called for.
func (b *builder) note(in *vector.Batch) *rows.Partitions {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seen.add(in, b.Build.Keys)
	if b.built == nil && (!b.mayBeResident(b.local) || footprint(b.seen.size, b.seen.rows) > capacity(b.local)) {
		b.partition(b.local)
	}
	return b.built
}

func (h *Hash) mayBeResident(l *exec.Local) bool { return h.Strategy == Shared && !l.ForcesSpill() }

// partition makes the partitions, small enough for a driver if the estimate holds.
func (h *Hash) partition(l *exec.Local) {
	expected := h.ExpectedRows
	if h.mayBeResident(l) {
		expected = max(expected, 4*int64(h.seen.rows))
	}
	bytes := float64(expected) * float64(footprint(h.seen.size, h.seen.rows)) / float64(h.seen.rows)
	parts := max(int64(min(4*bytes/float64(l.Quota()), 1<<20)), expected/cachedRows, 2*int64(l.Drivers()))
	h.built = rows.NewPartitions(rows.Radix{}.Next(parts, probeStageSize(l)))
	l.Profile.Add("partitions", int64(len(h.built.Lists)))
}

func (b *builder) Close() error {
	if err := b.writer.Flush(); err != nil || b.scatter == nil {
		return err
	}
	return b.scatter.Flush()
}

// Finish publishes the filters, and indexes as much of the build side as fits.
func (h buildSink) Finish(l *exec.Local) error {
	l.Profile.Add("build rows", int64(h.seen.rows))
	h.account = l.Account.Sibling()
	if h.built == nil && footprint(h.whole.Size(), h.whole.Rows()) > capacity(l) {
		h.partition(l) // codes of several dictionaries grow as they are decoded
	}

	if h.built == nil {
		if err := h.makeResident(l); err != nil {
			return err
		}
		if h.matchesSample(l) {
			l.Profile.Add("filters left out", int64(len(h.Filters)))
		} else if err := h.publishFilters(l, rowsOfTable(h.resident)); err != nil {
			return err
		}
		h.claim(l, 0)
		return nil
	}

	if err := rows.RepartitionAll(l, h.whole.Take(), h.Build.types(), h.Build.Keys, h.built, rows.StageSize(l.Quota())); err != nil {
		return err
	}
	if err := h.publishFilters(l, rowsOfPartitions(h.built)); err != nil {
		return err
	}
	h.chooseResident(l)
	err := h.makeResident(l)
	h.claim(l, h.stagesFootprint(l))
	return err
}

// makeResident indexes h.whole.
func (h *Hash) makeResident(l *exec.Local) (err error) {
	if h.resident, err = newTable(l, h, &h.whole, h.account, true); err == nil && h.resident.rows.Len > 0 {
		l.Profile.Add(h.resident.kind.String()+" tables", 1)
	}
	return err
}

// claim takes the room for what the join holds, and for extra bytes, until the resident table goes.
func (h *Hash) claim(l *exec.Local, extra int64) {
	query, claimed := l.Query, h.account.Held()+extra
	query.Claim(claimed)
	h.unclaim = func() { query.Claim(-claimed) }
}

// chooseResident moves as many partitions as fit together back to h.whole.
func (h *Hash) chooseResident(l *exec.Local) {
	room := capacity(l)
	h.stageSize = probeStageSize(l)
	room -= h.stagesFootprint(l) + h.account.Held()
	h.probed = rows.NewPartitions(h.built.Radix)
	h.isResident = make([]bool, len(h.built.Lists))
	deferred := int64(0)
	for i := range h.built.Lists {
		list := &h.built.Lists[i]
		need := footprint(list.Size(), list.Rows())
		if h.isResident[i] = list.Rows() == 0 || h.mayBeResident(l) && need <= room; h.isResident[i] {
			room -= need
			h.whole.Absorb(list)
		} else {
			deferred++
		}
	}
	l.Profile.Add("deferred partitions", deferred)
}
