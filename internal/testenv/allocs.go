package testenv

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/minium/minium/internal/heaptest"
)

// SkipIfBuildAllocates skips a test that counts allocations if the build adds some: the
// race detector makes a sync.Pool drop items, and the purego tag makes conversions copy.
func SkipIfBuildAllocates(tb testing.TB) {
	tb.Helper()
	if heaptest.RaceEnabled || isPureGo {
		tb.Skip("-race and -tags purego add allocations")
	}
}

// CountAllocs is [testing.AllocsPerRun] without the collector, whose cycles empty each
// sync.Pool and start the cleanups of earlier tests. Both would count.
func CountAllocs(runCount int, fn func()) float64 {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	heaptest.Live() // frees what earlier tests left, so that its timers find nothing to do
	return testing.AllocsPerRun(runCount, fn)
}

// MeasureAllocatedBytes returns the bytes that fn allocates, garbage included.
func MeasureAllocatedBytes(fn func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}
