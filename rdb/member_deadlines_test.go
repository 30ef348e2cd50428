package rdb_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// storeTimedMembers stores members, of which the first expires after ttl and the second at
// the same time as every third of the rest.
func storeTimedMembers(db *keyspace.DB, key string, valueType object.Type, members []string, ttl time.Duration) {
	for i, member := range members {
		expiry := object.Never()
		if i == 0 {
			expiry = object.After(ttl)
		} else if i%3 == 1 {
			expiry = object.After(2 * ttl)
		}
		if valueType == object.TypeSet {
			must(db.Set(key).AddEx(expiry, object.Always, member))
		} else {
			must(db.ZSet(key).AddEx(expiry, object.Always, object.Scored{Member: member, Score: float64(i%5) / 2}))
		}
	}
}

// newTimedSample returns a keyspace with values of one type that have deadlines, in both encodings.
func newTimedSample(valueType object.Type) *keyspace.DB {
	db := newSampleDB(rdb.Version14)
	storeTimedMembers(db, "members:small", valueType, edgeCaseTexts[:3], time.Hour)
	storeTimedMembers(db, "members:large", valueType, edgeCaseTexts, 100*365*24*time.Hour)
	return db
}

var timedVersions = map[object.Type]rdb.Version{object.TypeSet: rdb.Version17, object.TypeZSet: rdb.VersionMinium}

func TestLoadFile_OpensTheMemberDeadlineFixtures(t *testing.T) {
	for valueType, version := range timedVersions {
		name := fmt.Sprintf("testdata/%v-deadlines", valueType)
		for extension, data := range map[string][]byte{".rdb": saveToBytes(t, newTimedSample(valueType), 0), ".txt": []byte(dumpContents(t, newTimedSample(valueType)))} {
			if _, err := os.Stat(name + extension); *addFixtures && err != nil {
				mustSucceed(os.WriteFile(name+extension, data, 0o644))
			}
		}
		db, report, err := rdb.LoadFile(t.Context(), name+".rdb", rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
		require.NoError(t, err)
		assert.Equal(t, version, report.Version)
		assert.Equal(t, string(must(os.ReadFile(name+".txt"))), dumpContents(t, db))
	}
}

func TestSave_KeepsMemberDeadlinesOrNamesTheKey(t *testing.T) {
	testenv.SkipUnderRace(t)
	for valueType, lowest := range timedVersions {
		for _, members := range [][]string{{"a"}, edgeCaseTexts, {ambiguousBacklenText, "a"}, append(generateNames("m", 3000), generateNames("", 3000)...)} {
			db := must(keyspace.New(newOptionsAt(epoch)))
			storeTimedMembers(db, "k", valueType, members, time.Hour)
			for _, version := range append(slices.Clone(versions), 0, rdb.Version17, rdb.VersionMinium) {
				var file bytes.Buffer
				report, err := rdb.Save(t.Context(), &file, db, rdb.SaveOptions{Version: version})
				if version != 0 && (version < lowest || version == rdb.VersionValkey9) {
					require.ErrorIs(t, err, rdb.ErrVersion)
					require.ErrorContains(t, err, `key "k"`)
					assert.Zero(t, file.Len(), "the refusal comes before any write")
					continue
				}
				require.NoError(t, err)
				assert.Equal(t, max(version, lowest), report.Version)
				require.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, file.Bytes(), rdb.LoadOptions{})))
			}
		}
	}
}

func TestLoad_KeepsTheOrderOfASmallSetWithDeadlines(t *testing.T) {
	db := must(keyspace.New(newOptionsAt(epoch)))
	storeTimedMembers(db, "k", object.TypeSet, strings.Fields("a b z c d 9 7 e 8"), time.Hour)
	loaded := mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})
	assert.Equal(t, must(db.Set("k").Members()), must(loaded.Set("k").Members()))
}

