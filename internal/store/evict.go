package store

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/object"
)

// Eviction is S3-FIFO (Yang et al., 2023), weighted by bytes, with the pages of the
// logs as its queues.
//
// A new key enters the small queue, which is kept to a tenth of the evictable bytes.
// When it leaves, it moves to the main queue if it was used meanwhile and is evicted
// otherwise, so a scan disturbs nothing. A key in the main queue loses one count of
// its frequency on each pass, and is evicted at zero. The ghost sends a key that
// returns soon after its eviction straight to the main queue.
const smallQueueDivisor = 10

// evictionState orders the queues of all shards as if they were two.
type evictionState struct {
	// sequence counts the pages that have joined a queue.
	sequence atomic.Uint64
	// oldest has, for each evictable queue and shard, a lower bound on the sequence
	// of its oldest page. Eviction corrects it on use.
	oldest [queueCount][]atomic.Uint64

	// openPageSize is the size of the page that a small queue opened last.
	openPageSize atomic.Int64

	// skippedLockedKey says that a run has skipped locked keys, whose holder must resume it.
	skippedLockedKey atomic.Bool

	policy   atomic.Uint32
	policyMu sync.Mutex // orders changes of the policy; taken before any other lock
}

// noSequence marks an empty queue.
const noSequence = math.MaxUint64

func (es *evictionState) init(shardCount int, policy Policy) {
	es.policy.Store(uint32(policy))
	for _, id := range [...]queueID{smallQueue, mainQueue} {
		es.oldest[id] = make([]atomic.Uint64, shardCount)
		for i := range es.oldest[id] {
			es.oldest[id][i].Store(noSequence)
		}
	}
}

// stampPage makes p the newest page of the store.
func (s *shard) stampPage(p *page) {
	if p.queue == permanentQueue {
		return
	}
	es := &s.store.eviction
	p.sequence = es.sequence.Add(1)
	if oldest := &es.oldest[p.queue][s.number]; oldest.Load() == noSequence {
		oldest.Store(p.sequence)
	}
}

// publishOldest reports whether the published sequence of a queue was exact.
func (s *shard) publishOldest(id queueID) (wasExact bool) {
	sequence := uint64(noSequence)
	if p := s.queues[id].oldestPage(); p != nil {
		sequence = p.sequence
	}
	return s.store.eviction.oldest[id][s.number].Swap(sequence) == sequence
}

// An evictionRun is one caller's attempt to bring the store within its limit.
type evictionRun struct {
	store    *Store
	work     deferredWork // a copy, because a pointer here would move the caller's to the heap
	now      object.Instant
	keyHash  uint64 // of the key just written, which is not evicted
	keysLeft int64  // that it may evict
	// movesLeft bounds the records that it moves, unless usage exceeds the tolerance.
	movesLeft int64
	// stalledAt is, for each queue, the sequence from which on its pages hold only keys
	// that the run has had to skip.
	stalledAt [queueCount]uint64
}

// A small write evicts and moves at most about these numbers of keys.
const (
	maxEvictionsPerWrite = 400
	maxMovesPerWrite     = 1000
	minEntryBytes        = 8
	unboundedBytes       = math.MaxInt64 / 8
)

func (st *Store) bytesOverLimit() int64 {
	limit := st.maxBytes.Load()
	if limit == 0 {
		return math.MinInt64
	}
	return st.usage.total() - limit
}

// exceedsTolerance reports whether usage is too far over the limit to leave the
// excess to later writes.
func (st *Store) exceedsTolerance() bool { return st.bytesOverLimit() > st.maxBytes.Load()/128 }

// evictAfterWrite evicts in proportion to the bytes that a write has added, so that
// a new page or a larger index segment is amortized over later writes. It needs no
// shard lock held. Now may be zero. It reports whether it ran out of keys to evict.
func (st *Store) evictAfterWrite(addedBytes int64, keyHash uint64, now object.Instant, work *deferredWork) (isStalled bool) {
	keyCount := addedBytes / (minEntryBytes / 2)
	run := evictionRun{
		store: st, work: *work, now: now, keyHash: keyHash,
		keysLeft: maxEvictionsPerWrite + keyCount, movesLeft: maxMovesPerWrite + record.MaxFrequency*keyCount,
	}
	isStalled = run.evictToLimit()
	*work = run.work
	return isStalled
}

// enforceLimit evicts down to the limit, however long that takes.
func (st *Store) enforceLimit() {
	var work deferredWork
	st.evictAfterWrite(unboundedBytes, 0, 0, &work)
	st.runDeferred(&work)
}

