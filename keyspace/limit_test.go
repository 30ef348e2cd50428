package keyspace_test

import (
	"encoding/json"
	"errors"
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

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const mebibyte = 1 << 20

func formatCacheKey(i int) string { return "cachekey" + strconv.Itoa(1e7+i) }

// setKeys stores n small strings, from the first-th on.
func setKeys(t *testing.T, db *keyspace.DB, first, n int, expiry object.Expiry) {
	for i := first; i < first+n; i++ {
		if _, err := db.Str(formatCacheKey(i)).SetWith(value32, keyspace.SetOptions{Expiry: expiry}); err != nil {
			t.Fatal(i, err)
		}
	}
}

func countKeys(db *keyspace.DB, first, n int) (present int) {
	for i := first; i < first+n; i++ {
		if db.Key(formatCacheKey(i)).Exists() {
			present++
		}
	}
	return present
}

// fillToLimit stores keys with no deadline until one is refused, and returns how many fit.
func fillToLimit(t *testing.T, db *keyspace.DB) int {
	for i := 0; ; i++ {
		if err := db.Str(formatCacheKey(i)).Set(value32); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
			require.ErrorContains(t, err, "Options.MaxBytes")
			require.ErrorContains(t, err, "Options.Evict")
			return i
		}
	}
}

func TestMaxBytes_BoundsTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	const limit = 8 * mebibyte
	written := testenv.Choose(limit*5/4, 10*limit)
	r, blob := rand.New(rand.NewPCG(1, 2)), strings.Repeat("b", 40_000)
	members := heaptest.Members(1000)
	scored := make([]object.Scored, len(members))
	for i, member := range members {
		scored[i] = object.Scored{Member: member, Score: float64(i)}
	}
	before := heaptest.Live()
	db := openDB(t, keyspace.Options{MaxBytes: limit, Evict: keyspace.EvictAny})
	for _, phase := range []struct {
		name  string
		write func(key string) (bytes int, err error)
	}{
		{"strings", func(key string) (int, error) { return 60, db.Str(key).SetEx(value32, time.Hour) }},
		{"blobs", func(key string) (int, error) { n := r.IntN(len(blob)); return n, db.Str(key).Set(blob[:n]) }},
		{"hashes", func(key string) (int, error) { return 120, getError(db.Hash(key).SetEach(members[:10]...)) }},
		{"sorted sets", func(key string) (int, error) {
			n := 1 + r.IntN(len(scored))
			_, _, err := db.ZSet(key).AddEach(object.Always, scored[:n]...)
			return 30 * n, err
		}},
		{"streams", func(key string) (bytes int, err error) {
			for range 1 + r.IntN(200) {
				bytes, err = bytes+110, errors.Join(err, getError(db.Stream(key).Add("f", blob[:100])))
			}
			return bytes, err
		}},
		{"strings again", func(key string) (int, error) { return 60, db.Str(key).Set(value32) }},
	} {
		for i, total := 0, 0; total < written; i++ {
			key := phase.name + strconv.Itoa(i)
			bytes, err := phase.write(key)
			if total += bytes; err != nil || !db.Key(key).Exists() {
				t.Fatal("lost", key, err)
			}
		}
		held := heaptest.Live() - before
		t.Logf("%s: %.3f of the limit", phase.name, float64(held)/limit)
		assert.GreaterOrEqual(t, float64(held)/limit, 0.90, phase.name)
		assert.LessOrEqual(t, float64(held)/limit, 1.03, phase.name)
		assert.InEpsilon(t, held, db.Stats().Bytes, 0.01, phase.name)
	}
	require.NoError(t, db.Validate())
}

func TestEvict_IsBoundedForOneSmallWrite(t *testing.T) {
	testenv.SkipUnderRace(t)
	maxBytes := testenv.Choose[int64](3*mebibyte/2, 3*mebibyte)
	for _, value := range []string{"", value32} {
		evicted, most := 0, 0
		db := openDB(t, keyspace.Options{
			MaxBytes: maxBytes, Evict: keyspace.EvictAny,
			OnRemove: func(string, keyspace.Reason) { evicted++ },
		})
		for i := range int(maxBytes / 10) {
			evicted = 0
			if err := db.Str(strconv.Itoa(i)).Set(value); err != nil {
				t.Fatal(err)
			}
			most = max(most, evicted)
		}
		assert.Positive(t, most)
		assert.LessOrEqual(t, most, 500)
		assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes()*101/100)

		keys := db.Len()
		require.NoError(t, db.SetMaxBytes(db.MaxBytes()/10))
		assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())
		assert.Greater(t, db.Len(), keys/20)
	}
}

