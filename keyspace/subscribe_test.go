package keyspace_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// drainEvents formats the events and errors that are waiting.
func drainEvents(s *keyspace.Subscription) string {
	var lines []string
	for {
		var missed *keyspace.MissedEventsError
		switch event, ok, err := s.TryNext(); {
		case errors.As(err, &missed):
			lines = append(lines, fmt.Sprint("missed ", missed.Count))
		case ok:
			lines = append(lines, fmt.Sprintf("%.10s %v %s", event.Key, event.Type, event.Op))
		default:
			return strings.Join(lines, ", ")
		}
	}
}

func TestSubscription_ReportsEachChangeOnce(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		subscription := db.NewSubscription(keyspace.EventFilter{})
		defer subscription.Close()
		// The results of the calls are ignored: the events show what they did.
		var changeCount int64
		expect := func(expected string) {
			t.Helper()
			require.Equal(t, expected, drainEvents(subscription))
			require.Equal(t, expected != "", db.Stats().Changes > changeCount)
			changeCount = db.Stats().Changes
		}
		_ = db.Str("s").Set("1")
		_ = db.Str("s").Set("2")
		_, _ = db.Str("s").IncrBy(1)
		_, _ = db.Str("s").Append(strings.Repeat("x", 20_000))
		expect("s string set, s string set, s string incrby, s string append")
		_, _ = db.Hash("h").SetEach("f", "v", "g", "v")
		_, _ = db.List("l").PushBack("a")
		_, _ = db.Set("e").Add("a")
		_, _ = db.ZSet("z").Add("a", 1)
		_, _ = db.Stream("x").Add("f", "v")
		_, _ = db.Array("a").Set(0, "v")
		expect("h hash hset, l list rpush, e set sadd, z zset zadd, x stream xadd, a array arset")

		_, _ = db.Str("s").IncrBy(1)
		_, _ = db.List("h").PushBack("a")
		_, _ = db.Str("s").SetWith("v", keyspace.SetOptions{When: object.IfAbsent})
		_, _ = db.Set("e").Add("a")
		_, _ = db.ZSet("z").Add("a", 1)
		_, _ = db.Hash("h").Remove("missing")
		db.Key("s").Persist()
		db.Delete("missing")
		expect("")

		_, _, _ = db.List("l").Move(object.Front, "m", object.Back)
		_ = db.Key("m").Rename("l")
		_, _ = db.Key("z").Copy("c", object.Always)
		db.Delete("c")
		expect("l list lpop, l list del, m list rpush, m list rename_from, l list rename_to, c zset copy_to, c zset del")
		db.Key("e").Expire(time.Minute)
		_, _ = db.Hash("h").Expire(object.After(time.Hour), object.Always, "f")
		time.Sleep(2 * time.Hour)
		expect("e set expire, h hash hexpire, e set expired, h hash hexpired")
		_, _ = db.Hash("h").Expire(object.After(time.Hour), object.Always, "g")
		_ = db.Str("t").SetEx("v", time.Minute)
		_, _ = db.Str("t").SetWith("w", keyspace.SetOptions{Expiry: object.KeepTTL()})
		require.EqualValues(t, 1, db.Stats().KeysWithExpiringFields)
		time.Sleep(2 * time.Hour)
		expect("h hash hexpire, t string set, t string expire, t string set, t string expired, h hash hexpired, h hash del")
		require.EqualValues(t, 2, db.Stats().ExpiredFields)
		require.Zero(t, db.Stats().KeysWithExpiringFields)

		_, _ = db.Str("s").SetWith(strings.Repeat("x", 2*keyspace.MinBytes), keyspace.SetOptions{Evictable: true})
		require.NoError(t, db.SetMaxBytes(keyspace.MinBytes))
		require.ErrorIs(t, db.Str("s").Set(strings.Repeat("x", 2*keyspace.MinBytes)), keyspace.ErrFull)
		require.EqualValues(t, 1, db.Stats().RefusedWrites)
		db.Flush()
		expect("s string set, s string evicted,  none flushdb")
	})
}

func TestSubscription_Filters(t *testing.T) {
	for expected, filter := range map[string]keyspace.EventFilter{
		"user:1 string set, user:2 hash hset, user:1 string del,  none flushdb": {Match: "user:*"},
		"user:2 hash hset, other hash hset,  none flushdb":                      {Types: []object.Type{object.TypeHash}},
		"user:1 string del": {Ops: []keyspace.Op{keyspace.OpDelete}},
		"user:2 hash hset":  {Match: "user:*", Types: []object.Type{object.TypeHash}, Ops: []keyspace.Op{"hset", "set"}},
	} {
		db := openDB(t, keyspace.Options{})
		subscription := db.NewSubscription(filter)
		require.NoError(t, db.Str("user:1").Set("v"))
		for _, key := range []string{"user:2", "other"} {
			_, err := db.Hash(key).Set("f", "v")
			require.NoError(t, err)
		}
		db.Delete("user:1")
		db.Flush()
		assert.Equal(t, expected, drainEvents(subscription))
	}
}

