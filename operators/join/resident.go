package join

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// probeTransform joins probe rows with the resident table, and sets aside those
// of the partitions that it lacks.
type probeTransform struct{ *Hash }

func (h probeTransform) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	c := newProbeConsumer(l, h.Hash, emit)
	if slices.Contains(h.isResident, false) {
		c.scatter = rows.NewScatter(l, h.Probe.types(), h.Probe.Keys, h.probed, h.stageSize)
		c.hasher, c.share.Account = l.NewHasher(), l.Account
		c.defersAll = !slices.Contains(h.isResident, true)
	}
	if c.matched == nil && c.scatter == nil {
		return exec.ConsumerFunc(c.Push) // nothing to hand over
	}
	return c
}

type probeConsumer struct {
	*Hash
	*prober
	matched vector.Mask // private until Close, so that drivers share no cache line

	scatter   *rows.Scatter
	defersAll bool
	hasher    *vector.Hasher
	keyCols   []*vector.Vector
	now       vector.Mask
	share     vector.BatchBuffer
}

func newProbeConsumer(l *exec.Local, h *Hash, emit exec.Emit) *probeConsumer {
	c := &probeConsumer{Hash: h, prober: newProber(l, &h.Spec, &h.seen, emit)}
	if h.resident.matched != nil {
		c.matched = memory.Alloc[uint64](l.Account, len(h.resident.matched))
		clear(c.matched)
	}
	return c
}

func (c *probeConsumer) Push(in *vector.Batch) error {
	if c.scatter == nil {
		return c.probe(c.resident, in, c.matched)
	}
	if c.defersAll {
		return c.scatter.Append(in)
	}
	now := c.maskFor(&c.now, in.Len)
	clear(now)
	c.keyCols = rows.Pick(c.keyCols, in, c.Probe.Keys)
	radix := c.built.Radix
	for row, hash := range c.hasher.Hash(c.keyCols, in.Len) {
		var bit uint64
		if c.isResident[radix.Of(hash)] {
			bit = 1
		}
		now[row>>6] |= bit << (uint(row) & 63)
	}
	if now.Any() {
		if err := c.probe(c.resident, c.share.Select(in, now), c.matched); err != nil {
			return err
		}
	}
	if now.Not(in.Len); !now.Any() {
		return nil
	}
	return c.scatter.Append(c.share.Select(in, now))
}

func (c *probeConsumer) Close() error {
	c.mu.Lock()
	c.resident.matched.Or(c.matched)
	c.mu.Unlock()
	if c.scatter == nil {
		return nil
	}
	return c.scatter.Flush()
}

// residentTail emits the resident table's rows that stand alone, and frees it.
type residentTail struct{ *Hash }

const tailMorselRows = 1 << 15

func (h residentTail) Open(*exec.Local) (int, error) {
	if h.resident == nil || h.Build.Alone == None {
		return 0, nil
	}
	return (h.resident.rows.Len + tailMorselRows - 1) / tailMorselRows, nil
}

func (h residentTail) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	out, t := newOutput(l, &h.Spec, &h.seen, emit), h.resident
	return func(morsel int) error {
		from := morsel * tailMorselRows
		return out.buildAlone(t, from, min(from+tailMorselRows, t.rows.Len))
	}
}

func (h residentTail) Close() {
	h.account.Close()
	if h.unclaim != nil {
		h.unclaim()
	}
	h.resident, h.unclaim = nil, nil
}
