package rdb_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

// checkUsable shows that a keyspace is safe to read, save again and edit.
func checkUsable(t *testing.T, db *keyspace.DB) {
	require.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})))
	for _, key := range db.Keys(keyspace.KeyFilter{}) {
		// Each of these may fail, and all but those for the key's type do.
		_, _ = db.Str(key).Append("x")
		_, _ = db.List(key).PushFront("x")
		_, _, _ = db.List(key).PopBack()
		_, _ = db.Set(key).Add("x")
		_, _, _ = db.Set(key).Pop()
		_, _ = db.ZSet(key).IncrBy("x", 1)
		_, _, _ = db.ZSet(key).PopMax()
		_, _ = db.Hash(key).SetEx(object.After(time.Hour), object.Always, "x", "y")
		_, _ = db.Array(key).Ring(3, "x")
		s := db.Stream(key)
		_, _ = s.AddWith(stream.AddOptions{Producer: "p"}, "f", "v")
		groups, _ := s.Groups()
		for _, group := range groups {
			_, _ = s.Group(group.Name).Read("c", stream.ReadOptions{Claim: true, MinIdle: stream.ClaimImmediately})
			_, _ = s.Group(group.Name).AutoClaim("d", stream.AutoClaimOptions{MinIdle: stream.ClaimImmediately})
			_, _ = s.Group(group.Name).Ack(group.FirstPending)
		}
		_, _ = s.Trim(stream.MaxLen(1))
	}
	require.Equal(t, dumpContents(t, db), dumpContents(t, mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})))
}

func loadAndUse(t *testing.T, file []byte, thresholds object.Thresholds) {
	db, _, err := loadFromBytes(t, file, rdb.LoadOptions{
		Keyspace: keyspace.Options{Thresholds: thresholds, Seed: 1}, SkipModules: true, SkipFunctions: true,
		SkipUnsupported: true, MaxExpansion: 1 << 16,
	})
	if err == nil {
		checkUsable(t, db)
		return
	}
	located, isLocated := errors.AsType[*rdb.Error](err)
	require.True(t, isLocated, err)
	require.LessOrEqual(t, located.Offset, int64(len(file)))
}

// listRecords returns each key of the samples as a record of its own.
func listRecords(version rdb.Version) (all []string) {
	db := newSampleDB(version)
	for _, key := range db.Keys(keyspace.KeyFilter{Match: "[a-z]*[^g]"}) {
		must(db.Key(key).View(func(value object.Value) error {
			payload := must(rdb.Dump(value, epoch, version))
			all = append(all, encodeKey(payload[0], string(payload[1:len(payload)-10])))
			return nil
		}))
	}
	return all
}

func TestLoad_RejectsOrToleratesCorruptionWithoutAChecksum(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, record := range listRecords(rdb.Version14) {
		for i := range len(record) {
			if !testenv.IsFull() && i%4 != 0 {
				continue
			}
			damaged := []byte(record)
			damaged[i] += [...]byte{1, 0xff, 0x80}[i%3]
			loadAndUse(t, encodeFile(string(damaged)), object.Thresholds{})
		}
	}
}

// FuzzRestore gives its input a version and no checksum.
func FuzzRestore(f *testing.F) {
	for _, record := range listRecords(rdb.Version14) {
		f.Add([]byte(record[:1] + record[len("?\x01k"):]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		db := must(keyspace.New(newOptionsAt(epoch)))
		value, err := rdb.Restore(slices.Concat(body, []byte{byte(rdb.Version14), 9: 0}), db.Factory(), epoch)
		if err == nil {
			must(db.Key("k").Adopt(value, object.Never(), object.Always))
			checkUsable(t, db)
		}
	})
}

// FuzzLoad wraps its input in a header and an end, with the checksum turned off.
func FuzzLoad(f *testing.F) {
	for _, version := range []rdb.Version{rdb.Version9, rdb.Version14, rdb.VersionValkey9} {
		for _, record := range listRecords(version) {
			f.Add([]byte(record), version == rdb.VersionValkey9, version == rdb.Version9)
		}
	}
	for _, path := range must(filepath.Glob("../../shared/rdb/*/*.rdb")) {
		if file := must(os.ReadFile(path)); len(file) < 1000 {
			end := bytes.LastIndexByte(file[:len(file)-8], 0xff)
			if string(file[:9]) < "REDIS0005" {
				end = len(file) - 1
			}
			f.Add(file[9:end], file[0] == 'V', false)
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, valkey, neverCompact bool) {
		file, thresholds := encodeFile(string(body)), object.Thresholds{}
		if valkey {
			copy(file, "VALKEY080")
		}
		if neverCompact {
			thresholds = object.NeverCompact
		}
		loadAndUse(t, file, thresholds)
	})
}
