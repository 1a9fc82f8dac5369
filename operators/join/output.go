package join

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// output assembles and emits one driver's rows of a join.
type output struct {
	*Spec
	built     *buildSummary
	emit      exec.Emit
	batchSize int

	out, picked   vector.Batch
	kept, fetched vector.BatchBuffer
	nulls         []vector.Buffer // for the side that is absent
	mark, flags   vector.Buffer
	part          vector.BatchBuffer
}

func newOutput(l *exec.Local, h *Spec, built *buildSummary, emit exec.Emit) *output {
	a := l.Account
	return &output{
		Spec: h, built: built, emit: emit, batchSize: l.BatchSize(),
		kept: vector.BatchBuffer{Account: a}, fetched: vector.BatchBuffer{Account: a}, part: vector.BatchBuffer{Account: a},
		nulls: vector.NewBuffers(a, len(h.Probe.Output)+len(h.Build.Output)),
		mark:  vector.Buffer{Account: a}, flags: vector.Buffer{Account: a},
	}
}

func (o *output) pick(in *vector.Batch, side *Side) *vector.Batch {
	o.picked = vector.Batch{Len: in.Len, Cols: rows.Pick(o.picked.Cols, in, side.Output)}
	return &o.picked
}

// pairs emits pairs of rows. If probeRows are inOrder, with none twice, and all
// there, the probe side's columns pass as they are.
func (o *output) pairs(in *vector.Batch, probeRows []uint32, built *vector.Batch, buildRows []uint32, inOrder bool) error {
	if len(probeRows) == 0 {
		return nil
	}
	probed := o.pick(in, &o.Probe)
	if !inOrder || len(probeRows) < in.Len {
		probed = o.kept.Gather(probed, probeRows)
	}
	o.out = vector.Batch{Len: len(probeRows), Cols: append(o.out.Cols[:0], probed.Cols...)}
	o.out.Cols = append(o.out.Cols, o.fetched.Gather(o.pick(built, &o.Build), buildRows).Cols...)
	return o.emit(&o.out)
}

// probeAlone emits the probe rows that their final verdict calls for. It overwrites v.
func (o *output) probeAlone(in *vector.Batch, v verdict) error {
	if o.NullAwareKey && o.built.nullKeys {
		v.unknown.Fill(in.Len)
	} else if o.NullAwareKey && o.built.rows > 0 {
		v.unknown.Or(in.Cols[o.Probe.Keys[0]].Nulls)
	}
	return o.alone(&o.Probe, in, v)
}

// buildAlone emits those of t's rows from from to to that their verdict calls for. from is a multiple of 64.
func (o *output) buildAlone(t *table, from, to int) error {
	step := (o.batchSize + 63) &^ 63
	for ; from < to; from += step {
		part := o.part.Slice(t.rows, from, min(from+step, to))
		matched := o.flags.NewMask(part.Len)
		copy(matched, t.matched[from/64:])
		if err := o.alone(&o.Build, part, verdict{matched: matched}); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) alone(side *Side, in *vector.Batch, v verdict) error {
	if side.Alone == None {
		return nil
	}
	kept := o.pick(in, side)
	if side.Alone == Unmatched {
		v.matched.Or(v.unknown)
		v.matched.Not(in.Len)
	}
	if side.Alone != Marked {
		if !v.matched.Any() {
			return nil
		}
		kept = o.kept.Select(kept, v.matched)
	}

	o.out = vector.Batch{Len: kept.Len, Cols: o.out.Cols[:0]}
	for _, s := range []*Side{&o.Probe, &o.Build} {
		if s == side {
			o.out.Cols = append(o.out.Cols, kept.Cols...)
			continue
		}
		for _, c := range s.Output {
			null := vector.NullValue(s.Columns[c].Type())
			o.out.Cols = append(o.out.Cols, o.nulls[len(o.out.Cols)].Constant(null, kept.Len))
		}
	}
	if side.Alone == Marked {
		if v.unknown.Any() {
			v.unknown.AndNot(v.matched)
		} else {
			v.unknown = nil
		}
		o.out.Cols = append(o.out.Cols, o.mark.Bools(v.matched, v.unknown, in.Len))
	}
	return o.emit(&o.out)
}
