package keyspace

import (
	"cmp"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// GetEach returns the string at each key, at one instant. A key of another type
// counts as missing. In a large keyspace it is much faster than [Str.Get] for
// each. MGET, O(1) for each.
func (s Scope) GetEach(keys ...string) ([]object.Optional[string], error) {
	return s.engine.GetStrings(keys)
}

// SetEach stores alternating keys and strings in one step, as [Str.Set] does.
// MSET, O(1) for each.
func (s Scope) SetEach(keysAndValues ...string) error {
	_, err := s.SetEachEx(object.Never(), object.Always, keysAndValues...)
	return err
}

// SetEachEx is [Scope.SetEach] with a deadline, if the condition holds for every
// key, and reports whether it did. MSETEX and MSETNX, O(1) for each.
func (s Scope) SetEachEx(expiry object.Expiry, when object.When, keysAndValues ...string) (stored bool, err error) {
	if len(keysAndValues) == 0 {
		return true, nil
	}
	first := keysAndValues[0]
	if err := cmp.Or(objectOps.CheckPairs(keysAndValues), objectOps.CheckPresence(when), objectOps.CheckExpiry(expiry)); err != nil {
		return false, newKeyError(first, err)
	}
	cost, keys := insertCost("MSET", keysAndValues...), make([]string, len(keysAndValues)/2)
	for i := range keys {
		keys[i] = keysAndValues[2*i]
	}
	setAll := func(tx Scope) error {
		if when != object.Always && slices.ContainsFunc(keys, func(key string) bool { return !tx.Key(key).satisfies(when) }) {
			return nil
		}
		demand := store.Demand{Bytes: cost.Bytes - int64(len(keysAndValues))*store.ElementOverhead, Replaced: keys, HasDeadlines: objectOps.IsTimed(expiry)}
		if err := tx.engine.Admit(first, demand); err != nil {
			return err
		}
		for i, key := range keys {
			if err := tx.engine.SetString(key, keysAndValues[2*i+1], expiry, 0); err != nil {
				return err
			}
		}
		stored = true
		return nil
	}
	if cost.ArgsExceedShardLimit() {
		err = s.withKeys(cost.Command, store.Exclusive, keys, setAll)
	} else { // it is fast, so it need not be timed
		err = s.withKeysShort("", store.Exclusive, keys, setAll)
	}
	return stored, err
}
