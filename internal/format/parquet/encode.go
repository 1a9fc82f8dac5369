package parquet

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/vector"
)

const (
	writtenPageRows  = 32 << 10
	writtenPageBytes = 512 << 10
	// Integers that span no more than this are counted, to see if a dictionary pays.
	maxIndexedSpan = 1 << 16
)

// chunkEncoder turns a vector into a column chunk. It keeps to what every
// reader knows: version 1 pages, PLAIN or dictionary encoding, and Snappy.
type chunkEncoder struct {
	meta                     format.ColumnMetaData
	pages                    []byte
	body, runs, compressed   []byte
	indexOf, indices         []uint32
	present                  vector.Mask
	slice, dense, used, wide vector.Buffer
	ints                     vector.Buffer
}

// encode returns the chunk's metadata, were it to start at offset, and its pages, which are valid until the next call.
func (e *chunkEncoder) encode(v *vector.Vector, physical format.Type, offset int64) (format.ColumnMetaData, []byte, error) {
	e.pages = e.pages[:0]
	e.meta = format.ColumnMetaData{Type: physical, Codec: format.Snappy, NumValues: int64(v.Len), Encoding: []format.Encoding{format.Plain, format.RLE}}
	values := e.withoutNulls(v)
	e.meta.Statistics.NullCount = int64(v.Len - values.Len)
	e.describe(values)

	encoding, rowBytes := format.Plain, v.Size()/v.Len+1
	if entries := e.distinct(values); entries != nil {
		encoding = format.RLEDictionary
		e.meta.Encoding, e.meta.DictionaryPageOffset, e.meta.Statistics.DistinctCount = append(e.meta.Encoding, encoding), offset, int64(entries.Len)
		e.body = e.appendPlain(e.body[:0], entries)
		header := format.DictionaryPageHeader{NumValues: int32(entries.Len), Encoding: format.Plain}
		if err := e.addPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}); err != nil {
			return e.meta, nil, err
		}
	}
	e.meta.DataPageOffset = offset + int64(len(e.pages))
	step := min(writtenPageBytes/rowBytes+1, writtenPageRows)
	for from := 0; from < v.Len; from += step {
		if err := e.addDataPage(e.slice.Slice(v, from, min(from+step, v.Len)), encoding, v.Min); err != nil {
			return e.meta, nil, err
		}
	}
	e.meta.TotalCompressedSize = int64(len(e.pages))
	return e.meta, e.pages, nil
}

// withoutNulls returns v's values, and sets e.present to their rows.
func (e *chunkEncoder) withoutNulls(v *vector.Vector) *vector.Vector {
	e.present = memory.Resize(nil, e.present, vector.MaskWords(v.Len))
	e.present.Fill(v.Len)
	if !v.Nulls.Any() {
		return v
	}
	e.present.AndNot(v.Nulls)
	return e.dense.Compress(v, e.present, e.present.Count())
}

// describe records the least and greatest of numbers, unless one is NaN.
func (e *chunkEncoder) describe(values *vector.Vector) {
	if values.Len == 0 || !values.IsNarrow() {
		return
	}
	least, greatest := kernel.MinMax(e.ints.Int64s(values))
	if values.Type.IsFloat() {
		if greatest == nan {
			return
		}
		e.meta.Statistics.NaNCount = thrift.New(int64(0))
	}
	plain := func(x int64) []byte { return e.appendPlain(nil, e.used.Constant(vector.IntValue(values.Type, x), 1)) }
	e.meta.Statistics.MinValue, e.meta.Statistics.MaxValue = plain(least), plain(greatest)
}

// distinct returns the entries of a dictionary for values, if they should have
// one, and sets e.indexOf to the entry for each offset from their Min.
func (e *chunkEncoder) distinct(values *vector.Vector) *vector.Vector {
	fewIntegers := values.IsNarrow() && values.Span() < maxIndexedSpan && values.Type.Kind != vector.Boolean
	if values.Len == 0 || values.Dict == nil && !fewIntegers {
		return nil
	}
	e.indexOf = memory.Resize(nil, e.indexOf, int(values.Span())+1)
	clear(e.indexOf)
	for _, x := range e.ints.Int64s(values) {
		e.indexOf[x-values.Min] = 1
	}
	n := int(kernel.Sum(e.indexOf))
	if values.Dict == nil && n > values.Len/2 {
		return nil
	}
	entries, ints := e.used.NewInts(values.Type, n)
	entries.Bounds, entries.Dict, ints = values.Bounds, values.Dict, ints[:0]
	for offset, seen := range e.indexOf {
		if seen != 0 {
			e.indexOf[offset], ints = uint32(len(ints)), append(ints, values.Min+int64(offset))
		}
	}
	return entries
}

