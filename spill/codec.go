package spill

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/spillway/spillway/memory"
)

// Codec names the compression of pages on disk.
type Codec string

// The codecs.
const (
	LZ4  Codec = "lz4"
	Zstd Codec = "zstd"
	None Codec = "none"
)

// compressor is a codec's state, for one goroutine at a time. Both methods may
// scribble on dst's spare capacity.
type compressor interface {
	// compress returns the bytes written, or zero if dst is too short.
	compress(dst, src []byte) int
	// decompress reports whether src filled dst exactly.
	decompress(dst, src []byte) bool
}

type codecSpec struct {
	heapSize int64                      // the most that a compressor holds
	new      func() (compressor, error) // gives nil if nothing is compressed
}

var codecs = map[Codec]codecSpec{
	None: {0, func() (compressor, error) { return nil, nil }},
	LZ4:  {144 << 10, func() (compressor, error) { return new(lz4Compressor), nil }},
	Zstd: {896 << 10, newZstdCompressor},
}

// lz4Compressor beats lz4.CompressorCCompat on columns, in speed and in size.
type lz4Compressor struct{ state lz4.Compressor }

func (c *lz4Compressor) compress(dst, src []byte) int {
	n, err := c.state.CompressBlock(src, dst)
	if err != nil {
		return 0
	}
	return n
}

func (*lz4Compressor) decompress(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

// zstdCompressor uses only the calls that start no goroutine, so it needs no Close.
type zstdCompressor struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func newZstdCompressor() (compressor, error) {
	encoder, err := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false),
		zstd.WithAllLitEntropyCompression(true)) // lanes have few repeats, but often few distinct bytes
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil,
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecodeAllCapLimit(true))
	return &zstdCompressor{encoder, decoder}, err
}

func (c *zstdCompressor) compress(dst, src []byte) int {
	out := c.encoder.EncodeAll(src, dst[:0])
	if len(out) > len(dst) {
		return 0
	}
	return copy(dst, out) // free, as out is dst
}

func (c *zstdCompressor) decompress(dst, src []byte) bool {
	out, err := c.decoder.DecodeAll(src, dst[:0])
	return err == nil && len(out) == len(dst) && copy(dst, out) == len(dst)
}

// coder is what one goroutine needs to encode and decode frames.
type coder struct {
	compressor
	buffer []byte
}

// bufferSize leaves room for what a codec adds to data that it cannot shrink.
const bufferSize = frameSize + 8<<10

// coderPool lends a store's coders to writers and readers. It makes them on
// demand, as many as there are cores and as fit in an eighth of the query's
// allowance. A borrower never waits for memory, so waiting for one is safe.
type coderPool struct {
	budget *memory.Budget
	spec   codecSpec

	mu       sync.Mutex
	returned sync.Cond
	account  *memory.Account
	idle     []*coder
	made     int64
}

func (p *coderPool) init(b *memory.Budget, codec Codec) error {
	spec, ok := codecs[codec]
	if !ok {
		return fmt.Errorf("spill_compression is %q, but must be %s, %s or %s", codec, LZ4, Zstd, None)
	}
	p.budget, p.spec, p.returned.L = b, spec, &p.mu
	return nil
}

func (p *coderPool) coderSize() int64 { return p.spec.heapSize + bufferSize }

func (p *coderPool) quota() int64 {
	return max(min(p.budget.Allowance()/8/p.coderSize(), int64(runtime.GOMAXPROCS(0))), 1)
}

func (p *coderPool) get() (*coder, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) == 0 && p.made >= p.quota() {
		p.returned.Wait()
	}
	if last := len(p.idle) - 1; last >= 0 {
		c := p.idle[last]
		p.idle[last], p.idle = nil, p.idle[:last]
		return c, nil
	}
	state, err := p.spec.new()
	if err != nil {
		return nil, err
	}
	p.made++
	p.recount()
	return &coder{state, make([]byte, bufferSize)}, nil
}

func (p *coderPool) put(c *coder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made > p.quota() { // other queries have come
		p.made--
	} else {
		p.idle = append(p.idle, c)
	}
	p.recount()
	p.returned.Signal()
}

// recount charges the budget for the coders. One is needed under any limit, so
// it is charged at most a third of a tiny one, which it would otherwise use up.
func (p *coderPool) recount() {
	if p.account == nil {
		p.account = p.budget.NewAccount(nil)
	}
	p.account.Overdraw(min(p.made*p.coderSize(), p.budget.Allowance()/3) - p.account.Held())
}

func (p *coderPool) close() {
	p.account.Close()
	p.idle = nil
}
