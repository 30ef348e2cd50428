package object

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/timeseries"
)

// Errors about time series, for use with [errors.Is].
var (
	ErrDuplicateSample = errors.New("the duplicate policy refuses the sample")
	ErrSampleTooOld    = errors.New("the sample is too old")
)

// A TimeSeries holds float64 values at distinct timestamps, compressed without loss. A
// timestamp is not negative, and by convention is a Unix time in milliseconds. A value may be
// NaN, but not infinite. The zero value is an empty series with default options.
type TimeSeries struct {
	samples timeseries.Series
	config  *seriesConfig // nil while it would be zero
}

// A Sample is a value of a [TimeSeries].
type Sample struct {
	Timestamp int64
	Value     float64
}

// Time returns the timestamp as a Unix time in milliseconds.
func (s Sample) Time() time.Time { return time.UnixMilli(s.Timestamp) }

var timeSeriesBytes = alloc.Of[TimeSeries]()

// NewTimeSeries returns an empty series. TS.CREATE, O(labels).
func NewTimeSeries(options TimeSeriesOptions) (*TimeSeries, error) {
	s := new(TimeSeries)
	if err := s.SetOptions(options); err != nil {
		return nil, err
	}
	return s, nil
}

// Type returns [TypeTimeSeries].
func (*TimeSeries) Type() Type { return TypeTimeSeries }

// Encoding returns raw, as Redis does for the types of modules.
func (*TimeSeries) Encoding() Encoding { return EncodingRaw }

// Len returns the number of stored samples. Those past the retention period count until
// their block is freed; [TimeSeries.Info] has the exact number. O(1).
func (s *TimeSeries) Len() int { return s.samples.Len() }

// HeapBytes returns the heap that the series holds. O(1).
func (s *TimeSeries) HeapBytes() int {
	return timeSeriesBytes + s.samples.HeapBytes() + s.config.heapBytes()
}

// Memory reports what the series costs. A sample's payload is 16 bytes. MEMORY USAGE, O(1).
func (s *TimeSeries) Memory() Usage {
	const sampleSize = 16
	usage := newUsage(s, 0)
	usage.Payload = int64(s.Len()) * sampleSize
	return usage
}

// Validate checks the series' invariants.
func (s *TimeSeries) Validate() error {
	return errors.Join(s.samples.Validate(), s.Options().check(), checkLinks(s.getConfig().links))
}

func (s *TimeSeries) clone() Value {
	clone := &TimeSeries{samples: s.samples.Clone()}
	if s.config != nil {
		clone.config = new(*s.config)
		clone.config.labels = copyToHeap(s.config.labels)
		clone.setLinks(s.config.links)
	}
	return clone
}

func (*TimeSeries) viewInline() (inline.Format, []byte, bool) { return 0, nil, false }

// Last returns the newest sample. TS.GET, O(1).
func (s *TimeSeries) Last() (sample Sample, ok bool) {
	if last, ok := s.samples.Last(); ok {
		return Sample(last), true
	}
	return Sample{}, false
}

// All yields each timestamp with its value, oldest first. The loop's body must not change the
// series. O(n).
func (s *TimeSeries) All() iter.Seq2[int64, float64] { return s.Between(0, math.MaxInt64) }

// Between is [TimeSeries.All] from one timestamp to another, inclusive. It does not allocate.
// TS.RANGE, O(log n + samples).
func (s *TimeSeries) Between(from, to int64) iter.Seq2[int64, float64] {
	return func(yield func(int64, float64) bool) {
		for samples := range s.samples.Scan(max(from, s.getOldestVisible()), to, false) {
			for _, sample := range samples {
				if !yield(sample.Timestamp, sample.Value) {
					return
				}
			}
		}
	}
}

// getOldestVisible returns the timestamp at which the retention period starts.
func (s *TimeSeries) getOldestVisible() int64 {
	if s.config == nil || s.config.retention == 0 {
		return 0
	}
	last, _ := s.samples.Last()
	return max(last.Timestamp, s.config.retention) - s.config.retention
}

// getOldestRetained is getOldestVisible, extended to the start of each rule's bucket. Otherwise
// a late sample would have its bucket recomputed from a part of its samples.
func (s *TimeSeries) getOldestRetained() int64 {
	oldestVisible := s.getOldestVisible()
	oldest := oldestVisible
	for i := range s.getConfig().links.Rules {
		oldest = min(oldest, s.config.links.Rules[i].FindBucket(oldestVisible).First)
	}
	return oldest
}

// Add stores a sample, in any order of timestamps, and returns its timestamp. If
// [TimeSeriesOptions.IgnoreMillis] drops it, that is the newest timestamp instead. TS.ADD,
// amortized O(1) from the newest timestamp on. An earlier one rewrites a block of 256 samples.
func (s *TimeSeries) Add(timestamp int64, value float64) (int64, error) {
	if last, _ := s.samples.Last(); s.config == nil && timestamp > last.Timestamp && !math.IsInf(value, 0) {
		s.samples.Put(timeseries.Sample{Timestamp: timestamp, Value: value})
		return timestamp, nil
	}
	return s.AddWith(timestamp, value, DuplicateDefault)
}

// AddWith is [TimeSeries.Add] under another policy than the series'. TS.ADD with ON_DUPLICATE.
func (s *TimeSeries) AddWith(timestamp int64, value float64, policy DuplicatePolicy) (int64, error) {
	outcome, err := s.add(Sample{timestamp, value}, policy)
	return outcome.Timestamp, err
}

// IncrBy stores the newest value plus delta, at the newest timestamp or a later one. An empty
// series starts from zero. It returns what [TimeSeries.Add] does. TS.INCRBY, amortized O(1).
func (s *TimeSeries) IncrBy(timestamp int64, delta float64) (int64, error) {
	outcome, err := s.incrBy(Sample{timestamp, delta})
	return outcome.Timestamp, err
}