func TestEvict_KeepsTheLimitAsLargerValuesReplaceSmallOnes(t *testing.T) {
	testenv.SkipUnderRace(t)
	blob := strings.Repeat("b", 30_000)
	for name, write := range map[string]func(keyspace.Str) error{
		"whole":  func(s keyspace.Str) error { return s.Set(blob) },
		"padded": func(s keyspace.Str) error { return getError(s.SetRange(15_000, "b")) },
	} {
		db := openDB(t, keyspace.Options{MaxBytes: 2 * mebibyte, Evict: keyspace.EvictAny})
		for i := range 150_000 {
			if err := db.Str(strconv.Itoa(i)).Set(""); err != nil {
				t.Fatal(err)
			}
		}
		for i := range 200 {
			require.NoError(t, write(db.Str(formatCacheKey(i))))
			require.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes()*103/100, name)
		}
	}
}

func TestEvictExpiring_MayEvictEveryKeyForOneValue(t *testing.T) {
	testenv.SkipUnderRace(t)
	db := openDB(t, keyspace.Options{MaxBytes: 4 * mebibyte, Evict: keyspace.EvictExpiring})
	setKeys(t, db, 0, 70_000, object.After(time.Hour))
	require.NoError(t, db.Str("large").Set(strings.Repeat("v", 4*mebibyte*95/100)))
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())
}

func TestMaxBytes_IsSharedByLargeValues(t *testing.T) {
	testenv.SkipUnderRace(t)
	db := openDB(t, keyspace.Options{MaxBytes: 4 * mebibyte, Evict: keyspace.EvictAny})
	setKeys(t, db, 0, 70_000, object.Never())

	for i := 0; i == 0 || getReportedBytes(t, db, "z") < 2*mebibyte; i++ {
		require.NoError(t, getError(db.ZSet("z").Add(formatCacheKey(i), float64(i))))
	}
	before := db.Stats()
	assert.LessOrEqual(t, before.Bytes, db.MaxBytes())

	require.ErrorIs(t, db.Str("s").Set(strings.Repeat("v", 4*mebibyte+1)), keyspace.ErrFull)
	require.ErrorIs(t, getError(db.Str("s").SetRange(5*mebibyte, "v")), keyspace.ErrFull)
	require.ErrorIs(t, db.SetEach("a", "1", "s", strings.Repeat("v", 5*mebibyte)), keyspace.ErrFull)
	require.NoError(t, db.Key("z").Rename("y"))
	assert.Equal(t, before.Keys, db.Stats().Keys, "neither a refusal nor a move evicts")

	require.NoError(t, db.Str("s").Set(strings.Repeat("v", 3*mebibyte)))
	assert.True(t, db.Key("s").Exists())
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())
}

func TestMaxBytes_BoundsOneCollection(t *testing.T) {
	testenv.SkipUnderRace(t)
	grow := append([]collectionKind{{
		name: "string",
		add:  func(db *keyspace.DB, key, m string, _ int) error { return getError(db.Str(key).Append(m)) },
	}}, collectionKinds...)
	for _, kind := range grow {
		db := openDB(t, keyspace.Options{MaxBytes: mebibyte, Evict: keyspace.EvictAny})
		var err error
		for i := 0; err == nil; i++ {
			err = kind.add(db, "k", formatCacheKey(i), i)
		}
		require.ErrorIs(t, err, keyspace.ErrFull)
		assert.InDelta(t, 0.95, float64(db.Stats().Bytes)/mebibyte, 0.08, kind.name)
		assert.True(t, db.Key("k").Exists())
	}
}

func TestEvictExpiring_EvictsOnlyKeysWithADeadline(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: mebibyte, Evict: keyspace.EvictExpiring})
	setKeys(t, db, 1e6, 5000, object.Never())
	setKeys(t, db, 2e6, 50_000, object.After(time.Hour))
	assert.Positive(t, db.Stats().Evictions)

	fitted := fillToLimit(t, db)
	assert.Equal(t, 5000, countKeys(db, 1e6, 5000))
	assert.Equal(t, fitted, countKeys(db, 0, fitted))
	assert.Less(t, db.Stats().ExpiringKeys, int64(100))
	assert.InDelta(t, 1, float64(db.Stats().Bytes)/mebibyte, 0.04)
}

