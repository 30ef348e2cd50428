package stream

import "iter"

type ordered[K any] interface {
	Compare(K) int
}

// An index finds the block that a key belongs in. Each sealed block owns the
// keys up to its bound that no earlier block owns, and the tail owns the rest.
//
// The tail has no slot, so appending never searches and a single block needs
// no directory. The zero value is empty.
//
// This package's generic types have functions instead of methods. Go compiles the methods
// of an instantiated type again in every package from which the type is reachable, and
// these would add over a second to each importer of a Stream.
type index[K ordered[K], B any] struct {
	sealed *directory[K, B] // nil when it would be empty
	tail   *B               // nil only if there is no block
}

type slot[K ordered[K], B any] struct {
	bound K // unused for the tail
	block *B
}

func countBlocks[K ordered[K], B any](x *index[K, B]) int {
	switch {
	case x.sealed != nil:
		return x.sealed.slotCount + 1
	case x.tail != nil:
		return 1
	}
	return 0
}

// getFirstBlock returns the first block, or nil.
func getFirstBlock[K ordered[K], B any](x *index[K, B]) *B {
	if x.sealed == nil {
		return x.tail
	}
	return x.sealed.chunks[0][0].block
}

// findSlot returns the block that owns key. It is nil only in an empty index.
func findSlot[K ordered[K], B any](x *index[K, B], key K) slot[K, B] {
	if x.sealed != nil {
		chunkIndex, slotIndex := searchDirectory(x.sealed, key)
		if chunk := x.sealed.chunks[chunkIndex]; slotIndex < len(chunk) {
			return chunk[slotIndex]
		}
	}
	return slot[K, B]{block: x.tail}
}

// addSealedBlock adds a block that takes ownership of the keys up to bound from their owner.
func addSealedBlock[K ordered[K], B any](x *index[K, B], bound K, block *B) {
	if x.sealed == nil {
		x.sealed = &directory[K, B]{chunks: make([][]slot[K, B], 1)}
	}
	insertSlot(x.sealed, slot[K, B]{bound, block})
}

// unindexBlock removes a block that findSlot returned.
func unindexBlock[K ordered[K], B any](x *index[K, B], s slot[K, B]) {
	if x.sealed == nil {
		x.tail = nil
		return
	}
	if s.block == x.tail {
		s = getSlotFromEnd(x.sealed, 0)
		x.tail = s.block
	}
	if x.sealed.slotCount == 1 {
		x.sealed = nil
		return
	}
	removeSlot(x.sealed, s.bound)
}

// iterateSlots yields the block that owns key, and those after it.
func iterateSlots[K ordered[K], B any](x *index[K, B], key K) iter.Seq[slot[K, B]] {
	return func(yield func(slot[K, B]) bool) {
		if x.sealed != nil {
			chunkIndex, start := searchDirectory(x.sealed, key)
			for _, chunk := range x.sealed.chunks[chunkIndex:] {
				for _, s := range chunk[start:] {
					if !yield(s) {
						return
					}
				}
				start = 0
			}
		}
		if x.tail != nil {
			yield(slot[K, B]{block: x.tail})
		}
	}
}

// iterateBlocksDown yields the block that owns key, and those before it.
func iterateBlocksDown[K ordered[K], B any](x *index[K, B], key K) iter.Seq[*B] {
	return func(yield func(*B) bool) {
		owner := findSlot(x, key).block
		if owner == nil || !yield(owner) || x.sealed == nil {
			return
		}
		ownerChunk, end := searchDirectory(x.sealed, key)
		for chunkIndex := ownerChunk; chunkIndex >= 0; chunkIndex-- {
			chunk := x.sealed.chunks[chunkIndex]
			if chunkIndex == ownerChunk {
				chunk = chunk[:end]
			}
			for i := len(chunk) - 1; i >= 0; i-- { //nolint:modernize // slices.Backward would be compiled again for each K and B
				if !yield(chunk[i].block) {
					return
				}
			}
		}
	}
}

// getBlockFromLast returns the block that has n blocks after it, for an n from 1 to countBlocks-1.
func getBlockFromLast[K ordered[K], B any](x *index[K, B], n int) *B {
	return getSlotFromEnd(x.sealed, n-1).block
}

func measureIndex[K ordered[K], B any](x *index[K, B]) int {
	if x.sealed == nil {
		return 0
	}
	return measureDirectory(x.sealed)
}
