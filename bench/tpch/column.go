package tpch

import (
	"math"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

var (
	intType     = vector.Int.Type()
	bigintType  = vector.BigInt.Type()
	decimalType = vector.DecimalType(15, 2)
	dateType    = vector.Date.Type()
	varcharType = vector.Varchar.Type()
)

// column is a field, what is known of its values, and the way to make them.
type column struct {
	vector.Field
	stats    source.ColumnStats
	generate func(b *buffer, rows []int64) *vector.Vector
}

// buffer is one reader's room for one column.
type buffer struct {
	vector.Buffer
	flat    vector.Vector
	offsets []uint32
	text    []byte
}

// filler writes an integer for each row number.
type filler func(dst, rows []int64)

// integers returns a column of any type but the strings. All that fill writes must lie within bounds.
func integers(name string, t vector.Type, bounds vector.Bounds, fill filler) column {
	return column{
		Field: vector.Field{Name: name, Type: t},
		stats: source.ColumnStats{Distinct: int64(bounds.Span()) + 1, Range: &bounds, Bounds: &bounds},
		generate: func(b *buffer, rows []int64) *vector.Vector {
			v, ints := b.NewInts(t, len(rows))
			fill(ints, rows)
			v.Bounds = bounds
			return v
		},
	}
}

// drawn returns the column of u's integers.
func drawn(name string, t vector.Type, u uniform) column {
	return integers(name, t, u.bounds(), u.fill)
}

// random returns a column of integers from lo to hi on which no other depends.
func random(name string, t vector.Type, lo, hi int64) column {
	return drawn(name, t, newUniform(name, lo, hi))
}

// ascending marks a column of integers as sorted, with so many distinct values.
func (c column) ascending(distinct int64) column {
	c.stats.Sorted, c.stats.Distinct = true, distinct
	generate := c.generate
	c.generate = func(b *buffer, rows []int64) *vector.Vector {
		v := generate(b, rows)
		v.Bounds = between(v.Int(0), v.Int(v.Len-1))
		return v
	}
	return c
}

func (c column) unique() column {
	c.stats.Unique = true
	return c
}

// serial returns a key that counts rows from first on.
func serial(name string, t vector.Type, first, count int64) column {
	return integers(name, t, between(first, first+count-1), counter(first)).ascending(count).unique()
}

func counter(first int64) filler {
	return func(dst, rows []int64) {
		for i, row := range rows {
			dst[i] = first + row
		}
	}
}

// coded returns a column of strings from a list of distinct ones, in which fill chooses by position.
func coded(name string, list []string, fill filler) column {
	strs := vector.NewBuilder(varcharType, nil)
	for _, s := range list {
		strs.AppendBytes([]byte(s))
	}
	dict, codes := vector.NewDictionary(strs.Vector())
	dict.Lasting = true
	return column{
		Field: vector.Field{Name: name, Type: varcharType},
		stats: source.ColumnStats{Distinct: int64(len(list))},
		generate: func(b *buffer, rows []int64) *vector.Vector {
			v, ints := b.NewInts(varcharType, len(rows))
			fill(ints, rows)
			for i, position := range ints {
				ints[i] = int64(codes[position])
			}
			v.Dict, v.Bounds = dict, between(0, int64(len(list)-1))
			return v
		},
	}
}

// choice returns a column of strings drawn evenly from a list.
func choice(name string, list []string) column {
	return coded(name, list, newUniform(name, 0, int64(len(list)-1)).fill)
}

// manyValues is the distinct count of a column whose values seldom repeat.
const manyValues = math.MaxInt64

// written returns a column of strings of at most maxLen bytes, which appendRow spells out.
func written(name string, maxLen int, distinct int64, appendRow func(text []byte, row int64) []byte) column {
	return column{
		Field: vector.Field{Name: name, Type: varcharType},
		stats: source.ColumnStats{Distinct: distinct},
		generate: func(b *buffer, rows []int64) *vector.Vector {
			b.offsets = memory.Resize(b.Account, b.offsets, len(rows)+1)
			b.text = memory.Resize(b.Account, b.text, len(rows)*maxLen)
			text := b.text[:0]
			b.offsets[0] = 0
			for i, row := range rows {
				text = appendRow(text, row)
				b.offsets[i+1] = uint32(len(text))
			}
			b.flat = vector.FlatVector(varcharType, b.offsets, text)
			return &b.flat
		},
	}
}
