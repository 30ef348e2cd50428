package keyspace

import (
	"math"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/timeseries"
	"github.com/minium/minium/object"
)

var seriesOps = object.InternalTimeSeries(access.Token{})

// A TimeSeries is a handle for values at timestamps: see [object.TimeSeries]. An empty series
// is still a key.
type TimeSeries struct{ handle }

// TimeSeries returns a handle for the time series at key.
func (s Scope) TimeSeries(key string) TimeSeries { return TimeSeries{handle{s, key}} }

// CurrentTimestamp as the timestamp of a write stands for the keyspace's time in Unix
// milliseconds. That is read once the key is locked, so concurrent writes stay in order.
const CurrentTimestamp int64 = math.MinInt64

// sampleBytes is about the most that a sample adds to a series.
const sampleBytes = 16

// update is [store.Scope.Update] with the series, which is empty if the key is missing.
func (t TimeSeries) update(cost store.Cost, flags store.Flags, fn func(*store.Entry, *object.TimeSeries) (store.Result, error)) error {
	return t.scope.engine.Update(t.newOp(object.TypeTimeSeries, cost, flags|store.MayGrow), func(e *store.Entry) (store.Result, error) {
		return fn(e, e.Value.(*object.TimeSeries))
	})
}

// estimateBytes returns what a series without samples adds to the keyspace.
func (t TimeSeries) estimateBytes(series *object.TimeSeries) int64 {
	return int64(series.HeapBytes()) + store.EstimateSeriesIndexBytes(len(t.key), series)
}

// Create creates an empty series, or returns [ErrKeyExists]. TS.CREATE, O(labels × log keys).
func (t TimeSeries) Create(options object.TimeSeriesOptions) error {
	series, err := object.NewTimeSeries(options)
	if err != nil {
		return newKeyError(t.key, err)
	}
	op := t.newOp(object.TypeNone, store.Cost{Command: "TS.CREATE", Bytes: t.estimateBytes(series)}, store.OmitsValue)
	stored, err := t.scope.engine.Replace(op, &store.Replacement{Value: series, Event: "ts.create"}, func(e *store.Entry) bool { return !e.Exists() })
	if err == nil && !stored {
		return newKeyError(t.key, ErrKeyExists)
	}
	return err
}

// TimeSeriesChanges are the [object.TimeSeriesOptions] that [TimeSeries.Alter] replaces.
type TimeSeriesChanges struct {
	RetentionMillis  object.Optional[int64]
	Duplicates       object.Optional[object.DuplicatePolicy]
	IgnoreMillis     object.Optional[int64]
	IgnoreDifference object.Optional[float64]
	Labels           object.Optional[[]object.Label] // replace all labels
	ChunkSize        object.Optional[int]
}

// Apply returns options with the changes made.
func (c TimeSeriesChanges) Apply(options object.TimeSeriesOptions) object.TimeSeriesOptions {
	assignIfPresent(&options.RetentionMillis, c.RetentionMillis)
	assignIfPresent(&options.Duplicates, c.Duplicates)
	assignIfPresent(&options.IgnoreMillis, c.IgnoreMillis)
	assignIfPresent(&options.IgnoreDifference, c.IgnoreDifference)
	assignIfPresent(&options.Labels, c.Labels)
	assignIfPresent(&options.ChunkSize, c.ChunkSize)
	return options
}

func assignIfPresent[T any](target *T, source object.Optional[T]) {
	if source.OK {
		*target = source.Value
	}
}

// Alter changes some options. A missing key is [ErrNoKey]. A shorter retention period frees
// memory, and works in a full keyspace too. TS.ALTER, O(labels × log keys + blocks freed).
func (t TimeSeries) Alter(changes TimeSeriesChanges) error {
	labelsOnly, err := object.NewTimeSeries(object.TimeSeriesOptions{Labels: changes.Labels.Value})
	if err != nil {
		return newKeyError(t.key, err)
	}
	cost := fullScanCost("TS.ALTER")
	if len(changes.Labels.Value) > 0 {
		cost.Bytes = t.estimateBytes(labelsOnly)
	}
	return t.update(cost, 0, func(e *store.Entry, series *object.TimeSeries) (store.Result, error) {
		if !e.Exists() {
			return store.Result{}, ErrNoKey
		}
		return store.Result{Event: "ts.alter", Effects: store.ChangesSeriesIndex}, series.SetOptions(changes.Apply(series.Options()))
	})
}

// AddSampleOptions are the options of [TimeSeries.AddWith].
type AddSampleOptions struct {
	// Create applies only if the key is missing.
	Create object.TimeSeriesOptions
	// OnDuplicate replaces the series' policy for this call.
	OnDuplicate object.DuplicatePolicy
}

// Add stores a sample as [object.TimeSeries.Add] does, and creates the key if need be. The
// timestamp may be [CurrentTimestamp]. TS.ADD, amortized O(1 + rules). A sample that is not
// after the newest has each rule recompute its bucket.
func (t TimeSeries) Add(timestamp int64, value float64) (int64, error) {
	return t.AddWith(timestamp, value, AddSampleOptions{})
}

// AddWith is [TimeSeries.Add] with options.
func (t TimeSeries) AddWith(timestamp int64, value float64, options AddSampleOptions) (int64, error) {
	return t.writeSample(&sampleWrite{
		command: "TS.ADD", event: "ts.add", sample: object.Sample{Timestamp: timestamp, Value: value},
		policy: options.OnDuplicate, create: object.Some(options.Create),
	})
}

// IncrBy stores the newest value plus delta as [object.TimeSeries.IncrBy] does, and creates the
// key if need be. The timestamp may be [CurrentTimestamp]. TS.INCRBY, as [TimeSeries.Add] costs.
func (t TimeSeries) IncrBy(timestamp int64, delta float64) (int64, error) {
	return t.IncrByWith(timestamp, delta, object.TimeSeriesOptions{})
}

