package spill

import "github.com/spillway/spillway/internal/extent"

// space hands out the bytes of a file. Those that come back are used again before
// the file grows, which also spares the kernel finding new pages for them.
type space struct {
	end   int64 // nothing from here on is in use
	holes extent.Set
}

// grain is the unit of space.
const grain = 64

func roundToGrain(n int64) int64 { return (n + grain - 1) &^ (grain - 1) }

// isHoley reports whether most of the file is free, but in runs shorter than a frame.
func (s *space) isHoley() bool { return s.holes.Size() > s.end/2 && !s.holes.Has(frameSize) }

// take returns the start of n bytes.
func (s *space) take(n int64) int64 {
	n = roundToGrain(n)
	start, ok := s.holes.Take(n)
	if !ok {
		start = s.holes.TakeTail(s.end)
		s.end = max(s.end, start+n)
		if rest := s.end - start - n; rest > 0 {
			s.holes.Give(start+n, rest)
		}
	}
	return start
}

// give undoes a take.
func (s *space) give(start, n int64) { s.holes.Give(start, roundToGrain(n)) }
