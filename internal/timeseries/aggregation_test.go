package timeseries

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func runAggregation(t *testing.T, series *Series, a Aggregation) (samples []Sample) {
	a.EmptyLimit = 1000
	require.True(t, a.Run(&Selection{Series: series}, func(s Sample) { samples = append(samples, s) }))
	return samples
}

func newAggregation(aggregator Aggregator, duration int64) Aggregation {
	return Aggregation{Grid: Grid{Duration: duration}, Aggregators: []Aggregator{aggregator}, To: math.MaxInt64}
}

func TestAggregation_MatchesRedis(t *testing.T) {
	series := newSeries([]Sample{{1003, 4}, {1007, 10}, {1009, 1}, {1020, 6}, {1024, -2}, {1061, 8.5}, {1069, 0.5}, {1070, 3}})
	nan := math.NaN()
	for aggregator, values := range map[Aggregator][4]float64{
		Min: {1, -2, nan, 0.5}, Max: {10, 6, nan, 8.5}, Sum: {15, 4, 0, 12},
		Average: {5, 2, nan, 4}, Count: {3, 2, 0, 3}, First: {4, 6, nan, 8.5},
		Last: {1, -2, -2, 3}, Range: {9, 8, nan, 8}, CountNaN: {}, CountAll: {3, 2, 0, 3},
		PopulationDeviation: {3.7416573867739413, 4, nan, 3.3416562759605704},
		SampleDeviation:     {4.58257569495584, 5.656854249492381, nan, 4.092676385936225},
		PopulationVariance:  {14, 16, nan, 11.166666666666666},
		SampleVariance:      {21, 32, nan, 16.75},
		TimeWeightedAverage: {4.5588235294117645, 0.6162162162162161, 5.378378378378378, 4.610810810810811},
	} {
		a := newAggregation(aggregator, 20)
		a.IncludesEmpty = true
		requireSameBits(t, []Sample{{1000, values[0]}, {1020, values[1]}, {1040, values[2]}, {1060, values[3]}}, runAggregation(t, series, a))
	}
	clipped := newAggregation(TimeWeightedAverage, 20)
	clipped.From, clipped.To = 1005, 1065
	requireSameBits(t, []Sample{{1000, 4.433333333333334}, {1020, 0.6162162162162161}, {1060, 6.871621621621623}}, runAggregation(t, series, clipped))
}

func TestAggregation_KeepsPrecisionOfLargeValues(t *testing.T) {
	offset := newSeries([]Sample{{1, 1e12 + 1}, {2, 1e12 + 2}, {3, 1e12 + 3}})
	require.Equal(t, []Sample{{0, 1}}, runAggregation(t, offset, newAggregation(SampleVariance, 10)))
	huge := newSeries([]Sample{{1, math.MaxFloat64}, {2, math.MaxFloat64}})
	require.Equal(t, []Sample{{0, math.MaxFloat64}}, runAggregation(t, huge, newAggregation(Average, 10)))
}

func TestAggregation_LimitsEmptyBuckets(t *testing.T) {
	series, a := newSeries([]Sample{{0, 1}, {math.MaxInt64, 2}}), newAggregation(Last, 1)
	a.IncludesEmpty, a.EmptyLimit = true, 1000
	require.False(t, a.Run(&Selection{Series: series}, func(s Sample) { require.Zero(t, s.Timestamp) }))
	a.Count = 2
	require.Equal(t, []Sample{{0, 1}, {1, 1}}, runAggregation(t, series, a))
	a.Reverse = true
	require.Equal(t, []Sample{{math.MaxInt64 - 1, 1}, {math.MaxInt64, 2}}, runAggregation(t, series, a))
}

func TestAggregation_CountSelectsFromEitherEnd(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		series := new(Series)
		for range r.IntN(20) {
			series.Put(Sample{r.Int64N(100), []float64{1, 2.5, -7, math.NaN()}[r.IntN(4)]})
		}
		a := newAggregation(Aggregator(1+r.IntN(int(CountAll))), 1+r.Int64N(20))
		a.Align, a.From, a.To, a.IncludesEmpty = r.Int64N(50), r.Int64N(30), 60+r.Int64N(50), r.IntN(2) == 0
		all := runAggregation(t, series, a)
		a.Count = 1 + r.IntN(8)
		count := min(a.Count, len(all))
		requireSameBits(t, all[:count], runAggregation(t, series, a))
		a.Reverse = true
		requireSameBits(t, all[len(all)-count:], runAggregation(t, series, a))
	}
}

func TestRule_MatchesAggregationOfItsSource(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for aggregator := Min; aggregator <= CountAll; aggregator++ {
		var source, destination Series
		selection, a := &Selection{Series: &source}, newAggregation(aggregator, 10)
		a.Align = 3
		rule := Rule{Aggregator: aggregator, Grid: a.Grid, Open: NoBucket}
		for range 400 {
			last, _ := source.Last()
			written := Sample{max(last.Timestamp+r.Int64N(50)-25, 0), float64(r.IntN(100))}
			if r.IntN(5) == 0 {
				written.Value = math.NaN()
			}
			var compactions []Compaction
			if removed := collectRange(&source, written.Timestamp, written.Timestamp+20, false); len(removed) > 0 && r.IntN(3) == 0 {
				source.Remove(written.Timestamp, written.Timestamp+20)
				compactions = rule.Recompute(nil, selection, removed[0].Timestamp, removed[len(removed)-1].Timestamp)
			} else if source.Put(written); written.Timestamp > last.Timestamp && rule.CanAppend(written) {
				compactions = rule.Append(nil, written)
			} else {
				compactions = rule.Recompute(nil, selection, written.Timestamp, written.Timestamp)
			}
			for _, compaction := range compactions {
				destination.Remove(compaction.From, compaction.To)
				for _, s := range compaction.Samples {
					destination.Put(s)
				}
			}
			actual := collectRange(&destination, 0, math.MaxInt64, false)
			if latest, ok := rule.Latest(); ok {
				actual = append(slices.Clip(actual), latest)
			}
			requireSameBits(t, runAggregation(t, &source, a), actual)
		}
	}
}
