package keyspace_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A blockedCall runs in a goroutine of a synctest bubble.
type blockedCall struct {
	finished func() bool
	result   string
	err      error
}

func startCall(call func() (string, error)) *blockedCall {
	c := new(blockedCall)
	c.finished = runUntilBlocked(func() { c.result, c.err = call() })
	return c
}

func (c *blockedCall) getOutcome() string {
	switch {
	case !c.finished():
		return "waiting"
	case c.err != nil:
		return c.err.Error()
	}
	return c.result
}

func collectOutcomes(calls ...*blockedCall) (outcomes []string) {
	for _, call := range calls {
		outcomes = append(outcomes, call.getOutcome())
	}
	return outcomes
}

func startPop(ctx context.Context, db *keyspace.DB, keys ...string) *blockedCall {
	return startCall(func() (string, error) {
		popped, err := db.WaitPopLists(ctx, object.Front, 1, keys...)
		return popped.Key + ":" + strings.Join(popped.Elements, ""), err
	})
}

func startMove(ctx context.Context, db *keyspace.DB, from, to string) *blockedCall {
	return startCall(func() (string, error) { return db.List(from).WaitMove(ctx, object.Front, to, object.Back) })
}

func pushValues(t *testing.T, db *keyspace.DB, key string, values ...string) {
	assert.NoError(t, getError(db.List(key).PushBack(values...)))
}

func getList(t *testing.T, db *keyspace.DB, key string) []string {
	values, err := db.List(key).Range(0, -1)
	assert.NoError(t, err)
	return values
}

func TestWaitPop_ServesWaitersInOrderBeforeThePushReturns(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		calls := []*blockedCall{
			startPop(t.Context(), db, "q"), startPop(ctx, db, "q"), startPop(t.Context(), db, "q"), startPop(t.Context(), db, "q"),
		}
		assert.EqualValues(t, 4, db.Stats().Blocked)
		cancel()
		pushValues(t, db, "q", "a", "b")
		assert.False(t, db.Key("q").Exists())
		assert.Equal(t, []string{"q:a", "context canceled", "q:b", "waiting"}, collectOutcomes(calls...))

		pushValues(t, db, "q", "c", "d")
		assert.Equal(t, "q:c", calls[3].getOutcome())
		assert.Equal(t, []string{"d"}, getList(t, db, "q"))
		assert.Zero(t, db.Stats().Blocked)
	})
}

func TestWaitPopLists_ServesAWaiterOnSeveralKeysOnce(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		call := startPop(t.Context(), db, "p", "q", "p")
		require.NoError(t, db.Atomic([]string{"p", "q"}, func(tx *keyspace.Tx) error {
			defer func() { assert.Equal(t, "waiting", call.getOutcome()) }()
			return errors.Join(getError(tx.List("p").PushBack("a")), getError(tx.List("q").PushBack("b")))
		}))
		assert.Equal(t, "p:a", call.getOutcome())
		pushValues(t, db, "p", "c")
		assert.Equal(t, []string{"c", "b"}, slices.Concat(getList(t, db, "p"), getList(t, db, "q")))
	})
}

func TestWaitMove_WakesTheWaitersOfTheDestination(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		calls := []*blockedCall{
			startPop(t.Context(), db, "c"), startMove(t.Context(), db, "b", "c"),
			startMove(t.Context(), db, "a", "a"), startMove(t.Context(), db, "a", "b"),
		}
		pushValues(t, db, "a", "v")
		assert.Zero(t, db.Len())
		assert.Equal(t, []string{"c:v", "v", "v", "v"}, collectOutcomes(calls...))
	})
}

func TestWaitMove_ToAnotherTypeLosesNothing(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		move, pop := startMove(t.Context(), db, "q", "text"), startPop(t.Context(), db, "q")
		require.NoError(t, db.Str("text").Set("v"))
		pushValues(t, db, "q", "a")
		require.True(t, move.finished())
		assert.ErrorIs(t, move.err, keyspace.ErrWrongType)
		assert.Equal(t, "q:a", pop.getOutcome())
	})
}

