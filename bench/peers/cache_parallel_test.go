package peers

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
)

const goroutineCount = 8

// drawZipfQueries returns, for each goroutine, copies of keys drawn from Zipf 1.01.
func drawZipfQueries(keys []string, queryCount int) [][]string {
	queries := make([][]string, goroutineCount)
	for i := range queries {
		ranks := rand.NewZipf(rand.New(rand.NewPCG(9, uint64(i))), 1.01, 1, uint64(len(keys)-1))
		queries[i] = make([]string, queryCount)
		for j := range queries[i] {
			queries[i][j] = strings.Clone(keys[ranks.Uint64()])
		}
	}
	return queries
}

// runMix writes writesInFour of every four keys, and reads the others into a buffer.
func runMix(db *keyspace.DB, keys []string, writesInFour int) {
	buf := make([]byte, 0, 64)
	for i, key := range keys {
		if i%4 < writesInFour {
			setValue(db, key, cacheValue)
		} else {
			buf = abtest.Found(db.Str(key).AppendValue(buf[:0]))
		}
	}
}

func (c otterCache) runMix(keys []string, writesInFour int) {
	buf := make([]byte, 0, 64)
	for i, key := range keys {
		if i%4 < writesInFour {
			c.Set(strings.Clone(key), strings.Clone(cacheValue))
		} else {
			value, ok := c.GetIfPresent(key)
			buf = abtest.Found(append(buf[:0], value...), ok, nil)
		}
	}
}

// BenchmarkOtterParallel reports wall time divided by the operations of all goroutines.
func BenchmarkOtterParallel(b *testing.B) {
	queryCount := min(cacheOps, abtest.Large())
	for _, size := range []struct {
		name     string
		keyCount int
	}{{"32k", 1 << 15}, {"1M", abtest.Large()}} {
		keys := makeCacheKeys(size.keyCount)
		queries := drawZipfQueries(keys, queryCount)
		fillCaches := sync.OnceValues(func() (*keyspace.DB, otterCache) {
			db, baseline := newCache(1<<30), newOtter(b, 2*len(keys))
			setEx(db, keys)
			baseline.setEx(keys)
			return db, baseline
		})
		for _, mix := range []struct {
			name         string
			writesInFour int
		}{{"reads", 0}, {"25% writes", 1}, {"writes", 4}} {
			b.Run("Zipf "+mix.name+" at "+size.name, func(b *testing.B) {
				db, baseline := fillCaches()
				abtest.Run(b, goroutineCount*queryCount,
					func() { abtest.RunGoroutines(queries, func(keys []string) { runMix(db, keys, mix.writesInFour) }) },
					func() { abtest.RunGoroutines(queries, func(keys []string) { baseline.runMix(keys, mix.writesInFour) }) })
			})
		}
	}
}
