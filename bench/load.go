// Package bench loads TPC-H into an engine or into Parquet files, and times its queries. Its Go
// benchmarks measure each query, and each operator.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/bench/tpch"
	"github.com/spillway/spillway/internal/format/parquet"
)

const progressInterval = 100 * time.Millisecond

// Progress is told from time to time what share of the rows has been generated, from 0 to 1. It may be nil.
type Progress func(done float64)

// Load creates the eight tables of TPC-H in an engine, at scale factor sf. No query_timeout applies.
func Load(ctx context.Context, engine *spillway.Engine, sf float64, progress Progress) error {
	session := engine.NewSession()
	defer session.Close()
	ctx = spillway.WithVariables(ctx, map[string]string{"query_timeout": "0"})
	return generate(sf, progress, func(table tpch.Table) error {
		generator := "generated_" + table.Name
		if err := engine.Register(generator, table); err != nil {
			return err
		}
		_, err := session.Exec(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM %s", table.Name, generator))
		_, dropErr := session.Exec(context.WithoutCancel(ctx), "DROP TABLE "+generator)
		return errors.Join(err, dropErr)
	})
}

// WriteParquet writes the eight tables at scale factor sf into a directory, as lineitem.parquet and so on.
func WriteParquet(ctx context.Context, dir string, sf float64, progress Progress) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return generate(sf, progress, func(table tpch.Table) error {
		return parquet.Write(ctx, filepath.Join(dir, table.Name+".parquet"), table)
	})
}

// generate passes each table to store in turn.
func generate(sf float64, progress Progress, store func(tpch.Table) error) error {
	if err := tpch.CheckScale(sf); err != nil {
		return err
	}
	tables := tpch.Tables(sf)
	if progress != nil {
		var watcher sync.WaitGroup
		done := make(chan struct{})
		watcher.Go(func() { watch(tables, progress, done) })
		defer watcher.Wait()
		defer close(done)
	}
	for _, table := range tables {
		if err := store(table); err != nil {
			return fmt.Errorf("%s: %w", table.Name, err)
		}
	}
	return nil
}

func watch(tables []tpch.Table, progress Progress, done <-chan struct{}) {
	for {
		var produced, total int64
		for _, table := range tables {
			produced, total = produced+table.Produced(), total+table.Stats().Rows
		}
		progress(min(float64(produced)/float64(total), 1))
		select {
		case <-time.After(progressInterval):
		case <-done:
			return
		}
	}
}
