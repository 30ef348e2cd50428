package timeseries

import (
	"iter"
	"math"
	"slices"
)

// A Selection is the samples of a series that pass some filters.
type Selection struct {
	Series *Series
	// Oldest is the lowest timestamp that is visible.
	Oldest int64
	// Extra, if HasExtra, counts as a sample. It must be newer than all of the series.
	Extra    Sample
	HasExtra bool
	// Timestamps, unless empty, are those that pass. They are ascending and distinct.
	Timestamps []int64
	// MinValue and MaxValue, if HasValueRange, are the inclusive bounds of the values that pass.
	MinValue, MaxValue float64
	HasValueRange      bool
}

// Scan is [Series.Scan] for the samples that pass, except that with reverse each batch is descending.
func (s *Selection) Scan(from, to int64, reverse bool) iter.Seq[[]Sample] {
	return func(yield func([]Sample) bool) {
		from := max(from, s.Oldest)
		if len(s.Timestamps) == 0 {
			s.scanRange(from, to, reverse, yield)
			return
		}
		start, _ := slices.BinarySearch(s.Timestamps, from)
		end, found := slices.BinarySearch(s.Timestamps, to)
		if found {
			end++
		}
		for i := range end - start {
			timestamp := s.Timestamps[start+i]
			if reverse {
				timestamp = s.Timestamps[end-1-i]
			}
			if !s.scanRange(timestamp, timestamp, reverse, yield) {
				return
			}
		}
	}
}

func (s *Selection) scanRange(from, to int64, reverse bool, yield func([]Sample) bool) (continues bool) {
	filterAndYield := func(samples []Sample) bool {
		if s.HasValueRange {
			samples = slices.DeleteFunc(samples, func(sample Sample) bool { return !(s.MinValue <= sample.Value && sample.Value <= s.MaxValue) })
		}
		if reverse {
			slices.Reverse(samples)
		}
		return len(samples) == 0 || yield(samples)
	}
	hasExtra := s.HasExtra && from <= s.Extra.Timestamp && s.Extra.Timestamp <= to
	if hasExtra && reverse && !filterAndYield([]Sample{s.Extra}) {
		return false
	}
	for samples := range s.Series.Scan(from, to, reverse) {
		if !filterAndYield(samples) {
			return false
		}
	}
	return !hasExtra || reverse || filterAndYield([]Sample{s.Extra})
}

// FindFirst returns the oldest sample of a range, or with reverse the newest, or else [NoSample].
func (s *Selection) FindFirst(from, to int64, reverse bool) Sample {
	for samples := range s.Scan(from, to, reverse) {
		return samples[0]
	}
	return NoSample
}

// findNumber is [Selection.FindFirst] for samples that are not NaN.
func (s *Selection) findNumber(from, to int64, reverse bool) Sample {
	for samples := range s.Scan(from, to, reverse) {
		for _, sample := range samples {
			if !math.IsNaN(sample.Value) {
				return sample
			}
		}
	}
	return NoSample
}

func (s *Selection) findNumberBefore(timestamp int64) Sample {
	return s.findNumber(0, timestamp-1, true)
}

func (s *Selection) findNumberAfter(timestamp int64) Sample {
	if timestamp == math.MaxInt64 {
		return NoSample
	}
	return s.findNumber(timestamp+1, math.MaxInt64, false)
}
