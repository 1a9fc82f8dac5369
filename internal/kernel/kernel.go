// Package kernel holds the engine's inner loops over plain slices.
//
// A mask is a []uint64 with bit i%64 of word i/64 for row i. A kernel that
// writes a mask for n rows overwrites exactly (n+63)/64 words and leaves the
// bits past n zero; a mask that a kernel reads must have those bits zero.
//
// Integer arithmetic wraps. The destination may be the same slice as an input
// whose elements have the same size. The first input sets the number of rows,
// and a kernel panics if another slice is too short for them.
package kernel

// Lane is the type of a column's stored values.
type Lane interface {
	uint8 | uint16 | uint32 | uint64
}

// Level names the instruction set in use: "avx512", "avx2" or "go".
func Level() string { return "go" }
