package storage

import (
	"unsafe"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// stage holds copies of the batches that will be one segment, each in the form
// it came in. Copying is all that Append does on its own goroutine.
type stage struct {
	account *memory.Account
	parts   [][]*vector.Vector // for each field
	blocks  [][]byte
	rows    int
	bytes   int

	layouts []vector.Layout
	buffer  vector.Buffer
}

func newStage(fields int, a *memory.Account) *stage {
	return &stage{
		account: a,
		parts:   make([][]*vector.Vector, fields),
		layouts: make([]vector.Layout, fields),
		buffer:  vector.Buffer{Account: a},
	}
}

// add copies b. A refusal of memory changes nothing.
func (s *stage) add(b *vector.Batch) error {
	size := 0
	for i, v := range b.Cols {
		stored, _ := s.split(i, v)
		s.layouts[i] = vector.Layout{}
		s.layouts[i].Include(&stored)
		size += s.layouts[i].Size()
	}
	block, err := memory.TryAlloc[byte](s.account, size)
	if err != nil {
		return err
	}
	s.blocks = append(s.blocks, block)
	copies := make([]vector.Vector, len(b.Cols))
	for i, v := range b.Cols {
		stored, dict := s.split(i, v)
		s.layouts[i].Put(block, 0, &stored, &s.buffer)
		copies[i] = s.layouts[i].View(block)
		copies[i].Type, copies[i].Dict = v.Type, dict
		block = block[s.layouts[i].Size():]

		if dict != nil && !dict.Lasting && dict != s.lastDictionary(i) {
			s.bytes += dict.Values.Size()
		}
		s.parts[i] = append(s.parts[i], &copies[i])
	}
	s.rows += b.Len
	s.bytes += size + len(copies)*int(unsafe.Sizeof(vector.Vector{}))
	return nil
}

// split returns v's codes, as plain integers, and its dictionary, if keeping
// that alive costs less than decoding. Otherwise it returns v.
func (s *stage) split(field int, v *vector.Vector) (stored vector.Vector, dict *vector.Dictionary) {
	stored = *v
	if d := v.Dict; d != nil && (d.Lasting || d.Len() <= v.Len || d == s.lastDictionary(field)) {
		stored.Type, stored.Dict, dict = vector.BigInt.Type(), nil, d
	}
	return stored, dict
}

func (s *stage) lastDictionary(field int) *vector.Dictionary {
	if parts := s.parts[field]; len(parts) > 0 {
		return parts[len(parts)-1].Dict
	}
	return nil
}

func (s *stage) reset() {
	for _, block := range s.blocks {
		memory.Free(s.account, block)
	}
	for i, parts := range s.parts {
		clear(parts)
		s.parts[i] = parts[:0]
	}
	clear(s.blocks)
	s.blocks, s.rows, s.bytes = s.blocks[:0], 0, 0
}
