package keyspace_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func newZoneOptions(zone string) object.TimeSeriesOptions {
	return object.TimeSeriesOptions{Duplicates: object.DuplicateSum, Labels: []object.Label{{Name: "zone", Value: zone}}}
}

func newSumRule(destination string) object.CompactionRule {
	return object.CompactionRule{Destination: destination, Aggregator: object.AggregatorSum, BucketMillis: 10}
}

// A seriesModel holds a rule as a pointer, so that renaming and deletion need no care.
type seriesModel struct {
	zone    string
	samples map[int64]float64
	source  *seriesModel
}

type seriesModels map[string]*seriesModel

func (m seriesModels) findKey(series *seriesModel) (key object.Optional[string]) {
	for name, other := range m {
		if other == series {
			return object.Some(name)
		}
	}
	return key
}

func (m seriesModels) listDestinations(source *seriesModel) (keys []string) {
	for key, series := range m {
		if series.source == source {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (m seriesModels) applyRandomChange(t *testing.T, r *rand.Rand, db, other *keyspace.DB) {
	key, to, zone := "k"+strconv.Itoa(r.IntN(6)), "k"+strconv.Itoa(r.IntN(6)), strconv.Itoa(r.IntN(3))
	series := m[key]
	switch choice := r.IntN(16); {
	case series == nil:
		db.Key(key).Delete()
		require.NoError(t, db.TimeSeries(key).Create(newZoneOptions(zone)))
		m[key] = &seriesModel{zone: zone, samples: map[int64]float64{}}
	case choice == 0:
		require.NoError(t, db.Str(key).Set("text"))
		delete(m, key)
	case choice == 1:
		db.Key(key).Expire(time.Second)
		time.Sleep(2 * time.Second)
		delete(m, key)
	case choice == 2:
		require.NoError(t, db.Key(key).Rename(to))
		delete(m, key)
		m[to] = series
	case choice == 3 && key != to:
		require.NoError(t, getError(db.Key(key).Copy(to, object.Always)))
		m[to] = &seriesModel{zone: series.zone, samples: maps.Clone(series.samples)}
	case choice == 4:
		require.NoError(t, getError(db.Key(key).MoveTo(other.Key(key), object.Always)))
		require.NoError(t, getError(other.Key(key).MoveTo(db.Key(key), object.Always)))
		m[key] = &seriesModel{zone: series.zone, samples: series.samples}
	case choice == 5:
		require.NoError(t, db.TimeSeries(key).Alter(keyspace.TimeSeriesChanges{Labels: object.Some(newZoneOptions(zone).Labels)}))
		series.zone = zone
	case choice == 6 && r.IntN(20) == 0:
		db.Flush()
		clear(m)
	case choice == 7:
		hasRule := m[to] != nil && m[to].source == series
		require.Equal(t, hasRule, db.TimeSeries(key).DeleteRule(to) == nil)
		if hasRule {
			m[to].source = nil
		}
	case choice < 12:
		isAllowed := m[to] != nil && key != to && !m.findKey(series.source).OK && !m.findKey(m[to].source).OK && m.listDestinations(m[to]) == nil
		require.Equal(t, isAllowed, db.TimeSeries(key).CreateRule(newSumRule(to)) == nil)
		if isAllowed {
			m[to].source = series
		}
	default: // a write to bucket 0, which a sample in bucket 10 closes
		for _, timestamp := range []int64{10, 10, 1 + r.Int64N(9)} {
			require.NoError(t, getError(db.TimeSeries(key).Add(timestamp, 1)))
			series.samples[timestamp]++
		}
		for _, destination := range m.listDestinations(series) {
			maps.DeleteFunc(m[destination].samples, func(timestamp int64, _ float64) bool { return timestamp < 10 })
			for timestamp := range int64(10) {
				m[destination].samples[0] += series.samples[timestamp]
			}
		}
	}
}

func (m seriesModels) check(t *testing.T, db *keyspace.DB) {
	ranges, err := db.RangeSeries(object.SampleQuery{}, object.LabelIs("zone", "0", "1", "2"))
	require.NoError(t, err)
	require.Len(t, ranges, len(m))
	for _, r := range ranges {
		series, samples := m[r.Key], map[int64]float64{}
		for _, sample := range r.Samples {
			samples[sample.Timestamp] = sample.Value
		}
		require.Equal(t, series.samples, samples)
		keys, err := db.FindSeries(object.LabelIs("zone", series.zone))
		require.NoError(t, err)
		require.Contains(t, keys, r.Key)
		info, _, err := db.TimeSeries(r.Key).Info()
		require.NoError(t, err)
		require.Equal(t, m.findKey(series.source), info.Source)
		var destinations []string
		for _, rule := range info.Rules {
			destinations = append(destinations, rule.Destination)
		}
		require.Equal(t, m.listDestinations(series), slices.Sorted(slices.Values(destinations)))
	}
	require.NoError(t, db.Validate())
}

func TestTimeSeries_LabelsAndRulesMatchModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := keyspace.Options{MaxBytes: 1 << 20} // for few shards, which validate quickly
		r, db, other, model := rand.New(rand.NewPCG(1, 2)), openDB(t, options), openDB(t, options), seriesModels{}
		for range testenv.Choose(500, 5000) {
			model.applyRandomChange(t, r, db, other)
			model.check(t, db)
		}
	})
}

