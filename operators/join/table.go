package join

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// indexKind is how a table finds the first row with a key.
type indexKind uint8

const (
	arrayIndex  indexKind = iota // the packed key is a place in an array
	packedIndex                  // the packed key is the tag of a slot
	hashedIndex                  // the key's hash is the tag, and keys are compared
	sortedIndex                  // the rows ascend by key, and so do those that seek them
)

func (k indexKind) String() string { return [...]string{"array", "packed", "hashed", "sorted"}[k] }

const (
	noRow = math.MaxUint32
	// An array may be as large as the slots would be or, if the quota is not
	// tight, have smallArray places, or placesPerRow for each row.
	smallArray   = 1 << 18
	placesPerRow = 32
	// parallelRows is the fewest rows that repay atomic inserts from several drivers.
	parallelRows = 1 << 17
)

// table is build rows and an index of them. Only matched changes once it is built.
type table struct {
	rows     *vector.Batch
	keys     []*vector.Vector
	nullSafe []bool

	kind   indexKind
	fields []keys.Field
	array  []uint32 // ends with a noRow for keys that are out of range
	slots  keys.Slots
	runs   []uint32 // the first row with each key
	// next chains the rows that share a place or tag. It is nil if none do.
	next []uint32
	// mixed is set if a chain holds different keys, whose hashes collide.
	mixed atomic.Bool

	matched vector.Mask // if the join emits build rows alone
}

// newTable moves a list's rows into a table in a's memory.
func newTable(l *exec.Local, h *Hash, list *rows.List, a *memory.Account, parallel bool) (*table, error) {
	l, done := l.Scope()
	defer done()
	all, err := rows.NewReader(l).Concat(list, h.Build.types(), a)
	if err != nil {
		return nil, err
	}
	t := &table{rows: all, keys: rows.Pick(nil, all, h.Build.Keys), nullSafe: h.NullSafe}
	if all.Len == 0 {
		return t, nil
	}
	if h.Build.Alone != None {
		t.matched = memory.Alloc[uint64](a, vector.MaskWords(all.Len))
		clear(t.matched)
	}
	if err := t.allocate(a, h.Plain, l.Quota()); err != nil {
		return nil, err
	}

	parallel = parallel && l.Drivers() > 1 && all.Len >= parallelRows && len(t.keys) > 0
	var chained atomic.Bool
	err = t.forParts(l, parallel, func(s *seeker, part *vector.Batch, first int) {
		if t.insert(s, part, first, parallel) {
			chained.Store(true)
		}
	})
	switch {
	case err != nil:
	case !chained.Load():
		memory.Free(a, t.next)
		t.next = nil
	case t.kind == hashedIndex:
		err = t.forParts(l, parallel, t.checkChains)
	}
	return t, err
}

// allocate chooses the index, and leaves it empty.
func (t *table) allocate(a *memory.Account, plain bool, quota int64) (err error) {
	n, width := t.rows.Len, 0
	for k, v := range t.keys {
		t.fields = append(t.fields, keys.Field{Bounds: v.Bounds, Nullable: v.Nulls != nil && t.nullSafe[k]})
		width += t.fields[k].Bits()
		if plain || !v.IsNarrow() {
			width += 64
		}
	}
	if t.next, err = memory.TryAlloc[uint32](a, n); err != nil {
		return err
	}

	slots := keys.SlotsFor(n)
	if width < 32 {
		places := 1 << width
		if len(t.fields) == 1 {
			places = min(places, int(t.fields[0].Span())+2)
		}
		if places <= max(2*slots, min(max(smallArray, placesPerRow*n), int(quota/32))) {
			t.kind = arrayIndex
			t.array, err = memory.TryAlloc[uint32](a, places+1)
			vector.Fill(t.array, noRow)
			return err
		}
	}
	t.kind, t.slots.IDBits = hashedIndex, uint(bits.Len(uint(n)))
	if width <= 64-int(t.slots.IDBits) {
		t.kind = packedIndex
	}
	t.slots.Words, err = memory.TryAlloc[uint64](a, slots)
	clear(t.slots.Words)
	return err
}

// forParts visits the keys a batch at a time. It goes from last to first, so
// that chains list rows in ascending order, as far as one driver makes them.
func (t *table) forParts(l *exec.Local, parallel bool, visit func(s *seeker, part *vector.Batch, first int)) error {
	all := &vector.Batch{Len: t.rows.Len, Cols: t.keys}
	step, taskRows := max(l.BatchSize(), 64), all.Len
	if parallel {
		taskRows = parallelRows / 4
	}
	tasks := (all.Len + taskRows - 1) / taskRows
	return l.Parallel(tasks, func(l *exec.Local) func(int) error {
		s, parts := newSeeker(l), &vector.BatchBuffer{Account: l.Account}
		return func(task int) error {
			from := (tasks - 1 - task) * taskRows
			for to := min(from+taskRows, all.Len); to > from; to -= step {
				first := max(to-step, from)
				visit(s, parts.Slice(all, first, to), first)
				if err := l.Check(); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// insert indexes the keys of the rows from first on, and reports whether any joined a chain.
func (t *table) insert(s *seeker, part *vector.Batch, first int, shared bool) (chained bool) {
	skip := s.unmatchable(t, part)
	next, ends := t.next[first:][:part.Len], uint32(noRow)
	if t.kind == arrayIndex {
		places := s.probes.Pack32(t.fields, part.Cols, part.Len)[:len(next)]
		for i := len(next) - 1; i >= 0; i-- {
			old, row := uint32(noRow), uint32(first+i)
			switch {
			case skip.Has(i):
			case shared:
				old = atomic.SwapUint32(&t.array[places[i]], row)
			default:
				old, t.array[places[i]] = t.array[places[i]], row
			}
			next[i] = old
			ends &= old
		}
		return ends != noRow
	}

	s.prepare(t, part)
	words, mask, idMask := t.slots.Words, uint32(len(t.slots.Words)-1), t.slots.IDMask()
	tags, starts := s.probes.Tags[:len(next)], s.probes.Starts[:len(next)]
	for _, at := range starts {
		atomic.LoadUint64(&words[at]) // overlaps the cache misses
	}
	for i := len(next) - 1; i >= 0; i-- {
		next[i] = noRow
		if skip.Has(i) {
			continue
		}
		for at, slot := starts[i], tags[i]|uint64(first+i+1); ; {
			old := atomic.LoadUint64(&words[at])
			if old != 0 && old&^idMask != tags[i] {
				at = (at + 1) & mask
				continue
			}
			if !shared {
				words[at] = slot
			} else if !atomic.CompareAndSwapUint64(&words[at], old, slot) {
				continue
			}
			next[i] = uint32(old&idMask) - 1
			ends &= next[i]
			break
		}
	}
	return ends != noRow
}

// checkChains compares each row with the next of its chain. If all agree, a
// probe need compare only the first.
func (t *table) checkChains(s *seeker, part *vector.Batch, first int) {
	own, following := s.linked(t.next[first:][:part.Len], nil)
	if s.sameKeys(t, part, own, following).Count() < len(own) {
		t.mixed.Store(true)
	}
}
