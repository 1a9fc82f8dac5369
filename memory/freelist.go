package memory

import (
	"sync"
	"time"
)

const (
	// idleTime is how long an unused free list keeps its pages.
	idleTime = 10 * time.Second
	// roomyLimit is the least limit under which a budget gets huge pages. They
	// become resident 2 MB at a time, which a small limit could not absorb.
	roomyLimit = 256 << 20
)

// blockSize rounds n up to what an allocation takes.
func blockSize(n int) int {
	step := 8
	if n >= pageSize {
		step = pageSize
	}
	return (n + step - 1) &^ (step - 1)
}

// heapBlock returns at least n bytes of the Go heap, aligned for any value.
func heapBlock(n int) []byte { return Cast[byte](make([]uint64, (n+7)/8)) }

// block is an allocation, and where to give it back.
type block struct {
	bytes []byte
	from  *region // nil on the Go heap
	page  int64
}

// freeList keeps pages for reuse, since faulting in a fresh one costs more than
// most operators spend on filling it.
type freeList struct {
	mu          sync.Mutex
	plain, huge region
	timer       *time.Timer
}

// get returns a block of a blockSize. If that takes pages that are not resident,
// it first lets go of idle ones: of its own region beyond the budget's headroom,
// and of both beyond the pool's.
func (f *freeList) get(size int, roomy bool, budgetRoom, poolRoom int64) block {
	if size < pageSize || !canMap {
		return block{bytes: heapBlock(size)}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	r := &f.plain
	if roomy {
		r = &f.huge
	}
	r.active = true
	if b, ok := r.take(&r.warm, size); ok {
		return b
	}
	r.release(r.idle() - budgetRoom)
	f.trimLocked(poolRoom)
	if b, ok := r.takeCold(size, roomy); ok {
		return b
	}
	return block{bytes: heapBlock(size)}
}

func (f *freeList) put(b block) {
	scramble(b.bytes)
	if b.from == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	b.from.warm.Give(b.page, int64(len(b.bytes)/pageSize))
	b.from.active = true
	if f.timer == nil {
		f.timer = time.AfterFunc(idleTime, f.expire)
	}
}

func (f *freeList) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range [...]*region{&f.plain, &f.huge} {
		if !r.active {
			r.release(r.idle())
		}
		r.active = false
	}
	if f.idle() > 0 {
		f.timer.Reset(idleTime)
	} else {
		f.timer = nil
	}
}

// idle returns the bytes that are resident, but not in use.
func (f *freeList) idle() int64 { return f.plain.idle() + f.huge.idle() }

// trim lets go of idle pages until at most keep bytes of them remain.
func (f *freeList) trim(keep int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trimLocked(keep)
}

func (f *freeList) trimLocked(keep int64) {
	for _, r := range [...]*region{&f.plain, &f.huge} {
		r.release(f.idle() - max(keep, 0))
	}
}
