package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// dataset is a folder with a Parquet file for each table, and a DuckDB database of the same tables.
type dataset string

func (d dataset) database() string { return filepath.Join(string(d), "tables.duckdb") }

func (d dataset) parquet(table string) string { return filepath.Join(string(d), table+".parquet") }

func (d dataset) tables() (names []string, err error) {
	files, err := os.ReadDir(string(d))
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".parquet"); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// recipe names the script with which DuckDB makes a dataset's tables.
type recipe string

// dataset returns the recipe's data from the cache, making it if need be. A
// folder gets its name only when complete, and a changed script gets a new one.
func (r recipe) dataset(ctx context.Context, cache string, scale float64, progress io.Writer) (_ dataset, err error) {
	sql, err := script(string(r)+".sql", scale)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, fmt.Sprintf("%s-sf%g-%08x", r, scale, crc32.ChecksumIEEE([]byte(sql))))
	if exists(dir) {
		return dataset(dir), nil
	}

	_, _ = fmt.Fprintln(progress, "making", dir)
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()
	if err := dataset(draft).make(ctx, sql, progress); err != nil {
		return "", err
	}
	// Another run may have made the same data meanwhile.
	if err := os.Rename(draft, dir); err != nil && !exists(dir) {
		return "", err
	}
	return dataset(dir), nil
}

func (d dataset) make(ctx context.Context, script string, progress io.Writer) (err error) {
	duck, err := connectDuckDB(ctx, d.database())
	if err != nil {
		return err
	}
	defer closeInto(&err, duck)
	start := time.Now()
	if err := duck.exec(ctx, script, "CHECKPOINT"); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(progress, "DuckDB made and stored the tables in %.2f s\n", time.Since(start).Seconds())
	tables, err := duck.query(ctx, "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()")
	if err != nil {
		return err
	}
	for _, row := range tables.rows {
		table := fmt.Sprint(row[0])
		if err := duck.exec(ctx, fmt.Sprintf("COPY %s TO %s", table, quote(d.parquet(table)))); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// quote returns a path as a string literal that means the same in both dialects.
func quote(path string) string {
	return "'" + strings.ReplaceAll(filepath.ToSlash(path), "'", "''") + "'"
}