func TestTimeSeries_CompactsAtomicallyWithoutDeadlock(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	for _, name := range []string{"a", "b"} {
		require.NoError(t, errors.Join(
			db.TimeSeries(name).Create(newZoneOptions(name)), db.TimeSeries(name+":sum").Create(newZoneOptions(name)),
			db.TimeSeries(name).CreateRule(newSumRule(name+":sum"))))
	}
	checkSums := func(zone string) error {
		ranges, err := db.RangeSeries(object.SampleQuery{Latest: true}, object.LabelIs("zone", zone))
		var sums []float64
		for i, r := range ranges {
			sums = append(sums, 0)
			for _, sample := range r.Samples {
				sums[i] += sample.Value
			}
		}
		if len(sums) == 2 && sums[0] != sums[1] {
			return fmt.Errorf("the sums of %v differ", ranges)
		}
		return err
	}
	var workers sync.WaitGroup
	for _, work := range []func(i int64) error{
		func(i int64) error { return getError(db.TimeSeries("a").Add(i, 1)) },
		func(i int64) error {
			return getError(db.AddSamples(keyspace.KeyedSample{Key: "b", Timestamp: 3 * i, Value: 1}, keyspace.KeyedSample{Key: "a", Timestamp: i / 2, Value: 2}))
		},
		func(i int64) error {
			return db.Atomic([]string{"a", "b:sum"}, func(tx *keyspace.Tx) error { return getError(tx.TimeSeries("a").Add(2*i, 1)) })
		},
		func(i int64) error { return getError(db.TimeSeries("b").Remove(i, i+5)) },
		func(int64) error {
			return errors.Join(db.Key("a:sum").Rename("renamed"), db.Key("renamed").Rename("a:sum"))
		},
		func(int64) error { return errors.Join(checkSums("a"), checkSums("b")) },
	} {
		workers.Go(func() {
			for i := range testenv.Choose[int64](200, 2000) {
				assert.NoError(t, work(i))
			}
		})
	}
	workers.Wait()
	require.NoError(t, errors.Join(checkSums("a"), checkSums("b"), db.Validate()))
}

func TestTimeSeries_LateSampleRecomputesABucketThatOutlastsRetention(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	raw, total := db.TimeSeries("raw"), db.TimeSeries("total")
	require.NoError(t, errors.Join(raw.Create(object.TimeSeriesOptions{RetentionMillis: 10}), total.Create(object.TimeSeriesOptions{}),
		raw.CreateRule(object.CompactionRule{Destination: "total", Aggregator: object.AggregatorCount, BucketMillis: 2000})))
	for timestamp := int64(0); timestamp <= 4000; timestamp += 2 {
		require.NoError(t, getError(raw.Add(timestamp, 1)))
	}
	require.NoError(t, getError(raw.Add(3999, 1)))
	samples, err := total.Range(object.SampleQuery{})
	require.NoError(t, err)
	require.Equal(t, []object.Sample{{Timestamp: 0, Value: 1000}, {Timestamp: 2000, Value: 1001}}, samples)

	require.NoError(t, getError(raw.Remove(0, 4000)))
	samples, err = total.Range(object.SampleQuery{Count: 1})
	require.NoError(t, err)
	require.Equal(t, []object.Sample{{Timestamp: 0, Value: 1000}}, samples)
}

func TestTimeSeries_SnapshotIsUnaffectedByRulesAndRenames(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	raw := db.TimeSeries("raw")
	require.NoError(t, errors.Join(raw.Create(newZoneOptions("a")), db.TimeSeries("sum").Create(newZoneOptions("a")),
		raw.CreateRule(newSumRule("sum")), getError(raw.Add(1, 1))))
	expected, actual := dumpKeyStates(t, db), map[string]string{}
	require.NoError(t, db.Snapshot(t.Context(), func(s *keyspace.Snapshot) error {
		require.NoError(t, errors.Join(db.Key("sum").Rename("total"), getError(raw.Add(2, 1)), getError(raw.Add(20, 1))))
		return s.Each(t.Context(), func(item keyspace.Item) error {
			actual[string([]byte(item.Key))] = dumpKeyState(item, db.Now())
			return nil
		})
	}))
	require.Equal(t, expected, actual)
	last, _, err := db.TimeSeries("total").Last()
	require.NoError(t, errors.Join(err, db.Validate()))
	require.Equal(t, object.Sample{Value: 2}, last)
}

