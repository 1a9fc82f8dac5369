// Package parquet reads and writes Parquet files whose columns are flat.
//
// parquet-go supplies the format's structures, Thrift and bit unpacking. Pages
// are walked and decoded here, because a page's declared sizes must be checked
// and charged to the query before anything is allocated, and a page that no one
// asks for should cost no more than its header.
//
// Nothing in a file is trusted. Its statistics skip row groups and feed
// estimates, but a vector's bounds always come from the decoded values.
package parquet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

type table struct {
	fields   []vector.Field
	refusals []error // why each field cannot be read, or nil
	files    []*file
	groups   []rowGroup
	rows     int64
	stats    func() *source.Stats
}

// rowGroup is a row group that has rows.
type rowGroup struct {
	file   *file
	leaves []*leaf // the file's column for each of the table's fields
	*groupMeta
}

func (g *rowGroup) chunk(field int) *chunkMeta { return &g.Columns[g.leaves[field].index].Meta }

// Open reads the footer of a file, or of each file that a pattern matches, in
// order of name. It leaves no file open, and a scan fails if one has changed.
//
// The first file gives the fields, and the others are matched to it by name. A
// column that cannot be read, being nested, say, or absent from a file, is still
// a field: only a scan that requests it fails.
func Open(ctx context.Context, pathOrGlob string) (source.Table, error) {
	paths, err := expand(pathOrGlob)
	if err != nil {
		return nil, err
	}
	t := &table{}
	for _, path := range paths {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if err := t.addFile(path); err != nil {
			return nil, fileError(path, err)
		}
	}
	t.stats = sync.OnceValue(t.estimate)
	return t, nil
}

func fileError(path string, err error) error { return fmt.Errorf("parquet file %s: %w", path, err) }

func columnError(path, column string, err error) error {
	return fileError(path, fmt.Errorf("column %q: %w", column, err))
}

func expand(pattern string) ([]string, error) {
	if _, err := os.Stat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}, nil
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	})
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	return paths, nil
}

func (t *table) addFile(path string) error {
	f, meta, err := readFooter(path)
	if err != nil {
		return err
	}
	leaves, columns, err := readSchema(meta.Schema)
	if err != nil {
		return err
	}
	if t.files == nil {
		t.refusals = make([]error, len(leaves))
		for _, l := range leaves {
			t.fields = append(t.fields, l.Field)
		}
	}
	t.files = append(t.files, f)
	matched := t.match(path, leaves)
	for i := range meta.RowGroups {
		g := &meta.RowGroups[i]
		if err := g.check(leaves, columns); err != nil {
			return err
		}
		if t.rows += g.NumRows; t.rows < 0 {
			return damaged("it claims too many rows")
		}
		if g.NumRows > 0 {
			t.groups = append(t.groups, rowGroup{f, matched, g})
		}
	}
	return nil
}

// match finds each field among a file's columns, widening its type or refusing it as need be.
func (t *table) match(path string, leaves []*leaf) []*leaf {
	byName := make(map[string]*leaf, len(leaves))
	for _, l := range slices.Backward(leaves) {
		byName[strings.ToLower(l.Name)] = l
	}
	matched := make([]*leaf, len(t.fields))
	for i := range t.fields {
		field := &t.fields[i]
		l := byName[strings.ToLower(field.Name)]
		if i < len(leaves) && leaves[i].Name == field.Name {
			l = leaves[i] // names may repeat
		}
		if matched[i] = l; t.refusals[i] == nil {
			if err := widen(field, l); err != nil {
				t.refusals[i] = columnError(path, field.Name, err)
			}
		}
	}
	return matched
}

// widen gives field a type that also holds l's values, if there is one that stores both alike.
func widen(field *vector.Field, l *leaf) error {
	if l == nil {
		return errMissingColumn
	}
	a, b := field.Type, l.Type
	switch {
	case l.refusal != nil:
		return l.refusal
	case a.IsInteger() && b.IsInteger(), a.IsFloat() && b.IsFloat(), a.IsString() && b.IsString():
		field.Type.Kind = max(a.Kind, b.Kind)
	case a.Kind == b.Kind && a.Scale == b.Scale:
		field.Type.Precision = max(a.Precision, b.Precision)
	default:
		return fmt.Errorf("it is %s here, but %s in earlier files", b, a)
	}
	return nil
}

func (t *table) Fields() []vector.Field { return t.fields }

func (t *table) Stats() *source.Stats { return t.stats() }
