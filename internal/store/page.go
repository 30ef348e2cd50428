package store

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/object"
)

// A page is a run of records and gaps, and the unit of eviction and compaction.
//
// A dedicated page holds one record: one whose value is on the Go heap, or one that
// is too large for the shard's shared pages.
type page struct {
	data          []byte // never reassigned, so that optimistic readers stay in bounds
	prefetchLines uint8  // see [countPrefetchLines]
	queue         queueID
	mapped        bool
	valueType     object.Type  // of value
	address       uint32       // of data[0]
	value         object.Value // of a record in [record.FormHeap]
	valueBytes    int64        // of value, when it was last committed

	usedBytes int32 // in records and gaps
	liveBytes int32 // in records

	previous, next *page
	// sequence is [evictionState.sequence] when the last record was appended.
	sequence   uint64
	nextExpiry object.Instant // nothing in the page expires before it
}

var pageStructBytes = int64(alloc.Of[page]())

// An address is a shared page's number above an offset, or dedicatedBit with a
// dedicated page's number.
const (
	offsetBits     = 16
	maxPageSize    = 1 << offsetBits
	dedicatedBit   = 1 << 31
	maxSharedPages = dedicatedBit >> offsetBits
)

func (p *page) isDedicated() bool { return p.address >= dedicatedBit }
func (p *page) bytes() int64      { return pageStructBytes + int64(len(p.data)) + p.valueBytes }
func (p *page) gapBytes() int64   { return int64(p.usedBytes - p.liveBytes) }

// countPrefetchLines returns how much to prefetch of a record of about this size. Its
// header tells the true size only after a cache miss, which the rest can then share.
func countPrefetchLines(recordSize int64) uint8 {
	const minLines, maxLines = 2, 10 // the processor has about ten misses in flight
	if recordSize < minLines*cacheLineSize {
		return 0
	}
	return uint8(min(recordSize/cacheLineSize+1, maxLines))
}

// A pageTable numbers a shard's pages.
type pageTable struct {
	// arrays has the shared and the dedicated pages up to their capacity, behind pointers
	// so that an optimistic reader cannot see a slice torn.
	arrays [2]*[]*page

	shared           []*page // nil where a number is free
	dedicated        []*page
	freeCount        int32 // of nil elements in shared
	compactionCursor int32
}

var noPages []*page

// reset leaves no moment at which a reader could find an array missing.
func (t *pageTable) reset() {
	t.arrays = [2]*[]*page{&noPages, &noPages}
	t.shared, t.dedicated, t.freeCount, t.compactionCursor = nil, nil, 0, 0
}

// resolve returns the page of an address and its bytes from there on, or nil if the
// address is invalid. It needs no lock.
func (t *pageTable) resolve(address uint32) (*page, []byte) {
	pages, number, offset := t.arrays[0], address>>offsetBits, address%maxPageSize
	if address >= dedicatedBit { // a branch lets the array load before the address is known
		pages, number, offset = t.arrays[1], address-dedicatedBit, 0
	}
	if int(number) < len(*pages) {
		if p := (*pages)[number]; p != nil && int(offset) < len(p.data) {
			return p, p.data[offset:]
		}
	}
	return nil, nil
}

// publish must follow each change that may have moved a slice.
func (t *pageTable) publish() {
	for i, pages := range [...][]*page{t.shared, t.dedicated} {
		if len(*t.arrays[i]) != cap(pages) {
			array := new(pages[:cap(pages)])
			seqlock.StoreBarrier()
			t.arrays[i] = array
		}
	}
}

var sliceHeaderBytes = alloc.Of[[]*page]()

func (t *pageTable) heapBytes() (bytes int) {
	for _, array := range t.arrays {
		if array != &noPages {
			bytes += sliceHeaderBytes + alloc.PointerSize(len(*array)*pointerSize)
		}
	}
	return bytes
}

func (t *pageTable) isFull() bool { return len(t.shared) == maxSharedPages && t.freeCount == 0 }

// addShared gives p the lowest free number, so that the table can shrink.
func (t *pageTable) addShared(p *page) {
	number := len(t.shared)
	if t.freeCount > 0 {
		number = slices.Index(t.shared, nil)
		t.freeCount--
	} else {
		t.shared = extendPages(t.shared)
		t.publish()
	}
	p.address = uint32(number) << offsetBits
	seqlock.StoreBarrier() // a reader must not get the pointer before p.data
	t.shared[number] = p
}

func (t *pageTable) addDedicated(p *page) {
	p.address = dedicatedBit + uint32(len(t.dedicated))
	t.dedicated = extendPages(t.dedicated)
	t.publish()
	seqlock.StoreBarrier() // a reader must not get the pointer before p.data
	t.dedicated[len(t.dedicated)-1] = p
}

func (t *pageTable) removeShared(p *page) {
	t.shared[p.address>>offsetBits] = nil
	t.freeCount++
	length := len(t.shared)
	for ; length > 0 && t.shared[length-1] == nil; length-- {
		t.freeCount--
	}
	t.shared = truncatePages(t.shared, length)
	t.publish()
}

// removeDedicated moves the last page to the number of p, and returns it unless it
// is p. The caller must give that page the address of p.
func (t *pageTable) removeDedicated(p *page) (moved *page) {
	last := len(t.dedicated) - 1
	moved = t.dedicated[last]
	t.dedicated[p.address-dedicatedBit] = moved
	t.dedicated[last] = nil
	t.dedicated = truncatePages(t.dedicated, last)
	t.publish()
	if moved == p {
		return nil
	}
	return moved
}

func extendPages(pages []*page) []*page {
	if len(pages) == cap(pages) { // append would leave up to half unused
		pages = append(make([]*page, 0, len(pages)+len(pages)/4+2), pages...)
	}
	return pages[:len(pages)+1]
}

func truncatePages(pages []*page, length int) []*page {
	if length+2 < cap(pages)/3 {
		return slices.Clone(pages[:length])
	}
	return pages[:length]
}

// A pageWalk visits the pages that exist for the whole walk, while the table changes. It goes
// from the highest number down, because a dedicated page's number can only fall.
type pageWalk struct {
	dedicatedLeft, sharedLeft int32
}

func (t *pageTable) startWalk() pageWalk {
	return pageWalk{int32(len(t.dedicated)), int32(len(t.shared))}
}

// next returns nil at the end. It may return a page twice.
func (w *pageWalk) next(t *pageTable) *page {
	w.dedicatedLeft = min(w.dedicatedLeft, int32(len(t.dedicated)))
	if w.dedicatedLeft > 0 {
		w.dedicatedLeft--
		return t.dedicated[w.dedicatedLeft]
	}
	for w.sharedLeft = min(w.sharedLeft, int32(len(t.shared))); w.sharedLeft > 0; {
		w.sharedLeft--
		if p := t.shared[w.sharedLeft]; p != nil {
			return p
		}
	}
	return nil
}
