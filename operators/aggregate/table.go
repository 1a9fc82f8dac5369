package aggregate

import (
	"math"
	"math/bits"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/vector"
)

// indexKind is how a table finds a key's group. It gives way downwards as the
// keys turn out to need more, by building a new index over the keys it has.
type indexKind uint8

const (
	noIndex     indexKind = iota
	bitmapIndex           // the packed key is a bit, which tells only that the group exists
	arrayIndex            // the packed key is a place in an array
	packedIndex           // the packed key is the tag of a slot
	hashedIndex           // the key's hash is the tag, and keys are compared
)

func (k indexKind) String() string { return [...]string{"", "bitmap", "array", "packed", "hashed"}[k] }

const (
	noGroup = math.MaxUint32
	// An array may have smallArray places, or placesPerGroup for each group.
	smallArray     = 1 << 16
	placesPerGroup = 16
)

// table numbers the distinct keys that it is given, from zero.
type table struct {
	local    *exec.Local
	keys     *vector.BatchBuilder // row i is the key of group i
	expected int                  // groups; an estimate
	best     indexKind            // the first kind that it may use

	kind             indexKind
	observed, fields []keys.Field // what the keys have needed, and what the index has room for
	coders           []coder
	bitmap           vector.Mask
	array            []uint32
	slots            keys.Slots

	probes     *keys.Probes
	numbers    []*vector.Vector // the key columns, strings as their coders' numbers
	ids, fresh []uint32         // fresh lists the rows that started a group
	mask, same vector.Mask
	comparer   *vector.Comparer
	gathered   vector.BatchBuffer
}

func newTable(l *exec.Local, types []vector.Type, best indexKind) *table {
	return &table{
		local: l, keys: vector.NewBatchBuilder(types, l.Account), best: best,
		coders: make([]coder, len(types)), probes: keys.NewProbes(l),
		comparer: vector.NewComparer(l.Account), gathered: vector.BatchBuffer{Account: l.Account},
	}
}

func (t *table) groups() int { return t.keys.Len() }

func (t *table) size() int {
	return t.keys.Size() + 8*len(t.bitmap) + 4*len(t.array) + 8*len(t.slots.Words)
}

// reset empties the table, which then expects that many groups.
func (t *table) reset(expected int) {
	t.keys.Reset()
	t.expected, t.kind, t.observed = expected, noIndex, t.observed[:0]
	t.bitmap, t.array, t.slots.Words = t.bitmap[:0], t.array[:0], t.slots.Words[:0]
}

// find returns the group of each row, making new ones as needed. It is valid until
// the next call, and meaningless for a table that may use a bitmap.
func (t *table) find(in *vector.Batch) []uint32 {
	packable := t.kind != hashedIndex && t.best != hashedIndex && t.number(in, false)
	if outgrown := packable && !t.observe(); outgrown || t.isFull(in.Len) || !packable && t.kind != hashedIndex {
		t.reindex(packable, in.Len)
		if t.kind != hashedIndex {
			t.number(in, false)
		}
	}
	t.insert(in, t.groups())
	t.keys.Append(t.gathered.Gather(in, t.fresh))
	if t.kind == hashedIndex && len(t.fresh) < in.Len {
		t.verify(in)
	}
	return t.ids
}

// number sets t.numbers, and reports whether all columns of in have such a form.
func (t *table) number(in *vector.Batch, stored bool) bool {
	t.numbers = append(t.numbers[:0], in.Cols...)
	for c, v := range in.Cols {
		coder := &t.coders[c]
		coder.account = t.local.Account
		ok := v.IsNarrow()
		switch {
		case v.Dict != nil:
			t.numbers[c], ok = coder.numbered(v)
			if !ok && stored {
				t.numbers[c], ok = coder.renumbered(v), true
			}
		case v.IsFlat() && stored:
			t.numbers[c], ok = coder.renumbered(v), true
		}
		if !ok {
			return false
		}
	}
	return true
}

