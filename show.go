package spillway

import (
	"fmt"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// listingPool holds the few rows of SHOW and EXPLAIN apart from every limit, so that they work
// just when a limit is the trouble.
var listingPool = memory.NewPool(1 << 40)

// listing is the rows of a SHOW or an EXPLAIN.
type listing struct{ plan.Values }

func newListing(fields []vector.Field) *listing {
	l := &listing{}
	for _, f := range fields {
		l.Out = append(l.Out, expr.NewColumn(f.Name, f.Type))
	}
	return l
}

// texts returns VARCHAR columns.
func texts(names ...string) []vector.Field {
	fields := make([]vector.Field, len(names))
	for i, name := range names {
		fields[i] = vector.Field{Name: name, Type: vector.Varchar.Type()}
	}
	return fields
}

func (l *listing) add(cells ...vector.Value) {
	row := make([]expr.Expr, len(cells))
	for i, cell := range cells {
		row[i] = &expr.Literal{Value: cell}
	}
	l.Rows = append(l.Rows, row)
}

func (l *listing) addTexts(cells ...string) {
	values := make([]vector.Value, len(cells))
	for i, cell := range cells {
		values[i] = vector.StringValue(cell)
	}
	l.add(values...)
}

// list returns the rows of a listing that meet a condition, which may be nil.
func (st *statement) list(l *listing, where ast.Expr) (output, error) {
	bound := &binder.Result{Root: &l.Values, Columns: l.Out}
	for _, c := range l.Out {
		bound.Names = append(bound.Names, c.Name)
	}
	if where != nil {
		condition, err := binder.Condition(st, where, l.Out)
		if err != nil {
			return output{}, err
		}
		bound.Root = &plan.Filter{Input: bound.Root, Conditions: []expr.Expr{condition}}
	}
	rows, err := st.plan(bound)
	if err != nil {
		return output{}, err
	}
	rows.pool, rows.limit = listingPool, memory.Limit{}
	return output{rows: rows}, nil
}

// listLines returns one column of text.
func (st *statement) listLines(column string, lines []string) (output, error) {
	list := newListing(texts(column))
	for _, line := range lines {
		list.addTexts(line)
	}
	return st.list(list, nil)
}

func (st *statement) showTables() (output, error) {
	return st.listLines("Table", st.engine.catalog.Names())
}

func (st *statement) explain(stmt *ast.Explain) (out output, err error) {
	var lines []string
	switch target := stmt.Stmt.(type) {
	case *ast.Query:
		lines, err = st.explainQuery(target, stmt.Analyze)
	case *ast.Insert:
		lines, err = explainWrite(st, st.planInsert, target, stmt.Analyze)
	case *ast.CreateTable:
		lines, err = explainWrite(st, st.planCreateTable, target, stmt.Analyze)
	}
	if err != nil {
		return output{}, err
	}
	return st.listLines("Plan", lines)
}

func (st *statement) explainQuery(stmt *ast.Query, analyze bool) ([]string, error) {
	rows, err := st.planQuery(stmt)
	if err == nil && analyze {
		err = rows.run(st.ctx, discard)
	}
	if err != nil {
		return nil, err
	}
	return rows.Explain(), nil
}

// explainWrite, if it analyzes, does write the rows.
func explainWrite[S ast.Stmt](st *statement, planWrite func(S) (*write, error), stmt S, analyze bool) ([]string, error) {
	w, err := planWrite(stmt)
	if err != nil {
		return nil, st.excuse(err)
	}
	lines := []string{fmt.Sprintf("%s writers(%d)", w.title, w.writers(st.settings))}
	if analyze {
		out, err := st.write(w)
		if err != nil {
			return nil, err
		}
		lines[0] += fmt.Sprintf(" (rows=%d)", out.rowsAffected)
	}
	for _, line := range w.rows.Explain() {
		lines = append(lines, "  "+line)
	}
	return lines, nil
}
