package expr

import (
	"errors"
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	opCoalesce Op = "coalesce"
	opNullIf   Op = "nullif"
)

func init() {
	declare(
		function{
			name: OpCase, arity: atLeast(3), bind: bindCase, simplify: simplifyCase, seesNulls: true, guards: true,
			reach: reachOfChoice, cost: costVector, value: compileCase,
		},
		function{name: "if", arity: exactly(3), bind: bindCase},
		function{
			name: opCoalesce, arity: atLeast(1), bind: bindUnified, simplify: simplifyCoalesce, seesNulls: true, guards: true,
			reach: reachOfChoice, cost: costVector, value: compileCoalesce,
		},
		function{name: "ifnull", arity: exactly(2), bind: func(_ Op, args []Expr) (Expr, error) { return bindUnified(opCoalesce, args) }},
		function{
			name: opNullIf, arity: exactly(2), bind: bindNullIf, seesNulls: true, cost: costVector, value: compileNullIf,
			reach: func(_ *Call, args []interval) (interval, bool) { return args[0], false },
		},
		function{name: "greatest", arity: atLeast(1), bind: bindUnified, reach: reachOfChoice, cost: costRow, value: strict(extreme(1))},
		function{name: "least", arity: atLeast(1), bind: bindUnified, reach: reachOfChoice, cost: costRow, value: strict(extreme(-1))},
	)
}

func bindUnified(op Op, args []Expr) (Expr, error) {
	args, err := Unify(args)
	if err != nil {
		return nil, err
	}
	return build(op, args[0].Type(), args...), nil
}

// isCaseResult reports whether argument i of the n of a CASE is a result rather than a condition.
func isCaseResult(i, n int) bool { return i%2 == 1 || i == n-1 }

func caseResults(args []Expr) (results []Expr) {
	for i, arg := range args {
		if isCaseResult(i, len(args)) {
			results = append(results, arg)
		}
	}
	return results
}

func bindCase(_ Op, args []Expr) (Expr, error) {
	if len(args)%2 == 0 {
		return nil, errors.New("the ELSE result is missing")
	}
	results, err := Unify(caseResults(args))
	if err != nil {
		return nil, err
	}
	for i, arg := range args {
		if isCaseResult(i, len(args)) {
			args[i] = results[i/2]
		} else if args[i], err = Condition(arg); err != nil {
			return nil, err
		}
	}
	return build(OpCase, results[0].Type(), args...), nil
}

func simplifyCase(c *Call) Expr {
	var args []Expr
	rest := c.Args
	for ; len(rest) > 1 && !isBool(rest[0], true); rest = rest[2:] {
		if !isLiteral(rest[0]) {
			args = append(args, rest[:2]...)
		}
	}
	return choiceOf(c, append(args, rest[min(1, len(rest)-1)]))
}

func simplifyCoalesce(c *Call) Expr {
	args := slices.DeleteFunc(slices.Clone(c.Args), isNullLiteral)
	if i := slices.IndexFunc(args, isLiteral); i >= 0 {
		args = args[:i+1]
	}
	return choiceOf(c, args)
}

// choiceOf returns a CASE or COALESCE cut down to args.
func choiceOf(c *Call, args []Expr) Expr {
	switch {
	case len(args) == 0 || c.typ.Kind == vector.Null:
		return Null(c.typ)
	case len(args) == 1:
		return args[0]
	}
	return newCall(c.Op, c.typ, args...)
}

func reachOfChoice(c *Call, args []interval) (interval, bool) {
	r := interval{unbounded.hi, unbounded.lo}
	for i, arg := range c.Args {
		if !isNullLiteral(arg) && (c.Op != OpCase || isCaseResult(i, len(args))) {
			r = r.union(args[i])
		}
	}
	if less(r.hi, r.lo) {
		r = rangeOfType(c.typ)
	}
	return r, false
}

// chooser puts a result together from branches that each supply some of its rows.
type chooser struct {
	*node
	branches []branch
	taken    []*branch
	open     vector.Mask // the active rows that no branch has taken yet
	source   []uint32    // for each row, its place in taken
}

type branch struct {
	compute valueFunc // nil for the literal NULL
	values  *vector.Vector
	rows    vector.Mask
}

func (c *compiler) newChooser(call *Call, results []Expr) *chooser {
	ch := &chooser{node: c.newNode(call), branches: make([]branch, len(results))}
	compile := func(i int) valueFunc { return c.value(results[i]) }
	if call.typ.IsString() && every(results, isLiteral) {
		compile = c.codedConstants(results)
	}
	for i, e := range results {
		if !isNullLiteral(e) {
			ch.branches[i].compute = compile(i)
		}
	}
	return ch
}

// codedConstants compiles string literals as codes into one dictionary.
func (c *compiler) codedConstants(literals []Expr) func(i int) valueFunc {
	p, t := c.program, literals[0].Type()
	texts := vector.NewBuilder(t, nil)
	for _, e := range literals {
		texts.AppendValue(e.(*Literal).Value)
	}
	dict, codes := vector.NewDictionary(texts.Vector())
	return func(i int) valueFunc {
		code := int64(codes[i])
		v := &vector.Vector{Type: t, Base: code, Bounds: vector.Bounds{Min: code, Max: code}, Dict: dict}
		return func(vector.Mask) *vector.Vector {
			v.Len = p.rows
			return v
		}
	}
}

