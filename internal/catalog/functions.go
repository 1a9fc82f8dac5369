package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spillway/spillway/internal/format/parquet"
	"github.com/spillway/spillway/internal/suggest"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

var functions = map[string]func(context.Context, []vector.Value) (source.Table, error){
	"generate_series": generateSeries,
	"read_parquet":    readParquet,
}

// OpenFunction opens a call of a table function, whose name is in lower case.
func OpenFunction(ctx context.Context, name string, args []vector.Value) (source.Table, error) {
	open, ok := functions[name]
	if name == "read_csv" || name == "read_json" {
		return nil, fmt.Errorf("%s is not supported; Parquet is the only format of files", name)
	}
	if !ok {
		return nil, fmt.Errorf("unknown table function %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(functions))))
	}
	return open(ctx, args)
}

// OpenFile opens the files that match a path or a glob, in the format that its extension names.
func OpenFile(ctx context.Context, path string) (source.Table, error) {
	if !strings.EqualFold(filepath.Ext(path), ".parquet") {
		return nil, fmt.Errorf("can't tell the format of %q, which doesn't end in .parquet; if it is Parquet, use read_parquet", path)
	}
	return parquet.Open(ctx, path)
}

func readParquet(ctx context.Context, args []vector.Value) (source.Table, error) {
	if len(args) != 1 || args[0].Null || !args[0].Type.IsString() {
		return nil, errors.New("read_parquet takes one string: a path or a glob")
	}
	return parquet.Open(ctx, args[0].Str)
}

var errSeriesArguments = errors.New("generate_series takes two or three integers: the first value, the last, and a step")

// generateSeries has no rows if an argument is NULL.
func generateSeries(_ context.Context, args []vector.Value) (source.Table, error) {
	if len(args) < 2 || len(args) > 3 {
		return nil, errSeriesArguments
	}
	ints := [3]int64{2: 1}
	for i, arg := range args {
		x, fits := arg.Num.Int64()
		whole := arg.Type.IsInteger() || arg.Type.Kind == vector.Decimal && arg.Type.Scale == 0
		switch {
		case arg.Null:
			return source.Series(1, 0, 1), nil
		case !whole || !fits:
			return nil, errSeriesArguments
		}
		ints[i] = x
	}
	if ints[2] == 0 {
		return nil, errors.New("the step of generate_series can't be 0")
	}
	return source.Series(ints[0], ints[1], ints[2]), nil
}
