package exchange

import (
	"sync/atomic"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/operators/internal/rows"
	"github.com/spillway/spillway/spill"
	"github.com/spillway/spillway/vector"
)

// Routing says which receivers of a Queue get a row.
type Routing uint8

// The routings.
const (
	RoundRobin Routing = iota // any one: they take batches in turn
	Shuffle                   // the one that its key's hash picks
	Broadcast                 // all
)

func (r Routing) String() string { return [...]string{"round robin", "shuffle", "broadcast"}[r] }

// queueDepth is the most batches that wait for one receiver.
const queueDepth = 4

// Queue connects two pipelines that run at once. It is the sink of one, and the
// source of the other, with a morsel for each receiver. It keeps no order.
type Queue struct {
	routing Routing
	keys    []int
	inboxes []chan *parcel
	turn    atomic.Uint64
}

// A parcel is a page on its way to one receiver or more.
type parcel struct {
	page   *spill.Page
	unread atomic.Int64
}

// NewQueue returns a queue to that many receivers. Only Shuffle uses keys.
func NewQueue(routing Routing, keys []int, receivers int) *Queue {
	q := &Queue{routing: routing, keys: keys, inboxes: make([]chan *parcel, receivers)}
	for i := range q.inboxes {
		q.inboxes[i] = make(chan *parcel, queueDepth)
	}
	return q
}

// NewConsumer implements exec.Sink.
func (q *Queue) NewConsumer(l *exec.Local) exec.Consumer {
	return &sender{
		Queue: q, local: l, hasher: l.NewHasher(),
		pages: l.NewPageWriter(), share: vector.BatchBuffer{Account: l.Account},
	}
}

// Finish implements exec.Sink.
func (q *Queue) Finish(*exec.Local) error {
	for _, inbox := range q.inboxes {
		close(inbox)
	}
	return nil
}

// Open implements exec.Source.
func (q *Queue) Open(*exec.Local) (int, error) { return len(q.inboxes), nil }

// NewReader implements exec.Source.
func (q *Queue) NewReader(l *exec.Local, emit exec.Emit) exec.Reader {
	reader := rows.NewReader(l)
	return func(receiver int) error {
		for {
			p, err := exec.Wait(l.Driver, q.inboxes[receiver])
			if p == nil {
				return err
			}
			if err := reader.Page(p.page, emit); err != nil {
				return err
			}
			if p.unread.Add(-1) == 0 {
				p.page.Free()
			}
		}
	}
}

// IsLight implements exec.Light.
func (q *Queue) IsLight() bool { return true }

// Close implements exec.Source.
func (q *Queue) Close() {}

type sender struct {
	*Queue
	local   *exec.Local
	hasher  *vector.Hasher
	keyCols []*vector.Vector
	masks   vector.Mask // one for each receiver, end to end
	share   vector.BatchBuffer
	pages   *spill.Writer
}

func (s *sender) Push(b *vector.Batch) error {
	receivers := uint64(len(s.inboxes))
	switch s.routing {
	case Broadcast:
		return s.send(b, s.inboxes)
	case RoundRobin:
		return s.send(b, s.inboxes[s.turn.Add(1)%receivers:][:1])
	}
	words := vector.MaskWords(b.Len)
	s.masks = memory.Resize(s.local.Account, s.masks, words*len(s.inboxes))
	clear(s.masks)
	s.keyCols = rows.Pick(s.keyCols, b, s.keys)
	for row, hash := range s.hasher.Hash(s.keyCols, b.Len) {
		// The low half, so that a receiver can still partition by the high one.
		receiver := uint64(uint32(hash)) * receivers >> 32
		s.masks.Set(int(receiver)*words*64 + row)
	}
	for i := range s.inboxes {
		if mask := s.masks[i*words:][:words]; mask.Any() {
			if err := s.send(s.share.Select(b, mask), s.inboxes[i:i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) send(b *vector.Batch, to []chan *parcel) error {
	page, err := s.pages.NewPage(b)
	if err != nil {
		return err
	}
	p := &parcel{page: page}
	p.unread.Store(int64(len(to)))
	for _, inbox := range to {
		if err := exec.Send(s.local.Driver, inbox, p); err != nil {
			return err
		}
	}
	return nil
}
