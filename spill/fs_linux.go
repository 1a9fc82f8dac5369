package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

func createTransient(dir string) (*os.File, error) {
	if f, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return f, nil
	}
	return createUnlinked(dir) // not every file system has O_TMPFILE
}

func inRAM(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && (uint32(stat.Type) == unix.TMPFS_MAGIC || uint32(stat.Type) == unix.RAMFS_MAGIC)
}
