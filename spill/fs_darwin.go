package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

func createTransient(dir string) (*os.File, error) { return createUnlinked(dir) }

func inRAM(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "tmpfs"
}
