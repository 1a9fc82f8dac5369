package aggregate

import (
	"math"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// extreme is MIN or MAX of a type that is always narrow.
type extreme struct {
	base
	greatest  bool
	best      []int64
	bounds    vector.Bounds // of all values so far
	hasValues bool
}

func (e *extreme) grow(groups int) {
	worst := int64(math.MaxInt64)
	if e.greatest {
		worst = math.MinInt64
	}
	e.best = grown(e.account, e.best, groups, worst)
}

func (e *extreme) update(g *grouping, v *vector.Vector) error {
	if !e.hasValues {
		e.bounds, e.hasValues = v.Bounds, true
	}
	e.bounds = e.bounds.Union(v.Bounds)
	best, ints := e.best, e.scratch.Int64s(v)
	switch {
	case len(g.starts) == 1:
		if lo, hi := kernel.MinMax(ints); e.greatest {
			best[g.first] = max(best[g.first], hi)
		} else {
			best[g.first] = min(best[g.first], lo)
		}
	case e.greatest:
		for i, id := range g.groupIDs()[:len(ints)] {
			best[id] = max(best[id], ints[i])
		}
	default:
		for i, id := range g.groupIDs()[:len(ints)] {
			best[id] = min(best[id], ints[i])
		}
	}
	return nil
}

func (e *extreme) result(groups int) *vector.Vector {
	// A group without a value still holds the worst, which would spoil the bounds.
	_, ints := e.out.NewInts(e.typ, groups)
	lo, hi := e.bounds.Min, e.bounds.Max
	for i, x := range e.best[:groups] {
		ints[i] = min(max(x, lo), hi)
	}
	return e.viewOf(ints)
}

func (e *extreme) size() int { return 16 * len(e.best) } // with the result

func (e *extreme) reset() { e.best = e.best[:0] }

// pick keeps one value of any type for each group: the least, the greatest or the first.
type pick struct {
	base
	sign        int      // of a comparison that replaces the value; zero never does
	best        []uint32 // a row of kept, or noValue
	kept, spare *vector.Builder
	live        int // the bytes of kept when it last held nothing else

	changed, rows []uint32
	first         vector.Buffer
	comparer      *vector.Comparer
}

const (
	noValue = math.MaxUint32
	inBatch = 1 << 31 // marks a row of the batch, while update runs
)

func newPick(b base, sign int) *pick {
	return &pick{
		base: b, sign: sign, kept: vector.NewBuilder(b.typ, b.account), spare: vector.NewBuilder(b.typ, b.account),
		first: vector.Buffer{Account: b.account}, comparer: vector.NewComparer(b.account),
	}
}

func (p *pick) grow(groups int) { p.best = grown(p.account, p.best, groups, noValue) }

func (p *pick) update(g *grouping, v *vector.Vector) error {
	p.changed = memory.Resize(p.account, p.changed, v.Len)[:0]
	best, kept := p.best, p.kept.Vector()
	ids := g.groupIDs()
	for row := range p.contenders(ids, v).All() {
		id := ids[row]
		current := best[id]
		switch {
		case current != noValue && p.sign == 0:
			continue
		case current == noValue:
			p.changed = append(p.changed, id)
		case current&inBatch != 0:
			if vector.CompareRows(v, row, v, int(current&^inBatch)) != p.sign {
				continue
			}
		default:
			if vector.CompareRows(v, row, kept, int(current)) != p.sign {
				continue
			}
			p.changed = append(p.changed, id)
		}
		best[id] = uint32(row) | inBatch
	}

	// Only each group's winner of the batch is copied.
	p.rows = memory.Resize(p.account, p.rows, len(p.changed))
	for i, id := range p.changed {
		p.rows[i], best[id] = best[id]&^inBatch, uint32(p.kept.Len()+i)
	}
	p.kept.Append(p.scratch.Gather(v, p.rows))
	if p.sign != 0 && p.kept.Size() > 2*p.live+8*g.groups+16<<10 {
		p.dropReplaced()
	}
	return nil
}

// contenders returns the rows whose group has no value yet, or one that they beat.
// Few rows do, and finding them a column at a time spares the rest a comparison of their own.
func (p *pick) contenders(ids []uint32, v *vector.Vector) vector.Mask {
	p.rows = memory.Resize(p.account, p.rows, len(ids))
	kernel.Gather(p.rows, p.best, ids)
	first := p.first.NewMask(len(ids))
	kernel.InRange(first, p.rows, noValue, noValue)
	if p.sign == 0 || p.kept.Len() == 0 {
		return first
	}
	for row := range first.All() {
		p.rows[row] = 0
	}
	lesser, greater := v, p.scratch.Gather(p.kept.Vector(), p.rows)
	if p.sign > 0 {
		lesser, greater = greater, lesser
	}
	better := p.out.NewMask(len(ids))
	p.comparer.Less(better, lesser, greater)
	better.Or(first)
	return better
}

func (p *pick) dropReplaced() {
	p.rows = memory.Resize(p.account, p.rows, len(p.best))[:0]
	for id, row := range p.best {
		if row != noValue {
			p.best[id], p.rows = uint32(len(p.rows)), append(p.rows, row)
		}
	}
	p.spare.Reset()
	p.spare.Append(p.out.Gather(p.kept.Vector(), p.rows))
	p.kept, p.spare, p.live = p.spare, p.kept, p.spare.Size()
}

func (p *pick) result(groups int) *vector.Vector {
	p.rows = memory.Resize(p.account, p.rows, groups)
	for id, row := range p.best[:groups] {
		if row == noValue {
			row = 0
		}
		p.rows[id] = row
	}
	return p.out.GatherOrNull(p.kept.Vector(), p.rows, nil)
}

func (p *pick) size() int { return 16*len(p.best) + p.kept.Size() + p.spare.Size() } // with the result

func (p *pick) reset() {
	p.best, p.live = p.best[:0], 0
	p.kept.Reset()
	p.spare.Reset()
}
