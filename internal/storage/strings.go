package storage

import (
	"bytes"
	"math"
	"sort"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	// A segment's strings are coded if they have at most smallDictionary values,
	// or at most maxDictionary that occur minRepeats times on average, or no more
	// than a small dictionary of the column's other segments has, or if any of
	// those dictionaries holds them all.
	smallDictionary = 256
	maxDictionary   = 16 << 10
	minRepeats      = 4
	// maxFlatBytes stops a long string that arrived coded from being copied for every row.
	maxFlatBytes = 4 * maxSegmentBytes
)

func (e *encoder) encodeStrings(t vector.Type, parts []*vector.Vector, known []*vector.Dictionary) *column {
	rows := 0
	for _, part := range parts {
		rows += part.Len
	}
	limit := min(max(rows/minRepeats, smallDictionary), maxDictionary)
	reach := limit // how many strings a known dictionary might hold
	for _, d := range known {
		if d != nil {
			if limit = max(limit, min(d.Len(), maxDictionary)); d.Len() > limit && mayHold(d, parts) {
				reach = max(reach, d.Len())
			}
		}
	}
	if e.number(parts, rows, max(limit, reach)) {
		if d, codeOf, isKnown := e.chooseDictionary(t, known); isKnown || d.Len() <= limit {
			return e.encodeCodes(t, parts, d, codeOf)
		}
	}
	if c := e.encodeFlat(t, parts); c != nil {
		return c
	}
	e.number(parts, rows, math.MaxInt)
	d, codeOf, _ := e.chooseDictionary(t, known)
	return e.encodeCodes(t, parts, d, codeOf)
}

// mayHold looks up a few rows of each part, which spares most of the work when d lacks many.
func mayHold(d *vector.Dictionary, parts []*vector.Vector) bool {
	const step = 512
	for _, part := range parts {
		for row := 0; row < part.Len && part.Dict != d; row += step {
			if _, found := d.Search(part.Str(row)); !found && !part.Nulls.Has(row) {
				return false
			}
		}
	}
	return true
}

// number collects the distinct strings of parts, and sets e.codes to the number
// of each row's. It gives up as soon as there are more than limit.
func (e *encoder) number(parts []*vector.Vector, rows, limit int) bool {
	e.strings.reset(min(rows, limit))
	e.codes = memory.Resize(e.account, e.codes, rows)
	at := 0
	for _, part := range parts {
		if !e.strings.addAll(e.codes[at:at+part.Len], part) {
			return false
		}
		at += part.Len
	}
	return true
}

// encodeCodes makes a column of the rows in e.codes, whose numbers codeOf maps into d.
func (e *encoder) encodeCodes(t vector.Type, parts []*vector.Vector, d *vector.Dictionary, codeOf []uint32) *column {
	if len(codeOf) > 0 {
		kernel.Gather(e.codes, codeOf, e.codes)
	}
	e.numbers.Reset()
	for _, part := range parts {
		codes := e.codes[e.numbers.Len():][:part.Len]
		e.numbers.Append(&vector.Vector{Len: part.Len, Nulls: part.Nulls, Width: 4, Data: memory.Cast[byte](codes)})
	}
	c := e.encodeNumbers(vector.BigInt.Type())
	c.Type, c.Dict, c.summary = t, d, summary{rows: c.summary.rows, nulls: c.summary.nulls}
	return c
}

// encodeFlat returns nil if the column would pass maxFlatBytes.
func (e *encoder) encodeFlat(t vector.Type, parts []*vector.Vector) *column {
	var layout vector.Layout
	for _, part := range parts {
		layout.Include(e.buffer.Flat(part))
	}
	if layout.Size() > maxFlatBytes {
		return nil
	}
	block, at := memory.Alloc[byte](nil, layout.Size()), 0
	for _, part := range parts {
		layout.Put(block, at, part, &e.buffer)
		at += part.Len
	}
	c := &column{Vector: layout.View(block)}
	c.Type, c.summary = t, summary{rows: int64(c.Len), nulls: int64(c.Nulls.Count())}
	return c
}

// chooseDictionary returns the first of known that holds all of e.strings, or
// else a new one, and the code of each string.
func (e *encoder) chooseDictionary(t vector.Type, known []*vector.Dictionary) (_ *vector.Dictionary, codeOf []uint32, isKnown bool) {
	own, codeOf := newDictionary(t, e.strings.values())
	for _, d := range known {
		if d == nil || d.Len() < own.Len() {
			continue
		}
		if len(codeOf) == 0 {
			return d, nil, true
		}
		if codes := translate(own, d); codes != nil {
			kernel.Gather(codeOf, codes, codeOf)
			return d, codeOf, true
		}
	}
	return own, codeOf, false
}

// translate returns the code in to of each entry of from, or nil if one is missing.
// Each search starts where the last one ended, with steps that double.
func translate(from, to *vector.Dictionary) []uint32 {
	codes, low := make([]uint32, from.Len()), 0
	for i := range codes {
		compare := func(past int) int { return bytes.Compare(from.Values.Str(i), to.Values.Str(low+past)) }
		span := 1
		for low+span < to.Len() && compare(span-1) > 0 {
			low, span = low+span, 2*span
		}
		past, found := sort.Find(min(span, to.Len()-low), compare)
		if !found {
			return nil
		}
		codes[i], low = uint32(low+past), low+past+1
	}
	return codes
}

func newDictionary(t vector.Type, values *vector.Vector) (*vector.Dictionary, []uint32) {
	d, codes := vector.NewDictionary(values)
	d.Values.Type, d.Lasting = t, true
	return d, codes
}

// dictionariesOf returns the dictionaries of one field, each once, and whether
// all its values are coded. It leaves out those that only NULLs use, which may
// hold a made-up entry.
func dictionariesOf(segments []*segment, field int) (dicts []*vector.Dictionary, allCoded bool) {
	allCoded = true
	seen := map[*vector.Dictionary]bool{}
	for _, s := range segments {
		switch c := s.columns[field]; {
		case !c.summary.hasValues():
		case c.Dict == nil:
			allCoded = false
		case !seen[c.Dict]:
			seen[c.Dict] = true
			dicts = append(dicts, c.Dict)
		}
	}
	return dicts, allCoded
}

// largestDictionary returns the one of a field that is likeliest to hold new rows, or nil.
func largestDictionary(segments []*segment, field int) (largest *vector.Dictionary) {
	for _, s := range segments {
		c := s.columns[field]
		if c.Dict != nil && c.summary.hasValues() && (largest == nil || c.Dict.Len() > largest.Len()) {
			largest = c.Dict
		}
	}
	return largest
}

// union collects the entries of dicts in e.strings, unless they are more than maxDictionary.
func (e *encoder) union(dicts []*vector.Dictionary) bool {
	entries := 0
	for _, d := range dicts {
		if entries += d.Len(); d.Len() > maxDictionary {
			return false
		}
	}
	e.strings.reset(min(entries, maxDictionary))
	for _, d := range dicts {
		e.codes = memory.Resize(e.account, e.codes, d.Len())
		if !e.strings.addAll(e.codes, &d.Values) {
			return false
		}
	}
	return true
}

// commonDictionary returns one that holds all entries of dicts, or nil if they are too many.
func (e *encoder) commonDictionary(dicts []*vector.Dictionary) *vector.Dictionary {
	if len(dicts) == 1 {
		return dicts[0]
	}
	if len(dicts) == 0 || !e.union(dicts) {
		return nil
	}
	for _, d := range dicts {
		if d.Len() == e.strings.len() {
			return d
		}
	}
	d, _ := newDictionary(dicts[0].Values.Type, e.strings.values())
	return d
}
