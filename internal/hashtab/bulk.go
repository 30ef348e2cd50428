package hashtab

import (
	"hash/maphash"
	"math/bits"

	"github.com/minium/minium/internal/unsafeconv"
)

// A rebuild is most of the cost of an insertion. These methods each do one of its steps
// for all entries, in a loop that is short enough to stay in registers.

// HashEach sets hashes[i] to the hash of the keyLen bytes of data at offsets[i].
func (h Hasher) HashEach(hashes []uint64, data []byte, offsets []uint32, keyLen int) {
	hashes = hashes[:len(offsets)]
	for i, offset := range offsets {
		key := unsafeconv.String(data[offset : int(offset)+keyLen])
		switch { // Hash does not inline
		case h.Factor != 0:
			hashes[i] = h.Hash(key)
		case fitsWord(keyLen):
			hashes[i] = maphash.Comparable(h.random, loadWord(key))
		default:
			hashes[i] = maphash.Comparable(h.random, key)
		}
	}
}

// ListSlots sets the first [Index.Len] elements of offsets to the slots that are in use,
// each multiplied by scale.
func (x *Index[V]) ListSlots(offsets []uint32, scale int) {
	count := 0
	for g := range x.groups {
		for set := x.groups[g].tags.inUse(); set != 0; set = set.rest() {
			offsets[count] = uint32(uint(g)*GroupSize+set.first()) * uint32(scale)
			count++
		}
	}
}

// Fill inserts hashes into an index that is empty and has the capacity. It sets
// slots[i] to the slot of hashes[i], whose value the caller then writes.
func (x *Index[V]) Fill(hashes []uint64, slots []Slot) {
	slots = slots[:len(hashes)]
	for i, hash := range hashes {
		slots[i] = x.appendTag(hash)
	}
	x.len += int32(len(hashes))
	x.growthLeft -= int32(len(hashes))
}

// appendTag takes a slot in an index that has had no deletion since [Index.Reset], so that
// each group's free slots are its last.
func (x *Index[V]) appendTag(hash uint64) Slot {
	g := x.homeGroup(hash)
	for x.groups[g].tags>>56 != 0 {
		g = x.nextGroup(g)
	}
	usedBits := uint(bits.Len64(uint64(x.groups[g].tags))+7) &^ 7
	x.groups[g].tags |= tagWord(Tag(hash)) << (usedBits & 63)
	return Slot(g*GroupSize + usedBits/8)
}

// An Item is a value and its hash.
type Item[V comparable] struct {
	Hash  uint64
	Value V
}

// Export fills batch with the values of the groups from group on, as many as are sure to
// fit, and returns them and the next group. Each Hash is only a tag. The result is
// empty after the last value. batch must hold at least [GroupSize] items.
func (x *Index[V]) Export(batch []Item[V], group int) (items []Item[V], next int) {
	n := 0
	for ; group < len(x.groups) && n+GroupSize <= len(batch); group++ {
		g := &x.groups[group]
		for tags, set := g.tags, g.tags.inUse(); set != 0; set = set.rest() {
			i := set.first()
			batch[n] = Item[V]{uint64(tags.at(i)), g.values[i]}
			n++
		}
	}
	return batch[:n], group
}

// Import is a faster [Index.Insert] for each item. The index must have capacity for
// them, and no deletion since [Index.Reset].
func (x *Index[V]) Import(items []Item[V]) {
	for _, item := range items {
		slot := x.appendTag(item.Hash)
		x.groups[slot/GroupSize].values[slot%GroupSize] = item.Value
	}
	x.len += int32(len(items))
	x.growthLeft -= int32(len(items))
}
