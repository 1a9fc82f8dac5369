package expr

import (
	"slices"

	"github.com/spillway/spillway/vector"
)

// CanFail reports whether some row could make e raise an error, going by types
// and the columns' bounds. Running out of memory does not count.
func CanFail(e Expr) bool {
	_, canFail := reachOf(e)
	return canFail
}

// IsVolatile reports whether e has an effect, or may differ for equal rows.
func IsVolatile(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.volatile
}

// LengthensText reports whether e may make strings far longer than those it reads.
func LengthensText(e Expr) (found bool) {
	Walk(e, func(e Expr) bool {
		c, ok := e.(*Call)
		found = found || ok && c.fn.lengthens
		return !found
	})
	return found
}

// BoundsOf returns proven bounds on the stored integer of every value of e, or
// nil if they would say no more than its type does.
func BoundsOf(e Expr) *vector.Bounds {
	if c, ok := e.(*Column); ok {
		return c.Bounds
	}
	r, _ := reachOf(e)
	b, fits := r.narrow()
	if !fits || r == rangeOfType(e.Type()) {
		return nil
	}
	return &b
}

func reachOf(e Expr) (r interval, canFail bool) {
	r = rangeOfType(e.Type())
	switch e := e.(type) {
	case *Column:
		if e.Bounds != nil && !e.typ.IsString() {
			r = intervalOf(*e.Bounds)
		}
	case *Literal:
		if !e.Value.Null && !e.Type().IsString() {
			r = interval{e.Value.Num, e.Value.Num}
		}
	case *Call:
		args := make([]interval, len(e.Args))
		var fails bool
		for i, arg := range e.Args {
			args[i], fails = reachOf(arg)
			canFail = canFail || fails
		}
		if e.fn.reach != nil {
			r, fails = e.fn.reach(e, args)
			canFail = canFail || fails
		}
	}
	return r, canFail
}

// mayFail is the reach of a function that can fail whatever its arguments' bounds.
func mayFail(c *Call, _ []interval) (interval, bool) { return rangeOfType(c.typ), true }

// yields is the reach of a function whose results lie from lo to hi.
func yields(lo, hi int64) func(*Call, []interval) (interval, bool) {
	return func(*Call, []interval) (interval, bool) { return between(lo, hi), false }
}

// costOf estimates the time that e takes for a row.
func costOf(e Expr) (cost int) {
	Walk(e, func(e Expr) bool {
		if c, ok := e.(*Call); ok {
			cost += c.fn.cost
			if len(c.Args) > 0 && c.Args[0].Type().IsString() && c.Op != OpIsNull {
				cost += costLoop
			}
		}
		return true
	})
	return max(cost, costRange)
}

// NullIf reports whether e is surely NULL when the columns that isNull picks are.
func NullIf(e Expr, isNull func(*Column) bool) bool {
	null := func(e Expr) bool { return NullIf(e, isNull) }
	switch e := e.(type) {
	case *Column:
		return isNull(e)
	case *Call:
		switch e.Op {
		case OpAnd, OpOr, opCoalesce:
			return every(e.Args, null)
		case OpCase:
			return every(caseResults(e.Args), null)
		case opNullIf:
			return null(e.Args[0])
		}
		return !e.fn.seesNulls && slices.ContainsFunc(e.Args, null)
	}
	return isNullLiteral(e)
}

// RejectsNulls reports whether cond is surely not TRUE when the columns that isNull picks are NULL.
func RejectsNulls(cond Expr, isNull func(*Column) bool) bool {
	rejects := func(e Expr) bool { return RejectsNulls(e, isNull) }
	if c, ok := cond.(*Call); ok {
		switch c.Op {
		case OpAnd:
			return slices.ContainsFunc(c.Args, rejects)
		case OpOr, opCoalesce:
			return every(c.Args, rejects)
		case OpCase:
			return every(caseResults(c.Args), rejects)
		case OpSame:
			_, constant := constantOf(c.Args[1])
			return constant && NullIf(c.Args[0], isNull)
		case OpNot:
			if test, ok := As(c.Args[0], OpIsNull); ok {
				return NullIf(test.Args[0], isNull)
			}
		}
	}
	return isBool(cond, false) || NullIf(cond, isNull)
}

// RangeOf reports whether cond implies that a column, which is not a string, is
// not NULL and within r. It is exact if cond also follows from that. If no value
// can pass, r.Min is above r.Max.
func RangeOf(cond Expr) (col *Column, r vector.Bounds, exact, ok bool) {
	t := termOf(cond)
	if t.column == nil {
		return nil, r, false, false
	}
	if _, fits := t.within.narrow(); !fits && t.column.typ.MayBeWide() && t.column.Bounds == nil {
		return nil, r, false, false
	}
	return t.column, t.within.clamp(), t.exact, true
}

// term is a condition, and the range that it confines a column to, if any.
type term struct {
	cond   Expr
	column *Column
	within interval
	exact  bool // the range says all that the condition does
}

func termOf(cond Expr) term {
	none := term{cond: cond}
	c, ok := cond.(*Call)
	if !ok {
		if col, ok := cond.(*Column); ok && col.typ == boolType {
			return term{cond, col, between(1, 1), true}
		}
		return none
	}
	switch c.Op {
	case OpEq, OpLt, OpLe:
		for side, arg := range c.Args {
			col, ok := arg.(*Column)
			if limit, constant := constantOf(c.Args[1-side]); ok && constant && !col.typ.IsString() {
				return term{cond, col, satisfying(c.Op, side, limit.Num), true}
			}
		}
	case OpIn:
		if col, ok := c.Args[0].(*Column); ok && !col.typ.IsString() {
			return term{cond, col, rangeOfList(c.Args[1:]), false}
		}
	case OpAnd:
		t := term{cond: cond, within: unbounded, exact: true}
		for _, arg := range c.Args {
			part := termOf(arg)
			if part.column != nil && (t.column == nil || t.column == part.column) {
				t.column, t.within = part.column, t.within.intersect(part.within)
			}
			t.exact = t.exact && part.exact && part.column == t.column
		}
		return t
	case OpOr:
		t := termOf(c.Args[0])
		for _, arg := range c.Args[1:] {
			part := termOf(arg)
			if part.column == nil || part.column != t.column {
				return none
			}
			t.within = t.within.union(part.within)
		}
		return term{cond, t.column, t.within, false}
	}
	return none
}

// mergeRanges returns the terms of a conjunction, with those that are just a
// range on one column merged into the first of them, whose cond no longer counts.
func mergeRanges(conds []Expr) []term {
	var terms []term
	first := map[*Column]int{}
	for _, cond := range conds {
		t := termOf(cond)
		if t.exact {
			if i, ok := first[t.column]; ok {
				terms[i].within = terms[i].within.intersect(t.within)
				continue
			}
			first[t.column] = len(terms)
		}
		terms = append(terms, t)
	}
	return terms
}
