package expr

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

func init() {
	textAndCount := takes(varcharType, asText, asInteger)
	padding := takes(varcharType, asText, asInteger, asText)
	texts := takes(varcharType, asText)
	measure := yields(0, math.MaxUint32)
	declare(
		function{name: "length", aliases: []Op{"octet_length"}, arity: exactly(1), bind: takes(bigintType, asBytes), reach: measure, value: strict(length)},
		function{
			name: "char_length", aliases: []Op{"character_length"}, arity: exactly(1), bind: takes(bigintType, asText),
			reach: measure, cost: costText, value: strict(charLength),
		},
		function{name: "substring", aliases: []Op{"substr"}, arity: arity{2, 3}, bind: textAndCount, cost: costLoop, value: strict(substring)},
		function{name: "left", arity: exactly(2), bind: textAndCount, cost: costLoop, value: strict(left)},
		function{name: "right", arity: exactly(2), bind: textAndCount, cost: costLoop, value: strict(right)},
		function{name: "trim", arity: arity{1, 2}, bind: texts, cost: costLoop, value: strict(trim(true, true))},
		function{name: "ltrim", arity: arity{1, 2}, bind: texts, cost: costLoop, value: strict(trim(true, false))},
		function{name: "rtrim", arity: arity{1, 2}, bind: texts, cost: costLoop, value: strict(trim(false, true))},
		function{name: "upper", aliases: []Op{"ucase"}, arity: exactly(1), bind: texts, cost: costRow, value: strict(changeCase(unicode.ToUpper, 'a'))},
		function{name: "lower", aliases: []Op{"lcase"}, arity: exactly(1), bind: texts, cost: costRow, value: strict(changeCase(unicode.ToLower, 'A'))},
		function{name: "concat", aliases: []Op{"||"}, arity: atLeast(1), bind: bindConcat, lengthens: true, cost: costRow, value: strict(concat)},
		function{name: "replace", arity: exactly(3), bind: texts, lengthens: true, cost: costRow, value: strict(replace)},
		function{name: "reverse", arity: exactly(1), bind: texts, cost: costRow, value: strict(reverse)},
		function{name: "repeat", arity: exactly(2), bind: textAndCount, reach: mayFail, lengthens: true, cost: costRow, value: strict(repeat)},
		function{name: "lpad", arity: arity{2, 3}, bind: padding, reach: mayFail, lengthens: true, cost: costRow, value: strict(pad(true))},
		function{name: "rpad", arity: arity{2, 3}, bind: padding, reach: mayFail, lengthens: true, cost: costRow, value: strict(pad(false))},
		function{
			name: "locate", aliases: []Op{"position"}, arity: arity{2, 3}, bind: takes(bigintType, asText, asText, asInteger),
			reach: measure, cost: costRow, value: strict(locate),
		},
		function{name: "instr", arity: exactly(2), bind: func(_ Op, args []Expr) (Expr, error) { return Apply("locate", args[1], args[0]) }},
		textTest("starts_with", kernel.RowStart, bytes.HasPrefix),
		textTest("ends_with", kernel.RowEnd, bytes.HasSuffix),
	)
}

func textTest(name Op, at kernel.Anchor, passes func(s, t []byte) bool) function {
	return function{
		name: name, arity: exactly(2), bind: takes(boolType, asBytes), cost: costLoop,
		test: func(c *compiler, call *Call, _ bool) testFunc {
			return c.newNode(call, call.Args...).strictTest(func(n *node, dst vector.Mask) {
				if v, affix := n.args[0], n.args[1]; affix.IsConstant() {
					kernel.MatchAffix(dst, n.scratch[0].Spans(v), affix.Str(0), at)
				} else {
					n.markLive(dst, func(i int) bool { return passes(v.Str(i), affix.Str(i)) })
				}
			})
		},
	}
}

// highBits are the bits of a word that only bytes outside ASCII have.
const highBits = 0x8080808080808080

