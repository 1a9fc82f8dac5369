package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// What a function may return for a row, besides errors of its own. They cost no
// allocation, and node.reject words them.
var (
	errNull     = errors.New("the result is NULL")
	errOverflow = errors.New("overflow")
	errInvalid  = errors.New("invalid value")
)

const (
	maxText       = 64 << 20
	maxFoldedText = 1 << 20 // longer constants are made at run time, where memory is counted
	uncheckedText = 1 << 20 // what a step may take without asking the account
)

// node is the state of one compiled call.
type node struct {
	*program
	call   *Call
	inputs []valueFunc

	// These describe the current batch.
	args      []*vector.Vector
	active    vector.Mask
	nulls     vector.Mask // of the result
	ownsNulls bool

	nullRoom vector.Mask
	out      vector.Buffer
	view     vector.Vector
	text     *vector.Builder
	offsets  []uint32
	granted  int // bytes of text that the account has agreed to
}

// A body computes a call from n.args, over NULL rows too if it likes. The type
// and the NULL mask of the vector that it returns do not count.
type body func(n *node) *vector.Vector

func (c *compiler) newNode(call *Call, inputs ...Expr) *node {
	n := &node{program: c.program, call: call, args: make([]*vector.Vector, len(inputs))}
	n.out.Account = c.Account
	for _, e := range inputs {
		n.inputs = append(n.inputs, c.value(e))
	}
	return n
}

// strict compiles a function that is NULL wherever an argument is.
func strict(compute body) func(*compiler, *Call) valueFunc {
	return func(c *compiler, call *Call) valueFunc {
		n := c.newNode(call, call.Args...)
		return func(active vector.Mask) *vector.Vector {
			n.load(active)
			v := n.finish(compute(n))
			if call.fn.lengthens && n.Lengthened != nil {
				n.Lengthened(v.MeanLength())
			}
			return v
		}
	}
}

// strictTest compiles a condition that is NULL wherever an input is, and otherwise
// TRUE in the rows that mark sets as it overwrites dst.
func (n *node) strictTest(mark func(n *node, dst vector.Mask)) testFunc {
	var room vector.Mask
	return func(active vector.Mask) (truth, unknown vector.Mask) {
		n.load(active)
		truth = n.mask(&room)
		mark(n, truth)
		truth.AndNot(n.nulls)
		return truth, n.nulls
	}
}

// load evaluates the inputs.
func (n *node) load(active vector.Mask) {
	n.begin(active)
	for i, input := range n.inputs {
		v := input(active)
		n.args[i] = v
		if n.nulls == nil {
			n.nulls = v.Nulls
		} else if v.Nulls != nil {
			n.writableNulls().Or(v.Nulls)
		}
	}
}

func (n *node) begin(active vector.Mask) { n.active, n.nulls, n.ownsNulls = active, nil, false }

// finish returns the values of v with the call's type and NULLs.
func (n *node) finish(v *vector.Vector) *vector.Vector {
	n.view = *v
	n.view.Type, n.view.Nulls = n.call.typ, n.nulls
	return &n.view
}

func (n *node) writableNulls() vector.Mask {
	if !n.ownsNulls {
		n.nulls, n.ownsNulls = n.copyMask(&n.nullRoom, n.nulls), true
	}
	return n.nulls
}

// live returns the rows that need a result: active, and not NULL already.
func (n *node) live() vector.Mask {
	if n.err != nil {
		return n.copyMask(&n.liveRoom, nil)
	}
	live := n.copyMask(&n.liveRoom, n.active)
	live.AndNot(n.nulls)
	return live
}

// reject deals with a row that has no value, and reports whether evaluation goes on.
func (n *node) reject(row int, err error) bool {
	if err == errNull || n.call.Op == OpTryCast && (err == errOverflow || err == errInvalid) {
		n.writableNulls().Set(row)
		return true
	}
	if err == errOverflow || err == errInvalid {
		err = n.describe(row, err)
	}
	n.fail(err)
	return false
}

func (n *node) describe(row int, err error) error {
	values := slices.Clone(n.call.Args)
	for i, v := range n.args {
		values[i] = &Literal{v.Value(row)}
	}
	subject := values[0]
	if n.call.Op != OpCast {
		subject = newCall(n.call.Op, n.call.typ, values...)
	}
	if err == errOverflow {
		return fmt.Errorf("overflow: %s is out of range for %s", brief(subject), n.call.typ)
	}
	return fmt.Errorf("cannot cast %s to %s", brief(subject), n.call.typ)
}

