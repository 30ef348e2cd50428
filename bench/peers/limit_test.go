package peers

import (
	"fmt"
	"testing"

	"github.com/VictoriaMetrics/fastcache"
	"github.com/maypok86/otter/v2"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// BenchmarkHeapAtLimit writes more than a cache's limit into it, and reports the
// memory that it then holds, as a multiple of the limit. Otter's limit is on a
// weight, here the bytes of key and value. Fastcache's figure includes what it
// maps outside the heap.
func BenchmarkHeapAtLimit(b *testing.B) {
	limits := []int{4, 8, 16, 32, 64}
	if testing.Short() {
		limits = limits[:1]
	}
	for _, mebibytes := range limits {
		b.Run(fmt.Sprint(mebibytes, " MiB"), func(b *testing.B) {
			limit := mebibytes << 20
			overfill := func(set func(key string)) {
				for i := range (limit + limit/4) / (16 + len(cacheValue)) {
					set(fmt.Sprintf("session:%08d", i))
				}
			}
			report := func(unit string, bytes int64) { b.ReportMetric(float64(bytes)/float64(limit), unit) }
			abtest.Once(b)

			_, heap := heaptest.Measure(func() *keyspace.DB {
				db := newCache(int64(limit))
				overfill(func(key string) { setEx(db, []string{key}) })
				return db
			})
			report("held/limit", heap)

			otterPeer, heap := heaptest.Measure(func() *otter.Cache[string, string] {
				cache := otter.Must(&otter.Options[string, string]{
					MaximumWeight:    uint64(limit),
					Weigher:          weighPayload,
					ExpiryCalculator: otter.ExpiryWriting[string, string](cacheTTL),
				})
				overfill(func(key string) { cache.Set(key, string([]byte(cacheValue))) })
				cache.CleanUp()
				return cache
			})
			otterPeer.StopAllGoroutines()
			report("otter-held/limit", heap)

			fastcachePeer, heap := heaptest.Measure(func() *fastcache.Cache {
				cache := fastcache.New(limit)
				overfill(func(key string) { cache.Set([]byte(key), []byte(cacheValue)) })
				return cache
			})
			var stats fastcache.Stats
			fastcachePeer.UpdateStats(&stats)
			fastcachePeer.Reset()
			report("fastcache-held/limit", heap+int64(stats.BytesSize))
		})
	}
}
