package spill

import (
	"encoding/binary"
	"iter"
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

// write puts pinned pages on disk, and returns their frames in order. It takes one
// page, or several that fit in one frame together. A failure leaves nothing there.
func (s *Store) write(pages []*Page) (frames []frame, err error) {
	c, err := s.coders.get()
	if err != nil {
		return nil, err
	}
	defer s.coders.put(c)
	if len(pages) == 1 {
		for at := 0; at < pages[0].size && err == nil; at += frameSize {
			data := c.encodePage(c.buffer, pages[0], at)
			frames, err = s.file.write(frames, data, len(data))
		}
	} else {
		sizes, end := make([]int, len(pages)), 0
		for i, p := range pages {
			end = int(roundToGrain(int64(end)))
			sizes[i] = copy(c.buffer[end:], c.encodePage(c.buffer[end:], p, 0))
			end += sizes[i]
		}
		frames, err = s.file.write(nil, c.buffer[:end], sizes...)
	}
	if err != nil {
		s.file.release(frames)
		return nil, err
	}
	for i, f := range frames {
		pages[min(i, len(pages)-1)].owner.usage.StoredBytes.Add(int64(f.size))
	}
	for _, p := range pages {
		p.owner.usage.Pages.Add(1)
		p.owner.usage.RawBytes.Add(int64(p.size))
	}
	return frames, nil
}

// encodePage returns the frame of p that starts at an offset in its block, as encode does.
func (c *coder) encodePage(room []byte, p *Page, at int) []byte {
	block := p.resident.block
	raw := block[at:min(at+frameSize, len(block))]
	if c.compressor == nil {
		return raw
	}
	headers, columns := p.split(block)
	return c.encode(room, raw, columnParts(headers, at-(len(block)-len(columns)), len(raw)), &p.owner.history)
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

// encode returns a frame as it is stored: in room, or raw itself.
func (c *coder) encode(room, raw []byte, parts iter.Seq[part], h *history) []byte {
	out, done := room[:0], 0
	for p := range parts {
		if !h.worthTrying(p.column) {
			continue
		}
		gap, src := raw[done:p.from], raw[p.from:p.to]
		at := len(out) + lengthsSize + len(gap)
		n := c.compress(room[at:at+len(src)*2/3], src)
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
