package keys

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Runs finds where runs of equal keys start, in a stream of batches.
type Runs struct {
	account       *memory.Account
	last          *vector.BatchBuilder // the key of the row before the batch, if any
	comparer      *vector.Comparer
	earlier, next vector.Buffer
	same, column  vector.Mask
	starts        []uint32
}

// NewRuns returns a finder for keys of the given types.
func NewRuns(types []vector.Type, a *memory.Account) *Runs {
	return &Runs{
		account: a, last: vector.NewBatchBuilder(types, a), comparer: vector.NewComparer(a),
		earlier: vector.Buffer{Account: a}, next: vector.Buffer{Account: a},
	}
}

// Reset makes the next row start a run.
func (r *Runs) Reset() { r.last.Reset() }

// Starts returns the rows of keys that differ from the one before. It is valid until the next call.
func (r *Runs) Starts(keys *vector.Batch) []uint32 {
	pairs := keys.Len - 1
	r.same = memory.Resize(r.account, r.same, vector.MaskWords(pairs))
	r.column = memory.Resize(r.account, r.column, len(r.same))
	r.same.Fill(pairs)
	for _, v := range keys.Cols {
		r.comparer.Same(r.column, r.earlier.Slice(v, 0, pairs), r.next.Slice(v, 1, keys.Len))
		r.same.And(r.column)
	}
	r.same.Not(pairs)

	r.starts = memory.Resize(r.account, r.starts, keys.Len)
	n := 0
	if r.last.Len() == 0 || !vector.SameRows(r.last.Batch().Cols, 0, keys.Cols, 0) {
		r.starts[0], n = 0, 1
	}
	n += kernel.Rows(r.starts[n:], r.same, 1)
	r.last.Reset()
	r.last.AppendRange(keys, pairs, keys.Len)
	return r.starts[:n]
}
