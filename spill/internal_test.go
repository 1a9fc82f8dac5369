package spill

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHistoryBacksOffAndRecovers(t *testing.T) {
	var h history
	tries := func(column, parts int, pays bool) (n int) {
		for range parts {
			if h.worthTrying(column) {
				h.record(column, pays)
				n++
			}
		}
		return n
	}
	// Tries fall on parts 0, 2, 6, 14, 30 and 62, and then on every 64th.
	if n := tries(1, 1000, false); n != 6+14 {
		t.Errorf("a column that never pays was tried %d times", n)
	}
	if n := tries(0, 1000, true); n != 1000 {
		t.Errorf("its neighbour was tried %d times", n)
	}
	if n := tries(1, 1000, true); n < 1000-maxPause {
		t.Errorf("once it paid it was tried %d times", n)
	}
}

// A checksum may match by chance, so decoding has to survive anything.
func TestDecodeSurvivesDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	raw, out := bytes.Repeat([]byte("spillway"), 1000), make([]byte, 8000)
	for _, codec := range []Codec{LZ4, Zstd} {
		state, err := codecs[codec].new()
		if err != nil {
			t.Fatal(err)
		}
		c := &coder{state, make([]byte, bufferSize)}
		stored := c.encode(c.buffer, raw, slices.Values([]part{{0, 16, 4000}, {1, 4016, 7990}}), new(history))
		if len(stored) > 300 || !c.decode(out, stored) || !bytes.Equal(out, raw) {
			t.Fatalf("%s: %d stored bytes did not decode", codec, len(stored))
		}
		for n := range stored {
			if c.decode(out, stored[:n]) {
				t.Errorf("%s: the first %d of %d bytes decoded", codec, n, len(stored))
			}
			damaged := slices.Clone(stored)
			damaged[n] ^= byte(1 + random.IntN(255))
			c.decode(out, damaged)
		}
	}
}
