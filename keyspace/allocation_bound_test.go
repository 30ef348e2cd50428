package keyspace_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

func TestSnapshot_RefusedEditsCopyAListAtMostOnce(t *testing.T) {
	startWatchdog(t)
	db := openDB(t, keyspace.Options{})
	list, element := db.List("list"), strings.Repeat("x", 200)
	for range 10_000 {
		require.NoError(t, getError(list.PushBack(element)))
	}
	usage, ok := db.Key("list").Memory()
	require.True(t, ok)
	require.NoError(t, db.Snapshot(t.Context(), func(*keyspace.Snapshot) error {
		allocatedBytes := testenv.MeasureAllocatedBytes(func() {
			for range 20 {
				assert.Error(t, list.Set(1<<30, "v"))
			}
		})
		assert.Less(t, float64(allocatedBytes)/float64(usage.Bytes), 1.5, "copies of the list")
		return nil
	}))
}

// BenchmarkScaling in package bench measures the time of this Flush.
func TestFlush_NotifiesWatchesWithoutAllocatingForEachKey(t *testing.T) {
	testenv.SkipUnderRace(t)
	const keyCount = 100_000
	db := openDB(t, keyspace.Options{})
	for i := range keyCount {
		if err := db.Str("k" + strconv.Itoa(i)).Set("v"); err != nil {
			t.Fatal(err)
		}
	}
	present, absent := db.Watch("k1"), db.Watch("absent")
	defer present.Close()
	defer absent.Close()

	assert.Less(t, testenv.MeasureAllocatedBytes(db.Flush), int64(keyCount))
	assert.True(t, present.Changed())
	assert.False(t, absent.Changed())
	assert.Zero(t, db.Len())
}
