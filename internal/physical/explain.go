package physical

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/aggregate"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
)

// maxText is the most bytes of one expression that a plan shows.
const maxText = 160

func abbreviate(s string) string {
	if len(s) <= maxText {
		return s
	}
	end := maxText
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

// line builds an operator's description: a title, then labelled lists.
type line struct{ strings.Builder }

func newLine(format string, args ...any) *line {
	l := &line{}
	fmt.Fprintf(&l.Builder, format, args...)
	return l
}

func list[T any](l *line, label string, items []T, text func(T) string) {
	for i, item := range items {
		if i == 0 {
			l.WriteString(" " + label + "(")
		} else {
			l.WriteString(", ")
		}
		l.WriteString(abbreviate(text(item)))
	}
	if len(items) > 0 {
		l.WriteString(")")
	}
}

func (l *line) flag(on bool, text string) {
	if on {
		l.WriteString(" " + text)
	}
}

func names(cols []*expr.Column) string {
	texts := make([]string, len(cols))
	for i, c := range cols {
		texts[i] = c.Name
	}
	return strings.Join(texts, " and ")
}

func (op *Scan) String() string {
	l := newLine("Scan %s", op.Name)
	list(l, "where", op.Conditions, expr.Expr.String)
	list(l, "applies", op.Filters, AppliedFilter.String)
	l.flag(op.Decode, "decoding")
	l.flag(!op.SkipZones, "without skipping")
	return l.String()
}

func (op *Fetch) String() string {
	l := newLine("Fetch from %s", op.Scan.Name)
	list(l, "", op.Late, (*expr.Column).String)
	return l.String()
}

func (f AppliedFilter) String() string { return f.Name + " to " + names(f.Columns) }

func (op *Values) String() string {
	if op.MetadataOf != "" {
		return "Metadata of " + op.MetadataOf
	}
	return fmt.Sprintf("Values of %d rows", len(op.Rows))
}

func (op *Transfer) String() string { return "Transfer builds(" + op.Filter.Name + ")" }

func (op *Filter) String() string {
	l := newLine("Filter")
	list(l, "where", op.Conditions, expr.Expr.String)
	list(l, "applies", op.Filters, AppliedFilter.String)
	return l.String()
}

func (op *Project) String() string {
	l := newLine("Project")
	list(l, "", op.Exprs, expr.Expr.String)
	return l.String()
}

func (op *Join) String() string {
	method := [...]string{join.Shared: "broadcast", join.Partitioned: "shuffle", join.Grace: "grace"}[op.Strategy]
	l := newLine("HashJoin %s, %s", op.Kind, method)
	if len(op.Keys) == 0 {
		l = newLine("NestedLoopJoin %s", op.Kind)
	} else if op.Merge {
		l = newLine("MergeJoin %s", op.Kind)
	}
	l.flag(op.BuildLeft, "left side built")
	l.flag(op.NullAwareKey || op.Test != nil, "NULL-aware")
	l.flag(op.Plain, "plain")
	list(l, "on", op.Keys, func(k JoinKey) string {
		if k.NullSafe {
			return k.Probe.Name + " <=> " + k.Build.Name
		}
		return k.Probe.Name + " = " + k.Build.Name
	})
	list(l, "where", op.Residual, expr.Expr.String)
	if op.Test != nil {
		list(l, "test", []expr.Expr{op.Test}, expr.Expr.String)
	}
	list(l, "builds", op.Filters, func(f *RuntimeFilter) string {
		var cols []*expr.Column
		for _, k := range f.Keys {
			cols = append(cols, op.Keys[k].Build)
		}
		return f.Name + " of " + names(cols)
	})
	return l.String()
}

func (op *Aggregate) String() string {
	l := newLine("HashAggregate")
	if op.Streaming {
		l = newLine("StreamAggregate")
	}
	list(l, "by", op.Keys, (*expr.Column).String)
	list(l, "computes", op.Calls, func(c plan.AggregateCall) string {
		if c.Arg == nil {
			return string(c.Func) + "(*)"
		}
		return fmt.Sprintf("%s(%s)", c.Func, c.Arg)
	})
	if op.Streaming || len(op.Keys) == 0 {
		return l.String()
	}
	l.flag(op.FirstPhase != aggregate.Adaptive, "first phase: "+op.FirstPhase.String())
	l.flag(op.Top > 0, fmt.Sprintf("keeping the best %d", op.Top))
	l.flag(op.Gathered, "merged by one driver")
	l.flag(op.Plain, "plain")
	return l.String()
}

func (op *AggregateSets) String() string {
	texts := make([]string, len(op.Sets))
	for i, set := range op.Sets {
		texts[i] = set.String()
	}
	return strings.Join(texts, " and ")
}

func (op *Sort) String() string {
	l := newLine("Sort")
	if op.Keep > 0 {
		l = newLine("TopK %d", op.Keep)
	}
	list(l, "by", op.Keys, func(k plan.SortKey) string {
		if k.Descending {
			return k.Column.Name + " DESC"
		}
		return k.Column.Name
	})
	if op.Threshold != nil {
		l.WriteString(" builds(" + op.Threshold.Name + ")")
	}
	return l.String()
}

func (op *Limit) String() string {
	l := newLine("Limit")
	l.flag(op.Count != plan.NoLimit, fmt.Sprint(op.Count))
	l.flag(op.Offset > 0, fmt.Sprint("offset ", op.Offset))
	list(l, "per", op.Per, (*expr.Column).String)
	return l.String()
}

func (*Union) String() string  { return "Union" }
func (*Gather) String() string { return "Exchange gather" }
func (*Buffer) String() string { return "Buffer" }

func (op *Exchange) String() string {
	l := newLine("Exchange %s to %d", op.Routing, op.Receivers)
	list(l, "by", op.Keys, (*expr.Column).String)
	return l.String()
}
