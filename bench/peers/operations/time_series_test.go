package operations

import (
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type timeSeriesOp = op[*object.TimeSeries, keyspace.TimeSeries]

var (
	gauges      = shape{name: "integers", member: formatID7, value: formatID7, score: smallIntegerScore}
	gaugeLabels = keyspace.TimeSeriesChanges{Labels: object.Some([]object.Label{{Name: "kind", Value: "gauge"}})}
	gaugeFilter = object.LabelFilter{Name: "kind", Values: []string{"gauge"}}
)

// A sample's timestamp is its element's id, so that of the fresh sample is in.serial.
func (in *input) freshTimestamp() int64 { return int64(in.serial) }

func (in *input) hundredSamples(reverse bool) object.SampleQuery {
	return object.SampleQuery{From: int64(in.first), To: object.Some(int64(in.last())), Reverse: reverse}
}

func BenchmarkTimeSeries(b *testing.B) { newTimeSeriesSuite().run(b) }

func newTimeSeriesSuite() *typeSuite[*object.TimeSeries, keyspace.TimeSeries] {
	averages := object.SampleQuery{Aggregators: []object.Aggregator{object.AggregatorAverage}, BucketMillis: 1000}
	add := timeSeriesOp{"TS.ADD key serial newscore",
		func(o *object.TimeSeries, in *input) { must2(o.Add(in.freshTimestamp(), in.newScore)) },
		func(k keyspace.TimeSeries, in *input) { must2(k.Add(in.freshTimestamp(), in.newScore)) }}
	remove := timeSeriesOp{"TS.DEL key serial serial",
		func(o *object.TimeSeries, in *input) { o.Remove(in.freshTimestamp(), in.freshTimestamp()) },
		func(k keyspace.TimeSeries, in *input) { must2(k.Remove(in.freshTimestamp(), in.freshTimestamp())) }}
	setLabels := timeSeriesOp{"TS.ALTER key LABELS kind gauge",
		nil,
		func(k keyspace.TimeSeries, _ *input) { must(k.Alter(gaugeLabels)) }}
	create := timeSeriesOp{"TS.CREATE dest",
		nil,
		func(_ keyspace.TimeSeries, in *input) {
			must(in.db.TimeSeries(in.dest).Create(object.TimeSeriesOptions{}))
		}}
	createRule := timeSeriesOp{"TS.CREATERULE key dest AGGREGATION avg 1000",
		nil,
		func(k keyspace.TimeSeries, in *input) {
			must(k.CreateRule(object.CompactionRule{Destination: in.dest, Aggregator: object.AggregatorAverage, BucketMillis: 1000}))
		}}
	deleteRule := timeSeriesOp{"TS.DELETERULE key dest",
		nil,
		func(k keyspace.TimeSeries, in *input) { must(k.DeleteRule(in.dest)) }}
	deleteResult := deleteDest[*object.TimeSeries, keyspace.TimeSeries]()
	rows := []row[*object.TimeSeries, keyspace.TimeSeries]{
		newRow(timeSeriesOp{"TS.GET key",
			func(o *object.TimeSeries, _ *input) { o.Last() },
			func(k keyspace.TimeSeries, _ *input) { must3(k.Last()) }}),
		newRow(timeSeriesOp{"TS.INFO key",
			func(o *object.TimeSeries, _ *input) { o.Info() },
			func(k keyspace.TimeSeries, _ *input) { must3(k.Info()) }}).atSingleSize(),
		newRow(timeSeriesOp{"TS.RANGE key first last",
			func(o *object.TimeSeries, in *input) { must2(o.Range(in.hundredSamples(false))) },
			func(k keyspace.TimeSeries, in *input) { must2(k.Range(in.hundredSamples(false))) }}).withElementCount(100),
		newRow(timeSeriesOp{"TS.REVRANGE key first last",
			func(o *object.TimeSeries, in *input) { must2(o.Range(in.hundredSamples(true))) },
			func(k keyspace.TimeSeries, in *input) { must2(k.Range(in.hundredSamples(true))) }}).withElementCount(100),
		newRow(timeSeriesOp{"TS.RANGE key - + AGGREGATION avg 1000",
			func(o *object.TimeSeries, _ *input) { must2(o.Range(averages)) },
			func(k keyspace.TimeSeries, _ *input) { must2(k.Range(averages)) }}).withElementCount(allElements),
		newRow(timeSeriesOp{"TS.QUERYINDEX kind=gauge",
			nil,
			func(_ keyspace.TimeSeries, in *input) { must2(in.db.FindSeries(gaugeFilter)) }}).withElementCount(100).atSingleSize(),
		newRow(timeSeriesOp{"TS.MGET FILTER kind=gauge",
			nil,
			func(_ keyspace.TimeSeries, in *input) {
				must2(in.db.RangeSeries(object.SampleQuery{Reverse: true, Count: 1}, gaugeFilter))
			}}).withElementCount(100).atSingleSize(),
		newRow(timeSeriesOp{"TS.MRANGE first last FILTER kind=gauge",
			nil,
			func(_ keyspace.TimeSeries, in *input) {
				must2(in.db.RangeSeries(in.hundredSamples(false), gaugeFilter))
			}}).withElementCount(allElements).atSingleSize(),
		newRow(timeSeriesOp{"TS.MREVRANGE first last FILTER kind=gauge",
			nil,
			func(_ keyspace.TimeSeries, in *input) { must2(in.db.RangeSeries(in.hundredSamples(true), gaugeFilter)) }}).withElementCount(allElements).atSingleSize(),
		newRow(add).withTeardown(remove),
		newRow(remove).withSetup(add),
		newRow(timeSeriesOp{"TS.MADD key serial newscore",
			nil,
			func(_ keyspace.TimeSeries, in *input) {
				must2(in.db.AddSamples(keyspace.KeyedSample{Key: in.key, Timestamp: in.freshTimestamp(), Value: in.newScore}))
			}}).withTeardown(remove).atSingleSize(),
		newRow(timeSeriesOp{"TS.INCRBY key 1 TIMESTAMP serial",
			func(o *object.TimeSeries, in *input) { must2(o.IncrBy(in.freshTimestamp(), 1)) },
			func(k keyspace.TimeSeries, in *input) { must2(k.IncrBy(in.freshTimestamp(), 1)) }}).withTeardown(remove).
			withAliases("TS.DECRBY key -1 TIMESTAMP serial"),
		newRow(setLabels).atSingleSize(),
		newRow(create).withTeardown(deleteResult).atSingleSize(),
		newRow(createRule).withElementCount(allElements).withSetup(create).withTeardown(deleteRule, deleteResult).atSingleSize(),
		newRow(deleteRule).withElementCount(allElements).withSetup(create, createRule).withTeardown(deleteResult).atSingleSize(),
	}
	return &typeSuite[*object.TimeSeries, keyspace.TimeSeries]{
		plan: plan{10: {gauges}, 1000: {gauges}, 100_000: {gauges}},
		newObject: func(*object.Thresholds) *object.TimeSeries {
			return abtest.Must(object.NewTimeSeries(object.TimeSeriesOptions{}))
		},
		handle: keyspace.Scope.TimeSeries, add: add, remove: remove, prepare: []timeSeriesOp{setLabels}, notInRedis: true, rows: rows,
	}
}
