package scan

import (
	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/vector"
)

// Values is the source of rows that are written in the statement.
type Values struct {
	Rows  [][]expr.Expr
	Types []vector.Type
}

// Open implements exec.Source.
func (s *Values) Open(*exec.Local) (int, error) { return min(len(s.Rows), 1), nil }

// Close implements exec.Source.
func (s *Values) Close() {}

// NewReader implements exec.Source.
func (s *Values) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	cols := make([]*vector.Builder, len(s.Types))
	for c, t := range s.Types {
		cols[c] = vector.NewBuilder(t, l.Account)
	}
	out := &vector.Batch{Cols: make([]*vector.Vector, len(cols))}
	return func(int) error {
		for rest := s.Rows; len(rest) > 0; rest = rest[out.Len:] {
			out.Len = min(len(rest), l.BatchSize())
			for c, col := range cols {
				col.Reset()
				for _, row := range rest[:out.Len] {
					if err := appendCell(l, col, row[c]); err != nil {
						return err
					}
				}
				out.Cols[c] = col.Vector()
			}
			if err := emit(out); err != nil {
				return err
			}
		}
		return nil
	}
}

func appendCell(l *exec.Local, col *vector.Builder, cell expr.Expr) error {
	if literal, ok := cell.(*expr.Literal); ok {
		col.AppendValue(literal.Value)
		return nil
	}
	l, done := l.Scope()
	defer done()
	result, err := expr.NewProjection([]expr.Expr{cell}, nil, l.Env()).Eval(&vector.Batch{Len: 1})
	if err == nil {
		col.Append(result.Cols[0])
	}
	return err
}
