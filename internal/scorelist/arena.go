package scorelist

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// An arena holds the blocks of a large list's leaves in slabs. The collector
// then has few objects to mark and no pointer to follow for each leaf, and a
// leaf that outgrows its block leaves neither garbage nor fragmentation.
type arena struct {
	pools    []sizeClassPool
	overhead int // the heap that its pools hold beyond their blocks in use
}

// A sizeClassPool holds the blocks of one size. Those in use come first: when one is
// freed, the last moves into its slot.
type sizeClassPool struct {
	blockSize uint32
	perSlab   uint32 // the number of blocks in a slab, less than 1<<slotBits
	slabs     [][]byte
	owners    []Leaf // of each block in use
}

// A slabSlot is a block's location in an arena.
type slabSlot struct {
	address slabAddress
	pool    uint8 // there is at most one for each size class
}

// A slabAddress is the index of a slab and, in the low slotBits, of a block in it.
type slabAddress uint32

const slotBits = 8

var (
	arenaSize = alloc.Of[arena]()
	poolSize  = alloc.SizeOf[sizeClassPool]()
	sliceSize = alloc.SizeOf[[]byte]()
	leafSize  = alloc.SizeOf[Leaf]()
)

// newPool chooses the fewest pages for a slab that waste at most 1/64 of it.
func newPool(blockSize int) sizeClassPool {
	const pageSize, minPerSlab = 8 << 10, 8
	slabSize := pageSize
	for slabSize < minPerSlab*blockSize || slabSize%blockSize > slabSize/64 {
		slabSize += pageSize
	}
	return sizeClassPool{blockSize: uint32(blockSize), perSlab: uint32(slabSize / blockSize)}
}

// slabSize returns the size of a slab, which is all of its allocation.
func (s *sizeClassPool) slabSize() int { return alloc.Size(int(s.perSlab * s.blockSize)) }

func (s *sizeClassPool) addressOf(index uint32) slabAddress {
	return slabAddress(index/s.perSlab<<slotBits | index%s.perSlab)
}

func (s *sizeClassPool) indexOf(address slabAddress) uint32 {
	return uint32(address>>slotBits)*s.perSlab + uint32(address%(1<<slotBits))
}

func (s *sizeClassPool) bytes(address slabAddress) []byte {
	start := uint(address%(1<<slotBits)) * uint(s.blockSize)
	end := start + uint(s.blockSize)
	return s.slabs[address>>slotBits][start:end:end]
}

func (s *sizeClassPool) overhead() int {
	return len(s.slabs)*s.slabSize() - len(s.owners)*int(s.blockSize) +
		alloc.PointerSize(cap(s.slabs)*sliceSize) + alloc.Size(cap(s.owners)*leafSize)
}

// heapBytes excludes the blocks in use.
func (a *arena) heapBytes() int {
	return arenaSize + alloc.PointerSize(cap(a.pools)*poolSize) + a.overhead
}

func (a *arena) bytes(slot slabSlot) []byte { return a.pools[slot.pool].bytes(slot.address) }

func (a *arena) setOwner(slot slabSlot, owner Leaf) {
	s := &a.pools[slot.pool]
	s.owners[s.indexOf(slot.address)] = owner
}

// allocate returns a slot of size bytes, which may be stale.
func (a *arena) allocate(size int, owner Leaf) slabSlot {
	k := slices.IndexFunc(a.pools, func(s sizeClassPool) bool { return int(s.blockSize) == size })
	if k < 0 {
		k, a.pools = len(a.pools), push(a.pools, newPool(size))
	}
	s := &a.pools[k]
	a.overhead -= s.overhead()
	if len(s.owners) == len(s.slabs)*int(s.perSlab) {
		s.slabs = push(s.slabs, make([]byte, s.slabSize()))
	}
	s.owners = push(s.owners, owner)
	a.overhead += s.overhead()
	return slabSlot{s.addressOf(uint32(len(s.owners) - 1)), uint8(k)}
}

// free releases a slot. Another leaf's block may move into it; views of that block
// stay readable until the next allocate.
func (a *arena) free(slot slabSlot, leaves []node) {
	s := &a.pools[slot.pool]
	a.overhead -= s.overhead()
	index, last := s.indexOf(slot.address), uint32(len(s.owners)-1)
	if index != last {
		copy(s.bytes(slot.address), s.bytes(s.addressOf(last)))
		leaves[s.owners[last]].setSlabSlot(slot)
	}
	s.owners = swapRemove(s.owners, index)
	// An empty slab is kept for a while, so that an oscillating count does not reallocate it.
	perSlab := int(s.perSlab)
	for len(s.slabs) > 0 && len(s.owners) <= max((len(s.slabs)-1)*perSlab-perSlab/2, 0) {
		s.slabs = swapRemove(s.slabs, uint32(len(s.slabs)-1))
	}
	a.overhead += s.overhead()
}

func (a *arena) clone() *arena {
	c := &arena{pools: exactCopy(a.pools)}
	for k := range c.pools {
		s := &c.pools[k]
		s.slabs, s.owners = cloneEach(s.slabs), exactCopy(s.owners)
		c.overhead += s.overhead()
	}
	return c
}