func TestSaveDatabases_KeepsMemberDeadlinesOfKeysMovedBetweenDatabases(t *testing.T) {
	for valueType, version := range timedVersions {
		for _, members := range [][]string{{"a", "b", "c"}, generateNames("m", 100), generateNames("m", 600)} {
			expected, dbs := must(keyspace.New(newOptionsAt(epoch))), make([]*keyspace.DB, 3)
			for i := range dbs {
				dbs[i] = must(keyspace.New(newOptionsAt(epoch)))
			}
			storeTimedMembers(expected, "k", valueType, members, time.Hour)
			storeTimedMembers(dbs[0], "k", valueType, members, time.Hour)
			require.True(t, must(dbs[0].Key("k").CopyTo(dbs[1].Key("k"), object.IfAbsent)))
			require.True(t, must(dbs[0].Key("k").MoveTo(dbs[2].Key("k"), object.IfAbsent)))

			var file bytes.Buffer
			assert.Equal(t, version, must(rdb.SaveDatabases(t.Context(), &file, dbs, rdb.SaveOptions{})).Version)
			loaded, _, err := rdb.LoadDatabases(t.Context(), &file, len(dbs), rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
			require.NoError(t, err)
			assert.Zero(t, loaded[0].Len())
			for _, db := range loaded[1:] {
				assert.Equal(t, dumpContents(t, expected), dumpContents(t, db))
			}
		}
	}
}

func TestSave_LeavesOutExpiredMembers(t *testing.T) {
	for valueType, timedVersion := range timedVersions {
		for _, members := range [][]string{edgeCaseTexts, generateNames("m", 600)} {
			for elapsed, expectedVersion := range map[time.Duration]rdb.Version{time.Hour: timedVersion, 2 * time.Hour: rdb.Version11} {
				var offset atomic.Int64 // the keyspace's timer reads the clock too
				db := must(keyspace.New(keyspace.Options{Now: func() time.Time { return epoch.Add(time.Duration(offset.Load())) }}))
				storeTimedMembers(db, "k", valueType, members, time.Hour)
				early := saveToBytes(t, db, 0)
				offset.Store(int64(elapsed))

				// The earlier clock would show an expired member that the file still had.
				loaded, report, err := loadFromBytes(t, saveToBytes(t, db, 0), rdb.LoadOptions{})
				require.NoError(t, err)
				assert.Equal(t, expectedVersion, report.Version)
				assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded))

				loaded, report, err = loadFromBytes(t, early, rdb.LoadOptions{Keyspace: newOptionsAt(db.Now())})
				require.NoError(t, err)
				assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
				usage, _ := db.Key("k").Memory()
				assert.Equal(t, len(members)-usage.Elements, report.ExpiredFields)
			}
		}
	}
}

func TestDump_RefusesACollectionWhoseMembersHaveAllExpired(t *testing.T) {
	for valueType := range timedVersions {
		db := must(keyspace.New(newOptionsAt(epoch)))
		storeTimedMembers(db, "k", valueType, []string{"a"}, time.Hour)
		must(db.Key("k").View(func(value object.Value) error {
			_, err := rdb.Dump(value, epoch.Add(time.Hour), 0)
			require.ErrorIs(t, err, object.ErrArgument)
			assert.Zero(t, must(rdb.Restore(must(rdb.Dump(value, epoch, 0)), nil, epoch.Add(time.Hour))).Len())
			return nil
		}))
	}
}

// dumpBody returns a key's DUMP payload without its version and checksum.
func dumpBody(db *keyspace.DB, key string) (payload []byte) {
	must(db.Key(key).View(func(value object.Value) (err error) {
		payload, err = rdb.Dump(value, epoch, 0)
		return err
	}))
	return payload[:len(payload)-10]
}

