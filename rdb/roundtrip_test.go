package rdb_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

var versions = []rdb.Version{rdb.Version9, rdb.Version10, rdb.Version11, rdb.Version12, rdb.Version13, rdb.Version14, rdb.VersionValkey9}

func TestSave_WritesTheBytesInThePackageDoc(t *testing.T) {
	db := must(keyspace.New(newOptionsAt(epoch)))
	mustSucceed(db.Str("k").Set("v"))
	file := saveToBytes(t, db, 0)
	assert.Equal(t, "REDIS0011\xfa\x05ctime\xc2\x00\xf1\x53\x65\xfa\x10minium-max-bytes\xc0\x00\xfe\x00\xfb\x01\x00\x00\x01k\x01v\xff", string(file[:len(file)-8]))
}

func TestSave_RoundTripsInEveryVersion(t *testing.T) {
	for _, version := range versions {
		db := newSampleDB(version)
		file := saveToBytes(t, db, version)
		for _, thresholds := range []object.Thresholds{{}, object.NeverCompact, db.Factory().Thresholds()} {
			loaded, report, err := loadFromBytes(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{Thresholds: thresholds}})
			require.NoError(t, err, version)
			assert.Equal(t, dumpContents(t, db), dumpContents(t, loaded), version)
			assert.Equal(t, rdb.Report{Version: version, Time: epoch, Bytes: int64(len(file)), Keys: db.Len()}, report)
		}
		bytewise, _, err := rdb.Load(t.Context(), iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))), rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
		require.NoError(t, err)
		assert.Equal(t, dumpContents(t, db), dumpContents(t, bytewise), version)
	}
}

var addFixtures = flag.Bool("add-fixtures", false, "write the fixtures that testdata lacks")

// A fixture is never rewritten: every later release must open it.
func TestLoad_OpensTheFixtures(t *testing.T) {
	for _, version := range versions {
		name := filepath.Join("testdata", fmt.Sprintf("version%d", version))
		if _, err := os.Stat(name + ".rdb"); *addFixtures && err != nil {
			db := newSampleDB(version)
			mustSucceed(os.WriteFile(name+".rdb", saveToBytes(t, db, version), 0o644))
			mustSucceed(os.WriteFile(name+".txt", []byte(dumpContents(t, db)), 0o644))
		}
		db, _, err := rdb.LoadFile(t.Context(), name+".rdb", rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
		require.NoError(t, err)
		assert.Equal(t, string(must(os.ReadFile(name+".txt"))), dumpContents(t, db), name)
	}
}

func TestLoad_UsesTheThresholdsOfTheNewKeyspace(t *testing.T) {
	db := newSampleDB(rdb.Version12)
	file := saveToBytes(t, db, 0)
	same := mustLoad(t, file, rdb.LoadOptions{Keyspace: keyspace.Options{Thresholds: db.Factory().Thresholds()}})
	withDefaults := mustLoad(t, file, rdb.LoadOptions{})
	for key := range db.All(keyspace.KeyFilter{}) {
		expected, _ := db.Key(key).Encoding()
		got, _ := same.Key(key).Encoding()
		assert.Equal(t, expected, got, key)
		if got, _ = withDefaults.Key(key).Encoding(); strings.HasSuffix(key, ":large") {
			assert.Contains(t, got, object.EncodingListpack, key)
		}
	}
}

// ambiguousBacklenText is a text that Redis 7.4 and 8.8 end differently in a listpack.
var ambiguousBacklenText = strings.Repeat("x", 16378)

func TestSave_ChoosesTheLowestSufficientVersion(t *testing.T) {
	x := func(db *keyspace.DB) keyspace.Stream {
		must(db.Stream("k").Add("f", "v"))
		return db.Stream("k")
	}
	timed := func(db *keyspace.DB, fields int, ttl time.Duration) {
		must(db.Hash("k").SetEach(generateNames("f", 2*fields)...))
		must(db.Hash("k").Expire(object.After(ttl), object.Always, "f0"))
	}
	for name, c := range map[string]struct {
		fill     func(*keyspace.DB)
		expected rdb.Version
		holders  string
	}{
		"plain stream":     {func(db *keyspace.DB) { x(db) }, 11, "9 10 11 12 13 14 80"},
		"disputed in list": {func(db *keyspace.DB) { must(db.List("k").PushBack(ambiguousBacklenText)) }, 11, "9 10 11 12 13 14 80"},
		"expired in small": {func(db *keyspace.DB) { timed(db, 2, time.Second) }, 11, "9 10 11 12 13 14 80"},
		"expired in large": {func(db *keyspace.DB) { timed(db, 600, time.Second) }, 11, "9 10 11 12 13 14 80"},
		"trimmed stream":   {func(db *keyspace.DB) { must(x(db).Trim(stream.MaxLen(0))) }, 11, "10 11 12 13 14 80"},
		"consumer": {func(db *keyspace.DB) {
			must(x(db).Group("g").Create(stream.Start{}))
			must(db.Stream("k").Group("g").CreateConsumer("c"))
		}, 11, "11 12 13 14 80"},
		"timed small": {func(db *keyspace.DB) { timed(db, 2, time.Hour) }, 12, "12 13 14 80"},
		"timed large": {func(db *keyspace.DB) { timed(db, 600, time.Hour) }, 12, "12 13 14 80"},
		"token":       {func(db *keyspace.DB) { must(x(db).AddWith(stream.AddOptions{Producer: "p"}, "f", "v")) }, 14, "13 14"},
		"settings":    {func(db *keyspace.DB) { mustSucceed(x(db).SetIdempotence(stream.Idempotence{PerProducer: 1})) }, 14, "13 14"},
		"disputed":    {func(db *keyspace.DB) { must(x(db).Add("f", ambiguousBacklenText)) }, 14, "14 80"},
		"array":       {func(db *keyspace.DB) { must(db.Array("k").Set(7, "v")) }, 14, "14"},
		"released": {func(db *keyspace.DB) {
			must(x(db).Group("g").Create(stream.Start{}))
			must(db.Stream("k").Group("g").Release(stream.ReleaseOptions{Force: true}, stream.IDAt(epoch)))
		}, 14, "14"},
	} {
		var elapsed atomic.Int64 // the keyspace's timer reads the clock too
		db := must(keyspace.New(keyspace.Options{Now: func() time.Time { return epoch.Add(time.Duration(elapsed.Load())) }}))
		c.fill(db)
		elapsed.Store(int64(2 * time.Second))

		var holders []string
		files := map[rdb.Version][]byte{}
		for _, version := range append(versions, 0) {
			var file bytes.Buffer
			report, err := rdb.Save(t.Context(), &file, db, rdb.SaveOptions{Version: version})
			switch files[version] = file.Bytes(); {
			case version == 0:
				assert.Equal(t, c.expected, report.Version, name)
			case err == nil:
				holders = append(holders, fmt.Sprint(version))
			default:
				require.ErrorIs(t, err, rdb.ErrVersion, name)
				require.ErrorContains(t, err, `key "k"`, name)
				assert.Zero(t, file.Len(), "the refusal comes before any write")
				delete(files, version)
			}
		}
		assert.Equal(t, c.holders, strings.Join(holders, " "), name)
		for version, file := range files {
			assert.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, file, rdb.LoadOptions{Keyspace: newOptionsAt(db.Now())})), "%s in %d", name, version)
		}
	}
}

