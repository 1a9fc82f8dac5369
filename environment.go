package spillway

import (
	"context"
	"fmt"
	"time"

	"github.com/spillway/spillway/internal/catalog"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/internal/sql/parser"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// environment is the [binder.Environment] of one statement.
type environment struct {
	ctx      context.Context
	session  *Session
	settings *session.Settings
	params   []vector.Value

	relations map[string]*binder.Relation // those used so far
	newView   string                      // the view being defined, which must not refer to itself
	now       time.Time
}

func (e *environment) Relation(schema, name string) (*binder.Relation, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	if relation, ok := e.relations[name]; ok {
		return relation, nil
	}
	entry, ok := e.session.engine.catalog.Lookup(name)
	if !ok {
		return nil, nil
	}
	if name == e.newView {
		return nil, fmt.Errorf("view %q would refer to itself", name)
	}
	relation := &binder.Relation{Table: entry.Rows}
	if entry.View != nil {
		parsed, err := parser.Parse(entry.View.Query)
		if err != nil {
			return nil, err
		}
		relation.View, relation.Columns = parsed.Body.(*ast.Query), entry.View.Columns
	}
	if e.relations == nil {
		e.relations = map[string]*binder.Relation{}
	}
	e.relations[name] = relation
	return relation, nil
}

func checkSchema(schema string) error {
	if schema != "" {
		return fmt.Errorf("unknown database %q: an engine has only one, which has no name", schema)
	}
	return nil
}

func (e *environment) RelationNames() []string { return e.session.engine.catalog.Names() }

func (e *environment) OpenFunction(name string, args []vector.Value) (source.Table, error) {
	return catalog.OpenFunction(e.ctx, name, args)
}

func (e *environment) OpenFile(path string) (source.Table, error) {
	return catalog.OpenFile(e.ctx, path)
}

func (e *environment) Param(index int) (vector.Value, error) { return e.params[index], nil }

func (e *environment) Variable(scope ast.Scope, name string) (vector.Value, error) {
	if scope == ast.UserScope {
		return e.typed(e.session.variables.User(name))
	}
	entry, err := e.settingsIn(scope == ast.GlobalScope).Lookup(name)
	if err != nil {
		return vector.Value{}, err
	}
	return e.typed(entry.Value)
}

// settingsIn returns the global values of the variables, or else the statement's.
func (e *environment) settingsIn(global bool) *session.Settings {
	if global {
		return e.session.engine.globals.Settings()
	}
	return e.settings
}

// typed casts a variable's text to its type.
func (e *environment) typed(v session.Value) (vector.Value, error) {
	t := ast.Type{Kind: ast.TypeKind(v.Type)}
	if _, err := fmt.Sscanf(string(v.Type), "DECIMAL(%d,%d)", &t.Precision, &t.Scale); err == nil {
		t.Kind = ast.Decimal
	}
	switch want := binder.Type(t); {
	case v.Null:
		return vector.NullValue(want), nil
	case want.IsString():
		return vector.Value{Type: want, Str: v.Text}, nil
	}
	return binder.Constant(e, &ast.Cast{X: &ast.Literal{Kind: ast.StringLiteral, Text: v.Text}, Type: t})
}

func (e *environment) SessionFunction(name string) (vector.Value, bool) {
	switch name {
	case "version":
		version, err := e.Variable(ast.GlobalScope, "version")
		return version, err == nil
	case "database", "schema":
		return vector.NullValue(vector.Varchar.Type()), true
	}
	return vector.Value{}, false
}

func (e *environment) Now() time.Time {
	if e.now.IsZero() {
		e.now = time.Now()
	}
	return e.now
}
