package pagealloc

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func getMappedBytes() int64 {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	return registry.mappedBytes
}

// waitUntilUnmapped blocks until the cleanup of every Allocator has run. If one
// leaks, the test binary's timeout reports it.
func waitUntilUnmapped() {
	for getMappedBytes() != 0 {
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

func TestTotalBytes_CountsOnlyReachableAllocators(t *testing.T) {
	waitUntilUnmapped()
	allocators := make([]*Allocator, 3)
	for i := range allocators {
		allocators[i], _ = newFakeAllocator(Unit)
		allocBlocks(t, allocators[i], 1, Unit<<i)
	}
	require.EqualValues(t, 7*Unit, TotalBytes())
	allocators[1] = nil
	runtime.GC()
	require.EqualValues(t, 5*Unit, TotalBytes())
	runtime.KeepAlive(allocators)

	waitUntilUnmapped()
	registry.mu.Lock()
	defer registry.mu.Unlock()
	require.Nil(t, registry.head)
}

func TestAlloc_UnmapsDroppedAllocators(t *testing.T) {
	skipIfUnsupported(t)
	waitUntilUnmapped()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // only the package starts collections
	// On one thread, a busy machine cannot delay the collector while the loop runs on.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var peakBytes int64
	for range 1000 {
		a := New()
		for range 64 << 20 / MaxBlock {
			if _, err := a.Alloc(MaxBlock); err != nil {
				// A small address space can fill before the collection finishes.
				require.Greater(t, getMappedBytes()+peakBytes, int64(256<<20), "Alloc: %v", err)
				break
			}
		}
		peakBytes = max(peakBytes, getMappedBytes())
		runtime.Gosched()
	}
	t.Logf("peak mapped: %d MiB", peakBytes>>20)
	require.Less(t, peakBytes, int64(16<<30), "of 64000 MiB mapped in total")
}

func TestAlloc_StartsCollectionInSynctestBubble(t *testing.T) {
	skipIfUnsupported(t)
	waitUntilUnmapped()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	synctest.Test(t, func(t *testing.T) {
		other := New()
		allocBlocks(t, other, 1, Unit)
		allocBlocks(t, New(), 128<<20/MaxBlock, MaxBlock)
		runtime.KeepAlive(other)
	})
	// A goroutine that starts in runtime.GC is a system goroutine. It is outside
	// the bubble, so synctest.Test does not wait for it.
	for range 10_000 {
		runtime.ReadMemStats(&after)
		if after.NumForcedGC > before.NumForcedGC {
			break
		}
		time.Sleep(time.Millisecond)
	}
	require.Greater(t, after.NumForcedGC, before.NumForcedGC)
}
