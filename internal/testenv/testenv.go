// Package testenv adapts tests to the size of the run and to the build.
//
// A run is quick by default. With MINIUM_TEST_FULL=1 it is full: tests use their
// largest sizes, and those that take long at any size run too.
package testenv

import (
	"os"
	"testing"

	"github.com/minium/minium/internal/heaptest"
)

const fullVariable = "MINIUM_TEST_FULL"

// IsFull reports whether the run is full. Call it from a test, not from a package
// initializer, where the cache of go test would not see the variable being read.
func IsFull() bool { return os.Getenv(fullVariable) == "1" }

// Choose returns full in a full run, and otherwise quick.
func Choose[T any](quick, full T) T {
	if IsFull() {
		return full
	}
	return quick
}

// ScaleBenchmark returns the size of a benchmark's data, which -short divides by ten.
func ScaleBenchmark(size int) int {
	if testing.Short() {
		return size / 10
	}
	return size
}

// SkipUnlessFull skips a test that has no quick variant.
func SkipUnlessFull(tb testing.TB) {
	tb.Helper()
	if !IsFull() {
		tb.Skipf("set %s=1 to run this long test", fullVariable)
	}
}

// SkipUnderRace skips a test that runs many operations on one goroutine. The race
// detector would make it twenty times slower, and could find no race in it.
func SkipUnderRace(tb testing.TB) {
	tb.Helper()
	if heaptest.RaceEnabled {
		tb.Skip("the test is long and has one goroutine")
	}
}

// ScaleUnderRace returns the size of a model test that has one goroutine, which the race
// detector divides by four. Such a test runs in that build only for its pointer checks.
func ScaleUnderRace(size int) int {
	if heaptest.RaceEnabled {
		return size / 4
	}
	return size
}
