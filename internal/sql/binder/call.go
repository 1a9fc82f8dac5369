package binder

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/vector"
)

// clocks are the functions that give the statement's time, and their types.
var clocks = map[string]vector.Kind{
	"now": vector.Datetime, "current_timestamp": vector.Datetime, "localtimestamp": vector.Datetime, "localtime": vector.Datetime,
	"current_date": vector.Date, "curdate": vector.Date,
	"current_time": vector.Time, "curtime": vector.Time,
}

// shifts are the functions that take a date and an interval.
var shifts = map[string]ast.BinaryOp{"date_add": ast.Add, "adddate": ast.Add, "date_sub": ast.Sub, "subdate": ast.Sub}

// missingAggregates are refused by name, rather than taken for misspellings.
var missingAggregates = []string{
	"approx_count_distinct", "array_agg", "bit_and", "bit_or", "bit_xor", "bool_and", "bool_or", "corr",
	"covar_pop", "covar_samp", "group_concat", "grouping", "median", "std", "stddev", "stddev_pop",
	"stddev_samp", "string_agg", "var_pop", "var_samp", "variance",
}

// missingForms are refused before their arguments are bound, which hold keywords rather than columns.
var missingForms = map[string]string{
	"convert": "CONVERT (write CAST)", "timestampadd": "TIMESTAMPADD (write + INTERVAL)", "timestampdiff": "TIMESTAMPDIFF",
}

func (k *block) call(call *ast.Call) expr.Expr {
	switch {
	case slices.Contains(aggregateNames, call.Name):
		return k.aggregate(call)
	case slices.Contains(missingAggregates, call.Name):
		k.refuse(call, "the aggregate function "+call.Name)
	case missingForms[call.Name] != "":
		k.refuse(call, missingForms[call.Name])
	case call.Star || call.Distinct || call.Filter != nil:
		k.fail(call, "*, DISTINCT and FILTER need an aggregate function, which %q is not%s", call.Name, suggest.Hint(call.Name, aggregateNames))
	}
	if kind, ok := clocks[call.Name]; ok {
		return k.clock(call, kind)
	}
	if op, ok := shifts[call.Name]; ok {
		if len(call.Args) != 2 {
			k.fail(call, "%s takes 2 arguments, not %d", call.Name, len(call.Args))
		}
		interval, ok := call.Args[1].(*ast.Interval)
		if !ok {
			interval = &ast.Interval{Count: call.Args[1], Unit: ast.Day}
		}
		return k.shift(call, op, call.Args[0], interval)
	}
	if len(call.Args) == 0 {
		if v, ok := k.env.SessionFunction(call.Name); ok {
			return &expr.Literal{Value: v}
		}
	}
	e, err := expr.Apply(expr.Op(call.Name), k.exprs(call.Args)...)
	if err != nil {
		k.failCall(call, err)
	}
	return e
}

// failCall reports err, but lets the functions that only the binder knows compete for a suggestion.
func (b *binder) failCall(call *ast.Call, err error) {
	if _, unknown := errors.AsType[*expr.UnknownFunctionError](err); unknown {
		names := slices.Concat(aggregateNames, expr.FunctionNames(), slices.Sorted(maps.Keys(clocks)), slices.Sorted(maps.Keys(shifts)))
		b.fail(call, "unknown function %q%s", call.Name, suggest.Hint(call.Name, names))
	}
	b.check(call, err)
}

// clock gives the statement's time. An argument is the number of digits to keep of the second's fraction.
func (b *binder) clock(call *ast.Call, kind vector.Kind) expr.Expr {
	now := b.env.Now()
	_, offset := now.Zone()
	now = now.Add(time.Duration(offset) * time.Second).UTC()
	if len(call.Args) > 1 {
		b.fail(call, "%s takes at most 1 argument, not %d", call.Name, len(call.Args))
	}
	if len(call.Args) == 1 {
		digits := b.constant(call.Args[0], "the argument of "+call.Name)
		if !digits.Type.IsInteger() || digits.Null || digits.Int() < 0 || digits.Int() > 6 {
			b.fail(call, "%s takes a precision from 0 to 6, not %.40s", call.Name, digits)
		}
		now = now.Truncate(time.Second / time.Duration(vector.Pow10(int(digits.Int())).Lo))
	}
	return b.cast(call, &expr.Literal{Value: vector.IntValue(vector.Datetime.Type(), now.UnixMicro())}, kind.Type())
}

// shift adds an interval to x, or subtracts it.
func (k *block) shift(at ast.Node, op ast.BinaryOp, x ast.Expr, interval *ast.Interval) expr.Expr {
	date, amount, unit := k.expr(x), k.expr(interval.Count), interval.Unit
	if unit == ast.Millisecond {
		amount, unit = k.apply(at, "*", amount, bigInt(1000)), ast.Microsecond
	}
	if op == ast.Sub {
		return k.apply(at, "date_sub", date, amount, text(string(unit)))
	}
	return k.apply(at, "date_add", date, amount, text(string(unit)))
}

func (k *block) extract(e *ast.Extract) expr.Expr {
	if e.Unit == ast.Millisecond {
		return k.apply(e, "div", k.apply(e, expr.Op(ast.Microsecond), k.expr(e.X)), bigInt(1000))
	}
	return k.apply(e, expr.Op(e.Unit), k.expr(e.X))
}
