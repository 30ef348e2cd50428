package object

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/internal/timeseries"
)

// An Aggregator reduces samples to one value. All but the last two skip NaN.
type Aggregator uint8

// The aggregators.
const (
	AggregatorMin                 = Aggregator(timeseries.Min)
	AggregatorMax                 = Aggregator(timeseries.Max)
	AggregatorSum                 = Aggregator(timeseries.Sum)
	AggregatorAverage             = Aggregator(timeseries.Average)
	AggregatorCount               = Aggregator(timeseries.Count)
	AggregatorFirst               = Aggregator(timeseries.First) // the value at the lowest timestamp
	AggregatorLast                = Aggregator(timeseries.Last)
	AggregatorRange               = Aggregator(timeseries.Range) // the maximum less the minimum
	AggregatorPopulationDeviation = Aggregator(timeseries.PopulationDeviation)
	AggregatorSampleDeviation     = Aggregator(timeseries.SampleDeviation)
	AggregatorPopulationVariance  = Aggregator(timeseries.PopulationVariance)
	AggregatorSampleVariance      = Aggregator(timeseries.SampleVariance)
	AggregatorTimeWeightedAverage = Aggregator(timeseries.TimeWeightedAverage) // of the piecewise linear curve
	AggregatorCountNaN            = Aggregator(timeseries.CountNaN)
	AggregatorCountAll            = Aggregator(timeseries.CountAll)
)

var aggregatorNames = [...]string{
	"min", "max", "sum", "avg", "count", "first", "last", "range", "std.p", "std.s", "var.p", "var.s", "twa", "countnan", "countall",
}

// String returns Redis's name for the aggregator.
func (a Aggregator) String() string {
	if a.check() != nil {
		return "unknown"
	}
	return aggregatorNames[a-AggregatorMin]
}

func (a Aggregator) check() error {
	if a < AggregatorMin || a > AggregatorCountAll {
		return fmt.Errorf("%w: Aggregator %d is unknown", ErrArgument, uint8(a))
	}
	return nil
}

// The limits of a [SampleQuery].
const (
	MaxAggregators = 16
	// MaxEmptySamples is how many samples [SampleQuery.IncludeEmpty] may add to the result of a call.
	MaxEmptySamples = 1 << 22
)

// ErrTooManyBuckets reports that a query would exceed [MaxEmptySamples].
var ErrTooManyBuckets = errors.New("too many empty buckets")

// A BucketTimestamp says which timestamp stands for a bucket.
type BucketTimestamp uint8

// The timestamps of a bucket.
const (
	BucketStart BucketTimestamp = iota
	BucketMiddle
	BucketEnd // the start of the next bucket
)

// A ValueRange is the values from Min to Max, both included.
type ValueRange struct{ Min, Max float64 }

// A SampleQuery selects samples, and may aggregate them. The zero value selects all, oldest first.
type SampleQuery struct {
	// From and To are inclusive. Without To, the range has no end.
	From int64
	To   Optional[int64]
	// Timestamps, unless empty, and Values filter the samples before they are aggregated.
	Timestamps []int64
	Values     Optional[ValueRange]
	Reverse    bool
	// Count, unless zero, is the most samples to return, or with Aggregators the most buckets.
	Count int
	// Latest adds the bucket that is still open, if the series is the destination of a
	// compaction rule in a keyspace.
	Latest bool

	// Aggregators, unless empty, replace each bucket of BucketMillis with one sample for each
	// of them, in their order. One bucket starts at Align.
	Aggregators     []Aggregator
	BucketMillis    int64
	Align           int64
	BucketTimestamp BucketTimestamp
	// IncludeEmpty adds the empty buckets that are between others. Their value is zero for sums
	// and counts, the previous value for [AggregatorLast], interpolated for
	// [AggregatorTimeWeightedAverage], and otherwise NaN.
	IncludeEmpty bool
}

