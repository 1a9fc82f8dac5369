package aggregate

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/vector"
)

// groups is one driver's aggregation in memory: a table of keys, and their states.
type groups struct {
	spec     *Spec
	table    *table
	states   *states
	grouping grouping
	key, out vector.Batch
}

func newGroups(l *exec.Local, spec *Spec, best indexKind) *groups {
	return &groups{
		spec: spec, table: newTable(l, spec.KeyTypes, best), states: newStates(spec.Calls, l.Account),
		grouping: grouping{account: l.Account},
	}
}

func (g *groups) len() int { return g.states.groups }

func (g *groups) size() int { return g.table.size() + g.states.size() }

// outgrows reports whether the groups should leave memory. Their arrays double
// as they grow, and are copied as they leave, so they stop well short of the quota.
func (g *groups) outgrows(quota int64) bool { return int64(g.size()) > quota/3 && g.len() > 1 }

func (g *groups) reset(expected int) {
	g.table.reset(expected)
	g.states.reset()
}

func (g *groups) add(in *vector.Batch) error {
	if len(g.spec.Keys) == 0 {
		g.grouping.setRuns(oneRun, 0, in.Len)
	} else {
		g.key = vector.Batch{Len: in.Len, Cols: rows.Pick(g.key.Cols, in, g.spec.Keys)}
		ids := g.table.find(&g.key)
		g.grouping.setIDs(ids, g.table.groups())
	}
	return g.states.update(&g.grouping, in)
}

// addPartial is add for rows that batch returned, if the only call is its own merge.
func (g *groups) addPartial(partial *vector.Batch) error {
	in := vector.Batch{Len: partial.Len, Cols: make([]*vector.Vector, max(slices.Max(g.spec.Keys), g.spec.Calls[0].Arg)+1)}
	in.Cols[g.spec.Calls[0].Arg] = partial.Cols[len(g.spec.Keys)]
	for k, c := range g.spec.Keys {
		in.Cols[c] = partial.Cols[k]
	}
	return g.add(&in)
}

// batch returns all groups, valid until the next call of any method.
func (g *groups) batch() *vector.Batch {
	g.out.Len = g.len()
	if len(g.spec.Keys) == 0 {
		g.out.Len = 1
	}
	g.out.Cols = g.states.results(append(g.out.Cols[:0], g.table.keys.Batch().Cols...))
	return &g.out
}

// ungrouped returns in as partial results, a group to a row.
func (g *groups) ungrouped(in *vector.Batch) *vector.Batch {
	g.out = vector.Batch{Len: in.Len, Cols: rows.Pick(g.out.Cols, in, g.spec.Keys)}
	for i := range g.states.calls {
		g.out.Cols = append(g.out.Cols, g.states.calls[i].partial(in))
	}
	return &g.out
}

// emitFinal checks and emits final results.
func (s *Spec) emitFinal(b *vector.Batch, emit exec.Emit) error {
	if err := checkFinal(b.Cols[len(s.Keys):]); err != nil {
		return err
	}
	return emit(b)
}
