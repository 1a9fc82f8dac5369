package spillway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spillway/spillway/internal/compile"
	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/binder"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

// statement is one run of a statement, from [Session.start] to [statement.finish].
type statement struct {
	environment
	engine   *Engine
	warnings []string

	cancel    context.CancelCauseFunc
	stopTimer context.CancelFunc // of query_timeout, or nil
	finished  sync.WaitGroup
}

// output is what a statement gives its caller: rows that are yet to be computed, or a count.
type output struct {
	rows         *query // or nil
	rowsAffected int64
}

// query is a planned query, with the memory that it may use.
type query struct {
	*compile.Program
	fields []vector.Field
	pool   *memory.Pool
	limit  memory.Limit
}

// run passes the query's rows to emit, and then gives back its memory.
func (q *query) run(ctx context.Context, emit func(*vector.Batch) error) error {
	budget := q.pool.NewBudget(q.limit)
	defer budget.Close()
	return q.Run(ctx, budget, emit)
}

func discard(*vector.Batch) error { return nil }

// start does all of a statement but compute the rows that it returns. Unless it fails, finish must follow.
func (s *Session) start(ctx context.Context, req request) (*statement, output, error) {
	st := &statement{engine: s.engine, environment: environment{session: s, params: req.params}}
	st.ctx, st.cancel = context.WithCancelCause(ctx)
	if err := s.engine.admit(st); err != nil {
		st.cancel(err)
		return nil, output{}, err
	}
	out, err := guard(func() (output, error) {
		if err := st.configure(req.Hints); err != nil {
			return output{}, err
		}
		return st.execute(req.Body)
	})
	if _, shows := req.Body.(*ast.ShowWarnings); !shows {
		s.setWarnings(st.warnings)
	}
	if err != nil {
		st.release()
		return nil, output{}, err
	}
	return st, out, nil
}

// finish passes the statement's rows, if it has any, to emit.
func (st *statement) finish(out output, emit func(*vector.Batch) error) error {
	defer st.release()
	if out.rows == nil {
		return nil
	}
	_, err := guard(func() (struct{}, error) { return struct{}{}, out.rows.run(st.ctx, emit) })
	return err
}

func (st *statement) release() {
	st.cancel(nil)
	if st.stopTimer != nil {
		st.stopTimer()
	}
	st.engine.dismiss(st)
}

// configure fixes the statement's variables, and starts the clock of query_timeout.
func (st *statement) configure(hints []ast.Hint) error {
	st.settings = st.session.variables.Settings() // for the values of hints to refer to
	assignments := make([]session.Assignment, len(hints))
	for i, hint := range hints {
		var err error
		if assignments[i], err = st.assignment(session.SessionScope, hint.Name, hint.Value); err != nil {
			return err
		}
	}
	settings, warnings, err := st.session.variables.Snapshot(assignments, requestVariables(st.ctx))
	if err != nil {
		return err
	}
	st.settings, st.warnings = settings, warnings
	if settings.QueryTimeout > 0 {
		st.ctx, st.stopTimer = context.WithTimeoutCause(st.ctx, settings.QueryTimeout, timeoutError(settings.QueryTimeout))
	}
	return context.Cause(st.ctx)
}

// timeoutError is the end of query_timeout.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out: query_timeout is %g s", time.Duration(e).Seconds())
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

func (st *statement) execute(stmt ast.Stmt) (output, error) {
	switch stmt := stmt.(type) {
	case *ast.Query:
		rows, err := st.planQuery(stmt)
		return output{rows: rows}, err
	case *ast.Insert:
		return st.insert(stmt)
	case *ast.CreateTable:
		return st.createTable(stmt)
	case *ast.CreateView:
		return output{}, st.createView(stmt)
	case *ast.Drop:
		return output{}, st.drop(stmt)
	case *ast.Explain:
		return st.explain(stmt)
	case *ast.Set:
		return output{}, st.set(stmt)
	case *ast.ShowVariables:
		return st.showVariables(stmt)
	case *ast.ShowWarnings:
		return st.showWarnings()
	case *ast.ShowTables:
		return st.showTables()
	}
	return output{}, ast.Errorf(stmt, "%w", ast.Unsupported("this statement"))
}

func (st *statement) planQuery(q *ast.Query) (*query, error) {
	bound, err := binder.Query(st, q)
	if err != nil {
		return nil, err
	}
	return st.plan(bound)
}

func (st *statement) plan(bound *binder.Result) (*query, error) {
	program, err := compile.Prepare(st.ctx, bound.Root, bound.Columns, st.settings)
	if err != nil {
		return nil, err
	}
	pool := st.engine.memory.pool.Load()
	return &query{Program: program, fields: fieldsOf(bound), pool: pool, limit: queryLimit(st.settings, pool)}, nil
}

func fieldsOf(bound *binder.Result) []vector.Field {
	fields := make([]vector.Field, len(bound.Columns))
	for i, c := range bound.Columns {
		fields[i] = vector.Field{Name: bound.Names[i], Type: c.Type()}
	}
	return fields
}

// at gives an error, if there is one, the position of a node.
func at(node ast.Node, err error) error {
	if err == nil {
		return nil
	}
	return ast.Errorf(node, "%w", err)
}
