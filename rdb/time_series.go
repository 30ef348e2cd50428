package rdb

import (
	"cmp"
	"math"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/timeseries"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

var seriesOps = object.InternalTimeSeries(access.Token{})

// A series of RedisTimeSeries is its key, options, newest sample, source, labels, rules and chunks.
const (
	seriesEncodingVersion = 9

	seriesUncompressed = 1
	seriesCompressed   = 2
)

func (out *output) writeModuleInts(ints ...int64) {
	for _, n := range ints {
		out.writeModuleUint(uint64(n))
	}
}

func (out *output) writeModuleFlag(isSet bool) {
	if isSet {
		out.writeModuleUint(1)
	} else {
		out.writeModuleUint(0)
	}
}

// readModuleInt64 fails for a number above limit.
func (in *input) readModuleInt64(name string, limit int64) int64 {
	n := in.readModuleUint()
	if n > uint64(limit) {
		in.fail(newCorruptError("a time series' %s is %d, expected at most %d", name, n, limit))
		return 0
	}
	return int64(n)
}

func (e *encoder) writeTimeSeries(value object.Value) {
	series := value.(*object.TimeSeries)
	options, samples := series.Options(), seriesOps.SelectRetained(series)
	chunkSize, encoding := cmp.Or(options.ChunkSize, object.DefaultChunkSize), int64(seriesCompressed)
	chunks := chunkWriter(&compressedChunk{})
	if options.Uncompressed {
		encoding, chunks = seriesUncompressed, &uncompressedChunk{}
	}
	var links timeseries.Links
	if e.key.OK { // a payload is restored by itself
		links = seriesOps.ViewLinks(series)
	}
	last, _ := series.Last()

	e.writeModuleString(unsafeconv.Bytes(e.key.Value))
	e.writeModuleInts(options.RetentionMillis, int64(chunkSize), encoding, last.Timestamp)
	e.writeModuleDouble(last.Value)
	e.writeModuleInts(int64(series.Len()-samples.Series.Count(0, samples.Oldest-1)), int64(max(options.Duplicates, object.DuplicateBlock)))
	e.writeModuleFlag(links.HasSource)
	if links.HasSource {
		e.writeModuleString(unsafeconv.Bytes(links.Source))
	}
	e.writeModuleInts(options.IgnoreMillis)
	e.writeModuleDouble(options.IgnoreDifference)
	e.writeModuleInts(int64(len(options.Labels)))
	for _, label := range options.Labels {
		e.writeModuleString(unsafeconv.Bytes(label.Name))
		e.writeModuleString(unsafeconv.Bytes(label.Value))
	}
	e.writeModuleInts(int64(len(links.Rules)))
	for i := range links.Rules {
		e.writeRule(&links.Rules[i])
	}
	e.writeChunks(samples, chunks, chunkSize)
}

func (d *decoder) readTimeSeries(int) object.Value {
	var options object.TimeSeriesOptions
	var links timeseries.Links
	d.readModuleString() // the key
	options.RetentionMillis = d.readModuleInt64("retention", math.MaxInt64)
	options.ChunkSize = int(d.readModuleInt64("chunk size", object.MaxChunkSize))
	options.Uncompressed = d.readModuleUint()&seriesUncompressed != 0
	d.readModuleUint() // the newest sample and the sample count follow from the chunks
	d.readModuleDouble()
	d.readModuleUint()
	options.Duplicates = object.DuplicatePolicy(d.readModuleInt64("duplicate policy", int64(object.DuplicateSum)))
	links.HasSource = d.readModuleUint() != 0
	if links.HasSource {
		links.Source = string(d.readModuleString())
	}
	options.IgnoreMillis, options.IgnoreDifference = d.readModuleInt64("ignored time", math.MaxInt64), d.readModuleDouble()
	for range d.repeatUntilError(int(d.readModuleInt64("label count", math.MaxInt32))) {
		name := string(d.readModuleString())
		options.Labels = append(options.Labels, object.Label{Name: name, Value: string(d.readModuleString())})
	}
	for range d.repeatUntilError(int(d.readModuleInt64("rule count", object.MaxCompactionRules))) {
		links.Rules = append(links.Rules, d.readRule())
	}

	series := new(object.TimeSeries)
	d.currentValue = series
	samples := seriesOps.SelectRetained(series)
	for range d.repeatUntilError(int(d.readModuleInt64("chunk count", math.MaxInt32))) {
		if options.Uncompressed {
			d.readUncompressedChunk(samples.Series)
		} else {
			d.readCompressedChunk(samples.Series)
		}
	}
	if err := seriesOps.CheckLinks(links); err != nil {
		d.fail(newCorruptError("a time series: %v", err))
	}
	if !d.ok() {
		return series
	}
	for i := range links.Rules {
		restoreVariance(&links.Rules[i], samples)
	}
	seriesOps.SetLinks(series, links)
	if err := series.SetOptions(options); err != nil {
		d.fail(newCorruptError("a time series: %v", err))
	}
	return series
}

func isVariance(a timeseries.Aggregator) bool {
	return timeseries.PopulationDeviation <= a && a <= timeseries.SampleVariance
}

// restoreVariance recomputes the open bucket if the source has all of it, because the stored sum
// of squares has lost the variance of large values.
func restoreVariance(rule *timeseries.Rule, source *timeseries.Selection) {
	if !isVariance(rule.Aggregator) || rule.Open == timeseries.NoBucket {
		return
	}
	recomputed := *rule
	recomputed.Reopen(source, rule.Open)
	if recomputed.State.Count == rule.State.Count {
		*rule = recomputed
	}
}

// writeRule ends with the part of the state that the rule's aggregator uses.
func (e *encoder) writeRule(rule *timeseries.Rule) {
	state, count := &rule.State, float64(rule.State.Count)
	e.writeModuleString(unsafeconv.Bytes(rule.Destination))
	e.writeModuleInts(rule.Duration, rule.Align, int64(rule.Aggregator), rule.Open.First)
	e.writeModuleFlag(state.HasInput(rule.Aggregator))
	switch aggregator := rule.Aggregator; {
	case aggregator == timeseries.Min || aggregator == timeseries.Max || aggregator == timeseries.Range:
		highest, lowest := state.Max, state.Min
		if count == 0 {
			highest, lowest = -math.MaxFloat64, math.MaxFloat64
		}
		e.writeModuleDouble(highest)
		e.writeModuleDouble(lowest)
	case aggregator == timeseries.First:
		e.writeModuleDouble(state.First)
		e.writeModuleFlag(count == 0)
	case aggregator == timeseries.Average:
		sum, hasOverflowed := state.Sum, math.IsInf(state.Sum, 0)
		if hasOverflowed { // then it is the average
			sum = state.Compute(aggregator, 0, timeseries.NoSample)
		}
		e.writeModuleDouble(sum)
		e.writeModuleDouble(count)
		e.writeModuleFlag(hasOverflowed)
	case isVariance(aggregator):
		e.writeModuleDouble(state.Sum)
		e.writeModuleDouble(state.ShiftedSquares + float64(state.Shift*(state.ShiftedSum+state.Sum)))
		e.writeModuleInts(state.Count)
	case aggregator == timeseries.TimeWeightedAverage:
		previous, start := max(state.Previous.Timestamp, 0), max(rule.Open.First, 0)
		e.writeModuleDouble(state.Area)
		e.writeModuleInts(previous)
		e.writeModuleDouble(state.Previous.Value)
		e.writeModuleInts(start, rule.Open.Last+1, state.AreaStart, previous)
		e.writeModuleFlag(state.Previous.Timestamp < 0 || state.AreaStart > start) // no sample precedes the bucket
		e.writeModuleInts(state.Count, 0)                                          // and the direction
	default:
		e.writeModuleDouble(state.Compute(aggregator, 0, timeseries.NoSample))
	}
}

func (d *decoder) readRule() timeseries.Rule {
	description := object.CompactionRule{Destination: string(d.readModuleString())}
	description.BucketMillis, description.Align = d.readModuleInt64("bucket duration", math.MaxInt64), d.readModuleInt64("alignment", math.MaxInt64)
	description.Aggregator = object.Aggregator(d.readModuleInt64("aggregator", math.MaxUint8))
	rule, err := seriesOps.NewRule(description)
	if err != nil {
		d.fail(newCorruptError("a compaction rule: %v", err))
		return rule
	}
	start, hasInput := int64(d.readModuleUint()), d.readModuleUint() != 0
	state := d.readRuleState(rule.Aggregator)
	if start >= 0 {
		rule.Open = rule.FindBucket(start)
	}
	if start >= 0 && hasInput {
		rule.State = state
	}
	return rule
}

// readRuleState returns the state of a bucket that has input.
func (d *decoder) readRuleState(aggregator timeseries.Aggregator) timeseries.Accumulator {
	state, number := timeseries.Accumulator{Count: 1}, d.readModuleDouble()
	switch aggregator {
	case timeseries.Min, timeseries.Max, timeseries.Range:
		state.Max, state.Min = number, d.readModuleDouble()
	case timeseries.Sum:
		state.Sum = number
	case timeseries.Last:
		state.Previous.Value = number
	case timeseries.Count, timeseries.CountAll:
		state.Count = d.convertSampleCount(number)
	case timeseries.CountNaN:
		state.NaNCount = d.convertSampleCount(number)
	case timeseries.First:
		state.First = number
		d.readModuleUint()
	case timeseries.Average:
		state.Count, state.Sum, state.ScaledSum = d.convertSampleCount(d.readModuleDouble()), number, number*timeseries.SumScale
		if hasOverflowed := d.readModuleUint() != 0; hasOverflowed {
			state.Sum, state.ScaledSum = state.Sum*float64(state.Count), state.ScaledSum*float64(state.Count)
		}
	case timeseries.TimeWeightedAverage:
		state.Area, state.Previous.Timestamp, state.Previous.Value = number, int64(d.readModuleUint()), d.readModuleDouble()
		var fields [7]uint64
		for i := range fields {
			fields[i] = d.readModuleUint()
		}
		const areaStartIndex = 2
		state.AreaStart = int64(fields[areaStartIndex])
	default:
		state.Sum, state.ShiftedSum, state.ShiftedSquares = number, number, d.readModuleDouble()
		state.Count = d.readModuleInt64("sample count", maxRuleSampleCount)
	}
	return state
}

const maxRuleSampleCount = 1 << 53

func (in *input) convertSampleCount(count float64) int64 {
	if 0 <= count && count <= maxRuleSampleCount {
		return int64(count)
	}
	in.fail(newCorruptError("a compaction rule has counted %v samples", count))
	return 0
}
