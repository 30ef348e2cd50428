package keyspace_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

// An evictionGroup is a run of numbered keys whose values have one size.
type evictionGroup struct {
	prefix               string
	keyCount, valueBytes int
}

// newEvictionGroup returns a group that takes about totalBytes in a keyspace.
func newEvictionGroup(prefix string, totalBytes, valueBytes int) evictionGroup {
	const keyAndOverheadBytes = 30
	return evictionGroup{prefix, totalBytes / (valueBytes + keyAndOverheadBytes), valueBytes}
}

func (g evictionGroup) storeKeys(t *testing.T, db *keyspace.DB, readCount int) {
	value := strings.Repeat("v", g.valueBytes)
	for i := range g.keyCount {
		key := db.Str(g.prefix + strconv.Itoa(i))
		if err := key.SetEx(value, time.Hour); err != nil {
			t.Fatal(err)
		}
		for range readCount {
			if _, ok, err := key.Get(); !ok || err != nil {
				t.Fatalf("Get of %s%d after SetEx: ok=%t, err=%v", g.prefix, i, ok, err)
			}
		}
	}
}

func (g evictionGroup) measurePresentFraction(db *keyspace.DB) float64 {
	presentCount := 0
	for i := range g.keyCount {
		if db.Key(g.prefix + strconv.Itoa(i)).Exists() {
			presentCount++
		}
	}
	return float64(presentCount) / float64(g.keyCount)
}

const scanMaxBytes = 16 << 20

func forEachScanSize(t *testing.T, test func(t *testing.T, db *keyspace.DB, valueBytes int)) {
	sizes := []int{32, 256, 1 << 10, 4 << 10, 8 << 10, 16 << 10, 64 << 10, 256 << 10}
	if !testenv.IsFull() {
		sizes = []int{1 << 10, 16 << 10}
	}
	for _, valueBytes := range sizes {
		t.Run(fmt.Sprint(valueBytes, " B"), func(t *testing.T) {
			db := openDB(t, keyspace.Options{MaxBytes: scanMaxBytes, Evict: keyspace.EvictExpiring, Seed: 1})
			test(t, db, valueBytes)
			assert.Positive(t, db.Stats().Evictions)
		})
	}
}

func TestEvict_HotKeysSurviveAScanOfAnyValueSize(t *testing.T) {
	testenv.SkipUnderRace(t)
	forEachScanSize(t, func(t *testing.T, db *keyspace.DB, valueBytes int) {
		hot := newEvictionGroup("hot", scanMaxBytes/4, 100)
		hot.storeKeys(t, db, 4)
		newEvictionGroup("scan", 2*scanMaxBytes, valueBytes).storeKeys(t, db, 0)
		assert.GreaterOrEqual(t, hot.measurePresentFraction(db), 0.98)
	})
}

func TestEvict_RemovesUnreadOldKeysBeforeNewOnes(t *testing.T) {
	testenv.SkipUnderRace(t)
	forEachScanSize(t, func(t *testing.T, db *keyspace.DB, valueBytes int) {
		old := newEvictionGroup("old", scanMaxBytes, 100)
		old.storeKeys(t, db, 0)
		recent := newEvictionGroup("new", scanMaxBytes/2, valueBytes)
		recent.storeKeys(t, db, 0)
		assert.GreaterOrEqual(t, recent.measurePresentFraction(db), 0.98, "new keys present while old ones remain")
		newEvictionGroup("newer", scanMaxBytes, valueBytes).storeKeys(t, db, 0)
		assert.LessOrEqual(t, old.measurePresentFraction(db), 0.02, "old keys present after 1.5 times MaxBytes of new ones")
	})
}

// BenchmarkScaling in package bench measures the cost of these writes.
func TestEvict_UsesTheCapacityBesidePermanentKeys(t *testing.T) {
	testenv.SkipUnderRace(t)
	const freeBytes = 1 << 20
	permanent := evictionGroup{prefix: "p", keyCount: scaleDownIfQuick(200_000)}
	db := openDB(t, keyspace.Options{Evict: keyspace.EvictExpiring, Seed: 1})
	for i := range permanent.keyCount {
		if err := db.Str(permanent.prefix + strconv.Itoa(i)).Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	ghostBytes := int64(2 * permanent.keyCount) // a limit adds eviction history, sized by the keys
	require.NoError(t, db.SetMaxBytes(db.Stats().Bytes+ghostBytes+freeBytes))

	cached := newEvictionGroup("t", 8*freeBytes, 2000)
	cached.storeKeys(t, db, 0)
	stats := db.Stats()
	assert.EqualValues(t, 1, permanent.measurePresentFraction(db))
	assert.EqualValues(t, cached.keyCount, stats.ExpiringKeys+stats.Evictions)
	assert.Greater(t, stats.ExpiringKeys*int64(cached.valueBytes), int64(freeBytes/4))
	assert.LessOrEqual(t, float64(stats.Bytes)/float64(stats.MaxBytes), 1.01)
}
