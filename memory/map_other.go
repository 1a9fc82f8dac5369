//go:build !linux || race

package memory

// Blocks stay on the Go heap here, which is also the only place the race detector watches.

func mapBlock(int) block { return nil }

func unmapBlock(block) {}
