package binder

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

// aggregateNames lists the aggregate functions. All but avg are a [plan.AggregateFunc].
var aggregateNames = []string{"count", "sum", "avg", "min", "max", "any_value"}

// callKey identifies equal aggregate calls.
type callKey struct {
	fn       plan.AggregateFunc
	arg      int // the place in grouping.args, or -1
	distinct bool
}

func (k *block) aggregate(call *ast.Call) expr.Expr {
	arg := k.aggregateArgument(call)
	owner := k.aggregateOwner(call, arg)
	if call.Name != "avg" {
		out := owner.addCall(plan.AggregateFunc(call.Name), arg, call.Distinct)
		if call.Skewed {
			owner.calls[slices.IndexFunc(owner.calls, func(c plan.AggregateCall) bool { return c.Out == out })].Skewed = true
		}
		return out
	}
	var sum expr.Expr = owner.addCall(plan.Sum, arg, call.Distinct)
	if arg.Type().IsInteger() {
		sum = k.cast(call, sum, vector.Double.Type())
	}
	return k.apply(call, "/", sum, owner.addCall(plan.Count, arg, call.Distinct))
}

// aggregateArgument returns what a call aggregates, FILTER included. For * that is a constant.
func (k *block) aggregateArgument(call *ast.Call) expr.Expr {
	switch {
	case call.Name == "count" && call.Distinct && len(call.Args) > 1:
		k.refuse(call, "count(DISTINCT) of several values")
	case call.Star && call.Name != "count":
		k.fail(call, "%s cannot take *", call.Name)
	case !call.Star && len(call.Args) != 1:
		k.fail(call, "%s takes 1 argument, not %d", call.Name, len(call.Args))
	}
	k.inAggregate++
	defer func() { k.inAggregate-- }()

	var arg expr.Expr = expr.Bool(true)
	if !call.Star {
		arg = k.expr(call.Args[0])
	}
	if t := arg.Type(); (call.Name == "sum" || call.Name == "avg") && !t.IsNumeric() {
		if t.Kind != vector.Null && t.Kind != vector.Boolean {
			k.fail(call, "%s needs a number, not %s", call.Name, t)
		}
		arg = k.cast(call, arg, vector.TinyInt.Type())
	}
	if call.Filter != nil {
		arg = k.apply(call, expr.OpCase, k.condition(call.Filter), arg, expr.Null(arg.Type()))
	}
	return arg
}

// aggregateOwner returns the block whose rows a call aggregates: the innermost whose columns it reads.
func (k *block) aggregateOwner(call *ast.Call, arg expr.Expr) *block {
	owner, reads := k, k.planner.Reads(arg)
	for candidate := k; candidate != nil; candidate = candidate.outer {
		latest := foreignRole
		for _, col := range reads {
			latest = max(latest, candidate.roles[col])
		}
		if latest == computedRole {
			k.fail(call, "%s cannot take the result of another aggregate function", call.Name)
		}
		if latest != foreignRole {
			owner = candidate
			break
		}
	}
	if !owner.aggregates {
		k.fail(call, "the aggregate function %s cannot be used in %s", call.Name, owner.clause)
	}
	return owner
}

// addCall returns the column of an aggregate, which equal calls share.
func (g *grouping) addCall(fn plan.AggregateFunc, arg expr.Expr, distinct bool) *expr.Column {
	call := plan.AggregateCall{Func: fn, Arg: arg, Distinct: distinct && (fn == plan.Count || fn == plan.Sum)}
	key := callKey{fn: fn, arg: -1, distinct: call.Distinct}
	if literal, ok := arg.(*expr.Literal); ok && fn == plan.Count && !distinct && !literal.Value.Null {
		call.Arg = nil
	} else {
		key.arg = g.args.add(arg)
	}
	if out := g.results[key]; out != nil {
		return out
	}
	t, bounds := resultOf(fn, arg)
	call.Out = expr.NewColumn(call.String(), t)
	call.Out.Bounds = bounds
	if g.results == nil {
		g.results = map[callKey]*expr.Column{}
	}
	g.calls, g.results[key], g.roles[call.Out] = append(g.calls, call), call.Out, computedRole
	return call.Out
}

func resultOf(fn plan.AggregateFunc, arg expr.Expr) (vector.Type, *vector.Bounds) {
	switch {
	case fn == plan.Count:
		return vector.BigInt.Type(), &vector.Bounds{Max: maxRows}
	case fn != plan.Sum:
		return arg.Type(), expr.BoundsOf(arg)
	case arg.Type().IsFloat():
		return vector.Double.Type(), nil
	}
	return vector.DecimalType(vector.MaxPrecision, int(arg.Type().Scale)), nil
}
