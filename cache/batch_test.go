package cache_test

import (
	"context"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
)

const sourceLatency = time.Second

// A source has a value for each key that is not negative: ten times the key, plus the
// version at the start of the load.
type source struct {
	version atomic.Int64
	isDown  atomic.Bool

	mu                       sync.Mutex
	calls                    [][]int
	runningCount, maxRunning int
}

func (s *source) loadBatch(_ context.Context, keys []int) (map[int]int, error) {
	values := map[int]int{}
	for _, key := range keys {
		if key >= 0 {
			values[key] = 10*key + int(s.version.Load())
		}
	}
	s.mu.Lock()
	s.calls = append(s.calls, keys)
	s.runningCount++
	s.maxRunning = max(s.maxRunning, s.runningCount)
	s.mu.Unlock()
	time.Sleep(sourceLatency)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runningCount--; s.isDown.Load() {
		return values, io.EOF
	}
	return values, nil
}

func (s *source) load(ctx context.Context, key int) (int, bool, error) {
	values, err := s.loadBatch(ctx, []int{key})
	value, found := values[key]
	return value, found, err
}

func (s *source) getCalls() [][]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

type intOptions = cache.KeyedOptions[int, int]

func mustGetEach[K comparable, V any](tb testing.TB, c *cache.Keyed[K, V], keys ...K) map[K]V {
	values, err := c.GetEach(tb.Context(), keys)
	assert.NoError(tb, err)
	return values
}

// startGetEach returns a map that gets the result, once the call has ended or waits.
func startGetEach(t *testing.T, c *cache.Keyed[int, int], keys ...int) map[int]int {
	result := map[int]int{}
	go func() { maps.Copy(result, mustGetEach(t, c, keys...)) }()
	synctest.Wait()
	return result
}

func advanceTime(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func newSequence(length int) []int {
	keys := make([]int, length)
	for i := range keys {
		keys[i] = i
	}
	return keys
}

func TestGetEach_LoadsAllMissesInOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{LoadBatch: s.loadBatch, MissTTL: time.Minute})
		require.NoError(t, c.Set(2, 7))
		for range 2 {
			assert.Equal(t, map[int]int{1: 10, 2: 7, 3: 30}, mustGetEach(t, c, 3, 1, 2, -1, 3))
		}
		assert.Empty(t, mustGetEach(t, c))
		assert.Equal(t, [][]int{{3, 1, -1}}, s.getCalls())
		assert.Equal(t, cache.Stats{Hits: 6, Misses: 4, Loads: 1}, c.Stats())

		time.Sleep(time.Minute)
		mustGetEach(t, c, 1, -1)
		assert.Equal(t, []int{-1}, s.getCalls()[1])
		assert.Len(t, mustGetEach(t, c, newSequence(5000)...), 5000)
		assert.Len(t, s.getCalls(), 3)
	})
}

func TestGetEach_SharesLoadsWithOtherCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{Load: s.load, LoadBatch: s.loadBatch})
		get := func(key int) {
			value, _, err := c.Get(t.Context(), key)
			assert.NoError(t, err)
			assert.Equal(t, 10*key, value)
		}
		go get(1)
		synctest.Wait()
		first, second, third := startGetEach(t, c, 1, 2, 3), startGetEach(t, c, 4, 3, 1), startGetEach(t, c, 2, 4)
		get(3)
		synctest.Wait()
		assert.Equal(t, []map[int]int{{1: 10, 2: 20, 3: 30}, {1: 10, 3: 30, 4: 40}, {2: 20, 4: 40}}, []map[int]int{first, second, third})
		assert.Equal(t, [][]int{{1}, {2, 3}, {4}}, s.getCalls())
	})
}

func TestGetEach_WriteOrDeleteSupersedesOnlyItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		db := newDB(t, keyspace.Options{})
		c := newKeyed(t, db, intOptions{LoadBatch: s.loadBatch, MissTTL: time.Hour})
		before := startGetEach(t, c, 1, 2, 3, -1)
		s.version.Add(1)
		require.NoError(t, c.Set(1, 7))
		require.NoError(t, c.Set(-1, 8))
		db.Key("2").Delete()
		after := startGetEach(t, c, 1, 2, 3, -1)
		advanceTime(sourceLatency)
		assert.Equal(t, map[int]int{1: 10, 2: 20, 3: 30}, before)
		assert.Equal(t, map[int]int{1: 7, 2: 21, 3: 30, -1: 8}, after)
		assert.Equal(t, after, mustGetEach(t, c, 1, 2, 3, -1))
		assert.EqualValues(t, 3, c.Stats().Superseded)
	})
}

func TestGetEach_LoadOutlivesItsFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{LoadBatch: func(ctx context.Context, keys []int) (map[int]int, error) {
			values, _ := s.loadBatch(ctx, keys)
			return values, ctx.Err()
		}})
		ctx, cancel := context.WithTimeout(t.Context(), sourceLatency/2)
		defer cancel()
		go func() {
			_, err := c.GetEach(ctx, []int{1, 2})
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}()
		synctest.Wait()
		assert.Equal(t, map[int]int{2: 20}, mustGetEach(t, c, 2))
		assert.Equal(t, map[int]int{1: 10}, mustGetEach(t, c, 1))
		assert.Len(t, s.getCalls(), 1)
	})
}

func TestGetEach_CachesNothingOfAFailedLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		s.isDown.Store(true)
		for _, options := range []intOptions{{LoadBatch: s.loadBatch}, {Load: s.load}} {
			db := newDB(t, keyspace.Options{})
			options.MissTTL = time.Hour
			values, err := newKeyed(t, db, options).GetEach(t.Context(), []int{1, 2, -1})
			assert.ErrorIs(t, err, io.EOF)
			assert.Nil(t, values)
			synctest.Wait()
			assert.Zero(t, db.Len())
		}
	})
}

func TestGetEach_IsolatesTheLoadersKeysAndResult(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newKeyed(t, db, intOptions{LoadBatch: func(_ context.Context, keys []int) (map[int]int, error) {
		clear(keys)
		return map[int]int{1: 10, 2: 20, 9: 90}, nil
	}})
	keys := []int{2, 1}
	assert.Equal(t, map[int]int{1: 10, 2: 20}, mustGetEach(t, c, keys...))
	assert.Equal(t, []int{2, 1}, keys)
	assert.Equal(t, 2, db.Len())
}

func TestGetEach_CachesTheOtherKeysIfOneDoesNotEncode(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	c := newKeyed(t, db, cache.KeyedOptions[int, float64]{LoadBatch: func(context.Context, []int) (map[int]float64, error) {
		return map[int]float64{1: math.NaN(), 2: 2}, nil
	}})
	_, err := c.GetEach(t.Context(), []int{1, 2})
	assert.ErrorContains(t, err, `cache: encoding key "1"`)
	assert.Equal(t, []string{"2"}, db.Keys(keyspace.KeyFilter{}))
}

func TestGetEach_CallsLoadInParallelWithoutABatchLoader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{Load: s.load})
		assert.Len(t, mustGetEach(t, c, append(newSequence(50), -1, 7)...), 50)
		assert.Len(t, s.getCalls(), 51)
		assert.Equal(t, 16, s.maxRunning)
	})
}

func TestGetEach_ReportsAKeyOfAnotherType(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		for _, options := range []intOptions{{}, {LoadBatch: s.loadBatch}, {Load: s.load}} {
			db := newDB(t, keyspace.Options{})
			_, err := db.Set("2").Add("member")
			require.NoError(t, err)
			_, err = newKeyed(t, db, options).GetEach(t.Context(), []int{1, 2})
			assert.ErrorIs(t, err, keyspace.ErrWrongType)
		}
		advanceTime(sourceLatency)
	})
}

func TestGetEach_TreatsHitsAsGetDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, large := newDB(t, keyspace.Options{}), strings.Repeat("v", 100_000)
		c := newCache(t, db, loadKeyAsValue, cache.Options[string]{Codec: overwritingCodec{}, Sliding: true, TTL: time.Minute})
		require.NoError(t, c.Set("large", large))
		require.NoError(t, db.Str("undecodable").Set("\xff\x00mc?"))
		for range 3 {
			assert.Equal(t, map[string]string{"large": large, "undecodable": "undecodable"}, mustGetEach(t, c, "large", "undecodable"))
			time.Sleep(59 * time.Second)
		}
		assert.Equal(t, cache.Stats{Hits: 5, Misses: 1, Loads: 1, DecodeFailures: 1}, c.Stats())
	})
}

func TestGetEach_ConcurrentCallersLoadEachKeyOnce(t *testing.T) {
	var loadCounts [4000]atomic.Int64
	c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{LoadBatch: func(_ context.Context, keys []int) (map[int]int, error) {
		values := map[int]int{}
		for _, key := range keys {
			assert.EqualValues(t, 1, loadCounts[key].Add(1))
			values[key] = key
		}
		return values, nil
	}})
	var callers sync.WaitGroup
	for seed := range uint64(8) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for start := 0; start < len(loadCounts)-20; start += 5 {
				keys := []int{start + random.IntN(20), start + random.IntN(20), start + random.IntN(20)}
				value, _, err := c.Get(t.Context(), start)
				assert.NoError(t, err)
				assert.Equal(t, start, value)
				assert.Equal(t, map[int]int{keys[0]: keys[0], keys[1]: keys[1], keys[2]: keys[2]}, mustGetEach(t, c, keys...))
			}
		})
	}
	callers.Wait()
}

func TestLoadInline_SharesLoadsAndReleasesTheOtherWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s source
		c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{
			LoadInline: true, LoadTimeout: 2 * sourceLatency, LoadBatch: s.loadBatch,
			Load: func(_ context.Context, key int) (int, bool, error) {
				time.Sleep(time.Duration(key) * time.Second)
				runtime.Goexit()
				return 0, false, nil
			},
		})
		first := startGetEach(t, c, 7, 8)
		require.NoError(t, c.Delete(7))
		assert.Equal(t, map[int]int{8: 80}, mustGetEach(t, c, 8))
		synctest.Wait()
		assert.Equal(t, map[int]int{7: 70, 8: 80}, first)
		assert.Equal(t, cache.Stats{Misses: 3, Loads: 1, Superseded: 1}, c.Stats())

		for key, expected := range map[int]error{1: cache.ErrGoexit, 3: context.DeadlineExceeded} {
			go func() {
				_, _, _ = c.Get(t.Context(), key)
				t.Error("the loader did not run on this goroutine")
			}()
			synctest.Wait()
			_, _, err := c.Get(t.Context(), key)
			assert.ErrorIs(t, err, expected)
		}
		advanceTime(time.Minute)
	})
}
