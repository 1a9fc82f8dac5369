package expr

import (
	"cmp"
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Predicate is an optional test from outside, such as a join's runtime filter.
// It cannot fail, and a Filter may run it at any point or not at all.
type Predicate interface {
	// Columns returns the places in the batch of the columns that Test reads.
	Columns() []int
	// Cheap reports whether Test takes about a cycle a row, or less.
	Cheap() bool
	// Test overwrites dst with the rows that pass. It gets just its own columns,
	// perhaps cut down to the n rows that earlier tests left.
	Test(dst vector.Mask, cols []*vector.Vector, n int)
}

// Filter finds the rows that pass all of its conditions. It learns which to test
// first, but one that can fail or is volatile sees only the rows that passed
// those written before it. It is for one goroutine.
type Filter struct {
	*workspace
	written []*stage
	order   []*stage

	untilReview, reviewEvery int // in batches

	keep, passed vector.Mask
	rows         []uint32
	gathered     []vector.Buffer
}

// stage is one of a filter's tests.
type stage struct {
	places    []int
	cols      []*vector.Vector
	test      stageTest
	predicate Predicate
	within    *vector.Bounds // the test is just that one column is in this range
	pinned    bool
	byEntry   bool // the test is a look-up if its column is coded
	cost      int

	seen, kept int // lately
	removed    int64
	rank       float64
	resting    int // reviews to sit out
}

// A stageTest returns a mask for n rows of its stage's columns that is right in
// the active ones; nil stands for all.
type stageTest func(n int, active vector.Mask) vector.Mask

const (
	// Picking out a row costs about this much, and again for each of its columns.
	costGather = 20
	// Reviews start early, and thin out to one in this many batches.
	maxReviewEvery = 32
	// A Predicate that removes too little of a sample sits out some reviews, and
	// is then tried again, as the data may have changed.
	sampleRows  = 16 << 10
	restReviews = 8
)

// NewFilter compiles BOOLEAN conditions for batches whose columns are input.
func NewFilter(conds []Expr, input []*Column, env Env) *Filter {
	f := &Filter{workspace: newWorkspace(env)}
	places := placesOf(input)
	for _, t := range mergeRanges(Conjuncts(And(conds...))) {
		cols := Columns(t.cond)
		c := newCompiler(f.workspace, cols, t.cond)
		p, test := c.program, c.termTest(t, false)
		s := &stage{cost: costOf(t.cond), pinned: IsVolatile(t.cond) || CanFail(t.cond)}
		s.byEntry = textColumnOf(t.cond) != nil
		s.test = func(n int, active vector.Mask) vector.Mask {
			truth, _ := test(p.start(s.cols, n, active))
			return truth
		}
		if LengthensText(t.cond) {
			s.test = f.inParts(s.test)
		}
		if t.exact {
			s.within, s.cost = new(t.within.clamp()), costRange
		}
		for _, col := range cols {
			s.places = append(s.places, placeOf(places, col))
		}
		f.add(s)
	}
	return f
}

// inParts makes test take fewer rows at a time where it would make too much text of all.
func (f *Filter) inParts(test stageTest) stageTest {
	var partRoom, truthRoom vector.Mask
	return func(n int, active vector.Mask) (passed vector.Mask) {
		if f.fits(n, func() { passed = test(n, active) }) {
			return passed
		}
		part, truth := f.maskOf(&partRoom, n), f.maskOf(&truthRoom, n)
		clear(truth)
		for from, size := 0, n/2; from < n && f.err == nil; {
			size = min(size, n-from)
			clear(part)
			for row := from; row < from+size; row++ {
				if active == nil || active.Has(row) {
					part.Set(row)
				}
			}
			if !f.fits(size, func() { passed = test(n, part) }) {
				size /= 2
				continue
			}
			part.And(passed)
			truth.Or(part)
			from, size = from+size, 2*size
		}
		return truth
	}
}

// Add adds an optional test, which must be comparable. The filter rests it while
// it removes next to nothing.
func (f *Filter) Add(p Predicate) {
	s := &stage{places: p.Columns(), predicate: p, cost: costLoop}
	if p.Cheap() {
		s.cost = costVector
	}
	s.test = func(n int, _ vector.Mask) vector.Mask {
		passed := f.maskOf(&f.passed, n)
		p.Test(passed, s.cols, n)
		return passed
	}
	f.add(s)
}

func (f *Filter) add(s *stage) {
	s.cols = make([]*vector.Vector, len(s.places))
	for len(f.gathered) < len(s.places) {
		f.gathered = append(f.gathered, vector.Buffer{Account: f.Account})
	}
	f.written = append(f.written, s)
	f.untilReview, f.reviewEvery = 0, 1
}

// Removed returns the number of rows that p has removed.
func (f *Filter) Removed(p Predicate) (rows int64) {
	for _, s := range f.written {
		if s.predicate == p {
			rows += s.removed
		}
	}
	return rows
}

// Select returns the rows of in for which all conditions are TRUE. The caller may
// overwrite the mask, which is valid until the next call. Columns that no
// condition reads may be nil.
func (f *Filter) Select(in *vector.Batch) (vector.Mask, error) {
	if f.untilReview == 0 {
		f.review()
	}
	f.untilReview--
	f.err = nil
	keep, left := f.maskOf(&f.keep, in.Len), in.Len
	keep.Fill(in.Len)
	for _, s := range f.order {
		if left == 0 {
			break
		}
		before := left
		if left = f.apply(s, in, left); f.err != nil {
			return nil, f.err
		}
		s.seen += before
		s.kept += left
		s.removed += int64(before - left)
	}
	return keep, nil
}

// apply takes the rows that fail s out of the left ones in f.keep, and counts the rest.
func (f *Filter) apply(s *stage, in *vector.Batch, left int) int {
	for i, place := range s.places {
		s.cols[i] = in.Cols[place]
	}
	if s.byEntry {
		if dict := s.cols[0].Dict; dict != nil && dict.Len() <= in.Len {
			s.cost, s.byEntry = costVector, false
		}
	}
	bare := s.within != nil && s.cols[0].Nulls == nil && !s.cols[0].IsWide()
	switch {
	case bare && s.within.Contains(s.cols[0].Bounds):
		return left
	case bare && left == in.Len:
		s.cols[0].InRange(f.keep, *s.within)
	case 3*left < in.Len && left*(s.cost+costGather*(1+len(s.cols))) < in.Len*s.cost:
		f.applyToFew(s, left)
	case bare:
		passed := f.maskOf(&f.passed, in.Len)
		s.cols[0].InRange(passed, *s.within)
		f.keep.And(passed)
	default:
		f.keep.And(s.test(in.Len, f.keep))
	}
	return f.keep.Count()
}

func (f *Filter) applyToFew(s *stage, left int) {
	f.rows = memory.Resize(f.Account, f.rows, left)
	rows, keep := f.rows, f.keep
	kernel.Rows(rows, keep, 0)
	for i, v := range s.cols {
		s.cols[i] = f.gathered[i].Gather(v, rows)
	}
	clear(keep)
	for i := range s.test(left, nil).All() {
		keep.Set(int(rows[i]))
	}
}

// review orders the stages by what each spends to remove a row.
func (f *Filter) review() {
	f.untilReview, f.reviewEvery = f.reviewEvery, min(2*f.reviewEvery, maxReviewEvery)
	f.order = f.order[:0]
	worst := 0.0
	for _, s := range f.written {
		if s.rests() {
			continue
		}
		// The added rows make an untried stage count as removing half.
		s.rank = float64(s.cost) * float64(s.seen+2) / float64(s.seen-s.kept+1)
		if s.pinned {
			s.rank = max(s.rank, worst)
		}
		worst = max(worst, s.rank)
		if s.seen >= sampleRows {
			s.seen, s.kept = s.seen/2, s.kept/2
		}
		f.order = append(f.order, s)
	}
	slices.SortStableFunc(f.order, func(a, b *stage) int { return cmp.Compare(a.rank, b.rank) })
}

// rests reports whether s sits out until the next review.
func (s *stage) rests() bool {
	// A row that is removed saves later operators far more than any test costs.
	const costSaved = 10 * costLoop
	if s.predicate != nil && s.seen >= sampleRows && (s.seen-s.kept)*costSaved < s.seen*s.cost {
		s.resting, s.seen, s.kept = restReviews, 0, 0
	}
	if s.resting == 0 {
		return false
	}
	s.resting--
	return true
}
