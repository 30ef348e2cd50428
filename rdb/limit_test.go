package rdb_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

// choosePolicies returns the default policy and the one that evicts most, and the other two in a full run.
func choosePolicies() []keyspace.Evict {
	policies := []keyspace.Evict{keyspace.EvictCached, keyspace.EvictAny, keyspace.EvictExpiring, keyspace.EvictNone}
	return testenv.Choose(policies[:2], policies)
}

func buildLimitedOptions(maxBytes int64, evict keyspace.Evict) keyspace.Options {
	options := newOptionsAt(epoch)
	options.MaxBytes, options.Evict, options.Seed = maxBytes, evict, 1
	return options
}

func getError[T any](_ T, err error) error { return err }

// An elementWriter adds one element to a key.
type elementWriter func(db keyspace.Scope, key string, index int, value string) error

var elementWriters = map[string]elementWriter{
	"string": func(db keyspace.Scope, key string, _ int, value string) error {
		return getError(db.Str(key).Append(value))
	},
	"list": func(db keyspace.Scope, key string, _ int, value string) error {
		return getError(db.List(key).PushFront(value))
	},
	"hash": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.Hash(key).Set("f"+strconv.Itoa(index), value))
	},
	"hash with deadlines": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.Hash(key).SetEx(object.After(time.Hour), object.Always, "f"+strconv.Itoa(index), value))
	},
	"set": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.Set(key).Add(value + strconv.Itoa(index)))
	},
	"integer set": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.Set(key).Add(strconv.Itoa(index << min(len(value), 16))))
	},
	"sorted set": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.ZSet(key).Add(value+strconv.Itoa(index), float64(index*7919%1000)/4))
	},
	"array": func(db keyspace.Scope, key string, index int, value string) error {
		return getError(db.Array(key).Set(uint64(index*len(value)), value))
	},
	"stream": func(db keyspace.Scope, key string, _ int, value string) error {
		return getError(db.Stream(key).Add("f", value))
	},
	"HyperLogLog": func(db keyspace.Scope, key string, index int, _ string) error {
		return getError(db.HyperLogLog(key).Add(strconv.Itoa(index)))
	},
	"Bloom filter": func(db keyspace.Scope, key string, index int, _ string) error {
		return getError(db.Bloom(key).Add(strconv.Itoa(index)))
	},
}

// A valueShape is the size of each key that a fill writes.
type valueShape struct{ elementCount, valueBytes int }

// fillKeyspace writes keys with random marks and deadlines, until isDone or ErrFull.
func fillKeyspace(t *testing.T, db keyspace.Scope, prefix string, write elementWriter, shape valueShape, isDone func() bool) {
	random, value := rand.New(rand.NewPCG(1, 1)), strings.Repeat("v", shape.valueBytes)
	for keyIndex := 0; !isDone(); keyIndex++ {
		key := prefix + strconv.Itoa(keyIndex)
		for index := range shape.elementCount {
			if err := write(db, key, index, value); err != nil {
				require.ErrorIs(t, err, keyspace.ErrFull)
				return
			}
			if index%16 == 15 && isDone() {
				return
			}
		}
		switch random.IntN(4) {
		case 0:
			db.Key(key).SetEvictable(true)
		case 1:
			db.Key(key).Expire(time.Hour)
		case 2:
			db.Key(key).Pin()
		}
	}
}

// isEvictable reports whether the policy of db may evict key.
func isEvictable(db *keyspace.DB, key string) bool {
	marks, _ := db.Key(key).Marks()
	deadline, _ := db.Key(key).Deadline()
	if marks&keyspace.Pinned != 0 || db.Evict() == keyspace.EvictNone {
		return false
	}
	return marks&keyspace.Evictable != 0 || db.Evict() == keyspace.EvictAny || db.Evict() == keyspace.EvictExpiring && !deadline.IsZero()
}

// requireReloads checks that a snapshot of db loads under its options. A key may be
// missing only if the policy may evict it, and the report must count it.
func requireReloads(t *testing.T, db *keyspace.DB) (evictedCount int) {
	t.Helper()
	loaded, report, err := loadFromBytes(t, saveToBytes(t, db, 0), rdb.LoadOptions{Keyspace: buildLimitedOptions(db.MaxBytes(), db.Evict())})
	require.NoError(t, err)
	require.Equal(t, []int{loaded.Len(), db.Len(), 0}, []int{report.Keys, report.Keys + report.Evicted, report.Skipped.Overflow})
	require.NoError(t, loaded.Validate())
	for _, key := range db.Keys(keyspace.KeyFilter{}) {
		if !loaded.Key(key).Exists() {
			require.True(t, isEvictable(db, key), "%q is missing", key)
		} else if expected, actual := describeKey(db, key), describeKey(loaded, key); expected != actual {
			require.Equal(t, expected, actual, key)
		}
	}
	return report.Evicted
}

