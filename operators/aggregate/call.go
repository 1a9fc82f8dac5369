// Package aggregate groups rows: by a hash table, or as a stream if they come in order.
//
// The state of every aggregate is a value of its result type, and merging states
// is itself an aggregate: a sum of sums, a least of leasts. Partial results are
// therefore plain rows, which go into pages like any others.
package aggregate

import (
	"github.com/spillway/spillway/vector"
)

// Func is an aggregate function. Those that the logical plan has are spelled as it spells them.
type Func string

// The functions. All skip NULLs, and all but the counts are NULL for no values.
const (
	Count     Func = "count"
	SumCounts Func = "sum_counts" // adds up counts
	Sum       Func = "sum"
	Min       Func = "min"
	Max       Func = "max"
	AnyValue  Func = "any_value"
)

// MergeOf returns the function that combines partial results of f.
func MergeOf(f Func) Func {
	if f == Count {
		return SumCounts
	}
	return f
}

// NoArg is the argument of count(*).
const NoArg = -1

// Call is one aggregate of a column of the input.
type Call struct {
	Func Func
	Arg  int
	Type vector.Type // of the result
}

// Spec is what to compute. The output is the keys, then the calls.
type Spec struct {
	Keys     []int
	KeyTypes []vector.Type
	Calls    []Call
}

func (s *Spec) outputTypes() []vector.Type {
	types := append([]vector.Type(nil), s.KeyTypes...)
	for _, call := range s.Calls {
		types = append(types, call.Type)
	}
	return types
}

// merging returns the spec that combines partial outputs of s.
func (s *Spec) merging() *Spec {
	m := &Spec{KeyTypes: s.KeyTypes}
	for i := range s.Keys {
		m.Keys = append(m.Keys, i)
	}
	for i, call := range s.Calls {
		m.Calls = append(m.Calls, Call{MergeOf(call.Func), len(s.Keys) + i, call.Type})
	}
	return m
}
