package cache_test

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A loadFixture is a cache of the key "k", whose loads block until the test finishes them.
type loadFixture struct {
	*cache.Cache[string]
	t     *testing.T
	db    *keyspace.DB
	loads []pendingLoad
}

type pendingLoad struct {
	ctx context.Context
	end chan func() (string, error)
}

type getResult struct {
	value string
	err   error
	done  bool
}

func runWithFixture(t *testing.T, test func(*testing.T, *loadFixture)) {
	synctest.Test(t, func(t *testing.T) { test(t, newLoadFixture(t, newDB(t, keyspace.Options{}), 0)) })
}

func newLoadFixture(t *testing.T, db *keyspace.DB, loadTimeout time.Duration) *loadFixture {
	f := &loadFixture{t: t, db: db}
	f.Cache = newCache(t, db, func(ctx context.Context, _ string) (string, bool, error) {
		l := pendingLoad{ctx, make(chan func() (string, error))}
		f.loads = append(f.loads, l)
		value, err := (<-l.end)()
		return value, true, err
	}, cache.Options[string]{Prefix: "p:", LoadTimeout: loadTimeout})
	return f
}

// startGetWith starts a Get, and returns once that has ended or waits.
func (f *loadFixture) startGetWith(ctx context.Context) *getResult {
	result := new(getResult)
	go func() {
		result.value, _, result.err = f.Get(ctx, "k")
		result.done = true
	}()
	synctest.Wait()
	return result
}

func (f *loadFixture) startGet() *getResult { return f.startGetWith(f.t.Context()) }

// startAndCancelGet starts a Get and cancels it.
func (f *loadFixture) startAndCancelGet() {
	ctx, cancel := context.WithCancel(f.t.Context())
	result := f.startGetWith(ctx)
	cancel()
	synctest.Wait()
	require.Equal(f.t, &getResult{err: context.Canceled, done: true}, result)
}

func (l pendingLoad) finishWith(end func() (string, error)) {
	l.end <- end
	synctest.Wait()
}

func (l pendingLoad) returnValue(value string) {
	l.finishWith(func() (string, error) { return value, nil })
}

func receiveResult(value string) *getResult { return &getResult{value: value, done: true} }

func TestGet_LoadsOnceWithNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newLoadFixture(t, newDB(t, keyspace.Options{}), math.MaxInt64)
		var callers []*getResult
		for range 20 {
			callers = append(callers, f.startGet())
			time.Sleep(time.Hour)
		}
		assert.False(t, isCached(t, f.Cache, "k"))
		f.loads[0].returnValue("v")
		for _, result := range append(callers, f.startGet()) {
			assert.Equal(t, receiveResult("v"), result)
		}
		assert.Equal(t, cache.Stats{Hits: 1, Misses: 20, Loads: 1}, f.Stats())
		assert.Error(t, f.loads[0].ctx.Err(), "the loader's context is released")
	})
}

func TestGet_LoadOutlivesItsFirstCaller(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		type traceKey struct{}
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), traceKey{}, 7), time.Second)
		defer cancel()
		first, second := f.startGetWith(ctx), f.startGet()
		time.Sleep(cache.DefaultLoadTimeout / 2)
		synctest.Wait()
		assert.ErrorIs(t, first.err, context.DeadlineExceeded)
		assert.NoError(t, f.loads[0].ctx.Err())
		assert.Equal(t, 7, f.loads[0].ctx.Value(traceKey{}))
		f.loads[0].returnValue("v")
		assert.Equal(t, receiveResult("v"), second)

		assert.Equal(t, receiveResult("v"), f.startGetWith(ctx), "a hit ignores the context")
		require.NoError(t, f.Delete("k"))
		assert.ErrorIs(t, f.startGetWith(ctx).err, context.DeadlineExceeded)
		assert.Len(t, f.loads, 1, "nothing is loaded for a caller that has left")
	})
}

func TestGet_CancelsALoadWithNoWaiterAndStartsAnother(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		f.startAndCancelGet()
		require.ErrorIs(t, f.loads[0].ctx.Err(), context.Canceled)
		later := f.startGet()
		f.loads[0].finishWith(func() (string, error) { return "", context.Canceled })
		f.loads[1].returnValue("v")
		assert.Equal(t, receiveResult("v"), later)
		assert.True(t, isCached(t, f.Cache, "k"))
	})
}

