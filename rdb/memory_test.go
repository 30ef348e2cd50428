package rdb_test

import (
	"bytes"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

// Garbage counts here, so the bounds hold even if the collector never runs.
func TestSaveAndLoad_UseBoundedMemory(t *testing.T) {
	testenv.SkipUnlessFull(t)
	testenv.SkipIfBuildAllocates(t)
	for _, shape := range benchmarkCases {
		name, db := shape.name, newFilledDB(shape.add, 500_000)
		size, file := float64(db.Stats().Bytes), saveToBytes(t, db, 0)
		saving := float64(testenv.MeasureAllocatedBytes(func() { must(rdb.Save(t.Context(), io.Discard, db, rdb.SaveOptions{})) }))
		loading := float64(testenv.MeasureAllocatedBytes(func() { db = mustLoad(t, file, rdb.LoadOptions{}) }))
		loaded := float64(db.Stats().Bytes)
		t.Logf("%s: save %.3f, load %.2f", name, saving/size, loading/loaded)
		assert.Less(t, saving/size, 0.10, name)
		assert.Less(t, loading/loaded, 1.3, name)
	}
}

func TestLoad_TablesAreNoLargerThanBuiltOnes(t *testing.T) {
	testenv.SkipUnderRace(t)
	const first, last = 50_000, 100_000 // a table's spare capacity repeats at each doubling
	db := must(keyspace.New(newOptionsAt(epoch)))
	for i, member := range heaptest.Members(last) {
		must(db.Set("set").Add(member))
		must(db.Hash("hash").Set(member, "1"))
		if i >= first && i%5000 == 0 && testenv.IsFull() || i == last-1 {
			loaded := mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})
			for key, target := range map[string]float64{"set": 15, "hash": 17} {
				usage, _ := loaded.Key(key).Memory()
				assert.LessOrEqual(t, usage.PerElement(), target, "a %s of %d", key, i+1)
			}
		}
	}
}

func TestLoad_HandlesDataBeyondMaxBytes(t *testing.T) {
	testenv.SkipUnderRace(t)
	keys := testenv.Choose(15_000, 30_000)
	file := saveToBytes(t, newStringsDB(keys), 0)
	whole := mustLoad(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{Seed: 1}}).Stats().Bytes
	// Only a load that is past its limit frees its spare capacity, and so gives the size that the keys need.
	whole = mustLoad(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: whole * 95 / 100, Seed: 1}}).Stats().Bytes
	for _, evict := range []keyspace.Evict{keyspace.EvictAny, keyspace.EvictCached, keyspace.EvictExpiring, keyspace.EvictNone} {
		// Between the extremes, the keys fit and the tables' spare capacity may not.
		for _, percent := range []int64{30, 90, 120} {
			limit := whole * percent / 100
			options := rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: limit, Evict: evict, Seed: 1}}
			options.Keyspace.OnRemove = func(key string, _ keyspace.Reason) { t.Errorf("%q is evicted", key) }
			_, report, err := loadFromBytes(t, file, options)
			if percent > 100 || evict == keyspace.EvictAny {
				require.NoError(t, err)
				assert.Equal(t, []int{keys, 0}, []int{report.Keys + report.Evicted, report.Skipped.Overflow})
				assert.Equal(t, percent < 100, report.Evicted > 0)
			} else {
				require.ErrorIs(t, err, keyspace.ErrFull)
				require.ErrorContains(t, err, "SkipOverflow")
			}

			options.SkipOverflow = true
			db, report, err := loadFromBytes(t, file, options)
			require.NoError(t, err)
			require.NoError(t, db.Validate())
			expected := []int{db.Len(), 0, keys - db.Len()}
			if evict == keyspace.EvictAny {
				expected = []int{db.Len(), keys - db.Len(), 0}
			}
			assert.Equal(t, expected, []int{report.Keys, report.Evicted, report.Skipped.Overflow})
			assert.Greater(t, int64(report.Keys), int64(keys)*min(percent, 100)/100*3/4)
			assert.LessOrEqual(t, db.Stats().Bytes, limit)
			assert.Equal(t, []any{limit, evict, int64(0)}, []any{db.MaxBytes(), db.Evict(), db.Stats().Evictions})
		}
	}
}

