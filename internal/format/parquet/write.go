package parquet

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// A row group ends at whichever of these comes first.
const (
	writtenGroupRows  = 128 << 10
	writtenGroupBytes = 16 << 20
)

// Write stores the rows of t at path, holding one row group in memory at a time.
// The file replaces any that is there, and appears whole or not at all.
func Write(ctx context.Context, path string, t source.Table) error {
	if len(t.Fields()) == 0 {
		return fileError(path, errors.New("there are no columns to write"))
	}
	// No extension, so that a pattern for the finished files does not match it.
	temporary := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fileError(path, errors.Unwrap(err))
	}
	err = newWriter(f, t.Fields()).writeAll(ctx, t)
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}

type writer struct {
	out    *bufio.Writer
	offset int64
	meta   format.FileMetaData
	group  *vector.BatchBuilder
	chunkEncoder
}

func newWriter(f *os.File, fields []vector.Field) *writer {
	w := &writer{out: bufio.NewWriter(f), meta: format.FileMetaData{Version: 1, CreatedBy: "Spillway", RowGroups: []format.RowGroup{}}}
	w.meta.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	types := make([]vector.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
		w.meta.Schema = append(w.meta.Schema, schemaElement(field))
		w.meta.ColumnOrders = append(w.meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	w.group = vector.NewBatchBuilder(types, nil)
	return w
}

// writtenTypes gives how each kind but Decimal is stored. The old annotations
// for times are left out, because they would claim an instant in UTC.
var writtenTypes = map[vector.Kind]struct {
	physical  format.Type
	logical   format.LogicalTypeValue
	converted thrift.Null[deprecated.ConvertedType]
}{
	vector.Null:      {physical: format.Int32, logical: &format.NullType{}},
	vector.Boolean:   {physical: format.Boolean},
	vector.TinyInt:   {format.Int32, convertedTypes[deprecated.Int8], thrift.New(deprecated.Int8)},
	vector.SmallInt:  {format.Int32, convertedTypes[deprecated.Int16], thrift.New(deprecated.Int16)},
	vector.Int:       {physical: format.Int32},
	vector.BigInt:    {physical: format.Int64},
	vector.Float:     {physical: format.Float},
	vector.Double:    {physical: format.Double},
	vector.Date:      {format.Int32, &format.DateType{}, thrift.New(deprecated.Date)},
	vector.Time:      {physical: format.Int64, logical: &format.TimeType{Unit: micros}},
	vector.Datetime:  {physical: format.Int64, logical: &format.TimestampType{Unit: micros}},
	vector.Varchar:   {format.ByteArray, &format.StringType{}, thrift.New(deprecated.UTF8)},
	vector.Varbinary: {physical: format.ByteArray},
}

func schemaElement(field vector.Field) format.SchemaElement {
	e := format.SchemaElement{Name: field.Name, RepetitionType: thrift.New(format.Optional)}
	if field.Type.Kind != vector.Decimal {
		t := writtenTypes[field.Type.Kind]
		e.Type, e.LogicalType.Value, e.ConvertedType = thrift.New(t.physical), t.logical, t.converted
		return e
	}
	precision, scale := int32(field.Type.Precision), int32(field.Type.Scale)
	e.LogicalType.Value, e.ConvertedType = &format.DecimalType{Precision: precision, Scale: scale}, thrift.New(deprecated.Decimal)
	e.Precision, e.Scale = thrift.New(precision), thrift.New(scale)
	switch {
	case precision <= 9:
		e.Type = thrift.New(format.Int32)
	case precision <= 18:
		e.Type = thrift.New(format.Int64)
	default:
		e.Type, e.TypeLength = thrift.New(format.FixedLenByteArray), thrift.New(int32(vector.WideWidth))
	}
	return e
}

func (w *writer) writeAll(ctx context.Context, t source.Table) error {
	if err := w.write([]byte(magic)); err != nil {
		return err
	}
	if err := source.Each(ctx, t, nil, w.append); err != nil {
		return err
	}
	if err := w.writeGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(&compact, &w.meta)
	if err != nil {
		return err
	}
	if err := w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *writer) write(data []byte) error {
	n, err := w.out.Write(data)
	w.offset += int64(n)
	return err
}

func (w *writer) append(b *vector.Batch) error {
	for from := 0; from < b.Len; {
		to := min(from+min(source.ZoneRows/4, writtenGroupRows-w.group.Len()), b.Len)
		w.group.AppendRange(b, from, to)
		if from = to; w.group.Len() == writtenGroupRows || w.group.Size() >= writtenGroupBytes {
			if err := w.writeGroup(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) writeGroup() error {
	if w.group.Len() == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(w.group.Len()), FileOffset: w.offset, Ordinal: int16(len(w.meta.RowGroups))}
	for i, v := range w.group.Batch().Cols {
		e := &w.meta.Schema[1+i]
		meta, pages, err := w.encode(v, e.Type.V, w.offset)
		if err != nil {
			return err
		}
		if err := w.write(pages); err != nil {
			return err
		}
		meta.PathInSchema = []string{e.Name}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	w.meta.RowGroups = append(w.meta.RowGroups, group)
	w.meta.NumRows += group.NumRows
	w.group.Reset()
	return nil
}
