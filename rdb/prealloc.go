package rdb

import "math"

// A preallocPlan schedules preallocation for the number of elements or keys that a file
// declares. It trusts that count only in steps: each is at most sixteen times the count
// actually read.
type preallocPlan struct {
	declaredCount int
	nextStepCount int // how many must have been read before the next step
}

// nextCapacity returns the capacity to allocate now, given how many have been read and
// how many of those were kept.
func (f *preallocPlan) nextCapacity(read, kept int) (total int) {
	const stride = 16
	total, f.nextStepCount = f.declaredCount, math.MaxInt
	for total/stride > read {
		total, f.nextStepCount = total/stride, total/stride
	}
	return int(float64(total) * float64(kept) / float64(read))
}
