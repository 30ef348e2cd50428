package keyspace_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

type groupOutcome struct {
	messages []stream.Message
	err      error
}

// blockReader returns once the reader is waiting. It needs a synctest bubble.
func blockReader(t *testing.T, g keyspace.Group, options stream.ReadOptions) <-chan groupOutcome {
	done := make(chan groupOutcome, 1)
	go func() {
		messages, err := g.WaitRead(t.Context(), "waiting", options)
		done <- groupOutcome{messages, err}
	}()
	synctest.Wait()
	require.Empty(t, done)
	return done
}

func requireMessage(t *testing.T, got groupOutcome, ms int, deliveries int64) {
	t.Helper()
	require.NoError(t, got.err)
	require.Len(t, got.messages, 1)
	require.Equal(t, makeEntryID(ms), got.messages[0].ID)
	require.Equal(t, deliveries, got.messages[0].Deliveries)
}

func TestGroupWaitRead_ServesReadersInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, keyspace.Options{})
		g, other := openGroup(t, db, 0), db.Stream("s").Group("other")
		require.NoError(t, getError(other.Create(stream.Start{})))
		one := stream.ReadOptions{Count: 1}
		first, second, third := blockReader(t, g, one), blockReader(t, g, one), blockReader(t, other, one)

		addEntries(t, db.Stream("s"), 1, 1)
		requireMessage(t, <-first, 1, 1)
		requireMessage(t, <-third, 1, 1)
		addEntries(t, db.Stream("s"), 2, 2)
		requireMessage(t, <-second, 2, 1)

		rewound := blockReader(t, g, one)
		require.NoError(t, g.Seek(stream.Start{}))
		requireMessage(t, <-rewound, 1, 1)
	})
}

func TestGroupWaitRead_WakesWhenTheGroupIsRemoved(t *testing.T) {
	for name, c := range map[string]struct {
		remove   func(*keyspace.DB) error
		expected error
	}{
		"deleted":     {func(db *keyspace.DB) error { db.Key("s").Delete(); return nil }, stream.ErrNoGroup},
		"flushed":     {func(db *keyspace.DB) error { db.Flush(); return nil }, stream.ErrNoGroup},
		"renamed":     {func(db *keyspace.DB) error { return db.Key("s").Rename("t") }, stream.ErrNoGroup},
		"destroyed":   {func(db *keyspace.DB) error { return getError(db.Stream("s").Group("g").Destroy()) }, stream.ErrNoGroup},
		"expired":     {func(db *keyspace.DB) error { db.Key("s").Expire(time.Minute); return nil }, stream.ErrNoGroup},
		"overwritten": {func(db *keyspace.DB) error { return db.Str("s").Set("v") }, keyspace.ErrWrongType},
		"evicted": {func(db *keyspace.DB) (err error) {
			for i := 0; err == nil && db.Key("s").Exists(); i++ {
				err = db.Str(formatCacheKey(i)).Set(value32)
				_, _, _ = db.Str(formatCacheKey(i)).Get()
			}
			return err
		}, stream.ErrNoGroup},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := openDB(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictAny})
				done := blockReader(t, openGroup(t, db, 0), stream.ReadOptions{})
				require.NoError(t, c.remove(db))
				require.ErrorIs(t, (<-done).err, c.expected)
			})
		})
	}
}

func TestGroupWaitRead_WakesWhenAnEntryBecomesClaimable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, keyspace.Options{})
		g := openGroup(t, db, 0)
		claiming := stream.ReadOptions{Claim: true, MinIdle: time.Minute}
		crashing, first, second := blockReader(t, g, claiming), blockReader(t, g, claiming), blockReader(t, g, claiming)
		start := time.Now()
		addEntries(t, db.Stream("s"), 1, 1)
		requireMessage(t, <-crashing, 1, 1)
		requireMessage(t, <-first, 1, 2)
		assert.Equal(t, time.Minute, time.Since(start))

		require.NoError(t, getError(g.Release(stream.ReleaseOptions{}, makeEntryID(1))))
		requireMessage(t, <-second, 1, 3)
		assert.Equal(t, time.Minute, time.Since(start))

		third := blockReader(t, g, claiming)
		require.NoError(t, getError(g.Claim("c", stream.ClaimOptions{Idle: 59 * time.Second}, makeEntryID(1))))
		requireMessage(t, <-third, 1, 5)
		assert.Equal(t, time.Minute+time.Second, time.Since(start))
	})
}

