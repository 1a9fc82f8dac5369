package bench

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/bench/tpch"
)

// Timing is one run of a query, from its text to its last row.
type Timing struct {
	Stream  int // from 0
	Query   int // from 1
	Rows    int64
	Elapsed time.Duration
}

// Run runs streams of the 22 queries at once, on tables loaded at scale factor sf, and stops at the first
// error. Each stream has its own session and substitution parameters; the first has the specification's
// validation parameters. Calls of report, one after each query, don't overlap.
func Run(ctx context.Context, engine *spillway.Engine, sf float64, streams int, report func(Timing)) error {
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for stream := range streams {
		group.Go(func() error {
			session := engine.NewSession()
			defer session.Close()
			for query := 1; query <= tpch.Queries; query++ {
				sql, err := tpch.Query(query, sf, tpch.Validation+uint64(stream))
				if err != nil {
					return err
				}
				start := time.Now()
				rows, err := countRows(ctx, session, sql)
				if err != nil {
					return fmt.Errorf("query %d: %w", query, err)
				}
				timing := Timing{Stream: stream, Query: query, Rows: rows, Elapsed: time.Since(start)}
				reporting.Lock()
				report(timing)
				reporting.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

// countRows reads a query's whole result.
func countRows(ctx context.Context, session *spillway.Session, sql string) (rows int64, err error) {
	result, err := session.Query(ctx, sql)
	if err != nil {
		return 0, err
	}
	defer result.Close()
	for result.Next() {
		rows += result.Record().NumRows()
	}
	return rows, result.Err()
}
