package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spillway/spillway/internal/suggest"
)

// Tier tells what setting a variable does.
type Tier string

// The tiers.
const (
	Acts   Tier = "acts"   // it changes a plan or its execution
	Client Tier = "client" // MySQL clients send it; it is kept and read back
	Inert  Tier = "inert"  // it tunes a part that Spillway lacks; it is checked and kept, with a warning
)

// Access tells where a variable can be set.
type Access uint8

// The kinds of access.
const (
	PerSession Access = iota // globally, in a session, or by a hint
	GlobalOnly               // globally, and then it applies to all sessions at once
	ReadOnly                 // only when the engine starts
)

func (a Access) String() string { return [...]string{"session", "global", "read-only"}[a] }

// A variable is the one declaration from which SET, SHOW, hints and the manual all work.
type variable struct {
	name      string // in lower case, as are the aliases
	aliases   []string
	values    valueSet
	initial   string // the default, written as SQL reads it back
	access    Access
	text      string
	effective func(*Settings) string // if set, gives the value to show in place of the one assigned

	tier  Tier
	index int // in variables
}

var (
	variables = numbered(
		inTier(Acts, executionVariables, memoryVariables, joinVariables, filterVariables, aggregationVariables, ioVariables),
		inTier(Client, clientVariables),
		inTier(Inert, inertVariables),
	)
	byName = indexByName(variables)
	names  = slices.Sorted(maps.Keys(byName))
)

func numbered(tiers ...[]*variable) []*variable {
	all := slices.Concat(tiers...)
	for i, v := range all {
		v.index = i
	}
	return all
}

func inTier(tier Tier, topics ...[]*variable) []*variable {
	all := slices.Concat(topics...)
	for _, v := range all {
		v.tier = tier
	}
	return all
}

func indexByName(variables []*variable) map[string]*variable {
	index := make(map[string]*variable)
	for _, v := range variables {
		for _, name := range append([]string{v.name}, v.aliases...) {
			if index[name] != nil {
				panic("session: " + name + " is declared twice")
			}
			index[name] = v
		}
	}
	return index
}

// UnknownError reports a name that is no variable's.
type UnknownError struct {
	Name    string
	Nearest string // the known name that it resembles, if any
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown variable %.80q%s", e.Name, suggest.Hint(e.Name, []string{e.Nearest}))
}

func find(name string) (*variable, error) {
	if v, ok := byName[strings.ToLower(name)]; ok {
		return v, nil
	}
	nearest, _ := suggest.Nearest(name, names)
	return nil, &UnknownError{Name: name, Nearest: nearest}
}

// assign checks a value and stores it in s, which nobody else may hold yet. NULL counts as empty text.
func (v *variable) assign(s *Settings, value Value) (warnings []string, err error) {
	text := value.Text
	if value.Null {
		text = ""
	}
	stored, outcome := v.values.store(s, text)
	switch outcome {
	case rejected:
		found := fmt.Sprintf("%.80q", text)
		if value.Null {
			found = "NULL"
		}
		return nil, fmt.Errorf("%s must be %s, not %s", v.name, v.values.describe(), found)
	case cut:
		warnings = append(warnings, fmt.Sprintf("%s was cut to %s, the most that it can be", v.name, stored.Text))
	}
	if v.tier == Inert {
		warnings = append(warnings, fmt.Sprintf("%s has no effect: %s", v.name, v.text))
	}
	s.values[v.index] = stored
	return warnings, nil
}
