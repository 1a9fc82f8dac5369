package order

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// top is what a driver of a top-K adds to a sort. Whenever enough rows have
// gathered it keeps the first K, and from then on drops at once the rows whose
// first key comes after the last of those.
type top struct {
	*Sort
	spare *vector.BatchBuilder
	last  *vector.Value // nil until there have been K rows

	comparer *vector.Comparer
	bound    vector.Buffer
	mask     vector.Buffer
	kept     vector.BatchBuffer
}

func newTop(l *exec.Local, s *Sort) *top {
	a := l.Account
	return &top{
		Sort: s, spare: vector.NewBatchBuilder(s.Types, a), comparer: vector.NewComparer(a),
		bound: vector.Buffer{Account: a}, mask: vector.Buffer{Account: a}, kept: vector.BatchBuffer{Account: a},
	}
}

// isDue reports whether sorting that many rows is repaid by those it drops.
func (t *top) isDue(rows int) bool { return int64(rows-128)/2 >= t.Keep }

// cut returns a builder of the listed rows, which are the first K of all.
func (t *top) cut(all *vector.BatchBuilder, order []uint32) *vector.BatchBuilder {
	first := t.spare
	first.Reset()
	first.Append(t.kept.Gather(all.Batch(), order))
	t.spare = all
	t.last = new(first.Batch().Cols[t.Keys[0].Column].Value(first.Len() - 1))
	t.publish(*t.last)
	return first
}

func (t *top) contenders(in *vector.Batch) *vector.Batch {
	key := t.Keys[0]
	if t.last == nil || t.last.Null && !key.NullsFirst {
		return in
	}
	v, keep := in.Cols[key.Column], t.mask.NewMask(in.Len)
	if !t.last.Null {
		earlier, later := t.bound.Constant(*t.last, in.Len), v
		if key.Descending {
			earlier, later = later, earlier
		}
		t.comparer.Less(keep, earlier, later)
		keep.Not(in.Len)
	}
	if key.NullsFirst {
		keep.Or(v.Nulls)
	} else {
		keep.AndNot(v.Nulls)
	}
	return t.kept.Select(in, keep)
}

// publish tells the scans of a threshold, unless another driver has told of a better one.
func (t *top) publish(last vector.Value) {
	x, narrow := last.Num.Int64()
	if t.Threshold == nil || last.Null || last.Type.IsString() || !narrow {
		return
	}
	key, bounds, worse := t.Keys[0], runtimefilter.Everything, 1
	if key.Descending {
		bounds.Min, worse = x, -1
	} else {
		bounds.Max = x
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.published == nil || t.published.Compare(last) == worse {
		t.published = &last
		t.Threshold.Publish(runtimefilter.Range(bounds, key.NullsFirst))
	}
}
