// Package optimizer rewrites a logical plan into a cheaper one with the same answer.
//
// [Optimize] runs these passes, in this order:
//
//  1. Pruning removes the columns that nothing reads, and the projections that
//     then have nothing to do. It runs again whenever a pass has left some behind.
//  2. Pushdown moves each condition to the lowest place where it is sound, and
//     on the way simplifies joins and derives more conditions. A correlated IN
//     that is still aware of NULLs may then become several plain joins.
//  3. Join ordering picks the order of joins and the side that each one builds.
//  4. Aggregates shed calls and keys, and move below joins.
//
// Two rules hold throughout. Estimates choose among plans, but only proven facts
// make a rewrite valid. And an expression that can fail or is volatile is
// pinned: it is not moved to where it would see rows that an earlier condition
// or a join removes.
package optimizer

import (
	"context"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

// Options steer [Optimize].
type Options struct {
	// KeepJoinOrder joins tables in the order written. Each join still builds its smaller side.
	KeepJoinOrder bool
	// Estimator, if not nil, is the one to use, so that the caller can go on
	// asking it about the result without sampling again. It must be new.
	Estimator *Estimator
}

// Optimize returns a plan that outputs at least the columns in keep, with the
// rows of root in the same order. It may change root. The result has no Right
// join. The only error is the context's.
func Optimize(ctx context.Context, root plan.Node, keep []*expr.Column, opts Options) (plan.Node, error) {
	o := &optimizer{ctx: ctx, est: opts.Estimator, keep: keep, keepJoinOrder: opts.KeepJoinOrder}
	if o.est == nil {
		o.est = NewEstimator()
	}
	passes := []func(plan.Node) plan.Node{o.prune, o.pushDown, o.splitNullAware, o.prune, o.orderJoins, o.rewriteAggregates, o.prune}
	for _, pass := range passes {
		root = pass(root)
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if _, done := root.(*plan.Values); done {
			break
		}
	}
	return root, nil
}

// optimizer is what the passes share.
type optimizer struct {
	ctx           context.Context
	est           *Estimator
	keep          []*expr.Column
	keepJoinOrder bool
}

// cancelled reports whether to give up. A pass may then return any plan, for it is thrown away.
func (o *optimizer) cancelled() bool { return o.ctx.Err() != nil }

// rewriteInputs replaces each input of n by what rewrite makes of it.
func rewriteInputs(n plan.Node, rewrite func(plan.Node) plan.Node) {
	for _, input := range n.Inputs() {
		*input = rewrite(*input)
	}
}
