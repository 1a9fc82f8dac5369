package memory

import (
	"slices"
	"sync"
	"unsafe"
)

// Account holds the allocations of one part of a query, and frees them together.
// It is safe for concurrent use. A nil *Account allocates from the Go heap, uncounted.
type Account struct {
	budget *Budget
	meter  *Meter
	parent *Account

	mu       sync.Mutex
	children []*Account
	blocks   map[*byte]block
	held     int64 // blocks plus reservations
}

// NewAccount opens an account. If meter is not nil it follows the account's use.
func (b *Budget) NewAccount(meter *Meter) *Account {
	a := &Account{budget: b, meter: meter}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accounts[a] = struct{}{}
	return a
}

// Sibling opens another account on the same budget and meter, for memory with
// a lifetime of its own.
func (a *Account) Sibling() *Account {
	if a == nil {
		return nil
	}
	return a.budget.NewAccount(a.meter)
}

// Child is Sibling, but the new account closes with a, if it has not before.
func (a *Account) Child() *Account {
	child := a.Sibling()
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		child.parent, a.children = a, append(a.children, child)
	}
	return child
}

// Held returns the bytes allocated and reserved.
func (a *Account) Held() int64 {
	if a == nil {
		return 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held
}

// Reserve counts n bytes that the caller holds elsewhere, such as on the Go
// heap, until Unreserve or Close. A refusal is a *LimitError and changes nothing.
func (a *Account) Reserve(n int64) error {
	if a == nil {
		return nil
	}
	if err := a.budget.claim(n); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(n)
	return nil
}

// Overdraw is Reserve without evicting and without refusing, which is how an
// Evictor counts its own buffers. A negative n gives bytes back.
func (a *Account) Overdraw(n int64) { a.Unreserve(-n) }

// Unreserve undoes a Reserve.
func (a *Account) Unreserve(n int64) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.budget.shrink(n)
	a.count(-n)
}

// Check reports whether n more bytes could be had now, evicting to make room for them.
func (a *Account) Check(n int64) error {
	if a == nil {
		return nil
	}
	if err := a.budget.claim(n); err != nil {
		return err
	}
	a.budget.shrink(n)
	return nil
}

// Close frees everything in the account. Closing twice is harmless.
func (a *Account) Close() {
	if a == nil {
		return
	}
	b := a.budget
	a.mu.Lock()
	for _, block := range a.blocks {
		b.pool.free.put(block)
	}
	b.shrink(a.held)
	a.count(-a.held)
	children := a.children
	a.blocks, a.children = nil, nil
	a.mu.Unlock()

	for _, child := range children {
		child.Close()
	}
	if p := a.parent; p != nil {
		p.mu.Lock()
		p.children = slices.DeleteFunc(p.children, func(other *Account) bool { return other == a })
		p.mu.Unlock()
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.accounts, a)
}

func (a *Account) count(n int64) {
	a.held += n
	a.meter.Add(n)
	a.budget.usage.Add(0) // the budget counted n already; this records its peak
}

// Alloc returns n values of a pointer-free type, with undefined contents and
// perhaps spare capacity. It never refuses: see Budget.Settle.
func Alloc[T any](a *Account, n int) []T {
	s, _ := alloc[T](a, n, true)
	return s
}

// TryAlloc is Alloc for sizes that grow with the data. A refusal changes nothing.
func TryAlloc[T any](a *Account, n int) ([]T, error) { return alloc[T](a, n, false) }

func alloc[T any](a *Account, n int, overdraw bool) ([]T, error) {
	elem := int(unsafe.Sizeof(*new(T)))
	if n == 0 {
		return []T{}, nil
	}
	if a == nil {
		return Cast[T](heapBlock(n * elem))[:n:n], nil
	}
	size := blockSize(n * elem)
	b := a.budget
	if overdraw {
		b.overdraw(int64(size))
	} else if err := b.claim(int64(size)); err != nil {
		return nil, err
	}
	got := b.block(size)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.blocks == nil {
		a.blocks = map[*byte]block{}
	}
	a.blocks[&got.bytes[0]] = got
	a.count(int64(size))
	return Cast[T](got.bytes)[:n], nil
}

// Free gives back an allocation of this account before it closes. The slice
// must start where the allocation does; an empty one is ignored.
func Free[T any](a *Account, s []T) {
	if a == nil || cap(s) == 0 {
		return
	}
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(s)))
	a.mu.Lock()
	defer a.mu.Unlock()
	block, ok := a.blocks[start]
	if !ok {
		panic("memory: freeing what the account does not hold")
	}
	delete(a.blocks, start)
	a.budget.pool.free.put(block)
	a.budget.shrink(int64(len(block.bytes)))
	a.count(-int64(len(block.bytes)))
}

// Resize returns s with length n and undefined contents, replacing it if it is too small.
func Resize[T any](a *Account, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	room := max(n, cap(s)+cap(s)/2)
	Free(a, s)
	return Alloc[T](a, room)[:n]
}

// Extend returns s with n more values of undefined contents, moving it if need be.
func Extend[T any](a *Account, s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s[:len(s)+n]
	}
	// Doubling copies least, but what is large for its budget cannot afford half to be spare.
	spare := cap(s)
	if size := int64(cap(s)) * int64(unsafe.Sizeof(s[0])); a != nil && size >= int64(pageSize) && size > a.budget.Allowance()/256 {
		spare /= 4
	}
	grown := Alloc[T](a, max(len(s)+n, cap(s)+spare))[:len(s)+n]
	copy(grown, s)
	Free(a, s)
	return grown
}

// Cast views a slice of one pointer-free type as another.
func Cast[To, From any](s []From) []To {
	if len(s) == 0 {
		return nil
	}
	n := uintptr(len(s)) * unsafe.Sizeof(s[0]) / unsafe.Sizeof(*new(To))
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), n)
}
