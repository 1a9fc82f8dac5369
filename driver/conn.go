package driver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/parser"
)

var errTransactions = fmt.Errorf("%w; each statement is atomic by itself", ast.Unsupported("a transaction"))

type conn struct {
	session *spillway.Session
	owned   *spillway.Engine // closes with the connection, if not nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	result, err := c.session.Query(ctx, query, positional(args)...)
	if err != nil {
		return nil, err
	}
	return newRows(result)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	n, err := c.session.Exec(ctx, query, positional(args)...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(n), nil
}

// CheckNamedValue leaves values as they are, for the session to convert.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	if arg.Name != "" {
		return errors.New("named parameters are not supported; use ?")
	}
	return nil
}

func positional(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

// Prepare checks the syntax. Names are resolved and a plan is made at each run, for its parameters.
func (c *conn) Prepare(query string) (driver.Stmt, error) {
	prepared := &stmt{conn: c, query: query}
	for parsed, err := range parser.Script(query) {
		if err != nil {
			return nil, err
		}
		prepared.params += parsed.Params
	}
	return prepared, nil
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.session.Exec(ctx, "SELECT 1")
	return err
}

func (c *conn) Begin() (driver.Tx, error) { return nil, errTransactions }

func (c *conn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) {
	return nil, errTransactions
}

func (c *conn) Close() error {
	c.session.Close()
	if c.owned != nil {
		return c.owned.Close()
	}
	return nil
}

type stmt struct {
	conn   *conn
	query  string
	params int
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s *stmt) NumInput() int { return s.params }

func (s *stmt) Close() error { return nil }

func numbered(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return args
}
