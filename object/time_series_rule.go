package object

import (
	"fmt"
	"iter"
	"slices"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/timeseries"
)

// A CompactionRule has a keyspace downsample one series into another. Each bucket of
// BucketMillis becomes a sample at its start, once a sample opens a later bucket. One bucket
// starts at Align.
type CompactionRule struct {
	Destination  string
	Aggregator   Aggregator
	BucketMillis int64
	Align        int64
}

// MaxCompactionRules is the most rules that one series can have.
const MaxCompactionRules = 1000

var ruleSize = alloc.SizeOf[timeseries.Rule]()

func describeRule(rule timeseries.Rule) CompactionRule {
	return CompactionRule{rule.Destination, Aggregator(rule.Aggregator), rule.Duration, rule.Align}
}

func newRule(rule CompactionRule) (timeseries.Rule, error) {
	return timeseries.Rule{
		Destination: rule.Destination, Aggregator: timeseries.Aggregator(rule.Aggregator),
		Grid: timeseries.Grid{Duration: rule.BucketMillis, Align: rule.Align},
		Open: timeseries.NoBucket, State: timeseries.NewAccumulator(0, timeseries.NoSample),
	}, checkBuckets(rule.Aggregator, rule.BucketMillis, rule.Align)
}

func checkLinks(links timeseries.Links) error {
	if len(links.Rules) > MaxCompactionRules {
		return fmt.Errorf("%w: %d compaction rules exceed the limit of %d", ErrArgument, len(links.Rules), MaxCompactionRules)
	}
	for i, rule := range links.Rules {
		if links.FindRule(rule.Destination) != i {
			return newDuplicateError("destination", rule.Destination)
		}
	}
	return nil
}

// setLinks copies links.
func (s *TimeSeries) setLinks(links timeseries.Links) {
	c := *s.getConfig()
	c.links = timeseries.Links{Source: copyToHeap(links.Source), HasSource: links.HasSource, Rules: make([]timeseries.Rule, len(links.Rules))}
	c.linkBytes = alloc.CloneSize(len(links.Source)) + alloc.PointerSize(len(links.Rules)*ruleSize)
	for i, rule := range links.Rules {
		rule.Destination = copyToHeap(rule.Destination)
		c.links.Rules[i], c.linkBytes = rule, c.linkBytes+alloc.CloneSize(len(rule.Destination))
	}
	s.setConfig(c)
}

// applyCompaction ignores the duplicate policy, and skips what is past the retention period.
func (s *TimeSeries) applyCompaction(compaction timeseries.Compaction) (changed bool) {
	oldestVisible := s.getOldestVisible()
	if compaction.From != compaction.To || len(compaction.Samples) == 0 {
		changed = s.Remove(compaction.From, compaction.To) > 0
	}
	for _, sample := range compaction.Samples {
		if sample.Timestamp >= oldestVisible {
			changed = s.put(Sample(sample)).Changed
		}
	}
	return changed
}

// InternalTimeSeries is [Internal] for the operations on time series.
func InternalTimeSeries(access.Token) timeSeriesOps { return timeSeriesOps{} } //nolint:revive // the unexported type keeps them out of the API

type timeSeriesOps struct{}

// Writes that return what their rules' destinations must apply.

func (timeSeriesOps) Add(s *TimeSeries, sample Sample, policy DuplicatePolicy) (sampleOutcome, error) {
	return s.add(sample, policy)
}

func (timeSeriesOps) IncrBy(s *TimeSeries, increment Sample) (sampleOutcome, error) {
	return s.incrBy(increment)
}

func (timeSeriesOps) Remove(s *TimeSeries, from, to int64) (int, []timeseries.Compaction) {
	return s.remove(from, to)
}

func (timeSeriesOps) ApplyCompaction(s *TimeSeries, compaction timeseries.Compaction) (changed bool) {
	return s.applyCompaction(compaction)
}

// IsLocal reports whether a write at timestamp takes O(rules) and concerns no destination.
func (timeSeriesOps) IsLocal(s *TimeSeries, timestamp int64) bool {
	last, _ := s.samples.Last()
	for i := range s.getConfig().links.Rules {
		if !s.config.links.Rules[i].IsLocal(timestamp, timestamp > last.Timestamp) {
			return false
		}
	}
	return true
}

// Links. The rules that ViewLinks returns must not be changed.

func (timeSeriesOps) ViewLinks(s *TimeSeries) timeseries.Links             { return s.getConfig().links }
func (timeSeriesOps) SetLinks(s *TimeSeries, links timeseries.Links)       { s.setLinks(links) }
func (timeSeriesOps) CheckLinks(links timeseries.Links) error              { return checkLinks(links) }
func (timeSeriesOps) NewRule(rule CompactionRule) (timeseries.Rule, error) { return newRule(rule) }

// Unlink clears the links of a value of any type, which is to be stored under another key.
func (timeSeriesOps) Unlink(v Value) {
	if s, ok := v.(*TimeSeries); ok && s.getConfig().links.Len() > 0 {
		s.setLinks(timeseries.Links{})
	}
}

// Reads.

func (timeSeriesOps) ViewLabels(s *TimeSeries) iter.Seq[Label] { return s.viewLabels() }
func (timeSeriesOps) NewReader(query SampleQuery) (*sampleReader, error) {
	return newSampleReader(query)
}
func (timeSeriesOps) CheckReducer(r Aggregator, query SampleQuery) error {
	return checkReducer(r, query)
}
func (timeSeriesOps) GetInfo(s *TimeSeries, l timeseries.Links) TimeSeriesInfo { return s.getInfo(l) }

func (timeSeriesOps) Reduce(results [][]Sample, reducer Aggregator, query SampleQuery) []Sample {
	return reduceSamples(slices.Concat(results...), reducer, query)
}

// SelectRetained returns the samples that a stored format must hold. A decoder may put samples
// in its series.
func (timeSeriesOps) SelectRetained(s *TimeSeries) *timeseries.Selection { return s.selectRetained() }

func (s *TimeSeries) selectRetained() *timeseries.Selection {
	return &timeseries.Selection{Series: &s.samples, Oldest: s.getOldestRetained()}
}