func (e *chunkEncoder) addDataPage(v *vector.Vector, encoding format.Encoding, origin int64) (err error) {
	values := e.withoutNulls(v)
	if values.Len == v.Len {
		e.runs = append(binary.AppendUvarint(e.runs[:0], uint64(v.Len)<<1), 1)
	} else {
		groups := (v.Len + 7) / 8
		e.runs = append(binary.AppendUvarint(e.runs[:0], uint64(groups)<<1|1), memory.Cast[byte](e.present)[:groups]...)
	}
	e.body = append(binary.LittleEndian.AppendUint32(e.body[:0], uint32(len(e.runs))), e.runs...)
	if encoding == format.Plain {
		e.body = e.appendPlain(e.body, values)
	} else {
		e.indices = memory.Resize(nil, e.indices, values.Len)
		values.OffsetsInto(e.indices, origin)
		kernel.Gather(e.indices, e.indexOf, e.indices)
		if e.runs, err = new(rle.DictionaryEncoding).EncodeInt32(e.runs, memory.Cast[int32](e.indices)); err != nil {
			return err
		}
		e.body = append(e.body, e.runs...)
	}
	header := format.DataPageHeader{NumValues: int32(v.Len), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	header.Statistics.NullCount = int64(v.Len - values.Len)
	return e.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
}

// addPage compresses e.body and appends it to the chunk.
func (e *chunkEncoder) addPage(header format.PageHeader) error {
	if len(e.body) > maxPageBytes {
		return errors.New("a few thousand rows hold more than 1 GB, which is too much for a Parquet page")
	}
	e.compressed = s2.EncodeSnappy(e.compressed[:cap(e.compressed)], e.body)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.body)), int32(len(e.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	encoded, err := thrift.Marshal(&compact, &header)
	e.pages = append(append(e.pages, encoded...), e.compressed...)
	e.meta.TotalUncompressedSize += int64(len(encoded) + len(e.body))
	return err
}

// appendPlain appends values, none of them NULL, in the chunk's physical type.
func (e *chunkEncoder) appendPlain(dst []byte, values *vector.Vector) []byte {
	little := binary.LittleEndian
	switch e.meta.Type {
	case format.ByteArray:
		for i := range values.Len {
			s := values.Str(i)
			dst = append(little.AppendUint32(dst, uint32(len(s))), s...)
		}
	case format.FixedLenByteArray:
		for _, x := range e.wide.Int128s(values) {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	case format.Boolean:
		for group := range slices.Chunk(e.int64s(values), 8) {
			var bits byte
			for i, x := range group {
				bits |= byte(x) << i
			}
			dst = append(dst, bits)
		}
	case format.Int32:
		for _, x := range e.int64s(values) {
			dst = little.AppendUint32(dst, uint32(x))
		}
	case format.Int64:
		dst = append(dst, memory.Cast[byte](e.int64s(values))...)
	case format.Float:
		for _, x := range e.int64s(values) {
			dst = little.AppendUint32(dst, math.Float32bits(float32(vector.DecodeFloat(x))))
		}
	case format.Double:
		for _, x := range e.int64s(values) {
			dst = little.AppendUint64(dst, math.Float64bits(vector.DecodeFloat(x)))
		}
	}
	return dst
}

// int64s returns values whose type fits in 64 bits, though their vector may be wide.
func (e *chunkEncoder) int64s(values *vector.Vector) []int64 {
	if !values.IsWide() {
		return e.ints.Int64s(values)
	}
	_, ints := e.ints.NewInts(values.Type, values.Len)
	for i := range ints {
		ints[i] = int64(values.Int128(i).Lo)
	}
	return ints
}
