package store

import (
	"sync/atomic"

	"github.com/minium/minium/object"
)

// readCounters are one stripe of the hit and miss counts. A reader uses the stripe of
// its goroutine, so that it writes no cache line that others use.
type readCounters [(object.TypeCount + countersPerLine - 1) / countersPerLine * countersPerLine]hitCounters

const countersPerLine = cacheLineSize / 16

type hitCounters struct{ hits, misses atomic.Int64 }

func (st *Store) countersFor(stripe int, t object.Type) *hitCounters {
	return &st.counters[uint64(stripe)&st.shardMask][t]
}

func (st *Store) countRead(stripe int, t object.Type, hit bool) {
	if counters := st.countersFor(stripe, t); hit {
		counters.hits.Add(1)
	} else {
		counters.misses.Add(1)
	}
}

type removalCounts struct {
	expired, evicted [object.TypeCount]atomic.Int64
	expiredFields    atomic.Int64
}

// countFieldsExpiredWithKey counts the fields of an expired key if they, and not its own
// deadline, have ended it, and reports whether they have.
func (s *shard) countFieldsExpiredWithKey(e *entry) bool {
	if latest := e.fieldDeadlines().latest; earliestOf(e.Deadline, latest) != latest {
		return false
	}
	value := e.page.value
	if !e.isHeap() {
		scratch := getScratch()
		defer scratch.release()
		value = scratch.inlineView.Open(nil, e.Form(), e.body())
	}
	s.store.removals.expiredFields.Add(int64(value.Len()))
	return true
}

func (c *removalCounts) add(event Event, t object.Type) {
	if event == EventExpired {
		c.expired[t].Add(1)
	} else {
		c.evicted[t].Add(1)
	}
}

// Counts describe the keys of one type.
type Counts struct {
	Keys                   int64
	Bytes                  int64
	Hits, Misses           int64
	Evictions, Expirations int64
}

// Stats describe a store.
type Stats struct {
	Bytes, MappedBytes                    int64
	ExpiringKeys, KeysWithExpiringFields  int64
	PinnedKeys                            int64
	Blocked, BlockedKeys                  int64
	Changes, RefusedWrites, ExpiredFields int64
	// The element for [object.TypeNone] has the misses of reads that accept any type.
	Types [object.TypeCount]Counts
}

// Stats returns the counters. It waits for no key's lock. O(shards).
func (st *Store) Stats() (stats Stats) {
	stats.Bytes, stats.MappedBytes, stats.Blocked = st.usage.total(), st.allocator.Bytes(), st.blocked.Load()
	stats.BlockedKeys, stats.RefusedWrites, stats.ExpiredFields = st.blockedKeys.Load(), st.refusals.Load(), st.removals.expiredFields.Load()
	st.inspectShards(func(s *shard) {
		stats.Changes += s.changeCount
		stats.KeysWithExpiringFields += int64(s.totals.timedFieldsCount)
		stats.PinnedKeys += int64(s.totals.pinnedCount)
		stats.ExpiringKeys += int64(s.totals.expiringCount)
		for t := range stats.Types {
			counts := &stats.Types[t]
			ofType := s.totals.getType(object.Type(t))
			counts.Keys += ofType.keyCount
			counts.Bytes += ofType.bytes
			counts.Hits += st.counters[s.number][t].hits.Load()
			counts.Misses += st.counters[s.number][t].misses.Load()
		}
	})
	for t := range stats.Types {
		stats.Types[t].Expirations, stats.Types[t].Evictions = st.removals.expired[t].Load(), st.removals.evicted[t].Load()
	}
	return stats
}
