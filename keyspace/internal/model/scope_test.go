package model_test

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func (ms *modelState) exists(key string) bool { return ms.getEntry(key, object.TypeNone).exists() }

func (ms *modelState) listKeys(filter keyspace.KeyFilter) (keys []string) {
	for key, e := range ms.keys {
		if e.exists() && matchesPattern(filter.Match, key) && e.kind == cmp.Or(filter.Type, e.kind) && (filter.Marks == 0 || ms.pinned[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (ms *modelState) drawKeyFilter() keyspace.KeyFilter {
	return keyspace.KeyFilter{
		Match: ms.drawPattern(), Type: drawOneOf(ms, object.TypeNone, object.TypeNone, object.TypeHash, object.TypeSet),
		Marks: drawOneOf(ms, 0, 0, keyspace.Pinned),
	}
}

// newScopeCall adapts a call that takes no key handle.
func newScopeCall(call func(ms *modelState)) func(*modelState, keyspace.Key, *entry) {
	return func(ms *modelState, _ keyspace.Key, _ *entry) { call(ms) }
}

// newAllKeysCall is newScopeCall for a call that may access any key. It is skipped in a transaction
// with declared keys.
func newAllKeysCall(call func(ms *modelState)) func(*modelState, keyspace.Key, *entry) {
	return newScopeCall(func(ms *modelState) {
		if !ms.hasDeclaredKeys {
			call(ms)
		}
	})
}

// advanceClock advances the injected clock, and sometimes lets the expiry timer fire.
func advanceClock(ms *modelState) {
	ms.clock.Add(drawOneOf[int64](ms, 1, 4, 49, 50, 2000))
	if !ms.inAtomic {
		ms.now = ms.clock.Load()
	}
	if drawOneOf(ms, "sweep", "", "") != "" {
		time.Sleep(2 * time.Second)
	}
	requireEqual(ms, time.UnixMilli(ms.now), ms.Now())
}

var errCallback = errors.New("the callback failed")

// runInAtomic runs a few steps within an Atomic, which does not roll back.
func runInAtomic(ms *modelState, atomicOnKeys func([]string, func(*keyspace.Tx) error) error, atomicOnAll func(func(*keyspace.Tx) error) error) error {
	result := drawOneOf(ms, nil, errCallback)
	body := func(tx *keyspace.Tx) error {
		ms.t.Log(ms.callText, "{")
		ms.Scope, ms.inAtomic = tx.Scope, true
		for range 1 + ms.IntN(6) {
			ms.runRandomOperation()
		}
		ms.Scope, ms.inAtomic = ms.db.Scope, false
		ms.callText, ms.now = "}", ms.clock.Load()
		return result
	}
	var err error
	if ms.hasDeclaredKeys = drawOneOf(ms, "some keys", "all keys") == "some keys"; ms.hasDeclaredKeys {
		err = atomicOnKeys(allKeys, body)
	} else {
		err = atomicOnAll(body)
	}
	if ms.hasDeclaredKeys = false; !errors.Is(err, keyspace.ErrChanged) {
		requireEqual(ms, result, err)
	}
	return err
}

// checkWatch checks that a Watch reports every change, but no read or failed write.
func checkWatch(ms *modelState) {
	keys := ms.drawKeys(object.TypeNone)
	current := func(key string) *entry { return cmp.Or(ms.keys[key], new(entry)).clone() }
	ms.removeExpired()
	before, now := mapSlice(keys, current), ms.now
	watch := ms.db.Watch(keys...)
	defer watch.Close()

	ms.t.Log(ms.callText)
	ms.mayHaveWritten = false
	ms.runRandomOperation()
	ms.callText = "after Watch"
	changed := watch.Changed()
	if !slices.EqualFunc(before, mapSlice(keys, current), (*entry).equal) {
		requireEqual(ms, true, changed)
	} else if !ms.mayHaveWritten && ms.now == now {
		requireEqual(ms, false, changed)
	}
	ms.mayHaveWritten = true // the transaction below may change a key of an enclosing Watch
	requireEqual(ms, changed, errors.Is(runInAtomic(ms, watch.Atomic, watch.AtomicAll), keyspace.ErrChanged))
}

var scopeCalls = map[string]func(*modelState, keyspace.Key, *entry){
	"advance clock":       newScopeCall(advanceClock),
	"advance clock again": newScopeCall(advanceClock),
	"Atomic": newScopeCall(func(ms *modelState) {
		if !ms.inAtomic {
			requireEqual(ms, false, errors.Is(runInAtomic(ms, ms.db.Atomic, ms.db.AtomicAll), keyspace.ErrChanged))
		}
	}),
	"Watch": newScopeCall(func(ms *modelState) {
		if !ms.inAtomic {
			checkWatch(ms)
		}
	}),
	"Exists and Touch": newScopeCall(func(ms *modelState) {
		keys := ms.drawKeys(object.TypeNone)
		expected := len(slices.DeleteFunc(mapSlice(keys, ms.exists), func(exists bool) bool { return !exists }))
		requireEqual(ms, expected, ms.Exists(keys...))
		requireEqual(ms, expected, ms.Touch(keys...))
	}),
	"Delete": newScopeCall(func(ms *modelState) {
		keys, existed := takeFirst(ms.drawKeys(object.TypeNone), 2), 0
		for _, key := range keys {
			if ms.exists(key) {
				existed++
			}
			delete(ms.keys, key)
		}
		requireEqual(ms, existed, ms.Delete(keys...))
		ms.mayHaveWritten = true
	}),
	"GetEach": newScopeCall(func(ms *modelState) {
		keys := slices.Repeat(ms.drawKeys(object.TypeString), drawOneOf(ms, 1, 1, 40))
		if values, err := ms.GetEach(keys...); ms.checkRead(err) {
			requireEqualSlices(ms, mapSlice(keys, func(key string) object.Optional[string] { return ms.peekEntry(key, object.TypeString).text }), values)
		}
	}),
	"SetEach": newScopeCall(func(ms *modelState) {
		if pairs := ms.drawPairs(ms.drawKeys(object.TypeString)); ms.checkWrite(ms.SetEach(pairs...)) {
			for pair := range slices.Chunk(pairs, 2) {
				ms.setString(pair[0], pair[1], expiry{})
			}
		}
	}),
	"SetEachEx": newScopeCall(func(ms *modelState) {
		keys := append(ms.drawKeys(object.TypeString), ms.drawKey(object.TypeString))
		x, when, pairs := ms.drawPositiveExpiry(), ms.drawPresenceCondition(), ms.drawPairs(keys)
		allowed := !slices.Contains(mapSlice(mapSlice(keys, ms.exists), when.allows), false)
		if stored, err := ms.SetEachEx(x.Expiry, when.When, pairs...); ms.checkWrite(err) {
			if requireEqual(ms, allowed, stored); stored {
				for pair := range slices.Chunk(pairs, 2) {
					ms.setString(pair[0], pair[1], x)
				}
			}
		}
	}),
	"Len and RandomKey": newAllKeysCall(func(ms *modelState) {
		keys := ms.listKeys(keyspace.KeyFilter{})
		key, ok := ms.RandomKey()
		requireEqual(ms, len(keys) > 0, ok)
		requireEqual(ms, ok, slices.Contains(keys, key))
		requireEqual(ms, len(keys), ms.Len())
	}),
	"Keys and All": newAllKeysCall(func(ms *modelState) {
		filter := ms.drawKeyFilter()
		requireSameElements(ms, ms.listKeys(filter), ms.Keys(filter))
		requireSameElements(ms, ms.listKeys(filter), slices.Collect(ms.All(filter)))
	}),
	"Scan": newAllKeysCall(func(ms *modelState) {
		filter, count := ms.drawKeyFilter(), ms.drawIndex()
		var seen []string
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			var step []string
			step, cursor = ms.Scan(cursor, count, filter)
			seen = append(seen, step...)
		}
		requireSameElements(ms, ms.listKeys(filter), seen)
	}),
	"Flush": newAllKeysCall(func(ms *modelState) {
		if ms.chanceOneIn(20) {
			ms.Flush()
			clear(ms.keys)
			ms.mayHaveWritten = true
		}
	}),
}
