package main

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/spillway/spillway"
	"github.com/spillway/spillway/internal/format/arrowconv"
	"github.com/spillway/spillway/vector"
)

// A printer writes one result. It writes nothing before its first row or its end, so that a query
// that fails at once leaves no output.
type printer interface {
	row(cells []vector.Value) error
	end() error
}

var formats = map[string]func(out *bufio.Writer, columns []string) printer{
	"table": newTablePrinter,
	"csv":   newCSVPrinter,
	"json":  newJSONPrinter,
}

func columnNames(result *spillway.Result) []string {
	var names []string
	for _, field := range result.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

func printResult(p printer, result *spillway.Result) error {
	cells := make([]vector.Value, result.Schema().NumFields())
	for result.Next() {
		record := result.Record()
		for row := range int(record.NumRows()) {
			for i, column := range record.Columns() {
				cells[i] = arrowconv.Value(column, row)
			}
			if err := p.row(cells); err != nil {
				return err
			}
		}
	}
	if err := result.Err(); err != nil {
		return err
	}
	return p.end()
}

// appendText spells a value as CAST does, but binary strings in hexadecimal.
func appendText(dst []byte, v vector.Value) []byte {
	if v.Type.Kind == vector.Varbinary && !v.Null {
		return hex.AppendEncode(append(dst, "0x"...), []byte(v.Str))
	}
	return v.AppendText(dst)
}

// tablePrinter holds all rows, since the widths of the columns depend on them.
type tablePrinter struct {
	out   *bufio.Writer
	table table.Writer
}

func newTablePrinter(out *bufio.Writer, columns []string) printer {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	header := make(table.Row, len(columns))
	for i, name := range columns {
		header[i] = name
	}
	t.AppendHeader(header)
	return &tablePrinter{out: out, table: t}
}

func (p *tablePrinter) row(cells []vector.Value) error {
	if p.table.Length() == 0 {
		var numbers []table.ColumnConfig
		for i, cell := range cells {
			if cell.Type.IsNumeric() {
				numbers = append(numbers, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
			}
		}
		p.table.SetColumnConfigs(numbers)
	}
	row := make(table.Row, len(cells))
	for i, cell := range cells {
		row[i] = string(appendText(nil, cell))
	}
	p.table.AppendRow(row)
	return nil
}

func (p *tablePrinter) end() error {
	_, err := fmt.Fprintln(p.out, p.table.Render())
	return err
}

// csvPrinter writes NULL as nothing and the empty string as "", which encoding/csv can't tell apart.
type csvPrinter struct {
	out     *bufio.Writer
	pending []byte // the header, until it is written, and then room for a line
}

func newCSVPrinter(out *bufio.Writer, columns []string) printer {
	header := make([]vector.Value, len(columns))
	for i, name := range columns {
		header[i] = vector.StringValue(name)
	}
	return &csvPrinter{out: out, pending: appendCSV(nil, header)}
}

func (p *csvPrinter) row(cells []vector.Value) error {
	line := appendCSV(p.pending, cells)
	p.pending = line[:0]
	_, err := p.out.Write(line)
	return err
}

func (p *csvPrinter) end() error {
	_, err := p.out.Write(p.pending)
	return err
}

func appendCSV(dst []byte, cells []vector.Value) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case cell.Null:
		case cell.Type.Kind == vector.Varchar && (cell.Str == "" || strings.ContainsAny(cell.Str, ",\"\r\n")):
			dst = append(append(append(dst, '"'), strings.ReplaceAll(cell.Str, `"`, `""`)...), '"')
		default:
			dst = appendText(dst, cell)
		}
	}
	return append(dst, '\n')
}

// jsonPrinter writes an array of objects, one a line.
type jsonPrinter struct {
	out     *bufio.Writer
	keys    [][]byte // each quoted, with its colon
	started bool
}

func newJSONPrinter(out *bufio.Writer, columns []string) printer {
	p := &jsonPrinter{out: out}
	for _, name := range columns {
		p.keys = append(p.keys, append(appendJSON(nil, vector.StringValue(name)), ':'))
	}
	return p
}

func (p *jsonPrinter) row(cells []vector.Value) error {
	opening := "[\n{"
	if p.started {
		opening = ",\n{"
	}
	p.started = true
	line := append(p.out.AvailableBuffer(), opening...)
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendJSON(append(line, p.keys[i]...), cell)
	}
	_, err := p.out.Write(append(line, '}'))
	return err
}

func (p *jsonPrinter) end() error {
	closing := "[]\n"
	if p.started {
		closing = "\n]\n"
	}
	_, err := p.out.WriteString(closing)
	return err
}

// appendJSON gives decimals all their digits. Dates, times, NaN and the infinities are strings, and
// binary strings are in base64.
func appendJSON(dst []byte, v vector.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case v.Type.Kind == vector.Boolean:
		return strconv.AppendBool(dst, v.Int() != 0)
	case v.Type.Kind == vector.Varchar:
		quoted, _ := json.Marshal(v.Str) // any string can be marshalled
		return append(dst, quoted...)
	case v.Type.Kind == vector.Varbinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(v.Str)), '"')
	case !v.Type.IsNumeric(), v.Type.IsFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return append(v.AppendText(append(dst, '"')), '"')
	}
	return v.AppendText(dst)
}
