package index

import (
	"math"
	"sync"
)

// BatchSize is the number of addresses whose records are fetched together.
const BatchSize = 4 * slotCount

// A Batch holds addresses for an [Owner] to hash, so that their cache misses overlap.
type Batch struct {
	Addresses [BatchSize]uint32
	Hashes    [BatchSize]uint64
	Len       int
}

var batchPool = sync.Pool{New: func() any { return new(Batch) }}

// forEachEntry visits the groups in size bytes from offset, wrapping at the end.
func (s *segment) forEachEntry(owner Owner, offset, size int, visit func(hash uint64, address uint32)) {
	if s.count == 0 {
		return
	}
	batch := batchPool.Get().(*Batch)
	defer batchPool.Put(batch)
	for size > 0 {
		for batch.Len = 0; size > 0 && batch.Len <= BatchSize-slotCount; offset, size = s.next(offset), size-groupSize {
			g := s.groupAt(offset)
			for slots := g.occupied(); slots != 0; slots = slots.rest() {
				batch.Addresses[batch.Len] = g.address(slots.first())
				batch.Len++
			}
		}
		owner.HashBatch(batch)
		for i, address := range batch.Addresses[:batch.Len] {
			visit(batch.Hashes[i], address)
		}
	}
}

// CursorBits is the width of a scan cursor, which is the top of a hash.
const CursorBits = 42

const cursorShift = 64 - CursorBits

// Scan visits about count addresses in one segment, and returns the cursor for the
// next call, or zero at the end. Each call covers a range of hashes, so no resize
// makes a scan repeat or skip an address. Visit must not change the index.
func (x *Index) Scan(owner Owner, cursor uint64, count int, visit func(address uint32)) (next uint64) {
	first := cursor << cursorShift
	s := x.directory.At(first)
	last := s.span.Last()
	if count < s.count {
		width := math.MaxUint64 >> s.span.Depth / uint64(s.count) * uint64(count)
		last = (first + min(width, last-first)) | (1<<cursorShift - 1)
	}

	offset := s.home(first)
	size := s.home(last) - offset + groupSize
	for end := s.home(last); size < len(s.groups) && [4]byte(s.groupAt(end)[countersOffset:]) != [4]byte{}; end = s.next(end) {
		size += groupSize
	}
	s.forEachEntry(owner, offset, size, func(hash uint64, address uint32) {
		if first <= hash && hash <= last {
			visit(address)
		}
	})
	return (last + 1) >> cursorShift
}
