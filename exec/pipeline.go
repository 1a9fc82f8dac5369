package exec

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/spillway/spillway/vector"
)

// Stream is a pipeline that has no sink yet. Its methods build on it in place.
type Stream struct {
	feeds []*feed
	ends  []**step // where the next operator attaches
}

// A feed is a source and the way from it to the sink. Ways join, so the steps
// form a tree whose root is the sink.
type feed struct {
	source  Source
	profile *Profile
	first   *step
	before  []*Pipeline
	beside  *Pipeline
	most    int // drivers; zero is the query's
}

type step struct {
	newConsumer func(*Local, Emit) Consumer
	profile     *Profile
	next        *step
	lastFeed    *feed
}

// From starts a stream.
func From(source Source, p *Profile) *Stream {
	f := &feed{source: source, profile: p}
	return &Stream{feeds: []*feed{f}, ends: []**step{&f.first}}
}

// FromExchange starts a stream whose source is fed by producer as both run. Each
// morsel gets a driver of its own, so that they can wait for each other.
func FromExchange(source Source, p *Profile, producer *Pipeline) *Stream {
	s := From(source, p)
	s.feeds[0].beside = producer
	return s
}

// AtMost lets no more than that many drivers read the stream's last source. Zero is no cap.
func (s *Stream) AtMost(drivers int) *Stream {
	s.feeds[len(s.feeds)-1].most = drivers
	return s
}

// After makes p run to its end before all that the stream runs so far.
func (s *Stream) After(p *Pipeline) *Stream {
	s.feeds[0].before = slices.Insert(s.feeds[0].before, 0, p)
	return s
}

// Concat makes the rows of other follow those of s. Its sources open only after
// the consumers that s has so far have closed.
func (s *Stream) Concat(other *Stream) *Stream {
	s.feeds = append(s.feeds, other.feeds...)
	s.ends = append(s.ends, other.ends...)
	return s
}

// Through adds a transform.
func (s *Stream) Through(t Transform, p *Profile) *Stream {
	next := &step{newConsumer: t.NewConsumer, profile: p, lastFeed: s.feeds[len(s.feeds)-1]}
	for _, end := range s.ends {
		*end = next
	}
	s.ends = []**step{&next.next}
	return s
}

// Into ends the stream in a sink.
func (s *Stream) Into(sink Sink, p *Profile) *Pipeline {
	return &Pipeline{feeds: s.Through(lastStep{sink}, p).feeds, sink: sink, profile: p}
}

type lastStep struct{ sink Sink }

func (s lastStep) NewConsumer(l *Local, _ Emit) Consumer { return s.sink.NewConsumer(l) }

// Pipeline is sources, transforms and a sink. It runs once.
type Pipeline struct {
	feeds   []*feed
	sink    Sink
	profile *Profile
}

// pipelineRun holds the consumers of a running pipeline, which last from one feed to the next.
type pipelineRun struct {
	parent    *Driver
	sinkShare float64 // of the room; the sources have the rest
	drivers   []*Driver
	lanes     []map[*step]*stage // for each driver
	morsels   int64              // of the feeds so far
	enough    bool
}

// A stage is one driver's instance of a step.
type stage struct {
	step     *step
	local    *Local
	consumer Consumer
}

func (p *Pipeline) run(d *Driver) error {
	r := &pipelineRun{parent: d, sinkShare: p.sinkShare()}
	for _, f := range p.feeds {
		if err := r.runFeed(f); err != nil {
			return err
		}
		if err := r.closeStages(f); err != nil {
			return err
		}
	}
	return d.call(p.profile, r.sinkShare, p.sink.Finish)
}

func (p *Pipeline) sinkShare() float64 {
	const lightShare = 1.0 / 8
	heavySource := slices.ContainsFunc(p.feeds, func(f *feed) bool { return !isLight(f.source) })
	switch heavySink := !isLight(p.sink); {
	case heavySink == heavySource:
		return 0.5
	case heavySink:
		return 1 - lightShare
	}
	return lightShare
}

func isLight[Role any](operator Role) bool {
	light, ok := any(operator).(Light)
	return ok && light.IsLight()
}

func (r *pipelineRun) runFeed(f *feed) error {
	defer f.source.Close()
	if r.enough {
		return nil
	}
	for _, p := range f.before {
		if err := p.run(r.parent); err != nil {
			return err
		}
	}
	var morsels int
	err := r.parent.call(f.profile, 1-r.sinkShare, func(l *Local) (err error) {
		morsels, err = f.source.Open(l)
		return err
	})
	if err != nil {
		return err
	}
	err = r.readFeed(f, morsels)
	if r.enough = errors.Is(err, ErrEnough); r.enough {
		return nil
	}
	return err
}

