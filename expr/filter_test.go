package expr

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const zoneRows = 4096

// cells has an id, a kind that is 0 in every fourth row, and there "n/a" for the kind as text.
func cells() (scope, []*vector.Batch) {
	id := intsOf(intType, zoneRows, rowNumber)
	kind := intsOf(intType, zoneRows, func(i int) int64 { return int64(i % 4) })
	content := textsOf(zoneRows, func(i int) string { return []string{"n/a", "1", "2", "3"}[i%4] })
	return newScope("id int", "kind int", "content varchar"),
		[]*vector.Batch{batchOf(id, kind, content), batchOf(id, kind, encoded(content))}
}

func TestFilterKeepsGuardsAsItReorders(t *testing.T) {
	s, batches := cells()
	for _, test := range []struct {
		conds []string
		want  int
	}{
		{[]string{"(<> (% id 4) 0)", "(> (cast content int) 2)"}, zoneRows / 4},
		{[]string{"(not (like content '%/%'))", "(> (cast content int) 2)", "(< id 40)"}, 10},
		{[]string{"(>= id 8)", "(or (= kind 0) (= (cast content int) 1))", "(< id 16)"}, 4},
		{[]string{"(< id 0)", "(= (cast content int) 1)"}, 0},
		{nil, zoneRows},
	} {
		for _, in := range batches {
			f := NewFilter(s.must(t, test.conds...), s, Env{})
			for range 100 {
				if keep, err := f.Select(in); err != nil || keep.Count() != test.want {
					t.Fatalf("%v keeps %d rows, %v; want %d", test.conds, keep.Count(), err, test.want)
				}
			}
		}
	}
}

func TestSharedPartsStayInTheirGuards(t *testing.T) {
	s, batches := cells()
	guarded := s.must(t, "(if (> kind 0) (cast content int) null)", "(if (<> content 'n/a') (cast content int) -1)")
	for _, in := range batches {
		out, err := NewProjection(guarded, s, Env{}).Eval(in)
		if err != nil {
			t.Fatal(err)
		}
		if !out.Cols[0].Nulls.Has(4) || out.Cols[0].Int(7) != 3 || out.Cols[1].Int(4) != -1 || out.Cols[1].Int(6) != 2 {
			t.Error("wrong values")
		}
		_, err = NewProjection(append(s.must(t, "(cast content int)"), guarded...), s, Env{}).Eval(in)
		if err == nil || !strings.Contains(err.Error(), "'n/a'") {
			t.Errorf("without a guard: %v", err)
		}
	}
}

func TestProjectionSharesAndPassesThrough(t *testing.T) {
	s, batches := cells()
	p := NewProjection(s.must(t, "id", "(* id kind)", "(* id kind)", "(upper content)", "(if (= kind 1) 'x' 'y')"), s, Env{})
	var dicts [2]*vector.Dictionary
	for range 2 {
		out, err := p.Eval(batches[1])
		if err != nil {
			t.Fatal(err)
		}
		if out.Cols[0] != batches[1].Cols[0] || out.Cols[1] != out.Cols[2] {
			t.Error("a column was copied, or a product computed twice")
		}
		for i, v := range out.Cols[3:] {
			if v.Dict == nil || dicts[i] != nil && v.Dict != dicts[i] {
				t.Errorf("string result %d is not coded over one dictionary", i)
			}
			dicts[i] = v.Dict
		}
	}
}

func TestLargeDictionaries(t *testing.T) {
	const entries = 3*entryStep + 5
	s := newScope("s varchar")
	all := encoded(textsOf(entries, rowText))
	p := NewProjection(s.must(t, "(cast s int)", "(like s '%7')", "(reverse s)"), s, Env{Account: newAccount(t, 1<<30)})
	var part vector.Buffer
	for from := 0; from < entries; from += 1000 {
		out, err := p.Eval(batchOf(part.Slice(all, from, min(from+1000, entries))))
		if err != nil {
			t.Fatal(err)
		}
		for i := range out.Len {
			if out.Cols[0].Int(i) != int64(from+i) || (out.Cols[1].Int(i) == 1) != (i%10 == 7) || out.Cols[2].Str(i)[0] != byte('0'+i%10) {
				t.Fatalf("row %d is wrong", from+i)
			}
		}
		if coded, want := out.Cols[2].Dict != nil, entries <= entriesPerRow*(from+out.Len); coded != want {
			t.Errorf("after %d rows the result is coded: %v", from+out.Len, coded)
		}
	}
}

// multipleOf passes the rows whose first column is a multiple of its number.
type multipleOf struct{ number, tested int64 }

