package optimizer

import (
	"slices"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
)

func TestPushdown(t *testing.T) {
	checkShapes(t, Options{}, []shapeCase{
		{"to both sides of a join",
			"SELECT 1 FROM items i, sales WHERE item = i.id AND kind = 3 AND qty < 40",
			"inner(sales[qty < 40], items[kind = 3])"},
		{"through a projection and a sort",
			"SELECT 1 FROM (SELECT qty + 1 AS q FROM sales ORDER BY id) s WHERE q = 7",
			"sort(sales[qty + 1 = 7])"},
		{"through the keys of an aggregate",
			"SELECT n FROM (SELECT shop, count(*) AS n FROM sales GROUP BY shop) s WHERE shop = 3 AND n = 9",
			"group[shop](sales[shop = 3])[count(*) = 9]"},
		{"into each branch of a union",
			"SELECT x FROM (SELECT kind AS x, 1 AS part FROM items UNION ALL SELECT city, 2 FROM shops UNION ALL SELECT age, 3 FROM buyers) u WHERE x = 4 AND part < 3",
			"union(items[kind = 4], shops[city = 4])"},
		{"not through a limit",
			"SELECT 1 FROM (SELECT qty FROM sales LIMIT 5) s WHERE qty = 1",
			"limit(sales)[qty = 1]"},
		{"only to the padded side from ON",
			"SELECT kind FROM sales LEFT JOIN items i ON item = i.id AND kind = 3 AND qty = 4",
			"left(sales, items[kind = 3])[qty = 4]"},
		{"shared terms out of an OR",
			"SELECT 1 FROM sales, items i WHERE item = i.id AND qty = 1 AND kind = 1 OR item = i.id AND qty = 1 AND kind = 2",
			"inner(sales[qty = 1], items[kind IN (1, 2)])"},
		{"what an OR implies for each table",
			"SELECT 1 FROM sales, items i WHERE item = i.id AND (qty = 1 AND kind = 3 OR qty = 2 AND kind = 4)",
			"inner(sales[qty IN (1, 2)], items[kind IN (3, 4)])[qty = 1 AND kind = 3 OR qty = 2 AND kind = 4]"},
		{"a range across equalities",
			"SELECT 1 FROM sales WHERE item < 9 AND EXISTS (SELECT 1 FROM stock, items i WHERE s_item = i.id AND i.id = item)",
			"semi(sales[item < 9], inner(stock[s_item < 9], items[id < 9]))"},
		{"a range only towards the padded side",
			"SELECT kind FROM sales LEFT JOIN items i ON item = i.id AND i.id < 9",
			"left(sales, items[id < 9])"},
		{"no range into NOT IN",
			"SELECT 1 FROM items WHERE id < 9 AND id NOT IN (SELECT gift FROM sales)",
			"anti-null-aware(items[id < 9], sales)"},
		{"false empties a join",
			"SELECT count(*) FROM sales, items i WHERE item = i.id AND 1 = 0",
			"group(values0)"},
	})
}

func TestJoinKinds(t *testing.T) {
	checkShapes(t, Options{}, []shapeCase{
		{"left to inner",
			"SELECT 1 FROM sales LEFT JOIN items i ON item = i.id WHERE kind = 3",
			"inner(sales, items[kind = 3])"},
		{"left stays under IS NULL",
			"SELECT 1 FROM sales LEFT JOIN items i ON item = i.id WHERE kind IS NULL",
			"left(sales, items)[kind IS NULL]"},
		{"full to left",
			"SELECT qty FROM sales FULL JOIN items i ON item = i.id WHERE kind = 3",
			"left(*items[kind = 3], sales)"},
		{"left to inner by a later join",
			"SELECT 1 FROM sales LEFT JOIN shops s ON shop = s.id JOIN cities c ON city = c.id",
			"inner(sales, inner(shops, cities))"},
		{"IN to semi, without its DISTINCT",
			"SELECT 1 FROM sales WHERE shop IN (SELECT DISTINCT city FROM shops)",
			"semi(sales, shops)"},
		{"NOT IN of columns that are never NULL",
			"SELECT 1 FROM items WHERE id NOT IN (SELECT item FROM sales)",
			"anti(*items, sales)"},
		{"NOT IN made so by a filter",
			"SELECT 1 FROM items WHERE id NOT IN (SELECT gift FROM sales WHERE gift > 0)",
			"anti(*items, sales[gift > 0])"},
		{"a scalar subquery on a unique column",
			"SELECT 1 FROM sales WHERE qty < (SELECT kind FROM items i WHERE i.id = item)",
			"inner(sales, items)[qty < kind]"},
		{"a scalar subquery that may have two rows",
			"SELECT 1 FROM items i WHERE kind < (SELECT qty FROM sales WHERE i.id = item)",
			"single(items, sales)[kind < qty]"},
	})
}

