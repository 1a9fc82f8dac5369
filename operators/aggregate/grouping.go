package aggregate

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// fewGroups is the most groups for which a masked pass over the batch for each
// beats one pass that adds to memory a row at a time.
const fewGroups = 16

// grouping says which group each row of a batch is in. It has up to three
// forms, and an accumulator uses the fastest that it knows.
type grouping struct {
	account      *memory.Account
	rows, groups int

	// Run i is the rows from starts[i], and is group first+i. Nil if rows are not in runs.
	starts []uint32
	first  int

	ids   []uint32 // nil until asked for, if rows are in runs
	masks []vector.Mask

	idRoom   []uint32
	maskRoom vector.Mask
}

var oneRun = []uint32{0}

func (g *grouping) setRuns(starts []uint32, first, rows int) {
	g.rows, g.groups = rows, first+len(starts)
	g.starts, g.first, g.ids, g.masks = starts, first, nil, g.masks[:0]
}

func (g *grouping) setIDs(ids []uint32, groups int) {
	if groups == 1 {
		g.setRuns(oneRun, 0, len(ids))
		return
	}
	g.rows, g.groups = len(ids), groups
	g.starts, g.ids, g.masks = nil, ids, g.masks[:0]
}

// keep makes g the grouping of the rows of all that are in mask, of which there are n.
func (g *grouping) keep(all *grouping, mask vector.Mask, n int) {
	if len(all.starts) == 1 {
		g.setRuns(oneRun, all.first, n)
		return
	}
	g.idRoom = memory.Resize(g.account, g.idRoom, all.rows)
	kernel.Compress(g.idRoom, all.groupIDs(), mask)
	g.setIDs(g.idRoom[:n], all.groups)
}

// groupIDs returns each row's group.
func (g *grouping) groupIDs() []uint32 {
	if g.ids != nil {
		return g.ids
	}
	g.idRoom = memory.Resize(g.account, g.idRoom, g.rows)
	g.ids = g.idRoom
	clear(g.ids)
	for _, start := range g.starts[1:] {
		g.ids[start] = 1
	}
	id := uint32(g.first)
	for i, step := range g.ids {
		id += step
		g.ids[i] = id
	}
	return g.ids
}

// groupMasks returns each group's rows, or nil if there are too many groups for that to pay.
func (g *grouping) groupMasks() []vector.Mask {
	if g.groups > fewGroups {
		return nil
	}
	if len(g.masks) == 0 {
		words := vector.MaskWords(g.rows)
		g.maskRoom = memory.Resize(g.account, g.maskRoom, g.groups*words)
		for id := range uint32(g.groups) {
			mask := g.maskRoom[int(id)*words:][:words]
			kernel.InRange(mask, g.groupIDs(), id, id)
			g.masks = append(g.masks, mask)
		}
	}
	return g.masks
}