func TestWaitReadStreams_KeepsItsStartID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, keyspace.Options{})
		addEntries(t, db.Stream("b"), 1, 2)
		go func() {
			time.Sleep(time.Second)
			db.Key("b").Delete()
			addEntries(t, db.Stream("b"), 1, 3)
		}()
		batches, err := db.WaitReadStreams(t.Context(), 0, keyspace.StreamRead{Key: "a"}, keyspace.StreamRead{Key: "b", From: keyspace.FromEnd})
		require.NoError(t, err)
		require.Len(t, batches, 1)
		assert.Equal(t, makeEntryID(3), batches[0].Items[0].ID)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, getError(db.Stream("b").WaitRead(ctx, makeEntryID(3), 0)), context.DeadlineExceeded)
		assert.ErrorIs(t, db.Atomic([]string{"b"}, func(tx *keyspace.Tx) error {
			return getError(tx.Stream("b").WaitRead(t.Context(), makeEntryID(3), 0))
		}), keyspace.ErrWouldBlock)
	})
}

func TestGroupWaitRead_DeliversNothingIfCancelled(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	g := openGroup(t, db, 0)
	for ms := 1; ms <= 2000; ms++ {
		ctx, cancel := context.WithCancel(t.Context())
		var racingCalls sync.WaitGroup
		racingCalls.Go(cancel)
		racingCalls.Go(func() { addEntries(t, db.Stream("s"), ms, ms) })
		messages, err := g.WaitRead(ctx, "c", stream.ReadOptions{})
		racingCalls.Wait()
		require.Equal(t, err == nil, len(messages) == 1)
		left, err := g.Read("c", stream.ReadOptions{})
		require.NoError(t, err)
		require.Len(t, append(messages, left...), 1)
	}
}

func TestGroup_LosesNoMessageWhenWorkersCrash(t *testing.T) {
	const producers, each, workers = 3, 2000, 6
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, keyspace.Options{Thresholds: object.Thresholds{StreamEntries: 10}})
		g := openGroup(t, db, 0)
		ctx, stop := context.WithTimeout(t.Context(), time.Hour)
		var handled [producers * each]atomic.Int32
		var acked, deaths atomic.Int32

		// live runs one worker. It may stop before a message is handled, or after.
		live := func(name string, rng *rand.Rand) {
			for {
				messages, err := g.WaitRead(ctx, name, stream.ReadOptions{Count: 8, Claim: true, MinIdle: time.Second})
				if err != nil {
					assert.ErrorIs(t, err, context.Canceled)
					return
				}
				for _, m := range messages {
					fate := rng.IntN(40)
					if fate != 0 {
						n, _ := strconv.Atoi(m.Fields[1])
						handled[n].Add(1)
					}
					if fate <= 1 {
						return
					}
					if n, err := g.Ack(m.ID); assert.NoError(t, err) && acked.Add(int32(n)) == producers*each {
						stop()
					}
				}
			}
		}
		var all sync.WaitGroup
		for w := range workers {
			all.Go(func() {
				for rng := rand.New(rand.NewPCG(1, uint64(w))); ctx.Err() == nil; {
					live(strconv.Itoa(int(deaths.Add(1))), rng)
				}
			})
		}
		for p := range producers {
			all.Go(func() {
				options := stream.AddOptions{Trim: stream.MaxLen(50).Refs(stream.OnlyAcked)}
				for i := range each {
					assert.NoError(t, getError(db.Stream("s").AddWith(options, "n", strconv.Itoa(p*each+i))))
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		all.Wait()
		stop()

		for n := range handled {
			require.Positive(t, handled[n].Load(), n)
		}
		info, err := g.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Pending)
		assert.EqualValues(t, producers*each, acked.Load())
		assert.Greater(t, deaths.Load(), int32(100))
		require.NoError(t, db.Validate())
	})
}