func TestSubscription_CountsMissedEventsInPosition(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	subscription := db.NewSubscription(keyspace.EventFilter{Buffer: 2, Match: "[a-z]*"})
	setAll := func(keys ...string) {
		for _, key := range keys {
			require.NoError(t, db.Str(key).Set("v"))
		}
	}
	setAll("a", "b", "c", "0", "d", "e")
	event, _, _ := subscription.TryNext()
	require.Equal(t, "a", event.Key)
	setAll("f")
	require.Equal(t, "b string set, missed 3, f string set", drainEvents(subscription))

	setAll(strings.Repeat("k", 256), "g")
	subscription.Close()
	setAll("h")
	require.Equal(t, "kkkkkkkkkk string set, missed 1", drainEvents(subscription))
	_, err := subscription.Next(t.Context())
	require.ErrorIs(t, err, keyspace.ErrSubscriptionClosed)
}

func TestSubscribe_StartsAtTheCallAndEndsWithTheContext(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, db.Str("before").Set("v"))
		events := db.Subscribe(ctx, keyspace.EventFilter{})
		require.NoError(t, db.Str("first").Set("v"))
		var keys []string
		isFinished := runUntilBlocked(func() {
			for event, err := range events {
				assert.NoError(t, err)
				keys = append(keys, event.Key)
			}
		})
		require.False(t, isFinished())
		require.NoError(t, db.Str("last").Set("v"))
		cancel()
		synctest.Wait()
		require.True(t, isFinished())
		require.Equal(t, []string{"first", "last"}, keys)
	})
}

func TestSubscribe_OmitsWritesThatFollowTheCancellation(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	events := db.Subscribe(ctx, keyspace.EventFilter{})
	require.NoError(t, db.Str("before").Set("v"))
	cancel()
	require.NoError(t, db.Str("after").Set("v"))
	var keys []string
	for event, err := range events {
		require.NoError(t, err)
		keys = append(keys, event.Key)
	}
	assert.Equal(t, []string{"before"}, keys)
}

func TestSubscribe_AccountsForEveryEventInOrder(t *testing.T) {
	const writerCount, roundCount = 4, 5000
	for _, buffer := range []int{16, 2 * writerCount * roundCount} {
		db := openDB(t, keyspace.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		events := db.Subscribe(ctx, keyspace.EventFilter{Buffer: buffer})
		go func() {
			defer cancel()
			var writers sync.WaitGroup
			for range writerCount {
				writers.Go(func() {
					for i := range roundCount {
						assert.NoError(t, db.Atomic([]string{strconv.Itoa(i % 3)}, func(tx *keyspace.Tx) error {
							defer tx.Delete(strconv.Itoa(i % 3))
							return tx.Str(strconv.Itoa(i % 3)).Set("v")
						}))
					}
				})
			}
			writers.Wait()
		}()
		eventCount, lastOps := int64(0), map[string]keyspace.Op{}
		for event, err := range events {
			if missed, ok := errors.AsType[*keyspace.MissedEventsError](err); ok {
				require.Equal(t, 16, buffer)
				eventCount += missed.Count
				clear(lastOps)
				continue
			}
			require.NotEqual(t, lastOps[event.Key], event.Op, "set and del alternate")
			lastOps[event.Key] = event.Op
			eventCount++
		}
		require.EqualValues(t, 2*writerCount*roundCount, eventCount)
	}
}

func TestSubscribe_LeavesNoListener(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	engine := keyspace.Internal(access.Token{}).Store(db)
	events := db.Subscribe(t.Context(), keyspace.EventFilter{})
	require.NoError(t, db.Str("k").Set("v"))
	for _, err := range events {
		require.NoError(t, err)
		require.True(t, engine.HasListeners())
		break
	}
	require.False(t, engine.HasListeners(), "after a break")

	db.Subscribe(context.Background(), keyspace.EventFilter{})
	require.Eventually(t, func() bool {
		runtime.GC()
		return !engine.HasListeners()
	}, time.Minute, time.Millisecond, "after the sequence was dropped")
}

func TestSubscribe_ReportsEachEventOfACompoundWrite(t *testing.T) {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	events := db.Subscribe(ctx, keyspace.EventFilter{})
	_, hashErr := db.Hash("h").SetEx(object.After(time.Hour), object.Always, "f", "v")
	_, counterErr := db.Str("n").IncrWithin(1, keyspace.IncrOptions[int64]{Expiry: object.After(time.Hour)})
	_, pushErr := db.List("l").PushBack("a")
	_, _, moveErr := db.List("l").Move(object.Back, "l", object.Front)
	_, addErr := db.ZSet("z").Add("a", 1)
	_, unchangedErr := db.ZSet("z").IncrBy("a", 0)
	_, removeErr := db.ZSet("z").RemoveRange(object.ByRank(0, -1))
	require.NoError(t, errors.Join(hashErr, counterErr, pushErr, moveErr, addErr, unchangedErr, removeErr))
	cancel()
	var ops []keyspace.Op
	for event, err := range events {
		require.NoError(t, err)
		ops = append(ops, event.Op)
	}
	assert.Equal(t, []keyspace.Op{"hset", "hexpire", "incrby", "expire", "rpush", "lpush", "rpop", "zadd", "zremrangebyrank", "del"}, ops)
}
