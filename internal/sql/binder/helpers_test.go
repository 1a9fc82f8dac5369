package binder_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/internal/sql/parser"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// table can be planned, but not read.
type table struct {
	source.Table
	fields []vector.Field
}

func (t table) Fields() []vector.Field { return t.fields }

// Stats says that every INT is from 0 to 100.
func (t table) Stats() *source.Stats {
	stats := &source.Stats{Columns: make([]source.ColumnStats, len(t.fields))}
	for i, f := range t.fields {
		if f.Type.Kind == vector.Int {
			stats.Columns[i].Bounds = &vector.Bounds{Max: 100}
		}
	}
	return stats
}

func ints(names ...string) []vector.Field {
	fields := make([]vector.Field, len(names))
	for i, name := range names {
		fields[i] = vector.Field{Name: name, Type: vector.Int.Type()}
	}
	return fields
}

type catalog map[string]*binder.Relation

// newCatalog returns t(a, b), u(c, d), v(a, e) and notes(id, body, score).
func newCatalog() catalog {
	notes := append(ints("id"), vector.Field{Name: "body", Type: vector.Varchar.Type()}, vector.Field{Name: "score", Type: vector.Double.Type()})
	return catalog{
		"t":     {Table: table{fields: ints("a", "b")}},
		"u":     {Table: table{fields: ints("c", "d")}},
		"v":     {Table: table{fields: ints("a", "e")}},
		"notes": {Table: table{fields: notes}},
	}
}

var errNoFile = errors.New("no such file")

func (c catalog) Relation(_, name string) (*binder.Relation, error) { return c[name], nil }
func (c catalog) RelationNames() []string                           { return slices.Sorted(maps.Keys(c)) }
func (c catalog) OpenFile(string) (source.Table, error)             { return nil, errNoFile }

func (c catalog) OpenFunction(_ string, args []vector.Value) (source.Table, error) {
	return source.Series(args[0].Int(), args[1].Int(), 1), nil
}

// Param gives the parameters the values 10, 20 and so on.
func (c catalog) Param(index int) (vector.Value, error) {
	return vector.IntValue(vector.BigInt.Type(), 10*int64(index+1)), nil
}

func (c catalog) Variable(_ ast.Scope, name string) (vector.Value, error) {
	return vector.StringValue("value of " + name), nil
}

func (c catalog) SessionFunction(name string) (vector.Value, bool) {
	return vector.StringValue("1.2"), name == "version"
}

func (c catalog) Now() time.Time {
	return time.Date(2024, 2, 29, 23, 30, 5, 123456000, time.FixedZone("", -5*60*60))
}

func parse[S ast.Stmt](t testing.TB, sql string) S {
	t.Helper()
	stmt, err := parser.Parse(sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return stmt.Body.(S)
}

// bind binds a query that must be valid, and checks that its plan is well formed.
func (c catalog) bind(t testing.TB, sql string) *binder.Result {
	t.Helper()
	r, err := binder.Query(c, parse[*ast.Query](t, sql))
	if err == nil {
		err = validate(r)
	}
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return r
}

// validate checks that each column is defined once, and that each node reads only what its inputs give.
func validate(r *binder.Result) (err error) {
	seen := map[*expr.Column]bool{}
	var visit func(n plan.Node) map[*expr.Column]bool
	visit = func(n plan.Node) map[*expr.Column]bool {
		given, out := map[*expr.Column]bool{}, map[*expr.Column]bool{}
		for _, input := range n.Inputs() {
			maps.Copy(given, visit(*input))
		}
		for _, col := range plan.Reads(n) {
			if !given[col] {
				err = fmt.Errorf("%T reads %s, which its inputs lack", n, col)
			}
		}
		for _, col := range n.Columns() {
			if out[col] || seen[col] && !given[col] {
				err = fmt.Errorf("%T defines %s again", n, col)
			}
			out[col], seen[col] = true, true
		}
		return out
	}
	out := visit(r.Root)
	for _, col := range r.Columns {
		if !out[col] {
			err = fmt.Errorf("the root lacks %s", col)
		}
	}
	return err
}

// shape spells a plan on one line, with inputs in braces and without projections.
func shape(n plan.Node) string {
	var inputs []string
	for _, input := range n.Inputs() {
		inputs = append(inputs, shape(*input))
	}
	line, _, _ := strings.Cut(plan.Format(n), "\n")
	switch n := n.(type) {
	case *plan.Project:
		return inputs[0]
	case *plan.Scan:
		return n.Name
	case *plan.Values:
		return "Values"
	}
	return strings.TrimPrefix(line, "Join ") + " {" + strings.Join(inputs, " | ") + "}"
}

func checkShapes(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := shape(newCatalog().bind(t, c[0]).Root); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func nodes[N plan.Node](root plan.Node) (found []N) {
	plan.Walk(root, func(n plan.Node) bool {
		if n, ok := n.(N); ok {
			found = append(found, n)
		}
		return true
	})
	return found
}

// repeat joins n copies of format, in which $i counts from 1 and $prev from 0.
func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("$i", fmt.Sprint(i+1), "$prev", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, separator)
}
