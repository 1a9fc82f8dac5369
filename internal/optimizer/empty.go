package optimizer

import (
	"slices"

	"github.com/spillway/spillway/plan"
)

func isEmpty(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 0
}

// emptied returns a node with the columns of n and no rows.
func emptied(n plan.Node) plan.Node { return &plan.Values{Out: slices.Clone(n.Columns())} }

// foldEmpty simplifies a node some of whose inputs are known to be empty.
func foldEmpty(n plan.Node) plan.Node {
	var empty bool
	switch n := n.(type) {
	case *plan.Project:
		empty = isEmpty(n.Input)
	case *plan.Sort:
		empty = isEmpty(n.Input)
	case *plan.Limit:
		empty = isEmpty(n.Input) || n.Count == 0
	case *plan.Aggregate:
		empty = isEmpty(n.Input) && len(n.Keys) > 0
	case *plan.Union:
		n.Branches = slices.DeleteFunc(n.Branches, func(b plan.Branch) bool { return isEmpty(b.Input) })
		empty = len(n.Branches) == 0
	case *plan.Join:
		if n.Kind == plan.Anti && isEmpty(n.Right) {
			return n.Left
		}
		empty = isEmpty(n.Left) && dropsUnmatchedRight(n.Kind) || isEmpty(n.Right) && dropsUnmatchedLeft(n.Kind)
	}
	if empty {
		return emptied(n)
	}
	return n
}
