package aggregate

import (
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

// maxForeignCodes bounds the strings that a coder takes from dictionaries other than its first.
const maxForeignCodes = 4096

// coder numbers the strings of one key column, so that they pack like integers
// whichever dictionary a batch has. The first dictionary's codes are kept as they
// are, and strings that it lacks get the numbers after them.
type coder struct {
	account *memory.Account
	home    *vector.Dictionary
	foreign map[string]uint32

	mapped  *vector.Dictionary
	mapping []uint32 // from the codes of mapped
	numbers []uint32
	out     vector.Vector
}

// numbered returns v as a narrow vector of numbers, unless it has too many strings.
func (c *coder) numbered(v *vector.Vector) (*vector.Vector, bool) {
	if c.home == nil {
		c.home = v.Dict
	}
	if v.Dict == c.home {
		c.out = *v
		c.out.Bounds = c.bounds()
		return &c.out, true
	}
	if v.Dict != c.mapped {
		if v.Dict.Len() > maxForeignCodes || !c.learn(v.Dict) {
			return nil, false
		}
	}
	c.numbers = memory.Resize(c.account, c.numbers, v.Len)
	v.OffsetsInto(c.numbers, 0)
	kernel.Gather(c.numbers, c.mapping, c.numbers)
	return c.view(v), true
}

// renumbered is numbered for strings that have been numbered before, and decoded since.
func (c *coder) renumbered(v *vector.Vector) *vector.Vector {
	c.numbers = memory.Resize(c.account, c.numbers, v.Len)
	for i := range c.numbers {
		c.numbers[i], _ = c.lookUp(v.Str(i))
	}
	return c.view(v)
}

func (c *coder) learn(d *vector.Dictionary) bool {
	c.mapped, c.mapping = nil, memory.Resize(c.account, c.mapping, d.Len())
	for code := range c.mapping {
		s := d.Values.Str(code)
		number, ok := c.lookUp(s)
		if !ok {
			const entrySize = 48
			if len(c.foreign) == maxForeignCodes || c.account.Reserve(int64(len(s)+entrySize)) != nil {
				return false
			}
			if c.foreign == nil {
				c.foreign = map[string]uint32{}
			}
			number = uint32(c.home.Len() + len(c.foreign))
			c.foreign[string(s)] = number
		}
		c.mapping[code] = number
	}
	c.mapped = d
	return true
}

func (c *coder) lookUp(s []byte) (uint32, bool) {
	if number, ok := c.foreign[string(s)]; ok {
		return number, true
	}
	if code, ok := c.home.Search(s); ok {
		return uint32(code), true
	}
	return 0, false
}

func (c *coder) bounds() vector.Bounds {
	return vector.Bounds{Max: int64(c.home.Len() + len(c.foreign) - 1)}
}

func (c *coder) view(v *vector.Vector) *vector.Vector {
	c.out = vector.Vector{Len: v.Len, Nulls: v.Nulls, Width: 4, Data: memory.Cast[byte](c.numbers), Bounds: c.bounds()}
	return &c.out
}
