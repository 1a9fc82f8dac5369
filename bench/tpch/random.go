package tpch

import (
	"hash/fnv"
	"math/bits"

	"github.com/spillway/spillway/vector"
)

// stream is a sequence of random numbers that can be read at any position.
type stream uint64

// newStream returns the stream of a name, usually a column's.
func newStream(name string) stream {
	h := fnv.New64a()
	h.Write([]byte(name))
	return stream(h.Sum64())
}

// at returns the stream's number at a position, by the SplitMix64 function.
func (s stream) at(position int64) dice {
	x := uint64(s) + uint64(position)*0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return dice(x ^ x>>31)
}

// dice are 64 random bits, to be spent on a few choices.
type dice uint64

// roll returns a number below n. The rolls of one dice are independent while
// the product of their n stays far below 2^64.
func (d *dice) roll(n int) int {
	choice, rest := bits.Mul64(uint64(*d), uint64(n))
	*d = dice(rest)
	return int(choice)
}

// uniform gives each row a random integer within bounds.
type uniform struct {
	stream stream
	min    int64
	count  uint64
}

func newUniform(name string, lo, hi int64) uniform {
	return uniform{newStream(name), lo, uint64(hi - lo + 1)}
}

func (u uniform) bounds() vector.Bounds { return between(u.min, u.min+int64(u.count)-1) }

func (u uniform) at(row int64) int64 {
	offset, _ := bits.Mul64(uint64(u.stream.at(row)), u.count)
	return u.min + int64(offset)
}

func (u uniform) fill(dst, rows []int64) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = u.at(row)
	}
}

// addTo adds each row's integer to dst.
func (u uniform) addTo(dst, rows []int64) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] += u.at(row)
	}
}

func between(lo, hi int64) vector.Bounds { return vector.Bounds{Min: lo, Max: hi} }
