package timeseries

import "math"

// An Aggregator reduces the samples of a bucket to one value.
type Aggregator uint8

// The aggregators. Stored formats have these numbers.
const (
	Min Aggregator = iota + 1
	Max
	Sum
	Average
	Count
	First
	Last
	Range
	PopulationDeviation
	SampleDeviation
	PopulationVariance
	SampleVariance
	TimeWeightedAverage
	CountNaN
	CountAll
)

// NoSample stands for a neighbor that does not exist.
var NoSample = Sample{Timestamp: -1, Value: math.NaN()}

func (s Sample) exists() bool { return s.Timestamp >= 0 }

// SumScale is the factor of [Accumulator.ScaledSum].
const SumScale = 0x1p-64

// An Accumulator has the state of every aggregator for one bucket. Only NaNCount counts NaN.
//
// Each product in this file is converted to float64, which forbids a fused multiply-add, so
// that all architectures give the same result.
type Accumulator struct {
	Count, NaNCount int64
	Min, Max, First float64
	Sum             float64
	ScaledSum       float64 // gives the average if Sum overflows

	// The variance comes from the differences to Shift, the first value, because the squares of
	// large values would cancel out.
	Shift, ShiftedSum, ShiftedSquares float64

	// Previous is the last sample. While Count is zero it is the one before the bucket, or [NoSample].
	Previous Sample
	// Area is under the curve, from AreaStart to Previous.
	Area      float64
	AreaStart int64
}

// NewAccumulator returns the empty state of a bucket that starts at a timestamp.
func NewAccumulator(start int64, previous Sample) Accumulator {
	return Accumulator{Previous: previous, AreaStart: start}
}

// Add takes samples in ascending order.
func (a *Accumulator) Add(sample Sample) {
	value := sample.Value
	switch {
	case math.IsNaN(value):
		a.NaNCount++
		return
	case a.Count > 0:
		a.Area += computeArea(a.Previous, sample)
	case a.Previous.exists():
		a.Area = computeArea(interpolate(a.Previous, sample, a.AreaStart), sample)
	default:
		a.AreaStart = sample.Timestamp
	}
	if a.Count == 0 {
		a.Min, a.Max, a.First, a.Shift = value, value, value, value
	}
	if value < a.Min {
		a.Min = value
	}
	if value > a.Max {
		a.Max = value
	}
	difference := value - a.Shift
	a.Count, a.Previous = a.Count+1, sample
	a.Sum, a.ScaledSum = a.Sum+value, a.ScaledSum+float64(value*SumScale)
	a.ShiftedSum, a.ShiftedSquares = a.ShiftedSum+difference, a.ShiftedSquares+float64(difference*difference)
}

func computeArea(left, right Sample) float64 {
	return float64((left.Value + right.Value) * float64(right.Timestamp-left.Timestamp) / 2)
}

func interpolate(left, right Sample, timestamp int64) Sample {
	return Sample{timestamp, left.Value + float64(timestamp-left.Timestamp)*(right.Value-left.Value)/float64(right.Timestamp-left.Timestamp)}
}

// IsEmpty reports whether no sample has been added.
func (a *Accumulator) IsEmpty() bool { return a.Count == 0 && a.NaNCount == 0 }

// HasInput reports whether a sample that the aggregator uses has been added.
func (a *Accumulator) HasInput(aggregator Aggregator) bool {
	return a.Count > 0 && aggregator != CountNaN || a.NaNCount > 0 && aggregator >= CountNaN
}

// Compute returns an aggregator's value. Only [TimeWeightedAverage] uses end, where the bucket
// ends, and next, the first sample from there on or [NoSample].
func (a *Accumulator) Compute(aggregator Aggregator, end int64, next Sample) float64 {
	switch aggregator {
	case Sum:
		return a.Sum
	case Count:
		return float64(a.Count)
	case CountNaN:
		return float64(a.NaNCount)
	case CountAll:
		return float64(a.Count + a.NaNCount)
	case Last:
		return a.Previous.Value
	case TimeWeightedAverage:
		return a.computeTimeWeightedAverage(end, next)
	}
	if a.Count == 0 {
		return math.NaN()
	}
	switch aggregator {
	case Min:
		return a.Min
	case Max:
		return a.Max
	case First:
		return a.First
	case Range:
		return a.Max - a.Min
	case Average:
		if math.IsInf(a.Sum, 0) {
			return a.ScaledSum / float64(a.Count) / SumScale
		}
		return a.Sum / float64(a.Count)
	case PopulationVariance:
		return a.computeVariance(a.Count)
	case SampleVariance:
		return a.computeVariance(a.Count - 1)
	case PopulationDeviation:
		return math.Sqrt(a.computeVariance(a.Count))
	default:
		return math.Sqrt(a.computeVariance(a.Count - 1))
	}
}

func (a *Accumulator) computeVariance(divisor int64) float64 {
	if a.Count == 1 {
		return 0
	}
	if math.IsInf(a.ShiftedSquares, 0) {
		return a.ShiftedSquares
	}
	return max(a.ShiftedSquares-a.ShiftedSum*a.ShiftedSum/float64(a.Count), 0) / float64(divisor)
}

func (a *Accumulator) computeTimeWeightedAverage(end int64, next Sample) float64 {
	if a.Count == 0 {
		if !a.Previous.exists() || !next.exists() {
			return math.NaN()
		}
		return (interpolate(a.Previous, next, a.AreaStart).Value + interpolate(a.Previous, next, end).Value) / 2
	}
	area, last := a.Area, a.Previous
	if next.exists() {
		last = interpolate(a.Previous, next, end)
		area += computeArea(a.Previous, last)
	}
	if last.Timestamp == a.AreaStart {
		return a.Previous.Value
	}
	return area / float64(last.Timestamp-a.AreaStart)
}
