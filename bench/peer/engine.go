package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/driver"
)

// engine is one session of DuckDB or of Spillway.
type engine struct {
	db       *sql.DB
	conn     *sql.Conn
	tempDir  string           // DuckDB's
	spillway *spillway.Engine // or nil

	// Statements that limit memory to %d bytes, and that lift the limit.
	setLimit, liftLimit string
}

func connectDuckDB(ctx context.Context, dsn string) (*engine, error) {
	db, err := sql.Open("duckdb", dsn)
	if err != nil {
		return nil, err
	}
	return connect(ctx, db)
}

func connect(ctx context.Context, db *sql.DB) (*engine, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &engine{db: db, conn: conn}, nil
}

// openDuckDB opens the dataset's database, or else its Parquet files in place.
// DuckDB gets as many threads as Go has, and Spillway's order of NULLs.
func openDuckDB(ctx context.Context, data dataset, inPlace bool) (*engine, error) {
	dsn := data.database() + "?access_mode=read_only"
	if inPlace {
		dsn = ""
	}
	e, err := connectDuckDB(ctx, dsn)
	if err != nil {
		return nil, err
	}
	e.setLimit, e.liftLimit = "SET memory_limit = '%dB'", "RESET memory_limit"
	// The system's temporary folder may be in RAM.
	e.tempDir, err = os.MkdirTemp(filepath.Dir(string(data)), "spill-")
	if err == nil {
		err = e.exec(ctx,
			"SET temp_directory = "+quote(e.tempDir),
			"SET default_null_order = 'nulls_first_on_asc_last_on_desc'",
			fmt.Sprint("SET threads = ", runtime.GOMAXPROCS(0)))
	}
	if err == nil && inPlace {
		err = e.define(ctx, "VIEW", data)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// openSpillway loads the dataset's Parquet files, or else opens them in place.
func openSpillway(ctx context.Context, data dataset, inPlace bool, variables url.Values) (*engine, error) {
	var options []spillway.Option
	for name := range variables {
		options = append(options, spillway.Variable(name, variables.Get(name)))
	}
	ours, err := spillway.Open(options...)
	if err != nil {
		return nil, err
	}
	e, err := connect(ctx, sql.OpenDB(driver.NewConnector(ours)))
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	e.spillway = ours
	e.setLimit, e.liftLimit = "SET query_mem_limit = %d", "SET query_mem_limit = 0"
	kind := "TABLE"
	if inPlace {
		kind = "VIEW"
	}
	if err := e.define(ctx, kind, data); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// define creates a TABLE or a VIEW for each of the dataset's Parquet files.
func (e *engine) define(ctx context.Context, kind string, data dataset) error {
	tables, err := data.tables()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := e.exec(ctx, fmt.Sprintf("CREATE %s %s AS SELECT * FROM read_parquet(%s)", kind, table, quote(data.parquet(table)))); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) Close() error {
	err := errors.Join(e.conn.Close(), e.db.Close(), os.RemoveAll(e.tempDir))
	if e.spillway != nil {
		closeInto(&err, e.spillway)
	}
	return err
}

func (e *engine) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := e.conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.80s: %w", statement, err)
		}
	}
	return nil
}

// within calls f while the engine is limited to so many bytes. With 0 it changes nothing.
func (e *engine) within(ctx context.Context, bytes int64, f func() error) error {
	if bytes == 0 {
		return f()
	}
	if err := e.exec(ctx, fmt.Sprintf(e.setLimit, bytes)); err != nil {
		return err
	}
	return errors.Join(f(), e.exec(ctx, e.liftLimit))
}

// answer is a query's result, with values as the driver gave them.
type answer struct {
	columns []string
	rows    [][]any
}

func (e *engine) query(ctx context.Context, sql string) (a answer, err error) {
	rows, err := e.conn.QueryContext(ctx, sql)
	if err != nil {
		return a, err
	}
	defer closeInto(&err, rows)
	if a.columns, err = rows.Columns(); err != nil {
		return a, err
	}
	targets := make([]any, len(a.columns))
	for rows.Next() {
		row := make([]any, len(targets))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return a, err
		}
		a.rows = append(a.rows, row)
	}
	return a, rows.Err()
}
