package scan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// RowNumber, in Scan.Output, asks for the numbers by which Fetch finds the rows again.
const RowNumber = -1

// A row's number is its chunk's, and below rowBits its place there.
func rowBits(t source.Resident) uint {
	longest := 1
	for _, v := range t.Chunks(0) {
		longest = max(longest, v.Len)
	}
	return uint(bits.Len(uint(longest - 1)))
}

// Fetch is the transform that reads columns of a table by row numbers. Carrying
// only the numbers through joins and sorts leaves them less to copy and to spill.
type Fetch struct {
	Table source.Resident
	// Numbers is the input's column of them. Where it is NULL, so are the fetched columns.
	Numbers int
	Output  []Fetched
}

// Fetched is a field of the table or, if Field is negative, a column of the input.
type Fetched struct {
	Field, Column int
	Type          vector.Type
}

// NewConsumer implements exec.Transform.
func (f *Fetch) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	c := &fetcher{
		Fetch: f, local: l, emit: emit, rowBits: rowBits(f.Table), fields: make([]*field, len(f.Output)),
		part: vector.BatchBuffer{Account: l.Account}, widened: vector.Buffer{Account: l.Account},
	}
	c.out.Cols = make([]*vector.Vector, len(f.Output))
	for i, out := range f.Output {
		if out.Field >= 0 {
			c.fields[i] = newField(f.Table.Chunks(out.Field), out.Type, l.Account)
			c.text += c.fields[i].meanLength
		}
	}
	return c
}

type fetcher struct {
	*Fetch
	local   *exec.Local
	emit    exec.Emit
	rowBits uint
	fields  []*field // nil for a column of the input
	text    int      // in a row of them

	at      places
	part    vector.BatchBuffer
	widened vector.Buffer
	out     vector.Batch
}

// places are rows of a table's chunks, and which of them stand for no row.
type places struct {
	chunks, rows []uint32
	missing      vector.Mask
	oneChunk     bool
}

func (f *fetcher) Push(in *vector.Batch) error {
	for at := 0; at < in.Len; {
		part := f.part.Slice(in, at, at+f.local.RowsAtOnce(f.text, in.Len-at))
		at += part.Len
		f.locate(part.Cols[f.Numbers])
		for i, field := range f.fields {
			if field == nil {
				f.out.Cols[i] = part.Cols[f.Output[i].Column]
			} else {
				f.out.Cols[i] = field.fetch(&f.at)
			}
		}
		f.out.Len = part.Len
		if err := f.emit(&f.out); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetcher) locate(v *vector.Vector) {
	at, a := &f.at, f.local.Account
	at.chunks, at.rows, at.missing = memory.Resize(a, at.chunks, v.Len), memory.Resize(a, at.rows, v.Len), v.Nulls
	for i, number := range f.widened.Int64s(v) {
		at.chunks[i], at.rows[i] = uint32(number>>f.rowBits), uint32(number&(1<<f.rowBits-1))
	}
	for i := range v.Nulls.All() {
		at.chunks[i], at.rows[i] = 0, 0
	}
	at.oneChunk = !slices.ContainsFunc(at.chunks, func(chunk uint32) bool { return chunk != at.chunks[0] })
}

// field is one driver's means of reading a field at scattered rows.
type field struct {
	typ        vector.Type
	account    *memory.Account
	chunks     []*vector.Vector
	meanLength int
	hasNulls   bool
	// If the chunks' integers mean the same, lanes has their bounds and any dictionary.
	lanes *vector.Vector

	out     vector.Buffer
	strings [][]byte
	text    []byte
}

func newField(chunks []*vector.Vector, t vector.Type, a *memory.Account) *field {
	f := &field{typ: t, account: a, chunks: chunks, out: vector.Buffer{Account: a}}
	lanes := &vector.Vector{Bounds: chunks[0].Bounds, Dict: chunks[0].Dict}
	f.lanes = lanes
	for _, v := range chunks {
		if v.IsFlat() || v.IsWide() || v.Dict != lanes.Dict {
			f.lanes = nil
		}
		if t.IsString() {
			f.meanLength = max(f.meanLength, v.MeanLength())
		}
		lanes.Bounds, f.hasNulls = lanes.Union(v.Bounds), f.hasNulls || v.Nulls != nil
	}
	return f
}

func (f *field) fetch(at *places) *vector.Vector {
	if at.oneChunk {
		return f.out.GatherOrNull(f.chunks[at.chunks[0]], at.rows, at.missing)
	}
	var out *vector.Vector
	switch n := len(at.rows); {
	case f.lanes != nil:
		var ints []int64
		out, ints = f.out.NewInts(f.typ, n)
		out.Bounds, out.Dict = f.lanes.Bounds, f.lanes.Dict
		for i, chunk := range at.chunks {
			ints[i] = f.chunks[chunk].Int(int(at.rows[i]))
		}
	case f.typ.IsString():
		out = f.fetchStrings(at)
	default:
		var wide []vector.Int128
		out, wide = f.out.NewWide(f.typ, n)
		for i, chunk := range at.chunks {
			wide[i] = f.chunks[chunk].Int128(int(at.rows[i]))
		}
	}
	if f.hasNulls || at.missing != nil {
		out.Nulls = f.out.NewMask(out.Len)
		out.Nulls.Or(at.missing)
		for i := 0; f.hasNulls && i < out.Len; i++ {
			if f.chunks[at.chunks[i]].Nulls.Has(int(at.rows[i])) {
				out.Nulls.Set(i)
			}
		}
	}
	return out
}

// fetchStrings finds all strings, then touches all, then copies them, so that
// within each pass the cache misses overlap.
func (f *field) fetchStrings(at *places) *vector.Vector {
	f.strings = slices.Grow(f.strings[:0], len(at.rows))[:len(at.rows)]
	size := 0
	for i, chunk := range at.chunks {
		f.strings[i] = f.chunks[chunk].Str(int(at.rows[i]))
		size += len(f.strings[i])
	}
	if size > math.MaxUint32 {
		panic(vector.ErrTooMuchText)
	}
	f.text = memory.Resize(f.account, f.text, size)
	for _, s := range f.strings {
		if len(s) > 0 {
			f.text[0] = s[0] ^ s[len(s)-1]
		}
	}
	out, end := f.out.NewSpans(f.typ, len(f.strings), f.text), 0
	for i, s := range f.strings {
		out.Starts[i] = uint32(end)
		end += copy(f.text[end:], s)
		out.Ends[i] = uint32(end)
	}
	return out
}