func TestGuards(t *testing.T) {
	checkShapes(t, Options{}, []shapeCase{
		{"a cast stays above a join",
			"SELECT 1 FROM sales, items i WHERE item = i.id AND CAST(note AS INT) = 1 AND kind = 3",
			"inner(sales, items[kind = 3])[CAST(note AS INT) = 1]"},
		{"and above every join that it was written above",
			"SELECT 1 FROM sales, items i, shops s WHERE item = i.id AND shop = s.id AND kind = 3 AND CAST(s_name AS INT) = 1",
			"inner(inner(sales, items[kind = 3]), shops)[CAST(s_name AS INT) = 1]"},
		{"and behind an earlier condition that cannot move",
			"SELECT 1 FROM (SELECT note, count(*) AS n FROM sales GROUP BY note) s WHERE n = 2 AND CAST(note AS INT) = 1",
			"group[note](sales)[count(*) = 2, CAST(note AS INT) = 1]"},
		{"and so does a semi join that has one",
			"SELECT 1 FROM sales, shops s WHERE shop = s.id AND EXISTS (SELECT 1 FROM cities c WHERE c.id = city AND zone = 1 AND CAST(s_name AS INT) < c.id)",
			"semi(inner(sales, shops), cities[zone = 1])[CAST(s_name AS INT) < id]"},
		{"but equalities that can fail still are keys",
			"SELECT 1 FROM sales, shops s, cities c WHERE CAST(note AS INT) = s.id AND CAST(s_name AS INT) = c.id",
			"inner(inner(sales, shops)[CAST(note AS INT) = id], cities)[CAST(s_name AS INT) = id]"},
		{"a random value is drawn once",
			"SELECT r FROM (SELECT rand() AS r, qty FROM sales) s WHERE r < qty AND qty = 1",
			"sales[qty = 1][r < CAST(qty AS DOUBLE)]"},
	})
}

func TestJoinOrder(t *testing.T) {
	checkShapes(t, Options{}, []shapeCase{
		{"the fact table is probed, by the most selective join first",
			"SELECT 1 FROM shops s, items i, sales WHERE item = i.id AND shop = s.id AND kind = 3",
			"inner(inner(sales, items[kind = 3]), shops)"},
		{"dimensions are joined to each other first",
			"SELECT 1 FROM sales, cities c, shops s WHERE shop = s.id AND city = c.id AND zone = 1",
			"inner(sales, inner(shops, cities[zone = 1]))"},
		{"an implied equality is used",
			"SELECT 1 FROM stock, sales, items i WHERE s_item = item AND item = i.id AND kind = 3",
			"inner(sales, inner(stock, items[kind = 3]))"},
		{"a selective semi join goes down to its table",
			"SELECT 1 FROM sales, shops s WHERE shop = s.id AND city IN (SELECT id FROM cities WHERE zone = 1)",
			"inner(sales, semi(shops, cities[zone = 1]))"},
		{"an expensive one streams past what is left",
			"SELECT 1 FROM stock, items i WHERE s_item = i.id AND kind = 3 AND EXISTS (SELECT 1 FROM sales WHERE item = s_item AND shop <> s_shop)",
			"semi(*inner(stock, items[kind = 3]), sales)[shop <> s_shop]"},
		{"a large aggregate is probed, to get the runtime filter",
			"SELECT n FROM items i, (SELECT item, count(*) AS n FROM sales GROUP BY item) s WHERE item = i.id AND kind < 30",
			"inner(group[item](sales), items[kind < 30])"},
		{"a left join waits for a selective inner join",
			"SELECT b_name FROM sales LEFT JOIN buyers b ON buyer = b.id JOIN items i ON item = i.id WHERE kind = 3",
			"left(*inner(sales, items[kind = 3]), buyers)"},
		{"a cross product comes last",
			"SELECT 1 FROM cities, sales, items i WHERE item = i.id",
			"inner(inner(sales, items), cities)"},
	})
	checkShapes(t, Options{KeepJoinOrder: true}, []shapeCase{
		{"as written",
			"SELECT 1 FROM shops s, items i, sales WHERE item = i.id AND shop = s.id AND kind = 3",
			"inner(*inner(*shops, items[kind = 3]), sales)"},
	})
}

