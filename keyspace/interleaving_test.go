package keyspace_test

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// These tests force one rare interleaving each.

func newKeyspaceWith(t *testing.T, options keyspace.Options) *keyspace.DB {
	t.Helper()
	db, err := keyspace.New(options)
	require.NoError(t, err)
	return db
}

// newHookedClock returns a clock that runs the function in hook, once, before it answers.
func newHookedClock(hook *atomic.Pointer[func()]) func() time.Time {
	return func() time.Time {
		if fn := hook.Swap(nil); fn != nil {
			(*fn)()
		}
		return time.Now()
	}
}

func TestStrSet_ReplacesAnExpiredKeyAheadOfAQueuedReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newKeyspaceWith(t, keyspace.Options{})
		require.NoError(t, db.Str("k").SetEx("old", time.Millisecond))
		var group sync.WaitGroup
		require.NoError(t, db.Atomic([]string{"k"}, func(*keyspace.Tx) error {
			group.Go(func() { assert.NoError(t, db.Str("k").Set("new")) })
			synctest.Wait()
			group.Go(func() { db.Exists("k", "other") })
			time.Sleep(time.Second)
			return nil
		}))
		group.Wait()
		require.NoError(t, db.Validate())
		value, _, err := db.Str("k").Get()
		require.NoError(t, err)
		require.Equal(t, "new", value)
	})
}

func TestStrSet_HoldsNoReservationWhileItWaitsForAnAtomic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 1 << 20
		var hook atomic.Pointer[func()]
		var offset atomic.Int64
		clock := newHookedClock(&hook)
		db := newKeyspaceWith(t, keyspace.Options{MaxBytes: limit, Now: func() time.Time { return clock().Add(time.Duration(offset.Load())) }})
		require.NoError(t, db.Str("expiring").SetEx(strings.Repeat("x", 28000), time.Minute))
		for i := 0; db.Stats().Bytes < limit-4000; i++ {
			require.NoError(t, db.Str(strconv.Itoa(i)).Set(strings.Repeat("x", 100)))
		}
		atomicErr := make(chan error, 1)
		// The Set below reads the clock when it has released its shard to free expired keys.
		hook.Store(new(func() {
			offset.Store(int64(time.Hour))
			go func() {
				atomicErr <- db.Atomic([]string{"k"}, func(tx *keyspace.Tx) error {
					time.Sleep(time.Millisecond)
					return tx.Str("k").Set(strings.Repeat("x", 24000))
				})
			}()
			synctest.Wait()
		}))
		require.NoError(t, db.Str("k").Set(strings.Repeat("x", 12000)))
		require.NoError(t, <-atomicErr)
	})
}

func TestSetMaxBytes_EvictsOnceLockedKeysAreReleased(t *testing.T) {
	const limit = 1 << 20
	keys := make([]string, 400)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	for name, runLocked := range map[string]func(*keyspace.DB, func(*keyspace.Tx) error) error{
		"AtomicAll": (*keyspace.DB).AtomicAll,
		"Atomic":    func(db *keyspace.DB, fn func(*keyspace.Tx) error) error { return db.Atomic(keys, fn) },
	} {
		t.Run(name, func(t *testing.T) {
			db := newKeyspaceWith(t, keyspace.Options{MaxBytes: 8 * limit, Evict: keyspace.EvictAny})
			for _, key := range keys {
				require.NoError(t, db.Str(key).Set(strings.Repeat("x", 10000)))
			}
			require.NoError(t, runLocked(db, func(*keyspace.Tx) error { return db.SetMaxBytes(limit) }))
			require.LessOrEqual(t, db.Stats().Bytes, int64(limit))
		})
	}
}

func TestAtomic_DrainsAKeyspaceThatAnAtomicHasOverfilled(t *testing.T) {
	db := newKeyspaceWith(t, keyspace.Options{MaxBytes: 1 << 20})
	require.NoError(t, db.Str("fill").Set(strings.Repeat("x", 900<<10)))
	overfill := func(tx *keyspace.Tx) error {
		_, _ = tx.Str("a").Append("1") // the Atomic returns its error
		return tx.Str("b").Set(strings.Repeat("x", 200<<10))
	}
	require.NoError(t, db.Atomic([]string{"a", "b"}, overfill))
	require.ErrorIs(t, db.Atomic([]string{"a", "b"}, overfill), keyspace.ErrFull)
	require.NoError(t, db.Atomic([]string{"b"}, func(tx *keyspace.Tx) error {
		require.True(t, tx.Key("b").Delete())
		return nil
	}))
}

func TestWaitPop_IsServedAfterTheClockHasPanicked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hook atomic.Pointer[func()]
		db := newKeyspaceWith(t, keyspace.Options{Now: newHookedClock(&hook)})
		keys := []string{"a", "b"}
		var group sync.WaitGroup
		for _, key := range keys {
			group.Go(func() {
				value, err := db.List(key).WaitPop(t.Context(), object.Front)
				assert.NoError(t, err)
				assert.Equal(t, key, value)
			})
		}
		synctest.Wait()
		require.Panics(t, func() {
			_ = db.Atomic(keys, func(tx *keyspace.Tx) error {
				for _, key := range keys {
					_, _ = tx.List(key).PushBack(key)
					tx.Key(key).Expire(time.Hour)
				}
				hook.Store(new(func() { panic("clock") }))
				return nil
			})
		})
		group.Wait()
	})
}

func TestWaitPop_ConsumesNothingAfterOnRemoveHasPanicked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in which the expiry timer cannot fire and read offset
		var offset time.Duration
		db := newKeyspaceWith(t, keyspace.Options{
			Now:      func() time.Time { return time.Now().Add(offset) },
			OnRemove: func(string, keyspace.Reason) { panic("OnRemove") },
		})
		queue := db.List("queue")
		_, err := queue.PushBack("old")
		require.NoError(t, err)
		db.Key("queue").Expire(time.Hour)
		offset = 2 * time.Hour
		require.Panics(t, func() { _, _ = db.WaitPopLists(t.Context(), object.Front, 1, "queue") })
		_, err = queue.PushBack("job")
		require.NoError(t, err)
		length, err := queue.Len()
		require.NoError(t, err)
		require.Equal(t, 1, length)
	})
}
