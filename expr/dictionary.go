package expr

import (
	"math/bits"
	"slices"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	entryStep       = 4096 // the most entries evaluated at a time; a multiple of 64
	entriesPerRow   = 2    // a dictionary is evaluated once it has at most this many for each row seen
	smallDictionary = 256  // or this many in all
	maxRemembered   = 8    // dictionaries for one expression
	// Every driver has its own tables, and a larger one would miss the cache as the entries do.
	maxEntryBytes = 16 << 20
	// Under a tight budget a table takes no more than this many batches of text.
	batchesPerTable = 8
	// Strings must be sorted into a new dictionary. For more than a few, that waits for this many rows an entry.
	fewToSort, rowsPerSorted = 16 << 10, 8
)

// textColumnOf returns the string column that e is a function of, if there is one.
func textColumnOf(e Expr) *Column {
	c, ok := e.(*Call)
	if !ok || c.volatile || c.several || c.column == nil || !c.column.typ.IsString() {
		return nil
	}
	return c.column
}

// suitsEntries reports whether call is best computed once for each entry of a dictionary.
func (c *compiler) suitsEntries(call *Call) bool {
	if c.perEntry || textColumnOf(call) == nil {
		return false
	}
	if call.Op == OpNot {
		call, _ = call.Args[0].(*Call)
	}
	// These need no pass over the entries, which are sorted.
	direct := slices.Contains([]Op{OpEq, OpNe, OpLt, OpLe, OpIsNull}, call.Op)
	return !direct || slices.ContainsFunc(call.Args, func(e Expr) bool { return e != call.column && !isLiteral(e) })
}

// entryCache holds what an expression over one string column gives for the
// entries of recent dictionaries.
type entryCache[T any] struct {
	outer, inner *program // the inner one has just that column
	place        int
	col          [1]*vector.Vector
	entries      vector.Buffer
	sorts        bool // the results are strings
	// compute returns the results for a dictionary and their size, or nil.
	compute func(*vector.Dictionary) (*T, int)
	memos   []memo[T] // the latest first
}

type memo[T any] struct {
	dict    *vector.Dictionary
	rows    int
	tried   bool
	results *T
	size    int64
}

// newEntryCache also returns the compiler for the inner program.
func newEntryCache[T any](c *compiler, call *Call) (*entryCache[T], *compiler) {
	inner := newCompiler(c.workspace, []*Column{call.column}, call)
	inner.perEntry = true
	cache := &entryCache[T]{outer: c.program, inner: inner.program, place: placeOf(c.places, call.column)}
	cache.entries.Account, cache.sorts = c.Account, call.typ.IsString()
	return cache, inner
}

// lookup returns the batch's column and the results for its dictionary. If there
// are none, it starts the inner program on the batch's own rows.
func (c *entryCache[T]) lookup(active vector.Mask) (*vector.Vector, *T) {
	v := c.outer.cols[c.place]
	if v.Dict != nil && c.outer.err == nil {
		m := c.memoOf(v.Dict)
		if !m.tried {
			m.rows += active.Count()
		}
		if !m.tried && c.pays(v.Dict.Len(), m.rows) {
			results, size := c.compute(v.Dict)
			if c.outer.err == nil && results != nil && c.outer.Account.Reserve(int64(size)) == nil {
				m.results, m.size = results, int64(size)
			}
			// An entry's error counts only if an active row has that entry.
			m.tried, c.outer.err = true, nil
		}
		if m.results != nil {
			return v, m.results
		}
	}
	c.start(v, active)
	return v, nil
}

// pays reports whether so many rows have been evaluated that the entries would cost about as much.
func (c *entryCache[T]) pays(entries, rows int) bool {
	if c.sorts && entries > fewToSort {
		return rows >= rowsPerSorted*entries
	}
	return entries <= max(entriesPerRow*rows, smallDictionary)
}

func (c *entryCache[T]) start(v *vector.Vector, active vector.Mask) vector.Mask {
	c.col[0] = v
	return c.inner.start(c.col[:], v.Len, active)
}

func (c *entryCache[T]) memoOf(dict *vector.Dictionary) *memo[T] {
	i := 0
	for i < len(c.memos) && c.memos[i].dict != dict {
		i++
	}
	if i == maxRemembered {
		i--
		c.outer.Account.Unreserve(c.memos[i].size)
		c.memos[i] = memo[T]{dict: dict}
	} else if i == len(c.memos) {
		c.memos = append(c.memos, memo[T]{dict: dict})
	}
	if i > 0 {
		m := c.memos[i]
		copy(c.memos[1:], c.memos[:i])
		c.memos[0] = m
	}
	return &c.memos[0]
}

// startEntries starts the inner program on the next step of entries, and returns their mask.
func (c *entryCache[T]) startEntries(dict *vector.Dictionary, from int) vector.Mask {
	step := entryStep
	if text := c.outer.BatchText; text > 0 {
		step = min(max(text/max(dict.Values.MeanLength(), 1)&^63, 64), step)
	}
	return c.start(c.entries.Slice(&dict.Values, from, min(from+step, dict.Len())), nil)
}

// startNull starts the inner program on one NULL.
func (c *entryCache[T]) startNull(t vector.Type) vector.Mask {
	return c.start(c.entries.Constant(vector.NullValue(t), 1), nil)
}

