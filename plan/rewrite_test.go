package plan_test

import (
	"slices"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// everyNode returns a plan with each kind of node, and a column that it reads but does not define.
func everyNode() (plan.Node, *expr.Column) {
	column := func(name string) *expr.Column { return expr.NewColumn(name, vector.BigInt.Type()) }
	a, b, c, n, u, free := column("a"), column("b"), column("c"), column("n"), column("u"), column("free")
	mark := expr.NewColumn("m", vector.Boolean.Type())
	var node plan.Node = &plan.Join{
		Kind: plan.Mark, Mark: mark, Test: expr.Must(expr.Apply(expr.OpEq, a, b)),
		Left: &plan.Scan{Name: "t", Fields: []int{0}, Out: []*expr.Column{a}}, Right: &plan.Values{Out: []*expr.Column{b}},
	}
	node = &plan.Filter{Input: node, Conditions: []expr.Expr{mark}}
	node = &plan.Project{Input: node, Exprs: []expr.Expr{a, free}, Out: []*expr.Column{a, c}}
	node = &plan.Aggregate{Input: node, Keys: []*expr.Column{a}, Calls: []plan.AggregateCall{{Func: plan.Count, Arg: c, Distinct: true, Out: n}}}
	node = &plan.Sort{Input: node, Keys: []plan.SortKey{{Column: a, NullsFirst: true}, {Column: n, Descending: true}}}
	node = &plan.Limit{Input: node, Count: 2, Offset: 1, Per: []*expr.Column{a}}
	return &plan.Union{Branches: []plan.Branch{{Input: node, From: []*expr.Column{n}}}, Out: []*expr.Column{u}}, free
}

func TestFormat(t *testing.T) {
	const want = `Union u
  Limit 2 offset 1 per a
    Sort a, n DESC
      Aggregate count(DISTINCT c) by a
        Project a, free AS c
          Filter m
            Join mark test a = b as m
              Scan t
              Values rows=0 b
`
	if root, _ := everyNode(); plan.Format(root) != want {
		t.Errorf("got\n%swant\n%s", plan.Format(root), want)
	}
}

func TestCloneDefinesNewColumns(t *testing.T) {
	used := func(root plan.Node) (cols []*expr.Column) {
		plan.Walk(root, func(n plan.Node) bool {
			cols = slices.Concat(cols, plan.Reads(n), n.Columns())
			return true
		})
		return cols
	}
	root, free := everyNode()
	clone, copies := plan.Clone(root)
	if plan.Format(clone) != plan.Format(root) {
		t.Fatalf("the clone is\n%s", plan.Format(clone))
	}
	cloned := used(clone)
	for i, col := range used(root) {
		if kept := cloned[i] == col; kept != (col == free) || !kept && cloned[i] != copies[col] {
			t.Errorf("%s is not mapped as it should be", col)
		}
	}
}