func TestGet_CachesACancelledLoadThatSucceeds(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		f.startAndCancelGet()
		f.startAndCancelGet()
		f.loads[0].returnValue("first")
		f.loads[1].returnValue("second")
		assert.Equal(t, receiveResult("first"), f.startGet())
	})
}

func TestGet_FailedLoadReleasesWaitersAndCachesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		end      func() (string, error)
		expected error
		panics   bool
	}{
		"error":  {func() (string, error) { return "half", io.EOF }, io.EOF, false},
		"panic":  {func() (string, error) { panic(io.EOF) }, io.EOF, true},
		"Goexit": {func() (string, error) { runtime.Goexit(); return "", nil }, cache.ErrGoexit, false},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *loadFixture) {
				callers := []*getResult{f.startGet(), f.startGet()}
				f.loads[0].finishWith(test.end)
				for _, result := range callers {
					assert.ErrorIs(t, result.err, test.expected)
					assert.ErrorContains(t, result.err, `cache: loading key "k"`)
					assert.Empty(t, result.value)
					p, panicked := errors.AsType[*cache.PanicError](result.err)
					if assert.Equal(t, test.panics, panicked) && panicked {
						assert.Contains(t, string(p.Stack), "load_test.go")
					}
				}
				assert.Zero(t, f.db.Len())
				assert.Equal(t, cache.Stats{Misses: 2, Loads: 1, Failures: 1}, f.Stats())
				again := f.startGet()
				f.loads[1].returnValue("v")
				assert.Equal(t, receiveResult("v"), again)
			})
		})
	}
}

func TestGet_DeleteSupersedesALoad(t *testing.T) {
	for name, remove := range map[string]func(*loadFixture){
		"cache":         func(f *loadFixture) { require.NoError(f.t, f.Delete("k")) },
		"keyspace":      func(f *loadFixture) { f.db.Key("p:k").Delete() },
		"several keys":  func(f *loadFixture) { f.db.Delete("other", "p:k") },
		"another cache": func(f *loadFixture) { require.NoError(f.t, newLoadFixture(f.t, f.db, 0).Delete("k")) },
		"expire":        func(f *loadFixture) { f.db.Key("p:k").Expire(0) },
		"take":          func(f *loadFixture) { _, _, _ = f.db.Str("p:k").Take() },
		"flush":         func(f *loadFixture) { f.db.Flush() },
		"clear":         func(f *loadFixture) { f.Clear(); waitForSweep() },
		"prefix":        func(f *loadFixture) { newLoadFixture(f.t, f.db, 0).DeletePrefix("k"); waitForSweep() },
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *loadFixture) {
				callers := []*getResult{f.startGet(), f.startGet()}
				remove(f)
				f.loads[0].returnValue("old")
				assert.Equal(t, []*getResult{receiveResult("old"), receiveResult("old")}, callers)
				assert.Zero(t, f.db.Len())
				assert.EqualValues(t, 1, f.Stats().Superseded)
			})
			runWithFixture(t, func(t *testing.T, f *loadFixture) {
				before := f.startGet()
				remove(f)
				after := f.startGet()
				f.loads[0].returnValue("old")
				f.loads[1].returnValue("new")
				assert.Equal(t, []*getResult{receiveResult("old"), receiveResult("new"), receiveResult("new")}, []*getResult{before, after, f.startGet()})
			})
		})
	}
}

func TestGet_WriteSupersedesALoad(t *testing.T) {
	for name, write := range map[string]func(*loadFixture) error{
		"cache":    func(f *loadFixture) error { return f.Set("k", "new") },
		"keyspace": func(f *loadFixture) error { return f.db.Str("p:k").Set("new") },
	} {
		for _, loadErr := range []error{nil, io.EOF} {
			t.Run(name, func(t *testing.T) {
				runWithFixture(t, func(t *testing.T, f *loadFixture) {
					before := f.startGet()
					require.NoError(t, write(f))
					assert.Equal(t, receiveResult("new"), f.startGet())
					f.loads[0].finishWith(func() (string, error) { return "old", loadErr })
					assert.ErrorIs(t, before.err, loadErr)
					assert.Equal(t, receiveResult("new"), f.startGet())
				})
			})
		}
	}
}

func TestGet_WriteOfAnotherTypeSupersedesALoad(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		result := f.startGet()
		_, err := f.db.Set("other").Add("x")
		require.NoError(t, errors.Join(err, f.db.Key("other").Rename("p:k")))
		f.loads[0].returnValue("v")
		assert.Equal(t, receiveResult("v"), result)
		assert.Equal(t, object.TypeSet, f.db.Key("p:k").Type())
	})
}

