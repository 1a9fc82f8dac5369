package arrowconv

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowmem "github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

var errTooMuchText = errors.New("more than 2 GB of text in one column of an Arrow record: lower batch_size")

// Converter makes records of one schema. It is not safe for concurrent use.
type Converter struct {
	Schema *arrow.Schema

	scratch vector.Buffer
}

// Record copies a batch to the Go heap. The record shares nothing with the batch, and needs no release.
func (c *Converter) Record(b *vector.Batch) (arrow.Record, error) {
	cols := make([]arrow.Array, len(b.Cols))
	for i, v := range b.Cols {
		var err error
		if cols[i], err = c.array(c.Schema.Field(i).Type, v); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(c.Schema, cols, int64(b.Len)), nil
}

func (c *Converter) array(t arrow.DataType, v *vector.Vector) (arrow.Array, error) {
	if t.ID() == arrow.NULL {
		return array.NewNull(v.Len), nil
	}
	buffers := make([]*arrowmem.Buffer, 1, 3)
	nulls := v.Nulls.Count()
	if nulls > 0 {
		valid := slices.Clone(v.Nulls)
		valid.Not(v.Len)
		buffers[0] = buffer(valid)
	}
	if v.Type.IsString() {
		offsets, text, err := packStrings(c.scratch.Flat(v))
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, buffer(offsets), buffer(text))
	} else {
		buffers = append(buffers, c.values(t.ID(), v))
	}
	return array.MakeFromData(array.NewData(t, v.Len, buffers, nil, nulls, 0)), nil
}

// values returns the data buffer of a type of fixed width.
func (c *Converter) values(t arrow.Type, v *vector.Vector) *arrowmem.Buffer {
	switch t {
	case arrow.BOOL:
		truth := make(vector.Mask, vector.MaskWords(v.Len))
		v.InRange(truth, vector.Bounds{Min: 1, Max: 1})
		return buffer(truth)
	case arrow.INT8:
		return narrow[uint8](c.scratch.Int64s(v))
	case arrow.INT16:
		return narrow[uint16](c.scratch.Int64s(v))
	case arrow.INT32, arrow.DATE32:
		ints := make([]uint32, v.Len)
		v.OffsetsInto(ints, 0)
		return buffer(ints)
	case arrow.FLOAT32:
		return floats[float32](c.scratch.Int64s(v))
	case arrow.FLOAT64:
		return floats[float64](c.scratch.Int64s(v))
	case arrow.DECIMAL128:
		return buffer(slices.Clone(c.scratch.Int128s(v)))
	}
	ints := make([]int64, v.Len)
	v.WidenInto(ints, 0)
	return buffer(ints)
}

func narrow[T kernel.Lane](ints []int64) *arrowmem.Buffer {
	lanes := make([]T, len(ints))
	kernel.Narrow(lanes, ints, 0)
	return buffer(lanes)
}

func floats[T float32 | float64](encoded []int64) *arrowmem.Buffer {
	out := make([]T, len(encoded))
	for i, x := range encoded {
		out[i] = T(vector.DecodeFloat(x))
	}
	return buffer(out)
}

// packStrings lays the strings of a flat vector back to back.
func packStrings(v *vector.Vector) (offsets []int32, text []byte, err error) {
	offsets = make([]int32, v.Len+1)
	starts, ends, after := v.Starts[:v.Len], v.Ends[:v.Len], offsets[1:][:v.Len]
	size := 0
	for i, start := range starts {
		size += int(ends[i] - start)
		after[i] = int32(size)
	}
	switch {
	case size > math.MaxInt32:
		return nil, nil, errTooMuchText
	case size > 0 && v.IsContiguous():
		return offsets, slices.Clone(v.Bytes[starts[0]:][:size]), nil
	}
	text = make([]byte, 0, size)
	for i, start := range starts {
		text = append(text, v.Bytes[start:ends[i]]...)
	}
	return offsets, text, nil
}

func buffer[T any](s []T) *arrowmem.Buffer { return arrowmem.NewBufferBytes(memory.Cast[byte](s)) }
