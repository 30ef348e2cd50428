package store

import (
	"sync/atomic"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/pagealloc"
)

// usage is the memory that a store holds, on the Go heap and mapped. It changes a
// page or a heap allocation at a time, so most writes do not touch it.
type usage struct {
	// The bytes of the permanent queue include all that belongs to no queue.
	queues         [queueCount]atomic.Int64
	allocatorBytes atomic.Int64 // the part that is the allocator's bookkeeping
}

func (u *usage) add(id queueID, bytes int64) { u.queues[id].Add(bytes) }

func (u *usage) total() int64 {
	return u.queues[permanentQueue].Load() + u.queues[smallQueue].Load() + u.queues[mainQueue].Load()
}

func (st *Store) trackAllocatorBytes() {
	if bytes := st.allocator.HeapBytes(); bytes != st.usage.allocatorBytes.Load() {
		st.usage.add(permanentQueue, bytes-st.usage.allocatorBytes.Swap(bytes))
	}
}

// maxHeapOnlyBytes is the usage up to which a store maps nothing.
const maxHeapOnlyBytes = 4 << 20

// allocBlock returns at least size bytes. It cannot fail: if a mapping is refused it
// uses the Go heap, and admission then refuses the writes that follow.
func (st *Store) allocBlock(size int) (block []byte, mapped bool) {
	// Rounding a small block up to whole units would waste more than the collector does.
	shouldMap := size%pagealloc.Unit == 0 || size > 4*pagealloc.Unit
	if pagealloc.Supported && shouldMap && size <= pagealloc.MaxBlock && st.usage.total() >= maxHeapOnlyBytes {
		if block, err := st.allocator.Alloc((size + pagealloc.Unit - 1) &^ (pagealloc.Unit - 1)); err == nil {
			st.trackAllocatorBytes()
			return block, true
		}
	}
	return allocHeapBlock(size), false
}

func allocHeapBlock(size int) []byte {
	block := alloc.Bytes(size)
	return block[:cap(block)]
}

func (st *Store) freeBlock(block []byte, mapped bool) {
	if mapped {
		st.allocator.Free(block)
	}
}

// AllocBlock implements [index.Owner].
func (s *shard) AllocBlock(size int) (block []byte, mapped bool) {
	block, mapped = s.store.allocBlock(size)
	if mapped {
		clear(block)
	}
	s.addBlockBytes(len(block))
	return block, mapped
}

// FreeBlock implements [index.Owner].
func (s *shard) FreeBlock(block []byte, mapped bool) {
	s.addBlockBytes(-len(block))
	s.store.freeBlock(block, mapped)
}

func (s *shard) addBlockBytes(bytes int) {
	s.blockBytes += int64(bytes)
	s.store.usage.add(permanentQueue, int64(bytes))
}
