package parquet

import (
	"fmt"
	"hash/crc32"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/memory"
)

const (
	maxPageBytes = 1 << 30
	// A header is usually a few dozen bytes, but its statistics can hold long strings.
	usualHeaderBytes, maxHeaderBytes = 256, 16 << 20
	// pagePadding lets bit unpacking read past the end of a page.
	pagePadding = 128
	// Room for a compressed page is kept for the next only up to this many pieces.
	keptStoredPieces = 4
)

// pageBuffer is room whose size a file decides. It is reserved before it is allocated.
type pageBuffer []byte

// resize returns n bytes of undefined contents, with pagePadding more in their capacity.
func (b *pageBuffer) resize(a *memory.Account, n int) ([]byte, error) {
	if n > maxPageBytes {
		return nil, fmt.Errorf("a page of %s is past the limit of %s", memory.FormatBytes(int64(n)), memory.FormatBytes(maxPageBytes))
	}
	if n+pagePadding > cap(*b) {
		b.free(a)
		var err error
		if *b, err = memory.TryAlloc[byte](a, n+pagePadding); err != nil {
			return nil, err
		}
	}
	return (*b)[:n], nil
}

func (b *pageBuffer) free(a *memory.Account) {
	memory.Free(a, *b)
	*b = nil
}

// pageHeader is the part of format.PageHeader that is used.
type pageHeader struct {
	Type       format.PageType    `thrift:"1,required"`
	Size       int32              `thrift:"2,required"`
	StoredSize int32              `thrift:"3,required"`
	CRC        thrift.Null[int32] `thrift:"4,optional"`
	V1         struct {
		Rows          int32           `thrift:"1,required"`
		Encoding      format.Encoding `thrift:"2,required"`
		LevelEncoding format.Encoding `thrift:"3,required"`
	} `thrift:"5,optional"`
	Dictionary format.DictionaryPageHeader `thrift:"7,optional"`
	V2         struct {
		Rows            int32             `thrift:"1,required"`
		Encoding        format.Encoding   `thrift:"4,required"`
		DefinitionBytes int32             `thrift:"5,required"`
		RepetitionBytes int32             `thrift:"6,required"`
		Compressed      thrift.Null[bool] `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

// page is a page whose header has been read and checked.
type page struct {
	pageHeader
	offset int64 // of the body
}

func (p *page) end() int64 { return p.offset + int64(p.StoredSize) }

// contents returns the rows of a data page, or zero for another kind, and their encoding.
func (p *page) contents() (rows int, encoding format.Encoding) {
	switch p.Type {
	case format.DataPage:
		return int(p.V1.Rows), p.V1.Encoding
	case format.DataPageV2:
		return int(p.V2.Rows), p.V2.Encoding
	}
	return 0, format.Plain
}

// levelBytes returns the length of the body's front that is never compressed.
func (p *page) levelBytes() int {
	if p.Type != format.DataPageV2 {
		return 0
	}
	return int(p.V2.RepetitionBytes) + int(p.V2.DefinitionBytes)
}

// isRaw reports whether the body is stored as it is, whatever the column's codec.
func (p *page) isRaw(codec format.CompressionCodec) bool {
	declined := p.Type == format.DataPageV2 && p.V2.Compressed.Valid && !p.V2.Compressed.V
	return codec == format.Uncompressed || declined || int(p.StoredSize) == p.levelBytes()
}

// pageReader reads the pages of any column of one open file.
type pageReader struct {
	account *memory.Account
	handle  *handle
	stored  pageBuffer
	codecs  decompressor
	// pieceBytes is how much of a streamed page is read at a time.
	pieceBytes int
	gate       *readGate
}

// readGate bounds the reads that a scan has in flight. Who holds a place waits only for the file.
type readGate struct {
	places chan struct{}
	reads  atomic.Int64
}

func (r *pageReader) read(dst []byte, offset int64) error {
	if g := r.gate; g != nil {
		g.places <- struct{}{}
		defer func() { <-g.places }()
		g.reads.Add(1)
	}
	return r.handle.read(dst, offset)
}

// readStored returns n bytes of the file, which are valid until the reader next reads.
func (r *pageReader) readStored(offset int64, n int) ([]byte, error) {
	data, err := r.stored.resize(r.account, n)
	if err != nil {
		return nil, err
	}
	return data, r.read(data, offset)
}

// header reads the header at offset into p.
func (r *pageReader) header(p *page, offset int64) error {
	left := r.handle.dataEnd - offset
	if offset < int64(len(magic)) || left <= 0 {
		return damaged("a page lies outside the file")
	}
	for window := int64(usualHeaderBytes); ; window *= 16 {
		data, err := r.readStored(offset, int(min(window, left)))
		if err != nil {
			return err
		}
		*p = page{}
		if size, ok := decodeThrift(data, &p.pageHeader); ok {
			p.offset = offset + int64(size)
			break
		}
		if window >= min(left, maxHeaderBytes) {
			return damaged("a page header cannot be decoded")
		}
	}
	least := min(p.Size, p.StoredSize, p.V1.Rows, p.Dictionary.NumValues, p.V2.Rows, p.V2.DefinitionBytes, p.V2.RepetitionBytes)
	if least < 0 || p.end() > r.handle.dataEnd || p.levelBytes() > int(min(p.Size, p.StoredSize)) {
		return damaged("a page header has impossible sizes")
	}
	return nil
}

// body reads, checks and decompresses a page into room.
func (r *pageReader) body(p *page, codec format.CompressionCodec, room *pageBuffer) ([]byte, error) {
	levels := p.levelBytes()
	if p.isRaw(codec) {
		return r.storedBody(p, room)
	}
	if int(p.StoredSize) > keptStoredPieces*r.pieceBytes {
		defer r.stored.free(r.account)
	}
	stored, err := r.storedBody(p, &r.stored)
	if err != nil {
		return nil, err
	}
	if ratio, ok := maxRatios[codec]; ok && int(p.Size) > ratio*len(stored) {
		return nil, impossibleRatio(p)
	}
	body, err := room.resize(r.account, int(p.Size))
	if err != nil {
		return nil, err
	}
	copy(body, stored[:levels])
	if len(body) == levels {
		return body, nil
	}
	return body, r.codecs.decompress(r.account, codec, body[levels:], stored[levels:])
}

func (r *pageReader) storedBody(p *page, room *pageBuffer) ([]byte, error) {
	stored, err := room.resize(r.account, int(p.StoredSize))
	if err != nil {
		return nil, err
	}
	if err := r.read(stored, p.offset); err != nil || !p.CRC.Valid {
		return stored, err
	}
	return stored, p.checkSum(crc32.ChecksumIEEE(stored))
}

func (p *page) checkSum(sum uint32) error {
	if sum != uint32(p.CRC.V) {
		return damaged("a page does not match its checksum")
	}
	return nil
}

func impossibleRatio(p *page) error {
	return damaged("a page of %d bytes claims to hold %d", p.StoredSize, p.Size)
}