// newInts returns the result as 64-bit integers within b, for the caller to fill.
func (n *node) newInts(b vector.Bounds) (*vector.Vector, []int64) {
	out, ints := n.out.NewInts(n.call.typ, n.rows)
	out.Bounds = b
	return out, ints
}

// ints returns the integers of a narrow argument, of which there are at most two.
func (n *node) ints(arg int) []int64 { return n.scratch[arg].Int64s(n.args[arg]) }

func observe(ints []int64) vector.Bounds {
	lo, hi := kernel.MinMax(ints)
	return vector.Bounds{Min: lo, Max: hi}
}

// mapInts applies to every row of the first argument, which is narrow, a function that cannot fail.
func (n *node) mapInts(f func(int64) int64) *vector.Vector {
	out, dst := n.newInts(allInt64)
	for i, x := range n.ints(0)[:len(dst)] {
		dst[i] = f(x)
	}
	out.Bounds = observe(dst)
	return out
}

// numbers computes each live row of a result that is not a string, and checks it
// against the call's type. The vector is wide only if a value needs that.
func (n *node) numbers(f func(row int) (vector.Int128, error)) *vector.Vector {
	live, limit := n.live(), rangeOfType(n.call.typ)
	_, results := n.scratch[2].NewWide(n.call.typ, n.rows)
	seen := interval{unbounded.hi, unbounded.lo}
	for i := range live.All() {
		x, err := f(i)
		if err == nil && !limit.has(x) {
			err = errOverflow
		}
		if err == nil {
			results[i], seen = x, interval{least(seen.lo, x), greatest(seen.hi, x)}
			continue
		}
		live.Unset(i)
		if !n.reject(i, err) {
			break
		}
	}
	if n.err != nil || !live.Any() {
		return n.out.Constant(vector.Value{Type: n.call.typ}, n.rows)
	}
	live.Not(n.rows)
	for i := range live.All() {
		results[i] = seen.lo
	}
	bounds, fits := seen.narrow()
	if !fits {
		out, dst := n.out.NewWide(n.call.typ, n.rows)
		copy(dst, results)
		return out
	}
	out, dst := n.newInts(bounds)
	for i, x := range results[:len(dst)] {
		dst[i] = int64(x.Lo)
	}
	return out
}

// texts computes each live row of a string result. Unless it fails, f calls room or emit once.
func (n *node) texts(f func(row int) error) *vector.Vector {
	n.resetText()
	padTo := func(rows int) {
		for n.text.Len() < rows {
			n.text.AppendRoom(0)
		}
	}
	for i := range n.live().All() {
		padTo(i)
		if err := f(i); err != nil && !n.reject(i, err) {
			break
		}
	}
	padTo(n.rows)
	return n.text.Vector()
}

func (n *node) resetText() {
	if n.text == nil {
		n.text = vector.NewBuilder(n.call.typ, n.Account)
	}
	n.text.Reset()
}

// room adds a row of size bytes to the result, for the caller to fill.
func (n *node) room(size int) ([]byte, error) {
	if size > n.maxText {
		return nil, fmt.Errorf("the result of %s is longer than the limit of %s for a string",
			brief(n.call), memory.FormatBytes(int64(n.maxText)))
	}
	if n.isPastStep(size) {
		return nil, errLongBatch
	}
	return n.roomForCopy(size)
}

// isPastStep reports whether size more bytes would lengthen the batch's text past n.stepText.
func (n *node) isPastStep(size int) bool {
	return n.stepText > 0 && n.call.fn.lengthens && n.text.Size()+size > n.stepText
}

// roomForCopy is room for a string that exists already, and so may have any length.
func (n *node) roomForCopy(size int) ([]byte, error) {
	if total := n.text.Size() + size; total > max(n.granted, uncheckedText) {
		if total > math.MaxUint32 {
			return nil, vector.ErrTooMuchText
		}
		// The builder doubles as it grows.
		want := min(max(total, 2*n.granted), math.MaxUint32)
		if err := n.Account.Check(int64(want)); err != nil {
			return nil, err
		}
		n.granted = want
	}
	return n.text.AppendRoom(size), nil
}

// emit adds a copy of s to the result.
func (n *node) emit(s []byte) error {
	dst, err := n.roomForCopy(len(s))
	copy(dst, s)
	return err
}
