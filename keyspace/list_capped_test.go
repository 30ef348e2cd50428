package keyspace_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestPushCapped_EqualsPushThenTrim(t *testing.T) {
	db, random := openDB(t, keyspace.Options{}), rand.New(rand.NewPCG(1, 2))
	capped, trimmed := db.List("capped"), db.List("trimmed")
	for range 1000 {
		end, maxLen := object.End(random.IntN(2) == 0), []int{1, 5, 50, 300, math.MaxInt}[random.IntN(5)]
		values := make([]string, 1+random.IntN(80))
		for i := range values {
			values[i] = strings.Repeat(strconv.Itoa(random.IntN(1000)), random.IntN(1<<random.IntN(9)))
		}
		length, err := capped.PushCapped(end, maxLen, values...)
		require.NoError(t, err)

		require.NoError(t, getError(trimmed.Push(end, values...)))
		if end == object.Front {
			require.NoError(t, getError(trimmed.Trim(0, maxLen-1)))
		} else {
			require.NoError(t, getError(trimmed.Trim(-maxLen, -1)))
		}
		expected := getList(t, db, "trimmed")
		require.Equal(t, expected, getList(t, db, "capped"))
		require.Equal(t, len(expected), length)
	}
	require.NoError(t, db.Validate())
}

func TestPushCapped_ChangesNothingWithoutValuesOrAfterAnError(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	pushValues(t, db, "list", "a", "b", "c")
	require.NoError(t, db.Str("text").Set("v"))
	for _, key := range []string{"list", "missing"} {
		_, err := db.List(key).PushCapped(object.Front, 0, "d")
		require.ErrorIs(t, err, object.ErrArgument)
		require.ErrorContains(t, err, "maxLen is 0")
		length, err := db.List(key).PushCapped(object.Front, 1)
		require.NoError(t, err)
		assert.Len(t, getList(t, db, key), length)
	}
	assert.ErrorIs(t, getError(db.List("text").PushCapped(object.Back, 1, "d")), keyspace.ErrWrongType)
	assert.Equal(t, []string{"a", "b", "c"}, getList(t, db, "list"))
	assert.False(t, db.Key("missing").Exists())
}

func TestPushCapped_RotatesInAFullKeyspace(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, maxLen := range []int{5, 50, 500} { // inline, one listpack, and a quicklist
		db := openDB(t, keyspace.Options{MaxBytes: smallLimit, Evict: keyspace.EvictNone})
		history := db.List("history")
		for i := range maxLen {
			require.NoError(t, getError(history.PushCapped(object.Front, maxLen, formatJob(i))))
		}
		fillToLimit(t, db)
		for i := range 3000 {
			value := formatJob(i) + strings.Repeat("x", i%7)
			length, err := history.PushCapped(object.Front, maxLen, value)
			require.NoError(t, err)
			require.Equal(t, maxLen, length)
			require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling))
		}
		before := getList(t, db, "history")
		assert.ErrorIs(t, getError(history.PushCapped(object.Front, maxLen, strings.Repeat("x", 20_000))), keyspace.ErrFull)
		assert.ErrorIs(t, getError(history.PushCapped(object.Front, 2*maxLen, strings.Repeat("x", 20_000))), keyspace.ErrFull)
		assert.Equal(t, before, getList(t, db, "history"))
		require.NoError(t, db.Validate())
	}
}

func TestPushCapped_GrowsOnlyUpToTheLimit(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictNone)
	var err error
	for i := 0; err == nil; i++ {
		_, err = db.List(strconv.Itoa(i/50)).PushCapped(object.Back, 50, value32)
		require.LessOrEqual(t, db.Stats().Bytes, int64(smallLimitCeiling))
	}
	require.ErrorIs(t, err, keyspace.ErrFull)
}
