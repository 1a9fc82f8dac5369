package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

type integer interface{ Lane | int64 }

// eachLevel runs f under every instruction set that this CPU and build have.
func eachLevel[T interface{ Run(string, func(T)) bool }](t T, f func(T)) {
	best := level
	defer func() { level = best }()
	for level = portable; level <= best; level++ {
		t.Run(Level(), f)
	}
}

// A trial is one seeded call of a kernel on n rows.
type trial struct {
	*testing.T
	*rand.Rand
	n      int
	fences []fence // those not in use yet
	atEnd  bool    // whether slices end at a fence, or start at one
}

// A fence is memory between two pages that fault when touched.
type fence []byte

const fenceSize = 1 << 20

// eachTrial runs f at every level, for all short lengths and some long ones.
func eachTrial(t *testing.T, f func(*trial)) {
	fences := make([]fence, 6)
	for i := range fences {
		fences[i] = newFence(t)
	}
	lengths := []int{1023, 4096, 4097, 65536}
	for n := range 301 {
		lengths = append(lengths, n)
	}
	eachLevel(t, func(t *testing.T) {
		for _, n := range lengths {
			for seed := range 4 {
				f(&trial{t, rand.New(rand.NewPCG(uint64(n), uint64(seed))), n, fences, seed > 0})
			}
		}
	})
}

// fenced returns n values beside a fence. Those that end at one start at every
// alignment, as n varies.
func fenced[T integer](t *trial, n int, value func(i int) T) []T {
	memory := t.fences[0]
	t.fences = t.fences[1:]
	s := unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(memory)/int(unsafe.Sizeof(T(0))))
	if t.atEnd {
		s = s[len(s)-n:]
	}
	s = s[:n:n]
	for i := range s {
		s[i] = value(i)
	}
	return s
}

// draw returns a random value, often one near zero or a power of two.
func draw[T integer](t *trial) T {
	switch t.IntN(4) {
	case 0:
		return T(t.IntN(5) - 2)
	case 1:
		return T(1)<<(8<<t.IntN(4)-1) + T(t.IntN(3)-1)
	}
	return T(t.Uint64())
}

func random[T integer](t *trial, n int) []T {
	return fenced(t, n, func(int) T { return draw[T](t) })
}

// dirtyMask returns room for a kernel to write the trial's mask in.
func (t *trial) dirtyMask() []uint64 { return random[uint64](t, (t.n+63)/64) }

// randomMask returns a mask of some density, and the rows that it marks.
func (t *trial) randomMask() (mask []uint64, rows []int) {
	densities := []float64{0, 0.001, 0.02, 0.07, 0.17, 0.5, 0.98, 1}
	density := densities[t.IntN(len(densities))]
	mask = fenced(t, (t.n+63)/64, func(int) uint64 { return 0 })
	for i := range t.n {
		if t.Float64() < density {
			mask[i/64] |= 1 << (i % 64)
			rows = append(rows, i)
		}
	}
	return mask, rows
}

func (t *trial) maskOf(marked func(i int) bool) []uint64 {
	mask := make([]uint64, (t.n+63)/64)
	for i := range t.n {
		if marked(i) {
			mask[i/64] |= 1 << (i % 64)
		}
	}
	return mask
}

func tabulate[T any](n int, value func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = value(i)
	}
	return s
}

func expect[T integer](t *trial, kernel string, got, want []T) {
	if slices.Equal(got, want) {
		return
	}
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s of %d rows: got %d elements, want %d", kernel, t.n, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s of %d rows: element %d is %#x, want %#x", kernel, t.n, i, got[i], want[i])
		}
	}
}

// eachLane runs the four instances of a generic trial.
func eachLane(t *testing.T, u8, u16, u32, u64 func(*trial)) {
	for name, f := range map[string]func(*trial){"uint8": u8, "uint16": u16, "uint32": u32, "uint64": u64} {
		t.Run(name, func(t *testing.T) { eachTrial(t, f) })
	}
}