func (r *pipelineRun) readFeed(f *feed, morsels int) error {
	if morsels == 0 {
		return nil
	}
	n := morsels
	if f.beside == nil {
		n = min(n, r.parent.drivers, cmp.Or(f.most, n))
	}
	for len(r.drivers) < n {
		r.drivers = append(r.drivers, r.parent.newDriver())
		r.lanes = append(r.lanes, map[*step]*stage{})
	}
	f.profile.noteDrivers(int64(n))
	for s := f.first; s != nil; s = s.next {
		s.profile.noteDrivers(int64(n))
	}
	first := r.morsels
	r.morsels += int64(morsels)

	drivers := r.drivers[:n:n]
	if f.beside != nil {
		drivers = append(drivers, r.parent.children(1)...)
	}
	var next atomic.Int64
	return r.parent.fork(drivers, func(i int) error {
		if i == n {
			return f.beside.run(drivers[i])
		}
		return drivers[i].call(f.profile, 1-r.sinkShare, func(l *Local) error {
			l.firstMorsel = first
			var read Reader
			return l.takeTasks(&next, morsels, func(morsel int) error {
				if read == nil {
					read = f.source.NewReader(l, newEmit(l, r.stage(i, f.first)))
				}
				l.morsel = first + int64(morsel)
				if err := read(morsel); err != nil {
					return err
				}
				return r.endMorsel(i, f)
			})
		})
	})
}

// stage returns a driver's instance of s, making it and those after it if need be.
func (r *pipelineRun) stage(driver int, s *step) *stage {
	if st := r.lanes[driver][s]; st != nil {
		return st
	}
	st := &stage{step: s, local: r.drivers[driver].newLocal(s.profile, r.sinkShare)}
	var emit Emit
	if s.next != nil {
		emit = newEmit(st.local, r.stage(driver, s.next))
	}
	st.consumer = s.newConsumer(st.local, emit)
	r.lanes[driver][s] = st
	return st
}

// newEmit connects the operator that owns from to the next stage.
func newEmit(from *Local, to *stage) Emit {
	parts := vector.BatchBuffer{Account: from.Account}
	return func(b *vector.Batch) error {
		text := b.MeanText()
		for at := 0; at < b.Len; {
			if err := from.Check(); err != nil {
				return err
			}
			part := parts.Slice(b, at, at+from.RowsAtOnce(text, min(b.Len-at, from.batchSize)))
			// Long strings may lie together, where the mean does not tell of them.
			for part.Len < b.Len && part.Len > 1 && text > 0 && part.MeanText()*part.Len > 2*from.batchText {
				part = parts.Slice(b, at, at+part.Len/2)
			}
			at += part.Len
			from.Profile.Rows.Add(int64(part.Len))
			from.Profile.Batches.Add(1)
			if err := to.call(func() error { return to.consumer.Push(part) }); err != nil {
				return err
			}
		}
		return nil
	}
}

func (st *stage) call(f func() error) error {
	caller := st.local.switchTo(st.step.profile)
	err := f()
	st.local.switchTo(caller)
	return err
}

func (r *pipelineRun) endMorsel(driver int, f *feed) error {
	for s := f.first; s != nil; s = s.next {
		st := r.lanes[driver][s]
		if ender, ok := st.consumer.(MorselEnder); ok {
			if err := st.call(ender.EndMorsel); err != nil {
				return err
			}
		}
	}
	return nil
}

// closeStages closes the stages that no feed after f leads to.
func (r *pipelineRun) closeStages(f *feed) error {
	for s := f.first; s != nil && s.lastFeed == f; s = s.next {
		var closing []*stage
		var drivers []*Driver
		for _, lane := range r.lanes {
			st := lane[s]
			if st == nil {
				continue
			}
			delete(lane, s)
			if _, ok := st.consumer.(Closer); ok {
				closing, drivers = append(closing, st), append(drivers, st.local.Driver)
			} else {
				st.local.Account.Close()
			}
		}
		if len(closing) == 0 {
			continue
		}
		err := r.parent.fork(drivers, func(i int) error {
			defer closing[i].local.Account.Close()
			return closing[i].call(closing[i].consumer.(Closer).Close)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
