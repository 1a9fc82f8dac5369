package optimizer

import (
	"slices"

	"github.com/spillway/spillway/expr"
)

// factorOr turns (a AND b) OR (a AND c) into a, b OR c. The shared terms come
// first, so they still guard the rest.
func factorOr(cond expr.Expr) []expr.Expr {
	or, ok := expr.As(cond, expr.OpOr)
	if !ok {
		return []expr.Expr{cond}
	}
	// A term's count is the number of leading branches that have it.
	counts := exprMap[int]{}
	for i, branch := range or.Args {
		anyShared := false
		for _, term := range expr.Conjuncts(branch) {
			if count, _ := counts.at(term); *count == i && !isPinned(term) {
				*count++
				anyShared = true
			}
		}
		if !anyShared {
			return []expr.Expr{cond}
		}
	}
	isShared := func(term expr.Expr) bool {
		count, _ := counts.at(term)
		return *count == len(or.Args)
	}
	rest := make([]expr.Expr, len(or.Args))
	for i, branch := range or.Args {
		rest[i] = expr.And(slices.DeleteFunc(slices.Clone(expr.Conjuncts(branch)), isShared)...)
	}
	return append(where(expr.Conjuncts(or.Args[0]), isShared), expr.Conjuncts(expr.Or(rest...))...)
}

// impliedOn returns a condition on the columns of one side that every row
// passing cond also passes, or nil. From (a1 AND b1) OR (a2 AND b2) comes a1 OR a2.
func impliedOn(side columnSet, cond expr.Expr) expr.Expr {
	call, ok := cond.(*expr.Call)
	if !ok || call.Op != expr.OpAnd && call.Op != expr.OpOr {
		if !side.hasAll(expr.Columns(cond)) || isPinned(cond) {
			return nil
		}
		return cond
	}
	var parts []expr.Expr
	for _, arg := range call.Args {
		if part := impliedOn(side, arg); part != nil {
			parts = append(parts, part)
		} else if call.Op == expr.OpOr {
			return nil
		}
	}
	switch {
	case len(parts) == 0:
		return nil
	case call.Op == expr.OpOr:
		return expr.Or(parts...)
	}
	return expr.And(parts...)
}
