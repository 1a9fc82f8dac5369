// Package session declares Spillway's variables and keeps their values: an engine's in [Globals], a
// connection's in a [Session], and a statement's in immutable [Settings].
//
// A request's hint beats a statement's SET_VAR, which beats the session's value, which starts as the global one.
//
// To add a variable that acts, add a field to Settings and an entry to the vars_*.go file of its topic.
package session

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Session holds one connection's values and user variables. It is safe for concurrent use.
type Session struct {
	globals       *Globals
	administrator bool

	mu       sync.Mutex
	settings *Settings
	seen     *Settings // the global values from which settings has its global-only ones
	user     map[string]Value
}

// Settings returns the session's values as they are now. It allocates nothing unless a global value has changed.
func (s *Session) Settings() *Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	global := s.globals.Settings()
	if global != s.seen {
		s.settings, s.seen = s.settings.clone(), global
		for _, v := range variables {
			if v.access == GlobalOnly {
				s.settings.values[v.index], _ = v.values.store(s.settings, global.values[v.index].Text)
			}
		}
	}
	return s.settings
}

// Snapshot returns the settings for one statement: the session's, under the statement's SET_VAR hints,
// under its request's hints. The session is left as it is. The scopes of hints are ignored.
func (s *Session) Snapshot(statement, request []Assignment) (settings *Settings, warnings []string, err error) {
	settings = s.Settings()
	if len(statement) == 0 && len(request) == 0 {
		return settings, nil, nil
	}
	settings = settings.clone()
	warnings, err = applyAll(slices.Concat(statement, request), settings, s.globals.Settings(), PerSession)
	if err != nil {
		return nil, nil, err
	}
	return settings, warnings, nil
}

// Set makes the assignments in order: all of them or, after an error, none. A global value is what new
// sessions start with; it reaches this one only if the variable is [GlobalOnly].
func (s *Session) Set(assignments ...Assignment) (warnings []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	local, global := s.settings.clone(), s.globals.Settings()
	setsGlobal := slices.ContainsFunc(assignments, func(a Assignment) bool { return a.Scope == GlobalScope })
	if setsGlobal {
		if !s.administrator {
			return nil, errors.New("SET GLOBAL needs the administrator")
		}
		s.globals.mu.Lock()
		defer s.globals.mu.Unlock()
		global = s.globals.Settings().clone()
	}

	user := make(map[string]Value)
	for _, a := range assignments {
		var more []string
		switch a.Scope {
		case SessionScope:
			more, err = a.apply(local, global, PerSession)
		case GlobalScope:
			more, err = a.apply(global, defaults, GlobalOnly)
		case UserScope: // cloned, or they would keep a whole script in memory
			a.Value.Text = strings.Clone(a.Value.Text)
			user[strings.Clone(strings.ToLower(a.Name))] = a.Value
		}
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}

	if setsGlobal {
		if err := s.globals.publish(global); err != nil {
			return nil, err
		}
	}
	s.settings = local
	maps.Copy(s.user, user)
	return warnings, nil
}

// User returns the value of the user variable @name, which is NULL until it is set.
func (s *Session) User(name string) Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, ok := s.user[strings.ToLower(name)]; ok {
		return value
	}
	return Value{Type: Varchar, Null: true}
}
