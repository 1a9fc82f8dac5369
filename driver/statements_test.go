package driver_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"
)

func TestStatementsAroundQueries(t *testing.T) {
	db, err := sql.Open("spillway", "?batch_size=77")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })

	var name, value string
	if err := db.QueryRow("SHOW VARIABLES LIKE ?", "BATCH_S%").Scan(&name, &value); err != nil || name != "batch_size" || value != "77" {
		t.Errorf("got %s = %s, %v", name, value, err)
	}
	for statement, unsupported := range map[string]bool{"BEGIN": true, "SHOW DATABASES": true, "SELECT median(1)": true, "SELECT 1 1": false} {
		if _, err := db.Exec(statement); err == nil || errors.Is(err, errors.ErrUnsupported) != unsupported {
			t.Errorf("%s: %v", statement, err)
		}
	}

	var plan string
	rows, err := db.Query("EXPLAIN SELECT i FROM generate_series(1, 5) AS g(i) WHERE i > 2")
	for err == nil && rows.Next() {
		err = rows.Scan(&value)
		plan += value
	}
	if err != nil || !strings.Contains(plan, "(i > 2)") {
		t.Errorf("got %s, %v", plan, err)
	}
}
