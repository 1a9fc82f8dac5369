package spillway

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spillway/spillway/internal/catalog"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/internal/storage"
	"github.com/spillway/spillway/vector"
)

// creation is the name that a CREATE gives, and what it does if that is taken.
type creation struct {
	catalog                *catalog.Catalog
	name                   ast.TableName
	orReplace, ifNotExists bool
}

// check spares a statement its work if the name can't be had.
func (c creation) check(kind catalog.Kind) error {
	if err := checkSchema(c.name.Schema); err != nil {
		return at(c.name, err)
	}
	return c.conflict(c.catalog.CheckCreate(c.name.Name, kind, c.orReplace))
}

func (c creation) publish(entry catalog.Entry) error {
	return c.conflict(c.catalog.Create(c.name.Name, entry, c.orReplace))
}

func (c creation) conflict(err error) error {
	if err != nil && c.ifNotExists {
		return excused{err}
	}
	return at(c.name, err)
}

func (st *statement) createTable(stmt *ast.CreateTable) (output, error) {
	if stmt.Query != nil {
		w, err := st.planCreateTable(stmt)
		if err != nil {
			return output{}, st.excuse(err)
		}
		return st.write(w)
	}
	c := creation{&st.engine.catalog, stmt.Name, stmt.OrReplace, stmt.IfNotExists}
	if err := c.check(catalog.KindTable); err != nil {
		return output{}, st.excuse(err)
	}
	fields, notNull := make([]vector.Field, len(stmt.Columns)), make([]bool, len(stmt.Columns))
	for i, column := range stmt.Columns {
		fields[i], notNull[i] = vector.Field{Name: column.Name, Type: binder.Type(column.Type)}, column.NotNull
	}
	table, err := st.newTable(fields, notNull)
	if err != nil {
		return output{}, at(stmt.Name, err)
	}
	defer st.engine.memory.settleTables()
	return output{}, st.excuse(c.publish(catalog.Entry{Stored: table}))
}

func (st *statement) planCreateTable(stmt *ast.CreateTable) (*write, error) {
	c := creation{&st.engine.catalog, stmt.Name, stmt.OrReplace, stmt.IfNotExists}
	if err := c.check(catalog.KindTable); err != nil {
		return nil, err
	}
	bound, err := binder.NewTable(st, stmt.Query)
	if err != nil {
		return nil, err
	}
	rows, err := st.plan(bound)
	if err != nil {
		return nil, err
	}
	table, err := st.newTable(rows.fields, nil)
	if err != nil {
		return nil, at(stmt.Name, err)
	}
	publish := func() error { return c.publish(catalog.Entry{Stored: table}) }
	return &write{rows: rows, table: table, title: "Create table " + stmt.Name.Name, publish: publish}, nil
}

func (st *statement) newTable(fields []vector.Field, notNull []bool) (*storage.Table, error) {
	names := make([]string, len(fields))
	for i := range fields {
		fields[i].Name = strings.Clone(fields[i].Name) // or it would keep a whole script in memory
		names[i] = fields[i].Name
	}
	if err := checkDistinct(names); err != nil {
		return nil, err
	}
	return storage.NewTable(fields, notNull, st.engine.memory.tables), nil
}

func checkDistinct(columns []string) error {
	seen := make(map[string]bool, len(columns))
	for _, name := range columns {
		folded := strings.ToLower(name)
		if seen[folded] {
			return fmt.Errorf("duplicate column name %q", name)
		}
		seen[folded] = true
	}
	return nil
}

func (st *statement) createView(stmt *ast.CreateView) error {
	c := creation{&st.engine.catalog, stmt.Name, stmt.OrReplace, stmt.IfNotExists}
	if err := c.check(catalog.KindView); err != nil {
		return st.excuse(err)
	}
	st.newView = stmt.Name.Name
	bound, err := binder.Query(st, stmt.Query)
	if err != nil {
		return err
	}
	view, names := &catalog.View{Query: strings.Clone(stmt.Text)}, bound.Names
	if len(stmt.Columns) > 0 {
		if len(stmt.Columns) != len(names) {
			return ast.Errorf(stmt.Columns[0], "the view names %d columns, but its query has %d", len(stmt.Columns), len(names))
		}
		for _, column := range stmt.Columns {
			view.Columns = append(view.Columns, strings.Clone(column.Name))
		}
		names = view.Columns
	}
	if err := checkDistinct(names); err != nil {
		return at(stmt.Name, err)
	}
	return st.excuse(c.publish(catalog.Entry{View: view}))
}

func (st *statement) drop(stmt *ast.Drop) error {
	if err := checkSchema(stmt.Name.Schema); err != nil {
		return at(stmt.Name, err)
	}
	kind := catalog.KindTable
	if stmt.View {
		kind = catalog.KindView
	}
	defer st.engine.memory.settleTables()
	err := st.engine.catalog.Drop(stmt.Name.Name, kind)
	if _, unknown := errors.AsType[*catalog.UnknownError](err); unknown && stmt.IfExists {
		return st.excuse(excused{err})
	}
	return at(stmt.Name, err)
}
