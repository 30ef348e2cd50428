package peers

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/maypok86/otter/v2"
	"github.com/ulikunitz/xz"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// newZipfSource returns a source of ranks below n, with probability proportional to rank^-0.9.
func newZipfSource(n int) func() uint32 {
	cumulativeWeights, sum := make([]float64, n), 0.0
	for rank := range cumulativeWeights {
		sum += math.Pow(float64(rank+1), -0.9)
		cumulativeWeights[rank] = sum
	}
	r := rand.New(rand.NewPCG(7, 8))
	return func() uint32 {
		rank, _ := slices.BinarySearch(cumulativeWeights, r.Float64()*sum)
		return uint32(rank)
	}
}

// newSyntheticTrace makes a trace from Zipf ranks, which shape may replace.
func newSyntheticTrace(shape func(i, length int, rank uint32) uint32) func(*testing.B) []uint32 {
	return func(*testing.B) []uint32 {
		trace, next := make([]uint32, 2*abtest.Large()), newZipfSource(abtest.Large())
		for i := range trace {
			trace[i] = shape(i, len(trace), next())
		}
		return trace
	}
}

const traceDirectory = "../../../shared/traces/"

// newRecordedTrace reads a trace of the cache2k project. It skips the benchmark if
// traceDirectory is absent; a file that is missing from it is an error.
func newRecordedTrace(name string) func(*testing.B) []uint32 {
	return func(b *testing.B) []uint32 {
		if _, err := os.Stat(traceDirectory); errors.Is(err, fs.ErrNotExist) {
			b.Skip(err)
		}
		file, err := os.Open(traceDirectory + name + ".trace.xz")
		if err != nil {
			b.Fatal(err)
		}
		defer file.Close()
		data := abtest.Must(io.ReadAll(abtest.Must(xz.NewReader(bufio.NewReader(file)))))
		trace := make([]uint32, len(data)/4)
		abtest.Must(binary.Decode(data, binary.BigEndian, trace))
		return trace[:min(len(trace), 5*abtest.Large())]
	}
}

// formatTraceKey is the key for an ID, of 16 bytes.
func formatTraceKey(id uint32) string {
	key := append(make([]byte, 0, 16), "session:"...)
	return string(hex.AppendEncode(key, binary.BigEndian.AppendUint32(make([]byte, 0, 4), id)))
}

var mixedValueBytes = strings.Repeat("v", 16<<10)

// getMixedValue returns the value for an ID. Its size is log-uniform from 32 B to
// 16 KiB, and independent of the ID's popularity.
func getMixedValue(id uint32) string {
	fraction := float64(id*2654435761) / (1 << 32)
	return mixedValueBytes[:int(32*math.Exp2(9*fraction))]
}

// replayTrace reads each key, stores those that miss, and returns the percentage of hits.
func replayTrace(trace []uint32, mixedSizes bool, get func(key string) bool, set func(key, value string)) float64 {
	hits := 0
	for _, id := range trace {
		switch key := formatTraceKey(id); {
		case get(key):
			hits++
		case mixedSizes:
			set(key, getMixedValue(id))
		default:
			set(key, cacheValue)
		}
	}
	return 100 * float64(hits) / float64(len(trace))
}

// replayOtter keeps otter's maintenance on the caller's goroutine, so that it drops no reads.
// capacity is in entries, or with mixedSizes in bytes of keys and values.
func replayOtter(trace []uint32, mixedSizes bool, capacity int64) (hitRatio float64, heap int64) {
	cache, heap := heaptest.Measure(func() *otter.Cache[string, string] {
		options := &otter.Options[string, string]{
			ExpiryCalculator: otter.ExpiryWriting[string, string](cacheTTL),
			Executor:         func(fn func()) { fn() },
		}
		if mixedSizes {
			options.MaximumWeight, options.Weigher = uint64(capacity), weighPayload
		} else {
			options.MaximumSize = int(capacity)
		}
		cache := otter.Must(options)
		hitRatio = replayTrace(trace, mixedSizes,
			func(key string) bool { _, ok := cache.GetIfPresent(key); return ok },
			func(key, value string) { cache.Set(key, strings.Clone(value)) })
		return cache
	})
	cache.StopAllGoroutines()
	return hitRatio, heap
}

// BenchmarkHitRatio reports hits in percent: minium's, otter's with as many entries, and otter's with
// as much heap. With mixed sizes, "as many entries" is as many bytes of keys and values.
func BenchmarkHitRatio(b *testing.B) {
	const mixedSizesName = "Zipf with mixed sizes"
	for _, c := range []struct {
		name   string
		trace  func(*testing.B) []uint32
		limits []int64 // in KiB
	}{
		{"Zipf", newSyntheticTrace(func(_, _ int, rank uint32) uint32 { return rank }), []int64{1024, 8192}},
		{"Zipf with scans", newSyntheticTrace(func(i, length int, rank uint32) uint32 {
			if i/(length/30)%3 == 2 {
				return uint32(length + i)
			}
			return rank
		}), []int64{1024, 8192}},
		{"shifting Zipf", newSyntheticTrace(func(i, length int, rank uint32) uint32 {
			return rank + uint32(i/(length/5)*length)
		}), []int64{1024, 8192}},
		{mixedSizesName, newSyntheticTrace(func(_, _ int, rank uint32) uint32 { return rank }), []int64{8192, 65536}},
		{"web07", newRecordedTrace("web07"), []int64{128, 256}},
		{"orm-busy", newRecordedTrace("orm-busy"), []int64{128, 512}},
	} {
		var trace []uint32
		for _, limit := range c.limits {
			b.Run(fmt.Sprintf("%s in %d KiB", c.name, limit), func(b *testing.B) {
				if trace == nil {
					trace = c.trace(b)
				}
				abtest.Once(b) // hits are counted, not timed, so another round would add nothing
				compareHits(b, trace, c.name == mixedSizesName, limit<<10)
			})
		}
	}
}

func compareHits(b *testing.B, trace []uint32, mixedSizes bool, limit int64) {
	var hitRatio float64
	db, heap := heaptest.Measure(func() *keyspace.DB {
		db := newCache(limit)
		hitRatio = replayTrace(trace, mixedSizes,
			func(key string) bool { return db.Key(key).Touch() },
			func(key, value string) { setValue(db, key, value) })
		return db
	})
	capacity := int64(db.Len())
	if mixedSizes {
		capacity = sumPayloadBytes(db)
	}
	sameEntries, otterHeap := replayOtter(trace, mixedSizes, capacity)
	var sameHeap float64
	for range 2 { // its tables grow in steps, so one iteration does not converge
		capacity = capacity * heap / otterHeap
		sameHeap, otterHeap = replayOtter(trace, mixedSizes, capacity)
	}
	b.ReportMetric(hitRatio, "hit%")
	b.ReportMetric(sameEntries, "otter-same-entries-hit%")
	b.ReportMetric(sameHeap, "otter-same-heap-hit%")
	b.ReportMetric(float64(otterHeap)/float64(heap), "otter-heap-ratio")
	b.ReportMetric(float64(db.Len()), "entries")
}