// resumeEviction must follow the release of key locks. It needs no shard lock held.
func (st *Store) resumeEviction(work *deferredWork) {
	if st.eviction.skippedLockedKey.Load() && st.eviction.skippedLockedKey.Swap(false) && st.exceedsTolerance() {
		st.evictAfterWrite(unboundedBytes, 0, 0, work)
	}
}

func (r *evictionRun) evictToLimit() (isStalled bool) {
	st := r.store
	if st.bytesOverLimit() <= 0 {
		return false
	}
	if st.sweeper.earliestExpiry() != never {
		if r.now == 0 {
			r.now = st.clock.Now()
		}
		r.freeExpired()
	}
	r.stalledAt = [queueCount]uint64{smallQueue: noSequence, mainQueue: noSequence}
	for st.bytesOverLimit() > 0 && r.keysLeft > 0 && (r.movesLeft > 0 || st.exceedsTolerance()) {
		s, id := r.selectVictim()
		if s == nil {
			if st.exceedsTolerance() {
				st.compact()
			}
			return true
		}
		s.lock.Lock()
		if s.publishOldest(id) {
			r.evictPage(s, id)
		}
		s.unlock()
	}
	return false
}

// isSmallQueueFull leaves out the open pages. In a small store they alone are a tenth of
// the bytes, and new keys would have no probation at all.
func (st *Store) isSmallQueueFull() bool {
	small := st.usage.queues[smallQueue].Load()
	evictable := small + st.usage.queues[mainQueue].Load()
	open := min(st.eviction.openPageSize.Load()*int64(len(st.shards)), evictable/8)
	return small-open > evictable/smallQueueDivisor
}

// selectVictim returns the queue that holds the next page to evict, or a nil shard.
func (r *evictionRun) selectVictim() (*shard, queueID) {
	st, order := r.store, [...]queueID{mainQueue, smallQueue}
	if st.isSmallQueueFull() {
		order = [...]queueID{smallQueue, mainQueue}
	}
	for _, id := range order {
		var victim *shard
		oldest := r.stalledAt[id]
		for i := range st.eviction.oldest[id] {
			if sequence := st.eviction.oldest[id][i].Load(); sequence < oldest {
				victim, oldest = &st.shards[i], sequence
			}
		}
		if victim != nil {
			return victim, id
		}
	}
	return nil, permanentQueue
}

// evictPage empties the oldest page of a queue, as far as the run's budget allows.
func (r *evictionRun) evictPage(s *shard, id queueID) {
	p := s.queues[id].oldestPage()
	switch {
	case p == nil:
		return
	case s.keyLocks.AllHeld():
		r.store.eviction.skippedLockedKey.Store(true)
		r.stalledAt[id] = 0
		return
	case id == smallQueue:
		s.ensureGhost()
	}
	s.sealPage(p)
	// Skipped keys get a sequence of at least this, wherever they are appended.
	sequence, progressed := r.store.eviction.sequence.Add(1), false
	var c hashingCursor
	for r.keysLeft > 0 && c.next(s, p) {
		progressed = r.evictRecord(s, &c.entry, id) || progressed
	}
	if progressed {
		r.stalledAt[id] = noSequence
	} else {
		r.stalledAt[id] = min(r.stalledAt[id], sequence)
	}
	s.publishOldest(id)
}

// evictRecord evicts or moves a record, and reports false if it had to skip it.
func (r *evictionRun) evictRecord(s *shard, e *entry, id queueID) bool {
	switch frequency := e.Frequency(); {
	case e.hash == r.keyHash || s.keyLocks.Mode(e.hash) != keylock.None:
		if e.hash != r.keyHash {
			r.store.eviction.skippedLockedKey.Store(true)
		}
		s.moveRecord(e, id, frequency)
		return false
	case e.isExpired(r.now):
		s.commitRemoval(e, EventExpired, &r.work)
	case s.selectQueue(e.Header, id) == permanentQueue: // the policy has just changed
		s.moveRecord(e, permanentQueue, frequency)
	case frequency > 0:
		r.movesLeft--
		if id == smallQueue {
			frequency = 1
		}
		s.moveRecord(e, mainQueue, frequency-1)
		r.stalledAt[mainQueue] = noSequence
	default:
		r.keysLeft--
		if id == smallQueue {
			s.ghost.add(e.hash)
		}
		s.commitRemoval(e, EventEvicted, &r.work)
	}
	return true
}
