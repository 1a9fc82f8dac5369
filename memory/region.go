package memory

import (
	"os"

	"github.com/spillway/spillway/internal/extent"
)

var pageSize = os.Getpagesize()

const (
	// chunkSize is the least that is mapped at once. Only what is touched becomes resident.
	chunkSize = 256 << 20
	// A page's number is its chunk's, and below chunkBits its place there.
	chunkBits = 40
)

// region is mapped memory, handed out in runs of pages. Runs that come back
// merge, so what one size frees serves any other, and the mappings stay few.
type region struct {
	chunks [][]byte
	pages  int64
	active bool // used since the free list last looked
	// The free pages: those that are resident, and those that are not.
	warm, cold extent.Set
}

func (r *region) bytes(page, n int64) []byte {
	from, size := (page&(1<<chunkBits-1))*int64(pageSize), n*int64(pageSize)
	return r.chunks[page>>chunkBits][from:][:size:size]
}

func (r *region) take(from *extent.Set, size int) (block, bool) {
	n := int64(size / pageSize)
	page, ok := from.Take(n)
	if !ok {
		return block{}, false
	}
	return block{r.bytes(page, n), r, page}, true
}

// takeCold maps more if it has to, and fails only if the system refuses that.
func (r *region) takeCold(size int, huge bool) (block, bool) {
	if b, ok := r.take(&r.cold, size); ok {
		return b, true
	}
	chunk := mapChunk(max(2*size, chunkSize), huge)
	if chunk == nil {
		return block{}, false
	}
	n := int64(len(chunk) / pageSize)
	r.cold.Give(int64(len(r.chunks))<<chunkBits, n)
	r.chunks, r.pages = append(r.chunks, chunk), r.pages+n
	return r.take(&r.cold, size)
}

func (r *region) idle() int64 { return r.warm.Size() * int64(pageSize) }

// release gives up to size bytes of warm pages back to the system, fragments first.
func (r *region) release(size int64) {
	n := (min(size, r.idle()) + int64(pageSize) - 1) / int64(pageSize)
	if n >= r.warm.Size() && r.warm.Size()+r.cold.Size() == r.pages {
		for _, chunk := range r.chunks {
			unmapChunk(chunk)
		}
		*r = region{}
	}
	for n > 0 && r.warm.Size() > 0 {
		page, taken := r.warm.TakeShortest(n)
		discard(r.bytes(page, taken))
		r.cold.Give(page, taken)
		n -= taken
	}
}
