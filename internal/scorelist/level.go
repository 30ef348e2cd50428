package scorelist

import (
	"math/bits"

	"github.com/minium/minium/internal/alloc"
)

const (
	// The leaves start to use an arena at arenaStartLeaves, where its partly filled
	// slabs are negligible, and stop below arenaStopLeaves.
	arenaStartLeaves = 4096
	arenaStopLeaves  = arenaStartLeaves / 4

	// movesPerLeaf blocks move into a new arena with each new leaf.
	movesPerLeaf = 16
)

// A level holds its nodes by value and without gaps, in no order. Nodes refer to
// each other by number and hold no pointers; their blocks are stored beside them.
type level struct {
	nodes       []node
	childTables []childTable   // one for each node; none on the level of leaves
	heapBlocks  [][]byte       // the blocks of the first nodes, which is all unless there is an arena
	arena       *arena         // the blocks of the rest
	long        []*longMembers // one for each node; none until some node needs one
}

// A node is a leaf, whose block holds entries, or a branch, whose block holds
// the lower bound of each child. The first bound is empty, and so below every
// key: the levels above have already enforced the true one.
type node struct {
	blockLayout
	slot    uint8 // its index among the parent's children
	pool    uint8 // with address, its slabSlot; as a struct they would pad a node to 20 bytes
	address slabAddress
	parent  uint32
}

// slabSlot returns the location of a block that is in the arena.
func (n *node) slabSlot() slabSlot { return slabSlot{n.address, n.pool} }

func (n *node) setSlabSlot(slot slabSlot) { n.address, n.pool = slot.address, slot.pool }

// A childTable lists the children of a branch, and the number of entries under each.
type childTable struct {
	children [nodeWidth]uint32
	counts   [nodeWidth]uint32
}

var (
	levelSize      = alloc.SizeOf[level]()
	nodeSize       = alloc.SizeOf[node]()
	childTableSize = alloc.SizeOf[childTable]()
)

// heapBytes excludes the blocks.
func (lv *level) heapBytes() int {
	total := alloc.Size(cap(lv.nodes)*nodeSize) + alloc.Size(cap(lv.childTables)*childTableSize) +
		alloc.PointerSize(cap(lv.heapBlocks)*sliceSize) + alloc.PointerSize(cap(lv.long)*bits.UintSize/8)
	if lv.arena != nil {
		total += lv.arena.heapBytes()
	}
	return total
}

func (lv *level) isHeapBlock(id uint32) bool { return uint(id) < uint(len(lv.heapBlocks)) }

func (lv *level) bytes(id uint32) []byte {
	if lv.isHeapBlock(id) {
		return lv.heapBlocks[id]
	}
	return lv.arena.bytes(lv.nodes[id].slabSlot())
}

// open makes b a view of a node's block, and returns it. The view is valid until
// any node of the level gets a new block. An edit through it must be saved.
func (lv *level) open(b *block, id uint32) *block {
	b.data, b.blockLayout, b.long = lv.bytes(id), lv.nodes[id].blockLayout, nil
	if uint(id) < uint(len(lv.long)) {
		b.long = lv.long[id]
	}
	return b
}

func (lv *level) save(id uint32, b *block) {
	lv.nodes[id].blockLayout = b.blockLayout
	if b.long != nil && lv.long == nil {
		lv.long = make([]*longMembers, len(lv.nodes))
	}
	if lv.long != nil {
		lv.long[id] = b.long
	}
}

// allocate returns size bytes for a node's next block. They become its own by [level.install].
func (lv *level) allocate(id uint32, size int) ([]byte, slabSlot) {
	if lv.isHeapBlock(id) {
		return make([]byte, size), slabSlot{}
	}
	c := lv.arena.allocate(size, Leaf(id))
	return lv.arena.bytes(c), c
}

// install gives a node a new block, and frees its old one, which a node with no slots lacks.
func (lv *level) install(id uint32, b *block, c slabSlot) {
	old := lv.nodes[id]
	lv.nodes[id].setSlabSlot(c)
	lv.save(id, b)
	if lv.isHeapBlock(id) {
		lv.heapBlocks[id] = b.data
	} else if old.slots > 0 {
		lv.arena.free(old.slabSlot(), lv.nodes)
	}
}

// add returns the number of a new node, which has no block yet.
func (lv *level) add(isLeaf bool) uint32 {
	if !isLeaf {
		lv.childTables = push(lv.childTables, childTable{})
	} else if lv.arena == nil && len(lv.nodes) >= arenaStartLeaves {
		lv.arena = new(arena)
	}
	if lv.arena == nil {
		lv.heapBlocks = push(lv.heapBlocks, nil)
	} else {
		lv.fillArena()
	}
	if lv.long != nil {
		lv.long = push(lv.long, nil)
	}
	lv.nodes = push(lv.nodes, node{})
	return uint32(len(lv.nodes) - 1)
}

func (lv *level) fillArena() {
	for range min(movesPerLeaf, len(lv.heapBlocks)) {
		id := uint32(len(lv.heapBlocks) - 1)
		c := lv.arena.allocate(len(lv.heapBlocks[id]), Leaf(id))
		copy(lv.arena.bytes(c), lv.heapBlocks[id])
		lv.nodes[id].setSlabSlot(c)
		lv.heapBlocks = swapRemove(lv.heapBlocks, id)
	}
}

// remove deletes a node and its block. The last node takes its number, so that
// the tables can shrink.
func (lv *level) remove(id uint32) {
	last := uint32(len(lv.nodes) - 1)
	switch {
	case lv.isHeapBlock(last):
		lv.heapBlocks = swapRemove(lv.heapBlocks, id)
	case lv.isHeapBlock(id):
		lv.heapBlocks[id] = alloc.Clone(lv.bytes(last))
		lv.arena.free(lv.nodes[last].slabSlot(), lv.nodes)
	default:
		lv.arena.free(lv.nodes[id].slabSlot(), lv.nodes)
		if id != last {
			lv.arena.setOwner(lv.nodes[last].slabSlot(), Leaf(id))
		}
	}
	lv.nodes = swapRemove(lv.nodes, id)
	if lv.childTables != nil {
		lv.childTables = swapRemove(lv.childTables, id)
	}
	if lv.long != nil {
		lv.long = swapRemove(lv.long, id)
	}
	if lv.arena != nil && last < arenaStopLeaves {
		for id := uint32(len(lv.heapBlocks)); id < last; id++ {
			lv.heapBlocks = push(lv.heapBlocks, alloc.Clone(lv.bytes(id)))
		}
		lv.arena = nil
	}
}

func (lv *level) clone() level {
	c := level{nodes: exactCopy(lv.nodes), heapBlocks: cloneEach(lv.heapBlocks)}
	if lv.childTables != nil {
		c.childTables = exactCopy(lv.childTables)
	}
	if lv.arena != nil {
		c.arena = lv.arena.clone()
	}
	if lv.long != nil {
		c.long = make([]*longMembers, len(lv.long))
		for id, long := range lv.long {
			c.long[id] = long.clone()
		}
	}
	return c
}

// countBefore returns the number of entries under the first n children.
func (f *childTable) countBefore(n int) int {
	total := uint(0)
	for _, count := range f.counts[:n] {
		total += uint(count)
	}
	return int(total)
}

// copyFrom copies src's children from first up to end, to the indexes from at on.
func (f *childTable) copyFrom(offset int, src *childTable, first, end int) {
	copy(f.children[offset:], src.children[first:end])
	copy(f.counts[offset:], src.counts[first:end])
}