// skipChars returns the length of the first count characters of s, or of all if it has fewer.
// It reads into the spare capacity of s.
func skipChars(s []byte, count int64) int {
	at := 0
	for count > 0 && at < len(s) {
		if at+8 <= cap(s) && binary.LittleEndian.Uint64(s[at:at+8])&highBits == 0 {
			at += int(min(count, 8))
			count -= 8
			continue
		}
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
		count--
	}
	return min(at, len(s))
}

// lastChars returns where the last count characters of s start, and whether it has that many.
func lastChars(s []byte, count int64) (at int, ok bool) {
	for at = len(s); count > 0 && at > 0; count-- {
		for at--; at > 0 && !utf8.RuneStart(s[at]); {
			at--
		}
	}
	return at, count <= 0
}

// countChars counts characters as skipChars does, which matters only if s is not UTF-8.
func countChars(s []byte) int64 {
	count := len(s)
	for at := 1; at < len(s); at++ {
		if at+8 <= len(s) && binary.LittleEndian.Uint64(s[at:])&highBits == 0 {
			at += 7
		} else if !utf8.RuneStart(s[at]) {
			count--
		}
	}
	return int64(count)
}

func length(n *node) *vector.Vector {
	v := n.scratch[0].Flat(n.args[0])
	out, dst := n.newInts(allInt64)
	starts, ends := v.Starts[:len(dst)], v.Ends[:len(dst)]
	for i := range dst {
		dst[i] = int64(ends[i] - starts[i])
	}
	out.Bounds = observe(dst)
	return out
}

func charLength(n *node) *vector.Vector {
	return n.numbers(func(i int) (vector.Int128, error) { return vector.Wide(countChars(n.args[0].Str(i))), nil })
}

func locate(n *node) *vector.Vector {
	return n.numbers(func(i int) (vector.Int128, error) {
		s, first := n.args[1].Str(i), int64(1)
		if len(n.args) == 3 {
			first = n.args[2].Int(i)
		}
		if first < 1 || first > 1 && first-1 > countChars(s) {
			return vector.Int128{}, nil
		}
		s = s[skipChars(s, first-1):]
		at := bytes.Index(s, n.args[0].Str(i))
		if at < 0 {
			return vector.Int128{}, nil
		}
		return vector.Wide(first + countChars(s[:at])), nil
	})
}

// cut narrows each row of the first argument to a part of itself, and copies no text.
func (n *node) cut(part func(s []byte, row int) (from, to int)) *vector.Vector {
	v := n.scratch[0].Flat(n.args[0])
	text := slices.Clip(v.Bytes)
	out := n.out.NewSpans(v.Type, n.rows, text)
	ends, outStarts, outEnds := v.Ends[:len(v.Starts)], out.Starts[:len(v.Starts)], out.Ends[:len(v.Starts)]
	for i, start := range v.Starts {
		from, to := part(text[start:ends[i]], i)
		outStarts[i], outEnds[i] = start+uint32(from), start+uint32(to)
	}
	return out
}

// cutChars is cut for count characters after the first skip, the same for each row.
func (n *node) cutChars(skip, count int64) *vector.Vector {
	skip, count = min(skip, math.MaxUint32), min(max(count, 0), math.MaxUint32)
	lastCut := skip + count
	if count == math.MaxUint32 {
		lastCut = skip
	}
	v := n.scratch[0].Flat(n.args[0])
	if !startWithASCII(v, lastCut) {
		return n.cut(func(s []byte, _ int) (from, to int) {
			from = skipChars(s, skip)
			return from, from + skipChars(s[from:], count)
		})
	}
	out := n.out.NewSpans(v.Type, n.rows, v.Bytes)
	ends, outStarts, outEnds := v.Ends[:len(v.Starts)], out.Starts[:len(v.Starts)], out.Ends[:len(v.Starts)]
	for i, start := range v.Starts {
		from, end := int64(start)+skip, int64(ends[i])
		outStarts[i], outEnds[i] = uint32(min(from, end)), uint32(min(from+count, end))
	}
	return out
}

