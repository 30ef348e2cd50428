package pagealloc

const (
	chunkSize  = 2 << 20 // the size and alignment of a huge page
	chunkUnits = chunkSize / Unit

	// hugeThreshold keeps a small Allocator from paying 2 MiB for its first block.
	hugeThreshold = 4 << 20
)

// A chunk records the state of chunkUnits Units. A Unit is in at most one of
// the bitmaps, and is allocated if it is in neither. The Units of an OS page are
// either all released or none is.
type chunk struct {
	data            []byte // its capacity extends to the end of the region
	resident        bitmap
	released        bitmap
	releasableUnits int32 // resident Units that make up whole OS pages
	huge            bool  // advised to use a huge page; then released is empty or full
}

func (c *chunk) getFreeUnits() bitmap {
	free := c.resident
	for i := range free {
		free[i] |= c.released[i]
	}
	return free
}

// updateSummaries must follow every change to the bitmaps of the chunk at index.
func (a *Allocator) updateSummaries(index int) {
	c := &a.chunks[index]
	free := c.getFreeUnits()
	a.residentRuns.setLeaf(index, c.resident.findLongestRun())
	a.freeRuns.setLeaf(index, free.findLongestRun())

	// Part of an OS page cannot be released, so it must not trigger a release.
	releasable := c.resident.selectFullGroups(a.pageUnits)
	unitCount := releasable.countBits()
	a.releasableUnits += unitCount - int(c.releasableUnits)
	c.releasableUnits = int32(unitCount)
	switch {
	case unitCount == 0:
		a.releaseOrder.setLeaf(index, priorityNone)
	case free.isFull():
		a.releaseOrder.setLeaf(index, priorityFreeChunk)
	default:
		a.releaseOrder.setLeaf(index, priorityFragments)
	}
	a.updateExhausted()
}

func (a *Allocator) updateExhausted() {
	// An unconditional store would invalidate the cache line that Err reads.
	if exhausted := a.refused && a.freeRuns.getMax() < maxBlockUnits; exhausted != a.exhausted.Load() {
		a.exhausted.Store(exhausted)
	}
}

// markResident moves from released to resident every Unit that the OS will page
// in when the unitCount Units at first are written.
func (a *Allocator) markResident(index, first, unitCount int) {
	c := &a.chunks[index]
	start := first &^ (a.pageUnits - 1)
	end := (first + unitCount + a.pageUnits - 1) &^ (a.pageUnits - 1)
	if c.released.isFull() {
		a.setHuge(c, a.Bytes() >= hugeThreshold)
		if c.huge {
			start, end = 0, chunkUnits
			// These filled before the Allocator reached hugeThreshold.
			for i := range min(index, hugeThreshold/chunkSize) {
				a.updateHugePages(&a.chunks[i])
			}
		}
	}
	a.system.reusePages(c.data[start*Unit : end*Unit])
	for word, mask := range splitRange(start, end-start) {
		c.resident[word] |= c.released[word] & mask
		c.released[word] &^= mask
	}
}

// updateHugePages lets the OS collapse c into a huge page if that would page in
// no released Unit.
func (a *Allocator) updateHugePages(c *chunk) {
	if !c.huge && a.Bytes() >= hugeThreshold && c.released == (bitmap{}) {
		a.setHuge(c, true)
	}
}

func (a *Allocator) setHuge(c *chunk, huge bool) {
	if c.huge != huge && a.system.hasHugePages() {
		a.system.adviseHugePages(c.data, huge)
		c.huge = huge
	}
}
