package aggregate

import (
	"math"
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// exactSum adds integers and decimals. It works in 64 bits, unchecked, for as
// long as the bounds of all that it has seen prove that no sum can overflow.
type exactSum struct {
	base
	narrow []int64
	wide   []vector.Int128 // takes over from narrow
	isWide bool
	reach  uint64 // no narrow sum is farther from zero
	prefix []int64
}

// reachOf returns how far from zero a sum of v's rows can be, or MaxUint64 if that is past 63 bits.
func reachOf(v *vector.Vector) uint64 {
	reach := func(lo, hi int64) uint64 {
		over, product := bits.Mul64(max(uint64(max(hi, 0)), -uint64(min(lo, 0))), uint64(v.Len))
		if over != 0 || product > math.MaxInt64 {
			return math.MaxUint64
		}
		return product
	}
	if v.IsWide() {
		return math.MaxUint64
	}
	r := reach(v.Min, v.Max)
	if r > math.MaxInt64>>16 && v.Width == 8 && v.Base == 0 {
		return reach(kernel.MinMax(memory.Cast[int64](v.Data)))
	}
	return r
}

func (s *exactSum) grow(groups int) {
	if s.isWide {
		s.wide = grown(s.account, s.wide, groups, vector.Int128{})
	} else {
		s.narrow = grown(s.account, s.narrow, groups, 0)
	}
}

func (s *exactSum) update(g *grouping, v *vector.Vector) error {
	reach := reachOf(v)
	if !s.isWide && reach > math.MaxInt64-s.reach {
		s.widen()
	}
	s.reach += reach

	if reach != math.MaxUint64 {
		// The batch's own sums fit in 64 bits, so each group can be added to once.
		switch {
		case len(g.starts) == 1:
			return s.add(g.first, s.total(v))
		case g.starts != nil && !s.isWide:
			s.addRuns(g, v)
			return nil
		case g.groupMasks() != nil:
			return s.addMasked(g.groupMasks(), v)
		}
	}
	if s.isWide {
		return s.addWide(g.groupIDs(), v)
	}
	sums, ids := s.narrow, g.groupIDs()
	if v.IsConstant() {
		x := v.Base
		for _, id := range ids {
			sums[id] += x
		}
		return nil
	}
	for i, x := range s.scratch.Int64s(v)[:len(ids)] {
		sums[ids[i]] += x
	}
	return nil
}

func (s *exactSum) widen() {
	s.isWide, s.wide = true, memory.Resize(s.account, s.wide, len(s.narrow))
	for i, x := range s.narrow {
		s.wide[i] = vector.Wide(x)
	}
	memory.Free(s.account, s.narrow)
	s.narrow = nil
}

func (s *exactSum) add(group int, x int64) error {
	if !s.isWide {
		s.narrow[group] += x
	} else if addChecked(&s.wide[group], vector.Wide(x)) < 0 {
		return errSumOverflow
	}
	return nil
}

// addChecked adds x to *sum, and returns a negative number if that overflows.
func addChecked(sum *vector.Int128, x vector.Int128) int64 {
	old := *sum
	*sum = old.Add(x)
	return (old.Hi ^ sum.Hi) & (x.Hi ^ sum.Hi)
}

// total sums a batch on its own lanes where it can.
func (s *exactSum) total(v *vector.Vector) int64 {
	var offsets uint64
	switch v.Width {
	case 1:
		offsets = kernel.Sum(v.Data)
	case 2:
		offsets = kernel.Sum(vector.Lanes[uint16](v))
	case 4:
		offsets = kernel.Sum(vector.Lanes[uint32](v))
	case 8:
		offsets = kernel.Sum(vector.Lanes[uint64](v))
	}
	return int64(offsets) + v.Base*int64(v.Len)
}

// addRuns takes differences of a running total, which needs no branch at a run's end.
func (s *exactSum) addRuns(g *grouping, v *vector.Vector) {
	ints := s.scratch.Int64s(v)
	s.prefix = memory.Resize(s.account, s.prefix, len(ints))
	prefix, total := s.prefix[:len(ints)], int64(0)
	for i, x := range ints {
		prefix[i] = total
		total += x
	}
	sums, before := s.narrow[g.first:][:len(g.starts)], int64(0)
	for i, start := range g.starts[1:] {
		upTo := prefix[start]
		sums[i] += upTo - before
		before = upTo
	}
	sums[len(sums)-1] += total - before
}

func (s *exactSum) addMasked(masks []vector.Mask, v *vector.Vector) error {
	var ints []int64
	if !v.IsConstant() {
		ints = s.scratch.Int64s(v)
	}
	for group, mask := range masks {
		var sum int64
		if ints == nil {
			sum = v.Base * int64(mask.Count())
		} else {
			sum = kernel.SumMasked(ints, mask)
		}
		if err := s.add(group, sum); err != nil {
			return err
		}
	}
	return nil
}

func (s *exactSum) addWide(ids []uint32, v *vector.Vector) error {
	var overflow int64
	for i, x := range s.scratch.Int128s(v) {
		overflow |= addChecked(&s.wide[ids[i]], x)
	}
	if overflow < 0 {
		return errSumOverflow
	}
	return nil
}

func (s *exactSum) result(groups int) *vector.Vector {
	if !s.isWide {
		return s.viewOf(s.narrow[:groups])
	}
	_, ints := s.out.NewInts(s.typ, groups)
	for i, x := range s.wide[:groups] {
		var fits bool
		if ints[i], fits = x.Int64(); !fits {
			s.view = vector.Vector{Type: s.typ, Len: groups, Width: vector.WideWidth, Data: memory.Cast[byte](s.wide[:groups])}
			return &s.view
		}
	}
	return s.viewOf(ints)
}

func (s *exactSum) size() int { return 8*len(s.narrow) + 16*len(s.wide) }

func (s *exactSum) reset() {
	s.narrow, s.wide, s.isWide, s.reach = s.narrow[:0], s.wide[:0], false, 0
}

type floatSum struct {
	base
	sums []float64
}

func (s *floatSum) grow(groups int) { s.sums = grown(s.account, s.sums, groups, 0) }

func (s *floatSum) update(g *grouping, v *vector.Vector) error {
	encoded := s.scratch.Int64s(v)
	switch {
	case len(g.starts) == 1:
		s.sums[g.first] += kernel.SumFloats(encoded)
	case g.groups <= fewGroups/2: // a pass over floats takes twice as long
		for group, mask := range g.groupMasks() {
			s.sums[group] += kernel.SumFloatsMasked(encoded, mask)
		}
	default:
		_, room := s.out.NewInts(s.typ, v.Len)
		floats, sums := memory.Cast[float64](room), s.sums
		kernel.DecodeFloats(floats, encoded)
		for i, id := range g.groupIDs()[:len(floats)] {
			sums[id] += floats[i]
		}
	}
	return nil
}

func (s *floatSum) result(groups int) *vector.Vector {
	_, encoded := s.out.NewInts(s.typ, groups)
	kernel.EncodeFloats(encoded, s.sums[:groups])
	return s.viewOf(encoded)
}

func (s *floatSum) size() int { return 16 * len(s.sums) } // with the result

func (s *floatSum) reset() { s.sums = s.sums[:0] }
