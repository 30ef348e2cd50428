// Package index maps the hashes of keys to the 32-bit addresses of their records.
// It stores no key, so a look-up yields candidates for the caller to compare.
//
// A directory maps the top bits of a hash to a segment, and the next bits select
// a home group in it. A group is one cache line:
//
//	12 tags | 4 overflow counters | 12 addresses
//
// An entry whose home group is full goes to the next group that is not, and counts
// in each group that it passes. Removal therefore needs no tombstone. Segments grow,
// split, shrink and merge one at a time, so no call rehashes more than one of them.
//
// An Index has one writer. A concurrent reader may call [Index.Find] and
// [Index.Prefetch], whose results are then arbitrary.
package index

import (
	"math/rand/v2"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/simd"
	"github.com/minium/minium/internal/store/seqlock"
)

// An Owner provides the memory of an index, and the hashes that it does not store.
type Owner interface {
	// AllocBlock returns at least size zeroed bytes.
	AllocBlock(size int) (block []byte, mapped bool)
	FreeBlock(block []byte, mapped bool)
	// HashBatch fills in the hashes of the batch's addresses.
	HashBatch(batch *Batch)
}

// An Index is a hash table of addresses. Make one with [New].
type Index struct {
	// root is where a reader starts: the only segment, or else one that has only slots.
	root      *segment
	directory hashtab.Directory[segment]
}

// New returns an empty index.
func New() Index {
	x := Index{root: emptySegment}
	x.directory.Init(emptySegment)
	return x
}

var segmentBytes = alloc.Of[segment]()

// HeapBytes returns the heap that the index holds besides its owner's blocks.
func (x *Index) HeapBytes() int {
	segmentCount := x.directory.Len()
	switch {
	case x.root == emptySegment:
		segmentCount = 0
	case x.root.slots != nil:
		segmentCount++
	}
	return x.directory.HeapBytes() + segmentCount*segmentBytes
}

// Find returns the address that may be the one for hash, after skip others.
func (x *Index) Find(hash uint64, skip int) (address uint32, ok bool) {
	s := x.segmentOf(hash)
	for offset, left := s.home(hash), len(s.groups); left > 0; offset, left = s.next(offset), left-groupSize {
		g := s.groupAt(offset)
		for slots := g.Match(hash); slots != 0; slots = slots.rest() {
			skip--
			if skip < 0 {
				return g.Address(slots), true
			}
		}
		if !g.Overflowed(hash) {
			break
		}
	}
	return 0, false
}

// Home returns the group in which a look-up usually ends.
func (x *Index) Home(hash uint64) *Group {
	s := x.segmentOf(hash)
	return s.groupAt(s.home(hash))
}

func (x *Index) segmentOf(hash uint64) *segment {
	s := x.root
	if len(s.slots) > 0 {
		s = s.slots[hash>>32*uint64(len(s.slots))>>32]
	}
	return s
}

// publish must follow each change of the directory.
func (x *Index) publish() {
	switch slots := x.directory.Slots(); {
	case len(slots) == 1:
		x.root = slots[0]
	case len(slots) != len(x.root.slots) || &slots[0] != &x.root.slots[0]:
		root := &segment{slots: slots}
		seqlock.StoreBarrier()
		x.root = root
	}
}

// Prefetch starts to load the home group of hash.
func (x *Index) Prefetch(hash uint64) {
	simd.Prefetch(&x.Home(hash)[0])
}

// Insert adds an address, and reports whether [Index.HeapBytes] may have changed.
func (x *Index) Insert(owner Owner, hash uint64, address uint32) (resized bool) {
	s := x.segmentOf(hash)
	resized = s.count >= s.maxCount
	if resized {
		x.grow(owner, s, s.count+1)
		s = x.segmentOf(hash)
	}
	s.insert(hash, address)
	return resized
}

// Update replaces an address that the index holds.
func (x *Index) Update(hash uint64, oldAddress, newAddress uint32) {
	s := x.segmentOf(hash)
	offset, slot := s.locate(hash, oldAddress)
	s.groupAt(offset).setAddress(slot, newAddress)
}

// Remove removes an address that the index holds, and reports whether
// [Index.HeapBytes] may have changed.
func (x *Index) Remove(owner Owner, hash uint64, address uint32) (resized bool) {
	s := x.segmentOf(hash)
	s.remove(hash, address)
	resized = s.count <= s.minCount
	if resized {
		x.shrink(owner, s)
	}
	return resized
}

// Clear removes every address and frees every block.
func (x *Index) Clear(owner Owner) {
	for s := range x.directory.All() {
		s.free(owner)
	}
	x.directory.Init(emptySegment)
	x.root = emptySegment
}

// Random returns an address, each as likely as any other. Count is the number of
// addresses, and must be positive. O(segments).
func (x *Index) Random(random *rand.Rand, count int) uint32 {
	skip := random.IntN(count)
	for s := range x.directory.All() {
		skip -= s.count
		if skip >= 0 {
			continue
		}
		for {
			g, slot := s.groupAt(random.IntN(len(s.groups)/groupSize)*groupSize), random.IntN(slotCount)
			if g[slot] != emptyTag {
				return g.address(slot)
			}
		}
	}
	panic("index: count exceeds the number of addresses")
}
