package join

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// entryHeads remembers what each entry of a probe key's dictionary leads to in a
// table, so that a string is hashed and compared once, not once for each row.
type entryHeads struct {
	table *table
	dict  *vector.Dictionary
	rows  int      // seen with that pair
	heads []uint32 // for each code; empty until the rows repay it

	codes   []uint32
	entries vector.Buffer
}

// seekByEntry sets s.heads for a coded key, unless too few rows have used its dictionary so far.
func (s *seeker) seekByEntry(t *table, v *vector.Vector) bool {
	e := &s.byEntry
	if e.table != t || e.dict != v.Dict {
		e.table, e.dict, e.rows, e.heads = t, v.Dict, 0, e.heads[:0]
	}
	if len(e.heads) == 0 {
		// Looking up all entries at once reads them in order, at a fraction of a row's cost.
		if e.rows += v.Len; 4*e.rows < v.Dict.Len() || 4*int64(v.Dict.Len()) > s.local.Quota()/8 {
			return false
		}
		s.learnEntries(t, max(v.Len, 256))
	}
	e.codes = memory.Resize(s.account, e.codes, v.Len)
	v.OffsetsInto(e.codes, 0)
	s.heads = memory.Resize(s.account, s.heads, v.Len)
	kernel.Gather(s.heads, e.heads, e.codes)
	return true
}

func (s *seeker) learnEntries(t *table, step int) {
	e := &s.byEntry
	all := &e.dict.Values
	heads := memory.Resize(s.account, e.heads, all.Len)
	vector.Fill(heads, noRow)
	for at := 0; at < all.Len; at += step {
		some := e.entries.Slice(all, at, min(at+step, all.Len))
		own, found := s.seek(t, &vector.Batch{Len: some.Len, Cols: []*vector.Vector{some}})
		for i, entry := range own {
			heads[at+int(entry)] = found[i]
		}
	}
	e.heads = heads
}
