package cache_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
)

// A refreshFixture is a cache in which key 1 has the stale value 10, and its source has 11.
type refreshFixture struct {
	*cache.Keyed[int, int]
	source
	t  *testing.T
	db *keyspace.DB
}

func runWithStaleValue(t *testing.T, options intOptions, test func(*testing.T, *refreshFixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &refreshFixture{t: t, db: newDB(t, keyspace.Options{})}
		options.Load, options.RefreshAfter, options.TTL = f.load, time.Minute, time.Hour
		f.Keyed = newKeyed(t, f.db, options)
		require.NoError(t, f.Set(1, 10))
		f.version.Store(1)
		time.Sleep(time.Minute - time.Millisecond)
		require.Equal(t, 10, f.get(1))
		require.Empty(t, f.getCalls())
		time.Sleep(time.Millisecond)
		test(t, f)
		advanceTime(time.Hour)
	})
}

func (f *refreshFixture) get(key int) int {
	value, _, err := f.Get(f.t.Context(), key)
	assert.NoError(f.t, err)
	synctest.Wait()
	return value
}

func TestRefreshAfter_ReturnsTheOldValueAndReloadsOnce(t *testing.T) {
	for _, sliding := range []bool{false, true} {
		runWithStaleValue(t, intOptions{Sliding: sliding}, func(t *testing.T, f *refreshFixture) {
			_, _, err := f.Peek(1)
			require.NoError(t, err)
			advanceTime(time.Second)
			require.Empty(t, f.getCalls())
			for range 10 {
				assert.Equal(t, 10, f.get(1))
				advanceTime(sourceLatency / 10)
			}
			ttl, _ := f.db.Key("1").TTL()
			assert.Equal(t, time.Hour, ttl)
			assert.Equal(t, 11, f.get(1))
			assert.Equal(t, cache.Stats{Hits: 12, Loads: 1, Refreshes: 1}, f.Stats())
		})
	}
}

func TestRefreshAfter_FailureKeepsTheOldValueUntilItsTTL(t *testing.T) {
	runWithStaleValue(t, intOptions{}, func(t *testing.T, f *refreshFixture) {
		f.isDown.Store(true)
		for range 59 {
			assert.Equal(t, 10, f.get(1))
			advanceTime(time.Minute)
		}
		assert.Equal(t, cache.Stats{Hits: 60, Loads: 59, Failures: 59, Refreshes: 59, RefreshFailures: 59}, f.Stats())
		assert.Zero(t, f.db.Len())
	})
}

func TestRefreshAfter_IsSupersededByAWriteOrAnInvalidation(t *testing.T) {
	tagAll := func(int, int) []string { return []string{"tag"} }
	for name, test := range map[string]struct {
		change   func(*refreshFixture) error
		expected map[int]int
	}{
		"set":    {func(f *refreshFixture) error { return f.Set(1, 7) }, map[int]int{1: 7}},
		"delete": {func(f *refreshFixture) error { return f.Delete(1) }, nil},
		"flush":  {func(f *refreshFixture) error { f.db.Flush(); return nil }, nil},
		"clear":  {func(f *refreshFixture) error { f.Clear(); return nil }, nil},
		"tag":    {func(f *refreshFixture) error { return f.DeleteTag("tag") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			runWithStaleValue(t, intOptions{Tags: tagAll}, func(t *testing.T, f *refreshFixture) {
				f.get(1)
				require.NoError(t, test.change(f))
				advanceTime(sourceLatency)
				value, found, err := f.Peek(1)
				require.NoError(t, err)
				assert.Equal(t, test.expected != nil, found)
				assert.Equal(t, test.expected[1], value)
				assert.EqualValues(t, 1, f.Stats().Superseded)
			})
		})
	}
}

func TestRefreshAfter_RemovesAValueThatTheSourceHasLost(t *testing.T) {
	for missTTL, expectedKeyCount := range map[time.Duration]int{0: 0, time.Hour: 1} {
		runWithStaleValue(t, intOptions{MissTTL: missTTL}, func(t *testing.T, f *refreshFixture) {
			require.NoError(t, f.db.Str("-1").Set("5")) // of unknown age
			assert.Equal(t, 5, f.get(-1))
			advanceTime(sourceLatency)
			_, found, err := f.Peek(-1)
			require.NoError(t, err)
			assert.False(t, found)
			assert.Equal(t, expectedKeyCount, f.db.Exists("-1"))
		})
	}
}

func TestRefreshAfter_IsJoinedByAMissAfterExpiry(t *testing.T) {
	runWithStaleValue(t, intOptions{}, func(t *testing.T, f *refreshFixture) {
		time.Sleep(time.Hour - time.Minute - sourceLatency/2)
		assert.Equal(t, 10, f.get(1))
		time.Sleep(sourceLatency * 3 / 4)
		assert.Equal(t, []int{11, 11}, []int{f.get(1), f.get(1)})
		assert.Len(t, f.getCalls(), 1)
	})
}

