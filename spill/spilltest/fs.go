// Package spilltest injects faults into a spill store's I/O.
package spilltest

import (
	"errors"
	"sync/atomic"

	"github.com/spillway/spillway/spill"
)

// ErrInjected is the error of a call that was made to fail.
var ErrInjected = errors.New("injected fault")

// Op is a kind of call.
type Op int

// The calls of spill.FS and spill.File.
const (
	Create Op = iota
	Space
	Write
	Read
	Close
)

// Fault is what goes wrong with a call. Calls that move no data can only Fail,
// and do so whatever the fault.
type Fault int

// The faults.
const (
	Fail    Fault = iota // return ErrInjected
	Short                // move half of the bytes, and report no error
	Corrupt              // flip one bit, and report no error
)

// FS is the real file system, but for one call. Set its fields before its first
// use; the zero FS only counts. To fail each call in turn, raise FailAt from 1
// until a run ends without Fired.
type FS struct {
	FailAt int64 // the number of the call that goes wrong, counting from 1
	Fault  Fault
	// DiskSize, if not zero, is the size of a pretended disk that holds only this FS's files.
	DiskSize int64
	// Before, if not nil, runs at the start of each call, and may hold it up.
	Before func(Op)

	calls, open, size atomic.Int64
}

// Calls returns the number of calls so far.
func (fs *FS) Calls() int64 { return fs.calls.Load() }

// Fired reports whether the faulty call has been made.
func (fs *FS) Fired() bool { return fs.FailAt > 0 && fs.Calls() >= fs.FailAt }

// Open returns the number of files that have not been closed.
func (fs *FS) Open() int64 { return fs.open.Load() }

// Size returns the sum of the sizes that the files have reached.
func (fs *FS) Size() int64 { return fs.size.Load() }

func (fs *FS) faulty(op Op) bool {
	if fs.Before != nil {
		fs.Before(op)
	}
	return fs.calls.Add(1) == fs.FailAt
}

// Create implements spill.FS.
func (fs *FS) Create(dir string) (spill.File, error) {
	if fs.faulty(Create) {
		return nil, ErrInjected
	}
	f, err := spill.OS.Create(dir)
	if err != nil {
		return nil, err
	}
	fs.open.Add(1)
	return &file{File: f, fs: fs}, nil
}

// Space implements spill.FS.
func (fs *FS) Space(dir string) (free, total int64, err error) {
	switch {
	case fs.faulty(Space):
		return 0, 0, ErrInjected
	case fs.DiskSize > 0:
		return fs.DiskSize - fs.Size(), fs.DiskSize, nil
	}
	return spill.OS.Space(dir)
}

type file struct {
	spill.File
	fs   *FS
	size atomic.Int64
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if f.fs.faulty(Write) {
		switch f.fs.Fault {
		case Fail:
			return 0, ErrInjected
		case Short:
			p = p[:len(p)/2]
		case Corrupt:
			p = append([]byte(nil), p...)
			p[len(p)/2] ^= 1
		}
	}
	end := offset + int64(len(p))
	for size := f.size.Load(); size < end; size = f.size.Load() {
		if f.size.CompareAndSwap(size, end) {
			f.fs.size.Add(end - size)
		}
	}
	return f.File.WriteAt(p, offset)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if f.fs.faulty(Read) {
		switch f.fs.Fault {
		case Fail:
			return 0, ErrInjected
		case Short:
			p = p[:len(p)/2]
		case Corrupt:
			defer func() { p[len(p)/2] ^= 1 }()
		}
	}
	return f.File.ReadAt(p, offset)
}

// Close closes the real file even when it fails, as close(2) does.
func (f *file) Close() error {
	f.fs.open.Add(-1)
	err := f.File.Close()
	if f.fs.faulty(Close) {
		return ErrInjected
	}
	return err
}
