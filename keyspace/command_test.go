package keyspace_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A command works on small values in a scratch buffer, which later commands reuse.
func TestStoreCommands_ResultsOutliveTheScratchBuffer(t *testing.T) {
	for sources := 1; sources <= 8; sources++ { // its result is inline, on the heap but compact, and then large
		db, members := openDB(t, keyspace.Options{}), heaptest.Members(30*sources)
		var keys []string
		for part := range slices.Chunk(members, 30) {
			keys = append(keys, "part"+strconv.Itoa(len(keys)))
			require.NoError(t, getError(db.Set(keys[len(keys)-1]).Add(part...)))
		}
		require.NoError(t, getError(db.Set("all").StoreUnion(keys...)))

		text := strings.Repeat("t", 100)
		require.NoError(t, db.Str("flat").Set(text))
		db.Factory().SetThresholds(object.Thresholds{StringValue: 10}) // so that it is on the heap when it moves
		require.NoError(t, getError(db.Key("flat").Copy("copied", object.Always)))
		require.NoError(t, db.Key("flat").Rename("renamed"))

		require.NoError(t, getError(db.Set("other").Add(strings.Repeat("x", 60), strings.Repeat("y", 60))))
		require.NoError(t, getError(db.Set("scribble").StoreUnion("other", "other", "other")))

		all, err := db.Set("all").Members()
		require.NoError(t, err)
		assert.ElementsMatch(t, members, all)
		texts, err := db.GetEach("copied", "renamed")
		require.NoError(t, err)
		assert.Equal(t, []object.Optional[string]{object.Some(text), object.Some(text)}, texts)
		require.NoError(t, db.Validate())
	}
}

func TestSlowLog_TimesAMultiKeyCommandOnALargeValue(t *testing.T) {
	db := openDB(t, keyspace.Options{SlowOver: time.Hour})
	require.NoError(t, getError(db.Set("small").Add("a")))
	require.NoError(t, getError(db.Set("large").Add(heaptest.Members(1000)...)))
	err := db.Atomic([]string{"small", "large"}, func(tx *keyspace.Tx) error {
		for _, key := range []string{"small", "large"} {
			db.SetSlowOver(time.Hour)
			if _, err := tx.Key(key).View(func(object.Value) error { db.SetSlowOver(time.Nanosecond); time.Sleep(time.Millisecond); return nil }); err != nil {
				return err
			}
		}
		return nil
	})
	require.NoError(t, err)
	require.Len(t, db.SlowLog(), 1)
	assert.Equal(t, []string{"large"}, db.SlowLog()[0].Keys)
}

func TestStats_CountsEachStringReadOnce(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.NoError(t, db.SetEach("small", "v", "heap", strings.Repeat("v", 1000), "large", strings.Repeat("v", 100_000)))
	require.NoError(t, getError(db.List("list").PushBack("v")))
	for _, keys := range [][]string{{"small", "heap", "none"}, {"small", "none", "large"}, {"small", "none", "list", "heap"}} {
		before := db.Stats()
		values, err := db.GetEach(keys...)
		require.NoError(t, err)
		for i, key := range keys {
			value, ok, _ := db.Str(key).Get()
			assert.Equal(t, values[i], object.Optional[string]{Value: value, OK: ok})
		}
		assert.EqualValues(t, 2*2, db.Stats().Hits-before.Hits, keys)
		assert.EqualValues(t, 2*1, db.Stats().Misses-before.Misses, keys)
	}
}