func TestRefreshAfter_BoundsConcurrencyAndTheQueue(t *testing.T) {
	runWithStaleValue(t, intOptions{RefreshConcurrency: 3}, func(t *testing.T, f *refreshFixture) {
		keys := newSequence(5000)
		for _, key := range keys {
			require.NoError(t, f.Set(key, 0))
		}
		time.Sleep(time.Minute)
		mustGetEach(t, f.Keyed, keys...)
		require.NoError(t, f.Set(9, 7)) // while it is queued
		advanceTime(30 * time.Minute)
		assert.EqualValues(t, 4095, f.Stats().Refreshes)
		assert.Equal(t, 3, f.maxRunning)
		assert.Equal(t, map[int]int{8: 81, 9: 7, 4999: 0}, mustGetEach(t, f.Keyed, 8, 9, 4999))
	})
}

func TestRefreshAfter_ReloadsABatchInOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{LoadBatch: s.loadBatch, RefreshAfter: time.Minute, MissTTL: time.Hour})
		mustGetEach(t, c, 1, 2, -1)
		s.version.Add(1)
		time.Sleep(time.Minute)
		assert.Equal(t, map[int]int{1: 10, 2: 20}, mustGetEach(t, c, 1, 2, -1, 1))
		advanceTime(sourceLatency)
		assert.Equal(t, map[int]int{1: 11, 2: 21}, mustGetEach(t, c, 1, 2))
		assert.Equal(t, [][]int{{1, 2, -1}, {1, 2}}, s.getCalls())
	})
}

func TestRefreshAfter_ContinuesAfterAPanicAGoexitAndATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type traceKey struct{}
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{
			RefreshAfter: time.Minute, RefreshConcurrency: 1, TTL: time.Hour,
			Load: func(ctx context.Context, key int) (int, bool, error) {
				switch key {
				case 0:
					panic("loader")
				case 1:
					runtime.Goexit()
				case 2:
					time.Sleep(time.Hour)
				}
				return ctx.Value(traceKey{}).(int), true, ctx.Err()
			},
		})
		keys := newSequence(4)
		for _, key := range keys {
			require.NoError(t, c.Set(key, 0))
		}
		time.Sleep(time.Minute)
		ctx, cancel := context.WithCancel(context.WithValue(t.Context(), traceKey{}, 7))
		_, err := c.GetEach(ctx, keys)
		require.NoError(t, err)
		cancel()
		advanceTime(cache.DefaultLoadTimeout)
		assert.Equal(t, cache.Stats{Hits: 4, Loads: 4, Failures: 3, Refreshes: 4, RefreshFailures: 3}, c.Stats())
		assert.Equal(t, map[int]int{3: 7}, mustGetEach(t, c, 3))
		advanceTime(time.Hour)
	})
}

func TestRefreshAfter_ReloadsAString(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{})
		c := newCache(t, db, loadKeyAsValue, cache.Options[string]{RefreshAfter: time.Minute})
		require.NoError(t, c.Set("set", "old"))
		require.NoError(t, db.Str("plain").Set("old"))
		time.Sleep(time.Minute)
		for _, key := range []string{"set", "plain"} {
			assert.Equal(t, "old", mustGet(t, c, key))
			synctest.Wait()
			assert.Equal(t, key, mustGet(t, c, key))
		}
		synctest.Wait()
		assert.Equal(t, cache.Stats{Hits: 4, Loads: 2, Refreshes: 2}, c.Stats())
	})
}

func TestRefreshAfter_BacksOffAfterAFailure(t *testing.T) {
	runWithStaleValue(t, intOptions{}, func(t *testing.T, f *refreshFixture) {
		f.isDown.Store(true)
		for range 600 {
			require.Equal(t, 10, f.get(1))
			advanceTime(time.Second / 2)
		}
		// In 300 s: five backoffs of up to 16 s, and then one every 15 to 30 s.
		assert.GreaterOrEqual(t, f.Stats().Refreshes, int64(13))
		assert.LessOrEqual(t, f.Stats().Refreshes, int64(24))

		advanceTime(time.Minute)
		f.isDown.Store(false)
		f.get(1)
		advanceTime(sourceLatency)
		require.Equal(t, 11, f.get(1))

		f.isDown.Store(true)
		advanceTime(time.Minute)
		failureCount := f.Stats().RefreshFailures
		for range 2 { // the success has reset the backoff to 1 s
			f.get(1)
			advanceTime(sourceLatency + time.Second)
		}
		assert.Equal(t, failureCount+2, f.Stats().RefreshFailures)
	})
}
