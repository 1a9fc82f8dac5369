package expr

import (
	"math"

	"github.com/spillway/spillway/vector"
)

// interval is a closed range of stored integers, like vector.Bounds but in 128
// bits. It is empty if lo is above hi.
type interval struct{ lo, hi vector.Int128 }

var (
	one       = vector.Wide(1)
	unbounded = interval{vector.Int128{Hi: math.MinInt64}, vector.Int128{Lo: math.MaxUint64, Hi: math.MaxInt64}}
	allInt64  = vector.Bounds{Min: math.MinInt64, Max: math.MaxInt64}
)

// The years 1 to 9999, in days since 1970.
const firstDay, lastDay = -719162, 2932896

func between(lo, hi int64) interval { return interval{vector.Wide(lo), vector.Wide(hi)} }

func intervalOf(b vector.Bounds) interval { return between(b.Min, b.Max) }

// rangeOfType returns the integers that values of t are stored as.
func rangeOfType(t vector.Type) interval {
	switch t.Kind {
	case vector.Boolean:
		return between(0, 1)
	case vector.TinyInt:
		return between(math.MinInt8, math.MaxInt8)
	case vector.SmallInt:
		return between(math.MinInt16, math.MaxInt16)
	case vector.Int:
		return between(math.MinInt32, math.MaxInt32)
	case vector.Decimal:
		top := vector.Pow10(int(t.Precision)).Sub(one)
		return interval{top.Neg(), top}
	case vector.Date:
		return between(firstDay, lastDay)
	case vector.Time:
		return between(0, vector.MicrosPerDay-1)
	case vector.Datetime:
		return between(firstDay*vector.MicrosPerDay, (lastDay+1)*vector.MicrosPerDay-1)
	}
	return intervalOf(allInt64)
}

func less(a, b vector.Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

func least(a, b vector.Int128) vector.Int128 {
	if less(b, a) {
		return b
	}
	return a
}

func greatest(a, b vector.Int128) vector.Int128 {
	if less(a, b) {
		return b
	}
	return a
}

func (r interval) has(x vector.Int128) bool { return !less(x, r.lo) && !less(r.hi, x) }

func (r interval) contains(o interval) bool { return r.has(o.lo) && r.has(o.hi) }

func (r interval) union(o interval) interval {
	return interval{least(r.lo, o.lo), greatest(r.hi, o.hi)}
}

func (r interval) intersect(o interval) interval {
	return interval{greatest(r.lo, o.lo), least(r.hi, o.hi)}
}

// magnitude returns the greatest absolute value in r.
func (r interval) magnitude() vector.Int128 { return greatest(r.lo.Abs(), r.hi.Abs()) }

// narrow returns r in 64 bits, and whether it fits.
func (r interval) narrow() (vector.Bounds, bool) {
	lo, loFits := r.lo.Int64()
	hi, hiFits := r.hi.Int64()
	return vector.Bounds{Min: lo, Max: hi}, loFits && hiFits
}

// clamp returns the 64-bit integers in r, with Min above Max if there are none.
func (r interval) clamp() vector.Bounds {
	if b, ok := r.intersect(intervalOf(allInt64)).narrow(); ok {
		return b
	}
	return vector.Bounds{Min: 1, Max: 0}
}

// A checkedOp computes in 128 bits, and reports whether the result fits there.
type checkedOp func(a, b vector.Int128) (vector.Int128, bool)

// over returns the range of an operation that is monotonic in each argument, and
// so has its extremes at the corners.
func (op checkedOp) over(a, b interval) interval {
	w, wOK := op(a.lo, b.lo)
	x, xOK := op(a.lo, b.hi)
	y, yOK := op(a.hi, b.lo)
	z, zOK := op(a.hi, b.hi)
	if !wOK || !xOK || !yOK || !zOK {
		return unbounded
	}
	return interval{least(least(w, x), least(y, z)), greatest(greatest(w, x), greatest(y, z))}
}

// checkedAgainst returns what is left of r after a check against t, and whether that can fail.
func (r interval) checkedAgainst(t vector.Type) (interval, bool) {
	limit := rangeOfType(t)
	if limit.contains(r) {
		return r, false
	}
	if r = r.intersect(limit); less(r.hi, r.lo) {
		return limit, true
	}
	return r, true
}
