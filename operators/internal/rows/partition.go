package rows

import (
	"math/bits"
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// Radix picks a partition from a hash's upper half, leaving the lower to hash tables.
type Radix struct {
	Skip int // the leading bits, which earlier rounds have used
	Bits int
}

const (
	maxRadixBits = 10
	// minPageSize is the least that repays a page's bookkeeping and a read from disk.
	minPageSize  = 16 << 10
	maxStageSize = minPageSize << maxRadixBits
	// cachedStageSize is preferred, where it gives pages that are large enough.
	cachedStageSize = 4 << 20
)

// StageSize returns the bytes that a Scatter may collect when a driver can spare it quota.
func StageSize(quota int64) int { return int(min(quota/3, maxStageSize)) }

// Next returns the radix that cuts one of r's partitions into about that many
// parts, or fewer if a stage of stageSize bytes would give tiny pages. It has no
// bits if the hash is used up.
func (r Radix) Next(parts int64, stageSize int) Radix {
	skip := r.Skip + r.Bits
	wanted := bits.Len64(uint64(max(parts, 2) - 1))
	affordable := max(bits.Len(uint(stageSize/minPageSize))-1, 2)
	return Radix{Skip: skip, Bits: min(wanted, affordable, maxRadixBits, 32-skip)}
}

// Of returns the partition of a hash.
func (r Radix) Of(hash uint64) int { return int(hash << r.Skip >> (64 - r.Bits)) }

// Partitions is a list for each value of a radix.
type Partitions struct {
	Radix Radix
	Lists []List
}

// NewPartitions returns empty partitions.
func NewPartitions(r Radix) *Partitions { return &Partitions{r, make([]List, 1<<r.Bits)} }

// Scatter writes one driver's rows to the partitions of their keys' hashes.
//
// It collects rows in one stage and sorts them out when that is full, so that
// its memory depends neither on the number of partitions nor on skew.
type Scatter struct {
	stage
	local *exec.Local
	to    *Partitions
	keys  []int

	hasher   *vector.Hasher
	pages    *spill.Writer
	keyCols  []*vector.Vector
	part     []uint16
	order    []uint32
	ends     []uint32
	keySlice vector.BatchBuffer
	page     vector.BatchBuffer
}

// NewScatter returns a scatter on the listed columns, with a stage of stageSize bytes.
func NewScatter(l *exec.Local, types []vector.Type, keys []int, to *Partitions, stageSize int) *Scatter {
	s := &Scatter{
		local: l, to: to, keys: keys, hasher: l.NewHasher(), pages: l.NewPageWriter(), ends: make([]uint32, len(to.Lists)),
		keySlice: vector.BatchBuffer{Account: l.Account},
		page:     vector.BatchBuffer{Account: l.Account},
	}
	s.stage = newStage(l, types, min(stageSize, max(cachedStageSize, minPageSize*len(to.Lists))), s.write)
	return s
}

func (s *Scatter) write(b *vector.Batch) error {
	s.sortByPartition(b)
	// A hot key must not make a page that is too long to index.
	start, longest := uint32(0), max(s.limit/32, 256)
	for p, end := range s.ends {
		for rows := range slices.Chunk(s.order[start:end], longest) {
			if err := s.to.Lists[p].Write(s.pages, s.page.Gather(b, rows)); err != nil {
				return err
			}
		}
		start = end
	}
	return s.local.Check()
}

// sortByPartition lists b's rows in s.order, with each partition's end in s.ends.
func (s *Scatter) sortByPartition(b *vector.Batch) {
	const step = 2048 // keeps the hashes in the cache
	s.part = memory.Resize(s.local.Account, s.part, b.Len)
	s.order = memory.Resize(s.local.Account, s.order, b.Len)
	s.keyCols = Pick(s.keyCols, b, s.keys)
	keys := vector.Batch{Len: b.Len, Cols: s.keyCols}

	var counts [1 << maxRadixBits]uint32
	skip, drop := uint(s.to.Radix.Skip)&63, uint(64-s.to.Radix.Bits)&63
	for at, some := range s.keySlice.Parts(&keys, step) {
		part := s.part[at:][:some.Len]
		for i, hash := range s.hasher.Hash(some.Cols, some.Len) {
			p := uint16(hash<<skip>>drop) % (1 << maxRadixBits)
			part[i] = p
			counts[p]++
		}
	}
	sum := uint32(0)
	for p := range s.ends {
		counts[p], sum = sum, sum+counts[p]
		s.ends[p] = sum
	}
	order := s.order
	for row, p := range s.part {
		at := &counts[p%(1<<maxRadixBits)]
		order[*at] = uint32(row)
		*at++
	}
}

// Repartition moves pages' rows to partitions, through a stage of stageSize bytes.
func Repartition(l *exec.Local, pages []*spill.Page, types []vector.Type, keys []int, to *Partitions, stageSize int) error {
	l, done := l.Scope()
	defer done()
	scatter := NewScatter(l, types, keys, to, stageSize)
	if err := NewReader(l).Drain(pages, scatter.Append); err != nil {
		return err
	}
	return scatter.Flush()
}

// RepartitionAll is Repartition on all of the query's drivers.
func RepartitionAll(l *exec.Local, pages []*spill.Page, types []vector.Type, keys []int, to *Partitions, stageSize int) error {
	shares := min(len(pages), l.Drivers())
	return l.Parallel(shares, func(l *exec.Local) func(int) error {
		return func(i int) error {
			return Repartition(l, pages[i*len(pages)/shares:(i+1)*len(pages)/shares], types, keys, to, stageSize)
		}
	})
}