func TestWaitPop_WakesOnEveryWriteThatCreatesAList(t *testing.T) {
	for name, fill := range map[string]func(db *keyspace.DB) error{
		"Rename":    func(db *keyspace.DB) error { return db.Key("source").Rename("q") },
		"Copy":      func(db *keyspace.DB) error { return getError(db.Key("source").Copy("q", object.Always)) },
		"StoreSort": func(db *keyspace.DB) error { return getError(db.List("q").StoreSort("source", keyspace.SortOptions{})) },
		"Adopt": func(db *keyspace.DB) error {
			list := object.NewList(nil)
			return errors.Join(getError(list.PushBack("1")), getError(db.Key("q").Adopt(list, object.Never(), object.Always)))
		},
	} {
		runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
			call := startPop(t.Context(), db, "q")

			// None of these writes wakes it.
			require.NoError(t, db.Atomic([]string{"q"}, func(tx *keyspace.Tx) error {
				defer tx.Delete("q")
				return getError(tx.List("q").PushBack("withdrawn"))
			}))
			require.NoError(t, db.Str("q").Set("text"))
			db.Flush()
			require.NoError(t, getError(db.ZSet("q").Add("member", 1)))
			assert.Equal(t, "waiting", call.getOutcome())

			pushValues(t, db, "source", "1")
			require.NoError(t, fill(db))
			assert.Equal(t, "q:1", call.getOutcome(), name)
		})
	}
}

func TestWaitPop_ListAndZSetWaitersShareAKey(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		popMember := func(end object.End) *blockedCall {
			return startCall(func() (string, error) {
				entry, err := db.ZSet("k").WaitPop(t.Context(), end)
				return entry.Member, err
			})
		}
		calls := []*blockedCall{startPop(t.Context(), db, "k"), popMember(object.Back), popMember(object.Front)}
		_, _, err := db.ZSet("k").AddEach(object.Always, object.Scored{Member: "low", Score: 1}, object.Scored{Member: "high", Score: 2})
		require.NoError(t, err)
		assert.Equal(t, []string{"waiting", "high", "low"}, collectOutcomes(calls...))
		pushValues(t, db, "k", "a")
		assert.Equal(t, "k:a", calls[0].getOutcome())
	})
}

func TestWaitPop_EndsWithItsContext(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		assert.ErrorIs(t, getError(db.List("q").WaitPop(ctx, object.Front)), context.DeadlineExceeded)
		assert.Equal(t, time.Minute, time.Since(began))

		pushValues(t, db, "q", "a")
		assert.ErrorIs(t, getError(db.List("q").WaitPop(ctx, object.Front)), context.DeadlineExceeded)
		assert.Equal(t, []string{"a"}, getList(t, db, "q"))
		assert.ErrorIs(t, getError(db.WaitPopLists(t.Context(), object.Front, 0, "q")), object.ErrArgument)
	})
}

func TestWaitPop_CancellationRacingWithAPushLosesNothing(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	for round := range scaleDownIfQuick(2000) {
		ctx, cancel := context.WithCancel(t.Context())
		var received []string
		var all sync.WaitGroup
		all.Go(func() {
			if value, err := db.List("q").WaitPop(ctx, object.Front); err == nil {
				received = append(received, value)
			}
		})
		for round%2 == 0 && db.Stats().Blocked == 0 {
			runtime.Gosched()
		}
		racingCalls := []func(){cancel, func() { pushValues(t, db, "q", "job") }}
		all.Go(racingCalls[round/2%2])
		all.Go(racingCalls[1-round/2%2])
		all.Wait()
		require.Equal(t, []string{"job"}, append(received, getList(t, db, "q")...))
		db.Delete("q")
	}
	assert.Zero(t, db.Stats().Blocked)
}

// A lost wake-up would leave the bubble deadlocked.
func TestWaitMove_PipelineDeliversEachElementOnce(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		const workers, each = 4, 300
		var sent, received [workers][]string
		var all sync.WaitGroup
		for w := range workers {
			all.Go(func() {
				for i := range each {
					sent[w] = append(sent[w], strconv.Itoa(w*each+i))
					pushValues(t, db, "in", sent[w][i])
					runtime.Gosched()
				}
			})
			all.Go(func() {
				for i := range each {
					assert.NoError(t, getError(db.List("in").WaitMove(t.Context(), object.Front, queueKeys[i%2], object.Back)))
				}
			})
			all.Go(func() {
				for range each {
					popped, err := db.WaitPopLists(t.Context(), object.Front, 1, queueKeys[w%2], queueKeys[1-w%2])
					assert.NoError(t, err)
					received[w] = append(received[w], popped.Elements...)
				}
			})
		}
		all.Wait()
		assert.Equal(t, slices.Sorted(slices.Values(slices.Concat(sent[:]...))), slices.Sorted(slices.Values(slices.Concat(received[:]...))))
		assert.Zero(t, db.Len())
	})
}
