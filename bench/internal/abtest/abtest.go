// Package abtest times a candidate and a baseline implementation of one job. To cancel machine noise
// it interleaves their rounds in one run, and reports the median round of each.
package abtest

import (
	"flag"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// minRounds is the fewest rounds whose median is reported.
const minRounds = 5

// Run times candidate and baseline, each of which does opCount operations in a call. It reports the
// candidate's ns/op, the baseline's as peer-ns/op, and speedup, the second over the first.
//
// There are five rounds or more, except that -benchtime 1x runs just one.
func Run(b *testing.B, opCount int, candidate, baseline func()) {
	b.Helper()
	runtime.GC()
	compare(b, opCount, func() time.Duration { return Time(candidate) }, func() time.Duration { return Time(baseline) })
}

// RunFresh is [Run] for rounds that consume their state, such as filling an empty collection.
// candidate and baseline each prepare a round, untimed, and return it. A garbage collection precedes
// each round, so that neither side collects the other's garbage.
func RunFresh(b *testing.B, opCount int, candidate, baseline func() (round func())) {
	b.Helper()
	prepareAndTime := func(prepare func() func()) func() time.Duration {
		return func() time.Duration {
			round := prepare()
			runtime.GC()
			return Time(round)
		}
	}
	compare(b, opCount, prepareAndTime(candidate), prepareAndTime(baseline))
}

// RunTimed is [Run] for sides that measure their own time, as a server does.
func RunTimed(b *testing.B, opCount int, candidate, baseline func() time.Duration) {
	b.Helper()
	compare(b, opCount, candidate, baseline)
}

func compare(b *testing.B, opCount int, candidate, baseline func() time.Duration) {
	var candidateTimes, baselineTimes []time.Duration
	round := func() {
		candidateTimes = append(candidateTimes, candidate())
		baselineTimes = append(baselineTimes, baseline())
	}
	for b.Loop() {
		round()
	}
	for len(candidateTimes) < minRounds && flag.Lookup("test.benchtime").Value.String() != "1x" {
		round()
	}
	candidateTime, baselineTime := float64(Median(candidateTimes)), float64(Median(baselineTimes))
	b.ReportMetric(candidateTime/float64(opCount), "ns/op")
	b.ReportMetric(baselineTime/float64(opCount), "peer-ns/op")
	b.ReportMetric(baselineTime/candidateTime, "speedup")
}

// Once keeps a benchmark that measures something other than time from being run
// repeatedly. Call it before reporting any metric.
func Once(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(0, "ns/op")
	}
}

// RunGoroutines calls work with each of inputs, in a goroutine of its own, and waits for all.
func RunGoroutines[T any](inputs []T, work func(T)) {
	var workers sync.WaitGroup
	for _, input := range inputs {
		workers.Go(func() { work(input) })
	}
	workers.Wait()
}

// Time returns how long fn takes.
func Time(fn func()) time.Duration {
	start := time.Now()
	fn()
	return time.Since(start)
}

// Median returns the middle one of times, which it sorts.
func Median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
