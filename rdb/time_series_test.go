package rdb_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func describeTimeSeries(series *object.TimeSeries, add func(string, ...any)) {
	info := series.Info()
	add("%+v source %v rules %v", info.Options, info.Source, info.Rules)
	for timestamp, value := range series.All() {
		add("%d=%v", timestamp, value)
	}
}

var (
	redisVarianceLine = regexp.MustCompile(`(?m)^"rollup:(std|var)\..*`)
	fraction          = regexp.MustCompile(`\d+\.\d+`)
)

// roundRedisVariances keeps ten digits in the variances of Redis's dump, which has rounding
// errors from the thirteenth on: 1.6255050000001574 for 1.625505.
func roundRedisVariances(contents string) string {
	return redisVarianceLine.ReplaceAllStringFunc(contents, func(line string) string {
		return fraction.ReplaceAllStringFunc(line, func(text string) string { return fmt.Sprintf("%.10g", must(strconv.ParseFloat(text, 64))) })
	})
}

// newSeriesDB is the content of a fixture, and must not change.
func newSeriesDB() *keyspace.DB {
	db := must(keyspace.New(newOptionsAt(epoch)))
	source, plain := db.TimeSeries("source"), db.TimeSeries("plain")
	mustSucceed(source.Create(object.TimeSeriesOptions{ChunkSize: 64, RetentionMillis: 100}))
	mustSucceed(plain.Create(object.TimeSeriesOptions{Uncompressed: true, ChunkSize: 56, Duplicates: object.DuplicateLast, IgnoreMillis: 1, IgnoreDifference: 0.5}))
	for aggregator := object.AggregatorMin; aggregator <= object.AggregatorCountAll; aggregator++ {
		mustSucceed(db.TimeSeries(aggregator.String()).Create(object.TimeSeriesOptions{Labels: []object.Label{{Name: "kind", Value: "rollup"}}}))
		mustSucceed(source.CreateRule(object.CompactionRule{Destination: aggregator.String(), Aggregator: aggregator, BucketMillis: 1000, Align: 50}))
	}
	for i := range int64(60) {
		must(source.Add(i*i, 1e12+float64(i%7)/4))
		must(plain.Add(i*3, float64(i)))
	}
	must(source.Add(3500, math.NaN()))
	return db
}

// requireSameCompactions checks that the open buckets of two keyspaces end alike.
func requireSameCompactions(t *testing.T, expected, actual *keyspace.DB, filter object.LabelFilter) {
	for _, timestamp := range []int64{4500, 4600, 5100, 7000} {
		var results []string
		for _, db := range []*keyspace.DB{expected, actual} {
			var lines strings.Builder
			for _, r := range must(db.RangeSeries(object.SampleQuery{Latest: true}, filter)) {
				fmt.Fprintf(&lines, "%q %v\n", r.Key, r.Samples)
			}
			results = append(results, roundRedisVariances(lines.String()))
			must(db.TimeSeries("source").Add(timestamp, float64(timestamp)/8))
		}
		require.Contains(t, results[0], "twa")
		require.Equal(t, results[0], results[1])
	}
	require.NoError(t, actual.Validate())
}

func TestLoad_ReadsTheTimeSeriesFixture(t *testing.T) {
	const path = "testdata/time-series.rdb"
	saved := saveToBytes(t, newSeriesDB(), 0)
	if _, err := os.Stat(path); err != nil && *addFixtures {
		require.NoError(t, os.WriteFile(path, saved, 0o644))
	}
	for _, file := range [][]byte{must(os.ReadFile(path)), saved} {
		expected, loaded := newSeriesDB(), mustLoad(t, file, rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
		require.Equal(t, dumpContents(t, expected), dumpContents(t, loaded))
		requireSameCompactions(t, expected, loaded, object.LabelIs("kind", "rollup"))
	}
}

func TestLoad_ContinuesTheOpenBucketsOfRedis(t *testing.T) {
	file, err := os.ReadFile("../../shared/rdb/newer/redis-8.8-time-series.rdb")
	if err != nil {
		t.Skip(err)
	}
	options := rdb.LoadOptions{Keyspace: newOptionsAt(epoch)}
	loaded, replayed := mustLoad(t, file, options), must(keyspace.New(options.Keyspace))
	mustSucceed(replayed.TimeSeries("source").Create(object.TimeSeriesOptions{}))
	info, _, err := loaded.TimeSeries("source").Info()
	require.NoError(t, err)
	filter := object.LabelIs("aggregator")
	for _, rule := range info.Rules {
		filter.Values = append(filter.Values, rule.Aggregator.String())
		labels := []object.Label{{Name: "aggregator", Value: rule.Aggregator.String()}}
		mustSucceed(replayed.TimeSeries(rule.Destination).Create(object.TimeSeriesOptions{Labels: labels}))
		mustSucceed(replayed.TimeSeries("source").CreateRule(rule))
	}
	for _, sample := range must(loaded.TimeSeries("source").Range(object.SampleQuery{})) {
		must(replayed.TimeSeries("source").Add(sample.Timestamp, sample.Value))
	}
	requireSameCompactions(t, replayed, loaded, filter)
}

func TestDump_KeepsEveryBitOfATimeSeries(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		series := must(object.NewTimeSeries(object.TimeSeriesOptions{ChunkSize: 48 + 8*r.IntN(100), Uncompressed: round%4 == 0}))
		var timestamp int64
		for range round * 10 {
			timestamp += 1 + r.Int64N(1<<r.IntN(round+10))
			must(series.Add(timestamp, math.Float64frombits((r.Uint64()>>r.IntN(64)<<r.IntN(64))&^(1<<52))))
		}
		restored := must(rdb.Restore(must(rdb.Dump(series, epoch, 0)), nil, epoch))
		require.Equal(t, must(series.MarshalBinary()), must(restored.MarshalBinary()))
	}
}

func TestRestore_ReturnsAValidTimeSeriesOrAnError(t *testing.T) {
	const checksumSize = 8
	db := newSeriesDB()
	for _, key := range []string{"source", "plain"} {
		var payload []byte
		must(db.Key(key).View(func(value object.Value) (err error) {
			payload, err = rdb.Dump(value, epoch, 0)
			return err
		}))
		require.Empty(t, must(rdb.Restore(payload, nil, epoch)).(*object.TimeSeries).Info().Rules)
		clear(payload[len(payload)-checksumSize:]) // which turns the check off
		for offset := range len(payload) - checksumSize {
			damaged := slices.Clone(payload)
			damaged[offset] ^= 1 << (offset % 8)
			if value, err := rdb.Restore(damaged, nil, epoch); err == nil {
				require.NoError(t, value.Validate())
			}
		}
	}
}
