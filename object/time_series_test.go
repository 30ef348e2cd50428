package object_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/timeseries"
	"github.com/minium/minium/object"
)

var seriesOps = object.InternalTimeSeries(access.Token{})

// configureFixtureSeries is part of [newFixtureValue], and must not change.
func configureFixtureSeries(tb testing.TB, series *object.TimeSeries) {
	require.NoError(tb, series.SetOptions(object.TimeSeriesOptions{
		RetentionMillis: 1000, Duplicates: object.DuplicateSum, IgnoreMillis: 5, IgnoreDifference: 0.25,
		Labels: []object.Label{{Name: "room", Value: "\xff\x00"}, {Name: "floor", Value: "7"}}, ChunkSize: 128, Uncompressed: true,
	}))
	rule, err := seriesOps.NewRule(object.CompactionRule{Destination: "hourly", Aggregator: object.AggregatorSampleVariance, BucketMillis: 100, Align: 3})
	require.NoError(tb, err)
	seriesOps.SetLinks(series, timeseries.Links{Source: "raw", HasSource: true, Rules: []timeseries.Rule{rule}})
	for i, value := range []float64{2.5, math.NaN(), -7} {
		require.NoError(tb, getError(series.Add(int64(110+i), value)))
	}
}

func dumpSeriesState(series *object.TimeSeries) string {
	return fmt.Sprint(series.Options(), maps.Collect(series.All()), seriesOps.ViewLinks(series))
}

func newSeriesOf(t *testing.T, options object.TimeSeriesOptions, timestamps ...int64) *object.TimeSeries {
	series, err := object.NewTimeSeries(options)
	require.NoError(t, err)
	for _, timestamp := range timestamps {
		require.NoError(t, getError(series.Add(timestamp, float64(timestamp))))
	}
	return series
}

func TestTimeSeries_ResolvesDuplicates(t *testing.T) {
	nan := math.NaN()
	for policy, expected := range map[object.DuplicatePolicy]string{
		object.DuplicateDefault: "[error error error error]", object.DuplicateBlock: "[error error error error]",
		object.DuplicateFirst: "[10 10 4 NaN]", object.DuplicateLast: "[4 10 4 NaN]",
		object.DuplicateMin: "[4 error error NaN]", object.DuplicateMax: "[10 error error NaN]", object.DuplicateSum: "[14 error error NaN]",
	} {
		var actual []string
		for _, values := range [][2]float64{{10, 4}, {10, nan}, {nan, 4}, {nan, nan}} {
			series := newSeriesOf(t, object.TimeSeriesOptions{Duplicates: policy}, 1, 9)
			require.NoError(t, getError(series.Add(5, values[0])))
			if _, err := series.Add(5, values[1]); err != nil {
				require.ErrorIs(t, err, object.ErrDuplicateSample)
				actual = append(actual, "error")
			} else {
				actual = append(actual, fmt.Sprint(maps.Collect(series.All())[5]))
			}
		}
		require.Equal(t, expected, fmt.Sprint(actual), policy)
	}
}