// codeSet is some of a dictionary's entries, and perhaps NULL.
type codeSet struct {
	codes vector.Mask
	span  vector.Bounds // from the first code to the last
	gaps  bool
	null  bool
}

// seal notes the shape of the codes, once all are in.
func (s *codeSet) seal() {
	s.span = vector.Bounds{Min: 0, Max: -1}
	for i, w := range s.codes {
		if w == 0 {
			continue
		}
		if s.span.Max < 0 {
			s.span.Min = int64(64*i + bits.TrailingZeros64(w))
		}
		s.span.Max = int64(64*i + bits.Len64(w) - 1)
	}
	s.gaps = int64(s.codes.Count()) != s.span.Max-s.span.Min+1
}

// mark returns dst set to the rows of v that are in the set.
func (s *codeSet) mark(dst vector.Mask, v *vector.Vector) vector.Mask {
	if s.gaps {
		v.InSet(dst, s.codes, 0)
	} else {
		v.InRange(dst, s.span)
	}
	if s.null {
		dst.Or(v.Nulls)
	} else {
		dst.AndNot(v.Nulls)
	}
	return dst
}

func (c *compiler) testByEntry(call *Call, needUnknown bool) testFunc {
	type verdicts struct{ truth, unknown codeSet }
	cache, inner := newEntryCache[verdicts](c, call)
	test := inner.callTest(call, needUnknown)
	cache.compute = func(dict *vector.Dictionary) (*verdicts, int) {
		words := vector.MaskWords(dict.Len())
		r := &verdicts{codeSet{codes: make(vector.Mask, words)}, codeSet{codes: make(vector.Mask, words)}}
		for from := 0; from < dict.Len(); from += cache.inner.rows {
			truth, unknown := test(cache.startEntries(dict, from))
			copy(r.truth.codes[from/64:], truth)
			copy(r.unknown.codes[from/64:], unknown)
		}
		truth, unknown := test(cache.startNull(call.column.typ))
		r.truth.null, r.unknown.null = truth.Has(0), unknown.Has(0)
		r.truth.seal()
		r.unknown.seal()
		return r, 2 * 8 * words
	}
	p := c.program
	var truthRoom, unknownRoom vector.Mask
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		v, r := cache.lookup(active)
		if r == nil {
			return test(active)
		}
		if needUnknown && (v.Nulls != nil || r.unknown.span.Max >= 0) {
			unknown = r.unknown.mark(p.mask(&unknownRoom), v)
		}
		return r.truth.mark(p.mask(&truthRoom), v), unknown
	}
}

// valueByEntry gathers from a table with a row for each entry, and a last one for
// NULL unless that gives NULL.
func (c *compiler) valueByEntry(call *Call) valueFunc {
	cache, inner := newEntryCache[vector.Vector](c, call)
	p, value := c.program, inner.callValue(call)
	most := maxEntryBytes
	if c.BatchText > 0 {
		most = min(most, batchesPerTable*c.BatchText)
	}
	cache.compute = func(dict *vector.Dictionary) (*vector.Vector, int) {
		if dict.Len() > most/8 {
			return nil, 0
		}
		account := p.Account.Sibling()
		defer account.Close()
		results := vector.NewBuilder(call.typ, account)
		for from := 0; from < dict.Len(); from += cache.inner.rows {
			v := value(cache.startEntries(dict, from))
			if call.typ.IsString() {
				v = p.scratch[0].Flat(v)
			}
			// The entries so far show early whether all would take too much.
			done := from + v.Len
			size := results.Size() + max(v.Size(), 8*v.Len)
			if cache.sorts {
				size += done * vector.SortBytesPerRow
			}
			if size/done*dict.Len() > most || account.Check(2*int64(size)) != nil {
				return nil, 0
			}
			results.Append(v)
		}
		if forNull := value(cache.startNull(call.column.typ)).Value(0); !forNull.Null {
			results.AppendValue(forNull)
		}
		return tableOf(results.Vector())
	}
	out := c.newBuffer()
	return func(active vector.Mask) *vector.Vector {
		v, table := cache.lookup(active)
		if table == nil {
			return value(active)
		}
		_, codes := vector.NewLanes[uint32](&p.scratch[0], intType, v.Len)
		v.OffsetsInto(codes, 0)
		if table.Len > v.Dict.Len() {
			for i := range v.Nulls.All() {
				codes[i] = uint32(v.Dict.Len())
			}
			return out.Gather(table, codes)
		}
		result := out.Gather(table, codes)
		if result.Nulls == nil {
			result.Nulls = v.Nulls
		} else {
			result.Nulls.Or(v.Nulls)
		}
		return result
	}
}

// tableOf copies results to the Go heap, strings as codes into a new dictionary,
// and returns the size of the copy.
func tableOf(results *vector.Vector) (*vector.Vector, int) {
	if !results.Type.IsString() {
		table := vector.Compact(results)
		return table, table.Size()
	}
	dict, codes := vector.NewDictionary(results)
	table := vector.Compact(&vector.Vector{
		Type: intType, Len: len(codes), Nulls: results.Nulls,
		Width: 4, Data: memory.Cast[byte](codes), Bounds: vector.Bounds{Max: int64(dict.Len() - 1)},
	})
	table.Type, table.Dict = results.Type, dict
	return table, table.Size() + dict.Values.Size()
}
