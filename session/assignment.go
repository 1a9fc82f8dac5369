package session

import (
	"fmt"
	"maps"
	"slices"
)

// Scope tells which value an [Assignment] sets.
type Scope uint8

// The scopes of an assignment.
const (
	SessionScope Scope = iota // in a hint, the statement's value
	GlobalScope
	UserScope // @name
)

// Assignment gives a variable a value that has already been evaluated. Names ignore case.
type Assignment struct {
	Scope Scope
	Name  string
	Value Value // its Type matters only for a user variable

	// Default stands in for Value: a session's value or a hint takes the global value, and a global value
	// the variable's default.
	Default bool
}

// Assignments turns names and values, as from a DSN or a request's headers, into assignments in order of name.
func Assignments(values map[string]string) []Assignment {
	var assignments []Assignment
	for _, name := range slices.Sorted(maps.Keys(values)) {
		assignments = append(assignments, Assignment{Name: name, Value: Value{Type: Varchar, Text: values[name]}})
	}
	return assignments
}

// apply assigns to a system variable in target, taking DEFAULT from fallback. The variable's access must
// be no stricter than allowed.
func (a Assignment) apply(target, fallback *Settings, allowed Access) (warnings []string, err error) {
	v, err := find(a.Name)
	switch {
	case err != nil:
		return nil, err
	case v.access > allowed && v.access == ReadOnly:
		return nil, fmt.Errorf("%s is read-only once the engine has started", v.name)
	case v.access > allowed:
		return nil, fmt.Errorf("%s has only a global value; set it with SET GLOBAL", v.name)
	case a.Default:
		return v.assign(target, fallback.values[v.index])
	}
	return v.assign(target, a.Value)
}

// applyAll applies the assignments in order, and stops at the first error.
func applyAll(assignments []Assignment, target, fallback *Settings, allowed Access) (warnings []string, err error) {
	for _, a := range assignments {
		more, err := a.apply(target, fallback, allowed)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return warnings, nil
}
