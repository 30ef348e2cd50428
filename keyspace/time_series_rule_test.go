package keyspace_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// newCountedSeries returns a series with a rule that counts its samples in buckets of 1000.
func newCountedSeries(t *testing.T, retentionMillis int64) (source, destination keyspace.TimeSeries) {
	db := openDB(t, keyspace.Options{})
	source, destination = db.TimeSeries("raw"), db.TimeSeries("count")
	require.NoError(t, errors.Join(
		source.Create(object.TimeSeriesOptions{RetentionMillis: retentionMillis}), destination.Create(object.TimeSeriesOptions{}),
		source.CreateRule(object.CompactionRule{Destination: "count", Aggregator: object.AggregatorCount, BucketMillis: 1000})))
	return source, destination
}

func addTimestamps(t *testing.T, series keyspace.TimeSeries, timestamps ...int64) {
	for _, timestamp := range timestamps {
		require.NoError(t, getError(series.Add(timestamp, 1)))
	}
}

func requireRange(t *testing.T, series keyspace.TimeSeries, query object.SampleQuery, expected ...object.Sample) {
	t.Helper()
	actual, err := series.Range(query)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func TestTimeSeries_RuleReopensAnEarlierBucketAfterRemoval(t *testing.T) {
	const outlier = 1 << 50
	source, destination := newCountedSeries(t, 0)
	addTimestamps(t, source, 1, 2, outlier)
	require.NoError(t, getError(source.Remove(outlier, outlier)))
	addTimestamps(t, source, 3, 1000, 1001)
	requireRange(t, destination, object.SampleQuery{}, object.Sample{Value: 3})
	requireRange(t, destination, object.SampleQuery{From: 1, Latest: true}, object.Sample{Timestamp: 1000, Value: 2})
}

func TestTimeSeries_RuleCountsASampleInItsOwnBucketAfterRemovalOfAll(t *testing.T) {
	source, destination := newCountedSeries(t, 10)
	addTimestamps(t, source, 1000, 1500)
	require.NoError(t, getError(source.Remove(0, 1500)))
	addTimestamps(t, source, 5)
	requireRange(t, source, object.SampleQuery{}, object.Sample{Timestamp: 5, Value: 1})
	requireRange(t, destination, object.SampleQuery{Latest: true}, object.Sample{Value: 1})
}

func TestTimeSeries_RuleKeepsItsBucketWhenRetentionStartMovesBack(t *testing.T) {
	for name, moveRetentionStart := range map[string]func(keyspace.TimeSeries) error{
		"Alter": func(source keyspace.TimeSeries) error {
			return source.Alter(keyspace.TimeSeriesChanges{RetentionMillis: object.Some[int64](20)})
		},
		"Remove": func(source keyspace.TimeSeries) error {
			return errors.Join(getError(source.Remove(505, 505)), getError(source.Add(505, 1)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, destination := newCountedSeries(t, 10)
			addTimestamps(t, source, 100, 200, 300, 500, 505)
			require.NoError(t, moveRetentionStart(source))
			addTimestamps(t, source, 503, 1000)
			requireRange(t, destination, object.SampleQuery{}, object.Sample{Value: 6})
		})
	}
}
