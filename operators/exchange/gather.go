// Package exchange moves batches between drivers, through bounded buffers.
package exchange

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// maxHeld is the most bytes that a Gather holds for each driver.
const maxHeld = 8 << 20

// Gather is the transform that makes parallel drivers emit as one: a batch at a
// time, in the order of their morsels.
//
// It has no goroutine of its own. The driver with the earliest unfinished morsel
// has the turn, and emits without copying. The others leave copies, for
// themselves or for whoever has the turn when their morsel's comes, and wait
// once too much is held.
type Gather struct {
	mu      sync.Mutex
	turn    int64
	early   map[int64][]*spill.Page // of the morsels that ended before their turn
	held    int64
	changed chan struct{} // closed when the turn moves; nil if nobody waits
}

// NewConsumer implements exec.Transform.
func (g *Gather) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	return &gatherer{
		Gather: g, local: l, emit: emit, reader: rows.NewReader(l), pages: l.NewPageWriter(),
		limit: min(l.Quota()/2, maxHeld) * int64(l.Drivers()),
	}
}

type gatherer struct {
	*Gather
	local  *exec.Local
	emit   exec.Emit
	limit  int64
	reader *rows.Reader
	pages  *spill.Writer
	copies []*spill.Page // of the current morsel
}

// pageOverhead makes a page count even if its rows take no room.
const pageOverhead = 1 << 10

func weight(p *spill.Page) int64 { return int64(p.Size()) + pageOverhead }

func (g *gatherer) Push(b *vector.Batch) error {
	hasTurn, err := g.awaitTurnOrRoom()
	if err != nil {
		return err
	}
	if hasTurn {
		if err := g.emitCopies(); err != nil {
			return err
		}
		return g.emit(b)
	}
	page, err := g.pages.NewPage(b)
	if err != nil {
		return err
	}
	g.copies = append(g.copies, page)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held += weight(page)
	return nil
}

func (g *gatherer) awaitTurnOrRoom() (hasTurn bool, err error) {
	for {
		g.mu.Lock()
		if hasTurn = g.hasTurn(); hasTurn || g.held < g.limit {
			g.mu.Unlock()
			return hasTurn, nil
		}
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		changed := g.changed
		g.mu.Unlock()
		if _, err := exec.Wait(g.local.Driver, changed); err != nil {
			return false, err
		}
	}
}

func (g *gatherer) hasTurn() bool {
	current, first := g.local.Morsel()
	g.turn = max(g.turn, first) // earlier sources need not have led here
	return g.turn == current
}

func (g *gatherer) EndMorsel() error {
	g.mu.Lock()
	if !g.hasTurn() {
		if g.early == nil {
			g.early = map[int64][]*spill.Page{}
		}
		current, _ := g.local.Morsel()
		g.early[current], g.copies = g.copies, nil
		g.mu.Unlock()
		return nil
	}
	for ended := true; ended; {
		g.mu.Unlock()
		if err := g.emitCopies(); err != nil {
			return err
		}
		g.mu.Lock()
		g.turn++
		g.copies, ended = g.early[g.turn]
		delete(g.early, g.turn)
		if g.changed != nil {
			close(g.changed)
			g.changed = nil
		}
	}
	g.mu.Unlock()
	return nil
}

func (g *gatherer) emitCopies() error {
	if len(g.copies) == 0 {
		return nil
	}
	copies, freed := g.copies, int64(0)
	for _, p := range copies {
		freed += weight(p)
	}
	g.copies = nil
	err := g.reader.Drain(copies, g.emit)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held -= freed
	return err
}

// Funnel is the transform that makes drivers emit one at a time, in any order.
// It stands in for a Gather after a Queue, whose morsels end only together.
type Funnel chan struct{}

// NewFunnel returns an open funnel.
func NewFunnel() Funnel { return make(Funnel, 1) }

// NewConsumer implements exec.Transform.
func (f Funnel) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	return exec.ConsumerFunc(func(b *vector.Batch) error {
		if err := exec.Send(l.Driver, f, struct{}{}); err != nil {
			return err
		}
		err := emit(b)
		if err == nil { // after an error, the pipeline stops and nobody else may emit
			<-f
		}
		return err
	})
}
