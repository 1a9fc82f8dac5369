//go:build !race

package memory

import "golang.org/x/sys/unix"

const discardAdvice = unix.MADV_DONTNEED

func advisePageSize(b []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(b, advice) // a kernel without huge pages refuses both
}
