package memory

import (
	"math/bits"
	"sync"
	"time"
)

const (
	// minPooled is the smallest block worth a mapping and a place in the free list.
	minPooled = 4 << 10
	// idleTime is how long an unused free list keeps its blocks.
	idleTime = 10 * time.Second
)

// blockSize rounds n up to a size class. There are four to each doubling, so a
// fifth of a block is wasted at worst.
func blockSize(n int) int {
	step := 8
	if n >= minPooled {
		step = max(1<<(bits.Len(uint(n-1))-3), minPooled)
	}
	return (n + step - 1) &^ (step - 1)
}

// heapBlock returns at least n bytes of the Go heap, aligned for any value.
func heapBlock(n int) []byte { return Cast[byte](make([]uint64, (n+7)/8)) }

// freeList keeps blocks for reuse, since faulting in a fresh page costs more
// than most operators spend on filling it.
type freeList struct {
	mu      sync.Mutex
	classes map[int][]block
	mapped  map[*byte]bool // the live blocks that are not on the Go heap
	idle    int64
	active  bool // used since the timer was set
	timer   *time.Timer
}

type block = []byte

// get returns a block of a size class. If it has to make one, it first lets go
// of idle blocks beyond headroom bytes.
func (f *freeList) get(size int, headroom int64) block {
	if size < minPooled {
		return heapBlock(size)
	}
	f.mu.Lock()
	f.active = true
	if b := f.pop(size); b != nil {
		f.mu.Unlock()
		return b
	}
	f.mu.Unlock()
	f.trim(headroom)

	b := mapBlock(size)
	if b == nil {
		return heapBlock(size)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.mapped == nil {
		f.mapped = map[*byte]bool{}
	}
	f.mapped[&b[0]] = true
	return b
}

func (f *freeList) pop(size int) block {
	class := f.classes[size]
	if len(class) == 0 {
		return nil
	}
	b := class[len(class)-1]
	class[len(class)-1] = nil
	f.classes[size] = class[:len(class)-1]
	f.idle -= int64(size)
	return b
}

func (f *freeList) put(b block) {
	scramble(b)
	if len(b) < minPooled {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.classes == nil {
		f.classes = map[int][]block{}
	}
	f.classes[len(b)] = append(f.classes[len(b)], b)
	f.idle += int64(len(b))
	f.active = true
	if f.timer == nil {
		f.timer = time.AfterFunc(idleTime, f.expire)
	}
}

func (f *freeList) expire() {
	f.mu.Lock()
	active := f.active
	if active {
		f.active = false
		f.timer.Reset(idleTime)
	} else {
		f.timer = nil
	}
	f.mu.Unlock()
	if !active {
		f.trim(0)
	}
}

// trim lets go of idle blocks, from the class that holds most, until at most keep bytes remain.
func (f *freeList) trim(keep int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.idle > max(keep, 0) {
		fullest := 0
		for size, class := range f.classes {
			if size*len(class) > fullest*len(f.classes[fullest]) {
				fullest = size
			}
		}
		if b := f.pop(fullest); f.mapped[&b[0]] {
			delete(f.mapped, &b[0])
			unmapBlock(b)
		}
	}
}
