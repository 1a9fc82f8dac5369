package session

import (
	"sync"
	"sync/atomic"
)

// Config is what an engine tells its [Globals].
type Config struct {
	// Values are the global values to start with, by name. Even read-only variables can be set here.
	Values map[string]string

	// DefaultMemLimit is what engine_mem_limit reads as while it is 0.
	DefaultMemLimit int64

	// OnChange, if set, sees the new global values of each SET GLOBAL just before they take effect, and
	// can refuse the whole statement with an error. Calls don't overlap. It must not call into a [Session].
	OnChange func(*Settings) error
}

// Globals holds one engine's global values. It is safe for concurrent use.
type Globals struct {
	onChange func(*Settings) error

	mu      sync.Mutex // held by writers of current, after their Session's
	current atomic.Pointer[Settings]
}

// NewGlobals returns the global values of a new engine, with any warnings about config.Values.
func NewGlobals(config Config) (*Globals, []string, error) {
	settings := defaults.clone()
	settings.defaultMemLimit = config.DefaultMemLimit
	warnings, err := applyAll(Assignments(config.Values), settings, defaults, ReadOnly)
	if err != nil {
		return nil, nil, err
	}
	g := &Globals{onChange: config.OnChange}
	g.current.Store(settings)
	return g, warnings, nil
}

// Settings returns the global values as they are now.
func (g *Globals) Settings() *Settings { return g.current.Load() }

// NewSession returns a session that starts with the global values. Only an administrator's can SET GLOBAL.
func (g *Globals) NewSession(administrator bool) *Session {
	settings := g.Settings()
	return &Session{globals: g, administrator: administrator, settings: settings, seen: settings, user: map[string]Value{}}
}

// publish makes settings the global values, unless the engine refuses them. The caller holds g.mu.
func (g *Globals) publish(settings *Settings) error {
	if g.onChange != nil {
		if err := g.onChange(settings); err != nil {
			return err
		}
	}
	g.current.Store(settings)
	return nil
}
