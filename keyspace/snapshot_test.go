package keyspace_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// dumpKeyState is the whole state of a key, less the fields that have expired.
func dumpKeyState(item keyspace.Item, now time.Time) string {
	var elements any
	switch value := object.Clone(item.Value).(type) {
	case *object.String:
		elements = value.Get()
	case *object.Hash:
		value.Purge(now)
		elements = []any{value.GetAll(), objectOps.EarliestDeadline(value)}
	case *object.List:
		elements = value.Range(0, -1)
	case *object.Set:
		elements = slices.Sorted(value.All())
	case *object.TimeSeries:
		elements, _ = value.MarshalBinary()
	case *object.Stream:
		elements = slices.Collect(value.All())
	case *object.JSON:
		elements = typetest.DescribeJSON(value)
	case *object.VectorSet:
		elements = typetest.DescribeVectorSet(value)
	}
	return fmt.Sprint(item.Deadline.UnixMilli(), elements)
}

func dumpKeyStates(t *testing.T, db *keyspace.DB) map[string]string {
	all, now := map[string]string{}, db.Now()
	for key := range db.All(keyspace.KeyFilter{}) {
		deadline, _ := db.Key(key).Deadline()
		require.NoError(t, getError(db.Key(key).View(func(value object.Value) error {
			all[key] = dumpKeyState(keyspace.Item{Value: value, Deadline: deadline}, now)
			return nil
		})))
	}
	return all
}

// applyRandomWrite makes one change of any kind. Many fail on the key's type, which is acceptable.
func applyRandomWrite(db *keyspace.DB, r *rand.Rand, clock *atomic.Int64) {
	pick := func() string { return "k" + strconv.Itoa(r.IntN(150)) }
	key, text := pick(), strings.Repeat(strconv.Itoa(r.IntN(10)), [...]int{1, 1, 40, 600, 6000}[r.IntN(5)])
	ttl := time.Duration(1+r.IntN(300)) * time.Millisecond
	changes := [...]func(){
		func() { _ = db.Str(key).Set(text) },
		func() { _, _ = db.Str(key).Append(text) },
		func() { _, _, _ = db.Str(key).Swap(text, keyspace.SetOptions{}) },
		func() { _, _ = db.List(key).PushBack(text, text, text) },
		func() { _, _, _ = db.List(key).PopFront() },
		func() { _, _ = db.Set(key).Add(text, pick()) },
		func() { _, _ = db.Hash(key).Set(pick(), text) },
		func() { _, _ = db.Hash(key).SetEx(object.After(ttl), object.Always, pick(), text) },
		func() { _, _ = db.Hash(key).Len() }, // which purges
		func() { _, _ = db.Stream(key).Add("f", text) },
		func() { _ = db.Key(key).Rename(pick()) },
		func() { _, _ = db.Key(key).Copy(pick(), object.Always) },
		func() { db.Key(key).Expire(ttl) },
		func() { db.Key(key).Persist() },
		func() { db.Key(key).Delete() },
		func() { clock.Add(5) },
		func() { db.Len() }, // which sweeps
	}
	changes[r.IntN(len(changes))]()
	if r.IntN(2000) == 0 {
		db.Flush()
	}
}

