package expr

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sync"
	"time"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/vector"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	secondsPerDay   = vector.MicrosPerDay / microsPerSecond
)

const (
	opDateAdd  Op = "date_add"
	opDateSub  Op = "date_sub"
	opDateDiff Op = "datediff"
)

// unit is a length of time, in months or else in microseconds. Each also names a function that extracts it.
type unit struct{ months, micros int64 }

var units = map[string]unit{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1},
	"week": {micros: 7 * vector.MicrosPerDay}, "day": {micros: vector.MicrosPerDay},
	"hour": {micros: microsPerHour}, "minute": {micros: microsPerMinute},
	"second": {micros: microsPerSecond}, "microsecond": {micros: 1},
}

func (u unit) isWholeDays() bool { return u.micros%vector.MicrosPerDay == 0 }

// ticks returns the length of a unit that is not months in the stored integers of t.
func (u unit) ticks(t vector.Type) int64 {
	if t == dateType {
		return u.micros / vector.MicrosPerDay
	}
	return u.micros
}

func init() {
	declare(
		calendarPart("year", 9999, time.Time.Year),
		calendarPart("quarter", 4, func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		calendarPart("month", 12, func(t time.Time) int { return int(t.Month()) }),
		calendarPart("week", 53, func(t time.Time) int { _, week := t.ISOWeek(); return week }),
		calendarPart("day", 31, time.Time.Day, "dayofmonth"),
		calendarPart("dayofweek", 7, func(t time.Time) int { return int(t.Weekday()) + 1 }),
		calendarPart("dayofyear", 366, time.Time.YearDay),
		clockPart("hour", 24, func(x int64) int64 { return timeOfDay(x) / microsPerHour }),
		clockPart("minute", 60, func(x int64) int64 { return timeOfDay(x) / microsPerMinute % 60 }),
		clockPart("second", 60, func(x int64) int64 { return timeOfDay(x) / microsPerSecond % 60 }),
		clockPart("microsecond", microsPerSecond, func(x int64) int64 { return timeOfDay(x) % microsPerSecond }),
		function{name: "extract", arity: exactly(2), bind: bindExtract},
		function{name: "date", arity: exactly(1), bind: func(_ Op, args []Expr) (Expr, error) { return Cast(args[0], dateType) }},
		function{name: opDateAdd, arity: exactly(3), bind: bindDateAdd, reach: exactReach(reachOfDateAdd), cost: costLoop, value: compileDateAdd},
		function{name: opDateSub, arity: exactly(3), bind: bindDateAdd, reach: exactReach(reachOfDateAdd), cost: costLoop, value: compileDateAdd},
		function{
			name: opDateDiff, arity: exactly(2), bind: takes(bigintType, asDay),
			reach: subtraction.reach, cost: costVector, value: strict(subtraction.compute),
		},
		function{name: "date_trunc", arity: exactly(2), bind: bindDateTrunc, cost: costLoop, value: compileDateTrunc},
	)
}

func floorMod(x, unit int64) int64 {
	rem := x % unit
	return rem + rem>>63&unit
}

func timeOfDay(micros int64) int64 { return floorMod(micros, vector.MicrosPerDay) }

func dayOf(micros int64) int64 { return micros/vector.MicrosPerDay + micros%vector.MicrosPerDay>>63 }

// clampDay keeps calendar arithmetic within its bounds, whatever lies under a NULL or came from a file.
func clampDay(day int64) int64 { return min(max(day, firstDay), lastDay) }

func midnightOf(day int64) time.Time { return time.Unix(clampDay(day)*secondsPerDay, 0).UTC() }

// dayZero is 0000-03-01. Years counted from March end with their leap day.
const dayZero = -719468

// startOf returns the first day of a month, counted from January of the year 0.
func startOf(month int64) (day int64) {
	years, months := uint64(month-2)/12, uint64(month-2)%12
	return dayZero + int64(365*years+years/4-years/100+years/400+(153*months+2)/5)
}

// monthOf returns the month that startOf counts a day in, and the days of it that precede that one.
func monthOf(day int64) (month, elapsed int64) {
	const monthsPerEra, daysPerEra = 400 * 12, 400*365 + 97
	day = clampDay(day)
	// Months stray from their mean length by a few days, so the guess is this month or the next.
	month = 2 + (day-dayZero+15)*monthsPerEra/daysPerEra
	if elapsed = day - startOf(month); elapsed < 0 {
		return month - 1, day - startOf(month-1)
	}
	return month, elapsed
}

// splitDay returns the day of a DATE or DATETIME, and its time.
func splitDay(x int64, t vector.Type) (day, clock int64) {
	if t.Kind == vector.Date {
		return x, 0
	}
	return dayOf(x), timeOfDay(x)
}

func asDay(e Expr) (Expr, error) {
	e, err := asDate(e)
	if err != nil {
		return nil, err
	}
	return convert(e, dateType), nil
}

func unitOf(e Expr) (unit, error) {
	name, _ := constantOf(e)
	u, ok := units[name.Str]
	if !ok {
		return u, fmt.Errorf("%s is not a unit: use year, quarter, month, week, day, hour, minute, second or microsecond", brief(e))
	}
	return u, nil
}

// boundUnit returns the unit that an argument was found to name when it was bound.
func boundUnit(e Expr) unit { return units[e.(*Literal).Value.Str] }

// tabledDays are the days from 1900 to 2079, whose parts are looked up.
var tabledDays = vector.Bounds{Min: -25567, Max: -25567 + 1<<16 - 1}

// calendarPart declares the function that gives a part of a date, from 1 to last.
func calendarPart(name Op, last int64, of func(time.Time) int, aliases ...Op) function {
	part := func(day int64) int64 { return int64(of(midnightOf(day))) }
	over := func(days vector.Bounds) vector.Bounds {
		if name == "year" {
			return vector.Bounds{Min: part(days.Min), Max: part(days.Max)}
		}
		return vector.Bounds{Min: 1, Max: last}
	}
	table := sync.OnceValue(func() []uint16 {
		parts := make([]uint16, tabledDays.Span()+1)
		for i := range parts {
			parts[i] = uint16(part(tabledDays.Min + int64(i)))
		}
		return parts
	})
	return function{
		name: name, aliases: aliases, arity: exactly(1), bind: takes(intType, asDay), cost: 2 * costVector,
		reach: func(_ *Call, args []interval) (interval, bool) { return intervalOf(over(args[0].clamp())), false },
		value: strict(func(n *node) *vector.Vector {
			v := n.args[0]
			if n.rows < 64 || !tabledDays.Contains(v.Bounds) && !tabledDays.Contains(observe(n.ints(0))) {
				return n.mapInts(part)
			}
			_, days := vector.NewLanes[uint32](&n.scratch[0], dateType, n.rows)
			v.OffsetsInto(days, tabledDays.Min)
			out, parts := vector.NewLanes[uint16](&n.out, intType, n.rows)
			kernel.Gather(parts, table(), days)
			out.Bounds = over(vector.Bounds{Min: max(v.Min, tabledDays.Min), Max: min(v.Max, tabledDays.Max)})
			return out
		}),
	}
}

// clockPart declares the function that gives a part of a time, which has count values.
func clockPart(name Op, count int64, part func(micros int64) int64) function {
	return function{
		name: name, arity: exactly(1), bind: takes(intType, asClock), reach: yields(0, count-1), cost: costLoop,
		value: strict(func(n *node) *vector.Vector { return n.mapInts(part) }),
	}
}

func bindExtract(_ Op, args []Expr) (Expr, error) {
	if _, err := unitOf(args[0]); err != nil {
		return nil, err
	}
	fn := functions[Op(args[0].(*Literal).Value.Str)]
	return fn.bind(fn.name, args[1:])
}

func addDays(date, days Expr, subtract bool) (Expr, error) {
	op := opDateAdd
	if subtract {
		op = opDateSub
	}
	return bindDateAdd(op, []Expr{date, days, &Literal{vector.StringValue("day")}})
}

func bindDateDifference(args []Expr) (Expr, error) {
	if err := coerce(args, asDate); err != nil {
		return nil, err
	}
	if args[0].Type() != dateType || args[1].Type() != dateType {
		return nil, errors.New("cannot subtract with a DATETIME: use datediff, or CAST it to DATE")
	}
	return build(opDateDiff, bigintType, args...), nil
}

func bindDateAdd(op Op, args []Expr) (Expr, error) {
	u, err := unitOf(args[2])
	if err != nil {
		return nil, err
	}
	moment := asClock
	if u.isWholeDays() {
		moment = asDate
	}
	if err := coerce(args, moment, asNumber, asIs); err != nil {
		return nil, err
	}
	if u == units["second"] && !args[1].Type().IsInteger() {
		args[1], args[2] = Must(Apply(opMul, args[1], integerLiteral(microsPerSecond))), &Literal{vector.StringValue("microsecond")}
	}
	return takes(args[0].Type(), asIs, asInteger, asIs)(op, args)
}

// stepOf returns what one unit of a date_add or date_sub adds: months, or else stored integers.
func stepOf(c *Call) (step int64, inMonths bool) {
	u := boundUnit(c.Args[2])
	if step = u.months + u.ticks(c.typ); c.Op == opDateSub {
		step = -step
	}
	return step, u.months != 0
}

func reachOfDateAdd(c *Call, args []interval) interval {
	step, inMonths := stepOf(c)
	steps := between(step, step)
	if inMonths {
		day := units["day"].ticks(c.typ)
		steps = between(28*day*step, 31*day*step)
	}
	return addition.checked.over(args[0], multiplication.checked.over(args[1], steps))
}

func compileDateAdd(c *compiler, call *Call) valueFunc {
	step, inMonths := stepOf(call)
	day := units["day"].ticks(call.typ)
	return strict(func(n *node) *vector.Vector {
		v, count := n.args[0], n.args[1]
		if !inMonths && count.IsConstant() {
			if bounds, ok := n.unchecked(func(args [2]interval) interval { return reachOfDateAdd(call, args[:]) }); ok {
				return n.linear(v, 1, count.Base*step, bounds)
			}
		}
		return n.numbers(func(i int) (vector.Int128, error) {
			if !inMonths {
				distance, _ := count.Int128(i).Mul(vector.Wide(step))
				return v.Int128(i).Add(distance), nil
			}
			const allMonths = 12 * 10000
			date, clock := splitDay(v.Int(i), call.typ)
			month, elapsed := monthOf(date)
			if month += step * min(max(count.Int(i), -allMonths), allMonths); month < 12 || month >= allMonths {
				return vector.Int128{}, errOverflow
			}
			return vector.Wide(min(startOf(month)+elapsed, startOf(month+1)-1)*day + clock), nil
		})
	})(c, call)
}

func bindDateTrunc(op Op, args []Expr) (Expr, error) {
	u, err := unitOf(args[0])
	if err != nil {
		return nil, err
	}
	x, err := asDate(args[1])
	if err != nil || u.months == 0 && u.ticks(x.Type()) <= 1 {
		return x, err
	}
	return build(op, x.Type(), args[0], x), nil
}

func compileDateTrunc(c *compiler, call *Call) valueFunc {
	u, day := boundUnit(call.Args[0]), units["day"].ticks(call.typ)
	ticks, monday := u.ticks(call.typ), firstDay*day
	truncate := func(x int64) int64 { return x - floorMod(x-monday, ticks) }
	if u.months != 0 {
		truncate = func(x int64) int64 {
			date, _ := splitDay(x, call.typ)
			month, _ := monthOf(date)
			return startOf(month-month%u.months) * day
		}
	}
	valid := rangeOfType(call.typ).clamp()
	compute := func(n *node) *vector.Vector {
		ints := n.ints(0)
		seen := observe(ints)
		bounds := vector.Bounds{Min: truncate(seen.Min), Max: truncate(seen.Max)}
		switch {
		case !valid.Contains(seen):
		case bounds.Min == bounds.Max: // as is usual in a log
			return n.out.Constant(vector.IntValue(call.typ, bounds.Min), n.rows)
		case u.months == 0:
			out, dst := n.newInts(bounds)
			roundDown(dst, ints, bounds.Min, uint64(ticks))
			return out
		}
		return n.mapInts(truncate)
	}
	n := c.newNode(call, call.Args[1])
	return func(active vector.Mask) *vector.Vector {
		n.load(active)
		return n.finish(compute(n))
	}
}

// roundDown rounds integers that are not below origin to whole steps from it.
func roundDown(dst, src []int64, origin int64, step uint64) {
	reciprocal := math.MaxUint64 / step
	for i, x := range src[:len(dst)] {
		// The quotient may be one too low, which leaves a step in the remainder.
		quo, _ := bits.Mul64(uint64(x-origin), reciprocal)
		rem := int64(uint64(x-origin) - (quo+1)*step)
		dst[i] = x - rem - rem>>63&int64(step)
	}
}
