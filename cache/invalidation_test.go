package cache_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// waitForSweep needs a synctest bubble.
func waitForSweep() { advanceTime(100 * time.Millisecond) }

// delaySweep keeps the invalidations that follow pending until the bubble's time advances.
func delaySweep[K comparable, V any](c *cache.Keyed[K, V]) {
	c.DeletePrefix("no such key")
	synctest.Wait()
}

// newTaggedCache returns a cache whose values are lists of their tags.
func newTaggedCache(tb testing.TB, db *keyspace.DB, prefix string) *cache.Cache[string] {
	return newKeyed(tb, db, cache.Options[string]{Prefix: prefix, TTL: math.MaxInt64, Tags: func(_, value string) []string { return strings.Fields(value) }})
}

func copyThroughSnapshot(tb testing.TB, db *keyspace.DB) *keyspace.DB {
	var snapshot bytes.Buffer
	_, err := rdb.Save(tb.Context(), &snapshot, db, rdb.SaveOptions{})
	require.NoError(tb, err)
	restored, _, err := rdb.Load(tb.Context(), &snapshot, rdb.LoadOptions{})
	require.NoError(tb, err)
	return restored
}

func TestInvalidation_MatchesAModelAcrossSweepsAndSnapshots(t *testing.T) {
	keys := []string{"", "a", "ab", "a*", "b", "b\xff"}
	tags := []string{"x", "y", "x:y"}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		synctest.Test(t, func(t *testing.T) {
			db, expected := newDB(t, keyspace.Options{MaxBytes: 1 << 20}), map[string]string{}
			c := newTaggedCache(t, db, "p*")
			delaySweep(c)
			for range 100 {
				switch key, tag := keys[random.IntN(len(keys))], tags[random.IntN(len(tags))]; random.IntN(12) {
				case 0:
					c.DeletePrefix(key)
					maps.DeleteFunc(expected, func(other, _ string) bool { return strings.HasPrefix(other, key) })
				case 1, 2:
					require.NoError(t, c.DeleteTag(tag))
					maps.DeleteFunc(expected, func(_, value string) bool { return slices.Contains(strings.Fields(value), tag) })
				case 3:
					waitForSweep()
					require.Equal(t, len(expected), db.Len(), "seed %d", seed)
				case 4:
					db = copyThroughSnapshot(t, db)
					c = newTaggedCache(t, db, "p*")
				case 5, 6:
					require.Equal(t, expected, mustGetEach(t, c, keys...), "seed %d", seed)
				case 7:
					_, isExpected := expected[key]
					require.Equal(t, isExpected, isCached(t, c, key), "seed %d", seed)
				default:
					expected[key] = tag + " " + tags[random.IntN(len(tags))]
					require.NoError(t, c.Set(key, expected[key]))
				}
			}
		})
	}
}

func TestClear_KeepsOtherKeys(t *testing.T) {
	for prefix, expected := range map[string][]string{"p:": {"p:set", "other"}, "": {"set", "other", "unmarked"}} {
		synctest.Test(t, func(t *testing.T) {
			db := newDB(t, keyspace.Options{})
			c := newCache(t, db, loadKeyAsValue, cache.Options[string]{Prefix: prefix, MissTTL: time.Hour})
			mustGetEach(t, c, "loaded", "none")
			_, err := db.Set(prefix + "set").Add("member")
			require.NoError(t, errors.Join(err, db.Str("other").Set("v"), db.Str(prefix+"unmarked").Set("v"), c.Set("large", strings.Repeat("v", 1<<20))))
			delaySweep(c)
			c.Clear()
			assert.Equal(t, prefix == "", isCached(t, c, "unmarked"))
			waitForSweep()
			assert.ElementsMatch(t, expected, db.Keys(keyspace.KeyFilter{}))
			require.NoError(t, db.Validate())
		})
	}
}

func TestDeleteTag_MatchesValuesOfUnknownTagsButNoCachedMiss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{})
		untagged, tagged := newCache(t, db, loadKeyAsValue, cache.Options[string]{MissTTL: time.Hour}), newTaggedCache(t, db, "")
		mustGetEach(t, untagged, "unknown tags", "none")
		require.NoError(t, tagged.Set("no tags", ""))
		assert.ErrorIs(t, untagged.DeleteTag("x"), object.ErrArgument)
		require.NoError(t, tagged.DeleteTag("x"))
		waitForSweep()
		assert.ElementsMatch(t, []string{"none", "no tags"}, db.Keys(keyspace.KeyFilter{}))
	})
}

