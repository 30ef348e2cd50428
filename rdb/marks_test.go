package rdb_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

var markCombinations = []keyspace.Marks{0, keyspace.Evictable, keyspace.Pinned, keyspace.Evictable | keyspace.Pinned}

// markKeys gives each key the marks that chooseMarks returns.
func markKeys(db *keyspace.DB, chooseMarks func(key string) keyspace.Marks) {
	for _, key := range db.Keys(keyspace.KeyFilter{}) {
		marks := chooseMarks(key)
		if db.Key(key).SetEvictable(marks&keyspace.Evictable != 0); marks&keyspace.Pinned != 0 {
			db.Key(key).Pin()
		}
	}
}

func collectMarks(db *keyspace.DB) map[string]keyspace.Marks {
	marks := map[string]keyspace.Marks{}
	for _, key := range db.Keys(keyspace.KeyFilter{}) {
		marks[key], _ = db.Key(key).Marks()
	}
	return marks
}

func chooseMarksByLength(key string) keyspace.Marks { return markCombinations[len(key)%4] }

func TestSave_KeepsMarksInEveryVersion(t *testing.T) {
	for _, version := range versions {
		db := newSampleDB(version)
		markKeys(db, chooseMarksByLength)
		loaded := mustLoad(t, saveToBytes(t, db, version), rdb.LoadOptions{})
		assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded), version)
		assert.Equal(t, collectMarks(db), collectMarks(loaded), version)
	}
}

func TestSave_KeepsMarksAcrossBufferFlushes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, oneKeyIn := range []int{1, 3, 200} {
		db := must(keyspace.New(newOptionsAt(epoch)))
		for i, key := range generateNames("key", 3000) {
			size := random.IntN(400)
			if i%300 == 0 {
				size = 200 << 10
			}
			mustSucceed(db.Str(key).Set(strings.Repeat("v", size)))
		}
		markKeys(db, func(string) keyspace.Marks {
			if random.IntN(oneKeyIn) != 0 {
				return 0
			}
			return markCombinations[1+random.IntN(3)]
		})
		file := saveToBytes(t, db, 0)
		assert.Equal(t, collectMarks(db), collectMarks(mustLoad(t, file, rdb.LoadOptions{})))

		entryMarks := map[string]keyspace.Marks{}
		for entry, err := range rdb.NewReader(bytes.NewReader(file), rdb.ReadOptions{}).All(t.Context()) {
			require.NoError(t, err)
			entryMarks[entry.Key] = entry.Marks
		}
		assert.Equal(t, collectMarks(db), entryMarks)
	}
}

func TestSave_MarksCostUnderHalfAByteForEachKey(t *testing.T) {
	const keyCount = 10_000
	random := rand.New(rand.NewPCG(1, 1))
	for name, chooseMarks := range map[string]func(string) keyspace.Marks{
		"all evictable": func(string) keyspace.Marks { return keyspace.Evictable },
		"mixed":         func(string) keyspace.Marks { return markCombinations[random.IntN(4)] },
	} {
		db := newStringsDB(keyCount)
		unmarked := saveToBytes(t, db, 0)
		assert.NotContains(t, string(unmarked), "minium-marks")
		markKeys(db, chooseMarks)
		assert.Less(t, len(saveToBytes(t, db, 0))-len(unmarked), keyCount/2, name)
	}
}

func TestLoad_CountsSkippedKeysInTheMarksBitmap(t *testing.T) {
	encodeKey := func(key string) string { return "\x00" + encodeString(key) + encodeString("v") }
	file := encodeFile(
		"\xfe\x01\xfa"+encodeString("minium-marks")+encodeString("\x95"), // three evictable keys and a pinned one
		encodeKey("other database"),
		"\xfe\x00\xfc"+encodeUint64(5)+encodeKey("expired"),
		encodeKey("evictable"), encodeKey("pinned"), encodeKey("beyond the bitmap"),
	)
	expected := map[string]keyspace.Marks{"evictable": keyspace.Evictable, "pinned": keyspace.Pinned, "beyond the bitmap": 0}
	assert.Equal(t, expected, collectMarks(mustLoad(t, file, rdb.LoadOptions{Database: object.Some(0)})))
}

func TestLoadFile_OpensTheMarksFixture(t *testing.T) {
	const path = "testdata/marks.rdb"
	db := newSampleDB(rdb.Version11)
	markKeys(db, chooseMarksByLength)
	if _, err := os.Stat(path); *addFixtures && err != nil {
		mustSucceed(os.WriteFile(path, saveToBytes(t, db, 0), 0o644))
	}
	loaded, _, err := rdb.LoadFile(t.Context(), path, rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
	require.NoError(t, err)
	assert.Equal(t, string(must(os.ReadFile("testdata/version11.txt"))), dumpContents(t, loaded))
	for key, marks := range collectMarks(loaded) {
		assert.Equal(t, chooseMarksByLength(key), marks, key)
	}
}
