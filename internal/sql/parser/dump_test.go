package parser

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spillway/spillway/internal/sql/ast"
)

// dump writes a tree compactly, without positions, source text or zero fields. Columns, names and literals
// look as in SQL; any other node is Type(fields), with a true flag as its name.
func dump(node any) string {
	switch n := node.(type) {
	case *ast.Column:
		return strings.TrimLeft(n.Schema+"."+n.Table+"."+n.Name, ".")
	case ast.TableName:
		return strings.TrimLeft(n.Schema+"."+n.Name, ".")
	case ast.Ident:
		return n.Name
	case *ast.Literal:
		prefixes := [...]string{"NULL", "", "", "dec:", "float:", "", "X", "DATE", "TIME", "TIMESTAMP"}
		if n.Kind >= ast.StringLiteral {
			return prefixes[n.Kind] + "'" + n.Text + "'"
		}
		return prefixes[n.Kind] + n.Text
	}
	v := reflect.Indirect(reflect.ValueOf(node))
	var parts []string
	switch v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, dump(item.Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case value.IsZero() || field.Name == "Pos" || field.Name == "Text":
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			case labelled[field.Name]:
				parts = append(parts, field.Name+"="+dump(value.Interface()))
			default:
				parts = append(parts, dump(value.Interface()))
			}
		}
		if _, isItem := node.(ast.SelectItem); isItem {
			return strings.Join(parts, ":")
		}
		return v.Type().Name() + "(" + strings.Join(parts, " ") + ")"
	}
	return fmt.Sprint(node)
}

// labelled holds the optional fields that their place alone doesn't identify.
var labelled = map[string]bool{"Where": true, "Having": true, "Limit": true, "Offset": true, "Nulls": true, "Scope": true}