func TestMaxBytes_AllowsReadsAndDeletesWhenFull(t *testing.T) {
	testenv.SkipUnderRace(t)
	db := openDB(t, keyspace.Options{MaxBytes: 4 * mebibyte, Evict: keyspace.EvictNone})
	require.NoError(t, getError(db.Set("set").Add("a", "b")))
	fitted := fillToLimit(t, db)
	require.ErrorIs(t, db.Str(formatCacheKey(fitted)).Set(value32), keyspace.ErrFull)

	assert.Equal(t, fitted, countKeys(db, 0, fitted+1))
	require.NoError(t, db.Str(formatCacheKey(0)).Set(value32), "an overwrite needs no capacity")
	require.NoError(t, getError(db.Set("set").Remove("a")))
	assert.True(t, db.Key(formatCacheKey(1)).Expire(time.Hour))

	assert.Equal(t, 2, db.Delete(formatCacheKey(2), formatCacheKey(3)))
	require.NoError(t, db.Str(formatCacheKey(fitted)).Set(value32), "a deletion frees capacity")
	for i := range fitted / 5 {
		db.Key(formatCacheKey(i)).Delete()
	}
	require.NoError(t, db.Str("large").Set(strings.Repeat("v", mebibyte/2)))
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes()*103/100)
	assert.Zero(t, db.Stats().Evictions)
}

func TestEvict_RemovesExpiredKeysFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in which the expiry timer cannot fire
		var now atomic.Int64
		now.Store(1e12)
		db := openDB(t, keyspace.Options{
			MaxBytes: 4 * mebibyte, Evict: keyspace.EvictAny,
			Now: func() time.Time { return time.UnixMilli(now.Load()) },
		})
		setKeys(t, db, 0, 30_000, object.Never())
		setKeys(t, db, 1e6, 25_000, object.After(time.Minute))
		now.Add(time.Minute.Milliseconds())
		setKeys(t, db, 2e6, 25_000, object.Never())

		assert.Zero(t, db.Stats().Evictions)
		assert.Equal(t, 55_000, db.Len())
		assert.EqualValues(t, 25_000, db.Stats().Expirations)
	})
}

func TestEvict_ResistsScansAndAdaptsToANewWorkingSet(t *testing.T) {
	testenv.SkipUnderRace(t)
	maxBytes := testenv.Choose(2*mebibyte, 4*mebibyte)
	for _, size := range []int{32, 3000} {
		db := openDB(t, keyspace.Options{MaxBytes: int64(maxBytes), Evict: keyspace.EvictAny, Seed: 1})
		value, capacity := strings.Repeat("v", size), maxBytes/(size+40)
		use := func(first, n int) {
			for i := first; i < first+n; i++ {
				if key := db.Str(formatCacheKey(i)); !db.Key(formatCacheKey(i)).Touch() {
					require.NoError(t, key.Set(value))
				}
			}
		}
		hot := capacity / 2
		for range 3 {
			use(0, hot)
		}
		use(1e6, 3*capacity)
		assert.Greater(t, countKeys(db, 0, hot), hot*95/100, "after a scan, %d B", size)

		hot = capacity * 3 / 4
		for range 8 {
			use(2e6, hot)
		}
		assert.Greater(t, countKeys(db, 2e6, hot), hot*90/100, "after a shift, %d B", size)
	}
}

func TestOnRemove_MayUseTheKeyspace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in which the expiry timer cannot fire
		var db *keyspace.DB
		var now atomic.Int64
		var mu sync.Mutex
		reasons := map[keyspace.Reason]int64{}
		db = openDB(t, keyspace.Options{
			MaxBytes: keyspace.MinBytes, Evict: keyspace.EvictExpiring, Now: func() time.Time { return time.UnixMilli(1e12 + now.Load()) },
			OnRemove: func(key string, reason keyspace.Reason) {
				assert.False(t, db.Key(key).Delete())
				assert.NoError(t, db.Str("last").Set("x"))
				assert.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error { tx.Scan(0, 1, keyspace.KeyFilter{}); return nil }))
				mu.Lock()
				defer mu.Unlock()
				reasons[reason]++
			},
		})
		require.NoError(t, db.Str("last").Set("x"))
		setKeys(t, db, 0, 2500, object.After(time.Minute))
		require.NoError(t, db.Atomic([]string{"blob"}, func(tx *keyspace.Tx) error {
			return tx.Str("blob").Set(strings.Repeat("v", 20_000))
		}))
		now.Add(time.Minute.Milliseconds())
		require.Equal(t, 2, db.Len())

		stats := db.Stats()
		assert.Positive(t, min(stats.Evictions, stats.Expirations))
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, map[keyspace.Reason]int64{keyspace.Evicted: stats.Evictions, keyspace.Expired: 2500 - stats.Evictions}, reasons)
	})
}

