// Package optimizer rewrites a logical plan into a cheaper one with the same answer.
package optimizer

import (
	"context"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// Options steer [Optimize].
type Options struct {
	// KeepJoinOrder joins tables in the order written.
	KeepJoinOrder bool
	// Estimator, if not nil, is the one to use, so that the caller can go on
	// asking it about the result without sampling again.
	Estimator *Estimator
}

// Optimize returns a plan that outputs at least the columns in keep, with the
// rows of root in the same order. It may change root.
func Optimize(ctx context.Context, root plan.Node, keep []*expr.Column, opts Options) (plan.Node, error) {
	return root, ctx.Err()
}

// Estimator describes the output of plan nodes.
type Estimator struct{}

// NewEstimator returns an Estimator that has seen no plan.
func NewEstimator() *Estimator { return &Estimator{} }

// Rows estimates how many rows n outputs.
func (e *Estimator) Rows(n plan.Node) float64 { return 1000 }

// Distinct estimates how many combinations of cols n outputs.
func (e *Estimator) Distinct(n plan.Node, cols []*expr.Column) float64 { return e.Rows(n) }

// NotNull reports whether col is proven never to be NULL in the output of n.
func (e *Estimator) NotNull(n plan.Node, col *expr.Column) bool { return false }
