package peers

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/maypok86/otter/v2"

	"github.com/minium/minium/bench/internal/abtest"
)

const minResizedBytes, maxResizedBytes = 16, 512

// newResizingWriter returns a function that calls set for each key. It draws new
// sizes in every call, or a repeated round would overwrite with equal sizes.
func newResizingWriter(set func(key, value string)) func(keys []string) {
	rng, filler := rand.New(rand.NewPCG(11, 12)), strings.Repeat("v", maxResizedBytes)
	return func(keys []string) {
		for _, key := range keys {
			set(key, filler[:minResizedBytes+rng.IntN(maxResizedBytes-minResizedBytes+1)])
		}
	}
}

// BenchmarkOtterResizing overwrites values with others of a different size. The limit
// is the mean total of the keys and values, so the keyspace is full and most keys
// are present. Otter's limit is the bytes of keys and values that the keyspace holds.
func BenchmarkOtterResizing(b *testing.B) {
	keys := makeCacheKeys(abtest.Large() / 10)
	queries := abtest.Queries(keys, 2*cacheOps)
	payloadBytes := int64(len(keys) * (len(keys[0]) + (minResizedBytes+maxResizedBytes)/2))
	for _, c := range []struct {
		name     string
		maxBytes int64
	}{{"SetEx with no limit", 0}, {"SetEx at the limit", payloadBytes}} {
		b.Run(c.name, func(b *testing.B) {
			db := newCache(c.maxBytes)
			write := newResizingWriter(func(key, value string) { setValue(db, key, value) })
			write(keys)
			write(queries) // fragments the storage before timing starts

			options := &otter.Options[string, string]{ExpiryCalculator: otter.ExpiryWriting[string, string](cacheTTL)}
			if c.maxBytes > 0 {
				options.MaximumWeight, options.Weigher = uint64(sumPayloadBytes(db)), weighPayload
			}
			baseline := otter.Must(options)
			defer baseline.StopAllGoroutines()
			writeBaseline := newResizingWriter(func(key, value string) { baseline.Set(strings.Clone(key), strings.Clone(value)) })
			writeBaseline(keys)
			writeBaseline(queries)

			abtest.Run(b, len(queries), func() { write(queries) }, func() { writeBaseline(queries) })
		})
	}
}