func describeKey(db *keyspace.DB, key string) (description string) {
	marks, _ := db.Key(key).Marks()
	deadline, _ := db.Key(key).Deadline()
	must(db.Key(key).View(func(value object.Value) error {
		description = fmt.Sprint(value.Type(), marks, deadline.UnixMilli(), describeValue(value, epoch))
		return nil
	}))
	return description
}

func TestLoad_AcceptsEverySnapshotUnderTheOptionsThatSavedIt(t *testing.T) {
	testenv.SkipUnderRace(t)
	const limit = 160 << 10
	shapes := []valueShape{{1, 40}, {1, 9000}, {20, 8}, {130, 70}, {600, 20}}
	if !testenv.IsFull() {
		shapes = shapes[3:4]
	}
	for typeName, write := range elementWriters {
		for _, shape := range shapes {
			for _, evict := range choosePolicies() {
				t.Run(fmt.Sprintf("%s/%v/policy %d", typeName, shape, evict), func(t *testing.T) {
					db := must(keyspace.New(buildLimitedOptions(limit, evict)))
					fillKeyspace(t, db.Scope, "half:", write, shape, func() bool { return db.Stats().Bytes > limit*2/3 })
					assert.Zero(t, requireReloads(t, db), "keys evicted at two thirds of the limit")

					evictionCount := db.Stats().Evictions
					fillKeyspace(t, db.Scope, "full:", write, shape, func() bool { return db.Stats().Evictions > evictionCount })
					requireReloads(t, db)

					mustSucceed(db.SetMaxBytes(keyspace.MinBytes))
					requireReloads(t, db)
				})
			}
		}
	}
}

func TestLoad_KeepsThePayloadOfAnAtomicPastTheLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	keyCount := testenv.Choose(300, 3000)
	for typeName, write := range elementWriters {
		for _, evict := range choosePolicies() {
			t.Run(fmt.Sprintf("%s/policy %d", typeName, evict), func(t *testing.T) {
				db, keys := must(keyspace.New(buildLimitedOptions(keyspace.MinBytes, evict))), generateNames("k", keyCount)
				value := strings.Repeat("v", 100)
				require.NoError(t, db.Atomic(keys, func(tx *keyspace.Tx) error {
					for _, key := range keys {
						mustSucceed(write(tx.Scope, key, 1, value))
						tx.Key(key).Pin()
					}
					return tx.Str(keys[0]).Set(strings.Repeat(value, 2000))
				}))
				require.Greater(t, db.Stats().Bytes, int64(keyspace.MinBytes*3/2))
				assert.Zero(t, requireReloads(t, db))
			})
		}
	}
}

func TestLoad_KeepsPendingIDsPastTheLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, evict := range choosePolicies() {
		options := buildLimitedOptions(256<<10, evict)
		if !testenv.IsFull() { // far fewer entries then fill it
			options.Thresholds.StreamCompressDepth = -1
		}
		db := must(keyspace.New(options))
		jobs := db.Stream("jobs")
		must(jobs.Group("g").Create(stream.Start{}))
		db.Key("jobs").Pin()
		for getError(jobs.Add("n", "12345678")) == nil {
			continue
		}
		var err error
		for err == nil {
			_, err = jobs.Group("g").Read("c", stream.ReadOptions{Count: 100})
		}
		require.ErrorIs(t, err, keyspace.ErrFull)
		require.Greater(t, db.Stats().Bytes, db.MaxBytes())
		assert.Zero(t, requireReloads(t, db))
	}
}