func TestTimeSeries_RefusesInvalidInputAndChangesNothing(t *testing.T) {
	series := newSeriesOf(t, object.TimeSeriesOptions{RetentionMillis: 10}, 100)
	require.NoError(t, getError(series.Add(105, math.MaxFloat64)))
	previous := dumpSeriesState(series)
	for text, err := range map[string]error{
		"timestamp -1":          getError(series.Add(-1, 1)),
		"value +Inf":            getError(series.Add(200, math.Inf(1))),
		"starts at 95":          getError(series.Add(94, 1)),
		"DuplicatePolicy 9":     getError(series.AddWith(200, 1, 9)),
		"overflow":              getError(series.AddWith(105, math.MaxFloat64, object.DuplicateSum)),
		"the newest, 105":       getError(series.IncrBy(104, 1)),
		"delta is NaN":          getError(series.IncrBy(200, math.NaN())),
		"RetentionMillis -1":    series.SetOptions(object.TimeSeriesOptions{RetentionMillis: -1}),
		"ChunkSize 50":          series.SetOptions(object.TimeSeriesOptions{ChunkSize: 50}),
		`label "a"="b,c"`:       series.SetOptions(object.TimeSeriesOptions{Labels: []object.Label{{Name: "a", Value: "b,c"}}}),
		"BucketMillis 0":        getError(series.Range(object.SampleQuery{Aggregators: []object.Aggregator{object.AggregatorSum}})),
		"Aggregators is empty":  getError(series.Range(object.SampleQuery{BucketMillis: 1})),
		"Aggregator 0":          getError(series.Range(object.SampleQuery{Aggregators: []object.Aggregator{0}, BucketMillis: 1})),
		"count -1":              getError(series.Range(object.SampleQuery{Count: -1})),
		"BucketTimestamp 3 is ": getError(series.Range(object.SampleQuery{BucketTimestamp: 3})),
	} {
		require.ErrorContains(t, err, text)
	}
	require.Equal(t, previous, dumpSeriesState(series))

	sparse := newSeriesOf(t, object.TimeSeriesOptions{}, 0, math.MaxInt64)
	query := object.SampleQuery{Aggregators: []object.Aggregator{object.AggregatorSum}, BucketMillis: 1, IncludeEmpty: true}
	require.ErrorIs(t, getError(sparse.Range(query)), object.ErrTooManyBuckets)
}

func TestTimeSeries_ExpiredSamplesNeverReturn(t *testing.T) {
	series := newSeriesOf(t, object.TimeSeriesOptions{RetentionMillis: 10}, 1, 2, 15, 20)
	require.Equal(t, 2, series.Info().SampleCount)
	require.Equal(t, 1, series.Remove(20, 20))
	require.Equal(t, map[int64]float64{15: 15}, maps.Collect(series.All()))
	require.NoError(t, getError(series.Add(30, 30)))
	require.NoError(t, series.SetOptions(object.TimeSeriesOptions{}))
	require.Equal(t, map[int64]float64{30: 30}, maps.Collect(series.All()))
}

func TestTimeSeries_RetentionBoundsMemory(t *testing.T) {
	series := newSeriesOf(t, object.TimeSeriesOptions{RetentionMillis: 1000})
	for timestamp := range int64(50_000) {
		_, _ = series.Add(timestamp, float64(timestamp%100))
	}
	require.Equal(t, 1001, series.Info().SampleCount)
	require.Less(t, series.HeapBytes(), 4<<10)
}

func TestTimeSeries_HeapBytesMatchesTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	all, measured := heaptest.Measure(func() []*object.TimeSeries {
		all := make([]*object.TimeSeries, 8192)
		for i := range all {
			if all[i] = newSeriesOf(t, object.TimeSeriesOptions{}, 1); i%2 == 0 {
				configureFixtureSeries(t, all[i])
				all[i] = object.Clone(all[i])
			}
		}
		return all
	})
	reported := len(all) * bits.UintSize / 8
	for _, series := range all {
		reported += series.HeapBytes()
	}
	require.InEpsilon(t, measured, reported, 0.03)
}

func TestTimeSeries_MarshalJSONKeepsNaNAndRefusesRules(t *testing.T) {
	series := newFixtureValue(t, nil, object.TypeTimeSeries).(*object.TimeSeries)
	require.ErrorIs(t, getError(json.Marshal(series)), object.ErrLossyJSON)
	seriesOps.Unlink(series)
	require.ErrorIs(t, getError(json.Marshal(series)), object.ErrNotUTF8)
	require.NoError(t, series.SetOptions(object.TimeSeriesOptions{RetentionMillis: 50, Labels: []object.Label{{Name: "a", Value: "é"}}}))
	data, err := json.Marshal(series)
	require.NoError(t, err)
	var decoded object.TimeSeries
	require.NoError(t, json.Unmarshal(data, &decoded))
	require.Equal(t, dumpSeriesState(series), dumpSeriesState(&decoded))
	for _, invalid := range []string{`{"Samples":[{"Timestamp":1}]}`, `{"Samples":[{"Timestamp":-1,"Value":1}]}`, `{"Options":{"ChunkSize":1}}`} {
		require.ErrorIs(t, json.Unmarshal([]byte(invalid), &decoded), object.ErrCorrupt)
	}
}