func TestRedundantEqualitiesAreDropped(t *testing.T) {
	root := optimize(t, "SELECT 1 FROM stock, sales, items i WHERE s_item = item AND item = i.id AND i.id = s_item", Options{})
	for _, j := range find[*plan.Join](root) {
		if len(j.On) != 1 {
			t.Errorf("a join has the conditions %v", j.On)
		}
	}
}

func TestAggregates(t *testing.T) {
	checkShapes(t, Options{}, []shapeCase{
		{"keys that a unique one determines, through a join",
			"SELECT s_name, zone, s.id, count(DISTINCT qty) FROM sales, shops s, cities c WHERE shop = s.id AND city = c.id GROUP BY s_name, zone, s.id",
			"group[id](inner(sales, inner(shops, cities)))"},
		{"a constant key, but never the last",
			"SELECT shop, qty, count(*) FROM sales WHERE shop = 1 AND qty = 2 GROUP BY shop, qty",
			"group[shop](sales[shop = 1, qty = 2])"},
		{"not keys that a left join may pad",
			"SELECT shop, city, count(DISTINCT qty) FROM sales LEFT JOIN shops s ON shop = s.id AND qty < city AND city = 2 GROUP BY shop, city",
			"group[shop, city](left(sales, shops[city = 2])[qty < city])"},
		{"eagerly below a join",
			"SELECT city, sum(qty), count(*) FROM sales, shops s WHERE shop = s.id GROUP BY city",
			"group[city](inner(group[shop](sales), shops))"},
		{"with nothing left to do above",
			"SELECT b.id, count(qty) FROM buyers b LEFT JOIN sales ON buyer = b.id GROUP BY b.id",
			"left(*buyers, group[buyer](sales))"},
		{"not if the join removes most rows",
			"SELECT i_name, sum(qty) FROM sales, items i WHERE item = i.id AND kind = 3 GROUP BY i_name",
			"group[i_name](inner(sales, items[kind = 3]))"},
		{"nor if the argument can fail",
			"SELECT city, sum(CAST(note AS INT)) FROM sales, shops s WHERE shop = s.id GROUP BY city",
			"group[city](inner(sales, shops))"},
	})
}

func TestCountsOfColumnsWithoutNulls(t *testing.T) {
	root := optimize(t, "SELECT count(qty), count(*), count(shop + 1), count(gift) FROM sales", Options{})
	if got, want := bracketed(find[*plan.Aggregate](root)[0].Calls), "[count(*), count(gift)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPruning(t *testing.T) {
	root := optimize(t, `SELECT total FROM (
		SELECT shop, sum(qty) AS total, max(note) AS m FROM (SELECT * FROM sales UNION ALL SELECT * FROM sales) u GROUP BY shop) s`, Options{})
	for _, scan := range find[*plan.Scan](root) {
		if !slices.Equal(scan.Fields, []int{2, 4}) {
			t.Errorf("a scan reads %v", scan.Out)
		}
	}
}

func TestProjections(t *testing.T) {
	for sql, want := range map[string]int{
		"SELECT a + 1 FROM (SELECT b * 2 AS a FROM (SELECT qty AS b FROM sales) s) s": 1,
		"SELECT a, a || 'x' FROM (SELECT upper(note) AS a FROM sales) s":              2,
		"SELECT qty FROM (SELECT * FROM sales) s":                                     0,
	} {
		if root := optimize(t, sql, Options{}); len(find[*plan.Project](root)) != want {
			t.Errorf("%s: want %d projections in\n%s", sql, want, plan.Format(root))
		}
	}
}

func TestLimitSitsOnSort(t *testing.T) {
	scan := retail.tables["sales"].scan("sales")
	sort := &plan.Sort{Input: scan, Keys: []plan.SortKey{{Column: scan.Out[0]}}}
	next := expr.NewColumn("next", bigint)
	project := &plan.Project{Input: sort, Exprs: []expr.Expr{apply("+", scan.Out[1], number(1))}, Out: []*expr.Column{next}}
	root, err := Optimize(t.Context(), &plan.Limit{Input: project, Count: 3}, project.Out, Options{})
	if err != nil || find[*plan.Limit](root)[0].Input != sort {
		t.Errorf("got %v,\n%s", err, plan.Format(root))
	}
}
