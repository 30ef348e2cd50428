package dict

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/simd"
)

const (
	// maxArenaBytes is the allocator's largest size class, and keeps offsets in 16 bits.
	maxArenaBytes = 32 << 10

	// An arena this small is kept, so that adding and removing one key allocates nothing.
	minShrinkBytes = 128
)

// canAppend reports whether the arena has capacity for size more bytes, or would have
// headroom too once it is compacted and grown.
func (s *segment) canAppend(size int) bool {
	return size <= cap(s.data)-len(s.data) || alloc.WithHeadroom(s.liveBytes()+size) <= maxArenaBytes
}

// growArena makes capacity for an entry of size bytes. It requires canAppend.
func (s *segment) growArena(size int, hasher hashtab.Hasher) {
	if size > cap(s.data)-len(s.data) {
		// Deleted bytes indicate churn, and more headroom then means less compaction.
		capacity := alloc.WithHeadroom(s.liveBytes()+size) + min(int(s.deletedBytes), s.liveBytes()/16)
		if capacity <= cap(s.data) && !alloc.ShouldShrink(capacity, cap(s.data)) {
			capacity = cap(s.data)
		}
		s.compact(min(capacity, maxArenaBytes))
	}
	if s.index.Full() {
		s.reindex(hasher)
	}
}

// shrinkArena releases unused memory, but keeps capacity for reservedBytes more.
func (s *segment) shrinkArena(reservedBytes int, hasher hashtab.Hasher) {
	capacity := cap(s.data)
	if capacity > minShrinkBytes {
		capacity = min(capacity, alloc.WithHeadroom(s.liveBytes()+reservedBytes))
	}
	s.compact(capacity)
	if s.index.Sparse() {
		s.reindex(hasher)
	}
}

// compact removes the arena's gaps and gives it the size class of capacity. It
// remaps the index's offsets and hashes nothing.
func (s *segment) compact(capacity int) {
	reallocates := alloc.Size(capacity) != cap(s.data)
	if s.deletedBytes == 0 {
		if reallocates {
			s.data = alloc.Reallocate(s.data, capacity)
		}
		return
	}
	compacted := s.data[:0]
	if reallocates {
		compacted = alloc.Bytes(capacity)
	}
	work := scratchPool.Get().(*scratch)
	defer scratchPool.Put(work)

	s.prefetchData()
	old := s.data
	for offset := skipGaps(old, 0); offset < len(old); offset = skipGaps(old, offset) {
		runStart, shift := offset, offset-len(compacted)
		for ; offset < len(old) && old[offset] < gapHeader; offset = readHeader(old, offset).end {
			work.newOffsets[offset%maxArenaBytes] = uint16(offset - shift)
		}
		compacted = append(compacted, old[runStart:offset]...)
	}
	for _, offset := range s.index.All() {
		*offset = work.newOffsets[*offset%maxArenaBytes]
	}
	s.data, s.deletedBytes = compacted, 0
	s.takeAllSpills(s.spills)
}

// resizeEntry makes the arena's entry that ends at end stop at newEnd, if the gaps or
// the free space after it allow.
func (s *segment) resizeEntry(end, newEnd int) bool {
	limit := skipGaps(s.data, end)
	switch {
	case limit == len(s.data) && newEnd <= cap(s.data):
		s.data = s.data[:newEnd]
		s.deletedBytes -= int32(limit - end)
	case newEnd <= limit:
		writeGap(s.data[newEnd:limit])
		s.deletedBytes -= int32(newEnd - end)
	default:
		return false
	}
	return true
}

// prefetchData loads a whole arena. An iteration would wait for each cache line
// in turn, because each entry's offset depends on the entry before.
func (s *segment) prefetchData() { simd.PrefetchBytes(s.data) }
