package storage

import (
	"math"
	"math/bits"
)

const (
	sketchBits      = 12 // for a standard error of 1.6%
	sketchRegisters = 1 << sketchBits
	maxExactHashes  = 256
)

// sketch counts distinct hashes: exactly while they are few, then by HyperLogLog.
// The zero sketch is empty. Adding one hash and asking for the count both take
// constant time, so a commit's cost does not depend on the table's size.
type sketch struct {
	exact []uint64 // an open-addressed set in which zero is a free slot
	count int      // of exact

	registers *[sketchRegisters]uint8
	zeros     int     // registers that are zero
	sum       float64 // of 2^-register, over the others
}

func (s *sketch) add(hashes []uint64) {
	for ; len(hashes) > 0 && s.registers == nil; hashes = hashes[1:] {
		s.addExact(hashes[0] | 1)
	}
	if len(hashes) == 0 {
		return
	}
	registers := s.registers
	for _, h := range hashes {
		i, rank := h>>(64-sketchBits), uint8(bits.LeadingZeros64((h|1)<<sketchBits)+1)
		if rank > registers[i] {
			s.raise(int(i), rank)
		}
	}
}

func (s *sketch) addExact(h uint64) {
	if 2*s.count >= len(s.exact) {
		old := *s
		if *s = (sketch{}); old.count < maxExactHashes {
			s.exact = make([]uint64, max(2*len(old.exact), 4))
		} else {
			s.useRegisters()
		}
		s.merge(&old)
		s.add([]uint64{h})
		return
	}
	mask := uint64(len(s.exact) - 1)
	for i := h >> 1 & mask; s.exact[i] != h; i = (i + 1) & mask {
		if s.exact[i] == 0 {
			s.exact[i] = h
			s.count++
			return
		}
	}
}

func (s *sketch) useRegisters() {
	old := *s
	*s = sketch{registers: new([sketchRegisters]uint8), zeros: sketchRegisters}
	s.merge(&old)
}

func (s *sketch) raise(i int, rank uint8) {
	if old := s.registers[i]; old == 0 {
		s.zeros--
	} else {
		s.sum -= 1 / float64(uint64(1)<<old)
	}
	s.sum += 1 / float64(uint64(1)<<rank)
	s.registers[i] = rank
}

// merge adds the hashes that other has seen.
func (s *sketch) merge(other *sketch) {
	for i, h := range other.exact {
		if h != 0 {
			s.add(other.exact[i : i+1])
		}
	}
	if other.registers == nil {
		return
	}
	if s.registers == nil {
		s.useRegisters()
	}
	for i, rank := range other.registers {
		if rank > s.registers[i] {
			s.raise(i, rank)
		}
	}
}

// estimate uses Ertl's correction for empty registers, which needs no table of biases.
func (s *sketch) estimate() int64 {
	if s.registers == nil {
		return int64(s.count)
	}
	const m = sketchRegisters
	x := float64(s.zeros) / m
	sigma := x
	for weight := 1.0; x > 1e-12; weight *= 2 {
		x *= x
		sigma += x * weight
	}
	return int64(math.Round(m * m / (2 * math.Ln2) / (m*sigma + s.sum)))
}