func TestSave_RejectsUnwritableVersions(t *testing.T) {
	for _, version := range []rdb.Version{-1, 8, 15, 81} {
		_, err := rdb.Save(t.Context(), new(bytes.Buffer), newSampleDB(rdb.Version9), rdb.SaveOptions{Version: version})
		require.ErrorIs(t, err, rdb.ErrVersion)
		_, err = rdb.Dump(object.NewString(nil), epoch, version)
		require.ErrorIs(t, err, rdb.ErrVersion)
	}
}

var anyText = rapid.OneOf(
	rapid.SampledFrom(edgeCaseTexts),
	rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) }),
	rapid.StringN(0, 4, -1),
	rapid.Map(rapid.SampledFrom([]int{63, 64, 65, 501, 4095, 4096, 16378, 16383, 16384, 140_000}), func(n int) string { return strings.Repeat("x", n) }),
)

func TestSave_RoundTripsRandomKeyspaces(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		options := newOptionsAt(epoch)
		options.Thresholds = rapid.SampledFrom([]object.Thresholds{{}, object.NeverCompact, {StreamEntries: 2, ListEntries: 2}}).Draw(r, "thresholds")
		db := must(keyspace.New(options))
		for range rapid.IntRange(0, 40).Draw(r, "writes") {
			applyRandomWrite(r, db)
		}
		expected := dumpContents(r, db)
		require.Equal(r, expected, dumpContents(r, mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})))

		restored := must(keyspace.New(options))
		for key := range db.All(keyspace.KeyFilter{}) {
			deadline, _ := db.Key(key).Deadline()
			must(db.Key(key).View(func(value object.Value) error {
				value = must(rdb.Restore(must(rdb.Dump(value, epoch, 0)), restored.Factory(), epoch))
				_, err := restored.Key(key).Adopt(value, rdb.Entry{Deadline: deadline}.Expiry(), object.IfAbsent)
				return err
			}))
		}
		require.Equal(r, expected, dumpContents(r, restored))
	})
}