// observe notes what t.numbers need, and reports whether the index has room for that.
func (t *table) observe() bool {
	fits := t.kind != noIndex
	for c, v := range t.numbers {
		need := keys.Field{Bounds: v.Bounds, Nullable: v.Nulls != nil}
		if v.Width == 8 && v.Base == 0 && v.Dict == nil && (!fits || !t.fields[c].Holds(need)) {
			need.Min, need.Max = kernel.MinMax(memory.Cast[int64](v.Data))
		}
		if c == len(t.observed) {
			t.observed = append(t.observed, need)
		}
		seen := &t.observed[c]
		seen.Bounds, seen.Nullable = seen.Union(need.Bounds), seen.Nullable || need.Nullable
		fits = fits && t.fields[c].Holds(need)
	}
	return fits
}

func (t *table) isFull(rows int) bool {
	return t.kind > arrayIndex && 8*(t.groups()+rows) > 5*len(t.slots.Words)
}

// reindex builds the best index for the keys so far and that many more rows.
func (t *table) reindex(packable bool, rows int) {
	a, quota := t.local.Account, int(t.local.Quota())
	width := math.MaxInt
	if packable {
		t.refit()
		width = keys.Bits(t.fields)
	}
	places := min(max(smallArray, placesPerGroup*max(t.groups(), t.expected)), quota/24)
	memory.Free(a, t.bitmap)
	memory.Free(a, t.array)
	memory.Free(a, t.slots.Words)
	t.bitmap, t.array, t.slots.Words = nil, nil, nil
	switch {
	case t.best == bitmapIndex && width < min(bits.Len(uint(32*places)), 32):
		t.kind, t.bitmap = bitmapIndex, memory.Alloc[uint64](a, vector.MaskWords(1<<width))
		clear(t.bitmap)
	case width < bits.Len(uint(places)):
		t.kind, t.array = arrayIndex, memory.Alloc[uint32](a, 1<<width)
		vector.Fill(t.array, noGroup)
	default:
		// An estimate may be far too high, so it is trusted only a few times past what has come true.
		trusted := min(t.expected, max(cachedGroups, 4*t.groups()), quota/256)
		slots := keys.SlotsFor(max(t.groups()+t.groups()/2, trusted) + rows)
		t.kind, t.slots.IDBits = hashedIndex, uint(bits.Len(uint(slots-1)))
		if width <= 64-int(t.slots.IDBits) {
			t.kind = packedIndex
		}
		t.slots.Words = memory.Alloc[uint64](a, slots)
		clear(t.slots.Words)
	}

	for at, some := range t.gathered.Parts(t.keys.Batch(), max(t.local.BatchSize(), 64)) {
		if t.kind != hashedIndex {
			t.number(some, true)
		}
		t.reinsert(some, at)
	}
}

// refit widens the fields that the keys have outgrown. All spare room goes where
// they grew, and is at least a quarter, so that rising keys outgrow it seldom.
func (t *table) refit() {
	if t.kind == noIndex {
		t.fields = t.fields[:0]
	}
	for c, need := range t.observed {
		if c < len(t.fields) && t.fields[c].Holds(need) {
			continue
		}
		wanted := need
		if c < len(t.fields) {
			wanted.Max = need.Min + int64(min(need.Span(), 1<<62)/4*5)
		}
		var spare int64
		if width := max(wanted.Bits(), need.Bits()); width < 62 {
			spare = 1<<width - 1 - int64(need.Span())
			if need.Nullable {
				spare--
			}
		}
		below := spare / 2
		if c == len(t.fields) {
			t.fields = append(t.fields, need)
		} else if old := t.fields[c]; need.Min >= old.Min {
			below = spare / 16
		} else if need.Max <= old.Max {
			below = spare - spare/16
		}
		need.Min = max(need.Min, math.MinInt64+below) - below
		need.Max = min(need.Max, math.MaxInt64-(spare-below)) + (spare - below)
		t.fields[c] = need
	}
}

func (t *table) prepare(in *vector.Batch) {
	if t.kind == packedIndex {
		t.probes.Packed(&t.slots, t.fields, t.numbers, in.Len)
	} else {
		t.probes.Hashed(&t.slots, in.Cols, in.Len)
	}
}

