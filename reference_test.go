package spillway_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spillway/spillway/vector"
)

// This file is a second, naive engine. Each operator gives both its SQL and the rows that it must return.

// cell is a value without its type, so that equal numbers of different types are equal cells.
type cell struct {
	valid bool
	num   vector.Int128 // in hundredths
	str   string
}

func number(n int) cell { return cell{valid: true, num: vector.Wide(100 * int64(n))} }

func (c cell) whole() int {
	x, _ := c.num.Int64()
	return int(x / 100)
}

func cellOf(v vector.Value) cell {
	c := cell{valid: !v.Null}
	switch {
	case v.Null:
	case v.Type.IsString():
		c.str = v.Str
	case !v.Type.IsFloat():
		c.num, _ = v.Num.Mul(vector.Pow10(2 - int(v.Type.Scale)))
	case math.IsNaN(v.Float()):
		c.num = vector.Pow10(38)
	default:
		c.num = vector.Wide(int64(100 * v.Float()))
	}
	return c
}

func (c cell) String() string {
	if !c.valid {
		return "NULL"
	}
	return cmp.Or(c.str, string(c.num.AppendDecimal(nil, 2)))
}

// compare puts NULL first.
func (c cell) compare(d cell) int {
	switch {
	case c.valid == d.valid:
		return cmp.Or(c.num.Cmp(d.num), strings.Compare(c.str, d.str))
	case c.valid:
		return 1
	}
	return -1
}

// Every relation has the columns c0 to c3: three keys, and an integer.
const (
	keyColumns = 3
	payload    = 3
)

type tuple [keyColumns + 1]cell

func (r *tuple) only(columns []int) (kept tuple) {
	for _, c := range columns {
		kept[c] = r[c]
	}
	return kept
}

type relation struct {
	sql  string // what can follow FROM
	rows []tuple
}

func selectFrom(columns [keyColumns + 1]string, rest string, rows []tuple) *relation {
	for c := range columns {
		columns[c] += fmt.Sprintf(" AS c%d", c)
	}
	return &relation{fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(columns[:], ", "), rest), rows}
}

func columnList(columns []int) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = fmt.Sprint("c", c)
	}
	return strings.Join(names, ", ")
}

func (in *relation) where(sql string, holds func(*tuple) bool) *relation {
	rows := slices.DeleteFunc(slices.Clone(in.rows), func(r tuple) bool { return !holds(&r) })
	return &relation{fmt.Sprintf("(SELECT * FROM %s t WHERE %s)", in.sql, sql), rows}
}

func (in *relation) unionAll(other *relation) *relation {
	return &relation{fmt.Sprintf("(SELECT * FROM %s t UNION ALL SELECT * FROM %s t)", in.sql, other.sql), slices.Concat(in.rows, other.rows)}
}

// condition is one of a join's, over l and r.
type condition struct {
	sql   string
	holds func(l, r *tuple) bool
}

// joinOn is a conjunction, and the columns in which it needs both sides to be the same.
type joinOn struct {
	conditions []condition
	same       []int
}

func (on *joinOn) equal(c int, nullSafe bool) {
	operator := map[bool]string{false: "=", true: "IS NOT DISTINCT FROM"}[nullSafe]
	on.same = append(on.same, c)
	on.conditions = append(on.conditions, condition{
		fmt.Sprintf("l.c%d %s r.c%[1]d", c, operator),
		func(l, r *tuple) bool { return l[c] == r[c] && (nullSafe || l[c].valid) },
	})
}

func (on *joinOn) String() string {
	parts := []string{}
	for _, c := range on.conditions {
		parts = append(parts, c.sql)
	}
	return cmp.Or(strings.Join(parts, " AND "), "TRUE")
}

// matches returns the right rows for each left one, or false if that takes more than so many comparisons.
func (on *joinOn) matches(left, right *relation, comparisons int) ([][]int, bool) {
	candidates := map[tuple][]int{}
	for j := range right.rows {
		key := right.rows[j].only(on.same)
		candidates[key] = append(candidates[key], j)
	}
	found := make([][]int, len(left.rows))
	for i := range left.rows {
		for _, j := range candidates[left.rows[i].only(on.same)] {
			if comparisons--; comparisons < 0 {
				return nil, false
			}
			if !slices.ContainsFunc(on.conditions, func(c condition) bool { return !c.holds(&left.rows[i], &right.rows[j]) }) {
				found[i] = append(found[i], j)
			}
		}
	}
	return found, true
}

