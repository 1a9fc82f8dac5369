//go:build invariants

package memory

// scramble overwrites a freed block, so that a use after free, or a reliance on
// fresh memory being zero, shows as a wrong answer.
func scramble(b []byte) {
	for i := range b {
		b[i] = 0xA5
	}
}