func TestEvict_SkipsLockedKeys(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: keyspace.MinBytes, Evict: keyspace.EvictAny})
	require.NoError(t, db.Atomic([]string{"mine"}, func(tx *keyspace.Tx) error {
		require.NoError(t, tx.Str("mine").Set("1"))
		var others sync.WaitGroup
		others.Go(func() { setKeys(t, db, 0, 20_000, object.Never()) })
		others.Wait()
		assert.True(t, tx.Key("mine").Exists())
		return nil
	}))
	require.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error {
		for i := range 1000 {
			require.NoError(t, tx.Str(formatCacheKey(1e6+i)).Set(value32))
		}
		assert.True(t, tx.Key(formatCacheKey(1e6)).Exists())
		return nil
	}))
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())
}

func TestMaxBytes_BoundsOneCommand(t *testing.T) {
	testenv.SkipUnderRace(t)
	blob := strings.Repeat("v", mebibyte/4)
	for name, step := range map[string]func(*keyspace.DB) error{
		"StoreUnion": func(db *keyspace.DB) error {
			require.NoError(t, getError(db.Set("a").Add(heaptest.Members(110_000)...)))
			return getError(db.Set("b").StoreUnion("a"))
		},
		"Copy": func(db *keyspace.DB) error {
			require.NoError(t, db.Str("a").Set(strings.Repeat(blob, 5)))
			return getError(db.Key("a").Copy("b", object.Always))
		},
	} {
		db := openDB(t, keyspace.Options{MaxBytes: 2 * mebibyte, Evict: keyspace.EvictAny})
		setKeys(t, db, 0, 1000, object.Never())
		require.ErrorIs(t, step(db), keyspace.ErrFull, name)
		assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes(), name)
		assert.True(t, db.Key("a").Exists(), name)
	}
}

func TestEvict_StopsWhenEveryKeyIsLocked(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: 2 * mebibyte, Evict: keyspace.EvictAny})
	keys := strings.Split("abcdefghijkl", "")
	for _, key := range keys {
		require.NoError(t, db.Str(key).Set(strings.Repeat("v", 150_000)))
	}
	require.NoError(t, db.Atomic(keys, func(tx *keyspace.Tx) error { return tx.Str("a").Set(strings.Repeat("v", mebibyte)) }))
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())

	var pairs []string // which are admitted, and then rounded up to whole pages
	for i := range 55 {
		pairs = append(pairs, formatCacheKey(i), strings.Repeat("v", 33<<10))
	}
	require.NoError(t, db.SetEach(pairs...))
	assert.LessOrEqual(t, db.Stats().Bytes, db.MaxBytes())
}

func TestMove_ToANewKeyNeedsCapacity(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: mebibyte, Evict: keyspace.EvictNone})
	require.NoError(t, getError(db.List("l").PushBack(slices.Repeat([]string{"1"}, 5000)...)))
	var err error
	moves := 0
	for ; err == nil && moves < 5000; moves++ {
		_, _, err = db.List("l").Move(object.Front, strings.Repeat("k", 1000)+formatCacheKey(moves), object.Back)
	}
	require.ErrorIs(t, err, keyspace.ErrFull)
	left, err := db.List("l").Len()
	require.NoError(t, err)
	assert.Equal(t, 5000, left+moves-1, "the refused element stays")
}

