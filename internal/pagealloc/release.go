package pagealloc

const (
	// Resident free memory is limited to residentBase + Bytes()/residentDivisor.
	// residentBase exceeds chunkSize so that a new huge chunk fits the limit.
	residentBase    = 5 << 19
	residentDivisor = 64

	// maxHysteresis caps how far below the limit a release goes, and so how long
	// one Free holds the mutex.
	maxHysteresis = 8 << 20
)

// Release priorities of a chunk. A wholly free chunk goes first because it takes
// one system call and splits no huge page.
const (
	priorityNone = iota
	priorityFragments
	priorityFreeChunk
)

// releaseExcess returns resident free memory to the OS if it exceeds the limit.
// It starts with the last chunks, which Alloc would reuse last.
func (a *Allocator) releaseExcess() {
	limit := residentBase + a.Bytes()/residentDivisor
	if int64(a.releasableUnits)*Unit <= limit {
		return
	}
	target := limit - min(limit/2, maxHysteresis)
	batch := releaseBatch{system: a.system}
	for int64(a.releasableUnits)*Unit > target {
		a.releaseChunk(a.releaseOrder.findLast(a.releaseOrder.getMax()), &batch)
	}
	batch.flushPending()
}

// releaseChunk adds every wholly free OS page of the chunk at index to batch.
func (a *Allocator) releaseChunk(index int, batch *releaseBatch) {
	c := &a.chunks[index]
	free := c.getFreeUnits()
	pages := free.selectFullGroups(a.pageUnits)
	if !pages.isFull() {
		a.setHuge(c, false) // or khugepaged would page the released Units in again
	}
	// A run includes Units released earlier, so that one call spans them.
	for first, unitCount := range pages.iterateRunsBackward() {
		if c.resident.hasAny(first, unitCount) {
			batch.addRange(c.data[first*Unit : (first+unitCount)*Unit])
			c.resident.clearRange(first, unitCount)
			c.released.setRange(first, unitCount)
		}
	}
	a.updateSummaries(index)
}

// A releaseBatch merges adjacent ranges that arrive in descending order.
type releaseBatch struct {
	system  system
	pending []byte
}

// addRange queues data, whose capacity must extend to the end of its region.
func (b *releaseBatch) addRange(data []byte) {
	// The capacity check prevents a merge across regions, which Windows rejects.
	merged := len(data) + len(b.pending)
	if merged <= cap(data) && getAddress(data)+uintptr(len(data)) == getAddress(b.pending) {
		b.pending = data[:merged]
		return
	}
	b.flushPending()
	b.pending = data
}

func (b *releaseBatch) flushPending() {
	if b.pending != nil {
		b.system.releasePages(b.pending)
		b.pending = nil
	}
}
