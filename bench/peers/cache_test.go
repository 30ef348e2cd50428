package peers

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/VictoriaMetrics/fastcache"
	"github.com/maypok86/otter/v2"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A cached entry is a 16-byte key, a 32-byte value and a TTL. Both sides have a
// limit, copy what they store, and copy a value into the reader's buffer.

const (
	cacheOps = 1 << 17
	cacheTTL = time.Hour
)

var cacheValue = strings.Repeat("v", 32)

func makeCacheKeys(n int) []string {
	keys := heaptest.Members(n)
	for i, key := range keys {
		keys[i] = "session:" + key
	}
	return keys
}

func newCache(maxBytes int64) *keyspace.DB {
	return abtest.Must(keyspace.New(keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring}))
}

func setEx(db *keyspace.DB, keys []string) {
	for _, key := range keys {
		if err := db.Str(key).SetEx(cacheValue, cacheTTL); err != nil {
			panic(err)
		}
	}
}

func setValue(db *keyspace.DB, key, value string) {
	if err := db.Str(key).SetEx(value, cacheTTL); err != nil {
		panic(err)
	}
}

func weighPayload(key, value string) uint32 { return uint32(len(key) + len(value)) }

// sumPayloadBytes returns the total of weighPayload over the strings in db.
func sumPayloadBytes(db *keyspace.DB) (total int64) {
	for key := range db.All(keyspace.KeyFilter{}) {
		total += int64(len(key) + abtest.Must(db.Str(key).Len()))
	}
	return total
}

func getEach(db *keyspace.DB, keys []string) {
	buf := make([]byte, 0, 64)
	for _, key := range keys {
		abtest.Found(db.Str(key).AppendValue(buf))
	}
}

type otterCache struct{ *otter.Cache[string, string] }

func newOtter(tb testing.TB, entries int) otterCache {
	cache := otter.Must(&otter.Options[string, string]{
		MaximumSize:      entries,
		ExpiryCalculator: otter.ExpiryWriting[string, string](cacheTTL),
	})
	tb.Cleanup(func() { cache.StopAllGoroutines() })
	return otterCache{cache}
}

func (c otterCache) setEx(keys []string) {
	for _, key := range keys {
		c.Set(strings.Clone(key), strings.Clone(cacheValue))
	}
}

func (c otterCache) getEach(keys []string) {
	buf := make([]byte, 0, 64)
	for _, key := range keys {
		value, ok := c.GetIfPresent(key)
		buf = abtest.Found(append(buf[:0], value...), ok, nil)
	}
}

func formatSize(n int) string {
	if n == 1000 {
		return "1k"
	}
	return "1M"
}

func BenchmarkOtter(b *testing.B) {
	for _, n := range []int{1000, abtest.Large()} {
		keys := makeCacheKeys(n)
		queries := abtest.Queries(keys, cacheOps)
		fillCaches := sync.OnceValues(func() (*keyspace.DB, otterCache) {
			db, baseline := newCache(1<<30), newOtter(b, 2*n)
			setEx(db, keys)
			baseline.setEx(keys)
			return db, baseline
		})
		b.Run("Get at "+formatSize(n), func(b *testing.B) {
			db, baseline := fillCaches()
			abtest.Run(b, cacheOps, func() { getEach(db, queries) }, func() { baseline.getEach(queries) })
		})
		b.Run("SetEx at "+formatSize(n), func(b *testing.B) {
			db, baseline := fillCaches()
			abtest.Run(b, cacheOps, func() { setEx(db, queries) }, func() { baseline.setEx(queries) })
		})
		if n == 1000 {
			continue
		}
		b.Run("Get of 64 keys at 1M", func(b *testing.B) {
			db, baseline := fillCaches()
			var values []object.Optional[string]
			abtest.Run(b, cacheOps, func() {
				for batch := range slices.Chunk(queries, 64) {
					values = abtest.Must(db.GetEach(batch...))
					abtest.Found(values, values[63].OK, nil)
				}
			}, func() {
				for batch := range slices.Chunk(queries, 64) {
					values = make([]object.Optional[string], len(batch))
					for i, key := range batch {
						values[i].Value, values[i].OK = baseline.GetIfPresent(key)
					}
					abtest.Found(values, values[63].OK, nil)
				}
			})
		})
	}
}

func BenchmarkOtterEvicting(b *testing.B) {
	b.Run("SetEx at 1M", func(b *testing.B) {
		compareEvictingWrites(b, func(entryCount int) func([]string) { return newOtter(b, entryCount).setEx })
	})
}

// newKeyGenerator returns a function that makes n keys, none of which it has made before.
func newKeyGenerator() func(n int) []string {
	keyCount := 0
	return func(n int) []string {
		keys := make([]string, n)
		for i := range keys {
			keyCount++
			keys[i] = fmt.Sprintf("session:%08x", uint32(keyCount)*2654435761)
		}
		return keys
	}
}

// compareEvictingWrites times writes of new keys into full caches. newPeer returns
// the write function of a cache that holds as many entries as the keyspace does.
func compareEvictingWrites(b *testing.B, newBaseline func(entryCount int) (setEx func(keys []string))) {
	makeKeys := newKeyGenerator()
	db := newCache(int64(abtest.Large()) * 70)
	setEx(db, makeKeys(abtest.Large()*3/2))
	baselineSetEx := newBaseline(db.Len())
	baselineSetEx(makeKeys(abtest.Large() * 3 / 2))
	timeNewKeys := func(set func([]string)) func() time.Duration {
		return func() time.Duration {
			keys := makeKeys(cacheOps)
			return abtest.Time(func() { set(keys) })
		}
	}
	abtest.RunTimed(b, cacheOps, timeNewKeys(func(keys []string) { setEx(db, keys) }), timeNewKeys(baselineSetEx))
}

func BenchmarkFastcache(b *testing.B) {
	b.Run("Get at 1M", func(b *testing.B) {
		keys := makeCacheKeys(abtest.Large())
		db, baseline := newCache(1<<30), fastcache.New(256<<20)
		defer baseline.Reset()
		setEx(db, keys)
		for _, key := range keys {
			baseline.Set([]byte(key), []byte(cacheValue))
		}
		queries := abtest.Queries(keys, cacheOps)
		byteQueries := make([][]byte, len(queries))
		for i, key := range queries {
			byteQueries[i] = []byte(key)
		}
		abtest.Run(b, cacheOps, func() { getEach(db, queries) }, func() {
			buf := make([]byte, 0, 64)
			for _, key := range byteQueries {
				value, ok := baseline.HasGet(buf, key)
				abtest.Found(value, ok, nil)
			}
		})
	})
}

// Here the peer is one goroutine that does the same work as the candidate's two.
func BenchmarkTwoGoroutines(b *testing.B) {
	b.Run("nine reads to a write at 1M", func(b *testing.B) {
		keys := makeCacheKeys(abtest.Large())
		db := newCache(1 << 30)
		setEx(db, keys)
		queries := abtest.Queries(keys, 4*cacheOps)
		work := func(keys []string) {
			for batch := range slices.Chunk(keys, 10) {
				getEach(db, batch[1:])
				setEx(db, batch[:1])
			}
		}
		abtest.Run(b, len(queries), func() {
			var workers sync.WaitGroup
			for half := range slices.Chunk(queries, len(queries)/2) {
				workers.Go(func() { work(half) })
			}
			workers.Wait()
		}, func() { work(queries) })
	})
}
