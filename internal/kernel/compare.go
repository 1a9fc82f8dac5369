package kernel

// InRange marks the rows where src[i]-lo <= hi-lo, wrapping and unsigned.
func InRange[T Lane](dst []uint64, src []T, lo, hi T) {
	dst, span := fitMask(dst, len(src)), hi-lo
	done := inRangeSIMD(width[T](), addr(dst), addr(src), len(src), uint64(lo), uint64(span))
	for w := done / 64; w < len(dst); w++ {
		var word uint64
		src := block(src, w)
		for i := len(src) - 1; i >= 0; i-- {
			word = 2*word + bit(src[i]-lo <= span)
		}
		dst[w] = word
	}
}

// Less marks the rows where a[i] < b[i].
func Less(dst []uint64, a, b []int64) {
	dst, b = fitMask(dst, len(a)), fit(b, len(a))
	done := lessSIMD(addr(dst), addr(a), addr(b), len(a))
	for w := done / 64; w < len(dst); w++ {
		var word uint64
		a := block(a, w)
		b := fit(b[w*64:], len(a))
		for i := len(a) - 1; i >= 0; i-- {
			word = 2*word + bit(a[i] < b[i])
		}
		dst[w] = word
	}
}

// Equal marks the rows where a[i] == b[i].
func Equal(dst []uint64, a, b []int64) {
	dst, b = fitMask(dst, len(a)), fit(b, len(a))
	done := equalSIMD(addr(dst), addr(a), addr(b), len(a))
	for w := done / 64; w < len(dst); w++ {
		var word uint64
		a := block(a, w)
		b := fit(b[w*64:], len(a))
		for i := len(a) - 1; i >= 0; i-- {
			word = 2*word + bit(a[i] == b[i])
		}
		dst[w] = word
	}
}
