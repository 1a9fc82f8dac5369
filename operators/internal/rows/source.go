package rows

import "github.com/spillway/spillway/exec"

// morselRows is about how many rows repay a driver's start.
const morselRows = 16 << 10

// Source is the exec.Source that drains a list.
type Source struct {
	List    List
	perTask int // pages
}

// Open implements exec.Source.
func (s *Source) Open(*exec.Local) (int, error) {
	pages := len(s.List.Pages())
	s.perTask = max(pages*morselRows/max(s.List.Rows(), 1), 1)
	return (pages + s.perTask - 1) / s.perTask, nil
}

// NewReader implements exec.Source.
func (s *Source) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	reader := NewReader(l)
	return func(morsel int) error {
		pages := s.List.Pages()[morsel*s.perTask:]
		return reader.Drain(pages[:min(s.perTask, len(pages))], emit)
	}
}

// IsLight implements exec.Light.
func (s *Source) IsLight() bool { return true }

// Close implements exec.Source. Pages that were not read go with the query.
func (s *Source) Close() {}
