package peers

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// These compare package cache with otter's loading calls. Both sides have a limit and a
// TTL, and get a context that can be cancelled, as a request's can. otter returns what it
// stores, where package cache returns a copy.

// loadValue returns a new string, as a query would.
func loadValue(string) string { return strings.Clone(cacheValue) }

func newLoadingCache[V any](maxBytes int64, options cache.Options[V], load func(key string) V) (*keyspace.DB, *cache.Cache[V]) {
	db := abtest.Must(keyspace.New(keyspace.Options{MaxBytes: maxBytes}))
	options.TTL = cacheTTL
	return db, abtest.Must(cache.New(db, func(_ context.Context, key string) (V, bool, error) { return load(key), true, nil }, options))
}

func getOrLoadEach[V any](ctx context.Context, c *cache.Cache[V], keys []string) {
	for _, key := range keys {
		abtest.Found(c.Get(ctx, key))
	}
}

type loadingOtter[V any] struct {
	*otter.Cache[string, V]
	loader otter.Loader[string, V]
}

func newLoadingOtter[V any](tb testing.TB, entryCount int, load func(key string) V) loadingOtter[V] {
	c := otter.Must(&otter.Options[string, V]{MaximumSize: entryCount, ExpiryCalculator: otter.ExpiryWriting[string, V](cacheTTL)})
	tb.Cleanup(func() { c.StopAllGoroutines() })
	return loadingOtter[V]{c, otter.LoaderFunc[string, V](func(_ context.Context, key string) (V, error) { return load(key), nil })}
}

func (c loadingOtter[V]) getOrLoadEach(ctx context.Context, keys []string) {
	for _, key := range keys {
		abtest.Must(c.Get(ctx, key, c.loader))
	}
}

func BenchmarkOtterLoading(b *testing.B) {
	const pageSize = 50
	ctx, keys := b.Context(), makeCacheKeys(abtest.Large())
	queries := abtest.Queries(keys, cacheOps/pageSize*pageSize)
	fillCaches := sync.OnceValues(func() (*cache.Cache[string], loadingOtter[string]) {
		_, c := newLoadingCache(1<<30, cache.Options[string]{}, loadValue)
		baseline := newLoadingOtter(b, 2*len(keys), loadValue)
		getOrLoadEach(ctx, c, keys)
		baseline.getOrLoadEach(ctx, keys)
		return c, baseline
	})
	b.Run("Get hit at 1M", func(b *testing.B) {
		c, baseline := fillCaches()
		abtest.Run(b, len(queries), func() { getOrLoadEach(ctx, c, queries) }, func() { baseline.getOrLoadEach(ctx, queries) })
	})
	b.Run("Get hit by 8 goroutines on Zipf keys at 1M", func(b *testing.B) {
		c, baseline := fillCaches()
		queries := drawZipfQueries(keys, min(cacheOps, abtest.Large()))
		abtest.Run(b, goroutineCount*len(queries[0]),
			func() { abtest.RunGoroutines(queries, func(keys []string) { getOrLoadEach(ctx, c, keys) }) },
			func() { abtest.RunGoroutines(queries, func(keys []string) { baseline.getOrLoadEach(ctx, keys) }) })
	})
	b.Run("GetEach of 50 hits at 1M", func(b *testing.B) {
		c, baseline := fillCaches()
		bulkLoader := otter.BulkLoaderFunc[string, string](func(context.Context, []string) (map[string]string, error) { return nil, nil })
		abtest.Run(b, len(queries), func() {
			for page := range slices.Chunk(queries, pageSize) {
				values, err := c.GetEach(ctx, page)
				abtest.Found(values, values[page[0]] != "", err)
			}
		}, func() {
			for page := range slices.Chunk(queries, pageSize) {
				values, err := baseline.BulkGet(ctx, page, bulkLoader)
				abtest.Found(values, values[page[0]] != "", err)
			}
		})
	})
}

