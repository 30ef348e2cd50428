//go:build !race

package heaptest

// RaceEnabled reports whether the build has the race detector, under which allocations
// cannot be counted.
const RaceEnabled = false
