package optimizer

import (
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/vector"
)

func checkNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if got < want/1.25 || got > want*1.25 {
		t.Errorf("%s: estimated %.0f rows, want about %.0f", what, got, want)
	}
}

// The wanted counts are those of tables whose columns are uniform and independent.
func TestRows(t *testing.T) {
	for sql, want := range map[string]float64{
		"SELECT 1 FROM sales WHERE qty BETWEEN 11 AND 20 AND shop IN (1, 2)":                         4e4,
		"SELECT 1 FROM sales, items i WHERE item = i.id AND kind = 3":                                1e5,
		"SELECT 1 FROM sales, items i WHERE item = i.id AND kind = 3 AND qty = 1":                    2e3,
		"SELECT 1 FROM sales, items i WHERE item = i.id AND i.id <= 100":                             1e4,
		"SELECT 1 FROM sales, stock WHERE item = s_item AND shop = s_shop":                           1e7, // taken for a foreign key
		"SELECT 1 FROM sales LEFT JOIN items i ON item = i.id AND kind = 3":                          1e7,
		"SELECT 1 FROM sales WHERE item IN (SELECT id FROM items WHERE kind <= 25)":                  2.5e6,
		"SELECT 1 FROM sales WHERE item NOT IN (SELECT id FROM items WHERE kind <= 25)":              7.5e6,
		"SELECT shop, qty FROM sales GROUP BY shop, qty":                                             5e3,
		"SELECT item FROM sales, items i WHERE item = i.id AND kind = 3 GROUP BY item":               1e3,
		"SELECT kind, i_name FROM sales, items i WHERE item = i.id GROUP BY kind, i_name":            1e5,
		"SELECT id FROM items UNION ALL SELECT id FROM buyers LIMIT 2000000 OFFSET 600000":           5e5,
		"SELECT shop FROM sales GROUP BY shop HAVING sum(qty) > 9":                                   100 * guessHaving,
		"SELECT 1 FROM sales, shops s, cities c WHERE shop = s.id AND city = c.id AND zone IN (1)":   2e6,
		"SELECT 1 FROM stock s WHERE level = (SELECT min(level) FROM stock WHERE s_item = s.s_item)": 1e5,
	} {
		// Ordering works its estimates out on the join graph, and the estimator on plan nodes.
		for _, keepOrder := range []bool{false, true} {
			est := NewEstimator()
			checkNear(t, sql, est.Rows(optimize(t, sql, Options{KeepJoinOrder: keepOrder, Estimator: est})), want)
		}
	}
}

func TestImpliedConditionsCountOnce(t *testing.T) {
	const sql = "SELECT 1 FROM sales, buyers b WHERE buyer = b.id AND (qty = 1 AND shop = 1 AND age = 1 OR qty = 2 AND shop = 2 AND age = 2)"
	est := NewEstimator()
	checkNear(t, sql, est.Rows(optimize(t, sql, Options{Estimator: est})), 2*1e7/50/100/100)
}

func TestSample(t *testing.T) {
	// Formulas cannot know that x and y are always equal.
	twins := newTable(1e6, upTo("x", 10), upTo("y", 10))
	scan := twins.scan("twins")
	id, x, y := scan.Out[0], scan.Out[1], scan.Out[2]
	var rows []row
	for i := range int64(1000) {
		rows = append(rows, row{id: vector.IntValue(id.Type(), 1+1000*i), x: vector.IntValue(x.Type(), 1+i%10), y: vector.IntValue(y.Type(), 1+i%10)})
	}
	twins.stats.Sample = batchOf(rows, scan.Out)

	for _, c := range []struct {
		name  string
		conds []expr.Expr
		want  float64
	}{
		{"correlated columns", []expr.Expr{apply("=", x, number(3)), apply("=", y, number(3))}, 1e5},
		{"too rare for the sample", []expr.Expr{apply("<=", number(101), id), apply("<=", id, number(150))}, 50},
		{"a condition that would fail", []expr.Expr{apply("<", expr.Must(expr.Cast(id, vector.TinyInt.Type())), x)}, 1e6 * guessCompare},
	} {
		checkNear(t, c.name, NewEstimator().Rows(&plan.Filter{Input: scan, Conditions: c.conds}), c.want)
	}
}

func TestNotNull(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT qty + 1 FROM sales":                                  true,
		"SELECT gift FROM sales":                                     false,
		"SELECT coalesce(gift, 0) FROM sales":                        true,
		"SELECT qty / shop FROM sales":                               false,
		"SELECT gift FROM sales, items i WHERE gift = i.id":          true,
		"SELECT kind FROM sales LEFT JOIN items i ON item = i.id":    false,
		"SELECT max(qty) FROM sales":                                 false,
		"SELECT max(qty) FROM sales GROUP BY shop":                   true,
		"SELECT qty FROM sales UNION ALL SELECT gift FROM sales":     false,
		"SELECT id IN (SELECT item FROM sales) FROM items":           true,
		"SELECT id IN (SELECT gift FROM sales) FROM items":           false,
		"SELECT gift FROM sales WHERE gift = 1 OR gift IS NULL":      false,
		"SELECT gift FROM sales WHERE gift IN (SELECT 1 FROM items)": true,
	} {
		bound, est := bind(t, sql), NewEstimator()
		root, err := Optimize(t.Context(), bound.Root, bound.Columns, Options{Estimator: est})
		if err != nil {
			t.Fatal(err)
		}
		if got := est.NotNull(root, bound.Columns[0]); got != want {
			t.Errorf("%s: got %v", sql, got)
		}
	}
}
