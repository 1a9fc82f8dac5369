package aggregate

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
)

// merger is one driver's second phase.
type merger struct {
	local  *exec.Local
	reader *rows.Reader
	groups *groups
	emit   exec.Emit
	// fits is the rows at which a partition last outgrew the quota. Larger ones are split without trying.
	fits int
}

func (m *merger) mergeAll(parts *rows.Partitions, pass int64) error {
	for i := range parts.Lists {
		if err := m.merge(&parts.Lists[i], parts.Radix, pass); err != nil {
			return err
		}
	}
	return nil
}

// merge emits the groups of one of radix's partitions.
func (m *merger) merge(list *rows.List, radix rows.Radix, pass int64) error {
	total := list.Rows()
	if total == 0 && len(m.groups.spec.Keys) > 0 {
		return nil
	}
	m.local.Profile.Max("passes", pass)
	m.groups.reset(total)
	pages, read := list.Take(), 0
	for i, page := range pages {
		// Unlike the first phase, this has no stage beside its table until it splits.
		quota := m.local.Quota()
		outgrown := m.groups.outgrows(quota + quota/4)
		if outgrown {
			m.fits = read
		}
		if foreseen := i == 0 && m.fits > 0 && total > m.fits+m.fits/4; outgrown || foreseen {
			if next := radix.Next(int64(2*total/m.fits), rows.StageSize(quota)); next.Bits > 0 {
				return m.split(pages[i:], rows.NewPartitions(next), pass+1)
			}
		}
		read += page.Len()
		if err := m.reader.Drain(pages[i:i+1], m.groups.add); err != nil {
			return err
		}
	}
	return m.emit(m.groups.batch())
}

// split partitions the groups so far and the pages not yet read, and merges each part.
func (m *merger) split(unread []*spill.Page, parts *rows.Partitions, pass int64) error {
	l, done := m.local.Scope()
	spec := m.groups.spec
	scatter := rows.NewScatter(l, spec.outputTypes(), spec.Keys, parts, rows.StageSize(l.Quota()))
	var err error
	if m.groups.len() > 0 {
		err = scatter.Append(m.groups.batch())
	}
	if err == nil {
		err = m.reader.Drain(unread, scatter.Append)
	}
	if err == nil {
		err = scatter.Flush()
	}
	done()
	if err != nil {
		return err
	}
	return m.mergeAll(parts, pass)
}
