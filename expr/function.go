package expr

import (
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/vector"
)

// function is all that is known about one operator or SQL function.
type function struct {
	name    Op
	aliases []Op
	arity   arity
	// bind checks and converts the arguments, which it may overwrite, and returns
	// the call or its equivalent. A function without one cannot be called by name.
	bind binder
	// simplify, if set, rewrites a call of bound arguments, or returns it.
	simplify func(*Call) Expr

	seesNulls bool // a NULL argument need not make the result NULL
	guards    bool // each argument decides which rows the later ones run on
	volatile  bool
	lengthens bool // its strings may be far longer than any of its arguments
	// reach derives the range of the result from those of the arguments. Without
	// it the result is any value of its type, and the call cannot fail.
	reach func(c *Call, args []interval) (result interval, canFail bool)
	cost  int

	// One of these compiles a call. A function that has neither is bound to others.
	value func(c *compiler, call *Call) valueFunc
	test  func(c *compiler, call *Call, needUnknown bool) testFunc
}

type binder func(op Op, args []Expr) (Expr, error)

// Costs per row, in about tenths of a cycle.
const (
	costRange  = 1 // one SIMD pass over narrow lanes
	costVector = 5 // a few passes over 64-bit lanes
	costLoop   = 40
	costText   = 150
	costRow    = 250
)

type arity struct{ min, max int }

func exactly(n int) arity { return arity{n, n} }
func atLeast(n int) arity { return arity{n, math.MaxInt} }

func (a arity) String() string {
	count, last := fmt.Sprint(a.min), a.min
	if a.max == math.MaxInt {
		count = "at least " + count
	} else if a.max != a.min {
		count, last = fmt.Sprintf("%d to %d", a.min, a.max), a.max
	}
	if last == 1 {
		return count + " argument"
	}
	return count + " arguments"
}

var functions = map[Op]*function{}

// declare adds to the table of functions. Each family does so from its own file.
func declare(fns ...function) {
	for _, fn := range fns {
		functions[fn.name] = &fn
		for _, alias := range fn.aliases {
			functions[alias] = &fn
		}
	}
}

// UnknownFunctionError is the error of [Apply] for a name that no function has.
type UnknownFunctionError struct{ Name string }

func (e *UnknownFunctionError) Error() string {
	return fmt.Sprintf("unknown function %q%s", e.Name, suggest.Hint(e.Name, FunctionNames()))
}

// FunctionNames returns the names of all SQL functions, in order.
func FunctionNames() []string {
	var names []string
	for op, fn := range functions {
		if fn.bind != nil && precedence[op] == 0 && op != ">" && op != ">=" && op != OpCase {
			names = append(names, string(op))
		}
	}
	slices.Sort(names)
	return names
}

// Apply returns an operator, or a function named in lower case, applied to args.
// The result need not be a call of op: constants are folded, unless that fails
// or the function is volatile, and some functions are spelled with others.
func Apply(op Op, args ...Expr) (Expr, error) {
	fn := functions[op]
	if fn == nil || fn.bind == nil {
		return nil, &UnknownFunctionError{string(op)}
	}
	if len(args) < fn.arity.min || len(args) > fn.arity.max {
		return nil, fmt.Errorf("%s takes %s, not %d", op, fn.arity, len(args))
	}
	e, err := fn.bind(fn.name, slices.Clone(args))
	if err != nil {
		return nil, fmt.Errorf("in %q: %w", op, err)
	}
	if c, ok := e.(*Call); ok && c.size > maxSize {
		return nil, fmt.Errorf("in %q: the expression is too large", op)
	}
	return e, nil
}

// A tree's size counts each argument once and each call this much more. It is
// limited because IN and the like repeat an operand, which nesting makes exponential.
const callSize, maxSize = 16, 1 << 23

// Must returns e, and panics on an error. It is for calls that cannot be ill-typed.
func Must(e Expr, err error) Expr {
	if err != nil {
		panic(err)
	}
	return e
}

// build returns the simplest form of a call whose arguments are bound.
func build(op Op, t vector.Type, args ...Expr) Expr {
	c := newCall(op, t, args...)
	if !c.fn.seesNulls && slices.ContainsFunc(args, isNullLiteral) {
		return Null(t)
	}
	if c.fn.simplify != nil {
		if e := c.fn.simplify(c); e != c {
			return e
		}
	}
	if c.volatile || !every(args, isLiteral) {
		return c
	}
	value, err := evaluate(c, maxFoldedText)
	if err != nil {
		return c // the error counts only if a row gets here
	}
	return &Literal{value}
}

func newCall(op Op, t vector.Type, args ...Expr) *Call {
	c := &Call{Op: op, Args: args, typ: t, fn: functions[op], size: callSize + len(args)}
	c.hash = maphash.String(hashSeed, string(op)) + maphash.Comparable(hashSeed, t)
	c.volatile = c.fn.volatile
	for _, arg := range args {
		c.hash = kernel.Mix(c.hash) + Hash(arg)
		switch arg := arg.(type) {
		case *Column:
			c.reads(arg)
		case *Call:
			c.reads(arg.column)
			c.size = min(c.size+arg.size, maxSize+1)
			c.several = c.several || arg.several
			c.volatile = c.volatile || arg.volatile
		}
	}
	c.hash = kernel.Mix(c.hash)
	return c
}

func (c *Call) reads(col *Column) {
	if c.column == nil {
		c.column = col
	} else if col != nil && col != c.column {
		c.several = true
	}
}

var hashSeed = maphash.MakeSeed()

// Hash returns, in constant time for a call, a number that Equal trees share.
// It differs from one process to the next.
func Hash(e Expr) uint64 {
	switch e := e.(type) {
	case *Column:
		return kernel.Mix(e.id)
	case *Literal:
		return maphash.Comparable(hashSeed, e.Value)
	}
	return e.(*Call).hash
}

// Replace rewrites e from the top down. For each expression, f returns one of the
// same type to put in its place, or nil to go on to its arguments. Changed calls
// are simplified again. Literal arguments stay, as they may be part of what a
// call means, and f does not see them.
func Replace(e Expr, f func(Expr) Expr) Expr {
	if replacement := f(e); replacement != nil {
		return replacement
	}
	c, ok := e.(*Call)
	if !ok {
		return e
	}
	var args []Expr
	for i, arg := range c.Args {
		if isLiteral(arg) {
			continue
		}
		if replaced := Replace(arg, f); replaced != arg {
			if args == nil {
				args = slices.Clone(c.Args)
			}
			args[i] = replaced
		}
	}
	if args == nil {
		return e
	}
	return build(c.Op, c.typ, args...)
}

func every(exprs []Expr, ok func(Expr) bool) bool {
	return !slices.ContainsFunc(exprs, func(e Expr) bool { return !ok(e) })
}
