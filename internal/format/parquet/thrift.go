package parquet

import "github.com/parquet-go/parquet-go/encoding/thrift"

const (
	maxThriftDepth = 32
	// Each level of nesting takes a byte, so an input this short cannot nest dangerously.
	shallowThriftBytes = 1 << 10
)

var compact thrift.CompactProtocol

// decodeThrift decodes the struct at the front of data, which it then aliases, and returns its length.
func decodeThrift[T any](data []byte, into *T) (size int, ok bool) {
	r := compact.NewReaderFromBytes(data)
	if len(data) > shallowThriftBytes {
		// The library skips unknown fields by unbounded recursion, and a stack overflow is fatal.
		if !skipThrift(r, thrift.STRUCT, maxThriftDepth) {
			return 0, false
		}
		r.ResetBytes(data)
	}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err == nil
}

// skipThrift passes over a value, if it is well formed and nests no deeper than depth.
func skipThrift(r thrift.Reader, t thrift.Type, depth int) bool {
	if depth == 0 {
		return false
	}
	var err error
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST, thrift.SET:
		list, err := r.ReadList()
		for ; err == nil && list.Size > 0; list.Size-- {
			if !skipThrift(r, list.Type, depth-1) {
				return false
			}
		}
		return err == nil
	case thrift.STRUCT:
		field, err := r.ReadField()
		for ; err == nil && field.Type != thrift.STOP; field, err = r.ReadField() {
			// A boolean field's value is part of its header.
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE && !skipThrift(r, field.Type, depth-1) {
				return false
			}
		}
		return err == nil
	default:
		return false // Parquet uses no other type
	}
	return err == nil
}
