package main

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/minium/minium/internal/heaptest"
)

// readResident returns the process's resident bytes, or zero if the system does not
// report them. It first releases the Go heap's free pages, whose number is noise.
func readResident() int64 {
	debug.FreeOSMemory()
	current, _, _ := heaptest.Resident()
	return current
}

// minTrendSamples is the fewest readings after warm-up from which a trend is computed.
const minTrendSamples = 6

// checkResidentTrend compares the medians of the first and last thirds of readings.
// It allows 3% of maxBytes, and 2 MiB for one huge page.
func checkResidentTrend(readings []int64, maxBytes int64) error {
	count := len(readings) / 3
	first, last := computeMedian(readings[:count]), computeMedian(readings[len(readings)-count:])
	if allowed := int64(tolerance*float64(maxBytes)) + 2<<20; last-first > allowed {
		return fmt.Errorf("resident memory grew from %d to %d bytes after warm-up, by more than %d", first, last, allowed)
	}
	return nil
}

func computeMedian(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
