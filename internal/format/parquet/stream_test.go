package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/source"
)

// blockwiseSnappy compresses each span of its input apart, so that no copy reaches further.
type blockwiseSnappy struct {
	compress.Codec
	span int
}

func (c blockwiseSnappy) Encode(dst, src []byte) ([]byte, error) {
	dst = binary.AppendUvarint(dst[:0], uint64(len(src)))
	for ; len(src) > 0; src = src[min(c.span, len(src)):] {
		dst = append(dst, elementsOf(snappy.Encode(nil, src[:min(c.span, len(src))]))...)
	}
	return dst, nil
}

type note struct {
	ID   int64   `parquet:"id,plain"`
	Text *string `parquet:"text,plain"`
}

func noteAt(row int) note {
	return note{int64(row), unlessNull(row, fmt.Sprintf("note %x of a series that repeats", uint64(row%9000)*0x9E3779B97F4A7C15))}
}

func TestLargePagesAreStreamed(t *testing.T) {
	const rows = 150_000 // about 5 MB of text, in one page
	for name, c := range map[string]struct {
		codec compress.Codec
		limit int64
	}{
		"raw":         {&parquetgo.Uncompressed, 1 << 20},
		"near copies": {blockwiseSnappy{&parquetgo.Snappy, historyBytes}, 1 << 20},
		"far copies":  {blockwiseSnappy{&parquetgo.Snappy, 1 << 30}, 16 << 20},
	} {
		for version := 1; version <= 2; version++ {
			table := open(t, writeRows(t, "f.parquet", rows, noteAt,
				parquetgo.PageBufferSize(64<<20), parquetgo.Compression(c.codec), parquetgo.DataPageVersion(version)))
			req, total := source.Request{Columns: []int{0, 1}, Memory: 1 << 20}, 0
			err := eachChunk(table, req, c.limit, func(r source.Reader, first, n int) error {
				total += n
				ids, err := r.Column(0)
				if err != nil || first/20_000%3 == 1 {
					return err
				}
				texts, err := r.Column(1)
				for i := 0; i < n && err == nil; i++ {
					if want := noteAt(first + i); ids.Int(i) != want.ID || texts.Value(i).String() != text(want.Text) {
						err = fmt.Errorf("row %d is %v, %v", first+i, ids.Value(i), texts.Value(i))
					}
				}
				return err
			})
			if err != nil || total != rows {
				t.Errorf("%s, version %d: %d rows; error %v", name, version, total, err)
			}
		}
	}
}

func TestReaderBytesIsAboutWhatAReaderHolds(t *testing.T) {
	for _, codec := range []compress.Codec{&parquetgo.Uncompressed, &parquetgo.Zstd} {
		table := open(t, writeRows(t, "f.parquet", 150_000, noteAt, parquetgo.PageBufferSize(64<<20), parquetgo.Compression(codec)))
		scan := must(table.Scan(t.Context(), source.Request{Columns: []int{0, 1}}))
		budget := memory.NewPool(1 << 30).NewBudget(memory.Limit{})
		err := eachChunkOf(scan, budget, func(r source.Reader, _, _ int) error {
			must(r.Column(0))
			_, err := r.Column(1)
			return err
		})
		if stated := scan.(source.Buffered).ReaderBytes(); err != nil || budget.Peak() > 2*stated || budget.Peak() < stated/2 {
			t.Errorf("%s: held %d bytes, stated %d; error %v", codec, budget.Peak(), stated, err)
		}
		budget.Close()
	}
}

func TestReadsWaitForAPlace(t *testing.T) {
	table := open(t, writeRows(t, "f.parquet", 10, noteAt))
	s := must(table.Scan(t.Context(), source.Request{Columns: []int{0}, ReadsInFlight: 1})).(*scan)
	s.gate.places <- struct{}{}
	done := make(chan error)
	go func() {
		done <- eachChunkOf(s, memory.NewPool(1<<20).NewBudget(memory.Limit{}), func(r source.Reader, _, _ int) error {
			_, err := r.Column(0)
			return err
		})
	}()
	select {
	case err := <-done:
		t.Fatalf("read while the only place was taken; error %v", err)
	case <-time.After(20 * time.Millisecond):
	}
	<-s.gate.places
	if err := <-done; err != nil || s.gate.reads.Load() == 0 {
		t.Errorf("%d reads; error %v", s.gate.reads.Load(), err)
	}
}

// Damage that no checksum reveals gives an error or other bytes, but never a panic or a hang.
func TestDamagedStream(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for name, data := range compressible(200_000) {
		block := must(blockwiseSnappy{span: historyBytes}.Encode(nil, data))
		for round := range 30 {
			stored := slices.Clone(block)
			switch round % 3 {
			case 1:
				stored[rng.IntN(len(stored))] = byte(rng.Uint32())
			case 2:
				stored = stored[:1+rng.IntN(len(stored)-1)]
			}
			path := writeFile(t, stored)
			h := must((&file{path: path, info: must(os.Stat(path))}).open())
			s := pageStream{pages: &pageReader{handle: h, pieceBytes: minPieceBytes}}
			p := page{pageHeader: pageHeader{Type: format.DataPage, Size: int32(len(data)), StoredSize: int32(len(stored))}}
			_, err := s.open(&p, format.Snappy, false)
			var got, part []byte
			for err == nil && len(got) < len(data) {
				part, err = s.takeBytes(min(1+rng.IntN(20_000), len(data)-len(got)))
				got = append(got, part...)
			}
			want, wantErr := snappy.DecodeStrict(nil, stored)
			if (err == nil) != (wantErr == nil && len(want) == len(data)) || err == nil && !bytes.Equal(got, want) {
				t.Errorf("%s, round %d: error %v where the library has %v, or other bytes", name, round, err, wantErr)
			}
			if err := h.os.Close(); err != nil {
				t.Fatal(err)
			}
		}
	}
}
