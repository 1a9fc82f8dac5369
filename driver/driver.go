// Package driver registers Spillway with database/sql, under the name "spillway".
//
//	import _ "github.com/spillway/spillway/driver"
//
//	db, err := sql.Open("spillway", "?query_mem_limit=256MB")
//
// One sql.DB is one engine, and one connection is one session. The data source name is
// DIR?name=value&…, where each part may be left out: with no DIR the tables are in memory, and
// the variables are the engine's global values.
//
// SET stays with its connection, and a sql.DB has many. Set variables in the data source name, with
// [spillway.WithVariables] on a context, or on a sql.Conn.
//
// Exec takes several statements, and Query one. Values scan as these Go types:
//
//	BOOLEAN            bool
//	TINYINT to BIGINT  int64
//	FLOAT, DOUBLE      float64
//	DECIMAL            string, exact
//	VARCHAR, TIME      string
//	VARBINARY          []byte
//	DATE, DATETIME     time.Time, in UTC
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"strings"

	"github.com/spillway/spillway"
)

func init() { sql.Register("spillway", Driver{}) }

// Driver opens an engine for each data source name that it is given.
type Driver struct{}

// OpenConnector opens an engine, which closes with the sql.DB.
func (Driver) OpenConnector(dsn string) (driver.Connector, error) {
	engine, err := openEngine(dsn)
	if err != nil {
		return nil, err
	}
	return owningConnector{connector{engine}}, nil
}

// Open returns a connection to an engine of its own. Package sql uses OpenConnector instead.
func (Driver) Open(dsn string) (driver.Conn, error) {
	engine, err := openEngine(dsn)
	if err != nil {
		return nil, err
	}
	return &conn{session: engine.NewSession(), owned: engine}, nil
}

func openEngine(dsn string) (*spillway.Engine, error) {
	dir, query, _ := strings.Cut(dsn, "?")
	variables, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the data source name must be DIR?name=value&…: %w", err)
	}
	options := []spillway.Option{spillway.DataDir(dir)}
	for name, values := range variables {
		options = append(options, spillway.Variable(name, values[len(values)-1]))
	}
	return spillway.Open(options...)
}

// NewConnector returns a connector, for sql.OpenDB, to an engine that the caller also uses directly.
// Closing the sql.DB leaves the engine open.
func NewConnector(engine *spillway.Engine) driver.Connector { return connector{engine} }

type connector struct{ engine *spillway.Engine }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return &conn{session: c.engine.NewSession()}, nil
}

func (connector) Driver() driver.Driver { return Driver{} }

// owningConnector is an io.Closer, which sql.DB closes.
type owningConnector struct{ connector }

func (c owningConnector) Close() error { return c.engine.Close() }
