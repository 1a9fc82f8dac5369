package aggregate

import (
	"math"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// top keeps one driver's groups near the K with the least MIN or the greatest MAX.
// Once K groups have reached some value, a row that falls short of it can neither
// lift its own group among the K nor be the result of one that is.
type top struct {
	account   *memory.Account
	k         int
	contends  *vector.Bounds // nil until there have been K groups
	survivors *vector.BatchBuilder
	dueAt     int // groups

	ranked []int64
	mask   vector.Buffer
	kept   vector.BatchBuffer
}

const minTopGroups = 1 << 12

func newTop(l *exec.Local, spec *Spec, k int) *top {
	a := l.Account
	return &top{
		account: a, k: k, survivors: vector.NewBatchBuilder(spec.outputTypes(), a), dueAt: max(4*k, minTopGroups),
		mask: vector.Buffer{Account: a}, kept: vector.BatchBuffer{Account: a},
	}
}

// contenders returns the rows of in whose value in a column still counts.
func (t *top) contenders(in *vector.Batch, column int) *vector.Batch {
	if t.contends == nil {
		return in
	}
	v, keep := in.Cols[column], t.mask.NewMask(in.Len)
	v.InRange(keep, *t.contends)
	keep.AndNot(v.Nulls)
	return t.kept.Select(in, keep)
}

// prune drops the groups that are out of the running, if there are enough to repay that.
func (t *top) prune(g *groups) error {
	if g.len() < t.dueAt {
		return nil
	}
	all := g.batch()
	column := len(all.Cols) - 1
	v := all.Cols[column]
	t.ranked = memory.Resize(t.account, t.ranked, v.Len)[:0]
	for row := range v.Len {
		if !v.Nulls.Has(row) {
			t.ranked = append(t.ranked, v.Int(row))
		}
	}
	if n := len(t.ranked); n >= t.k {
		slices.Sort(t.ranked)
		t.contends = &vector.Bounds{Min: math.MinInt64, Max: t.ranked[t.k-1]}
		if g.spec.Calls[0].Func == Max {
			t.contends = &vector.Bounds{Min: t.ranked[n-t.k], Max: math.MaxInt64}
		}
	}
	t.survivors.Reset()
	t.survivors.Append(t.contenders(all, column))
	t.dueAt = max(t.dueAt, 2*t.survivors.Len())
	g.reset(t.dueAt)
	return g.addPartial(t.survivors.Batch())
}
