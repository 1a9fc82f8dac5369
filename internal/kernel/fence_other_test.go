//go:build !unix

package kernel

import "testing"

// newFence returns plain memory: only Unix systems test for stray accesses.
func newFence(*testing.T) fence { return make(fence, fenceSize) }
