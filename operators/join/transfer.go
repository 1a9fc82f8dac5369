package join

import (
	"sync"

	"github.com/spillway/spillway/exec"
	"github.com/spillway/spillway/runtimefilter"
	"github.com/spillway/spillway/vector"
)

// Transfer is the sink that makes a runtime filter of its input's columns. Run on
// the keys of a join's probe side, it shrinks the build side before that is built.
type Transfer struct {
	Channel *runtimefilter.Channel
	// Keys has proven bounds, and an estimate of the rows.
	Keys   runtimefilter.Keys
	Limits runtimefilter.Limits

	mu      sync.Mutex
	builder *runtimefilter.Builder
}

// NewConsumer implements exec.Sink.
func (t *Transfer) NewConsumer(l *exec.Local) exec.Consumer {
	return exec.ConsumerFunc(func(in *vector.Batch) error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.builder == nil {
			// The filter stays until the query ends.
			hasher := l.NewHasher()
			hasher.Account = l.Account.Sibling()
			t.Limits.Bytes = capacity(l) / 8
			t.builder = runtimefilter.NewBuilder(t.Keys, t.Limits, hasher.Account, hasher)
			l.Claim(hasher.Account.Held())
		}
		t.builder.Add(in.Cols, in.Len)
		return nil
	})
}

// Finish implements exec.Sink.
func (t *Transfer) Finish(*exec.Local) error {
	if t.builder == nil {
		t.Channel.Publish(runtimefilter.Nothing())
	} else {
		t.Channel.Publish(t.builder.Filter())
	}
	return nil
}