func TestLoad_EvictsEvictableKeysFirstUnderALowerLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	const permanentCount, evictableCount = 3000, 12_000
	db, value := must(keyspace.New(buildLimitedOptions(4<<20, keyspace.EvictCached))), strings.Repeat("v", 100)
	permanentKeys := generateNames("permanent:", permanentCount)
	for _, key := range generateNames("cached:", evictableCount) {
		must(db.Str(key).SetWith(value, keyspace.SetOptions{Evictable: true}))
	}
	for _, key := range permanentKeys {
		mustSucceed(db.Str(key).SetEx(value, time.Hour))
	}
	file := saveToBytes(t, db, 0)

	for _, skipOverflow := range []bool{false, true} {
		loaded, report, err := loadFromBytes(t, file, rdb.LoadOptions{Keyspace: buildLimitedOptions(768<<10, keyspace.EvictCached), SkipOverflow: skipOverflow})
		require.NoError(t, err)
		assert.Equal(t, permanentCount, loaded.Exists(permanentKeys...))
		assert.Equal(t, []int{loaded.Len(), db.Len() - loaded.Len(), 0}, []int{report.Keys, report.Evicted, report.Skipped.Overflow})
		assert.Greater(t, report.Keys, permanentCount+1000, "the evictable keys that fit are kept")
		assert.LessOrEqual(t, loaded.Stats().Bytes, loaded.MaxBytes()*103/100)
	}

	options := rdb.LoadOptions{Keyspace: buildLimitedOptions(256<<10, keyspace.EvictCached)}
	_, _, err := loadFromBytes(t, file, options)
	require.ErrorIs(t, err, keyspace.ErrFull)

	options.SkipOverflow = true
	loaded, report, err := loadFromBytes(t, file, options)
	require.NoError(t, err)
	keptCount := loaded.Exists(permanentKeys...)
	assert.Greater(t, keptCount, permanentCount/3)
	assert.Equal(t, []int{keptCount, evictableCount, permanentCount - keptCount}, []int{report.Keys, report.Evicted, report.Skipped.Overflow})
	assert.LessOrEqual(t, loaded.Stats().Bytes, loaded.MaxBytes()*103/100)
}

func TestLoad_DropsLeasesOnlyFromReleasedFiles(t *testing.T) {
	file := must(os.ReadFile("../cache/testdata/2d21e62.rdb"))
	require.Contains(t, string(file), "string:lease")
	db, report, err := loadFromBytes(t, file, rdb.LoadOptions{})
	require.NoError(t, err)
	assert.False(t, db.Key("string:lease").Exists())
	assert.Equal(t, []int{7, 7}, []int{db.Len(), report.Keys})

	mustSucceed(db.Str("user data").Set("\xff\x00mcl123456789012"))
	assert.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})))
}

func readCompressedFixture(path string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))
}

// Commit 2d21e62 saved the fixture under a limit of 128 KiB, after each of 80 groups
// had read all 500 entries of a stream.
func TestLoad_AcceptsAReleasedFileFarOverItsLimit(t *testing.T) {
	testenv.SkipUnderRace(t)
	file := readCompressedFixture("testdata/2d21e62-over-limit.rdb.gz")
	for _, evict := range choosePolicies() {
		t.Run(fmt.Sprint("policy ", evict), func(t *testing.T) {
			db, report, err := loadFromBytes(t, file, rdb.LoadOptions{Keyspace: buildLimitedOptions(keyspace.MinBytes, evict)})
			require.NoError(t, err)
			if evict == keyspace.EvictAny {
				assert.Equal(t, []int{0, 1}, []int{report.Keys, report.Evicted})
				return
			}
			assert.Greater(t, db.Stats().Bytes, int64(2*keyspace.MinBytes))
			assert.Equal(t, 500, must(db.Stream("jobs").Len()))
			for _, name := range generateNames("", 80) {
				assert.Len(t, must(db.Stream("jobs").Group(name).Pending(stream.PendingQuery{})), 500)
			}
			require.ErrorIs(t, db.Str("k").Set("v"), keyspace.ErrFull)
			assert.Zero(t, requireReloads(t, db))
		})
	}
}

func TestLoad_ReadsTheSavedLimitFromTheFixture(t *testing.T) {
	const path, savedLimit = "testdata/max-bytes.rdb.gz", 256 << 10
	db := must(keyspace.New(newOptionsAt(epoch)))
	for _, key := range generateNames("k", 40) {
		mustSucceed(db.Str(key).Set(strings.Repeat("v", 10_000)))
	}
	mustSucceed(db.SetMaxBytes(savedLimit))
	if _, err := os.Stat(path); *addFixtures && err != nil {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		must(writer.Write(saveToBytes(t, db, 0)))
		mustSucceed(writer.Close())
		mustSucceed(os.WriteFile(path, compressed.Bytes(), 0o644))
	}
	file := readCompressedFixture(path)
	require.Contains(t, string(file), "minium-max-bytes")
	for _, limit := range []int64{savedLimit, savedLimit + 1} {
		loaded := mustLoad(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: limit}})
		assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
	}
	_, _, err := loadFromBytes(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{MaxBytes: savedLimit - 1}})
	assert.ErrorIs(t, err, keyspace.ErrFull)
}
