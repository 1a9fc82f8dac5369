package optimizer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/internal/sql/parser"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// field is a column of a table that has only statistics.
type field struct {
	name  string
	kind  vector.Kind
	stats source.ColumnStats
}

// upTo is an INT column with the values 1 to n.
func upTo(name string, n int64) field {
	return field{name, vector.Int, source.ColumnStats{Distinct: n, Range: &vector.Bounds{Min: 1, Max: n}, NotNull: true}}
}

func nullable(f field) field {
	f.stats.NotNull = false
	return f
}

func text(name string, distinct int64) field {
	return field{name, vector.Varchar, source.ColumnStats{Distinct: distinct}}
}

// newTable returns a table with a unique column named id, and then fields.
func newTable(rows int64, fields ...field) *table {
	id := upTo("id", rows)
	id.stats.Unique = true
	t := &table{stats: source.Stats{Rows: rows}}
	for _, f := range append([]field{id}, fields...) {
		t.fields = append(t.fields, vector.Field{Name: f.name, Type: f.kind.Type()})
		t.stats.Columns = append(t.stats.Columns, f.stats)
	}
	return t
}

// catalog is the tables that the tests' queries read.
type catalog struct {
	binder.Environment // for all else that a statement could name
	tables             map[string]*table
}

func (c catalog) Relation(_, name string) (*binder.Relation, error) {
	if c.tables[name] == nil {
		return nil, nil
	}
	return &binder.Relation{Table: c.tables[name]}, nil
}

func (catalog) SessionFunction(string) (vector.Value, bool) { return vector.Value{}, false }

var retail = catalog{tables: map[string]*table{
	"sales":  newTable(10e6, upTo("item", 1e5), upTo("shop", 100), upTo("buyer", 1e6), upTo("qty", 50), nullable(upTo("gift", 1e5)), text("note", 1e6)),
	"stock":  newTable(4e5, upTo("s_item", 1e5), upTo("s_shop", 100), upTo("level", 1000)),
	"buyers": newTable(1e6, upTo("age", 100), text("b_name", 9e5)),
	"items":  newTable(1e5, upTo("kind", 100), text("i_name", 9e4)),
	"shops":  newTable(100, upTo("city", 10), text("s_name", 90)),
	"cities": newTable(10, upTo("zone", 5)),
}}

func bind(t testing.TB, sql string) *binder.Result {
	t.Helper()
	stmt, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	bound, err := binder.Query(retail, stmt.Body.(*ast.Query))
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

func optimize(t testing.TB, sql string, opts Options) plan.Node {
	t.Helper()
	bound := bind(t, sql)
	root, err := Optimize(t.Context(), bound.Root, bound.Columns, opts)
	if err != nil {
		t.Fatal(err)
	}
	checkWellFormed(t, root, bound.Columns)
	return root
}

// shape spells a plan on one line, without its projections. Filters, and a join's
// conditions other than equal columns, follow in brackets. A join builds its
// right side, unless the left has a star.
func shape(n plan.Node) string {
	var inputs []string
	for _, input := range n.Inputs() {
		inputs = append(inputs, shape(*input))
	}
	all := "(" + strings.Join(inputs, ", ") + ")"
	switch n := n.(type) {
	case *plan.Scan:
		return n.Name
	case *plan.Values:
		return fmt.Sprintf("values%d", len(n.Rows))
	case *plan.Project:
		return inputs[0]
	case *plan.Filter:
		return inputs[0] + bracketed(n.Conditions)
	case *plan.Aggregate:
		return "group" + bracketed(n.Keys) + all
	case *plan.Join:
		name := n.Kind.String()
		if n.Test != nil {
			name += "-null-aware"
		}
		if n.BuildLeft {
			all = "(*" + all[1:]
		}
		return name + all + bracketed(where(n.On, func(cond expr.Expr) bool {
			_, _, isKey := equatedColumns(cond)
			return !isKey
		}))
	}
	return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan.")) + all
}

func bracketed[T fmt.Stringer](items []T) string {
	if len(items) == 0 {
		return ""
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// find returns the nodes of one type, from the top down.
func find[T plan.Node](root plan.Node) (found []T) {
	plan.Walk(root, func(n plan.Node) bool {
		if n, ok := n.(T); ok {
			found = append(found, n)
		}
		return true
	})
	return found
}

type shapeCase struct{ name, sql, want string }

func checkShapes(t *testing.T, opts Options, cases []shapeCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := shape(optimize(t, c.sql, opts)); got != c.want {
				t.Errorf("%s\n got %s\nwant %s", c.sql, got, c.want)
			}
		})
	}
}
