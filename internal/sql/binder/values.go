package binder

import (
	"fmt"
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// Insert binds the rows that a statement adds to a table with the given fields. The
// result has a column for each field, of its type, and NULL where the statement names none.
func Insert(env Environment, stmt *ast.Insert, fields []vector.Field) (*Result, error) {
	return run(env, stmt, func(b *binder) *Result {
		targets := b.insertTargets(stmt, fields)
		source := b.insertSource(stmt.Query, targets, fields)
		exprs, names := make([]expr.Expr, len(fields)), make([]string, len(fields))
		for i, f := range fields {
			exprs[i], names[i] = expr.Null(f.Type), f.Name
		}
		for i, target := range targets {
			exprs[target] = b.assign(stmt.Query, source.Columns[i], fields[target])
		}
		root, cols := b.planner.Project(source.Root, exprs, func(i int) string { return names[i] })
		return finish(&Result{Root: root, Columns: cols, Names: names})
	})
}

// NewTable binds the query of CREATE TABLE AS. A column that is only ever NULL becomes an INT.
func NewTable(env Environment, q *ast.Query) (*Result, error) {
	return run(env, q, func(b *binder) *Result {
		r := b.query(q, scope{})
		exprs := expr.Exprs(r.Columns)
		for i, col := range r.Columns {
			if col.Type().Kind == vector.Null {
				exprs[i] = expr.Null(vector.Int.Type())
			}
		}
		r.Root, r.Columns = b.planner.Extend(r.Root, exprs)
		return finish(r)
	})
}

// insertTargets returns the field that each column of the statement's source goes to.
func (b *binder) insertTargets(stmt *ast.Insert, fields []vector.Field) []int {
	all, names, places := make([]int, len(fields)), make([]string, len(fields)), map[string]int{}
	for i, f := range fields {
		all[i], names[i], places[fold(f.Name)] = i, f.Name, i
	}
	if len(stmt.Columns) == 0 {
		return all
	}
	targets, listed := make([]int, len(stmt.Columns)), make([]bool, len(fields))
	for i, col := range stmt.Columns {
		place, ok := places[fold(col.Name)]
		if !ok {
			b.fail(col, "unknown column %q in %q%s", col.Name, stmt.Table.Name, suggest.Hint(col.Name, names))
		}
		if listed[place] {
			b.fail(col, "column %q is listed twice", col.Name)
		}
		targets[i], listed[place] = place, true
	}
	return targets
}

func (b *binder) insertSource(q *ast.Query, targets []int, fields []vector.Field) *Result {
	checkWidth := func(width int) {
		if width != len(targets) {
			b.fail(q, "INSERT has %s for %s", count(width, "value"), count(len(targets), "column"))
		}
	}
	values, ok := q.Body.(*ast.Values)
	if !ok || q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		r := b.query(q, scope{})
		checkWidth(len(r.Columns))
		return r
	}
	// Each cell goes straight to its field's type. A type common to the column might lose digits, or not exist.
	checkWidth(len(values.Rows[0]))
	rows := b.cells(values, scope{})
	for r, row := range rows {
		for c, cell := range row {
			row[c] = b.assign(values.Rows[r][c], cell, fields[targets[c]])
		}
	}
	return b.rows(rows)
}

// assign casts e to the type of a field. A constant that does not fit fails here, where its place is known.
func (b *binder) assign(at ast.Node, e expr.Expr, f vector.Field) expr.Expr {
	cast, err := expr.Cast(e, f.Type)
	if err == nil && isLiteral(e) && !isLiteral(cast) {
		_, err = expr.Evaluate(cast)
	}
	if err != nil {
		b.fail(at, "column %q: %w", f.Name, err)
	}
	return cast
}

func (b *binder) values(values *ast.Values, s scope) *Result {
	rows := b.cells(values, s)
	column := make([]expr.Expr, len(rows))
	for c := range rows[0] {
		for r, row := range rows {
			column[r] = row[c]
		}
		unified, err := expr.Unify(column)
		if err != nil {
			b.fail(values, "column %d of VALUES: %w", c+1, err)
		}
		for r, row := range rows {
			row[c] = unified[r]
		}
	}
	return b.rows(rows)
}

func (b *binder) cells(values *ast.Values, s scope) [][]expr.Expr {
	k := b.newBlock(s, &namespace{}, "VALUES")
	rows := make([][]expr.Expr, len(values.Rows))
	for r, row := range values.Rows {
		rows[r] = k.exprs(row)
	}
	return rows
}

// rows plans rows whose cells agree in type. A row that reads columns or subqueries is a query of its own.
func (b *binder) rows(rows [][]expr.Expr) *Result {
	names := make([]string, len(rows[0]))
	for c := range names {
		names[c] = fmt.Sprint("column_", c)
	}
	var branches []plan.Branch
	var constants *plan.Values // the last branch, if it is one
	for _, row := range rows {
		if slices.ContainsFunc(row, func(e expr.Expr) bool { return !isLiteral(e) && len(expr.Columns(e)) > 0 }) {
			input, cols := b.planner.Project(oneRow(), row, func(c int) string { return names[c] })
			branches, constants = append(branches, plan.Branch{Input: input, From: cols}), nil
			continue
		}
		if constants == nil {
			constants = &plan.Values{}
			for c, cell := range row {
				constants.Out = append(constants.Out, expr.NewColumn(names[c], cell.Type()))
			}
			branches = append(branches, plan.Branch{Input: constants, From: slices.Clone(constants.Out)})
		}
		constants.Rows = append(constants.Rows, row)
	}
	if len(branches) == 1 {
		return &Result{Root: branches[0].Input, Columns: branches[0].From, Names: names}
	}
	all := union(branches, names)
	return &Result{Root: all, Columns: slices.Clone(all.Out), Names: names}
}