func (q *SampleQuery) check() error {
	switch {
	case len(q.Aggregators) == 0 && q.BucketMillis != 0:
		return fmt.Errorf("%w: BucketMillis is %d, but Aggregators is empty", ErrArgument, q.BucketMillis)
	case len(q.Aggregators) > MaxAggregators:
		return fmt.Errorf("%w: %d Aggregators exceed the limit of %d", ErrArgument, len(q.Aggregators), MaxAggregators)
	case q.BucketTimestamp > BucketEnd:
		return fmt.Errorf("%w: BucketTimestamp %d is unknown", ErrArgument, q.BucketTimestamp)
	}
	for _, aggregator := range q.Aggregators {
		if err := checkBuckets(aggregator, q.BucketMillis, q.Align); err != nil {
			return err
		}
	}
	return checkCount(q.Count)
}

func checkBuckets(aggregator Aggregator, bucketMillis, align int64) error {
	switch {
	case bucketMillis <= 0:
		return fmt.Errorf("%w: BucketMillis %d is not positive", ErrArgument, bucketMillis)
	case align < 0:
		return fmt.Errorf("%w: Align %d is negative", ErrArgument, align)
	}
	return aggregator.check()
}

// Range returns the samples that a query selects. TS.RANGE and TS.REVRANGE, O(log n + samples read).
func (s *TimeSeries) Range(query SampleQuery) ([]Sample, error) {
	reader, err := newSampleReader(query)
	if err != nil {
		return nil, err
	}
	return reader.Read(s, Optional[Sample]{})
}

// A sampleReader runs one query on any number of series, which share its limit.
type sampleReader struct {
	selection   timeseries.Selection
	aggregation timeseries.Aggregation
}

func newSampleReader(q SampleQuery) (*sampleReader, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	r := &sampleReader{
		selection: timeseries.Selection{MinValue: q.Values.Value.Min, MaxValue: q.Values.Value.Max, HasValueRange: q.Values.OK},
		aggregation: timeseries.Aggregation{
			Grid: timeseries.Grid{Duration: q.BucketMillis, Align: q.Align}, From: max(q.From, 0), To: math.MaxInt64,
			Reverse: q.Reverse, Count: q.Count, IncludesEmpty: q.IncludeEmpty, EmptyLimit: MaxEmptySamples,
			Offset: [...]int64{BucketMiddle: q.BucketMillis / 2, BucketEnd: q.BucketMillis}[q.BucketTimestamp],
		},
	}
	if q.To.OK {
		r.aggregation.To = q.To.Value
	}
	if len(q.Timestamps) > 0 {
		r.selection.Timestamps = slices.Compact(slices.Sorted(slices.Values(q.Timestamps)))
	}
	for _, aggregator := range q.Aggregators {
		r.aggregation.Aggregators = append(r.aggregation.Aggregators, timeseries.Aggregator(aggregator))
	}
	return r, nil
}

// Read counts latest as a sample of s if it is newer than all of them.
func (r *sampleReader) Read(s *TimeSeries, latest Optional[Sample]) (samples []Sample, err error) {
	last, _ := s.samples.Last()
	selection, a := r.selection, &r.aggregation
	selection.Series, selection.Oldest = &s.samples, s.getOldestVisible()
	selection.Extra, selection.HasExtra = timeseries.Sample(latest.Value), latest.OK && latest.Value.Timestamp > last.Timestamp
	if len(a.Aggregators) == 0 {
		return r.readSamples(&selection), nil
	}
	if !a.Run(&selection, func(sample timeseries.Sample) { samples = append(samples, Sample(sample)) }) {
		return nil, fmt.Errorf("%w: with BucketMillis %d they exceed the limit of %d samples", ErrTooManyBuckets, a.Duration, MaxEmptySamples)
	}
	if a.Reverse {
		slices.Reverse(samples)
		for bucket := range slices.Chunk(samples, len(a.Aggregators)) {
			slices.Reverse(bucket)
		}
	}
	return samples, nil
}