// matched is two relations and the pairs of them that a condition lets through.
type matched struct {
	left, right *relation
	on          *joinOn
	found       [][]int
}

// join takes each column from the side that from names: l, r, or b for whichever is not NULL.
func (m matched) join(kind, from string) *relation {
	var rows []tuple
	emit := func(l, r tuple) {
		for c := range l {
			if from[c] == 'r' || from[c] == 'b' && !l[c].valid {
				l[c] = r[c]
			}
		}
		rows = append(rows, l)
	}
	hit := make([]bool, len(m.right.rows))
	for i, l := range m.left.rows {
		for _, j := range m.found[i] {
			hit[j] = true
			emit(l, m.right.rows[j])
		}
		if len(m.found[i]) == 0 && (kind == "LEFT" || kind == "FULL") {
			emit(l, tuple{})
		}
	}
	for j, r := range m.right.rows {
		if !hit[j] && (kind == "RIGHT" || kind == "FULL") {
			emit(tuple{}, r)
		}
	}
	var columns [keyColumns + 1]string
	for c := range columns {
		if columns[c] = fmt.Sprintf("%c.c%d", from[c], c); from[c] == 'b' {
			columns[c] = fmt.Sprintf("coalesce(l.c%d, r.c%[1]d)", c)
		}
	}
	return selectFrom(columns, fmt.Sprintf("%s l %s JOIN %s r ON %s", m.left.sql, kind, m.right.sql, m.on), rows)
}

// subquery is an expression over l, and its value for each left row.
type subquery struct {
	left  *relation
	sql   string
	value func(i int) cell
}

func (m matched) selecting(what string) string {
	return fmt.Sprintf("(SELECT %s FROM %s r WHERE %s)", what, m.right.sql, m.on)
}

func (m matched) exists() subquery {
	return subquery{m.left, "EXISTS " + m.selecting("1"), func(i int) cell { return number(min(len(m.found[i]), 1)) }}
}

func (m matched) in(c int) subquery {
	return subquery{m.left, fmt.Sprintf("(l.c%d IN %s)", c, m.selecting(fmt.Sprint("r.c", c))), func(i int) cell {
		x, verdict := m.left.rows[i][c], number(0)
		for _, j := range m.found[i] {
			if y := m.right.rows[j][c]; !x.valid || !y.valid {
				verdict = cell{}
			} else if x == y {
				return number(1)
			}
		}
		return verdict
	}}
}

// inAll is in, for a subquery without correlation.
func (in *relation) inAll(c int, right *relation) subquery {
	has := map[cell]bool{}
	for _, r := range right.rows {
		has[r[c]] = true
	}
	return subquery{in, fmt.Sprintf("(l.c%d IN (SELECT c%[1]d FROM %s r))", c, right.sql), func(i int) cell {
		switch x := in.rows[i][c]; {
		case x.valid && has[x]:
			return number(1)
		case has[cell{}] || !x.valid && len(has) > 0:
			return cell{}
		}
		return number(0)
	}}
}

func (m matched) scalar(c call) subquery {
	return subquery{m.left, m.selecting(c.String()), func(i int) cell {
		group := make([]*tuple, len(m.found[i]))
		for k, j := range m.found[i] {
			group[k] = &m.right.rows[j]
		}
		return c.of(group)
	}}
}

// single is a scalar subquery without an aggregate. No left row may have several matches.
func (m matched) single() subquery {
	return subquery{m.left, m.selecting("r.c3"), func(i int) cell {
		if len(m.found[i]) == 0 {
			return cell{}
		}
		return m.right.rows[m.found[i][0]][payload]
	}}
}

// nth is a scalar subquery with ORDER BY, LIMIT and OFFSET.
func (m matched) nth(key sortKey, offset int) subquery {
	o := ordering{keys: []sortKey{key}, offset: offset, count: 1}
	return subquery{m.left, fmt.Sprintf("(SELECT r.c3 AS c3 FROM %s r WHERE %s%s)", m.right.sql, m.on, o), func(i int) cell {
		var rows []tuple
		for _, j := range m.found[i] {
			rows = append(rows, m.right.rows[j])
		}
		return append(o.apply(rows), tuple{})[0][payload]
	}}
}

// filter keeps the rows for which s is true, or those for which it is false.
func (s subquery) filter(truth bool) *relation {
	var rows []tuple
	for i, l := range s.left.rows {
		if v := s.value(i); v.valid && (v == number(1)) == truth {
			rows = append(rows, l)
		}
	}
	return &relation{fmt.Sprintf("(SELECT * FROM %s l WHERE %s%s)", s.left.sql, map[bool]string{false: "NOT "}[truth], s.sql), rows}
}