func compileCase(c *compiler, call *Call) valueFunc {
	ch := c.newChooser(call, caseResults(call.Args))
	var tests []testFunc
	for i := 0; i < len(call.Args)-1; i += 2 {
		tests = append(tests, c.test(call.Args[i], false))
	}
	return ch.choose(func(i int, b *branch) {
		if i < len(tests) {
			truth, _ := tests[i](b.rows)
			b.rows.And(truth)
		}
		if b.compute != nil && b.rows.Any() {
			b.values = b.compute(b.rows)
		}
	})
}

func compileCoalesce(c *compiler, call *Call) valueFunc {
	return c.newChooser(call, call.Args).choose(func(i int, b *branch) {
		if b.values = b.compute(b.rows); i < len(call.Args)-1 {
			b.rows.AndNot(b.values.Nulls)
		}
	})
}

// choose offers each branch in turn the open rows, as b.rows. Then try cuts those
// down to the ones that the branch takes, and sets its values.
func (ch *chooser) choose(try func(i int, b *branch)) valueFunc {
	return func(active vector.Mask) *vector.Vector {
		ch.begin(active)
		ch.taken = ch.taken[:0]
		open := ch.copyMask(&ch.open, active)
		for i := 0; i < len(ch.branches) && open.Any(); i++ {
			b := &ch.branches[i]
			ch.copyMask(&b.rows, open)
			if try(i, b); !b.rows.Any() {
				continue
			}
			open.AndNot(b.rows)
			if b.compute == nil {
				ch.writableNulls().Or(b.rows)
				continue
			}
			ch.taken = append(ch.taken, b)
			for w, nulls := range b.values.Nulls {
				if nulls &= b.rows[w]; nulls != 0 {
					ch.writableNulls()[w] |= nulls
				}
			}
		}
		return ch.finish(ch.merge())
	}
}

func (ch *chooser) merge() *vector.Vector {
	if len(ch.taken) == 0 {
		return ch.out.Constant(vector.Value{Type: ch.call.typ}, ch.rows)
	}
	first := ch.taken[0].values
	if len(ch.taken) == 1 {
		return first
	}
	if !slices.ContainsFunc(ch.taken, func(b *branch) bool {
		return b.values.IsWide() || b.values.IsFlat() || b.values.Dict != first.Dict
	}) {
		return ch.blend()
	}
	ch.source = memory.Resize(ch.Account, ch.source, ch.rows)
	for place, b := range ch.taken {
		for i := range b.rows.All() {
			ch.source[i] = uint32(place)
		}
	}
	return ch.pick(func(i int) *vector.Vector { return ch.taken[ch.source[i]].values })
}

// blend merges branches that are all narrow, or all codes into one dictionary.
func (ch *chooser) blend() *vector.Vector {
	last := ch.taken[len(ch.taken)-1].values
	out, dst := ch.newInts(last.Bounds)
	out.Dict = last.Dict
	last.WidenInto(dst, 0)
	for _, b := range ch.taken[:len(ch.taken)-1] {
		out.Bounds = out.Union(b.values.Bounds)
		if b.rows.Count() >= ch.rows/16 {
			kernel.Blend(dst, ch.scratch[0].Int64s(b.values), b.rows)
			continue
		}
		for i := range b.rows.All() {
			dst[i] = b.values.Int(i)
		}
	}
	return out
}

// pick copies each live row from the vector that from names for it.
func (n *node) pick(from func(row int) *vector.Vector) *vector.Vector {
	if n.call.typ.IsString() {
		return n.texts(func(i int) error { return n.emit(from(i).Str(i)) })
	}
	return n.numbers(func(i int) (vector.Int128, error) { return from(i).Int128(i), nil })
}

// extreme picks the argument that compares with the others as order does with zero.
func extreme(order int) body {
	return func(n *node) *vector.Vector {
		return n.pick(func(i int) *vector.Vector {
			best := n.args[0]
			for _, v := range n.args[1:] {
				if vector.CompareRows(v, i, best, i) == order {
					best = v
				}
			}
			return best
		})
	}
}

func bindNullIf(op Op, args []Expr) (Expr, error) {
	x := args[0]
	equal, err := compare(OpEq, x, args[1])
	if err != nil {
		return nil, err
	}
	if c, ok := As(equal, OpEq); ok && c.Args[0] == x {
		return build(op, x.Type(), c.Args...), nil
	}
	return build(OpCase, x.Type(), equal, Null(x.Type()), x), nil
}

func compileNullIf(c *compiler, call *Call) valueFunc {
	n := c.newNode(call, call.Args...)
	equal := n.strictTest(func(n *node, dst vector.Mask) { n.markComparison(dst, OpEq) })
	return func(active vector.Mask) *vector.Vector {
		truth, _ := equal(active)
		n.nulls, n.ownsNulls = n.args[0].Nulls, false
		if truth.Any() {
			n.writableNulls().Or(truth)
		}
		return n.finish(n.args[0])
	}
}