func (r *sampleReader) readSamples(selection *timeseries.Selection) (samples []Sample) {
	a := &r.aggregation
	limit := cmp.Or(a.Count, math.MaxInt)
	for batch := range selection.Scan(a.From, a.To, a.Reverse) {
		if samples == nil && !selection.HasValueRange && selection.Timestamps == nil {
			samples = make([]Sample, 0, min(limit, selection.Series.EstimateCount(max(a.From, selection.Oldest), a.To)))
		}
		for _, sample := range batch[:min(len(batch), limit-len(samples))] {
			samples = append(samples, Sample(sample))
		}
		if len(samples) == limit {
			break
		}
	}
	return samples
}

func checkReducer(reducer Aggregator, query SampleQuery) error {
	switch {
	case reducer == AggregatorFirst || reducer == AggregatorLast || reducer == AggregatorTimeWeightedAverage:
		return fmt.Errorf("%w: reducer %v depends on an order in time", ErrArgument, reducer)
	case len(query.Aggregators) > 1:
		return fmt.Errorf("%w: a reducer takes at most one of Aggregators, got %d", ErrArgument, len(query.Aggregators))
	}
	return reducer.check()
}

// reduceSamples combines the samples that have equal timestamps, in place. They are the results
// of query for several series.
func reduceSamples(samples []Sample, reducer Aggregator, query SampleQuery) []Sample {
	slices.SortStableFunc(samples, func(a, b Sample) int {
		if query.Reverse {
			a, b = b, a
		}
		return cmp.Compare(a.Timestamp, b.Timestamp)
	})
	reduced, limit := samples[:0], cmp.Or(query.Count, math.MaxInt)
	for len(samples) > 0 && len(reduced) < limit {
		timestamp, state := samples[0].Timestamp, timeseries.NewAccumulator(0, timeseries.NoSample)
		for ; len(samples) > 0 && samples[0].Timestamp == timestamp; samples = samples[1:] {
			state.Add(timeseries.Sample(samples[0]))
		}
		value := state.Compute(timeseries.Aggregator(reducer), 0, timeseries.NoSample)
		if state.Count == 0 && reducer == AggregatorSum {
			value = math.NaN()
		}
		reduced = append(reduced, Sample{timestamp, value})
	}
	return reduced
}

// TimeSeriesInfo describes a [TimeSeries]. The timestamps are zero if it is empty.
type TimeSeriesInfo struct {
	Options                       TimeSeriesOptions
	SampleCount                   int
	FirstTimestamp, LastTimestamp int64
	Bytes                         int64
	ChunkCount                    int
	// Source is the key whose compaction rule writes this series. Rules write other keys.
	Source Optional[string]
	Rules  []CompactionRule
}

// Info describes the series. TS.INFO, O(labels + rules).
func (s *TimeSeries) Info() TimeSeriesInfo { return s.getInfo(s.getConfig().links) }

func (s *TimeSeries) getInfo(links timeseries.Links) TimeSeriesInfo {
	last, _ := s.Last()
	info := TimeSeriesInfo{
		Options: s.Options(), SampleCount: s.Len() - s.samples.Count(0, s.getOldestVisible()-1), LastTimestamp: last.Timestamp,
		Bytes: int64(s.HeapBytes()), ChunkCount: s.samples.SegmentCount(), Source: Optional[string]{links.Source, links.HasSource},
	}
	for info.FirstTimestamp = range s.All() {
		break
	}
	for _, rule := range links.Rules {
		info.Rules = append(info.Rules, describeRule(rule))
	}
	return info
}

// A TimeSeriesChunk describes samples that are stored together.
type TimeSeriesChunk struct {
	FirstTimestamp, LastTimestamp int64
	SampleCount, Bytes            int
}

// Chunks describes each compressed block, and then the newest samples. TS.INFO DEBUG, O(n).
func (s *TimeSeries) Chunks() (chunks []TimeSeriesChunk) {
	for _, segment := range s.samples.Segments() {
		chunks = append(chunks, TimeSeriesChunk(segment))
	}
	return chunks
}
