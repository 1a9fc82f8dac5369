package spill

import (
	"encoding/binary"
	"iter"
	"slices"
	"sync"
)

// A block goes to disk in frames of frameSize bytes, so that buffers stay small
// however large a page is. Each frame has its own place and checksum, and is
//
//	{ lengths | raw bytes | one column's part, compressed } raw bytes
//
// where the lengths are three 32-bit numbers: of the raw bytes, and of the part
// before and after compression. Every part saves more than they take, so the
// last raw bytes start where as many are left to read as to fill. A frame in
// which nothing was compressed is just its bytes, and moves without a copy.
const (
	frameSize   = 128 << 10
	lengthsSize = 12
	// minPart is the fewest bytes that are worth a codec's start-up.
	minPart = 512
)

// frame is where a part of a block lies in the file.
type frame struct {
	offset   int64
	size     uint32
	checksum uint32
}

func frameCount(blockSize int) int { return (blockSize + frameSize - 1) / frameSize }

// write puts p's block on disk. A failure leaves nothing there.
func (s *Store) write(p *Page, block []byte) ([]frame, error) {
	c, err := s.coders.get()
	if err != nil {
		return nil, err
	}
	defer s.coders.put(c)
	headers, columns := p.split(block)
	frames, stored := make([]frame, 0, frameCount(len(block))), 0
	for data := range slices.Chunk(block, frameSize) {
		if c != nil {
			data = c.encode(data, columnParts(headers, len(frames)*frameSize-(len(block)-len(columns)), len(data)), &p.owner.history)
		}
		f, err := s.file.write(data)
		if err != nil {
			s.file.release(frames)
			return nil, err
		}
		frames, stored = append(frames, f), stored+len(data)
	}
	usage := p.owner.usage
	usage.Pages.Add(1)
	usage.RawBytes.Add(int64(len(block)))
	usage.StoredBytes.Add(int64(stored))
	return frames, nil
}

// read undoes write.
func (s *Store) read(block []byte, frames []frame) error {
	for i, f := range frames {
		raw := block[i*frameSize:]
		if err := s.readFrame(raw[:min(len(raw), frameSize)], f); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readFrame(raw []byte, f frame) error {
	if int(f.size) == len(raw) {
		return s.file.read(raw, f)
	}
	c, err := s.coders.get()
	if err != nil {
		return err
	}
	defer s.coders.put(c)
	stored := c.buffer[:f.size]
	if err := s.file.read(stored, f); err != nil {
		return err
	}
	if !c.decode(raw, stored) {
		return s.file.damaged(f)
	}
	return nil
}

// part is the bytes that one column has in a frame.
type part struct{ column, from, to int }

// columnParts yields the parts worth compressing of the n bytes at offset from the first column.
func columnParts(headers []header, offset, n int) iter.Seq[part] {
	return func(yield func(part) bool) {
		for i, start := 0, -offset; start < n && i < len(headers); i++ {
			end := start + headers[i].Size()
			if p := (part{i, max(start, 0), min(end, n)}); p.to-p.from >= minPart && !yield(p) {
				return
			}
			start = end
		}
	}
}

// encode returns a frame as it is stored: in c's buffer, or raw itself.
func (c *coder) encode(raw []byte, parts iter.Seq[part], h *history) []byte {
	out, done := c.buffer[:0], 0
	for p := range parts {
		if !h.worthTrying(p.column) {
			continue
		}
		gap, src := raw[done:p.from], raw[p.from:p.to]
		at := len(out) + lengthsSize + len(gap)
		n := c.compress(c.buffer[at:at+len(src)*2/3], src)
		h.record(p.column, n > 0)
		if n == 0 {
			continue
		}
		for _, length := range [...]int{len(gap), len(src), n} {
			out = binary.LittleEndian.AppendUint32(out, uint32(length))
		}
		out, done = append(out, gap...)[:at+n], p.to
	}
	if done == 0 {
		return raw
	}
	return append(out, raw[done:]...)
}

// decode fills raw from a stored frame, and reports whether that was well formed.
func (c *coder) decode(raw, stored []byte) bool {
	for len(stored) < len(raw) {
		if len(stored) < lengthsSize {
			return false
		}
		length := func(i int) int { return int(binary.LittleEndian.Uint32(stored[4*i:])) }
		gap, size, n, body := length(0), length(1), length(2), stored[lengthsSize:]
		if gap+size > len(raw) || gap+n > len(body) || !c.decompress(raw[gap:gap+size], body[gap:gap+n]) {
			return false
		}
		copy(raw, body[:gap])
		raw, stored = raw[gap+size:], body[gap+n:]
	}
	return copy(raw, stored) == len(stored)
}

// history remembers which of an owner's columns compress. Codecs are slower than
// the page cache, so a column that fails to save a third is left alone for a
// while, which doubles with each failure.
type history struct {
	mu      sync.Mutex
	columns []backoff
}

type backoff struct{ pause, left uint8 }

// maxPause is the most parts of a column that go by between two tries.
const maxPause = 63

func (h *history) worthTrying(column int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for column >= len(h.columns) {
		h.columns = append(h.columns, backoff{})
	}
	b := &h.columns[column]
	if b.left == 0 {
		return true
	}
	b.left--
	return false
}

func (h *history) record(column int, paid bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var pause uint8
	if !paid {
		pause = min(2*h.columns[column].pause+1, maxPause)
	}
	h.columns[column] = backoff{pause, pause}
}
