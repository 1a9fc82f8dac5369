package storage

import (
	"slices"
	"unsafe"

	"github.com/spillway/spillway/vector"
)

const (
	usualSegmentRows = 128 << 10
	maxSegmentBytes  = 16 << 20
)

// segment is a run of at least one row. It never changes once it is complete.
type segment struct {
	rows    int
	columns []*column
}

// column is one field of a segment. In a narrow or coded column the bounds are
// tight, and a NULL holds the value of a row that is not NULL, if there is one.
type column struct {
	vector.Vector
	zones   []vector.Bounds
	summary summary
}

// with returns a copy of s in which a field has another column.
func (s *segment) with(field int, c *column) *segment {
	columns := slices.Clone(s.columns)
	columns[field] = c
	return &segment{rows: s.rows, columns: columns}
}

// size returns the segment's bytes, less dictionaries.
func (s *segment) size() (size int) {
	for _, c := range s.columns {
		size += int(unsafe.Sizeof(*c)) + c.Size() + len(c.zones)*int(unsafe.Sizeof(vector.Bounds{}))
	}
	return size
}

// entryOverhead is a dictionary's bytes for an entry besides its text: an offset,
// and the hash that queries make it remember.
const entryOverhead = 4 + 8

func dictionarySize(d *vector.Dictionary) int {
	return int(unsafe.Sizeof(*d)) + len(d.Values.Bytes) + entryOverhead*d.Len()
}

// ledger adds up the bytes of a set of segments, counting a shared dictionary once.
type ledger struct {
	bytes int64
	users map[*vector.Dictionary]int
}

func (l *ledger) add(segments ...*segment) { l.count(segments, 1) }

func (l *ledger) remove(segments ...*segment) { l.count(segments, -1) }

func (l *ledger) count(segments []*segment, sign int) {
	for _, s := range segments {
		l.bytes += int64(sign * s.size())
		for _, c := range s.columns {
			if c.Dict == nil {
				continue
			}
			if l.users == nil {
				l.users = map[*vector.Dictionary]int{}
			}
			before := l.users[c.Dict]
			after := before + sign
			if before == 0 || after == 0 {
				l.bytes += int64(sign * dictionarySize(c.Dict))
			}
			if l.users[c.Dict] = after; after == 0 {
				delete(l.users, c.Dict)
			}
		}
	}
}
