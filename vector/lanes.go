package vector

import (
	"unsafe"

	"github.com/spillway/spillway/internal/kernel"
)

// NewLanes returns a narrow vector of n lanes in b, with no NULLs. The caller
// fills the lanes and sets the base and bounds.
func NewLanes[T kernel.Lane](b *Buffer, t Type, n int) (*Vector, []T) {
	lanes := room[T](b, n)
	b.out = Vector{Type: t, Len: n, Width: int(unsafe.Sizeof(T(0))), Data: b.data}
	return &b.out, lanes
}
