package kernel

// BloomAdd adds hashes to a Bloom filter whose length is a power of two, up to
// 1<<32. A hash's upper half chooses one word, and its low 24 bits four bits in it.
func BloomAdd(words, hashes []uint64) {
	last := lastWord(words)
	for _, h := range hashes {
		words[h>>32&last] |= bloomBits(h)
	}
}

// BloomTest marks the hashes that may have been added to the filter.
func BloomTest(dst, words, hashes []uint64) {
	dst, last := fitMask(dst, len(hashes)), lastWord(words)
	done := bloomTestSIMD(addr(dst), addr(hashes), len(hashes), addr(words), last)
	for w := done / 64; w < len(dst); w++ {
		var word uint64
		hashes := block(hashes, w)
		for i := len(hashes) - 1; i >= 0; i-- {
			h := hashes[i]
			word = 2*word + bit(bloomBits(h)&^unchecked(words, h>>32&last) == 0)
		}
		dst[w] = word
	}
}

// BloomLocations returns the positions of the bits that stand for hash in a
// filter of that many words.
func BloomLocations(hash uint64, words int) [4]uint64 {
	first := 64 * (hash >> 32 & uint64(words-1))
	return [4]uint64{first + hash&63, first + hash>>6&63, first + hash>>12&63, first + hash>>18&63}
}

func bloomBits(h uint64) uint64 {
	return 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

// lastWord returns the index of a filter's last word, which also masks an index.
func lastWord(words []uint64) uint64 {
	if len(words) == 0 || len(words)&(len(words)-1) != 0 {
		panic("kernel: the length of a Bloom filter is not a power of two")
	}
	return uint64(len(words) - 1)
}
