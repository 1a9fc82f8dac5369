package aggregate

import (
	"bytes"
	"fmt"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// accumulator holds one aggregate's state for groups numbered from zero.
type accumulator interface {
	// grow makes room for that many groups.
	grow(groups int)
	// update adds the rows of v, which has at least one and no NULLs.
	update(g *grouping, v *vector.Vector) error
	// result returns each group's value, arbitrary for one that has had none. It
	// is valid until the next call of any method.
	result(groups int) *vector.Vector
	size() int
	reset()
}

func newAccumulator(call Call, a *memory.Account, scratch *vector.Buffer) accumulator {
	b := base{typ: call.Type, account: a, scratch: scratch, out: &vector.Buffer{Account: a}}
	switch call.Func {
	case Count, SumCounts, Sum:
		if call.Type.IsFloat() {
			return &floatSum{base: b}
		}
		return &exactSum{base: b}
	case AnyValue:
		return newPick(b, 0)
	}
	sign := 1
	if call.Func == Min {
		sign = -1
	}
	if call.Type.IsString() || call.Type.MayBeWide() {
		return newPick(b, sign)
	}
	return &extreme{base: b, greatest: sign > 0}
}

// base is what all accumulators have.
type base struct {
	typ     vector.Type
	account *memory.Account
	scratch *vector.Buffer // shared, so free only within a call
	out     *vector.Buffer
	view    vector.Vector
}

// viewOf returns integers as the result, without copying them.
func (b *base) viewOf(ints []int64) *vector.Vector {
	b.view = vector.Vector{Type: b.typ, Len: len(ints), Width: 8, Data: memory.Cast[byte](ints)}
	b.view.Min, b.view.Max = kernel.MinMax(ints)
	return &b.view
}

// grown returns states with room for that many groups, the new ones set to initial.
func grown[T any](a *memory.Account, states []T, groups int, initial T) []T {
	have := len(states)
	if have >= groups {
		return states
	}
	states = memory.Extend(a, states, groups-have)
	for i := range states[have:] {
		states[have+i] = initial
	}
	return states
}

// states is the accumulators of a spec, and which groups have had a value.
type states struct {
	account *memory.Account
	calls   []callState
	groups  int
	scratch vector.Buffer

	// The rows of a batch in which an argument is not NULL.
	present grouping
	values  vector.Buffer
	mask    vector.Buffer
}

type callState struct {
	Call
	accumulator
	// seen is 1 for a group that has had a value. It is empty, and stands for all
	// groups, until the first NULL comes.
	seen    []uint8
	counted vector.Buffer
	nulls   vector.Buffer
	view    vector.Vector
}

func newStates(calls []Call, a *memory.Account) *states {
	s := &states{account: a, calls: make([]callState, len(calls)), scratch: vector.Buffer{Account: a}}
	s.present.account, s.values.Account, s.mask.Account = a, a, a
	for i, call := range calls {
		c := &s.calls[i]
		c.Call, c.accumulator = call, newAccumulator(call, a, &s.scratch)
		c.counted.Account, c.nulls.Account = a, a
	}
	return s
}

// partial returns each row's own partial result: what the call gives for it alone.
func (c *callState) partial(in *vector.Batch) *vector.Vector {
	v := c.values(in, in.Len)
	if c.Arg == NoArg || in.Cols[c.Arg].Nulls == nil {
		return v
	}
	nulls := in.Cols[c.Arg].Nulls
	if c.Func != Count {
		v.Nulls = nulls
		return v
	}
	present := c.counted.NewMask(in.Len)
	present.Fill(in.Len)
	present.AndNot(nulls)
	v = c.counted.Bools(present, nil, in.Len)
	v.Type = c.Type
	return v
}

func (c *callState) isCount() bool { return MergeOf(c.Func) == SumCounts }

func (s *states) update(g *grouping, in *vector.Batch) error {
	for i := range s.calls {
		c := &s.calls[i]
		c.grow(g.groups)
		rows, v := s.withoutNulls(c, g, in)
		if !c.isCount() && (len(c.seen) > 0 || rows != g) {
			if len(c.seen) == 0 {
				c.seen = grown(s.account, c.seen, s.groups, 1)
			}
			c.seen = grown(s.account, c.seen, g.groups, 0)
			markSeen(c.seen, rows)
		}
		if rows.rows == 0 {
			continue
		}
		if err := c.update(rows, v); err != nil {
			return err
		}
	}
	s.groups = g.groups
	return nil
}

// withoutNulls returns the rows of in that a call adds up, as g itself if that is all, and their values.
func (s *states) withoutNulls(c *callState, g *grouping, in *vector.Batch) (*grouping, *vector.Vector) {
	if c.Arg == NoArg || !in.Cols[c.Arg].Nulls.Any() {
		return g, c.values(in, in.Len)
	}
	present := s.mask.NewMask(in.Len)
	present.Fill(in.Len)
	present.AndNot(in.Cols[c.Arg].Nulls)
	n := present.Count()
	s.present.keep(g, present, n)
	if c.Func == Count {
		return &s.present, c.values(in, n)
	}
	return &s.present, s.values.Compress(c.values(in, in.Len), present, n)
}

// values returns the argument with its NULL mask left off, or for a count n ones.
func (c *callState) values(in *vector.Batch, n int) *vector.Vector {
	if c.Func == Count {
		return c.counted.Constant(vector.IntValue(c.Type, 1), n)
	}
	c.view = *in.Cols[c.Arg]
	c.view.Type, c.view.Nulls = c.Type, nil
	return &c.view
}

func markSeen(seen []uint8, g *grouping) {
	switch {
	case g.rows == 0:
	case len(g.starts) == 1:
		seen[g.first] = 1
	case len(seen) > 16*g.rows || bytes.IndexByte(seen, 0) >= 0:
		for _, id := range g.groupIDs() {
			seen[id] = 1
		}
	}
}

// results appends a vector for each call, valid until the states next change.
// With no groups it gives the one row of an aggregate over nothing.
func (s *states) results(cols []*vector.Vector) []*vector.Vector {
	for i := range s.calls {
		c := &s.calls[i]
		if s.groups == 0 {
			cols = append(cols, c.counted.Constant(vector.Value{Type: c.Type, Null: !c.isCount()}, 1))
			continue
		}
		c.view = *c.result(s.groups)
		if len(c.seen) > 0 {
			c.view.Nulls = c.nulls.NewMask(s.groups)
			kernel.InRange(c.view.Nulls, c.seen, 0, 0)
		}
		cols = append(cols, &c.view)
	}
	return cols
}

func (s *states) size() (size int) {
	for i := range s.calls {
		size += s.calls[i].size() + len(s.calls[i].seen)
	}
	return size
}

func (s *states) reset() {
	s.groups = 0
	for i := range s.calls {
		c := &s.calls[i]
		c.reset()
		c.seen = c.seen[:0]
	}
}

var errSumOverflow = fmt.Errorf("overflow: a SUM has more than %d digits", vector.MaxPrecision)

// checkFinal refuses sums that partial results may hold, but their type may not.
func checkFinal(results []*vector.Vector) error {
	for _, v := range results {
		if !v.IsWide() {
			continue
		}
		for _, x := range memory.Cast[vector.Int128](v.Data) {
			if !x.HasAtMost(vector.MaxPrecision) {
				return errSumOverflow
			}
		}
	}
	return nil
}