func TestDump_WritesTimedSetsAsRedisDoes(t *testing.T) {
	file, err := os.ReadFile("../../shared/rdb/newer/redis-8.12-member-ttls.rdb")
	if err != nil {
		t.Skip("the reference dump is absent")
	}
	db := mustLoad(t, file, rdb.LoadOptions{})
	getDeadlines := func(key string, members ...string) (millis []int64) {
		for _, deadline := range must(db.Set(key).Deadlines(members...)) {
			require.True(t, deadline.OK)
			millis = append(millis, max(deadline.Value.UnixMilli(), 0))
		}
		return millis
	}
	assert.Equal(t, []int64{4102444804500, 0, 4102444800009, 4102444800009}, getDeadlines("small", "a", "b", "c", "9"))
	assert.Equal(t, []int64{4102444800009, 0, 4103222400000}, getDeadlines("large", "m9", "m138", "m99"))
	assert.Equal(t, []int64{0, 0}, getDeadlines("persisted-small", "x", "y"))

	small := dumpBody(db, "small")
	assert.Contains(t, string(file), "\x22\x05small"+string(small[1:9]), "the earliest deadline")
	assert.Equal(t, byte(34), small[0])
	pack := must(listpack.Decode(small[10:]))
	assert.Equal(t, strings.Fields("9 4102444800009 c 4102444800009 a 4102444804500 b 0"), slices.Collect(pack.Values()))
	large := dumpBody(db, "large")
	assert.Contains(t, string(file), "\x23\x05large"+string(large[1:11]), "the earliest deadline and the count")
	assert.Equal(t, byte(35), large[0])
}

// newTimedPayload returns a DUMP payload with no checksum.
func newTimedPayload(body string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(body), uint16(rdb.VersionMinium)), make([]byte, 8)...)
}

func TestRestore_RefusesInvalidMemberDeadlines(t *testing.T) {
	const earliest, zset = "\x00\x00\x00\x00\x00\x02\x00\x00", "\xc8\x01\x01a\x00\x00\x00\x00\x00\x00\x00\x00"
	const expired = "\x05\x00\x00\x00\x00\x00\x00\x00"
	for body, expected := range map[string]string{
		"\x23" + earliest + "\x02\x01\x01a\x00\x01a":                    "1 duplicates",
		"\x23" + expired + "\x02\x01\x01a\x01\x01a":                     "1 duplicates",
		"\x23" + earliest + "\x00":                                      "an empty set",
		"\x23" + earliest + "\x01" + hugeLength + "\x01a":               "after the year 4199",
		"\x22" + earliest + "\x0a\x0a\x00\x00\x00\x01\x00\x81a\x02\xff": "groups of 2",
		zset + earliest + "\x01\x01\x01b":                               `missing member "b"`,
		zset + earliest + "\x01\x00\x01a":                               "without a deadline",
		zset + earliest + "\x02\x01\x01a\x02\x01a":                      "twice",
		zset + earliest + "\x02\x01\x01a":                               "truncated",
	} {
		_, err := rdb.Restore(newTimedPayload(body), nil, epoch)
		require.ErrorContains(t, err, expected)
	}
	_, _, err := loadFromBytes(t, []byte(strings.Replace(string(saveToBytes(t, newTimedSample(object.TypeZSet), 0)), "REDIS1000", "REDIS0017", 1)), rdb.LoadOptions{})
	require.ErrorContains(t, err, "unknown type 200")
}

// FuzzRestoreMemberDeadlines gives its input a version and no checksum. Its seeds include a
// change to each byte of a valid value.
func FuzzRestoreMemberDeadlines(f *testing.F) {
	for valueType := range timedVersions {
		for _, key := range []string{"members:small", "members:large"} {
			body := dumpBody(newTimedSample(valueType), key)
			f.Add(body)
			for i := range body {
				damaged := slices.Clone(body)
				damaged[i] += [...]byte{1, 0xff, 0x80}[i%3]
				f.Add(damaged)
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		db := must(keyspace.New(newOptionsAt(epoch)))
		if value, err := rdb.Restore(newTimedPayload(string(body)), db.Factory(), epoch); err == nil {
			must(db.Key("k").Adopt(value, object.Never(), object.Always))
			checkUsable(t, db)
		}
	})
}
