package spillway

import (
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

var scopes = [...]session.Scope{
	ast.DefaultScope: session.SessionScope,
	ast.SessionScope: session.SessionScope,
	ast.GlobalScope:  session.GlobalScope,
	ast.UserScope:    session.UserScope,
}

// set evaluates every value before it assigns any.
func (st *statement) set(stmt *ast.Set) (err error) {
	assignments := make([]session.Assignment, len(stmt.Assignments))
	for i, a := range stmt.Assignments {
		if assignments[i], err = st.assignment(scopes[a.Scope], a.Name, a.Value); err != nil {
			return err
		}
	}
	warnings, err := st.session.variables.Set(assignments...)
	st.warnings = append(st.warnings, warnings...)
	return err
}

// assignment evaluates the value for a variable, which is nil for DEFAULT.
func (st *statement) assignment(scope session.Scope, name string, value ast.Expr) (session.Assignment, error) {
	a := session.Assignment{Scope: scope, Name: name, Default: value == nil}
	if a.Default {
		return a, nil
	}
	v, err := binder.Constant(st, value)
	if err != nil {
		return a, err
	}
	a.Value = session.Value{Type: session.Type(v.Type.String()), Null: v.Null}
	if !v.Null {
		a.Value.Text = v.String()
	}
	return a, nil
}

var variableColumns = []string{"Variable_name", "Value", "Default_value", "Accepts", "Scope", "Tier", "Alias_of", "Description"}

func (st *statement) showVariables(stmt *ast.ShowVariables) (output, error) {
	settings := st.settingsIn(stmt.Global)
	entries := settings.List()
	if stmt.Name.Name != "" {
		entry, err := settings.Lookup(stmt.Name.Name)
		if err != nil {
			return output{}, at(stmt.Name, err)
		}
		entries = []session.Entry{entry}
	}
	columns := variableColumns
	if !stmt.Full {
		columns = columns[:2]
	}
	list := newListing(texts(columns...))
	for _, e := range entries {
		row := []string{e.Name, e.Value.Text, e.Default, e.Accepts, e.Access.String(), string(e.Tier), e.AliasOf, e.Text}
		list.addTexts(row[:len(columns)]...)
	}
	return st.list(list, stmt.Where)
}

func (st *statement) showWarnings() (output, error) {
	// MySQL's code for a condition that has none of its own.
	const unknownError = 1105
	fields := texts("Level", "Code", "Message")
	fields[1].Type = vector.Int.Type()
	list := newListing(fields)
	for _, warning := range st.session.Warnings() {
		list.add(vector.StringValue("Warning"), vector.IntValue(fields[1].Type, unknownError), vector.StringValue(warning))
	}
	return st.list(list, nil)
}