func TestLoad_AcceptsAFullCacheUnderItsOwnLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, limit := range []int64{200 << 10, 500 << 10, 1 << 20, 2500 << 10} {
		for _, evict := range []keyspace.Evict{keyspace.EvictAny, keyspace.EvictNone} {
			options := keyspace.Options{MaxBytes: limit, Evict: evict, Seed: 1}
			full := must(keyspace.New(options))
			for _, key := range generateNames("session:", int(limit/40)) {
				if err := full.Str(key).Set(strings.Repeat("v", 32)); err != nil {
					require.ErrorIs(t, err, keyspace.ErrFull)
					break
				}
			}
			loaded := mustLoad(t, saveToBytes(t, full, 0), rdb.LoadOptions{Keyspace: options})
			assert.Equal(t, full.Len(), loaded.Len())
			assert.LessOrEqual(t, loaded.Stats().Bytes, limit*103/100)
		}
	}
}

func TestLoad_HandlesOneKeyBeyondMaxBytes(t *testing.T) {
	db := newStringsDB(10)
	must(db.List("huge").PushBack(generateNames(strings.Repeat("x", 1000), 8000)...))
	file, options := saveToBytes(t, db, 0), rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: 1 << 20}}
	options.Keyspace.Thresholds.ListCompressDepth = -1 // compressed, the list would fit
	_, report, err := loadFromBytes(t, file, options)
	require.ErrorIs(t, err, keyspace.ErrFull)
	require.ErrorContains(t, err, `key "huge"`)
	assert.Less(t, report.Bytes, int64(3<<20), "it stops before the end of the key")

	options.SkipOverflow = true
	_, report, err = loadFromBytes(t, file, options)
	require.NoError(t, err)
	assert.Equal(t, []int{10, 1}, []int{report.Keys, report.Skipped.Overflow})
}

func TestLoad_DoesNotCountAnExpiredKeyAsOverflow(t *testing.T) {
	db := newStringsDB(10)
	must(db.List("huge").PushBack(generateNames(strings.Repeat("x", 1000), 8000)...))
	require.True(t, db.Key("huge").Expire(time.Second))
	options := newOptionsAt(db.Now().Add(2 * time.Second))
	options.MaxBytes, options.Thresholds.ListCompressDepth = 1<<20, -1
	_, report, err := loadFromBytes(t, saveToBytes(t, db, 0), rdb.LoadOptions{Keyspace: options})
	require.NoError(t, err)
	assert.Equal(t, []int{10, 1}, []int{report.Keys, report.ExpiredKeys})
}

func TestLoad_NeverCallsOnRemoveAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := must(keyspace.New(keyspace.Options{Seed: 1}))
		for _, key := range generateNames("session:", 10_000) {
			mustSucceed(db.Str(key).SetEx("v", time.Minute))
		}
		file := saveToBytes(t, db, 0)
		var removed atomic.Int64
		options := keyspace.Options{Seed: 1, OnRemove: func(string, keyspace.Reason) { removed.Add(1) }}

		// At some limit the keys fit, and only the tables' spare capacity does not.
		var report rdb.Report
		for options.MaxBytes = db.Stats().Bytes / 2; report.Bytes < int64(len(file)); options.MaxBytes += options.MaxBytes / 50 {
			var err error
			_, report, err = rdb.Load(t.Context(), bytes.NewReader(file), rdb.LoadOptions{Keyspace: options})
			require.ErrorIs(t, err, keyspace.ErrFull)
		}
		time.Sleep(2 * time.Minute)
		assert.Zero(t, removed.Load())
	})
}