// Every key is new and the caches are full, with equally many entries, so each Get loads and evicts.
// otter calls its loader on the caller's goroutine, as LoadInline does.
func BenchmarkOtterMiss(b *testing.B) {
	for _, size := range []struct {
		name       string
		entryCount int
		isInline   bool
	}{{"10k", 10_000, false}, {"1M", abtest.Large(), false}, {"10k with LoadInline", 10_000, true}, {"1M with LoadInline", abtest.Large(), true}} {
		b.Run("Get miss at "+size.name, func(b *testing.B) {
			ctx, makeKeys, entryCount := b.Context(), newKeyGenerator(), size.entryCount
			db, c := newLoadingCache(int64(entryCount)*70, cache.Options[string]{LoadInline: size.isInline}, loadValue)
			getOrLoadEach(ctx, c, makeKeys(entryCount*5/4))
			baseline := newLoadingOtter(b, db.Len(), loadValue)
			baseline.getOrLoadEach(ctx, makeKeys(entryCount*5/4))
			prepareRound := func(getEach func(keys []string)) func() time.Duration {
				return func() time.Duration {
					keys := makeKeys(min(cacheOps, abtest.Large()))
					return abtest.Time(func() { getEach(keys) })
				}
			}
			abtest.RunTimed(b, min(cacheOps, abtest.Large()),
				prepareRound(func(keys []string) { getOrLoadEach(ctx, c, keys) }),
				prepareRound(func(keys []string) { baseline.getOrLoadEach(ctx, keys) }))
		})
	}
}

type profile struct {
	ID        int64
	Name      string
	Email     string
	City      string
	Age       int
	Followers int
	Rating    float64
	IsActive  bool
	Roles     []string
	CreatedAt time.Time
}

func loadProfile(key string) profile {
	name := key[len(key)-8:]
	return profile{
		1_000_007, "User " + name, name + "@example.com", strings.Clone("Amsterdam"), 34, 1250, 4.75, true,
		[]string{"reader", "author"}, time.Unix(1_700_000_000, 0).UTC(),
	}
}

func loadProfilePointer(key string) *profile { return new(loadProfile(key)) }

func newProfileCache(ctx context.Context, codec cache.Codec[profile], keys []string) *cache.Cache[profile] {
	_, c := newLoadingCache(1<<30, cache.Options[profile]{Codec: codec}, loadProfile)
	getOrLoadEach(ctx, c, keys)
	return c
}

func newProfileOtter(b *testing.B, keys []string) loadingOtter[*profile] {
	baseline := newLoadingOtter(b, 2*len(keys), loadProfilePointer)
	for _, key := range keys {
		abtest.Must(baseline.Get(b.Context(), strings.Clone(key), baseline.loader))
	}
	baseline.CleanUp()
	return baseline
}

// A hit on a struct of ten fields, among 100,000.
func BenchmarkStructHit(b *testing.B) {
	ctx, keys := b.Context(), makeCacheKeys(abtest.Large()/10)
	queries, c := abtest.Queries(keys, len(keys)/4), newProfileCache(ctx, cache.CBOR[profile]{}, keys)
	b.Run("CBOR beside the default JSON", func(b *testing.B) {
		baseline := newProfileCache(ctx, nil, keys)
		abtest.Run(b, len(queries), func() { getOrLoadEach(ctx, c, queries) }, func() { getOrLoadEach(ctx, baseline, queries) })
	})
	b.Run("CBOR beside a pointer in otter", func(b *testing.B) {
		baseline := newProfileOtter(b, keys)
		abtest.Run(b, len(queries), func() { getOrLoadEach(ctx, c, queries) }, func() { baseline.getOrLoadEach(ctx, queries) })
	})
}

// The memory of the entries of BenchmarkStructHit, keys included.
func BenchmarkStructMemory(b *testing.B) {
	ctx, keys := b.Context(), makeCacheKeys(abtest.Large()/10)
	_, cborBytes := heaptest.Measure(func() *cache.Cache[profile] { return newProfileCache(ctx, cache.CBOR[profile]{}, keys) })
	_, jsonBytes := heaptest.Measure(func() *cache.Cache[profile] { return newProfileCache(ctx, nil, keys) })
	_, otterBytes := heaptest.Measure(func() loadingOtter[*profile] { return newProfileOtter(b, keys) })
	abtest.Once(b)
	b.ReportMetric(float64(cborBytes)/float64(len(keys)), "CBOR-B/entry")
	b.ReportMetric(float64(jsonBytes)/float64(len(keys)), "JSON-B/entry")
	b.ReportMetric(float64(otterBytes)/float64(len(keys)), "otter-B/entry")
}
