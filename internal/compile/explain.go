package compile

import (
	"fmt"
	"strings"
	"time"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/internal/physical"
	"github.com/spillway/spillway/memory"
)

// runSummary is what a run leaves for EXPLAIN ANALYZE.
type runSummary struct {
	profiles           map[*physical.Node]*exec.Profile
	batchSize, drivers int
	peak               int64
}

// Explain returns the plan as lines of text, an operator above its inputs and a
// join's probe side before its build side. After Run it has their counters too.
func (p *Program) Explain() []string {
	lines := []string{fmt.Sprintf("Query: %d drivers, batches of %d rows", p.plan.Drivers, p.plan.BatchSize)}
	if r := p.run; r != nil {
		lines[0] = fmt.Sprintf("Query: %d drivers, batches of %d rows, peak memory %s", r.drivers, r.batchSize, memory.FormatBytes(r.peak))
	}
	var add func(n *physical.Node, indent string)
	add = func(n *physical.Node, indent string) {
		lines = append(lines, fmt.Sprintf("%s%s  ~%.0f rows", indent, n.Op, n.Rows))
		if p.run != nil {
			lines = append(lines, indent+"  · "+p.describe(p.run.profiles[n]))
		}
		for _, input := range n.Inputs {
			add(input, indent+"  ")
		}
	}
	add(p.plan.Root, "")
	return lines
}

func (p *Program) describe(profile *exec.Profile) string {
	var b strings.Builder
	fmt.Fprintf(&b, "rows=%d, batches=%d, drivers=%d, time=%s, peak memory=%s",
		profile.Rows.Load(), profile.Batches.Load(), profile.Drivers.Load(),
		time.Duration(profile.Nanos.Load()).Round(time.Microsecond), memory.FormatBytes(profile.Memory.Peak()))
	for _, c := range profile.Counters() {
		fmt.Fprintf(&b, ", %s=%d", c.Name, c.Value)
	}
	if spilled := &profile.Spill; spilled.Pages.Load() > 0 {
		fmt.Fprintf(&b, ", spilled=%s, on disk=%s, codec=%s",
			memory.FormatBytes(spilled.RawBytes.Load()), memory.FormatBytes(spilled.StoredBytes.Load()), p.spill.Codec)
	}
	return b.String()
}
