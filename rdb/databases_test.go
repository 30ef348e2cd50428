package rdb_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func newEmptyDB() *keyspace.DB { return must(keyspace.New(newOptionsAt(epoch))) }

func saveDatabases(t *testing.T, dbs ...*keyspace.DB) ([]byte, rdb.Report) {
	var file bytes.Buffer
	report, err := rdb.SaveDatabases(t.Context(), &file, dbs, rdb.SaveOptions{})
	require.NoError(t, err)
	return file.Bytes(), report
}

func loadDatabases(t *testing.T, file []byte, count int, options rdb.LoadOptions) ([]*keyspace.DB, rdb.Report, error) {
	options.Keyspace.Now = newOptionsAt(epoch).Now
	return rdb.LoadDatabases(t.Context(), bytes.NewReader(file), count, options)
}

func TestSaveDatabases_RoundTripsAtTheVersionThatAllNeed(t *testing.T) {
	saved := []*keyspace.DB{newSampleDB(rdb.Version11), newEmptyDB(), newSampleDB(rdb.Version12), newStringsDB(5000), newEmptyDB()}
	markKeys(saved[0], chooseMarksByLength)
	markKeys(saved[3], chooseMarksByLength)
	file, saveReport := saveDatabases(t, saved...)
	assert.Equal(t, rdb.Version12, saveReport.Version)

	var progress rdb.Progress
	loaded, report, err := loadDatabases(t, file, 4, rdb.LoadOptions{Progress: func(p rdb.Progress) { progress = p }})
	require.NoError(t, err)
	require.Len(t, loaded, 4)
	assert.Equal(t, rdb.Progress{Bytes: int64(len(file)), Keys: saveReport.Keys, ExpectedKeys: report.Keys}, progress)
	for index, db := range loaded {
		require.NoError(t, db.Validate())
		assert.Equal(t, dumpContents(t, saved[index]), dumpContents(t, db))
		assert.Equal(t, collectMarks(saved[index]), collectMarks(db))
		assert.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, file, rdb.LoadOptions{Database: object.Some(index)})))
	}

	keyCounts := make([]int, len(saved))
	for entry, err := range rdb.NewReader(bytes.NewReader(file), rdb.ReadOptions{Now: epoch, AllDatabases: true}).All(t.Context()) {
		require.NoError(t, err)
		keyCounts[entry.Database]++
	}
	assert.Equal(t, []int{saved[0].Len(), 0, saved[2].Len(), 5000, 0}, keyCounts)
}

func TestSaveDatabases_RefusesBadArgumentsBeforeWriting(t *testing.T) {
	db := newEmptyDB()
	for expected, dbs := range map[string][]*keyspace.DB{"has 0 keyspaces": nil, "dbs[1] is nil": {db, nil}, "dbs[0] and dbs[1]": {db, db}} {
		_, err := rdb.SaveDatabases(t.Context(), io.Discard, dbs, rdb.SaveOptions{})
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, expected)
	}
	var file bytes.Buffer
	_, err := rdb.SaveDatabases(t.Context(), &file, []*keyspace.DB{newStringsDB(5000), newSampleDB(rdb.Version12)}, rdb.SaveOptions{Version: rdb.Version11})
	assert.ErrorIs(t, err, rdb.ErrVersion)
	assert.Zero(t, file.Len())
}

// moveKey moves "key" to the database that lacks it.
func moveKey(first, second *keyspace.DB) error {
	keys := []string{"key"}
	return first.Atomic(keys, func(source *keyspace.Tx) error {
		return second.Atomic(keys, func(destination *keyspace.Tx) error {
			if destination.Key("key").Exists() {
				source, destination = destination, source
			}
			source.Key("key").Delete()
			return destination.Str("key").Set("v")
		})
	})
}

func TestSaveDatabases_HoldsAMovingKeyExactlyOnce(t *testing.T) {
	first, second := newEmptyDB(), newEmptyDB()
	mustSucceed(first.Str("key").Set("v"))
	var mover, savers sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	mover.Go(func() {
		for ctx.Err() == nil {
			mustSucceed(moveKey(first, second))
		}
	})
	for _, dbs := range [][]*keyspace.DB{{first, second}, {second, first}} { // both orders, which must not deadlock
		savers.Go(func() {
			for range 30 {
				assert.Equal(t, 1, must(rdb.SaveDatabases(ctx, io.Discard, dbs, rdb.SaveOptions{})).Keys)
			}
		})
	}
	savers.Wait()
	stop()
	mover.Wait()
}

