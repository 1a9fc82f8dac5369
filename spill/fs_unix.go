//go:build linux || darwin

package spill

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// createUnlinked makes a file of mode 0600 and takes its name away.
func createUnlinked(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "spillway-*.spill")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (osFS) Space(dir string) (free, total int64, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, 0, err
	}
	if stat.Blocks == 0 { // the file system does not say
		return math.MaxInt64, math.MaxInt64, nil
	}
	return int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Blocks) * int64(stat.Bsize), nil
}
