package keyspace

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Delete deletes keys, in one step, and returns how many existed. DEL and
// UNLINK, O(1) for each.
func (s Scope) Delete(keys ...string) int { return s.countKeys(store.Exclusive, keys, Key.Delete) }

// Exists counts the keys that exist, a repeated one each time. EXISTS, O(1) for each.
func (s Scope) Exists(keys ...string) int { return s.countKeys(store.Shared, keys, Key.Exists) }

// Touch is [Key.Touch] for each key, and counts those that exist. TOUCH, O(1) for each.
func (s Scope) Touch(keys ...string) int { return s.countKeys(store.Shared, keys, Key.Touch) }

func (s Scope) countKeys(mode store.LockMode, keys []string, counts func(Key) bool) (n int) {
	count := func(scope Scope) error {
		for _, key := range keys {
			if counts(scope.Key(key)) {
				n++
			}
		}
		return nil
	}
	if len(keys) == 1 {
		_ = count(s)
	} else {
		_ = s.withKeysShort("", mode, keys, count) // a Tx keeps its own errors
	}
	return n
}

// Len returns the number of keys. Outside AtomicAll it waits for no lock, so it may count
// part of an Atomic's writes. DBSIZE, O(shards) after freeing what has expired.
func (s Scope) Len() int { return s.engine.Len() }

// Flush deletes every key. FLUSHALL, O(pages), or O(keys) during a snapshot.
func (s Scope) Flush() { s.engine.Flush() }

// RandomKey returns a key, chosen uniformly at random. RANDOMKEY, O(shards).
func (s Scope) RandomKey() (key string, ok bool) { return s.engine.RandomKey() }

// A KeyFilter selects keys. The zero value selects all.
type KeyFilter struct {
	Match string      // a pattern, as in [object.ScanOptions]
	Type  object.Type // unless it is TypeNone
	Marks Marks       // that a key must all have
}

// Scan examines about count keys, or 10 if that is zero, and returns those that the filter
// selects and the cursor for the next call. A scan starts at zero and ends when it returns
// zero. It returns each key that exists for the whole scan exactly once. SCAN and BLESS
// SCAN, O(count).
func (s Scope) Scan(cursor uint64, count int, filter KeyFilter) (keys []string, next uint64) {
	options := object.ScanOptions{Count: count, Match: filter.Match}
	matches := func(key string) bool { return objectOps.MatchesScan(options, key) }
	return s.engine.Scan(cursor, objectOps.ScanCount(options), filter.Type, store.Marks(filter.Marks), matches)
}

// All yields the keys that the filter selects, by [Scope.Scan].
func (s Scope) All(filter KeyFilter) iter.Seq[string] {
	return func(yield func(string) bool) {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			var keys []string
			keys, cursor = s.Scan(cursor, iterationPageSize, filter)
			for _, key := range keys {
				if !yield(key) {
					return
				}
			}
		}
	}
}

// Keys returns the keys that the filter selects at one instant. Unlike
// [Scope.All] it blocks every other caller while it runs. KEYS, O(keys).
func (s Scope) Keys(filter KeyFilter) (keys []string) {
	_ = s.withAllKeys("KEYS", nil, func(tx Scope) error { // a Tx keeps its own errors
		keys, _ = tx.Scan(0, math.MaxInt, filter)
		return nil
	})
	return keys
}
