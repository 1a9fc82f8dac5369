//go:build !invariants

package memory

func scramble([]byte) {}
