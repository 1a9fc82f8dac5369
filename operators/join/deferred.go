package join

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// deferredTail joins the partitions that were not resident, each as a morsel.
type deferredTail struct{ *Hash }

func (h deferredTail) Open(*exec.Local) (int, error) { return len(h.isResident), nil }

func (h deferredTail) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	j := &partitionJoiner{Hash: h.Hash, prober: newProber(l, &h.Spec, &h.seen, emit), reader: rows.NewReader(l)}
	return func(i int) error {
		return j.join(&h.built.Lists[i], &h.probed.Lists[i], h.built.Radix, h.seen.rows, 1)
	}
}

func (h deferredTail) Close() {}

type partitionJoiner struct {
	*Hash
	*prober
	reader *rows.Reader
}

// join joins and frees one of radix's partitions, which was cut from parentRows build rows.
func (j *partitionJoiner) join(build, probe *rows.List, radix rows.Radix, parentRows int, pass int64) error {
	defer build.Free()
	defer probe.Free()
	if build.Rows() == 0 && !j.Probe.Alone.KeepsUnmatched() || probe.Rows() == 0 && !j.Build.Alone.KeepsUnmatched() {
		return nil
	}
	j.local.Profile.Max("passes", pass)
	quota, buildRows := min(j.local.Quota(), maxTableSize), build.Rows()
	need := footprint(build.Size(), buildRows)
	next := radix.Next(2*need/quota+1, rows.StageSize(quota))
	if need <= quota {
		return j.withTable(build, func(t *table) error {
			return j.reader.Drain(probe.Take(), func(in *vector.Batch) error { return j.probe(t, in, t.matched) })
		})
	}
	// A partition that kept nearly all of its parent's rows has one hot key, which no hash will split.
	if next.Bits == 0 || buildRows > parentRows-parentRows/8 {
		return j.joinBlocks(build.Take(), probe.Pages(), quota)
	}

	built, probed := rows.NewPartitions(next), rows.NewPartitions(next)
	if err := rows.Repartition(j.local, build.Take(), j.Build.types(), j.Build.Keys, built, rows.StageSize(quota)); err != nil {
		return err
	}
	if err := rows.Repartition(j.local, probe.Take(), j.Probe.types(), j.Probe.Keys, probed, rows.StageSize(quota)); err != nil {
		return err
	}
	for i := range built.Lists {
		if err := j.join(&built.Lists[i], &probed.Lists[i], next, buildRows, pass+1); err != nil {
			return err
		}
	}
	return nil
}

// joinBlocks runs all probe pages past each block of build pages that fits the quota.
func (j *partitionJoiner) joinBlocks(build, probe []*spill.Page, quota int64) error {
	// A probe row's verdict is in only after the last block. Until then each
	// batch keeps its own, unless the join has no use for verdicts.
	l, done := j.local.Scope()
	defer done()
	var verdicts vector.Mask
	keepsVerdicts := j.Probe.Alone != None || j.Single
	for len(build) > 0 {
		var block rows.List
		for ; len(build) > 0 && footprint(block.Size(), block.Rows()) < quota-quota/4; build = build[1:] {
			err := j.reader.Page(build[0], func(b *vector.Batch) error {
				block.Adopt(build[0], b)
				return nil
			})
			if err != nil {
				return err
			}
		}
		j.local.Profile.Add("blocks", 1)
		err := j.withTable(&block, func(t *table) error {
			at := 0
			return j.reader.Scan(probe, func(in *vector.Batch) error {
				words := vector.MaskWords(in.Len)
				if missing := at + 2*words - len(verdicts); missing > 0 {
					verdicts = memory.Extend(l.Account, verdicts, missing)
					clear(verdicts[at:])
				}
				v := verdict{verdicts[at:][:words], verdicts[at+words:][:words]}
				if keepsVerdicts {
					at += 2 * words
				}
				if err := j.match(t, in, v, t.matched); err != nil || len(build) > 0 {
					return err
				}
				return j.probeAlone(in, v)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withTable indexes and empties a list, lets probe use the table, and emits its rows that stand alone.
func (j *partitionJoiner) withTable(list *rows.List, probe func(*table) error) error {
	l, done := j.local.Scope()
	defer done()
	t, err := newTable(l, j.Hash, list, l.Account, false)
	if err != nil {
		return err
	}
	if err := probe(t); err != nil || j.Build.Alone == None {
		return err
	}
	return j.buildAlone(t, 0, t.rows.Len)
}
