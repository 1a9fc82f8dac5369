package tpch

import "slices"

// appendNumber appends n, with leading zeros up to the given number of digits.
func appendNumber(text []byte, n int64, digits int) []byte {
	var buf [20]byte
	at := len(buf)
	for rest := uint64(n); rest > 0 || at > len(buf)-digits; rest /= 10 {
		at--
		buf[at] = '0' + byte(rest%10)
	}
	return append(text, buf[at:]...)
}

// numbered returns strings like Clerk#000000951, whose numbers go from 1 to count.
func numbered(name, title string, count int64, number func(row int64) int64) column {
	const digits = 9
	maxLen := len(appendNumber([]byte(title), count, digits))
	return written(name, maxLen, count, func(text []byte, row int64) []byte {
		return appendNumber(append(text, title...), number(row), digits)
	})
}

// address returns the random strings of clause 4.2.2.7.
func address(name string) column {
	const (
		symbols        = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz ,"
		minLen, maxLen = 10, 40
	)
	length, letters := newUniform(name+" length", minLen, maxLen), newStream(name)
	return written(name, maxLen, manyValues, func(text []byte, row int64) []byte {
		for i := range length.at(row) {
			d := letters.at(row*maxLen + i)
			text = append(text, symbols[d.roll(len(symbols))])
		}
		return text
	})
}

// firstCountryCode is that of nation 0.
const firstCountryCode = 10

// phone returns the numbers of clause 4.2.2.9.
func phone(name string, nation uniform) column {
	local := newStream(name)
	return written(name, len("10-100-100-1000"), manyValues, func(text []byte, row int64) []byte {
		text = appendNumber(text, firstCountryCode+nation.at(row), 0)
		d := local.at(row)
		for _, least := range [...]int{100, 100, 1000} {
			text = appendNumber(append(text, '-'), int64(least+d.roll(9*least)), 0)
		}
		return text
	})
}

// partName returns five different colors.
func partName(name string) column {
	const words = 5
	s := newStream(name)
	return written(name, words*len("aquamarine "), manyValues, func(text []byte, row int64) []byte {
		var chosen [words]int
		chooseDistinct(chosen[:], len(colors), stream(s.at(row)))
		for _, color := range chosen {
			text = append(append(text, colors[color]...), ' ')
		}
		return text[:len(text)-1]
	})
}

// chooseDistinct fills dst with different random numbers below n.
func chooseDistinct(dst []int, n int, s stream) {
	for i, position := 0, int64(0); i < len(dst); position++ {
		d := s.at(position)
		if dst[i] = d.roll(n); !slices.Contains(dst[:i], dst[i]) {
			i++
		}
	}
}
