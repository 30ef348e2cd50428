package keyspace_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// runInBubble gives test a keyspace whose time is that of a synctest bubble.
func runInBubble(t *testing.T, options keyspace.Options, test func(t *testing.T, db *keyspace.DB)) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, options)
		test(t, db)
		require.NoError(t, db.Validate())
	})
}

func getString(t *testing.T, scope keyspace.Scope, key string) string {
	value, ok, err := scope.Str(key).Get()
	assert.NoError(t, err)
	if !ok {
		return "(missing)"
	}
	return value
}

// runUntilBlocked runs fn until it returns or blocks, and returns whether it has returned.
func runUntilBlocked(fn func()) (finished func() bool) {
	var done atomic.Bool
	go func() {
		fn()
		done.Store(true)
	}()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		return done.Load()
	}
}

// lockKeys stays within an Atomic on keys until it is released.
func lockKeys(t *testing.T, db *keyspace.DB, keys ...string) (release func()) {
	released := make(chan struct{})
	runUntilBlocked(func() {
		assert.NoError(t, db.Atomic(keys, func(*keyspace.Tx) error { <-released; return nil }))
	})
	return func() { close(released) }
}

func TestAtomic_SeesItsOwnWritesAndDoesNotRollBack(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	err := db.Atomic([]string{"k", "kept", "k"}, func(tx *keyspace.Tx) error {
		require.NoError(t, tx.SetEach("k", "v", "kept", "v"))
		assert.Equal(t, "v", getString(t, tx.Scope, "k"))
		assert.True(t, tx.Key("k").Delete())
		assert.Equal(t, "(missing)", getString(t, tx.Scope, "k"))
		return assert.AnError
	})
	assert.Equal(t, assert.AnError, err)
	assert.Equal(t, "v", getString(t, db.Scope, "kept"))
}

func TestAtomic_PanicReleasesLocks(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		pushAndPanic := func(tx *keyspace.Tx) error {
			require.NoError(t, getError(tx.List("k").PushBack("v")))
			panic("in the callback")
		}
		for name, call := range map[string]func() error{
			"Atomic":    func() error { return db.Atomic([]string{"k"}, pushAndPanic) },
			"AtomicAll": func() error { return db.AtomicAll(pushAndPanic) },
			"Watch":     func() error { return db.Watch("other").Atomic([]string{"k"}, pushAndPanic) },
		} {
			waiter := startPop(t.Context(), db, "k")
			assert.PanicsWithValue(t, "in the callback", func() { _ = call() }, name)
			assert.Equal(t, "k:v", waiter.getOutcome(), name)
		}
		require.NoError(t, db.Str("k").Set("v"))
		assert.Panics(t, func() { _, _ = db.Key("k").View(func(object.Value) error { panic("in the callback") }) })
		assert.True(t, db.Key("k").Delete())
	})
}

// undeclaredKeyCalls each use the key "stray", or may use any. A call that returns no
// error reports whether it did nothing.
var undeclaredKeyCalls = map[string]func(s keyspace.Scope) error{
	"Set":        func(s keyspace.Scope) error { return s.Str("stray").Set("new") },
	"Get":        func(s keyspace.Scope) error { _, _, err := s.Str("stray").Get(); return err },
	"Hash.Set":   func(s keyspace.Scope) error { return getError(s.Hash("stray").Set("f", "v")) },
	"SetEach":    func(s keyspace.Scope) error { return s.SetEach("list", "new", "stray", "new") },
	"GetEach":    func(s keyspace.Scope) error { return getError(s.GetEach("list", "stray")) },
	"Rename":     func(s keyspace.Scope) error { return s.Key("list").Rename("stray") },
	"Copy":       func(s keyspace.Scope) error { return getError(s.Key("stray").Copy("list", object.Always)) },
	"StoreUnion": func(s keyspace.Scope) error { return getError(s.Set("list").StoreUnion("stray")) },
	"PopLists":   func(s keyspace.Scope) error { return getError(s.PopLists(object.Front, 1, "list", "stray")) },
	"Move": func(s keyspace.Scope) error {
		_, _, err := s.List("list").Move(object.Front, "stray", object.Back)
		return err
	},
	"WaitMove": func(s keyspace.Scope) error {
		return getError(s.List("list").WaitMove(context.Background(), object.Front, "stray", object.Back))
	},
	"Sort":       func(s keyspace.Scope) error { return getError(s.Key("list").Sort(keyspace.SortOptions{By: "*"})) },
	"Key.Delete": func(s keyspace.Scope) error { return newErrorIfNoOp(!s.Key("stray").Delete()) },
	"Expire":     func(s keyspace.Scope) error { return newErrorIfNoOp(!s.Key("stray").Expire(0)) },
	"Delete":     func(s keyspace.Scope) error { return newErrorIfNoOp(s.Delete("list", "stray") == 0) },
	"Len":        func(s keyspace.Scope) error { return newErrorIfNoOp(s.Len() == 0) },
	"Keys":       func(s keyspace.Scope) error { return newErrorIfNoOp(s.Keys(keyspace.KeyFilter{}) == nil) },
	"All": func(s keyspace.Scope) error {
		return newErrorIfNoOp(slices.Collect(s.All(keyspace.KeyFilter{})) == nil)
	},
	"RandomKey": func(s keyspace.Scope) error { _, ok := s.RandomKey(); return newErrorIfNoOp(!ok) },
	"Flush":     func(s keyspace.Scope) error { s.Flush(); return newErrorIfNoOp(true) },
}