// IncrByWith is [TimeSeries.IncrBy] with the options of the series, should it create one.
func (t TimeSeries) IncrByWith(timestamp int64, delta float64, create object.TimeSeriesOptions) (int64, error) {
	return t.writeSample(&sampleWrite{
		command: "TS.INCRBY", event: "ts.incrby", sample: object.Sample{Timestamp: timestamp, Value: delta}, isIncrement: true, create: object.Some(create),
	})
}

// DecrByWith is [TimeSeries.IncrByWith] of -delta, with its own event. TS.DECRBY.
func (t TimeSeries) DecrByWith(timestamp int64, delta float64, create object.TimeSeriesOptions) (int64, error) {
	return t.writeSample(&sampleWrite{
		command: "TS.DECRBY", event: "ts.decrby", sample: object.Sample{Timestamp: timestamp, Value: -delta}, isIncrement: true, create: object.Some(create),
	})
}

type sampleWrite struct {
	command     string
	event       store.Event
	sample      object.Sample
	policy      object.DuplicatePolicy
	isIncrement bool
	create      object.Optional[object.TimeSeriesOptions] // without it, a missing key is an error
}

func (t TimeSeries) writeSample(w *sampleWrite) (timestamp int64, err error) {
	err = t.writeAndCompact(store.Cost{Command: w.command, Elements: 1, Bytes: sampleBytes}, w.event,
		func(e *store.Entry, series *object.TimeSeries, holdsDestinations bool) (edit seriesEdit, err error) {
			sample := w.sample
			if sample.Timestamp == CurrentTimestamp {
				sample.Timestamp = int64(t.scope.engine.Now())
			}
			if !holdsDestinations && !seriesOps.IsLocal(series, sample.Timestamp) {
				return seriesEdit{needsDestinations: true}, nil
			}
			if !e.Exists() {
				if err := t.initialize(e, series, w.create); err != nil {
					return edit, err
				}
			}
			if w.isIncrement {
				outcome, err := seriesOps.IncrBy(series, sample)
				timestamp = outcome.Timestamp
				return seriesEdit{changed: outcome.Changed, compactions: outcome.Compactions}, err
			}
			outcome, err := seriesOps.Add(series, sample, w.policy)
			timestamp = outcome.Timestamp
			return seriesEdit{changed: outcome.Changed, compactions: outcome.Compactions}, err
		})
	return timestamp, err
}

// initialize prepares the series of a missing key.
func (t TimeSeries) initialize(e *store.Entry, series *object.TimeSeries, options object.Optional[object.TimeSeriesOptions]) error {
	if !options.OK {
		return ErrNoKey
	}
	if err := series.SetOptions(options.Value); err != nil {
		return err
	}
	return e.Require(0, t.estimateBytes(series))
}

// Remove deletes the samples from one timestamp to another, inclusive, and returns their
// number. Rules recompute the buckets that held them. TS.DEL, O(blocks + samples recomputed).
func (t TimeSeries) Remove(from, to int64) (removedCount int, err error) {
	err = t.writeAndCompact(fullScanCost("TS.DEL"), "ts.del",
		func(_ *store.Entry, series *object.TimeSeries, holdsDestinations bool) (seriesEdit, error) {
			if !holdsDestinations && len(seriesOps.ViewLinks(series).Rules) > 0 {
				return seriesEdit{needsDestinations: true}, nil
			}
			var compactions []timeseries.Compaction
			removedCount, compactions = seriesOps.Remove(series, from, to)
			return seriesEdit{changed: removedCount > 0, compactions: compactions}, nil
		})
	return removedCount, err
}

// A KeyedSample is a sample for the series at Key.
type KeyedSample struct {
	Key       string
	Timestamp int64
	Value     float64
}

// An AddedSample is what [TimeSeries.Add] returns.
type AddedSample struct {
	Timestamp int64
	Err       error
}

// AddSamples adds samples to series that exist, atomically. Each may fail by itself, as with
// [ErrNoKey]; an error of the whole call, such as [ErrFull], means that none was added. TS.MADD,
// as [TimeSeries.Add] costs for each.
func (s Scope) AddSamples(samples ...KeyedSample) (results []AddedSample, err error) {
	if len(samples) == 0 {
		return nil, nil
	}
	keys := make([]string, len(samples))
	for i, sample := range samples {
		keys[i] = sample.Key
	}
	err = s.withKeys("TS.MADD", store.Exclusive, keys, func(tx Scope) error {
		demand, err := tx.estimateAddDemand(keys)
		if err != nil {
			return err
		}
		if err := tx.engine.Admit(keys[0], demand); err != nil {
			return err
		}
		results = make([]AddedSample, len(samples))
		for i, sample := range samples {
			results[i].Timestamp, results[i].Err = tx.TimeSeries(sample.Key).writeSample(&sampleWrite{
				event: "ts.add", sample: object.Sample{Timestamp: sample.Timestamp, Value: sample.Value},
			})
		}
		return nil
	})
	return results, err
}

// estimateAddDemand returns the demand of a sample for each of keys, and of the bucket that it may
// close for each rule. It needs a transaction.
func (s Scope) estimateAddDemand(keys []string) (store.Demand, error) {
	demand, ruleCount := store.Demand{Retained: keys}, 0
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			ruleCount = 0
			err := s.TimeSeries(key).inspect(func(series *object.TimeSeries) { ruleCount = len(seriesOps.ViewLinks(series).Rules) })
			if err != nil {
				return demand, err
			}
		}
		demand.Bytes += sampleBytes * int64(1+ruleCount)
	}
	return demand, nil
}
