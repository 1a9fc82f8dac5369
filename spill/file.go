package spill

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/spillway/spillway/memory"
)

const (
	// A twentieth of the disk is left free for others, or maxSpare if that is less.
	maxSpare = 512 << 20
	// lookInterval is how far the file grows between two looks at the free space.
	lookInterval = 16 << 20
)

// file is a store's frames on disk. It is safe for concurrent use.
type file struct {
	fs    FS
	dir   string
	limit int64

	create    sync.Once
	createErr error
	handle    File
	cleared   atomic.Int64 // the size up to which the disk is known to have room

	mu    sync.Mutex
	space space
}

// write stores frames of the given sizes, which lie in data a grain apart, and appends them to frames.
func (f *file) write(frames []frame, data []byte, sizes ...int) ([]frame, error) {
	f.create.Do(func() {
		if f.dir == "" {
			f.dir = defaultDir()
		}
		if handle, err := f.fs.Create(f.dir); err != nil {
			f.createErr = f.wrap("create", err)
		} else {
			f.handle = handle
		}
	})
	if f.createErr != nil {
		return frames, f.createErr
	}
	f.mu.Lock()
	holey := len(sizes) > 1 && f.space.isHoley()
	f.mu.Unlock()
	for len(sizes) > 0 {
		n, length := len(sizes), len(data)
		if holey { // filling holes keeps the file small, at the price of a write for each frame
			n, length = 1, sizes[0]
		}
		f.mu.Lock()
		start := f.space.take(int64(length))
		f.mu.Unlock()
		run, offset := data[:length], start
		for _, size := range sizes[:n] {
			frames = append(frames, frame{offset, uint32(size), checksum(data[:size])})
			step := roundToGrain(int64(size))
			data, offset = data[min(int(step), len(data)):], offset+step
		}
		if err := f.writeAt(run, start); err != nil {
			return frames, err
		}
		sizes = sizes[n:]
	}
	return frames, nil
}

func (f *file) writeAt(data []byte, offset int64) error {
	end := offset + int64(len(data))
	if f.limit > 0 && end > f.limit {
		return fmt.Errorf("out of spill space: more is needed, but spill_disk_limit is %s", memory.FormatBytes(f.limit))
	}
	if end > f.cleared.Load() {
		free, total, err := f.fs.Space(f.dir)
		if err != nil {
			return f.wrap("find room for", err)
		}
		room := free - min(total/20, maxSpare)
		if room < int64(len(data)) {
			return fmt.Errorf("out of spill space: the disk of spill_dir %s is nearly full, with %s free", f.dir, memory.FormatBytes(free))
		}
		f.cleared.Store(offset + min(room, lookInterval))
	}
	if n, err := f.handle.WriteAt(data, offset); err != nil || n < len(data) {
		return f.wrap("write", cmp.Or(err, io.ErrShortWrite))
	}
	return nil
}

// read fills data with a frame, and verifies it.
func (f *file) read(data []byte, fr frame) error {
	if n, err := f.handle.ReadAt(data, fr.offset); n < len(data) {
		return f.wrap("read", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	if checksum(data) != fr.checksum {
		return f.damaged(fr)
	}
	return nil
}

// release lets later writes take the place of frames.
func (f *file) release(frames []frame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, fr := range frames {
		f.space.give(fr.offset, int64(fr.size))
	}
}

func (f *file) close() error {
	if f.handle == nil {
		return nil
	}
	f.space = space{}
	if err := f.handle.Close(); err != nil {
		return f.wrap("close", err)
	}
	return nil
}

func (f *file) wrap(verb string, err error) error {
	return fmt.Errorf("cannot %s the spill file in %s: %w", verb, f.dir, err)
}

func (f *file) damaged(fr frame) error {
	return fmt.Errorf("the spill file in %s is damaged: the %d bytes at offset %d are not those written", f.dir, fr.size, fr.offset)
}

func checksum(data []byte) uint32 { return uint32(xxh3.Hash(data)) }