func TestGet_StoresTheFirstResultOfTwoCaches(t *testing.T) {
	runWithFixture(t, func(t *testing.T, a *loadFixture) {
		b := newLoadFixture(t, a.db, 0)
		callers := []*getResult{a.startGet(), b.startGet(), a.startGet(), b.startGet()}
		a.loads[0].returnValue("a")
		b.loads[0].returnValue("b")
		assert.Equal(t, []*getResult{receiveResult("a"), receiveResult("b"), receiveResult("a"), receiveResult("b")}, callers)
		assert.Equal(t, receiveResult("a"), b.startGet())
	})
}

func TestGet_LoadsOnceInAFullKeyspace(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		require.NoError(t, f.db.Str("filler").Set(string(make([]byte, 1<<20))))
		require.NoError(t, f.db.SetMaxBytes(keyspace.MinBytes))
		callers := []*getResult{f.startGet(), f.startGet()}
		require.NoError(t, f.Delete("k"))
		callers = append(callers, f.startGet())
		f.loads[0].returnValue("old")
		f.loads[1].returnValue("new")
		assert.Equal(t, []*getResult{receiveResult("old"), receiveResult("old"), receiveResult("new")}, callers)
		assert.Equal(t, cache.Stats{Misses: 3, Loads: 2, Superseded: 1, Refused: 1}, f.Stats())
	})
}

func TestGet_ReturnsACopyToEachWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		original := []byte{0}
		c := newCache(t, newDB(t, keyspace.Options{}), func(context.Context, string) ([]byte, bool, error) {
			time.Sleep(time.Second)
			return original, true, nil
		}, cache.Options[[]byte]{})
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				value, _, err := c.Get(t.Context(), "k")
				assert.NoError(t, err)
				value[0]++
				assert.Equal(t, []byte{1}, value)
			})
		}
		callers.Wait()
		assert.Equal(t, []byte{0}, original)
		assert.Equal(t, []byte{0}, mustGet(t, c, "k"))
	})
}

func TestGet_ConcurrentCallersLoadEachKeyOnce(t *testing.T) {
	const keys = 5000
	c := newCache(t, newDB(t, keyspace.Options{}), loadKeyAsValue, cache.Options[string]{})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range keys {
				value, _, err := c.Get(t.Context(), strconv.Itoa(i))
				assert.NoError(t, err)
				assert.Equal(t, strconv.Itoa(i), value)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, keys, c.Stats().Loads)
}

// A writer changes the source and then deletes the key, as a service would.
func TestGet_IsNeverOlderThanTheLastInvalidation(t *testing.T) {
	var source, invalidated atomic.Int64
	db := newDB(t, keyspace.Options{})
	c := newCache(t, db, func(context.Context, string) (int64, bool, error) {
		defer runtime.Gosched()
		return source.Load(), true, nil
	}, cache.Options[int64]{Sliding: true})
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			for i := range 10_000 {
				minVersion := invalidated.Load()
				value, _, err := c.Get(t.Context(), "k")
				if !assert.NoError(t, err) || !assert.GreaterOrEqual(t, value, minVersion) {
					return
				}
				if i%3 == 0 {
					version := source.Add(1)
					db.Key("k").Delete()
					invalidated.Store(version)
				}
			}
		})
	}
	callers.Wait()
	assert.Equal(t, source.Load(), mustGet(t, c, "k"))
}

func TestGet_TimesOutABlockedLoad(t *testing.T) {
	for name, block := range map[string]func(context.Context){
		"until its context ends": func(ctx context.Context) { <-ctx.Done() },
		"ignoring its context":   func(context.Context) { time.Sleep(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var loadCount, successCount atomic.Int64
				c := newCache(t, newDB(t, keyspace.Options{}), func(ctx context.Context, _ string) (string, bool, error) {
					if loadCount.Add(1) > 1 {
						return "v", true, nil
					}
					block(ctx)
					return "", false, ctx.Err()
				}, cache.Options[string]{TTL: 2 * time.Hour})
				for range 3600 {
					go func() {
						_, _, err := c.Get(t.Context(), "k")
						if err == nil {
							successCount.Add(1)
							return
						}
						assert.ErrorIs(t, err, context.DeadlineExceeded)
						assert.ErrorContains(t, err, "Options.LoadTimeout=1m0s")
					}()
					time.Sleep(time.Second + time.Millisecond) // no caller arrives at the instant of the timeout
				}
				synctest.Wait()
				assert.EqualValues(t, 3600-60, successCount.Load())
				assert.EqualValues(t, 2, c.Stats().Loads)
				assert.EqualValues(t, 1, c.Stats().Failures)
			})
		})
	}
}

