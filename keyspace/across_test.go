package keyspace_test

import (
	"context"
	"fmt"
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

func newKeyspacePair(t *testing.T, second keyspace.Options) (a, b *keyspace.DB) {
	a, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	b, err = keyspace.New(second)
	require.NoError(t, err)
	return a, b
}

func TestKeyMoveTo_KeepsTheValueDeadlineAndMarks(t *testing.T) {
	a, b := newKeyspacePair(t, keyspace.Options{})
	for _, length := range []int{1, 5000} {
		key := strconv.Itoa(length)
		for i := range length {
			_, err := a.Hash(key).Set(strconv.Itoa(i), "v")
			require.NoError(t, err)
		}
		require.True(t, a.Key(key).Expire(time.Hour) && a.Key(key).Pin())
		deadline, _ := a.Key(key).Deadline()

		copied, err := a.Key(key).CopyTo(b.Key("copy"), object.Always)
		require.NoError(t, err)
		moved, err := a.Key(key).MoveTo(b.Key(key), object.IfAbsent)
		require.NoError(t, err)
		assert.True(t, copied && moved && !a.Key(key).Exists())
		for _, name := range []string{key, "copy"} {
			actualDeadline, _ := b.Key(name).Deadline()
			marks, _ := b.Key(name).Marks()
			actualLength, err := b.Hash(name).Len()
			require.NoError(t, err)
			assert.Equal(t, []any{deadline, keyspace.Pinned, length}, []any{actualDeadline, marks, actualLength})
		}
	}
	require.NoError(t, a.Validate())
	require.NoError(t, b.Validate())
}

func TestKeyMoveTo_RefusesMisuseAndChangesNothing(t *testing.T) {
	a, b := newKeyspacePair(t, keyspace.Options{MaxBytes: 1 << 20})
	require.NoError(t, a.Str("k").Set(strings.Repeat("x", 2<<20)))
	_, err := a.Key("k").MoveTo(b.Key("k"), object.Always)
	assert.ErrorIs(t, err, keyspace.ErrFull)
	_, err = a.Key("k").MoveTo(a.Key("k"), object.Always)
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.ErrorIs(t, a.AtomicAll(func(tx *keyspace.Tx) error {
		_, err := tx.Key("k").MoveTo(b.Key("k"), object.Always)
		return err
	}), object.ErrArgument)
	assert.ErrorIs(t, keyspace.AtomicAcross([]keyspace.Locks{{DB: a, AllKeys: true}, {DB: b}}, func(txs []*keyspace.Tx) error {
		_, _ = txs[0].Key("k").MoveTo(txs[1].Key("k"), object.Always)
		assert.ErrorIs(t, txs[0].Err(), keyspace.ErrUndeclared)
		assert.False(t, txs[0].Key("k").Delete())
		return nil
	}), keyspace.ErrUndeclared)
	assert.Equal(t, []int{1, 0}, []int{a.Len(), b.Len()})
}

func TestAtomicAcross_ChecksItsLocksAndReleasesThemAfterAPanic(t *testing.T) {
	a, b := newKeyspacePair(t, keyspace.Options{})
	panicking := func([]*keyspace.Tx) error { panic("in fn") }
	assert.ErrorIs(t, keyspace.AtomicAcross([]keyspace.Locks{{}}, panicking), object.ErrArgument)
	assert.ErrorIs(t, keyspace.AtomicAcross([]keyspace.Locks{{DB: a, Watch: b.Watch()}}, panicking), object.ErrArgument)
	assert.Panics(t, func() {
		_ = keyspace.AtomicAcross([]keyspace.Locks{{DB: b, AllKeys: true}, {DB: a, Keys: []string{"k"}}, {DB: a, Keys: []string{"l"}}}, panicking)
	})
	assert.False(t, a.HasOpenAtomic() || b.HasOpenAtomic())
	assert.Zero(t, a.Delete("k", "l")+b.Delete("k"))
}

func TestAtomicAcross_DoesNotDeadlockWithANestedAtomic(t *testing.T) {
	keys := []string{"k"}
	for variant := range 8 {
		isOuterAll, isInnerAll, isOuterOlder := variant&1 != 0, variant&2 != 0, variant&4 != 0
		t.Run(fmt.Sprintf("outerAll=%t,innerAll=%t,outerOlder=%t", isOuterAll, isInnerAll, isOuterOlder), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				inner, outer := newKeyspacePair(t, keyspace.Options{})
				if isOuterOlder {
					inner, outer = outer, inner
				}
				locks := []keyspace.Locks{{DB: outer, Keys: keys, AllKeys: isOuterAll}, {DB: inner, Keys: keys, AllKeys: isInnerAll}}
				acrossErr := make(chan error, 1)
				require.NoError(t, outer.Atomic(keys, func(*keyspace.Tx) error {
					go func() {
						acrossErr <- keyspace.AtomicAcross(locks, func(txs []*keyspace.Tx) error {
							_, err := txs[1].Key("k").MoveTo(txs[0].Key("k"), object.Always)
							return err
						})
					}()
					synctest.Wait()
					return inner.Atomic(keys, func(tx *keyspace.Tx) error { return tx.Str("k").Set("nested") })
				}))
				require.NoError(t, <-acrossErr)
				assert.Equal(t, "nested", getString(t, outer.Scope, "k"))
			})
		})
	}
}

