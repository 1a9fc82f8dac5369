package spill

import (
	"io"
	"os"
	"path/filepath"
)

// FS is what a store needs of a file system. It must be safe for concurrent use.
type FS interface {
	// Create returns an empty file in dir that only this user can open, and that
	// is gone once it is closed or the process ends.
	Create(dir string) (File, error)
	// Space returns the bytes that this user may still write to dir's disk, and its size.
	Space(dir string) (free, total int64, err error)
}

// File is a store's file. Reads and writes of different bytes may overlap in time.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// OS is the operating system's FS.
var OS FS = osFS{}

type osFS struct{}

func (osFS) Create(dir string) (File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := createTransient(dir)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// defaultDir returns a temporary folder that is not in RAM, where spilling would
// free nothing. If there is no such folder, it returns the usual one.
func defaultDir() string {
	usual := os.TempDir()
	if !inRAM(usual) {
		return usual
	}
	candidates := []string{"/var/tmp"}
	if cache, err := os.UserCacheDir(); err == nil {
		candidates = append(candidates, filepath.Join(cache, "spillway"))
	}
	for _, dir := range candidates {
		if f, err := OS.Create(dir); err == nil && f.Close() == nil && !inRAM(dir) {
			return dir
		}
	}
	return usual
}
