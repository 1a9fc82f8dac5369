//go:build !(linux || darwin) || race

package memory

// Blocks stay on the Go heap here, which is also the only place the race detector watches.
const canMap = false

func mapChunk(int, bool) []byte { return nil }

func unmapChunk([]byte) {}

func discard([]byte) {}
