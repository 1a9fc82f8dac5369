package rows

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/runtimefilter"
)

// Sieve is one driver's filter of conditions and runtime filters together.
type Sieve struct {
	*expr.Filter
	profile  *exec.Profile
	testers  []*runtimefilter.Tester
	reported []int64
}

// NewSieve returns a sieve for batches whose columns are input.
func NewSieve(l *exec.Local, input []*expr.Column, conditions []expr.Expr, filters []runtimefilter.Applied) *Sieve {
	s := &Sieve{Filter: expr.NewFilter(conditions, input, l.Env()), profile: l.Profile, reported: make([]int64, len(filters))}
	for i, f := range filters {
		s.testers = append(s.testers, f.NewTester(l.NewHasher()))
		s.Add(s.testers[i])
	}
	return s
}

// Report adds to the operator's profile what each runtime filter has removed since the last call.
func (s *Sieve) Report() {
	for i, tester := range s.testers {
		if removed := s.Removed(tester); removed > s.reported[i] {
			s.profile.Add("removed by "+tester.Name(), removed-s.reported[i])
			s.reported[i] = removed
		}
	}
}