// The Atomics on "a" and "b" overlap without end, so a caller that needs both starves and
// queues for them. Each then uses the key "nested", which that caller may hold by then.
func TestAtomicAcross_DoesNotDeadlockOnceItStarves(t *testing.T) {
	for _, keyspaceCount := range []int{1, 2} {
		for seed := range uint64(4) { // which decides the order of the locks
			synctest.Test(t, func(t *testing.T) {
				first, second := openDB(t, keyspace.Options{Seed: seed + 1}), openDB(t, keyspace.Options{Seed: seed + 1})
				if keyspaceCount == 1 {
					second = first
				}
				var isDone atomic.Bool
				var group sync.WaitGroup
				for _, key := range []string{"a", "b"} {
					group.Go(func() {
						for !isDone.Load() {
							assert.NoError(t, second.Atomic([]string{key}, func(*keyspace.Tx) error {
								time.Sleep(2 * time.Millisecond)
								return first.Str("nested").Set(key)
							}))
						}
					})
					time.Sleep(time.Millisecond)
				}
				time.AfterFunc(time.Second, func() { isDone.Store(true) })
				locks := []keyspace.Locks{{DB: first, Keys: []string{"nested"}}, {DB: second, Keys: []string{"a", "b"}}}
				assert.NoError(t, keyspace.AtomicAcross(locks, func([]*keyspace.Tx) error { return nil }))
				isDone.Store(true)
				group.Wait()
			})
		}
	}
}

func TestAtomicAcross_CallsOnRemoveOutsideEveryLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a, b *keyspace.DB
		a, b = newKeyspacePair(t, keyspace.Options{OnRemove: func(key string, _ keyspace.Reason) {
			assert.NoError(t, a.Str(key).Set("removed"))
		}})
		require.NoError(t, b.Str("k").Set("v"))
		b.Key("k").Expire(time.Millisecond)
		time.Sleep(2 * time.Millisecond)
		require.NoError(t, keyspace.AtomicAcross([]keyspace.Locks{{DB: a, AllKeys: true}, {DB: b, AllKeys: true}}, func(txs []*keyspace.Tx) error {
			assert.Zero(t, txs[1].Len())
			return nil
		}))
		assert.True(t, a.Key("k").Exists())
	})
}

func TestWithOnBlocked_IsCalledOnceTheCallerIsQueued(t *testing.T) {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	ctx := keyspace.WithOnBlocked(context.Background(), func() {
		assert.EqualValues(t, 1, db.Stats().Blocked)
		_, err := db.List("l").PushBack("a")
		assert.NoError(t, err)
	})
	value, err := db.List("l").WaitMove(ctx, object.Front, "to", object.Back)
	require.NoError(t, err)
	assert.Equal(t, "a", value)
}

func TestSubscriptionLen_CountsEventsAndErrors(t *testing.T) {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	s := db.NewSubscription(keyspace.EventFilter{Buffer: 2})
	defer s.Close()
	for range 5 {
		require.NoError(t, db.Str("k").Set("v"))
	}
	for expected := 3; expected >= 0; expected-- {
		assert.Equal(t, expected, s.Len())
		_, ok, err := s.TryNext()
		assert.Equal(t, expected > 0, ok || err != nil)
	}
}
