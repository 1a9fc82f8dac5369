package spillway_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator makes random tables, and random queries of them.
type generator struct {
	*rand.Rand
	f        *fixture
	size     int // the most rows of a table
	families [keyColumns]family
	tables   []*relation
	// Filters travel along a chain of operators on one key, so a query has a key that it prefers.
	focus    int
	nullSafe bool // often
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// family is a set of types whose values compare with each other.
type family struct {
	types    []string
	value    string // of an integer r
	span     int    // of r, as a rule
	summable bool
}

func (g *generator) family() family {
	span := pick(g, 3, 20, g.size/4, g.size, 2*g.size)
	f := family{span: span}
	switch g.IntN(9) {
	case 0:
		f.types, f.value = []string{"DATE"}, "DATE '2000-01-01' + r"
	case 1:
		f.types, f.value, f.summable = []string{"DOUBLE", "FLOAT"}, "r / 4", g.oneIn(2)
		if !f.summable {
			f.value = "CASE WHEN r = 2 THEN CAST('NaN' AS DOUBLE) WHEN r = 1 THEN CAST('-0.0' AS DOUBLE) ELSE r / 4 END"
		}
	case 2:
		f.types, f.summable = []string{"DECIMAL(38, 2)", "DECIMAL(30, 0)"}, true
		f.value = fmt.Sprintf("CASE WHEN abs(r) > %d THEN r * 100000000000000000000 ELSE r END", span/3)
	case 3, 4, 5:
		prefix := pick(g, "", "abcde", strings.Repeat("long prefix ", 4))
		f.types, f.value = []string{"VARCHAR"}, fmt.Sprintf("CASE WHEN r = 0 THEN '' ELSE concat('%s', CAST(r AS VARCHAR)) END", prefix)
	default:
		stride := pick(g, 1, 1, 1, 5, 1000003, math.MaxInt64/span)
		f.types, f.value, f.summable = []string{"BIGINT", "DECIMAL(25, 2)"}, fmt.Sprint("r * ", stride), true
		for _, t := range []struct {
			name string
			most int
		}{{"TINYINT", math.MaxInt8}, {"SMALLINT", math.MaxInt16}, {"INT", math.MaxInt32}, {"DECIMAL(14, 1)", 1e12}, {"DOUBLE", 1e7}} {
			if stride*span <= t.most {
				f.types = append(f.types, t.name)
			}
		}
	}
	return f
}

// scramble returns an expression of the row's number i that looks random.
func (g *generator) scramble() string {
	return fmt.Sprintf("((i * i %% 1000003 * %d + i * %d) %% 1000003)", 1+g.IntN(1e6), g.IntN(1e6))
}

// ranks returns an expression of the row's number i, of rows, that is no farther from zero than span.
func (g *generator) ranks(rows, span int) string {
	random := fmt.Sprintf("%s %% %d - %d", g.scramble(), span, pick(g, 0, 0, span/2))
	rising := fmt.Sprintf("i * %d DIV %d", span, rows+1)
	r := pick(g, random, random, random, rising, rising,
		fmt.Sprintf("%d - %s", span/2, rising),
		fmt.Sprintf("(%s) * (i %% 2 * 2 - 1)", rising),
		fmt.Sprintf("i * 7919 %% %d", span),
		fmt.Sprintf("CASE WHEN %s %% 3 = 0 THEN 2 ELSE %s END", g.scramble(), random),
	)
	switch g.IntN(8) {
	case 0, 1, 2:
		return fmt.Sprintf("CASE WHEN %s %% %d > 0 THEN %s END", g.scramble(), pick(g, 4, 20, g.size/4), r)
	case 3:
		return fmt.Sprintf("CASE WHEN i < %d THEN %s END", rows*3/4, r)
	}
	return r
}

// load makes a table in several commits, whose segments have forms and dictionaries of their own.
func (g *generator) load(rows int) {
	var definitions, values, ranks []string
	for c, f := range g.families {
		t := pick(g, f.types...)
		definitions = append(definitions, fmt.Sprintf("c%d %s", c, t))
		value := strings.NewReplacer("r ", fmt.Sprintf("r%d ", c), "(r)", fmt.Sprintf("(r%d)", c)).Replace(f.value + " ")
		values = append(values, fmt.Sprintf("CAST(%s AS %s)", value, t))
		ranks = append(ranks, fmt.Sprintf("%s AS r%d", g.ranks(rows, max(f.span/pick(g, 1, 1, 1, 4), 1)), c))
	}
	name := fmt.Sprint("t", len(g.tables))
	script := fmt.Sprintf("CREATE TABLE %s (%s, c3 BIGINT)", name, strings.Join(definitions, ", "))
	from := fmt.Sprintf("SELECT %s, %s AS r3 FROM", strings.Join(ranks, ", "), g.ranks(rows, 1000))
	script += fmt.Sprint(";\nSET min_insert_block_size_rows = ", pick(g, "DEFAULT", "DEFAULT", fmt.Sprint(g.size/7)))
	commits := 1 + g.IntN(5)
	for i := range commits {
		script += fmt.Sprintf(";\nINSERT INTO %s SELECT %s, r3 FROM (%s generate_series(%d, %d) g(i)) s", name, strings.Join(values, ", "), from, i*rows/commits+1, (i+1)*rows/commits)
	}
	g.tables = append(g.tables, g.f.create(name, script))
}

func (g *generator) loadTables() {
	for c := range g.families {
		g.families[c] = g.family()
	}
	for _, rows := range []int{g.size, g.size/2 + g.IntN(g.size/2), g.size / pick(g, 3, 10), pick(g, 0, 1, 5, 30)} {
		g.load(rows)
	}
}

// columns returns n of the first so many columns, mostly with the focus first.
func (g *generator) columns(n, among int) []int {
	all := g.Perm(among)
	if at := slices.Index(all, g.focus); !g.oneIn(4) {
		all[0], all[at] = all[at], all[0]
	}
	return all[:n]
}

func (g *generator) key() int { return g.columns(1, keyColumns)[0] }

// relation returns a tree of operators of at most that depth.
func (g *generator) relation(depth int) *relation {
	if depth == 0 {
		return pick(g, g.tables...)
	}
	switch g.IntN(10) {
	case 0, 1:
		return g.filter(g.relation(depth - 1))
	case 2:
		return g.relation(depth - 1).unionAll(g.relation(g.IntN(depth)))
	case 3:
		return g.group(g.relation(depth-1), false)
	case 4:
		in := g.relation(depth - 1)
		return in.limit(g.limited(g.ordering(len(tuple{})), len(in.rows)))
	}
	return g.join(depth)
}

func (g *generator) filter(in *relation) *relation {
	c, bound := g.key(), g.IntN(600)
	switch g.IntN(4) {
	case 0:
		return in.where(fmt.Sprintf("c%d IS NOT NULL", c), func(r *tuple) bool { return r[c].valid })
	case 1:
		return in.where(fmt.Sprintf("c%d IS NULL OR c3 > %d", c, bound), func(r *tuple) bool { return !r[c].valid || r[payload].whole() > bound })
	case 2:
		return in.where("c3 % 7 = 1", func(r *tuple) bool { return r[payload].whole()%7 == 1 })
	}
	return in.where(fmt.Sprint("c3 < ", bound), func(r *tuple) bool { return r[payload].valid && r[payload].whole() < bound })
}

func (g *generator) joinOn() *joinOn {
	on := &joinOn{}
	for _, c := range g.columns(pick(g, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3), keyColumns) {
		on.equal(c, g.nullSafe && !g.oneIn(3))
	}
	c := g.IntN(len(tuple{}))
	switch g.IntN(9) {
	case 0:
		on.conditions = append(on.conditions, condition{fmt.Sprintf("l.c%d < r.c%[1]d", c), func(l, r *tuple) bool { return l[c].valid && l[c].compare(r[c]) < 0 }})
	case 1:
		on.conditions = append(on.conditions, condition{"(l.c3 + r.c3) % 3 = 0", func(l, r *tuple) bool {
			return l[payload].valid && r[payload].valid && (l[payload].whole()+r[payload].whole())%3 == 0
		}})
	case 2:
		on.conditions = append(on.conditions, pick(g,
			condition{"l.c3 > 100", func(l, _ *tuple) bool { return l[payload].whole() > 100 }},
			condition{"r.c3 > 100", func(_, r *tuple) bool { return r[payload].whole() > 100 }},
		))
	}
	return on
}

func (g *generator) join(depth int) *relation {
	for {
		m := matched{left: g.relation(depth - 1), right: g.relation(g.IntN(depth)), on: g.joinOn()}
		if g.oneIn(2) {
			m.left, m.right = m.right, m.left
		}
		var ok bool
		if m.found, ok = m.on.matches(m.left, m.right, 2*g.size+3000); !ok {
			continue
		}
		if !slices.ContainsFunc(m.found, func(rows []int) bool { return len(rows) > 0 }) && !g.oneIn(10) {
			continue
		}
		c := g.key()
		switch g.IntN(13) {
		case 6:
			return m.nth(sortKey{payload, g.oneIn(2), g.oneIn(2)}, g.IntN(3)).column()
		case 0, 1:
			return m.exists().filter(g.oneIn(2))
		case 2:
			return m.in(c).filter(g.oneIn(2))
		case 3:
			return m.left.inAll(c, m.right).filter(g.oneIn(2))
		case 4:
			return pick(g, m.exists(), m.in(c), m.left.inAll(c, m.right)).column()
		case 5:
			if !slices.ContainsFunc(m.found, func(rows []int) bool { return len(rows) > 1 }) {
				return m.single().column()
			}
			return m.scalar(g.integerCall()).column()
		}
		from := make([]byte, len(tuple{}))
		for c := range from {
			from[c] = "lllrrrb"[g.IntN(7)]
		}
		return m.join(pick(g, "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"), string(from))
	}
}

func (g *generator) integerCall() call {
	return pick(g, call{column: everyRow}, call{"count", g.IntN(len(tuple{})), g.oneIn(2)}, call{pick(g, "sum", "sum", "min", "max"), payload, g.oneIn(4)})
}

// group aggregates in. Unless it is the last operator, each column stays in its family.
func (g *generator) group(in *relation, last bool) *relation {
	var calls [keyColumns + 1]call
	for c := range calls {
		switch {
		case c == payload || last && g.oneIn(3):
			calls[c] = g.integerCall()
		case last && g.families[c].summable && !g.oneIn(3):
			calls[c] = call{"sum", c, g.oneIn(3)}
		default:
			calls[c] = call{function: pick(g, "min", "max"), column: c}
		}
	}
	return in.groupBy(g.columns(pick(g, 0, 1, 1, 1, 1, 2, 2, 3, 4), len(tuple{})), calls)
}

func (g *generator) ordering(keys int) ordering {
	o := ordering{count: -1}
	for _, c := range g.columns(keys, len(tuple{})) {
		o.keys = append(o.keys, sortKey{c, g.oneIn(2), g.oneIn(2)})
	}
	return o
}

func (g *generator) limited(o ordering, rows int) ordering {
	o.offset, o.count = pick(g, 0, 0, 0, 3, g.IntN(rows+2)), pick(g, 1, 10, 10, 100, g.IntN(rows+2))
	return o
}

// tunings are variables, and the values that a random configuration picks from.
var tunings = [][]string{
	{"join_algorithm", "hash", "parallel_hash", "grace_hash", "partial_merge", "prefer_partial_merge"},
	{"pipeline_dop", "1", "2", "3", "4", "5", "6", "7"},
	{"batch_size", "4096", "1000", "65536"},
	{"enable_runtime_filter", "on", "off"},
	{"spill_mode", "auto", "force"},
	{"query_mem_limit", "2MB", "4MB", "16MB"},
	{"best_agg_plan", "0", "1", "2", "3"},
	{"streaming_preaggregation_mode", "auto", "force_preaggregation", "force_streaming"},
	{"enable_hashagg", "on", "off"},
	{"enable_distinct_column_bucketization", "on", "off"},
	{"turbo_engine_version", "0", "1", "2", "3"},
	{"cbo_enable_low_cardinality_optimize", "on", "off"},
	{"enable_cost_based_join_reorder", "on", "off"},
	{"enable_mergejoin", "on", "off"},
	{"enable_multicolumn_global_runtime_filter", "on"},
	{"runtime_filter_on_exchange_node", "on"},
	{"runtime_join_filter_push_down_limit", "0", "1024000"},
	{"enable_topk_optimization", "on", "on", "off"},
	{"datafusion.optimizer.prefer_existing_sort", "on"},
	{"datafusion.optimizer.repartition_sorts", "on", "off"},
}

// smallTunings would take too long on large tables.
var smallTunings = [][]string{{"batch_size", "1", "7"}, {"query_mem_limit", "1MB", "0", "0"}}

func (g *generator) configuration() configuration {
	c := configuration{variables: map[string]string{}}
	all := tunings
	if g.size <= smallTable {
		all = slices.Concat(tunings, smallTunings)
		c.faults.CollideHashes = g.oneIn(5)
	}
	c.faults.Exaggeration = pick(g, 1, 1e3, 1e5)
	for _, tuning := range all {
		if g.oneIn(2) {
			c.variables[tuning[0]] = pick(g, tuning[1:]...)
		}
	}
	return c
}
