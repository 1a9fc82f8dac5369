package scan

import (
	"slices"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/internal/kernel"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// denseShare is the share of a zone's rows, as its inverse, from which they are
// emitted at once. Fewer wait for those of later zones, to make a full batch.
const denseShare = 4

type reader struct {
	*Scan
	local  *exec.Local
	emit   exec.Emit
	chunks source.Reader

	filter *rows.Sieve // nil if every row passes
	tested []int       // the columns that the filter reads

	zone    vector.Batch
	slices  []vector.Buffer // a zone of each column
	flat    []vector.Buffer
	out     vector.Batch
	kept    []vector.Buffer // the output columns
	pending []uint32        // rows of the chunk that passed and are not yet emitted

	rowsRead, zonesSkipped int64
}

func newReader(s *Scan, l *exec.Local, emit exec.Emit) *reader {
	r := &reader{
		Scan: s, local: l, emit: emit, chunks: s.scan.NewReader(l.Account),
		zone:   vector.Batch{Cols: make([]*vector.Vector, len(s.Columns))},
		slices: vector.NewBuffers(l.Account, len(s.Columns)),
		out:    vector.Batch{Cols: make([]*vector.Vector, len(s.Output))},
		kept:   vector.NewBuffers(l.Account, len(s.Output)),
	}
	if len(s.Conditions)+len(s.Filters) == 0 {
		return r
	}
	r.filter = rows.NewSieve(l, s.Columns, s.Conditions, s.Filters)
	for _, col := range expr.Columns(s.Conditions...) {
		r.tested = append(r.tested, slices.Index(s.Columns, col))
	}
	for _, f := range s.Filters {
		r.tested = append(r.tested, f.Columns...)
	}
	slices.Sort(r.tested)
	r.tested = slices.Compact(r.tested)
	return r
}

func (r *reader) read(morsel int) error {
	defer r.report()
	if r.canSkipMorsel(morsel) {
		return nil
	}
	if err := r.chunks.Seek(morsel); err != nil {
		return err
	}
	for {
		from, to, err := r.chunks.Next()
		if err != nil || from == to {
			return err
		}
		for from < to {
			if from, err = r.readZone(from, min((from/source.ZoneRows+1)*source.ZoneRows, to)); err != nil {
				return err
			}
		}
		if err := r.emitPending(); err != nil {
			return err
		}
	}
}

// readZone reads rows of one zone, and returns how far it got: long strings are tested a part at a time.
func (r *reader) readZone(from, to int) (end int, err error) {
	if r.SkipZones && r.canSkip(from/source.ZoneRows) {
		r.zonesSkipped++
		return to, nil
	}
	if r.filter == nil {
		r.rowsRead += int64(to - from)
		return to, r.emitZone(from, to, nil, to-from)
	}
	if err = r.sliceTested(from, to); err == nil {
		if end = from + r.local.RowsAtOnce(r.zone.MeanText(), to-from); end < to {
			to, err = end, r.sliceTested(from, end)
		}
	}
	if err != nil {
		return 0, err
	}
	r.rowsRead += int64(to - from)
	return to, r.filterZone(from, to)
}

func (r *reader) sliceTested(from, to int) (err error) {
	r.zone.Len = to - from
	for _, c := range r.tested {
		if r.zone.Cols[c], err = r.slice(c, from, to); err != nil {
			return err
		}
	}
	return r.local.Check()
}

func (r *reader) filterZone(from, to int) error {
	n := to - from
	passed, err := r.filter.Select(&r.zone)
	if err != nil {
		return err
	}
	count := passed.Count()
	if count == 0 {
		return nil
	}
	if count*denseShare >= n || len(r.pending)+count > r.local.BatchSize() {
		if err := r.emitPending(); err != nil {
			return err
		}
	}
	if count*denseShare >= n {
		return r.emitZone(from, to, passed, count)
	}
	at := len(r.pending)
	r.pending = memory.Extend(r.local.Account, r.pending, count)
	kernel.Rows(r.pending[at:cap(r.pending)], passed, uint32(from))
	return nil
}

func (r *reader) canSkipMorsel(morsel int) bool {
	skipping, ok := r.scan.(source.Skipping)
	return ok && r.SkipZones && r.anyBounded(func(column int, f *runtimefilter.Filter) bool {
		return skipping.Skips(morsel, r.Fields[column], f.Excludes)
	})
}

func (r *reader) canSkip(zone int) bool {
	return r.anyBounded(func(column int, f *runtimefilter.Filter) bool {
		zones := r.chunks.Zones(column)
		return zones != nil && f.Excludes(zones[zone])
	})
}

// anyBounded reports whether test holds for any of the filters that now bound a column.
func (r *reader) anyBounded(test func(column int, f *runtimefilter.Filter) bool) bool {
	excludes := func(column int, f *runtimefilter.Filter) bool {
		_, bounded := f.Bounds()
		return bounded && test(column, f)
	}
	for _, b := range r.bounds {
		if excludes(b.column, b.filter) {
			return true
		}
	}
	for _, f := range r.Filters {
		if current := f.Channel.Current(); current != nil && excludes(f.Columns[0], current) {
			return true
		}
	}
	return false
}

// slice returns rows of one zone of a column, with that zone's bounds.
func (r *reader) slice(column, from, to int) (*vector.Vector, error) {
	v, err := r.chunks.Column(column)
	if err != nil {
		return nil, err
	}
	v = r.slices[column].Slice(v, from, to)
	if zones := r.chunks.Zones(column); zones != nil && v.Nulls == nil {
		v.Bounds = zones[from/source.ZoneRows]
	}
	return r.decoded(column, v), nil
}

func (r *reader) decoded(column int, v *vector.Vector) *vector.Vector {
	if !r.Decode || v.Dict == nil {
		return v
	}
	if r.flat == nil {
		r.flat = vector.NewBuffers(r.local.Account, len(r.Columns))
	}
	return r.flat[column].Flat(v)
}

// emitZone emits the count rows of a zone that passed.
func (r *reader) emitZone(from, to int, passed vector.Mask, count int) error {
	r.out.Len = count
	for i, c := range r.Output {
		if c == RowNumber {
			r.out.Cols[i] = r.numberZone(&r.kept[i], from, to, passed)
			continue
		}
		v, err := r.slice(c, from, to)
		if err != nil {
			return err
		}
		if count < v.Len {
			v = r.kept[i].Compress(v, passed, count)
		}
		r.out.Cols[i] = v
	}
	return r.emit(&r.out)
}

func (r *reader) emitPending() error {
	if len(r.pending) == 0 {
		return nil
	}
	r.out.Len = len(r.pending)
	for i, c := range r.Output {
		if c == RowNumber {
			r.out.Cols[i] = r.number(&r.kept[i], r.pending)
			continue
		}
		v, err := r.chunks.Column(c)
		if err != nil {
			return err
		}
		r.out.Cols[i] = r.decoded(c, r.kept[i].Gather(v, r.pending))
	}
	r.pending = r.pending[:0]
	return r.emit(&r.out)
}

// numberZone returns the numbers of the rows of a zone that passed, or of all if that is nil.
func (r *reader) numberZone(b *vector.Buffer, from, to int, passed vector.Mask) *vector.Vector {
	if passed == nil {
		passed = b.NewMask(to - from)
		passed.Fill(to - from)
	}
	rows := memory.Resize(r.local.Account, r.pending, to-from) // nothing is pending while a zone is emitted
	r.pending = rows[:0]
	return r.number(b, rows[:kernel.Rows(rows, passed, uint32(from))])
}

// number returns the numbers of some rows of the chunk, which ascend.
func (r *reader) number(b *vector.Buffer, rows []uint32) *vector.Vector {
	v, lanes := vector.NewLanes[uint32](b, vector.BigInt.Type(), len(rows))
	copy(lanes, rows)
	v.Base = int64(r.chunks.(source.ResidentReader).Chunk()) << r.rowBits
	v.Min, v.Max = v.Base+int64(rows[0]), v.Base+int64(rows[len(rows)-1])
	return v
}

func (r *reader) report() {
	profile := r.local.Profile
	profile.Add("rows read", r.rowsRead)
	profile.Add("zones skipped", r.zonesSkipped)
	r.rowsRead, r.zonesSkipped = 0, 0
	if r.filter != nil {
		r.filter.Report()
	}
}
