package parquet

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/memory"
)

// historyBytes is how far back most Snappy encoders copy from.
const historyBytes = 64 << 10

var errBadSnappy = undecodable(format.Snappy)

// pageStream gives the body of a page, stored raw or by Snappy, a window at a
// time. Some writers make a whole column chunk one page.
type pageStream struct {
	pages *pageReader
	room  pageBuffer
	front pageBuffer // the levels, which are read alongside the values
	// wholePages is set once a page of the column has copied from beyond the history.
	wholePages bool

	compressed     bool
	start, at, end int64 // in the file
	size, made     int   // of the output
	window         []byte
	unread         int // where in the window the bytes not yet taken start
	snappy         snappyDecoder
}

// streams reports whether a page can be streamed, and is too large not to be.
func (r *pageReader) streams(p *page, codec format.CompressionCodec) bool {
	_, encoding := p.contents()
	return encoding == format.Plain && p.Type != format.DictionaryPage && (codec == format.Snappy || p.isRaw(codec)) &&
		int(p.Size) > historyBytes+2*r.pieceBytes && (p.Type == format.DataPageV2 || p.V1.LevelEncoding != format.BitPacked)
}

// open starts on a page and returns the front of its body: all that comes before the values.
func (s *pageStream) open(p *page, codec format.CompressionCodec, optional bool) (front []byte, err error) {
	if err := s.verify(p); err != nil {
		return nil, err
	}
	levels := p.levelBytes()
	s.compressed, s.start, s.end = !p.isRaw(codec), p.offset+int64(levels), p.end()
	if s.size = int(s.end - s.start); s.compressed {
		if s.size = int(p.Size) - levels; s.size > maxRatios[codec]*int(p.StoredSize) {
			return nil, impossibleRatio(p)
		}
		header, err := s.pages.readStored(s.start, int(min(binary.MaxVarintLen32, s.end-s.start)))
		if err != nil {
			return nil, err
		}
		size, n := binary.Uvarint(header)
		if s.start += int64(n); n <= 0 || size != uint64(s.size) {
			return nil, errBadSnappy
		}
	}
	s.rewind()
	var taken []byte
	if p.Type == format.DataPage && optional {
		if taken, err = s.takeStrings(1); err != nil { // levels follow their length, as a string does
			return nil, err
		}
	}
	if front, err = s.front.resize(s.pages.account, levels+len(taken)); err != nil {
		return nil, err
	}
	if copy(front, taken); levels > 0 {
		err = s.pages.read(front, p.offset)
	}
	return front, err
}

// verify checks the page's checksum, if it has one, before any row is used.
func (s *pageStream) verify(p *page) error {
	if !p.CRC.Valid {
		return nil
	}
	var sum uint32
	for at, step := p.offset, int64(s.pages.pieceBytes); at < p.end(); at += step {
		piece, err := s.pages.readStored(at, int(min(step, p.end()-at)))
		if err != nil {
			return err
		}
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	return p.checkSum(sum)
}

func (s *pageStream) rewind() {
	s.at, s.made, s.window, s.unread, s.snappy = s.start, 0, nil, 0, snappyDecoder{}
	if !s.compressed {
		s.snappy.literal = s.size
	}
}

// take returns the next n plain values, which are valid until the next call.
func (s *pageStream) take(l *leaf, n int) ([]byte, error) {
	if l.width == 0 {
		return s.takeStrings(n)
	}
	return s.takeBytes(n * l.width)
}

func (s *pageStream) takeStrings(n int) ([]byte, error) {
	for size := 0; ; {
		for data := s.window[s.unread:]; n > 0 && size+4 <= len(data); n-- {
			size += 4 + int(binary.LittleEndian.Uint32(data[size:]))
		}
		if n == 0 {
			return s.takeBytes(size)
		}
		if err := s.fill(size + 4); err != nil {
			return nil, err
		}
	}
}

func (s *pageStream) takeBytes(n int) ([]byte, error) {
	if err := s.fill(n); err != nil {
		return nil, err
	}
	s.unread += n
	return s.window[s.unread-n : s.unread], nil
}

// fill makes the window hold at least n unread bytes.
func (s *pageStream) fill(n int) error {
	missing := n - (len(s.window) - s.unread)
	if missing <= 0 {
		return nil
	}
	if missing > s.size-s.made {
		return errShortPage
	}
	more := max(missing+snappyMargin, s.pages.pieceBytes)
	if s.wholePages {
		more = s.size
	}
	err := s.extend(min(more, s.size-s.made))
	if !errors.Is(err, errBadSnappy) || s.made == len(s.window) {
		return err
	}
	taken := s.made - len(s.window) + s.unread
	s.wholePages = true
	s.rewind()
	if err = s.extend(s.size); err == nil {
		s.unread = taken
	}
	return err
}

// extend drops what is no longer needed from the window, and adds n bytes to it.
// Short of the page's end it may add up to snappyMargin fewer.
func (s *pageStream) extend(n int) error {
	drop := min(s.unread, max(len(s.window)-historyBytes, 0))
	kept, room := s.window[drop:], s.room
	if size := len(kept) + n; size+pagePadding > cap(room) {
		room = nil
		if _, err := room.resize(s.pages.account, min(size+size/8, len(kept)+s.size-s.made)); err != nil {
			return err
		}
		defer memory.Free(s.pages.account, s.room)
	}
	dst := room[:len(kept)+n]
	s.room, s.window, s.unread = room, dst[:copy(dst, kept)], s.unread-drop

	for len(s.window) < len(dst) {
		// Read about as much as will fill the window.
		share := float64(len(dst)-len(s.window)) / float64(s.size-s.made)
		want := min(int(share*float64(s.end-s.at))+4*snappyMargin, s.pages.pieceBytes)
		src, err := s.pages.readStored(s.at, int(min(int64(want), s.end-s.at)))
		if err != nil {
			return err
		}
		d, used, ok := s.snappy.decode(dst, len(s.window), src)
		s.at, s.made, s.window = s.at+int64(used), s.made+d-len(s.window), dst[:d]
		if short := len(dst) - d; ok && short < snappyMargin && s.made+short < s.size {
			return nil
		}
		if !ok || used == 0 {
			return errBadSnappy
		}
	}
	if s.made == s.size && (s.at < s.end || s.snappy.literal > 0) {
		return errBadSnappy
	}
	return nil
}
