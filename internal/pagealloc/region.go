package pagealloc

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"sync"
	"unsafe"
)

const (
	maxRegionSize = 64 << 20

	// guardSize is the address space that a mapping must leave available. The Go
	// runtime crashes if it cannot reserve its next arena.
	guardSize = 160 << 20

	// registrationBytes approximates the heap of a weak pointer and a cleanup.
	registrationBytes = 64
)

// A region is one mapping.
type region struct {
	data        []byte  // aligned to chunkSize
	reservation uintptr //nolint:unused // only Windows needs the unaligned address, for VirtualFree
	firstChunk  int     // index in Allocator.chunks
}

// mappingMutex keeps two Allocators from counting on the same guard space.
var mappingMutex sync.Mutex

// mapGuarded maps size bytes if guardSize bytes remain available afterwards.
func mapGuarded(system system, size int) (region, error) {
	mappingMutex.Lock()
	defer mappingMutex.Unlock()
	// Guard and region are probed in one call so that a refusal holds nothing. A
	// separate guard would take the runtime's last address space on every retry.
	if err := system.probeAddressSpace(guardSize + size + chunkSize); err != nil {
		return region{}, err
	}
	return system.mapRegion(size)
}

// addRegion maps at least one more chunk, and doubles the mapped size if it can.
func (a *Allocator) addRegion() error {
	chunkCount := min(max(len(a.chunks), 1), maxRegionSize/chunkSize)
	if a.refused {
		chunkCount = 1 // a retry that fails then costs one system call
	}
	added, err := mapGuarded(a.system, chunkCount*chunkSize)
	for err != nil && chunkCount > 1 {
		chunkCount /= 2
		added, err = mapGuarded(a.system, chunkCount*chunkSize)
	}
	if err != nil {
		if !a.refused {
			registry.collectOthers(a.space)
		}
		a.refused = true
		a.updateExhausted()
		return fmt.Errorf("pagealloc: cannot map %d bytes with %d bytes already mapped: %w",
			chunkSize, int64(len(a.chunks))*chunkSize, err)
	}
	a.refused = false

	if a.space == nil {
		a.space = registry.addSpace(a)
	}
	added.firstChunk = len(a.chunks)
	a.space.regions = slices.Insert(a.space.regions, a.countRegionsUpTo(getAddress(added.data)), added)
	registry.addMappedBytes(int64(len(added.data)))
	a.addChunks(added.data)
	a.heapBytes.Store(registrationBytes + getTypeSize[addressSpace]() +
		int64(cap(a.space.regions))*getTypeSize[region]() +
		int64(cap(a.chunks))*getTypeSize[chunk]() +
		int64(len(a.residentRuns)+len(a.freeRuns)+len(a.releaseOrder)))
	return nil
}

// addChunks appends the chunks of a new region, with every Unit released.
func (a *Allocator) addChunks(data []byte) {
	chunkCount := len(a.chunks) + len(data)/chunkSize
	a.residentRuns.growLeaves(chunkCount)
	a.freeRuns.growLeaves(chunkCount)
	a.releaseOrder.growLeaves(chunkCount)
	for offset := 0; offset < len(data); offset += chunkSize {
		c := chunk{data: data[offset : offset+chunkSize]}
		c.released.setRange(0, chunkUnits)
		a.chunks = append(a.chunks, c)
		a.updateSummaries(len(a.chunks) - 1)
	}
}

// findChunk returns the index of the chunk that contains address, or -1.
func (a *Allocator) findChunk(address uintptr) int {
	if a.space == nil {
		return -1
	}
	count := a.countRegionsUpTo(address)
	if count == 0 {
		return -1
	}
	r := &a.space.regions[count-1]
	offset := address - getAddress(r.data)
	if offset >= uintptr(len(r.data)) {
		return -1
	}
	return r.firstChunk + int(offset/chunkSize)
}

// countRegionsUpTo returns the number of regions that start at or below address.
func (a *Allocator) countRegionsUpTo(address uintptr) int {
	regions := a.space.regions
	return sort.Search(len(regions), func(i int) bool { return getAddress(regions[i].data) > address })
}

func getAddress(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// getAlignmentOffset returns the distance from address to the next multiple of
// chunkSize, which is zero if address is one.
func getAlignmentOffset(address uintptr) uintptr { return -address % chunkSize }

func getTypeSize[T any]() int64 { return int64(reflect.TypeFor[T]().Size()) }
