package keyspace

import (
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A HyperLogLog is a handle for a string that estimates how many distinct elements
// were added: see [object.HyperLogLog].
type HyperLogLog struct{ str Str }

// HyperLogLog returns a handle for the HyperLogLog in the string at key.
func (s Scope) HyperLogLog(key string) HyperLogLog { return HyperLogLog{s.Str(key)} }

func (h HyperLogLog) write(event store.Event, cost store.Cost, fn func(object.HyperLogLog) (bool, error)) error {
	return h.str.writeEncoded(object.ErrNotHyperLogLog, event, cost, func(_ *store.Entry, o *object.String) (bool, error) { return fn(o.HyperLogLog()) })
}

// Add counts elements, and reports whether the string changed or is new. PFADD,
// O(1) for each.
func (h HyperLogLog) Add(elements ...string) (changed bool, err error) {
	cost := hashCost("PFADD", elements...)
	cost.Bytes = min(int64(len(elements)+1)*store.ElementOverhead, mergeCost.Bytes)
	err = h.write("pfadd", cost, func(o object.HyperLogLog) (_ bool, err error) {
		changed, err = o.Add(elements...)
		return changed, err
	})
	return changed, err
}

// Count estimates the number of distinct elements that were added to this key or
// to any of the others. With no others it keeps the count in the string, as Redis
// does. PFCOUNT, O(1) for each key.
func (h HyperLogLog) Count(others ...string) (n int64, err error) {
	if len(others) > 0 {
		err = h.withValues("PFCOUNT", store.Shared, others, func(_ Scope, values []object.HyperLogLog) (err error) {
			n, err = values[0].Count(values[1:]...)
			return err
		})
		return n, err
	}
	stale := false
	err = h.str.readEncoded(object.ErrNotHyperLogLog, pointCost, func(o *object.String) (err error) {
		stale = objectOps.IsStale(o.HyperLogLog())
		if !stale {
			n, err = o.HyperLogLog().Count()
		}
		return err
	})
	if stale {
		err = h.write("pfcount", pointCost, func(o object.HyperLogLog) (changed bool, err error) {
			changed = objectOps.IsStale(o)
			n, err = o.Refresh()
			return changed, err
		})
	}
	return n, err
}

// Merge adds all that the sources have counted, and creates the key if necessary.
// PFMERGE, O(1) for each.
func (h HyperLogLog) Merge(sources ...string) error {
	return h.withValues("PFMERGE", store.Exclusive, sources, func(tx Scope, values []object.HyperLogLog) error {
		return tx.HyperLogLog(h.str.key).write("pfadd", mergeCost, func(o object.HyperLogLog) (bool, error) {
			return true, o.Merge(values[1:]...)
		})
	})
}

// mergeCost may add a dense HyperLogLog, and reads many.
var mergeCost = store.Cost{Elements: store.MaxShardLockBytes, Bytes: 12 << 10}

// withValues runs fn on this key's value and the others', once each is known to be valid.
func (h HyperLogLog) withValues(command string, mode store.LockMode, others []string, fn func(tx Scope, values []object.HyperLogLog) error) error {
	keys := slices.Concat([]string{h.str.key}, others)
	return h.str.scope.withKeys(command, mode, keys, func(tx Scope) error {
		values := make([]object.HyperLogLog, len(keys))
		for i, key := range keys {
			e, err := tx.engine.Borrow(key, object.TypeString)
			if err != nil {
				return err
			}
			values[i] = e.Value.(*object.String).HyperLogLog()
			if e.Exists() && e.Value.Len() == 0 {
				return newKeyError(key, object.ErrNotHyperLogLog)
			}
			if err := values[i].Validate(); err != nil {
				return newKeyError(key, err)
			}
		}
		return fn(tx, values)
	})
}
