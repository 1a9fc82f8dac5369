package join

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/keys"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// Merge joins inputs that ascend by their keys, NULLs first, and needs no index.
// The build side must come one batch at a time. The probe side may come in
// morsels: each driver moves through the build side's pages at its own pace.
type Merge struct {
	Spec

	pages rows.List
	seen  buildSummary

	mu      sync.Mutex
	account *memory.Account
	matched []vector.Mask // for each page, if the join emits build rows alone
}

// Attach returns the join of two streams.
func (m *Merge) Attach(probe, build *exec.Stream, p *exec.Profile) *exec.Stream {
	return probe.After(build.Into(mergeSink{m}, p)).Through(mergeTransform{m}, p).Concat(exec.From(mergeTail{m}, p))
}

type mergeSink struct{ *Merge }

func (m mergeSink) NewConsumer(l *exec.Local) exec.Consumer {
	pages := l.NewPageWriter()
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		m.seen.add(in, m.Build.Keys)
		return m.pages.Write(pages, in)
	})
}

func (m mergeSink) Finish(l *exec.Local) error {
	l.Profile.Add("build rows", int64(m.seen.rows))
	if m.Build.Alone == None {
		return nil
	}
	words := 0
	for _, page := range m.pages.Pages() {
		words += vector.MaskWords(page.Len())
	}
	m.account = l.Account.Sibling()
	all, err := memory.TryAlloc[uint64](m.account, words)
	if err != nil {
		return err
	}
	clear(all)
	for _, page := range m.pages.Pages() {
		n := vector.MaskWords(page.Len())
		m.matched, all = append(m.matched, all[:n]), all[n:]
	}
	return nil
}

type mergeTransform struct{ *Merge }

func (m mergeTransform) NewConsumer(l *exec.Local, emit exec.Emit) exec.Consumer {
	var types []vector.Type
	for _, c := range m.Build.Keys {
		types = append(types, m.Build.Columns[c].Type())
	}
	return &merger{
		Merge: m.Merge, prober: newProber(l, &m.Spec, &m.seen, emit),
		reader: rows.NewReader(l), runs: keys.NewRuns(types, l.Account),
		page: table{kind: sortedIndex, nullSafe: m.NullSafe},
	}
}

type merger struct {
	*Merge
	*prober
	reader *rows.Reader
	runs   *keys.Runs

	first     int   // the pages before it end below this driver's keys
	page      table // the one being read
	probeKeys []*vector.Vector
	hits      vector.Mask
}

func (m *merger) Push(in *vector.Batch) error {
	v := m.newVerdict(in.Len)
	m.probeKeys = rows.Pick(m.probeKeys, in, m.Probe.Keys)
	pages, t := m.pages.Pages(), &m.page
	for i, more := m.first, true; more && i < len(pages); i++ {
		err := m.reader.Page(pages[i], func(b *vector.Batch) error {
			t.rows, t.keys = b, rows.Pick(t.keys, b, m.Build.Keys)
			if compareKeys(t.keys, b.Len-1, m.probeKeys, 0) < 0 {
				m.first = i + 1
				return nil
			}
			more = compareKeys(t.keys, b.Len-1, m.probeKeys, in.Len-1) <= 0
			return m.matchPage(i, in, v)
		})
		if err != nil {
			return err
		}
	}
	return m.probeAlone(in, v)
}

func (m *merger) matchPage(i int, in *vector.Batch, v verdict) error {
	t := &m.page
	m.runs.Reset()
	t.runs = m.runs.Starts(&vector.Batch{Len: t.rows.Len, Cols: t.keys})
	t.next = memory.Resize(m.local.Account, t.next, t.rows.Len)
	for row := range t.next {
		t.next[row] = uint32(row + 1)
	}
	for _, start := range t.runs[1:] {
		t.next[start-1] = noRow
	}
	t.next[t.rows.Len-1] = noRow

	if m.matched == nil {
		return m.match(t, in, v, nil)
	}
	hits := m.maskFor(&m.hits, t.rows.Len)
	clear(hits)
	err := m.match(t, in, v, hits)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.matched[i].Or(hits)
	return err
}

// mergeKeys sets s.heads to the first row of a sorted table with each of the sorted keys.
func (s *seeker) mergeKeys(t *table, key *vector.Batch) {
	vector.Fill(s.heads, noRow)
	runs := t.runs
	if ours, theirs := key.Cols[0], t.keys[0]; len(key.Cols) == 1 && ours.IsNarrow() && theirs.IsNarrow() && ours.Nulls == nil && theirs.Nulls == nil {
		a, b := s.ours.Int64s(ours), s.theirs.Int64s(theirs)
		for i := 0; i < len(a) && len(runs) > 0; {
			switch x := b[runs[0]]; {
			case x < a[i]:
				runs = runs[1:]
			case x == a[i]:
				s.heads[i] = runs[0]
				fallthrough
			default:
				i++
			}
		}
		return
	}
	for i := 0; i < key.Len && len(runs) > 0; {
		switch compareKeys(t.keys, int(runs[0]), key.Cols, i) {
		case -1:
			runs = runs[1:]
		case 0:
			s.heads[i] = runs[0]
			fallthrough
		default:
			i++
		}
	}
}

// compareKeys orders row i of a and row j of b, NULLs first.
func compareKeys(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for k, x := range a {
		switch xNull, yNull := x.Nulls.Has(i), b[k].Nulls.Has(j); {
		case xNull && yNull:
		case xNull:
			return -1
		case yNull:
			return 1
		default:
			if order := vector.CompareRows(x, i, b[k], j); order != 0 {
				return order
			}
		}
	}
	return 0
}

// mergeTail emits the build rows that stand alone, a page to a morsel, and frees the pages.
type mergeTail struct{ *Merge }

func (m mergeTail) Open(*exec.Local) (int, error) { return len(m.matched), nil }

func (m mergeTail) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	out, reader := newOutput(l, &m.Spec, &m.seen, emit), rows.NewReader(l)
	return func(i int) error {
		return reader.Page(m.pages.Pages()[i], func(b *vector.Batch) error {
			return out.buildAlone(&table{rows: b, matched: m.matched[i]}, 0, b.Len)
		})
	}
}

func (m mergeTail) Close() {
	m.pages.Free()
	m.account.Close()
}