// startWithASCII reports whether a quick look shows that the first size bytes of all rows
// are ASCII. It reads whole words, even past a row's end, so as not to branch on its length.
func startWithASCII(v *vector.Vector, size int64) bool {
	const maxSize = 64
	text, last := v.Bytes, len(v.Bytes)-8
	if size > maxSize || last < 0 {
		return false
	}
	var seen uint64
	for at := 0; at < int(size) && seen&highBits == 0; at += 8 {
		for _, start := range v.Starts {
			word := int(start) + at
			if word > last {
				word = last
			}
			seen |= binary.LittleEndian.Uint64(text[word : word+8])
		}
	}
	return seen&highBits == 0
}

// substring counts from 1, or from the end if the position is negative. Outside the string it is empty.
func substring(n *node) *vector.Vector {
	first := n.args[1]
	countAt := func(row int) int64 {
		if len(n.args) == 3 {
			return n.args[2].Int(row)
		}
		return math.MaxInt64
	}
	if first.IsConstant() && first.Base > 0 && n.args[len(n.args)-1].IsConstant() {
		return n.cutChars(first.Base-1, countAt(0))
	}
	return n.cut(func(s []byte, i int) (from, to int) {
		position := first.Int(i)
		var ok bool
		if position > 0 {
			from = skipChars(s, position-1)
		} else if from, ok = lastChars(s, -max(position, -math.MaxInt64)); !ok {
			return 0, 0
		}
		return from, from + skipChars(s[from:], countAt(i))
	})
}

func left(n *node) *vector.Vector {
	count := n.args[1]
	if count.IsConstant() {
		return n.cutChars(0, count.Base)
	}
	return n.cut(func(s []byte, i int) (from, to int) { return 0, skipChars(s, count.Int(i)) })
}

func right(n *node) *vector.Vector {
	return n.cut(func(s []byte, i int) (from, to int) {
		from, _ = lastChars(s, n.args[1].Int(i))
		return from, len(s)
	})
}

var space = []byte(" ")

// argOrSpace returns a row of an optional argument.
func (n *node) argOrSpace(arg, row int) []byte {
	if arg < len(n.args) {
		return n.args[arg].Str(row)
	}
	return space
}

// trim removes repeats of a whole string, not of its characters.
func trim(leading, trailing bool) body {
	return func(n *node) *vector.Vector {
		return n.cut(func(s []byte, i int) (from, to int) {
			remove := n.argOrSpace(1, i)
			to = len(s)
			for leading && len(remove) > 0 && bytes.HasPrefix(s[from:], remove) {
				from += len(remove)
			}
			for trailing && len(remove) > 0 && bytes.HasSuffix(s[from:to], remove) {
				to -= len(remove)
			}
			return from, to
		})
	}
}

// changeCase applies change, which in ASCII affects the 26 letters from first on.
func changeCase(change func(rune) rune, first byte) body {
	return func(n *node) *vector.Vector {
		if out := n.joinArgs(); out != nil && kernel.FlipCase(out.Bytes, first) {
			return out
		}
		return n.texts(func(i int) error {
			s := n.args[0].Str(i)
			if !isASCII(s) {
				return n.emit(bytes.Map(change, s))
			}
			dst, err := n.roomForCopy(len(s))
			copy(dst, s)
			kernel.FlipCase(dst, first)
			return err
		})
	}
}

func isASCII(s []byte) bool {
	var seen uint64
	for ; len(s) >= 8; s = s[8:] {
		seen |= binary.LittleEndian.Uint64(s)
	}
	for _, c := range s {
		seen |= uint64(c)
	}
	return seen&highBits == 0
}

func bindConcat(op Op, args []Expr) (Expr, error) {
	t := varcharType
	for _, arg := range args {
		if arg.Type().Kind == vector.Varbinary {
			t = arg.Type()
		}
	}
	return takes(t, asBytes)(op, args)
}