func TestMaxBytes_CountsReplacedAndExpiredKeysAsFree(t *testing.T) {
	var now atomic.Int64
	db := openDB(t, keyspace.Options{
		MaxBytes: 2 * mebibyte, Evict: keyspace.EvictNone,
		Now: func() time.Time { return time.UnixMilli(1e12 + now.Load()) },
	})
	blob := strings.Repeat("v", mebibyte*3/4)
	for range 2 {
		require.NoError(t, getError(db.SetEachEx(object.After(time.Minute), object.Always, "a", blob, "b", blob)))
	}
	now.Add(time.Minute.Milliseconds())
	require.NoError(t, db.AtomicAll(func(tx *keyspace.Tx) error { return tx.Str("c").Set(blob) }))
}

func TestAdopt_RejectsNil(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	for _, value := range []object.Value{nil, (*object.Hash)(nil)} {
		require.ErrorIs(t, getError(db.Key("k").Adopt(value, object.Never(), object.Always)), object.ErrArgument)
	}
}

func TestSeed_MakesEvictionDeterministic(t *testing.T) {
	listRemainingKeys := func(seed uint64) []string {
		db := openDB(t, keyspace.Options{MaxBytes: keyspace.MinBytes, Evict: keyspace.EvictAny, Seed: seed})
		setKeys(t, db, 0, 5000, object.Never())
		return db.Keys(keyspace.KeyFilter{})
	}
	first := listRemainingKeys(7)
	assert.Equal(t, first, listRemainingKeys(7))
	assert.NotEqual(t, first, listRemainingKeys(8))
}

func TestNew_NamesTheInvalidOption(t *testing.T) {
	for name, options := range map[string]keyspace.Options{"MaxBytes is -1": {MaxBytes: -1}, "MaxBytes is 256": {MaxBytes: 256}, "Evict": {Evict: 9}} {
		_, err := keyspace.New(options)
		require.ErrorIs(t, err, object.ErrArgument)
		require.ErrorContains(t, err, name)
	}
}

func TestIntrospection(t *testing.T) {
	db := openDB(t, keyspace.Options{SlowOver: time.Nanosecond})
	require.NoError(t, db.Str("small").SetEx("v", time.Hour))
	require.NoError(t, db.Str("large").Set(strings.Repeat("v", 100_000)))
	require.NoError(t, getError(db.Set("set").Add(heaptest.Members(3000)...)))
	db.ResetSlowLog()
	_, _, _ = db.Str("small").Get()
	_, _, _ = db.Hash("missing").Get("f")
	_, _ = db.Set("set").Members()
	_, _ = db.Set("set").Union("missing")

	var logged []string
	for _, call := range db.SlowLog() {
		logged = append(logged, call.Command+" "+strings.Join(call.Keys, " "))
	}
	assert.Equal(t, []string{"SUNION set missing", "SMEMBERS set"}, logged)

	stats := db.Stats()
	assert.Equal(t, [4]int64{3, 1, 3, 2}, [4]int64{stats.Keys, stats.ExpiringKeys, stats.Hits, stats.Misses})
	assert.Equal(t, keyspace.Counts{Misses: 1}, stats.Types[object.TypeHash])
	encoded, err := json.Marshal(stats)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"string":{"Keys":2,`)

	names := func(sizes []keyspace.KeySize) (keys []string) {
		for _, size := range sizes {
			keys = append(keys, size.Key)
		}
		return keys
	}
	setKeys(t, db, 0, 100, object.Never())
	assert.Equal(t, []string{"large", "set"}, names(db.Biggest(2, keyspace.ByBytes)))
	assert.Equal(t, []string{"large"}, names(db.Biggest(1, keyspace.ByLen)))
	assert.Empty(t, db.Biggest(0, keyspace.ByLen))
	assert.Equal(t, map[object.Type]keyspace.Histogram{
		object.TypeString: {1: 1, 6: 100, 17: 1},
		object.TypeSet:    {12: 1},
	}, db.Histograms(keyspace.ByLen))
	assert.Equal(t, stats.Hits, db.Stats().Hits, "looking at sizes uses no key")
}

func TestArraySetEach_ReservesTheCostOfScatteredElements(t *testing.T) {
	db := openDB(t, keyspace.Options{MaxBytes: mebibyte, Evict: keyspace.EvictAny})
	r, elements := rand.New(rand.NewPCG(1, 2)), make([]object.Indexed, 50_000)
	for i := range elements {
		elements[i] = object.Indexed{Index: r.Uint64() / 2, Value: "v"}
	}
	require.ErrorIs(t, getError(db.Array("a").SetEach(elements...)), keyspace.ErrFull)
}
