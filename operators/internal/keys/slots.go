package keys

import (
	"math/bits"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Slots is an open-addressing table from keys to numbers, probed linearly.
//
// A slot is one word: a tag above IDBits, and below them a number from 1 up, so
// that zero is an empty slot. The tag is the key itself where that packs into
// the spare bits, and then a hit needs no second look. Otherwise it is part of
// the key's hash, and the caller must compare the keys.
type Slots struct {
	Words  []uint64 // a power of two of them
	IDBits uint
}

// cachedSlots is the most slots that stay in a core's own cache.
const cachedSlots = 1 << 15

// SlotsFor returns how many slots to give n keys. Small tables are kept sparser,
// since there a probe's cost is its mispredicted branches, not its cache miss.
func SlotsFor(n int) int {
	slots := 1 << bits.Len(uint(max(n+n*2/3, 16)-1))
	return max(slots, min(4*slots, cachedSlots))
}

// IDMask returns the bits of a slot that hold its number.
func (s *Slots) IDMask() uint64 { return 1<<s.IDBits - 1 }

// Probes prepares one driver's batches for a search of Slots.
type Probes struct {
	Packer
	// Tags are shifted into place, and Starts are where to begin looking.
	Tags   []uint64
	Starts []uint32

	hasher *vector.Hasher
	hashes []uint64
}

// NewProbes returns room for one driver's probes.
func NewProbes(l *exec.Local) *Probes {
	return &Probes{Packer: Packer{Account: l.Account}, hasher: l.NewHasher()}
}

// Packed prepares keys whose tags are their words.
func (p *Probes) Packed(s *Slots, fields []Field, cols []*vector.Vector, n int) {
	words := memory.Cast[int64](p.Pack(fields, cols, n))
	p.hashes = memory.Resize(p.Account, p.hashes, n)
	kernel.Hash(p.hashes, words)
	kernel.Affine(words, words, 1<<s.IDBits, 0)
	p.Tags = memory.Cast[uint64](words)
	p.locate(s, p.hashes)
}

// Hashed prepares keys whose tags are their hashes.
func (p *Probes) Hashed(s *Slots, cols []*vector.Vector, n int) {
	p.Tags = p.hasher.Hash(cols, n)
	p.locate(s, p.Tags)
	tagBits := ^s.IDMask()
	for i := range p.Tags {
		p.Tags[i] &= tagBits
	}
}

func (p *Probes) locate(s *Slots, hashes []uint64) {
	p.Starts = memory.Resize(p.Account, p.Starts, len(hashes))
	starts, mask := p.Starts[:len(hashes)], uint32(len(s.Words)-1)
	for i, hash := range hashes {
		starts[i] = uint32(hash) & mask
	}
}

// Peek returns the slot at each start. Its loads don't depend on each other, so
// their cache misses overlap, which those of a search that branches do not.
func (p *Probes) Peek(s *Slots) []uint64 {
	p.hashes = memory.Resize(p.Account, p.hashes, len(p.Starts))
	kernel.Gather(p.hashes, s.Words, p.Starts)
	return p.hashes
}

// Find sets found[i] to the number in the first slot with row i's tag, or to
// zero. pending is room for as many rows.
func (p *Probes) Find(s *Slots, found, pending []uint32) {
	tags, starts, idMask := p.Tags, p.Starts, s.IDMask()
	peeked := p.Peek(s)
	tags, found, pending = tags[:len(peeked)], found[:len(peeked)], pending[:len(peeked)]

	// No branch depends on the data: a row stays pending by arithmetic.
	n := 0
	for i, slot := range peeked {
		id, goOn := examine(slot, tags[i], idMask)
		found[i], pending[n] = id, uint32(i)
		n += goOn
	}
	words, mask := s.Words, uint32(len(s.Words)-1)
	for step := uint32(1); n > 0; step++ {
		rows := pending[:n]
		n = 0
		for _, i := range rows {
			id, goOn := examine(words[(starts[i]+step)&mask], tags[i], idMask)
			found[i], pending[n] = id, i
			n += goOn
		}
	}
}

// examine returns a slot's number if it has the tag, and 1 if the search must go on.
func examine(slot, tag, idMask uint64) (id uint32, goOn int) {
	_, hit := bits.Sub64((slot^tag)&^idMask, 1, 0)
	_, used := bits.Sub64(0, slot, 0)
	return uint32(slot & idMask & -hit), int(used &^ hit)
}
