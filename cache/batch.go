package cache

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

const (
	// maxReadBatch is how many keys GetEach reads at once: enough that their cache misses
	// overlap, and few enough that a write to one of their shards rarely forces a retry.
	maxReadBatch = 64
	// maxParallelLoads is how many calls of Load one GetEach makes at a time.
	maxParallelLoads = 16
)

// GetEach is [Keyed.Get] for many keys. Its result omits those that are not found, and is
// nil after an error, although the values that did load are cached.
//
// It passes all the keys that are neither cached nor loading to one call of
// [KeyedOptions.LoadBatch], or else calls Load for up to 16 of them at a time. The keys
// are not read at one instant. With [String], the values of one result may share copies
// of up to 4 KiB.
func (c *Keyed[K, V]) GetEach(ctx context.Context, keys []K) (map[K]V, error) {
	s := getScratch()
	defer s.release()
	result := batchResult[K, V]{values: make(map[K]V, len(keys))}
	for batch := range slices.Chunk(keys, maxReadBatch) {
		if err := c.readBatch(s, batch, &result); err != nil {
			return nil, err
		}
	}
	c.counters.addHits(len(keys) - len(result.absent))
	if len(result.stale) > 0 {
		c.queueRefreshes(ctx, result.stale...)
	}
	if len(result.absent) > 0 {
		c.counters.misses.Add(int64(len(result.absent)))
		if err := c.loadEach(ctx, s, removeDuplicates(result.absent), result.values); err != nil {
			return nil, err
		}
	}
	return result.values, nil
}

type batchResult[K comparable, V any] struct {
	values        map[K]V
	absent, stale []K
}

func (r *batchResult[K, V]) add(key K, value V, status entryStatus) {
	if status.hasValue() {
		r.values[key] = value
	}
	switch status {
	case statusAbsent:
		r.absent = append(r.absent, key)
	case statusStale:
		r.stale = append(r.stale, key)
	}
}

// readBatch looks up at most maxReadBatch keys. A key of another type counts as absent.
func (c *Keyed[K, V]) readBatch(s *scratch, keys []K, result *batchResult[K, V]) (err error) {
	s.name, s.names = s.name[:0], slices.Grow(s.names[:0], len(keys))[:len(keys)]
	defer clear(s.names)
	for i, key := range keys {
		if s.names[i], err = c.keys.appendName(s, key); err != nil {
			return err
		}
	}
	pending := c.invalidator.pending.Load()
	texts, err := c.store.Scope().GetStrings(s.names)
	for i, text := range texts {
		e, exists := entry(text.Value), text.OK
		if pending != nil && exists {
			e, exists = c.invalidator.filterEntry(pending, s.names[i], e)
		}
		if exists {
			value, status := c.useEntry(s, s.names[i], c.entries.copyEntry(s, e))
			result.add(keys[i], value, status)
		} else {
			result.absent = append(result.absent, keys[i])
		}
	}
	return err
}

func removeDuplicates[K comparable](keys []K) []K {
	isSeen := make(map[K]bool, len(keys))
	return slices.DeleteFunc(keys, func(key K) bool {
		isDuplicate := isSeen[key]
		isSeen[key] = true
		return isDuplicate
	})
}

// loadEach adds the values of keys, which readBatch found absent, to values.
func (c *Keyed[K, V]) loadEach(ctx context.Context, s *scratch, keys []K, values map[K]V) error {
	switch {
	case c.options.LoadBatch != nil:
		return c.loadBatch(ctx, s, keys, values)
	case c.options.Load != nil:
		return c.loadInParallel(ctx, keys, values)
	}
	for _, key := range keys { // a load would have reported a key of another type
		name, err := c.keys.formatName(s, key)
		if err == nil {
			err = c.store.Scope().View(&store.Op{Key: name, Type: object.TypeString, Flags: store.Inspects | store.OmitsValue}, func(*store.Entry) error { return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Keyed[K, V]) loadBatch(ctx context.Context, s *scratch, keys []K, values map[K]V) error {
	for len(keys) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		l, candidates, flights := c.newLoad(ctx, true), make([]flight[K, V], len(keys)), make([]*flight[K, V], len(keys))
		for i, key := range keys {
			name, err := c.keys.formatName(s, key)
			if err != nil {
				return err
			}
			flights[i] = c.initFlight(&candidates[i], key, name)
		}
		if err := c.runOrJoin(ctx, l, flights); err != nil {
			return err
		}
		result := batchResult[K, V]{values: values}
		for i, f := range flights {
			value, status, err := c.takeResult(s, l, f, candidates[i].name)
			if err != nil {
				return err
			}
			result.add(keys[i], value, status)
		}
		keys = result.absent
	}
	return nil
}

// loadInParallel stops at the first error, and leaves the loads that are still running.
func (c *Keyed[K, V]) loadInParallel(ctx context.Context, keys []K, values map[K]V) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		nextIndex atomic.Int64
		workers   sync.WaitGroup
		mu        sync.Mutex // guards values and firstErr
		firstErr  error
	)
	loadRemaining := func() error {
		s := getScratch()
		defer s.release()
		for i := nextIndex.Add(1) - 1; i < int64(len(keys)); i = nextIndex.Add(1) - 1 {
			name, err := c.keys.formatName(s, keys[i])
			if err != nil {
				return err
			}
			value, found, err := c.getOrLoad(ctx, s, keys[i], name)
			if err != nil {
				return err
			}
			if found {
				mu.Lock()
				values[keys[i]] = value
				mu.Unlock()
			}
		}
		return nil
	}
	for range min(len(keys), maxParallelLoads) {
		workers.Go(func() {
			var err error
			defer func() {
				mu.Lock()
				defer mu.Unlock()
				if err != nil && firstErr == nil {
					firstErr = err
					cancel()
				}
			}()
			capturePanic(&err, loadRemaining) // the caller could not recover from a codec's panic here
		})
	}
	workers.Wait()
	return firstErr
}
