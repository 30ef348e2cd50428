package pagealloc

import (
	"runtime"
	"sync"
	"weak"
)

// collectionSlack is how far the mapped total may exceed twice its low-water mark.
const collectionSlack = 64 << 20

// An addressSpace holds an Allocator's mappings. It outlives the Allocator so
// that the cleanup can unmap them.
type addressSpace struct {
	owner          weak.Pointer[Allocator]
	system         system
	regions        []region      // sorted by address; guarded by the owner's mutex
	previous, next *addressSpace // guarded by the registry's mutex
}

// A spaceRegistry lists every addressSpace that is still mapped. It is a linked
// list because a map would keep its capacity after deletions.
type spaceRegistry struct {
	mu           sync.Mutex
	head         *addressSpace
	mappedBytes  int64
	lowWaterMark int64 // minimum of mappedBytes since the last collection it started
}

var registry spaceRegistry

// TotalBytes returns the sum of Bytes over the reachable Allocators. It is exact
// after [runtime.GC], whether or not cleanups have run.
func TotalBytes() int64 {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	var total int64
	for space := registry.head; space != nil; space = space.next {
		if owner := space.owner.Value(); owner != nil {
			total += owner.Bytes()
		}
	}
	return total
}

// addSpace returns an empty addressSpace that is unmapped once owner is unreachable.
func (r *spaceRegistry) addSpace(owner *Allocator) *addressSpace {
	space := &addressSpace{owner: weak.Make(owner), system: owner.system}
	runtime.AddCleanup(owner, r.removeSpace, space)
	r.mu.Lock()
	defer r.mu.Unlock()
	space.next = r.head
	if space.next != nil {
		space.next.previous = space
	}
	r.head = space
	return space
}

func (r *spaceRegistry) removeSpace(space *addressSpace) {
	for _, mapped := range space.regions {
		space.system.unmapRegion(mapped)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, mapped := range space.regions {
		r.mappedBytes -= int64(len(mapped.data))
	}
	r.lowWaterMark = min(r.lowWaterMark, r.mappedBytes)
	if space.previous != nil {
		space.previous.next = space.next
	} else {
		r.head = space.next
	}
	if space.next != nil {
		space.next.previous = space.previous
	}
}

// addMappedBytes counts a new region of a listed addressSpace, and starts a
// collection if the total has doubled and another Allocator may be unreachable.
func (r *spaceRegistry) addMappedBytes(size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mappedBytes += size
	if r.mappedBytes > 2*r.lowWaterMark+collectionSlack && r.head.next != nil {
		r.startCollection()
	}
}

// collectOthers starts a collection if any addressSpace other than own, which may
// be nil, is listed. Unmapping it may let a refused mapping succeed.
func (r *spaceRegistry) collectOthers(own *addressSpace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.head != nil && (r.head != own || r.head.next != nil) {
		r.startCollection()
	}
}

func (r *spaceRegistry) startCollection() {
	r.lowWaterMark = r.mappedBytes
	go runtime.GC() // asynchronous because the caller of Alloc holds locks
}