// column puts s in the place of the payload.
func (s subquery) column() *relation {
	rows := slices.Clone(s.left.rows)
	for i := range rows {
		rows[i][payload] = s.value(i)
	}
	return selectFrom([...]string{"l.c0", "l.c1", "l.c2", "CAST(" + s.sql + " AS BIGINT)"}, s.left.sql+" l", rows)
}

// call is an aggregate.
type call struct {
	function string // count, sum, min or max
	column   int    // or everyRow
	distinct bool
}

const everyRow = -1

func (c call) String() string {
	if c.column == everyRow {
		return "count(*)"
	}
	return fmt.Sprintf("%s(%sr.c%d)", c.function, map[bool]string{true: "DISTINCT "}[c.distinct], c.column)
}

func (c call) of(group []*tuple) (result cell) {
	if c.column == everyRow {
		return number(len(group))
	}
	var values []cell
	for _, r := range group {
		if r[c.column].valid {
			values = append(values, r[c.column])
		}
	}
	if c.distinct {
		slices.SortFunc(values, cell.compare)
		values = slices.Compact(values)
	}
	switch {
	case c.function == "count":
		return number(len(values))
	case len(values) == 0:
		return cell{}
	case c.function == "min":
		return slices.MinFunc(values, cell.compare)
	case c.function == "max":
		return slices.MaxFunc(values, cell.compare)
	}
	for _, v := range values {
		result = cell{valid: true, num: result.num.Add(v.num)}
	}
	return result
}

// groupBy keeps the keys in their places, and puts calls[c] in each other column c.
func (in *relation) groupBy(keys []int, calls [keyColumns + 1]call) *relation {
	var groups [][]*tuple
	places := map[tuple]int{}
	if len(keys) == 0 {
		groups, places[tuple{}] = append(groups, nil), 0
	}
	for i := range in.rows {
		key := in.rows[i].only(keys)
		at, ok := places[key]
		if !ok {
			at, places[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], &in.rows[i])
	}
	rows := make([]tuple, len(groups))
	var columns [keyColumns + 1]string
	for c, call := range calls {
		if slices.Contains(keys, c) {
			columns[c], call.function, call.column = fmt.Sprint("r.c", c), "min", c
		} else {
			columns[c] = call.String()
		}
		for g, group := range groups {
			rows[g][c] = call.of(group)
		}
	}
	rest := in.sql + " r"
	if len(keys) > 0 {
		rest += " GROUP BY " + strings.ReplaceAll(columnList(keys), "c", "r.c")
	}
	return selectFrom(columns, rest, rows)
}

type sortKey struct {
	column                 int
	descending, nullsFirst bool
}

// ordering is ORDER BY, and LIMIT unless count is negative.
type ordering struct {
	keys          []sortKey
	offset, count int
}

func (o ordering) String() string {
	var keys []string
	for _, k := range o.keys {
		keys = append(keys, fmt.Sprintf("c%d%s NULLS %s", k.column, map[bool]string{true: " DESC"}[k.descending], map[bool]string{true: "FIRST", false: "LAST"}[k.nullsFirst]))
	}
	if o.count < 0 {
		return " ORDER BY " + strings.Join(keys, ", ")
	}
	return fmt.Sprintf(" ORDER BY %s LIMIT %d OFFSET %d", strings.Join(keys, ", "), o.count, o.offset)
}

func (o ordering) compare(a, b *tuple) int {
	for _, k := range o.keys {
		x, y := a[k.column], b[k.column]
		if order := x.compare(y); order != 0 {
			if bothValid := x.valid && y.valid; bothValid && k.descending || !bothValid && !k.nullsFirst {
				return -order
			}
			return order
		}
	}
	return 0
}

func (o ordering) apply(rows []tuple) []tuple {
	places := make([]*tuple, len(rows))
	for i := range rows {
		places[i] = &rows[i]
	}
	slices.SortFunc(places, o.compare)
	if o.count >= 0 {
		places = places[min(o.offset, len(rows)):min(o.offset+o.count, len(rows))]
	}
	sorted := make([]tuple, len(places))
	for i, r := range places {
		sorted[i] = *r
	}
	return sorted
}

// limit needs an ordering by all columns, so that ties are the same rows.
func (in *relation) limit(o ordering) *relation {
	return &relation{fmt.Sprintf("(SELECT * FROM %s t%s)", in.sql, o), o.apply(in.rows)}
}
