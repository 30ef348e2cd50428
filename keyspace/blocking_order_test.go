package keyspace_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
)

func TestWaitPop_ServesTheFirstCallerAfterAnAtomic(t *testing.T) {
	startWatchdog(t)
	for range 20 { // the second caller races with the end of the Atomic
		runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			first := startPop(ctx, db, "jobs")
			var second *blockedCall
			assert.NoError(t, db.Atomic([]string{"jobs"}, func(tx *keyspace.Tx) error {
				second = startPop(ctx, db, "jobs")
				return getError(tx.List("jobs").PushBack("job"))
			}))
			assert.Equal(t, []string{"jobs:job", "waiting"}, collectOutcomes(first, second))
		})
	}
}

func TestPushBack_DoesNotWaitForTheOtherKeyOfAWaiter(t *testing.T) {
	startWatchdog(t)
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		waiter := startPop(ctx, db, "high", "low")
		release := lockKeys(t, db, "low")
		hasPushed := runUntilBlocked(func() { pushValues(t, db, "high", "job") })
		assert.True(t, hasPushed(), "PushBack on high waits for an Atomic on low")
		release()
		assert.Equal(t, "high:job", waiter.getOutcome())
	})
}

func TestWaitPop_ObservesItsContextWhileTheKeyIsLocked(t *testing.T) {
	startWatchdog(t)
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		pushValues(t, db, "low", "job")
		release := lockKeys(t, db, "low")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		single, multiple, move := startPop(ctx, db, "low"), startPop(ctx, db, "high", "low"), startMove(ctx, db, "low", "done")
		time.Sleep(2 * time.Second)
		for name, call := range map[string]*blockedCall{"one key": single, "two keys": multiple, "WaitMove": move} {
			if assert.True(t, call.finished(), "%s: blocked past the context's deadline", name) {
				assert.ErrorIs(t, call.err, context.DeadlineExceeded, name)
			}
		}
		release()
		assert.Equal(t, []string{"job"}, getList(t, db, "low"))
	})
}

// BenchmarkScaling in package bench measures the cost of these pushes.
func TestPushBack_ServesOneOfManyBlockedCallersInOrder(t *testing.T) {
	startWatchdog(t)
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		calls := make([]*blockedCall, scaleDownIfQuick(2000))
		for i := range calls {
			calls[i] = startPop(ctx, db, "jobs")
		}
		for i, call := range calls {
			pushValues(t, db, "jobs", strconv.Itoa(i))
			if !assert.Equal(t, "jobs:"+strconv.Itoa(i), call.getOutcome()) || !assert.EqualValues(t, len(calls)-i-1, db.Stats().Blocked) {
				return
			}
		}
	})
}
