package join

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/vector"
)

// seeker is one driver's room for looking keys up in tables. What a method
// returns is valid until its next call.
type seeker struct {
	local    *exec.Local
	account  *memory.Account
	probes   *keys.Probes
	comparer *vector.Comparer

	narrowed         []vector.Buffer
	narrow           vector.Batch
	ours, theirs     vector.Buffer
	skip, mask, same vector.Mask
	own, heads       []uint32
	byEntry          entryHeads
}

func newSeeker(l *exec.Local) *seeker {
	a := l.Account
	return &seeker{
		local: l, account: a, probes: keys.NewProbes(l), comparer: vector.NewComparer(a),
		ours: vector.Buffer{Account: a}, theirs: vector.Buffer{Account: a},
	}
}

func (s *seeker) maskFor(m *vector.Mask, n int) vector.Mask {
	*m = memory.Resize(s.account, *m, vector.MaskWords(n))
	return *m
}

// unmatchable returns the rows with a NULL that matches nothing, or nil.
func (s *seeker) unmatchable(t *table, key *vector.Batch) vector.Mask {
	skip := s.maskFor(&s.skip, key.Len)
	clear(skip)
	for k, v := range key.Cols {
		if !t.nullSafe[k] || t.keys[k].Nulls == nil {
			skip.Or(v.Nulls)
		}
	}
	if !skip.Any() {
		return nil
	}
	return skip
}

// fit returns keys in a form that packs, and adds to s.skip those that t's fields cannot hold.
func (s *seeker) fit(t *table, key *vector.Batch) *vector.Batch {
	s.narrow = vector.Batch{Len: key.Len, Cols: append(s.narrow.Cols[:0], key.Cols...)}
	for k, v := range key.Cols {
		field := t.fields[k]
		if !v.IsWide() && field.Contains(v.Bounds) {
			continue
		}
		outside := s.maskFor(&s.mask, key.Len)
		if v.IsWide() {
			s.narrow.Cols[k] = s.narrowKey(k, v, field.Bounds, outside)
		} else {
			v.InRange(outside, field.Bounds)
			outside.Not(key.Len)
		}
		outside.AndNot(v.Nulls)
		s.skip.Or(outside)
	}
	return &s.narrow
}

func (s *seeker) narrowKey(k int, v *vector.Vector, bounds vector.Bounds, outside vector.Mask) *vector.Vector {
	if k >= len(s.narrowed) {
		s.narrowed = vector.NewBuffers(s.account, len(s.narrow.Cols))
	}
	out, ints := s.narrowed[k].NewInts(v.Type, v.Len)
	out.Nulls, out.Bounds = v.Nulls, bounds
	clear(outside)
	for i := range ints {
		x, fits := v.Int128(i).Int64()
		if ints[i] = min(max(x, bounds.Min), bounds.Max); !fits || ints[i] != x {
			outside.Set(i)
		}
	}
	return out
}

func (s *seeker) prepare(t *table, key *vector.Batch) {
	if t.kind == packedIndex {
		s.probes.Packed(&t.slots, t.fields, key.Cols, key.Len)
	} else {
		s.probes.Hashed(&t.slots, key.Cols, key.Len)
	}
}

// seek returns the rows of key that have candidates in t, and the first of each.
// Unless t is mixed, all candidates have the row's key. The caller may change both lists.
func (s *seeker) seek(t *table, key *vector.Batch) (own, heads []uint32) {
	if t.rows.Len == 0 {
		return nil, nil
	}
	if t.kind == hashedIndex && len(key.Cols) == 1 {
		if v := key.Cols[0]; v.Dict != nil && (v.Nulls == nil || !t.nullSafe[0]) && s.seekByEntry(t, v) {
			return s.linked(s.heads, v.Nulls)
		}
	}
	s.unmatchable(t, key)
	if t.kind <= packedIndex {
		key = s.fit(t, key)
	}
	s.own, s.heads = memory.Resize(s.account, s.own, key.Len), memory.Resize(s.account, s.heads, key.Len)
	switch t.kind {
	case sortedIndex:
		s.mergeKeys(t, key)
	case arrayIndex:
		places := s.probes.Pack32(t.fields, key.Cols, key.Len)
		if s.skip.Any() {
			last := uint32(len(t.array) - 1)
			for i, place := range places {
				places[i] = min(place, last)
			}
		}
		kernel.Gather(s.heads, t.array, places)
	default:
		s.prepare(t, key)
		s.probes.Find(&t.slots, s.heads, s.own)
		kernel.Widen32(s.heads, s.heads, noRow)
	}
	own, heads = s.linked(s.heads, s.skip)
	if t.kind == hashedIndex && !t.mixed.Load() && len(own) > 0 {
		return keep(own, heads, s.sameKeys(t, key, own, heads))
	}
	return own, heads
}

// linked returns the places of links that hold a row and are not in skip, and those rows.
func (s *seeker) linked(links []uint32, skip vector.Mask) (own, rows []uint32) {
	n := len(links)
	found := s.maskFor(&s.mask, n)
	kernel.InRange(found, links, 0, noRow-1)
	found.AndNot(skip)
	s.own, s.heads = memory.Resize(s.account, s.own, n), memory.Resize(s.account, s.heads, n)
	return s.own[:kernel.Rows(s.own, found, 0)], s.heads[:kernel.Compress(s.heads, links, found)]
}

// sameKeys returns which pairs, of a row of key and a row of t, have the same key.
func (s *seeker) sameKeys(t *table, key *vector.Batch, own, rows []uint32) vector.Mask {
	same, column := s.maskFor(&s.same, len(own)), s.maskFor(&s.mask, len(own))
	same.Fill(len(own))
	for k, v := range key.Cols {
		s.comparer.Same(column, s.ours.Gather(v, own), s.theirs.Gather(t.keys[k], rows))
		same.And(column)
	}
	return same
}

// keep drops from two parallel lists the entries that are not in mask.
func keep(a, b []uint32, mask vector.Mask) (keptA, keptB []uint32) {
	return a[:kernel.Compress(a, a, mask)], b[:kernel.Compress(b, b, mask)]
}
