package libraries

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertMutualExclusion increments a counter in two steps, under the lock.
func assertMutualExclusion(t *testing.T, lock func() (unlock func() error, err error)) {
	const goroutineCount, incrementCount = 4, 10
	var counter atomic.Int64
	runConcurrently(goroutineCount, func() {
		for range incrementCount {
			unlock, err := lock()
			if !assert.NoError(t, err) {
				return
			}
			value := counter.Load()
			runtime.Gosched()
			counter.Store(value + 1)
			assert.NoError(t, unlock())
		}
	})
	assert.EqualValues(t, goroutineCount*incrementCount, counter.Load())
}

func TestRedsync(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		locks := redsync.New(goredis.NewPool(dial.openGoRedis(t)))
		newMutex := func() *redsync.Mutex {
			return locks.NewMutex("lock", redsync.WithExpiry(time.Hour), redsync.WithTries(100_000), redsync.WithRetryDelay(time.Millisecond))
		}
		owner, other := newMutex(), newMutex()
		require.NoError(t, owner.Lock())
		require.Error(t, other.TryLock())
		isReleased, _ := other.Unlock()
		assert.False(t, isReleased)
		for _, operation := range []func() (bool, error){owner.Extend, owner.Unlock} {
			ok, err := operation()
			require.NoError(t, err)
			assert.True(t, ok)
		}
		_, err := owner.Unlock()
		assert.ErrorIs(t, err, redsync.ErrLockAlreadyExpired)

		assertMutualExclusion(t, func() (func() error, error) {
			mutex := newMutex()
			return func() error { _, err := mutex.Unlock(); return err }, mutex.Lock()
		})
	})
}

func TestRedislock(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		locks, ctx := redislock.New(dial.openGoRedis(t)), t.Context()
		lock, err := locks.ObtainMulti(ctx, []string{"a", "b"}, time.Hour, nil)
		require.NoError(t, err)
		_, err = locks.Obtain(ctx, "b", time.Hour, nil)
		assert.ErrorIs(t, err, redislock.ErrNotObtained)
		require.NoError(t, lock.Refresh(ctx, 3*time.Hour, nil))
		ttl, err := lock.TTL(ctx)
		require.NoError(t, err)
		assert.Greater(t, ttl, 2*time.Hour)
		require.NoError(t, lock.Release(ctx))
		assert.ErrorIs(t, lock.Release(ctx), redislock.ErrLockNotHeld)

		assertMutualExclusion(t, func() (func() error, error) {
			lock, err := locks.Obtain(ctx, "a", time.Hour, &redislock.Options{RetryStrategy: redislock.LinearBackoff(time.Millisecond)})
			return func() error { return lock.Release(ctx) }, err
		})
	})
}

func TestRueidislock(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		newLocker := func() rueidislock.Locker {
			locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
				ClientOption: dial.newRueidisOption(), KeyValidity: time.Hour, TryNextAfter: waitTimeout, KeyMajority: 1, NoLoopTracking: true,
			})
			require.NoError(t, err)
			t.Cleanup(locker.Close)
			return locker
		}
		first, second, ctx := newLocker(), newLocker(), t.Context()
		_, release, err := first.WithContext(ctx, "lock")
		require.NoError(t, err)
		_, _, err = second.TryWithContext(ctx, "lock")
		assert.ErrorIs(t, err, rueidislock.ErrNotLocked)

		// Only an invalidation message wakes a waiter, or notifies an owner that it has lost the lock.
		acquired := make(chan context.Context, 1)
		go func() {
			held, _, err := second.WithContext(ctx, "lock")
			assert.NoError(t, err)
			acquired <- held
		}()
		release()
		held := receiveValue(t, acquired)
		require.NoError(t, held.Err())
		_, release, err = first.ForceWithContext(ctx, "lock")
		require.NoError(t, err)
		receiveValue(t, held.Done())
		release()
	})
}
