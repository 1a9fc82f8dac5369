package spillway

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway/spillway/internal/sql/ast"
	"github.com/spillway/spillway/internal/sql/parser"
	"github.com/spillway/spillway/session"
	"github.com/spillway/spillway/vector"
)

// SQLError is a fault in the text of a statement, with its line and column. One that names a feature that
// Spillway lacks matches [errors.ErrUnsupported].
type SQLError = ast.Error

// Session runs statements under its own variables. It stays usable after any error, and it is safe for
// concurrent use: a statement may start while the results of others are open.
//
// The arguments of a statement are the values of its ? placeholders. Each may be nil, a bool, an integer,
// a float, a string, a []byte, a time.Time (a DATETIME, in UTC), a pointer to one of these, or a
// [database/sql/driver.Valuer].
type Session struct {
	engine    *Engine
	variables *session.Session
	closed    atomic.Bool

	mu       sync.Mutex
	warnings []string
}

// Query runs one statement. A query goes on running as its result is read, so its error may come from
// [Result.Err] instead. Any other statement has finished when Query returns.
func (s *Session) Query(ctx context.Context, sql string, args ...any) (*Result, error) {
	parsed, err := guard(func() (*ast.Statement, error) { return parser.Parse(sql) })
	if err != nil {
		return nil, s.rejected(err)
	}
	params, err := parameters(args, parsed.Params)
	if err != nil {
		return nil, s.rejected(err)
	}
	return s.query(ctx, request{parsed, params})
}

func (s *Session) query(ctx context.Context, req request) (*Result, error) {
	st, out, err := s.start(ctx, req)
	if err != nil {
		return nil, err
	}
	return newResult(st, out)
}

// Exec runs statements that semicolons separate, up to the first error, and returns the number of rows
// that they wrote. It discards the rows of queries. The statements take the arguments in turn.
func (s *Session) Exec(ctx context.Context, sql string, args ...any) (rowsAffected int64, err error) {
	for req, err := range script(sql, args) {
		if err != nil {
			return rowsAffected, s.rejected(err)
		}
		st, out, err := s.start(ctx, req)
		if err != nil {
			return rowsAffected, err
		}
		if err := st.finish(out, discard); err != nil {
			return rowsAffected, err
		}
		rowsAffected += out.rowsAffected
	}
	return rowsAffected, nil
}

// Script is Exec with a result for each statement, which is closed before the next one starts. The
// sequence ends after an error, whether it yields that error or [Result.Err] has returned it.
func (s *Session) Script(ctx context.Context, sql string, args ...any) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		visit := func(result *Result) bool {
			defer result.Close()
			return yield(result, nil) && result.Err() == nil
		}
		for req, err := range script(sql, args) {
			if err != nil {
				yield(nil, s.rejected(err))
				return
			}
			result, err := s.query(ctx, req)
			if err != nil {
				yield(nil, err)
				return
			}
			if !visit(result) {
				return
			}
		}
	}
}

// Warnings returns the warnings of the last statement, as SHOW WARNINGS does.
func (s *Session) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

func (s *Session) setWarnings(warnings []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = warnings
}

// rejected notes that the last statement never started, and returns the reason.
func (s *Session) rejected(err error) error {
	s.setWarnings(nil)
	return err
}

// Close stops the session's running statements and waits for them. Closing twice is harmless.
func (s *Session) Close() {
	s.closed.Store(true)
	s.engine.stop(errSessionClosed, func(st *statement) bool { return st.session == s })
}

type variablesKey struct{}

// WithVariables returns a context under which statements have these values of variables, whatever SET
// and SET_VAR say. They add to any that ctx carries. It works through database/sql too.
func WithVariables(ctx context.Context, values map[string]string) context.Context {
	return context.WithValue(ctx, variablesKey{}, slices.Concat(requestVariables(ctx), session.Assignments(values)))
}

func requestVariables(ctx context.Context) []session.Assignment {
	assignments, _ := ctx.Value(variablesKey{}).([]session.Assignment)
	return assignments
}

// request is a statement with the values of its placeholders.
type request struct {
	*ast.Statement
	params []vector.Value
}

// script yields the statements of sql, each with its share of args, and ends after an error.
func script(sql string, args []any) iter.Seq2[request, error] {
	return func(yield func(request, error) bool) {
		// Without arguments statements are parsed as they are needed. With some, none may run
		// before it is known that there are as many as placeholders.
		var held []*ast.Statement
		placeholders := 0
		for parsed, err := range guardEach(parser.Script(sql)) {
			if err == nil && len(args) == 0 {
				_, err = parameters(nil, parsed.Params)
			}
			switch {
			case err != nil:
				yield(request{}, err)
				return
			case len(args) > 0:
				held, placeholders = append(held, parsed), placeholders+parsed.Params
			case !yield(request{Statement: parsed}, nil):
				return
			}
		}
		params, err := parameters(args, placeholders)
		if err != nil {
			yield(request{}, err)
			return
		}
		for _, parsed := range held {
			if !yield(request{parsed, params[:parsed.Params]}, nil) {
				return
			}
			params = params[parsed.Params:]
		}
	}
}

// parameters converts the arguments for that many placeholders.
func parameters(args []any, placeholders int) ([]vector.Value, error) {
	if len(args) != placeholders {
		return nil, fmt.Errorf("the number of arguments, %d, is not that of the ? placeholders, %d", len(args), placeholders)
	}
	params := make([]vector.Value, len(args))
	for i, arg := range args {
		var err error
		if params[i], err = parameter(arg); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return params, nil
}
