package timeseries

import (
	"math"
	"slices"
)

// A Grid divides time into buckets of a positive duration, one of which starts at Align.
type Grid struct{ Duration, Align int64 }

// A Bucket is an inclusive range of timestamps. The buckets at both ends of time are shorter.
type Bucket struct{ First, Last int64 }

// FindBucket returns the bucket of a timestamp.
func (g Grid) FindBucket(timestamp int64) Bucket {
	offset := (timestamp - g.Align) % g.Duration
	if offset < 0 {
		offset += g.Duration
	}
	return Bucket{max(timestamp-offset, 0), addSaturating(timestamp, g.Duration-1-offset)}
}

// addSaturating takes numbers that are not negative.
func addSaturating(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// An Aggregation reduces each bucket of a range to one sample for each aggregator.
type Aggregation struct {
	Grid
	Aggregators []Aggregator
	From, To    int64
	Reverse     bool
	// Count, unless zero, is the most buckets to return.
	Count int
	// Offset is added to a bucket's start to give the timestamp of its samples.
	Offset int64
	// IncludesEmpty adds the empty buckets that are between others.
	IncludesEmpty bool
	// EmptyLimit is how many samples empty buckets may add. Run decreases it.
	EmptyLimit int64
}

// Run calls emit with the samples of each bucket, oldest first even with Reverse, which only
// says from which end Count applies. It reports false if it would exceed EmptyLimit.
func (a *Aggregation) Run(selection *Selection, emit func(Sample)) (ok bool) {
	r := aggregationRun{Aggregation: a, selection: selection, emit: emit, remainingCount: int64(a.Count), from: a.From, next: NoSample}
	if a.Count == 0 {
		r.remainingCount = math.MaxInt64
	} else if a.Reverse {
		r.from = a.findReverseStart(selection)
	}
	r.usesNext = slices.Contains(a.Aggregators, TimeWeightedAverage)
	r.state.Previous = NoSample
	if r.usesNext || slices.Contains(a.Aggregators, Last) {
		r.state.Previous = selection.findNumberBefore(r.from)
	}
	r.bucket = NoBucket
	if a.IncludesEmpty && selection.FindFirst(a.From, r.from-1, true).exists() {
		r.openBucket(r.from)
	}
	for samples := range selection.Scan(r.from, a.To, false) {
		for _, sample := range samples {
			if sample.Timestamp > r.bucket.Last && !r.advance(sample) {
				return r.remainingCount == 0
			}
			r.state.Add(sample)
		}
	}
	if r.bucket != NoBucket {
		r.closeBucket()
	}
	return true
}

// findReverseStart returns the timestamp from which the range has Count buckets, or From.
func (a *Aggregation) findReverseStart(selection *Selection) int64 {
	start, count := int64(math.MaxInt64), 0
	for samples := range selection.Scan(a.From, a.To, true) {
		for _, sample := range samples {
			if count > 0 && sample.Timestamp >= start {
				continue
			}
			if a.IncludesEmpty {
				start = a.FindBucket(sample.Timestamp).First
				if earlierCount := int64(a.Count - 1); earlierCount <= (start-a.From)/a.Duration {
					return max(start-earlierCount*a.Duration, a.From)
				}
				return a.From
			}
			single := NewAccumulator(0, NoSample)
			single.Add(sample)
			if !slices.ContainsFunc(a.Aggregators, single.HasInput) {
				continue
			}
			start, count = a.FindBucket(sample.Timestamp).First, count+1
			if count == a.Count {
				return max(start, a.From)
			}
		}
	}
	return a.From
}

type aggregationRun struct {
	*Aggregation
	selection      *Selection
	emit           func(Sample)
	from           int64
	remainingCount int64

	bucket Bucket
	state  Accumulator

	usesNext  bool
	next      Sample // the first number after some bucket so far
	hasNoNext bool
}

func (r *aggregationRun) openBucket(timestamp int64) {
	r.bucket = r.FindBucket(timestamp)
	r.state = NewAccumulator(max(r.bucket.First, r.from), r.state.Previous)
}

// advance closes the buckets before that of sample, and opens it. It reports false at a limit.
func (r *aggregationRun) advance(sample Sample) bool {
	if !math.IsNaN(sample.Value) {
		r.next = sample
	}
	if r.bucket != NoBucket {
		r.closeBucket()
		if r.IncludesEmpty {
			emptyCount := min((sample.Timestamp-r.bucket.Last-1)/r.Duration, r.remainingCount)
			if emptyCount > r.EmptyLimit/int64(len(r.Aggregators)) {
				return false
			}
			r.EmptyLimit -= emptyCount * int64(len(r.Aggregators))
			for range emptyCount {
				r.openBucket(r.bucket.Last + 1)
				r.closeBucket()
			}
		}
	}
	r.openBucket(sample.Timestamp)
	return r.remainingCount > 0
}

func (r *aggregationRun) closeBucket() {
	if !r.IncludesEmpty && !slices.ContainsFunc(r.Aggregators, r.state.HasInput) {
		return
	}
	if last := min(r.bucket.Last, r.To); r.usesNext && r.next.Timestamp <= last && !r.hasNoNext {
		r.next = r.selection.findNumberAfter(last)
		r.hasNoNext = !r.next.exists()
	}
	timestamp, end := addSaturating(r.bucket.First, r.Offset), min(addSaturating(r.bucket.Last, 1), r.To)
	for _, aggregator := range r.Aggregators {
		r.emit(Sample{timestamp, r.state.Compute(aggregator, end, r.next)})
	}
	r.remainingCount--
}
