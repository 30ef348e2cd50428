package store

import (
	"sync/atomic"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/store/index"
	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/internal/template"
)

// A shard holds the keys whose hashes share some bits. It has at most 640 bytes: with more,
// an empty store would take another 8 KiB.
type shard struct {
	// The lock is held only for short work. Optimistic readers use the start of each of
	// these four.
	lock     seqlock.Lock
	index    index.Index
	pages    pageTable
	keyLocks keylock.Table

	store     *Store
	templates atomic.Pointer[template.Table]
	jsonNames atomic.Pointer[jsontree.Table]
	observers map[string]*observers
	leases    *leaseTable // nil until the first lease
	snapshot  *snapshotState
	keyCount  atomic.Int32 // a copy of totals.keyCount, for callers that take no lock
	number    uint8
	policy    Policy
	epoch     bool // a record with the other epoch is yet to be saved
	// needsMaintenance says that a record has been freed or resized since the last maintain.
	needsMaintenance bool

	queues      [queueCount]queue
	ghost       *ghost
	sweep       sweepPass
	gapBytes    int64
	tableBytes  int64 // of the index, the page table, the ghost and the shared names, without blocks
	blockBytes  int64 // of the index and the ghost
	totals      totals
	changeCount int64 // commits that have an event
}

func (s *shard) init(st *Store, number int, slots []seqlock.Slot, policy Policy) {
	s.store, s.number, s.policy, s.index = st, uint8(number), policy, index.New()
	s.lock.Init(number, slots)
	s.pages.reset()
	s.updateTableBytes()
}

// bytes returns the memory of the shard's pages, heap values, index and ghost.
func (s *shard) bytes() int64 {
	return s.queues[permanentQueue].bytes + s.evictableBytes() + s.blockBytes
}

func (s *shard) evictableBytes() int64 { return s.queues[smallQueue].bytes + s.queues[mainQueue].bytes }

func (s *shard) evictableCount() int {
	return s.queues[smallQueue].keyCount + s.queues[mainQueue].keyCount
}

var pointerSize = alloc.SizeOf[*page]()

func (s *shard) updateTableBytes() {
	bytes := int64(s.index.HeapBytes() + s.pages.heapBytes() + s.ghost.heapBytes() + s.templates.Load().HeapBytes() + s.jsonNames.Load().HeapBytes() + s.totals.heapBytes())
	if bytes != s.tableBytes {
		s.store.usage.add(permanentQueue, bytes-s.tableBytes)
		s.tableBytes = bytes
	}
}

// unlock ends a critical section that may have changed records.
func (s *shard) unlock() {
	if s.needsMaintenance {
		s.maintain()
	}
	s.publishKeyCount()
	s.lock.Unlock()
}

func (s *shard) publishKeyCount() {
	if count := s.totals.keyCount; count != s.keyCount.Load() {
		s.keyCount.Store(count)
	}
}

// clear frees every key, without a commit for each.
func (s *shard) clear() {
	for id := range s.queues {
		q := &s.queues[id]
		for p := q.oldestPage(); p != nil; p = q.oldestPage() {
			q.unlink(p)
			s.store.freeBlock(p.data, p.mapped)
		}
		s.store.usage.add(queueID(id), -q.bytes)
		*q = queue{}
	}
	s.index.Clear(s)
	s.dropGhost()
	s.templates.Store(nil)
	s.jsonNames.Store(nil)
	s.pages.reset()
	s.gapBytes, s.totals, s.sweep = 0, totals{}, sweepPass{}
	s.setNextExpiry(never)
	s.updateTableBytes()
}
