// Package heaptest measures live and resident memory, for the tests, benchmarks
// and examples that report it. Nothing else may allocate while it measures.
package heaptest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/minium/minium/internal/pagealloc"
)

// Live returns the bytes of reachable heap objects, plus those of the off-heap
// blocks that reachable page allocators have allocated.
func Live() int64 {
	startSpareThreads()
	// One collection is not enough: what a sync.Pool, a cleanup or a finalizer refers
	// to is freed by a later one, which would lower the next reading instead.
	for previous := collectGarbage(); ; {
		current := collectGarbage()
		if current >= previous {
			return current
		}
		previous = current
	}
}

// collectGarbage runs a collection and the cleanups that it queues. It returns the
// bytes that the collection left.
func collectGarbage() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	liveBytes := int64(stats.HeapAlloc) + pagealloc.TotalBytes()
	for hasQueuedCleanups() {
		runtime.Gosched() // a sleep would advance the clock of a synctest bubble
	}
	return liveBytes
}

// hasQueuedCleanups reports whether a cleanup or finalizer is queued or running.
func hasQueuedCleanups() bool {
	samples := []metrics.Sample{
		{Name: "/gc/cleanups/executed:cleanups"}, {Name: "/gc/cleanups/queued:cleanups"},
		{Name: "/gc/finalizers/executed:finalizers"}, {Name: "/gc/finalizers/queued:finalizers"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64() < samples[1].Value.Uint64() || samples[2].Value.Uint64() < samples[3].Value.Uint64()
}

// Measure returns what build returns, and the memory that it holds, as Live
// counts it.
func Measure[T any](build func() T) (T, int64) {
	before := Live()
	built := build()
	held := Live() - before
	runtime.KeepAlive(build) // its inputs must not be freed in between
	return built, held
}

// A thread takes about 5 KiB of heap permanently, which would count if one were started
// during a measurement.
var startSpareThreads = sync.OnceFunc(func() {
	const spareCount = 6
	StartThreads(runtime.GOMAXPROCS(0) + spareCount)
})

// StartThreads makes the runtime have at least threadCount threads, and leaves them idle.
func StartThreads(threadCount int) {
	var locked, finished sync.WaitGroup
	locked.Add(threadCount)
	for range threadCount {
		finished.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	finished.Wait()
}

// Members returns "m0000001" to the n-th such member, in a fixed random order.
func Members(n int) []string {
	members := make([]string, n)
	for i, k := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		members[i] = fmt.Sprintf("m%07d", k+1)
	}
	return members
}
