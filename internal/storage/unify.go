package storage

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// The most entries, and bytes of text, in a dictionary for a whole table.
const maxTableDictionary, maxTableDictionaryText = 4 << 20, 1 << 30

var errSetFull = errors.New("storage: more strings than were estimated")

// unifier gives one field the same dictionary in all of a table's segments.
type unifier struct {
	*Writer
	typ      vector.Type
	columns  []*column
	distinct int // an estimate

	// texts are the flat columns and the entries of the others' dictionaries.
	texts   []*vector.Vector
	textOf  []int      // for each column; -1 if it has only NULLs
	numbers [][]uint32 // in the set, for each row of each text
}

// unifyDictionaries replaces segments, which are all of a table's, by copies in
// which each field of repetitive strings has one dictionary, however large.
func (w *Writer) unifyDictionaries(segments []*segment, facts []columnFacts) error {
	for i, f := range w.table.fields {
		// The estimate may be a little high.
		distinct, values := facts[i].distinct, facts[i].rows-facts[i].nulls
		if !f.Type.IsString() || values == 0 || distinct > maxTableDictionary || minRepeats*distinct > values+values/16 {
			continue
		}
		if dicts, allCoded := dictionariesOf(segments, i); allCoded && len(dicts) == 1 {
			continue
		}
		columns, err := newUnifier(w, segments, i, int(distinct)).run()
		if _, refused := errors.AsType[*memory.LimitError](err); err != nil && !refused && err != errSetFull {
			return err
		}
		if columns == nil || w.hold(&segment{columns: columns}) != nil {
			continue
		}
		for j, s := range segments {
			segments[j] = s.with(i, columns[j])
		}
	}
	return nil
}

func newUnifier(w *Writer, segments []*segment, field, distinct int) *unifier {
	u := &unifier{Writer: w, typ: w.table.fields[field].Type, distinct: distinct}
	places := map[*vector.Vector]int{nil: -1}
	for _, s := range segments {
		c := s.columns[field]
		text := &c.Vector
		if !c.summary.hasValues() {
			text = nil
		} else if c.Dict != nil {
			text = &c.Dict.Values
		}
		if _, seen := places[text]; !seen {
			places[text], u.texts = len(u.texts), append(u.texts, text)
		}
		u.columns, u.textOf = append(u.columns, c), append(u.textOf, places[text])
	}
	return u
}

// run returns the recoded columns, or nil if they would be no smaller.
func (u *unifier) run() ([]*column, error) {
	var strings, values, text, rows int
	for _, v := range u.texts {
		strings, values, text = strings+v.Len, values+v.Len-v.Nulls.Count(), text+len(v.Bytes)
	}
	for _, c := range u.columns {
		rows += c.Len
	}
	codeBytes := rows * vector.Bounds{Max: int64(u.distinct - 1)}.Width()
	guess := (text/values + 1) * u.distinct
	if int64(codeBytes+guess+entryOverhead*u.distinct) >= sizeOf(u.columns) {
		return nil, nil
	}

	a := u.account.Sibling()
	defer a.Close()
	numbers, err := memory.TryAlloc[uint32](a, strings)
	if err != nil {
		return nil, err
	}
	for _, v := range u.texts {
		u.numbers, numbers = append(u.numbers, numbers[:v.Len]), numbers[v.Len:]
	}
	// Frequent strings may be shorter than the rest, which makes the guess too low.
	d, codeOf, err := u.collect(a, min(guess+guess/2, text))
	if err == errSetFull {
		d, codeOf, err = u.collect(a, text)
	}
	if err == nil {
		err = a.Reserve(int64(codeBytes))
	}
	if err != nil {
		return nil, err
	}
	columns, err := u.recode(d, codeOf)
	if err != nil || sizeOf(columns) >= sizeOf(u.columns) {
		return nil, err
	}
	return columns, nil
}

func sizeOf(columns []*column) int64 {
	var l ledger
	l.add(&segment{columns: columns})
	return l.bytes
}

// collect numbers the strings, in room for so much text, and returns their
// dictionary, which it reserves from a, with the code of each number.
func (u *unifier) collect(a *memory.Account, text int) (*vector.Dictionary, []uint32, error) {
	work := a.Sibling()
	defer work.Close()
	set, err := newSharedSet(work, u.distinct+u.distinct/8+smallDictionary, min(text, maxTableDictionaryText))
	if err != nil {
		return nil, nil, err
	}
	err = u.inParallel(len(u.texts), func(_ *encoder, i int) error {
		if !set.addAll(u.numbers[i], u.texts[i]) {
			return errSetFull
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	values := set.values(u.typ)
	if err := a.Reserve(int64(values.Size() + (entryOverhead+vector.SortBytesPerRow)*values.Len)); err != nil {
		return nil, nil, err
	}
	d, codeOf := vector.NewDictionaryInParallel(values, u.workers())
	d.Lasting = true
	return d, codeOf, nil
}

func (u *unifier) recode(d *vector.Dictionary, codeOf []uint32) ([]*column, error) {
	columns := slices.Clone(u.columns)
	return columns, u.inParallel(len(columns), func(e *encoder, i int) error {
		old := columns[i]
		e.codes = memory.Resize(e.account, e.codes, old.Len)
		switch text := u.textOf[i]; {
		case text < 0:
			clear(e.codes)
		case old.Dict == nil:
			copy(e.codes, u.numbers[text])
		default:
			old.OffsetsInto(e.codes, 0)
			kernel.Gather(e.codes, u.numbers[text], e.codes)
		}
		columns[i] = e.encodeCodes(u.typ, []*vector.Vector{&old.Vector}, d, codeOf)
		return nil
	})
}

// inParallel does tasks numbered from zero on the writer's goroutines, until one fails.
func (w *Writer) inParallel(tasks int, do func(e *encoder, task int) error) error {
	var next atomic.Int64
	var failure firstError
	var workers sync.WaitGroup
	for _, e := range w.encodersFor(min(w.workers(), tasks)) {
		workers.Go(func() {
			defer failure.catch()
			for task := int(next.Add(1)) - 1; task < tasks && failure.get() == nil; task = int(next.Add(1)) - 1 {
				failure.set(do(e, task))
			}
		})
	}
	workers.Wait()
	return failure.get()
}