func TestTimeSeries_StaysWithinTheLimit(t *testing.T) {
	const limit = 512 << 10
	for _, evict := range []keyspace.Evict{keyspace.EvictNone, keyspace.EvictAny} {
		db, refusedCount := openDB(t, keyspace.Options{MaxBytes: limit, Evict: evict}), 0
		for i := range 2500 {
			key := "sensor:" + strconv.Itoa(i)
			if _, err := db.TimeSeries(key).AddWith(1, 1, keyspace.AddSampleOptions{Create: newZoneOptions("a")}); err != nil {
				require.ErrorIs(t, err, keyspace.ErrFull)
				require.False(t, db.Key(key).Exists())
				refusedCount++
			}
		}
		require.Equal(t, evict == keyspace.EvictNone, refusedCount > 0)
		require.LessOrEqual(t, db.Stats().Bytes, int64(limit+limit*3/100))
		keys, err := db.FindSeries(object.LabelIs("zone", "a"))
		require.NoError(t, errors.Join(err, db.Validate()))
		require.Len(t, keys, db.Len())
		require.Less(t, len(keys), 2500)
	}
}

func TestTimeSeries_StatsCountTheLabelIndex(t *testing.T) {
	testenv.SkipUnderRace(t)
	const seriesCount = 20_000
	for name, getOptions := range map[string]func(i int) object.TimeSeriesOptions{
		"no labels": func(int) object.TimeSeriesOptions { return object.TimeSeriesOptions{} },
		"labels": func(i int) object.TimeSeriesOptions {
			return object.TimeSeriesOptions{Labels: []object.Label{{Name: "id", Value: strconv.Itoa(i)}, {Name: "zone", Value: "a"}, {Name: "unit", Value: "s"}}}
		},
	} {
		db, measured := heaptest.Measure(func() *keyspace.DB {
			db := openDB(t, keyspace.Options{})
			for i := range seriesCount {
				_, err := db.TimeSeries("sensor:"+strconv.Itoa(i)).AddWith(1_700_000_000_000, 20.5, keyspace.AddSampleOptions{Create: getOptions(i)})
				require.NoError(t, err)
			}
			return db
		})
		t.Logf("%s: %d bytes for a series of one sample", name, measured/seriesCount)
		require.InEpsilon(t, measured, db.Stats().Bytes, 0.03, name)
		require.True(t, name == "labels" || measured <= 200*seriesCount)
	}
}

func TestFindSeries_NeedsAMatcherAndEveryKey(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.ErrorIs(t, getError(db.FindSeries(object.LabelIsNot("zone", "a"), object.LabelIs("zone", ""))), object.ErrArgument)
	require.ErrorIs(t, db.Atomic(nil, func(tx *keyspace.Tx) error { return getError(tx.FindSeries(object.LabelIs("zone", "a"))) }), keyspace.ErrUndeclared)
}

func TestTimeSeries_CurrentTimestampIsTheKeyspacesTime(t *testing.T) {
	counter := openDB(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(77) }}).TimeSeries("counter")
	require.NoError(t, errors.Join(getError(counter.Add(keyspace.CurrentTimestamp, 1)), getError(counter.IncrBy(keyspace.CurrentTimestamp, 2))))
	last, _, err := counter.Last()
	require.NoError(t, err)
	require.Equal(t, object.Sample{Timestamp: 77, Value: 3}, last)
}

func TestTimeSeries_AddDoesNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	series := openDB(t, keyspace.Options{}).TimeSeries("counter")
	require.NoError(t, series.Create(newZoneOptions("a")))
	require.Zero(t, testenv.CountAllocs(100, func() { _, _ = series.Add(1, 1) }))
}

func TestAddSamples_ReservesBytesForDestinations(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 4 << 20})
	source := db.TimeSeries("source")
	require.NoError(t, source.Create(object.TimeSeriesOptions{}))
	for i := range 20 {
		destination := strconv.Itoa(i)
		require.NoError(t, db.TimeSeries(destination).Create(object.TimeSeriesOptions{}))
		require.NoError(t, source.CreateRule(object.CompactionRule{Destination: destination, Aggregator: object.AggregatorSum, BucketMillis: 1}))
	}
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]keyspace.KeyedSample, 2000)
	for i := range samples {
		samples[i] = keyspace.KeyedSample{Key: "source", Timestamp: int64(i), Value: random.Float64()}
	}
	require.NoError(t, db.SetMaxBytes(db.Stats().Bytes+200_000))
	_, err := db.AddSamples(samples...)
	require.ErrorIs(t, err, keyspace.ErrFull)
	results, err := db.AddSamples(samples[:10]...)
	require.NoError(t, err)
	require.NoError(t, results[0].Err)
}
