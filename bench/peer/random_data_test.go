package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes SQL that means the same to both engines, but for DuckDB's spelling of DIV.
type generator struct {
	*rand.Rand
	tables []relation

	// Of the statement being written:
	common  []relation // WITH's tables
	names   int        // how many it has made up
	product int        // of the rows of the tables that it reads, which bounds its work
}

// family is a set of types that can stand in for each other.
type family int

const (
	integers family = iota
	decimals
	floats
	texts
	dates
	booleans
	datetimes
	times
	binaries
	families
)

var typesOf = [families][]string{
	integers:  {"TINYINT", "SMALLINT", "INT", "BIGINT"},
	decimals:  {"DECIMAL(5,1)", "DECIMAL(15,2)", "DECIMAL(24,3)"},
	floats:    {"FLOAT", "DOUBLE"},
	texts:     {"VARCHAR"},
	dates:     {"DATE"},
	booleans:  {"BOOLEAN"},
	datetimes: {"DATETIME"},
	times:     {"TIME"},
	binaries:  {"VARBINARY"},
}

// extremes make columns wide and keys sparse. Floats have none that would make a sum depend on its order.
var extremes = map[string][]string{
	"TINYINT":       {"-128", "127"},
	"SMALLINT":      {"-32768", "255", "256", "32767"},
	"INT":           {"-70000", "65535", "65536", "1000000"},
	"BIGINT":        {"-5000000000", "4294967295", "4294967296", "1000000000000"},
	"DECIMAL(15,2)": {"-99999999.75", "42949672.50"},
	"DECIMAL(24,3)": {"-123456789012345678901.125", "18446744073709551.625"},
	"FLOAT":         {"'NaN'", "'-0.0'"},
	"DOUBLE":        {"'NaN'", "'Infinity'", "'-Infinity'", "'-0.0'"},
	"VARCHAR":       {"'" + strings.Repeat("long ", 60) + "'", "'a common prefix, and then 1'", "'a common prefix, and then 2'"},
	"DATE":          {"'1000-01-01'", "'1969-12-31'", "'9000-12-31'"},
	"DATETIME":      {"'1969-12-31 23:59:59.999999'", "'2500-06-01 00:00:00.5'"},
}

type column struct {
	name   string
	family family
}

type relation struct {
	name    string
	columns []column
	rows    int // at most
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) family() family {
	return pick(g, integers, integers, texts, decimals, family(g.IntN(int(families))), family(g.IntN(int(families))))
}

// list joins n texts with commas.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// database returns a script that makes the tables. The first has one row, so any query can afford it.
func (g *generator) database() string {
	var script strings.Builder
	for i, rows := range []int{1, pick(g, 0, 3, 5), 8, 20, pick(g, 40, 100), pick(g, 60, 300, 5000)} {
		t := relation{name: fmt.Sprint("t", i), rows: rows}
		var sources []func(row int) string
		definitions := list(4+g.IntN(5), func(i int) string {
			c := column{fmt.Sprint("c", i), integers}
			if i > 0 {
				c.family = g.family()
			}
			sqlType := pick(g, typesOf[c.family]...)
			t.columns, sources = append(t.columns, c), append(sources, g.source(c.family, sqlType, rows))
			return c.name + " " + sqlType
		})
		fmt.Fprintf(&script, "CREATE TABLE %s (%s);\n", t.name, definitions)
		for done := 0; done < rows; {
			n := min(rows-done, 1+g.IntN(2*rows))
			fmt.Fprintf(&script, "INSERT INTO %s VALUES %s;\n", t.name, list(n, func(row int) string {
				return "(" + list(len(sources), func(i int) string { return sources[i](done + row) }) + ")"
			}))
			done += n
		}
		g.tables = append(g.tables, t)
	}
	return script.String() + g.enlarged(g.tables[4], pick(g, 3, 30, 300))
}

// enlarged returns a statement that makes a table of varied copies of another.
func (g *generator) enlarged(t relation, copies int) string {
	variations := [families][]string{
		integers: {" + i", " + i * 1000003", " + i % 5"}, decimals: {" + i % 100"}, dates: {" + CAST(i AS INT)"},
		texts: {" || CAST(i AS VARCHAR)", " || CAST(i % 3 AS VARCHAR)"},
	}
	items := list(len(t.columns), func(i int) string {
		c := t.columns[i]
		return c.name + pick(g, append(variations[c.family], "")...) + " AS " + c.name
	})
	g.tables = append(g.tables, relation{"large", t.columns, t.rows * copies})
	return fmt.Sprintf("CREATE TABLE large AS SELECT %s FROM %s, generate_series(1, %d) g(i) ORDER BY %s;\n", items, t.name, copies, pick(g, "i", "1", "2"))
}

// source returns the values of a column, which may be constant, ordered, unique, wide or mostly NULL.
func (g *generator) source(f family, sqlType string, rows int) func(row int) string {
	nulls, wide, spread := pick(g, 0, 0, 10, 30, 95), pick(g, 0, 0, 15), pick(g, 1, 4, 12, 12, rows+1)
	run := pick(g, 0, 0, 0, 1, 3)
	return func(row int) string {
		n := g.IntN(spread)
		switch {
		case g.chance(nulls):
			return "NULL"
		case g.chance(wide) && extremes[sqlType] != nil:
			return fmt.Sprintf("CAST(%s AS %s)", pick(g, extremes[sqlType]...), sqlType)
		case run > 0:
			n = row / run
		}
		if sqlType == "TINYINT" {
			n = min(n, 100)
		}
		return nth(f, n)
	}
}

var words = []string{"a", "ab", "", "b", "Ab", "abc", " a ", "é", "ba", "a_b", "日本", "100%"}

// nth returns one of a family's values as a literal.
func nth(f family, n int) string {
	word := words[n%len(words)]
	if n >= len(words) {
		word += fmt.Sprint(n)
	}
	switch f {
	case integers:
		return fmt.Sprintf("(%d)", n-2)
	case decimals:
		return fmt.Sprintf("(%.1f)", float64(n-2)/2)
	case floats:
		return fmt.Sprintf("(%ge0)", float64(n-2)/4)
	case texts:
		return "'" + word + "'"
	case dates:
		return fmt.Sprintf("DATE '%d-%02d-%02d'", 1999+n/4, 1+n%4*3, 28+n%3)
	case booleans:
		return fmt.Sprint(n%2 == 1)
	case datetimes:
		return fmt.Sprintf("TIMESTAMP '%d-01-28 %02d:00:00'", 1999+n/4, n%4*7)
	case times:
		return fmt.Sprintf("TIME '%02d:%02d:00'", n/2%24, n%2*30)
	}
	return fmt.Sprintf("CAST('%x' AS VARBINARY)", n)
}

func (g *generator) literal(f family) string {
	if g.chance(4) {
		return fmt.Sprintf("CAST(NULL AS %s)", typesOf[f][0])
	}
	return nth(f, g.IntN(12))
}
