// Package extent keeps track of the free runs of an address space or a file.
package extent

import (
	"math/bits"
	"slices"
)

// Set is free runs of units. A run that is given merges with its neighbours.
// The zero Set is empty. It is not safe for concurrent use.
type Set struct {
	size         int64
	starts, ends map[int64]*run
	bins         [][]*run // by binOf(length)
}

type run struct {
	start, end int64
	index      int // in its bin
}

// binOf ranks lengths, eight ranks to each doubling.
func binOf(length int64) int {
	shift := max(bits.Len64(uint64(length))-4, 0)
	return 8*shift + int(length>>shift)
}

// Size returns the number of free units.
func (s *Set) Size() int64 { return s.size }

// Has reports whether Take would surely find n units.
func (s *Set) Has(n int64) bool {
	return slices.ContainsFunc(s.bins[min(binOf(n)+1, len(s.bins)):], func(bin []*run) bool { return len(bin) > 0 })
}

// Take removes n units from the front of one of the shortest runs that have them.
func (s *Set) Take(n int64) (start int64, ok bool) {
	for _, bin := range s.bins[min(binOf(n), len(s.bins)):] {
		if len(bin) == 0 {
			continue
		}
		if r := bin[len(bin)-1]; r.end-r.start >= n {
			s.remove(r)
			if r.start += n; r.start < r.end {
				s.insert(r)
			}
			return r.start - n, true
		}
	}
	return 0, false
}

// TakeShortest removes one of the shortest runs, or its last most units if it has
// more. The set must not be empty.
func (s *Set) TakeShortest(most int64) (start, n int64) {
	bin := 0
	for len(s.bins[bin]) == 0 {
		bin++
	}
	r := s.bins[bin][0]
	s.remove(r)
	n = min(r.end-r.start, most)
	if r.end -= n; r.start < r.end {
		s.insert(r)
	}
	return r.end, n
}

// TakeTail removes the run that ends at end, if any, and returns its start, or else end.
func (s *Set) TakeTail(end int64) int64 {
	r := s.ends[end]
	if r == nil {
		return end
	}
	s.remove(r)
	return r.start
}

// Give adds n units, none of which may be free already.
func (s *Set) Give(start, n int64) {
	r := &run{start: s.TakeTail(start), end: start + n}
	if after := s.starts[r.end]; after != nil {
		s.remove(after)
		r.end = after.end
	}
	s.insert(r)
}

func (s *Set) insert(r *run) {
	if s.starts == nil {
		s.starts, s.ends = map[int64]*run{}, map[int64]*run{}
	}
	b := binOf(r.end - r.start)
	for len(s.bins) <= b {
		s.bins = append(s.bins, nil)
	}
	r.index, s.bins[b] = len(s.bins[b]), append(s.bins[b], r)
	s.starts[r.start], s.ends[r.end] = r, r
	s.size += r.end - r.start
}

func (s *Set) remove(r *run) {
	bin := &s.bins[binOf(r.end-r.start)]
	last := (*bin)[len(*bin)-1]
	last.index, (*bin)[r.index] = r.index, last
	*bin = (*bin)[:len(*bin)-1]
	delete(s.starts, r.start)
	delete(s.ends, r.end)
	s.size -= r.end - r.start
}