func TestGet_TimesOutALoaderThatGetsItsOwnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c *cache.Cache[string]
		c = newCache(t, newDB(t, keyspace.Options{}), func(ctx context.Context, key string) (string, bool, error) {
			return c.Get(ctx, key)
		}, cache.Options[string]{LoadTimeout: time.Second})
		_, _, err := c.Get(t.Context(), "k")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestGet_StoresNothingWhileLoading(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		result := f.startGet()
		assert.Empty(t, f.db.Keys(keyspace.KeyFilter{}))
		stored, err := f.db.Str("p:k").SetWith("new", keyspace.SetOptions{When: object.IfAbsent})
		require.NoError(t, err)
		assert.True(t, stored)
		f.loads[0].returnValue("old")
		assert.Equal(t, receiveResult("old"), result)
		assert.Equal(t, receiveResult("new"), f.startGet())
	})
}

func TestGet_KeyspaceDeleteSupersedesALoadInAFullKeyspace(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		require.NoError(t, f.db.Str("filler").Set(string(make([]byte, 1<<20))))
		require.NoError(t, f.db.SetMaxBytes(keyspace.MinBytes))
		before := f.startGet()
		f.db.Key("p:k").Delete()
		after := f.startGet()
		f.loads[0].returnValue("old")
		f.loads[1].returnValue("new")
		assert.Equal(t, []*getResult{receiveResult("old"), receiveResult("new")}, []*getResult{before, after})
	})
}

func TestGet_TimesOutEachLoadAtItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, newDB(t, keyspace.Options{}), func(_ context.Context, key string) (string, bool, error) {
			if key != "quick" {
				time.Sleep(time.Hour)
			}
			return key, true, nil
		}, cache.Options[string]{})
		mustGet(t, c, "quick")
		for i := range 5 {
			time.Sleep(25 * time.Second)
			go func() {
				start := time.Now()
				_, _, err := c.Get(t.Context(), strconv.Itoa(i))
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, cache.DefaultLoadTimeout, time.Since(start))
			}()
		}
		time.Sleep(time.Hour + time.Second)
		assert.EqualValues(t, 5, c.Stats().Failures)
	})
}

func TestGet_GivesTheLoaderAStandardContext(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		expectedDeadline := time.Now().Add(cache.DefaultLoadTimeout)
		result := f.startGet()
		time.Sleep(time.Second)
		child, cancel := context.WithCancel(f.loads[0].ctx)
		defer cancel()
		deadline, _ := child.Deadline()
		assert.True(t, expectedDeadline.Equal(deadline))
		<-child.Done()
		assert.Equal(t, context.DeadlineExceeded, context.Cause(child))
		f.loads[0].returnValue("late")
		assert.ErrorIs(t, result.err, context.DeadlineExceeded)
	})
}

func TestGet_EndsWithItsContextWhileAnAtomicHoldsTheKey(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *loadFixture) {
		ctx, cancel := context.WithCancel(t.Context())
		result := f.startGetWith(ctx)
		require.NoError(t, f.db.Atomic([]string{"p:k"}, func(tx *keyspace.Tx) error {
			f.loads[0].returnValue("old")
			cancel()
			synctest.Wait()
			assert.Equal(t, &getResult{err: context.Canceled, done: true}, result)
			return tx.Str("p:k").Set("new")
		}))
		synctest.Wait()
		assert.Equal(t, receiveResult("new"), f.startGet())
	})
}

type panickingCodec struct{ cache.String }

func (panickingCodec) Append([]byte, string) ([]byte, error) { panic(io.EOF) }

func TestGet_ReportsAPanicOfTheCodec(t *testing.T) {
	c := newCache(t, newDB(t, keyspace.Options{}), loadKeyAsValue, cache.Options[string]{Codec: panickingCodec{}})
	_, _, err := c.Get(t.Context(), "k")
	assert.ErrorAs(t, err, new(*cache.PanicError))
	assert.Equal(t, cache.Stats{Misses: 1, Loads: 1, Failures: 1}, c.Stats())
}
