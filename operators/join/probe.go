package join

import (
	"errors"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

var errSeveralRows = errors.New("a scalar subquery returned more than one row")

// verdict is what is known of the rows of a probe batch.
type verdict struct{ matched, unknown vector.Mask }

// prober is one driver's matching of probe batches against tables.
type prober struct {
	*output
	*seeker

	residual *expr.Filter
	test     *expr.Projection
	tested   []int // the columns that those two read, the probe side's first
	pair     vector.Batch
	gathered []vector.Buffer

	key                  vector.Batch
	probeRows, buildRows []uint32
	scratch, verdicts    vector.Mask
}

func newProber(l *exec.Local, h *Spec, built *buildSummary, emit exec.Emit) *prober {
	p := &prober{output: newOutput(l, h, built, emit), seeker: newSeeker(l)}
	conditions, both := h.Residual, slices.Concat(h.Probe.Columns, h.Build.Columns)
	if len(conditions) > 0 {
		p.residual = expr.NewFilter(conditions, both, l.Env())
	}
	if h.Test != nil {
		p.test = expr.NewProjection([]expr.Expr{h.Test}, both, l.Env())
		conditions = append(slices.Clip(conditions), h.Test)
	}
	for _, col := range expr.Columns(conditions...) {
		p.tested = append(p.tested, slices.Index(both, col))
	}
	p.pair.Cols, p.gathered = make([]*vector.Vector, len(both)), vector.NewBuffers(l.Account, len(p.tested))
	return p
}

// newVerdict returns the verdict of n rows of which nothing is known yet.
func (p *prober) newVerdict(n int) verdict {
	words := vector.MaskWords(n)
	p.verdicts = memory.Resize(p.local.Account, p.verdicts, 2*words)
	clear(p.verdicts)
	return verdict{p.verdicts[:words], p.verdicts[words:]}
}

// probe joins a batch with the only table that can hold its matches. Build rows
// that match are added to matched, if that is not nil.
func (p *prober) probe(t *table, in *vector.Batch, matched vector.Mask) error {
	v := p.newVerdict(in.Len)
	if err := p.match(t, in, v, matched); err != nil {
		return err
	}
	return p.probeAlone(in, v)
}

// match emits the pairs of a batch with one table, and adds to what is known of both sides.
//
// It walks all chains at once, a round at a time, so that their cache misses
// overlap and a row can leave as soon as its verdict is in.
func (p *prober) match(t *table, in *vector.Batch, v verdict, matched vector.Mask) error {
	p.key = vector.Batch{Len: in.Len, Cols: rows.Pick(p.key.Cols, in, p.Probe.Keys)}
	pending, cursors := p.seek(t, &p.key)
	mixed := t.mixed.Load()
	if !p.Pairs && !mixed && p.residual == nil && p.test == nil {
		setAll(v.matched, pending)
		markChains(matched, cursors, t.next)
		return nil
	}

	oneWillDo := !p.Pairs && matched == nil
	room := max(p.local.BatchSize(), 256)
	for round, depth := 0, 1; len(pending) > 0; round++ {
		if round > 0 {
			if err := p.local.Check(); err != nil {
				return err
			}
		}
		if len(pending) < room/8 && !oneWillDo {
			depth = room
		}
		depth = min(depth, max(room/len(pending), 1))
		var probeRows, buildRows []uint32
		probeRows, buildRows, pending, cursors = p.advance(t, pending, cursors, depth)
		inOrder := depth == 1 || t.next == nil
		if mixed {
			probeRows, buildRows = keep(probeRows, buildRows, p.sameKeys(t, &p.key, probeRows, buildRows))
		}
		probeRows, buildRows, err := p.judge(t, in, probeRows, buildRows, v)
		if err == nil {
			err = p.record(probeRows, buildRows, v, matched)
		}
		if err == nil && p.Pairs {
			err = p.pairs(in, probeRows, t.rows, buildRows, inOrder)
		}
		if err != nil {
			return err
		}
		if oneWillDo && len(pending) > 0 {
			open := p.maskFor(&p.scratch, len(pending))
			vector.GatherMask(open, v.matched, pending)
			open.Not(len(pending))
			pending, cursors = keep(pending, cursors, open)
			depth *= 2
		}
	}
	return nil
}

// advance takes up to depth candidates for each pending row. It returns them as
// pairs, and the rows that have more.
func (p *prober) advance(t *table, pending, cursors []uint32, depth int) (probeRows, buildRows, left, leftCursors []uint32) {
	if t.next == nil {
		return pending, cursors, nil, nil
	}
	a, room := p.local.Account, len(pending)*depth
	p.probeRows, p.buildRows = memory.Resize(a, p.probeRows, room), memory.Resize(a, p.buildRows, room)
	probeRows, buildRows = p.probeRows, p.buildRows
	if depth == 1 {
		copy(probeRows, pending)
		copy(buildRows, cursors)
		kernel.Gather(cursors, t.next, buildRows)
	} else {
		n, next := 0, t.next
		for i, row := range pending {
			at := cursors[i]
			for end := n + depth; n < end && at != noRow; n++ {
				probeRows[n], buildRows[n] = row, at
				at = next[at]
			}
			cursors[i] = at
		}
		probeRows, buildRows = probeRows[:n], buildRows[:n]
	}
	more := p.maskFor(&p.scratch, len(pending))
	kernel.InRange(more, cursors, 0, noRow-1)
	left, leftCursors = keep(pending, cursors, more)
	return probeRows, buildRows, left, leftCursors
}

// judge returns the pairs that pass the residual conditions and the test.
func (p *prober) judge(t *table, in *vector.Batch, probeRows, buildRows []uint32, v verdict) (keptProbe, keptBuild []uint32, err error) {
	if p.residual != nil && len(probeRows) > 0 {
		passed, err := p.residual.Select(p.assemble(t, in, probeRows, buildRows))
		if err != nil {
			return nil, nil, err
		}
		probeRows, buildRows = keep(probeRows, buildRows, passed)
	}
	if p.test != nil && len(probeRows) > 0 {
		result, err := p.test.Eval(p.assemble(t, in, probeRows, buildRows))
		if err != nil {
			return nil, nil, err
		}
		outcome, passed := result.Cols[0], p.maskFor(&p.scratch, len(probeRows))
		for i := range outcome.Nulls.All() {
			v.unknown.Set(int(probeRows[i]))
		}
		outcome.InRange(passed, vector.Bounds{Min: 1, Max: 1})
		passed.AndNot(outcome.Nulls)
		probeRows, buildRows = keep(probeRows, buildRows, passed)
	}
	return probeRows, buildRows, nil
}

// assemble gathers the columns that conditions read.
func (p *prober) assemble(t *table, in *vector.Batch, probeRows, buildRows []uint32) *vector.Batch {
	p.pair.Len = len(probeRows)
	for i, c := range p.tested {
		if c < len(in.Cols) {
			p.pair.Cols[c] = p.gathered[i].Gather(in.Cols[c], probeRows)
		} else {
			p.pair.Cols[c] = p.gathered[i].Gather(t.rows.Cols[c-len(in.Cols)], buildRows)
		}
	}
	return &p.pair
}

func (p *prober) record(probeRows, buildRows []uint32, v verdict, matched vector.Mask) error {
	if matched != nil {
		setAll(matched, buildRows)
	}
	if p.Probe.Alone == None && !p.Single {
		return nil
	}
	before := v.matched.Count()
	setAll(v.matched, probeRows)
	if p.Single && v.matched.Count() < before+len(probeRows) {
		return errSeveralRows
	}
	return nil
}

func setAll(m vector.Mask, rows []uint32) {
	for _, row := range rows {
		m.Set(int(row))
	}
}

// markChains adds whole chains to matched, and walks each only once.
func markChains(matched vector.Mask, heads, next []uint32) {
	switch {
	case matched == nil:
	case next == nil:
		setAll(matched, heads)
	default:
		for _, row := range heads {
			for ; row != noRow && !matched.Has(int(row)); row = next[row] {
				matched.Set(int(row))
			}
		}
	}
}
