package timeseries

import (
	"math"
	"slices"
)

// A Rule downsamples its series, the source, into another one.
type Rule struct {
	Destination string
	Aggregator  Aggregator
	Grid
	// Open is the bucket that State describes and that the destination lacks. It is [NoBucket]
	// until the first write.
	Open  Bucket
	State Accumulator
}

// NoBucket is the [Rule.Open] of a new rule.
var NoBucket = Bucket{-1, -1}

// A Compaction is a change to a rule's destination: Samples replace all from From to To.
type Compaction struct {
	Destination string
	From, To    int64
	Samples     []Sample
}

// IsLocal reports whether a write at timestamp changes only the open bucket's state, in O(1).
// IsAppend says that timestamp is newer than all of the source.
func (r *Rule) IsLocal(timestamp int64, isAppend bool) bool {
	return isAppend && timestamp <= r.Open.Last && r.CanAppend(Sample{Timestamp: timestamp})
}

// Latest returns the value that the open bucket has so far.
func (r *Rule) Latest() (sample Sample, ok bool) {
	return Sample{r.Open.First, r.State.Compute(r.Aggregator, 0, NoSample)}, r.State.HasInput(r.Aggregator)
}

// CanAppend reports whether the state suffices for a new newest sample. After a removal, the
// state may be empty, or the sample may precede the open bucket. And if NaN closed the bucket
// of a time-weighted average, the next number changes that bucket, which interpolates to it.
func (r *Rule) CanAppend(sample Sample) bool {
	changesClosedBucket := r.Aggregator == TimeWeightedAverage && r.State.Count == 0 && r.State.Previous.exists() && !math.IsNaN(sample.Value)
	return r.Open == NoBucket || !r.State.IsEmpty() && sample.Timestamp >= r.Open.First && !changesClosedBucket
}

// Append follows the addition of the newest sample to the source, if [Rule.CanAppend]. O(1).
func (r *Rule) Append(compactions []Compaction, sample Sample) []Compaction {
	switch {
	case r.Open == NoBucket:
		r.Open = r.FindBucket(sample.Timestamp)
		r.State = NewAccumulator(r.Open.First, NoSample)
	case sample.Timestamp > r.Open.Last:
		if next := sample; r.State.HasInput(r.Aggregator) {
			if math.IsNaN(next.Value) {
				next = NoSample
			}
			closed := Sample{r.Open.First, r.State.Compute(r.Aggregator, r.Open.Last+1, next)}
			compactions = append(compactions, Compaction{r.Destination, closed.Timestamp, closed.Timestamp, []Sample{closed}})
		}
		r.Open = r.FindBucket(sample.Timestamp)
		r.State = NewAccumulator(r.Open.First, r.State.Previous)
	}
	r.State.Add(sample)
	return compactions
}

// Recompute follows any other change to source, whose first and last timestamps are from and
// to. It takes time in proportion to the samples of the buckets that are affected.
func (r *Rule) Recompute(compactions []Compaction, source *Selection, from, to int64) []Compaction {
	last, _ := source.Series.Last()
	open := r.FindBucket(max(last.Timestamp, to, r.Open.First))
	if to == last.Timestamp && to < open.First {
		// The newest sample is written before the open bucket, whose samples were removed. Its own
		// bucket reopens, or every append up to the open bucket would recompute a closed one.
		open = r.FindBucket(to)
		compactions = append(compactions, Compaction{Destination: r.Destination, From: open.First, To: open.First})
	}
	if r.Aggregator == TimeWeightedAverage { // the buckets of the neighbors interpolate to the change
		if before := source.findNumberBefore(from); before.exists() && r.FindBucket(before.Timestamp).First >= source.Oldest {
			from = before.Timestamp
		}
		to = source.findNumberAfter(to).Timestamp
		if to < 0 {
			to = open.Last
		}
	}
	from, to = r.FindBucket(from).First, r.FindBucket(to).Last
	if from < open.First {
		compaction := Compaction{Destination: r.Destination, From: from, To: min(to, open.First-1)}
		// The range includes the start of the next bucket, up to which a time-weighted average goes.
		closed := Aggregation{Grid: r.Grid, Aggregators: []Aggregator{r.Aggregator}, From: from, To: compaction.To + 1}
		closed.Run(source, func(sample Sample) {
			if sample.Timestamp <= compaction.To {
				compaction.Samples = append(compaction.Samples, sample)
			}
		})
		compactions = append(compactions, compaction)
	}
	if to >= open.First {
		r.Reopen(source, open)
	}
	return compactions
}

// Reopen makes a bucket the open one, and computes its state from source.
func (r *Rule) Reopen(source *Selection, open Bucket) {
	r.Open, r.State = open, NewAccumulator(open.First, NoSample)
	if r.Aggregator == TimeWeightedAverage {
		r.State.Previous = source.findNumberBefore(open.First)
	}
	for samples := range source.Scan(open.First, open.Last, false) {
		for _, sample := range samples {
			r.State.Add(sample)
		}
	}
}

// Links are the rules that a series takes part in. The other series of a link may have been
// removed since, so a link is valid only while that one links back.
type Links struct {
	Source    string
	HasSource bool
	Rules     []Rule
}

// Len returns the number of linked series.
func (l Links) Len() int {
	if l.HasSource {
		return len(l.Rules) + 1
	}
	return len(l.Rules)
}

// FindRule returns the index of the rule for a destination, or -1.
func (l Links) FindRule(destination string) int {
	return slices.IndexFunc(l.Rules, func(r Rule) bool { return r.Destination == destination })
}
