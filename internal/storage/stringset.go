package storage

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// stringSet numbers distinct strings in the order in which they first appear.
type stringSet struct {
	account *memory.Account
	limit   int
	slots   []slot   // open addressing, at most half full
	offsets []uint32 // string i is text[offsets[i]:offsets[i+1]]
	text    []byte
	out     vector.Vector

	// The numbers of one dictionary's entries, filled in as rows use them.
	dict    *vector.Dictionary
	numbers []uint32
	flat    vector.Buffer
}

type slot struct {
	tag uint32 // the top of the hash
	end uint32 // the string's number plus one; zero if the slot is free
}

// noNumber marks an entry not yet seen, or a string for which the set has no room.
const noNumber = math.MaxUint32

// entriesPerString bounds the dictionaries whose entries' numbers are remembered,
// so that a few rows of a large one cost little.
const entriesPerString = 16

// reset empties the set and makes room for limit strings.
func (s *stringSet) reset(limit int) {
	s.limit, s.dict, s.text = limit, nil, s.text[:0]
	s.slots = memory.Resize(s.account, s.slots, 2<<bits.Len(uint(limit-1)))
	clear(s.slots)
	s.offsets = memory.Resize(s.account, s.offsets, limit+1)[:1]
	s.offsets[0] = 0
}

func (s *stringSet) len() int { return len(s.offsets) - 1 }

// values returns the strings by number. They are valid until the set next changes.
func (s *stringSet) values() *vector.Vector {
	s.out = vector.FlatVector(vector.Varchar.Type(), s.offsets, s.text)
	return &s.out
}

// addAll sets dst to the number of each row of v, and zero for a NULL. It stops,
// and reports false, at the first string past the limit.
func (s *stringSet) addAll(dst []uint32, v *vector.Vector) bool {
	if v.Dict != nil {
		if v.Dict.Len() <= entriesPerString*s.limit {
			return s.addCoded(dst, v)
		}
		s.flat.Account = s.account
		v = s.flat.Flat(v)
	}
	ends, dst := v.Ends[:len(v.Starts)], dst[:len(v.Starts)]
	for i, start := range v.Starts {
		if v.Nulls.Has(i) {
			dst[i] = 0
		} else if dst[i] = s.add(v.Bytes[start:ends[i]]); dst[i] == noNumber {
			return false
		}
	}
	return true
}

func (s *stringSet) addCoded(dst []uint32, v *vector.Vector) bool {
	if s.dict != v.Dict {
		s.dict, s.numbers = v.Dict, memory.Resize(s.account, s.numbers, v.Dict.Len())
		for i := range s.numbers {
			s.numbers[i] = noNumber
		}
	}
	v.OffsetsInto(dst, 0)
	numbers, nulls := s.numbers, v.Nulls
	for i, code := range dst {
		if nulls.Has(i) {
			dst[i] = 0
			continue
		}
		if numbers[code] == noNumber {
			if numbers[code] = s.add(v.Dict.Values.Str(int(code))); numbers[code] == noNumber {
				return false
			}
		}
		dst[i] = numbers[code]
	}
	return true
}

func (s *stringSet) add(str []byte) uint32 {
	hash, mask := xxh3.Hash(str), uint64(len(s.slots)-1)
	tag, i := uint32(hash>>32), hash&mask
	for ; s.slots[i].end != 0; i = (i + 1) & mask {
		if found := s.slots[i]; found.tag == tag && string(s.text[s.offsets[found.end-1]:s.offsets[found.end]]) == string(str) {
			return found.end - 1
		}
	}
	if s.len() == s.limit {
		return noNumber
	}
	at := len(s.text)
	s.text = memory.Extend(s.account, s.text, len(str))
	copy(s.text[at:], str)
	s.offsets = append(s.offsets, uint32(len(s.text)))
	s.slots[i] = slot{tag, uint32(s.len())}
	return uint32(s.len() - 1)
}
