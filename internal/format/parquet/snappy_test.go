package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// compressible returns about n bytes of each kind that pages hold.
func compressible(n int) map[string][]byte {
	rng := rand.New(rand.NewPCG(1, 0))
	words := bytes.Fields([]byte("the quick brown fox jumps over a lazy dog while seven wizards quietly box jaded zebras"))
	kinds := map[string][]byte{"zeros": make([]byte, n)}
	for name, grow := range map[string]func([]byte) []byte{
		"noise":   func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, rng.Uint64()) },
		"numbers": func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, rng.Uint64N(200_000)) },
		"runs":    func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, uint64(len(b)/32)) },
		"text":    func(b []byte) []byte { return append(append(b, words[rng.IntN(len(words))]...), ' ') },
	} {
		for len(kinds[name]) < n {
			kinds[name] = grow(kinds[name])
		}
	}
	return kinds
}

func elementsOf(block []byte) []byte {
	_, n := binary.Uvarint(block)
	return block[n:]
}

func TestSnappyInPieces(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for name, want := range compressible(300_000) {
		src, got := elementsOf(snappy.Encode(nil, want)), make([]byte, len(want))
		var z snappyDecoder
		for d := 0; d < len(got); {
			next, used, ok := z.decode(got[:min(d+rng.IntN(900), len(got))], d, src[:min(rng.IntN(500), len(src))])
			if d, src = next, src[used:]; !ok {
				t.Fatalf("%s: refused at byte %d", name, d)
			}
		}
		if !bytes.Equal(got, want) || len(src) > 0 {
			t.Errorf("%s: wrong output, with %d bytes of input left", name, len(src))
		}
	}
}

func TestDamagedSnappyAgainstLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for name, data := range compressible(2000) {
		for range 2000 {
			block := snappy.Encode(nil, data)
			src := elementsOf(block)
			src[rng.IntN(len(src))] = byte(rng.Uint32())
			want, err := snappy.DecodeStrict(nil, block)
			room := make([]byte, len(data)+snappyMargin)
			var z snappyDecoder
			d, used, ok := z.decode(room[:len(data)], 0, src)
			ok = ok && d == len(data) && used == len(src) && z.literal == 0
			if ok != (err == nil) || ok && !bytes.Equal(room[:d], want) || bytes.Count(room[len(data):], []byte{0}) != snappyMargin {
				t.Fatalf("%s: accepted %v where the library says %v, or wrote wrongly", name, ok, err)
			}
		}
	}
}

func BenchmarkSnappy(b *testing.B) {
	for name, data := range compressible(1 << 20) {
		block := snappy.Encode(nil, data)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				new(snappyDecoder).decode(data, 0, elementsOf(block))
			}
		})
	}
}
