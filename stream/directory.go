package stream

import (
	"slices"
	"sort"

	"github.com/minium/minium/internal/alloc"
)

// maxChunkSlots leaves space in the size class for the allocator's header.
const maxChunkSlots = 127

// A directory holds one or more slots in order of bound, in chunks so that a change
// moves few of them. A B-tree library would hide its nodes from the memory report, and
// be compiled again, once for each K and B, in every package that imports this one.
type directory[K ordered[K], B any] struct {
	chunks     [][]slot[K, B] // none is empty, except before the first insert
	slotCount  int
	chunkBytes int
}

// searchDirectory returns the position of the first slot whose bound is at least key, or else
// the end of the last chunk.
func searchDirectory[K ordered[K], B any](d *directory[K, B], key K) (chunkIndex, slotIndex int) {
	chunkIndex = sort.Search(len(d.chunks)-1, func(i int) bool {
		return d.chunks[i][len(d.chunks[i])-1].bound.Compare(key) >= 0
	})
	chunk := d.chunks[chunkIndex]
	return chunkIndex, sort.Search(len(chunk), func(i int) bool { return chunk[i].bound.Compare(key) >= 0 })
}

// getSlotFromEnd returns the slot that has n slots after it.
func getSlotFromEnd[K ordered[K], B any](d *directory[K, B], n int) slot[K, B] {
	last := len(d.chunks) - 1
	for ; n >= len(d.chunks[last]); last-- {
		n -= len(d.chunks[last])
	}
	return d.chunks[last][len(d.chunks[last])-1-n]
}

// insertSlot adds s, or replaces the slot that has its bound.
func insertSlot[K ordered[K], B any](d *directory[K, B], s slot[K, B]) {
	chunkIndex, slotIndex := searchDirectory(d, s.bound)
	chunk := d.chunks[chunkIndex]
	switch {
	case slotIndex < len(chunk) && chunk[slotIndex].bound.Compare(s.bound) == 0:
		chunk[slotIndex] = s
		return
	case len(chunk) == maxChunkSlots:
		// Bounds mostly arrive in order, and then every chunk but the last stays full.
		split := maxChunkSlots / 2
		if slotIndex == maxChunkSlots {
			split = maxChunkSlots
		}
		d.chunks = insertAt(d.chunks, chunkIndex+1, nil)
		reallocateChunk(d, chunkIndex+1, chunk[split:])
		clear(chunk[split:])
		d.chunks[chunkIndex] = chunk[:split]
		if slotIndex >= split {
			chunkIndex, slotIndex = chunkIndex+1, slotIndex-split
		}
	case len(chunk) == cap(chunk):
		reallocateChunk(d, chunkIndex, chunk)
	}
	d.chunks[chunkIndex] = insertAt(d.chunks[chunkIndex], slotIndex, s)
	d.slotCount++
}

// removeSlot deletes the slot that has bound, which must not be the only one.
func removeSlot[K ordered[K], B any](d *directory[K, B], bound K) {
	chunkIndex, slotIndex := searchDirectory(d, bound)
	chunk := slices.Delete(d.chunks[chunkIndex], slotIndex, slotIndex+1)
	d.chunks[chunkIndex] = chunk
	d.slotCount--
	switch {
	case len(chunk) == 0:
		d.chunkBytes -= measureSlice(chunk)
		d.chunks = slices.Delete(d.chunks, chunkIndex, chunkIndex+1)
		if 4*len(d.chunks) < cap(d.chunks) {
			d.chunks = slices.Clone(d.chunks)
		}
	case 4*len(chunk) < cap(chunk):
		reallocateChunk(d, chunkIndex, chunk)
	}
}

// reallocateChunk gives a chunk a copy of slots, with capacity to grow.
func reallocateChunk[K ordered[K], B any](d *directory[K, B], chunkIndex int, slots []slot[K, B]) {
	chunk := append(make([]slot[K, B], 0, min(2*len(slots)+1, maxChunkSlots)), slots...)
	d.chunkBytes += measureSlice(chunk) - measureSlice(d.chunks[chunkIndex])
	d.chunks[chunkIndex] = chunk
}

func measureDirectory[K ordered[K], B any](d *directory[K, B]) int {
	return alloc.Of[directory[K, B]]() + measureSlice(d.chunks) + d.chunkBytes
}

// insertAt is slices.Insert for one element, at a tenth of its code for each T.
func insertAt[T any](s []T, i int, element T) []T {
	s = append(s, element)
	copy(s[i+1:], s[i:])
	s[i] = element
	return s
}

// measureSlice returns the heap size of a slice whose elements hold pointers.
func measureSlice[T any](s []T) int { return alloc.PointerSize(cap(s) * alloc.SizeOf[T]()) }
