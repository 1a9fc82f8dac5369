//go:build invariants

package memory

import "testing"

func TestFreedBlocksAreScrambled(t *testing.T) {
	_, a := open(t, newPool(t, kb*kb), 0)
	for _, n := range []int{8, 64 * kb} {
		block := Alloc[byte](a, n)
		clear(block)
		Free(a, block)
		expect(t, "a freed block's ends", [...]byte{block[0], block[n-1]}, [...]byte{0xA5, 0xA5})
	}
}
