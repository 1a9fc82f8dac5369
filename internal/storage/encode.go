package storage

import (
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// encoder makes columns out of parts: vectors in any form, to be taken one after
// another. It is the reusable room of one goroutine.
type encoder struct {
	account *memory.Account
	numbers *vector.Builder
	strings stringSet
	codes   []uint32
	seen    []uint8
	buffer  vector.Buffer
	hasher  vector.Hasher
}

func newEncoder(a *memory.Account) *encoder {
	return &encoder{
		account: a,
		numbers: vector.NewBuilder(vector.DecimalType(vector.MaxPrecision, 0), a),
		strings: stringSet{account: a},
		buffer:  vector.Buffer{Account: a},
		hasher:  vector.Hasher{Account: a},
	}
}

// encode returns the rows of parts, at least one, as a column on the Go heap.
// Strings use the first of the known dictionaries that holds them all. Those may be nil.
func (e *encoder) encode(t vector.Type, parts []*vector.Vector, known ...*vector.Dictionary) *column {
	if t.IsString() {
		return e.encodeStrings(t, parts, known)
	}
	e.numbers.Reset()
	for _, part := range parts {
		e.numbers.Append(part)
	}
	return e.encodeNumbers(t)
}

// encodeNumbers makes a column of the builder's rows, which it overwrites.
func (e *encoder) encodeNumbers(t vector.Type) *column {
	v := *e.numbers.Vector()
	v.Type = t
	c := &column{summary: summary{rows: int64(v.Len), nulls: int64(v.Nulls.Count())}}
	if c.summary.nulls == 0 {
		v.Nulls = nil
	}
	if v.IsWide() {
		wide := memory.Cast[vector.Int128](v.Data)
		coverNulls(wide, v.Nulls)
		if ints, ok := narrowInPlace(wide); ok {
			v.Width, v.Data = 8, memory.Cast[byte](ints)
		}
	}
	if !v.IsWide() {
		ints := memory.Cast[int64](v.Data)
		coverNulls(ints, v.Nulls)
		c.zones = zonesOf(ints)
		if v.Nulls == nil {
			c.summary.order = orderOf(ints)
		}
	}
	c.Vector = *vector.Compact(&v)
	c.summary.narrow, c.summary.bounds = !v.IsWide(), c.Bounds
	return c
}

// coverNulls gives each NULL the value of another row, of its own zone if it
// can, so that what lay under it widens no bounds.
func coverNulls[T any](values []T, nulls vector.Mask) {
	if nulls == nil {
		return
	}
	cover, _ := firstValue(values, nulls)
	for from := 0; from < len(values); from += source.ZoneRows {
		zone := values[from:min(from+source.ZoneRows, len(values))]
		zoneNulls := nulls[from/64:][:vector.MaskWords(len(zone))]
		if x, ok := firstValue(zone, zoneNulls); ok {
			cover = x
		}
		for i := range zoneNulls.All() {
			zone[i] = cover
		}
	}
}

func firstValue[T any](values []T, nulls vector.Mask) (x T, ok bool) {
	for i := range values {
		if !nulls.Has(i) {
			return values[i], true
		}
	}
	return x, false
}

// narrowInPlace overwrites the front of wide with its values in 64 bits, if they all fit.
func narrowInPlace(wide []vector.Int128) ([]int64, bool) {
	for _, x := range wide {
		if _, ok := x.Int64(); !ok {
			return nil, false
		}
	}
	ints := memory.Cast[int64](wide)[:len(wide)]
	for i := range wide {
		ints[i] = int64(wide[i].Lo)
	}
	return ints, true
}

func zonesOf(ints []int64) []vector.Bounds {
	zones := make([]vector.Bounds, 0, (len(ints)+source.ZoneRows-1)/source.ZoneRows)
	for zone := range slices.Chunk(ints, source.ZoneRows) {
		lo, hi := kernel.MinMax(zone)
		zones = append(zones, vector.Bounds{Min: lo, Max: hi})
	}
	return zones
}

// observe adds a column's values to s. It adds all of a coded column's
// dictionary, since some row of the table holds each entry.
func (e *encoder) observe(s *sketch, c *column) {
	v := &c.Vector
	switch {
	case !c.summary.hasValues():
		return
	case v.Dict != nil:
		v = &v.Dict.Values
	case v.IsNarrow() && v.Width <= 2 && v.Span() < uint64(v.Len/4):
		v = e.distinctValues(v)
	}
	for from := 0; from < v.Len; from += source.ZoneRows {
		zone := e.buffer.Slice(v, from, min(from+source.ZoneRows, v.Len))
		hashes := e.hasher.Hash([]*vector.Vector{zone}, zone.Len)
		if zone.Nulls != nil {
			zone.Nulls.Not(zone.Len)
			hashes = hashes[:kernel.Compress(hashes, hashes, zone.Nulls)]
		}
		s.add(hashes)
	}
}

// distinctValues lists the values of a column with lanes of at most two bytes,
// which is quicker than hashing each row.
func (e *encoder) distinctValues(v *vector.Vector) *vector.Vector {
	e.seen = memory.Resize(e.account, e.seen, int(v.Span())+1)
	clear(e.seen)
	e.seen[0] = 1
	if v.Width == 2 {
		mark(e.seen, vector.Lanes[uint16](v))
	} else {
		mark(e.seen, v.Data)
	}
	e.numbers.Reset()
	for offset, seen := range e.seen {
		if seen != 0 {
			e.numbers.AppendInt(v.Min + int64(offset))
		}
	}
	return e.numbers.Vector()
}

func mark[T kernel.Lane](seen []uint8, lanes []T) {
	for _, lane := range lanes {
		seen[lane] = 1
	}
}
