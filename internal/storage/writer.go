package storage

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Batches of fewer rows than smallBatchRows are gathered before they are staged,
// so that a stream of single rows is not mostly bookkeeping.
const smallBatchRows = 256

var errFinished = errors.New("storage: the writer has committed or aborted")

// Writer adds rows to a table, all or none. One goroutine at a time may use it,
// and must end with Commit or Abort. After an error every call returns that error.
type Writer struct {
	table       *Table
	account     *memory.Account
	parallelism int
	maxBytes    int // of a stage, as memory allows
	sealRows    int
	sealBytes   int
	err         error

	slicer   vector.BatchBuffer
	small    *vector.BatchBuilder
	filling  *stage
	spare    *stage
	sealing  *sealing   // the segment being encoded, or nil
	encoders []*encoder // the first is for the caller's goroutine
	columns  []writerColumn
	segments []*segment
	ledger   ledger // what the writer has charged
}

// writerColumn is what a writer has learned of one field.
type writerColumn struct {
	sketch sketch
	// The table's largest dictionary when the writer started, and the last that it used.
	inherited, latest *vector.Dictionary
}

// NewWriter returns a writer that works on up to parallelism goroutines, the
// caller's included. Its buffers count against a until it commits or aborts.
func (t *Table) NewWriter(a *memory.Account, parallelism int) *Writer {
	a = a.Sibling()
	w := &Writer{
		table: t, account: a, parallelism: parallelism,
		maxBytes: maxSegmentBytes, sealRows: usualSegmentRows, sealBytes: maxSegmentBytes,
		slicer:   vector.BatchBuffer{Account: a},
		filling:  newStage(len(t.fields), a),
		encoders: []*encoder{newEncoder(a)},
		columns:  make([]writerColumn, len(t.fields)),
	}
	segments := t.current.Load().segments
	for i, f := range t.fields {
		if f.Type.IsString() {
			w.columns[i].inherited = largestDictionary(segments, i)
		}
	}
	return w
}

// LimitSegmentBytes seals segments at about n bytes, if that is less than the
// usual 16 MB. The writer's buffers then stay within about four times n.
func (w *Writer) LimitSegmentBytes(n int64) {
	w.maxBytes = int(min(max(n, 16<<10), maxSegmentBytes))
}

// SealAt seals each segment once it has so many rows or bytes, unless memory
// calls for less. Zero sets no bound.
func (w *Writer) SealAt(rows int, bytes int64) {
	w.sealRows, w.sealBytes = cmp.Or(rows, math.MaxInt), int(min(cmp.Or(bytes, maxSegmentBytes), maxSegmentBytes))
}

func (w *Writer) segmentBytes() int { return min(w.maxBytes, w.sealBytes) }

// maxRows keeps an encoder's room, which it needs for each row, in step with maxBytes.
func (w *Writer) maxRows() int { return min(w.maxBytes/32, w.sealRows) }

// Append adds the rows of b, which it borrows for the call. The columns must
// have the table's types.
func (w *Writer) Append(b *vector.Batch) error {
	if w.err == nil && b.Len > 0 {
		w.err = w.append(b)
	}
	return w.err
}

func (w *Writer) append(b *vector.Batch) error {
	if err := w.table.check(b); err != nil {
		return err
	}
	if b.Len >= smallBatchRows || w.filling.rows == 0 && w.small == nil {
		if err := w.stageSmall(); err != nil {
			return err
		}
		return w.stage(b)
	}
	if w.small == nil {
		types := make([]vector.Type, len(b.Cols))
		for i, f := range w.table.fields {
			types[i] = f.Type
		}
		w.small = vector.NewBatchBuilder(types, w.account)
	}
	w.small.Append(b)
	if w.small.Len() < 4*smallBatchRows && w.small.Size() < w.maxBytes/8 {
		return nil
	}
	return w.stageSmall()
}

func (t *Table) check(b *vector.Batch) error {
	if len(b.Cols) != len(t.fields) {
		return fmt.Errorf("the table has %d columns, but the rows have %d", len(t.fields), len(b.Cols))
	}
	for i, f := range t.fields {
		v := b.Cols[i]
		if v.Type.Kind != f.Type.Kind || v.Type.Scale != f.Type.Scale {
			return fmt.Errorf("column %q is %s, but its values are %s", f.Name, f.Type, v.Type)
		}
		if t.notNull[i] && v.Nulls.Any() {
			return fmt.Errorf("column %q is NOT NULL, but a value is NULL", f.Name)
		}
	}
	return nil
}

func (w *Writer) stageSmall() error {
	if w.small == nil || w.small.Len() == 0 {
		return nil
	}
	defer w.small.Reset()
	return w.stage(w.small.Batch())
}

// stage copies b, sealing a segment whenever the stage is full.
func (w *Writer) stage(b *vector.Batch) error {
	rowBytes := b.Size()/b.Len + 1
	for from := 0; from < b.Len; {
		fit := min(w.maxRows()-w.filling.rows, (w.segmentBytes()-w.filling.bytes)/rowBytes)
		to := min(from+max(fit, 1), b.Len)
		part := w.slicer.Slice(b, from, to)
		if refusal := w.filling.add(part); refusal != nil {
			// Encoding what is staged frees its memory.
			if err := w.flush(); err != nil {
				return err
			}
			if err := w.filling.add(part); err != nil {
				return err
			}
		}
		if to-from >= fit {
			if err := w.seal(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

// Commit makes the rows visible, all at once, after those of every earlier
// commit. If it fails the table is unchanged. Either way the writer is finished.
func (w *Writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if err := w.stageSmall(); err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.publish()
}

// Abort discards the rows that are not committed. It may follow Commit or Abort.
func (w *Writer) Abort() {
	if w.sealing != nil {
		w.sealing.cancel()
	}
	w.table.pool.Credit(w.ledger.bytes)
	w.account.Close()
	*w = Writer{table: w.table, err: errFinished}
}

// hold charges the pool for a new segment. A refusal changes nothing.
func (w *Writer) hold(s *segment) error {
	before := w.ledger.bytes
	w.ledger.add(s)
	err := w.table.pool.Charge(w.ledger.bytes - before)
	if err != nil {
		w.ledger.remove(s)
	}
	return err
}
