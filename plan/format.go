package plan

import (
	"fmt"
	"strings"

	"github.com/spillway/spillway/expr"
)

// Format spells a plan for tests and debugging: a line for each node, with its inputs indented below it.
func Format(n Node) string {
	var text strings.Builder
	var write func(n Node, indent string)
	write = func(n Node, indent string) {
		text.WriteString(indent + strings.TrimSpace(describe(n)) + "\n")
		for _, input := range n.Inputs() {
			write(*input, indent+"  ")
		}
	}
	write(n, "")
	return text.String()
}

func describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Scan " + n.Name
	case *Values:
		return fmt.Sprintf("Values rows=%d %s", len(n.Rows), list(n.Out))
	case *Filter:
		return "Filter " + list(n.Conditions)
	case *Project:
		items := each(n.Exprs, expr.Expr.String)
		for i, out := range n.Out {
			if n.Exprs[i] != out {
				items[i] += " AS " + out.Name
			}
		}
		return "Project " + strings.Join(items, ", ")
	case *Join:
		return describeJoin(n)
	case *Aggregate:
		return "Aggregate" + clause("", n.Calls) + clause("by ", n.Keys)
	case *Sort:
		return "Sort " + list(n.Keys)
	case *Limit:
		text := "Limit all"
		if n.Count != NoLimit {
			text = fmt.Sprint("Limit ", n.Count)
		}
		if n.Offset != 0 {
			text += fmt.Sprint(" offset ", n.Offset)
		}
		return text + clause("per ", n.Per)
	case *Union:
		return "Union " + list(n.Out)
	}
	return fmt.Sprintf("%T", n)
}

func describeJoin(j *Join) string {
	text := "Join " + j.Kind.String() + clause("on ", j.On)
	if j.Test != nil {
		text += " test " + j.Test.String()
	}
	if j.Mark != nil {
		text += " as " + j.Mark.Name
	}
	if j.BuildLeft {
		text += " (build left)"
	}
	return text
}

func list[T fmt.Stringer](items []T) string { return strings.Join(each(items, T.String), ", ") }

// clause returns a space, the prefix and the items, or nothing if there are no items.
func clause[T fmt.Stringer](prefix string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	return " " + prefix + list(items)
}

// String spells the call as SQL.
func (c AggregateCall) String() string {
	switch {
	case c.Arg == nil:
		return fmt.Sprintf("%s(*)", c.Func)
	case c.Distinct:
		return fmt.Sprintf("%s(DISTINCT %s)", c.Func, c.Arg)
	}
	return fmt.Sprintf("%s(%s)", c.Func, c.Arg)
}

// String spells the key as SQL, naming the place of NULLs only where it is not the default.
func (k SortKey) String() string {
	switch {
	case k.Descending && k.NullsFirst:
		return k.Column.Name + " DESC NULLS FIRST"
	case k.Descending:
		return k.Column.Name + " DESC"
	case k.NullsFirst:
		return k.Column.Name
	}
	return k.Column.Name + " NULLS LAST"
}
