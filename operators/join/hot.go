package join

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
)

// hotTail shares among all drivers the deferred partitions that have so many of
// the probe rows that one driver would be left working alone. Their build rows
// become the resident table, and their probe pages are the morsels.
type hotTail struct {
	*Hash
	probe *rows.Source
}

// hotFactor is how many times the mean a hot partition's probe rows are.
const hotFactor = 2

func (h hotTail) Open(l *exec.Local) (int, error) {
	if h.probed == nil || !h.ShareHotPartitions || l.Drivers() == 1 {
		return 0, nil
	}
	total := 0
	for i := range h.probed.Lists {
		total += h.probed.Lists[i].Rows()
	}
	threshold, room := max(hotFactor*total/len(h.probed.Lists), total/(4*l.Drivers())), capacity(l)
	for i := range h.probed.Lists {
		build, probe := &h.built.Lists[i], &h.probed.Lists[i]
		if need := footprint(build.Size(), build.Rows()); probe.Rows() > threshold && need <= room {
			room -= need
			h.whole.Absorb(build)
			h.probe.List.Absorb(probe)
			l.Profile.Add("hot partitions", 1)
		}
	}
	if h.probe.List.Rows() == 0 {
		return 0, nil
	}
	h.account = l.Account.Sibling()
	if err := h.makeResident(l); err != nil {
		return 0, err
	}
	h.claim(l, 0)
	return h.probe.Open(l)
}

func (h hotTail) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	c := newProbeConsumer(l, h.Hash, emit)
	read := h.probe.NewReader(l, c.Push)
	return func(morsel int) error {
		if err := read(morsel); err != nil {
			return err
		}
		return c.Close()
	}
}

func (h hotTail) Close() {}
