package kernel

import "encoding/binary"

// FlipCase changes the case of the 26 letters from first on. Unless s is ASCII it
// reports false, and leaves nothing of use.
func FlipCase(s []byte, first byte) bool {
	const eachByte, highBits = 0x0101010101010101, 0x8080808080808080
	// Adding these carries into a byte's high bit from the first letter on, and past the last.
	fromFirst, pastLast := uint64(0x80-first)*eachByte, uint64(0x80-first-26)*eachByte
	flipped := func(x uint64) uint64 { return x ^ (x+fromFirst)&^(x+pastLast)&highBits>>2 }
	done, seen := flipCaseSIMD(addr(s), len(s), fromFirst, pastLast)
	for s = s[done:]; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		seen |= word
		binary.LittleEndian.PutUint64(s, flipped(word))
	}
	for i, c := range s {
		seen |= uint64(c)
		s[i] = byte(flipped(uint64(c)))
	}
	return seen&highBits == 0
}
