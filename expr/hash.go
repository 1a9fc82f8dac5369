package expr

import (
	"math"

	"github.com/spillway/spillway/vector"
)

func init() {
	declare(function{
		name: "hash", arity: atLeast(1), bind: takes(bigintType, asIs), seesNulls: true,
		reach: yields(0, math.MaxInt64), cost: costLoop, value: compileHash,
	})
}

// compileHash compiles hash(x, …), a non-negative BIGINT that equal arguments of
// the same types share, NULLs included. Its values may change between releases.
func compileHash(c *compiler, call *Call) valueFunc {
	n, hasher := c.newNode(call, call.Args...), vector.Hasher{Account: c.Account}
	return func(active vector.Mask) *vector.Vector {
		n.load(active)
		out, dst := n.newInts(vector.Bounds{Max: math.MaxInt64})
		for i, h := range hasher.Hash(n.args, n.rows)[:len(dst)] {
			dst[i] = int64(h >> 1)
		}
		return out
	}
}