func applyRandomWrite(r *rapid.T, db *keyspace.DB) {
	a, b := anyText.Draw(r, "a"), anyText.Draw(r, "b")
	ttl := time.Duration(rapid.Int64Range(1, 1<<60).Draw(r, "ttl"))
	kind := rapid.SampledFrom(strings.Fields("str list set zset hash timed stream array")).Draw(r, "kind")
	switch kind {
	case "str":
		mustSucceed(db.Str("="+a).SetEx(b, ttl))
	case "list":
		must(db.List(kind).PushFront(a, b))
	case "set":
		must(db.Set(kind).Add(a, b))
	case "zset":
		must(db.ZSet(kind).Add(a, rapid.Float64Range(math.Inf(-1), math.Inf(1)).Draw(r, "score")))
	case "hash":
		must(db.Hash(kind).Set(a, b))
	case "timed":
		must(db.Hash("hash").SetEx(object.After(ttl), object.Always, a, b))
	case "stream":
		must(db.Stream(kind).Add(a, b))
	case "array":
		must(db.Array(kind).Set(rapid.Uint64Max(object.MaxIndex-1).Draw(r, "index"), a, b))
	}
}

func TestLoad_CountsAndSkipsExpiredData(t *testing.T) {
	db := must(keyspace.New(newOptionsAt(epoch)))
	mustSucceed(db.Str("gone").SetEx("v", 10*time.Second))
	mustSucceed(db.Str("stays").SetEx("v", time.Minute))
	must(db.Hash("emptied").SetEx(object.After(10*time.Second), object.Always, "f", "v"))
	must(db.Hash("thinned").SetEx(object.After(11*time.Second), object.Always, "a", "1", "b", "2"))
	must(db.Hash("thinned").Set("c", "3"))

	loaded, report, err := loadFromBytes(t, saveToBytes(t, db, 0), rdb.LoadOptions{Keyspace: newOptionsAt(epoch.Add(11 * time.Second))})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2, 2}, []int{report.Keys, report.ExpiredKeys, report.ExpiredFields})
	assert.ElementsMatch(t, []string{"stays", "thinned"}, loaded.Keys(keyspace.KeyFilter{}))
	assert.Equal(t, []string{"c"}, must(loaded.Hash("thinned").Fields()))
	ttl, _ := loaded.Key("stays").TTL()
	assert.Equal(t, 49*time.Second, ttl)
}

func TestSave_KeepsTheOrderOfACompactHash(t *testing.T) {
	db := must(keyspace.New(newOptionsAt(epoch)))
	must(db.Hash("h").SetEach(generateNames("f", 12)...))
	must(db.Hash("h").Expire(object.After(time.Hour), object.Always, "f8", "f2", "f4"))
	loaded := mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})
	assert.Equal(t, must(db.Hash("h").Fields()), must(loaded.Hash("h").Fields()))
}

func TestReader_YieldsValuesThatStayValid(t *testing.T) {
	db, merged := newSampleDB(rdb.Version14), must(keyspace.New(newOptionsAt(epoch)))
	reader := rdb.NewReader(bytes.NewReader(saveToBytes(t, db, 0)), rdb.ReadOptions{Factory: merged.Factory(), Now: epoch})
	var entries []rdb.Entry
	for range db.Len() + 1 {
		for entry, err := range reader.All(t.Context()) {
			require.NoError(t, err)
			entries = append(entries, entry)
			break // the next call resumes
		}
	}
	for _, entry := range entries {
		require.True(t, must(merged.Key(entry.Key).Adopt(entry.Value, entry.Expiry(), object.IfAbsent)))
	}
	assert.Equal(t, dumpContents(t, db), dumpContents(t, merged))
	assert.Equal(t, db.Len(), reader.Report().Keys)
}

func TestDumpAndRestore_RejectInvalidInput(t *testing.T) {
	expired := object.NewHash(nil)
	must(expired.SetEx(epoch.Add(-time.Hour), object.After(time.Second), object.Always, "f", "v"))
	for _, value := range []object.Value{nil, object.NewSet(nil), expired} {
		_, err := rdb.Dump(value, epoch, 0)
		require.ErrorIs(t, err, object.ErrArgument)
	}
	array := object.NewArray()
	must(array.Set(0, "v"))
	_, err := rdb.Dump(array, epoch, rdb.Version12)
	require.ErrorIs(t, err, rdb.ErrVersion)

	const unchecked = "\x00\x00\x00\x00\x00\x00\x00\x00"
	for payload, expected := range map[string]error{
		"":                                  rdb.ErrChecksum,
		"\x00\x01v\x0b\x00checksum":         rdb.ErrChecksum,
		"\x00\x01v\x12\x00" + unchecked:     rdb.ErrVersion,
		"\x00\x01vv\x0b\x00" + unchecked:    rdb.ErrCorrupt,
		"\x00\x02v\x0b\x00" + unchecked:     rdb.ErrCorrupt,
		"\x07\x01\x00\x0b\x00" + unchecked:  rdb.ErrModule,
		"\x63\x01v\x0b\x00" + unchecked:     rdb.ErrCorrupt,
		"\x00\x01v\x0b\x00" + unchecked[:8]: nil,
	} {
		_, err := rdb.Restore([]byte(payload), nil, epoch)
		assert.True(t, errors.Is(err, expected), "%q: %v", payload, err)
	}
}
