package peers

import (
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/phuslu/lru"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
)

type lruCache struct{ *lru.TTLCache[string, string] }

func newLRU(entryCount int) lruCache { return lruCache{lru.NewTTLCache[string, string](entryCount)} }

func (c lruCache) setEx(keys []string) {
	for _, key := range keys {
		c.Set(strings.Clone(key), strings.Clone(cacheValue), cacheTTL)
	}
}

func (c lruCache) getEach(keys []string) {
	buf := make([]byte, 0, 64)
	for _, key := range keys {
		value, ok := c.Get(key)
		buf = abtest.Found(append(buf[:0], value...), ok, nil)
	}
}

func BenchmarkPhusluLRU(b *testing.B) {
	for _, n := range []int{1000, abtest.Large()} {
		keys := makeCacheKeys(n)
		queries := abtest.Queries(keys, cacheOps)
		fillCaches := sync.OnceValues(func() (*keyspace.DB, lruCache) {
			// The peer divides its capacity among 16 shards for each processor, and none may evict.
			db, baseline := newCache(1<<30), newLRU(2*n+512*runtime.GOMAXPROCS(0))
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
	}
}

func BenchmarkPhusluLRUEvicting(b *testing.B) {
	b.Run("SetEx at 1M", func(b *testing.B) {
		compareEvictingWrites(b, func(entryCount int) func([]string) { return newLRU(entryCount).setEx })
	})
}
