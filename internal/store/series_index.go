package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/store/seriesindex"
	"github.com/minium/minium/object"
)

var seriesOps = object.InternalTimeSeries(access.Token{})

func (e *entry) isSeries() bool { return e.isHeap() && e.page.valueType == object.TypeTimeSeries }

func (m *mutation) storesSeries() bool {
	_, isSeries := m.heapValue.(*object.TimeSeries)
	return isSeries
}

// updateSeriesIndex precedes a commit whose old or new value is a time series.
func (s *shard) updateSeriesIndex(e *entry, key string, m *mutation) {
	switch isSameValue := e.exists() && (m.editedBytes != 0 || m.heapValue == e.page.value); {
	case m.removes:
		s.store.indexSeries(key, e.hash, nil)
	case !isSameValue:
		s.store.indexSeries(key, e.hash, m.heapValue)
	case m.changesSeriesIndex:
		s.store.indexSeries(key, e.hash, e.page.value)
	}
}

// indexSeries records the new value of a key, which may be nil or of any type.
func (st *Store) indexSeries(key string, hash uint64, value object.Value) {
	st.usage.add(permanentQueue, st.seriesIndex.Set(key, hash, st.newSeriesEntry(value)))
}

func (st *Store) newSeriesEntry(value object.Value) (entry seriesindex.Entry) {
	series, isSeries := value.(*object.TimeSeries)
	if !isSeries {
		return entry
	}
	for label := range seriesOps.ViewLabels(series) {
		entry.Terms = append(entry.Terms, st.hashLabel(label.Name, label.Value))
	}
	links := seriesOps.ViewLinks(series)
	if links.HasSource {
		entry.LinkedHashes = append(entry.LinkedHashes, st.hasher.Hash(links.Source))
	}
	for i := range links.Rules {
		entry.LinkedHashes = append(entry.LinkedHashes, st.hasher.Hash(links.Rules[i].Destination))
	}
	return entry
}

func (st *Store) hashLabel(name, value string) uint64 {
	return 3*st.hasher.Hash(name) + st.hasher.Hash(value)
}

// EstimateSeriesIndexBytes returns about what the label index takes for a value of any type.
func EstimateSeriesIndexBytes(keyLength int, value object.Value) int64 {
	series, isSeries := value.(*object.TimeSeries)
	if !isSeries {
		return 0
	}
	labelCount := 0
	for range seriesOps.ViewLabels(series) {
		labelCount++
	}
	return seriesindex.EstimateBytes(keyLength, labelCount)
}

// FindSeriesCandidates returns sorted keys, among which are all series that pass the filters.
// One of those must require a label to be present with given values.
func (sc Scope) FindSeriesCandidates(command string, filters []object.LabelFilter) ([]string, error) {
	var conditions [][]uint64
	for _, filter := range filters {
		if filter.Negated || slices.Contains(filter.Values, "") {
			continue
		}
		terms := make([]uint64, len(filter.Values))
		for i, value := range filter.Values {
			terms[i] = sc.store.hashLabel(filter.Name, value)
		}
		conditions = append(conditions, terms)
	}
	if len(conditions) == 0 {
		return nil, fmt.Errorf("keyspace: %w: none of the %d filters is a LabelIs of values that are not empty", object.ErrArgument, len(filters))
	}
	if err := sc.checkAllKeys(command); err != nil {
		return nil, err
	}
	if sc.tx == nil { // an AtomicAll may be half done
		sc.store.shards[0].inspectUnlessAllHeld(sc)
		sc.store.shards[0].lock.EndInspect()
	}
	return sc.store.seriesIndex.FindCandidates(conditions), nil
}

// lockKeys locks the declared keys and the series that compaction rules link to them, or none if
// ctx ends first. A key's links change only under its lock, so they are known only once that is held.
func (tx *Tx) lockKeys(ctx context.Context) error {
	for st, declared := tx.store, tx.hashes; ; {
		if err := tx.lockHashes(ctx); err != nil || !st.seriesIndex.HasLinks() {
			return err
		}
		missing := slices.DeleteFunc(st.seriesIndex.ListLinked(declared), tx.holds)
		if len(missing) == 0 {
			return nil
		}
		st.unlockKeys(tx.hashes...) // waiting for more keys with these held could deadlock
		tx.hashes = append(missing, tx.hashes...)
		tx.sortHashes()
	}
}

// validateSeriesIndex needs every key locked.
func (st *Store) validateSeriesIndex() (err error) {
	labeledCount, linkedCount := st.seriesIndex.Count()
	st.inspectShards(func(s *shard) {
		for _, p := range s.pages.dedicated {
			c := cursor{page: p}
			if !c.next() || !c.isSeries() {
				continue
			}
			key, expected := c.copyKey(), st.newSeriesEntry(p.value)
			actual := st.seriesIndex.Get(key, st.hasher.Hash(key))
			if !slices.Equal(actual.Terms, expected.Terms) || !slices.Equal(actual.LinkedHashes, expected.LinkedHashes) {
				err = st.wrapError(key, fmt.Errorf("the series index has %x, recomputed %x", actual, expected))
			}
			labeledCount, linkedCount = labeledCount-min(len(expected.Terms), 1), linkedCount-min(len(expected.LinkedHashes), 1)
		}
	})
	if err == nil && (labeledCount != 0 || linkedCount != 0) {
		return fmt.Errorf("keyspace: the series index has the labels of %d and the links of %d missing keys", labeledCount, linkedCount)
	}
	return err
}