// Remove deletes the samples from one timestamp to another, inclusive, and returns their
// number. TS.DEL, O(blocks).
func (s *TimeSeries) Remove(from, to int64) (removedCount int) {
	removedCount, _ = s.remove(from, to)
	return removedCount
}

// A sampleOutcome is the result of writing a sample.
type sampleOutcome struct {
	Timestamp   int64
	Changed     bool
	Compactions []timeseries.Compaction // for the caller to apply
}

func checkSample(sample Sample) error {
	switch {
	case sample.Timestamp < 0:
		return fmt.Errorf("%w: timestamp %d is negative", ErrArgument, sample.Timestamp)
	case math.IsInf(sample.Value, 0):
		return fmt.Errorf("%w: value %v is infinite", ErrArgument, sample.Value)
	}
	return nil
}

func (s *TimeSeries) add(sample Sample, policy DuplicatePolicy) (outcome sampleOutcome, err error) {
	if err := checkSample(sample); err != nil {
		return outcome, err
	}
	if err := policy.check(); err != nil {
		return outcome, err
	}
	if policy == DuplicateDefault {
		policy = s.getConfig().duplicates
	}
	last, _ := s.samples.Last()
	if s.ignores(sample, policy) {
		return sampleOutcome{Timestamp: last.Timestamp}, nil
	}
	if sample.Timestamp > last.Timestamp {
		return s.put(sample), nil
	}
	if oldest := s.getOldestVisible(); sample.Timestamp < oldest {
		return outcome, fmt.Errorf("%w: timestamp %d precedes the retention period, which starts at %d", ErrSampleTooOld, sample.Timestamp, oldest)
	}
	if stored, exists := s.samples.Get(sample.Timestamp); exists {
		if sample.Value, err = policy.resolve(stored, sample); err != nil {
			return outcome, err
		}
	}
	return s.put(sample), nil
}

func (s *TimeSeries) incrBy(increment Sample) (outcome sampleOutcome, err error) {
	if err := checkSample(increment); err != nil {
		return outcome, err
	}
	last, _ := s.Last()
	sample := Sample{increment.Timestamp, last.Value + increment.Value}
	switch {
	case sample.Timestamp < last.Timestamp:
		return outcome, fmt.Errorf("%w: timestamp %d precedes the newest, %d", ErrSampleTooOld, sample.Timestamp, last.Timestamp)
	case math.IsNaN(sample.Value):
		return outcome, fmt.Errorf("%w: the newest value is %v, and delta is %v", ErrNotFloat, last.Value, increment.Value)
	case math.IsInf(sample.Value, 0):
		return outcome, fmt.Errorf("%w: the newest value is %v, and delta is %v", ErrOverflow, last.Value, increment.Value)
	case s.ignores(sample, s.getConfig().duplicates):
		return sampleOutcome{Timestamp: last.Timestamp}, nil
	}
	return s.put(sample), nil
}

func (s *TimeSeries) ignores(sample Sample, policy DuplicatePolicy) bool {
	last, ok := s.samples.Last()
	config := s.getConfig()
	return policy == DuplicateLast && ok && sample.Timestamp >= last.Timestamp &&
		sample.Timestamp-last.Timestamp <= config.ignoreMillis && math.Abs(sample.Value-last.Value) <= config.ignoreDifference
}

// put stores a valid sample, and applies the rules and the retention period.
func (s *TimeSeries) put(sample Sample) sampleOutcome {
	outcome := sampleOutcome{Timestamp: sample.Timestamp, Changed: true}
	last, _ := s.samples.Last()
	s.samples.Put(timeseries.Sample(sample))
	if s.config == nil {
		return outcome
	}
	for i := range s.config.links.Rules {
		if rule := &s.config.links.Rules[i]; sample.Timestamp > last.Timestamp && rule.CanAppend(timeseries.Sample(sample)) {
			outcome.Compactions = rule.Append(outcome.Compactions, timeseries.Sample(sample))
		} else {
			outcome.Compactions = rule.Recompute(outcome.Compactions, s.selectRetained(), sample.Timestamp, sample.Timestamp)
		}
	}
	if s.config.retention > 0 {
		s.samples.TrimBlocks(s.getOldestRetained())
	}
	return outcome
}

func (s *TimeSeries) remove(from, to int64) (removedCount int, compactions []timeseries.Compaction) {
	oldestVisible := s.getOldestVisible()
	source := s.selectRetained()
	// A destination keeps the buckets outside the samples that are removed, which may be older.
	from = max(from, oldestVisible)
	from, to = source.FindFirst(from, to, false).Timestamp, source.FindFirst(from, to, true).Timestamp
	if from < 0 {
		return 0, nil
	}
	removedCount = s.samples.Remove(from, to)
	for i := range s.getConfig().links.Rules {
		compactions = s.config.links.Rules[i].Recompute(compactions, source, from, to)
	}
	oldestRetained := source.Oldest
	if last, _ := s.samples.Last(); last.Timestamp < oldestVisible { // or an expired sample would be the newest
		oldestRetained = oldestVisible
	}
	s.removeExpired(oldestVisible, oldestRetained)
	return removedCount, compactions
}

// removeExpired removes the samples before oldestRetained if a change has moved the retention
// period's start back, which would make them visible. The expired samples from oldestRetained on
// stay, because a rule recomputes its bucket from them.
func (s *TimeSeries) removeExpired(previousOldestVisible, oldestRetained int64) {
	if s.getOldestVisible() < previousOldestVisible {
		s.samples.Remove(0, oldestRetained-1)
	}
}