func TestSnapshot_IsUnaffectedByLaterWrites(t *testing.T) {
	errStop := errors.New("enough")
	for _, options := range []keyspace.Options{
		{Seed: 1},
		{Seed: 2, Thresholds: object.NeverCompact},
		{Seed: 3, MaxBytes: 256 << 10, Evict: keyspace.EvictAny},
	} {
		var clock atomic.Int64
		options.Now = func() time.Time { return time.UnixMilli(1e6 + clock.Load()) }
		db, r := openDB(t, options), rand.New(rand.NewPCG(options.Seed, 0))
		churn := func(n int) {
			for range n {
				applyRandomWrite(db, r, &clock)
			}
		}
		for round := range scaleDownIfQuick(16) {
			churn(200)
			expected, got := dumpKeyStates(t, db), map[string]string{}
			err := db.Snapshot(t.Context(), func(snap *keyspace.Snapshot) error {
				churn(r.IntN(50))
				previewed := map[string]bool{}
				require.NoError(t, snap.Preview(t.Context(), func(item keyspace.Item) error {
					churn(3)
					previewed[strings.Clone(item.Key)] = true
					require.Equal(t, expected[item.Key], dumpKeyState(item, snap.Time), item.Key)
					return nil
				}))
				return snap.Each(t.Context(), func(item keyspace.Item) error {
					churn(3)
					require.NotContains(t, got, item.Key)
					got[strings.Clone(item.Key)] = dumpKeyState(item, snap.Time)
					hash, isHash := item.Value.(*object.Hash)
					if item.Value.Type() == object.TypeStream || isHash && objectOps.EarliestDeadline(hash) != object.NoDeadline {
						require.Contains(t, previewed, item.Key)
					}
					if round%4 == 1 && len(got) == 5 {
						return errStop
					}
					return nil
				})
			})
			if !errors.Is(err, errStop) {
				require.NoError(t, err)
				require.Equal(t, expected, got, "seed %d, round %d", options.Seed, round)
			}
			require.NoError(t, db.Validate())
		}
	}
}

func TestSnapshot_IsConsistentUnderConcurrentWrites(t *testing.T) {
	var clock atomic.Int64
	db := openDB(t, keyspace.Options{Now: func() time.Time { return time.UnixMilli(1e6 + clock.Load()) }})
	var writers sync.WaitGroup
	var left atomic.Int64
	left.Store(int64(scaleDownIfQuick(20_000)))
	for seed := range uint64(3) {
		writers.Go(func() {
			for r := rand.New(rand.NewPCG(seed, 0)); left.Add(-1) > 0; {
				applyRandomWrite(db, r, &clock)
			}
		})
	}
	for left.Load() > 0 {
		require.NoError(t, db.Snapshot(t.Context(), func(snap *keyspace.Snapshot) error {
			previewed, seen := map[string]string{}, map[string]bool{}
			require.NoError(t, snap.Preview(t.Context(), func(item keyspace.Item) error {
				previewed[strings.Clone(item.Key)] = dumpKeyState(item, snap.Time)
				return nil
			}))
			return snap.Each(t.Context(), func(item keyspace.Item) error {
				require.False(t, seen[item.Key])
				seen[strings.Clone(item.Key)] = true
				if before, ok := previewed[item.Key]; ok {
					require.Equal(t, before, dumpKeyState(item, snap.Time))
				}
				return item.Value.Validate()
			})
		}))
	}
	writers.Wait()
	require.NoError(t, db.Validate())
}

func countSnapshotKeys(ctx context.Context, db *keyspace.DB, onVisit func()) (keys map[string]int, err error) {
	keys = map[string]int{}
	return keys, db.Snapshot(ctx, func(snap *keyspace.Snapshot) error {
		return snap.Each(ctx, func(item keyspace.Item) error {
			keys[strings.Clone(item.Key)]++
			onVisit()
			return nil
		})
	})
}

func TestSnapshot_VisitsEachKeyOnceWhileTablesSplitAndMerge(t *testing.T) {
	testenv.SkipUnderRace(t)
	const n = 40_000
	db, next := openDB(t, keyspace.Options{}), 0
	setKeys(t, db, 0, n, object.Never())
	keys, err := countSnapshotKeys(t.Context(), db, func() {
		if next++; next < n/2 {
			setKeys(t, db, n+2*next, 2, object.Never())
		} else {
			db.Delete(formatCacheKey(2*next), formatCacheKey(2*next+1), formatCacheKey(2*next-n))
		}
	})
	require.NoError(t, err)
	require.Len(t, keys, n)
	for i := range n {
		require.Equal(t, 1, keys[formatCacheKey(i)])
	}
}