func TestInvalidation_SupersedesOnlyTheMatchingKeysOfALoad(t *testing.T) {
	for name, invalidate := range map[string]func(*cache.Keyed[int, int]) error{
		"prefix": func(c *cache.Keyed[int, int]) error { c.DeletePrefix("1"); return nil },
		"tag":    func(c *cache.Keyed[int, int]) error { return c.DeleteTag("1") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var s source
				c := newKeyed(t, newDB(t, keyspace.Options{}), intOptions{
					LoadBatch: s.loadBatch, Tags: func(key, _ int) []string { return []string{strconv.Itoa(key)} },
				})
				before := startGetEach(t, c, 1, 2)
				s.version.Add(1)
				require.NoError(t, invalidate(c))
				waitForSweep()
				assert.Equal(t, map[int]int{1: 11, 2: 20}, mustGetEach(t, c, 1, 2))
				synctest.Wait()
				assert.Equal(t, map[int]int{1: 10, 2: 20}, before)
				assert.Equal(t, map[int]int{1: 11, 2: 20}, mustGetEach(t, c, 1, 2))
				assert.Equal(t, [][]int{{1, 2}, {1}}, s.getCalls())
			})
		})
	}
}

func TestClear_WaitsForAWriteThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{})
		c := newKeyed(t, db, cache.Options[string]{Tags: func(string, string) []string { time.Sleep(time.Second); return nil }})
		go func() { assert.NoError(t, c.Set("k", "old")) }()
		synctest.Wait()
		c.Clear()
		advanceTime(2 * time.Second)
		assert.Zero(t, db.Len())
	})
}

func TestInvalidation_SurvivesEvictionAndASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictAny})
		c := newTaggedCache(t, db, "p:")
		require.NoError(t, c.Set("k", "tag"))
		db.Key("p:k").Pin()
		delaySweep(c)
		require.NoError(t, c.DeleteTag("tag"))
		for i := range 10_000 {
			require.NoError(t, db.Str(strconv.Itoa(i)).Set(strings.Repeat("x", 500)))
		}
		restored := copyThroughSnapshot(t, db)
		require.True(t, restored.Key("p:k").Exists())
		assert.False(t, isCached(t, newTaggedCache(t, restored, "p:"), "k"))
	})
}

func TestClear_DeletesAtOnceInAFullKeyspace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{Evict: keyspace.EvictNone})
		c := newTaggedCache(t, db, "p:")
		delaySweep(c)
		require.NoError(t, errors.Join(c.Set("k", "v"), db.Str("filler").Set(strings.Repeat("x", 1<<20)), db.SetMaxBytes(keyspace.MinBytes)))
		c.Clear()
		assert.Equal(t, []string{"filler"}, db.Keys(keyspace.KeyFilter{}))
	})
}

func TestInvalidation_LeavesNoMemoryBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newTaggedCache(t, newDB(t, keyspace.Options{MaxBytes: 4 << 20}), "p:")
		invalidateMany := func(start int) int64 {
			for i := start; i < start+5000; i++ {
				name := strconv.Itoa(i)
				require.NoError(t, errors.Join(c.Set(name, name), c.DeleteTag(name)))
				c.DeletePrefix(name)
			}
			waitForSweep()
			return heaptest.Live()
		}
		before := invalidateMany(10_000)
		assert.Less(t, invalidateMany(20_000)-before, int64(128<<10))
		runtime.KeepAlive(c)
	})
}

func TestCache_KeepsNoDBAliveAfterALoadAndASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newDB(t, keyspace.Options{})
		c := newCache(t, db, loadKeyAsValue, cache.Options[string]{})
		mustGet(t, c, "k")
		c.Clear()
		pointer := weak.Make(db)
		waitForSweep()
		runtime.GC()
		assert.Nil(t, pointer.Value())
	})
}

// A writer changes the source and then invalidates, as a service would.
func TestInvalidation_NoReadIsOlderThanTheLastOne(t *testing.T) {
	var sourceVersion, invalidatedVersion atomic.Int64
	c := newKeyed(t, newDB(t, keyspace.Options{MaxBytes: 1 << 20}), cache.KeyedOptions[int, int64]{
		RefreshAfter: time.Millisecond,
		Tags:         func(int, int64) []string { return []string{"tag"} },
		Load: func(context.Context, int) (int64, bool, error) {
			defer runtime.Gosched()
			return sourceVersion.Load(), true, nil
		},
	})
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			for i := range 4000 {
				minVersion := invalidatedVersion.Load()
				value, _, err := c.Get(t.Context(), i%3)
				if !assert.NoError(t, err) || !assert.GreaterOrEqual(t, value, minVersion) {
					return
				}
				if i%5 == 0 {
					version := sourceVersion.Add(1)
					if i%2 == 0 {
						c.Clear()
					} else {
						assert.NoError(t, c.DeleteTag("tag"))
					}
					invalidatedVersion.Store(version)
				}
			}
		})
	}
	callers.Wait()
}
