package expr

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/vector"
)

// A sieve holds the rows that have matched some parts of a pattern, and the text
// that each has left. Every cut drops the rows that lack the part.
type sieve struct {
	rows []uint32
	rest kernel.Spans
	mask vector.Mask
}

// newSieve starts with the marked rows of a flat vector. It overwrites the mask,
// and uses the workspace's last two scratch buffers.
func newSieve(w *workspace, marked vector.Mask, v *vector.Vector) sieve {
	_, rows := vector.NewLanes[uint32](&w.scratch[1], intType, marked.Count())
	kernel.Rows(rows, marked, 0)
	rest := w.scratch[2].NewSpans(v.Type, len(rows), v.Bytes)
	kernel.Compress(rest.Starts, v.Starts, marked)
	kernel.Compress(rest.Ends, v.Ends, marked)
	return sieve{rows, rest.Spans(), marked}
}

// cutAffix takes text off an end of each row.
func (s *sieve) cutAffix(text []byte, at kernel.Anchor) {
	if len(text) == 0 && at != kernel.WholeRow {
		return
	}
	kernel.MatchAffix(s.mask, s.rest, text, at)
	s.keepMarked()
	if at == kernel.RowEnd {
		kernel.Widen32(s.rest.Ends, s.rest.Ends, -uint32(len(text)))
	} else {
		kernel.Widen32(s.rest.Starts, s.rest.Starts, uint32(len(text)))
	}
}

// cutThrough takes off each row all up to the end of the first occurrence of text.
func (s *sieve) cutThrough(text []byte) {
	if len(text) > 0 {
		kernel.CutThrough(s.mask, s.rest, text)
		s.keepMarked()
	}
}

func (s *sieve) keepMarked() {
	keep := func(column []uint32) []uint32 { return column[:kernel.Compress(column, column, s.mask)] }
	s.rows, s.rest.Starts, s.rest.Ends = keep(s.rows), keep(s.rest.Starts), keep(s.rest.Ends)
}