// joinArgs concatenates the arguments a column at a time, in all rows, into text
// that the caller may change. It returns nil if few rows are live or the text is
// large: going row by row then does less, and blames the right row for an error.
func (n *node) joinArgs() *vector.Vector {
	if 8*n.live().Count() < n.rows {
		return nil
	}
	n.offsets = memory.Resize(n.Account, n.offsets, n.rows+1)
	clear(n.offsets)
	ends, size := n.offsets[1:], 0
	for _, v := range n.args {
		spans := n.scratch[0].Spans(v)
		kernel.AddSizes(ends, spans)
		size += spans.Size()
	}
	n.resetText()
	if size > n.maxText || n.isPastStep(size) {
		return nil
	}
	text, err := n.roomForCopy(size)
	if err != nil {
		return nil
	}
	// Each row starts out empty in its place, and grows to meet the next.
	var at uint32
	for i, size := range ends {
		ends[i] = at
		at += size
	}
	for _, v := range n.args {
		kernel.AppendSpans(text, ends, n.scratch[0].Spans(v))
	}
	n.view = vector.FlatVector(n.call.typ, n.offsets, text)
	return &n.view
}

func concat(n *node) *vector.Vector {
	if out := n.joinArgs(); out != nil {
		return out
	}
	return n.texts(func(i int) error {
		size := 0
		for _, v := range n.args {
			size += len(v.Str(i))
		}
		dst, err := n.room(size)
		for _, v := range n.args {
			dst = dst[copy(dst, v.Str(i)):]
		}
		return err
	})
}

func replace(n *node) *vector.Vector {
	return n.texts(func(i int) error {
		s, old, with := n.args[0].Str(i), n.args[1].Str(i), n.args[2].Str(i)
		if len(old) == 0 {
			return n.emit(s)
		}
		count := bytes.Count(s, old)
		dst, err := n.room(len(s) + count*(len(with)-len(old)))
		if err != nil {
			return err
		}
		for range count {
			at := bytes.Index(s, old)
			dst = dst[copy(dst, s[:at]):]
			dst, s = dst[copy(dst, with):], s[at+len(old):]
		}
		copy(dst, s)
		return nil
	})
}

func reverse(n *node) *vector.Vector {
	return n.texts(func(i int) error {
		s := n.args[0].Str(i)
		dst, err := n.roomForCopy(len(s))
		for len(dst) > 0 {
			at, _ := lastChars(s, 1)
			dst, s = dst[copy(dst, s[at:]):], s[:at]
		}
		return err
	})
}

// boundedCount clamps a count, so that a size computed from it is too long rather than wrapped.
func boundedCount(count int64) int64 { return min(max(count, 0), math.MaxInt32) }

// tile fills dst with copies of pattern.
func tile(dst, pattern []byte) {
	for done := copy(dst, pattern); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}

func repeat(n *node) *vector.Vector {
	return n.texts(func(i int) error {
		s := n.args[0].Str(i)
		dst, err := n.room(len(s) * int(boundedCount(n.args[1].Int(i))))
		tile(dst, s)
		return err
	})
}

// pad makes a string a given number of characters long, cutting it if need be.
func pad(leading bool) body {
	return func(n *node) *vector.Vector {
		return n.texts(func(i int) error {
			s, width, filler := n.args[0].Str(i), n.args[1].Int(i), n.argOrSpace(2, i)
			if width < 0 {
				return errNull
			}
			missing := boundedCount(width - countChars(s))
			if missing == 0 || len(filler) == 0 {
				return n.emit(s[:skipChars(s, width)])
			}
			chars := countChars(filler)
			size := int(missing/chars)*len(filler) + skipChars(filler, missing%chars)
			dst, err := n.room(len(s) + size)
			if err != nil {
				return err
			}
			if leading {
				tile(dst[:size], filler)
				copy(dst[size:], s)
			} else {
				tile(dst[copy(dst, s):], filler)
			}
			return nil
		})
	}
}
