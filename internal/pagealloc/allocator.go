package pagealloc

import (
	"fmt"
	"sync"
	"sync/atomic"
)

const (
	// Unit is the size of the smallest block. Block sizes are multiples of it.
	Unit = 4 << 10
	// MaxBlock is the size of the largest block.
	MaxBlock = 64 << 10

	maxBlockUnits = MaxBlock / Unit
)

// An Allocator allocates blocks from memory that it maps. Create one with [New].
type Allocator struct {
	// exhausted is set while refused is set and no free run fits MaxBlock.
	exhausted atomic.Bool
	system    system
	pageUnits int // Units in an OS page

	// The padding keeps writes off the cache line that Err reads.
	_ [64]byte

	allocatedBytes atomic.Int64
	heapBytes      atomic.Int64

	mu              sync.Mutex
	refused         bool          // the last mapping failed
	space           *addressSpace // nil until the first mapping
	chunks          []chunk       // in the order of mapping
	residentRuns    maxTree       // each chunk's longest resident run
	freeRuns        maxTree       // each chunk's longest free run
	releaseOrder    maxTree       // each chunk's release priority
	releasableUnits int           // sum over chunks
}

// New returns an Allocator that has mapped nothing.
func New() *Allocator { return newAllocator(osSystem{}) }

func newAllocator(system system) *Allocator {
	return &Allocator{system: system, pageUnits: max(1, system.getPageSize()/Unit)}
}

// Alloc returns a block with arbitrary contents whose length and capacity are
// size. It fails if size is not a multiple of [Unit] from Unit to [MaxBlock], if
// the OS refuses a mapping, or if [Supported] is false.
func (a *Allocator) Alloc(size int) ([]byte, error) {
	if !isBlockSize(size) {
		return nil, fmt.Errorf("pagealloc: size %d is not a multiple of %d from %[2]d to %d", size, Unit, MaxBlock)
	}
	unitCount := size / Unit

	a.mu.Lock()
	defer a.mu.Unlock()
	var first int
	index := a.residentRuns.findFirst(unitCount)
	if index >= 0 {
		first = a.chunks[index].resident.findRun(unitCount)
	} else {
		if a.freeRuns.getMax() < unitCount {
			if err := a.addRegion(); err != nil {
				return nil, err
			}
		}
		index = a.freeRuns.findFirst(unitCount)
		free := a.chunks[index].getFreeUnits()
		first = free.findRun(unitCount)
		a.markResident(index, first, unitCount)
	}
	c := &a.chunks[index]
	c.resident.clearRange(first, unitCount)
	a.allocatedBytes.Add(int64(size))
	a.updateHugePages(c)
	a.updateSummaries(index)
	return c.data[first*Unit:][:size:size], nil
}

// Free frees a block that Alloc returned, with the same length. It panics if
// block is misaligned, outside a's memory, or already free.
func (a *Allocator) Free(block []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	address := getAddress(block)
	index := a.findChunk(address)
	offset := int(address % chunkSize)
	if index < 0 || !isBlockSize(len(block)) || offset%Unit != 0 || offset+len(block) > chunkSize {
		panic(fmt.Sprintf("pagealloc: Free of %d bytes at %#x: not a block of this Allocator", len(block), address))
	}
	c := &a.chunks[index]
	first, unitCount := offset/Unit, len(block)/Unit
	if c.resident.hasAny(first, unitCount) || c.released.hasAny(first, unitCount) {
		panic(fmt.Sprintf("pagealloc: Free of %d bytes at %#x: already free", len(block), address))
	}
	c.resident.setRange(first, unitCount)
	a.allocatedBytes.Add(-int64(len(block)))
	a.updateSummaries(index)
	a.releaseExcess()
}

// Err returns nil unless the last mapping was refused and Alloc(MaxBlock) would
// still fail, which it determines by retrying the mapping. The error wraps the
// OS error. Without a retry, the cost is one atomic load.
func (a *Allocator) Err() error {
	if !a.exhausted.Load() {
		return nil
	}
	return a.retryMapping()
}

func (a *Allocator) retryMapping() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.exhausted.Load() {
		return nil
	}
	return a.addRegion()
}

// Bytes returns the total size of the blocks that are allocated now.
func (a *Allocator) Bytes() int64 { return a.allocatedBytes.Load() }

// HeapBytes estimates the Go heap that a's bookkeeping uses, in O(1).
func (a *Allocator) HeapBytes() int64 { return getTypeSize[Allocator]() + a.heapBytes.Load() }

func isBlockSize(size int) bool { return size >= Unit && size <= MaxBlock && size%Unit == 0 }
