package keyspace_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// storeInEveryType puts text in every position that holds text, under keys that
// start with prefix.
func storeInEveryType(t *testing.T, db *keyspace.DB, prefix, text string) {
	require.NoError(t, errors.Join(
		db.Str(prefix+"string").Set(text),
		getError(db.Hash(prefix+"hash").Set(text, text)),
		getError(db.Hash(prefix+"timed").SetEx(object.After(time.Hour), object.Always, text, text)),
		getError(db.List(prefix+"list").PushBack(text)),
		getError(db.Set(prefix+"set").Add(text)),
		getError(db.ZSet(prefix+"zset").Add(text, 1)),
	))
}

// readEveryType returns the results of each call that returns text.
func readEveryType(db *keyspace.DB) (results []any) {
	keep := func(result ...any) { results = append(results, result...) }
	keep(db.Str("string").Get())
	keep(db.Str("string").Range(0, -1))
	keep(db.Str("string").LCS("string"))
	keep(db.GetEach("string", "string"))
	for _, hash := range []keyspace.Hash{db.Hash("hash"), db.Hash("timed")} {
		fields, _ := hash.Fields()
		keep(fields)
		keep(hash.Get(fields[0]))
		keep(hash.GetEach(fields...))
		keep(hash.GetEx(object.KeepTTL(), fields...))
		keep(hash.GetAll())
		keep(hash.Values())
		keep(hash.Entries())
		keep(hash.Random())
		keep(hash.Sample(1))
		keep(hash.Draw(2))
		keep(hash.Scan(0, object.ScanOptions{}))
	}
	keep(db.List("list").Get(0))
	keep(db.List("list").Range(0, -1))
	keep(db.List("list").Move(object.Front, "list", object.Back))
	keep(db.Key("list").Sort(keyspace.SortOptions{Alpha: true}))
	keep(db.Set("set").Members())
	keep(db.Set("set").Random())
	keep(db.Set("set").Union())
	keep(db.Set("set").Intersect())
	keep(db.Set("set").Diff())
	keep(db.ZSet("zset").Range(object.Range{}))
	keep(db.ZSet("zset").Random())
	keep(db.ZSet("zset").Union(object.Combine{}))
	return results
}

func forEachStorage(t *testing.T, test func(db *keyspace.DB, size int)) {
	for _, thresholds := range []object.Thresholds{{}, {HashValue: 1000, SetValue: 1000, ZSetValue: 1000}, object.NeverCompact} {
		for _, size := range []int{8, 200, 600} {
			test(openDB(t, keyspace.Options{Thresholds: thresholds}), size)
		}
	}
}

func TestDB_CopiesArguments(t *testing.T) {
	forEachStorage(t, func(db *keyspace.DB, size int) {
		text := strings.Repeat("a", size)
		buffer := []byte(text)
		borrowed := unsafeconv.String(buffer)
		storeInEveryType(t, db, "", borrowed)
		require.NoError(t, db.Str(borrowed).SetEx("v", time.Hour))
		watch := db.Watch(borrowed)
		wrongType := getError(db.List(borrowed).Len())
		message := wrongType.Error()
		clear(buffer)

		fresh := openDB(t, keyspace.Options{})
		storeInEveryType(t, fresh, "", text)
		assert.Equal(t, readEveryType(fresh), readEveryType(db))
		assert.Equal(t, message, wrongType.Error())
		assert.NoError(t, watch.Atomic(nil, func(tx *keyspace.Tx) error { return tx.Str(text).Set("the key is intact") }))
		assert.NoError(t, db.Validate())
	})
}

func TestDB_ResultsAreNotChangedByLaterWrites(t *testing.T) {
	forEachStorage(t, func(db *keyspace.DB, size int) {
		old, next := strings.Repeat("a", size), strings.Repeat("b", size)
		storeInEveryType(t, db, "", old)
		results := append(readEveryType(db), db.Keys(keyspace.KeyFilter{}))
		keep := func(result ...any) { results = append(results, result...) }
		keep(db.Str("string").Swap(next, keyspace.SetOptions{}))
		keep(db.Hash("hash").Take(old))
		keep(db.List("list").PopFront())
		keep(db.Set("set").Pop())
		keep(db.ZSet("zset").PopMin())
		printed := fmt.Sprint(results)
		require.NotContains(t, printed, next)

		storeInEveryType(t, db, "", next)
		require.NoError(t, getError(db.Hash("timed").Set(old, next)))
		for _, prefix := range generateKeys(50) {
			storeInEveryType(t, db, prefix, next)
		}
		assert.Equal(t, printed, fmt.Sprint(results))
	})
}

func TestDB_RejectsOversizedArgumentsImmediately(t *testing.T) {
	testenv.SkipUnlessFull(t) // it reserves 512 MiB
	db, huge := openDB(t, keyspace.Options{}), unsafeconv.String(make([]byte, object.MaxLen+1))
	storeInEveryType(t, db, "", "a")
	before := readEveryType(db)
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)

	_, _, insertErr := db.List("list").Insert(object.Front, "a", huge)
	_, _, addErr := db.ZSet("zset").AddEach(object.Always, object.Scored{Member: "b"}, object.Scored{Member: huge})
	_, _, moveErr := db.List("list").Move(object.Front, huge, object.Back)
	for i, err := range []error{
		db.Str("string").Set(huge),
		db.Str(huge).Set("v"),
		db.SetEach("string", "b", "other", huge),
		getError(db.Str("string").Append(huge[1:])),
		getError(db.Str("string").SetRange(object.MaxLen, "b")),
		getError(db.Str("other").SetRange(math.MaxInt, "b")),
		getError(db.Hash("hash").SetEach("a", "b", huge, "b")),
		getError(db.Hash("hash").IncrBy(huge, 1)),
		getError(db.Hash("timed").SetEx(object.Never(), object.Always, "a", "b", "b", huge)),
		getError(db.Hash("hash").Draw(math.MaxInt)),
		getError(db.List("list").PushBack("b", huge)),
		db.List("list").Set(0, huge),
		insertErr,
		moveErr,
		getError(db.Set("set").Add("b", huge)),
		getError(db.Set("set").Move(huge, "a")),
		getError(db.Set("set").Draw(1 << 30)),
		getError(db.Set(huge).StoreUnion("set")),
		addErr,
		getError(db.ZSet("zset").IncrBy(huge, 1)),
		getError(db.ZSet("zset").Draw(math.MaxInt)),
		db.Key("string").Rename(huge),
		getError(db.Key("string").Copy(huge, object.Always)),
	} {
		if assert.ErrorIs(t, err, object.ErrTooLarge, i) {
			assert.Less(t, len(err.Error()), 600, i)
		}
	}

	runtime.ReadMemStats(&end)
	assert.Less(t, end.TotalAlloc-start.TotalAlloc, uint64(1<<20))
	assert.Equal(t, before, readEveryType(db))
	assert.Equal(t, 6, db.Len())
}

func TestKeyFilter_PatternsDoNotBacktrackExponentially(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.NoError(t, db.Str(strings.Repeat("x", 60)+"y").Set("1"))
	assert.Empty(t, db.Keys(keyspace.KeyFilter{Match: strings.Repeat("x*", 30) + "z"}))
	assert.Len(t, slices.Collect(db.All(keyspace.KeyFilter{Match: strings.Repeat("x*", 30) + "y"})), 1)
}