// reinsert indexes stored keys, whose groups start at first.
func (t *table) reinsert(in *vector.Batch, first int) {
	if t.kind <= arrayIndex {
		for i, place := range t.probes.Pack32(t.fields, t.numbers, in.Len) {
			if t.kind == bitmapIndex {
				t.bitmap.Set(int(place))
			} else {
				t.array[place] = uint32(first + i)
			}
		}
		return
	}
	t.prepare(in)
	t.probes.Peek(&t.slots)
	words, mask := t.slots.Words, uint32(len(t.slots.Words)-1)
	for i, at := range t.probes.Starts {
		for words[at] != 0 {
			at = (at + 1) & mask
		}
		words[at] = t.probes.Tags[i] | uint64(first+i+1)
	}
}

// insert sets t.ids and t.fresh, trusting tags. New groups start at next.
func (t *table) insert(in *vector.Batch, next int) {
	a, n := t.local.Account, in.Len
	t.ids, t.fresh = memory.Resize(a, t.ids, n), memory.Resize(a, t.fresh, n)
	t.mask = memory.Resize(a, t.mask, vector.MaskWords(n))
	if t.kind == bitmapIndex {
		t.insertBits(n)
		return
	}
	ids, id := t.ids, uint32(next)

	// Most rows find their group in a pass without branches. The rest follow.
	var places []uint32
	if t.kind == arrayIndex {
		places = t.probes.Pack32(t.fields, t.numbers, n)
		kernel.Gather(ids, t.array, places)
	} else {
		t.prepare(in)
		t.probes.Find(&t.slots, ids, t.fresh)
		kernel.Widen32(ids, ids, noGroup)
	}
	kernel.InRange(t.mask, ids, noGroup, noGroup)
	missed := t.fresh[:kernel.Rows(t.fresh, t.mask, 0)]
	fresh := missed[:0]

	if t.kind == arrayIndex {
		array := t.array
		for _, row := range missed {
			if array[places[row]] == noGroup {
				array[places[row]] = id
				fresh, id = append(fresh, row), id+1
			}
			ids[row] = array[places[row]]
		}
		t.fresh = fresh
		return
	}
	words, mask, idMask := t.slots.Words, uint32(len(t.slots.Words)-1), t.slots.IDMask()
	tags, starts := t.probes.Tags, t.probes.Starts
	for _, row := range missed {
		at, tag := starts[row], tags[row]
		for words[at] != 0 && words[at]&^idMask != tag {
			at = (at + 1) & mask
		}
		if words[at] == 0 {
			words[at] = tag | uint64(id+1)
			fresh, id = append(fresh, row), id+1
		}
		ids[row] = uint32(words[at]&idMask) - 1
	}
	t.fresh = fresh
}

func (t *table) insertBits(n int) {
	places := t.probes.Pack32(t.fields, t.numbers, n)
	vector.GatherMask(t.mask, t.bitmap, places)
	t.mask.Not(n)
	fresh, bitmap := 0, t.bitmap
	for _, row := range t.fresh[:kernel.Rows(t.fresh, t.mask, 0)] {
		word, bit := &bitmap[places[row]>>6], places[row]&63
		t.fresh[fresh] = row
		fresh += int(^*word >> bit & 1)
		*word |= 1 << bit
	}
	t.fresh = t.fresh[:fresh]
}

// verify compares each row with the key of the group that its tag led to, and
// searches on for the rare row whose tag is another key's too.
func (t *table) verify(in *vector.Batch) {
	t.same = memory.Resize(t.local.Account, t.same, len(t.mask))
	t.same.Fill(in.Len)
	for c, v := range t.gathered.Gather(t.keys.Batch(), t.ids).Cols {
		t.comparer.Same(t.mask, in.Cols[c], v)
		t.same.And(t.mask)
	}
	t.same.Not(in.Len)

	words, mask, idMask := t.slots.Words, uint32(len(t.slots.Words)-1), t.slots.IDMask()
	for row := range t.same.All() {
		at, tag, stored := t.probes.Starts[row], t.probes.Tags[row], t.keys.Batch().Cols
		for words[at] != 0 && (words[at]&^idMask != tag || !vector.SameRows(in.Cols, row, stored, int(words[at]&idMask)-1)) {
			at = (at + 1) & mask
		}
		if words[at] == 0 {
			t.keys.AppendRange(in, row, row+1)
			words[at] = tag | uint64(t.groups())
		}
		t.ids[row] = uint32(words[at]&idMask) - 1
	}
}
