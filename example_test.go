package spillway_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spillway/spillway"
)

func Example() {
	engine, err := spillway.Open(spillway.Variable("query_mem_limit", "256MB"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, session := context.Background(), engine.NewSession()
	_, err = session.Exec(ctx, `
		CREATE TABLE visits (page VARCHAR, ms INT);
		INSERT INTO visits VALUES ('/', 12), ('/docs', 340), ('/', 95), ('/docs', 51), ('/blog', 3)`)
	if err != nil {
		log.Fatal(err)
	}

	result, err := session.Query(ctx, "SELECT page, count(*) FROM visits WHERE ms > ? GROUP BY page ORDER BY page", 50)
	if err != nil {
		log.Fatal(err)
	}
	defer result.Close()
	for result.Next() {
		pages, counts := result.Record().Column(0).(*array.String), result.Record().Column(1).(*array.Int64)
		for i := range pages.Len() {
			fmt.Println(pages.Value(i), counts.Value(i))
		}
	}
	if err := result.Err(); err != nil {
		log.Fatal(err)
	}
	if err := engine.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// / 1
	// /docs 2
}

func ExampleWithVariables() {
	engine, err := spillway.Open()
	if err != nil {
		log.Fatal(err)
	}
	ctx := spillway.WithVariables(context.Background(), map[string]string{"batch_size": "400"})
	result, err := engine.NewSession().Query(ctx, "SELECT * FROM generate_series(1, 1000)")
	if err != nil {
		log.Fatal(err)
	}
	defer result.Close()
	for result.Next() {
		fmt.Println(result.Record().NumRows(), "rows")
	}
	// Output:
	// 400 rows
	// 400 rows
	// 200 rows
}
