package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length and the magic
	maxFooterBytes = 256 << 20
	maxGroupRows   = 1 << 40
)

var (
	errChanged       = errors.New("it has changed since it was opened")
	errEncrypted     = errors.New("encryption is not supported")
	errNotParquet    = errors.New("it is not in Parquet format, or is cut short")
	errMissingColumn = errors.New("the first file has it, but this one does not")
)

func damaged(reason string, args ...any) error { return fmt.Errorf("damaged: "+reason, args...) }

// fileMeta is the part of format.FileMetaData that is used. It takes a fraction
// of the memory, and tells an absent count from zero.
type fileMeta struct {
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups thrift.Slice[groupMeta]            `thrift:"4,required"`
}

type groupMeta struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	NumRows int64                     `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string                `thrift:"1,optional"`
	Meta     chunkMeta             `thrift:"3,required"`
	Crypto   thrift.Null[struct{}] `thrift:"8,optional"`
}

type chunkMeta struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	NumValues        int64                   `thrift:"5,required"`
	UncompressedSize int64                   `thrift:"6,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Stats            chunkStats              `thrift:"12,optional"`
}

type chunkStats struct {
	SignedMax []byte             `thrift:"1,optional"`
	SignedMin []byte             `thrift:"2,optional"`
	Nulls     thrift.Null[int64] `thrift:"3,optional"`
	Distinct  int64              `thrift:"4,optional"`
	Max       []byte             `thrift:"5,optional"`
	Min       []byte             `thrift:"6,optional"`
	NaNs      thrift.Null[int64] `thrift:"9,optional"`
}

// firstPage returns where the chunk starts. Writers leave either offset zero when they have no such page.
func (c *chunkMeta) firstPage() int64 {
	if c.DictionaryOffset > 0 && (c.DictionaryOffset < c.DataOffset || c.DataOffset == 0) {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

// check compares a row group with the schema, and refuses the columns that it keeps out of reach.
func (g *groupMeta) check(leaves []*leaf, columns int) error {
	if g.NumRows < 0 || g.NumRows > maxGroupRows || len(g.Columns) != columns {
		return damaged("a row group has %d rows and %d of %d columns", g.NumRows, len(g.Columns), columns)
	}
	for _, l := range leaves {
		if l.refusal != nil {
			continue
		}
		switch c := &g.Columns[l.index]; {
		case c.Crypto.Valid:
			l.refusal = errEncrypted
		case c.FilePath != "":
			l.refusal = errors.New("data in another file is not supported")
		case c.Meta.Type != l.physical || c.Meta.NumValues != g.NumRows || c.Meta.UncompressedSize < 0:
			return damaged("column %q does not fit its row group", l.Name)
		}
	}
	return nil
}

// file is what identifies a file as it was when its footer was read.
type file struct {
	path      string
	info      os.FileInfo
	dataEnd   int64 // where the footer starts
	footerSum uint32
}

func readFooter(path string) (*file, *fileMeta, error) {
	f, footer, err := identify(path)
	if err != nil {
		return nil, nil, err
	}
	meta := new(fileMeta)
	if _, ok := decodeThrift(footer, meta); !ok {
		return nil, nil, damaged("the footer cannot be decoded")
	}
	return f, meta, nil
}

func identify(path string) (_ *file, footer []byte, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // the caller names the path
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a regular file")
	}
	if info.Size() < int64(len(magic)+trailerSize) {
		return nil, nil, errNotParquet
	}
	h, err := (&file{path: path, info: info}).open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, h.os.Close()) }()

	var trailer [trailerSize]byte
	if err := h.read(trailer[:], info.Size()-trailerSize); err != nil {
		return nil, nil, err
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	h.dataEnd = info.Size() - trailerSize - size
	switch end := string(trailer[4:]); {
	case end == encryptedMagic:
		return nil, nil, errEncrypted
	case end != magic:
		return nil, nil, errNotParquet
	case h.dataEnd < int64(len(magic)) || size > maxFooterBytes:
		return nil, nil, damaged("the footer claims %d bytes", size)
	}
	footer = make([]byte, size)
	if err := h.read(footer, h.dataEnd); err != nil {
		return nil, nil, err
	}
	h.footerSum = crc32.ChecksumIEEE(footer)
	return h.file, footer, nil
}

// verify compares the footer too, since a quick rewrite can leave the size and the time alike.
func (f *file) verify() error {
	now, _, err := identify(f.path)
	if err != nil {
		return fmt.Errorf("%w: %w", errChanged, err)
	}
	if !f.is(now.info) || now.footerSum != f.footerSum {
		return errChanged
	}
	return nil
}

func (f *file) is(info os.FileInfo) bool {
	return os.SameFile(f.info, info) && f.info.Size() == info.Size() && f.info.ModTime().Equal(info.ModTime())
}

// handle is an open file.
type handle struct {
	*file
	os *os.File
}

func (f *file) open() (*handle, error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return &handle{f, opened}, nil
}

// read fills dst, and then makes sure that the bytes came from the file as it was.
func (h *handle) read(dst []byte, offset int64) error {
	_, readErr := h.os.ReadAt(dst, offset)
	info, err := h.os.Stat()
	if err == nil && !h.is(info) || readErr == io.EOF {
		return errChanged
	}
	return errors.Join(readErr, err)
}