func TestLoadDatabases_RefusesAKeyBeyondCount(t *testing.T) {
	file, _ := saveDatabases(t, newEmptyDB(), newEmptyDB(), newStringsDB(1))
	dbs, _, err := loadDatabases(t, file, 2, rdb.LoadOptions{})
	assert.Nil(t, dbs)
	assert.ErrorIs(t, err, rdb.ErrDatabases)
	assert.ErrorContains(t, err, "it is in database 2, and Databases is 2")

	_, _, err = loadDatabases(t, encodeFile("\xfe"+hugeLength, encodeKey(0, encodeString("v"))), 2, rdb.LoadOptions{})
	assert.ErrorIs(t, err, rdb.ErrDatabases)
}

func TestLoadDatabases_RefusesBadArguments(t *testing.T) {
	for _, test := range []struct {
		count    int
		options  rdb.LoadOptions
		expected string
	}{
		{0, rdb.LoadOptions{}, "databases is 0"},
		{rdb.MaxDatabases + 1, rdb.LoadOptions{}, "databases is 1025"},
		{2, rdb.LoadOptions{Database: object.Some(1)}, "Database is 1"},
		{16, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: 15}}, "MaxBytes is 15"},
		{16, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: 1 << 20}}, "each of 16 databases"},
	} {
		_, _, err := loadDatabases(t, encodeFile(), test.count, test.options)
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, test.expected)
	}
}

func TestLoadDatabases_AppliesTheOptionsOfEachDatabase(t *testing.T) {
	saved := []*keyspace.DB{newEmptyDB(), newEmptyDB(), newEmptyDB()}
	for _, db := range saved {
		must(db.Hash("hash").SetEach("a", "1", "b", "2"))
		mustSucceed(db.Str("timed").SetEx("v", time.Minute))
	}
	file, _ := saveDatabases(t, saved...)
	dbs, report, err := loadDatabases(t, file, 3, rdb.LoadOptions{
		Keyspace: keyspace.Options{MaxBytes: 3 << 20},
		ConfigureDatabase: func(index int, options *keyspace.Options) {
			if index == 1 {
				options.MaxBytes, options.Thresholds.HashEntries, options.Now = 5<<20, 1, newOptionsAt(epoch.Add(time.Hour)).Now
			}
		},
	})
	require.NoError(t, err)
	assert.Equal(t, 1, report.ExpiredKeys)
	for index, expected := range []object.Encoding{object.EncodingListpack, object.EncodingHashtable, object.EncodingListpack} {
		encoding, _ := dbs[index].Key("hash").Encoding()
		assert.Equal(t, expected, encoding)
		assert.Equal(t, []int64{1 << 20, 5 << 20, 1 << 20}[index], dbs[index].MaxBytes())
	}
}

func TestLoadDatabases_AllowsOverflowByTheSavedLimitOfEachDatabase(t *testing.T) {
	overLimit, unlimited := newStringsDB(5000), newStringsDB(5000)
	mustSucceed(overLimit.SetMaxBytes(keyspace.MinBytes))
	options := rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: 2 * keyspace.MinBytes}}

	file, _ := saveDatabases(t, newEmptyDB(), overLimit)
	_, report, err := loadDatabases(t, file, 2, options)
	require.NoError(t, err)
	assert.Equal(t, 5000, report.Keys)

	file, _ = saveDatabases(t, overLimit, unlimited)
	_, _, err = loadDatabases(t, file, 2, options)
	assert.ErrorIs(t, err, keyspace.ErrFull)
}

func TestLoadDatabases_OpensTheFixture(t *testing.T) {
	dbs, _, err := loadDatabases(t, must(os.ReadFile("testdata/databases.rdb")), 3, rdb.LoadOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]keyspace.Marks{"first": 0}, collectMarks(dbs[0]))
	assert.Zero(t, dbs[1].Len())
	assert.Equal(t, map[string]keyspace.Marks{"third": keyspace.Pinned}, collectMarks(dbs[2]))
	assert.Equal(t, []string{"a", "b"}, must(dbs[2].List("third").Range(0, -1)))
}

func TestLoadDatabases_ReadsAFileOfRedis(t *testing.T) {
	file, err := os.ReadFile("../../shared/rdb/special/multiple_databases.rdb")
	if err != nil {
		t.Skip("the public files are absent:", err)
	}
	dbs, _, err := loadDatabases(t, file, 3, rdb.LoadOptions{})
	require.NoError(t, err)
	for index, expected := range [][]string{{"key_in_zeroth_database"}, nil, {"key_in_second_database"}} {
		assert.ElementsMatch(t, expected, dbs[index].Keys(keyspace.KeyFilter{}))
	}
}
