package spill

import "math/bits"

// space hands out the bytes of a file, in runs of at most frameSize. Runs that
// come back merge with their free neighbours and are used again before the file
// grows, which also spares the kernel finding new pages for them.
type space struct {
	end          int64 // nothing from here on is in use
	starts, ends map[int64]*hole
	bins         [][]*hole // by binOf(size)
}

type hole struct {
	start, end int64
	index      int // in its bin
}

// grain is the unit of space.
const grain = 64

func roundToGrain(n int64) int64 { return (n + grain - 1) &^ (grain - 1) }

// binOf ranks sizes, eight ranks to each doubling. The last holds all that fit any run.
func binOf(size int64) int {
	size = min(size, frameSize)
	shift := bits.Len64(uint64(size)) - 4
	return 8*shift + int(size>>shift)
}

// take returns the start of n bytes, from one of the smallest holes that fit.
func (s *space) take(n int64) int64 {
	n = roundToGrain(n)
	for _, bin := range s.bins[min(binOf(n), len(s.bins)):] {
		if len(bin) == 0 {
			continue
		}
		if h := bin[len(bin)-1]; h.end-h.start >= n {
			s.remove(h)
			if h.start += n; h.start < h.end {
				s.insert(h)
			}
			return h.start - n
		}
	}
	s.end += n
	return s.end - n
}

// give undoes a take.
func (s *space) give(start, n int64) {
	end := start + roundToGrain(n)
	if before := s.ends[start]; before != nil {
		s.remove(before)
		start = before.start
	}
	if after := s.starts[end]; after != nil {
		s.remove(after)
		end = after.end
	}
	if end == s.end {
		s.end = start
	} else {
		s.insert(&hole{start: start, end: end})
	}
}

func (s *space) insert(h *hole) {
	if s.bins == nil {
		s.starts, s.ends, s.bins = map[int64]*hole{}, map[int64]*hole{}, make([][]*hole, binOf(frameSize)+1)
	}
	bin := &s.bins[binOf(h.end-h.start)]
	h.index, *bin = len(*bin), append(*bin, h)
	s.starts[h.start], s.ends[h.end] = h, h
}

func (s *space) remove(h *hole) {
	bin := &s.bins[binOf(h.end-h.start)]
	last := (*bin)[len(*bin)-1]
	last.index, (*bin)[h.index] = h.index, last
	*bin = (*bin)[:len(*bin)-1]
	delete(s.starts, h.start)
	delete(s.ends, h.end)
}
