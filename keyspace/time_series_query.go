package keyspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Last returns the newest sample. TS.GET, O(1).
func (t TimeSeries) Last() (sample object.Sample, ok bool, err error) {
	err = read(t.handle, object.TypeTimeSeries, constantCost, func(series *object.TimeSeries) error {
		sample, ok = series.Last()
		return nil
	})
	return sample, ok, err
}

// Latest is [TimeSeries.Last], except that for the destination of a compaction rule it returns
// the bucket that is still open. TS.GET LATEST, O(rules).
func (t TimeSeries) Latest() (sample object.Sample, ok bool, err error) {
	samples, err := t.Range(object.SampleQuery{Reverse: true, Count: 1, Latest: true})
	if len(samples) == 0 {
		return sample, false, err
	}
	return samples[0], true, nil
}

// Range returns the samples that a query selects. TS.RANGE and TS.REVRANGE, O(log n + samples read).
func (t TimeSeries) Range(query object.SampleQuery) (samples []object.Sample, err error) {
	reader, err := seriesOps.NewReader(query)
	if err != nil {
		return nil, newKeyError(t.key, err)
	}
	if query.Latest {
		err = t.withSeries("TS.RANGE", func(t TimeSeries, _ bool, series *object.TimeSeries) error {
			latest, err := t.findLatest(series)
			if err != nil {
				return err
			}
			samples, err = reader.Read(series, latest)
			return newKeyError(t.key, err)
		})
		return samples, err
	}
	cost := fullScanCost("TS.RANGE")
	// Both may take long however small the series is: each of Timestamps decodes a block.
	const maxShardLockTimestamps = 8
	if query.IncludeEmpty || len(query.Timestamps) > maxShardLockTimestamps {
		cost.Elements = object.MaxEmptySamples
	}
	err = read(t.handle, object.TypeTimeSeries, cost, func(series *object.TimeSeries) (err error) {
		samples, err = reader.Read(series, object.Optional[object.Sample]{})
		return err
	})
	return samples, err
}

// withSeries calls fn in a transaction in which it may read the series and the linked ones.
func (t TimeSeries) withSeries(command string, fn func(t TimeSeries, exists bool, series *object.TimeSeries) error) error {
	return t.withLinkedKeys(command, store.Shared, func(t TimeSeries) error {
		e, err := t.scope.engine.Borrow(t.key, object.TypeTimeSeries)
		if err != nil {
			return err
		}
		return fn(t, e.Exists(), e.Value.(*object.TimeSeries))
	})
}

// Info describes the series, and reports whether it exists. TS.INFO, O(labels + rules).
func (t TimeSeries) Info() (info object.TimeSeriesInfo, ok bool, err error) {
	err = t.withSeries("TS.INFO", func(t TimeSeries, exists bool, series *object.TimeSeries) error {
		links, err := t.filterLinks(seriesOps.ViewLinks(series))
		ok = exists && err == nil
		if ok {
			info = seriesOps.GetInfo(series, links)
		}
		return err
	})
	return info, ok, err
}

// Chunks describes how the samples are stored. TS.INFO DEBUG, O(n).
func (t TimeSeries) Chunks() (chunks []object.TimeSeriesChunk, err error) {
	err = t.withSeries("TS.INFO", func(_ TimeSeries, exists bool, series *object.TimeSeries) error {
		if exists {
			chunks = series.Chunks()
		}
		return nil
	})
	return chunks, err
}

