package cache

import (
	"sync/atomic"
	"time"

	"github.com/minium/minium/internal/store/seqlock"
)

// Stats count what a cache has done since it was made. They marshal to JSON, as
// package expvar needs. Bytes and evictions are in the keyspace's own Stats.
type Stats struct {
	// Hits and Misses count the keys of Get and GetEach that were answered at once, by a
	// cached miss too, and those that were not.
	Hits, Misses int64
	// Loads counts the calls of a loader, refreshes included, and Failures those that
	// failed or timed out.
	Loads, Failures int64
	// Refreshes counts the keys that were reloaded in the background, and RefreshFailures
	// those of them that kept their old value because the load failed.
	Refreshes, RefreshFailures int64
	// Superseded counts loaded values that were not cached because their key was written,
	// deleted or invalidated meanwhile.
	Superseded int64
	// Refused counts the values, loaded or set, that exceeded the keyspace's limit.
	Refused int64
	// DecodeFailures counts the cached values that were deleted because they did not decode.
	DecodeFailures int64
}

// A Histogram is a distribution of durations.
type Histogram struct {
	Count   int64
	Sum     time.Duration
	Buckets []Bucket // in rising order; the durations above the last bound are only in Count
}

// A Bucket counts the durations up to and including its bound, those of lower buckets too.
type Bucket struct {
	UpperBound time.Duration
	Count      int64
}

var loadTimeBounds = [...]time.Duration{
	100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond,
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, 30 * time.Second,
}

type counters struct {
	// Hits on different goroutines must not contend for one cache line.
	hits [seqlock.MaxSlots]struct {
		atomic.Int64
		_ [56]byte
	}
	misses, loads, failures, refreshes, refreshFailures, superseded, refused, decodeFailures atomic.Int64

	loadTimeSum    atomic.Int64
	loadTimeCounts [len(loadTimeBounds) + 1]atomic.Int64
}

func (n *counters) addHits(count int) { n.hits[seqlock.GoroutineHash()].Add(int64(count)) }

func (n *counters) addLoadTime(elapsed time.Duration) {
	index := 0
	for index < len(loadTimeBounds) && elapsed > loadTimeBounds[index] {
		index++
	}
	n.loadTimeCounts[index].Add(1)
	n.loadTimeSum.Add(int64(elapsed))
}

// Stats returns the cache's counters. O(1).
func (c *Keyed[K, V]) Stats() Stats {
	n := c.counters
	stats := Stats{
		Misses: n.misses.Load(), Loads: n.loads.Load(), Failures: n.failures.Load(),
		Refreshes: n.refreshes.Load(), RefreshFailures: n.refreshFailures.Load(),
		Superseded: n.superseded.Load(), Refused: n.refused.Load(), DecodeFailures: n.decodeFailures.Load(),
	}
	for i := range n.hits {
		stats.Hits += n.hits[i].Load()
	}
	return stats
}

// LoadTimes returns how long the calls of a loader that have returned took, failed ones
// included. The buckets range from 100 µs to 30 s. O(1).
func (c *Keyed[K, V]) LoadTimes() Histogram {
	h := Histogram{Sum: time.Duration(c.counters.loadTimeSum.Load()), Buckets: make([]Bucket, len(loadTimeBounds))}
	for i := range c.counters.loadTimeCounts {
		h.Count += c.counters.loadTimeCounts[i].Load()
		if i < len(h.Buckets) {
			h.Buckets[i] = Bucket{loadTimeBounds[i], h.Count}
		}
	}
	return h
}