// newErrorIfNoOp matches both refusals if a call that has no error did nothing.
func newErrorIfNoOp(idle bool) error {
	if idle {
		return errors.Join(keyspace.ErrUndeclared, keyspace.ErrTxDone)
	}
	return nil
}

func TestAtomic_RejectsUndeclaredKeys(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.NoError(t, errors.Join(db.Str("stray").Set("old"), getError(db.List("list").PushBack("a"))))
	var ended *keyspace.Tx
	require.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error { ended = tx; return nil }))

	for name, call := range undeclaredKeyCalls {
		err := db.Atomic([]string{"list"}, func(tx *keyspace.Tx) error {
			assert.ErrorIs(t, call(tx.Scope), keyspace.ErrUndeclared, name)
			return nil // Atomic reports it all the same
		})
		assert.ErrorIs(t, err, keyspace.ErrUndeclared, name)
		assert.ErrorIs(t, call(ended.Scope), keyspace.ErrTxDone, name)

		assert.Equal(t, "old", getString(t, db.Scope, "stray"), name)
		assert.Equal(t, []string{"a"}, getList(t, db, "list"), name)
	}
}

func TestAtomic_FreezesTime(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, db.Str("k").SetEx("v", time.Second))
		require.NoError(t, getError(db.Hash("h").SetEx(object.After(time.Second), object.Always, "f", "v")))
		require.NoError(t, db.Atomic([]string{"k", "h"}, func(tx *keyspace.Tx) error {
			began := tx.Now()
			time.Sleep(time.Minute) // and sweeps skip it
			assert.Equal(t, began, tx.Now())
			ttl, _ := tx.Key("k").TTL()
			assert.Equal(t, time.Second, ttl)
			assert.Equal(t, 2, tx.Exists("k", "h"))
			return nil
		}))
		time.Sleep(2 * time.Second)
		assert.Zero(t, db.Stats().Keys, "a later sweep frees them")
	})
}

func TestAtomicAll_DoesNotCountExpiredKeys(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		require.NoError(t, db.Str("k").SetEx("v", time.Millisecond))
		time.Sleep(time.Millisecond)
		require.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error {
			time.Sleep(time.Minute) // and sweeps skip it
			assert.Zero(t, tx.Len())
			return nil
		}))
	})
}

func TestAtomic_BlocksOnlyItsOwnKeys(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		release := lockKeys(t, db, "held")
		finished := []func() bool{
			runUntilBlocked(func() { assert.Equal(t, "(missing)", getString(t, db.Scope, "held")) }),
			runUntilBlocked(func() { assert.NoError(t, getError(db.GetEach("other", "held"))) }),
			runUntilBlocked(func() { assert.False(t, db.Key("held").Delete()) }),
		}

		// So many keys that some share its shard. Waiting would be a deadlock.
		for _, key := range generateKeys(1000) {
			require.NoError(t, db.Str(key).Set("v"))
			require.NoError(t, db.Key(key).Rename(key+"!"))
		}
		require.NoError(t, getError(db.Set("large").Add(padding...)))
		assert.Len(t, slices.Collect(db.All(keyspace.KeyFilter{})), 1001)

		assert.False(t, slices.ContainsFunc(finished, func(finished func() bool) bool { return finished() }))
		release()
		assert.False(t, slices.ContainsFunc(finished, func(finished func() bool) bool { return !finished() }))
	})
}

func TestAtomic_GrantsLocksInArrivalOrder(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		release := lockKeys(t, db, "log")
		for _, letter := range []string{"a", "b", "c", "d"} {
			runUntilBlocked(func() {
				assert.NoError(t, db.Atomic([]string{"log"}, func(tx *keyspace.Tx) error { return getError(tx.Str("log").Append(letter)) }))
			})
		}
		release()
		assert.Equal(t, "abcd", getString(t, db.Scope, "log"))
	})
}

func TestAtomicAll_WaitsForOthersAndBlocksThem(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		release, proceed := lockKeys(t, db, "held"), make(chan struct{})
		var entered atomic.Bool
		runUntilBlocked(func() {
			assert.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error {
				entered.Store(true)
				<-proceed
				return tx.Str("any").Set("last")
			}))
		})
		assert.False(t, entered.Load())
		release()
		synctest.Wait()
		assert.True(t, entered.Load())

		read := runUntilBlocked(func() { assert.Equal(t, "last", getString(t, db.Scope, "any")) })
		scanned := runUntilBlocked(func() { assert.Equal(t, []string{"any"}, slices.Collect(db.All(keyspace.KeyFilter{}))) })
		assert.False(t, read() || scanned())
		close(proceed)
		assert.True(t, read() && scanned())
	})
}

func TestWatch_DetectsARevertedChange(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	watch := db.Watch("k")
	require.NoError(t, db.Str("k").Set("v"))
	db.Delete("k")
	watch.Add("k", "other")
	assert.ErrorIs(t, watch.Atomic(nil, func(*keyspace.Tx) error { return assert.AnError }), keyspace.ErrChanged)

	watch.Close()
	require.NoError(t, db.Str("other").Set("v"))
	watch.Add("k")
	db.Flush()
	assert.False(t, watch.Changed(), "Close forgot the rest, and Flush did not touch a missing key")
}
