package keyspace_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type stringEdit struct {
	name       string
	fill, edit func(db *keyspace.DB) error
}

// listStringEdits has each way to change the string at "k".
func listStringEdits(size int) []stringEdit {
	text := func(db *keyspace.DB) error {
		return db.SetEach("k", strings.Repeat("a", size), "other", strings.Repeat("b", size))
	}
	sketch := func(db *keyspace.DB) error {
		return errors.Join(getError(db.HyperLogLog("k").Add(heaptest.Members(size/2)...)), getError(db.HyperLogLog("other").Add(generateKeys(99)...)))
	}
	filter := func(db *keyspace.DB) error { return db.Bloom("k").Reserve(object.BloomOptions{Capacity: size}) }
	decimal := func(db *keyspace.DB) error { return db.Str("k").Set("1" + strings.Repeat("0", 600)) }
	return []stringEdit{
		{"SET", text, func(db *keyspace.DB) error { return db.Str("k").Set(strings.Repeat("c", size-1)) }},
		{"APPEND", text, func(db *keyspace.DB) error {
			return errors.Join(getError(db.Str("k").Append("c")), getError(db.Str("k").SetRange(0, "c")))
		}},
		{"SETRANGE", text, func(db *keyspace.DB) error { return getError(db.Str("k").SetRange(1, "c")) }},
		{"SETBIT", text, func(db *keyspace.DB) error { return getError(db.Bitmap("k").Set(0, true)) }},
		{"BITFIELD", text, func(db *keyspace.DB) error { return getError(db.Bitmap("k").Apply(object.Unsigned(8, 0).Set(1))) }},
		{"BITOP", text, func(db *keyspace.DB) error { return getError(db.Bitmap("k").Store(object.BitXor, "k", "other")) }},
		{"RENAME", text, func(db *keyspace.DB) error {
			return errors.Join(db.Key("k").Rename("moved"), getError(db.Str("moved").SetRange(1, "c")), db.Key("moved").Rename("k"))
		}},
		{"INCRBYFLOAT", decimal, func(db *keyspace.DB) error { return getError(db.Str("k").IncrByDecimal("1e600")) }},
		{"PFADD", sketch, func(db *keyspace.DB) error { return getError(db.HyperLogLog("k").Add(generateKeys(99)...)) }},
		{"PFCOUNT", sketch, func(db *keyspace.DB) error { return getError(db.HyperLogLog("k").Count()) }},
		{"PFMERGE", sketch, func(db *keyspace.DB) error { return db.HyperLogLog("k").Merge("other") }},
		{"BF.ADD", filter, func(db *keyspace.DB) error { return getError(db.Bloom("k").Add("item")) }},
		{"BF.MADD", filter, func(db *keyspace.DB) error { return getError(db.Bloom("k").AddEach("item")) }},
	}
}

// stringReads has each way to get the string at "k" without a copy.
var stringReads = map[string]func(db *keyspace.DB) string{
	"GET":   func(db *keyspace.DB) string { text, _, _ := db.Str("k").Get(); return text },
	"GETEX": func(db *keyspace.DB) string { text, _, _ := db.Str("k").GetEx(object.After(time.Hour)); return text },
	"MGET":  func(db *keyspace.DB) string { texts, _ := db.GetEach("k"); return texts[0].Value },
	"SET NX GET": func(db *keyspace.DB) string {
		old, _, _ := db.Str("k").Swap("", keyspace.SetOptions{When: object.IfAbsent})
		return old.Value
	},
}

func TestStrGet_LargeResultIsNotChangedByEdits(t *testing.T) {
	for _, size := range []int{1000, 20_000} {
		for _, c := range listStringEdits(size) {
			unread := openDB(t, keyspace.Options{})
			require.NoError(t, errors.Join(c.fill(unread), c.edit(unread)), c.name)
			expected := stringReads["GET"](unread)

			for name, read := range stringReads {
				db := openDB(t, keyspace.Options{})
				require.NoError(t, c.fill(db))
				result := read(db)
				before := strings.Clone(result)
				require.Greater(t, len(result), inline.MaxEmbstrSize, c.name)
				require.NoError(t, c.edit(db))

				assert.True(t, result == before, "%s changed the result of %s", c.name, name)
				assert.True(t, read(db) == expected && expected != before, "%s had the wrong effect after %s", c.name, name)
				assert.NoError(t, db.Validate())
			}
		}
	}
}

func TestStrGet_LargeStringIsCopiedOnlyByTheNextEdit(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	for _, size := range []int{inline.MaxStringSize + 1, mebibyte} {
		db := openDB(t, keyspace.Options{})
		require.NoError(t, db.Str("k").Set(strings.Repeat("a", size)))
		read := func() { stringReads["GET"](db) }
		edit := func() { _, _ = db.Bitmap("k").Set(0, true) }
		refused := func() {
			_, _ = db.HyperLogLog("k").Add("item")
			_, _ = db.Bloom("k").Add("item")
		}
		assert.Zero(t, testenv.CountAllocs(10, read))
		assert.Equal(t, testenv.CountAllocs(10, refused), testenv.CountAllocs(10, func() { read(); refused() }))
		assert.Equal(t, 1.0, testenv.CountAllocs(10, func() { read(); edit(); edit() }))
	}
}

func TestGetEach_SmallStringsShareAnAllocation(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	for _, size := range []int{8, inline.MaxEmbstrSize} {
		db, keys := openDB(t, keyspace.Options{}), generateKeys(8)
		for _, key := range keys {
			require.NoError(t, db.Str(key).Set(strings.Repeat("a", size)))
		}
		assert.Equal(t, 2.0, testenv.CountAllocs(10, func() { _, _ = db.GetEach(keys...) }), "the slice and the strings")
	}
}

// Only work that releases its shard's lock reaches the slow log.
func TestStr_CopyOfALargeStringBlocksNoOtherKey(t *testing.T) {
	db := openDB(t, keyspace.Options{SlowOver: time.Nanosecond})
	require.NoError(t, db.Str("k").Set(strings.Repeat("a", mebibyte)))
	stringReads["GET"](db)
	db.ResetSlowLog()
	for range 2 {
		require.NoError(t, getError(db.Bitmap("k").Set(0, true)))
	}
	require.Len(t, db.SlowLog(), 1)
	assert.Equal(t, "SETBIT", db.SlowLog()[0].Command)
}

func TestStrGet_SharesAStringUnderConcurrentWrites(t *testing.T) {
	for _, size := range []int{1000, 20_000} {
		db := openDB(t, keyspace.Options{})
		require.NoError(t, db.Str("k").Set(strings.Repeat("a", size)))
		var readers sync.WaitGroup
		for _, read := range stringReads {
			readers.Go(func() {
				for range 200 {
					text := read(db)
					assert.Equal(t, size, strings.Count(text, text[:1]))
				}
			})
		}
		for i := range 200 {
			assert.NoError(t, getError(db.Str("k").SetRange(0, strings.Repeat(string(rune('a'+i%26)), size))))
		}
		readers.Wait()
	}
}
