//go:build !race

package memory

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

// mapBlock returns size bytes outside the Go heap, or nil if the system has none to give.
func mapBlock(size int) block {
	b, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	if size >= hugePage {
		// Only advice. The whole block is counted, so huge pages cannot exceed a limit.
		_ = unix.Madvise(b, unix.MADV_HUGEPAGE)
	}
	return b
}

func unmapBlock(b block) {
	_ = unix.Munmap(b) // fails only for what was never mapped
}
