package expr

import (
	"fmt"

	"github.com/spillway/spillway/vector"
)

// Projection computes a list of expressions, each part that they share once.
// It is for one goroutine.
type Projection struct {
	program *program
	values  []valueFunc
	out     vector.Batch
	types   []vector.Type
	first   vector.BatchBuffer
}

// NewProjection compiles exprs for batches whose columns are input.
func NewProjection(exprs []Expr, input []*Column, env Env) *Projection {
	c := newCompiler(newWorkspace(env), input, exprs...)
	p := &Projection{program: c.program, out: vector.Batch{Cols: make([]*vector.Vector, len(exprs))}}
	for _, e := range exprs {
		p.values = append(p.values, c.value(e))
	}
	p.types, p.first.Account = Types(exprs), env.Account
	return p
}

// Eval returns a column for each expression. They are valid until the next call,
// and for as long as in is.
func (p *Projection) Eval(in *vector.Batch) (*vector.Batch, error) {
	if in.Len == 0 {
		return vector.NewBatchBuilder(p.types, nil).Batch(), nil
	}
	p.program.err = nil
	active := p.program.start(in.Cols, in.Len, nil)
	for i, value := range p.values {
		p.out.Cols[i] = value(active)
		if err := p.program.err; err != nil {
			return nil, err
		}
	}
	p.out.Len = in.Len
	return &p.out, nil
}

// EvalFirst is Eval for as many of in's first rows as keep the strings that it
// makes near Env.BatchText. That is usually all, and at least one.
func (p *Projection) EvalFirst(in *vector.Batch) (out *vector.Batch, err error) {
	for n := in.Len; ; n /= 2 {
		if p.program.fits(n, func() { out, err = p.Eval(p.first.Slice(in, 0, n)) }) {
			return out, err
		}
	}
}

// Evaluate returns the value of an expression that reads no column.
func Evaluate(e Expr) (vector.Value, error) {
	switch e := e.(type) {
	case *Literal:
		return e.Value, nil
	case *Call:
		if e.column == nil {
			return evaluate(e, maxText)
		}
	}
	return vector.Value{}, fmt.Errorf("%s is not a constant", brief(e))
}

func evaluate(call *Call, textLimit int) (vector.Value, error) {
	c := newCompiler(newWorkspace(Env{}), nil, call)
	c.maxText = textLimit
	v := c.value(call)(c.start(nil, 1, nil))
	if c.err != nil {
		return vector.Value{}, c.err
	}
	return v.Value(0), nil
}