// FindSeries returns the sorted keys of the time series that pass every filter. One filter must
// be an [object.LabelIs] of values that are not empty. A series that is created, renamed or
// relabeled during the call may be left out. In a transaction it needs [DB.AtomicAll].
// TS.QUERYINDEX, O(m log m) for the m series that pass the most selective such filter.
func (s Scope) FindSeries(filters ...object.LabelFilter) ([]string, error) {
	candidates, err := s.engine.FindSeriesCandidates("TS.QUERYINDEX", filters)
	if err != nil {
		return nil, err
	}
	keys, cost := candidates[:0], newFilterCost(filters)
	for _, key := range candidates {
		err := s.engine.View(s.Key(key).newOp(object.TypeNone, cost, store.Inspects), func(e *store.Entry) error {
			if series, isSeries := e.Value.(*object.TimeSeries); isSeries && series.Matches(filters...) {
				keys = append(keys, key)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func newFilterCost(filters []object.LabelFilter) store.Cost {
	cost := elementsCost("TS.QUERYINDEX", len(filters))
	for _, filter := range filters {
		cost.Elements += len(filter.Values)
	}
	return cost
}

// A SeriesRange is the result of a query for one series.
type SeriesRange struct {
	Key     string
	Labels  []object.Label
	Samples []object.Sample
}

// RangeSeries runs a query on each series that [Scope.FindSeries] finds, and reads all of them at
// one instant. TS.MRANGE and TS.MREVRANGE, and with Reverse and a Count of 1 TS.MGET. It costs
// what FindSeries does, and what [TimeSeries.Range] does for each.
func (s Scope) RangeSeries(query object.SampleQuery, filters ...object.LabelFilter) (ranges []SeriesRange, err error) {
	reader, err := seriesOps.NewReader(query)
	if err != nil {
		return nil, fmt.Errorf("keyspace: %w", err)
	}
	keys, err := s.FindSeries(filters...)
	if len(keys) == 0 {
		return nil, err
	}
	err = s.withKeys("TS.MRANGE", store.Shared, keys, func(tx Scope) error {
		ranges = make([]SeriesRange, 0, len(keys))
		for _, key := range keys {
			e, err := tx.engine.Borrow(key, object.TypeNone)
			if err != nil {
				return err
			}
			series, isSeries := e.Value.(*object.TimeSeries)
			if !isSeries || !series.Matches(filters...) { // it has changed since it was found
				continue
			}
			var latest object.Optional[object.Sample]
			if query.Latest {
				if latest, err = tx.TimeSeries(key).findLatest(series); err != nil {
					return err
				}
			}
			samples, err := reader.Read(series, latest)
			if err != nil {
				return newKeyError(key, err)
			}
			ranges = append(ranges, SeriesRange{key, series.Options().Labels, samples})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ranges, nil
}

// A SeriesGroup combines the series that have one value of a label.
type SeriesGroup struct {
	Value   string
	Keys    []string
	Samples []object.Sample
}

// GroupSeries groups the results of [Scope.RangeSeries] by a label, and reduces the samples that
// have equal timestamps in a group to one. It leaves out series without the label, and sorts the
// groups by its value. The reducer must not depend on an order in time. TS.MRANGE with GROUPBY,
// which adds O(m log m) for m samples.
func (s Scope) GroupSeries(query object.SampleQuery, label string, reducer object.Aggregator, filters ...object.LabelFilter) ([]SeriesGroup, error) {
	if err := seriesOps.CheckReducer(reducer, query); err != nil {
		return nil, fmt.Errorf("keyspace: %w", err)
	}
	ranges, err := s.RangeSeries(query, append(slices.Clip(filters), object.LabelIsNot(label, ""))...)
	if err != nil {
		return nil, err
	}
	keys, results := map[string][]string{}, map[string][][]object.Sample{}
	for _, r := range ranges {
		value := r.Labels[slices.IndexFunc(r.Labels, func(l object.Label) bool { return l.Name == label })].Value
		keys[value], results[value] = append(keys[value], r.Key), append(results[value], r.Samples)
	}
	var groups []SeriesGroup
	for _, value := range slices.Sorted(maps.Keys(keys)) {
		groups = append(groups, SeriesGroup{value, keys[value], seriesOps.Reduce(results[value], reducer, query)})
	}
	return groups, nil
}
