package jsontree

import (
	"hash/maphash"
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// A memberIndex maps the names of a large object to the chunks that may have them. A look-up
// searches the chunk, so a slot whose member has moved or gone is harmless, and stays until
// the index is rebuilt.
type memberIndex struct {
	slots        []uint32 // a chunk's id above 8 bits of the hash, or zero
	chunkIndexes []int32  // by id - 1
	usedCount    int
	seed         maphash.Seed
}

var memberIndexBytes = alloc.Of[memberIndex]()

func (x *memberIndex) heapBytes() int {
	if x == nil {
		return 0
	}
	return memberIndexBytes + 4*(cap(x.slots)+cap(x.chunkIndexes))
}

func (x *memberIndex) clone() *memberIndex {
	if x == nil {
		return nil
	}
	return &memberIndex{slices.Clone(x.slots), slices.Clone(x.chunkIndexes), x.usedCount, x.seed}
}

func (x *memberIndex) findHome(name string) (slot int, tag uint8) {
	hash := maphash.String(x.seed, name)
	return int(hash >> 32 * uint64(len(x.slots)) >> 32), uint8(hash)
}

func (x *memberIndex) nextSlot(slot int) int {
	if slot+1 == len(x.slots) {
		return 0
	}
	return slot + 1
}

func (x *memberIndex) hasCapacity(count int) bool { return x.usedCount+count <= len(x.slots)/8*7 }

func (x *memberIndex) insert(name string, chunkID uint32) {
	slot, tag := x.findHome(name)
	for x.slots[slot] != 0 {
		slot = x.nextSlot(slot)
	}
	x.slots[slot] = chunkID<<8 | uint32(tag)
	x.usedCount++
}

func (d *Document) lookupMember(n *node, name string) (_ Value, index int) {
	x := n.index
	for slot, tag := x.findHome(name); x.slots[slot] != 0; slot = x.nextSlot(slot) {
		if uint8(x.slots[slot]) != tag {
			continue
		}
		if i := int(x.chunkIndexes[x.slots[slot]>>8-1]); i < len(n.chunks) {
			if member, index := d.scanMembers(n.chunks[i].entries, name); member.Exists() {
				return member, int(n.chunks[i].start) + index
			}
		}
	}
	return Value{}, 0
}

// updateIndex follows a change of the chunks of n from first on. Amortized O(1) for each
// member that has moved, and O(1) for each of those chunks.
func (d *Document) updateIndex(n *node, first int) {
	if n.kind != Object {
		return
	}
	const minSlotCount = 16
	x, memberCount := n.index, n.countEntries()
	if x == nil || len(x.slots) > 4*(memberCount+minSlotCount) || len(x.chunkIndexes) > 2*len(n.chunks)+minSlotCount || !d.indexChunks(n, first) {
		slots := slices.Grow([]uint32(nil), memberCount+memberCount*2/5+minSlotCount)
		n.index = &memberIndex{slots: slots[:cap(slots)], seed: maphash.MakeSeed()}
		for i := range n.chunks {
			n.chunks[i].id = 0
		}
		d.indexChunks(n, 0)
	}
	d.heap.updateBytes(n)
}

// indexChunks reports false if the index is full.
func (d *Document) indexChunks(n *node, first int) bool {
	x := n.index
	for i := first; i < len(n.chunks); i++ {
		c := &n.chunks[i]
		if c.id == 0 {
			if !x.hasCapacity(int(c.count)) {
				return false
			}
			x.chunkIndexes = append(x.chunkIndexes, 0)
			c.id = uint32(len(x.chunkIndexes))
			for members := (Cursor{doc: d, rest: c.entries, kind: Object}); members.Next(); {
				x.insert(members.Name(), c.id)
			}
		}
		x.chunkIndexes[c.id-1] = int32(i)
	}
	return true
}
