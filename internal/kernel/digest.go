package kernel

import (
	"encoding/binary"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// A string's digest is the sum of a term for its size and one for each of its
// words, the last padded with zeros. A word's term is a bijection of it, chosen by
// its place, so strings of one size that differ in one word never collide. It maps
// zero to zero, so it doesn't matter how many words past the end are added.
const (
	maxDigested = 128 // bytes; longer strings are left to XXH3
	digestStep  = 32  // the bytes that the twin takes at a time
)

// digestKeys are the two odd multipliers of each word.
var digestKeys = func() (keys [2][maxDigested / 8]uint64) {
	for i := range keys {
		for j := range keys[i] {
			keys[i][j] = Mix(uint64(2*j+i+1)) | 1
		}
	}
	return keys
}()

// leading[maxDigested-n:] starts with n bytes of ones, and goes on with zeros.
var leading = func() (masks [maxDigested + digestStep]byte) {
	for i := range maxDigested {
		masks[i] = 0xFF
	}
	return masks
}()

// HashSpans sets dst[i] to a hash of row i, of which every bit is usable.
func HashSpans(dst []uint64, src Spans) {
	n := src.len()
	src.fit(n)
	dst = fit(dst, n)
	done, longest := digestSpansSIMD(addr(dst), addr(digestKeys[:]), mul1, n, addr(src.Starts), addr(src.Ends), addr(src.Text), src.isFar())
	for i := 0; longest > maxDigested && i < done; i++ {
		if s := src.at(i); len(s) > maxDigested {
			dst[i] = xxh3.Hash(s)
		}
	}
	for from := done; from < n; {
		to, _ := src.blockFrom(from)
		digest(dst[from:to], src.Starts[from:to], src.Ends[from:to], src.Text)
		from = to
	}
	Hash(dst, unsafe.Slice((*int64)(unsafe.Pointer(addr(dst))), n))
}

func digest(dst []uint64, starts, ends []uint32, text []byte) {
	starts, ends = starts[:len(dst)], ends[:len(dst)]
	var padded [maxDigested]byte
	for i := range dst {
		size, row := int(ends[i]-starts[i]), unsafe.Pointer(&padded)
		switch {
		case size > maxDigested:
			dst[i] = xxh3.Hash(text[starts[i]:ends[i]])
			continue
		case int(ends[i])+digestStep > len(text):
			copy(padded[:], text[starts[i]:ends[i]])
		default:
			row = unsafe.Add(unsafe.Pointer(addr(text)), starts[i])
		}
		sum := uint64(size) * mul1
		for at := 0; at < size; at += digestStep {
			words := (*[digestStep]byte)(unsafe.Add(row, at))
			masks := (*[digestStep]byte)(unsafe.Add(unsafe.Pointer(&leading), maxDigested-size+at))
			keys := (*[(maxDigested + digestStep) / 8]uint64)(unsafe.Add(unsafe.Pointer(&digestKeys), at))
			sum += term(words[0:], masks[0:], keys[0:]) + term(words[8:], masks[8:], keys[1:])
			sum += term(words[16:], masks[16:], keys[2:]) + term(words[24:], masks[24:], keys[3:])
		}
		dst[i] = sum
	}
}

func term(word, mask []byte, keys []uint64) uint64 {
	x := (binary.LittleEndian.Uint64(word) & binary.LittleEndian.Uint64(mask)) * keys[0]
	return (x ^ x>>32) * keys[maxDigested/8]
}
