package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/spillway/spillway/memory"
)

// maxRatios holds how far a codec can expand its input, where the format sets a useful limit.
var maxRatios = map[format.CompressionCodec]int{format.Snappy: 32, format.Lz4: 256, format.Lz4Raw: 256, format.Gzip: 1040}

const (
	codecStateBytes  = 256 << 10 // about what a decoder other than Snappy's or LZ4's keeps on the heap
	maxBrotliHistory = 16 << 20
)

// zstdDecoder is shared: it starts no goroutines when it is given whole frames.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompressor keeps what the streaming codecs reuse from page to page.
type decompressor struct {
	input    bytes.Reader
	gzip     *gzip.Reader
	brotli   *brotli.Reader
	reserved int64
}

// decompress fills exactly dst, and may use its spare capacity.
func (d *decompressor) decompress(a *memory.Account, codec format.CompressionCodec, dst, src []byte) error {
	if err := d.reserve(a, codec, len(dst)); err != nil {
		return err
	}
	var ok bool
	switch d.input.Reset(src); codec {
	case format.Snappy:
		if n, err := snappy.DecodedLen(src); err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
			ok = err == nil
		}
	case format.Lz4Raw:
		ok = lz4Block(dst, src)
	case format.Lz4:
		// Hadoop frames its blocks, but other writers use this name for a bare one.
		ok = lz4Frames(dst, src) || lz4Block(dst, src)
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return err
		}
		out, err := decoder.DecodeAll(src, dst[:0])
		ok = err == nil && len(out) == len(dst)
	case format.Gzip:
		if d.gzip == nil {
			d.gzip = new(gzip.Reader)
		}
		ok = d.gzip.Reset(&d.input) == nil && readExactly(dst, d.gzip)
	case format.Brotli:
		if d.brotli == nil {
			d.brotli = brotli.NewReader(nil)
		}
		ok = d.brotli.Reset(&d.input) == nil && readExactly(dst, d.brotli)
	default:
		return fmt.Errorf("compression codec %d (%s) is not supported", codec, codec)
	}
	if !ok {
		return undecodable(codec)
	}
	return nil
}

func undecodable(codec format.CompressionCodec) error {
	return damaged("a page cannot be decompressed as %s", codec)
}

// reserve counts what the codec will hold on the heap for a page of size bytes.
func (d *decompressor) reserve(a *memory.Account, codec format.CompressionCodec, size int) error {
	var need int64
	switch codec {
	case format.Zstd, format.Gzip:
		need = codecStateBytes
	case format.Brotli:
		need = codecStateBytes + int64(min(2*size, maxBrotliHistory))
	}
	if need <= d.reserved {
		return nil
	}
	err := a.Reserve(need - d.reserved)
	if err == nil {
		d.reserved = need
	}
	return err
}

// readExactly reads to the end of r, which is where a stream's own checksum is verified.
func readExactly(dst []byte, r io.Reader) bool {
	if _, err := io.ReadFull(r, dst); err != nil {
		return false
	}
	_, err := io.ReadFull(r, dst[len(dst):len(dst)+1])
	return err == io.EOF
}

func lz4Block(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

func lz4Frames(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) || !lz4Block(dst[:size], src[:stored]) {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(src) == 0 && len(dst) == 0
}
