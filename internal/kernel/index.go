package kernel

import "bytes"

// maxNeedle bounds the cost of checking a candidate, so that a search stays linear.
const maxNeedle = 64

// Index returns the offset of the first needle in haystack, or -1, as bytes.Index does.
func Index(haystack, needle []byte) int {
	if len(needle) > 1 && len(needle) <= maxNeedle {
		places := len(haystack) - len(needle) + 1
		if done, at := indexSIMD(addr(haystack), places, addr(needle), len(needle)); done > 0 {
			return at
		}
	}
	return bytes.Index(haystack, needle)
}
