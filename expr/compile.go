package expr

import (
	"errors"
	"fmt"
	"time"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// Env is what evaluation needs from the query around it. The zero Env uses the
// Go heap and time.Sleep.
type Env struct {
	Account *memory.Account
	// Sleep waits on behalf of the SQL function sleep. Its error stops evaluation.
	Sleep func(time.Duration) error
	// Lengthened, if not nil, is told the mean length of the strings that a function
	// such as repeat has made, so that the caller can keep its batches small.
	Lengthened func(bytes int)
	// BatchText, if not zero, is about the most bytes of text that a batch should have.
	BatchText int
}

// A valueFunc computes an expression over its program's batch. The result is
// read-only, and a valid vector in the inactive rows too.
type valueFunc func(active vector.Mask) *vector.Vector

// A testFunc computes a condition over its program's batch, as read-only masks of
// the rows where it is TRUE and where it is NULL. The second may be nil, and means
// nothing unless it was asked for at compile time.
type testFunc func(active vector.Mask) (truth, unknown vector.Mask)

// workspace is what all parts of one Projection or Filter share.
type workspace struct {
	Env
	maxText int // the longest string that a function may make
	// stepText, if not zero, is the text past which a step gives up with errLongBatch.
	stepText int
	// err is the batch's first error. Evaluation runs on to the end, with no row
	// live, so that no step has to check for it.
	err error

	// A step may use these between evaluating its arguments and returning.
	scratch  [3]vector.Buffer
	comparer *vector.Comparer
	liveRoom vector.Mask
}

func newWorkspace(env Env) *workspace {
	w := &workspace{Env: env, maxText: maxText, comparer: vector.NewComparer(env.Account)}
	for i := range w.scratch {
		w.scratch[i].Account = env.Account
	}
	return w
}

func (w *workspace) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

var errLongBatch = errors.New("the strings of a batch are too long")

// fits runs an evaluation of so many rows, and reports false if that gave up for
// making far more text than Env.BatchText. One row always fits.
func (w *workspace) fits(rows int, evaluate func()) bool {
	if rows > 1 {
		w.stepText = 2 * w.BatchText
	}
	evaluate()
	if w.stepText = 0; w.err != errLongBatch {
		return true
	}
	w.err = nil
	return false
}

func (w *workspace) newBuffer() *vector.Buffer { return &vector.Buffer{Account: w.Account} }

// maskOf returns room as a mask for n rows, with undefined contents.
func (w *workspace) maskOf(room *vector.Mask, n int) vector.Mask {
	*room = memory.Resize(w.Account, *room, vector.MaskWords(n))
	return *room
}

// program is the batch that some compiled expressions are being evaluated on.
type program struct {
	*workspace
	cols    []*vector.Vector
	rows    int
	root    vector.Mask // the rows that are active outside any guard
	batches int
	allRoom vector.Mask
}

// start moves on to a batch, and returns its active rows: those given, or for nil all.
func (p *program) start(cols []*vector.Vector, rows int, active vector.Mask) vector.Mask {
	if active == nil {
		active = p.maskOf(&p.allRoom, rows)
		active.Fill(rows)
	}
	p.cols, p.rows, p.root = cols, rows, active
	p.batches++
	return active
}

// mask returns room as a mask for the batch, with undefined contents.
func (p *program) mask(room *vector.Mask) vector.Mask { return p.maskOf(room, p.rows) }

// copyMask returns a copy of m in room.
func (p *program) copyMask(room *vector.Mask, m vector.Mask) vector.Mask {
	dst := p.mask(room)
	clear(dst[copy(dst, m):])
	return dst
}

// compiler turns expressions into the steps of one program.
type compiler struct {
	*program
	places map[*Column]int
	uses   map[uint64]*use
	// perEntry says that the program itself is run on a dictionary's entries.
	perEntry bool
}

// use is what the occurrences of one call have in common.
type use struct {
	call      *Call
	count     int
	unguarded bool
	value     valueFunc
	test      testFunc
}

// newCompiler prepares to compile roots, whose columns are among input.
func newCompiler(w *workspace, input []*Column, roots ...Expr) *compiler {
	c := &compiler{program: &program{workspace: w}, places: placesOf(input), uses: map[uint64]*use{}}
	for _, e := range roots {
		c.countUses(e, true)
	}
	return c
}

func placesOf(input []*Column) map[*Column]int {
	places := make(map[*Column]int, len(input))
	for i, col := range input {
		places[col] = i
	}
	return places
}

func placeOf(places map[*Column]int, col *Column) int {
	place, ok := places[col]
	if !ok {
		panic(fmt.Sprintf("expr: column %s is not in the input", col))
	}
	return place
}

func (c *compiler) countUses(e Expr, unguarded bool) {
	call, ok := e.(*Call)
	if !ok {
		return
	}
	if u := c.uses[call.hash]; u != nil && Equal(u.call, call) {
		u.count++
		u.unguarded = u.unguarded || unguarded
		return
	}
	c.uses[call.hash] = &use{call: call, count: 1, unguarded: unguarded}
	for i, arg := range call.Args {
		c.countUses(arg, unguarded && (i == 0 || !call.fn.guards))
	}
}

// repeated returns the record of a call that could be computed once for several places.
func (c *compiler) repeated(call *Call) *use {
	if u := c.uses[call.hash]; u != nil && u.count > 1 && !call.volatile && Equal(u.call, call) {
		return u
	}
	return nil
}

func (c *compiler) value(e Expr) valueFunc {
	p := c.program
	switch e := e.(type) {
	case *Column:
		place := placeOf(c.places, e)
		return func(vector.Mask) *vector.Vector { return p.cols[place] }
	case *Literal:
		buffer := p.newBuffer()
		var v *vector.Vector
		return func(vector.Mask) *vector.Vector {
			if v == nil || v.Len != p.rows {
				v = buffer.Constant(e.Value, p.rows)
			}
			return v
		}
	}
	call := e.(*Call)
	// A shared value is computed for all rows, so it must be one that either
	// cannot fail or is wanted for all of them anyway.
	u := c.repeated(call)
	if u == nil || u.value == nil && !u.unguarded && CanFail(call) {
		return c.callValue(call)
	}
	if u.value == nil {
		compute, batch := c.callValue(call), 0
		var v *vector.Vector
		u.value = func(vector.Mask) *vector.Vector {
			if batch != p.batches {
				v, batch = compute(p.root), p.batches
			}
			return v
		}
	}
	return u.value
}

func (c *compiler) callValue(call *Call) valueFunc {
	if call.fn.value == nil {
		p, test, buffer := c.program, c.test(call, true), c.newBuffer()
		return func(active vector.Mask) *vector.Vector {
			truth, unknown := test(active)
			return buffer.Bools(truth, unknown, p.rows)
		}
	}
	if c.suitsEntries(call) {
		return c.valueByEntry(call)
	}
	return call.fn.value(c, call)
}

func (c *compiler) test(e Expr, needUnknown bool) testFunc {
	call, ok := e.(*Call)
	if !ok {
		return c.rangeTest(e, between(1, 1))
	}
	u := c.repeated(call)
	if u == nil || u.test == nil && CanFail(call) {
		return c.callTest(call, needUnknown)
	}
	if u.test == nil {
		p, compute, batch := c.program, c.callTest(call, true), 0
		var truth, unknown vector.Mask
		u.test = func(vector.Mask) (_, _ vector.Mask) {
			if batch != p.batches {
				truth, unknown = compute(p.root)
				batch = p.batches
			}
			return truth, unknown
		}
	}
	return u.test
}

func (c *compiler) callTest(call *Call, needUnknown bool) testFunc {
	switch {
	case c.suitsEntries(call):
		return c.testByEntry(call, needUnknown)
	case call.fn.test == nil:
		return c.rangeTest(call, between(1, 1))
	}
	return call.fn.test(c, call, needUnknown)
}
