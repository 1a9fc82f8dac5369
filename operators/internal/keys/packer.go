// Package keys turns the key columns of joins and aggregations into machine words.
package keys

import (
	"math/bits"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Field is the bits of a word that stand for one column.
type Field struct {
	vector.Bounds      // the integers that it can hold
	Nullable      bool // zero then stands for NULL
}

// Bits returns the field's width, which may be 65.
func (f Field) Bits() int {
	top, carry := f.Span(), uint64(0)
	if f.Nullable {
		top, carry = bits.Add64(top, 1, 0)
	}
	return max(bits.Len64(top), 65*int(carry))
}

// Holds reports whether f can stand for all that other can.
func (f Field) Holds(other Field) bool {
	return f.Contains(other.Bounds) && (f.Nullable || !other.Nullable)
}

// Bits returns the width of a word of fields.
func Bits(fields []Field) (total int) {
	for _, f := range fields {
		total += f.Bits()
	}
	return total
}

// Packer packs narrow or coded columns into words, so that rows are equal, NULLs
// included, exactly when their words are. The zero Packer uses the Go heap.
type Packer struct {
	Account *memory.Account

	words   []uint64
	offsets []uint32
}

// Pack returns a word for each of n rows, valid until the next call. The fields
// take at most 64 bits. A row with a value that its field can't hold gets any word.
func (p *Packer) Pack(fields []Field, cols []*vector.Vector, n int) []uint64 {
	p.words = memory.Resize(p.Account, p.words, n)
	words := p.words
	clear(words)
	shift := uint(0)
	for c, f := range fields {
		v, width := cols[c], uint(f.Bits())
		if width == 0 {
			continue
		}
		add := uint64(v.Base - f.Min)
		if f.Nullable {
			add++
		}
		pack(words, v, add, shift)
		if f.Nullable {
			for row := range v.Nulls.All() {
				words[row] &= 1<<shift - 1
			}
		}
		shift += width
	}
	return words
}

// Pack32 is Pack for fields that take at most 32 bits.
func (p *Packer) Pack32(fields []Field, cols []*vector.Vector, n int) []uint32 {
	p.offsets = memory.Resize(p.Account, p.offsets, n)
	if len(fields) == 1 && !fields[0].Nullable {
		cols[0].OffsetsInto(p.offsets, fields[0].Min)
	} else {
		kernel.Widen32(p.offsets, p.Pack(fields, cols, n), 0)
	}
	return p.offsets
}

func pack(words []uint64, v *vector.Vector, add uint64, shift uint) {
	switch v.Width {
	case 0:
		for i := range words {
			words[i] |= add << shift
		}
	case 1:
		kernel.Pack(words, v.Data, add, shift)
	case 2:
		kernel.Pack(words, vector.Lanes[uint16](v), add, shift)
	case 4:
		kernel.Pack(words, vector.Lanes[uint32](v), add, shift)
	default:
		kernel.Pack(words, vector.Lanes[uint64](v), add, shift)
	}
}
