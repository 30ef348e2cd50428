package store

import "github.com/minium/minium/internal/store/record"

// A Policy says which keys may be evicted. The values are those of keyspace.Evict.
type Policy uint8

// The policies. None evicts a key that is [Pinned].
const (
	EvictCached   Policy = iota // keys that are marked [Evictable]
	EvictExpiring               // those, and keys that have a deadline
	EvictAny
	EvictNone
)

func (p Policy) String() string {
	return [...]string{"EvictCached", "EvictExpiring", "EvictAny", "EvictNone"}[p]
}

// Marks override the [Policy] for one key.
type Marks = record.Marks

// The marks.
const (
	Evictable = record.Evictable
	Pinned    = record.Pinned
)

func (p Policy) allowsEviction(marks Marks, hasDeadline bool) bool {
	if marks&Pinned != 0 || p == EvictNone {
		return false
	}
	return marks&Evictable != 0 || p == EvictAny || p == EvictExpiring && hasDeadline
}

// selectQueue returns the queue for a record with this header that is now in current.
func (s *shard) selectQueue(header record.Header, current queueID) queueID {
	if !s.policy.allowsEviction(header.Marks(), header.HasDeadline()) {
		return permanentQueue
	}
	return max(current, smallQueue)
}

func (s *shard) selectQueueForNewKey(header record.Header, hash uint64) queueID {
	id := s.selectQueue(header, smallQueue)
	if id == smallQueue && s.ghost != nil && s.ghost.remove(hash) {
		return mainQueue
	}
	return id
}

// Policy returns which keys may be evicted.
func (st *Store) Policy() Policy { return Policy(st.eviction.policy.Load()) }

// SetPolicy moves each key to the queue that the new policy gives it, a page at a
// time, and then evicts down to the limit. O(keys).
func (st *Store) SetPolicy(policy Policy) {
	st.changePolicy(policy)
	st.enforceLimit()
}

func (st *Store) changePolicy(policy Policy) {
	st.eviction.policyMu.Lock()
	defer st.eviction.policyMu.Unlock()
	if st.eviction.policy.Swap(uint32(policy)) == uint32(policy) {
		return
	}
	for i := range st.shards {
		s := &st.shards[i]
		s.lock.Lock()
		s.policy = policy
		for walk := s.pages.startWalk(); ; s.lock.Lock() {
			p := walk.next(&s.pages)
			if p != nil && s.hasMisplacedRecord(p) {
				s.rewritePage(p)
			}
			s.unlock()
			if p == nil {
				break
			}
		}
	}
}

func (s *shard) hasMisplacedRecord(p *page) bool {
	for c := (cursor{page: p}); c.next(); {
		if s.selectQueue(c.Header, p.queue) != p.queue {
			return true
		}
	}
	return false
}