func TestSnapshot_BlocksNoCallerWhileItWaits(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		release := lockKeys(t, db, "held")
		var keys map[string]int
		saved := runUntilBlocked(func() { keys, _ = countSnapshotKeys(t.Context(), db, func() {}) })
		assert.False(t, saved())
		assert.True(t, runUntilBlocked(func() { setKeys(t, db, 0, 500, object.Never()) })())

		ctx, cancel := context.WithCancel(t.Context())
		second := runUntilBlocked(func() { assert.ErrorIs(t, getError(countSnapshotKeys(ctx, db, func() {})), context.Canceled) })
		assert.False(t, second(), "a second snapshot waits its turn")
		cancel()
		assert.True(t, second())

		release()
		require.True(t, saved())
		assert.GreaterOrEqual(t, len(keys), 500)
	})
}

func TestSnapshot_CancelEndsTheWaitForAnAtomic(t *testing.T) {
	holdAll := func(t *testing.T, db *keyspace.DB) (release func()) {
		released := make(chan struct{})
		runUntilBlocked(func() { assert.NoError(t, db.AtomicAll(func(*keyspace.Tx) error { <-released; return nil })) })
		return func() { close(released) }
	}
	for name, hold := range map[string]func(*testing.T, *keyspace.DB) (release func()){
		"one key":   func(t *testing.T, db *keyspace.DB) func() { return lockKeys(t, db, "held") },
		"every key": holdAll,
	} {
		runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
			release := hold(t, db)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			require.ErrorIs(t, getError(countSnapshotKeys(ctx, db, func() {})), context.DeadlineExceeded, name)
			release()
			require.NoError(t, getError(countSnapshotKeys(t.Context(), db, func() {})), name)
			require.NoError(t, db.AtomicAll(func(*keyspace.Tx) error { return nil }), name)
		})
	}
}

func TestSnapshot_CancelUnblocksWaiters(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		release := lockKeys(t, db, "0")
		saved := runUntilBlocked(func() { assert.ErrorIs(t, getError(countSnapshotKeys(ctx, db, func() {})), context.Canceled) })

		// Atomics overlap until the snapshot stops retrying optimistically, and blocks one of them.
		running := func() bool { return true }
		for i := 1; running(); i++ {
			key := strconv.Itoa(i)
			running = runUntilBlocked(func() { assert.NoError(t, db.Atomic([]string{key}, func(*keyspace.Tx) error { return nil })) })
			if running() {
				next := lockKeys(t, db, key)
				release()
				release = next
				synctest.Wait()
			}
		}
		assert.False(t, saved())
		cancel()
		assert.True(t, saved())
		assert.True(t, running())
		release()
	})
}

func TestSnapshot_ReleasesItsStateWhenItEnds(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	setKeys(t, db, 0, 500, object.Never())
	visit := func(keyspace.Item) error { return nil }
	var kept *keyspace.Snapshot
	require.NoError(t, db.Snapshot(t.Context(), func(snap *keyspace.Snapshot) error { kept = snap; return nil }))
	require.ErrorIs(t, kept.Each(t.Context(), visit), keyspace.ErrSnapshotSpent)
	require.ErrorIs(t, kept.Preview(t.Context(), visit), keyspace.ErrSnapshotSpent)

	assert.Panics(t, func() { _, _ = countSnapshotKeys(t.Context(), db, func() { panic("in visit") }) })
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, getError(countSnapshotKeys(ctx, db, cancel)), context.Canceled)

	keys, err := countSnapshotKeys(t.Context(), db, func() {})
	require.NoError(t, err)
	assert.Len(t, keys, 500)
}

func TestLoader_ResultSweepsAndCallsOnRemove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Int64
		loader, err := keyspace.NewLoader(keyspace.Options{OnRemove: func(string, keyspace.Reason) { expired.Add(1) }})
		require.NoError(t, err)
		for i := range 100 {
			require.NoError(t, loader.Add(formatCacheKey(i), loader.Factory().New(object.TypeString), loader.Now()+5000))
		}
		loader.Grow(10_000)
		require.ErrorIs(t, loader.Add("empty", loader.Factory().New(object.TypeSet), object.NoDeadline), object.ErrArgument)
		db, dropped, err := loader.Finish()
		require.NoError(t, err)
		require.NoError(t, db.Validate())
		assert.Equal(t, []int{100, 0}, []int{db.Len(), dropped})
		time.Sleep(7 * time.Second)
		assert.EqualValues(t, 100, expired.Load())
	})
}
