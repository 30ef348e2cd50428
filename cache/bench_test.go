package cache_test

import (
	"strings"
	"testing"
	"time"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

var value32 = strings.Repeat("v", 32)

func BenchmarkGet_Hit(b *testing.B) {
	b.Run("string", newHitBenchmark(value32, cache.Options[string]{}))
	b.Run("sliding", newHitBenchmark(value32, cache.Options[string]{Sliding: true}))
	b.Run("16 KiB string", newHitBenchmark(strings.Repeat("v", 16<<10), cache.Options[string]{}))
	b.Run("16 KiB sliding", newHitBenchmark(strings.Repeat("v", 16<<10), cache.Options[string]{Sliding: true}))
	b.Run("binary", newHitBenchmark(point{1, 2}, cache.Options[point]{Codec: pointCodec{}}))
	b.Run("CBOR", newHitBenchmark(point{1, 2}, cache.Options[point]{Codec: cache.CBOR[point]{}}))
	b.Run("refreshing", newHitBenchmark(value32, cache.Options[string]{RefreshAfter: time.Minute}))
	b.Run("JSON", newHitBenchmark(point{1, 2}, cache.Options[point]{}))
}

func newHitBenchmark[V any](value V, options cache.Options[V]) func(*testing.B) {
	options.Prefix = "prefix:"
	return func(b *testing.B) {
		c, keys := newCache(b, newUnseededDB(b, 32<<20), newConstantLoader(value), options), heaptest.Members(1024)
		for _, key := range keys {
			mustGet(b, c, key)
		}
		benchmarkGets(b, c, keys)
	}
}

// The keys outnumber those that fit, so each Get loads and evicts.
func BenchmarkGet_Miss(b *testing.B) {
	benchmarkGets(b, newCache(b, newUnseededDB(b, 1<<20), newConstantLoader(value32), cache.Options[string]{}), heaptest.Members(1<<20))
}

func newUnseededDB(b *testing.B, maxBytes int64) *keyspace.DB {
	db, err := keyspace.New(keyspace.Options{MaxBytes: maxBytes})
	if err != nil {
		b.Fatal(err)
	}
	return db
}

// benchmarkGets needs a power of two of keys.
func benchmarkGets[V any](b *testing.B, c *cache.Cache[V], keys []string) {
	b.ReportAllocs()
	ctx := b.Context()
	for i := 0; b.Loop(); i++ {
		if _, found, err := c.Get(ctx, keys[i&(len(keys)-1)]); !found {
			b.Fatal(err)
		}
	}
}
