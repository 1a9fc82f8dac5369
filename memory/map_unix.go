//go:build (linux || darwin) && !race

package memory

import "golang.org/x/sys/unix"

const canMap = true

// mapChunk returns size bytes outside the Go heap, or nil if the system has none to give.
func mapChunk(size int, huge bool) []byte {
	b, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	advisePageSize(b, huge)
	return b
}

// These two fail only for what was never mapped.

func unmapChunk(b []byte) { _ = unix.Munmap(b) }

func discard(b []byte) { _ = unix.Madvise(b, discardAdvice) }
