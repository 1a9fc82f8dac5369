// Package ast is the syntax tree of Spillway's SQL: what was written, with no name or type resolved.
//
// Names keep the case in which they were written, without their quotes. Parentheses leave no node.
// Trees from the parser have a bounded depth, so passes over them may recurse.
package ast

import (
	"errors"
	"fmt"
)

// Pos is a place in SQL text. Lines and columns count from 1, columns in characters.
// Every node embeds its Pos.
type Pos struct {
	Line, Column int32
}

// Position returns p, which makes a [Node] of whatever embeds it.
func (p Pos) Position() Pos { return p }

// Node is a piece of SQL that an error can point at.
type Node interface {
	Position() Pos
}

// Error is a fault in SQL text, and where it is.
type Error struct {
	Line, Column int
	Err          error
}

// Errorf returns an [*Error] at the given node, with a cause formatted as by [fmt.Errorf].
func Errorf(at Node, format string, args ...any) error {
	p := at.Position()
	return &Error{Line: int(p.Line), Column: int(p.Column), Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Unsupported is the error for the feature that it names. It matches [errors.ErrUnsupported].
type Unsupported string

func (u Unsupported) Error() string { return string(u) + " is not supported" }

func (Unsupported) Unwrap() error { return errors.ErrUnsupported }

// Ident is one name. An optional name that is absent has an empty Name; the parser refuses empty names.
type Ident struct {
	Pos
	Name string
}

// TableName is [Schema.]Name, of a table, a view or a common table expression.
type TableName struct {
	Pos
	Schema, Name string
}