func (*multipleOf) Columns() []int { return []int{0} }
func (*multipleOf) Cheap() bool    { return true }
func (m *multipleOf) Test(dst vector.Mask, cols []*vector.Vector, n int) {
	m.tested += int64(n)
	markAll(dst, n, func(i int) bool { return cols[0].Int(i)%m.number == 0 })
}

func TestPredicatesAreOrderedAndRested(t *testing.T) {
	s, batches := cells()
	const calls = 500
	useless, weak, strong := &multipleOf{number: 1}, &multipleOf{number: 2}, &multipleOf{number: 128}
	for _, predicates := range [][]*multipleOf{{useless}, {weak, strong}} {
		f := NewFilter(nil, s, Env{})
		for _, p := range predicates {
			f.Add(p)
		}
		last := predicates[len(predicates)-1]
		for range calls {
			if keep, err := f.Select(batches[0]); err != nil || keep.Count() < zoneRows/int(last.number) {
				t.Fatalf("%d rows, %v", keep.Count(), err)
			}
		}
		if got, most := f.Removed(last), calls*(zoneRows-zoneRows/last.number); got > most || got < most*9/10 {
			t.Errorf("the test for %d removed %d rows, of %d", last.number, got, most)
		}
	}
	if useless.tested > calls*zoneRows/4 || weak.tested > strong.tested/10 {
		t.Errorf("rows tested: %d, %d and %d", useless.tested, weak.tested, strong.tested)
	}
}

func TestSleepIsPerActiveRow(t *testing.T) {
	s, batches := cells()
	var slept time.Duration
	stop := errors.New("cancelled")
	f := NewFilter(s.must(t, "(< id 3)", "(sleep 0.5)"), s, Env{Sleep: func(d time.Duration) error {
		if slept += d; slept >= 2*time.Second {
			return stop
		}
		return nil
	}})
	if _, err := f.Select(batches[0]); err != nil || slept != 1500*time.Millisecond {
		t.Errorf("slept %v, %v", slept, err)
	}
	if _, err := f.Select(batches[0]); err != stop || slept != 2*time.Second {
		t.Errorf("slept %v, %v", slept, err)
	}
}

func TestTextStopsAtTheMemoryLimit(t *testing.T) {
	s, batches := cells()
	for _, text := range []string{"(repeat content 1000000)", "(lpad content (+ id 50000) 'x')", "(if (> id 0) (repeat 'x' 100000) content)"} {
		account := newAccount(t, 8<<20)
		_, err := NewProjection(s.must(t, text), s, Env{Account: account}).Eval(batches[0])
		if _, ok := errors.AsType[*memory.LimitError](err); !ok || account.Held() > 16<<20 {
			t.Errorf("%s holds %d bytes, %v", text, account.Held(), err)
		}
	}
}

func TestLongLists(t *testing.T) {
	s, batches := cells()
	in, texts := []Expr{s[0]}, []Expr{convert(s[0], varcharType)}
	var alternatives []Expr
	for i := range int64(100_000) {
		in = append(in, integerLiteral(1000*i))
		texts = append(texts, convert(integerLiteral(1000*i), varcharType))
		if i < 10_000 {
			alternatives = append(alternatives, Must(Apply(OpEq, Must(Apply(opAdd, s[0], integerLiteral(999*i))), integerLiteral(1999*i))))
		}
	}
	for _, cond := range []Expr{Must(Apply(OpIn, in...)), Must(Apply(OpIn, texts...)), Or(alternatives...)} {
		keep, err := NewFilter([]Expr{cond}, s, Env{}).Select(batches[0])
		if err != nil || keep.Count() != 5 || !keep.Has(0) || !keep.Has(4000) {
			t.Errorf("%s keeps %d rows, %v", brief(cond), keep.Count(), err)
		}
	}
}

func TestManyDictionaries(t *testing.T) {
	s, account := newScope("s varchar"), newAccount(t, 1<<30)
	var batches []*vector.Batch
	for first := range 3 * maxRemembered {
		batches = append(batches, batchOf(encoded(textsOf(100, func(i int) string { return rowText(100 + first + i) }))))
	}
	p := NewProjection(s.must(t, "(cast s int)"), s, Env{Account: account})
	var held [3]int64
	for round := range held {
		for first, in := range batches {
			if out, err := p.Eval(in); err != nil || out.Cols[0].Int(5) != int64(105+first) {
				t.Fatalf("dictionary %d is mistaken for another, %v", first, err)
			}
		}
		held[round] = account.Held()
	}
	if held[2] != held[0] {
		t.Errorf("forgotten dictionaries are still counted: %v", held)
	}
}
